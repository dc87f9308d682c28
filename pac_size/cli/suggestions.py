"""Translate an invalid command line into a valid one with the same values and meaning."""

import os
import shlex
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal

from pac_size.cli.help import HELP_TOPICS
from pac_size.core.numerics.digits import format_percentage
from pac_size.exceptions import PacSizeError
from pac_size.messages import escape_text, quote_value
from pac_size.parameters import parsing
lazy from pac_size.cli.logs import find_logs

CommandLine = dict[str, list[str]]
"""The values of each option, by its flag."""

_OPTION_BY_SYNONYM = {
    "--prevalence": "--share",
    "--batch": "--population",
    "--batch-size": "--population",
    "--n": "--samples",
    "--label": "--target",
    "--alpha": "--delta",
    "--hypotheses": "--size",
    "--cluster": "--id",
}
_METRICS = ("recall", "precision", "f1", "balanced-accuracy", "auc")
_AVERAGE_HINT = "`average` takes macro or micro, over groups or classes. See `help=score`."
_HINT_BY_OPTION = {
    "--auc": "The AUC needs a file with `target` and `probabilities`. See `help=auc`.",
    **{
        f"--{metric}": f"For a file of predictions, use `metric={metric}`. See `help=score`."
        for metric in ("f1", "balanced-accuracy")
    },
    **{
        f"--{metric}": f"For a file, use `metric={metric}`. For a sample size, see `help=test`."
        for metric in ("recall", "precision")
    },
    "--macro": _AVERAGE_HINT,
    "--micro": _AVERAGE_HINT,
    "--group": "`by` gives one result for each group. `id` names clusters of dependent rows.",
    "--prevalence": "In a sample size for recall, `share` is the prevalence. For precision, it is "
    "the predicted positive rate, which the prevalence does not determine.",
    "--margin": "A margin of error is `epsilon` with `guarantee=two-sided`. A non-inferiority "
    "margin is a negative `require` with `space=pair`.",
    "--model": "`baseline` names a model to compare with, and `model_column` a column of names. "
    "`models` is a count, for a Bonferroni correction.",
    "--class": "`positive` selects one class, and `classes` is the number of classes.",
    "--wer": "A column of word error rates goes in `loss`. See `help=gate`.",
    **{f"--{topic}": f"See `help={topic}`." for topic in HELP_TOPICS if topic != "auc"},
}
_TEST_OPTIONS = {
    "--require",
    "--expected-error",
    "--population",
    "--share",
    "--errors",
    "--error-rate",
}
_SAMPLE_OPTIONS = {*_TEST_OPTIONS, "--accuracy", "--min-accuracy", "--margin", "--disagreement"}
_MODEL_ERROR_OPTIONS = {"--expected-error", "--errors", "--error-rate", "--samples"}
_SPACE_BY_OPTION = {"--disagreement": "pair", "--size": "finite", "--vc": "vc"}
_RESULT_OPTIONS = {"--predictions", "--correct", "--curve", "--loss", "--probabilities"}


class _AmbiguousCommandError(Exception):
    """No command is sure to keep the user's meaning, so none is suggested."""


