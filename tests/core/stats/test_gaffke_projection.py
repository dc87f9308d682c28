"""The projection from a pilot, against closed forms and SciPy's beta quantile."""

import math
import random

import pytest
from scipy import stats

from pac_size.core.numerics.gamma_sums import estimate_log_probability_above_zero
from pac_size.core.stats.projection import project_gaffke_sample_size


def project_size(values, counts, required_mean, log_alpha=-3.0, power=0.8, min_score=0):
    return project_gaffke_sample_size(
        values,
        counts,
        min_score=min_score,
        required_mean=required_mean,
        log_significance_level=log_alpha,
        power=power,
    )


@pytest.mark.parametrize("power", [0.5, 0.8, 0.99])
@pytest.mark.parametrize(("successes", "required_mean"), [(37, 0.3), (91, 0.9), (99, 0.9)])
def test_two_values_match_beta_quantile_with_fractional_counts(successes, required_mean, power):
    mean = successes / 100

    def compute_margin(size):
        lower = stats.beta.ppf(math.exp(-3), size * mean, size * (1 - mean) + 1)
        return lower - stats.norm.ppf(power) * math.sqrt(mean * (1 - mean) / size) - required_mean

    size = project_size([1, 0], [successes, 100 - successes], required_mean, power=power)
    assert compute_margin(size - 1) < 0 <= compute_margin(size)


@pytest.mark.parametrize("log_alpha", [-3.0, -2302.6])
@pytest.mark.parametrize(("value", "min_score"), [(1, 0), (0.5, 0), (0, -1)])
def test_constant_scores_match_closed_form(value, min_score, log_alpha):
    expected = math.ceil(log_alpha / math.log1p(-1e-4 / (value - min_score)))
    assert project_size([value], [7], value - 1e-4, log_alpha, min_score=min_score) == expected


def test_size_depends_only_on_proportions():
    generator = random.Random(0)
    values = [generator.random() for _ in range(500)]
    assert project_size(values, [1] * 500, 0.45) == project_size(values, [9] * 500, 0.45) > 100


@pytest.mark.parametrize("required_mean", [0.6, 0.5, 0.5 - 1e-7])
def test_unreachable_mean_has_no_size(required_mean):
    assert project_size([0.25, 0.75], [1, 1], required_mean) is None


@pytest.mark.parametrize(("positive_shape", "negative_shape"), [(1, 7.3), (2.5, 9.1), (40.2, 70.7)])
def test_real_shapes_match_beta_tail(positive_shape, negative_shape):
    expected = stats.beta.logsf(0.4, positive_shape, negative_shape)
    terms = [(0.6, positive_shape), (-0.4, negative_shape)]
    assert estimate_log_probability_above_zero(terms) == pytest.approx(expected, abs=1e-4)
