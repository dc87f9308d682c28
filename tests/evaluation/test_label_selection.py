"""Labels whose presence depends on the prediction. All rows are made up."""

import random

import pytest

from pac_size import PacSizeError, score

pytestmark = pytest.mark.filterwarnings("ignore:.*no label")


def draw_rows(flagged_fraction, other_fraction, seed=0):
    """Return labels, with None where unlabelled, and scores that flag from 0.5 upward."""
    generator = random.Random(seed)
    scores = [generator.random() for _ in range(3000)]
    labels = [
        int(generator.random() < value)
        if generator.random() < (flagged_fraction if value >= 0.5 else other_fraction)
        else None
        for value in scores
    ]
    return labels, scores


def score_recall_or_precision(labels, scores, metric, uses_threshold):
    if uses_threshold:
        return score(labels, probabilities=scores, threshold=[0.5, 0.7], metric=metric)
    return score(labels, [int(value >= 0.5) for value in scores], metric=metric, positive=1)


@pytest.mark.parametrize("uses_threshold", [False, True])
def test_recall_stops_when_flagged_rows_are_labelled_more_often(uses_threshold):
    labels, scores = draw_rows(1, 0.1)
    with pytest.raises(PacSizeError, match="depends on the prediction"):
        score_recall_or_precision(labels, scores, "recall", uses_threshold)
    row = score_recall_or_precision(labels, scores, "precision", uses_threshold)[0]
    assert row.lower < 0.75 < row.upper


@pytest.mark.parametrize("seed", range(10))
def test_sweep_accepts_sparse_random_labels_with_extreme_thresholds(seed):
    labels, scores = draw_rows(0.05, 0.05, seed)
    rows = score(labels, probabilities=scores, threshold="0.003,0.5,0.997", metric="recall")
    assert rows[1].lower < 0.75 < rows[1].upper


def test_named_summary_row_below_probabilities_is_an_error(get_cli_error, tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("y,p\n1,0.2\n0,0.4\n1,0.9\n0,0.1\nAUC,0.75\n")
    message = get_cli_error("--target y --probabilities p --positive 1 --data", path, status=1)
    assert "line 6 has the label 'AUC'" in message
