"""The sample files that lm-evaluation-harness writes under --log_samples.

Prompts make up most of each row, so the engine scans all files at once for the few keys in use.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress, count, islice
from pathlib import Path
from typing import Any
lazy import hashlib

lazy import duckdb

from pac_size.exceptions import FileError
from pac_size.readers.logs.content import (
    MAX_LINE_BYTES,
    convert_score,
    create_file_error,
    decode_prefix,
    get_field,
    iter_json_lines,
    parse_json,
    read_dotted_field,
    read_first_record,
)
from pac_size.readers.logs.log_format import LogFile, LogFormat, LogRun, ScoreValue
lazy from pac_size.readers.engine import (
    create_name,
    get_temporary_directory,
    quote_literal,
    run_query,
)
lazy from pac_size.readers.paths import quote_path

type _Record = dict[str, Any]

MAX_MISSING_DOCUMENTS = 10**6
_FILE_NAME_PATTERN = r"samples_(.+)_(\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?)\.jsonl?(\.gz)?"
_REQUIRED_KEYS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps"}
_HEADER_KEYS = ("doc_id", "doc_hash", "filter", "metrics")
_RESERVED_KEYS = {*_REQUIRED_KEYS, *_HEADER_KEYS, "prompt_hash", "target_hash"}
_DEFAULT_FILTER = "none"


class _SampleFiles:
    """The rows of several sample files, whose top-level keys are loaded on demand."""

    def __init__(self, files: Sequence[LogFile]) -> None:
        self._files = files
        self._paths = [_convert_to_utf8(file) for file in files]
        self._loaded_keys: set[str] = set()
        self.first_records = [read_first_record(file) for file in files]
        self.records: list[list[_Record]] = [[] for _ in files]
        """Each file's rows, with the loaded keys whose values are not null."""

    def load_keys(self, keys: Iterable[str]) -> None:
        """Add the values of `keys` to `records`."""
        # The engine's column names ignore case, and one of them identifies the file.
        pending = {key for key in keys if key and "\0" not in key and key.lower() != "file_index"}
        while pending := pending - self._loaded_keys:
            batch = list({key.lower(): key for key in sorted(pending)}.values())
            for records, rows in zip(self.records, self._scan_files(batch), strict=True):
                records.extend({} for _ in range(len(rows) - len(records)))
                for record, row in zip(records, rows, strict=True):
                    for key, value in zip(batch, row, strict=True):
                        if value is not None:
                            record[key] = value
            self._loaded_keys.update(batch)

    def _scan_files(self, keys: Sequence[str]) -> list[list[list[Any]]]:
        """Return the values of `keys` in each row of each file."""
        columns = ", ".join(f"{quote_literal(key)}: 'JSON'" for key in keys)
        aliases = [f"c{index}" for index in range(len(keys))]
        values = ", ".join(f"coalesce({alias}::VARCHAR, 'null')" for alias in aliases)
        line_limit = min(max(path.stat().st_size for path in self._paths) + 1, MAX_LINE_BYTES)
        texts: list[list[str]] = [[] for _ in self._files]
        try:
            for index, text in run_query(
                f"SELECT file_index, '[' || concat_ws(',', {values}) || ']' FROM read_json("
                f"[{', '.join(map(quote_path, self._paths))}], columns = {{{columns}}}, "
                "format = 'newline_delimited', records = true, hive_partitioning = false, "
                f"maximum_object_size = {line_limit}) AS samples({', '.join(aliases)})"
            ):
                texts[index].append(text)
            return [json.loads(f"[{','.join(rows)}]") for rows in texts]
        except (duckdb.InvalidInputException, RecursionError, ValueError) as error:
            raise self._explain_error(str(error)) from None

    def _explain_error(self, message: str) -> FileError:
        """Return the error for the engine's `message`, which has no reliable line number."""
        suspects = [
            file
            for file, path in zip(self._files, self._paths, strict=True)
            if f'{quote_path(path)[1:-1]}"' in message
        ] or self._files
        for file in suspects:
            for line_number, record in iter_json_lines(file):  # It raises for invalid JSON.
                try:
                    json.dumps(record, ensure_ascii=False).encode()
                except UnicodeEncodeError:
                    cause = "a string has an unpaired surrogate. Remove it."
                    return create_file_error(file.name, f"line {line_number}", cause)
        cause = "a row has a duplicate key or invalid JSON. Use an intact copy of the log."
        return create_file_error(suspects[0].name, "", cause)


def _convert_to_utf8(file: LogFile) -> Path:
    """Return the path of `file`, or of a copy if it is not in UTF-8 without a byte order mark."""
    if json.detect_encoding(file.prefix) == "utf-8":
        return file.path
    path = get_temporary_directory() / create_name("samples")
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(json.dumps(record) + "\n" for _, record in iter_json_lines(file))
    return path


