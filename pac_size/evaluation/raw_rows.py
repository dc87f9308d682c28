"""Load each model's rows from a wide table, a long table, or tables joined on an id."""

from collections.abc import Iterator, Sequence
from itertools import batched

from pac_size.evaluation.dataset import EvaluationDataset, RawPredictions
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.tables.store import format_values
lazy from pac_size.evaluation.joining import join_on_id
lazy from pac_size.evaluation.long_format import split_by_model

_MAX_JOINT_MODELS, _MAX_JOINT_ROWS = 4, 10_000


def load_raw_rows(
    datasets: Sequence[EvaluationDataset], settings: EvaluationSettings
) -> dict[str, RawPredictions]:
    """Return the rows of each model in `datasets`, which are rounded to `settings.threshold`."""
    for store, roles, _ in datasets if settings.threshold else ():
        for column in roles.models.values():  # This leaves few distinct rows.
            store.round_down_values(column, list(map(float, settings.threshold)))
    roles = datasets[0].roles
    if roles.model_column is not None:
        pads_ids = settings.is_paired or not roles.has_own_items
        rows_by_model = split_by_model(datasets[0], pads_ids=pads_ids)
    elif roles.ids:
        rows_by_model = join_on_id(datasets)
    else:
        return dict(_count_rows_by_model(datasets[0], settings))
    return {model: _format_rows(rows, settings) for model, rows in rows_by_model.items()}


def count_aligned_rows(
    dataset: EvaluationDataset, models: Sequence[str], settings: EvaluationSettings
) -> list[RawPredictions]:
    """Return the rows of `models` from one scan of `dataset`, so that their indices match."""
    roles = dataset.roles
    columns = roles.group, roles.label, *(roles.models[model] for model in models)
    (groups, labels, *model_values), counts = dataset.count_rows(*columns)
    groups = groups if roles.group is None else format_values(groups)
    labels = labels if roles.label is None else format_values(labels)
    return [
        _format_rows(RawPredictions(counts, groups, labels, values, range(len(counts))), settings)
        for values in model_values
    ]


def _count_rows_by_model(
    dataset: EvaluationDataset, settings: EvaluationSettings
) -> Iterator[tuple[str, RawPredictions]]:
    """Yield each model's rows. If the first has few, several of the others share one scan."""
    first_model, *other_models = dataset.roles.models
    [rows] = count_aligned_rows(dataset, [first_model], settings)
    yield first_model, rows
    has_few_rows = len(rows.counts) ** _MAX_JOINT_MODELS <= _MAX_JOINT_ROWS
    for models in batched(other_models, _MAX_JOINT_MODELS if has_few_rows else 1, strict=False):
        yield from zip(models, count_aligned_rows(dataset, models, settings), strict=True)


def _format_rows(rows: RawPredictions, settings: EvaluationSettings) -> RawPredictions:
    """Return `rows` with predictions as text. Scores keep their type, which parses faster."""
    if settings.input_parameter != "predictions":
        return rows
    return rows._replace(values=format_values(rows.values))
