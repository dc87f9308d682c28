"""Multi-precision arithmetic, log-space functions, directed rounding and integer search."""
