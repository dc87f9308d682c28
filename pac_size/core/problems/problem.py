"""The base class of every problem, and the solution that a problem returns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple, NoReturn

from pac_size.core.bounds.definitions import AppliedBound
from pac_size.core.numerics.digits import RoundedDecimal, format_with_separators
from pac_size.core.numerics.lazy_integers import LazyInteger
from pac_size.core.spaces import Space

Cell = int | Decimal | LazyInteger | str | None
Row = dict[str, Cell]
PlainValue = int | float | str | None

DEFAULT_DELTA, DEFAULT_POWER = Decimal("0.05"), Decimal("0.8")
MAX_POWER = Decimal("0.999999")
"""The maximum power for problems that sum probabilities in floating point."""
_EPSILON_DESCRIPTIONS = {
    "error": "true error",
    "gap": "gap from sample error up to true error",
    "two-sided": "margin either side of the sample error",
    "excess": "error above the best in the space",
}


def get_space_cells(space: Space) -> Row:
    """Return the name and the size parameters of `space`, by column."""
    sizes = {key: size if isinstance(size, int) else str(size) for key, size in space.options}
    features = {"real": space.features.real} if space.family.accepts_parameter("real") else {}
    return {"space": space.name, **features, **sizes}


def convert_to_plain_value(cell: Any) -> PlainValue:
    """Convert `cell` to a built-in type. A nonzero decimal never underflows to zero."""
    if isinstance(cell, Decimal):
        return math.copysign(max(abs(float(cell)), math.ulp(0)), cell) if cell else 0.0
    return cell if isinstance(cell, int | str) else None


class Problem(ABC):
    """An immutable problem on one hypothesis space. Each argument becomes an attribute.

    The constructor does not validate: `arguments` must meet the preconditions of the subclass.
    """

    method: ClassVar[str] = ""
    """The bound name in its rows. Empty if the problem uses the registry of bounds."""
    source: ClassVar[str] = ""
    """The citation for `method`."""
    sampling_phrase: ClassVar[str] = "at random from the data to come"
    sampling_assumption: ClassVar[str] = (
        "The examples are independent, and from the distribution that the model will meet."
    )
    """The sampling model as a sentence for the report. The results use `sampling_phrase`."""

    space: Space
    arguments: Mapping[str, Any]
    samples: int | None = None
    epsilon: Decimal
    delta: Decimal
    bound = "best"
    guarantee = "error"

    def __init__(self, space: Space, arguments: Mapping[str, Any]) -> None:
        vars(self).update(arguments, space=space, arguments=dict(arguments))

    def __setattr__(self, name: str, _: object) -> NoReturn:
        raise AttributeError(f"a problem is immutable: {name}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self._get_identity_key() == other._get_identity_key()

    def __hash__(self) -> int:
        return hash(self._get_identity_key())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.space!r}, {self.arguments!r})"

    def _get_identity_key(self) -> tuple[object, ...]:
        defaults = {"bound": self.bound, "guarantee": self.guarantee}
        return self.space, frozenset({**self.arguments, **defaults}.items())

    @property
    def model_count(self) -> int:
        """The number of models that are evaluated on the same held-out test."""
        model_count: int = dict(self.space.options).get("models", 1)
        return model_count

    @property
    def solved_column(self) -> str:
        """The column that is solved for."""
        unknowns = (name for name in ("samples", "epsilon", "delta") if name not in self.arguments)
        return next(unknowns, "errors")

    @property
    def result_columns(self) -> tuple[str, ...]:
        """The columns that are specific to this type of problem."""
        return "epsilon", "delta", "samples"

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of its rows, after those of the space."""
        return *self.result_columns, "bound"

    @property
    def epsilon_description(self) -> str:
        """The quantity that epsilon bounds."""
        return _EPSILON_DESCRIPTIONS[self.guarantee]

    @property
    def assumes_no_errors(self) -> bool:
        """Whether it assumes zero errors on the sample because the arguments state none."""
        return False

    @property
    def applied_bounds(self) -> tuple[AppliedBound, ...]:
        """The bounds from the registry that it may use."""
        return ()

    @property
    def other_bounds(self) -> list[str]:
        """The names that `bound` could take instead."""
        return []

    @property
    @abstractmethod
    def guarantee_template(self) -> str:
        """The guarantee as a template: {every} for the models covered, and values by name."""

    @property
    def next_step(self) -> str:
        """The recommended action after solving."""
        if not self.space.family.held_out:
            action = "report this with its condition" if self.samples else "label that many"
            return f"{action}, or test the trained model on held-out data, which often takes fewer."
        if self.bound == "anytime":
            return "score the model as the labels come in. You may check again after each one."
        if self.solved_column in ("epsilon", "delta") and "errors" in self.result_columns:
            return (
                "report this with its condition. For a tighter result, test on a larger, fresh set."
            )
        return "label that many fresh examples, and score the model on them once."

    @property
    def is_checked_by_scoring(self) -> bool:
        """Whether it plans one fixed-size test of an upper bound on the true error."""
        is_test_plan = self.solved_column in ("samples", "errors") and self.guarantee == "error"
        return self.space.name == "test" and is_test_plan

    def get_notes(self, solution: Solution) -> Iterator[str]:
        """Yield further sentences about `solution`, as templates like `guarantee_template`."""
        yield from ()

    def get_assumptions(self) -> Iterator[str]:
        """Yield the assumptions beyond independence, as templates like `guarantee_template`."""
        yield from ()

    def get_derivation(self, solution: Solution) -> Iterator[str]:
        """Yield the lines that derive `solution`, for a method outside the registry."""
        yield from ()

    def get_bound_inputs(self, solution: Solution) -> tuple[int, Decimal]:
        """Return the error count and the epsilon at which the bound of `solution` holds."""
        return solution.errors or 0, solution.epsilon

    def get_infeasibility_reason(self, solution: Solution) -> str:
        """Return why `solution` is vacuous, or an empty string if it is not."""
        if 1 not in (solution.epsilon, solution.delta) and (solution.lower or solution.upper != 1):
            return ""
        return f"{format_with_separators(solution.samples)} examples are too few to prove anything"

    @abstractmethod
    def solve(self, initial_guess: int) -> Solution:
        """Return the solution. `initial_guess` of the size affects only speed."""

    def create_solution(self, applied_bound: AppliedBound | None, **solved_fields: Any) -> Solution:
        """Return a solution from `applied_bound`, the arguments and `solved_fields`."""
        known_fields = {name: getattr(self, name, None) for name in ("samples", "epsilon", "delta")}
        bound = applied_bound.bound.name if applied_bound else self.method
        return Solution(self, applied_bound, **{**known_fields, "bound": bound, **solved_fields})


