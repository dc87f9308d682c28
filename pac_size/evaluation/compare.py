"""Paired comparisons: the difference between two models, its interval, and an exact test."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, partial
from itertools import chain, compress
from typing import NamedTuple

from pac_size.core.numerics.arithmetic import Arithmetic, Terms, evaluate_with_exact_sign
from pac_size.core.numerics.digits import RoundedDecimal
from pac_size.core.numerics.logmath import compute_log_binomial_cdf
from pac_size.core.stats.gaffke import GaffkeSample
from pac_size.evaluation.differences import Differences, compute_differences
from pac_size.evaluation.intervals import SignificanceLevel, compute_gaffke_interval, round_mean
from pac_size.evaluation.metric import ClassGroupKey, ModelStatistics
from pac_size.evaluation.metrics import get_metric
from pac_size.evaluation.results import (
    Estimate,
    EvaluationContext,
    EvaluationResult,
    PairCounts,
    get_difference_cells,
    get_key_cells,
)
from pac_size.evaluation.samples import Sample
from pac_size.evaluation.scored_dataset import ScoredDataset
from pac_size.evaluation.scored_rows import ScoredRows
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.exceptions import InvalidParameterError, ParameterCombinationError
from pac_size.messages import format_suggestion, format_truncated_list, quote_value
lazy from pac_size.evaluation.averages import estimate_macro_difference
lazy from pac_size.evaluation.projection import project_sample_size

_ALL_PAIRS = "all"


class _Comparison(NamedTuple):
    estimate: Estimate
    counts: PairCounts
    projection: Callable[[], int | None] | None = None


def compare_models(
    dataset: ScoredDataset, context: EvaluationContext
) -> Iterator[EvaluationResult]:
    """Yield a row for each pair of models of `dataset` in each group, as `context` asks."""
    settings = context.settings
    pairs, pair_count = list_pairs(dataset, settings)
    for baseline, model in pairs:
        rows = dataset.align_pair(baseline, model)
        groups_by_row = dataset.merge_groups(
            set(rows[1].groups), is_averaged=settings.average == "macro"
        )
        row_count = pair_count * settings.threshold_count * len(groups_by_row)
        level = SignificanceLevel(settings, row_count)
        comparisons = _compare_groups(rows, (baseline, model), groups_by_row, dataset, level)
        for group, (estimate, counts, projection) in zip(groups_by_row, comparisons, strict=True):
            cells = {
                "model": model,
                "baseline": baseline,
                **get_key_cells(group, dataset.threshold),
                **get_difference_cells(estimate, counts, baseline, model, settings),
            }
            yield EvaluationResult(cells, row_count, estimate.interval.method, context, projection)


def list_pairs(
    dataset: ScoredDataset, settings: EvaluationSettings
) -> tuple[list[tuple[str, str]], int]:
    """Return each (baseline, model) of `dataset` to compare, and the pairs to correct for."""
    pairs = _select_pairs(dataset, settings)
    if settings.models:
        return pairs, math.comb(settings.count_models_tried(len(dataset.models)), 2)
    return pairs, len(pairs)


def _select_pairs(dataset: ScoredDataset, settings: EvaluationSettings) -> list[tuple[str, str]]:
    """Return each (baseline, model) that `settings` compare."""
    models, baseline = dataset.models, settings.baseline
    listed = format_truncated_list(list(map(quote_value, models)))
    if len(models) < 2:
        raise ParameterCombinationError(
            f"`{settings.input_parameter}`: a comparison takes two models or more, the baseline "
            f"first. There is only {listed}."
        )
    if baseline is None:
        baseline = models[0] if dataset.roles.has_ordered_models else _ALL_PAIRS
    elif baseline not in models:
        matches = [name for name in (*models, _ALL_PAIRS) if name.casefold() == baseline.casefold()]
        if len(matches) != 1:
            reason = f"no such model.{format_suggestion(baseline, models)} Choose all, or {listed}."
            raise InvalidParameterError("baseline", baseline, reason)
        [baseline] = matches
    if baseline in models and (settings.baseline or dataset.roles.has_ordered_models):
        return [(baseline, model) for model in models if model != baseline]
    if settings.require is not None and not dataset.roles.has_ordered_models:
        raise ParameterCombinationError(
            "`require` needs a named `baseline`, because the order of these models may depend on "
            f"their results. Choose from {listed}."
        )
    return [(earlier, model) for index, model in enumerate(models) for earlier in models[:index]]


def _compare_groups(
    rows: Sequence[ScoredRows],
    names: tuple[str, str],
    groups_by_row: Mapping[str, Sequence[str]],
    dataset: ScoredDataset,
    level: SignificanceLevel,
) -> Iterator[_Comparison]:
    """Yield a comparison of the two `rows`, called `names`, for each entry of `groups_by_row`."""
    if compute_difference := get_metric(level.settings.metric[0]).compute_difference:
        old, new = (ModelStatistics(r.select_labelled(), dataset.positive_class) for r in rows)
        for group in groups_by_row:
            key = ClassGroupKey(dataset.positive_class or "", group)
            yield _Comparison(compute_difference(old, new, key, level), PairCounts())
        return
    differences = compute_differences(*rows)
    for groups in groups_by_row.values():
        if not groups[1:]:
            yield _compare_means(differences[groups[0]], *names, level)
            continue
        parts = [differences[group] for group in groups]
        counts = _count_outcomes(Differences(*(list(chain(*c)) for c in zip(*parts, strict=True))))
        yield _Comparison(estimate_macro_difference(parts, level), counts)


def _compare_means(
    differences: Differences, baseline: str, model: str, level: SignificanceLevel
) -> _Comparison:
    """Return the comparison of two means. A model is better only if it wins in its worst case."""
    counts, observed, worst_case, best_case, _ = differences
    p_values = {
        model: _compute_p_value(counts, [-x for x in worst_case], level.comparison_count),
        baseline: _compute_p_value(counts, best_case, level.comparison_count),
    }
    favoured_model = min(p_values, key=p_values.__getitem__)
    sample, size = differences.extreme_sample, sum(counts)
    difference = round_mean(math.sumprod(observed, counts) / size)
    return _Comparison(
        Estimate(size, difference, compute_gaffke_interval(sample, -1, level)),
        _count_outcomes(differences)._replace(
            p_value=p_values[favoured_model], favoured_model=favoured_model
        ),
        partial(_project_difference, sample, level),
    )


def _project_difference(sample: Sample, level: SignificanceLevel) -> int | None:
    return project_sample_size(sample, -1, level)


def _count_outcomes(differences: Differences) -> PairCounts:
    counts, observed, _, _, unlabelled_fractions = differences
    is_discordant = map(any, zip(observed, unlabelled_fractions, strict=True))
    disagreement = Fraction(sum(compress(counts, is_discordant)), sum(counts))
    wins, losses = (_count_by_sign(counts, observed, sign) for sign in (1, -1))
    return PairCounts(wins, losses, disagreement)


def _count_by_sign(counts: Sequence[int], differences: Sequence[float], sign: int) -> int:
    return sum(compress(counts, [sign * difference > 0 for difference in differences]))


def _compute_p_value(
    counts: Sequence[int], differences: Sequence[float], comparison_count: int
) -> Decimal:
    """Return the two-sided, Bonferroni-adjusted p-value against a mean difference of 0 or more.

    For binary scores it is that of McNemar's exact test, and otherwise Gaffke's.
    """
    if not {-1, 0, 1}.issuperset(differences):
        log_p = GaffkeSample(differences, counts).compute_log_p_value(1, 0)
        log_p += math.log(2 * comparison_count)
        return (
            RoundedDecimal(1) if log_p >= 0 else RoundedDecimal.from_float_log(log_p, round_up=True)
        )
    positives, negatives = (_count_by_sign(counts, differences, sign) for sign in (1, -1))
    return _compute_mcnemar_p_value(positives, negatives, comparison_count)


@lru_cache(maxsize=4096)
def _compute_mcnemar_p_value(positives: int, negatives: int, comparison_count: int) -> Decimal:
    """Return `_compute_p_value` for `positives` differences of 1 and `negatives` of -1."""

    def compute_log_p(arithmetic: Arithmetic) -> Terms:
        log_tail = compute_log_binomial_cdf(
            arithmetic, positives, positives + negatives, Fraction(1, 2)
        )
        return arithmetic.ln(2 * comparison_count), log_tail

    # With at most one more negative than positives, the tail is at least 1/2.
    if negatives - positives <= 1 or evaluate_with_exact_sign(compute_log_p) >= 0:
        return RoundedDecimal(1)
    return RoundedDecimal.from_log(compute_log_p, round_up=True)
