"""Each family's capacity bounds, against an enumeration of its hypotheses on small inputs.

A hypothesis is a tuple with the class of each point.
"""

import math
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from scipy.optimize import linprog

from pac_size import solve, space
from pac_size.core import blog
from pac_size.core.numerics.arithmetic import FLOAT


def list_points(card):
    return list(product(*map(range, card)))


def iter_terms(card, sizes):
    """Yield the truth tables of the conjunctions that fix a number of features in `sizes`."""
    for fixed in product(*([None, *range(c)] for c in card)):
        if sum(value is not None for value in fixed) in sizes:
            yield tuple(
                all(value in (None, x) for value, x in zip(fixed, point, strict=True))
                for point in list_points(card)
            )


def get_subset_tests(card):
    """Return the truth table of each test "value in a subset", one per partition."""
    return [
        tuple(bool(mask >> point[index] & 1) for point in list_points(card))
        for index, cardinality in enumerate(card)
        for mask in range(1, 2 ** (cardinality - 1))
    ]


def compute_disjunction(tables, count):
    return tuple(map(any, zip([False] * count, *tables, strict=True)))


def enumerate_disjunctions(tables, count):
    labelings = {(False,) * count}
    for table in tables:
        labelings |= {compute_disjunction([table, union], count) for union in labelings}
    return labelings


def assign_classes(tables, classes):
    """Predict a class where a formula holds; elsewhere the other class, or a fixed default."""
    return {
        tuple(label if holds else 1 - label if classes == 2 else 0 for holds in table)
        for table in tables
        for label in range(classes)
    }


def select_labels(test, true_labels, false_labels):
    return tuple(
        a if holds else b for holds, a, b in zip(test, true_labels, false_labels, strict=True)
    )


def enumerate_decision_lists(tests, classes):
    labelings = frontier = {(label,) * len(tests[0]) for label in range(classes)}
    rules = list(product(tests, labelings))
    while (
        frontier := {select_labels(*rule, rest) for rule in rules for rest in frontier} - labelings
    ):
        labelings = labelings | frontier
    return labelings


def enumerate_trees(tests, classes, depth=None, leaves=None):
    labelings_by_size = [{(label,) * len(tests[0]) for label in range(classes)}]
    for step in range(1, depth + 1 if depth else leaves):
        pairs = [(step - 1, step - 1)] if depth else [(i, step - 1 - i) for i in range(step)]
        labelings_by_size.append(
            labelings_by_size[-1]
            | {
                select_labels(test, true_labels, false_labels)
                for test in tests
                for left, right in pairs
                for true_labels, false_labels in product(
                    labelings_by_size[left], labelings_by_size[right]
                )
            }
        )
    return labelings_by_size[-1]


def enumerate_stump_forests(tests, classes, count):
    """Return the labelings of sums of `count` stumps with small integer leaf scores."""
    scores = np.array([(0, *rest) for rest in product(range(-2, 3), repeat=classes - 1)])
    intercepts = scores[:, None, :] + np.arange(classes) / 10
    labelings = set()
    for selected_tests in combinations_with_replacement(np.array(tests), count):
        totals = intercepts
        for test in selected_tests:
            totals = totals[:, None] + scores[:, None, :] * test[:, None]
            totals = totals.reshape(-1, len(test), classes)
        labelings |= set(map(tuple, np.unique(totals.argmax(axis=2), axis=0).tolist()))
    return labelings


def enumerate_linear_labelings(vectors, classes):
    """Grow labelings point by point, keeping those that some linear scores give."""
    vectors, labelings = np.array(vectors, dtype=float), [()]
    unit = np.eye(classes)
    for _ in vectors:
        extensions = [(*labels, label) for labels in labelings for label in range(classes)]
        labelings = []
        for labels in extensions:
            rows = [
                np.kron(unit[other] - unit[label], vector)
                for vector, label in zip(vectors, labels, strict=False)
                for other in range(classes)
                if other != label
            ]
            if linprog(
                np.zeros(len(rows[0])), rows, -np.ones(len(rows)), bounds=(None, None)
            ).success:
                labelings.append(labels)
    return set(labelings)


