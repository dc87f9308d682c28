"""One module for each task of the command: solve, evaluate and forecast."""
