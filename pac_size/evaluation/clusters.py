"""Detect unselected columns that show the rows of one result to be dependent or pooled."""

from collections.abc import Iterator, Mapping, Sequence

from pac_size.evaluation.dataset import ColumnRoles, list_columns
from pac_size.evaluation.file_input import LoadedTable
from pac_size.evaluation.metrics import get_metric
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.exceptions import AssumptionError
from pac_size.messages import quote_value
from pac_size.tables.column import create_value_mapping
from pac_size.tables.column_names import get_last_key, split_name_into_words
from pac_size.tables.table_store import RepeatStatistics
from pac_size.tables.values import parse_number

_ID_WORDS = {"id", "idx", "uuid"}
_NON_EXAMPLE_WORDS = {
    *("class", "label", "category", "pred", "predicted", "prediction", "token", "fold", "kfold"),
    *("run", "model", "batch", "split", "trial", "epoch", "seed"),
}
_SUBJECT_NAMES = {"patient", "participant", "speaker", "user"}
_ITEM_NAMES = {
    *("item", "question", "prompt", "instruction", "query", "problem", "input", "text", "index"),
    *("qid", "uid", "filename", "file_name"),
}
_NON_INPUT_WORDS = {
    *("answer", "output", "response", "completion", "generated", "prediction", "pred", "target"),
    *("reference", "gold", "label", "reason", "explanation", "error", "category", "categories"),
    *("subject", "topic", "timestamp"),
}
_NEVER_CONSTANT_WORDS = {"question", "item", "doc", "problem", "patient"}
_MODEL_NAMES = {"model", "model_name", "model_id", "checkpoint"}
_RUN_NAMES = {"system", "provider", "method", "filter"}

_SENTENCE_SAMPLE_ROWS, _SENTENCE_SAMPLE_CELLS = 10_000, 1_000_000
_MIN_SENTENCE_WORDS, _MIN_DISTINCT_SENTENCES = 4, 10
_MAX_MEAN_CLUSTER_SIZE = 1.1
_MAX_RUN_COUNT = 100


def check_unselected_columns(
    loaded: LoadedTable, path: str, settings: EvaluationSettings
) -> dict[str, int]:
    """Raise if an unselected column of the table at `path` identifies runs or repeated items.

    Return the number of tolerated duplicates, by column name.
    """
    roles, prefix = loaded.roles, loaded.table.source.name_prefix
    keys = {column: name.removeprefix(prefix) for column, name in roles.unselected.items()}
    run_columns = [c for c, key in keys.items() if get_last_key(key) in _MODEL_NAMES | _RUN_NAMES]
    strict_columns = [column for column, key in keys.items() if _is_identifier_name(key)]
    item_columns = [column for column, key in keys.items() if get_last_key(key) in _ITEM_NAMES]
    key_columns = {*strict_columns, *item_columns}
    key_columns.update(
        _find_sentence_columns(loaded, {c: keys[c] for c in keys.keys() - key_columns})
    )
    strata = _get_strata(loaded, settings) if run_columns or key_columns else {}
    # Outside a pair, a row with no label is in no result.
    label = None if roles.has_score_columns or settings.is_paired else roles.label

    def count_repeats(column: int) -> list[RepeatStatistics]:
        return loaded.store.count_repeats(column, strata, roles.ids, label)

    for column in run_columns:
        _check_not_pooled(loaded, path, column, count_repeats(column), is_paired=settings.is_paired)
    duplicate_counts = {}
    for column in sorted(key_columns):
        if loaded.store.has_unique_values(column):
            continue
        statistics = count_repeats(column)
        if _averages_groups(roles, settings) and any(row.distinct_count > 1 for row in statistics):
            model_strata = {c: names for c, names in strata.items() if c != roles.group}
            statistics = loaded.store.count_repeats(column, model_strata, roles.ids, label)
        is_constant = all(row.distinct_count == 1 for row in statistics)
        if is_constant and _NEVER_CONSTANT_WORDS.isdisjoint(split_name_into_words(keys[column])):
            continue
        limit = 1 if column in strict_columns else _MAX_MEAN_CLUSTER_SIZE
        for row in statistics:
            if row.squared_size_sum / row.size_sum > limit:
                raise _create_cluster_error(loaded, path, column, row, settings)
        if count := sum(row.size_sum - row.distinct_count for row in statistics):
            duplicate_counts[roles.unselected[column]] = count
    return duplicate_counts


def _averages_groups(roles: ColumnRoles, settings: EvaluationSettings) -> bool:
    has_mean = any(get_metric(name).input != "labels" for name in settings.metric)
    return bool(settings.average) and roles.group is not None and has_mean