def enumerate_categorical_hypotheses(
    name, card, classes, k=None, term_size="all", tree_count=None, splits="subset", **size_limit
):
    n, count = len(card), math.prod(card)
    short_terms, tests = list(iter_terms(card, range((k or 0) + 1))), list(iter_terms(card, [1]))
    if name in ("tree", "forest") and splits == "subset":
        tests = get_subset_tests(card)
    match name:
        case "terms":
            return assign_classes(iter_terms(card, range(n + 1)), classes)
        case "conjunction":
            return {*iter_terms(card, range(n + 1)), (False,) * count}
        case "kterm":
            sizes = {"all": [n], "any": range(n + 1)}.get(term_size, [term_size])
            term_counts = range(k + 1) if term_size == "any" else [k]
            terms = list(iter_terms(card, sizes))
            formulas = (
                compute_disjunction(subset, count)
                for j in term_counts
                for subset in combinations(terms, j)
            )
            return assign_classes(formulas, classes)
        case "kdnf":
            return assign_classes(enumerate_disjunctions(short_terms, count), classes)
        case "kcnf":  # A clause rules out the points of one term.
            return assign_classes(
                (tuple(not x for x in u) for u in enumerate_disjunctions(short_terms, count)),
                classes,
            )
        case "list":
            return enumerate_decision_lists(short_terms, classes)
        case "tree":
            return enumerate_trees(tests, classes, **size_limit)
        case "forest":
            return enumerate_stump_forests(tests, classes, tree_count)
        case "linear":
            return enumerate_linear_labelings(list(zip(*tests, strict=True)), classes)
    return set(product(range(classes), repeat=count))


def assert_within_bounds(hypothesis_space, hypotheses, sizes=None):
    """Assert that no m points have more labelings than a bound, and return the VC dimension."""
    table = np.array(sorted(hypotheses), dtype=np.int64)
    count, vc_dimension = table.shape[1], 0
    for m in sizes or range(1, count + 1):
        for subset in combinations(range(count), m):
            patterns = np.unique(table[:, subset], axis=0)
            for bound in hypothesis_space.capacity.log_growth_bounds:
                assert math.log(len(patterns)) <= bound.evaluate_at(FLOAT, m) + 1e-9, bound.formula
            if (patterns < 2).all(axis=1).sum() == 2**m:
                vc_dimension = m
    if blog_count := blog.count_hypotheses(hypothesis_space):
        assert len(hypotheses) <= blog_count.build_value()
    assert hypothesis_space.vc_max is None or vc_dimension <= hypothesis_space.vc_max
    return vc_dimension


@pytest.mark.parametrize(
    ("card", "classes"), [((2, 2, 2), 2), ((4, 2), 2), ((3,), 2), ((2, 2), 3), ((3, 2), 3)]
)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("terms", {}),
        ("table", {}),
        ("linear", {}),
        ("kterm", {"k": 2}),
        ("kterm", {"k": 2, "term_size": 1}),
        ("kterm", {"k": 2, "term_size": "any"}),
        *((name, {"k": k}) for name in ("kcnf", "kdnf", "list") for k in (1, 2)),
        *(("tree", {"depth": depth}) for depth in (1, 2)),
        *(("tree", {"leaves": leaves}) for leaves in (1, 3, 4)),
        ("forest", {"depth": 1, "trees": 2}),
        ("tree", {"depth": 2, "splits": "one-hot"}),
        ("tree", {"leaves": 3, "splits": "one-hot"}),
        ("forest", {"depth": 1, "trees": 2, "splits": "one-hot"}),
    ],
    ids=str,
)
def test_categorical_bounds_cover_enumerated_hypotheses(name, options, card, classes):
    hypothesis_space = space(name, card=card, classes=classes, **options)
    options = {key.replace("trees", "tree_count"): value for key, value in options.items()}
    hypotheses = enumerate_categorical_hypotheses(name, card, classes, **options)
    assert assert_within_bounds(hypothesis_space, hypotheses) >= (hypothesis_space.vc_min or 0)


