"""The registry of bounds, and the selection of those that apply to a problem."""

from functools import lru_cache

from pac_size.core import blog
from pac_size.core.bounds import exact_gap, finite, growth, scenario
from pac_size.core.bounds.definitions import AppliedBound, Bound, BoundStrategy, get_measures
from pac_size.core.spaces import Space
from pac_size.exceptions import InvalidParameterError

BOUNDS = (
    *blog.BOUNDS,
    growth.MOMENT,
    growth.MOMENT_GAP,
    finite.BINOMIAL,
    exact_gap.EXACT_GAP,
    finite.ANYTIME,
    finite.CHERNOFF,
    finite.HOEFFDING,
    finite.OCCAM,
    growth.BLUMER,
    growth.LFD,
    scenario.SCENARIO,
)
BOUND_NAMES = tuple(dict.fromkeys([blog.NAME, "best", *(bound.name for bound in BOUNDS)]))

_ASSUMPTION_BY_KIND = {
    "no errors": "it bounds only the true error of a consistent hypothesis, without label noise",
    "error": "it bounds only the true error at a known error count, without label noise",
    "noise": "it applies only under random label noise",
}


@lru_cache(maxsize=128)
def get_applied_bounds(
    space: Space, strategy: BoundStrategy, name: str
) -> tuple[AppliedBound, ...]:
    """Return the bounds called `name`, applied to `space` under `strategy`.

    If there is none, raise `InvalidParameterError` with the unmet assumption and the names that
    apply.
    """
    if applied_bounds := _apply_bounds(space, strategy, name):
        return applied_bounds
    if compatible_bounds := _select_compatible_bounds(strategy, name):
        reason = (
            f"it requires {compatible_bounds[0].requirement.description}, "
            f"so it does not apply to the hypothesis space '{space.name}'"
        )
    else:
        kinds = (bound.kind for bound in BOUNDS if bound.name == name)
        reason = _ASSUMPTION_BY_KIND.get(next(kinds), "it does not prove this type of guarantee")
    raise InvalidParameterError(
        "bound",
        name,
        f"{reason}. Choose from {', '.join(list_applicable_bounds(space, strategy))}.",
    )


def list_applicable_bounds(space: Space, strategy: BoundStrategy) -> list[str]:
    """Return the names of the bounds that apply to `space` under `strategy`."""
    return [name for name in BOUND_NAMES if _apply_bounds(space, strategy, name)]


def _select_compatible_bounds(strategy: BoundStrategy, name: str) -> list[Bound]:
    named_bounds = (
        bound for bound in BOUNDS if bound.name == name or (name == "best" and not bound.named_only)
    )
    compatible_bounds = (
        bound
        for bound in named_bounds
        if bound.kind in strategy.direct + strategy.via_generalization_gap
    )
    return sorted(compatible_bounds, key=lambda bound: (bound.rank, bound.name, bound.kind))


def _apply_bounds(space: Space, strategy: BoundStrategy, name: str) -> tuple[AppliedBound, ...]:
    return tuple(
        AppliedBound(bound, space, index, strategy)
        for bound in _select_compatible_bounds(strategy, name)
        for index, measure in enumerate(get_measures(bound.requirement, space))
        if name != "best" or not measure.is_fallback
    )
