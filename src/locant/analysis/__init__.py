"""Metrics, significance tests and counts."""
