"""Fit and evaluate the forecast: `python benchmarks/fit_forecast.py FILE [--fit]`.

FILE is database-accuracy.csv from the Learning Curve Database (Mohr, Viering, Loog and van Rijn,
2022; MIT licence), which is inside `pip download --no-deps lcdb`. `--fit` fits the coefficients to
the data sets whose OpenML id is not a multiple of 3, and prints them. Without it, the package's
coefficients are used. In both cases, the report covers the remaining third.
"""

import sys
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, stats

from pac_size.forecasting.power_law import (
    ERROR_FLOOR,
    FITTED_COEFFICIENTS,
    Coefficients,
    CurveFit,
    fit_curve,
    predict_log_errors,
)

SIZE_RATIOS = (2, 4, 8, 16, 32)
# Quantiles of the error. Overestimating accuracy costs more, so the interval is shifted downward.
QUANTILES = (0.952, 0.5, 0.055)
COMMON_NOISE_LOADING = 0.85
INITIAL_COEFFICIENTS = Coefficients(1, 0.5, 4, 0.4, 2, 0.05, 2, 0.1, 0.6, 2, 0.5, 1, 0.4, 0.3)


class Pilot(NamedTuple):
    data_set: int
    is_noisy: bool
    sizes: np.ndarray
    errors: np.ndarray
    test_errors: pd.Series
    """The test error at each larger size."""


def iter_pilots(path):
    """Yield each mean curve in `path` up to size n, without and with the noise of 1.25 n rows."""
    columns = ["openmlid", "learner", "size_train", "score_valid", "score_test"]
    means = 1 - pd.read_csv(path, usecols=columns).groupby(columns[:3]).mean()
    rng = np.random.default_rng(0)
    for (data_set, _), curve in means.groupby(level=[0, 1]):
        curve = curve.droplevel([0, 1])
        for n in 2 ** np.arange(7, 13):
            validation_errors, test_errors = (
                curve.score_valid.loc[n / 16 : n],
                curve.score_test.loc[n + 1 : 32 * n],
            )
            if (
                2 * n not in test_errors
                or n not in validation_errors
                or len(validation_errors) < 5
                or validation_errors.index[0] > n / 7
            ):
                continue
            sizes, errors = validation_errors.index.to_numpy(), validation_errors.to_numpy()
            independent_noise = np.sqrt(1 - COMMON_NOISE_LOADING**2) * rng.normal(size=len(sizes))
            noise = (COMMON_NOISE_LOADING * rng.normal() + independent_noise) * np.sqrt(
                errors * (1 - errors) / 1.25 / n
            )
            yield Pilot(data_set, False, sizes, errors, test_errors)
            yield Pilot(data_set, True, sizes, np.clip(errors + noise, 0, 1), test_errors)


def build_case_table(pilots):
    """Return a row for each of `pilots` and each size at which its test error is known."""
    rows = [
        (
            *curve_fit,
            index,
            pilot.is_noisy,
            size_ratio,
            pilot.test_errors[round(size_ratio * pilot.sizes[-1])],
        )
        for index, pilot in enumerate(pilots)
        for curve_fit in [fit_curve(pilot.sizes, pilot.errors)]
        for size_ratio in SIZE_RATIOS
        if round(size_ratio * pilot.sizes[-1]) in pilot.test_errors
    ]
    return pd.DataFrame(
        rows, columns=[*CurveFit._fields, "pilot", "is_noisy", "size_ratio", "actual_error"]
    )


def convert_to_errors(log_errors):
    upper, estimate, lower = np.clip(np.exp(np.minimum(log_errors, 1)) - ERROR_FLOOR, 0, 1)
    return np.array([upper, np.clip(estimate, lower, upper), lower])


def predict_case_log_errors(table, coefficients):
    curve_fit = CurveFit(*(table[field].to_numpy() for field in CurveFit._fields))
    return np.array(
        predict_log_errors(
            curve_fit, np.log(table["size_ratio"].to_numpy()), Coefficients(*coefficients)
        )
    )


def fit_coefficients(table):
    """Minimize the quantile loss on `table`, smoothed at zero to make it differentiable."""
    actual_errors, quantiles = table["actual_error"].to_numpy(), np.array(QUANTILES)[:, None]

    def compute_loss(coefficients):
        residuals = actual_errors - convert_to_errors(predict_case_log_errors(table, coefficients))
        return (
            100
            * ((quantiles - 0.5) * residuals + np.sqrt(residuals**2 + 1e-8) / 2).mean(axis=1).sum()
        )

    bounds = [(1e-3, 10)] * len(INITIAL_COEFFICIENTS)
    return Coefficients(
        *optimize.minimize(compute_loss, INITIAL_COEFFICIENTS, bounds=bounds).x.round(3).tolist()
    )


