"""One reader for each file format, and their registry."""
