"""The model contract, its storage, and one file or folder per family."""
