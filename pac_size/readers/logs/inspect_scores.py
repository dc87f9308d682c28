"""Extract the scores of Inspect samples, and the means that Inspect reports."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pac_size.readers.logs.content import convert_score
from pac_size.readers.logs.log_format import ScoreValue
from pac_size.tables.values import (
    SCORE_BY_GRADE,
    SCORE_BY_KEYWORD,
    infer_value_type,
    normalize_and_casefold,
    parse_number,
)

_GRADER_FAILURE = "Grade not found in model output"
"""The start of the explanation of a failed grader, which older versions score as incorrect."""


def extract_scores(
    header: Mapping[str, Any], samples: Sequence[Mapping[str, Any]]
) -> tuple[dict[str, list[ScoreValue]], dict[str, str]]:
    """Return the values of `samples` by score name, and the score name at each dotted path."""
    declared = [scorer["name"] for scorer in header["eval"].get("scorers") or ()]
    columns: dict[str, dict[str | None, list[ScoreValue]]] = {name: {} for name in declared}
    for index, sample in enumerate(samples):
        for scorer, score in (sample.get("scores") or {}).items():
            value, column_by_key = score.get("value"), columns.setdefault(scorer, {})
            if score.get("reason") == "grader_failed" or (
                str(score.get("explanation")).startswith(_GRADER_FAILURE)
            ):
                continue
            for key, item in value.items() if isinstance(value, dict) else [(None, value)]:
                number = _parse_grade(item) if isinstance(item, str) else convert_score(item)
                if number is not None or key is not None:
                    if key not in column_by_key:
                        column_by_key[key] = [None] * len(samples)
                    column_by_key[key][index] = number
    scores, paths = {}, {}
    for scorer, column_by_key in columns.items():
        for key, values in (column_by_key or {None: [None] * len(samples)}).items():
            suffix = "" if key is None else f".{key}"
            scores[scorer + suffix] = values
            paths[f"samples.scores.{scorer}.value{suffix}"] = scorer + suffix
    headline = _get_score_name((header.get("results") or {}).get("headline") or {}, "score")
    return {name: scores[name] for name in sorted(scores, key=headline.__ne__)}, paths


@lru_cache(maxsize=256)
def _parse_grade(text: str) -> ScoreValue:
    word = normalize_and_casefold(text)
    # Lowercase p and n are not Inspect's grades, and may mean positive and negative.
    if word in SCORE_BY_GRADE and text not in ("p", "n"):
        return SCORE_BY_GRADE[word]
    if word in SCORE_BY_KEYWORD:
        return SCORE_BY_KEYWORD[word]
    if infer_value_type(text) == "missing":
        return None
    number = parse_number(text)
    return text if number is None else float(number)


def extract_reported_means(header: Mapping[str, Any]) -> dict[tuple[str, str], float]:
    """Return the accuracy or mean in `header` for each score, under the mean reducer if present."""
    results = (header.get("results") or {}).get("scores") or []
    means: dict[tuple[str, str], float] = {}
    for result in sorted(results, key=lambda result: result.get("reducer") not in (None, "mean")):
        metrics = result.get("metrics") or {}
        value = convert_score((metrics.get("accuracy") or metrics.get("mean") or {}).get("value"))
        if isinstance(value, float):
            means.setdefault((_get_score_name(result, "name"), ""), value)
    return means


def _get_score_name(result: Mapping[str, Any], name_field: str) -> str:
    """Return `scorer` or `scorer.key` for `result`, whose `name_field` may hold a dict key."""
    scorer, name = result.get("scorer"), result.get(name_field)
    return f"{scorer}.{name}" if scorer and name and scorer != name else str(scorer or name)
