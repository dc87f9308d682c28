"""The parameters of an evaluation."""

from decimal import Decimal

from pac_size.evaluation.metrics import METRIC_NAMES
from pac_size.exceptions import InvalidParameterError
from pac_size.parameters.definitions import (
    PROBLEM_PARAMETERS,
    SCALE_PARAMETER,
    SPACE_PARAMETERS,
    Parameter,
)
from pac_size.parameters.parsing import parse_choice, parse_list, parse_signed_number

_MAX_THRESHOLD_COUNT = 2000


def _parse_thresholds(parameter: str, value: object) -> tuple[Decimal, ...]:
    """Parse numbers and START:STOP:STEP ranges into distinct thresholds, in increasing order."""
    thresholds: set[Decimal] = set()
    for item in parse_list(parameter, value):
        parts = item.split(":") if isinstance(item, str) else [item]
        start, *range_end = (Decimal(parse_signed_number(parameter, part)) for part in parts)
        stop, step = range_end if len(range_end) == 2 else (start, Decimal(1))
        if len(range_end) not in (0, 2) or step <= 0 or stop < start:
            reason = "write a range as START:STOP:STEP, in increasing order, as in 0.1:0.9:0.1."
            raise InvalidParameterError(parameter, item, reason)
        step_count = min(int((stop - start) / step), _MAX_THRESHOLD_COUNT)
        thresholds.update(start + index * step for index in range(step_count + 1))
        if len(thresholds) > _MAX_THRESHOLD_COUNT:
            reason = f"the limit is {_MAX_THRESHOLD_COUNT:,} thresholds. Give fewer."
            raise InvalidParameterError(parameter, value, reason)
    return tuple(sorted(thresholds))


def _parse_metrics(parameter: str, value: object) -> tuple[str, ...]:
    names = (parse_choice(parameter, item, METRIC_NAMES) for item in parse_list(parameter, value))
    return tuple(dict.fromkeys(names))


def _parse_average(parameter: str, value: object) -> str:
    return parse_choice(parameter, value, _AVERAGES)


_AVERAGES = ("macro", "micro")
_SHARED_NAMES = ("require", "epsilon", "delta", "guarantee", "bound", "population", "power")
EVALUATION_PARAMETERS = {
    **{name: PROBLEM_PARAMETERS[name] for name in _SHARED_NAMES},
    "models": SPACE_PARAMETERS["models"],
    "scale": SCALE_PARAMETER,
    "metric": Parameter(
        "NAMES", f"{', '.join(METRIC_NAMES)}.", _parse_metrics, False, METRIC_NAMES
    ),
    "positive": Parameter(
        "CLASS", "The positive class: report only its metric.", lambda _, name: name, False
    ),
    "threshold": Parameter(
        "T",
        "Decision thresholds: predict positive at T or above. A list or START:STOP:STEP.",
        _parse_thresholds,
        False,
    ),
    "average": Parameter(
        "NAME",
        "macro: the unweighted mean over classes or groups. micro: pool the groups.",
        _parse_average,
        False,
        _AVERAGES,
    ),
    "baseline": Parameter(
        "NAME",
        "The model that the others are compared with, or all for every pair. Default: the first "
        "column or file; all for a directory or --model-column.",
        lambda _, name: str(name),
        False,
    ),
}
