"""Extrapolate a learning curve with a damped power law. It is empirical, with no guarantee.

The method is in docs/forecast.md, and benchmarks/fit_forecast.py fits its coefficients.
"""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

MAX_SIZE_RATIO, MIN_SIZE_SPAN = 32, 4
ERROR_FLOOR = 0.002
"""Added to an error rate so that the logarithm of a zero error is finite."""
_FIT_WINDOW_RATIO, _WEIGHT_EXPONENT = 16, 1.5
_HELD_OUT_SIZE_RATIO = 1.25


class Coefficients(NamedTuple):
    """The coefficients of `predict_log_errors`. Upper and lower refer to bounds on the error."""

    rate_slope_weight: float = 0.864
    rate_noise_weight: float = 0.596
    rate_shrinkage: float = 6.266
    interval_damping_rate: float = 0.841
    upper_noise_weight: float = 1.747
    upper_horizon_weight: float = 0.059
    lower_noise_weight: float = 2.15
    lower_horizon_weight: float = 0.085
    lower_rate_weight: float = 1.75
    estimate_local_weight: float = 2.526
    estimate_global_weight: float = 0.826
    estimate_residual_weight: float = 0.929
    estimate_error_exponent: float = 0.5
    estimate_damping_rate: float = 0.305


FITTED_COEFFICIENTS = Coefficients()


class CurveFit(NamedTuple):
    """A linear regression of ln(error) on ln(size)."""

    log_error: float
    """ln(error) at the largest size."""
    local_exponent: float
    """The negated slope near the largest size."""
    global_exponent: float
    """The negated unweighted slope. If it exceeds `local_exponent`, the curve is flattening."""
    residual_rms: float
    standard_error: float
    """The standard error of `log_error` due to the finite held-out sample."""


def fit_curve(sizes: Sequence[float], errors: Sequence[float]) -> CurveFit:
    """Fit a power law to the error rates `errors` at the training `sizes`.

    `sizes` must be strictly ascending, at least three, and span a ratio of `MIN_SIZE_SPAN`.
    """
    max_size = sizes[-1]
    min_size = min(
        max_size / _FIT_WINDOW_RATIO,
        sizes[-3],
        max(size for size in sizes if size * MIN_SIZE_SPAN <= max_size),
    )
    points = [(size, error) for size, error in zip(sizes, errors, strict=True) if size >= min_size]
    xs = [math.log(size / max_size) for size, _ in points]
    ys = [math.log(error + ERROR_FLOOR) for _, error in points]
    intercept, slope, residual_rms = _fit_weighted_line(
        xs, ys, [math.exp(_WEIGHT_EXPONENT * x) for x in xs]
    )
    _, global_slope, _ = _fit_weighted_line(xs, ys, [1.0] * len(xs))
    log_error = (intercept + ys[-1]) / 2
    error = math.exp(log_error)
    standard_error = math.sqrt(
        (1 - min(error, 0.99)) / (_HELD_OUT_SIZE_RATIO * max_size * error + 1)
    )
    return CurveFit(
        log_error,
        min(max(-slope, 0), 1),
        min(max(-global_slope, 0), 1),
        residual_rms,
        standard_error,
    )


def _fit_weighted_line(
    xs: list[float], ys: list[float], weights: list[float]
) -> tuple[float, float, float]:
    """Return the intercept, slope and residual RMS of `ys` on `xs`, under `weights`."""

    def compute_weighted_mean(values: Sequence[float]) -> float:
        return math.fsum(map(mul, weights, values, strict=True)) / math.fsum(weights)

    x_mean, y_mean = compute_weighted_mean(xs), compute_weighted_mean(ys)
    dxs, dys = [x - x_mean for x in xs], [y - y_mean for y in ys]
    covariance = compute_weighted_mean(list(map(mul, dxs, dys, strict=True)))
    slope = covariance / compute_weighted_mean([dx * dx for dx in dxs])
    squares = [(dy - slope * dx) ** 2 for dx, dy in zip(dxs, dys, strict=True)]
    return y_mean - slope * x_mean, slope, math.sqrt(compute_weighted_mean(squares))


def predict_log_errors(
    fit: CurveFit, log_size_ratio: float, coefficients: Coefficients = FITTED_COEFFICIENTS
) -> tuple[float, float, float]:
    """Return the upper bound, point estimate and lower bound of ln(error) under `coefficients`.

    `log_size_ratio` is ln(size / largest size of `fit`). This function and its helpers use only
    operators, so that the fitting script can pass NumPy arrays.
    """
    log_error, local_exponent, global_exponent, residual_rms, standard_error = fit
    noise = _compute_maximum(standard_error, residual_rms)
    rate = (
        coefficients.rate_slope_weight * local_exponent + coefficients.rate_noise_weight * noise
    ) / (1 + coefficients.rate_shrinkage * noise)
    horizon = _compute_damped_horizon(log_size_ratio, coefficients.interval_damping_rate)
    upper_width = _compute_hypot(
        coefficients.upper_noise_weight * noise, coefficients.upper_horizon_weight * horizon
    )
    lower_width = _compute_hypot(
        coefficients.lower_noise_weight * noise,
        (coefficients.lower_horizon_weight + coefficients.lower_rate_weight * rate)
        * log_size_ratio,
    )
    centre = log_error - rate * horizon

    adjusted_exponent = (
        coefficients.estimate_local_weight * local_exponent
        - coefficients.estimate_global_weight * global_exponent
        + coefficients.estimate_residual_weight * residual_rms
    )
    estimate_rate = _compute_maximum(adjusted_exponent, 0) * math.e ** (
        coefficients.estimate_error_exponent * log_error
    )
    estimate_horizon = _compute_damped_horizon(log_size_ratio, coefficients.estimate_damping_rate)
    return centre + upper_width, log_error - estimate_rate * estimate_horizon, centre - lower_width


def _compute_damped_horizon(log_size_ratio: float, damping_rate: float) -> float:
    """Return a horizon that is `log_size_ratio` near 0 and tends to 1 / `damping_rate`."""
    horizon: float = (1 - math.e ** (-damping_rate * log_size_ratio)) / damping_rate
    return horizon


def _compute_maximum(first: float, second: float) -> float:
    return (first + second + abs(first - second)) / 2


def _compute_hypot(first: float, second: float) -> float:
    length: float = (first**2 + second**2) ** 0.5
    return length


def predict_accuracies(fit: CurveFit, size_ratio: float) -> list[float]:
    """Return the lower bound, point estimate and upper bound of the accuracy.

    The training size is `size_ratio` times the largest size of `fit`.
    """
    log_errors = predict_log_errors(fit, math.log(size_ratio))
    errors = (math.exp(min(log_error, 1)) - ERROR_FLOOR for log_error in log_errors)
    low, estimate, high = (1 - min(max(error, 0), 1) for error in errors)
    return [low, min(max(estimate, low), high), high]
