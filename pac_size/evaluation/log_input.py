"""Build one long dataset from the runs in evaluation logs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pac_size.evaluation.dataset import ColumnRoles, EvaluationDataset
from pac_size.evaluation.scores import (
    check_score_direction,
    convert_to_scores,
    is_loss_name,
    is_within_scale,
)
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.exceptions import AssumptionError, InvalidDataError, InvalidParameterError
from pac_size.messages import escape_text, format_suggestion, format_truncated_list, quote_value
from pac_size.parameters.parsing import Scale
from pac_size.readers.logs.log_format import LogRun, ScoreValue
from pac_size.tables.store import MemoryStore

_MODEL, _ID, _GROUP, _SCORE = range(4)
_MAX_MEAN_CLUSTER_SIZE = 1.1
_DEFAULT_FILTER = "none"

type _TaskKey = tuple[str, str, frozenset[str]]
"""A tool, task and set of filters. Runs that share it must be graded by the same score."""


class LogOptions(NamedTuple):
    """The score names and the fields that a call gives, and how it gives the logs."""

    scores: Sequence[str]
    by: str | None
    id: Sequence[str]
    has_only_files: bool
    """No directory is given."""
    has_ordered_models: bool
    """Each log that is given holds one model, so the user fixed their order."""


class ScoredRun(NamedTuple):
    """One score of one run, as a part of the model `name`."""

    run: LogRun
    name: str
    score_name: str
    values: Sequence[ScoreValue]
    ids: Sequence[Hashable]
    groups: Sequence[str]


def select_scores(
    runs: Sequence[LogRun], options: LogOptions, settings: EvaluationSettings
) -> list[ScoredRun]:
    """Return the scores of `runs` that `options` name, or else each task's default score."""
    check_score_direction(options.scores, settings)
    scale = settings.scale or Scale()
    default_names = {} if options.scores else _find_default_scores(runs, scale)
    groups = _list_groups(runs, options.by)
    scored_runs = []
    for run, model, run_groups in zip(
        runs, _name_models(runs, groups, options), groups, strict=True
    ):
        ids = _list_ids(run, run_groups, options.id)
        for score_name in options.scores or default_names[_get_task_key(run)]:
            if (values := _get_score_values(run, score_name)) is not None:
                _check_scalar_values(run, score_name, values, settings)
                has_suffix = len(options.scores) > 1
                name = f"{model}:{score_name}" if model and has_suffix else model or score_name
                scored_runs.append(ScoredRun(run, name, score_name, values, ids, run_groups))
    for name in set(options.scores).difference(scored.score_name for scored in scored_runs):
        known = list(dict.fromkeys(known_name for run in runs for known_name in run.scores))
        reason = f"no log has this score.{format_suggestion(name, known)} {_list_scores(runs)}"
        raise InvalidParameterError(settings.input_parameter, name, reason)
    _check_unscored_runs(runs, scored_runs, options, settings)
    if options.id:
        _check_contents_match(scored_runs)
    return scored_runs


def create_log_dataset(scored_runs: Sequence[ScoredRun], options: LogOptions) -> EvaluationDataset:
    """Return a long dataset with a row for each row of `scored_runs`."""
    columns: dict[int, list[object]] = {_MODEL: [], _ID: [], _GROUP: [], _SCORE: []}
    filter_by_group: dict[str, str] = {}
    for run, name, _, values, ids, groups in scored_runs:
        columns[_MODEL] += [name] * len(values)
        columns[_ID] += ids
        columns[_GROUP] += groups
        columns[_SCORE] += values
        filter_by_group.update(zip(groups, _list_filters(run), strict=True))
    roles = ColumnRoles(
        {"score": _SCORE},
        has_score_columns=True,
        group=_GROUP if any(filter_by_group) else None,
        ids=[_ID],
        verbatim_columns=[_MODEL, _ID, _GROUP],
        model_column=_MODEL,
        has_ordered_models=options.has_ordered_models,
        has_own_items=not options.id,
        filter_by_group=filter_by_group if len(set(filter_by_group.values())) > 1 else {},
    )
    return EvaluationDataset(MemoryStore(columns), roles)


def check_score_values(
    dataset: EvaluationDataset, scored_runs: Sequence[ScoredRun], settings: EvaluationSettings
) -> None:
    """Raise, naming the score and the model, if a model in `dataset` has invalid or no scores."""
    values_by_model = defaultdict(list)
    (models, values), _ = dataset.count_rows(_MODEL, _SCORE)
    for model, value in zip(models, values, strict=True):
        values_by_model[model].append(value)
    for scored in {scored.name: scored for scored in scored_runs}.values():
        model_values = values_by_model[scored.name]
        if all(value in (None, "") for value in model_values):
            reason = (
                f"every score is missing in '{escape_text(scored.run.path)}' for "
                f"{quote_value(scored.run.model)}. Run it again, or omit that log."
            )
            raise InvalidParameterError(settings.input_parameter, scored.score_name, reason)
        try:
            convert_to_scores(scored.score_name, model_values, settings, verbatim=True)
        except InvalidParameterError as error:
            error.args = (f"{error.args[0]} That is in a log of {quote_value(scored.run.model)}.",)
            raise


