"""The click command: parse the arguments, dispatch the task, and map errors to exit statuses."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, override

import click

from pac_size.cli.commands import solve
from pac_size.cli.options import HELP, OPTIONS, Options
from pac_size.cli.terminal import discard_output, prepare_streams, write_stderr
from pac_size.exceptions import FileError, PacSizeError
from pac_size.parameters.parsing import find_spelling_corrections
lazy from pac_size.cli.commands import evaluate, forecast
lazy from pac_size.cli.corrections import format_error
lazy from pac_size.cli.suggestions import describe_unknown_options, suggest_command

_EXIT_IO_ERROR, _EXIT_USAGE_ERROR, _EXIT_NOT_CERTIFIED, _EXIT_INTERRUPTED = 1, 2, 3, 130
_EVALUATION_OPTIONS = (
    "predictions",
    "correct",
    "by",
    "id",
    "scale",
    "metric",
    "positive",
    "loss",
    "model_column",
    "baseline",
    "probabilities",
    "judge",
    "threshold",
    "average",
)


class _Command(click.Command):
    @override
    def get_help_option(self, ctx: click.Context) -> click.Option:
        return HELP

    @override
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        try:
            remaining_args = super().parse_args(ctx, list(args or ["--help"]))
        except click.NoSuchOption as error:
            self._exit_if_suggestion_exists(args)
            if message := describe_unknown_options(args, *_get_option_names()):
                _exit_with_error(message, _EXIT_USAGE_ERROR)
            corrections = find_spelling_corrections(error.option_name, _get_option_names()[0])
            raise click.NoSuchOption(error.option_name, None, corrections, ctx) from None
        except click.UsageError:
            self._exit_if_suggestion_exists(args)
            raise
        except PacSizeError as error:
            _exit_with_error(error.args[0], _EXIT_USAGE_ERROR)
        options = ctx.params
        if options["curve"] is None and (options["size"] or options["space"] is None):
            with _exit_on_error(options):
                if not _is_evaluation(options):
                    self._exit_if_suggestion_exists(args)
        return remaining_args

    def _exit_if_suggestion_exists(self, args: list[str]) -> None:
        if message := suggest_command(args, *_get_option_names()):
            _exit_with_error(message, _EXIT_USAGE_ERROR)

    @override
    def main(self, *args: Any, **settings: Any) -> Any:
        prepare_streams()
        try:
            return super().main(*args, **settings)
        except OSError as error:  # Files report their own errors, so this is standard output.
            discard_output()
            _exit_with_error(
                f"cannot write the results: {error.strerror or error}.", _EXIT_IO_ERROR
            )
        except MemoryError:
            pass  # Leaving the handler releases the traceback, and the data in its frames.
        return _exit_with_error(
            "out of memory. Use a smaller file or fewer values, or free memory.", _EXIT_IO_ERROR
        )


@click.command(
    "pac-size",
    cls=_Command,
    params=OPTIONS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
def run_command(**options: Any) -> None:
    """Run the task that `options` select. `help.py` has the text of `--help`."""
    if sys.stdout is None:
        _exit_with_error("cannot write the results: standard output is closed.", _EXIT_IO_ERROR)
    with _exit_on_error(options):
        if not _dispatch_task(options):
            sys.exit(_EXIT_NOT_CERTIFIED)


def _get_option_names() -> tuple[list[str], list[str]]:
    """Return the names of all options, and of those that take no value."""
    options = {
        name: option
        for option in (*OPTIONS, HELP)
        for name in (*option.opts, *option.secondary_opts)
    }
    return list(options), [name for name, option in options.items() if option.is_flag]


@contextmanager
def _exit_on_error(options: Options) -> Iterator[None]:
    try:
        yield
    except PacSizeError as error:
        status = _EXIT_IO_ERROR if isinstance(error, FileError) else _EXIT_USAGE_ERROR
        _exit_with_error(format_error(error, options), status)
    except KeyboardInterrupt:
        sys.exit(_EXIT_INTERRUPTED)


def _is_evaluation(options: Options) -> bool:
    if any(options[name] not in (None, ()) for name in _EVALUATION_OPTIONS):
        return True
    # A log needs no `space`, and one that names a kind of model is for a training size.
    is_held_out = (options["space"] or "test").casefold() in ("test", "pair")
    return bool(options["data"]) and is_held_out and evaluate.is_log_evaluation(options)


def _dispatch_task(options: Options) -> bool:
    """Run the task that `options` select, and return False if `require` is not certified."""
    if options["curve"] is not None:
        forecast.run_forecast(options)
        return True
    if _is_evaluation(options):
        return evaluate.run_evaluate(options)
    return solve.run_solve(options)


def _exit_with_error(message: str, status: int) -> NoReturn:
    write_stderr(f"Error: {message}")
    sys.exit(status)
