"""Intervals from a judge's scores on every example, corrected by reference labels on a few."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import compress, product
from typing import Any, NamedTuple

from pac_size.core.numerics.digits import RoundedDecimal, format_percentage
from pac_size.core.problems.problem import Row
from pac_size.core.stats import judge
from pac_size.core.stats.selection import SELECTION_TEST_LEVEL, compute_selection_p_value
from pac_size.evaluation.intervals import (
    SignificanceLevel,
    compute_gaffke_interval,
    estimate_mean,
    round_mean,
)
from pac_size.evaluation.results import (
    ConfidenceInterval,
    Estimate,
    EvaluationContext,
    EvaluationResult,
    IntervalMethod,
    PairCounts,
    get_difference_cells,
    get_estimate_cells,
    get_key_cells,
)
from pac_size.evaluation.samples import Sample, average_by_cluster, group_indices
from pac_size.evaluation.scored_dataset import ScoredDataset
from pac_size.evaluation.scored_rows import ScoredRows, get_sort_key, sum_counts_by_key
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.exceptions import AssumptionError
from pac_size.messages import quote_value
lazy from pac_size.evaluation.compare import list_pairs

_METHOD = IntervalMethod(judge.STATEMENT, judge.SOURCE)
_MISSING_JUDGE_SCORE = 0.5


class _Examples(NamedTuple):
    """Independent examples with scores from 0 to 1. Position i stands for `counts[i]` of them."""

    counts: Sequence[int]
    is_labelled: Sequence[bool]
    reference_scores: Sequence[float]
    """0 for an unlabelled example."""
    judge_scores: Sequence[float]
    lacks_judge_score: Sequence[bool]

    def select_examples(self, indices: Sequence[int]) -> _Examples:
        """Return the examples at `indices`, which must be distinct."""
        if len(indices) == len(self.counts):
            return self
        columns: Sequence[Sequence[Any]] = self
        return _Examples._make([column[index] for index in indices] for column in columns)

    def select_labelled(self) -> _Examples:
        """Return the examples that have a reference score."""
        return self.select_examples(list(compress(range(len(self.counts)), self.is_labelled)))


class _JudgedGroup(NamedTuple):
    """The examples of one result row."""

    models: tuple[str, ...]
    """One model, or a baseline and a model."""
    group: str
    examples: _Examples
    """For a pair, each score is (1 + the difference) / 2."""
    sample: judge.JudgedSample
    selection_p_values: Sequence[float]

    @property
    def name(self) -> str:
        """The models and the group, for a message."""
        models = " minus ".join(map(quote_value, reversed(self.models)))
        return f"{models} in group {quote_value(self.group)}" if self.group else models


class _LazyNotes(Sequence[str]):
    """Notes that are computed on first use, because each row's need a second interval."""

    def __init__(self, describe_row: Callable[[], Iterator[str]]) -> None:
        self._describe_row = describe_row

    @cached_property
    def _notes(self) -> tuple[str, ...]:
        return tuple(self._describe_row())

    def __getitem__(self, index: Any) -> Any:
        return self._notes[index]

    def __len__(self) -> int:
        return len(self._notes)


def evaluate_judged_models(
    dataset: ScoredDataset, context: EvaluationContext
) -> Iterator[EvaluationResult]:
    """Yield a row for each model or pair of `dataset` in each group, as `context` asks."""
    settings = context.settings
    subjects: Sequence[tuple[str, ...]] = [(model,) for model in dataset.models]
    if settings.is_paired:
        subjects, subject_count = list_pairs(dataset, settings)
    else:
        subject_count = settings.count_models_tried(len(subjects))
    groups_by_subject = [_split_groups(dataset, models) for models in subjects]
    all_groups = [group for groups in groups_by_subject for group in groups]
    _check_random_selection(all_groups)
    interval_count = len(all_groups) * len(settings.metric)
    for groups in groups_by_subject:
        level = SignificanceLevel(settings, subject_count * len(settings.metric) * len(groups))
        for metric, group in product(settings.metric, groups):
            estimate = _estimate_group(group, level, interval_count)
            cells = _get_cells(group, metric, estimate, settings)
            notes = _LazyNotes(partial(_describe_judge, group, estimate, level))
            yield EvaluationResult(
                cells, level.comparison_count, estimate.interval.method, context, notes=notes
            )


def _split_groups(dataset: ScoredDataset, models: tuple[str, ...]) -> list[_JudgedGroup]:
    """Return the examples of each group, for one of `models` or for the difference of two."""
    judges = [dataset.judges[model] for model in models]
    aligned = dataset.align_models(*models, *judges)
    if models[1:] and dataset.roles.model_column is not None:  # Omit other models' items.
        items = set(dataset.align_pair(*judges)[0].examples)
        aligned = [rows.select_rows([e in items for e in rows.examples]) for rows in aligned]
    parts, group_columns = zip(
        *map(_average_rows, models, aligned[: len(models)], aligned[len(models) :], strict=True),
        strict=True,
    )
    if models[1:]:
        parts += (_subtract_examples(models, *parts),)
    indices_by_group, groups = group_indices(group_columns[-1]), []
    for group in sorted(indices_by_group, key=get_sort_key):
        selected = [part.select_examples(indices_by_group[group]) for part in parts]
        samples = list(map(_count_scores, selected))
        p_values = [*map(_test_judge_levels, samples), *_test_missing_scores(selected[-1])]
        groups.append(_JudgedGroup(models, group, selected[-1], samples[-1], p_values))
    return groups


