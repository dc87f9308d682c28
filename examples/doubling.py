"""Reduce labelling cost with a guarantee: double the training set until a held-out test passes.

The data is made up. Replace `sample_labelled_examples` with your data source. Needs scikit-learn.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression

import pac_size

FEATURE_COUNT, INITIAL_TRAINING_SIZE, ROUND_COUNT = 20, 50, 8
TOLERANCES = {"epsilon": "15%", "delta": "5%"}
EXPECTED_ERROR = "10%"

generator = np.random.RandomState(0)
weights = generator.normal(size=FEATURE_COUNT)


def sample_labelled_examples(example_count):
    """Return `example_count` examples and labels. The best linear model has about 8% error."""
    examples = generator.normal(size=(example_count, FEATURE_COUNT))
    return examples, examples @ weights + generator.logistic(scale=0.7, size=example_count) > 0


# The rounds are fixed beforehand and never train on the test set, so one plan covers them all.
test_space = pac_size.space("test", models=ROUND_COUNT)
plan = pac_size.solve(test_space, expected_error=EXPECTED_ERROR, **TOLERANCES)
test_examples, test_labels = sample_labelled_examples(plan.samples)
print(f"The test: {plan.samples} examples, at most {plan.errors} errors.")

examples, labels = sample_labelled_examples(INITIAL_TRAINING_SIZE)
for remaining_rounds in reversed(range(ROUND_COUNT)):
    model = LogisticRegression().fit(examples, labels)
    error_count = (model.predict(test_examples) != test_labels).sum()
    print(f"Trained on {len(labels)}: {error_count} errors.")
    if error_count <= plan.errors:
        break
    if not remaining_rounds:
        raise SystemExit("No round passed, so nothing is proved.")
    new_examples, new_labels = sample_labelled_examples(len(labels))
    examples, labels = np.vstack([examples, new_examples]), np.hstack([labels, new_labels])

linear_space = pac_size.space("linear", real=FEATURE_COUNT)
sufficient_size = pac_size.solve(linear_space, error_rate=EXPECTED_ERROR, **TOLERANCES).samples
label_count = len(labels) + plan.samples
print(f"True error at most {TOLERANCES['epsilon']}, proved with {label_count:,} labels.")
print(f"The worst-case size, which needs no test, is {sufficient_size:,}.")