def suggest_command(
    arguments: Sequence[str], known_options: Collection[str], flags: Collection[str]
) -> str | None:
    """Return the error in `arguments` and a corrected command, or None if there is no safe one.

    `known_options` lists the valid options, and `flags` those that take no value.
    """
    command_line, reasons = _parse_command_line(arguments, flags), list[str]()
    for name in command_line.get("", []):
        if name.casefold() in HELP_TOPICS and not os.path.exists(name):
            return f"that is a help topic. Run: pac-size --help {name.casefold()}"
    for name in command_line.pop("", []):
        if not os.path.exists(name) and not os.path.splitext(name)[1][1:].isalpha():
            return None
        command_line.setdefault("--data", []).append(name)
        reasons.append("a path goes after --data")
    space = command_line.get("--space", ["test" if command_line.keys() & _SAMPLE_OPTIONS else ""])[
        -1
    ].casefold()
    if "--size" in command_line and space in ("test", "pair"):
        if "--samples" in command_line:
            return None
        reasons.append("--size counts hypotheses; use --samples or --population for examples")
        command_line["--samples"] = command_line.pop("--size")
    if unknown := [option for option in command_line if option not in known_options]:
        reasons.append(f"there is no {' or '.join(unknown)}")
    with suppress(PacSizeError, IndexError, _AmbiguousCommandError):
        has_logs = _has_logs(command_line)
        has_results = has_logs or bool(command_line.keys() & _RESULT_OPTIONS)
        if has_logs and command_line["--data"][1:] and "--margin" in command_line:
            command_line.setdefault("--space", ["pair"])
        reasons += _translate_metric(command_line, has_results=has_results)
        _translate_average(command_line, has_logs=has_logs)
        _translate_synonyms(command_line, has_results=has_results)
        if (
            "--space" not in command_line
            and command_line.keys() & {*_TEST_OPTIONS, *_SPACE_BY_OPTION}
            and not (reasons or has_results)
        ):
            reasons.append("--space is missing")
        if reasons and all(option in known_options for option in command_line):
            reasons += [] if has_logs else _add_missing_options(command_line)
            reasons += _add_baseline_placeholder(command_line, has_logs=has_logs)
            tokens = [
                token
                for option in command_line
                for token in _get_option_tokens(option, command_line[option])
            ]
            return escape_text(
                f"{'; '.join(dict.fromkeys(reasons))}. Run: pac-size {shlex.join(tokens)}"
            )
    return None


def describe_unknown_options(
    arguments: Sequence[str], known_options: Collection[str], flags: Collection[str]
) -> str:
    """Return a line for each option in `arguments` that is not in `known_options`, with a hint."""
    lines = []
    for option in _parse_command_line(arguments, flags):
        if option and option not in known_options:
            corrections = parsing.find_spelling_corrections(option, known_options)
            alternatives = " or ".join(map(quote_value, corrections))
            hint = _HINT_BY_OPTION.get(option, alternatives and f"Did you mean {alternatives}?")
            lines.append(f"No such option {quote_value(option)}. {hint}".rstrip())
    return "\n".join(lines)


def _has_logs(command_line: CommandLine) -> bool:
    """Return whether `command_line` scores a directory or evaluation logs."""
    paths = command_line.get("--data", [])
    if "--target" in command_line or _is_training(command_line):
        return False
    if any(os.path.isdir(path) or path.endswith(".eval") for path in paths):
        return True
    # Reading a pipe would block or consume it.
    return all(map(os.path.isfile, paths)) and bool(find_logs(defaultdict(tuple, data=paths)))


def _is_training(command_line: CommandLine) -> bool:
    return "--curve" in command_line or _infer_space(command_line) not in ("test", "pair")


def _parse_command_line(arguments: Sequence[str], flags: Collection[str]) -> CommandLine:
    command_line: CommandLine = {}
    remaining = list(arguments)
    while remaining:
        token = remaining.pop(0)
        option, has_value, value = (
            token.partition("=") if token.startswith("--") else ("", "=", token)
        )
        values = command_line.setdefault(option.casefold(), [])
        if has_value:
            values.append(value)
        elif remaining and option not in flags and not remaining[0].startswith("--"):
            values.append(remaining.pop(0))
    return command_line


def _get_option_tokens(option: str, values: Sequence[str]) -> list[str]:
    return [token for value in values for token in (option, value)] or [option]


def _parse_proportion(texts: Sequence[str]) -> Decimal:
    """Parse the last of `texts` as an unsigned proportion, reading 95 as 95%."""
    number = parsing.parse_signed_number("value", texts[-1].lstrip("+-\N{PLUS-MINUS SIGN}"))
    return number / 100 if number >= 1 and "%" not in texts[-1] else number


def _infer_space(command_line: CommandLine) -> str:
    """Return the space in `command_line`, or the one that its other options imply."""
    implied = [space for option, space in _SPACE_BY_OPTION.items() if option in command_line]
    if command_line.get("--data", [])[1:] and "--target" not in command_line:
        implied.append("pair")
    return command_line.get("--space", implied[:1] or ["test"])[-1].casefold()


def _add_option(command_line: CommandLine, option: str, texts: list[str]) -> None:
    """Set `option`, unless that would overwrite another value."""
    if command_line.setdefault(option, texts) != texts:
        raise _AmbiguousCommandError


