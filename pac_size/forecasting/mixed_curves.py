"""Detect a table that holds several learning curves, whose scores must not be averaged."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from pac_size.exceptions import InvalidDataError
from pac_size.forecasting.points import is_missing_value
from pac_size.messages import quote_value
from pac_size.tables.column_names import get_last_key, split_name_into_words
from pac_size.tables.values import infer_value_type, normalize_and_casefold

_LEARNER_NAMES = {"model", "learner", "estimator", "classifier", "algorithm", "pipeline", "metric"}
_REPLICATE_WORDS = {"fold", "split", "seed", "run", "repeat", "trial"}


def check_single_curve(
    name: str, cells: Sequence[str], keys: Sequence[tuple[str | None, object]]
) -> None:
    """Raise if the `cells` of column `name` separate several curves.

    `keys` has the group and the training size of each cell.
    """
    check_no_training_scores(name, cells)
    values = ["" if is_missing_value(cell) else normalize_and_casefold(cell) for cell in cells]
    is_learner = get_last_key(name).removesuffix("_name").removesuffix("_id") in _LEARNER_NAMES
    if not is_learner and (_is_replicate_name(name) or not _has_text(set(values))):
        return
    values_by_key = defaultdict(set)
    for (group, size), value in zip(keys, values, strict=True):
        values_by_key[group, None if is_learner else size].add(value)
    conflicts = [sorted(distinct) for distinct in values_by_key.values() if len(distinct) > 1]
    # Text beside an empty cell is a comment at one size, and a second curve at several.
    for first, second, *others in conflicts:
        if first or others or (len(conflicts) > 1 and not is_learner):
            location = "" if is_learner else " at one size"
            is_grouped = keys[0][0] is not None
            hint = "Keep the rows of one value" if is_grouped else f"Add `by` {quote_value(name)}"
            raise InvalidDataError(
                f"Column {quote_value(name)} has both {quote_value(first)} and "
                f"{quote_value(second)}{location}, so the file holds several curves. {hint} to "
                f"forecast each separately, or add `drop` {quote_value(name)} to average them.",
                None if is_grouped else {"by": name},
            )


def check_no_training_scores(name: str, cells: Collection[str]) -> None:
    """Raise if the `cells` of column `name` label some rows as training scores."""
    values = set(map(normalize_and_casefold, set(cells))) - {""}
    if len(values) > 1 and (training_labels := values & {"train", "training"}):
        raise InvalidDataError(
            f"Column {quote_value(name)} has {quote_value(min(training_labels))} beside other "
            "values, so the file holds several curves, and one is of training scores. Keep only "
            "the held-out rows."
        )


def _is_replicate_name(name: str) -> bool:
    words = (word.rstrip("0123456789").removesuffix("s") for word in split_name_into_words(name))
    return not _REPLICATE_WORDS.isdisjoint(words)


def _has_text(values: Collection[str]) -> bool:
    return any(infer_value_type(value) == "text" for value in values)
