"""Classification of a table's columns as categorical, continuous or excluded."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from pac_size.core.spaces.families import Family
from pac_size.core.spaces.features import Features, Groups
from pac_size.exceptions import FileError, InvalidDataError, InvalidParameterError
from pac_size.messages import quote_value
from pac_size.tables.cell_counts import ColumnSettings, ProfileQueries, summarize_columns
from pac_size.tables.column import MAX_CATEGORIES, Column
from pac_size.tables.footer import classify_profile_footer
from pac_size.tables.source import LoadRequest, ProgressCallback
from pac_size.tables.table import Table
from pac_size.tables.table_store import TableStore

UNLABELLED, ABOVE_HEADER = "with no label", "above the header"
_CODE_NAME_PATTERN = re.compile(r"(?i:(^|[^a-z])(id|zip)|code)$|[a-z](Id|ID|Zip|ZIP)$")


class ColumnOverrides(NamedTuple):
    """Column types that the user specifies, each as comma-separated lists of names."""

    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    continuous: Sequence[str] = ()


class Feature(NamedTuple):
    """An included column. It can be both categorical and real-valued."""

    name: str
    column: Column
    cardinality: int
    """Its cardinality, with one category for missing and one for unseen values. 0 if continuous."""
    is_real: bool
    has_missing_values: bool
    has_unseen_values: bool = False
    """Whether values that are absent from the table are likely."""
    is_overridden: bool = False
    """Whether `ColumnOverrides` specifies its type."""


class Profile(NamedTuple):
    """The target, features and excluded parts of a table."""

    row_count: int
    target: Feature | None
    features: Sequence[Feature]
    excluded_columns: Sequence[tuple[str, str]]
    """Pairs of column name and reason."""
    excluded_row_counts: Mapping[str, int]

    def count_features(self, family: Family, class_count: int, bin_count: int | None) -> Features:
        """Return the feature counts for `family`, with continuous columns in `bin_count` bins.

        `class_count` applies only if there is no target column.
        """
        cardinalities: list[int] = []
        split_counts: list[int] = []
        binned_split_counts: list[int] = []
        unbinned_cardinalities: list[int] = []
        real_count = real_with_missing_count = 0
        for feature in self.features:
            is_real = feature.is_real and not bin_count and family.features != "categorical"
            binned_cardinality = bin_count + feature.has_missing_values if bin_count else 0
            cardinality = feature.cardinality or binned_cardinality
            if is_real:
                real_count += 1
                real_with_missing_count += feature.has_missing_values
            if not cardinality or (is_real and family.features == "real"):
                continue
            split_count = cardinality
            if feature.has_missing_values and (
                not feature.cardinality or feature.column.has_numbers
            ):
                # A threshold between c - 1 ordered values may send missing values to either side.
                split_count = max(cardinality, 2 * cardinality - 3)
            cardinalities.append(cardinality)
            split_counts.append(split_count)
            if feature.cardinality:
                unbinned_cardinalities.append(cardinality)
            else:
                binned_split_counts.append(split_count)
        if self.target:
            class_count = self.target.cardinality
        features = Features(
            _group_counts(cardinalities), real_count, class_count, real_with_missing_count
        )
        if not family.splits_at_thresholds:
            return features
        return features._replace(
            one_hot_groups=_group_counts(split_counts) if split_counts != cardinalities else (),
            binned_groups=_group_counts(binned_split_counts),
            unbinned_groups=_group_counts(unbinned_cardinalities) if binned_split_counts else (),
        )


def _group_counts(cardinalities: Iterable[int]) -> Groups:
    return tuple(sorted(Counter(cardinalities).items()))


def is_identifier(column: Column, row_count: int) -> bool:
    """Return whether the distinct values of `column` exceed `MAX_CATEGORIES` and `row_count`/2."""
    return len(column.counts or ()) > max(MAX_CATEGORIES, row_count / 2)


def profile_table(
    table: Table,
    target: str | None,
    overrides: ColumnOverrides,
    na_values: Collection[object],
    create_queries: Callable[[TableStore], ProfileQueries],
    report_progress: ProgressCallback,
) -> Profile:
    """Read all of `table` and classify its columns, with `target` as the label column.

    `overrides` take precedence over inferred types, and `na_values` are further missing values.
    `create_queries` gives access to the engine. `report_progress` receives the fraction read.
    """
    target_index = None if target is None else table.find_column("target", target)
    dropped, categorical, continuous = _resolve_overrides(table, overrides, target_index)
    exclusion_reasons = dict.fromkeys(sorted(dropped), "dropped")
    if table.has_row_names and 0 not in dropped | categorical | continuous:
        exclusion_reasons[0] = "row names"
    selected = [index for index in range(len(table.names)) if index not in exclusion_reasons]
    stored_as_categorical = table.source.categorical_columns
    code_columns = {
        index
        for index in selected
        if index in stored_as_categorical or _CODE_NAME_PATTERN.search(table.names[index])
    } - continuous
    columns, row_count, unlabelled_count, excluded_rows = summarize_columns(
        table,
        LoadRequest(selected or [0], classify_profile_footer, report_progress, is_streamed=True),
        ColumnSettings(target_index, categorical, code_columns, continuous, na_values),
        create_queries,
    )
    excluded_row_counts = Counter(
        {UNLABELLED: unlabelled_count, ABOVE_HEADER: table.title_row_count}
    )
    excluded_row_counts.update(row.reason for row in excluded_rows)
    if not row_count:
        reason = "no row has a value for `target`" if unlabelled_count else "it has no rows of data"
        raise FileError(f"{reason}. Give a table with examples; without labels, omit `target`.")

    features, target_feature = [], None
    for index in selected:
        name, column = table.names[index] or str(index + 1), columns[index]
        is_overridden = index in categorical
        if index == target_index:
            target_feature = _create_target(name, column, row_count, is_overridden=is_overridden)
        elif (
            column.counts is not None
            and len(column.counts) + ("missing" in column.value_types) <= 1
        ):
            if table.names[index] or column.counts:
                exclusion_reasons[index] = "constant"
        elif index in continuous:
            features.append(_create_continuous_feature(name, column))
        else:
            is_code = index in code_columns and (
                index in stored_as_categorical or column.value_types <= {"missing", "integer"}
            )
            features.append(
                _infer_feature(name, column, is_code=is_code, is_overridden=is_overridden)
            )
    excluded_columns = [
        (table.format_column_name(index), reason) for index, reason in exclusion_reasons.items()
    ]
    return Profile(row_count, target_feature, features, excluded_columns, excluded_row_counts)


def _create_continuous_feature(name: str, column: Column) -> Feature:
    """Return the feature for a column in `continuous`. Its text values count as missing."""
    if not column.has_numbers and "date" not in column.value_types:
        reason = "this column holds no numbers. Write it as numbers, or leave it categorical."
        raise InvalidParameterError("continuous", name, reason)
    has_missing_values = not column.value_types.isdisjoint({"missing", "text"})
    return Feature(name, column, 0, True, has_missing_values, is_overridden=True)


def _infer_feature(name: str, column: Column, *, is_code: bool, is_overridden: bool) -> Feature:
    has_missing_values, counts = "missing" in column.value_types, column.counts or {}
    is_numeric = column.is_numeric_or_temporal and not is_code and not is_overridden
    has_unseen = 1 in counts.values()  # A singleton suggests that other values were not sampled.
    is_mostly_unique = has_unseen and 2 * len(counts) > sum(counts.values())
    has_many_values = not 0 < len(counts) <= MAX_CATEGORIES
    if is_numeric and (has_many_values or is_mostly_unique or "date" in column.value_types):
        return Feature(name, column, 0, True, has_missing_values)
    cardinality = len(counts) + has_missing_values + has_unseen
    is_real = is_numeric and has_unseen
    return Feature(
        name, column, cardinality, is_real, has_missing_values, has_unseen, is_overridden
    )


def _create_target(name: str, column: Column, row_count: int, *, is_overridden: bool) -> Feature:
    class_count = len(column.counts or ())
    is_continuous = column.is_numeric_or_temporal and (
        column.counts is None or class_count > MAX_CATEGORIES
    )
    if not is_overridden and (is_continuous or is_identifier(column, row_count)):
        description = "continuous" if is_continuous else "like an identifier"
        raise InvalidDataError(
            f"`target` {quote_value(name)} looks {description}, with over {MAX_CATEGORIES} "
            "different values, and these bounds are for classes. Choose another column or, if each "
            f"value is a class, add `categorical` {quote_value(name)}."
        )
    if class_count < 2:
        reason = "it has only one class. Give a table with two or more, or omit `target`."
        raise InvalidParameterError("target", name, reason)
    return Feature(name, column, class_count, False, False)


def _resolve_overrides(
    table: Table, overrides: ColumnOverrides, target_index: int | None
) -> list[set[int]]:
    """Return the column indices for each field of `overrides`, in field order."""
    option_by_index: dict[int, str] = {}
    for option, name_lists in overrides._asdict().items():
        for name in table.split_names(name_lists):
            for index in table.find_columns(option, name):
                if index == target_index and option != "categorical":
                    reason = "that is the `target`. Remove it here."
                    raise InvalidParameterError(option, name, reason)
                if option_by_index.setdefault(index, option) != option:
                    reason = f"that column is also in `{option_by_index[index]}`. Name it once."
                    raise InvalidParameterError(option, name, reason)
    return [
        {index for index, option in option_by_index.items() if option == field}
        for field in overrides._fields
    ]
