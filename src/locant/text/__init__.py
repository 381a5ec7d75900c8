"""Tokens, keys and vocabularies."""
