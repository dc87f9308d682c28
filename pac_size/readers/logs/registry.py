"""The registry of log formats, and the search of a directory for logs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pac_size.readers.logs import inspect_ai, lm_eval, promptfoo
from pac_size.readers.logs.log_format import LogFile, LogFormat, LogRun

LOG_FORMATS = (
    lm_eval.LOG_FORMAT,
    inspect_ai.LOG_FORMAT,
    promptfoo.LOG_FORMAT,
)

_PREFIX_BYTE_COUNT = 2**16
_LOG_SUFFIXES = (".eval", ".json", ".jsonl")


class Log(NamedTuple):
    """A file, and the log format that it matches."""

    file: LogFile
    format: LogFormat


def identify_log(name: str, path: Path) -> Log | None:
    """Return the log that the user calls `name`, with its content at `path`, if it is one."""
    with path.open("rb") as stream:
        file = LogFile(name, path, stream.read(_PREFIX_BYTE_COUNT))
    return next((Log(file, format_) for format_ in LOG_FORMATS if format_.matches_file(file)), None)


def list_candidate_files(directory: Path) -> Iterator[Path]:
    """Yield the files below `directory` that are named like logs, in order, except hidden ones."""

    def raise_error(error: OSError) -> None:
        raise error

    for parent, subdirectories, names in directory.walk(on_error=raise_error):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        for name in sorted(names):
            is_log_name = name.casefold().removesuffix(".gz").endswith(_LOG_SUFFIXES)
            if is_log_name and not name.startswith(".") and (parent / name).is_file():
                yield parent / name


def read_runs(logs: Iterable[Log]) -> list[LogRun]:
    """Return the runs in `logs`. The files of one format are read together."""
    files_by_format = defaultdict(list)
    for file, log_format in logs:
        files_by_format[log_format].append(file)
    return [
        run._replace(tool=log_format.name)
        for log_format, files in files_by_format.items()
        for run in log_format.read_runs(files)
    ]
