"""The scenario bound, which covers one learner's output instead of all consistent hypotheses."""

from pac_size.core.bounds.definitions import Bound, BoundArguments, CapacityRequirement
from pac_size.core.numerics.arithmetic import Arithmetic, Terms
from pac_size.core.spaces.capacity import Measure
lazy from pac_size.core.numerics.logmath import compute_log_binomial_cdf


def compute_scenario_log_failure(
    arithmetic: Arithmetic, variables: Measure, arguments: BoundArguments
) -> Terms:
    """Return ln P(Binomial(m, epsilon) <= s - 1), with s from `variables`, at `arguments`.

    It assumes the unique solution of a feasible convex programme in s variables, with one
    constraint per i.i.d. example (Campi and Garatti, 2008).
    """
    [(_, _, s)] = variables.symbols()
    assert isinstance(s, int)
    return (compute_log_binomial_cdf(arithmetic, s - 1, arguments.samples, arguments.epsilon),)


SCENARIO = Bound(
    "scenario",
    compute_scenario_log_failure,
    kind="no errors",
    requirement=CapacityRequirement("a learner that solves a convex programme", "variables"),
    statement="P(Binomial({m}, {epsilon}) <= {s} - 1) <= {delta}",
    source="Campi and Garatti, The Exact Feasibility of Randomized Solutions of Uncertain Convex "
    "Programs (2008)",
    covered_models="model from this learner",
)
