"""Evidence on the tree of places, as the built-in model and `pooled` both read it."""