def list_unscored_runs(runs: Sequence[LogRun], scored_runs: Sequence[ScoredRun]) -> list[LogRun]:
    """Return those of `runs` that are in none of `scored_runs`."""
    scored_ids = {id(scored.run) for scored in scored_runs}
    return [run for run in runs if id(run) not in scored_ids]


def format_run(run: LogRun) -> str:
    """Return the path of `run` in full, and its filters unless it has only the default."""
    names = ", ".join(map(quote_value, dict.fromkeys(run.filters)))
    has_filters = set(_list_filters(run)) != {_DEFAULT_FILTER}
    return f"'{escape_text(run.path)}'" + (f" (filter {names})" if has_filters else "")


def _list_filters(run: LogRun) -> list[str]:
    return [name or _DEFAULT_FILTER for name in run.filters]


def _get_task_key(run: LogRun) -> _TaskKey:
    return run.tool, run.task, frozenset(run.filters)


def _list_scores(runs: Sequence[LogRun]) -> str:
    names = dict.fromkeys(name for run in runs for name in run.scores)
    return f"The scores are: {format_truncated_list(list(map(escape_text, names))) or 'none'}."


def _find_default_scores(runs: Sequence[LogRun], scale: Scale) -> dict[_TaskKey, list[str]]:
    """Return each task's default score, or none. Raise if only some of its `runs` have one."""
    names = {}
    for key in dict.fromkeys(keys := list(map(_get_task_key, runs))):
        tool, task, filters = key
        task_runs = [
            run
            for run, other in zip(runs, keys, strict=True)
            if other[:2] == (tool, task) and not filters.isdisjoint(other[2])
        ]
        names[key] = _list_usable_scores(task_runs, scale)[:1]
        if not names[key] and any(_list_usable_scores([run], scale) for run in task_runs):
            paths = format_truncated_list(list(map(format_run, task_runs)))
            raise InvalidDataError(
                f"{paths} are logs of one task, but share no score from {scale.low} to "
                f"{scale.high}. {_list_scores(task_runs)} Name the scores in `correct` or `loss`, "
                "or give only the logs that share one."
            )
    return names


def _list_usable_scores(runs: Sequence[LogRun], scale: Scale) -> list[str]:
    """Return the scores that are not named like a loss, and lie within `scale` in all `runs`."""
    names = []
    for name in runs[0].scores:
        values = {value for run in runs for value in run.scores.get(name, [""])} - {None}
        if values and not is_loss_name(name) and all(is_within_scale(v, scale) for v in values):
            names.append(name)
    return names


def _check_unscored_runs(
    runs: Sequence[LogRun],
    scored_runs: Sequence[ScoredRun],
    options: LogOptions,
    settings: EvaluationSettings,
) -> None:
    """Raise if none of `runs` is scored, or a certificate or an average would omit one.

    A task on which no model has the scores that `options` name is omitted by the user's choice.
    """
    is_gate = settings.require is not None or settings.epsilon is not None
    if scored_runs and not (is_gate or settings.average):
        return
    scored_keys = {_get_task_key(scored.run) for scored in scored_runs}
    scale = settings.scale or Scale()
    for run in list_unscored_runs(runs, scored_runs):
        if options.scores and _get_task_key(run) not in scored_keys:
            continue
        cause = f"has no score from {scale.low} to {scale.high} for which higher is better"
        if options.scores:
            cause = f"lacks {quote_value(','.join(options.scores))}, unlike another log of its task"
        if scored_runs:
            cause += f", so the {'certificate' if is_gate else 'average'} would omit it"
        raise InvalidDataError(
            f"{format_run(run)} {cause}. {_list_scores(runs)} Name the scores in `correct` or "
            "`loss`, with their `scale`, or omit this log."
        )


def _check_scalar_values(
    run: LogRun, name: str, values: Sequence[ScoreValue], settings: EvaluationSettings
) -> None:
    """Raise if `name` is a field of `run` whose `values` are lists, as the inputs of BLEU are."""
    if name not in run.scores and any(str(value).startswith("[") for value in set(values)):
        reason = (
            f"in {format_run(run)} it holds lists, and a bound needs one number for each example. "
            f"A corpus-level metric, such as BLEU, has none. {_list_scores([run])}"
        )
        raise InvalidParameterError(settings.input_parameter, name, reason)


def _get_score_values(run: LogRun, name: str) -> Sequence[ScoreValue] | None:
    """Return the score or the field `name` of `run`. It is missing in a row that failed."""
    own_names = {key.casefold(): key for key in run.scores}
    own_names |= {path.casefold(): key for path, key in run.score_paths.items()}
    if (own_name := name if name in run.scores else own_names.get(name.casefold())) is not None:
        return run.scores[own_name]
    if (texts := run.read_field(name)) is None:
        return None
    return [
        None if scores and not any(score is not None for score in scores) else text
        for text, *scores in zip(texts, *run.scores.values(), strict=True)
    ]


