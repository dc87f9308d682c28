"""Macro and micro averages, and balanced accuracy. All data is made up."""

import json
import math
from collections import Counter
from itertools import combinations_with_replacement, product
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from pac_size import compare, score
from pac_size.core.stats.stratified import StratifiedSample
from pac_size.exceptions import AssumptionError, InvalidDataError
from tests.evaluation.helpers import assert_error, parse_rows, write_table

SUBJECT_COUNTS = [(450, 500), (96, 120), (150, 200), (63, 90), (15, 30), (37, 60)]
SCORES = [int(index < count) for count, size in SUBJECT_COUNTS for index in range(size)]
GROUPS = [f"g{size}" for _, size in SUBJECT_COUNTS for _ in range(size)]
TABLE = {"ok": SCORES, "subject": GROUPS}
MACRO_OPTIONS = "--correct ok --by subject --average macro"


def get_interval(rows, column="value"):
    [row] = rows
    return tuple(float(row[name]) for name in ("lower", column, "upper"))


def approximate(expected):
    return pytest.approx(expected, abs=3e-6)


def generate_classes(seed, class_count, size):
    generator = np.random.default_rng(seed)
    labels = generator.choice(class_count, size, p=generator.dirichlet([2] * class_count))
    guesses = generator.integers(1, class_count + 1, size)
    return labels, np.where(generator.random(size) < 0.7, labels, guesses)


def test_macro_mean_matches_reference_values(run_table):
    # The reference bounds minimize the formula of docs/bounds.md: 0.6503766 and 0.7693388.
    expected = (0.650376, 0.711111, 0.769339)
    assert get_interval(parse_rows(run_table(TABLE, MACRO_OPTIONS))) == expected
    assert get_interval(score(correct=SCORES, by=GROUPS, average="macro")) == expected


def test_balanced_accuracy_matches_reference_values():
    labels, predictions = [1] * 156 + [0] * 844, [1] * 81 + [0] * 75 + [1] * 22 + [0] * 822
    expected = (0.690260, 0.746582, 0.800482)  # From 0.6902602 and 0.8004813, as above.
    assert get_interval(score(labels, predictions, metric="balanced-accuracy")) == expected
    assert get_interval(score(labels, predictions, metric="recall", average="macro")) == expected


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("seed", range(8))
def test_values_match_scikit_learn(seed):
    labels, predictions = generate_classes(seed, 3 + 2 * seed, 60)
    options = {"average": "macro", "zero_division": 0}
    for name, expected in {
        "balanced-accuracy": metrics.balanced_accuracy_score(labels, predictions),
        "recall": metrics.recall_score(labels, predictions, labels=np.unique(labels), **options),
        "precision": metrics.precision_score(labels, predictions, **options),
        "f1": metrics.f1_score(labels, predictions, **options),
    }.items():
        lower, value, upper = get_interval(score(labels, predictions, metric=name, average="macro"))
        assert lower < value == approximate(expected)
        assert value < upper


@pytest.mark.parametrize(("class_count", "tolerance"), [(4, 3e-6), (500, 1e-3)])
def test_macro_f1_bounds_match_scipy(class_count, tolerance):
    labels, predictions = generate_classes(1, class_count, 50 * class_count)
    matrix = metrics.confusion_matrix(labels, predictions)
    hits = matrix.diagonal()
    totals = matrix.sum(axis=0) + matrix.sum(axis=1) - hits
    alphas = 0.025 * totals / (2 * len(labels))
    lower = np.nan_to_num(stats.beta.ppf(alphas, hits, totals - hits + 1), nan=0)
    upper = np.nan_to_num(stats.beta.isf(alphas, hits + 1, totals - hits), nan=1)
    actual = get_interval(score(labels, predictions, metric="f1", average="macro"))
    assert 0 <= np.mean(2 * lower / (1 + lower)) - actual[0] < tolerance
    assert 0 <= actual[2] - np.mean(2 * upper / (1 + upper)) < tolerance


