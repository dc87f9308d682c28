"""The features of a problem, and the counts that follow from them alone."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from pac_size.core.numerics import lazy_integers
from pac_size.core.numerics.lazy_integers import LazyInteger
from pac_size.exceptions import LimitExceededError

# Distinct cardinalities times the square of the term size: about a second of exact arithmetic.
_MAX_TERM_OPERATIONS = 10**8

Groups = tuple[tuple[int, int], ...]

# The tests on a categorical feature at a tree's node: "value in a subset", or "feature = value".
SUBSET, ONE_HOT = "subset", "one-hot"


class Features(NamedTuple):
    """Categorical features as ascending (cardinality, multiplicity), real ones, and classes."""

    groups: Groups = ()
    real: int = 0
    classes: int = 2
    real_with_missing_values: int = 0
    """The number of real features that have missing values."""
    one_hot_groups: Groups = ()
    """`groups` with 2c - 3 for ordered values with a missing value. Empty if equal to `groups`."""
    binned_groups: Groups = ()
    """The binned columns among `one_hot_groups`. A tree splits them only at thresholds."""
    unbinned_groups: Groups = ()
    """The other columns, with their cardinalities in `groups`. Set only with `binned_groups`."""

    def get_tree_groups(self, splits: str) -> tuple[Groups, Groups]:
        """Return the groups that `splits` divides by subsets, and those with one test per value."""
        if splits == ONE_HOT:
            return (), self.one_hot_groups or self.groups
        return self.unbinned_groups if self.binned_groups else self.groups, self.binned_groups

    def adjust_for_trees(self, splits: str) -> Features:
        """Return the features with the cardinalities that a tree's bounds use under `splits`."""
        return self._replace(groups=merge_groups(*self.get_tree_groups(splits)))

    def count_tree_tests(self, splits: str) -> LazyInteger:
        """Return p: the real inputs plus the distinct categorical tests under `splits`."""
        subset_groups, value_groups = self.get_tree_groups(splits)
        # A feature of c values has 2^(c - 1) - 1 partitions into two non-empty subsets.
        powers = [(multiplicity, cardinality - 1) for cardinality, multiplicity in subset_groups]
        constant = self.real_inputs + count_one_hot_tests(value_groups)
        constant -= sum(multiplicity for _, multiplicity in subset_groups)
        return lazy_integers.sum_powers_of_two([*powers, (constant, 0)])

    @property
    def categorical_count(self) -> int:
        """The number n of categorical features."""
        return sum(multiplicity for _, multiplicity in self.groups)

    @property
    def real_inputs(self) -> int:
        """The real features, plus a binary indicator for each one that has missing values."""
        return self.real + self.real_with_missing_values

    @property
    def linear_inputs(self) -> int:
        """The real inputs plus one indicator for all but one value of each category."""
        return self.real_inputs + sum(
            (cardinality - 1) * multiplicity for cardinality, multiplicity in self.groups
        )

    @property
    def card(self) -> str:
        """The cardinalities as text, such as 2x3,5."""
        return ",".join(
            f"{c}x{multiplicity}" if multiplicity > 1 else str(c) for c, multiplicity in self.groups
        )

    def count_inputs(self, offset: int = 0) -> LazyInteger:
        """Return the product of (c + `offset`). With offset 0 it is N, the distinct inputs."""
        powers = (
            lazy_integers.raise_to_power(cardinality + offset, multiplicity)
            for cardinality, multiplicity in self.groups
        )
        return lazy_integers.multiply_integers(*powers)

    def count_terms(self, size: int, offset: int = 0) -> int:
        """Return e_size of (c + `offset`): the terms that fix `size` features, or all if fewer."""
        return _compute_symmetric_sums(self.groups, min(size, self.categorical_count), offset)[0]

    def compute_term_span(self, size: int) -> int:
        """Return D_size: the dimension of the span of the terms on at most `size` features."""
        return _compute_symmetric_sums(self.groups, min(size, self.categorical_count), -1)[1]


def count_one_hot_tests(groups: Groups) -> int:
    """Count the distinct tests "feature = value" on `groups`. A binary feature has one."""
    return sum(
        (1 if cardinality == 2 else cardinality) * multiplicity
        for cardinality, multiplicity in groups
    )


def merge_groups(first: Groups, second: Groups) -> Groups:
    """Return the multiset union of the groups `first` and `second`."""
    if not first or not second:
        return first or second
    return tuple(sorted((Counter(dict(first)) + Counter(dict(second))).items()))


@lru_cache(maxsize=8)
def _compute_symmetric_sums(groups: Groups, size: int, offset: int) -> tuple[int, int]:
    """Return the symmetric polynomial e_size of (c + `offset`), and e_0 + ... + e_size.

    These are coefficients of E = product of (1 + cx). They follow from E' = sum of c E/(1 + cx), in
    which equal cardinalities share one term.
    """
    if len(groups) * size**2 > _MAX_TERM_OPERATIONS:
        raise LimitExceededError(
            f"Terms on {size:,} features of {len(groups):,} different cardinalities are past the "
            "limit (different cardinalities x features in a term^2 <= 10^8)."
        )
    values = [cardinality + offset for cardinality, _ in groups]
    weights = [c * multiplicity for c, (_, multiplicity) in zip(values, groups, strict=True)]
    coefficient, total, quotients = 1, 1, [0] * len(values)
    for degree in range(1, size + 1):
        quotients = [coefficient - c * q for c, q in zip(values, quotients, strict=True)]
        coefficient = sum(w * q for w, q in zip(weights, quotients, strict=True)) // degree
        total += coefficient
    return coefficient, total
