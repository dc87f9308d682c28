"""The outcome of a gate, and its wording in reports on files and on error counts."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from enum import Enum

from pac_size.core.numerics.digits import format_percentage, format_with_separators

PROJECTION_CAVEAT = (
    "That is an estimate, and holds only as far as this sample is representative. It is for a "
    "new test: adding examples to this one until it passes is invalid."
)


class GateStatus(Enum):
    """How a result relates to its goal. Each value is a label, with {side} for below or above."""

    CERTIFIED = "certified"
    PROVED_WORSE = "proved {side}"
    MEASURED_WORSE = "measured {side}"
    UNPROVED = "unproved"
    UNDEFINED = "no data"

    def format_label(self, *, is_lower_better: bool) -> str:
        """Return the label, for a goal that is a maximum if `is_lower_better`."""
        return self.value.format(side="above" if is_lower_better else "below")


_DEFINITION_BY_STATUS = {
    GateStatus.PROVED_WORSE: "the whole confidence interval misses the goal.",
    GateStatus.MEASURED_WORSE: "the value misses the goal, but the interval does not show that the "
    "true value does. More examples like these are unlikely to pass.",
    GateStatus.UNPROVED: "the value meets the goal, but the confidence bound does not.",
}


def define_statuses(statuses: Collection[GateStatus], *, is_lower_better: bool) -> Iterator[str]:
    """Yield the definition of each failure in `statuses`, for a maximum if `is_lower_better`."""
    for status, definition in _DEFINITION_BY_STATUS.items():
        if status in statuses:
            label = status.format_label(is_lower_better=is_lower_better)
            yield f"{label.capitalize()}: {definition}"


def classify_failure(
    value: Decimal | None, best_case_bound: Decimal, goal: Decimal, *, is_lower_better: bool
) -> GateStatus:
    """Return why `value` is not certified for `goal`, given its optimistic `best_case_bound`."""
    if value is None:
        return GateStatus.UNDEFINED
    if best_case_bound > goal if is_lower_better else best_case_bound < goal:
        return GateStatus.PROVED_WORSE
    if value > goal if is_lower_better else value < goal:
        return GateStatus.MEASURED_WORSE
    return GateStatus.UNPROVED


def format_confidence(delta: Decimal) -> str:
    """Return the confidence level for `delta`, as in "95% confidence"."""
    return f"{format_percentage(delta, complement=True)} confidence"


def format_population(size: int | None) -> str:
    """Return the phrase that restricts a claim to a finite population of `size`, if it has one."""
    return f" in the population of {format_with_separators(size)}" if size else ""


def format_gate_verdict(
    status: GateStatus, subject: str, goal: str, delta: Decimal, *, is_lower_better: bool = False
) -> str:
    """Return the verdict that `subject` has `status` for the formatted `goal`, at `delta`."""
    label, confidence = (
        status.format_label(is_lower_better=is_lower_better),
        format_confidence(delta),
    )
    relation = "at most" if is_lower_better else "at least"
    if status is GateStatus.CERTIFIED:
        return f"Certified: {subject} is {relation} {goal}, at {confidence}."
    predicate = {
        GateStatus.PROVED_WORSE: f"is {label} the goal of {goal}, at {confidence}",
        GateStatus.MEASURED_WORSE: f"is {label} the goal of {goal} on this sample",
        GateStatus.UNPROVED: f"meets the goal of {goal} on this sample, but that is unproved at "
        + confidence,
        GateStatus.UNDEFINED: f"is undefined on this sample, so the goal of {goal} is untested",
    }[status]
    return f"Not certified: {subject} {predicate}."


def describe_projection(size: int, power: Decimal) -> str:
    """Return the sentence on a projected test `size` that has the target `power`."""
    return (
        f"Projected size: about {size:,} similar examples, for a power of about "
        f"{format_percentage(power)}. {PROJECTION_CAVEAT}"
    )