@pytest.mark.parametrize("metric", ["precision", "f1", "balanced-accuracy"])
@pytest.mark.parametrize(("class_count", "size"), [(2, 10), (3, 3)])
def test_coverage_by_enumeration_of_confusion_matrices(metric, class_count, size):
    cells, names = [*product(range(class_count), repeat=2)], np.array(["cat", "dog", "fox"])
    counts, intervals, is_listed = [], [], []
    for rows in combinations_with_replacement(cells, size):
        labels, predictions = np.transpose(rows)
        if {*labels}.isdisjoint(predictions):  # This input is rejected, so it has no interval.
            continue
        options = {"metric": metric, "average": "macro", "delta": 0.4}
        intervals.append(get_interval(score(names[labels], names[predictions], **options)))
        counts.append([rows.count(cell) for cell in cells])
        listed = {*labels} if metric == "balanced-accuracy" else {*labels, *predictions}
        is_listed.append([index in listed for index in range(class_count)])
    (lower, _, upper), is_listed = np.transpose(intervals), np.array(is_listed)
    failure_rates = []
    for probabilities in np.random.default_rng(0).dirichlet([0.4] * len(cells), 400):
        matrix = probabilities.reshape(class_count, class_count)
        labelled, predicted = matrix.sum(axis=1), matrix.sum(axis=0)
        totals = {"precision": predicted, "f1": (labelled + predicted) / 2}.get(metric, labelled)
        true_means = is_listed @ (matrix.diagonal() / totals) / is_listed.sum(axis=1)
        masses = stats.multinomial.pmf(counts, size, probabilities)
        failure_rates += masses[lower > true_means].sum(), masses[upper < true_means].sum()
    assert 0.01 < max(failure_rates) <= 0.2


def test_unpredicted_class_takes_its_worst_case_in_macro_precision():
    rows = score(["cat"] * 30 + ["dog"] * 10, ["cat"] * 40, metric="precision", average="macro")
    lower, upper = stats.binomtest(30, 40).proportion_ci()
    assert get_interval(rows) == approximate((lower / 2, 0.375, upper / 2 + 0.5))


@pytest.mark.parametrize("metric", ["precision", "f1"])
def test_missing_prediction_is_rejected(metric):
    with pytest.raises(InvalidDataError, match="missing in 1"):
        score([0, 1, 1, 0], [0, 1, None, 1], metric=metric, average="macro")


def test_balanced_accuracy_uses_the_classes_of_each_group():
    labels, groups = [0, 1, 2] * 10 + [0, 1] * 10, ["a"] * 30 + ["b"] * 20
    balanced, recall = (
        score(labels, labels, by=groups, metric=metric, average="macro")
        for metric in ("balanced-accuracy", "recall")
    )
    assert [float(row.value) for row in (*balanced, *recall)] == approximate([1, 1, 1, 2 / 3])
    assert float(balanced[1].lower) == approximate((0.05 / 4) ** (1 / 20))


@pytest.mark.parametrize("metric", ["balanced-accuracy", "recall"])
def test_ids_are_averaged_unless_they_have_several_classes(metric):
    labels, predictions = (column.tolist() for column in generate_classes(0, 3, 40))
    options = {"metric": metric, "average": "macro"}
    repeated = score(labels * 2, predictions * 2, id=[*range(40)] * 2, **options)
    assert get_interval(repeated) == get_interval(score(labels, predictions, **options))
    with pytest.raises(AssumptionError, match="several classes"):
        score(labels, predictions, id=[*range(20)] * 2, **options)


@pytest.mark.filterwarnings("ignore:.*missing:UserWarning")
def test_missing_scores_take_both_extremes():
    missing, worst_case, best_case = (
        get_interval(score(correct=[*SCORES[:-5], *[value] * 5], by=GROUPS, average="macro"))
        for value in (None, 0, 1)
    )
    assert missing == (*worst_case[:2], best_case[2])


def test_loss_is_reflected_and_scaled():
    losses = [10 - 10 * value for value in SCORES]
    rows = score(loss=losses, by=GROUPS, average="macro", scale="0:10")
    assert get_interval(rows) == pytest.approx((2.30661, 2.88889, 3.49624), abs=2e-5)


@pytest.mark.parametrize(("require", "is_certified"), [("65%", True), ("70%", False)])
def test_requirement_is_tested_on_the_macro_mean(run_table, require, is_certified):
    result = run_table(TABLE, f"{MACRO_OPTIONS} --require {require}")
    assert (result.exit_code == 0) == is_certified
    lower = StratifiedSample(Counter(GROUPS).values()).compute_lower_bound(32 / 45, math.log(0.05))
    assert get_interval(parse_rows(result, result.exit_code)) == approximate((lower, 32 / 45, 1))


def test_micro_average_and_one_group_give_the_plain_interval():
    lower, upper = stats.binomtest(811, 1000).proportion_ci()
    for groups, average in ((GROUPS, "micro"), (["a"] * 1000, "macro")):
        rows = score(correct=SCORES, by=groups, average=average)
        assert get_interval(rows) == approximate((lower, 0.811, upper))


@pytest.mark.parametrize("average", ["macro", "micro"])
@pytest.mark.parametrize("models", ["old", "old,new --space pair"])
def test_id_in_two_groups_is_rejected(run_table, average, models):
    table = {"q": [1, 2, 3] * 2, "language": [*"aaabbb"], "old": [1, 0] * 3, "new": [1] * 6}
    options = f"--correct {models} --by language --average {average}"
    assert_error(run_table(table, f"{options} --id q"), "independent groups")
    [row] = parse_rows(run_table(table, f"{options} --id q,language"))
    assert row["samples"] == "6"


