"""Select the figure for a result, for both the command and the API."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any, cast

lazy from matplotlib.figure import Figure

from pac_size.core.numerics.digits import DECIMAL_CONTEXT
from pac_size.core.problems.problem import Problem, Row, Solution
from pac_size.exceptions import (
    InvalidDataError,
    LimitExceededError,
    MissingDependencyError,
    ParameterCombinationError,
)
from pac_size.messages import quote_value
from pac_size.parameters.definitions import PROBLEM_PARAMETERS, SPACE_PARAMETERS
from pac_size.reporting.plot_labels import describe_confidence, describe_rows, find_varying_columns
lazy from pac_size.evaluation.results import EvaluationResult
lazy from pac_size.evaluation.settings import EvaluationSettings
lazy from pac_size.forecasting.groups import Forecast, split_by_group
lazy from pac_size.forecasting.power_law import MAX_SIZE_RATIO
lazy from pac_size.reporting import plot_curves, plot_intervals

_MAX_LINES, _MAX_INTERVALS = 50, 200
_FORECAST_STEP_COUNT = 20
_SPACE_COLUMNS = ("space", "card", "real", "classes", *SPACE_PARAMETERS)
_KEY_COLUMNS = ("model", "baseline", "metric", "class", "group", "threshold")
_SETTING_COLUMNS = ("require", "epsilon", "delta")
_METRIC_NAMES = {"auc": "AUC", "f1": "F1", "score": "mean score", "loss": "mean loss"}


def check_matplotlib_installed() -> None:
    """Raise `MissingDependencyError` if matplotlib cannot be imported."""
    try:
        import_module("matplotlib")
    except ImportError as error:
        raise MissingDependencyError("plot", "plot", error.name) from None


def plot_results(results: Sequence[Any]) -> Figure:
    """Return the figure for `results`: solutions, evaluation rows or forecast rows."""
    check_matplotlib_installed()
    if not results:
        raise InvalidDataError("There are no rows to plot. Give at least one.")
    if all(isinstance(result, Solution) for result in results):
        return _plot_solutions(results)
    if all(isinstance(result, EvaluationResult) for result in results):
        return _plot_evaluation(results)
    if all(isinstance(row, Forecast) and row.models is results[0].models for row in results):
        return _plot_forecast(results)
    raise InvalidDataError(
        f"{quote_value(results)} cannot be plotted. Give the rows of one call of score, compare or "
        "forecast, or answers from solve."
    )


def plot_sweep(
    rows: Iterable[Row],
    problem: Problem,
    lengths: Mapping[str, int],
    row_count: int,
    default_columns: Collection[str] = (),
) -> Figure:
    """Return the figure for the `rows` of `row_count` problems like `problem`.

    `lengths` has the number of values of each parameter, and `default_columns` the parameters that
    the user did not give. A `bound` cell is the requested bound. An oversized sweep is refused
    before `rows` is consumed.
    """
    swept_lengths = {column: length for column, length in lengths.items() if length > 1}
    has_intervals = (
        "upper" in problem.columns
        and problem.solved_column in ("epsilon", "lower")
        and row_count <= _MAX_INTERVALS
    )
    is_sequential, x_column = "give_up" in problem.columns, None
    if not (has_intervals or is_sequential):
        x_column = _select_x_column(swept_lengths, default_columns)
    series_columns = [column for column in swept_lengths if column != x_column]
    hint = f"Give fewer values to {' or '.join(f'`{column}`' for column in series_columns)}."
    series_count = row_count // swept_lengths.get(x_column or "", 1) * (2 if is_sequential else 1)
    _check_series_count(series_count, _MAX_INTERVALS if has_intervals else _MAX_LINES, hint)

    rows = [dict.fromkeys(swept_lengths) | row for row in rows]
    subtitle = _describe_constants(rows, problem, swept_lengths)
    if has_intervals:
        return _plot_solved_intervals(rows, problem, series_columns or ["space"], subtitle)
    if is_sequential:
        columns_by_rule = {"accept at most": "errors", "give up at": "give_up"}
        rows = [
            row | {"rule": name, "errors": row[column]}
            for name, column in columns_by_rule.items()
            for row in rows
        ]
        title = f"Stopping boundaries of a sequential test\n{subtitle}"
        layout = plot_curves.PlotLayout("errors", "samples", [*series_columns, "rule"], title)
        return plot_curves.plot_curves(rows, layout)
    # Unlike a Cartesian product, a list from the API can have more series than estimated above.
    _check_series_count(len({tuple(map(r.get, series_columns)) for r in rows}), _MAX_LINES, hint)
    is_size = problem.solved_column == "samples"
    title = f"{'Sufficient sample size' if is_size else 'What the examples prove'}\n{subtitle}"
    description = "error or gap" if "guarantee" in swept_lengths else problem.epsilon_description
    layout = plot_curves.PlotLayout(
        problem.solved_column, x_column, series_columns, title, description
    )
    return plot_curves.plot_curves(rows, layout)


def _check_series_count(series_count: int, max_count: int, hint: str) -> None:
    """Raise if `series_count` exceeds `max_count`, above which a figure is illegible."""
    if series_count > max_count:
        raise LimitExceededError(
            f"`plot`: that is over {max_count} lines, too many to read. {hint}"
        )


def _select_x_column(lengths: Mapping[str, int], default_columns: Collection[str]) -> str | None:
    """Return the longest numeric axis, preferring explicit options. Delta is the last resort."""
    text_columns = ("space", "card", "bound", "guarantee", "splits", "layers", "term_size", "size")
    return max(
        (column for column in lengths if column not in text_columns),
        key=lambda column: (column != "delta", column not in default_columns, lengths[column]),
        default=None,
    )


def _list_input_columns(problem: Problem) -> list[str]:
    """Return the parameters of `problem`, without an epsilon that only restates `require`."""
    is_derived = "require" in problem.arguments and problem.space.name != "pair"
    omitted = ("sequential", "epsilon") if is_derived else ("sequential",)
    given = {*problem.arguments, "delta"} - {problem.solved_column}  # Delta may be a default.
    names = (name for name in PROBLEM_PARAMETERS if name in given)
    return [*_SPACE_COLUMNS, *(name for name in names if name not in omitted)]


def _describe_constants(rows: Sequence[Row], problem: Problem, swept: Collection[str]) -> str:
    """Describe the parameters of `problem` that are not `swept`, omitting trivial defaults."""
    defaults = {"guarantee": "error", "real": 0, "models": 1}
    cells: Row = {
        column: cell
        for row in rows
        for column, cell in row.items()
        if cell is not None and cell != defaults.get(column)
    }
    columns = [*_list_input_columns(problem), *(["errors"] if problem.assumes_no_errors else [])]
    return describe_rows(
        [cells], [column for column in columns if column not in swept], is_title=True
    )[0]


def _plot_solutions(solutions: Sequence[Solution]) -> Figure:
    problems = [solution.question for solution in solutions]
    kinds = {
        (p.solved_column, p.columns, "upper" in p.columns and p.guarantee, *_list_input_columns(p))
        for p in problems
    }
    if len(kinds) > 1:
        raise ParameterCombinationError(
            "These answers are to different questions. Plot together only those that were solved "
            "with the same keywords."
        )
    feature_cells: list[Row] = [
        {"card": ",".join(f"{card}x{n}" for card, n in groups) or None, "classes": classes}
        for groups, classes in (
            (p.space.features.groups, p.space.features.classes) for p in problems
        )
    ]
    varying_features = find_varying_columns(feature_cells, ("card", "classes"))
    rows = [
        stage.get_cells()
        | {"bound": solution.question.bound}
        | {c: cells[c] for c in varying_features}
        for solution, cells in zip(solutions, feature_cells, strict=True)
        for stage in solution.stages or [solution]
    ]
    lengths = {
        column: len({row.get(column) for row in rows} - {None})
        for column in _list_input_columns(problems[0])
    }
    # A parameter that one family sets in some rows and omits in others must tell them apart.
    for name in {row["space"] for row in rows}:
        for column in find_varying_columns([r for r in rows if r["space"] == name], lengths):
            lengths[column] = max(lengths[column], 2)
    return plot_sweep(rows, problems[0], lengths, len(solutions))


def _plot_solved_intervals(
    rows: Sequence[dict[str, Any]], problem: Problem, label_columns: Sequence[str], subtitle: str
) -> Figure:
    is_error, is_one_sided = problem.solved_column != "lower", problem.guarantee != "two-sided"
    confidence = describe_confidence((row["delta"] for row in rows), is_one_sided=is_one_sided)
    title = (
        f"{confidence} confidence interval{'s, each on its own' if rows[1:] else ''}\n{subtitle}"
    )
    axis_label = "Error rate" if is_error else "Accuracy"
    layout = plot_intervals.IntervalLayout(
        title, {None: axis_label}, label_columns, is_error, is_one_sided
    )
    interval_rows = [
        row | {"estimate": _get_estimate(row), "goal": row.get("require")} for row in rows
    ]
    return plot_intervals.plot_intervals(interval_rows, layout)


def _get_estimate(row: Mapping[str, Any]) -> Decimal | None:
    for column in ("difference", "value", "error_rate"):
        if (estimate := row.get(column)) is not None:
            return cast(Decimal, estimate)
    errors = row.get("errors")
    return None if errors is None else DECIMAL_CONTEXT.divide(errors, row["samples"])


def _plot_evaluation(results: Sequence[EvaluationResult]) -> Figure:
    settings = results[0].context.settings
    if len({_get_plot_kind(result.context.settings) for result in results}) > 1:
        raise ParameterCombinationError(
            "These rows are of different quantities or kinds of interval. Plot each call apart."
        )
    rows = [
        cells
        | {"estimate": _get_estimate(cells), "goal": cells.get("require", cells.get("epsilon"))}
        for cells in (result.cells for result in results)
    ]
    label_columns = find_varying_columns(rows, (*_KEY_COLUMNS, *_SETTING_COLUMNS))
    is_sweep = "threshold" in label_columns
    panel_columns = [
        column for column in ("class", "group") if is_sweep and column in label_columns
    ]
    if is_sweep:
        other_columns = ("metric", "threshold", *panel_columns)
        line_count = len(
            {tuple(row.get(c) for c in label_columns if c != "threshold") for row in rows}
        )
        _check_series_count(line_count, _MAX_LINES, "Give fewer models, metrics or groups.")
        label_columns = [c for c in label_columns if c not in other_columns] or ["model"]
    else:
        _check_series_count(
            len(rows), _MAX_INTERVALS, "Give fewer models, groups or values of `delta`."
        )
        label_columns = label_columns or ["model", "group"]
    constant_columns = [
        column
        for column in _KEY_COLUMNS
        if column not in ("metric", *label_columns) and not find_varying_columns(rows, [column])
    ]
    [subtitle] = describe_rows(rows[:1], constant_columns, is_title=True)
    metrics = list(dict.fromkeys(cast(str | None, row.get("metric")) for row in rows))
    axis_labels = {metric: _describe_quantity([metric], settings) for metric in metrics}
    layout = plot_intervals.IntervalLayout(
        f"{_describe_intervals(results)}\n{subtitle}",
        axis_labels | {None: _describe_quantity(metrics, settings)},
        label_columns,
        is_lower_better=not settings.is_paired and (settings.is_loss or not settings.metric),
        is_one_sided=settings.side_count == 1,
        panel_columns=panel_columns,
    )
    if is_sweep:
        return plot_intervals.plot_threshold_sweep(rows, layout)
    return plot_intervals.plot_intervals(rows, layout)


def _get_plot_kind(settings: EvaluationSettings) -> tuple[object, ...]:
    """Return the part of `settings` that all the rows of one figure must share."""
    quantity = settings.metric if settings.is_paired else bool(settings.metric)
    return (
        *(quantity, settings.is_paired, settings.is_loss, settings.has_judge, settings.scale),
        *(settings.average, settings.side_count, bool(settings.threshold)),
    )


def _describe_intervals(results: Sequence[EvaluationResult]) -> str:
    """Return the confidence level of `results`, and whether it holds for all of them at once."""
    shares: dict[tuple[object, ...], Fraction] = {}
    keys = (
        (r.context.settings.delta, r.context.settings.epsilon, r.comparison_count) for r in results
    )
    for (delta, epsilon, comparison_count), count in Counter(keys).items():
        shares[delta, epsilon] = shares.get((delta, epsilon), 0) + Fraction(count, comparison_count)
    deltas, is_one_sided = {key[0] for key in shares}, results[0].context.settings.side_count == 1
    confidence = describe_confidence(deltas, is_one_sided=is_one_sided)
    if not results[1:]:
        return f"{confidence} confidence interval"
    if max(shares.values()) > 1:
        return f"{confidence} confidence intervals from several calls, not simultaneous"
    return (
        f"{confidence} simultaneous confidence intervals{' at each δ' if len(deltas) > 1 else ''}"
    )


def _describe_quantity(metrics: Sequence[str | None], settings: EvaluationSettings) -> str:
    """Return the axis label for rows of `metrics` under `settings`."""
    names = [metric or next(iter(settings.metric), "error rate") for metric in metrics]
    names = ["score" if name == "accuracy" and settings.scale else name for name in names]
    label = ", ".join(_METRIC_NAMES.get(name, name.replace("-", " ")) for name in names)
    if settings.is_paired:
        order = "baseline minus model" if settings.is_loss else "model minus baseline"
        label = f"difference in {label}, {order}"
    details = [f"{settings.average} average"] if settings.average else []
    if settings.scale and settings.metric:
        details.append(f"scale {settings.scale}")
    if settings.has_judge:
        details.append("judge corrected by labels")
    return label[0].upper() + label[1:] + (f" ({', '.join(details)})" if details else "")


def _plot_forecast(rows: Sequence[Forecast]) -> Figure:
    """Plot each group's learning curve, its forecast in `rows` and any required value."""
    required_value, series = cast(Decimal | None, rows[0].cells.get("require")), []
    rows_by_group = split_by_group(rows)
    _check_series_count(len(rows_by_group), _MAX_LINES, "Give `by` a column with fewer values.")
    for group, group_rows in rows_by_group.items():
        if (model := group_rows[0].model) is None:
            continue
        max_sample_size = (
            MAX_SIZE_RATIO * model.max_size
            if required_value
            else max(row.samples for row in group_rows)
        )
        size_ratio = max_sample_size / model.max_size
        sizes = [
            round(model.max_size * size_ratio ** (step / _FORECAST_STEP_COUNT))
            for step in range(_FORECAST_STEP_COUNT + 1)
        ]
        band = {size: model.predict_accuracy(size) for size in sizes}
        series.append(plot_curves.ForecastSeries(group, *model.curve, band))
    if not series:
        raise InvalidDataError("`plot`: no group has enough sizes for a forecast. Check `by`.")
    return plot_curves.plot_learning_curves(series, required_value)
