"""The probability that a sum of independent gamma variables with signed weights is positive.

A term (c, n) represents c * Gamma(n), with weight c and integer shape n. All numerical errors
overestimate the probability.
"""

import cmath
import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import mul

Term = tuple[float, int]
RealTerm = tuple[float, float]

_MAX_RECURRENCE_STEPS, _MAX_SERIES_LENGTH, _MAX_TWO_TERM_SERIES_LENGTH = 600, 30, 400
_MIN_EXPANDED_TERMS, _UNEXPANDED_TERMS = 32, 6
_MAX_EXPANSION_RATIO, _LOG_EXPANSION_ERROR = 0.7, math.log(1e-17)
_TOLERANCE, _RELAXED_TOLERANCE, _MAX_STRICT_EVALUATIONS = 1e-10, 1e-3, 60_000
_ESTIMATE_TOLERANCE = 1e-5
_ROUNDING_ERROR = 2e-15


def compute_log_probability_above_zero(
    terms: Sequence[Term], tolerance: float = _TOLERANCE
) -> float:
    """Return an upper bound on ln P(sum of `terms` > 0), for independent terms.

    A larger `tolerance` gives a looser bound in less time.
    """
    positive_terms, negative_terms, positive_shape_sum, negative_shape_sum = [], [], 0, 0
    for c, n in terms:
        if c > 0:
            positive_terms.append((c, n))
            positive_shape_sum += n
        elif c < 0:
            negative_terms.append((-c, n))
            negative_shape_sum += n
    if not positive_terms or not negative_terms:
        return 0.0 if positive_terms else -math.inf
    log_probability = math.inf
    if len(positive_terms) == 1 and negative_shape_sum < 10**9:
        if len(negative_terms) <= 2 and positive_shape_sum <= _MAX_TWO_TERM_SERIES_LENGTH:
            log_probability = _sum_two_term_series(*positive_terms[0], *negative_terms)
        elif positive_shape_sum <= _MAX_SERIES_LENGTH:
            log_probability = _sum_series(*positive_terms[0], negative_terms)
    if not log_probability < math.inf:  # No series applies, or it overflowed.
        if positive_shape_sum * negative_shape_sum <= _MAX_RECURRENCE_STEPS:
            log_probability = _evaluate_recurrence(positive_terms, negative_terms)
        else:
            log_probability = _integrate_contour(
                [*positive_terms, *[(-d, n) for d, n in negative_terms]], tolerance
            )
    return min(
        0.0,
        log_probability
        + _ROUNDING_ERROR * (positive_shape_sum + negative_shape_sum + 100 - log_probability),
    )


def estimate_log_probability_above_zero(terms: Sequence[RealTerm]) -> float:
    """Return ln P(sum of `terms` > 0) to about four decimal places, for any positive shapes."""
    if all(c <= 0 for c, _ in terms):
        return -math.inf
    if all(c >= 0 for c, _ in terms):
        return 0.0
    (u, shape), *others = sorted(terms, reverse=True)
    if shape == 1 and others[0][0] < u:
        # For the sum Y of `others`, the probability is E min(1, e^(Y/u)). That is E e^(Y/u) if Y is
        # almost surely negative under that tilt, which is where the integral converges slowly.
        tilted = [(c / (u - c), n) for c, n in others]
        tilted_deviation = math.sqrt(sum([n * c * c for c, n in tilted]))
        if others[0][0] <= 0 or sum([n * c for c, n in tilted]) < -6 * tilted_deviation:
            return min(0.0, -math.fsum([n * math.log1p(-c / u) for c, n in others]))
    return min(0.0, _integrate_contour(terms, _ESTIMATE_TOLERANCE))


def _evaluate_recurrence(positive_terms: Sequence[Term], negative_terms: Sequence[Term]) -> float:
    """Return ln P(sum > 0) by dynamic programming over the exponential summands.

    By memorylessness, the excess of the larger of two exponentials is again exponential.
    """
    negative_weights = [d for d, n in negative_terms for _ in range(n)]
    probabilities = [0.0] * len(negative_weights)
    for u in (u for u, n in positive_terms for _ in range(n)):
        probability = 1.0
        for j, d in enumerate(negative_weights):
            probabilities[j] = probability = (u * probability + d * probabilities[j]) / (u + d)
    return math.log(max(probability, 1e-290))


def _sum_series(u: float, positive_shape_sum: int, negative_terms: Sequence[Term]) -> float:
    """Return ln P(sum > 0) for a single positive term with weight `u`.

    It is the probability that a sum of negative binomials is below `positive_shape_sum`.
    """
    ratios, powers = [d / (u + d) for d, _ in negative_terms], [float(n) for _, n in negative_terms]
    power_sums, masses = [], [1.0]
    for k in range(1, positive_shape_sum):
        powers = list(map(mul, powers, ratios, strict=True))
        power_sums.append(sum(powers))
        masses.append(math.sumprod(power_sums, masses[::-1]) / k)
    return math.log(sum(masses)) - math.fsum(n * math.log1p(d / u) for d, n in negative_terms)


def _sum_two_term_series(
    u: float, positive_shape_sum: int, first_term: Term, second_term: Term = (0.0, 0)
) -> float:
    """Return `_sum_series` for one or two negative terms, in linear time. It may overflow.

    Each term's share of the convolution is a geometric sum, which one multiplication updates.
    """
    (d, n), (e, m) = first_term, second_term
    first_ratio, second_ratio = d / (u + d), e / (u + e)
    first_shape, second_shape = float(n), float(m)
    first_sum, second_sum, mass, total = 0.0, 0.0, 1.0, 1.0
    for k in range(1, positive_shape_sum):
        first_sum = first_ratio * (first_sum + first_shape * mass)
        second_sum = second_ratio * (second_sum + second_shape * mass)
        mass = (first_sum + second_sum) / k
        total += mass
    return math.log(total) - (n * math.log1p(d / u) + m * math.log1p(e / u))


