"""The output columns: their values and text formats. An undefined value is None."""

import math
from collections.abc import Callable, Collection
from decimal import Decimal
from typing import NamedTuple

from pac_size.core.numerics import digits
from pac_size.core.numerics.arithmetic import FLOAT
from pac_size.core.numerics.lazy_integers import LazyInteger
from pac_size.core.problems.problem import Cell, Problem, Row, Solution
from pac_size.core.spaces import Space
from pac_size.exceptions import InvalidParameterError
from pac_size.messages import escape_control_characters
from pac_size.parameters.definitions import PROBLEM_PARAMETERS, SPACE_PARAMETERS
lazy from pac_size.core.bounds.definitions import AppliedBound
lazy from pac_size.core.bounds.lower_bound import compute_sample_complexity_lower_bound

CAPACITY_COLUMNS: dict[str, Callable[[Space, LazyInteger | None], Cell]] = {
    "hypotheses": lambda _, count: count,
    "ln_hypotheses": lambda _, count: count and digits.round_log_up(count),
    "vc_min": lambda space, _: space.vc_min,
    "vc_max": lambda space, _: space.vc_max,
}
_INPUT_COLUMNS = (
    name for name in PROBLEM_PARAMETERS if name not in ("guarantee", "power", "sequential", "bound")
)
COLUMNS = (
    *("space", "real", *SPACE_PARAMETERS, *_INPUT_COLUMNS),
    *("value", "lower", "upper", "certified", "give_up", "labels"),
    *("pass_chance", "mean_samples", "pool", "bound"),
    *(*CAPACITY_COLUMNS, "necessary"),
)
TEXT_COLUMNS = (
    "space",
    "bound",
    "splits",
    "layers",
    "model",
    "baseline",
    "metric",
    "class",
    "group",
    "better",
)
_ROUND_DOWN_COLUMNS = ("errors", "vc_min", "necessary")


class DatasetSummary(NamedTuple):
    """The properties of the user's table that a solution report refers to."""

    row_count: int
    epsilon_stated: bool
    may_have_unseen_values: bool
    baseline: float | None
    """The error rate of the majority-class classifier."""


def get_hypothesis_count(space: Space, applied_bound: AppliedBound | None) -> LazyInteger | None:
    """Return the hypothesis count that `applied_bound` uses, or else the size of `space`."""
    size = space.capacity.size
    return (applied_bound and applied_bound.measure.hypotheses) or (size and size.number)


def check_printable(problem: Problem, columns: Collection[str]) -> None:
    """Raise if `columns` has `hypotheses` and the count of `problem` is too large to print."""
    is_requested = "hypotheses" in columns and problem.applied_bounds
    count = get_hypothesis_count(problem.space, problem.applied_bounds[0]) if is_requested else None
    if count and count.ln(FLOAT) >= digits.MAX_PRINTED_LOG:
        reason = f"for `space={problem.space.name}` even its exponent has 300 digits."
        raise InvalidParameterError("columns", "hypotheses", f"{reason} Use ln_hypotheses.")


def get_capacity_cells(space: Space, count: LazyInteger | None, columns: Collection[str]) -> Row:
    """Compute the capacity cells in `columns` for `space`, which has `count` hypotheses."""
    return {
        column: CAPACITY_COLUMNS[column](space, count)
        for column in columns
        if column in CAPACITY_COLUMNS
    }


def get_solution_cells(solution: Solution, columns: Collection[str]) -> Row:
    """Return the cells of `solution`, computing the optional ones only if they are in `columns`."""
    cells, space = solution.get_cells(), solution.question.space
    if not CAPACITY_COLUMNS.keys().isdisjoint(columns):
        cells |= get_capacity_cells(space, get_hypothesis_count(space, solution.proof), columns)
    if "necessary" in columns:
        cells["necessary"] = compute_sample_complexity_lower_bound(
            space.vc_min, solution.epsilon, solution.delta
        )
    return cells


def format_cell(column: str, cell: Cell) -> str:
    """Format `cell` for any output format. `column` determines the rounding direction."""
    match cell:
        case None:
            return ""
        case str():
            return escape_control_characters(cell)
        case bool():
            return str(cell).lower()
        case digits.RoundedDecimal():
            return digits.format_rounded_decimal(cell)
        case Decimal():
            return digits.format_input_decimal(cell)
        case LazyInteger():
            return digits.format_lazy_integer(cell)
        case int() if column not in SPACE_PARAMETERS:
            return digits.format_integer(cell, round_up=column not in _ROUND_DOWN_COLUMNS)
    return str(cell)


def compute_log10(number: int | Decimal | LazyInteger) -> float:
    """Return log10 of the magnitude of `number`, which may be outside the float range."""
    if isinstance(number, LazyInteger):
        return number.ln(FLOAT) / math.log(10)
    if isinstance(number, int):
        return math.log10(number)
    return number.adjusted() + math.log10(
        number.copy_abs().scaleb(-number.adjusted(), digits.DECIMAL_CONTEXT)
    )
