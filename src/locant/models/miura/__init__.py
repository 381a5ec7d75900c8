"""The models of Miura et al. 2017: the unified network, its sub-models and its baselines."""
