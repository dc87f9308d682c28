"""The parameters of spaces and problems, with their parsers and help texts."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from pac_size.core.bounds.registry import BOUND_NAMES
from pac_size.core.problems import GUARANTEES, PROBLEM_METHODS
from pac_size.core.spaces.features import ONE_HOT, SUBSET, Features
from pac_size.parameters import parsing


class Parameter(NamedTuple):
    """One option of the command, and the keyword of the same name."""

    metavar: str
    help: str
    parse: Callable[[str, object], Any] = parsing.parse_integer
    sweeps: bool = True
    """Whether the command takes a list of values."""
    choices: Sequence[str] = ()
    """The valid values, if the parameter is an enumeration."""


def _create_integer_parser(min_value: int, max_value: int) -> Callable[[str, object], int]:
    return partial(parsing.parse_integer, min_value=min_value, max_value=max_value)


def _create_choice_parameter(help_text: str, names: Sequence[str], *, sweeps: bool) -> Parameter:
    parse = partial(parsing.parse_choice, choices=names)
    metavar = "NAMES" if sweeps else "NAME"
    return Parameter(metavar, f"{', '.join(names)}. {help_text}", parse, sweeps, names)


_parse_rate = partial(parsing.parse_probability, zero_allowed=True, round_up=True)

REAL_FEATURES_PARAMETER = Parameter(
    "N", "Number of real-valued features.", _create_integer_parser(0, parsing.MAX_CARDINALITY)
)

SPACE_PARAMETERS = {
    "k": Parameter("K", "Terms, features per clause or rule, or intervals."),
    "term_size": Parameter(
        "all|N|any",
        "Features that each term fixes. Default: all.",
        parsing.parse_term_size,
        sweeps=False,
    ),
    "vc": Parameter("D", "VC dimension."),
    "size": Parameter(
        "N",
        "Number of hypotheses: 973, 3^10, 2**4096.",
        parsing.parse_hypothesis_count,
        sweeps=False,
    ),
    "models": Parameter(
        "N", "Models tried on the test set, for a Bonferroni correction. Default: 1."
    ),
    "depth": Parameter("D", "Maximum depth of a tree.", _create_integer_parser(1, 1000)),
    "leaves": Parameter("L", "Maximum number of leaves of a tree."),
    "trees": Parameter("T", "Number of trees.", _create_integer_parser(1, parsing.MAX_CARDINALITY)),
    "splits": _create_choice_parameter(
        "A tree splits a categorical feature on any subset of its values (the default), or on one.",
        (SUBSET, ONE_HOT),
        sweeps=False,
    ),
    "degree": Parameter(
        "S", "Degree of the polynomial. Default: 1.", _create_integer_parser(1, 1000)
    ),
    "layers": Parameter(
        "W,W", "Widths of the hidden layers: 64,32.", parsing.parse_layers, sweeps=False
    ),
}

# In the order of the sweep's loops, outermost first.
PROBLEM_PARAMETERS = {
    "guarantee": _create_choice_parameter(
        "Epsilon bounds the true error (the default), the generalization gap, the two-sided "
        "margin of error, or the excess risk.",
        GUARANTEES,
        sweeps=False,
    ),
    "population": Parameter(
        "N",
        "The size of a finite population, sampled without replacement.",
        _create_integer_parser(1, 10**12),
    ),
    "errors": Parameter(
        "K",
        "Number of errors observed on the sample, or allowed.",
        _create_integer_parser(0, parsing.MAX_SAMPLE_SIZE),
    ),
    "error_rate": Parameter(
        "R",
        "Error rate on the sample.",
        partial(parsing.parse_probability_or_one, zero_allowed=True),
    ),
    "noise": Parameter("R", "Label noise: the probability that a label is flipped.", _parse_rate),
    "expected_error": Parameter(
        "P", "The true error at which the test must reach --power.", _parse_rate
    ),
    "power": Parameter(
        "Q",
        "Statistical power: the probability of passing the test. Default: 0.8.",
        partial(parsing.parse_probability, round_up=True),
        False,
    ),
    "sequential": Parameter(
        "", "Plan a sequential test, which can stop early.", parsing.parse_flag, False
    ),
    "share": Parameter(
        "S",
        "Prevalence of the class or group to test. For precision, the predicted positive rate.",
        parsing.parse_probability,
    ),
    "disagreement": Parameter(
        "D",
        "Proportion of examples on which exactly one of two models is correct.",
        parsing.parse_probability_or_one,
    ),
    "require": Parameter(
        "R",
        "The required value: a minimum accuracy or metric, or a maximum --loss. For a pair, the "
        "minimum difference: -1% is a non-inferiority margin of 1 point.",
        parsing.parse_signed_number,
        sweeps=False,
    ),
    "epsilon": Parameter(
        "E",
        "Maximum error, margin of error, or a pair's difference. Default for a size: 1% to 5%.",
        parsing.parse_probability,
    ),
    "delta": Parameter(
        "D",
        "Significance level: 5% is 95% confidence. Default: 1% to 5% for a size, else 5%.",
        parsing.parse_probability,
    ),
    "samples": Parameter(
        "M",
        "A fixed sample size, to solve for another value; 'rows' is the row count of --data.",
        _create_integer_parser(1, parsing.MAX_SAMPLE_SIZE),
    ),
    "bound": _create_choice_parameter(
        "Default: blog where it applies, else best.", BOUND_NAMES + PROBLEM_METHODS, sweeps=True
    ),
}


SCALE_PARAMETER = Parameter(
    "LOW:HIGH",
    "The possible range of the scores or losses, and the units of --require. Default: 0:1.",
    parsing.parse_scale,
    False,
)
FORECAST_PARAMETERS = {"require": PROBLEM_PARAMETERS["require"], "scale": SCALE_PARAMETER}


def get_problem_parameters(arguments: Mapping[str, object]) -> Mapping[str, Parameter]:
    """Return the problem parameters, with the epsilon parser that `arguments` require.

    Epsilon may be 0 for a finite population. In a non-inferiority test it is a signed difference.
    """
    parse = PROBLEM_PARAMETERS["epsilon"].parse
    if arguments.get("population") is not None:
        parse = partial(parsing.parse_probability, zero_allowed=True)
    if arguments.get("require") is not None and arguments.get("disagreement") is not None:
        parse = parsing.parse_signed_number
    return PROBLEM_PARAMETERS | {"epsilon": PROBLEM_PARAMETERS["epsilon"]._replace(parse=parse)}


def parse_arguments(
    parameters: Mapping[str, Parameter], arguments: Mapping[str, object]
) -> dict[str, Any]:
    """Parse the `arguments` that are not None, in the order of `parameters`. Omit false flags."""
    names = (name for name in parameters if arguments.get(name) is not None)
    values = {name: parameters[name].parse(name, arguments[name]) for name in names}
    return {name: value for name, value in values.items() if value is not False}


def get_parameter_warnings(delta: Decimal) -> Iterator[str]:
    """Yield a warning if `delta` is valid but probably a confidence level."""
    if delta > 0.5:
        yield (
            f"`delta={delta}` lets the guarantee fail more often than not. Delta is the failure "
            f"probability; for that confidence level, give `delta={1 - delta}`."
        )


def parse_features(card: object = None, real: object = None, classes: object = None) -> Features:
    """Parse `card`, `real` and `classes` into features, omitting those of cardinality 1."""
    repeats = (
        []
        if card is None
        else parsing.parse_repeated_integers("card", card, parsing.MAX_FEATURES, "features")
    )
    groups: Counter[int] = Counter()
    for cardinality, repeat_count in repeats:
        groups[cardinality] += repeat_count
    del groups[1]
    return Features(
        groups=tuple(sorted(groups.items())),
        real=0 if real is None else REAL_FEATURES_PARAMETER.parse("real", real),
        classes=2
        if classes is None
        else parsing.parse_integer("classes", classes, 2, parsing.MAX_CARDINALITY),
    )
