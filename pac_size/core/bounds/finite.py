"""Union bounds for a finite hypothesis space H. docs/bounds.md has the sources and proofs.

All assume i.i.d. examples. `log_size` is ln |H|, and `arguments` holds the sample size m, the error
count k and epsilon. B is the binomial CDF.
"""

from pac_size.core.bounds.definitions import (
    ORIGINAL_DERIVATION,
    VACUOUS_LOG_FAILURE,
    Bound,
    BoundArguments,
)
from pac_size.core.bounds.requirements import SIZE
from pac_size.core.numerics.arithmetic import Arithmetic, Terms
from pac_size.core.spaces.capacity import Measure
lazy from pac_size.core.numerics.logmath import compute_log_binomial_cdf, compute_log_binomial_pmf


def compute_occam_log_failure(
    arithmetic: Arithmetic, log_size: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log terms of |H| e^(-epsilon m), from `log_size` and `arguments`.

    It bounds the probability that a hypothesis with true error above epsilon makes no errors
    (Blumer et al., 1987).
    """
    numerator, denominator = arguments.epsilon.as_integer_ratio()
    return log_size.evaluate_at(arithmetic, arguments.samples), -arithmetic.divide_integers(
        arguments.samples * numerator, denominator
    )


def compute_binomial_log_failure(
    arithmetic: Arithmetic, log_size: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log terms of |H| B(k, m, epsilon), from `log_size` and `arguments`.

    It bounds the probability that a hypothesis with true error above epsilon makes at most k errors
    (Langford, 2005).
    """
    log_tail = compute_log_binomial_cdf(
        arithmetic, arguments.errors, arguments.samples, arguments.epsilon
    )
    return log_size.evaluate_at(arithmetic, arguments.samples), log_tail


def compute_anytime_log_failure(
    arithmetic: Arithmetic, log_size: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log terms of |H| / L, from `log_size` and `arguments`.

    L is the mean likelihood ratio of the error rates below epsilon against epsilon. By Ville's
    inequality (1939), the bound holds at all sample sizes simultaneously.
    """
    m, k, epsilon = arguments.samples, arguments.errors, arguments.epsilon
    # Near the mean, a truncated continued fraction can give a tail probability above 1.
    if (
        k >= m * epsilon
        or (log_lower_tail := compute_log_binomial_cdf(arithmetic, k, m + 1, epsilon)) >= 0
    ):
        return VACUOUS_LOG_FAILURE
    log_expected_errors = arithmetic.ln((m + 1) * epsilon.numerator, epsilon.denominator)
    log_pmf = compute_log_binomial_pmf(arithmetic, k, m, epsilon)
    return (
        log_size.evaluate_at(arithmetic, m),
        log_expected_errors,
        log_pmf,
        -arithmetic.log(-arithmetic.expm1(max(log_lower_tail, -(10**6)))),
    )


def compute_hoeffding_log_failure(
    arithmetic: Arithmetic, log_size: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log terms of |H| e^(-2 epsilon^2 m), from `log_size` and `arguments`.

    It bounds the probability that an empirical error is epsilon below its mean (Hoeffding, 1963).
    """
    numerator, denominator = arguments.epsilon.as_integer_ratio()
    return log_size.evaluate_at(arithmetic, arguments.samples), -arithmetic.divide_integers(
        2 * arguments.samples * numerator**2, denominator**2
    )


def compute_chernoff_log_failure(
    arithmetic: Arithmetic, log_size: Measure, arguments: BoundArguments
) -> Terms:
    """Return the log terms of a Chernoff bound under label noise, from `log_size` and `arguments`.

    It bounds the probability that a hypothesis with true error above epsilon fits the noisy labels
    as well as the target does. Labels are flipped independently.
    """
    noise_numerator, noise_denominator = arguments.noise.as_integer_ratio()
    affinity = 2 * arithmetic.sqrt(
        arithmetic.divide_integers(
            noise_numerator * (noise_denominator - noise_numerator), noise_denominator**2
        )
    )
    squared_hellinger = arithmetic.divide_integers(
        (noise_denominator - 2 * noise_numerator) ** 2, noise_denominator**2
    ) / (1 + affinity)  # 1 - affinity
    numerator, denominator = arguments.epsilon.as_integer_ratio()
    decay = arithmetic.divide_integers(numerator, denominator) * squared_hellinger
    if decay < 0.5:
        log_factor = arithmetic.log1p(-decay)
    else:
        log_factor = arithmetic.log(
            arithmetic.divide_integers(denominator - numerator, denominator)
            + arithmetic.divide_integers(numerator, denominator) * affinity
        )
    return log_size.evaluate_at(arithmetic, arguments.samples), arithmetic.convert_integer(
        arguments.samples
    ) * log_factor


BINOMIAL = Bound(
    "binomial",
    compute_binomial_log_failure,
    kind="error",
    requirement=SIZE,
    statement="{H} * P(Binomial({m}, {epsilon}) <= {k}) <= {delta}",
    source="Langford, Tutorial on Practical Prediction Theory for Classification (2005)",
    rank=2,
)
CHERNOFF = Bound(
    "chernoff",
    compute_chernoff_log_failure,
    kind="noise",
    requirement=SIZE,
    statement="{H} * (1 - {epsilon} * (1 - 2 * sqrt({noise} * (1 - {noise}))))^{m} <= {delta}",
    source=ORIGINAL_DERIVATION,
    rank=3,
)
HOEFFDING = Bound(
    "hoeffding",
    compute_hoeffding_log_failure,
    kind="gap",
    requirement=SIZE,
    statement="{m} >= ln({H} / {delta}) / (2 * {epsilon}^2)",
    source="Hoeffding's inequality (1963) and a union bound",
    rank=4,
)
OCCAM = Bound(
    "occam",
    compute_occam_log_failure,
    kind="no errors",
    requirement=SIZE,
    statement="{m} >= ln({H} / {delta}) / {epsilon}",
    source="Blumer, Ehrenfeucht, Haussler and Warmuth, Occam's Razor (1987)",
    rank=5,
)
ANYTIME = Bound(
    "anytime",
    compute_anytime_log_failure,
    kind="error",
    requirement=SIZE,
    statement="{H} * ({m} + 1) * {epsilon} * P(Binomial({m}, {epsilon}) = {k}) / "
    "P(Binomial({m} + 1, {epsilon}) > {k}) <= {delta}",
    source="Ville's inequality (1939) on a mixture of likelihood ratios, so it may be checked "
    "again after every label; see docs/bounds.md",
    named_only=True,
)
