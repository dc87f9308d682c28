"""The blog's method: its spaces, hypothesis counts and rounding, evaluated over parameter grids."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import chain, islice, product, repeat
from math import floor, log
lazy from fractions import Fraction

from pac_size.core.bounds.definitions import (
    AppliedBound,
    Bound,
    BoundStrategy,
    CapacityRequirement,
    get_measures,
)
from pac_size.core.bounds.finite import OCCAM, compute_binomial_log_failure
from pac_size.core.bounds.growth import BLUMER
from pac_size.core.bounds.requirements import VC
from pac_size.core.numerics import lazy_integers
from pac_size.core.numerics.arithmetic import FLOAT
from pac_size.core.numerics.digits import FixedPointArray
from pac_size.core.numerics.search import SIZE_GRID
from pac_size.core.spaces import Space, formulas
from pac_size.core.spaces.capacity import Measure, Size, Symbol
from pac_size.core.spaces.features import Features
lazy from pac_size.core.bounds.inversion import find_min_sample_size

NAME = "blog"
_GRID_COLUMNS = ("epsilon", "delta", "samples")
COLUMNS_BY_SPACE = {
    "terms": ("hypotheses", *_GRID_COLUMNS),
    "kterm": ("hypotheses", *_GRID_COLUMNS),
    "kcnf": _GRID_COLUMNS,
    "kdnf": _GRID_COLUMNS,
    "vc": _GRID_COLUMNS,
}
"""The spaces that the blog covers, and the columns that it prints for each."""

_SOURCE = 'The method of "Is Bigger Data Better for Machine Learning" (Mawazo blog), from:\n'
_FLOOR_STATEMENT = (
    "{m} = floor(ln({H} / {delta}) / {epsilon}), or more until {H} * (1 - {epsilon})^{m} <= {delta}"
)
# From ln(|H|/delta) = 2 on, the floor is at least the exact binomial sample size.
_MIN_LOG_RATIO_FOR_FLOOR = 2.1
_MAX_FLOAT_SAMPLE_SIZE = 1e17


def _find_size_measures(space: Space) -> list[Measure]:
    features, options = space.features, dict(space.options)
    if space.name == "terms":
        return [formulas.compute_terms_size(features).create_measure()]
    if space.name == "kterm":
        return [formulas.compute_kterm_size(features, **options)[0].create_measure()]
    if space.name not in ("kcnf", "kdnf"):
        return []
    clause_count = lazy_integers.select_minimum(
        _count_clauses(features, options["k"]), features.count_inputs()
    )
    size = Size(
        "C * 2^b",
        lazy_integers.multiply_integers(
            lazy_integers.wrap_integer(features.classes),
            lazy_integers.raise_to_power(2, clause_count),
        ),
    )
    symbol = Symbol("b", "the blog's count of clauses, which lets a feature repeat", clause_count)
    return [size.create_measure()._replace(symbols=lambda: [symbol])]


def count_hypotheses(space: Space) -> lazy_integers.LazyInteger | None:
    """Return the blog's count of the hypotheses in `space`, or None if the blog has no count."""
    return next(
        (measure.hypotheses for measure in get_measures(_FINITE_BOUND.requirement, space)), None
    )


def _count_clauses(features: Features, k: int) -> lazy_integers.LazyInteger:
    """Return the blog's upper bound on the number of clauses of `k` literals over `features`.

    The j-th literal may use any feature from the j-th smallest cardinality on.
    """
    cardinalities = chain.from_iterable(repeat(*group) for group in features.groups)
    literal_count = sum(cardinality * multiplicity for cardinality, multiplicity in features.groups)
    clause_count = 1
    for cardinality in islice(cardinalities, k):
        clause_count *= literal_count
        literal_count -= cardinality
    return lazy_integers.wrap_integer(clause_count)


def _find_vc_measures(space: Space) -> Sequence[Measure]:
    return get_measures(VC, space) if space.name == "vc" else ()


def _compute_sample_size(space: Space, epsilon: Decimal, delta: Decimal) -> int:
    return compute_sample_sizes(
        [space], FixedPointArray.from_decimal(epsilon), FixedPointArray.from_decimal(delta)
    )[0]


def _adapt_bound(bound: Bound, find_measures: Callable[[Space], Sequence[Measure]]) -> Bound:
    requirement = CapacityRequirement(
        f"one of the blog's spaces ({', '.join(COLUMNS_BY_SPACE)})", find_measures
    )
    return bound._replace(
        name=NAME, requirement=requirement, source=_SOURCE + bound.source, named_only=True
    )


