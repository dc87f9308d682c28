"""Read the logs of Inspect, in the `.eval` and `.json` formats."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from pac_size.readers.logs.content import (
    create_file_error,
    decode_prefix,
    parse_json,
    read_dotted_field,
)
from pac_size.readers.logs.inspect_archive import (
    HEADER_MEMBER,
    START_MEMBER,
    is_eval_archive,
    is_zip_file,
    open_archive,
)
from pac_size.readers.logs.inspect_items import assign_item_keys, hash_sample
from pac_size.readers.logs.inspect_scores import extract_reported_means, extract_scores
from pac_size.readers.logs.log_format import LogFile, LogFormat, LogRun

type Record = Mapping[str, Any]
type SampleKey = tuple[str, int]
"""The id, as text, and the epoch."""

MAX_PLANNED_SAMPLES = 10**7

_SUMMARIES_MEMBER = "summaries.json"
_JOURNAL_PATTERN = r"_journal/summaries/(\d{1,18})\.json"
_JSON_START_PATTERN = r'\s*\{(\s*"\w+"\s*:\s*("\w*"|\w+)\s*,)*\s*"eval"\s*:\s*\{'
_JSON_KEY_SETS = [('"version"', '"status"', '"task"'), ('"created"', '"dataset"')]
"""Keys near the start of a `.json` log, as Inspect writes it and with sorted keys."""
_JSON_NAME_PATTERN = r"\d{4}-\d\d-\d\dT[\d+-]+_[^/\\]+_[A-Za-z0-9]{22}\.json(\.gz)?$"
_FIRST_KEY_PATTERN = r'\{\s*"(version|status|eval|plan|results|stats|error|samples|reductions)"'
"""With Inspect's file name, it identifies a log whose keys are in any order."""
_PATH_PREFIX = "samples."
_TRUNCATION_MARKERS = ("...", "Key removed from summary")


class _Log(NamedTuple):
    file: LogFile
    header: Record
    samples: Mapping[SampleKey, Record]
    """A record for each planned sample, with only `id` and `epoch` if the log lacks it."""
    contents: Mapping[SampleKey, str]
    """The content hash of each sample that the log has."""


def matches_file(file: LogFile) -> bool:
    """Return whether `file` is an Inspect log."""
    if is_zip_file(file):
        return is_eval_archive(file)
    text = decode_prefix(file)
    if re.search(_JSON_NAME_PATTERN, file.name) and re.match(_FIRST_KEY_PATTERN, text):
        return True
    return bool(re.match(_JSON_START_PATTERN, text)) and any(
        all(key in text for key in keys) for keys in _JSON_KEY_SETS
    )


def read_runs(files: Sequence[LogFile]) -> list[LogRun]:
    """Return a run for each of `files`, with item keys that match between the runs of a task."""
    runs, contents_by_task = [], defaultdict[str, dict[int, dict[str, str]]](dict)
    for index, file in enumerate(files):
        with _report_invalid_structure(file):
            runs.append(run := _create_run(_read_log(file)))
        content_by_id = contents_by_task[run.task][index] = dict.fromkeys(run.items, "")
        for sample_id, content in zip(run.items, run.contents, strict=True):
            content_by_id[sample_id] = content_by_id[sample_id] or content
    for contents in contents_by_task.values():
        for index, keys in zip(contents, assign_item_keys(list(contents.values())), strict=True):
            runs[index] = runs[index]._replace(items=[keys[i] for i in runs[index].items])
    return runs


