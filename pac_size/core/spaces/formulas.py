"""Logical formulas over categorical features, and spaces defined by a size or VC dimension.

C is the number of classes, c the cardinalities, n their number and N their product. docs/spaces.md
has the proofs.
"""

import math

from pac_size.core.numerics import lazy_integers
from pac_size.core.numerics.arithmetic import FLOAT
from pac_size.core.numerics.lazy_integers import LazyInteger
from pac_size.core.spaces.capacity import Capacity, Measure, Size, Symbol
from pac_size.core.spaces.features import Features
from pac_size.core.spaces.shared import (
    cap_size_at_table_size,
    create_linear_growth,
    create_sauer_growth,
    create_span_symbol,
    create_vc_symbol,
)
from pac_size.exceptions import InfeasibleProblemError, LimitExceededError
lazy from pac_size.core.numerics.logmath import compute_log_dichotomy_count

_MAX_TABLE_DIGITS = 1_000_000


def compute_terms_capacity(features: Features) -> Capacity:
    """Return the capacity of a conjunction and its class over `features`, each fixed or free."""
    classes, dimension = features.classes, max(features.categorical_count, 2)
    return Capacity(
        size=cap_size_at_table_size(compute_terms_size(features), features),
        growth=[_multiply_by_class_count(create_sauer_growth(dimension), classes)],
        vc_min=dimension,
        symbols=[create_vc_symbol(dimension)],
    )


def compute_terms_size(features: Features) -> Size:
    """Count the conjunctions over `features` and their classes, including equivalent ones."""
    number = lazy_integers.multiply_integers(
        lazy_integers.wrap_integer(features.classes), features.count_inputs(1)
    )
    return Size("C * prod(c + 1)", number)


def compute_conjunction_capacity(features: Features) -> Capacity:
    """Return the capacity of the conjunctions over `features`, including the unsatisfiable one."""
    dimension, satisfiable_count = max(features.categorical_count, 2), features.count_inputs(1)
    number = (
        lazy_integers.wrap_integer(satisfiable_count.build_value() + 1)
        if satisfiable_count.is_small()
        else satisfiable_count
    )
    return Capacity(
        size=Size("prod(c + 1) + 1", number),
        growth=[create_sauer_growth(dimension)],
        vc_min=dimension,
        vc_max=dimension,
        symbols=[create_vc_symbol(dimension)],
    )


def compute_kterm_capacity(features: Features, k: int, term_size: int | str = "all") -> Capacity:
    """Return the capacity of a disjunction of `k` terms over `features`, and its class.

    Each term fixes `term_size` features. For "all" or an integer there are exactly `k` distinct
    terms; for "any" there are at most `k`.
    """
    size, term_count = compute_kterm_size(features, k, term_size)
    input_count = features.count_inputs()
    vc_min = {
        "any": input_count.compute_capped_value(k),
        "all": input_count.compute_capped_value(2 * k) - k,
    }.get(str(term_size))
    return Capacity(
        size=cap_size_at_table_size(size, features),
        vc_min=vc_min,
        symbols=[Symbol("T", "terms to choose from", term_count)],
    )


def compute_kterm_size(
    features: Features, k: int, term_size: int | str = "all"
) -> tuple[Size, LazyInteger]:
    """Count the formulas of `k` terms over `features`, and the candidate terms of `term_size`.

    Equivalent formulas are counted separately.
    """
    classes = lazy_integers.wrap_integer(features.classes)
    if term_size == "any":
        term_count = features.count_inputs(1)
        number = lazy_integers.multiply_integers(
            classes, lazy_integers.count_subsets(term_count, k)
        )
        return Size("C * Phi(T, k), for at most k of the T terms", number), term_count
    if isinstance(term_size, str):
        term_count = features.count_inputs()
    else:
        term_count = lazy_integers.wrap_integer(features.count_terms(term_size))
    if (available_count := term_count.compute_capped_value(k)) < k:
        raise InfeasibleProblemError(f"only {available_count} such terms exist.")
    formula = (
        "C * binom(T, k), for exactly k distinct terms of the T "
        "(a count that falls once k passes T/2)"
    )
    return Size(
        formula,
        lazy_integers.multiply_integers(classes, lazy_integers.count_combinations(term_count, k)),
    ), term_count


