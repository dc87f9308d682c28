"""The results that promptfoo writes under --output, as a JSON document or as JSON Lines."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pac_size.readers.logs.content import (
    convert_score,
    create_file_error,
    decode_prefix,
    get_field,
    hash_content,
    iter_json_lines,
    parse_json,
    read_dotted_field,
    read_first_record,
)
from pac_size.readers.logs.log_format import LogFile, LogFormat, LogRun, ScoreValue

type _Record = dict[str, Any]

MAX_MISSING_ROWS = 10**6
_DOCUMENT_PREFIX = "results.results."
_DOCUMENT_PATTERN = r'"results"\s*:\s*\{\s*"(version"\s*:\s*\d|prompts"\s*:\s*\[|results"\s*:\s*\[)'
_ROW_PATTERN = r'"(promptIdx|testIdx|testCase|gradingResult|latencyMs)"'
_ERROR_REASON = 2
_RUNTIME_VARIABLES = ("__evalId", "__evalStepId", "__repeatIndex")
_MAX_LABEL_LENGTH = 40


def _is_json_lines(file: LogFile) -> bool:
    if not re.search(_ROW_PATTERN, decode_prefix(file)):
        return False
    keys = read_first_record(file).keys()
    return keys >= {"promptIdx", "testIdx", "success"} and not keys.isdisjoint({"testCase", "vars"})


def _matches_file(file: LogFile) -> bool:
    text = decode_prefix(file)
    if not text.startswith("{"):
        return False
    # Old versions have neither key. Their files are read as ordinary JSON.
    has_index = '"promptIdx"' in text or re.search(r'"prompts"\s*:\s*\[\s*\{', text)
    return bool(has_index and re.search(_DOCUMENT_PATTERN, text)) or _is_json_lines(file)


def _get_object(record: object, path: str) -> _Record:
    """Return the object at the dotted `path` in `record`, or {} if there is none."""
    return value if isinstance(value := get_field(record, path), dict) else {}


def _group_rows(file: LogFile, rows: Iterable[tuple[str, Any]]) -> dict[int, list[_Record]]:
    """Validate `rows`, each with its location in `file`, and group them by promptIdx."""
    groups: dict[int, list[_Record]] = {}
    for location, row in rows:
        for key in ("promptIdx", "testIdx"):
            if type(get_field(row, key)) is not int:
                cause = f"{key} is missing or is not an integer. Use an intact copy of the log."
                raise create_file_error(file.name, location, cause)
        groups.setdefault(row["promptIdx"], []).append(row)
    if not groups:
        raise create_file_error(file.name, "", "the log has no results. Run the evaluation again.")
    return groups


def _has_grader_error(row: _Record) -> bool:
    pending = [row.get("gradingResult")]
    while pending:
        result = pending.pop()
        if _get_object(result, "metadata").get("graderError"):
            return True
        if isinstance(components := get_field(result, "componentResults"), list):
            pending += components
    return False


def _is_scored(row: _Record) -> bool:
    """Return whether `row` was answered and graded. A failed assertion also sets its `error`."""
    if "failureReason" not in row and row.get("error") and not row.get("gradingResult"):
        return False
    return not (
        row.get("failureReason") == _ERROR_REASON
        or row.get("error") == "No output"
        or _has_grader_error(row)
    )


def _hash_test(row: _Record) -> str:
    """Return the hash of the variables and assertions of `row`, which its repeats share."""
    test = _get_object(row, "testCase")
    variables = _get_object(test, "vars") or _get_object(row, "vars")
    variables = {key: value for key, value in variables.items() if key not in _RUNTIME_VARIABLES}
    return hash_content([variables, test.get("assert") or []])


def _name_models(
    groups: Mapping[int, Sequence[_Record]], prompts: Mapping[int, object]
) -> dict[int, str]:
    """Name each promptIdx by its provider, adding the prompt and the index until names differ."""
    names, labels = {}, {}
    for index, rows in groups.items():
        row, prompt = rows[0] if rows else {}, prompts.get(index)
        provider = get_field(row, "provider.label") or get_field(row, "provider.id")
        names[index] = str(provider or get_field(prompt, "provider") or f"prompt {index}")
        label = get_field(row, "prompt.label") or get_field(prompt, "label") or ""
        label = " ".join(str(label).split())
        is_long = len(label) > _MAX_LABEL_LENGTH
        labels[index] = label[: _MAX_LABEL_LENGTH - 3] + "..." if is_long else label
    if len(set(names.values())) < len(names) and len(set(labels.values())) > 1:
        names = {index: f"{name} ({labels[index]})" for index, name in names.items()}
    while len(counts := Counter(names.values())) < len(names):
        names = {
            index: f"{name} #{index}" if counts[name] > 1 else name for index, name in names.items()
        }
    return names


def _get_totals(prompt: object) -> tuple[int, dict[tuple[str, str], float]]:
    """Return the row count and the means that promptfoo reports for `prompt`."""
    metrics = _get_object(prompt, "metrics")
    counts = [metrics.get(f"test{outcome}Count", 0) for outcome in ("Pass", "Fail", "Error")]
    if not all(isinstance(count, int) for count in counts) or sum(counts) <= 0:
        return 0, {}
    sums = {"success": convert_score(counts[0]), "score": convert_score(metrics.get("score"))}
    divisor = convert_score(sum(counts))
    return sum(counts), {
        (name, ""): total / divisor
        for name, total in sums.items()
        if isinstance(total, float) and isinstance(divisor, float)
    }


def _create_missing_rows(
    index: int, rows: Sequence[_Record], shared_tests: Mapping[int, _Record], absent_count: int
) -> list[_Record]:
    """Return the rows of `shared_tests` that `rows` lack, padded to `absent_count` rows."""
    model_fields: _Record = {"promptIdx": index, "failureReason": _ERROR_REASON}
    if rows:
        model_fields |= {key: rows[0][key] for key in ("provider", "promptId") if key in rows[0]}
        model_fields["prompt"] = {"label": get_field(rows[0], "prompt.label")}
    test_keys = ("testIdx", "testCase", "vars", "repeatGroupId", "repeatIndex")
    present = {row["testIdx"] for row in rows}
    missing = [
        model_fields | {key: source[key] for key in test_keys if key in source}
        for test_index, source in shared_tests.items()
        if test_index not in present
    ]
    return missing + [model_fields] * (absent_count - len(missing))


def _build_run(
    file: LogFile, model: str, rows: list[_Record], missing: list[_Record], prefix: str
) -> LogRun:
    """Return the run of `rows` and `missing` rows, whose dotted paths start with `prefix`."""
    contents = list(map(_hash_test, rows))
    all_rows = rows + missing
    scored_rows = [row if _is_scored(row) else {} for row in all_rows]
    paths = {"success": "success", "score": "score"}
    for name in dict.fromkeys(name for row in rows for name in _get_object(row, "namedScores")):
        path = f"namedScores.{name}"
        paths[path] = path if name in paths.values() else name
    scores: dict[str, list[ScoreValue]] = {
        name: [convert_score(get_field(row, path)) for row in scored_rows]
        for path, name in paths.items()
        if path == "success" or any(get_field(row, path) is not None for row in rows)
    }

    def read_field(path: str) -> list[str] | None:
        if not path.startswith(prefix):
            return None
        path = path.removeprefix(prefix)
        values = read_dotted_field(all_rows, path)
        if values is None or not (path in paths or path.startswith("gradingResult.")):
            return values
        return [value if row else "" for value, row in zip(values, scored_rows, strict=True)]

    return LogRun(
        path=file.name,
        model=model,
        task="",
        items=contents
        + [
            _hash_test(row) if "testIdx" in row else f"missing {index}"
            for index, row in enumerate(missing)
        ],
        contents=contents + [""] * len(missing),
        filters=[""] * len(all_rows),
        scores=scores,
        score_paths={prefix + path: name for path, name in paths.items() if name in scores},
        read_field=read_field,
    )


def _read_file(file: LogFile) -> list[LogRun]:
    """Return a run for each promptIdx of `file`."""
    prompts: dict[int, object] = {}
    if _is_json_lines(file):
        prefix = ""
        groups = _group_rows(file, ((f"line {n}", row) for n, row in iter_json_lines(file)))
    else:
        prefix = _DOCUMENT_PREFIX
        results = _get_object(parse_json(file.path.read_bytes(), file.name), "results")
        if not isinstance(entries := results.get("results"), list):
            cause = "results.results is not a list. Use an intact copy of the log."
            raise create_file_error(file.name, "", cause)
        groups = _group_rows(file, ((f"result {n}", row) for n, row in enumerate(entries, 1)))
        if isinstance(results.get("prompts"), list):
            prompts = dict(enumerate(results["prompts"]))
    # A test is planned for every model, unless it names its providers or prompts.
    shared_tests = {
        row["testIdx"]: row
        for rows in groups.values()
        for row in rows
        if all(_get_object(row, "testCase").get(key) is None for key in ("providers", "prompts"))
    }
    groups = {index: groups.get(index, []) for index in sorted(groups.keys() | prompts.keys())}
    runs, missing_count = [], 0
    for index, model in _name_models(groups, prompts).items():
        rows = groups[index]
        reported_count, means = _get_totals(prompts.get(index))
        missing_count += max(reported_count - len(rows), len(shared_tests) - len(rows), 0)
        if missing_count > MAX_MISSING_ROWS:
            cause = f"it lacks over {MAX_MISSING_ROWS:,} planned results. Use an intact copy."
            raise create_file_error(file.name, "", cause)
        missing = _create_missing_rows(index, rows, shared_tests, reported_count - len(rows))
        if rows or missing:
            run = _build_run(file, model, rows, missing, prefix)
            runs.append(run._replace(reported_means=means))
    return runs


def _read_runs(files: Sequence[LogFile]) -> list[LogRun]:
    return [run for file in files for run in _read_file(file)]


LOG_FORMAT = LogFormat("promptfoo", _matches_file, _read_runs)
