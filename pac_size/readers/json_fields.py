"""The rules that turn the fields of nested records into columns with dotted names."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from pac_size.exceptions import FileError
from pac_size.messages import escape_text, format_truncated_list
from pac_size.tables.values import format_value, is_valid_score, normalize_and_casefold

type Record = dict[str, Any]
type KeyPath = tuple[str, ...]

MAX_DEPTH = 200
MAX_FIELD_COUNT = 100_000
SAMPLE_RECORD_COUNT = 200
DEPTH_MESSAGE = f"its objects are nested more than {MAX_DEPTH} levels deep. Flatten them."
_MAX_FLATTENED_DEPTH = 10
_MAX_FLATTENED_KEY_COUNT = 1000
"""A nested object with more distinct keys is a mapping, such as token counts, not a record."""


def get_parent_names(column_names: Collection[str]) -> set[str]:
    """Return the case-folded proper prefixes of the dotted `column_names`."""
    key_lists = (normalize_and_casefold(name).split(".")[:-1] for name in column_names)
    return {prefix for keys in key_lists for prefix in accumulate(keys, "{}.{}".format)}


@dataclass(slots=True)
class _Field:
    """The kinds of value that one key path has in any record."""

    has_scalar: bool = False
    has_list: bool = False
    children: dict[str, _Field] | None = None


class FieldTree:
    """The union of the fields of many records, in order of first appearance."""

    def __init__(self) -> None:
        self._fields: dict[str, _Field] = {}

    def add_records(self, records: Iterable[Record]) -> int:
        """Add the fields of `records`, and return how many are new."""
        return sum(_merge_fields(self._fields, record, 1) for record in records)

    def select_columns(
        self, column_names: Collection[str], name_prefix: str = "", *, flatten: bool
    ) -> JsonColumns:
        """Return the columns, each named `name_prefix` and its dotted path.

        An object is expanded if a name in `column_names` passes through it, or with `flatten`.
        """
        parent_names = get_parent_names(column_names)

        def iter_fields(fields: dict[str, _Field], path: KeyPath) -> Iterator[tuple[KeyPath, bool]]:
            for key, child in fields.items():
                keys = (*path, key)
                if child.children is not None and (
                    normalize_and_casefold(name_prefix + ".".join(keys)) in parent_names
                    or (
                        flatten
                        and len(keys) < _MAX_FLATTENED_DEPTH
                        and len(child.children) <= _MAX_FLATTENED_KEY_COUNT
                    )
                ):
                    yield from iter_fields(child.children, keys)
                    if not (child.has_scalar or child.has_list):
                        continue
                yield keys, not child.has_scalar and (child.has_list or child.children is not None)

        by_name: dict[str, tuple[KeyPath, bool]] = {}
        for keys, is_non_scalar in iter_fields(self._fields, ()):
            name = name_prefix + ".".join(keys)
            if name not in by_name or len(keys) < len(by_name[name][0]):  # A key with dots wins.
                by_name[name] = keys, is_non_scalar
        check_field_count(len(by_name))
        columns = JsonColumns(list(by_name))
        for index, (keys, is_non_scalar) in enumerate(by_name.values()):
            columns.paths.append(keys)
            if is_non_scalar:
                columns.non_scalar_indices.add(index)
        return columns


@dataclass
class JsonColumns:
    """The name and key path of each column, and the columns that hold only lists or objects."""

    names: list[str]
    paths: list[KeyPath] = field(default_factory=list)
    non_scalar_indices: set[int] = field(default_factory=set)


def _merge_fields(fields: dict[str, _Field], record: Record, depth: int) -> int:
    """Add the fields of `record`, which is at `depth`, to `fields`. Return how many are new."""
    new_count = 0
    if depth > MAX_DEPTH:
        raise FileError(DEPTH_MESSAGE)
    for key, value in record.items():
        if (child := fields.get(key)) is None:
            child = fields[key] = _Field()
            new_count += 1
            if depth == 1:
                check_field_count(len(fields))
        if isinstance(value, dict):
            if child.children is None:
                child.children = {}
            new_count += _merge_fields(child.children, value, depth + 1)
        elif isinstance(value, list):
            child.has_list = True
        elif value is not None:
            child.has_scalar = True
    return new_count


def check_field_count(field_count: int) -> None:
    """Raise FileError if `field_count` exceeds `MAX_FIELD_COUNT`."""
    if field_count > MAX_FIELD_COUNT:
        raise FileError(
            f"it has more than {MAX_FIELD_COUNT:,} distinct fields. Save one record for each "
            "example, with ids as values and not as keys."
        )


def describe_score_paths(records: Iterable[Record], *, enters_lists: bool) -> str:
    """Return a sentence that lists the paths of `records` that hold only scores, or "".

    With `enters_lists`, a path may pass through one list.
    """
    cells_by_path = defaultdict(list)
    for record in records:
        for keys, value in _iter_leaves(record, (), enters_lists=enters_lists):
            if cell := format_value(value):
                cells_by_path[".".join(keys)].append(cell)
    paths = [
        escape_text(path)
        for path, cells in cells_by_path.items()
        if all(map(is_valid_score, cells))
    ]
    return f" These paths hold scores: {format_truncated_list(paths)}." if paths else ""


def _iter_leaves(value: Any, keys: KeyPath, *, enters_lists: bool) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict):
        for key, child in value.items() if len(keys) < _MAX_FLATTENED_DEPTH else ():
            yield from _iter_leaves(child, (*keys, key), enters_lists=enters_lists)
    elif isinstance(value, list):
        for item in value[:SAMPLE_RECORD_COUNT] if enters_lists else ():
            if isinstance(item, dict):
                yield from _iter_leaves(item, keys, enters_lists=False)
    else:
        yield keys, value
