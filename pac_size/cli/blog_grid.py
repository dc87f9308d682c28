"""Compute and format the blog's sample sizes for a grid, in blocks of rows."""

import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, islice, product, starmap
from typing import Any, NamedTuple, cast

from pac_size.cli.axes import NumericAxis
from pac_size.cli.sweeps import Sweep
from pac_size.core import blog
from pac_size.core.numerics.digits import FixedPointArray
from pac_size.core.numerics.search import SIZE_GRID
from pac_size.core.problems.problem import Cell, Row, get_space_cells
from pac_size.core.spaces import Space
from pac_size.reporting.columns import CAPACITY_COLUMNS, get_capacity_cells
from pac_size.reporting.formatters import MAX_JSON_EXPONENT, CellFormatter, StreamingFormat
lazy from pac_size.core.bounds.lower_bound import compute_sample_complexity_lower_bound

_BLOCK_ROWS = 8192
_MAX_CACHED_DELTAS = 100_000


class _ColumnPattern(NamedTuple):
    """The cells of one column, each repeated for `repeat_count` rows, cyclically."""

    cells: Sequence[Cell] | FixedPointArray
    repeat_count: int = 1


class _Block(NamedTuple):
    """Consecutive rows: their constant cells, and a pattern for each column that varies."""

    row_count: int
    constant_cells: Row
    patterns: Mapping[str, _ColumnPattern]


def is_blog_grid(sweep: Sweep) -> bool:
    """Return whether `sweep` solves for blog sizes and varies only space, epsilon and delta."""
    other_axes = (axis for key, axis in sweep.axes.items() if key not in ("epsilon", "delta"))
    return (
        sweep.axes["bound"] == [blog.NAME]
        and "samples" not in sweep.axes
        and all(len(axis) == 1 for axis in other_axes)
    )


def iter_grid_rows(sweep: Sweep, columns: Collection[str]) -> Iterator[Row]:
    """Yield the rows of `sweep` with `columns` one at a time, for a table or a plot."""
    for row_count, constant_cells, patterns in _iter_blocks(sweep, columns):
        cells_by_column = {
            key: _repeat_cells(_unpack_cells(pattern.cells), pattern.repeat_count, row_count)
            for key, pattern in patterns.items()
        }
        for index in range(row_count):
            yield constant_cells | {
                column: cells[index] for column, cells in cells_by_column.items()
            }


def format_grid_rows(
    sweep: Sweep,
    columns: Sequence[str],
    output_format: StreamingFormat,
    advance_progress: Callable[[int], None],
) -> Iterator[str]:
    """Yield the `columns` of `sweep` in `output_format`, with one formatting call per block.

    `advance_progress` receives the row count of each block.
    """
    text_cache: dict[str, tuple[object, Sequence[object]]] = {}
    template = output_format.get_row_template(columns)
    for row_count, constant_cells, patterns in _iter_blocks(sweep, columns):
        template_fields, varying_columns = [], []
        for column in columns:
            if pattern := patterns.get(column):
                if column not in text_cache or text_cache[column][0] is not pattern.cells:
                    text_cache[column] = (
                        pattern.cells,
                        _format_cells(column, pattern.cells, output_format.format_cell),
                    )
                texts = text_cache[column][1]
            else:
                texts = [output_format.format_cell(column, constant_cells.get(column))]
            template_fields.append("%s" if len(texts) > 1 else str(texts[0]).replace("%", "%%"))
            if pattern and len(texts) > 1:
                varying_columns.append(_repeat_cells(texts, pattern.repeat_count, row_count))
        interleaved: list[object] = [0] * (row_count * len(varying_columns))
        for index, cells in enumerate(varying_columns):
            interleaved[index :: len(varying_columns)] = cells
        advance_progress(row_count)
        row_template = template % tuple(template_fields)
        yield output_format.row_separator.join([row_template] * row_count) % tuple(interleaved)


