"""Binary decision trees and their ensembles.

L is the number of leaves and p the number of candidate tests at a node: a threshold on a real
feature, and on a categorical one "value in a subset" or, with one-hot splits, "feature = value".
docs/spaces.md has the proofs.
"""

import math
from itertools import count

from pac_size.core.numerics import lazy_integers
from pac_size.core.numerics.arithmetic import Arithmetic, Real
from pac_size.core.numerics.logmath import (
    add_logs,
    compute_log_catalan,
    compute_log_combinations,
    compute_log_factorial,
)
from pac_size.core.spaces.capacity import Capacity, Measure, Size, Symbol
from pac_size.core.spaces.features import ONE_HOT, SUBSET, Features
from pac_size.core.spaces.shared import (
    cap_size_at_table_size,
    compute_table_size,
    create_linear_growth,
    create_span_symbol,
)


def compute_tree_capacity(
    features: Features, depth: int | None = None, leaves: int = 0, splits: str = SUBSET
) -> Capacity:
    """Return the capacity of trees on `features`, limited by `depth` or else by `leaves`.

    A tree is its shape, the test at each node (of the type `splits`) and the class at each leaf.
    """
    leaves = leaves if depth is None else 2**depth
    vc_min, test_count = (
        _compute_tree_vc_min(features, depth, leaves),
        features.count_tree_tests(splits),
    )
    features = features.adjust_for_trees(splits)
    classes = features.classes
    weight = lazy_integers.multiply_integers(test_count, lazy_integers.wrap_integer(classes))
    assignment_count = lazy_integers.multiply_integers(
        lazy_integers.raise_to_power(test_count, leaves - 1),
        lazy_integers.raise_to_power(classes, leaves),
    )

    def compute_log_growth(arithmetic: Arithmetic, m: int) -> Real:
        return add_logs(
            arithmetic,
            arithmetic.ln(classes - 1)
            + _compute_log_partition_count(arithmetic, m, leaves, weight),
            0,
        )

    def compute_complete_tree_log_growth(arithmetic: Arithmetic, m: int) -> Real:
        return assignment_count.ln(arithmetic) + compute_log_combinations(
            arithmetic, m + leaves - 1, m
        )

    formula = "1 + (C - 1) * sum over j < L of Cat(j) * (p * C)^j * binom(m - 1, j)"
    growth = [Measure(formula, compute_log_growth)]
    symbols = _create_tree_symbols(leaves, test_count, splits)
    size = span = None
    if depth is not None:
        growth.append(
            Measure("p^(L - 1) * binom(m + L - 1, L - 1) * C^L", compute_complete_tree_log_growth)
        )
    if not features.real and depth is not None:
        size = Size("p^(L - 1) * C^L", assignment_count)
        span = features.compute_term_span(depth)
        symbols.append(create_span_symbol(span))
        growth += create_linear_growth(classes, span)
    elif not features.real:
        number = lazy_integers.multiply_integers(_count_tree_shapes(leaves - 1), assignment_count)
        size = Size("Cat(L - 1) * p^(L - 1) * C^L", number)
    return Capacity(
        size=size and cap_size_at_table_size(size, features),
        growth=growth,
        vc_min=vc_min,
        vc_max=span,
        symbols=symbols,
    )


