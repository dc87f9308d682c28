"""Parse the values of a score column or a loss column."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from pac_size.evaluation.settings import EvaluationSettings
from pac_size.exceptions import InvalidDataError, InvalidParameterError
from pac_size.messages import quote_value
from pac_size.parameters.parsing import PERCENTAGE_SCALE, Scale
from pac_size.tables.column_names import split_name_into_words
from pac_size.tables.values import (
    BOOLEANS,
    SCORE_BY_GRADE,
    SCORE_BY_KEYWORD,
    format_value,
    infer_value_type,
    normalize_and_casefold,
    parse_number,
)

_MIN_BULK_DISTINCT_COUNT = 1000
_MIN_AMBIGUOUS_SCALE = 10
_SCALE_TOLERANCE = 1e-9
_LOSS_WORDS = {"loss", "error", "errors", "err", "mae", "mse", "rmse", "wer", "cer"}
_NEGATIONS = {"no", "not", "without"}
_CONVERSION_ERRORS = (TypeError, ValueError, OverflowError)


def parse_score(text: str, scale: Scale) -> float | None:
    """Return the value of `text` in the units of `scale`, or None if it is not a score."""
    low, high = map(float, scale)
    word = normalize_and_casefold(text)
    if (fraction := SCORE_BY_KEYWORD.get(word, SCORE_BY_GRADE.get(word))) is not None:
        return low + (high - low) * fraction
    number = parse_number(text)
    if number is not None and word.endswith("%") and scale != Scale():
        number = number * 100 if scale == PERCENTAGE_SCALE else None
    if number is None or not is_within_scale(float(number), scale):
        return None
    return min(max(float(number), low), high)


def is_within_scale(value: object, scale: Scale) -> bool:
    """Return whether `value` is a number in `scale`, apart from floating-point error."""
    low, high = float(scale.low) - _SCALE_TOLERANCE, float(scale.high) + _SCALE_TOLERANCE
    return isinstance(value, float | int) and low <= value <= high


def is_loss_name(name: str) -> bool:
    """Return whether the column `name` suggests that lower is better."""
    words = [word for word in split_name_into_words(name) if not word.isdigit()]
    if words[-1:] in (["rate"], ["score"]):
        words.pop()
    return bool(words) and words[-1] in _LOSS_WORDS and _NEGATIONS.isdisjoint(words)


def check_score_direction(names: Collection[str], settings: EvaluationSettings) -> None:
    """Raise if `settings` take higher as better, and one of the column `names` suggests a loss."""
    if settings.input_parameter != "correct" or settings.declares_accuracy:
        return
    for name in names:
        if is_loss_name(name):
            changes_meaning = (
                settings.require is not None
                or settings.epsilon is not None
                or settings.metric
                or not all(map(is_loss_name, names))
            )
            raise InvalidDataError(
                f"`correct` {quote_value(name)}: this name suggests that lower is better. Give "
                "`loss` in its place, where `require` is the greatest loss allowed. If higher is "
                "better, add `metric=accuracy`.",
                None if changes_meaning else {"correct": None, "loss": ",".join(names)},
            )


def convert_to_scores(
    model: str, values: Sequence[Any], settings: EvaluationSettings, *, verbatim: bool
) -> Sequence[float | None]:
    """Return the `values` of `model` as scores from 0 (worst) to 1 (best), or None if missing.

    With `verbatim`, values that are all at most 1 are in the units of a wide scale too.
    """
    scale, parameter = settings.scale or Scale(), settings.input_parameter
    low, width = float(scale.low), float(scale.high) - float(scale.low)
    scores: Sequence[float | None]
    if numbers := _parse_in_bulk(values, scale):
        scores = numbers if scale == Scale() else [(number - low) / width for number in numbers]
    else:
        parsed = _parse_distinct_values(parameter, model, set(values), scale)
        score_by_value = {v: None if x is None else (x - low) / width for v, x in parsed.items()}
        scores = list(map(score_by_value.__getitem__, values))
        if settings.is_loss:
            _check_no_grades(model, parsed)
    if scale.high >= _MIN_AMBIGUOUS_SCALE and not verbatim:
        _check_not_fractions(parameter, model, values, scale)
    if settings.is_loss:
        return [None if score is None else 1 - score for score in scores]
    return scores


def _parse_in_bulk(values: Sequence[Any], scale: Scale) -> list[float] | None:
    """Return `values` as floats, if they seldom repeat and are all numbers within `scale`."""
    if len(set(values[: 2 * _MIN_BULK_DISTINCT_COUNT])) <= _MIN_BULK_DISTINCT_COUNT:
        return None
    try:
        numbers = list(map(float, values))
    except _CONVERSION_ERRORS:
        return None
    low, high = map(float, scale)
    is_valid = not math.isnan(sum(numbers)) and low <= min(numbers) and max(numbers) <= high
    return numbers if is_valid else None


def _parse_distinct_values(
    parameter: str, model: str, values: Collection[Any], scale: Scale
) -> dict[Any, float | None]:
    low, high = map(float, scale)
    numbers: dict[Any, float | None] = {}
    texts: dict[Any, str] = {}
    for value in values:
        try:
            number = float(value)
        except _CONVERSION_ERRORS:
            number = math.nan
        if low <= number <= high and str(value) not in ("True", "False"):
            numbers[value] = number
        else:
            texts[value] = format_value(value)
    words = set(map(normalize_and_casefold, texts.values()))
    for value in sorted(texts, key=texts.__getitem__):
        numbers[value] = parse_score(text := texts[value], scale)
        # Without C or I beside it, P may mean pass, not partial.
        is_ambiguous = normalize_and_casefold(text) == "p" and words.isdisjoint("ci")
        if is_ambiguous or (numbers[value] is None and infer_value_type(text) != "missing"):
            raise InvalidParameterError(parameter, model, _describe_invalid_score(text, scale))
    if all(number is None for number in numbers.values()):
        reason = "every score is missing. Name a column that holds some."
        raise InvalidParameterError(parameter, model, reason)
    return numbers


def _describe_invalid_score(text: str, scale: Scale) -> str:
    if parse_number(text) is not None:
        return (
            f"{quote_value(text)} is outside the scale {scale}. Declare the range that the scores "
            "can have, as in `scale=0:2`, `scale=1:5` or `scale=0:100`."
        )
    return (
        f"{quote_value(text)} is not a score. Scores are numbers, true/false, yes/no, pass/fail, "
        "correct/incorrect, right/wrong or C/I; for classes, use `predictions`."
    )


def _check_no_grades(model: str, values: Iterable[Any]) -> None:
    """Raise if `values` have a word such as pass, which would be read as the greatest loss."""
    words = {normalize_and_casefold(value) for value in values if isinstance(value, str)}
    if grades := words.intersection([*SCORE_BY_KEYWORD, *SCORE_BY_GRADE]) - {*BOOLEANS, *"ynft"}:
        reason = f"{quote_value(min(grades))} is a grade, not a loss. Use `correct`."
        raise InvalidParameterError("loss", model, reason)


def _check_not_fractions(parameter: str, model: str, values: Iterable[Any], scale: Scale) -> None:
    """Raise if `values` are all from 0 to 1, as the percent cells of a workbook are."""
    has_fraction = False
    for text in map(format_value, values):
        if (number := parse_number(text)) is not None:
            if "%" in text or not 0 <= number <= 1:
                return
            has_fraction |= 0 < number < 1
    if has_fraction:
        raise InvalidDataError(
            f"`{parameter}` {quote_value(model)}: every value is from 0 to 1, which is ambiguous "
            f"with `scale={scale}`. If they are fractions, as the percent cells of a workbook are, "
            "remove `scale`. If they are in its units, name the column in `categorical`."
        )
