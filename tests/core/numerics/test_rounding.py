"""Values from 10^18 on are printed to seven digits, rounded in the conservative direction."""

import math
from fractions import Fraction

import mpmath
import pytest

from pac_size import necessary, solve, space

EPSILON_AND_DELTA = "--epsilon 5% --delta 5%"


def test_hypothesis_count_rounds_up(get_cli_stdout):
    printed = Fraction(
        get_cli_stdout(
            f"--space finite --size 3^100 {EPSILON_AND_DELTA} --columns hypotheses"
        ).strip()
    )
    assert 3**100 < printed < 3**100 * (1 + Fraction(1, 10**6))


def test_acceptance_number_rounds_down(get_cli_stdout):
    assert (
        get_cli_stdout(f"--space test --errors 123456789e12 {EPSILON_AND_DELTA} --columns errors")
        == "1.234567e+20\n"
    )


# The blog counts 2 * 3 hypotheses. The other bounds count the 2^2 distinct functions.
@pytest.mark.parametrize(("bound", "hypotheses"), [("blog", 6), ("occam", 4)])
def test_sample_size_rounds_up(get_cli_stdout, bound, hypotheses):
    command_line = (
        f"--space terms --card 2 --epsilon 1e-25 --delta 5% --bound {bound} --columns samples"
    )
    exact = math.log(hypotheses / 0.05) * 1e25
    assert exact < float(get_cli_stdout(command_line)) < exact * (1 + 1e-6)


def test_sample_size_rounds_up_at_an_error_rate():
    parameters = {"error_rate": "0.25", "epsilon": "0.5", "delta": "0.5", "bound": "hoeffding"}
    samples = solve(space("finite", size="2^1e18"), **parameters).samples
    exact = math.log(2) * 1e18 / (2 * 0.25**2)
    assert exact < samples < exact * (1 + 1e-6)


def test_lower_bound_rounds_down(get_cli_stdout):
    # With two shattered points and a tiny epsilon, only (1 - epsilon)^m > 2 delta matters.
    with mpmath.workdps(60):
        exact = int(mpmath.log("0.1") / mpmath.log1p("-1e-25")) + 1
    printed = Fraction(
        get_cli_stdout("--space vc --vc 2 --epsilon 1e-25 --delta 5% --columns necessary").strip()
    )
    for actual in (printed, necessary(space("vc", vc=2), epsilon="1e-25", delta=0.05)):
        assert exact * (1 - Fraction(1, 10**6)) < actual <= exact
