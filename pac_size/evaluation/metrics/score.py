"""The mean of scores within a known range, where higher is better."""

from pac_size.evaluation.metric import Metric, estimate_mean_score

METRIC = Metric("score", "mean score", "scores", estimate_mean_score)
