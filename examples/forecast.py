"""Forecast the training size from a CSV file, and plan the test that would certify the goal.

Run it as `python examples/forecast.py FILE TARGET GOAL`. Needs pandas and scikit-learn.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pac_size

preprocessor = make_column_transformer(
    (
        make_pipeline(SimpleImputer(), StandardScaler()),
        make_column_selector(dtype_include="number"),
    ),
    remainder=OneHotEncoder(handle_unknown="ignore", max_categories=20),
)
model = make_pipeline(
    preprocessor, LogisticRegression(max_iter=1000)
)  # Put your own pipeline here.

path, target, required_accuracy = sys.argv[1:]
table = pd.read_csv(path).dropna(subset=target)
training_sizes, _, validation_scores = learning_curve(
    model,
    table.drop(columns=target),
    table[target],
    train_sizes=np.geomspace(1 / 8, 1, 7),
    cv=StratifiedKFold(5, shuffle=True, random_state=0),
    shuffle=True,
    random_state=0,
)
print(
    pac_size.explain(
        pac_size.forecast(training_sizes, validation_scores, require=required_accuracy)
    ),
    end="",
)