@pytest.mark.filterwarnings("ignore:.*missing:UserWarning")
@pytest.mark.parametrize("missing_count", [0, 20])
def test_macro_difference_subtracts_the_bounds_of_its_parts(missing_count):
    old, new = np.random.default_rng(0).random((2, 300)) ** [[2], [1]]
    groups, is_missing = ["a"] * 250 + ["b"] * 50, np.arange(300) < missing_count
    strata, log_alpha = StratifiedSample([250, 50]), math.log(0.05 / 4)

    def compute_mean(values):
        return float(values[:250].mean() + values[250:].mean()) / 2

    def compute_lower_bound(differences):
        gain, loss = (compute_mean(np.maximum(sign * differences, 0)) for sign in (1, -1))
        return strata.compute_lower_bound(gain, log_alpha) - strata.compute_upper_bound(
            loss, log_alpha
        )

    worst_case, best_case = (np.where(is_missing, value, new) - old for value in (0, 1))
    columns = {"old": old, "new": np.where(is_missing, None, new)}
    assert get_interval(compare(correct=columns, by=groups, average="macro"), "difference") == (
        approximate(
            (
                compute_lower_bound(worst_case),
                compute_mean(worst_case),
                -compute_lower_bound(-best_case),
            )
        )
    )


def test_macro_difference_covers_groups_with_opposite_effects():
    generator, sizes = np.random.default_rng(0), [8, 150]
    groups, means = np.repeat(["a", "b"], sizes), np.repeat([[0.9, 0.2], [0.3, 0.7]], sizes, axis=1)
    covered = Counter()
    for _, average in product(range(60), ("macro", "micro")):
        old, new = generator.binomial(1, means)
        [row] = compare(correct={"old": old, "new": new}, by=groups, average=average)
        covered[average] += row.lower <= -0.05 <= row.upper
    assert covered["macro"] >= 57
    assert covered["micro"] < 10


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_long_table_and_joined_files_match_columns(run_cli, average):
    old, ids = SCORES[::-1], [*range(1000)]
    rows = compare(correct={"old": old, "new": SCORES}, by=GROUPS, average=average)
    files = [
        write_table(f"{name}.csv", q=ids, subject=GROUPS, ok=values)
        for name, values in (("old", old), ("new", SCORES))
    ]
    models = ["old"] * 1000 + ["new"] * 1000
    long_table = write_table("long.csv", q=ids * 2, subject=GROUPS * 2, ok=old + SCORES, m=models)
    options = f"--correct ok --id q --by subject --average {average} --space pair"
    for source in (" ".join(files), f"{long_table} --model-column m --baseline old"):
        actual = parse_rows(run_cli(f"{source} {options}"))
        assert get_interval(actual, "difference") == get_interval(rows, "difference")


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_log_averages_tasks_within_each_filter(run_cli, average):
    Path("logs").mkdir()
    sizes, counts = {"sums": 40, "law": 10}, {"strict": (30, 2), "flexible": (36, 5)}
    for task_index, (task, size) in enumerate(sizes.items()):
        records = [
            {
                "doc_id": index,
                "doc": {"question": f"{task} {index}"},
                "target": "1",
                "arguments": {},
                "resps": [["1"]],
                "filtered_resps": ["1"],
                "filter": name,
                "metrics": ["exact_match"],
                "exact_match": float(index < counts[name][task_index]),
            }
            for name, index in product(counts, range(size))
        ]
        path = Path(f"logs/samples_{task}_2027-01-05T10-00-00.000001.jsonl")
        path.write_text("\n".join(map(json.dumps, records)))
    rows = parse_rows(run_cli(f"--data logs --average {average}"))
    assert [(row["group"], row["samples"]) for row in rows] == [
        ("flexible", "50"),
        ("strict", "50"),
    ]
    for row in rows:
        pairs = zip(counts[row["group"]], sizes.values(), strict=True)
        scores = [int(index < count) for count, size in pairs for index in range(size)]
        expected = score(correct=scores, by=["a"] * 40 + ["b"] * 10, average=average, delta=0.025)
        assert get_interval([row]) == get_interval(expected)


@pytest.mark.parametrize("metric", ["recall", "precision", "f1"])
def test_tiny_delta_widens_the_interval(metric):
    labels, predictions = generate_classes(0, 3, 300)
    wide, narrow = (
        get_interval(score(labels, predictions, metric=metric, average="macro", delta=delta))
        for delta in ("1e-1000", 0.05)
    )
    assert 0 <= wide[0] < narrow[0] < narrow[2] < wide[2] <= 1
