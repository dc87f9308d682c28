"""The reader of Inspect logs."""

import json
import math
import struct
import zipfile
import zlib
from compression import zstd

import pytest

from pac_size.exceptions import FileError
from pac_size.readers.logs import inspect_archive
from pac_size.readers.logs.inspect_ai import LOG_FORMAT
from pac_size.readers.logs.log_format import LogFile
from tests.readers.logs.inspect_logs import (
    build_header,
    build_sample,
    write_archive,
    write_eval_log,
    write_log,
)


def create_log_file(path):
    return LogFile(path.name, path, path.read_bytes()[:4096])


def read_runs(*paths):
    files = list(map(create_log_file, paths))
    assert all(map(LOG_FORMAT.matches_file, files))
    return LOG_FORMAT.read_runs(files)


@pytest.fixture(params=["log.eval", "log.json"])
def read_samples(request, tmp_path):
    def write_and_read(samples, **header_fields):
        return read_runs(write_log(tmp_path / request.param, samples, **header_fields))[0]

    return write_and_read


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *zip("CPIN", [1, 0.5, 0, 0], strict=True),
        *[(value, 1) for value in (True, "Yes", "pass", "correct", "1")],
        *[(value, 0) for value in (False, "no", "FALSE", 0)],
        ("0.25", 0.25),
        (7, 7),
        (math.nan, None),
        (None, None),
        ("excellent", "excellent"),
        ("p", "p"),
        ([1, 0], "[1, 0]"),
    ],
)
def test_score_value_is_converted(read_samples, value, expected):
    assert read_samples([build_sample(1, value)]).scores == {"match": [expected]}


def test_dict_score_has_one_column_per_key(read_samples):
    values = [math.nan, {"right": True, "style": 0.5}, {"right": "I", "style": None}]
    run = read_samples([build_sample(index, value) for index, value in enumerate(values)])
    assert run.scores == {"match.right": [None, 1, 0], "match.style": [None, 0.5, None]}
    assert run.score_paths["samples.scores.match.value.style"] == "match.style"


def test_failed_grader_is_missing_and_error_with_score_is_not(read_samples):
    failure = {"value": "I", "explanation": "Grade not found in model output: unsure"}
    scores = [failure, {"value": 0, "reason": "grader_failed"}, {"value": "C"}]
    samples = [build_sample(i, None, scores={"match": score}) for i, score in enumerate(scores)]
    assert read_samples(samples).scores == {"match": [None, None, 1]}


def test_header_gives_headline_score_and_reported_means(read_samples):
    def build_result(scorer, name, metric, value, reducer):
        metrics = {metric: {"value": value}}
        return {"scorer": scorer, "name": name, "metrics": metrics, "reducer": reducer}

    results = [
        build_result("match", "match", "accuracy", 0.9, "max"),
        build_result("match", "match", "accuracy", 0.7, "mean"),
        build_result("rubric", "style", "mean", 0.5, None),
    ]
    sample = build_sample(1, scores={"match": {"value": 1}, "rubric": {"value": {"style": 0.5}}})
    headline = {"scorer": "rubric", "score": "style"}
    run = read_samples([sample], results={"scores": results, "headline": headline})
    assert (run.model, run.task, run.status) == ("made-up/small", "sums", "success")
    assert list(run.scores) == ["rubric.style", "match"]
    assert run.reported_means == {("match", ""): 0.7, ("rubric.style", ""): 0.5}


def test_last_record_of_duplicate_sample_is_read(read_samples):
    run = read_samples([build_sample(1, None), build_sample(2, "I"), build_sample("1", "C")])
    assert run.scores == {"match": [1, 0]}


@pytest.mark.parametrize("status", ["started", "cancelled", "error", "success"])
def test_incomplete_run_is_padded_with_missing_rows(read_samples, status):
    samples = [build_sample(1, metadata={"topic": "sums"})]
    run = read_samples(samples, sample_ids=[1, 2], epochs=2, status=status)
    assert (run.status, run.scores) == (status, {"match": [1, None, None, None]})
    assert run.items[0] == run.items[1] != run.items[2] == run.items[3]
    assert list(map(bool, run.contents)) == [True, False, False, False]
    assert run.read_field("samples.id") == ["1", "1", "2", "2"]
    assert run.read_field("samples.epoch") == ["1", "2", "1", "2"]
    assert run.read_field("samples.metadata.topic") == ["sums", "sums", "", ""]