def _average_rows(
    model: str, reference_rows: ScoredRows, judge_rows: ScoredRows
) -> tuple[_Examples, Sequence[str]]:
    """Return the examples of `model`, each the mean of its rows, and their groups."""
    scores = reference_rows.scores
    (counts, labelled_fractions, reference_scores), groups = average_by_cluster(
        Sample(reference_rows.counts, [x is not None for x in scores], [x or 0.0 for x in scores]),
        reference_rows.examples,
        reference_rows.groups,
    )
    if not {0, 1}.issuperset(labelled_fractions):
        count = sum(compress(counts, [0 < fraction < 1 for fraction in labelled_fractions]))
        raise AssumptionError(
            f"`id`: {quote_value(model)} has a reference score on only some rows of an id "
            f"({count:,} of {sum(counts):,} ids). With a `judge`, draw ids at random and label "
            "every row of each."
        )
    imputed = [_MISSING_JUDGE_SCORE if x is None else x for x in judge_rows.scores]
    (_, judge_scores, missing_fractions), _ = average_by_cluster(
        Sample(judge_rows.counts, imputed, [x is None for x in judge_rows.scores]),
        judge_rows.examples,
        judge_rows.groups,
    )
    is_labelled, is_missing = (
        list(map(bool, labelled_fractions)),
        list(map(bool, missing_fractions)),
    )
    return _Examples(counts, is_labelled, reference_scores, judge_scores, is_missing), groups


def _subtract_examples(names: Sequence[str], baseline: _Examples, model: _Examples) -> _Examples:
    """Return `model` minus `baseline`, mapped from [-1, 1] to [0, 1]."""
    if baseline.is_labelled != model.is_labelled:
        flags = zip(model.counts, baseline.is_labelled, model.is_labelled, strict=True)
        count = sum(n for n, first, second in flags if first != second)
        raise AssumptionError(
            f"Only one of {' and '.join(map(quote_value, names))} has a reference score on "
            f"{count:,} of the examples. With a `judge`, a pair needs both labelled on the same "
            "random examples."
        )

    def subtract_scores(new: Sequence[float], old: Sequence[float]) -> list[float]:
        return [0.5 + (a - b) / 2 for a, b in zip(new, old, strict=True)]

    return model._replace(
        reference_scores=subtract_scores(model.reference_scores, baseline.reference_scores),
        judge_scores=subtract_scores(model.judge_scores, baseline.judge_scores),
        lacks_judge_score=list(
            map(max, model.lacks_judge_score, baseline.lacks_judge_score, strict=True)
        ),
    )


def _count_scores(examples: _Examples) -> judge.JudgedSample:
    """Return the counts of `examples`, with the judge's scores rounded to levels."""
    max_level, counts, is_labelled = judge.MAX_JUDGE_LEVEL, examples.counts, examples.is_labelled
    levels = [round(score * max_level) for score in examples.judge_scores]
    labelled = compress(zip(examples.reference_scores, levels, strict=True), is_labelled)
    is_unlabelled = [not flag for flag in is_labelled]
    return judge.JudgedSample(
        sum_counts_by_key(list(labelled), list(compress(counts, is_labelled))),
        sum_counts_by_key(
            list(compress(levels, is_unlabelled)), list(compress(counts, is_unlabelled))
        ),
    )


def _test_judge_levels(sample: judge.JudgedSample) -> float:
    """Return the p-value of the hypothesis that the labels of `sample` ignore the judge."""
    totals = sorted(sample.count_levels().items())
    labelled_counts = [n - sample.unlabelled_counts.get(level, 0) for level, n in totals]
    return compute_selection_p_value(labelled_counts, [n for _, n in totals])


def _test_missing_scores(examples: _Examples) -> Iterator[float]:
    """Yield, if judge scores are missing, the p-value that the labels of `examples` ignore that."""
    if any(examples.lacks_judge_score):
        labelled, total = (
            sum_counts_by_key(part.lacks_judge_score, part.counts)
            for part in (examples.select_labelled(), examples)
        )
        yield compute_selection_p_value(
            [labelled[False], labelled[True]], [total[False], total[True]]
        )


def _check_random_selection(groups: Sequence[_JudgedGroup]) -> None:
    """Raise if the judge's scores evidently decided which examples of `groups` have a label."""
    test_count = sum(len(group.selection_p_values) for group in groups)
    group = min(groups, key=lambda group: min(group.selection_p_values))
    if (p_value := min(group.selection_p_values)) < SELECTION_TEST_LEVEL / test_count:
        evidence = f"p = {p_value:.2g}" if p_value > 1e-300 else "p < 1e-300"
        raise AssumptionError(
            f"`judge`: the labelled examples of {group.name} are not a random sample ({evidence}), "
            "as when only those that the judge failed, doubted or skipped were checked. Label "
            "examples that are drawn at random, and leave the other reference scores empty."
        )


