"""The Cartesian product of the parameter axes, evaluated lazily."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pac_size.cli.axes import Axis, get_axis_extremes
from pac_size.core.problems.problem import Problem, Solution
from pac_size.core.spaces import Space
from pac_size.core.spaces.families import FAMILIES
from pac_size.core.spaces.features import Features
from pac_size.parameters.problems import create_problem
from pac_size.parameters.spaces import validate_space


class Sweep(NamedTuple):
    """The axes of a sweep, outermost loop first."""

    features: dict[str, Features]
    """The features, by family name."""
    space_axes: dict[str, Axis]
    """The parameters of the spaces: `real`, then their size options."""
    axes: dict[str, Axis]
    """The parameters of the problem."""

    @property
    def lengths(self) -> dict[str, int]:
        """The length of each axis, by column name."""
        all_axes = {"space": list(self.features), **self.space_axes, **self.axes}
        return {column: len(axis) for column, axis in all_axes.items()}

    @property
    def row_count(self) -> int:
        """The number of solutions. An option that a family does not accept adds no rows to it."""
        space_count = sum(
            math.prod(map(len, self._get_space_axes(family_name).values()))
            for family_name in self.features
        )
        return space_count * math.prod(map(len, self.axes.values()))

    @property
    def first_problem(self) -> Problem:
        """A representative problem. All problems have the same columns."""
        return next(self.iter_boundary_cases())

    def iter_boundary_cases(self) -> Iterator[Problem]:
        """Yield the problems at the extremes of every axis. If these are solvable, all are."""
        boundary_sweep = self._replace(
            space_axes={
                option: get_axis_extremes(axis) for option, axis in self.space_axes.items()
            },
            axes={option: get_axis_extremes(axis) for option, axis in self.axes.items()},
        )
        for family_name in self.features:
            for space in boundary_sweep.iter_spaces(family_name):
                yield from boundary_sweep._iter_problems(validate_space(space))

    def iter_spaces(self, family_name: str) -> Iterator[Space]:
        """Yield a space of `family_name` for each combination of its parameters."""
        space_axes = self._get_space_axes(family_name)
        for real in space_axes.pop("real", [self.features[family_name].real]):
            features = self.features[family_name]._replace(real=real)
            for values in _iter_product(list(space_axes.values())):
                yield Space(family_name, features, tuple(zip(space_axes, values, strict=True)))

    def iter_solutions(self) -> Iterator[Solution]:
        """Yield the solution of every problem, in row order."""
        for family_name in self.features:
            for space in self.iter_spaces(family_name):
                # Adjacent rows have similar sizes, so each search starts at the previous result.
                initial_guesses: dict[str, int] = {}
                for problem in self._iter_problems(space):
                    solution = problem.solve(initial_guesses.get(problem.bound, space.vc_min or 1))
                    initial_guesses[problem.bound] = solution.samples
                    yield solution

    def _iter_problems(self, space: Space) -> Iterator[Problem]:
        for values in _iter_product(list(self.axes.values())):
            yield create_problem(space, dict(zip(self.axes, values, strict=True)))

    def _get_space_axes(self, family_name: str) -> dict[str, Axis]:
        return {
            key: axis
            for key, axis in self.space_axes.items()
            if FAMILIES[family_name].accepts_parameter(key)
        }


def _iter_product(axes: Sequence[Iterable[Any]]) -> Iterator[tuple[Any, ...]]:
    """Yield the Cartesian product of `axes`. itertools.product would hold each axis in memory."""
    if not axes:
        yield ()
        return
    for head in _iter_product(axes[:-1]):
        for last in axes[-1]:
            yield *head, last
