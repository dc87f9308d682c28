"""Pure mathematics: hypothesis spaces, bounds and problems. No click, I/O or option names."""
