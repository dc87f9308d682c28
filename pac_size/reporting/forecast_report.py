"""The report of a forecast. It must not use the wording of a guarantee."""

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, Context, Decimal
from typing import NamedTuple

from pac_size.core.numerics.digits import DECIMAL_CONTEXT, format_percentage
from pac_size.forecasting.groups import Forecast, describe_skipped_groups, split_by_group
from pac_size.forecasting.model import LearningCurveModel
from pac_size.forecasting.power_law import MAX_SIZE_RATIO
from pac_size.messages import escape_text, quote_value
from pac_size.reporting.document import VERDICT, Sections, create_table, format_list_items

_MAX_REPORTED_SIZES = 20
_MIN_PLANNED_ERROR = Decimal("1e-9")


class _Curve(NamedTuple):
    """One group's first row and model, and the largest size in its table."""

    group: str | None
    row: Forecast
    model: LearningCurveModel
    size: int


def build_forecast_report(rows: Sequence[Forecast]) -> Sections:
    """Build the report sections for `rows`, which must come from one forecast call."""
    table, findings, plans = list[dict[str, str]](), list[str](), list[str]()
    curves: list[_Curve] = []
    for group, group_rows in split_by_group(rows).items():
        first_row = group_rows[0]
        if (model := first_row.model) is None:
            findings += describe_skipped_groups([first_row])
            continue
        required_accuracy = first_row.require if "require" in first_row else None
        sizes = (
            model.get_default_sizes() if required_accuracy else [row.samples for row in group_rows]
        )
        if len(sizes) > _MAX_REPORTED_SIZES:
            findings.append(f"The table has only the first {_MAX_REPORTED_SIZES} sizes.")
        sizes = sizes[:_MAX_REPORTED_SIZES]
        curves.append(_Curve(group, first_row, model, max(sizes)))
        table += _tabulate_curve(group, model, sizes)
        heading = [] if group is None else [f"Group {quote_value(group)}:"]
        if required_accuracy:
            findings.append(" ".join([*heading, _describe_required_size(first_row, model)]))
        planned_accuracy = required_accuracy or model.predict_accuracy(max(sizes)).low
        if plan := list(_describe_test_plan(model, planned_accuracy, sizes)):
            plans += [*heading, *plan]
    findings.append(
        "This is a forecast, and may be wrong. On public learning curves that it was not fitted "
        "to, such prediction intervals held about 9 times in 10."
    )
    return {
        VERDICT: [_format_verdict(curves)],
        "Results": [*([create_table(table)] if table else ()), *format_list_items(findings)],
        "Command to plan the test": plans,
        "Formula": [
            "A power law is fitted to the held-out error rate against the training size, and is",
            "extrapolated with a damped slope. It is empirical; see docs/forecast.md.",
        ],
        "Assumptions": [
            "- The learner and its settings stay the same, and so does the kind of data.",
            "- Each point was scored on at least about as many held-out examples as the largest "
            "size, as in cross-validation. With fewer, the prediction interval is too narrow.",
        ],
    }


def _format_verdict(curves: Sequence[_Curve]) -> str:
    """Return the forecast of the most promising of `curves`, as one line."""
    if not curves:
        return "No forecast: no group has enough points."
    if "require" in curves[0].row:
        group, row, model, _ = min(
            curves, key=lambda curve: (curve.row.likely or math.inf, curve.row.fewest or math.inf)
        )
        target, rank = f"an accuracy of {format_percentage(row.require)}", "the earliest"
        if model.has_reached(row.require):
            finding = f"{target} is already measured with {model.max_size:,} training examples"
        elif row.likely:
            finding = f"{target} will probably take about {row.likely:,} training examples"
        else:
            limit, group = MAX_SIZE_RATIO * min(curve.model.max_size for curve in curves), None
            finding = f"{target} will probably not be reached with {limit:,} training examples"
            finding += " in any group" if curves[1:] else ""
    else:
        group, _, model, size = max(
            curves, key=lambda curve: curve.model.predict_accuracy(curve.size).forecast
        )
        estimate, low, high = map(format_percentage, model.predict_accuracy(size))
        finding = (
            f"about {estimate} accuracy with {size:,} training examples, with a prediction "
            f"interval of {low} to {high}"
        )
        rank = "the highest"
    if group is None:
        return f"Forecast: {finding}."
    ranking = f", {rank} of {len(curves):,} groups" if curves[1:] else ""
    return f"Forecast for {quote_value(group)}{ranking}: {finding}."


