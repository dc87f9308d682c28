"""The command line: it parses, sweeps and prints, and leaves the mathematics to the core."""