def _compute_log_mgf(terms: Sequence[RealTerm], z: complex) -> complex:
    """Return the log of the moment generating function of the sum of `terms` at `z`."""
    return -sum([n * cmath.log(1 - c * z) for c, n in terms], 0j)


def _create_log_mgf(terms: Sequence[RealTerm]) -> Callable[[complex], complex]:
    """Return a function that computes `_compute_log_mgf` for `terms`, faster if they are many.

    Near 0, all but the largest weights form one power series, whose coefficients are computed once.
    Its truncation error is below 1e-17 times the sum of the shapes.
    """
    if len(terms) < _MIN_EXPANDED_TERMS:
        return partial(_compute_log_mgf, terms)
    terms = sorted(terms, key=lambda term: -abs(term[0]))
    largest_terms, expanded_terms = terms[:_UNEXPANDED_TERMS], terms[_UNEXPANDED_TERMS:]
    scale = abs(expanded_terms[0][0]) or 1.0
    scaled_weights = [c / scale for c, _ in expanded_terms]
    powers = [float(n) for _, n in expanded_terms]
    coefficients: list[float] = []

    def sum_power_series(z: complex) -> complex:
        if not 0 < abs(scaled_z := z * scale) <= _MAX_EXPANSION_RATIO:
            return _compute_log_mgf(terms, z)
        degree = math.ceil(_LOG_EXPANSION_ERROR / math.log(abs(scaled_z)))
        while len(coefficients) < degree:
            powers[:] = map(mul, powers, scaled_weights, strict=True)
            coefficients.append(sum(powers) / (len(coefficients) + 1))
        total = 0j
        for coefficient in coefficients[degree - 1 :: -1]:
            total = (total + coefficient) * scaled_z
        return total + _compute_log_mgf(largest_terms, z)

    return sum_power_series


def _integrate_contour(terms: Sequence[RealTerm], tolerance: float) -> float:
    """Return an upper bound on ln P(sum of `terms` > 0) by inverting the generating function M.

    The probability is 1/pi times the integral of Re M(z)/z along z = s + iu. With a step of 2 pi /
    T, the trapezoid rule gives the sum over integers j of e^(sjT) P(sum > jT): the probability plus
    positive terms that a large T makes small. A bound on the truncation error is added.
    """
    weights, shapes = zip(*terms, strict=True)
    compute_log_mgf = _create_log_mgf(terms)
    mean, pole = math.sumprod(weights, shapes), 1 / max(weights)
    standard_deviation = math.sqrt(sum([n * c * c for c, n in terms]))
    if mean > 4 * standard_deviation:
        return 0.0
    s, width = _find_saddle_point(terms, pole, mean, standard_deviation)
    log_peak = compute_log_mgf(s).real
    log_tolerance = math.log(tolerance * min(1, width / s) / 3) + min(log_peak, 0)
    chernoff_tilt = min(s + 7 * width, (s + 3 * pole) / 4)
    period = max(
        -log_tolerance / s,
        (compute_log_mgf(chernoff_tilt).real - log_tolerance) / (chernoff_tilt - s),
    )
    step_size = 2 * math.pi / period

    total, magnitude, step_count = 0.5, 1.0, 0
    while True:
        step_count += 1
        z, previous_magnitude = complex(s, step_count * step_size), magnitude
        value = cmath.exp(compute_log_mgf(z) - log_peak) * s / z
        total, magnitude = total + value.real, max(abs(value), 1e-300)
        # ln|M(z)/z| is concave in ln u, so its decay exponent never decreases.
        decay_exponent = (
            math.log(previous_magnitude / magnitude) / math.log(step_count / (step_count - 1))
            if step_count > 1
            else 0
        )
        truncation_error = (
            magnitude * step_count / (decay_exponent - 1) if decay_exponent > 1 else math.inf
        )
        is_slow = step_count * len(terms) > _MAX_STRICT_EVALUATIONS and step_count > 100
        if magnitude == 1e-300 or truncation_error <= total * (
            _RELAXED_TOLERANCE if is_slow else tolerance
        ):
            return (
                log_peak
                + math.log((total + min(truncation_error, total)) * step_size / (math.pi * s))
                + tolerance
            )


def _find_saddle_point(
    terms: Sequence[RealTerm], pole: float, mean: float, standard_deviation: float
) -> tuple[float, float]:
    """Return the approximate minimizer s of M(s)/s, and the width of the integrand at s."""
    low, high = 0.0, pole
    s = min(
        (math.hypot(mean, 2 * standard_deviation) - mean) / (2 * standard_deviation**2), pole / 2
    )
    for _ in range(200):
        tilted = [c / (1 - c * s) for c, _ in terms]
        weighted = [c * n for c, (_, n) in zip(tilted, terms, strict=True)]
        slope = sum(weighted) - 1 / s
        width = 1 / math.sqrt(math.sumprod(weighted, tilted) + 1 / s**2)
        if abs(slope) * width < 0.1:
            break
        low, high = (s, high) if slope < 0 else (low, s)
        newton_estimate = s - slope * width**2
        s = newton_estimate if low < newton_estimate < high else (low + high) / 2
    return s, width
