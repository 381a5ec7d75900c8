"""Ragged."""
