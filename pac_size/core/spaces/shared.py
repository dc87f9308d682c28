"""Capacity bounds that several families use."""

import math

from pac_size.core.numerics import lazy_integers
from pac_size.core.spaces.capacity import Measure, Size, Symbol
from pac_size.core.spaces.features import Features
lazy from pac_size.core.numerics.logmath import (
    compute_log_dichotomy_count,
    compute_log_subset_count,
)


def compute_table_size(features: Features) -> Size | None:
    """Return C^N, the number of all functions of `features`, or None if a feature is real."""
    if features.real:
        return None
    return Size("C^N", lazy_integers.raise_to_power(features.classes, features.count_inputs()))


def cap_size_at_table_size(size: Size, features: Features) -> Size:
    """Return the smaller of `size` and the number of all functions of `features`."""
    if (table_bound := compute_table_size(features)) is None:
        return size
    formula = f"{size.formula}, and at most {table_bound.formula}"
    return Size(formula, lazy_integers.select_minimum(size.number, table_bound.number))


def create_sauer_growth(dimension: int) -> Measure:
    """Return Sauer's bound on the growth function, for a VC dimension of at most `dimension`."""
    return Measure(
        "Phi(m, d)", lambda arithmetic, m: compute_log_subset_count(arithmetic, m, dimension)
    )


def create_vc_symbol(dimension: int) -> Symbol:
    """Return the variable d of `create_sauer_growth`, with the value `dimension`."""
    return Symbol("d", "VC dimension", dimension)


def create_span_symbol(dimension: int) -> Symbol:
    """Return the variable D = `dimension`, for hypotheses that are signs of sums of terms."""
    return Symbol("D", "dimension of the sums of the terms that a hypothesis can test", dimension)


def create_linear_growth(classes: int, dimension: int) -> list[Measure]:
    """Return growth bounds for `classes` scores, each linear in `dimension` inputs.

    The pairwise comparisons of scores determine the label, and Cover (1965) counts their signs.
    """
    pair_count = math.comb(classes, 2)
    pairwise_growth = Measure(
        "Cov(m, D)" if classes == 2 else "Cov(m, D)^binom(C, 2)",
        lambda arithmetic, m: pair_count * compute_log_dichotomy_count(arithmetic, m, dimension),
    )
    joint_growth = Measure(
        "Cov(m * binom(C, 2), (C - 1) * D)",
        lambda arithmetic, m: compute_log_dichotomy_count(
            arithmetic, m * pair_count, (classes - 1) * dimension
        ),
    )
    return [pairwise_growth] if classes == 2 else [joint_growth, pairwise_growth]
