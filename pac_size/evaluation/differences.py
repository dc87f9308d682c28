"""A model's score minus a baseline's, for each example."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress
from operator import add, not_, sub
from typing import Any, NamedTuple

from pac_size.evaluation.samples import Sample, average_by_cluster, group_indices, impute_scores
from pac_size.evaluation.scored_rows import ScoredRows

_TIE_TOLERANCE = 1e-12


class Differences(NamedTuple):
    """Paired differences. Position i stands for `counts[i]` examples."""

    counts: Sequence[int]
    observed_differences: Sequence[float]
    """With the missing scores of both models at their minimum."""
    worst_case_differences: Sequence[float]
    best_case_differences: Sequence[float]
    unlabelled_discordant_fractions: Sequence[float]
    """The fraction of an example's rows that disagree and have no label. They count as 0 above."""

    @property
    def extreme_sample(self) -> Sample:
        """The differences, with missing scores and missing labels at both extremes."""
        counts, _, worst_case, best_case, fractions = self
        lower = list(map(sub, worst_case, fractions, strict=True))
        upper = list(map(add, best_case, fractions, strict=True))
        return Sample(counts, lower, lower if lower == upper else upper)


def compute_differences(baseline: ScoredRows, model: ScoredRows) -> dict[str, Differences]:
    """Return `model` minus `baseline` for each group. Both must index their examples alike."""
    old, _ = average_by_cluster(_impute_labelled(baseline), baseline.examples, baseline.groups)
    new, groups = average_by_cluster(_impute_labelled(model), model.examples, model.groups)
    observed = worst_case = best_case = _subtract(new.worst_case_scores, old.worst_case_scores)
    if any(sample.best_case_scores is not sample.worst_case_scores for sample in (old, new)):
        worst_case = _subtract(new.worst_case_scores, old.best_case_scores)
        best_case = _subtract(new.best_case_scores, old.worst_case_scores)
    fractions: Sequence[float] = [0.0] * len(observed)
    if not all(model.is_labelled):
        fractions = _compute_unlabelled_fractions(baseline, model)
    differences = Differences(new.counts, observed, worst_case, best_case, fractions)
    return {
        group: _merge_examples(differences, indices)
        for group, indices in group_indices(groups).items()
    }


def find_unlabelled_disagreements(*models: ScoredRows) -> set[int]:
    """Return the examples with unlabelled rows on which `models` differ or lack a prediction."""
    predictions_by_example: list[dict[int, list[str]]] = []
    for rows in models:
        predictions_by_example.append(defaultdict(list))
        pairs = zip(rows.examples, rows.predictions, strict=True)
        for example, prediction in compress(pairs, map(not_, rows.is_labelled)):
            predictions_by_example[-1][example].append(prediction)
    first, *others = predictions_by_example
    return {
        example
        for example, predictions in first.items()
        if "" in predictions or any(other[example] != predictions for other in others)
    }


def _subtract(minuends: Sequence[float], subtrahends: Sequence[float]) -> list[float]:
    return list(map(sub, minuends, subtrahends, strict=True))


def _compute_unlabelled_fractions(baseline: ScoredRows, model: ScoredRows) -> Sequence[float]:
    discordant = find_unlabelled_disagreements(baseline, model)
    rows = zip(model.examples, model.is_labelled, strict=True)
    flags = [float(example in discordant and not is_labelled) for example, is_labelled in rows]
    sample, _ = average_by_cluster(Sample(model.counts, flags, flags), model.examples, model.groups)
    return sample.worst_case_scores


def _impute_labelled(rows: ScoredRows) -> Sample:
    """Return the sample of `rows`, with the score 0 for each unlabelled row."""
    scores = rows.scores
    if not all(rows.is_labelled):
        pairs = zip(scores, rows.is_labelled, strict=True)
        scores = [score if is_labelled else 0.0 for score, is_labelled in pairs]
    return impute_scores(rows.counts, scores)


def _merge_examples(differences: Differences, indices: Sequence[int]) -> Differences:
    """Return the `differences` at `indices`, with equal ones merged and rounding errors removed."""
    columns: Sequence[Sequence[Any]] = differences
    if len(indices) < len(differences.counts):
        columns = [[column[index] for index in indices] for column in columns]
    frequencies = Counter(zip(*columns, strict=True))
    counts = [row[0] * frequency for row, frequency in frequencies.items()]
    _, *value_columns = zip(*frequencies, strict=True)
    cleaned = ([x if abs(x) > _TIE_TOLERANCE else 0.0 for x in values] for values in value_columns)
    return Differences(counts, *cleaned)
