"""Probability distributions over where a subject is, and all that derives from them."""
