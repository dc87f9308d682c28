"""Readers for the logs of evaluation tools."""