@pytest.mark.parametrize(
    ("name", "card", "options", "function_count", "vc"),
    [
        ("conjunction", (2, 2, 2), {}, 28, 3),
        ("conjunction", (3, 3), {}, 17, 2),
        ("list", (2, 2, 2), {"k": 2}, 254, 7),
        ("list", (3, 3), {"k": 1}, 230, 5),
        ("tree", (2, 2, 2), {"depth": 2}, 62, 4),
        ("tree", (3, 3), {"depth": 2}, 248, 6),
        ("linear", (2, 2, 2), {}, 104, 4),
    ],
)
def test_enumeration_matches_known_counts(name, card, options, function_count, vc):
    hypotheses, hypothesis_space = (
        enumerate_categorical_hypotheses(name, card, 2, **options),
        space(name, card=card, **options),
    )
    assert (len(hypotheses), assert_within_bounds(hypothesis_space, hypotheses)) == (
        function_count,
        vc,
    )
    assert hypothesis_space.vc_min <= vc


@pytest.mark.parametrize(
    ("card", "classes", "size_limit"),
    [
        ((9,), 2, {"depth": 1}),
        ((7,), 3, {"depth": 1}),
        ((6, 5), 2, {"depth": 1}),
        ((5, 4), 2, {"leaves": 3}),
        ((4, 4), 2, {"depth": 2}),
    ],
    ids=str,
)
def test_subset_bounds_cover_enumerated_trees(card, classes, size_limit):
    tests, point_count = get_subset_tests(card), math.prod(card)
    hypotheses = enumerate_trees(tests, classes, **size_limit)
    hypothesis_space = space("tree", card=card, classes=classes, **size_limit)
    assert_within_bounds(hypothesis_space, hypotheses, [point_count - 1, point_count])
    symbols = {symbol.letter: symbol.value for symbol in hypothesis_space.capacity.symbols}
    assert symbols["p"].build_value() == len(set(tests))
    if size_limit == {"depth": 1}:
        one_hot = space("tree", card=card, classes=classes, splits="one-hot", **size_limit)
        assert one_hot.capacity.size.number.build_value() < len(hypotheses)


def test_subset_stump_meets_epsilon_only_at_the_subset_size():
    generator, trial_count = np.random.default_rng(0), 1000

    def simulate_true_errors(sample_size):
        """The worst consistent stump misclassifies each category absent from the sample."""
        category_counts = generator.multinomial(sample_size, [1 / 200] * 200, size=trial_count)
        return (category_counts == 0).mean(axis=1)

    subset_size, one_hot_size = (
        solve(space("tree", depth=1, card=200, splits=splits), epsilon=0.1, delta=0.05).samples
        for splits in (None, "one-hot")
    )
    assert (subset_size, one_hot_size) == (1345, 92)
    assert (simulate_true_errors(subset_size) > 0.1).mean() <= 0.05
    assert (simulate_true_errors(one_hot_size) > 0.1).mean() > 0.95


@pytest.mark.parametrize("card", [(5, 5, 2), (3999, 4001, 4002, 3), (9000, 9000, 8999, 4000, 2)])
def test_subset_tree_growth_matches_exact_integers(card):
    weight = 2 * (1 + sum(2 ** (cardinality - 1) - 1 for cardinality in card))
    expected = 1 + sum(
        math.comb(2 * j, j) // (j + 1) * weight**j * math.comb(99, j) for j in range(5)
    )
    growth = space("tree", card=card, real=1, leaves=5).capacity.growth[0]
    assert growth.evaluate_at(FLOAT, 100) == pytest.approx(math.log(expected), rel=1e-13)


@pytest.mark.parametrize(("name", "options"), [("tree", {}), ("forest", {"trees": 1})])
def test_subset_count_stays_in_log_space_at_the_input_limits(name, options):
    hypothesis_space = space(name, card="1000000000x1000000", depth=1, **options)
    ln_test_count = math.log(10**6) + (10**9 - 1) * math.log(2)
    symbols = {symbol.letter: symbol.value for symbol in hypothesis_space.capacity.symbols}
    assert symbols["p"].ln(FLOAT) == pytest.approx(ln_test_count, rel=1e-14)
    samples = solve(hypothesis_space, epsilon=0.1, delta=0.05).samples
    assert 1 < samples / (ln_test_count / -math.log(0.9)) < 1.01


def generate_points(m, real, seed=0):
    return np.random.default_rng(seed).normal(size=(m, real))


