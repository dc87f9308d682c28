"""Invariants that every registered metric must satisfy. All data is made up."""

import random
from decimal import Decimal

import pytest

from pac_size import score
from pac_size.evaluation.metrics import METRIC_NAMES, get_metric

ROW_COUNT = 90
SEED_TOLERANCE = Decimal("0.02")
CLASSES = ("cat", "dog", "fox")
# The new names sort in the reverse order.
NEW_CLASS_NAMES = {"cat": "zebra", "dog": "yak", "fox": "emu"}
# The keyword of `score` that holds the model's output, for each kind of metric input.
OUTPUT_KEYWORDS = {
    "labels": "predictions",
    "scores": "correct",
    "losses": "loss",
    "probabilities": "probabilities",
}

pytestmark = pytest.mark.parametrize("metric_name", METRIC_NAMES)


@pytest.fixture(params=[0.3, 0.8, 1], ids="quality={}".format)
def columns(request, metric_name):
    """Return the data keywords of `score`, for a model that is correct at the given rate."""
    generator, input_kind = random.Random(0), get_metric(metric_name).input
    is_correct = [generator.random() < request.param for _ in range(ROW_COUNT)]
    if input_kind in ("scores", "losses"):
        values = [1 if correct else generator.choice([0, 0.25, 0.5]) for correct in is_correct]
        if input_kind == "losses":
            return {"loss": [1 - value for value in values]}
        return {"correct": values}
    classes = CLASSES if input_kind == "labels" else CLASSES[:2]
    labels = generator.choices(classes, k=ROW_COUNT)
    outputs = [
        label if correct else generator.choice([name for name in classes if name != label])
        for label, correct in zip(labels, is_correct, strict=True)
    ]
    if input_kind == "probabilities":
        outputs = [(generator.random() + (output == CLASSES[0])) / 2 for output in outputs]
    return {"labels": labels, OUTPUT_KEYWORDS[input_kind]: outputs}


def compute_intervals(metric_name, columns, positive=CLASSES[0], **options):
    """Return (lower, value, upper) of each row, keyed by class if the metric is per class."""
    metric = get_metric(metric_name)
    if metric.input == "probabilities":
        options["positive"] = positive
    rows = score(**columns, metric=metric_name, **options)
    intervals = {
        row["class"] if metric.is_per_class else None: (row.lower, row.value, row.upper)
        for row in rows
    }
    assert len(intervals) == len(rows) > 0
    return intervals


def assert_intervals_contain(outer_intervals, inner_intervals, tolerance=0):
    assert outer_intervals.keys() == inner_intervals.keys()
    for class_name, (outer_lower, _, outer_upper) in outer_intervals.items():
        inner_lower, _, inner_upper = inner_intervals[class_name]
        assert outer_lower - tolerance <= inner_lower <= inner_upper, class_name
        assert inner_upper <= outer_upper + tolerance, class_name


def test_interval_contains_value(metric_name, columns):
    for lower, value, upper in compute_intervals(metric_name, columns).values():
        assert lower <= value <= upper
        assert lower < upper


def test_interval_is_unchanged_when_rows_are_shuffled(metric_name, columns):
    indices = random.Random(1).sample(range(ROW_COUNT), ROW_COUNT)
    shuffled = {name: [values[index] for index in indices] for name, values in columns.items()}
    assert compute_intervals(metric_name, shuffled) == compute_intervals(metric_name, columns)


def test_interval_is_unchanged_when_classes_are_renamed(metric_name, columns):
    if "labels" not in columns:
        pytest.skip("the input of this metric has no classes")
    renamed = {
        name: [NEW_CLASS_NAMES.get(value, value) for value in values]
        for name, values in columns.items()
    }
    expected = {
        NEW_CLASS_NAMES.get(class_name): interval
        for class_name, interval in compute_intervals(metric_name, columns).items()
    }
    assert compute_intervals(metric_name, renamed, NEW_CLASS_NAMES[CLASSES[0]]) == expected


@pytest.mark.filterwarnings("ignore:.*(missing|no score):UserWarning")
@pytest.mark.parametrize("missing_count", [1, 20])
def test_interval_widens_when_outputs_are_missing(metric_name, columns, missing_count):
    keyword = OUTPUT_KEYWORDS[get_metric(metric_name).input]
    incomplete = {**columns, keyword: [None] * missing_count + columns[keyword][missing_count:]}
    actual, complete = (compute_intervals(metric_name, data) for data in (incomplete, columns))
    # The shuffles of the AUC are seeded by the data, so a missing score also changes the seed.
    is_reseeded = keyword == "probabilities" and missing_count == 1
    assert_intervals_contain(actual, complete, SEED_TOLERANCE if is_reseeded else 0)
    assert actual != complete
    assert all(lower <= value <= upper for lower, value, upper in actual.values())


def test_interval_widens_when_delta_decreases(metric_name, columns):
    wide, narrow = (compute_intervals(metric_name, columns, delta=delta) for delta in (0.01, 0.2))
    assert_intervals_contain(wide, narrow)
    assert wide != narrow
