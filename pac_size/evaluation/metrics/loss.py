"""The mean of losses within a known range, where lower is better."""

from pac_size.evaluation.metric import Metric, estimate_mean_score

METRIC = Metric("loss", "mean loss", "losses", estimate_mean_score)
