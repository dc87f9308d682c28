"""The settings of an evaluation, validated before any data are read."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from pac_size.core.problems.problem import DEFAULT_DELTA, DEFAULT_POWER
from pac_size.evaluation.combinations import check_combinations
from pac_size.evaluation.metrics import get_metric
from pac_size.exceptions import InvalidParameterError, ParameterCombinationError
from pac_size.messages import quote_value
from pac_size.parameters.parsing import Percentage, Scale
from pac_size.parameters.problems import check_is_proportion

type InputParameter = Literal["predictions", "correct", "loss", "probabilities"]

INPUT_PARAMETERS: tuple[InputParameter, ...] = ("predictions", "correct", "loss", "probabilities")
POPULATION_ERROR = (
    "`population` requires binary scores and one row for each example, with no `by`, `scale`, "
    "`bound` or per-class `metric`. Remove it, or remove those."
)
_MIN_AMBIGUOUS_GOAL_SCALE = 3


class EvaluationSettings(NamedTuple):
    """The parsed parameters of one evaluation, at one delta."""

    input_parameter: InputParameter
    """The parameter that names the models' columns."""
    is_paired: bool
    has_judge: bool
    declares_accuracy: bool
    """The user asked for accuracy, which overrides a column name that suggests a loss."""
    delta: Decimal = DEFAULT_DELTA
    epsilon: Decimal | None = None
    require: Decimal | None = None
    guarantee: str = "two-sided"
    bound: str = "best"
    models: int | None = None
    scale: Scale | None = None
    metric: tuple[str, ...] = ()
    positive: object = None
    population: int | None = None
    baseline: str | None = None
    threshold: tuple[Decimal, ...] = ()
    average: str | None = None
    power: Decimal = DEFAULT_POWER

    @property
    def is_loss(self) -> bool:
        """Whether lower is better, so that the scale's minimum has the score 1."""
        return self.input_parameter == "loss"

    @property
    def threshold_count(self) -> int:
        """The factor by which `threshold` multiplies the number of rows."""
        return len(self.threshold) or 1

    @property
    def side_count(self) -> int:
        """The number of confidence bounds in each row."""
        return 2 if self.guarantee == "two-sided" else 1

    @property
    def scale_minimum(self) -> Fraction:
        """The least value of the scale."""
        return Fraction(self.scale.low if self.scale else 0)

    @property
    def scale_width(self) -> Fraction:
        """The difference between the ends of the scale."""
        return Fraction(self.scale.high if self.scale else 1) - self.scale_minimum

    @property
    def required_score(self) -> Fraction | None:
        """The value of `require` as a score from 0 (worst) to 1 (best)."""
        if self.require is None:
            return None
        fraction = (Fraction(self.require) - self.scale_minimum) / self.scale_width
        return 1 - fraction if self.is_loss else fraction

    def convert_to_units(self, score: Fraction) -> Fraction:
        """Return `score`, from 0 (worst) to 1 (best), in the units of the scale."""
        return self.scale_minimum + self.scale_width * (1 - score if self.is_loss else score)

    def count_models_tried(self, named_count: int) -> int:
        """Return the number of models in the Bonferroni correction, given `named_count`."""
        if self.models is not None and self.models < named_count:
            reason = f"every model tried counts, and {named_count} are named. Give at least that."
            raise InvalidParameterError("models", self.models, reason)
        return self.models or named_count

    def count_comparisons(self, row_count: int, *, may_grow: bool) -> int:
        """Return the divisor of delta for `row_count` rows, or for any number if `may_grow`."""
        return row_count * (row_count + 1) if may_grow and self.bound == "anytime" else row_count


def create_settings(
    arguments: Mapping[str, Any],
    input_parameter: InputParameter,
    *,
    is_paired: bool,
    has_judge: bool = False,
) -> EvaluationSettings:
    """Return the settings for the parsed `arguments`, or raise if they conflict."""
    check_combinations(arguments, input_parameter, has_judge=has_judge, is_paired=is_paired)
    metric = arguments.get("metric", ())
    defaults = {"guarantee": "error"} if "require" in arguments else {}
    settings = EvaluationSettings(
        input_parameter, is_paired, has_judge, "accuracy" in metric, **{**defaults, **arguments}
    )
    settings = settings._replace(metric=metric or _get_default_metric(settings))
    if settings.bound == ("hypergeometric" if settings.population else "gaffke"):
        settings = settings._replace(bound="best")
    if not is_paired:
        _check_method(settings)
        _check_metric_arguments(settings)
    if settings.require is not None:
        _check_required_value(settings.require, settings)
    return settings


