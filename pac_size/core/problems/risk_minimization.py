"""Problems about the empirical risk minimizer."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import override

from pac_size.core.bounds.definitions import GENERALIZATION_GAP_KINDS, BoundStrategy
from pac_size.core.problems.generalization import GeneralizationProblem


class ExcessRiskProblem(GeneralizationProblem):
    """The minimizer has excess risk at most epsilon if every gap is at most epsilon / 2."""

    strategy = BoundStrategy(
        via_generalization_gap=GENERALIZATION_GAP_KINDS,
        gap_fraction=Fraction(1, 2),
        is_two_sided=True,
    )
    guarantee_template = (
        "the {one} that fits them best has a true error within {epsilon} of the least"
    )


class LabelNoiseProblem(GeneralizationProblem):
    """The target is in the space, but each label is flipped with probability `noise`."""

    guarantee_template = (
        "the {one} that fits them best has true error at most {epsilon} on clean labels"
    )
    noise: Decimal

    @property
    @override
    def strategy(self) -> BoundStrategy:
        if not (noise := Fraction(self.noise)):
            return BoundStrategy(direct=("noise", "error", "no errors"))
        # Noise shrinks every excess error by the factor 1 - 2 noise.
        return ExcessRiskProblem.strategy._replace(
            direct=("noise",), gap_fraction=(1 - 2 * noise) / 2, noise=noise
        )

    @override
    def get_assumptions(self) -> Iterator[str]:
        yield (
            "Some {one} gives the clean labels, and each label is flipped "
            "independently with probability {noise}."
        )
