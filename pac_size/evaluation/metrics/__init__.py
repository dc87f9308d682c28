"""The registry of metrics. Each is the `METRIC` of the module that has its name."""

from importlib import import_module

lazy from pac_size.evaluation.metric import Metric

METRIC_NAMES = (
    "accuracy",
    "score",
    "loss",
    "recall",
    "precision",
    "f1",
    "balanced-accuracy",
    "auc",
)


def get_metric(name: str) -> Metric:
    """Return the metric called `name`. Its module is imported on first use."""
    metric: Metric = import_module(f"{__name__}.{name.replace('-', '_')}").METRIC
    return metric