def test_log_without_sample_ids_is_padded_to_total_or_rejected(tmp_path):
    log = build_header([], status="cancelled") | {"samples": [build_sample(1)]}
    (path := tmp_path / "log.json").write_text(json.dumps(log))
    with pytest.raises(FileError, match="does not list its planned samples"):
        read_runs(path)
    path.write_text(json.dumps(log | {"results": {"total_samples": 3}}))
    [run] = read_runs(path)
    assert (run.scores, len(set(run.items))) == ({"match": [1, None, None]}, 3)


def test_journal_batches_are_read_in_numeric_order(tmp_path):
    members = [
        ("_journal/start.json", {"eval": build_header([1])["eval"]}),
        ("_journal/summaries/10.json", [build_sample(1, "C")]),
        ("_journal/summaries/9.json", [build_sample(1, "I")]),
    ]
    assert read_runs(write_archive(tmp_path / "log.eval", members))[0].scores == {"match": [1]}


def test_summary_and_full_record_have_equal_content(tmp_path):
    def build_input(message_id, text, media):
        content = [{"type": "text", "text": text}, media]
        return [{"id": message_id, "role": "user", "content": content}]

    text = "word " * 2000
    truncated = text[:5120] + "...\n(content truncated)"
    inputs = {
        "a.json": [text, build_input("x", text, {"type": "image", "image": "data:"})],
        "b.eval": [truncated, build_input("y", truncated, {"type": "text", "text": "(Image)"})],
    }
    full, summary = read_runs(
        *(
            write_log(tmp_path / name, [build_sample(i, question=q) for i, q in enumerate(values)])
            for name, values in inputs.items()
        )
    )
    assert full.contents == summary.contents


def test_content_depends_on_input_choices_and_target(read_samples):
    variants = [{}, {"input": "other"}, {"choices": ["5", "6"]}, {"target": "6"}]
    samples = [build_sample(i, question="same", **fields) for i, fields in enumerate(variants)]
    assert len(set(read_samples(samples).contents)) == 4


def read_question_logs(tmp_path, *logs, sample_ids=None):
    """Read one log for each dict in `logs`, which maps ids to questions."""
    return read_runs(
        *(
            write_log(
                tmp_path / f"{index}.eval",
                [build_sample(sample_id, question=question) for sample_id, question in log.items()],
                sample_ids=sample_ids,
            )
            for index, log in enumerate(logs)
        )
    )


def test_shuffled_ids_match_by_content(tmp_path):
    first, second = read_question_logs(tmp_path, {1: "a", 2: "b"}, {1: "b", 2: "a"})
    assert first.items == second.items[::-1] != second.items


def test_equal_content_matches_by_id_also_in_log_with_one_copy(tmp_path):
    first, second = read_question_logs(tmp_path, {1: "a", 2: "a"}, {2: "a"})
    assert first.items[0] != first.items[1] == second.items[0]


@pytest.mark.parametrize("incomplete", [{1: "a"}, {1: "c"}, {3: "a", 2: "c"}])
def test_missing_sample_takes_item_of_complete_run(tmp_path, incomplete):
    complete = {1: "a", 2: "b", 3: "c"}
    first, second = read_question_logs(tmp_path, incomplete, complete, sample_ids=[1, 2, 3])
    assert sorted(first.items) == sorted(second.items)


def test_missing_sample_does_not_take_item_of_other_dataset(tmp_path):
    first, second = read_question_logs(tmp_path, {1: "x"}, {1: "a", 2: "b"}, sample_ids=[1, 2])
    assert set(first.items).isdisjoint(second.items)


def test_field_is_read_from_full_record_or_header(read_samples):
    run = read_samples([build_sample(1, output={"model": "small"}), build_sample(2)])
    assert run.read_field("samples.output.model") == ["small", ""]
    assert run.read_field("eval.task") == ["sums", "sums"]
    assert run.read_field("samples.unknown") is run.read_field("unknown") is None


