"""How many labelled examples do I need? Sample sizes that can be proved, and one forecast."""

lazy from pac_size.api import compare, explain, forecast, necessary, plot, score, solve, space
lazy from pac_size.core.problems.problem import Solution as Answer
lazy from pac_size.core.spaces import Space
lazy from pac_size.exceptions import PacSizeError

__version__ = "4.0.0"
__all__ = [
    "Answer",
    "PacSizeError",
    "Space",
    "compare",
    "explain",
    "forecast",
    "necessary",
    "plot",
    "score",
    "solve",
    "space",
]
