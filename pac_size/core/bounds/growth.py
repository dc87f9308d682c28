"""Bounds from a growth function tau or a VC dimension d. docs/bounds.md has sources and proofs.

All assume i.i.d. examples. `arguments` holds the sample size m, the error count k and epsilon.
"""

lazy from fractions import Fraction

from pac_size.core.bounds.definitions import (
    ORIGINAL_DERIVATION,
    VACUOUS_LOG_FAILURE,
    Bound,
    BoundArguments,
)
from pac_size.core.bounds.requirements import GROWTH, VC
from pac_size.core.numerics.arithmetic import Arithmetic, Terms
from pac_size.core.spaces.capacity import Measure
lazy from pac_size.core.numerics.logmath import add_logs, compute_log_combinations


def compute_blumer_log_failure(
    arithmetic: Arithmetic, vc_dimension: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log failure terms for a consistent hypothesis, at `vc_dimension` and `arguments`.

    This is the sample size of Blumer, Ehrenfeucht, Haussler and Warmuth (1989), solved for delta.
    """
    numerator, denominator = arguments.epsilon.as_integer_ratio()
    capacity = (
        2
        * vc_dimension.evaluate_at(arithmetic, arguments.samples)
        * arithmetic.ln(13 * denominator, numerator)
    )
    return (
        arithmetic.ln2,
        capacity,
        -arithmetic.ln2
        * arithmetic.divide_integers(arguments.samples * numerator, 4 * denominator),
    )


def compute_lfd_log_failure(
    arithmetic: Arithmetic, vc_dimension: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log failure terms of the two-sided VC bound, at `vc_dimension` and `arguments`.

    The growth function is bounded by (2m)^d + 1 (Abu-Mostafa, Magdon-Ismail and Lin, 2012).
    """
    numerator, denominator = arguments.epsilon.as_integer_ratio()
    log_growth = add_logs(
        arithmetic,
        vc_dimension.evaluate_at(arithmetic, arguments.samples)
        * arithmetic.ln(2 * arguments.samples),
        0,
    )
    return (
        2 * arithmetic.ln2,
        log_growth,
        -arithmetic.divide_integers(arguments.samples * numerator**2, 8 * denominator**2),
    )


def compute_moment_log_failure(
    arithmetic: Arithmetic, log_growth: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log failure terms of the moment bound, at `log_growth` and `arguments`.

    This is Markov's inequality on the g-th power of the true error. Any g >= 1 is valid.
    """
    m, k, g = (
        arguments.samples,
        arguments.errors,
        select_ghost_sample_size(arithmetic, log_growth, arguments),
    )
    return (
        log_growth.evaluate_at(arithmetic, m + g),
        compute_log_combinations(arithmetic, k + g, g),
        -compute_log_combinations(arithmetic, m + g, g),
        -arithmetic.convert_integer(g) * arithmetic.ln(*arguments.epsilon.as_integer_ratio()),
    )


def select_ghost_sample_size(
    arithmetic: Arithmetic, log_growth: Measure, arguments: BoundArguments
) -> int:
    """Return the ghost sample size g of the moment bound, at `log_growth` and `arguments`.

    Incrementing g multiplies the bound by r (k+g) / (epsilon (m+g)), where r is the growth factor
    per example at m+g. The optimal g is the largest for which this multiplier is below 1. As r
    depends only weakly on g, a few fixed-point iterations suffice.
    """
    m, k = arguments.samples, arguments.errors
    numerator, denominator = arguments.epsilon.as_integer_ratio()
    error_deficit, accuracy = (
        arithmetic.divide_integers(m * numerator - k * denominator, denominator),
        arithmetic.divide_integers(denominator - numerator, denominator),
    )
    g = max(1, (m * numerator - k * denominator) // denominator)
    for _ in range(8):
        step = 1 + (m + g >> arithmetic.bits // 2)
        log_growth_increment = log_growth.evaluate_at(arithmetic, m + g) - log_growth.evaluate_at(
            arithmetic, m + g - step
        )
        growth_rate = (
            arithmetic.expm1(min(log_growth_increment / arithmetic.convert_integer(step), 50))
            if log_growth_increment > 0
            else 0
        )
        previous_g, g = (
            g,
            max(
                1,
                int(
                    (error_deficit - arithmetic.convert_integer(k) * growth_rate)
                    / (growth_rate + accuracy)
                ),
            ),
        )
        if abs(g - previous_g) <= g >> arithmetic.bits // 2:
            break
    return g


def compute_moment_gap_log_failure(
    arithmetic: Arithmetic, log_growth: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log failure terms of the moment bound on the generalization gap.

    The bound for `log_growth` is minimized over the candidate gaps of `arguments`.
    """
    return min(
        (
            _compute_log_failure_at_gap(arithmetic, log_growth, arguments.samples, gap)
            for gap in list_candidate_gaps(arguments)
        ),
        key=sum,
    )


def list_candidate_gaps(arguments: BoundArguments) -> tuple[Fraction, ...]:
    """Return the epsilon of `arguments`, and the nearest gap below it with 2 * gap * m an integer.

    The bound is discontinuous at such gaps. If epsilon is one of them, it is the only candidate.
    """
    numerator, denominator = arguments.epsilon.as_integer_ratio()
    ghost_sample_size, remainder = divmod(2 * arguments.samples * numerator, denominator)
    return (
        (arguments.epsilon, Fraction(ghost_sample_size, 2 * arguments.samples))
        if remainder
        else (arguments.epsilon,)
    )


def _compute_log_failure_at_gap(
    arithmetic: Arithmetic, log_growth: Measure, m: int, gap: Fraction
) -> Terms:
    """Return the log terms of tau(`m` + ceil(2 `gap` `m`)) / (1 + `gap`)^(2 `gap` `m` - 2)."""
    numerator, denominator = gap.as_integer_ratio()
    if m * numerator < denominator:  # The proof requires a non-empty ghost sample.
        return VACUOUS_LOG_FAILURE
    ghost_sample_size = -(-2 * m * numerator // denominator)
    power = arithmetic.divide_integers(2 * (m * numerator - denominator), denominator)
    return log_growth.evaluate_at(arithmetic, m + ghost_sample_size), -power * arithmetic.ln(
        denominator + numerator, denominator
    )


def _select_moment_parameters(
    arithmetic: Arithmetic, log_growth: Measure, arguments: BoundArguments
) -> dict[str, int | Fraction]:
    return {"g": select_ghost_sample_size(arithmetic, log_growth, arguments)}


def _select_moment_gap_parameters(
    arithmetic: Arithmetic, log_growth: Measure, arguments: BoundArguments
) -> dict[str, int | Fraction]:
    candidate_gaps = list_candidate_gaps(arguments)
    return {
        "epsilon": min(
            candidate_gaps,
            key=lambda gap: sum(
                _compute_log_failure_at_gap(arithmetic, log_growth, arguments.samples, gap)
            ),
        )
    }


MOMENT = Bound(
    "moment",
    compute_moment_log_failure,
    kind="error",
    requirement=GROWTH,
    statement="tau({m} + {g}) * binom({k} + {g}, {g}) / (binom({m} + {g}, {g}) * "
    "{epsilon}^{g}) <= {delta}",
    source=ORIGINAL_DERIVATION,
    rank=0,
    select_parameters=_select_moment_parameters,
)
MOMENT_GAP = Bound(
    "moment",
    compute_moment_gap_log_failure,
    kind="gap",
    requirement=GROWTH,
    statement="tau({m} + ceil(2 * {epsilon} * {m})) / (1 + {epsilon})^(2 * {epsilon} * {m} - 2)"
    " <= {delta}",
    source=ORIGINAL_DERIVATION,
    rank=1,
    select_parameters=_select_moment_gap_parameters,
)
BLUMER = Bound(
    "blumer",
    compute_blumer_log_failure,
    kind="no errors",
    requirement=VC,
    statement="{m} >= (4 * log2(2 / {delta}) + 8 * {d} * log2(13 / {epsilon})) / {epsilon}",
    source="Blumer, Ehrenfeucht, Haussler and Warmuth (1989), in Mitchell's form",
    rank=6,
)
LFD = Bound(
    "lfd",
    compute_lfd_log_failure,
    kind="two-sided",
    requirement=VC,
    statement="{m} >= 8 / {epsilon}^2 * ln(4 * ((2 * {m})^{d} + 1) / {delta})",
    source="Abu-Mostafa, Magdon-Ismail and Lin, Learning From Data (2012)",
    rank=7,
)
