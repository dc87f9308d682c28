"""The types of problem: one class for each guarantee and sampling model."""

GUARANTEES = ("error", "gap", "two-sided", "excess")
PROBLEM_METHODS = ("mcnemar", "gaffke", "sequential", "hypergeometric")
"""The bound names of the problems that do not use the registry of bounds."""
