"""Hyperplanes, networks, boxes and intervals. docs/spaces.md has the proofs."""

import math
from itertools import accumulate

from pac_size.core.numerics.arithmetic import Arithmetic, Real
from pac_size.core.spaces.capacity import Capacity, Measure, Symbol
from pac_size.core.spaces.features import Features
from pac_size.core.spaces.shared import (
    compute_table_size,
    create_linear_growth,
    create_sauer_growth,
    create_vc_symbol,
)
from pac_size.exceptions import InfeasibleProblemError


def compute_linear_capacity(features: Features, degree: int = 1) -> Capacity:
    """Return the capacity of one polynomial score of `degree` in `features` per class.

    Each score is linear in the D monomials (Cover 1965 for two classes).
    """
    input_count = features.linear_inputs
    dimension = math.comb(input_count + degree, degree)
    if features.real and degree > 1:
        vc_min = math.comb(features.real + degree, degree)
    else:
        vc_min = input_count - features.real_with_missing_values + 1
    return Capacity(
        size=compute_table_size(features),
        growth=create_linear_growth(features.classes, dimension),
        vc_min=vc_min,
        vc_max=dimension,
        symbols=[Symbol("D", "weights in one score, with the intercept", dimension)],
    )


def compute_hard_svm_capacity(features: Features, degree: int = 1) -> Capacity:
    """Return the capacity of the maximum-margin hyperplane on monomials of `features`.

    It solves a convex programme in the D weights of a polynomial of `degree`.
    """
    return _add_variable_count(
        math.comb(features.linear_inputs + degree, degree),
        compute_linear_capacity(features, degree),
    )


def compute_mlp_capacity(features: Features, layers: tuple[int, ...]) -> Capacity:
    """Return the capacity of ReLU networks on `features` with the hidden widths `layers`.

    Source: Bartlett, Harvey, Liaw and Mehrabian (2019), for two classes.
    """
    classes, input_count = features.classes, features.linear_inputs
    widths = (input_count, *layers, 1 if classes == 2 else classes)
    cumulative_weight_counts = list(
        accumulate((widths[i] + 1) * widths[i + 1] for i in range(len(layers) + 1))
    )
    sign_counts = (*layers, math.comb(classes, 2))
    total_weight_count = sum(cumulative_weight_counts)

    def compute_log_growth(arithmetic: Arithmetic, m: int) -> Real:
        if m < total_weight_count:
            return arithmetic.convert_integer(m) * arithmetic.ln(classes)
        return sum(
            arithmetic.ln2
            + arithmetic.convert_integer(weight_count)
            * (1 + arithmetic.ln(2 * m * unit_count * layer, weight_count))
            for layer, (unit_count, weight_count) in enumerate(
                zip(sign_counts, cumulative_weight_counts, strict=True), start=1
            )
        )

    formula = (
        "product over layers i of 2 * (2 * e * m * u_i * i / W_i)^W_i, with u_i units in layer i "
        "and W_i of the W weights in layers 1 to i"
    )
    return Capacity(
        size=compute_table_size(features),
        growth=[Measure(formula, compute_log_growth)],
        vc_min=(features.real * layers[0] if features.real else input_count) + 1,
        symbols=[Symbol("W", "weights and biases", cumulative_weight_counts[-1])],
    )


def compute_box_capacity(features: Features) -> Capacity:
    """Return the capacity of axis-aligned boxes, which have two faces for each of `features`."""
    return _create_vc_capacity(2 * features.real, 2 * features.real_inputs)


def compute_tightest_box_capacity(features: Features) -> Capacity:
    """Return the capacity of the bounding box of the positive examples in `features`.

    It solves a linear programme in its faces.
    """
    return _add_variable_count(2 * features.real_inputs, compute_box_capacity(features))


def compute_intervals_capacity(features: Features, k: int) -> Capacity:
    """Return the capacity of unions of `k` intervals, with 2k endpoints, on one real feature."""
    if features.real_inputs > 1:
        raise InfeasibleProblemError(
            "intervals cover one real feature with no missing values, and these features count "
            f"as {features.real_inputs}."
        )
    return _create_vc_capacity(2 * k, 2 * k)


def _add_variable_count(variable_count: int, capacity: Capacity) -> Capacity:
    symbol = Symbol("s", "variables that the learner solves for", variable_count)
    measure = Measure(
        "a convex programme in s variables",
        lambda arithmetic, _: arithmetic.convert_integer(variable_count),
    )
    return capacity.add_measure("variables", measure._replace(symbols=lambda: [symbol]))


def _create_vc_capacity(vc_min: int, vc_max: int) -> Capacity:
    return Capacity(
        growth=[create_sauer_growth(vc_max)],
        vc_min=vc_min,
        vc_max=vc_max,
        symbols=[create_vc_symbol(vc_max)],
    )