def _is_identifier_name(name: str) -> bool:
    """Return whether `name` identifies an item or a person, so that no value may repeat."""
    words = [word for word in split_name_into_words(name) if not word.isdigit()]
    qualified_words = (
        words[index - 1] if index else "".join(words[1:2])
        for index, word in enumerate(words)
        if word in _ID_WORDS
    )
    return get_last_key(name) in _SUBJECT_NAMES or not _NON_EXAMPLE_WORDS.issuperset(
        qualified_words
    )


def _find_sentence_columns(loaded: LoadedTable, names: Mapping[int, str]) -> Iterator[int]:
    """Yield the columns in `names` that hold varied sentences, and are not named as outputs."""
    table, store = loaded.table, loaded.store
    columns = [
        column
        for column, name in names.items()
        if column not in table.source.non_scalar_columns
        and not all(parse_number(row[column]) is not None for row in table.full_rows[:20])
        and _NON_INPUT_WORDS.isdisjoint(
            form for word in split_name_into_words(name) for form in (word, word.removesuffix("s"))
        )
    ]
    row_count = min(
        store.row_count, _SENTENCE_SAMPLE_ROWS, _SENTENCE_SAMPLE_CELLS // (len(columns) + 1)
    )
    for column, values in zip(columns, store.get_texts(columns, range(row_count)), strict=True):
        if " " not in "".join(values):
            continue
        word_counts = sorted(filter(None, (len(value.split()) for value in values))) or [0]
        middle = len(word_counts) // 2
        if (
            word_counts[middle] + word_counts[~middle] >= 2 * _MIN_SENTENCE_WORDS
            and store.count_distinct(column, store.row_count) >= _MIN_DISTINCT_SENTENCES
        ):
            yield column


def _get_strata(loaded: LoadedTable, settings: EvaluationSettings) -> dict[int, dict[str, str]]:
    """Return the columns that separate result rows, each with the values that it renames."""
    roles, strata = loaded.roles, {}
    for column in list_columns(roles.group, roles.model_column):
        [values], _ = loaded.store.count_rows([column])
        is_verbatim = column in roles.verbatim_columns
        strata[column] = create_value_mapping(values, verbatim=is_verbatim, labels=True).names
    if settings.metric == ("recall",) and not settings.average and roles.label is not None:
        [values], _ = loaded.store.count_rows([roles.label])
        strata[roles.label] = {value: value.strip().casefold() for value in values}
    return {c: {k: v for k, v in names.items() if k != v} for c, names in strata.items()}


def _check_not_pooled(
    loaded: LoadedTable,
    path: str,
    column: int,
    statistics: Sequence[RepeatStatistics],
    *,
    is_paired: bool,
) -> None:
    """Raise if `column` distinguishes several models or runs within one result row."""
    name, roles = loaded.roles.unselected[column], loaded.roles
    for row in statistics:
        if row.distinct_count < 2:
            continue
        if get_last_key(name) in _MODEL_NAMES:
            # A column of predicted classes is often called "model".
            is_prediction = column in roles.candidate_prediction_columns
            is_pooled = not is_prediction or row.most_frequent_value.isdigit()
        elif roles.ids:
            is_pooled = row.size_sum > row.example_count
        else:
            is_balanced = row.max_size > 1 and row.max_size * row.distinct_count == row.size_sum
            is_pooled = is_balanced and row.distinct_count <= _MAX_RUN_COUNT
        if is_pooled:
            shown, correction = quote_value(name), None
            if roles.group is None:
                correction = {"by": name}
            if roles.model_column is None and (is_paired or roles.group is not None):
                correction = {"model_column": name} if roles.ids or not is_paired else None
            id_hint = " with `id`" if is_paired and not roles.ids else ""
            raise AssumptionError(
                f"Column {shown} of {quote_value(path)} has {row.distinct_count:,} values, such as "
                f"{quote_value(row.most_frequent_value)}, so one result would pool several models "
                f"or runs. Give `by` {shown} for a result for each, `model_column` {shown}"
                f"{id_hint} to take each as a model, or `drop` {shown} to pool them.",
                correction,
            )


def _create_cluster_error(
    loaded: LoadedTable, path: str, column: int, row: RepeatStatistics, settings: EvaluationSettings
) -> AssumptionError:
    name, has_ids = loaded.roles.unselected[column], bool(loaded.roles.ids)
    allows_ids = not settings.population and settings.bound == "best"
    allows_ids &= all(get_metric(metric).allows_repeated_measures for metric in settings.metric)
    shown = quote_value(name)
    return AssumptionError(
        f"Column {shown} of {quote_value(path)} has {quote_value(row.most_frequent_value)} in "
        f"{row.max_size:,} examples ({row.distinct_count:,} distinct values in {row.size_sum:,}), "
        "so the examples may not be independent. If those rows are one question or person, give "
        f"`id` {shown}{' instead' if has_ids else ''}. If they are runs that share the file, give "
        "`by` and the column that tells the runs apart. If they are different questions, as when "
        f"the numbering restarts in each subject, give `drop` {shown}.",
        correction={"id": name} if allows_ids and not has_ids else None,
    )
