"""Balanced accuracy: the mean recall over the classes that are labelled in a group."""

from collections import defaultdict
from weakref import WeakKeyDictionary

from pac_size.evaluation.intervals import SignificanceLevel
from pac_size.evaluation.metric import ClassGroupKey, Metric, ModelStatistics
from pac_size.evaluation.metrics.recall import compute_macro_interval
from pac_size.evaluation.results import Estimate

# One pass over a model's rows serves all of its groups.
_CLASS_KEY_CACHE = WeakKeyDictionary[ModelStatistics, dict[str, list[ClassGroupKey]]]()


def compute_interval(
    statistics: ModelStatistics, key: ClassGroupKey, level: SignificanceLevel
) -> Estimate:
    """Return the balanced accuracy in the group of `key`, with its interval at `level`."""
    if statistics not in _CLASS_KEY_CACHE:
        rows, keys_by_group = statistics.rows, defaultdict(list)
        for label, group in set(zip(rows.labels, rows.groups, strict=True)):
            keys_by_group[group].append(ClassGroupKey(label, group))
        _CLASS_KEY_CACHE[statistics] = keys_by_group
    return compute_macro_interval(statistics, _CLASS_KEY_CACHE[statistics][key.group], level)


METRIC = Metric(
    "balanced-accuracy",
    "balanced accuracy",
    "labels",
    compute_interval,
    formula="Balanced accuracy is the unweighted mean of the recalls of the labelled classes.",
)
