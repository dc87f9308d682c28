"""Derive the features of a space from the `--data` table."""

from collections.abc import Mapping

from pac_size.cli.files import open_table
from pac_size.cli.options import Options
from pac_size.cli.terminal import write_stderr
from pac_size.core.spaces.families import FAMILIES
from pac_size.core.spaces.features import SUBSET, Features
from pac_size.exceptions import (
    InvalidDataError,
    InvalidParameterError,
    ParameterCombinationError,
)
from pac_size.messages import MAX_LISTED_ITEMS, escape_text, format_truncated_list, quote_value
from pac_size.parameters import parsing
from pac_size.parameters.definitions import SPACE_PARAMETERS
from pac_size.readers.profile_queries import SqlProfileQueries
from pac_size.reporting.table_profile import describe_profile, find_non_numeric_value
from pac_size.tables.profile import ColumnOverrides, Profile, is_identifier, profile_table


def read_features(
    options: Options, features_by_family: Mapping[str, Features]
) -> tuple[dict[str, Features], Profile]:
    """Return the features of the `data` table in `options` for each family, and its profile.

    `features_by_family` supplies the families and their class counts.
    """
    for option in ("card", "real"):
        if options[option] not in (None, ()):
            raise ParameterCombinationError(
                f"`data` and `{option}` both give the features. Remove one of them."
            )
    if options["target"] is not None and options["classes"] is not None:
        raise ParameterCombinationError(
            "`target` and `classes` both give the classes. Remove one of them."
        )
    [path], bins = options["data"], options["bins"]
    bins = None if bins is None else parsing.parse_integer("bins", bins, 2, parsing.MAX_CARDINALITY)
    overrides = ColumnOverrides(*(options[field] for field in ColumnOverrides._fields))
    na_values = [
        token for text in options["na_values"] for token in parsing.parse_list("na_values", text)
    ]
    with open_table(path, options, options["target"], reads_all_columns=True) as (
        table,
        report_progress,
    ):
        profile = profile_table(
            table, options["target"], overrides, na_values, SqlProfileQueries, report_progress
        )
    features = {}
    for name, declared_features in features_by_family.items():
        _check_feature_types(name, profile, is_binned=bins is not None)
        features[name] = profile.count_features(FAMILIES[name], declared_features.classes, bins)
    splits = SPACE_PARAMETERS["splits"].parse("splits", options["splits"] or SUBSET)
    write_stderr("\n".join(describe_profile(path, table, profile, features, bins, splits)))
    if bins and all(feature.cardinality for feature in profile.features):
        write_stderr("Note: `bins` has no effect: no column is continuous.")
    return features, profile


def _check_feature_types(space: str, profile: Profile, *, is_binned: bool) -> None:
    """Raise if `profile` has an identifier column, or a feature type that `space` rejects."""
    feature_type = FAMILIES[space].features
    categorical_features = [feature for feature in profile.features if feature.cardinality]
    identifiers = [
        feature
        for feature in categorical_features
        if not feature.is_overridden and is_identifier(feature.column, profile.row_count)
    ]
    if feature_type != "none" and identifiers:
        quoted_names = (
            f"'{escape_text(','.join(feature.name for feature in identifiers[:MAX_LISTED_ITEMS]))}'"
        )
        hint = (
            f" If {non_numeric_value} is a missing value, give `continuous` instead."
            if (non_numeric_value := find_non_numeric_value(identifiers[0]))
            else ""
        )
        raise InvalidDataError(
            f"Column {quote_value(identifiers[0].name)} looks like an identifier: "
            f"{len(identifiers[0].column.counts or ()):,} distinct values "
            f"in {profile.row_count:,} rows. "
            f"Exclude it with `drop` {quoted_names}, "
            f"or keep it with `categorical` {quoted_names}.{hint}"
        )
    continuous = [
        escape_text(feature.name) for feature in profile.features if not feature.cardinality
    ]
    if feature_type == "categorical" and continuous and not is_binned:
        column_list = format_truncated_list(continuous)
        reason = f"it needs categories, and these columns are continuous: {column_list}."
        raise InvalidParameterError("space", space, f"{reason} Add `bins=N`.")
    if feature_type == "real" and (
        names := [
            escape_text(feature.name) for feature in categorical_features if not feature.is_real
        ]
    ):
        reason = (
            f"it needs real features, and these are categorical: {format_truncated_list(names)}."
        )
        raise InvalidParameterError(
            "space", space, f"{reason} Name them in `drop` or `continuous`."
        )
