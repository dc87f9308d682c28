"""The registry of hypothesis families, which help, validation and reports read."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from pac_size.core.spaces.capacity import Capacity
lazy from pac_size.core.spaces import formulas, geometric, trees


class Family(NamedTuple):
    """A parameterized class of hypotheses."""

    load_capacity_function: Callable[[], Callable[..., Capacity]]
    """Imports the function on first use. It takes the features, then size arguments by keyword."""
    summary: str
    features: Literal["none", "categorical", "real", "any"]
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    limited_by: tuple[str, ...] = ()
    """Exactly one of these is required: without a size limit the family can fit any labels."""
    aliases: tuple[str, ...] = ()
    is_binary_only: bool = False
    held_out: bool = False
    """Whether the examples evaluate trained models instead of training them."""
    splits_at_thresholds: bool = False
    """Whether it splits ordered values at a threshold, with missing values on either side."""
    caveat: str = ""
    """The assumptions on the hypotheses or the learner under which the capacity holds."""

    @property
    def options(self) -> tuple[str, ...]:
        """The names of all size arguments that the family accepts."""
        return self.required + self.limited_by + self.optional

    def accepts_parameter(self, option: str) -> bool:
        """Return whether `option`, a size argument or a feature type, applies to the family."""
        return self.features != "none" if option in ("card", "real") else option in self.options


_DEFAULT_CLASS_CAVEAT = (
    "Where the formula is false, a hypothesis predicts the other class or, with more than two, one "
    "default class fixed beforehand."
)
_HELD_OUT_CAVEAT = (
    "No test example was used to train or tune a model, and every model scored counts."
)

FAMILIES = {
    "terms": Family(
        lambda: formulas.compute_terms_capacity,
        "one conjunction and the class it predicts",
        "categorical",
        aliases=("all-terms",),
        caveat=_DEFAULT_CLASS_CAVEAT,
    ),
    "kterm": Family(
        lambda: formulas.compute_kterm_capacity,
        "an OR of k terms, and its class",
        "categorical",
        required=("k",),
        optional=("term_size",),
        aliases=("k-term-dnf",),
        caveat=_DEFAULT_CLASS_CAVEAT,
    ),
    "kcnf": Family(
        lambda: formulas.compute_kcnf_capacity,
        "an AND of clauses on at most k features, and its class",
        "categorical",
        required=("k",),
        caveat=_DEFAULT_CLASS_CAVEAT,
    ),
    "kdnf": Family(
        lambda: formulas.compute_kdnf_capacity,
        "an OR of terms on at most k features, and its class",
        "categorical",
        required=("k",),
        caveat=_DEFAULT_CLASS_CAVEAT,
    ),
    "vc": Family(
        lambda: formulas.compute_vc_capacity,
        "any two-class family of a given VC dimension",
        "none",
        required=("vc",),
        is_binary_only=True,
    ),
    "finite": Family(
        lambda: formulas.compute_finite_capacity,
        "any finite set of hypotheses",
        "none",
        required=("size",),
    ),
    "test": Family(
        lambda: formulas.compute_held_out_capacity,
        "finished models, scored on held-out data",
        "none",
        optional=("models",),
        held_out=True,
        caveat=_HELD_OUT_CAVEAT,
    ),
    "pair": Family(
        lambda: formulas.compute_pair_capacity,
        "two finished models, compared on the same held-out data",
        "none",
        optional=("models",),
        held_out=True,
        caveat=_HELD_OUT_CAVEAT,
    ),
    "conjunction": Family(
        lambda: formulas.compute_conjunction_capacity,
        "the textbook conjunctions",
        "categorical",
        is_binary_only=True,
    ),
    "table": Family(
        lambda: formulas.compute_table_capacity, "every function of the features", "categorical"
    ),
    "list": Family(
        lambda: formulas.compute_decision_list_capacity,
        "decision lists whose rules test k features",
        "categorical",
        required=("k",),
        aliases=("decision-list",),
    ),
    "tree": Family(
        lambda: trees.compute_tree_capacity,
        "binary decision trees",
        "any",
        optional=("splits",),
        limited_by=("depth", "leaves"),
        aliases=("decision-tree",),
        splits_at_thresholds=True,
    ),
    "forest": Family(
        lambda: trees.compute_forest_capacity,
        "random forests and gradient boosting",
        "any",
        required=("trees",),
        optional=("splits",),
        limited_by=("depth", "leaves"),
        aliases=("random-forest", "boosting", "gradient-boosting"),
        splits_at_thresholds=True,
    ),
    "linear": Family(
        lambda: geometric.compute_linear_capacity,
        "one linear score per class, highest wins",
        "any",
        optional=("degree",),
        aliases=("logistic", "logistic-regression", "linear-svm", "perceptron"),
        caveat="One-versus-one voting among more than two classes is not covered.",
    ),
    "hard-svm": Family(
        lambda: geometric.compute_hard_svm_capacity,
        "the separating hyperplane of largest margin",
        "any",
        optional=("degree",),
        is_binary_only=True,
        caveat="Some hyperplane separates the classes, and the learner finds the one of largest "
        "margin. A soft margin, or a scaling fitted to the same examples, is not covered.",
    ),
    "mlp": Family(
        lambda: geometric.compute_mlp_capacity,
        "ReLU networks",
        "any",
        required=("layers",),
        aliases=("neural-network",),
        caveat="Every hidden unit is a ReLU; tanh and logistic units are not covered.",
    ),
    "box": Family(
        lambda: geometric.compute_box_capacity, "axis-aligned boxes", "real", is_binary_only=True
    ),
    "tightest-box": Family(
        lambda: geometric.compute_tightest_box_capacity,
        "the smallest box round the positive examples",
        "real",
        is_binary_only=True,
        caveat="The positive class is a box, and the learner takes the smallest that holds its "
        "examples.",
    ),
    "intervals": Family(
        lambda: geometric.compute_intervals_capacity,
        "unions of k intervals on a line",
        "real",
        required=("k",),
        is_binary_only=True,
    ),
}
