"""Invalid combinations of evaluation arguments. All data is made up."""

import numpy as np
import pytest

from pac_size import PacSizeError, score
from tests.evaluation.helpers import BOTH_MODELS, TABLE


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"metric": "f1", "id": [1, 1, 2]}, "one row for each"),
        ({"id": [1, 1, 2], "bound": "anytime"}, "binary scores"),
        ({"positive": "a"}, "Add metric"),
        ({"metric": "recall", "positive": "c"}, "no label is of this class"),
        ({"require": 0.9, "epsilon": 0.1}, "Remove epsilon"),
        ({"require": 90}, "write 90%"),
        ({"scale": "1:5"}, "range of the scores"),
        ({"scale": (5, 1)}, "increasing order"),
    ],
)
def test_incompatible_keywords_are_rejected(keywords, reason):
    with pytest.raises(PacSizeError, match=reason):
        score(list("aab"), list("aab"), **keywords)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--target label --predictions chance", "probabilities"),
        ("--target label --predictions number", "share none with the labels"),
        ("--correct label,meta", "no such column"),
        ("--predictions new", "--target"),
        ("--by label", "--predictions"),
        ("--target label --predictions label", "other than the --target"),
        ("--target label --predictions new --space pair", "two models"),
        ("--target label --predictions nwe", "Did you mean 'new'?"),
        (f"{BOTH_MODELS} --correct number", "Remove one of them"),
        (f"{BOTH_MODELS} --models 1", "every model tried counts"),
        (f"{BOTH_MODELS} --samples 50", "--samples does not apply"),
        (f"{BOTH_MODELS} --space linear", "Choose test or pair"),
        (f"{BOTH_MODELS} --space pair --bound anytime", "To stop early"),
        ("--correct number --bound mcnemar", "Add --space pair"),
        ("--correct number --delta ''", "--delta ''"),
        (f"{BOTH_MODELS} --guarantee excess", "two-sided or error"),
        (f"{BOTH_MODELS} --columns wins", "Choose from model"),
    ],
)
def test_invalid_options_are_rejected_with_reason(get_cli_error, write_scores, arguments, reason):
    table = TABLE.assign(chance=np.linspace(0, 1, 1000), number=[0, 1] * 500)
    assert reason in get_cli_error(f"{arguments} --data", write_scores(table))