def _estimate_group(group: _JudgedGroup, level: SignificanceLevel, interval_count: int) -> Estimate:
    """Return the mean score or difference of `group`, for one of `interval_count` result rows."""
    sample, is_paired = group.sample, level.settings.is_paired
    if not sample.labelled_counts:
        whole_scale = ConfidenceInterval(Fraction(-is_paired), Fraction(1), _METHOD)
        return Estimate(0, None, whole_scale)
    if not sample.unlabelled_counts:
        return _estimate_from_labels(group.examples, level)
    bounds = judge.compute_judged_bounds(
        sample, level.log_alpha, is_two_sided=level.is_two_sided, interval_count=interval_count
    )
    lower, upper = (2 * Fraction(x) - 1 if is_paired else Fraction(x) for x in bounds)
    value = min(upper, max(lower, _convert_mean(sample.estimate_mean(), level.settings)))
    interval = ConfidenceInterval(lower, upper, _METHOD)
    return Estimate(sum(sample.labelled_counts.values()), value, interval)


def _estimate_from_labels(labelled: _Examples, level: SignificanceLevel) -> Estimate:
    """Return the estimate at `level` from the reference scores of `labelled` alone."""
    scores = labelled.reference_scores
    if not level.settings.is_paired:
        return estimate_mean(Sample(labelled.counts, scores, scores), level)
    differences = [2 * score - 1 for score in scores]
    sample = Sample(labelled.counts, differences, differences)
    value = round_mean(sample.worst_case_sum / sample.size)
    return Estimate(sample.size, value, compute_gaffke_interval(sample, -1, level))


def _convert_mean(mean: float, settings: EvaluationSettings) -> Fraction:
    """Return `mean`, which is from 0 to 1, as a score or as a difference."""
    return round_mean(2 * mean - 1 if settings.is_paired else mean)


def _get_cells(
    group: _JudgedGroup, metric: str, estimate: Estimate, settings: EvaluationSettings
) -> Row:
    examples, model = group.examples, group.models[-1]
    cells: Row = {}
    judged_count = sum(examples.counts)
    judge_sum = math.sumprod(examples.judge_scores, examples.counts)
    judge_mean = _convert_mean(judge_sum / judged_count, settings)
    if settings.is_paired:
        baseline = group.models[0]
        cells |= {"model": model, "baseline": baseline, **get_key_cells(group.group)}
        cells |= get_difference_cells(estimate, PairCounts(), baseline, model, settings)
        judge_value = RoundedDecimal.from_ratio(judge_mean * settings.scale_width, round_up=False)
    else:
        cells |= {"model": model, "metric": metric, "class": None, **get_key_cells(group.group)}
        cells |= get_estimate_cells(estimate, settings)
        judge_value = RoundedDecimal.from_ratio(
            settings.convert_to_units(judge_mean), round_up=settings.is_loss
        )
    return {**cells, "judged": judged_count, "judge_value": judge_value}


def _describe_judge(
    group: _JudgedGroup, estimate: Estimate, level: SignificanceLevel
) -> Iterator[str]:
    """Yield the judge's agreement with the labels of `group`, and whether it helped `estimate`."""
    if not estimate.sample_size:
        yield f"No example of {group.name} is labelled, so its interval is the whole scale."
        return
    examples, labelled = group.examples, group.examples.select_labelled()
    pairs = zip(labelled.reference_scores, labelled.judge_scores, strict=True)
    errors, size = [abs(reference - score) for reference, score in pairs], estimate.sample_size
    scores = {*labelled.reference_scores, *labelled.judge_scores}
    if scores <= {0, _MISSING_JUDGE_SCORE, 1}:
        agreement = sum(compress(labelled.counts, [not error for error in errors])) / size
        summary = f"agrees with {format_percentage(agreement)} of the {size:,} labels"
    else:
        width = level.settings.scale_width * (2 if level.settings.is_paired else 1)
        mean_error = math.sumprod(errors, labelled.counts) / size * width
        summary = f"has a mean absolute error of {mean_error:.3g} on the {size:,} labels"
    if not group.sample.unlabelled_counts:
        yield f"The judge of {group.name} {summary}. It is not used, as no example lacks a label."
        return
    yield f"The judge of {group.name} {summary}, which must be a random sample."
    if missing_count := sum(compress(examples.counts, examples.lacks_judge_score)):
        yield (
            f"A judge score is missing for {missing_count:,} of the examples of {group.name}, "
            "and counts as the middle of the scale."
        )
    if _measure_width(_estimate_from_labels(labelled, level), level) < _measure_width(
        estimate, level
    ):
        yield (
            f"The labels of {group.name} alone would have given a narrower interval. Remove the "
            "judge in the next test: choosing after seeing both voids the guarantee."
        )


def _measure_width(estimate: Estimate, level: SignificanceLevel) -> Fraction:
    """Return the width of the interval of `estimate`, or its margin if `level` is one-sided."""
    end = estimate.interval.upper if level.is_two_sided else estimate.value or Fraction(0)
    return end - estimate.interval.lower
