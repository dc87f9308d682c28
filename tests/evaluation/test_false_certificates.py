"""False goals are certified with probability at most delta, by simulation and enumeration."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy import stats

from pac_size import PacSizeError, compare, score

DELTA = 0.05
TRIAL_COUNT = 200
# A method whose false certification rate is DELTA exceeds this count with probability below 0.01.
MAX_FALSE_CERTIFICATES = stats.binom.isf(0.01, TRIAL_COUNT, DELTA)


def test_false_goal_is_rarely_certified_with_repeated_items():
    generator, ids = np.random.default_rng(0), np.repeat(range(50), 10)
    clustered_count = unclustered_count = true_goal_count = 0
    for _ in range(TRIAL_COUNT):
        # The true accuracy is the mean of Beta(0.4, 0.1), which is 0.8.
        scores = generator.binomial(1, generator.beta(0.4, 0.1, 50)[ids])
        [row] = score(correct=scores, id=ids, require=0.801, delta=DELTA)
        clustered_count += row.certified
        true_goal_count += row.lower >= 0.6
        unclustered_count += score(correct=scores, require=0.801, delta=DELTA)[0].certified
    assert clustered_count <= MAX_FALSE_CERTIFICATES < unclustered_count
    assert true_goal_count > 0.8 * TRIAL_COUNT


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_false_goal_is_rarely_certified_with_unlabelled_agreements():
    # The true difference is 0.08 - 0.02 = 0.06 overall, and 0.08 / 0.98 within class a.
    outcomes = [(None, "a", "a"), ("a", "b", "a"), ("b", "b", "a")]
    generator = np.random.default_rng(0)
    false_goal_count = true_goal_count = 0
    for _ in range(TRIAL_COUNT):
        indices = generator.choice(3, 400, p=[0.9, 0.08, 0.02])
        labels, old, new = zip(*(outcomes[index] for index in indices), strict=True)
        models = {"old": old, "new": new}
        [row] = compare(labels, models, require=0.0601, delta=DELTA)
        false_goal_count += row.certified
        true_goal_count += row.lower >= 0
        with pytest.raises(PacSizeError):
            compare(labels, models, by=labels, require=0.2, delta=DELTA)
    assert false_goal_count <= MAX_FALSE_CERTIFICATES
    assert true_goal_count > 0.8 * TRIAL_COUNT


@pytest.mark.parametrize("delta", [0.05, 0.3])
@pytest.mark.parametrize("sample_size", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("class_count", [2, 3])
def test_f1_intervals_have_simultaneous_coverage_on_small_samples(class_count, sample_size, delta):
    classes = ["cat", "dog", "fox"][:class_count]
    outcomes = list(product(classes, repeat=2))
    generator = np.random.default_rng(0)
    distributions = np.vstack(
        [generator.dirichlet([alpha] * len(outcomes), 500) for alpha in (0.1, 0.5, 2)]
    )
    confusion = distributions.reshape(-1, class_count, class_count)
    true_f1 = 2 * confusion.diagonal(axis1=1, axis2=2) / (confusion.sum(1) + confusion.sum(2))
    noncoverage = np.zeros(len(distributions))
    for sample in combinations_with_replacement(range(len(outcomes)), sample_size):
        labels, predictions = zip(*(outcomes[index] for index in sample), strict=True)
        try:
            rows = score(labels, predictions, metric="f1", delta=delta)
        except PacSizeError:
            assert set(labels).isdisjoint(predictions)
            continue
        is_uncovered = np.zeros(len(distributions), bool)
        for row in rows:
            truth = true_f1[:, classes.index(row["class"])]
            is_uncovered |= (truth < row["lower"]) | (truth > row["upper"])
        counts = np.bincount(sample, minlength=len(outcomes))
        noncoverage += is_uncovered * stats.multinomial.pmf(counts, sample_size, distributions)
    assert 0 < noncoverage.max() <= delta
