"""The standard streams: results, diagnostics, progress and missing-dependency errors."""

import errno
import io
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import click

from pac_size.exceptions import MissingDependencyError
from pac_size.messages import format_message

_PROGRESS_DELAY_SECONDS = 1.0
_REDRAW_SECONDS = _FLUSH_SECONDS = 0.1


def format_flag(parameter: str) -> str:
    """Return the option for `parameter`: term_size gives --term-size."""
    return "--" + parameter.replace("_", "-")


def format_cli_options(parameters: list[list[str]]) -> str:
    """Format `parameters` as command-line options."""
    token_groups = ([format_flag(name), *value] for name, *value in parameters)
    return " ".join(token for group in token_groups for token in group if token != "True")


def write_stderr(text: str) -> None:
    """Write `text` to standard error, with its parameters formatted as options."""
    with suppress(OSError):  # A failed diagnostic must not abort the results.
        click.echo(format_message(text, format_cli_options), err=True)


def prepare_streams() -> None:
    """Normalize the buffering, newlines and encoding errors of the standard streams."""
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        if isinstance(sys.stdout.buffer, io.FileIO):  # Unbuffered, a short write goes unnoticed.
            sys.stdout = open(1, "w", encoding=sys.stdout.encoding, closefd=False)  # noqa: SIM115
        sys.stdout.reconfigure(newline="\n", errors="backslashreplace")


def write_stdout(chunks: Iterable[str]) -> None:
    """Write `chunks` to standard output, flushing after the first and then periodically."""
    deadline = 0.0
    try:
        for chunk in chunks:
            sys.stdout.write(chunk)
            if (now := time.monotonic()) >= deadline:
                sys.stdout.flush()
                deadline = now + _FLUSH_SECONDS
        sys.stdout.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # EINVAL: a closed pipe on Windows.
            raise
        discard_output()  # The consumer closed the pipe, as with `| head`.


def discard_output() -> None:
    """Redirect standard output to the null device, so that the flush at exit cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def show_progress(
    label: str, total: int, *, enabled: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yield a callback that advances a progress bar named `label` toward `total`.

    The bar appears after a delay, and only if `enabled` and standard error is a terminal.
    """
    if not enabled or not sys.stderr.isatty():
        yield lambda _: None
        return
    deadline, bar, completed_count = time.monotonic() + _PROGRESS_DELAY_SECONDS, None, 0

    def advance_progress(increment: int) -> None:
        nonlocal deadline, bar, completed_count
        completed_count += increment
        if time.monotonic() < deadline and (bar is None or completed_count < total):
            return
        if bar is None:
            bar = stack.enter_context(click.progressbar(length=total, label=label, file=sys.stderr))
        bar.update(completed_count - bar.pos)
        deadline = time.monotonic() + _REDRAW_SECONDS

    with ExitStack() as stack:
        yield advance_progress


@contextmanager
def require_extra(option: str, extra: str) -> Iterator[None]:
    """Convert an ImportError into an error that names the `extra` that `option` requires."""
    try:
        yield
    except ImportError as error:
        raise MissingDependencyError(option, extra, error.name) from None
