"""Create, style and render matplotlib figures. Avoiding pyplot removes the need for a display."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

COLOUR_COUNT = 10
LINE_STYLES: Sequence[Any] = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
FONT_SIZE = 9
CHARACTER_INCHES = 0.075
"""The approximate width of one character at `FONT_SIZE`."""
_TITLE_CHARACTERS_PER_INCH = 11


def create_figure() -> tuple[Figure, Axes]:
    """Return a figure of the default size, and its axes."""
    figure, [[axes]] = create_grid(1, 1)
    return figure, axes


def create_grid(row_count: int, column_count: int) -> tuple[Figure, list[list[Axes]]]:
    """Return a figure, and its `row_count` by `column_count` axes."""
    figure = Figure(figsize=(8, 4.8), dpi=120, layout="constrained")
    grid = figure.subplots(row_count, column_count, squeeze=False, sharey="col")
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid.tolist()


def finalize_figure(figure: Figure, title: str) -> Figure:
    """Add `title` to `figure`, and make all of its text literal under any later rcParams."""
    width = round(_TITLE_CHARACTERS_PER_INCH * figure.get_figwidth())
    lines = [part for line in title.split("\n") for part in textwrap.wrap(line, width, max_lines=3)]
    figure.suptitle("\n".join(lines), fontsize=10)
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)
    return figure


def set_row_labels(figure: Figure, axes: Axes, labels: Sequence[str]) -> None:
    """Put `labels` on the y axis of `axes`, the first at the top, and size `figure` to fit them."""
    axes.set_yticks(range(len(labels)), labels, fontsize=FONT_SIZE)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    width = max(8, 6.8 + CHARACTER_INCHES * max(map(len, labels)))
    figure.set_size_inches(width, max(2.4, 1.7 + 0.24 * len(labels)))


def get_series_style(index: int) -> dict[str, Any]:
    """Return the colour and line style of the series at `index`."""
    style_index, colour_index = divmod(index, COLOUR_COUNT)
    return {"color": f"C{colour_index}", "linestyle": LINE_STYLES[style_index % len(LINE_STYLES)]}


def add_series_legend(figure: Figure, axes: Axes) -> None:
    """Add a legend to the right of `axes`, and widen `figure` to fit it."""
    _, labels = axes.get_legend_handles_labels()
    column_count = 1 + (len(labels) - 1) // 24
    axes.legend(
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=column_count,
        fontsize=8,
        frameon=False,
        handlelength=3.5,
    )
    column_width = max(2, 0.7 + CHARACTER_INCHES * max(map(len, labels), default=0))
    figure.set_figwidth(6.5 + column_width * column_count)


@mpl.rc_context({"svg.fonttype": "none", "text.usetex": False})
def render_figure(figure: Figure, file_format: str) -> tuple[bytes, bool]:
    """Return `figure` as `file_format` (png, svg or pdf), and whether glyphs are missing."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(record=True, action="always") as caught:
        figure.savefig(buffer, format=file_format)
    # SVG stores text, which the viewer renders with its own fonts.
    has_missing_glyphs = file_format != "svg" and any(
        "Glyph" in str(warning.message) for warning in caught
    )
    return buffer.getvalue(), has_missing_glyphs
