"""The learning-curve model: accuracies at larger sizes, and sizes for a required accuracy."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, NamedTuple

from pac_size.core.numerics.search import Grid
from pac_size.core.problems.problem import Row
from pac_size.exceptions import InvalidParameterError
from pac_size.forecasting.points import Curve
from pac_size.forecasting.power_law import MAX_SIZE_RATIO, fit_curve, predict_accuracies

_DEFAULT_SIZE_RATIOS = (2, 4, 8, 16)
_TWO_DIGIT_GRID = Grid(exact_below=100, digits=2)
# Rounding to these extra digits first stops floating-point error from widening the interval.
_GUARD_DIGITS = 6


class AccuracyPrediction(NamedTuple):
    """A point estimate of the accuracy, and its prediction interval. Fields are output columns."""

    forecast: Decimal
    low: Decimal
    high: Decimal


class LearningCurveModel:
    """A damped power law fitted to one learning curve."""

    def __init__(self, curve: Curve) -> None:
        self.curve, self.max_size = curve, curve.sizes[-1]
        self._fit = fit_curve(curve.sizes, [1 - accuracy for accuracy in curve.accuracies])

    def predict_accuracy(self, samples: int) -> AccuracyPrediction:
        """Predict the accuracy at `samples` to three decimals, rounding the interval outward."""
        accuracies = predict_accuracies(self._fit, samples / self.max_size)
        low, estimate, high = (round(1000 * accuracy, _GUARD_DIGITS) for accuracy in accuracies)
        thousandths = round(estimate), math.floor(low), math.ceil(high)
        return AccuracyPrediction(*(Decimal(f"{number}e-3") for number in thousandths))

    def get_default_sizes(self) -> list[int]:
        """Return the training sizes to report when the caller specifies none."""
        return [ratio * self.max_size for ratio in _DEFAULT_SIZE_RATIOS]

    def has_reached(self, required_accuracy: Decimal) -> bool:
        """Return whether the accuracy at the largest size is at least `required_accuracy`."""
        return round(self.curve.accuracies[-1], 12) >= float(required_accuracy)

    def find_size_for_accuracy(
        self, required_accuracy: Decimal, column: Literal["forecast", "high"]
    ) -> int | None:
        """Return the smallest size at which the prediction's `column` reaches `required_accuracy`.

        It is the largest measured size if that suffices, and None beyond `MAX_SIZE_RATIO` times
        that size. Otherwise it is rounded up to two significant digits, at most to that maximum.
        """
        if self.has_reached(required_accuracy):
            return self.max_size
        sizes = range(self.max_size, MAX_SIZE_RATIO * self.max_size + 1)
        min_size = self.max_size + bisect_left(
            sizes, required_accuracy, key=lambda size: getattr(self.predict_accuracy(size), column)
        )
        return min(_TWO_DIGIT_GRID.round_up(min_size), sizes[-1]) if min_size in sizes else None


def compute_rows(
    model: LearningCurveModel, samples: Iterable[int] | None, require: Decimal | None
) -> list[Row]:
    """Return a row of `model` for each size in `samples`, or one for the accuracy `require`."""
    if require is None:
        sizes = list(model.get_default_sizes() if samples is None else samples)
        for size in (min(sizes), max(sizes)):
            if not model.max_size <= size <= MAX_SIZE_RATIO * model.max_size:
                size_range = f"from {model.max_size} to {MAX_SIZE_RATIO * model.max_size}"
                raise InvalidParameterError(
                    "samples",
                    size,
                    f"this curve supports sizes {size_range}. Give one in that range.",
                )
        return [{"samples": size, **model.predict_accuracy(size)._asdict()} for size in sizes]
    lower_bound = model.find_size_for_accuracy(require, "high")
    estimate = model.find_size_for_accuracy(require, "forecast")
    return [{"require": require, "fewest": lower_bound, "likely": estimate}]