def predict_with_power_law(pilot):
    """Predict for `pilot` with a + b size^-c, weighted toward larger sizes, and a 90% interval."""

    def evaluate_power_law(x, a, b, c):
        return a + b * x**-c

    x, y, size_ratios = pilot.sizes / pilot.sizes[-1], pilot.errors, np.array(SIZE_RATIOS, float)
    weights = np.arange(1, len(x) + 1) / len(x)
    result = optimize.least_squares(
        lambda p: np.sqrt(weights) * (evaluate_power_law(x, *p) - y),
        [y[-1] / 2, y[-1] / 2 + 1e-6, 0.5],
        bounds=(0, [1, 2, 3]),
    )
    _, b, c = result.x
    variance = 2 * result.cost / (len(x) - 3)
    gradients = np.array(
        [np.ones_like(size_ratios), size_ratios**-c, -b * np.log(size_ratios) * size_ratios**-c]
    )
    leverage = np.einsum(
        "it,ij,jt->t", gradients, np.linalg.pinv(result.jac.T @ result.jac), gradients
    )
    half_width = stats.t.isf(0.05, len(x) - 3) * np.sqrt(variance * (1 + abs(leverage)))
    estimate = evaluate_power_law(size_ratios, *result.x)
    return np.clip([estimate + half_width, estimate, estimate - half_width], 0, 1)


def compute_metrics(table, errors):
    """Return the metrics of the predicted `errors` on `table`, in percentage points."""
    (upper, estimate, lower), actual_errors = errors, table["actual_error"]
    interval_distance = np.maximum(actual_errors - upper, 0) + np.maximum(lower - actual_errors, 0)
    metrics = {
        "mean miss": abs(estimate - actual_errors),
        "range holds": interval_distance == 0,
        "below low": actual_errors > upper,
        "interval score": upper - lower + 20 * interval_distance,
    }
    return 100 * pd.DataFrame(metrics)


def iter_size_estimate_ratios(pilots, coefficients):
    """Yield estimated size / actual size for each error that one of `pilots` later reached."""
    size_ratios = np.geomspace(1, 32, 200)
    for pilot in pilots:
        n = pilot.sizes[-1]
        estimate = convert_to_errors(
            predict_log_errors(
                fit_curve(pilot.sizes, pilot.errors), np.log(size_ratios), coefficients
            )
        )[1]
        for required_error in pilot.test_errors.reindex(
            np.round(n * np.array(SIZE_RATIOS))
        ).dropna():
            if required_error < pilot.errors[-1] - 0.01:
                actual_size = pilot.test_errors.index[pilot.test_errors <= required_error][0]
                yield (
                    n * size_ratios[estimate <= required_error][0] / actual_size
                    if estimate[-1] <= required_error
                    else np.nan
                )


def print_report(pilots, coefficients):
    table = build_case_table(pilots)
    metrics = compute_metrics(
        table, convert_to_errors(predict_case_log_errors(table, coefficients))
    )
    print(f"{len({pilot.data_set for pilot in pilots})} data sets, {len(pilots) // 2:,} curves")
    print(metrics.groupby([table["is_noisy"], table["size_ratio"]]).mean().round(2))
    with warnings.catch_warnings(action="ignore"):
        baseline_predictions = np.array(list(map(predict_with_power_law, pilots)))
    baseline_metrics = compute_metrics(
        table,
        baseline_predictions[table["pilot"], :, np.log2(table["size_ratio"]).astype(int) - 1].T,
    )
    combined_metrics = pd.concat({"ours": metrics, "power law": baseline_metrics})
    print(
        combined_metrics.groupby(
            [combined_metrics.index.get_level_values(0), [*table["is_noisy"]] * 2]
        )
        .mean()
        .round(2)
    )
    ratios = np.array(list(iter_size_estimate_ratios(pilots, coefficients)))
    print(
        f"`likely` is empty for {np.isnan(ratios).mean():.0%} of the goals that were reached, and"
    )
    print(f"otherwise off by a median factor of {np.exp(np.nanmedian(abs(np.log(ratios)))):.2f}")


if __name__ == "__main__":
    all_pilots, coefficients = list(iter_pilots(sys.argv[1])), FITTED_COEFFICIENTS
    if "--fit" in sys.argv:
        print(
            coefficients := fit_coefficients(
                build_case_table([pilot for pilot in all_pilots if pilot.data_set % 3])
            )
        )
    print_report([pilot for pilot in all_pilots if pilot.data_set % 3 == 0], coefficients)
