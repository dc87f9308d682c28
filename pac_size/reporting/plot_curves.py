"""Plot sweeps as lines or bars, and forecasts as learning curves."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from pac_size.core.numerics.digits import format_with_separators
from pac_size.core.problems.problem import Cell, Row
from pac_size.reporting import plot_canvas as canvas
from pac_size.reporting.columns import compute_log10, format_cell
from pac_size.reporting.plot_labels import describe_rows
lazy from pac_size.forecasting.model import AccuracyPrediction

_AXIS_LABELS = {
    "samples": "Labelled examples",
    "errors": "Errors on the sample",
    "real": "Real features",
    "delta": "Failure probability δ",
    "vc": "VC dimension",
    "k": "k",
}
_MAX_AXIS_EXPONENT = 150
_MIN_LOG_SCALE_DECADES = 1.3
_MAX_MARKERS = 30


class PlotLayout(NamedTuple):
    """The assignment of columns to axes and series. `solved` is the plotted column."""

    solved: str
    x_column: str | None
    """If None, each row is drawn as a bar."""
    series_columns: Sequence[str]
    """Each combination of their values is one series."""
    title: str
    epsilon_description: str = ""


def plot_curves(rows: Sequence[Row], layout: PlotLayout) -> Figure:
    """Plot `rows` as one line for each series of `layout`, or as bars if it has no x column."""
    figure, axes = canvas.create_figure()
    if layout.x_column is None:
        _draw_bars(figure, axes, rows, layout)
    else:
        _draw_lines(axes, rows, layout, layout.x_column)
        if layout.series_columns:
            canvas.add_series_legend(figure, axes)
    return canvas.finalize_figure(figure, layout.title)


class ForecastSeries(NamedTuple):
    """One group's measured points, and its predictions by training size."""

    group: str | None
    sizes: Sequence[int]
    accuracies: Sequence[float]
    band: Mapping[int, AccuracyPrediction]


def plot_learning_curves(
    series: Sequence[ForecastSeries], required_value: Decimal | None
) -> Figure:
    """Plot the points and prediction band of each of `series`, and any `required_value`."""
    figure, axes = canvas.create_figure()
    group_labels = describe_rows([{"group": curve.group} for curve in series], ["group"])
    for index, (group, sizes, accuracies, band) in enumerate(series):
        estimates, low, high = (
            list(map(float, values)) for values in zip(*band.values(), strict=True)
        )
        style = canvas.get_series_style(index)
        colour = style["color"]
        # The prefix keeps a name that starts with "_" in the legend.
        label = "forecast" if group is None else f"forecast: {group_labels[index]}"
        point_label, band_label = ("measured", "90% range") if index == 0 else (None, None)
        marker_colour = "k" if group is None else colour
        axes.plot(sizes, accuracies, "o", color=marker_colour, markersize=4, label=point_label)
        axes.fill_between(
            list(band), low, high, color=colour, alpha=0.2, linewidth=0, label=band_label
        )
        axes.plot(list(band), estimates, label=label, **style)
    if required_value:
        axes.axhline(
            float(required_value), color="C3", linestyle="--", label=f"goal: {required_value:f}"
        )
    rows: list[Row] = [{"samples": m} for curve in series for m in (*curve.sizes, *curve.band)]
    _configure_axis(axes.xaxis, PlotLayout("", None, (), ""), "samples", rows)
    axes.set_ylabel("Held-out accuracy")
    axes.grid(alpha=0.3)
    if len(series) > 1:
        canvas.add_series_legend(figure, axes)
    else:
        axes.legend(loc="lower right", fontsize=8)
    return canvas.finalize_figure(
        figure, "Learning curve forecast: an extrapolation, not a guarantee"
    )


def _draw_lines(axes: Axes, rows: Sequence[Row], layout: PlotLayout, x_column: str) -> None:
    xs = _configure_axis(axes.xaxis, layout, x_column, rows)
    ys = _configure_axis(axes.yaxis, layout, layout.solved, rows)
    points: dict[tuple[Cell, ...], list[tuple[float, float]]] = defaultdict(list)
    for row, x, y in zip(rows, xs, ys, strict=True):
        points[tuple(row[column] for column in layout.series_columns)].append((x, y))
    # With several series columns, delta (else the last one) selects the line style, and the
    # others select the colour.
    style_index = (
        list(layout.series_columns).index("delta")
        if "delta" in layout.series_columns
        else len(layout.series_columns) - 1
    )
    colour_by_key: dict[object, int] = {}
    style_by_key: dict[object, int] = {}
    keys = [dict(zip(layout.series_columns, key, strict=True)) for key in points]
    labels = describe_rows(keys, layout.series_columns)
    for (key, line), label in zip(points.items(), labels, strict=True):
        if len(key) > 1:
            colour = colour_by_key.setdefault(
                key[:style_index] + key[style_index + 1 :], len(colour_by_key)
            )
            line_style = style_by_key.setdefault(key[style_index], len(style_by_key))
        else:
            line_style, colour = divmod(
                colour_by_key.setdefault(key, len(colour_by_key)), canvas.COLOUR_COUNT
            )
        style: Any = {
            "color": f"C{colour % canvas.COLOUR_COUNT}",
            "linestyle": canvas.LINE_STYLES[line_style % len(canvas.LINE_STYLES)],
            "label": label,
        }
        if math.isnan(line[0][0]):  # This space does not accept the x-axis parameter.
            axes.axhline(line[0][1], **style)
        else:
            marker = "o" if len(line) <= _MAX_MARKERS else ""
            axes.plot(*zip(*sorted(line), strict=True), marker=marker, markersize=3.5, **style)
    axes.grid(alpha=0.3)


def _draw_bars(figure: Figure, axes: Axes, rows: Sequence[Row], layout: PlotLayout) -> None:
    cells = [row[layout.solved] for row in rows]
    bars = axes.barh(range(len(rows)), _configure_axis(axes.xaxis, layout, layout.solved, rows))
    labels = [
        format_with_separators(cell) if isinstance(cell, int) else format_cell(layout.solved, cell)
        for cell in cells
    ]
    axes.bar_label(bars, labels, padding=3)
    axes.margins(x=0.2)
    canvas.set_row_labels(figure, axes, describe_rows(rows, layout.series_columns or ["space"]))


def _format_tick(tick: float, _index: float) -> str:
    return f"{tick:,.0f}" if 1000 <= tick < 1e10 else f"{tick:g}"


def _configure_axis(
    axis: Axis, layout: PlotLayout, column: str, rows: Sequence[Row]
) -> list[float]:
    """Set the label and scale of `axis` for `column`, and return the coordinates of `rows`."""
    cells: list[Any] = [row[column] for row in rows]
    labels = {**_AXIS_LABELS, "epsilon": f"ε: {layout.epsilon_description}"}
    label = labels.get(column, column.replace("_", " ").capitalize())
    logs = [compute_log10(cell) for cell in cells if cell] or [0]
    if max(map(abs, logs)) > _MAX_AXIS_EXPONENT:  # Too large for matplotlib's own log scale.
        axis.set_label_text(f"{label} (log10)")
        return [compute_log10(cell) if cell else math.nan for cell in cells]
    axis.set_label_text(label)
    decades = max(logs) - min(logs)
    if decades >= _MIN_LOG_SCALE_DECADES and 0 not in cells:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        axis.set_minor_formatter(ticker.NullFormatter())
        if decades < 3:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    elif all(isinstance(cell, int | None) for cell in cells):
        axis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    axis.set_major_formatter(_format_tick)
    return [math.nan if cell is None else float(cell) for cell in cells]
