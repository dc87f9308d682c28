"""Every model's rows, each with a score from 0 (worst) to 1 (best)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from decimal import Decimal
from functools import cached_property
from itertools import chain, compress

from pac_size.evaluation.dataset import JUDGE_SEPARATOR, EvaluationDataset, RawPredictions
from pac_size.evaluation.labels import LabelNormalizer, rename_values
from pac_size.evaluation.metrics import get_metric
from pac_size.evaluation.raw_rows import count_aligned_rows, load_raw_rows
from pac_size.evaluation.scored_rows import ScoredRows, get_sort_key, sum_counts_by_key
from pac_size.evaluation.scores import convert_to_scores
from pac_size.evaluation.settings import EvaluationSettings
from pac_size.exceptions import AssumptionError, InvalidDataError, InvalidParameterError
from pac_size.messages import format_truncated_list, quote_value
from pac_size.tables.column import create_value_mapping
from pac_size.tables.store import create_indexer
from pac_size.tables.values import format_value, normalize_text
lazy from pac_size.evaluation.probabilities import (
    BinaryClasses,
    name_binary_classes,
    parse_probabilities,
    predict_classes,
)

MISSING_GROUP = "(missing)"


class ScoredDataset:
    """The rows of one or more datasets, joined, normalized and scored."""

    def __init__(self, datasets: Sequence[EvaluationDataset], settings: EvaluationSettings) -> None:
        self.datasets, self.roles, self._settings = datasets, datasets[0].roles, settings
        self._has_probabilities = settings.input_parameter == "probabilities"
        self._raw_rows = raw_rows = load_raw_rows(datasets, settings)
        self.models = [name for name in raw_rows if JUDGE_SEPARATOR not in name]
        self.judges = {n.partition(JUDGE_SEPARATOR)[0]: n for n in raw_rows if JUDGE_SEPARATOR in n}
        """The name under which `align_models` returns each model's judge."""
        self.threshold: Decimal | None = None
        self._example_indexer = create_indexer()
        self._aligned_rows: dict[tuple[str, ...], list[ScoredRows]] = {}
        self._normalizer: LabelNormalizer | None = None
        self._prediction_names: dict[str, Mapping[str, str]] = {}
        if self.roles.label is not None:
            self._normalize_classes()
        self._scored_rows = {m: self._score_rows(m, rows) for m, rows in self._raw_rows.items()}
        self.rows_by_model = {model: self._scored_rows[model] for model in self.models}
        """With `probabilities` and no threshold applied, the scores are those real numbers."""
        if settings.average and self.roles.ids and self.roles.group is not None:
            self._check_ids_are_in_one_group()

    def _normalize_classes(self) -> None:
        labels = dict.fromkeys(chain.from_iterable(r.labels for r in self._raw_rows.values()))
        predictions = {}
        if not (self.roles.has_score_columns or self._has_probabilities):
            predictions = {model: set(rows.values) for model, rows in self._raw_rows.items()}
        is_verbatim = any(
            not {roles.label, *roles.models.values()}.isdisjoint(roles.verbatim_columns)
            for _, roles, _ in self.datasets
        )
        self._normalizer = LabelNormalizer(labels, [*predictions.values()], verbatim=is_verbatim)
        for model, values in predictions.items():
            self._prediction_names[model] = self._normalizer.map_predictions(model, values)

    @cached_property
    def _group_names(self) -> Mapping[str, str]:
        roles = self.roles
        names: Mapping[str, str]
        if self._normalizer and roles.group == roles.label:
            names = self._normalizer.label_names
        elif self.grouping_model:
            names = self._prediction_names[self.grouping_model]
        else:
            values = set().union(*(rows.groups for rows in self._raw_rows.values()))
            is_verbatim = roles.group in roles.verbatim_columns
            names = create_value_mapping(values, verbatim=is_verbatim, labels=True).names
        return {value: name or MISSING_GROUP for value, name in {**names, "": ""}.items()}

    @property
    def grouping_model(self) -> str | None:
        """The model whose predictions are the groups, if there is one."""
        columns, group = self.roles.models, self.roles.group
        return next((m for m in self._prediction_names if columns.get(m, -1) == group), None)

    def _score_rows(self, model: str, rows: RawPredictions) -> ScoredRows:
        groups, labels, examples, size = rows.groups, rows.labels, rows.examples, len(rows.counts)
        if self.roles.group is not None:
            groups = rename_values(groups, self._group_names)
            if not all(isinstance(other.examples, range) for other in self._raw_rows.values()):
                keys = zip(groups, examples, strict=True)
                examples = list(map(self._example_indexer.__getitem__, keys))
            if self._settings.average == "micro":
                groups = [self.roles.filter_by_group.get(group, "") for group in groups]
        if self._normalizer:
            labels = rename_values(labels, self._normalizer.label_names)
        predictions: Sequence[str]
        scores: Sequence[float | None]
        if self._has_probabilities:
            scores = parse_probabilities(model, rows.values)
            predictions, is_labelled = [""] * size, list(map(bool, labels))
        elif self.roles.has_score_columns:
            is_verbatim = any(
                column in roles.verbatim_columns
                for _, roles, _ in self.datasets
                for name, column in roles.models.items()
                if name == model or roles.model_column is not None
            )
            name = model.rpartition(JUDGE_SEPARATOR)[2]
            scores = convert_to_scores(name, rows.values, self._settings, verbatim=is_verbatim)
            predictions, is_labelled = [""] * size, [True] * size
        else:
            predictions = rename_values(rows.values, self._prediction_names[model])
            scores, is_labelled = _score_predictions(predictions, labels), list(map(bool, labels))
        return ScoredRows(rows.counts, groups, labels, predictions, scores, is_labelled, examples)

    @property
    def first_rows(self) -> ScoredRows:
        """The rows of the first model."""
        return self.rows_by_model[self.models[0]]

    @cached_property
    def class_sizes(self) -> Mapping[str, int]:
        """The greatest number of rows that a model has with each label."""
        if self.roles.label is None:
            return {}
        sizes = sum_counts_by_key(self.first_rows.labels, self.first_rows.counts)
        for rows in self.rows_by_model.values() if self.roles.model_column is not None else ():
            sizes |= sum_counts_by_key(rows.labels, rows.counts)
        sizes.pop("", None)
        return sizes

    @cached_property
    def positive_class(self) -> str | None:
        """The class that `positive` names, or that higher `probabilities` indicate."""
        return self._binary_classes.positive if self._has_probabilities else self._find_class()

    @cached_property
    def _binary_classes(self) -> BinaryClasses:
        return name_binary_classes(self.class_sizes, self._find_class())

    def _find_class(self) -> str | None:
        if self._settings.positive is None:
            return None
        text = normalize_text(format_value(self._settings.positive))
        name = self._normalizer.get_class(text) if self._normalizer else ""
        # Probabilities may be of a class that a sample with one label happens to lack.
        may_be_unlabelled = self._has_probabilities and len(self.class_sizes) == 1
        if name not in self.class_sizes and not (
            name
            and (
                may_be_unlabelled or any(name in r.predictions for r in self._scored_rows.values())
            )
        ):
            classes = format_truncated_list(list(map(quote_value, sorted(self.class_sizes))))
            reason = f"no label is of this class. Choose from {classes}."
            raise InvalidParameterError("positive", text, reason)
        return name

    def apply_threshold(self, threshold: Decimal) -> ScoredDataset:
        """Return a copy in which each model predicts positive from `threshold` upward."""
        _ = self.positive_class  # The copies share its cached value.
        dataset = copy(self)
        dataset.threshold = threshold
        dataset.rows_by_model = {
            m: dataset._classify_rows(r) for m, r in self.rows_by_model.items()
        }
        return dataset

    def _classify_rows(self, rows: ScoredRows) -> ScoredRows:
        if self.threshold is None:
            return rows
        positive, negative = classes = self._binary_classes
        labels = [label if label in ("", positive) else negative for label in rows.labels]
        predictions = predict_classes(rows.scores, float(self.threshold), classes)
        scores = _score_predictions(predictions, labels)
        return rows._replace(labels=labels, predictions=predictions, scores=scores)

    def merge_groups(self, groups: Iterable[str], *, is_averaged: bool) -> dict[str, list[str]]:
        """Return the `groups` of each result row. If it `is_averaged`, only filters stay apart."""
        groups_by_row: dict[str, list[str]] = {}
        for group in sorted(groups, key=get_sort_key):
            name = self.roles.filter_by_group.get(group, "") if is_averaged else group
            groups_by_row.setdefault(name, []).append(group)
        return groups_by_row

    def _check_ids_are_in_one_group(self) -> None:
        """Raise if an average is over groups that share an id, and so are not independent."""
        if all(get_metric(name).input == "labels" for name in self._settings.metric):
            return
        for rows in self._raw_rows.values():
            clusters = rows.cluster_by_example
            ids = rows.examples if clusters is None else map(clusters.__getitem__, rows.examples)
            first_groups: dict[tuple[int, str], str] = {}
            for index, group in zip(
                ids, rename_values(rows.groups, self._group_names), strict=True
            ):
                key = index, self.roles.filter_by_group.get(group, "")
                if (first_group := first_groups.setdefault(key, group)) != group:
                    raise AssumptionError(
                        f"`average` needs independent groups, but {quote_value(first_group)} and "
                        f"{quote_value(group)} share an `id`. If those rows are one example, leave "
                        "out `average` and `by`. If the numbering restarts in each group, add the "
                        "column of groups to `id`."
                    )

    def is_class(self, label: str) -> bool:
        """Return whether the raw `label` names a class, and is not a missing value."""
        return bool(self._normalizer and self._normalizer.label_names.get(label, label))

    def get_scores_without_id(self, model: str) -> list[float]:
        """Return the worst-case scores of the labelled rows of `model` that have no id."""
        raw_rows, rows = self._raw_rows[model], self.rows_by_model[model]
        if (index := raw_rows.example_without_id) is None:
            return []
        columns = zip(raw_rows.examples, rows.scores, rows.is_labelled, strict=True)
        return [score or 0.0 for i, score, is_labelled in columns if is_labelled and i == index]

    def align_models(self, *models: str) -> list[ScoredRows]:
        """Return the rows of `models`, with the same index for the same example in each."""
        if self.roles.ids or self.roles.model_column is not None:
            return [self._classify_rows(self._scored_rows[model]) for model in models]
        if models not in self._aligned_rows:
            raw_rows = count_aligned_rows(self.datasets[0], models, self._settings)
            pairs = zip(models, raw_rows, strict=True)
            self._aligned_rows.clear()  # Only the latest is kept, for a sweep to reuse.
            self._aligned_rows[models] = [self._score_rows(model, rows) for model, rows in pairs]
        return list(map(self._classify_rows, self._aligned_rows[models]))

    def align_pair(self, baseline: str, model: str) -> list[ScoredRows]:
        """Return the aligned rows of `baseline` and `model`, for the examples that either has."""
        pair = self.align_models(baseline, model)
        if self.roles.model_column is None:
            return pair
        first, second = (
            set(compress(rows.examples, [score is not None for score in rows.scores]))
            for rows in pair
        )
        if first.isdisjoint(second):
            names = (quote_value(name.partition(JUDGE_SEPARATOR)[0]) for name in (baseline, model))
            raise InvalidDataError(
                f"{' and '.join(names)} have no item in common, so they cannot be paired. Compare "
                "runs on the same task and items."
            )
        padding_counts = [self._raw_rows[name].padding_count for name in (baseline, model)]
        if not all(padding_counts):
            return pair
        stored = (rows.examples[:-count] for rows, count in zip(pair, padding_counts, strict=True))
        examples = set().union(*stored)
        return [rows.select_rows([e in examples for e in rows.examples]) for rows in pair]

    def describe_spelling_choices(self) -> Iterator[str]:
        """Yield a note wherever merging or separating two spellings changed an error count."""
        if self._normalizer and self._prediction_names:
            rows = (zip(r.labels, r.values, r.counts, strict=True) for r in self._raw_rows.values())
            yield from self._normalizer.describe_choices(chain.from_iterable(rows))


def _score_predictions(predictions: Sequence[str], labels: Sequence[str]) -> list[float | None]:
    pairs = zip(predictions, labels, strict=True)
    return [float(prediction == label) if prediction else None for prediction, label in pairs]
