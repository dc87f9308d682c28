"""Plot confidence intervals: one row each, or as bands against the decision threshold."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pac_size.core.numerics.digits import DECIMAL_CONTEXT
from pac_size.reporting import plot_canvas as canvas
from pac_size.reporting.plot_labels import describe_rows

type IntervalRow = dict[str, Any]
"""A result row that also has the cells `estimate` and `goal`, either of which may be None."""

_MARKER_STYLES: Mapping[bool | None, Mapping[str, Any]] = {
    None: {"marker": "o", "label": "estimate"},
    True: {"marker": "o", "label": "certified"},
    False: {"marker": "s", "markerfacecolor": "white", "label": "not certified"},
}
_ROW_COLOURS = {None: "C0", True: "C0", False: "C1"}
_GOAL_STYLE: Mapping[str, Any] = {"color": "0.15", "linestyle": "--", "linewidth": 1}
_MAX_DECIMAL_PLACES = 9
_MAX_LABELLED_GOALS = 3
_MAX_SPARSE_THRESHOLDS = 15
_MIN_LOG_SCALE_RATIO = 1000


class IntervalLayout(NamedTuple):
    """The description of a set of intervals."""

    title: str
    axis_labels: Mapping[str | None, str]
    """The label for each value of the column `metric`, and for all rows under the key None."""
    label_columns: Sequence[str]
    """The columns that identify a row, or a line of a threshold sweep."""
    is_lower_better: bool
    is_one_sided: bool
    panel_columns: Sequence[str] = ()
    """The columns that identify a row of panels in a threshold sweep."""

    @property
    def open_end(self) -> Literal["lower", "upper"] | None:
        """The end of the intervals that is not a confidence bound."""
        return ("lower" if self.is_lower_better else "upper") if self.is_one_sided else None

    @property
    def closed_ends(self) -> list[str]:
        """The columns that are confidence bounds."""
        return [column for column in ("lower", "upper") if column != self.open_end]


def plot_intervals(rows: Sequence[IntervalRow], layout: IntervalLayout) -> Figure:
    """Plot the estimate and confidence interval of each of `rows`, with the best model first."""
    figure, axes = canvas.create_figure()
    rows = _sort_models(rows, layout)
    left, right = _compute_axis_limits(rows, layout)
    starts = [left if layout.open_end == "lower" else _to_float(row["lower"]) for row in rows]
    ends = [right if layout.open_end == "upper" else _to_float(row["upper"]) for row in rows]
    colours = [_ROW_COLOURS[row.get("certified")] for row in rows]
    axes.hlines(range(len(rows)), starts, ends, colors=colours)
    for column, positions, arrow in (("lower", starts, "<"), ("upper", ends, ">")):
        marker = arrow if column == layout.open_end else "|"
        axes.scatter(positions, range(len(rows)), c=colours, marker=marker, clip_on=False, zorder=3)
    for status, style in _MARKER_STYLES.items():
        if indices := [index for index, row in enumerate(rows) if row.get("certified") is status]:
            estimates = [_to_float(rows[index]["estimate"]) for index in indices]
            axes.plot(estimates, indices, ls="", color=_ROW_COLOURS[status], zorder=4, **style)
    if "judge_value" in rows[0]:
        judge_values = [_to_float(row["judge_value"]) for row in rows]
        axes.plot(judge_values, range(len(rows)), "x", color="0.3", label="judge, uncorrected")
    _draw_reference_lines(axes.axvline, rows, layout)
    canvas.set_row_labels(figure, axes, describe_rows(rows, layout.label_columns))
    value_axis = axes.secondary_yaxis("right")
    value_axis.set_yticks(range(len(rows)), _format_values(rows, layout), size=canvas.FONT_SIZE)
    value_axis.tick_params(length=0, pad=10)
    value_axis.spines[:].set_visible(False)
    axes.set(xlim=(left, right), xlabel=layout.axis_labels[None])
    axes.tick_params("x", labeltop=len(rows) > 25, labelsize=canvas.FONT_SIZE)
    axes.tick_params("y", length=0, pad=10)
    axes.spines["left"].set_visible(False)  # It would hide the arrows that point left.
    axes.locator_params("x", nbins=7)
    axes.grid(alpha=0.25)
    handles, labels = axes.get_legend_handles_labels()
    if len(handles) > 1:
        figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    return canvas.finalize_figure(figure, layout.title)


def plot_threshold_sweep(rows: Sequence[IntervalRow], layout: IntervalLayout) -> Figure:
    """Plot `rows` against their threshold, with a column of panels for each metric."""
    panels = describe_rows(rows, layout.panel_columns, is_title=True)
    series = describe_rows(rows, layout.label_columns)
    metrics = [row.get("metric") for row in rows]
    panel_names, series_names, metric_names = (
        list(dict.fromkeys(names)) for names in (panels, series, metrics)
    )
    lines: dict[tuple[Any, ...], list[IntervalRow]] = {}
    for row, *key in zip(rows, panels, metrics, series, strict=True):
        lines.setdefault(tuple(key), []).append(row)
    figure, grid = canvas.create_grid(len(panel_names), len(metric_names))
    thresholds = [float(row["threshold"]) for row in rows]
    is_logarithmic = 0 < _MIN_LOG_SCALE_RATIO * min(thresholds) <= max(thresholds)
    for panel, panel_axes in zip(panel_names, grid, strict=True):
        for metric, axes in zip(metric_names, panel_axes, strict=True):
            for index, name in enumerate(series_names):
                if line := lines.get((panel, metric, name)):
                    _draw_band(axes, line, layout, canvas.get_series_style(index))
            goal_handles = _draw_reference_lines(axes.axhline, rows, layout)
            axes.set_title(str(panel), fontsize=canvas.FONT_SIZE)
            axes.set_xlabel("Decision threshold", fontsize=canvas.FONT_SIZE)
            axes.set_ylabel(textwrap.fill(layout.axis_labels[metric], 30), size=canvas.FONT_SIZE)
            if is_logarithmic:
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:g}")
            axes.grid(alpha=0.25)
    statuses = {row.get("certified") for row in rows}
    handles = [
        *(
            Line2D([], [], label=name, **canvas.get_series_style(index))
            for index, name in enumerate(series_names)
        ),
        *(Line2D([], [], ls="", c="0.3", **v) for k, v in _MARKER_STYLES.items() if k in statuses),
        *goal_handles,
    ]
    if layout.is_one_sided:
        handles.append(Line2D([], [], c="0.3", lw=0.6, marker="^", label="lower confidence bound"))
    labels = [str(handle.get_label()) for handle in handles]
    figure.legend(handles, labels, loc="outside right center", fontsize=8, frameon=False)
    figure.set_size_inches(
        max(6, 4.2 * len(metric_names)) + 0.8 + canvas.CHARACTER_INCHES * max(map(len, labels)),
        max(4.4, 0.8 + 2.8 * len(panel_names), 1.2 + 0.18 * len(labels)),
    )
    return canvas.finalize_figure(figure, layout.title)


def _draw_band(
    axes: Axes, rows: Sequence[IntervalRow], layout: IntervalLayout, style: Mapping[str, Any]
) -> None:
    """Draw the estimates of `rows` against the threshold, and shade up to their bounds."""
    rows, colour = sorted(rows, key=lambda row: row["threshold"]), style["color"]
    xs, estimates = ([_to_float(row[name]) for row in rows] for name in ("threshold", "estimate"))
    bounds = [[_to_float(row[column]) for row in rows] for column in layout.closed_ends]
    other_edge = estimates if layout.is_one_sided else bounds[1]
    axes.fill_between(xs, bounds[0], other_edge, color=colour, alpha=0.15, linewidth=0)
    marker, step = "^" if layout.is_one_sided else "", math.ceil(len(rows) / _MAX_SPARSE_THRESHOLDS)
    for bound in bounds:
        axes.plot(xs, bound, linewidth=0.6, marker=marker, markersize=4, markevery=step, **style)
    axes.plot(xs, estimates, **style)
    marker_style: Any = {"markersize": 6 if step == 1 else 3, "markeredgewidth": 0.7, "c": colour}
    for status, status_style in _MARKER_STYLES.items():
        indices = [index for index, row in enumerate(rows) if row.get("certified") is status]
        if indices and (status is not None or step == 1):
            axes.plot(xs, estimates, ls="", markevery=indices, **marker_style, **status_style)


def _draw_reference_lines(
    draw_line: Any, rows: Sequence[IntervalRow], layout: IntervalLayout
) -> list[Line2D]:
    """Draw zero for a difference and the goals of `rows`. Return the lines that have a label."""
    if "difference" in rows[0]:
        draw_line(0, color="0.5", linewidth=0.8)
    goals = sorted({row["goal"] for row in rows} - {None})
    lines: list[Line2D] = [draw_line(float(goal), **_GOAL_STYLE) for goal in goals]
    listed_goals = ", ".join(f"{goal:g}" for goal in goals[:_MAX_LABELLED_GOALS])
    suffix = ", ..." if goals[_MAX_LABELLED_GOALS:] else ""
    for line in lines[:1]:
        line.set_label(
            f"goal: at {'most' if layout.is_lower_better else 'least'} {listed_goals}{suffix}"
        )
    return lines[:1]


def _to_float(cell: Any) -> float:
    return math.nan if cell is None else float(cell)


def _sort_models(rows: Sequence[IntervalRow], layout: IntervalLayout) -> list[IntervalRow]:
    """Gather the `rows` that differ only in their model, and sort each block from best to worst."""
    columns = [column for column in layout.label_columns if column not in ("model", "baseline")]
    blocks: dict[tuple[Any, ...], list[IntervalRow]] = {}
    for row in rows:
        blocks.setdefault(tuple(map(row.get, columns)), []).append(row)

    def get_sort_key(row: IntervalRow) -> float:
        sign = 1 if layout.is_lower_better else -1
        return math.inf if row["estimate"] is None else sign * float(row["estimate"])

    return [row for block in blocks.values() for row in sorted(block, key=get_sort_key)]


def _compute_axis_limits(
    rows: Sequence[IntervalRow], layout: IntervalLayout
) -> tuple[float, float]:
    """Return limits that contain all but the open ends of `rows`, with space for their arrows."""
    columns = ("estimate", "goal", "judge_value", *layout.closed_ends)
    values = [float(row[name]) for row in rows for name in columns if row.get(name) is not None]
    if "difference" in rows[0]:
        values.append(0)
    low, high = min(values, default=0), max(values, default=1)
    span = high - low or abs(high) or 1
    left, right = low - 0.04 * span, high + 0.04 * span
    # An arrow extends further, but not past the end of the scale.
    if layout.open_end == "lower":
        left = min(left, max(low - 0.15 * span, min(float(row["lower"] or 0) for row in rows)))
    elif layout.open_end == "upper":
        right = max(right, min(high + 0.15 * span, max(float(row["upper"]) for row in rows)))
    return left, right


def _format_values(rows: Sequence[IntervalRow], layout: IntervalLayout) -> list[str]:
    """Format the estimates of `rows` rounded toward the worse side, and the bounds outward."""
    margins = [
        abs(float(row[column]) - float(row["estimate"]))
        for row in rows
        for column in layout.closed_ends
        if None not in (row[column], row["estimate"])
    ]
    # Two digits of the least margin, and all of the goal, so that rounding cannot cross the goal.
    decimal_places = max(
        2,
        1 - math.floor(math.log10(min(filter(None, margins), default=0.01))),
        *(-row["goal"].as_tuple().exponent for row in rows if row["goal"] is not None),
    )

    def format_number(number: Decimal | None, rounding: str) -> str:
        if number is None:
            return "n/a"
        if decimal_places > _MAX_DECIMAL_PLACES or number.adjusted() > _MAX_DECIMAL_PLACES:
            return f"{number:.6g}"
        return f"{number.quantize(Decimal(f'1e-{decimal_places}'), rounding, DECIMAL_CONTEXT):zf}"

    template = {None: "{0}  [{1}, {2}]", "upper": "{0}  (≥ {1})", "lower": "{0}  (≤ {2})"}
    estimate_rounding = ROUND_CEILING if layout.is_lower_better else ROUND_FLOOR
    roundings = {"estimate": estimate_rounding, "lower": ROUND_FLOOR, "upper": ROUND_CEILING}
    return [
        template[layout.open_end].format(*(format_number(row[c], r) for c, r in roundings.items()))
        # A row with no estimate has no marker to show its status.
        + (", not certified" if row["estimate"] is None and row.get("certified") is False else "")
        for row in rows
    ]