def _parse_required_value(texts: Sequence[str]) -> Decimal:
    """Parse an accuracy or a confidence level. A bare 1 may be 100%, and is not read as 1%."""
    proportion = _parse_proportion(texts)
    is_bare_one = (
        proportion == Decimal("0.01") and parsing.parse_signed_number("value", texts[-1]) == 1
    )
    if is_bare_one or not 0 < proportion < 1 or texts[-1].startswith("-"):
        raise _AmbiguousCommandError
    return proportion


def _translate_metric(command_line: CommandLine, *, has_results: bool) -> list[str]:
    """Replace an option that is named after a metric, and return notes on the replacement."""
    metrics = [metric for metric in _METRICS if f"--{metric}" in command_line]
    # `--share` is the prevalence only in a sample size for recall.
    if "--prevalence" in command_line and (has_results or metrics != ["recall"]):
        raise _AmbiguousCommandError
    if not metrics:
        return []
    # A command has one required value, and in a pair it is a difference.
    if metrics[1:] or _is_training(command_line) or _infer_space(command_line) == "pair":
        raise _AmbiguousCommandError
    [metric], texts = metrics, command_line.pop(f"--{metrics[0]}")
    if has_results:
        has_classes = bool(command_line.keys() & {"--predictions", "--threshold"})
        if "--target" not in command_line or has_classes == (metric == "auc"):
            raise _AmbiguousCommandError
        _add_option(command_line, "--metric", metrics)
        if texts:
            required_value = format_percentage(_parse_required_value(texts))
            _add_option(command_line, "--require", [required_value])
        return []
    if metric not in ("recall", "precision") or command_line.keys() & {"--data", "--accuracy"}:
        raise _AmbiguousCommandError
    # A low "precision" may be a margin of error, and `--share` may be meant as the prevalence.
    if metric == "precision" and (
        "--share" in command_line or _parse_required_value(texts) < Decimal("0.5")
    ):
        raise _AmbiguousCommandError
    command_line["--accuracy"] = texts
    return [f"samples counts only {'actual' if metric == 'recall' else 'predicted'} positives"]


def _translate_average(command_line: CommandLine, *, has_logs: bool) -> None:
    """Replace --macro or --micro, if `command_line` has groups or classes to average."""
    metric_names = command_line.get("--metric", ["accuracy"])[-1].casefold().split(",")
    is_per_class = any(name in _METRICS for name in metric_names)
    for average in ("macro", "micro"):
        if f"--{average}" not in command_line:
            continue
        if is_per_class:
            is_defined = average == "macro" and "auc" not in metric_names
        else:
            is_defined = has_logs or "--by" in command_line
        if command_line.pop(f"--{average}") or not is_defined or _is_training(command_line):
            raise _AmbiguousCommandError
        _add_option(command_line, "--average", [average])


def _translate_synonyms(command_line: CommandLine, *, has_results: bool) -> None:
    # For a model to train, these are hyperparameters.
    hyperparameters = {"--batch", "--batch-size", "--margin", "--cluster"}
    if _is_training(command_line) and command_line.keys() & hyperparameters:
        raise _AmbiguousCommandError
    if "--cluster" in command_line and not (has_results and command_line["--cluster"]):
        raise _AmbiguousCommandError
    for synonym, option in _OPTION_BY_SYNONYM.items():
        if synonym in command_line:
            _add_option(command_line, option, command_line.pop(synonym))
    if has_results and "--curve" not in command_line and "--samples" in command_line:
        raise _AmbiguousCommandError  # The file determines the sample size.
    space = _infer_space(command_line)
    if "--confidence" in command_line:
        _add_option(
            command_line,
            "--delta",
            [format_percentage(1 - _parse_required_value(command_line.pop("--confidence")))],
        )
    if "--margin" in command_line:
        # On a file, `--epsilon` is a maximum error. On a scale, a margin is not a proportion.
        if (has_results and space != "pair") or "--scale" in command_line:
            raise _AmbiguousCommandError
        margin = format_percentage(_parse_proportion(command_line.pop("--margin")))
        if space == "pair":
            _add_option(command_line, "--require", [f"-{margin}"])
        else:
            _add_option(command_line, "--guarantee", ["two-sided"])
            _add_option(command_line, "--epsilon", [margin])
    for synonym in ("--min-accuracy", "--accuracy"):
        if synonym not in command_line:
            continue
        # Here `--require` is a difference, a loss, a score on a scale, or another metric.
        is_other_metric = command_line.get("--metric", ["accuracy"]) != ["accuracy"]
        if space == "pair" or is_other_metric or command_line.keys() & {"--loss", "--scale"}:
            raise _AmbiguousCommandError
        accuracy = _parse_required_value(command_line.pop(synonym))
        option = "--require" if has_results or space == "test" else "--epsilon"
        if synonym == "--accuracy":
            option = _select_accuracy_option(command_line, space, has_results)
        _add_option(
            command_line,
            option,
            [format_percentage(accuracy if option == "--require" else 1 - accuracy)],
        )


