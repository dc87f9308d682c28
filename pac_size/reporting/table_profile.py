"""Describe how a table was read: its rows, column roles and equivalent options."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from pac_size.core.numerics.digits import format_percentage
from pac_size.core.spaces.families import FAMILIES
from pac_size.core.spaces.features import (
    ONE_HOT,
    SUBSET,
    Features,
    count_one_hot_tests,
    merge_groups,
)
from pac_size.messages import MAX_LISTED_ITEMS, escape_text, format_truncated_list, quote_value
from pac_size.parameters.parsing import MAX_FEATURES
from pac_size.tables.column import MAX_CATEGORIES
from pac_size.tables.profile import Feature, Profile
from pac_size.tables.table import Table
from pac_size.tables.values import infer_value_type

_LINE_WIDTH, _LABEL_WIDTH = 100, 16
# Up to this cardinality, every split on a subset is a test "feature = value".
_MAX_ONE_HOT_EQUIVALENT = 3


def describe_profile(
    path: str,
    table: Table,
    profile: Profile,
    features: Mapping[str, Features],
    bins: int | None,
    splits: str = SUBSET,
) -> Iterator[str]:
    """Yield lines on the rows and column roles in `profile`, read from `table` at `path`.

    They end with the options equivalent to each space's `features`, under `bins` and `splits`.
    """
    named_features = [(escape_text(feature.name), feature) for feature in profile.features]
    value_mappings = [
        (escape_text(feature.name), feature.column.value_mapping)
        for feature in (profile.target, *profile.features)
        if feature
    ]
    integer_columns = [
        name
        for name, feature in named_features
        if feature.is_real
        and feature.column.value_types <= {"integer", "missing"}
        and not feature.is_overridden
    ]
    entries_by_title = {
        "target": [_describe_target(profile.target, profile.row_count)] if profile.target else [],
        "categorical": [
            f"{name} ({feature.cardinality})"
            for name, feature in named_features
            if feature.cardinality
        ],
        f"in {bins} bins" if bins else "continuous": [
            f"{name} (gaps)" if feature.has_missing_values else name
            for name, feature in named_features
            if feature.is_real and not (bins and feature.cardinality)
        ],
        "whole numbers": integer_columns
        and [f"{format_truncated_list(integer_columns)} (if codes, use --categorical)"],
        "may have more": [name for name, feature in named_features if feature.has_unseen_values],
        "merged": [
            f"{name} ({_format_value_groups(mapping.merged, ' = ')})"
            for name, mapping in value_mappings
            if mapping and mapping.merged
        ],
        "kept apart": [
            f"{name} ({_format_value_groups(mapping.ambiguous_values, ' / ')})"
            for name, mapping in value_mappings
            if mapping and mapping.ambiguous_values
        ],
        "left out": [f"{name} ({reason})" for name, reason in profile.excluded_columns],
    }
    yield from describe_file(path, table, profile.row_count, {})
    yield from format_profile_lines(entries_by_title, profile.excluded_row_counts)
    options_by_space = {
        name: _format_tree_options(space_features, splits)
        if FAMILIES[name].accepts_parameter("splits")
        else _format_feature_options(space_features)
        for name, space_features in features.items()
    }
    for options in dict.fromkeys(options_by_space.values()):
        spaces = [name for name in options_by_space if options_by_space[name] == options]
        line = "  same as".ljust(_LABEL_WIDTH) + options
        yield f"{line} (for {', '.join(spaces)})" if len(spaces) < len(options_by_space) else line
    if any(
        space_features.binned_groups and _has_subset_splits(space_features, splits)
        for space_features in features.values()
    ):
        yield (
            "Note: `card` cannot mix binned columns with subset splits, so the `same as` options "
            "may give a larger size than the file."
        )
    high_cardinality = [
        (name, feature) for name, feature in named_features if feature.cardinality > MAX_CATEGORIES
    ]
    for name, feature in high_cardinality[:MAX_LISTED_ITEMS]:
        if not feature.is_overridden and (value := find_non_numeric_value(feature)):
            yield (
                f"Warning: '{name}' counts as {feature.cardinality:,} categories, because "
                f"{value} is "
                "not a number. If it denotes a missing value, give `continuous`."
            )


def find_non_numeric_value(feature: Feature) -> str | None:
    """Return a quoted text value of `feature` if its column also has numbers, else None."""
    text_values = (
        value for value in feature.column.counts or () if infer_value_type(value) == "text"
    )
    value = min(text_values, default=None) if feature.column.has_numbers else None
    return value and quote_value(value)


def describe_file(
    path: str, table: Table, row_count: int, excluded_row_counts: Mapping[str, int]
) -> list[str]:
    """Return a line on `table` at `path` with its `row_count`, and any `excluded_row_counts`."""
    name = "standard input" if path == "-" else escape_text(path)
    return [
        f"{name}: {row_count:,} rows, {table.source.description}",
        *format_profile_lines({}, excluded_row_counts),
    ]


def format_profile_lines(
    entries_by_title: Mapping[str, list[str]], excluded_row_counts: Mapping[str, int]
) -> Iterator[str]:
    """Yield a wrapped line for each non-empty list in `entries_by_title`.

    `excluded_row_counts`, by reason, forms the last line.
    """
    exclusions = [f"{count:,} {reason}" for reason, count in excluded_row_counts.items() if count]
    for title, entries in {**entries_by_title, "rows left out": exclusions}.items():
        first_indent, subsequent_indent = f"  {title} ".ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
        wrapper = textwrap.TextWrapper(
            _LINE_WIDTH, first_indent, subsequent_indent, break_on_hyphens=False
        )
        yield from wrapper.wrap(format_truncated_list(entries))


def _describe_target(target: Feature, row_count: int) -> str:
    counts = sorted((target.column.counts or {}).items())
    proportions = ", ".join(
        f"{quote_value(name)} {format_percentage(count / row_count)}" for name, count in counts
    )
    suffix = f": {proportions}" if len(counts) <= MAX_LISTED_ITEMS else ""
    return f"{escape_text(target.name)} ({target.cardinality} classes{suffix})"


def _has_subset_splits(features: Features, splits: str) -> bool:
    """Return whether a tree has tests that one-hot splits lack."""
    subset_groups, _ = features.get_tree_groups(splits)
    return any(cardinality > _MAX_ONE_HOT_EQUIVALENT for cardinality, _ in subset_groups)


def _format_tree_options(features: Features, splits: str) -> str:
    """Format options whose upper bounds for a tree are at least those of `features`."""
    subset_groups, value_groups = features.get_tree_groups(splits)
    adjusted = features.adjust_for_trees(splits)
    if not value_groups:
        return _format_feature_options(adjusted)
    if not _has_subset_splits(features, splits):
        return f"{_format_feature_options(adjusted)} --splits {ONE_HOT}"
    # One two-valued feature per threshold keeps p, and lowers neither D nor N.
    thresholds = ((2, count_one_hot_tests(value_groups)),)
    expanded = features._replace(groups=merge_groups(subset_groups, thresholds))
    return _format_feature_options(
        expanded if expanded.categorical_count <= MAX_FEATURES else adjusted
    )


def _format_feature_options(features: Features) -> str:
    values_by_option = {
        "card": features.card,
        "real": features.real_inputs,
        "classes": features.classes,
    }
    return " ".join(f"--{option} {value}" for option, value in values_by_option.items() if value)


def _format_value_groups(value_groups: Sequence[Sequence[str]], separator: str) -> str:
    texts = [
        separator.join(map(quote_value, values[:4]))
        if values[1:]
        else f"{quote_value(values[0])} is not a missing value"
        for values in value_groups
    ]
    return ", ".join([*texts[:3], "..."] if texts[3:] else texts)
