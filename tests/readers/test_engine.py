"""Signals, storage errors and changed files during queries."""

import subprocess
import sys
from pathlib import Path

import pytest

from pac_size.exceptions import FileError
from pac_size.readers.profile_queries import SqlProfileQueries
from pac_size.readers.registry import ReadOptions, open_source
from pac_size.tables.source import LoadRequest
from pac_size.tables.table import Table

requires_posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def format_file_size_limit(byte_count):
    return f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({byte_count},) * 2)\n"


@requires_posix
@pytest.mark.parametrize(("signal_name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_signal_cancels_query_and_removes_temporary_directory(signal_name, status):
    result = run_python(f"""
import os, signal, threading
from pac_size.readers.engine import get_temporary_directory, run_query
signal.signal(signal.SIGINT, signal.default_int_handler)
run_query("SELECT 1")
print(get_temporary_directory())
try:
    threading.Timer(0.3, os.kill, (os.getpid(), signal.{signal_name})).start()
    run_query("SELECT sum(hash(i)) FROM range(10000000000000) AS numbers(i)")
except KeyboardInterrupt:
    run_query("SELECT 1")
    raise SystemExit(130)
""")
    assert (result.returncode, result.stderr) == (status, "")
    assert not Path(result.stdout.strip()).exists()


@requires_posix
@pytest.mark.parametrize("byte_count", [0, 1000], ids=["no directory", "full disk"])
def test_storage_error_names_temporary_directory(tmp_path, byte_count):
    path = tmp_path / "scores.csv"
    path.write_text("ok\n" + "1\n0\n" * 1000, encoding="utf-16")
    code = format_file_size_limit(byte_count) + "from pac_size.__main__ import main; main()"
    result = run_python(code, "--correct", "ok", "--data", path)
    assert result.returncode == 1
    assert "set TMPDIR" in result.stderr


@requires_posix
def test_failed_spill_names_temporary_directory():
    result = run_python(f"""{format_file_size_limit(1000)}
from pac_size.readers.engine import run_query
run_query("SET threads = 1; SET memory_limit = '20MB'")
run_query("CREATE TABLE hashes AS SELECT md5(i::VARCHAR) FROM range(1500000) AS numbers(i)")
""")
    assert "FileError: cannot write a temporary file (File too large)" in result.stderr


@pytest.mark.parametrize("content", ["a,b\n1,2\n3,4\n", '{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n'])
def test_scan_of_changed_file_raises_file_error(tmp_path, content):
    path = tmp_path / "table"
    path.write_text(content)
    source = open_source(path, ReadOptions(), (), needs_all_columns=True)
    request = LoadRequest([0, 1], lambda _: None, lambda _: None, is_streamed=True)
    queries = SqlProfileQueries(Table(source, None, headerless=False).load_rows(request))
    path.write_text(content + "5,6,7\n")
    with pytest.raises(FileError, match="cannot be read again"):
        queries.read_sample([0, 1], 10)
