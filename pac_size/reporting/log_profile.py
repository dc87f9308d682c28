"""The profile of evaluation logs: their models, tasks, scores and status."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from pac_size.evaluation.log_input import ScoredRun
from pac_size.messages import escape_text
from pac_size.readers.logs.log_format import LogRun
from pac_size.reporting.table_profile import format_profile_lines

_MEAN_TOLERANCE = 1e-6


def describe_logs(
    paths: Sequence[str], tools: Sequence[str], runs: Sequence[LogRun], scored: Sequence[ScoredRun]
) -> list[str]:
    """Return lines on the `runs` that `tools` wrote at `paths`, and on those that are `scored`."""
    used_names = dict.fromkeys(part.score_name for part in scored)
    used_runs = {id(part.run) for part in scored}
    has_several = len(runs) > 1
    entries = {
        "models": _list_distinct(run.model for run in runs),
        "tasks": _list_distinct(run.task for run in runs),
        "scores": _list_distinct(name for run in runs for name in run.scores),
        "scored": _list_distinct(used_names),
        "not scored": _list_distinct(run.path for run in runs if id(run) not in used_runs),
        "status": _list_distinct(
            f"{run.status} ({run.path})" if has_several and run.status != "success" else run.status
            for run in runs
            if run.status
        ),
        "tool's mean": _list_distinct(
            text for part in scored for text in _describe_reported_means(part, has_several)
        ),
    }
    source = escape_text(", ".join(paths)) if paths != ["-"] else "standard input"
    row_count = sum(len(run.items) for run in runs)
    heading = f"{source}: {row_count:,} rows, {' and '.join(dict.fromkeys(tools))}"
    return [heading, *format_profile_lines(entries, {})]


def _list_distinct(texts: Iterable[str]) -> list[str]:
    return [escape_text(text) for text in dict.fromkeys(texts) if text]


def _describe_reported_means(scored: ScoredRun, names_run: bool) -> Iterator[str]:
    """Yield the tool's own means for `scored` that differ from the worst-case mean over items."""
    run = scored.run
    name = run.score_paths.get(scored.score_name, scored.score_name)
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for grading, item, value in zip(run.filters, run.items, scored.values, strict=True):
        values[grading][item].append(value if isinstance(value, float | int) else 0.0)
    for grading, by_item in values.items():
        mean = fmean(sum(scores) / len(scores) for scores in by_item.values())
        reported = run.reported_means.get((name, grading), mean)
        if abs(reported - mean) > _MEAN_TOLERANCE:
            parts = [*([run.model, run.task] if names_run else []), name, grading]
            yield f"{reported:.6g} for {' '.join(filter(None, parts))} (here {mean:.6g})"