def compute_kcnf_capacity(features: Features, k: int) -> Capacity:
    """Return the capacity of a conjunction of clauses on at most `k` `features`, and its class."""
    k = min(k, features.categorical_count)
    return _compute_normal_form_capacity(
        features, k, vc_min=math.comb(features.categorical_count, k)
    )


def compute_kdnf_capacity(features: Features, k: int) -> Capacity:
    """Return the capacity of a disjunction of terms on at most `k` `features`, and its class."""
    k = min(k, features.categorical_count)
    return _compute_normal_form_capacity(features, k, vc_min=features.count_terms(k, -1))


def _compute_normal_form_capacity(features: Features, k: int, vc_min: int) -> Capacity:
    """Bound a formula as a subset of the clauses on `k` features, and as the sign of their sum."""
    classes, input_count, span = (
        features.classes,
        features.count_inputs(),
        features.compute_term_span(k),
    )
    clause_count = lazy_integers.select_minimum(
        lazy_integers.wrap_integer(features.count_terms(k)), input_count
    )
    size = Size(
        "C * 2^t",
        lazy_integers.multiply_integers(
            lazy_integers.wrap_integer(classes), lazy_integers.raise_to_power(2, clause_count)
        ),
    )
    sign_growth = Measure(
        "Cov(m, D)", lambda arithmetic, m: compute_log_dichotomy_count(arithmetic, m, span)
    )
    return Capacity(
        size=cap_size_at_table_size(size, features),
        growth=[_multiply_by_class_count(sign_growth, classes)],
        vc_min=vc_min,
        vc_max=span,
        symbols=[
            Symbol("t", "clauses or terms on exactly k features", clause_count),
            create_span_symbol(span),
        ],
    )


def compute_decision_list_capacity(features: Features, k: int) -> Capacity:
    """Return the capacity of decision lists: ordered terms on `k` `features`, each with a class."""
    rule_count, span = features.count_terms(k), features.compute_term_span(k)
    number = lazy_integers.multiply_integers(
        lazy_integers.create_factorial(rule_count),
        lazy_integers.raise_to_power(features.classes, rule_count),
    )
    return Capacity(
        size=cap_size_at_table_size(Size("t! * C^t", number), features),
        growth=create_linear_growth(features.classes, span),
        vc_min=span,
        vc_max=span,
        symbols=[Symbol("t", "terms on exactly k features", rule_count), create_span_symbol(span)],
    )


def compute_table_capacity(features: Features) -> Capacity:
    """Return the capacity of all functions of `features`."""
    input_count = features.count_inputs()
    if input_count.ln(FLOAT) > _MAX_TABLE_DIGITS * math.log(10):
        raise LimitExceededError(
            f"these features have over 10^{_MAX_TABLE_DIGITS} combinations, which is the limit."
        )
    size = Size("C^N", lazy_integers.raise_to_power(features.classes, input_count))
    return Capacity(size=size, vc_min=input_count.build_value(), vc_max=input_count.build_value())


def compute_vc_capacity(_: Features, vc: int) -> Capacity:
    """Return the capacity of any two-class family of VC dimension `vc`."""
    return Capacity(
        growth=[create_sauer_growth(vc)], vc_min=vc, vc_max=vc, symbols=[create_vc_symbol(vc)]
    )


def compute_finite_capacity(_: Features, size: int | tuple[int, int]) -> Capacity:
    """Return the capacity of `size` hypotheses, as an integer or as (base, exponent)."""
    number = (
        lazy_integers.wrap_integer(size)
        if isinstance(size, int)
        else lazy_integers.raise_to_power(*size)
    )
    return Capacity(size=Size("the size given", number))


def compute_held_out_capacity(_: Features, models: int = 1) -> Capacity:
    """Return the capacity of `models` trained models that are independent of the test data."""
    return Capacity(size=Size("the number of models", lazy_integers.wrap_integer(models)))


def compute_pair_capacity(_: Features, models: int = 2) -> Capacity:
    """Return the capacity of all pairs among `models` trained models."""
    if models < 2:
        raise InfeasibleProblemError("a comparison takes at least two models.")
    return Capacity(
        size=Size("the number of pairs", lazy_integers.wrap_integer(math.comb(models, 2)))
    )


def _multiply_by_class_count(growth: Measure, classes: int) -> Measure:
    return Measure(
        f"C * {growth.formula}",
        lambda arithmetic, m: arithmetic.ln(classes) + growth.evaluate_at(arithmetic, m),
    )