def get_threshold_tests(points):
    return [tuple(column <= threshold) for column in points.T for threshold in column]


@pytest.mark.parametrize(
    ("m", "real", "degree"), [(3, 2, 1), (4, 2, 1), (8, 2, 1), (3, 1, 2), (7, 1, 2)]
)
def test_two_class_linear_is_exact_in_general_position(m, real, degree):
    points, hypothesis_space = generate_points(m, real), space("linear", real=real, degree=degree)
    monomials = np.hstack([np.ones((m, 1)), *(points**power for power in range(1, degree + 1))])
    labelings = len(enumerate_linear_labelings(monomials, 2))
    assert labelings == round(math.exp(hypothesis_space.capacity.growth[0].evaluate_at(FLOAT, m)))
    assert (labelings == 2**m) == (m <= hypothesis_space.vc_min)


def test_linear_bounds_hold_for_three_classes():
    vectors = np.hstack([np.ones((7, 1)), generate_points(7, 1)])
    hypothesis_space = space("linear", real=1, classes=3)
    assert (
        assert_within_bounds(hypothesis_space, enumerate_linear_labelings(vectors, 3))
        >= hypothesis_space.vc_min
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("real", [1, 2])
@pytest.mark.parametrize("size_limit", [{"depth": 1}, {"leaves": 3}, {"depth": 2}], ids=str)
def test_tree_bounds_hold_on_real_features(size_limit, real, classes):
    m = 12 if classes == 2 else 7
    hypotheses = enumerate_trees(
        get_threshold_tests(generate_points(m, real)), classes, **size_limit
    )
    assert_within_bounds(space("tree", real=real, classes=classes, **size_limit), hypotheses, [m])


def test_tree_growth_is_exact_for_two_leaves_on_one_feature():
    labelings = enumerate_trees(get_threshold_tests(generate_points(9, 1)), 3, leaves=2)
    bound = space("tree", real=1, classes=3, leaves=2).capacity.growth[0]
    assert len(labelings) == round(math.exp(bound.evaluate_at(FLOAT, 9)))


def test_tree_bounds_hold_on_mixed_features():
    points, category = generate_points(12, 1), np.arange(12) % 3
    tests = get_threshold_tests(points) + [tuple(category == value) for value in range(3)]
    assert_within_bounds(
        space("tree", real=1, card=[3], leaves=3), enumerate_trees(tests, 2, leaves=3), [12]
    )


@pytest.mark.parametrize(("real", "leaves"), [(1, 2), (1, 5), (2, 2), (2, 3), (2, 4), (3, 2)])
def test_trees_shatter_vc_min_points(real, leaves):
    m = space("tree", real=real, leaves=leaves).vc_min
    hypothesis_sets = (
        enumerate_trees(get_threshold_tests(generate_points(m, real, seed)), 2, leaves=leaves)
        for seed in range(200)
    )
    assert any(len(hypotheses) == 2**m for hypotheses in hypothesis_sets)


@pytest.mark.parametrize(("classes", "count"), [(2, 1), (2, 2), (3, 1)])
def test_forest_bounds_hold_on_one_real_feature(classes, count):
    hypothesis_space = space("forest", real=1, classes=classes, depth=1, trees=count)
    hypotheses = enumerate_stump_forests(
        get_threshold_tests(generate_points(20, 1)), classes, count
    )
    assert hypothesis_space.capacity.growth[0].evaluate_at(FLOAT, 20) < 20 * math.log(classes)
    assert (
        assert_within_bounds(hypothesis_space, hypotheses, [hypothesis_space.vc_min, 20])
        == hypothesis_space.vc_min
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("real", "layers"), [(1, [2]), (2, [2]), (1, [2, 2])])
def test_mlp_bounds_hold_for_random_networks(real, layers, classes):
    hypothesis_space, generator = (
        space("mlp", real=real, layers=layers, classes=classes),
        np.random.default_rng(3),
    )
    network_count, activations = 30_000, generate_points(120, real)
    for width in [*layers, classes]:
        weights = generator.normal(size=(network_count, activations.shape[-1], width))
        scores = activations @ weights + generator.normal(size=(network_count, 1, width))
        activations = scores.clip(0)
    labelings = np.unique(scores.argmax(axis=2).astype(np.uint8), axis=0)
    assert math.log(len(labelings)) <= hypothesis_space.capacity.growth[0].evaluate_at(FLOAT, 120)
    subsets = (generator.choice(120, hypothesis_space.vc_min, replace=False) for _ in range(200))
    patterns = (np.unique(labelings[:, subset], axis=0) for subset in subsets)
    assert any(
        (pattern < 2).all(axis=1).sum() == 2**hypothesis_space.vc_min for pattern in patterns
    )


def test_box_vc_dimension_matches_enumeration():
    points = np.array([(0, 3), (3, 0.1), (0.2, -3), (-3, 0.3), *generate_points(4, 2)])
    spans = [
        [(low <= column) & (column <= high) for low, high in product(column, repeat=2)]
        for column in points.T
    ]
    hypotheses = {tuple(a & b) for a, b in product(*spans)}
    assert assert_within_bounds(space("box", real=2), hypotheses) == space("box", real=2).vc_min


@pytest.mark.parametrize("k", [1, 2])
def test_interval_growth_matches_enumeration(k):
    interval_tables = [
        tuple(low <= x < high for x in range(8)) for low, high in product(range(9), repeat=2)
    ]
    hypotheses = {compute_disjunction(subset, 8) for subset in product(interval_tables, repeat=k)}
    hypothesis_space = space("intervals", real=1, k=k)
    assert assert_within_bounds(hypothesis_space, hypotheses) == hypothesis_space.vc_min
    assert len(hypotheses) == round(
        math.exp(hypothesis_space.capacity.growth[0].evaluate_at(FLOAT, 8))
    )


@pytest.mark.parametrize(("m", "leaves"), [(5, 8), (40, 30), (400, 30), (3000, 200)])
def test_tree_and_forest_growth_match_exact_integers(m, leaves):
    def count_partitions(weight):
        return sum(
            math.comb(2 * j, j) // (j + 1) * weight**j * math.comb(m - 1, j) for j in range(leaves)
        )

    cover = 2 * sum(math.comb(m - 1, i) for i in range(3 * (leaves - 1) + 1))
    for hypothesis_space, expected in [
        (space("tree", real=2, classes=3, leaves=leaves), 1 + 2 * count_partitions(6)),
        (
            space("forest", real=2, trees=3, leaves=leaves),
            math.comb(count_partitions(2) + 2, 3) * cover,
        ),
    ]:
        actual = hypothesis_space.capacity.growth[0].evaluate_at(FLOAT, m)
        assert actual >= math.log(expected) - 1e-9
        assert m < 2 * leaves or actual <= math.log(expected) + 1e-9


def test_mlp_growth_matches_formula_for_four_classes():
    # 3 inputs, 5 hidden units and 4 outputs: 20 weights, then 44, and 6 comparisons of outputs.
    m, hypothesis_space = 1000, space("mlp", real=3, layers=[5], classes=4)
    first, second = 2 * math.e * m * 5 / 20, 2 * math.e * m * 6 * 2 / 44
    expected = math.log(4) + 20 * math.log(first) + 44 * math.log(second)
    assert hypothesis_space.capacity.growth[0].evaluate_at(FLOAT, m) == pytest.approx(
        expected, rel=1e-12
    )


def test_decision_list_size_counts_every_class_for_every_rule():
    size = space("list", card="2x6", k=1, classes=3).capacity.size.number
    assert size.build_value() == math.factorial(12) * 3**12


@pytest.mark.parametrize(
    ("term_size", "term_count"), [("all", 2**5000), ("any", 3**5000)], ids=["all", "any"]
)
def test_kterm_size_is_accurate_when_term_count_stays_in_log_space(term_size, term_count):
    size = space("kterm", card="2x5000", k=3, term_size=term_size).capacity.size.number
    assert size.ln(FLOAT) == pytest.approx(math.log(2 * math.comb(term_count, 3)), rel=1e-12)


def test_vc_max_is_an_upper_bound_beyond_max_precision():
    hypothesis_space = space("kcnf", card="2x100000", k=300)
    assert hypothesis_space.vc_max >= math.comb(100_000, 300)