def _parse_file_name(file: LogFile) -> tuple[str, str]:
    """Return the task and the date in the name of `file`, which are "" if it was renamed."""
    match = re.fullmatch(_FILE_NAME_PATTERN, Path(file.name).name)
    return (match[1], match[2]) if match else ("", "")


def _matches_file(file: LogFile) -> bool:
    has_standard_name, text = any(_parse_file_name(file)), decode_prefix(file)
    if not has_standard_name and not (text.startswith("{") and '"doc"' in text):
        return False
    record = read_first_record(file)
    # A damaged file must match, or a search of its directory would omit the task silently.
    return record.keys() >= _REQUIRED_KEYS if record else has_standard_name and text[:1] != "["


def _read_results(directory: Path, date: str) -> _Record:
    """Return the content of the results file of `date` in `directory`, or {} if there is none."""
    for path in sorted(directory.glob(f"*_{date}.json")):
        if re.fullmatch(_FILE_NAME_PATTERN, path.name) or not path.is_file():
            continue
        results = parse_json(path.read_bytes(), str(path))
        if isinstance(results, dict) and "results" in results:
            return results
    return {}


def _validate_records(file: LogFile, records: Sequence[_Record]) -> None:
    """Raise a FileError unless each of `records` has header keys of the expected types."""
    if not records:
        raise create_file_error(file.name, "", "the file has no rows. Use an intact copy.")
    for index, record in enumerate(records):
        metrics = record.get("metrics", [])
        if not isinstance(record.get("doc_id"), int | str):
            cause = "doc_id is missing, or is not an integer or a string."
        elif not isinstance(record.get("filter", ""), str):
            cause = "filter is not a string."
        elif not isinstance(metrics, list) or not all(isinstance(key, str) for key in metrics):
            cause = "metrics is not a list of names."
        elif not _has_document_hash(record) and "doc" not in record:
            cause = "the row has neither doc_hash nor doc."
        else:
            continue
        line_number, _ = next(islice(iter_json_lines(file), index, None))
        raise create_file_error(file.name, f"line {line_number}", f"{cause} Use an intact copy.")


def _has_document_hash(record: _Record) -> bool:
    return isinstance(value := record.get("doc_hash"), str) and bool(value)


