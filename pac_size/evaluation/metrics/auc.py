"""ROC AUC: the probability that a positive example has a higher score than a negative one."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

lazy import numpy as np
lazy from numpy.typing import NDArray

from pac_size.evaluation.intervals import SignificanceLevel
from pac_size.evaluation.metric import ClassGroupKey, Metric, ModelStatistics
from pac_size.evaluation.results import ConfidenceInterval, Estimate, IntervalMethod
from pac_size.evaluation.samples import group_indices
from pac_size.evaluation.scored_dataset import ScoredDataset
from pac_size.evaluation.scored_rows import ScoredRows
from pac_size.exceptions import (
    AssumptionError,
    InvalidParameterError,
    LimitExceededError,
    MissingDependencyError,
)
from pac_size.messages import quote_value
lazy from pac_size.core.stats import auc
lazy from pac_size.core.stats.selection import SELECTION_TEST_LEVEL, compute_selection_p_value

_MAX_RESULT_ROWS = 100
_SELECTION_BIN_COUNT = 100

# A NamedTuple evaluates its annotations, but not an alias, so these keep NumPy's import lazy.
type _Flags = NDArray[np.bool]
type _Scores = NDArray[np.float64]


class _Examples(NamedTuple):
    """The examples of one group, with an entry for each."""

    flags: _Flags
    scores: _Scores
    """NaN for a missing score."""


_examples_by_statistics = WeakKeyDictionary[ModelStatistics, dict[str, _Examples]]()


def compute_interval(
    statistics: ModelStatistics, key: ClassGroupKey, level: SignificanceLevel
) -> Estimate:
    """Return the AUC of `statistics` in the group of `key`, with its interval at `level`."""
    return _estimate_group([statistics], key.group, level)


def compute_difference(
    baseline: ModelStatistics, model: ModelStatistics, key: ClassGroupKey, level: SignificanceLevel
) -> Estimate:
    """Return the AUC of `model` minus that of `baseline` for `key`, with an interval at `level`."""
    return _estimate_group([baseline, model], key.group, level)


def _estimate_group(
    models: Sequence[ModelStatistics], group: str, level: SignificanceLevel
) -> Estimate:
    if level.settings.bound != "best":
        reason = "the AUC has one method, which uses Gaffke's bound. Remove it."
        raise InvalidParameterError("bound", level.settings.bound, reason)
    groups_by_model = list(map(_get_examples_by_group, models))
    # The Bonferroni divisor is the number of result rows, unless it counts models that are absent.
    _check_row_count(len(groups_by_model[0]) if level.settings.models else level.comparison_count)
    no_examples = _Examples(np.empty(0, bool), np.empty(0))
    examples = [groups.get(group, no_examples) for groups in groups_by_model]
    block_count, value, lower, upper = auc.estimate_auc(
        examples[0].flags,
        np.array([scores for _, scores in examples]),
        level.log_alpha,
        two_sided=level.is_two_sided,
    )
    method = IntervalMethod(auc.STATEMENT, auc.SOURCE)
    return Estimate(block_count, value, ConfidenceInterval(lower, upper, method))


def _check_row_count(row_count: int) -> None:
    if row_count > _MAX_RESULT_ROWS:
        raise LimitExceededError(
            f"`metric=auc` gives at most {_MAX_RESULT_ROWS} result rows, and this call has "
            f"{row_count:,}. Choose a coarser column for `by`, or fewer models."
        )


def _get_examples_by_group(statistics: ModelStatistics) -> dict[str, _Examples]:
    """Return each group's examples in `statistics`, flagged where they are positive."""
    if statistics not in _examples_by_statistics:
        rows, positive_class = statistics.rows, statistics.positive_class
        if rows.has_repeated_measures:
            reason = "it needs one row for each `id`, and some have several. Keep one row for each."
            raise InvalidParameterError("metric", "auc", reason)
        is_positive = [label == positive_class for label in rows.labels]
        _examples_by_statistics[statistics] = _split_examples(rows, is_positive)
    return _examples_by_statistics[statistics]


def _split_examples(rows: ScoredRows, flags: Sequence[bool]) -> dict[str, _Examples]:
    """Return the `flags` and scores of `rows` in each group, in order of example index."""
    try:
        counts = np.array(rows.counts, int)
    except ImportError:
        raise MissingDependencyError("probabilities", "data", "numpy") from None
    all_flags, scores = np.array(flags, bool), np.array(rows.scores, float)
    examples = None if isinstance(rows.examples, range) else np.array(rows.examples, int)
    examples_by_group = {}
    for group, members in group_indices(rows.groups).items() if rows.groups else ():
        indices = np.arange(len(members)) if isinstance(members, range) else np.array(members)
        if examples is not None:
            indices = indices[examples[indices].argsort()]
        indices = indices.repeat(counts[indices])
        examples_by_group[group] = _Examples(all_flags[indices], scores[indices])
    return examples_by_group


def check_labels_ignore_scores(dataset: ScoredDataset) -> None:
    """Raise if the scores of a model in `dataset` evidently decided which rows have a label."""
    # A join has no row for an id that lacks both, so a missing score would seem to imply a label.
    scored_rows = {
        model: rows.select_rows([score is not None for score in rows.scores])
        for model, rows in dataset.rows_by_model.items()
        if not all(rows.is_labelled)
    }
    tests = [
        (model, group, examples)
        for model, rows in scored_rows.items()
        for group, examples in _split_examples(rows, rows.is_labelled).items()
        if examples.flags.any() and not examples.flags.all()
    ]
    _check_row_count(len({group for _, group, _ in tests}))
    for model, group, (is_labelled, scores) in tests:
        bins = _assign_quantile_bins(scores)
        total_counts = np.bincount(bins)
        labelled_counts = np.bincount(bins[is_labelled], minlength=len(total_counts))
        p_value = compute_selection_p_value(labelled_counts.tolist(), total_counts.tolist())
        if p_value < SELECTION_TEST_LEVEL / len(tests):
            scope = f" in the group {quote_value(group)}" if group else ""
            raise AssumptionError(
                f"Whether a row has a label depends on the score of {quote_value(model)}{scope} "
                f"({int(is_labelled.sum()):,} of {len(scores):,} rows have one), which biases the "
                "AUC. Label every row, or rows drawn at random. If only the rows above a score "
                "were checked, ask for `metric=precision` with that score as `threshold`."
            )


def _assign_quantile_bins(scores: _Scores) -> NDArray[np.intp]:
    """Return the quantile bin of each of `scores`. Ties share a bin."""
    _, inverse, counts = np.unique(scores, return_inverse=True, return_counts=True)
    doubled_midranks = 2 * counts.cumsum() - counts
    bins = doubled_midranks * _SELECTION_BIN_COUNT // (2 * len(scores))
    return np.take(bins, inverse)


METRIC = Metric(
    "auc",
    "ROC AUC",
    "probabilities",
    compute_interval,
    allows_repeated_measures=False,
    formula="AUC = P(a positive's score > a negative's score), with a tie counted as 1/2.",
    compute_difference=compute_difference,
)
