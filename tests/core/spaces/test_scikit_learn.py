"""The advice in docs/spaces.md, against fitted estimators."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from pac_size import solve, space

ACCURACY_ARGUMENTS = {"epsilon": 0.05, "delta": 0.05}
POINTS = np.random.default_rng(0).normal(size=(600, 3))
CLASSES = np.digitize(POINTS[:, 0] * POINTS[:, 1] + POINTS[:, 2], [-0.5, 0.5])


def is_linear_in(inputs, scores):
    """Return whether the differences between the class `scores` are affine in `inputs`."""
    inputs, scores = np.c_[np.ones(len(inputs)), inputs], scores - scores[:, :1]
    return np.allclose(inputs @ np.linalg.lstsq(inputs, scores)[0], scores, atol=1e-6)


def test_linear_size_accounts_for_class_count():
    assert solve(space("linear", real=10, classes=10), **ACCURACY_ARGUMENTS).samples == 19_488


@pytest.mark.parametrize(
    ("estimator", "degree"),
    [
        (linear_model.LogisticRegression(), 1),
        (linear_model.SGDClassifier(random_state=0), 1),
        (linear_model.Perceptron(), 1),
        (linear_model.RidgeClassifier(), 1),
        (svm.LinearSVC(), 1),
        (discriminant_analysis.LinearDiscriminantAnalysis(), 1),
        (discriminant_analysis.QuadraticDiscriminantAnalysis(), 2),
        (naive_bayes.GaussianNB(), 2),
    ],
    ids=str,
)
def test_scores_are_polynomials_after_scaling(estimator, degree):
    model = make_pipeline(StandardScaler(), estimator).fit(POINTS, CLASSES)
    scores = (getattr(model, "decision_function", None) or model.predict_log_proba)(POINTS)
    assert (scores.argmax(axis=1) == model.predict(POINTS)).all()
    assert is_linear_in(PolynomialFeatures(degree).fit_transform(POINTS), scores)
    assert is_linear_in(POINTS, scores) == (degree == 1)


def test_bernoulli_nb_after_scaling_is_a_sum_of_stumps():
    model = make_pipeline(StandardScaler(), naive_bayes.BernoulliNB()).fit(POINTS + 0.5, CLASSES)
    scores = model.predict_log_proba(POINTS + 0.5)
    assert not is_linear_in(POINTS, scores)
    assert not is_linear_in(POINTS + 0.5 > 0, scores)
    assert is_linear_in(POINTS.mean(axis=0) < POINTS, scores)


def test_feature_counts_twice_when_values_are_missing():
    points = [[0], [1], [np.nan]]
    for labels in product([0, 1], repeat=3):
        assert DecisionTreeClassifier(max_depth=1).fit(points, labels).score(points, labels) == 1
    assert space("tree", depth=1, real=1).vc_max < 3 <= space("tree", depth=1, real=2).vc_max


@pytest.mark.parametrize(
    "model",
    [
        naive_bayes.CategoricalNB(min_categories=1000, alpha=1e-3),
        make_pipeline(OneHotEncoder(handle_unknown="ignore"), svm.LinearSVC(C=100)),
    ],
    ids=["CategoricalNB", "OneHotEncoder"],
)
def test_size_is_sufficient_only_when_integer_codes_count_as_categories(model):
    generator = np.random.default_rng(0)
    stores, labels = np.arange(1000)[:, None], generator.integers(2, size=1000)

    def compute_true_error(**features):
        indices = generator.integers(
            1000, size=solve(space("linear", **features), **ACCURACY_ARGUMENTS).samples
        )
        assert (
            model.fit(stores[indices], labels[indices]).score(stores[indices], labels[indices]) == 1
        )
        return 1 - model.score(stores, labels)

    assert compute_true_error(card=[1000]) <= 0.05 < 0.35 < compute_true_error(real=1)


def test_histogram_boosting_splits_pandas_categories_on_sets():
    def fits_exactly(table, labels):
        stump = {"max_iter": 1, "max_depth": 1, "learning_rate": 1}
        model = ensemble.HistGradientBoostingClassifier(**stump).fit(table, labels)
        return model.score(table, labels) == 1

    codes = np.arange(800) % 8
    table = pd.DataFrame({"store": pd.Categorical(codes)})
    assert fits_exactly(table, np.isin(codes, [0, 3, 4, 6]))
    assert not fits_exactly(pd.get_dummies(table), np.isin(codes, [0, 3, 4, 6]))


def test_ensemble_defaults_match_documented_tree_sizes():
    boosted = ensemble.GradientBoostingClassifier(n_estimators=4).fit(POINTS, CLASSES).estimators_
    assert (boosted.size, max(tree.get_depth() for tree in boosted.flat)) == (4 * 3, 3)
    stumps = ensemble.AdaBoostClassifier(n_estimators=4).fit(POINTS, CLASSES).estimators_
    assert [tree.get_depth() for tree in stumps] == [1] * 4
    histogram = ensemble.HistGradientBoostingClassifier(max_iter=4).fit(POINTS, CLASSES)
    assert (histogram.n_trees_per_iteration_, histogram.max_leaf_nodes) == (3, 31)
