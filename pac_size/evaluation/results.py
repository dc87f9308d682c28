"""The typed results of an evaluation."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from pac_size.core.numerics.digits import RoundedDecimal
from pac_size.core.problems.problem import Row
from pac_size.core.rows import ResultRow
from pac_size.evaluation.settings import EvaluationSettings


class IntervalMethod(NamedTuple):
    """The formula of a confidence interval, and its source."""

    statement: str
    source: str


class ConfidenceInterval(NamedTuple):
    """Two confidence bounds, not yet rounded."""

    lower: Fraction
    upper: Fraction
    method: IntervalMethod
    proves_requirement: bool = False
    """True also where only the rounding of `lower` hides that `require` is met."""


class Estimate(NamedTuple):
    """A point estimate and its interval, as scores from 0 (worst) to 1 (best)."""

    sample_size: int
    value: Fraction | None
    interval: ConfidenceInterval


class EvaluationContext(NamedTuple):
    """What the rows of one call have in common, for their report."""

    settings: EvaluationSettings
    example_count: int
    """The number of examples that are assumed independent."""
    notes: Sequence[str]
    warnings: Sequence[str]
    """What the results assume about missing labels."""


class PairCounts(NamedTuple):
    """What a comparison observed beside its interval. A method may not define each."""

    wins: int | None = None
    losses: int | None = None
    disagreement: Fraction | None = None
    p_value: Decimal | None = None
    favoured_model: str | None = None
    """The model in whose favour `p_value` is."""


class EvaluationResult(ResultRow):
    """One result row, with its method and its context."""

    def __init__(
        self,
        cells: Row,
        comparison_count: int,
        method: IntervalMethod,
        context: EvaluationContext,
        projection: Callable[[], int | None] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(cells)
        self.method, self.context, self.notes = method, context, notes
        self.comparison_count = comparison_count
        """The row's significance level is delta divided by this."""
        self._projection = projection if cells.get("certified") is False else None

    @cached_property
    def projected_samples(self) -> int | None:
        """The size of a new test that similar examples would probably pass. It is no guarantee."""
        return self._projection() if self._projection else None


def get_key_cells(group: str, threshold: Decimal | None = None, has_groups: bool = False) -> Row:
    """Return the cells for `group` and `threshold`. With `has_groups`, the first may be empty."""
    cells: Row = {"group": group or None} if group or has_groups else {}
    return cells if threshold is None else {**cells, "threshold": threshold}


def get_estimate_cells(estimate: Estimate, settings: EvaluationSettings) -> Row:
    """Return the cells of one model's `estimate`, in the units of `settings`."""
    lower, upper, _, proves_requirement = estimate.interval
    value = None
    if estimate.value is not None:
        exact_value = settings.convert_to_units(estimate.value)
        value = RoundedDecimal.from_ratio(exact_value, round_up=settings.is_loss)
    cells: Row = {
        "delta": settings.delta,
        "samples": estimate.sample_size,
        "value": value,
        **_round_bounds_outward(*sorted(map(settings.convert_to_units, (lower, upper)))),
    }
    if (required_score := settings.required_score) is None:
        return cells
    is_certified = proves_requirement or lower >= required_score
    return {**cells, "require": settings.require, "certified": is_certified}


def get_difference_cells(
    estimate: Estimate, counts: PairCounts, baseline: str, model: str, settings: EvaluationSettings
) -> Row:
    """Return the cells of an `estimate` of `model` minus `baseline`, which is from -1 to 1.

    `better` follows the p-value in `counts` if there is one, and otherwise the interval.
    """
    lower, upper = (bound * settings.scale_width for bound in estimate.interval[:2])
    better = model if lower > 0 else baseline if upper < 0 else None
    if counts.p_value is not None and settings.require is None:
        better = counts.favoured_model if counts.p_value <= settings.delta else None
    difference, disagreement = None, None
    if estimate.value is not None:
        difference = RoundedDecimal.from_ratio(
            estimate.value * settings.scale_width, round_up=False
        )
    if counts.disagreement is not None:
        disagreement = RoundedDecimal.from_ratio(counts.disagreement, round_up=True)
    cells: Row = {
        "delta": settings.delta,
        "samples": estimate.sample_size,
        "wins": counts.wins,
        "losses": counts.losses,
        "disagreement": disagreement,
        "p_value": counts.p_value,
        "better": better,
        "difference": difference,
        **_round_bounds_outward(lower, upper),
    }
    if settings.require is None:
        return cells
    return {**cells, "require": settings.require, "certified": lower >= Fraction(settings.require)}


def _round_bounds_outward(lower: Fraction, upper: Fraction) -> Row:
    return {
        "lower": RoundedDecimal.from_ratio(lower, round_up=False),
        "upper": RoundedDecimal.from_ratio(upper, round_up=True),
    }
