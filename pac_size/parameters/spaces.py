"""Resolve the name of a hypothesis space, and validate its options."""

from collections.abc import Mapping, Sequence

from pac_size.core.spaces import Space, compute_capacity
from pac_size.core.spaces.families import FAMILIES
from pac_size.exceptions import (
    InfeasibleProblemError,
    InvalidParameterError,
    LimitExceededError,
    ParameterCombinationError,
)
from pac_size.messages import format_suggestion

_INFINITE_VC_MODELS = ("knn", "nearestneighbors", "nearestneighbours", "rbf", "rbfsvm", "kernelsvm")
_COMPARISON_NAMES = ("mcnemar", "ab", "abtest", "paired", "compare")
_TEST_SET_HINT = "size a held-out test set with `space=test`"
_OPTION_CAVEATS = {
    "kterm": "`term_size=all` or N means exactly k distinct terms; any means at most k.",
    "forest": "`trees` counts every tree, and boosting may grow one per class in each round.",
}


def find_family_name(name: str) -> str:
    """Return the key in `FAMILIES` for `name` or an alias, ignoring letter case and separators."""
    normalized_name = _normalize_name(name)
    name_by_alias = {
        alias: key for key, family in FAMILIES.items() for alias in (key, *family.aliases)
    }
    for alias, family_name in name_by_alias.items():
        if _normalize_name(alias) == normalized_name:
            return family_name
    if normalized_name in _INFINITE_VC_MODELS:
        reason = (
            "this model can fit any labels on real features (its VC dimension is infinite), so no "
            f"training size can be proved. Choose a model of limited size, or {_TEST_SET_HINT}."
        )
    elif normalized_name in _COMPARISON_NAMES:
        reason = (
            "to compare two models, use a command such as `space=pair disagreement=6% epsilon=2%`."
        )
    else:
        suggestion = format_suggestion(name, name_by_alias)
        reason = f"no such space.{suggestion} Choose from {', '.join(FAMILIES)}."
    raise InvalidParameterError("space", name, reason)


def check_options_used(names: Sequence[str], options: Mapping[str, object]) -> None:
    """Raise if no family in `names` accepts one of `options`, so that no option is ignored."""
    for option, value in options.items():
        if value is None or any(FAMILIES[name].accepts_parameter(option) for name in names):
            continue
        supporting_families = ", ".join(
            name for name, family in FAMILIES.items() if family.accepts_parameter(option)
        )
        hint = (
            f"Remove it, or choose from {supporting_families}."
            if supporting_families
            else "No space accepts it."
        )
        raise InvalidParameterError(
            option, value, f"`space={','.join(names)}` does not use this. {hint}"
        )


def validate_space(space: Space) -> Space:
    """Return `space`, or raise if its family does not cover its features and options."""
    _check_required_options(space)
    _check_features(space)
    _check_term_size(space)
    _check_capacity(space)
    return space


def get_caveat(space: Space) -> str:
    """Return how the options of `space` are interpreted, and its family's assumptions, or ""."""
    return f"{_OPTION_CAVEATS.get(space.name, '')} {space.family.caveat}".strip()


def _check_required_options(space: Space) -> None:
    name, family, options = space.name, space.family, dict(space.options)
    alternatives = " or ".join(f"`{option}`" for option in family.limited_by)
    limit_count = sum(option in options for option in family.limited_by)
    if limit_count > 1:
        raise ParameterCombinationError(
            f"`space={name}` takes {alternatives}, not both. Remove one of them."
        )
    if alternatives and not limit_count and space.features.real:
        raise ParameterCombinationError(
            f"`space={name}` with no size limit can fit any labels on real features (its VC "
            "dimension is infinite), so no training size can be proved. Limit it with "
            f"{alternatives}, or {_TEST_SET_HINT}."
        )
    if alternatives and not limit_count:
        raise ParameterCombinationError(
            f"`space={name}` needs {alternatives}. With no limit, use `space=table`."
        )
    for option in family.required:
        if option not in options:
            raise ParameterCombinationError(
                f"`space={name}` needs `{option}`. Add it, as in `{option}=3`."
            )


def _check_features(space: Space) -> None:
    name, family, features = space.name, space.family, space.features
    if family.is_binary_only and features.classes > 2:
        reason = f"`space={name}` has two classes only. Merge classes, or choose another space."
        raise InvalidParameterError("classes", features.classes, reason)
    mixed_families = ", ".join(key for key, entry in FAMILIES.items() if entry.features == "any")
    if family.features == "categorical" and features.real:
        reason = (
            f"`space={name}` needs categories. Bin these features into `card`, or choose "
            f"{mixed_families}."
        )
        raise InvalidParameterError("real", features.real, reason)
    if family.features == "real" and features.groups:
        raise ParameterCombinationError(
            f"`space={name}` covers real features only, and ignoring the "
            f"{features.categorical_count} "
            f"categorical ones (`card`) would make the size too small. Choose {mixed_families}."
        )
    if family.features != "none" and not features.real and not features.groups:
        examples = {"categorical": "`card=2,2,3`", "real": "`real=1`"}
        example = examples.get(family.features, " or ".join(examples.values()))
        raise ParameterCombinationError(
            f"`space={name}` needs a feature with at least two values. Give some, as in {example}."
        )


def _check_term_size(space: Space) -> None:
    term_size, feature_count = (
        dict(space.options).get("term_size"),
        space.features.categorical_count,
    )
    if isinstance(term_size, int) and term_size > feature_count:
        reason = f"there are only {feature_count} features. Give at most that, or 'all'."
        raise InvalidParameterError("term_size", term_size, reason)


def _check_capacity(space: Space) -> None:
    """Compute the capacity of `space`, and add the options at fault to an error from the core."""
    options = dict(space.options)
    try:
        compute_capacity(space)
    except LimitExceededError as error:
        raise LimitExceededError(
            f"`space=table`: {error} Give fewer features with `card`."
            if space.name == "table"
            else f"{error} Lower `k`, `term_size` or `depth`, or use `space=table`."
        ) from None
    except InfeasibleProblemError as error:
        match space.name:
            case "kterm":
                reason = f"{error} Give at most that many."
                raise InvalidParameterError("k", options["k"], reason) from None
            case "pair":
                reason = f"{error} Give 2 or more."
                raise InvalidParameterError("models", options["models"], reason) from None
            case "intervals":
                raise ParameterCombinationError(
                    f"`space=intervals`: {error} Give `real=1`, or try `space=box` or tree."
                ) from None
        raise


def _normalize_name(name: str) -> str:
    return name.casefold().replace("-", "").replace("_", "").replace(" ", "")
