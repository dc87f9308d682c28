"""The ways of counting rows that large inputs use, against a direct count."""

import math
import random
from collections import Counter

import pytest

from pac_size.readers.engine import create_table
from pac_size.readers.sql_store import SqlStore
from pac_size.tables.store import MemoryStore
from tests.evaluation.helpers import parse_rows

ROW_COUNT = 70_000


def expand_counts(value_counts):
    totals = Counter()
    for *row, count in zip(*value_counts.columns, value_counts.counts, strict=True):
        totals[tuple(row)] += count
    return totals


@pytest.mark.parametrize(("period", "expected_length"), [(5000, 5000), (69_000, ROW_COUNT)])
def test_engine_merges_rows_only_if_many_repeat(period, expected_length):
    first = [f"a{index % period}" for index in range(ROW_COUNT)]
    second = ["" if index % 2 else "b" for index in range(ROW_COUNT)]
    result = SqlStore(create_table({0: first, 1: second}), [0, 1], str).count_rows([1, 0])
    assert len(result.counts) == expected_length
    assert expand_counts(result) == Counter(zip(second, first, strict=True))


@pytest.mark.parametrize(("period", "expected_length"), [(5000, 5000), (69_001, ROW_COUNT)])
def test_memory_store_merges_floats_only_if_many_repeat(period, expected_length):
    values = [index % period / period for index in range(ROW_COUNT)]
    result = MemoryStore({0: values}).count_rows([0])
    assert len(result.counts) == expected_length
    assert expand_counts(result) == Counter(zip(values, strict=True))


def test_unmerged_scores_keep_repeats_and_missing_values(run_table):
    generator = random.Random(1)
    scores = [*(generator.random() for _ in range(ROW_COUNT)), *[0.5, None] * 100, 1.0]
    [row] = parse_rows(run_table({"ok": scores, "n": 1}, "--correct ok"))
    assert int(row["samples"]) == len(scores)
    expected = len(scores) - math.fsum(filter(None, scores))
    assert float(row["errors"]) == pytest.approx(expected, abs=2e-6)


def test_models_that_share_a_scan_keep_their_own_errors(run_table):
    generator = random.Random(2)
    labels = generator.choices("abc", k=500)
    models = {f"m{index}": generator.choices("abc", k=500) for index in range(7)}
    result = run_table({"y": labels, **models}, f"--target y --predictions {','.join(models)}")
    assert [(row["model"], int(row["errors"])) for row in parse_rows(result)] == [
        (name, sum(map(str.__ne__, labels, values, strict=True))) for name, values in models.items()
    ]
