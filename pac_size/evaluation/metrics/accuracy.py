"""Accuracy: the fraction of examples that are correct."""

from pac_size.evaluation.metric import Metric, estimate_mean_score

METRIC = Metric("accuracy", "accuracy", "scores", estimate_mean_score)
