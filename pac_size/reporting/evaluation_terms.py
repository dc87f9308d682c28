"""The names, units and gate status of evaluation rows, as a report prints them."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from typing import NamedTuple

from pac_size.core.numerics.digits import DECIMAL_CONTEXT
from pac_size.evaluation.metrics import get_metric
from pac_size.evaluation.notes import describe_score_range
from pac_size.evaluation.results import EvaluationResult
from pac_size.messages import quote_value
from pac_size.parameters.parsing import Percentage
from pac_size.reporting.gate_summary import GateStatus, classify_failure, format_population

_MIN_SCALE_DIGITS, _MAX_SCALE_DIGITS = 3, 9


class Measurement(NamedTuple):
    """The point estimate and the confidence bounds of a row of any kind."""

    value: Decimal | None
    lower: Decimal
    upper: Decimal


def get_measurement(row: EvaluationResult) -> Measurement:
    """Return the value, difference or error rate of `row`, with its bounds."""
    column = next(name for name in ("value", "difference", "error_rate") if name in row)
    return Measurement(getattr(row, column), row.lower or Decimal(0), row.upper)


def format_threshold(threshold: Decimal) -> str:
    """Format `threshold` exactly, without an exponent or trailing zeros."""
    return f"{threshold.normalize(DECIMAL_CONTEXT):f}"


class EvaluationTerms:
    """Formats the simultaneous `rows` of one call, with one unit and one precision."""

    def __init__(self, rows: Sequence[EvaluationResult]) -> None:
        self.rows, self.context = rows, rows[0].context
        self.settings = settings = self.context.settings
        self.goal = settings.epsilon if settings.require is None else settings.require
        self.is_lower_better = not settings.metric or (settings.is_loss and not settings.is_paired)
        self.range_note = describe_score_range(settings)
        self.has_graded_scores = self.range_note in self.context.notes
        # An error rate is a fraction of the scale, and every metric is in the scale's units.
        has_units = bool(settings.metric and settings.scale)
        is_plain_number = settings.is_loss or "auc" in settings.metric
        self.is_percentage = not has_units and (
            not is_plain_number or isinstance(self.goal, Percentage)
        )
        self._quantum = self._select_quantum(settings.scale_width if has_units else 1)

    def _select_quantum(self, scale_width: Fraction | int) -> Decimal:
        """Return the power of ten that shows the goal exactly, and each margin to two digits."""
        scale_exponent = DECIMAL_CONTEXT.divide(*scale_width.as_integer_ratio()).adjusted()
        exponents = [scale_exponent - _MIN_SCALE_DIGITS]
        if self.goal:
            exponents.append(int(self.goal.normalize(DECIMAL_CONTEXT).as_tuple().exponent))
        for value, lower, upper in map(get_measurement, self.rows):
            if value is not None:
                is_upper_used = self.is_lower_better and self.settings.side_count == 1
                start = value if is_upper_used else lower
                end = upper if is_upper_used or self.settings.side_count == 2 else value
                if margin := DECIMAL_CONTEXT.subtract(end, start):
                    exponents.append(margin.adjusted() - 1)
        return Decimal(f"1e{max(min(exponents), scale_exponent - _MAX_SCALE_DIGITS)}")

    def format_amount(self, amount: Decimal, *, round_up: bool = False) -> str:
        """Format `amount` in the report's unit, rounded up if `round_up` and otherwise down."""
        rounding = ROUND_CEILING if round_up else ROUND_FLOOR
        rounded = amount.quantize(self._quantum, rounding, DECIMAL_CONTEXT)
        return self._add_unit(DECIMAL_CONTEXT.plus(rounded), is_signed=self.settings.is_paired)

    def format_goal(self, *, as_margin: bool = False) -> str:
        """Format the goal exactly, or its magnitude if `as_margin`."""
        goal = (self.goal or Decimal(0)).normalize(DECIMAL_CONTEXT)
        is_signed = self.settings.is_paired and not as_margin
        return self._add_unit(goal.copy_abs() if as_margin else goal, is_signed=is_signed)

    def _add_unit(self, amount: Decimal, *, is_signed: bool) -> str:
        sign = "+" if is_signed and amount > 0 else ""
        if not self.is_percentage:
            return f"{sign}{amount:f}"
        unit = " pp" if self.settings.is_paired else "%"
        return f"{sign}{amount.scaleb(2, DECIMAL_CONTEXT):f}{unit}"

    def format_value(self, row: EvaluationResult) -> str:
        """Format the point estimate of `row`, rounded toward its worse side."""
        if (value := get_measurement(row).value) is None:
            return "undefined"
        return self.format_amount(value, round_up=self.is_lower_better)

    def format_interval(self, *rows: EvaluationResult, as_predicate: bool = False) -> str:
        """Format the interval that spans those of `rows`, to follow "is" if `as_predicate`."""
        _, lower_bounds, upper_bounds = zip(*map(get_measurement, rows), strict=True)
        lower = self.format_amount(min(lower_bounds))
        upper = self.format_amount(max(upper_bounds), round_up=True)
        if self.settings.side_count == 1:
            return f"at most {upper}" if self.is_lower_better else f"at least {lower}"
        return f"between {lower} and {upper}" if as_predicate else f"{lower} to {upper}"

    def get_metric_name(self, row: EvaluationResult) -> str:
        """Return the display name of the metric of `row`, with its kind of average."""
        settings = self.settings
        if not settings.metric:
            return "mean error" if self.has_graded_scores else "error rate"
        metric = get_metric(str(row.cells.get("metric", settings.metric[0])))
        if metric.name == "accuracy" and self.has_graded_scores:
            metric = get_metric("score")
        if settings.average and (metric.is_per_class or metric.input != "labels"):
            return f"{settings.average}-averaged {metric.display_name}"
        return metric.display_name

    def format_scope(self, row: EvaluationResult) -> str:
        """Return the class, group, threshold and population of `row`, each with a leading space."""
        cells = row.cells
        scope = f" on class {quote_value(cells['class'])}" if cells.get("class") else ""
        if cells.get("group"):
            scope += f" in group {quote_value(cells['group'])}"
        if "threshold" in cells:
            scope += f" at threshold {format_threshold(row.threshold)}"
        return scope + format_population(self.settings.population)

    def format_subject(self, row: EvaluationResult) -> str:
        """Return the noun phrase for the quantity that the interval of `row` is on."""
        metric, model = self.get_metric_name(row), quote_value(row.model)
        if not self.settings.is_paired:
            return f"the {metric} of {model}{self.format_scope(row)}"
        change = "reduction" if self.settings.is_loss else "gain"
        models = f"{model} over {quote_value(row.baseline)}"
        return f"the {change} in {metric} of {models}{self.format_scope(row)}"

    def get_status(self, row: EvaluationResult) -> GateStatus:
        """Return how `row` relates to the goal, which must exist."""
        if row.certified:
            return GateStatus.CERTIFIED
        value, lower, upper = get_measurement(row)
        return classify_failure(
            value,
            lower if self.is_lower_better else upper,
            self.goal or Decimal(0),
            is_lower_better=self.is_lower_better,
        )

    def format_status(self, status: GateStatus) -> str:
        """Return the label of `status` for the direction of the goal."""
        return status.format_label(is_lower_better=self.is_lower_better)