def test_truncated_metadata_is_read_from_full_record(tmp_path):
    members = [
        ("header.json", build_header([1])),
        ("summaries.json", [build_sample(1, metadata={"text": "Key removed from summary (> 1k)"})]),
        ("samples/1_epoch_1.json", build_sample(1, metadata={"text": "complete"})),
    ]
    [run] = read_runs(write_archive(tmp_path / "log.eval", members))
    assert run.read_field("samples.metadata.text") == ["complete"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_older_compression_method_is_read(tmp_path, method):
    members = [("header.json", build_header([1])), ("summaries.json", [build_sample(1)])]
    assert read_runs(write_archive(tmp_path / "log", members, method))[0].scores == {"match": [1]}


def write_two_frame_log(path, *, size_offset=0, checksum_offset=0):
    """Write a log whose summaries are two zstd frames, by patching a stored member's entry."""
    content = json.dumps([build_sample(1, "C"), build_sample(2, "I")]).encode()
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("header.json", json.dumps(build_header([1, 2])))
        file.writestr("summaries.json", zstd.compress(content[:50]) + zstd.compress(content[50:]))
    archive = bytearray(path.read_bytes())
    entry_offset = archive.rindex(b"PK\x01\x02")
    struct.pack_into("<H", archive, entry_offset + 10, zipfile.ZIP_ZSTANDARD)
    struct.pack_into("<I", archive, entry_offset + 16, zlib.crc32(content) ^ checksum_offset)
    struct.pack_into("<I", archive, entry_offset + 24, len(content) + size_offset)
    path.write_bytes(archive)
    return path


def test_member_with_several_zstd_frames_is_read(tmp_path):
    assert read_runs(write_two_frame_log(tmp_path / "log.eval"))[0].scores == {"match": [1, 0]}


@pytest.mark.parametrize(
    ("corruption", "expected"),
    [
        ({"size_offset": -9}, "wrong size"),
        ({"checksum_offset": 1}, "CRC-32"),
        ({"size_offset": inspect_archive.MAX_DECOMPRESSED_BYTES}, "exceeds the limit"),
    ],
)
def test_invalid_member_is_named_in_error(tmp_path, corruption, expected):
    with pytest.raises(FileError, match=f"log.eval.*summaries.json.*{expected}"):
        read_runs(write_two_frame_log(tmp_path / "log.eval", **corruption))


@pytest.mark.parametrize(("name", "expected"), [("a.eval", "truncated"), ("a.json", "line 1")])
def test_truncated_file_is_rejected(tmp_path, name, expected):
    path = write_log(tmp_path / name, [build_sample(1)])
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(FileError, match=expected):
        read_runs(path)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "has no samples"),
        ({"samples": [{"epoch": 1}]}, "'id' is missing"),
        ({"samples": [build_sample(1, scores=[1])]}, "unexpected type"),
        ({"samples": [build_sample(1)], **build_header([1], epochs=10**9)}, "planned samples"),
    ],
)
def test_invalid_structure_is_rejected(tmp_path, fields, expected):
    (path := tmp_path / "log.json").write_text(json.dumps(build_header([1]) | fields))
    with pytest.raises(FileError, match=expected):
        read_runs(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_reformatted_json_is_read(tmp_path, encoding, sort_keys):
    log = build_header([1]) | {"samples": [build_sample(1)]}
    (path := tmp_path / "log").write_text(json.dumps(log, indent=2, sort_keys=sort_keys), encoding)
    assert read_runs(path)[0].scores == {"match": [1]}


def test_json_with_samples_first_is_recognized_by_file_name(tmp_path):
    path = tmp_path / f"2026-03-01T10-00-00+00-00_sums_{'aB3' * 7}x.json"
    path.write_text(json.dumps({"samples": [build_sample(1)]} | build_header([1])))
    assert read_runs(path)[0].scores == {"match": [1]}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"PK\x03\x04 not an archive",
        b"version,status,eval,task\n",
        b'{"status": "ok", "eval": {"task": "sums"}}\n',
        json.dumps({"log.eval": build_header([1])}).encode(),
    ],
)
def test_other_file_does_not_match(tmp_path, content):
    (path := tmp_path / "file").write_bytes(content)
    assert not LOG_FORMAT.matches_file(create_log_file(path))


def test_other_archive_does_not_match(tmp_path):
    path = write_archive(tmp_path / "book.xlsx", [("xl/workbook.xml", "")])
    assert not LOG_FORMAT.matches_file(create_log_file(path))


def test_generated_log_has_requested_sample_count(tmp_path):
    [run] = read_runs(write_eval_log(tmp_path / "log.eval", 50))
    assert (len(set(run.items)), set(run.scores["match"])) == (50, {0, 1})
