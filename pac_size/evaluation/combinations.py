"""Reject combinations of evaluation parameters for which no method exists."""

from collections.abc import Mapping
from typing import Any

from pac_size.evaluation.metrics import get_metric
from pac_size.exceptions import InvalidParameterError, ParameterCombinationError

_PAIR_PARAMETERS = {"delta", "models", "scale", "require", "bound", "baseline", "average", "power"}
_PAIR_PARAMETERS |= {"threshold", "metric"}


def check_combinations(
    arguments: Mapping[str, Any], input_parameter: str, *, has_judge: bool, is_paired: bool
) -> None:
    """Raise if the parsed `arguments` conflict with each other or with `input_parameter`."""
    names = {*arguments, input_parameter, *(["judge"] if has_judge else [])}
    for first, seconds in {
        "judge": ("predictions", "probabilities", "average", "population", "epsilon"),
        "probabilities": ("scale", "population", "epsilon"),
        "average": ("population", "epsilon"),
        "predictions": ("scale",),
    }.items():
        for second in names.intersection(seconds) if first in names else ():
            hint = " It is the range of the scores in `correct`." if second == "scale" else ""
            raise ParameterCombinationError(
                f"`{second}` cannot be combined with `{first}`.{hint} Remove one of them."
            )
        if first in names and first != "predictions" and arguments.get("bound") == "anytime":
            raise ParameterCombinationError(
                f"`bound=anytime` cannot be combined with `{first}`. Remove one of them."
            )
    for name, required in (("threshold", "probabilities"), ("power", "require")):
        if name in names and required not in names:
            raise ParameterCombinationError(f"`{name}` needs `{required}`. Add it, or remove it.")
    for name in arguments.get("metric", ()):
        _check_metric(name, arguments, input_parameter)
    if "probabilities" in names and "average" in names and "threshold" not in names:
        raise ParameterCombinationError(
            "`average` cannot be combined with `metric=auc`. Remove it."
        )
    if is_paired:
        _check_pair(arguments, input_parameter)
    elif "baseline" in names:
        message = "`baseline` is for comparing models. Add `space=pair`."
        raise ParameterCombinationError(message, correction={"space": "pair"})


def _check_metric(name: str, arguments: Mapping[str, Any], input_parameter: str) -> None:
    metric, has_threshold = get_metric(name), "threshold" in arguments
    if input_parameter == "loss" and metric.input != "losses":
        reason = "it cannot be combined with `loss`, whose metric is the mean loss."
    elif metric.input == "losses" and input_parameter != "loss":
        reason = "name the columns of losses in `loss`."
    elif metric.input == "probabilities" and input_parameter != "probabilities":
        reason = "this ranks real-valued scores. Give `target` and `probabilities`."
    elif metric.input == "probabilities" and has_threshold:
        reason = "this covers every threshold. Remove `threshold`, or choose another metric."
    elif (
        metric.input != "probabilities" and input_parameter == "probabilities" and not has_threshold
    ):
        reason = "this needs predicted classes. Add `threshold` to `probabilities`."
    elif metric.input == "labels" and input_parameter == "correct":
        reason = "this needs each row's label and predicted class. Give `target` and `predictions`."
    elif metric.input == "labels" and arguments.get("average") == "micro":
        reason = "`average=micro` pools groups, not classes. Ask for accuracy, or `average=macro`."
    elif metric.input == "labels" and not metric.is_per_class and "population" in arguments:
        reason = "it cannot be combined with `population`. Remove one of them."
    elif (
        metric.input == "labels" and not metric.is_per_class and arguments.get("bound") == "anytime"
    ):
        reason = "it cannot be combined with `bound=anytime`. Remove one of them."
    elif metric.is_per_class and "average" in arguments and not metric.compute_macro_interval:
        reason = "it has no `average`. Remove that."
    elif metric.is_per_class and {"average", "positive"} <= arguments.keys() and not has_threshold:
        reason = "`positive` selects one class, and `average` takes all. Remove one of them."
    else:
        return
    raise InvalidParameterError("metric", name, reason)


def _check_pair(arguments: Mapping[str, Any], input_parameter: str) -> None:
    if arguments.get("bound", "best") not in ("best", "mcnemar", "gaffke"):
        raise ParameterCombinationError(
            "`bound` does not apply to comparing models. Remove it. To stop early, use `space=test "
            "epsilon=0.5 bound=anytime` on the disagreements, with the challenger's losses as the "
            "`errors`."
        )
    unsupported = [name for name in arguments if name not in _PAIR_PARAMETERS]
    if input_parameter == "probabilities" and "positive" in unsupported:
        unsupported.remove("positive")
    metrics = arguments.get("metric", ())
    if metrics[1:] or any(get_metric(name).input == "labels" for name in metrics):
        unsupported.insert(0, "metric")
    for name in unsupported:
        raise ParameterCombinationError(
            f"`{name}` does not apply to comparing models (`space=pair`). Remove it. For "
            "non-inferiority with a margin of one point, give `require=-1%`."
        )