class Solution(NamedTuple):
    """A guarantee: `samples` examples suffice for `epsilon`, with failure probability `delta`."""

    question: Problem
    proof: AppliedBound | None
    """None if the problem does not use the registry of bounds."""
    samples: int
    epsilon: Decimal
    """The argument, or the solved value rounded up to six digits. 1 is a vacuous bound."""
    delta: Decimal
    """The argument, or the solved value, rounded as `epsilon` is."""
    bound: str
    """The name of the bound that was used; for `best`, the tightest one."""
    errors: int | None = None
    """The number of errors allowed on the sample, if the guarantee depends on it."""
    pass_chance: RoundedDecimal | None = None
    """The probability of accepting the expected model, or of naming the better one of a pair."""
    lower: RoundedDecimal | None = None
    upper: RoundedDecimal | None = None
    pool: int | None = None
    labels: int | None = None
    give_up: int | None = None
    mean_samples: int | None = None
    value: RoundedDecimal | None = None
    certified: bool | None = None
    stages: tuple[Solution, ...] = ()

    @property
    def shortfall(self) -> str:
        """The reason why the solution is vacuous, or an empty string."""
        return self.question.get_infeasibility_reason(self)

    def get_cells(self) -> Row:
        """Return the arguments and the solved values, by column."""
        solved_fields = dict(zip(self._fields[2:-1], self[2:-1], strict=True))
        return {**get_space_cells(self.question.space), **self.question.arguments, **solved_fields}

    def to_dict(self) -> dict[str, PlainValue]:
        """Return the output row and all the arguments, as built-in numbers and strings."""
        cells, problem = self.get_cells(), self.question
        input_columns = [*get_space_cells(problem.space), *problem.arguments]
        columns = [name for name in input_columns if name not in problem.columns]
        columns += problem.columns
        return {column: convert_to_plain_value(cells[column]) for column in columns}

    def __repr__(self) -> str:
        optional_fields = (name for name in self._fields[8:-1] if getattr(self, name) is not None)
        formatted_fields = (
            f"{name}={getattr(self, name)!r}" for name in (*self._fields[2:8], *optional_fields)
        )
        return f"Answer({', '.join(formatted_fields)})"
