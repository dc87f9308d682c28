"""Definitions, parsing and validation of the parameters that the command and the API share."""
