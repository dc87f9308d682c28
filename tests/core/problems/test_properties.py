"""Properties that hold for every space, guarantee and bound."""

from decimal import Decimal
from fractions import Fraction

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pac_size import necessary, solve, space
from pac_size.core.bounds.registry import list_applicable_bounds
from pac_size.core.numerics.search import SIZE_GRID
from pac_size.core.spaces.families import FAMILIES

SIZE_RANGES = {"vc": 10**6, "size": 10**30, "leaves": 500, "trees": 300, "layers": 200, "depth": 12}


@st.composite
def generate_space_arguments(draw):
    """Generate a family name and keyword arguments for `space`."""
    name = draw(st.sampled_from([name for name in FAMILIES if name != "pair"]))
    family, keywords = FAMILIES[name], {}
    if family.features in ("categorical", "any"):
        keywords["card"] = draw(st.lists(st.integers(2, 9), min_size=4, max_size=12))
    if family.features in ("real", "any"):
        keywords["real"] = (
            1 if name == "intervals" else draw(st.integers(family.features == "real", 50))
        )
    if not family.is_binary_only:
        keywords["classes"] = draw(st.sampled_from([2, 2, 3, 7]))
    capacity_options = [draw(st.sampled_from(family.limited_by))] if family.limited_by else []
    for option in (
        *family.required,
        *capacity_options,
        *set(family.optional) - {"term_size", "splits"},
    ):
        keywords[option] = draw(st.integers(1, SIZE_RANGES.get(option, 4)))
    if family.accepts_parameter("splits"):
        keywords["splits"] = draw(st.sampled_from(["subset", "one-hot"]))
    return name, keywords


probabilities = st.builds(
    lambda digits, decimal_places: Decimal(f"{digits}e-{decimal_places}"),
    st.integers(1, 90),
    st.integers(2, 5),
)
guarantees = st.sampled_from(
    [{"guarantee": name} for name in ("error", "gap", "two-sided", "excess")]
)
problem_arguments = guarantees | st.sampled_from([{"noise": "0.1"}, {"errors": 1}, {"errors": 250}])


def create_space(problem, arguments):
    name, keywords = problem
    assume("noise" not in arguments or (keywords.get("classes", 2) == 2 and name != "test"))
    return space(name, **keywords)


def list_bound_names(problem, arguments):
    strategy = solve(problem, epsilon=0.5, delta=0.5, **arguments).question.strategy
    return [name for name in list_applicable_bounds(problem, strategy) if name != "blog"]


@given(generate_space_arguments(), problem_arguments, probabilities, probabilities)
def test_size_is_feasible_and_predecessor_is_infeasible(problem, arguments, epsilon, delta):
    problem, errors = create_space(problem, arguments), arguments.get("errors", 0)
    for bound in list_bound_names(problem, arguments):
        solution = solve(problem, epsilon=epsilon, delta=delta, bound=bound, **arguments)
        m, applied_bounds = solution.samples, solution.question.applied_bounds
        residual, previous_residual = (
            min(
                applied_bound.compute_log_residual(size, errors, Fraction(epsilon), Fraction(delta))
                for applied_bound in applied_bounds
            )
            for size in (m, SIZE_GRID.round_down(m - 1))
        )
        assert residual <= 0 < previous_residual


@given(
    generate_space_arguments(),
    guarantees | st.just({"noise": "0.3"}),
    probabilities,
    probabilities,
    st.data(),
)
def test_round_trip_stays_within_epsilon_and_delta(problem, arguments, epsilon, delta, data):
    problem = create_space(problem, arguments)
    arguments = {
        **arguments,
        "bound": data.draw(st.sampled_from(list_bound_names(problem, arguments))),
    }
    m = solve(problem, epsilon=epsilon, delta=delta, **arguments).samples
    assume(m < SIZE_GRID.exact_below)
    assert solve(problem, samples=m, delta=delta, **arguments).epsilon <= epsilon
    assert solve(problem, samples=m, epsilon=epsilon, **arguments).delta <= delta
    if m > 1:
        assert solve(problem, samples=m - 1, delta=delta, **arguments).epsilon > epsilon
        assert solve(problem, samples=m - 1, epsilon=epsilon, **arguments).delta > delta


@settings(max_examples=200)
@given(
    generate_space_arguments(),
    problem_arguments | st.just({"error_rate": "0.000004"}),
    probabilities,
    probabilities,
    st.data(),
)
def test_size_is_monotonic_in_difficulty(problem, arguments, epsilon, delta, data):
    def solve_size(problem, epsilon, delta):
        return solve(
            create_space(problem, arguments), epsilon=epsilon, delta=delta, **arguments
        ).samples

    factor = data.draw(st.sampled_from([Decimal("0.9999"), Decimal("0.5")]))
    m = solve_size(problem, epsilon, delta)
    assert solve_size(problem, epsilon * factor, delta) >= m
    assert solve_size(problem, epsilon, delta * factor) >= m
    name, keywords = problem
    for key, value in keywords.items():
        if (name, key) != ("intervals", "real") and key != "splits":
            larger = [*value, 2] if key == "card" else value + 1
            assert solve_size((name, {**keywords, key: larger}), epsilon, delta) >= m, key


@given(generate_space_arguments(), problem_arguments, probabilities, probabilities)
def test_best_size_is_between_lower_bound_and_each_named_bound(problem, arguments, epsilon, delta):
    problem = create_space(problem, arguments)
    sizes = {
        bound: solve(problem, epsilon=epsilon, delta=delta, bound=bound, **arguments).samples
        for bound in list_bound_names(problem, arguments)
    }
    assert (necessary(problem, epsilon=epsilon, delta=delta) or 0) <= sizes["best"]
    assert sizes.pop("best") == min(sizes.values())


@given(generate_space_arguments())
def test_vc_min_is_at_most_vc_max(problem):
    problem = create_space(problem, {})
    assume(problem.vc_min is not None and problem.vc_max is not None)
    assert problem.vc_min <= problem.vc_max