def _read_field(run: LogRun, parameter: str, name: str) -> Sequence[str]:
    if (texts := run.read_field(name)) is None:
        reason = f"{quote_value(run.path)} has no such field. A log needs no `{parameter}`."
        raise InvalidParameterError(parameter, name, reason)
    return texts


def _read_group_field(run: LogRun, name: str) -> list[str]:
    """Return the field `name` of each row of `run`, unless a missing row has no known group."""
    texts = _read_field(run, "by", name)
    if count := sum(
        not (text or content) for text, content in zip(texts, run.contents, strict=True)
    ):
        raise AssumptionError(
            f"`by`: {quote_value(run.path)} lacks {count:,} planned samples, whose groups are "
            "unknown, so any group may be incomplete. Finish the run, or remove `by`.",
            correction={"by": None},
        )
    return [text or "(missing)" for text in texts]


def _list_groups(runs: Sequence[LogRun], by: str | None) -> list[list[str]]:
    """Return each row's group in each of `runs`: its task, filter and `by`, where those vary."""
    has_tasks = len({run.task for run in runs}) > 1
    filters_by_task: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        filters_by_task[run.task].update(_list_filters(run))
    groups = []
    for run in runs:
        parts = [[run.task or "(unnamed)"] * len(run.items)] if has_tasks else []
        by_values = [] if by is None else _read_group_field(run, by)
        if len(filters_by_task[run.task]) > 1 and by_values != list(run.filters):
            parts.append(_list_filters(run))
        parts += [by_values] if by_values else []
        groups.append(list(map("/".join, zip(*parts, strict=True))) or [""] * len(run.items))
    return groups


def _name_models(
    runs: Sequence[LogRun], groups: Sequence[Sequence[str]], options: LogOptions
) -> Iterator[str]:
    """Yield the model of each of `runs`, or "" where its score names it, as a table's would."""
    paths = {run.path for run in runs}
    group_counts = Counter(
        (run.path, group) for run, names in zip(runs, groups, strict=True) for group in set(names)
    )
    is_read_as_table = options.scores and options.has_only_files and (options.id or len(paths) == 1)
    if is_read_as_table and max(group_counts.values(), default=1) == 1:
        yield from (run.path if len(paths) > 1 else "" for run in runs)
        return
    # The filters of one log may be several runs, which count once.
    sources = {(run.path, run.model, run.task) for run in runs}
    run_counts = Counter((model, task) for _, model, task in sources)
    runs_per_path = Counter(path for path, _, _ in sources)
    directories = {(Path(path).parent, task) for path, _, task in sources}
    has_a_directory_each = len(directories) == len(sources) and len({r.task for r in runs}) > 1
    repeated_models = {model for (model, _), count in run_counts.items() if count > 1}
    for run in runs:
        if run.model in repeated_models and has_a_directory_each:
            yield str(Path(run.path).parent)  # Keeps the tasks of one run together.
        elif run.model and run_counts[run.model, run.task] == 1:
            yield run.model
        else:
            yield run.path if runs_per_path[run.path] == 1 else f"{run.path}:{run.model}"


def _list_ids(run: LogRun, groups: Sequence[str], names: Sequence[str]) -> Sequence[Hashable]:
    """Return each row's item in `run`, or its fields `names` if they keep its repeats together."""
    if not names:
        return run.items
    rows = zip(run.items, *(_read_field(run, "id", name) for name in names), strict=True)
    ids = ["\0".join(parts) if all(parts) else item for item, *parts in rows]
    sizes = Counter(row[:2] for row in set(zip(groups, run.items, ids, strict=True))).values()
    if sum(size * size for size in sizes) > _MAX_MEAN_CLUSTER_SIZE * sum(sizes):
        raise AssumptionError(
            f"`id` gives {sum(sizes):,} examples in {quote_value(run.path)}, but its rows hold "
            f"only {len(sizes):,} different items, so they are not independent. Remove `id`.",
            correction={"id": None},
        )
    return ids


def _check_contents_match(scored_runs: Sequence[ScoredRun]) -> None:
    """Raise if one id has different content in two of `scored_runs`."""
    first_contents: dict[Hashable, tuple[str, set[str]]] = {}
    for scored in scored_runs:
        run, contents_by_id = scored.run, defaultdict(set)
        for group, key, content in zip(scored.groups, scored.ids, run.contents, strict=True):
            if content:
                contents_by_id[group, key].add(content)
        for (group, key), contents in contents_by_id.items():
            path, expected = first_contents.setdefault((group, key), (run.path, contents))
            if expected.isdisjoint(contents):
                raise AssumptionError(
                    f"`id`: {quote_value(key)} has different content in {quote_value(path)} and "
                    f"{quote_value(run.path)}, so it does not identify one item. Remove `id` to "
                    "match the items by their content.",
                    correction={"id": None},
                )
