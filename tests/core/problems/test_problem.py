"""A new problem needs only a subclass and rules, and rejects every undeclared parameter."""

import pytest

from pac_size import PacSizeError, explain, solve, space
from pac_size.core.problems.problem import Problem
from pac_size.parameters.definitions import PROBLEM_PARAMETERS, parse_arguments
from pac_size.parameters.problem_validation import ProblemRules, validate_problem


class DoubledProblem(Problem):
    method, source = "doubled", "Made up"
    guarantee_template = "{every} has true error at most {epsilon}"

    def solve(self, initial_guess):
        return self.create_solution(None, samples=2 * int(1 / self.epsilon))


def create_problem(hypothesis_space=None, **keywords):
    arguments = parse_arguments(PROBLEM_PARAMETERS, {"epsilon": 0.1, "delta": 0.1, **keywords})
    problem = DoubledProblem(hypothesis_space or space("test"), arguments)
    validate_problem(problem, ProblemRules(("epsilon", "delta"), usage_hint="a made-up problem."))
    return problem


def test_minimal_subclass_is_solved_and_explained():
    solution = create_problem().solve(1)
    assert (solution.samples, solution.bound) == (20, "doubled")
    assert "20 labelled examples" in explain(solution)


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("models", {"hypothesis_space": space("test", models=3)}),
        ("space", {"hypothesis_space": space("vc", vc=3)}),
        ("guarantee", {"guarantee": "gap"}),
        ("bound", {"bound": "hoeffding"}),
        ("share", {"share": 0.1}),
    ],
)
def test_undeclared_parameter_is_rejected(name, keywords):
    with pytest.raises(PacSizeError) as caught:
        create_problem(**keywords)
    assert caught.value.parameter == name


def test_sequential_flag_accepts_only_boolean_values():
    plan = {"epsilon": 0.02, "delta": 0.05, "expected_error": 0.01}
    for value in ("false", False, 0):
        assert solve(space("test"), sequential=value, **plan).bound == "binomial"
    with pytest.raises(PacSizeError, match="True or False"):
        solve(space("test"), sequential="never", **plan)
