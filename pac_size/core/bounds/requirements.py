"""The capacity requirements that several bounds have in common."""

from pac_size.core.bounds.definitions import CapacityRequirement
from pac_size.core.spaces import Space
from pac_size.core.spaces.capacity import Measure, Symbol


def _find_size_measures(space: Space) -> list[Measure]:
    size = space.capacity.size
    return [size.create_measure()] if size else []


def _find_growth_measures(space: Space) -> list[Measure]:
    measures = [
        *space.capacity.growth,
        *(size._replace(is_fallback=True) for size in _find_size_measures(space)),
    ]
    return [measure._replace(formula=f"tau(m) <= {measure.formula}") for measure in measures]


def _find_vc_measures(space: Space) -> list[Measure]:
    capacity = space.capacity
    if space.features.classes > 2 or not capacity.log_growth_bounds:
        return []
    measure = Measure(
        "VC dimension <= d",
        lambda arithmetic, _: arithmetic.convert_integer(capacity.vc_max),
        symbols=lambda: [Symbol("d", "the least upper limit proved", capacity.vc_max)],
        is_fallback=not capacity.growth,
    )
    return [measure]


SIZE = CapacityRequirement("a finite space", _find_size_measures)
GROWTH = CapacityRequirement("a limit on the labelings", _find_growth_measures)
VC = CapacityRequirement("a VC dimension, which exists for two classes only", _find_vc_measures)