def compute_forest_capacity(
    features: Features, trees: int, depth: int | None = None, leaves: int = 0, splits: str = SUBSET
) -> Capacity:
    """Return the capacity of an ensemble of `trees` trees, each as in `compute_tree_capacity`.

    An ensemble is a multiset of partitions, with class scores that are linear in the leaf values.
    """
    leaves = leaves if depth is None else 2**depth
    vc_min, test_count = (
        _compute_tree_vc_min(features, depth, leaves),
        features.count_tree_tests(splits),
    )
    features = features.adjust_for_trees(splits)
    dimension = trees * (leaves - 1) + 1
    score_growth = create_linear_growth(features.classes, dimension)[0]

    def compute_log_growth(arithmetic: Arithmetic, m: int) -> Real:
        log_partition_count = _compute_log_partition_count(arithmetic, m, leaves, test_count)
        if log_partition_count < arithmetic.bits + 250:
            log_multiset_count = compute_log_combinations(
                arithmetic, int(arithmetic.exp(log_partition_count) + 0.5) + trees - 1, trees
            )
        else:  # S + T rounds to S at this precision.
            log_multiset_count = trees * log_partition_count - compute_log_factorial(
                arithmetic, trees
            )
        return log_multiset_count + score_growth.evaluate_at(arithmetic, m)

    formula = (
        "binom(S + T - 1, T) * Cov(m * binom(C, 2), (C - 1) * (T * (L - 1) + 1)), "
        "with S = sum over j < L of Cat(j) * p^j * binom(m - 1, j)"
    )
    growth = [Measure(formula, compute_log_growth)]
    symbols = [Symbol("T", "trees", trees), *_create_tree_symbols(leaves, test_count, splits)]
    span = None
    if not features.real and depth is not None:
        span = features.compute_term_span(depth)
        symbols.append(create_span_symbol(span))
        growth += create_linear_growth(features.classes, span)
    return Capacity(
        size=compute_table_size(features),
        growth=growth,
        vc_min=dimension if features.real else vc_min,
        vc_max=span,
        symbols=symbols,
    )


def _create_tree_symbols(
    leaves: int, test_count: lazy_integers.LazyInteger, splits: str
) -> list[Symbol]:
    test_description = 'tests "feature = value"' if splits == ONE_HOT else "splits of categories"
    return [
        Symbol("L", "most leaves in a tree", leaves),
        Symbol("p", f"real features and {test_description} open to a node", test_count),
    ]


def _count_tree_shapes(split_count: int) -> lazy_integers.LazyInteger:
    return lazy_integers.LazyInteger(
        lambda arithmetic: compute_log_catalan(arithmetic, split_count),
        lambda: math.comb(2 * split_count, split_count) // (split_count + 1),
    )


def _compute_tree_vc_min(features: Features, depth: int | None, leaves: int) -> int:
    """Return a lower bound on the VC dimension of a tree, for either type of split.

    The constructions need only thresholds or "feature = value".
    """
    if features.real:
        # One split shatters u points when the features can separate every subset of u/2 of them.
        points_per_split = next(
            u for u in count(1) if math.comb(u + 1, (u + 1) // 2) > 2 * features.real
        )
        return leaves // 2 * points_per_split + leaves % 2
    if depth is None:
        return features.count_inputs().compute_capped_value(leaves)
    return 1 << min(depth, features.categorical_count)


def _compute_log_partition_count(
    arithmetic: Arithmetic, m: int, leaves: int, weight: lazy_integers.LazyInteger
) -> Real:
    """Bound from above ln of the sum over j < `leaves` of Cat(j) `weight`^j binom(m-1, j).

    The sum starts at its last term. Each ratio of terms is at most the previous one, so once a
    ratio is below 1/2 the remainder is smaller than the current term.
    """
    split_count = min(leaves, m) - 1
    log_last_term = compute_log_catalan(arithmetic, split_count)
    # A smaller weight only raises the ratios, which are negligible at the cap.
    capped_weight = weight.compute_capped_value(1 << lazy_integers.MANTISSA_BITS)
    total = term = arithmetic.convert_integer(1)
    for j in range(split_count, 0, -1):
        ratio = arithmetic.divide_integers(j + 1, 4 * j - 2) * arithmetic.divide_integers(
            j, (m - j) * capped_weight
        )
        if ratio > 0.5:  # Nearly a leaf for each point: bound every Cat(j) by the last.
            return log_last_term + arithmetic.convert_integer(m - 1) * arithmetic.ln(
                weight.build_value() + 1
            )
        term *= ratio
        total += term
        if term < arithmetic.negligible:
            total += term
            break
    log_last_term += arithmetic.convert_integer(split_count) * weight.ln(
        arithmetic
    ) + compute_log_combinations(arithmetic, m - 1, split_count)
    return log_last_term + arithmetic.log(total)
