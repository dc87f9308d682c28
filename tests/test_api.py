"""The Python API: accepted value types, value semantics of results, and thread safety."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest

from pac_size import PacSizeError, explain, solve, space
from pac_size.core.bounds import finite, registry
from pac_size.core.bounds.definitions import CapacityRequirement

TOLERANCES = {"epsilon": 0.05, "delta": 0.05}


def test_solve_accepts_fractions_numpy_scalars_and_large_integers():
    trees = space("tree", real=np.int64(10), depth=Fraction(3))
    assert solve(trees, epsilon=Fraction(1, 20), delta=np.float32(0.05)).samples == 1367
    assert space("finite", size=2**400) == space("finite", size="2**400")
    assert solve(space("finite", size=3**400), **TOLERANCES).samples == (
        solve(space("finite", size="3^400"), **TOLERANCES).samples
    )


def test_repeating_fraction_is_rounded_conservatively():
    third = Fraction(1, 3)
    solution = solve(space("test"), epsilon=third, delta=third, error_rate=Fraction(1, 9))
    assert third - Fraction(1, 10**25) < solution.epsilon == solution.delta < third
    assert solution.question.error_rate > Fraction(1, 9)


@pytest.mark.parametrize(
    "solve_problem",
    [
        lambda: solve(space("kcnf", k=2, card="3x5"), bound="blog", **TOLERANCES),
        lambda: solve(space("mlp", real=3, layers=[4, 4]), guarantee="gap", **TOLERANCES),
        lambda: solve(space("list", k=1, card="3x9"), samples=900, errors=4, delta=0.1),
        lambda: solve(space("test"), expected_error=0.01, **TOLERANCES),
    ],
)
def test_solution_is_immutable_hashable_and_picklable(solve_problem):
    solution = solve_problem()
    copy = pickle.loads(pickle.dumps(solution))
    assert copy == solution == solve_problem()
    assert len({copy, solution}) == len({copy.question.space, solution.question.space}) == 1
    assert solution != solve(space("test"), **TOLERANCES)
    assert explain(copy) == explain(solution)
    for target in (solution, solution.question):
        with pytest.raises(AttributeError):
            target.samples = 1


def test_to_dict_returns_builtin_numbers():
    row = solve(space("tree", real=10, depth=3), **TOLERANCES).to_dict()
    arguments = {"space": "tree", "real": 10, "depth": 3, "guarantee": "error", **TOLERANCES}
    assert row == {**arguments, "samples": 1367, "errors": 0, "bound": "moment"}
    assert solve(space("test"), samples=10**6, epsilon=0.1).to_dict()["delta"] > 0


def test_explain_matches_cli_apart_from_parameter_names(get_cli_stdout):
    text = explain(solve(space("test"), **TOLERANCES))
    cli_text = text.replace("space='test'", "--space test").replace("expected_", "--expected-")
    assert cli_text == get_cli_stdout("--space test --explain")


def test_error_names_parameter_in_syntax_of_caller(get_cli_error):
    with pytest.raises(PacSizeError, match=r"^error_rate '`x`': ") as caught:
        solve(space("test"), error_rate="`x`", **TOLERANCES)
    assert pickle.loads(pickle.dumps(caught.value)).parameter == "error_rate"
    assert "Error: --error-rate '`x`': " in get_cli_error("--space test --error-rate '`x`'")


def test_solution_is_independent_of_threads_and_decimal_context():
    def solve_with_precision(k):
        with localcontext(prec=2 if k % 2 else 28):
            return solve(space("vc", vc=k + 1), epsilon="1.2345e-14", delta=Decimal("0.0123"))

    with ThreadPoolExecutor(6) as executor:
        assert list(executor.map(solve_with_precision, range(12))) == list(
            map(solve_with_precision, range(12))
        )


@pytest.fixture
def set_bounds(monkeypatch):
    def replace_bounds(entries):
        monkeypatch.setattr(registry, "BOUNDS", tuple(entries))
        registry.get_applied_bounds.cache_clear()

    yield replace_bounds
    registry.get_applied_bounds.cache_clear()


def test_best_bound_is_independent_of_registry_order(get_cli_stdout, set_bounds):
    arguments = "--space test,terms,vc --vc 2 --card 2,3 --epsilon 10%:90%:10% --delta 0.25,0.9"
    expected = get_cli_stdout(arguments)
    set_bounds(reversed(registry.BOUNDS))
    assert get_cli_stdout(arguments) == expected


def test_bound_is_skipped_when_capacity_requirement_is_unmet(get_cli_stdout, set_bounds):
    expected = get_cli_stdout("--space vc,test --vc 2")
    invalid_bound = finite.OCCAM._replace(name="new", compute_log_failure=lambda *_: (-99.0,))
    set_bounds(
        [
            invalid_bound._replace(requirement=CapacityRequirement("a margin", lambda _: ())),
            *registry.BOUNDS,
        ]
    )
    assert get_cli_stdout("--space vc,test --vc 2") == expected