def _hash_document(record: _Record) -> str:
    """Return the doc_hash of `record`, computed as lm-eval does if the row has none."""
    if _has_document_hash(record):
        return str(record["doc_hash"])
    text = json.dumps(record["doc"], indent=2, ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


def _list_metrics(first_record: _Record, records: Iterable[_Record] = ()) -> list[str]:
    """Return the metrics that `records` list, then the other custom keys of `first_record`."""
    names = [name for record in records for name in record.get("metrics", ())]
    if "metrics" not in first_record or not names:
        names += [key for key in first_record if key not in _RESERVED_KEYS]
    return list(dict.fromkeys(names))


def _convert_metric(value: object) -> ScoreValue:
    """Return `value` as a score. lm-eval writes NumPy Booleans and 32-bit floats as strings."""
    if isinstance(value, str):
        if value in ("True", "False"):
            return float(value == "True")
        if re.fullmatch(r"nan|-?\d+(\.\d+|(\.\d+)?e[-+]\d+)", value):
            return convert_score(float(value))
    return convert_score(value)


def _get_reported_means(results: _Record, task: str) -> dict[tuple[str, str], float]:
    """Return the value of each (metric, filter) of `task` in `results`."""
    values = get_field(results.get("results"), task)
    return {
        (key.partition(",")[0], key.partition(",")[2]): mean
        for key, value in (values.items() if isinstance(values, dict) else ())
        if "," in key and isinstance(mean := _convert_metric(value), float)
    }


def _create_missing_records(
    file: LogFile, records: Sequence[_Record], filters: Iterable[str], planned_count: object
) -> list[_Record]:
    """Return a row for each (filter, document) that `records` lack.

    Each filter grades every document, of which there are at least `planned_count`.
    """
    documents = {record["doc_id"]: record for record in records}
    if isinstance(planned_count, int) and (absent_count := planned_count - len(documents)) > 0:
        if absent_count > MAX_MISSING_DOCUMENTS:
            cause = f"it lacks over {MAX_MISSING_DOCUMENTS:,} of the documents in n-samples."
            raise create_file_error(file.name, "", f"{cause} Use an intact copy.")
        unused_ids = (doc_id for doc_id in count() if doc_id not in documents)
        documents |= {doc_id: {} for doc_id in islice(unused_ids, absent_count)}
    present = {(record["filter"], record["doc_id"]) for record in records}
    return [
        {"doc_id": doc_id, "filter": name, "source": source}
        for name in filters
        for doc_id, source in documents.items()
        if (name, doc_id) not in present
    ]


def _build_run(file: LogFile, samples: _SampleFiles, index: int, results: _Record) -> LogRun:
    """Return the run of `file`, which is at `index` in `samples`."""
    records, first_record = samples.records[index], samples.first_records[index]
    task, _ = _parse_file_name(file)
    for record in records:
        record.setdefault("filter", _DEFAULT_FILTER)
    metrics = _list_metrics(first_record, records)
    columns = {name: [_convert_metric(record.get(name)) for record in records] for name in metrics}
    # Other metrics hold the inputs of a statistic of the whole set, such as BLEU.
    columns = {
        name: values
        for name, values in columns.items()
        if float in (value_types := set(map(type, values))) or str not in value_types
    }
    means = {
        key: mean for key, mean in _get_reported_means(results, task).items() if key[0] in columns
    }
    filters = dict.fromkeys(record["filter"] for record in records)
    if "filter" in first_record:
        filters |= dict.fromkeys(name for _, name in means)
    planned_count = get_field(get_field(results.get("n-samples"), task), "effective")
    missing = _create_missing_records(file, records, filters, planned_count)
    contents = list(map(_hash_document, records))

    def read_field(path: str) -> list[str] | None:
        samples.load_keys(key for key in first_record if f"{path}.".startswith(f"{key}."))
        # A missing row shares its document with the rows of other filters.
        keys = ("doc", "doc_hash", "target")
        missing_rows = [
            {key: row["source"][key] for key in keys if key in row["source"]}
            | {"doc_id": row["doc_id"], "filter": row["filter"]}
            for row in missing
        ]
        return read_dotted_field([*records, *missing_rows], path)

    path, model = Path(file.name), results.get("model_name")
    if not model or not isinstance(model, str):
        model = path.parent.resolve().name if task else path.stem
    return LogRun(
        path=file.name,
        model=model,
        task=task,
        items=contents
        + [
            _hash_document(row["source"]) if row["source"] else f"missing {row['doc_id']}"
            for row in missing
        ],
        contents=contents + [""] * len(missing),
        filters=[record["filter"] for record in (*records, *missing)],
        scores={name: values + [None] * len(missing) for name, values in columns.items()},
        score_paths={name: name for name in columns},
        read_field=read_field,
        reported_means=means,
    )


def _split_by_declared_scores(run: LogRun, records: Sequence[_Record]) -> list[LogRun]:
    """Return a part of `run` for each set of scores that the filters of `records` declare."""
    declared: dict[str, set[str]] = defaultdict(set)
    for record in records:
        declared[record["filter"]].update(record.get("metrics") or run.scores)
    for name, filter_name in run.reported_means:
        declared[filter_name].add(name)
    filters_by_scores = defaultdict(set)
    for filter_name in dict.fromkeys(run.filters):
        names = tuple(name for name in run.scores if name in declared[filter_name])
        filters_by_scores[names].add(filter_name)
    if len(filters_by_scores) == 1:
        return [run]
    return [_select_filters(run, filters, names) for names, filters in filters_by_scores.items()]


def _select_filters(run: LogRun, filters: set[str], score_names: Sequence[str]) -> LogRun:
    """Return the rows of `run` under `filters`, with only the scores in `score_names`."""
    mask = [name in filters for name in run.filters]

    def read_field(path: str) -> list[str] | None:
        is_undeclared = path in run.scores and path not in score_names
        texts = None if is_undeclared else run.read_field(path)
        return None if texts is None else list(compress(texts, mask))

    return run._replace(
        items=list(compress(run.items, mask)),
        contents=list(compress(run.contents, mask)),
        filters=list(compress(run.filters, mask)),
        scores={name: list(compress(run.scores[name], mask)) for name in score_names},
        score_paths={name: name for name in score_names},
        read_field=read_field,
    )


def _read_runs(files: Sequence[LogFile]) -> list[LogRun]:
    if not files:
        return []
    samples = _SampleFiles(files)
    first_metrics = (name for record in samples.first_records for name in _list_metrics(record))
    samples.load_keys([*_HEADER_KEYS, *first_metrics])
    all_records = [record for records in samples.records for record in records]
    if not all(map(_has_document_hash, all_records)):
        samples.load_keys(["doc"])
    for file, records in zip(files, samples.records, strict=True):
        _validate_records(file, records)
    samples.load_keys(_list_metrics({}, all_records))
    read_results, runs = cache(_read_results), []
    for index, file in enumerate(files):
        _, date = _parse_file_name(file)
        results = read_results(Path(file.name).parent, date) if date else {}
        run = _build_run(file, samples, index, results)
        runs += _split_by_declared_scores(run, samples.records[index])
    return runs


LOG_FORMAT = LogFormat("lm-evaluation-harness", _matches_file, _read_runs)
