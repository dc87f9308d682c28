"""Forecast accuracy at larger training sizes from a learning curve."""
