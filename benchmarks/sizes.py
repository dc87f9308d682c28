"""The training size that logistic regression needs, against the proved sufficient size."""

import numpy as np
from sklearn import datasets, linear_model, preprocessing

import pac_size
from benchmarks.timing import print_row


def run_section(_output_directory):
    """Treat each data set as the population, so that the true error of a model is known."""
    print_row("A GAP OF 5% IN 95% OF 200 DRAWS", "measured", "proved", "ratio")
    for name in ("breast_cancer", "digits", "wine"):
        features, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
        features, generator = preprocessing.scale(features), np.random.default_rng(0)
        for m in (25 * 2**doublings for doublings in range(1, 12)):
            generalization_gaps = []
            for indices in generator.integers(len(labels), size=(200, m)):
                model = linear_model.LogisticRegression(max_iter=1000)
                is_correct = (
                    model.fit(features[indices], labels[indices]).predict(features) == labels
                )
                generalization_gaps.append(is_correct[indices].mean() - is_correct.mean())
            if np.mean(np.array(generalization_gaps) <= 0.05) >= 0.95:
                break
        linear = pac_size.space("linear", real=features.shape[1], classes=len(set(labels)))
        sufficient_size = pac_size.solve(linear, guarantee="gap", epsilon=0.05, delta=0.05).samples
        print_row(name, m, sufficient_size, round(sufficient_size / m))
