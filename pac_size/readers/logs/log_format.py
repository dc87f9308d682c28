"""The record by which a log reader declares its format, and the runs that it returns."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

type ScoreValue = float | str | None
"""A number; text that is no number, which fails if the score is selected; or None if missing."""


class LogRun(NamedTuple):
    """One model on one task, with a row for each item, repeat and filter.

    A planned row that the run lacks is present, with missing scores. Filters that declare
    different scores are separate runs with one path.
    """

    path: str
    """The file, as the user would name it."""
    model: str
    task: str
    """Empty if the log names none."""
    items: Sequence[str]
    """A key for each row's item. It is equal for repeats, and across logs for equal content."""
    contents: Sequence[str]
    """A hash of each row's content, or "" if it is unknown, as for a row that the run lacks."""
    filters: Sequence[str]
    """Each row's grading, or "". Rows of different filters are never averaged."""
    scores: Mapping[str, Sequence[ScoreValue]]
    """Each per-example score, by its own name. The tool's preferred score comes first."""
    score_paths: Mapping[str, str]
    """The name of the score at each dotted path, such as "samples.scores.match.value"."""
    read_field: Callable[[str], Sequence[str] | None]
    """Return each row's text at a dotted path, or None if no row has that field."""
    status: str = ""
    reported_means: Mapping[tuple[str, str], float] = {}
    """The tool's own mean, by score name and filter."""
    tool: str = ""
    """The name of the log format, which the registry sets."""


class LogFile(NamedTuple):
    """A file that may be a log."""

    name: str
    """The path as the user gave it, which may hold the task and the model."""
    path: Path
    """A plain local file with its content."""
    prefix: bytes
    """Its first bytes."""


class LogFormat(NamedTuple):
    """How to recognize and read the logs of one tool."""

    name: str
    matches_file: Callable[[LogFile], bool]
    """It must be fast, and must not raise for a file of another format."""
    read_runs: Callable[[Sequence[LogFile]], list[LogRun]]
    """Read matching files. A FileError names the file, the line or member, and the cause."""
