"""Exact tests and confidence bounds for one or two samples."""
