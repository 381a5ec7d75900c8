"""Distances, places and their names."""
