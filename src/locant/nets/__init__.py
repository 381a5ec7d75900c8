"""PyTorch modules and the training loop. Needs only torch and numpy."""
