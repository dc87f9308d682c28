"""Generalization bounds, their registry and their inversion."""