@contextmanager
def _report_invalid_structure(file: LogFile) -> Iterator[None]:
    """Convert the errors that a missing or mistyped field of `file` causes to a FileError."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = (
            f"the required field {error} is missing"
            if isinstance(error, KeyError)
            else f"a field has an unexpected type ({error})"
        )
        cause = f"invalid Inspect log: {cause}. Use the file as Inspect wrote it."
        raise create_file_error(file.name, "", cause) from None


def _read_log(file: LogFile) -> _Log:
    if is_zip_file(file):
        header, records = _read_summaries(file)
    else:
        header = parse_json(file.path.read_bytes(), file.name)
        records = header.pop("samples", None) or []
    if not records and header.get("status") == "success":
        cause = "the Inspect log has no samples. Run the evaluation without --no-log-samples."
        raise create_file_error(file.name, "", cause)
    # A sample that was run again is appended, and its last record counts.
    samples = {_get_sample_key(record): record for record in records}
    contents = {key: hash_sample(sample) for key, sample in samples.items()}
    for sample_id, epoch in _iter_planned_keys(file, header, list(samples)):
        if (sample_id, epoch) not in samples:
            samples[sample_id, epoch] = {"id": sample_id, "epoch": epoch}
    return _Log(file, header, samples, contents)


def _get_sample_key(record: Record) -> SampleKey:
    return str(record["id"]), record.get("epoch", 1)


def _read_summaries(file: LogFile) -> tuple[Any, list[Record]]:
    """Return the header and the sample summaries of the `.eval` `file`, finished or not."""
    with open_archive(file) as archive:
        header = archive.read_json(
            HEADER_MEMBER if HEADER_MEMBER in archive.members else START_MEMBER
        )
        if _SUMMARIES_MEMBER in archive.members:
            names = [_SUMMARIES_MEMBER]
        else:
            matches = filter(None, map(re.compile(_JOURNAL_PATTERN).fullmatch, archive.members))
            names = [match[0] for match in sorted(matches, key=lambda match: int(match[1]))]
        archive.check_size(names)
        return header, [record for name in names for record in archive.read_json(name)]


def _iter_planned_keys(
    file: LogFile, header: Record, logged_keys: Sequence[SampleKey]
) -> Iterator[SampleKey]:
    """Yield the key of each sample that `header` plans, with placeholders for unknown ids."""
    config, dataset = header["eval"].get("config") or {}, header["eval"].get("dataset") or {}
    epoch_count = config.get("epochs") or 1
    planned_ids = dataset.get("sample_ids") or []
    ids = dict.fromkeys([*map(str, planned_ids), *(sample_id for sample_id, _ in logged_keys)])
    total_count = (header.get("results") or {}).get("total_samples")
    if planned_ids or (not total_count and header.get("status") == "success"):
        id_count = len(ids)
    elif total_count:
        id_count = max(len(ids), total_count // epoch_count)
    else:
        cause = (
            "the run is incomplete, and the log does not list its planned samples. Finish it "
            "with inspect eval-retry."
        )
        raise create_file_error(file.name, "", cause)
    if not 0 < id_count * epoch_count <= MAX_PLANNED_SAMPLES:
        cause = f"the number of planned samples must be from 1 to {MAX_PLANNED_SAMPLES:,}."
        raise create_file_error(file.name, "", cause)
    for sample_id in [*ids, *(f"(missing {index})" for index in range(len(ids), id_count))]:
        for epoch in range(1, epoch_count + 1):
            yield sample_id, epoch


def _create_run(log: _Log) -> LogRun:
    """Return the run of `log`, with its ids as the item keys."""
    scores, score_paths = extract_scores(log.header, list(log.samples.values()))
    status = str(log.header.get("status", "started"))
    return LogRun(
        path=log.file.name,
        model=str(log.header["eval"]["model"]),
        task=str(log.header["eval"]["task"]),
        items=[sample_id for sample_id, _ in log.samples],
        contents=[log.contents.get(key, "") for key in log.samples],
        filters=[""] * len(log.samples),
        scores=scores,
        score_paths=score_paths,
        read_field=partial(_read_field, log),
        status=f"{status}, invalidated" if log.header.get("invalidated") else status,
        reported_means=extract_reported_means(log.header),
    )


def _read_field(log: _Log, path: str) -> Sequence[str] | None:
    """Return the text at `path` for each row of `log`. A header field is equal in all rows."""
    if not path.startswith(_PATH_PREFIX):
        values = read_dotted_field([log.header], path)
        return values and values * len(log.samples)
    path = path.removeprefix(_PATH_PREFIX)
    values = read_dotted_field(log.samples.values(), path)
    if path in ("id", "epoch"):
        return values
    if is_zip_file(log.file) and (values is None or _contains_truncated_text(values)):
        with _report_invalid_structure(log.file):
            values = _read_full_field(log, path) or values
    if values is None:
        return None
    # An epoch that the log lacks takes the value of another epoch of its id.
    rows = list(zip(log.samples, values, strict=True))
    value_by_id = {key[0]: value for key, value in rows if key in log.contents}
    return [value if key in log.contents else value_by_id.get(key[0], "") for key, value in rows]


def _contains_truncated_text(values: Iterable[str]) -> bool:
    return any(marker in value for value in set(values) for marker in _TRUNCATION_MARKERS)


def _read_full_field(log: _Log, path: str) -> list[str] | None:
    """Return the text at `path` in the full record of each row, reading one member at a time."""
    value_by_key = {}
    with open_archive(log.file) as archive:
        for name in archive.members:
            if re.fullmatch(r"samples/.*_epoch_\d+(/sample)?\.json", name, re.DOTALL):
                record = archive.read_json(name)
                if values := read_dotted_field([record], path):
                    value_by_key[_get_sample_key(record)] = values[0]
    return [value_by_key.get(key, "") for key in log.samples] if value_by_key else None


LOG_FORMAT = LogFormat("Inspect", matches_file, read_runs)
