"""Hypothesis spaces, and the bounds on their size, growth function and VC dimension."""

from functools import lru_cache
from typing import Any, NamedTuple

from pac_size.core.spaces.capacity import Capacity
from pac_size.core.spaces.families import FAMILIES, Family
from pac_size.core.spaces.features import Features


class Space(NamedTuple):
    """A hypothesis space: a family's `name`, its `features`, and its size arguments `options`."""

    name: str
    features: Features
    options: tuple[tuple[str, Any], ...]

    @property
    def family(self) -> Family:
        """The entry for `name` in `FAMILIES`."""
        return FAMILIES[self.name]

    @property
    def capacity(self) -> Capacity:
        """The proved bounds on the size, growth function and VC dimension."""
        return compute_capacity(self)

    @property
    def vc_min(self) -> int | None:
        """A proved lower bound on the VC dimension, if one is known."""
        return self.capacity.vc_min

    @property
    def vc_max(self) -> int | None:
        """A proved upper bound on the VC dimension; None with more than two classes."""
        return self.capacity.vc_max if self.features.classes == 2 else None


@lru_cache(maxsize=128)
def compute_capacity(space: Space) -> Capacity:
    """Return the capacity of `space`.

    Raise InfeasibleProblemError if its family is undefined for its arguments, and
    LimitExceededError if counting its hypotheses would take too long.
    """
    return space.family.load_capacity_function()(space.features, **dict(space.options))