def _get_default_metric(settings: EvaluationSettings) -> tuple[str, ...]:
    """Return the metric for `settings` that name none. With no metric, rows give the error."""
    if settings.is_loss:
        return ("loss",)
    if settings.has_judge:
        return ("score",)
    if settings.input_parameter == "probabilities" and not settings.threshold:
        return ("auc",)
    has_metric = settings.require is not None or settings.average or settings.threshold
    return ("accuracy",) if has_metric or settings.is_paired else ()


def _check_method(settings: EvaluationSettings) -> None:
    is_per_class = any(get_metric(name).is_per_class for name in settings.metric)
    if settings.population and (settings.bound != "best" or settings.scale or is_per_class):
        raise ParameterCombinationError(POPULATION_ERROR)
    if settings.guarantee == "excess":
        reason = "a file gives confidence intervals. Choose two-sided or error."
        raise InvalidParameterError("guarantee", "excess", reason)
    reasons = {
        "hypergeometric": "this is for a finite population. Add `population=N`.",
        "mcnemar": "that test compares two models. Add `space=pair`.",
        "sequential": "that plans a test. For a file that grows, use anytime.",
    }
    if settings.bound in reasons:
        raise InvalidParameterError("bound", settings.bound, reasons[settings.bound])
    if settings.metric and settings.bound not in ("best", "binomial", "anytime"):
        reason = "a metric has an exact interval. Choose best or anytime."
        raise InvalidParameterError("bound", settings.bound, reason)


def _check_metric_arguments(settings: EvaluationSettings) -> None:
    if settings.metric and settings.epsilon:
        raise ParameterCombinationError(
            "`epsilon` is a goal on the error, and `require` a goal on the accuracy, the `loss` or "
            "another `metric`. Remove `epsilon`."
        )
    is_per_class = any(get_metric(name).is_per_class for name in settings.metric)
    is_ranked = settings.input_parameter == "probabilities"
    if settings.positive is not None and not (is_per_class or is_ranked):
        raise ParameterCombinationError(
            "`positive` selects a class. Add `metric` recall, precision or f1."
        )


def _check_required_value(value: Decimal, settings: EvaluationSettings) -> None:
    low, high = settings.scale_minimum, settings.scale_minimum + settings.scale_width
    if settings.is_paired:
        low, high = -settings.scale_width, settings.scale_width
    if settings.scale and isinstance(value, Percentage):
        reason = f"with `scale={settings.scale}`, a goal is in the scale's units, with no % sign."
        if settings.scale.high < _MIN_AMBIGUOUS_GOAL_SCALE:
            reason += f" If 1 is 100%, give `require={value.normalize():f}`."
        raise InvalidParameterError("require", f"{value.scaleb(2):f}%", reason)
    is_upper_limit = settings.is_loss and not settings.is_paired
    if not (settings.scale or settings.is_paired or is_upper_limit):
        check_is_proportion(value)
    if not low <= Fraction(value) <= high:
        hint = "" if settings.scale else f" For a percentage, write {value}%."
        reason = f"give a goal from {float(low):g} to {float(high):g}.{hint}"
        raise InvalidParameterError("require", value, reason)
    if value == (high if is_upper_limit else low):  # Such as -1 for -1%.
        side = "above" if is_upper_limit else "below"
        reason = f"no model can be {side} that. Is a % sign missing?"
        raise InvalidParameterError("require", value, reason)
    scale = settings.scale if not (settings.is_paired or is_upper_limit) else None
    if scale and scale.high >= _MIN_AMBIGUOUS_GOAL_SCALE and 0 < value < 1:
        in_units = (scale.low + value * (scale.high - scale.low)).normalize()
        raise ParameterCombinationError(
            f"`require` {quote_value(value)} is ambiguous with `scale={scale}`: a goal is in the "
            f"scale's units, in which that fraction of the range is {in_units:f}.",
            correction={"require": f"{in_units:f}"} if in_units >= 1 else None,
        )
