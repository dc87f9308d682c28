"""The size of a new test, projected from a pilot that is not certified."""

import random

import pytest

import pac_size
from tests.evaluation.helpers import MIXED_SCORES, parse_csv

BINARY_SCORES = [1] * 93 + [0] * 7
COLUMNS = "--columns projected_samples"
BINARY_PAIR = {"old": [0] * 6 + [1] * 94, "new": [1] * 6 + [0] * 4 + [1] * 90}


def get_projection(scores, **options):
    [result] = pac_size.score(correct=scores, **options)
    return result.projected_samples


def test_binary_mean_uses_exact_plan(run_table, get_cli_stdout):
    [plan] = parse_csv(get_cli_stdout("--space test --require 90% --expected-error 7% --power 0.9"))
    result = run_table({"ok": BINARY_SCORES}, f"--correct ok --require 90% --power 0.9 {COLUMNS}")
    assert (result.exit_code, result.stdout.split()[-1]) == (3, plan["samples"])
    assert f"about {int(plan['samples']):,} similar examples" in result.stderr


def test_binary_pair_uses_exact_plan(run_table, get_cli_stdout):
    [plan] = parse_csv(get_cli_stdout("--space pair --disagreement 10% --epsilon 2% --require -1%"))
    result = run_table(BINARY_PAIR, f"--correct old,new --space pair --require -1% {COLUMNS}")
    assert (result.exit_code, result.stdout.split()[-1]) == (3, plan["samples"])


def test_partial_scores_pass_at_about_the_required_power():
    generator, size = random.Random(0), get_projection(MIXED_SCORES, require=0.64)
    results = [
        pac_size.score(correct=generator.choices(MIXED_SCORES, k=size), require=0.64)[0]
        for _ in range(300)
    ]
    assert 0.73 < sum(result.certified for result in results) / 300 < 0.87


@pytest.mark.parametrize("require", [-0.01, 0.005])
def test_partial_differences_pass_at_about_the_required_power(require):
    generator = random.Random(0)
    pilot = [0.25] * 8 + [0.5] * 20 + [0.75] * 13

    def compare_scores(scores):
        models = {"old": [0.5] * len(scores), "new": scores}
        return pac_size.compare(correct=models, require=require)[0]

    size = compare_scores(pilot).projected_samples
    results = [compare_scores(generator.choices(pilot, k=size)) for _ in range(300)]
    assert 0.73 < sum(result.certified for result in results) / 300 < 0.87


def test_scale_and_loss_give_the_same_size():
    expected = get_projection(MIXED_SCORES, require=0.64)
    scaled = [10 * score for score in MIXED_SCORES]
    assert get_projection(scaled, require=6.4, scale="0:10") == expected
    [loss] = pac_size.score(loss=[10 - score for score in scaled], require=3.6, scale="0:10")
    assert loss.projected_samples == expected


def test_paired_requirement_is_in_units_of_the_scale():
    scaled = {name: [10 * score for score in scores] for name, scores in BINARY_PAIR.items()}
    [result] = pac_size.compare(correct=scaled, require=-0.1, scale="0:10")
    [expected] = pac_size.compare(correct=BINARY_PAIR, require=-0.01)
    assert result.projected_samples == expected.projected_samples > 100


def test_groups_share_delta():
    results = pac_size.score(correct=MIXED_SCORES * 2, by=["a"] * 41 + ["b"] * 41, require=0.64)
    expected = get_projection(MIXED_SCORES, require=0.64, delta=0.025)
    assert [result.projected_samples for result in results] == [expected] * 2
    assert expected > get_projection(MIXED_SCORES, require=0.64)


def test_missing_scores_take_their_worst_case():
    expected = get_projection(BINARY_SCORES, require=0.9)
    with pytest.warns(UserWarning, match="worst-case"):
        assert get_projection([1] * 93 + [None] * 7, require=0.9) == expected > 100


@pytest.mark.parametrize(
    "options",
    [
        {"require": 0.5},
        {"require": 0.93},
        {"require": 0.95},
        {"require": 0.9299999},
        {"require": 0.9, "population": 5000},
        {"require": 0.9, "bound": "anytime"},
    ],
)
def test_no_projection(options):
    assert get_projection(BINARY_SCORES, **options) is None


def test_tiny_delta_is_projected():
    assert 10**5 < get_projection(BINARY_SCORES, require=0.9, delta="1e-1000") < 10**6