def _iter_blocks(sweep: Sweep, columns: Collection[str]) -> Iterator[_Block]:
    epsilons, deltas = (cast(NumericAxis, sweep.axes[key]) for key in ("epsilon", "delta"))
    constant_cells: Row = {key: next(iter(axis)) for key, axis in sweep.axes.items()}
    constant_cells["errors"] = 0 if "errors" in sweep.first_problem.columns else None
    # Formatted cells are cached by object identity, so blocks reuse the delta batches.
    cached_deltas = (
        list(deltas.iter_batches(_BLOCK_ROWS)) if len(deltas) <= _MAX_CACHED_DELTAS else None
    )
    capacity_columns = [column for column in CAPACITY_COLUMNS if column in columns]

    def get_cells(space: Space) -> Row:
        hypothesis_count = blog.count_hypotheses(space) if capacity_columns else None
        return get_space_cells(space) | get_capacity_cells(
            space, hypothesis_count, capacity_columns
        )

    spaces_per_block = max(1, _BLOCK_ROWS // len(epsilons) // len(deltas))
    for remaining in map(sweep.iter_spaces, sweep.features):
        while spaces := list(islice(remaining, spaces_per_block)):
            space_rows = list(map(get_cells, spaces))
            for epsilon_batch in epsilons.iter_batches(max(1, _BLOCK_ROWS // len(deltas))):
                for delta_batch in cached_deltas or deltas.iter_batches(_BLOCK_ROWS):
                    sizes = blog.compute_sample_sizes(spaces, epsilon_batch, delta_batch)
                    rows_per_space = len(sizes) // len(spaces)
                    patterns = {
                        key: _ColumnPattern([row[key] for row in space_rows], rows_per_space)
                        for key in space_rows[0]
                    }
                    patterns |= {
                        "epsilon": _ColumnPattern(epsilon_batch, len(delta_batch.scaled)),
                        "delta": _ColumnPattern(delta_batch),
                    }
                    if "necessary" in columns:
                        patterns["necessary"] = _compute_lower_bounds(
                            spaces, epsilon_batch, delta_batch
                        )
                    yield _Block(
                        len(sizes), constant_cells, patterns | {"samples": _ColumnPattern(sizes)}
                    )


def _compute_lower_bounds(
    spaces: Sequence[Space], epsilons: FixedPointArray, deltas: FixedPointArray
) -> _ColumnPattern:
    vc_dimensions = [space.vc_min for space in spaces]
    arguments = product(vc_dimensions, epsilons.to_decimals(), deltas.to_decimals())
    return _ColumnPattern(list(starmap(compute_sample_complexity_lower_bound, arguments)))


def _unpack_cells(cells: Sequence[Cell] | FixedPointArray) -> Sequence[Any]:
    return cells.to_decimals() if isinstance(cells, FixedPointArray) else cells


def _repeat_cells(cells: Sequence[Any], repeat_count: int, row_count: int) -> Sequence[Any]:
    if repeat_count > len(cells):
        cells = reduce(operator.iadd, ([cell] * repeat_count for cell in cells), [])
    elif repeat_count > 1:
        cells = list(chain.from_iterable(zip(*[cells] * repeat_count, strict=True)))
    return cells if len(cells) == row_count else list(cells) * (row_count // len(cells))


def _format_cells(
    column: str, cells: Sequence[Any] | FixedPointArray, format_cell: CellFormatter
) -> Sequence[object]:
    """Format `cells`, or return them unchanged if `str` formats them correctly."""
    if isinstance(cells, FixedPointArray) and cells.decimal_places < MAX_JSON_EXPONENT:
        return cells.format_values()
    cells = _unpack_cells(cells)
    may_be_missing = column == "necessary" and None in cells
    if not may_be_missing and isinstance(cells[0], int) and max(cells) < SIZE_GRID.exact_below:
        return cells
    if cells.count(cells[0]) == len(cells):
        return [format_cell(column, cells[0])]
    return [format_cell(column, cell) for cell in cells]