def _tabulate_curve(
    group: str | None, model: LearningCurveModel, sizes: Sequence[int]
) -> Iterator[dict[str, str]]:
    """Yield the table rows of `group`: the last point of `model`, then a forecast for `sizes`."""
    entries = [(model.max_size, "measured", f"{model.curve.accuracies[-1]:.1%}", "")]
    for size in sizes:
        estimate, low, high = (f"{float(value):.1%}" for value in model.predict_accuracy(size))
        entries.append((size, "forecast", estimate, f"{low} to {high}"))
    for size, source, accuracy, interval in entries:
        yield {
            "group": escape_text(group or ""),
            "training examples": f"{size:,}",
            "held-out accuracy": accuracy,
            "prediction interval": interval,
            "source": source,
        }


def _describe_required_size(row: Forecast, model: LearningCurveModel) -> str:
    target, max_forecast_size = format_percentage(row.require), MAX_SIZE_RATIO * model.max_size
    if _get_measured_accuracy(model) > row.require:
        return f"The curve is above the goal, an accuracy of {target}, already. It is time to test."
    if model.has_reached(row.require):
        return f"The curve is just at the goal, an accuracy of {target}. To pass a test takes more."
    if row.likely:
        return (
            f"An accuracy of {target} will probably take about {row.likely:,} examples, and "
            f"optimistically {row.fewest:,}. It may take several times more, or never be reached."
        )
    if row.fewest:
        return (
            f"An accuracy of {target} will probably not be reached with up to "
            f"{max_forecast_size:,} examples. Optimistically, it takes {row.fewest:,}."
        )
    return (
        f"An accuracy of {target} is unlikely even with {max_forecast_size:,} examples. "
        "Better features or another learner may do more than labels."
    )


def _get_measured_accuracy(model: LearningCurveModel) -> Decimal:
    return Decimal(f"{model.curve.accuracies[-1]:.12f}")


def _describe_test_plan(
    model: LearningCurveModel, required_accuracy: Decimal, sizes: Sequence[int]
) -> Iterator[str]:
    """Yield the command that plans a test of `required_accuracy`, and its explanation.

    The plan assumes the measured accuracy if that is higher than `required_accuracy`, and otherwise
    the highest forecast at `sizes`.
    """
    if not _MIN_PLANNED_ERROR <= (max_error := DECIMAL_CONTEXT.subtract(1, required_accuracy)) < 1:
        return
    accuracy, source = _get_measured_accuracy(model), "the measured accuracy"
    if accuracy <= required_accuracy:
        size = max(sorted(sizes), key=lambda size: model.predict_accuracy(size).forecast)
        accuracy = model.predict_accuracy(size).forecast
        source = f"the forecast at {size:,} training examples, {format_percentage(accuracy)}"
    if accuracy <= required_accuracy:
        yield (
            f"Neither the measured accuracy nor a forecast shown here is above "
            f"{format_percentage(required_accuracy)}, so there is no test to plan."
        )
        return
    error = DECIMAL_CONTEXT.subtract(1, accuracy)
    rounded_error = Context(3, ROUND_CEILING).plus(error)
    expected_error = rounded_error if rounded_error < max_error else error
    yield (
        f"pac-size --space test --require {format_percentage(required_accuracy)} "
        f"--expected-error {format_percentage(expected_error)}"
    )
    yield (
        f"Only a test on fresh examples can show that a goal is met. This plans for {source}. A "
        "model that does worse will pass less often."
    )
