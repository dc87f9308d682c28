"""The blog's method, against the published tables and exact arithmetic."""

import math
import random
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

LOAN_CARDINALITIES = "2,2,3,3,5,10,3,3,5,5"

# The sizes in "Is Bigger Data Better for Machine Learning" (Mawazo blog).
# Rows are values of epsilon, and columns are values of delta.
TERMS = """
    2081 2012 1971 1942 1920
    1040 1006 985 971 960
    693 670 657 647 640
    520 503 492 485 480
    416 402 394 388 384
"""
KTERM = """
    4224 4154 4114 4085 4063
    2112 2077 2057 2042 2031
    1408 1384 1371 1361 1354
    1056 1038 1028 1021 1015
    844 830 822 817 812
"""
KCNF = """
    4101396 4101327 4101286 4101257 4101235
    2050698 2050663 2050643 2050628 2050617
    1367132 1367109 1367095 1367085 1367078
    1025349 1025331 1025321 1025314 1025308
    820279 820265 820257 820251 820247
"""


@pytest.mark.parametrize(
    ("space", "prefix", "sizes"),
    [
        ("terms", "10948608,", TERMS),
        ("kterm --k 3", "22143210975270000,", KTERM),
        ("kcnf --k 3", "", KCNF),
        ("kdnf --k 3", "", KCNF),
    ],
    ids=["terms", "kterm", "kcnf", "kdnf"],
)
def test_output_matches_published_tables_in_any_feature_order(run_cli, space, prefix, sizes):
    published = "".join(
        f"{prefix}0.0{epsilon}0,0.0{delta}0,{size}\n"
        for epsilon, line in enumerate(sizes.strip().splitlines(), start=1)
        for delta, size in enumerate(line.split(), start=1)
    )
    cardinalities = LOAN_CARDINALITIES.split(",")
    for seed in range(4):
        result = run_cli(f"--space {space} --card {','.join(cardinalities)}")
        assert (result.stdout_bytes, result.stderr) == (published.encode(), "")
        random.Random(seed).shuffle(cardinalities)


@pytest.mark.parametrize(
    ("arguments", "size"),
    [
        (f"kcnf --k 1 --card {LOAN_CARDINALITIES}", 642),
        (f"kcnf --k 2 --card {LOAN_CARDINALITIES}", 22240),
        (f"kcnf --k 4 --card {LOAN_CARDINALITIES}", 5614565),
        (f"kterm --k 100 --card {LOAN_CARDINALITIES}", 18622),
        ("kterm --k 1000000 --card 2x60", 575466322),
        ("kcnf --k 5 --card 2x1000 --epsilon 0.5", 43919355792956292),
        (
            f"kterm --k 3 --term-size any --card {LOAN_CARDINALITIES} --epsilon .01 --delta .01",
            5005,
        ),
        ("vc --vc 10 --epsilon .01 --delta .01", 85812),
        ("vc --vc 100", 128784),
        ("vc --vc 3 --epsilon .8125 --delta .5", 128),  # (8 + 96) / (13/16) is whole.
    ],
)
def test_size_matches_reference_value_outside_published_tables(get_cli_stdout, arguments, size):
    assert (
        get_cli_stdout(f"--epsilon .05 --delta .05 --columns samples --space {arguments}")
        == f"{size}\n"
    )


def test_hypothesis_count_uses_terms_of_specified_size(get_cli_stdout):
    row = get_cli_stdout(
        f"--space kterm --k 3 --term-size 3 --card {LOAN_CARDINALITIES}"
    ).splitlines()[0]
    assert row.startswith(f"{2 * math.comb(7497, 3)},")


@given(
    cardinalities=st.lists(st.integers(2, 6), min_size=1, max_size=5),
    classes=st.integers(2, 5),
    k=st.integers(1, 2),
    space=st.sampled_from(["terms", "kterm", "kcnf", "kdnf"]),
    epsilon=st.integers(20, 99),
    delta=st.integers(1, 99),
)
def test_failure_bound_is_at_most_delta_at_printed_size(
    get_cli_stdout, cardinalities, classes, k, space, epsilon, delta
):
    card = ",".join(map(str, cardinalities))
    row = get_cli_stdout(
        f"--space {space} {f'--k {k}' * (space != 'terms')} --card {card} --classes {classes} "
        f"--epsilon {epsilon}% --delta {delta}% --columns hypotheses,samples"
    )
    hypotheses, samples = row.split(",")
    assert Fraction(hypotheses) * Fraction(100 - epsilon, 100) ** int(samples) <= Fraction(
        delta, 100
    )


def test_size_is_incremented_when_floor_is_insufficient(get_cli_stdout):
    # |H| = 4, and floor(ln(4/0.9)/0.01) = 149; 4 * 0.99^149 <= 0.9, so the floor is sufficient.
    rows = get_cli_stdout("--space kterm --k 1 --card 2 --epsilon 1%:99%:1% --delta 55%:99%:1%")
    increment_count = 0
    for row in rows.splitlines():
        size, epsilon, delta, samples = map(Fraction, row.split(","))
        floor = math.floor(math.log(size / delta) / epsilon)
        assert size * (1 - epsilon) ** samples <= delta
        assert samples == floor or (samples == floor + 1 and size * (1 - epsilon) ** floor > delta)
        increment_count += samples > floor
    assert increment_count > 0


@pytest.mark.parametrize("scale", [3, 9, 11, 13, 16])
def test_size_is_exact_beyond_float_precision(get_cli_stdout, scale):
    rows = get_cli_stdout(
        f"--space terms --card {LOAN_CARDINALITIES} --epsilon 1e-{scale}:9e-{scale}:1e-{scale}"
    )
    with mpmath.workdps(60):
        for row in rows.splitlines():
            size, epsilon, delta, samples = map(mpmath.mpf, row.split(","))
            assert samples == mpmath.floor(mpmath.log(size / delta) / epsilon)


def compute_blog_size(hypotheses, epsilon, delta):
    return mpmath.floor(mpmath.log(hypotheses / delta) / epsilon)


def compute_blumer_size(d, epsilon, delta):
    return mpmath.ceil(
        (4 * mpmath.log(2 / delta, 2) + 8 * d * mpmath.log(13 / epsilon, 2)) / epsilon
    )


@pytest.mark.parametrize(
    ("space_arguments", "column", "formula"),
    [
        (f"terms --card {LOAN_CARDINALITIES}", "hypotheses", compute_blog_size),
        ("kterm --k 2:4 --card 3x6", "hypotheses", compute_blog_size),
        ("vc --vc 1,7,5000", "vc", compute_blumer_size),
    ],
)
@pytest.mark.parametrize(
    "grid",
    [
        "--epsilon 0.1,0.23 --delta 0.0001:0.25:0.0001",
        "--epsilon 0.0001:0.25:0.0001 --delta 1e-30,0.07",
        "--epsilon 3e-12,0.4 --delta 0.3",
    ],
    ids=["many deltas", "many epsilons", "beyond float precision"],
)
def test_sizes_match_formula_on_large_grids(get_cli_stdout, space_arguments, column, formula, grid):
    rows = get_cli_stdout(
        f"--space {space_arguments} {grid} --columns {column},epsilon,delta,samples"
    ).split()
    assert len(set(rows)) == len(rows)
    with mpmath.workdps(40):
        for row in rows[:: 1 + len(rows) // 800]:
            *arguments, samples = map(mpmath.mpf, row.split(","))
            assert samples == formula(*arguments) or samples >= 10**18