def _select_accuracy_option(command_line: CommandLine, space: str, has_results: bool) -> str:
    """Return the option that --accuracy denotes.

    It is a required value, unless `command_line` has one already or has a sample on which the
    accuracy could have been measured.
    """
    if has_results:
        return "--require"
    if "--samples" in command_line and not command_line.keys() & {
        "--errors",
        "--error-rate",
        "--expected-error",
    }:
        if "--epsilon" in command_line and "--guarantee" in command_line:
            del command_line["--epsilon"]  # The sample size determines the margin of error.
        return "--error-rate"
    if command_line.keys() & {"--epsilon", "--require"}:
        return "--expected-error" if space == "test" else "--error-rate"
    return "--require" if space == "test" else "--epsilon"


def _add_missing_options(command_line: CommandLine) -> list[str]:
    """Add required options to `command_line`, and return notes on the placeholders among them."""
    if _infer_space(command_line) == "pair" and command_line.get("--data", [])[1:]:
        for option, value in (("--correct", "COLUMN"), ("--id", "COLUMN"), ("--space", "pair")):
            command_line.setdefault(option, [value])
    if command_line.keys() & _RESULT_OPTIONS:
        return []
    if "--judge" in command_line:
        command_line["--correct"] = ["COLUMN"]
        return ["--correct names the column of reference labels"]
    if "--data" in command_line and "--space" not in command_line:
        command_line |= {
            "--target": command_line.get("--target", ["LABEL"]),
            "--predictions": ["COLUMN"],
        }
        return ["this scores predictions (for other columns, see --help score)"]
    if "--space" not in command_line:
        reordered = {"--space": [_infer_space(command_line)], **command_line}
        command_line.clear()
        command_line |= reordered
    if command_line["--space"] == ["test"] and not command_line.keys() & {
        "--epsilon",
        "--require",
        "--expected-error",
    }:
        command_line.setdefault("--guarantee", ["two-sided"])
        if "--samples" not in command_line:
            command_line["--epsilon"] = ["3%"]
    if "--require" not in command_line and not {"--samples", "--epsilon"} <= command_line.keys():
        command_line.setdefault("--delta", ["5%"])
    return _add_model_placeholder(command_line)


def _add_baseline_placeholder(command_line: CommandLine, *, has_logs: bool) -> list[str]:
    """Add a placeholder for the baseline that a gate on unordered models needs, with a note."""
    is_unordered = "--model-column" in command_line or (has_logs and not command_line["--data"][1:])
    is_paired_gate = _infer_space(command_line) == "pair" and "--require" in command_line
    if not (is_unordered and is_paired_gate) or "--baseline" in command_line:
        return []
    command_line["--baseline"] = ["MODEL"]
    return ["--baseline names the model to compare with"]


def _add_model_placeholder(command_line: CommandLine) -> list[str]:
    """Add a placeholder for the disagreement or the expected error, and return a note on it.

    Without an expected error, a plan allows no errors, and an accurate model would often fail.
    """
    if command_line["--space"] == ["pair"] and "--disagreement" not in command_line:
        option, value = "--disagreement", "6%"
    elif (
        command_line["--space"] == ["test"]
        and "--require" in command_line
        and not command_line.keys() & _MODEL_ERROR_OPTIONS
    ):
        option, value = (
            "--expected-error",
            format_percentage((1 - _parse_proportion(command_line["--require"])) / 2),
        )
    else:
        return []
    command_line[option] = [value]
    return [f"replace the example value of {option}"]
