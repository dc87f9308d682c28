"""The Python API. Keywords match the command's options, and values may be numbers or text."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex
lazy import warnings

from pac_size.core.numerics.digits import make_float_compatible
from pac_size.core.problems.problem import Solution
from pac_size.core.spaces import Space
from pac_size.exceptions import InvalidDataError, ParameterCombinationError
from pac_size.messages import format_message, format_python_keywords, quote_value
from pac_size.parameters import definitions, parsing
from pac_size.parameters.problems import create_problem
from pac_size.parameters.spaces import check_options_used, find_family_name, validate_space
lazy from pac_size.core.bounds.lower_bound import compute_sample_complexity_lower_bound
lazy from pac_size.core.rows import ResultRow
lazy from pac_size.evaluation.evaluate import evaluate_models
lazy from pac_size.evaluation.notes import get_missing_score_warnings
lazy from pac_size.evaluation.parameters import EVALUATION_PARAMETERS
lazy from pac_size.evaluation.python_input import create_dataset, find_input_parameter
lazy from pac_size.evaluation.results import EvaluationResult
lazy from pac_size.evaluation.scored_dataset import ScoredDataset
lazy from pac_size.evaluation.scores import check_score_direction
lazy from pac_size.evaluation.settings import create_settings
lazy from pac_size.forecasting.groups import Forecast, compute_forecasts, describe_skipped_groups
lazy from pac_size.forecasting.points import convert_points
lazy from pac_size.reporting.document import render_report
lazy from pac_size.reporting.evaluation_report import build_evaluation_report
lazy from pac_size.reporting.forecast_report import build_forecast_report
lazy from pac_size.reporting.plot_selection import plot_results
lazy from pac_size.reporting.solution_report import build_solution_report

if TYPE_CHECKING:  # Unlike a lazy import, this lets help() work without the optional matplotlib.
    from matplotlib.figure import Figure

type Values = Iterable[object]
type Number = SupportsFloat | str
type Verbatim = bool | str | Iterable[str] | None
type Range = str | tuple[Number, Number]
type Integer = SupportsIndex | str


def space(
    name: str,
    *,
    card: Iterable[int] | str | None = None,
    real: Integer | None = None,
    classes: Integer | None = None,
    **sizes: Integer | Iterable[int] | None,
) -> Space:
    """Describe a hypothesis space. `sizes` are the family's own options, such as `k` or `depth`.

    Trees of depth 3 on ten real features:

    >>> trees = space("decision-tree", real=10, depth=3)
    >>> trees.name, trees.vc_min
    ('tree', 24)
    """
    name = find_family_name(parsing.convert_to_text(name))
    check_options_used([name], {"card": card, "real": real, **sizes})
    options = definitions.parse_arguments(definitions.SPACE_PARAMETERS, sizes)
    return validate_space(
        Space(name, definitions.parse_features(card, real, classes), tuple(options.items()))
    )


def solve(
    space: Space,
    *,
    epsilon: Number | None = None,
    delta: Number | None = None,
    samples: Integer | None = None,
    bound: str = "best",
    guarantee: str = "error",
    errors: Integer | None = None,
    error_rate: Number | None = None,
    noise: Number | None = None,
    expected_error: Number | None = None,
    power: Number | None = None,
    sequential: bool = False,
    share: Number | None = None,
    disagreement: Number | None = None,
    require: Number | None = None,
    population: Integer | None = None,
) -> Solution:
    """Solve for the missing one of `epsilon`, `delta` and `samples`, rounded conservatively.

    How many examples suffice for 5% error with 95% confidence at VC dimension 100?

    >>> solve(space("vc", vc=100), epsilon=0.05, delta=0.05).samples
    11340

    A model made 12 errors on 1,000 held-out examples. How high can its true error be?

    >>> solve(space("test"), samples=1000, errors=12, delta="5%").epsilon
    Decimal('0.0193702')
    """
    arguments = definitions.parse_arguments(definitions.get_problem_parameters(locals()), locals())
    arguments["bound"] = definitions.PROBLEM_PARAMETERS["bound"].parse("bound", bound)
    problem = create_problem(_check_space(space), arguments)
    return _convert_decimal_fields(problem.solve(initial_guess=space.vc_min or 1))


def score(
    labels: Values | None = None,
    predictions: Values | Mapping[str, Values] | None = None,
    *,
    correct: Values | Mapping[str, Values] | None = None,
    loss: Values | Mapping[str, Values] | None = None,
    judge: Values | Mapping[str, Values] | None = None,
    probabilities: Values | Mapping[str, Values] | None = None,
    threshold: Number | Iterable[Number] | None = None,
    average: str | None = None,
    power: Number | None = None,
    na_values: Values | None = None,
    by: Values | None = None,
    id: Values | Mapping[str, Values] | None = None,
    categorical: Verbatim = None,
    scale: Range | None = None,
    metric: str | Iterable[str] | None = None,
    positive: object = None,
    require: Number | None = None,
    epsilon: Number | None = None,
    delta: Number | None = None,
    guarantee: str | None = None,
    bound: str | None = None,
    population: Integer | None = None,
    models: Integer | None = None,
) -> list[EvaluationResult]:
    """Return simultaneous confidence intervals on each model's error, or on `metric`.

    Give `labels` and `predictions`, or scores as `correct` or `loss`. The other keywords are the
    command's options.

    A model is right on 90 of 100 held-out examples. How low or high can its true error be?

    >>> [row] = score(["cat", "dog"] * 50, ["cat", "dog"] * 40 + ["cat"] * 20)
    >>> row.errors, row.lower, row.upper
    (10, Decimal('0.0490046'), Decimal('0.176223'))
    """
    return _evaluate_columns(locals(), is_paired=False)


def compare(
    labels: Values | None = None,
    predictions: Mapping[str, Values] | None = None,
    *,
    correct: Mapping[str, Values] | None = None,
    loss: Mapping[str, Values] | None = None,
    judge: Values | Mapping[str, Values] | None = None,
    probabilities: Values | Mapping[str, Values] | None = None,
    threshold: Number | Iterable[Number] | None = None,
    average: str | None = None,
    power: Number | None = None,
    na_values: Values | None = None,
    by: Values | None = None,
    id: Values | Mapping[str, Values] | None = None,
    categorical: Verbatim = None,
    scale: Range | None = None,
    require: Number | None = None,
    delta: Number | None = None,
    models: Integer | None = None,
    baseline: str | None = None,
    positive: object = None,
) -> list[EvaluationResult]:
    """Compare each later model in `predictions`, `correct` or `loss` with the first, or `baseline`.

    Return the paired differences, with simultaneous confidence intervals and exact p-values.

    >>> [row] = compare(correct={"old": [0] * 9 + [1] * 91, "new": [1] * 99 + [0]})
    >>> row.wins, row.losses, row.p_value, row.better
    (9, 1, Decimal('0.0214844'), 'new')
    """
    return _evaluate_columns(locals(), is_paired=True)


def forecast(
    sizes: Iterable[Integer],
    scores: Iterable[Any],
    *,
    by: Values | None = None,
    samples: Integer | Iterable[Integer] | None = None,
    require: Number | None = None,
    scale: Range | None = None,
) -> list[Forecast]:
    """Forecast the accuracy at `samples`, or the size for `require`. It is no guarantee.

    `scores` has a held-out accuracy, or a row of them, for each size, as scikit-learn's
    `learning_curve` returns them. `by` has the group of each size, for one forecast per group.
    How many labels will it take to reach 86%?

    >>> forecast([100, 200, 400, 800], [0.71, 0.76, 0.80, 0.83], require="86%")
    [Forecast(require=Decimal('0.86'), fewest=930, likely=3000)]
    """
    arguments = definitions.parse_arguments(
        definitions.FORECAST_PARAMETERS, {"require": require, "scale": scale}
    )
    points, sample_sizes = convert_points(sizes, scores, by), None
    if samples is not None:
        sample_sizes = [
            parsing.parse_integer("samples", size)
            for size in parsing.parse_list("samples", samples)
        ]
    rows = compute_forecasts(points, arguments.get("scale"), sample_sizes, arguments.get("require"))
    for sentence in describe_skipped_groups(rows):
        warnings.warn(format_message(sentence, format_python_keywords), stacklevel=2)
    return rows


def explain(answer: Solution | ResultRow | Sequence[ResultRow], *, markdown: bool = False) -> str:
    """Return a report on `answer`, a solution or the rows of one call, as text or `markdown`."""
    return render_report(_build_report(answer), format_python_keywords, markdown=markdown)


def plot(rows: Solution | ResultRow | Iterable[Solution] | Iterable[ResultRow]) -> "Figure":  # noqa: UP037
    """Return the command's plot of `rows` as a matplotlib figure, without using pyplot.

    `rows` is the result of `score`, `compare`, `forecast` or `solve`, one of its rows, or several
    answers to the same question, which are drawn as a sweep. It needs the extra `plot`.
    """
    is_single = isinstance(rows, Solution | Mapping | str) or not isinstance(rows, Iterable)
    return plot_results([rows] if is_single else list(rows))


def necessary(space: Space, *, epsilon: Number, delta: Number) -> int | None:
    """Return a lower bound on the sample complexity of `space` at `epsilon` and `delta`, or None.

    >>> necessary(space("vc", vc=100), epsilon=0.05, delta=0.05)
    367
    """
    return compute_sample_complexity_lower_bound(
        _check_space(space).vc_min,
        parsing.parse_probability("epsilon", epsilon),
        parsing.parse_probability("delta", delta),
    )


def _convert_decimal_fields(solution: Solution) -> Solution:
    """Return `solution` with decimals that support float arithmetic, in its stages too."""
    stages = tuple(map(_convert_decimal_fields, solution.stages))
    return Solution._make(map(make_float_compatible, solution))._replace(stages=stages)


def _build_report(result: object) -> Mapping[str, Iterable[str]]:
    if isinstance(result, Solution):
        return build_solution_report(result)
    rows: list[Any] = [*result] if isinstance(result, list | tuple) and result else [result]
    if all(isinstance(row, Forecast) and row.models is rows[0].models for row in rows):
        return build_forecast_report(rows)
    if not all(isinstance(row, EvaluationResult) for row in rows):
        raise InvalidDataError(
            f"{quote_value(result)} is not one call's answer. Get one from solve(...)."
        )
    if (
        len({row.context.settings for row in rows}) > 1
        or sum(Fraction(1, row.comparison_count) for row in rows) > 1
    ):
        raise ParameterCombinationError(
            "These rows come from several calls, so their intervals are not simultaneous. Explain "
            "each call's rows apart, or score all the models in one call."
        )
    return build_evaluation_report(rows)


def _evaluate_columns(keywords: Mapping[str, Any], *, is_paired: bool) -> list[EvaluationResult]:
    arguments = definitions.parse_arguments(EVALUATION_PARAMETERS, keywords)
    parameter = find_input_parameter(keywords)
    settings = create_settings(
        arguments, parameter, is_paired=is_paired, has_judge=keywords["judge"] is not None
    )
    dataset = create_dataset(keywords, parameter)
    scored = ScoredDataset([dataset], settings)
    check_score_direction(scored.models, settings)
    results = evaluate_models(scored, settings)
    for message in (
        *scored.describe_spelling_choices(),
        *get_missing_score_warnings(scored, settings),
        *results[0].context.warnings,
    ):
        warnings.warn(format_message(message, format_python_keywords), stacklevel=3)
    return results


def _check_space(value: object) -> Space:
    if not isinstance(value, Space):
        raise InvalidDataError(
            f"{quote_value(value)} is not a space. Build one with pac_size.space(...)."
        )
    return value