_FINITE_BOUND = _adapt_bound(OCCAM, _find_size_measures)._replace(
    closed_form_size=(_compute_sample_size, _FLOOR_STATEMENT)
)
_VC_BOUND = _adapt_bound(BLUMER, _find_vc_measures)
BOUNDS = (_FINITE_BOUND, _VC_BOUND)


def compute_sample_sizes(
    spaces: Sequence[Space], epsilons: FixedPointArray, deltas: FixedPointArray
) -> list[int]:
    """Return the sample sizes for the Cartesian product of `spaces`, `epsilons` and `deltas`.

    `spaces` must belong to one family. The Occam and Blumer formulas are both linear in
    ln(1/delta). Floats bracket the sizes, and a size whose bracket is inconclusive is computed by
    inverting the bound.
    """
    log_delta_scale, epsilon_scale = log(10**deltas.decimal_places), 10**epsilons.decimal_places
    log_inverse_deltas = [log_delta_scale - log(delta) for delta in deltas.scaled]
    inverse_epsilons = [
        epsilon_scale / max(epsilon, epsilon_scale >> 100) for epsilon in epsilons.scaled
    ]
    if rounds_up := spaces[0].name == "vc":
        dimension_coefficients = [2 * log(13 * inverse) for inverse in inverse_epsilons]
        dimensions = [dimension for space in spaces for _, dimension in space.options]
        intercepts = [
            FLOAT.ln2 + dimension * log_term
            for dimension in dimensions
            for log_term in dimension_coefficients
        ]
        slopes = [4 / FLOAT.ln2 * inverse for inverse in inverse_epsilons] * len(spaces)
    else:
        log_sizes = [
            get_measures(_FINITE_BOUND.requirement, space)[0].evaluate_at(FLOAT, 1)
            for space in spaces
        ]
        intercepts = [log_size for log_size in log_sizes for _ in inverse_epsilons]
        slopes = inverse_epsilons * len(spaces)

    def estimate_sizes(offset: float) -> list[int]:
        lines = zip([intercept + offset for intercept in intercepts], slopes, strict=True)
        sizes = [
            floor((intercept + log_term) * slope)
            for intercept, slope in lines
            for log_term in log_inverse_deltas
        ]
        return [size + 1 for size in sizes] if rounds_up else sizes

    max_log_ratio = max(intercepts) + max(log_inverse_deltas)
    if (
        max_log_ratio * max(slopes) < _MAX_FLOAT_SAMPLE_SIZE
        and min(intercepts) + min(log_inverse_deltas) > _MIN_LOG_RATIO_FOR_FLOOR
    ):
        lower_sizes, upper_sizes = (
            estimate_sizes(-FLOAT.bound_rounding_error(max_log_ratio)),
            estimate_sizes(FLOAT.bound_rounding_error(max_log_ratio)),
        )
    else:
        lower_sizes, upper_sizes = (
            [0] * len(intercepts) * len(log_inverse_deltas),
            [1] * len(intercepts) * len(log_inverse_deltas),
        )
    if lower_sizes != upper_sizes:
        initial_guess = 1
        for index, (space, epsilon, delta) in enumerate(
            product(spaces, epsilons.scaled, deltas.scaled)
        ):
            if lower_sizes[index] != upper_sizes[index]:
                exact_probabilities = (
                    Fraction(epsilon, epsilon_scale),
                    Fraction(delta, 10**deltas.decimal_places),
                )
                lower_sizes[index] = initial_guess = _compute_exact_sample_size(
                    space, *exact_probabilities, initial_guess=lower_sizes[index] or initial_guess
                )
    return lower_sizes


def _compute_exact_sample_size(
    space: Space, epsilon: Fraction, delta: Fraction, initial_guess: int
) -> int:
    """Return the blog's sample size for `space`, `epsilon` and `delta` by inverting the bound."""
    is_finite = space.name != "vc"
    applied_bound = AppliedBound(
        _FINITE_BOUND if is_finite else _VC_BOUND, space, 0, BoundStrategy(("no errors",))
    )
    size, _ = find_min_sample_size([applied_bound], 0, epsilon, delta, initial_guess)
    if not is_finite or size >= SIZE_GRID.exact_below:
        return size
    # ln(|H|/delta) / epsilon is irrational, so its floor is its ceiling minus 1.
    binomial_bound = applied_bound._replace(
        bound=applied_bound.bound._replace(compute_log_failure=compute_binomial_log_failure)
    )
    return (
        size - 1 if binomial_bound.compute_log_residual(size - 1, 0, epsilon, delta) <= 0 else size
    )
