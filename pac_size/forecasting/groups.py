"""One forecast for each group of a learning curve's points."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from pac_size.core.problems.problem import Row
from pac_size.core.rows import ResultRow
from pac_size.exceptions import InvalidParameterError, PacSizeError, ParameterCombinationError
from pac_size.forecasting.model import LearningCurveModel, compute_rows
from pac_size.forecasting.points import Point, TooFewSizesError, create_curve
from pac_size.forecasting.power_law import MIN_SIZE_SPAN
from pac_size.messages import quote_value
from pac_size.parameters.parsing import Scale

type ModelsByGroup = dict[str | None, LearningCurveModel | None]
"""Each group's model, or None if it has too few sizes. Without `by`, the only key is None."""


class Forecast(ResultRow):
    """One row of a forecast. The rows of one call share `models`."""

    def __init__(self, cells: Row, group: str | None, models: ModelsByGroup) -> None:
        super().__init__(cells if group is None else {"group": group, **cells})
        self.group_name, self.models = group, models

    @property
    def model(self) -> LearningCurveModel | None:
        """The model of this row's group."""
        return self.models[self.group_name]


def compute_forecasts(
    points: Iterable[Point],
    scale: Scale | None,
    samples: Sequence[int] | None,
    require: Decimal | None,
) -> list[Forecast]:
    """Return the forecast rows for each group of `points`, in order of group name.

    Scores are on `scale`. A group has a row for each size in `samples`, or one for the accuracy
    `require`. A group with too few sizes has one empty row.
    """
    _check_request(samples, require)
    points_by_group = defaultdict(list)
    for point in points:
        points_by_group[point.group].append(point)
    empty_row: Row = dict.fromkeys(("samples", "forecast", "low", "high"))
    if require is not None:
        empty_row = {"require": require, "fewest": None, "likely": None}
    models: ModelsByGroup = {}
    forecasts = []
    for group in sorted(points_by_group, key=str) or [None]:
        try:
            models[group] = model = LearningCurveModel(create_curve(points_by_group[group], scale))
            rows = compute_rows(model, samples, require)
        except PacSizeError as error:
            if group is None:
                raise
            if not isinstance(error, TooFewSizesError):
                error.args = (f"{error.args[0]} That is in group {quote_value(group)}.",)
                raise
            models[group], rows = None, [empty_row]
        forecasts += [Forecast(row, group, models) for row in rows]
    return forecasts


def split_by_group(rows: Iterable[Forecast]) -> dict[str | None, list[Forecast]]:
    """Return `rows` by group name, in their original order."""
    rows_by_group = defaultdict(list)
    for row in rows:
        rows_by_group[row.group_name].append(row)
    return rows_by_group


def describe_skipped_groups(rows: Iterable[Forecast]) -> list[str]:
    """Return a message for each group in `rows` that has too few sizes."""
    return [
        f"Group {quote_value(row.group_name)} has no forecast: it needs scores at three sizes "
        f"or more, the largest at least {MIN_SIZE_SPAN} times the smallest."
        for row in rows
        if row.model is None
    ]


def _check_request(samples: Sequence[int] | None, require: Decimal | None) -> None:
    if require is None:
        return
    if samples is not None:
        raise ParameterCombinationError(
            "`require` asks for a size, and `samples` gives one. Remove one of them."
        )
    if not 0 < require < 1:
        hint = f" For a percentage, write {require}%." if 1 < require < 100 else ""
        raise InvalidParameterError(
            "require", require, f"give an accuracy above 0 and below 1.{hint}"
        )
