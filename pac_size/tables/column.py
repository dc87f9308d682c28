"""Column summaries, accumulated with little memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from pac_size.tables.values import (
    ValueType,
    find_declared_missing_values,
    get_canonical_values,
    get_digit_patterns,
    infer_value_type,
    normalize_and_casefold,
    normalize_text,
)

MAX_CATEGORIES = 20
_INTEGER_TYPES = {"missing", "integer"}
_DATE_TYPES = {"missing", "date"}
_NUMERIC_TYPES = _INTEGER_TYPES | {"zero-padded", "decimal"}


class ValueMapping(NamedTuple):
    """The mapping from the cells of a column to its distinct values."""

    names: Mapping[str, str]
    """The canonical name of each cell's value. It is empty for a missing value."""
    merged: list[list[str]]
    """Groups of spellings that count as one value."""
    ambiguous_values: list[list[str]]
    """Groups of distinct values that could also be read as one value, or as missing."""


def create_value_mapping(
    cells: Collection[str], *, verbatim: bool = False, labels: bool = False
) -> ValueMapping:
    """Map `cells` to values, each named by its shortest spelling.

    `verbatim` and `labels` are passed to `get_canonical_values`.
    """
    is_cached = len(cells) <= MAX_CATEGORIES
    build_mapping = _build_value_mapping if is_cached else _build_value_mapping.__wrapped__
    return build_mapping(frozenset(cells), verbatim, labels)


@lru_cache(maxsize=256)  # Many columns of a wide table have the same set of cells.
def _build_value_mapping(cells: frozenset[str], verbatim: bool, labels: bool) -> ValueMapping:
    value_by_cell = get_canonical_values(cells, verbatim=verbatim, labels=labels)
    spellings_by_value, variants_by_key = defaultdict(set), defaultdict(set)
    for cell, value in value_by_cell.items():
        spellings_by_value[value].add(normalize_text(cell))
    spellings_by_value.pop(None, None)
    name_by_value = {}
    for value, spellings in spellings_by_value.items():
        name = min(spellings, key=lambda spelling: (len(spelling), spelling.swapcase()))
        if not verbatim and (value in ("true", "false") or isinstance(value, tuple)):
            # Booleans and numbers get the same names as in typed file formats.
            name = name.casefold().removesuffix(".0") or "0"
        name_by_value[value] = name
        key = normalize_and_casefold(name)
        variants_by_key[key.rstrip("0") if "." in name else key].add(name)
    return ValueMapping(
        {cell: name_by_value.get(value, "") for cell, value in value_by_cell.items()},
        sorted(sorted(group) for group in spellings_by_value.values() if len(group) > 1),
        sorted(
            sorted(group) for key, group in variants_by_key.items() if len(group) > 1 or key == "na"
        ),
    )


class Column(NamedTuple):
    """A summary of one column."""

    value_types: frozenset[ValueType]
    """The types of its values, including the type of missing values if there are any."""
    counts: dict[str, int] | None
    """The frequency of each value. None for a continuous column, whose values are discarded."""
    value_mapping: ValueMapping | None = None

    @property
    def has_numbers(self) -> bool:
        """Whether any value is a number."""
        return not self.value_types.isdisjoint({"integer", "zero-padded", "decimal"})

    @property
    def is_numeric_or_temporal(self) -> bool:
        """Whether it holds only numbers, or only dates and times."""
        # Without decimals, leading zeros indicate codes.
        numeric_types = _NUMERIC_TYPES if "decimal" in self.value_types else _INTEGER_TYPES
        return self.value_types <= numeric_types or self.value_types <= _DATE_TYPES


class ColumnAccumulator:
    """Counts the cells of a column or, once it is known to be continuous, only tracks types."""

    def __init__(self, *, keeps_counts: bool, na_values: Collection[object]) -> None:
        """Start empty. With `keeps_counts`, count the cells even of a continuous column.

        A cell that equals one of `na_values` counts as an empty cell.
        """
        self.keeps_counts, self.na_values = keeps_counts, na_values
        self.counts: dict[str, int] = {}
        self.declared_cells: frozenset[str] = frozenset()
        """The cells so far that equal one of `na_values`."""
        self.continuous_types: frozenset[ValueType] | None = None
        """The value types so far, or None while cells are still counted."""
        self._recheck_threshold = MAX_CATEGORIES

    @property
    def has_text(self) -> bool:
        """Whether a counted cell is text, so that the column cannot turn out to be continuous."""
        return "text" in map(infer_value_type, get_digit_patterns(self.counts, keep_zeros=False))

    def add_cells(self, counts: Mapping[str, int]) -> None:
        """Accumulate the `counts` of some cells."""
        if self.na_values and (declared := find_declared_missing_values(counts, self.na_values)):
            self.declared_cells |= declared
            missing_count = sum(counts.get(cell, 0) for cell in declared | {""})
            counts = {cell: counts[cell] for cell in counts if cell not in declared}
            counts[""] = missing_count
        if self.continuous_types is not None:
            self.add_digit_patterns(get_digit_patterns(counts, keep_zeros=True))
            return
        if self.counts:
            for cell, count in counts.items():
                self.counts[cell] = self.counts.get(cell, 0) + count
        else:
            self.counts, self._recheck_threshold = dict(counts), MAX_CATEGORIES
        if self.keeps_counts or len(self.counts) <= self._recheck_threshold:
            return
        self._recheck_threshold = 2 * len(self.counts)
        column = Column(_infer_value_types(self.counts), None)
        self.keeps_counts = not column.is_numeric_or_temporal
        if column.is_numeric_or_temporal and _exceeds_max_categories(self.counts):
            self.continuous_types, self.counts = column.value_types, {}

    def add_digit_patterns(self, patterns: Iterable[str]) -> None:
        """Accumulate the types of the digit `patterns` of a continuous column."""
        if self.continuous_types is not None:
            self.continuous_types = self.continuous_types.union(map(infer_value_type, patterns))

    def build_summary(self, *, verbatim: bool, labels: bool) -> Column:
        """Summarize the cells so far. `verbatim` and `labels` go to `create_value_mapping`."""
        if self.continuous_types is not None:
            return Column(self.continuous_types, None)
        mapping = create_value_mapping(self.counts, verbatim=verbatim, labels=labels)
        counts: dict[str, int] = {}
        for cell, count in self.counts.items():
            name = mapping.names[cell]
            counts[name] = counts.get(name, 0) + count
        value_types: set[ValueType] = {"missing"} if counts.pop("", 0) else set()
        # A remaining value that looks missing, such as the code NA, is text.
        for value_type in _infer_value_types(counts):
            value_types.add("text" if value_type == "missing" else value_type)
        return Column(frozenset(value_types), counts, mapping)


def _infer_value_types(cells: Collection[str]) -> frozenset[ValueType]:
    pattern_types = frozenset(map(infer_value_type, get_digit_patterns(cells, keep_zeros=False)))
    if pattern_types.isdisjoint({"decimal", "text"}):
        # A digit pattern hides leading zeros, and whether a month is below 13.
        return frozenset(map(infer_value_type, cells))
    return pattern_types


def _exceeds_max_categories(cells: Collection[str]) -> bool:
    try:
        numbers = {number for number in map(float, filter(None, cells)) if number == number}
    except ValueError:
        values = get_canonical_values(cells, verbatim=False, labels=False).values()
        return len(set(values)) > MAX_CATEGORIES + 1  # One of them may be the missing value.
    return len(numbers) > MAX_CATEGORIES
