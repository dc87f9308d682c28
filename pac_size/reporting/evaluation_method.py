"""The formula and the assumptions that close the report of an evaluation."""

from collections.abc import Iterator

from pac_size.core.numerics.digits import format_compact_number
from pac_size.evaluation.metrics import get_metric
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.reporting.document import join_phrases
from pac_size.reporting.evaluation_terms import EvaluationTerms


def describe_formula(terms: EvaluationTerms) -> Iterator[str]:
    """Yield the metric definitions, interval methods and significance levels of `terms`."""
    settings, rows = terms.settings, terms.rows
    yield from filter(None, (get_metric(name).formula for name in settings.metric))
    methods = dict.fromkeys(row.method for row in rows)
    for statement, source in methods:
        yield statement
        if "epsilon" in statement:
            yield "With k errors in m examples, epsilon is the bound on the true error rate."
        yield f"Source: {source}."
    counts = sorted({row.comparison_count for row in rows})
    level = f"delta = {format_compact_number(settings.delta)}"
    if counts == [1]:
        yield f"The significance level is {level}, with n = 1 comparison."
    else:
        divisors = " or ".join(f"{count:,}" for count in counts)
        yield f"Bonferroni correction: each row runs at delta / n, with {level} and n = {divisors}."
    if settings.side_count == 2:
        yield "Each side of an interval gets half of that level."
    if terms.goal is None and any(row.get("p_value") is not None for row in rows):
        yield "The method applies to each example's difference in score. The p-value is two-sided."
        if terms.has_graded_scores:
            yield "It inverts Gaffke's bound, unless the differences are binary."
        yield "For binary scores it is that of McNemar's exact test:"
        yield "p = min(1, 2 * n * P(Binomial(wins + losses, 1/2) <= min(wins, losses)))"
    elif settings.is_paired and "auc" not in settings.metric:
        yield "The method applies to each example's difference in score."


def describe_assumptions(terms: EvaluationTerms) -> Iterator[str]:
    """Yield each condition on which the intervals of `terms` rest."""
    settings = terms.settings
    if settings.population:
        yield (
            "The examples are drawn at random, without replacement, from the finite population. "
            "The result says nothing of other items."
        )
    else:
        yield "The examples are independent, and from the distribution that the models will meet."
    yield "No example was used to train or tune a model, and every model tried is counted."
    choices = {
        "the metric": True,
        "the groups": "group" in terms.rows[0] or settings.average,
        "the baseline": settings.is_paired,
        "the list of thresholds": settings.threshold,
        "the goal": terms.goal is not None,
    }
    fixed = join_phrases(name for name, applies in choices.items() if applies)
    yield f"The choice of {fixed} was made before the results were seen."
    if settings.bound == "anytime":
        yield "The intervals are anytime-valid: you may add examples and look again."
    else:
        yield "The sample size was fixed beforehand. For another test, score fresh examples."
    if settings.has_judge:
        yield (
            "The labelled examples are a uniformly random subset, whose size does not depend on "
            "the scores. The judge was fixed beforehand, and was not tuned on these labels."
        )
    else:
        yield "A missing prediction or score takes its worst-case value in each confidence bound."
    if "auc" in settings.metric:
        yield (
            "The AUC interval uses random shuffles, whose seed is a hash of the ranks. That hash "
            "is treated as random, and the confidence level is over the shuffles and the sample."
        )
    yield from _describe_average(settings)
    if terms.has_graded_scores:
        yield "No score can be outside the assumed range, on these examples or any others."


def _describe_average(settings: EvaluationSettings) -> Iterator[str]:
    if settings.average == "micro":
        yield (
            "The micro average pools the groups, so the examples, with their groups, must be "
            "random draws from one population."
        )
        return
    inputs = {get_metric(name).input for name in settings.metric}
    if settings.average and inputs - {"labels"}:
        yield (
            "The macro average is unweighted, and is about the groups in the data only. Examples "
            "are drawn at random within each group, and the groups are independent."
        )
    if (settings.average and "labels" in inputs) or "balanced-accuracy" in settings.metric:
        yield (
            "The average over classes is unweighted, and is about the classes in the data only. "
            "A class whose metric is undefined counts as 0 in the value and the lower bound."
        )
