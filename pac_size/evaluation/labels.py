"""Decide which spellings of labels and predictions are one class."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from heapq import nsmallest

from pac_size.exceptions import InvalidDataError, InvalidParameterError
from pac_size.messages import quote_value
from pac_size.tables.values import (
    BOOLEANS,
    MISSING_VALUE_PATTERN,
    find_unnormalized_values,
    get_word_key,
    is_mixed_case,
    normalize_text,
    parse_number,
)

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.ASCII)
_INTEGER = re.compile(r"(-?(?:0|[1-9]\d*))(\.0+)?")
_LOST_DIGITS = re.compile(r"-?\d\.\d{5,}[eE]\+\d+")
_MAX_EXAMPLES_SHOWN = 5


class LabelNormalizer:
    """Maps labels and predictions to classes. A missing value maps to "".

    Labels may be free text, so only the values that differ from their class's name are stored.
    """

    def __init__(
        self, labels: Collection[str], predictions: Sequence[set[str]], *, verbatim: bool
    ) -> None:
        """Learn the classes of the distinct `labels`. With `verbatim`, no spellings are merged."""
        self._is_verbatim = verbatim
        self._normalized = find_unnormalized_values(labels)
        # Iteration in the order of allocation is several times faster than in that of a set.
        spellings = rename_values(list(labels), self._normalized)
        self._spellings = set(labels)
        for values in predictions:
            self._normalized |= find_unnormalized_values(values - self._spellings)
        if self._normalized:
            spellings, self._spellings = list(dict.fromkeys(spellings)), set(spellings)
        self._spellings.discard("")
        self._class_by_spelling: dict[str, str] = {}
        self._variants_by_key: dict[object, list[str]] = {}
        tokens: set[str] = set()
        if not verbatim:
            check_no_digits_lost(spellings)
            tokens = set(filter(MISSING_VALUE_PATTERN.fullmatch, spellings)) - {""}
            self._spellings -= tokens
            _check_tokens_are_not_classes(tokens, self._spellings)
            self._merge_variants(spellings, list(map(self._normalize_values, predictions)))
        if not self._spellings:
            raise InvalidDataError("No row has a label, so nothing can be scored. Check `target`.")
        changed_values = {*self._normalized, *self._class_by_spelling, *tokens}
        self.label_names = self._map_changed_values(filter(labels.__contains__, changed_values))
        """The class of each label that differs from it."""

    def _normalize_values(self, values: set[str]) -> set[str]:
        return {self._normalized.get(v, v) for v in values} if self._normalized else values

    def _map_changed_values(self, values: Iterable[str]) -> dict[str, str]:
        names = ((value, self.get_class(self._normalized.get(value, value))) for value in values)
        return {value: name for value, name in names if name != value}

    def _merge_variants(self, labels: Iterable[str], predictions: Sequence[set[str]]) -> None:
        # Most free text is its own key, and this filter is faster than computing the key.
        candidates = [s for s in labels if s != s.casefold() or s < "a" or s in BOOLEANS]
        for spelling in filter(self._spellings.__contains__, candidates):
            if (key := _get_match_key(spelling)) != spelling:
                initial = [key] if isinstance(key, str) and key in self._spellings else []
                self._variants_by_key.setdefault(key, initial).append(spelling)
        variant_lists = [
            variants
            for key, variants in self._variants_by_key.items()
            if variants[1:] or not isinstance(key, str)
        ]
        has_variants = any(variants[1:] for variants in variant_lists)
        is_case_sensitive = has_variants and any(map(is_mixed_case, self._spellings))
        for variants in variant_lists:
            spellings_by_key = defaultdict(list)
            for spelling in variants:
                spellings_by_key[_get_merge_key(spelling, is_case_sensitive)].append(spelling)
            for key, spellings in spellings_by_key.items():
                is_distinguished = any(len(p.intersection(spellings)) > 1 for p in predictions)
                if isinstance(key, bool) or not is_distinguished:
                    name = _choose_class_name(spellings, is_only_class=len(spellings_by_key) == 1)
                    self._class_by_spelling |= dict.fromkeys(spellings, name)

    def map_predictions(self, model: str, values: set[str]) -> dict[str, str]:
        """Return the class of each of the predicted `values` of `model` that differs from it."""
        unlabelled = values - self._spellings
        names = self._map_changed_values(
            [*unlabelled, *values.intersection(self._class_by_spelling)]
        )
        if not self._is_verbatim:
            check_no_digits_lost(unlabelled)
        unknown = {names.get(value, value) for value in unlabelled} - self._spellings
        unknown.difference_update(self._class_by_spelling.values())
        _check_not_probabilities(model, (v for v in values if names.get(v, v)), unknown - {""})
        if all(names.get(value, value) in unknown for value in values):
            predicted, labelled = (
                ", ".join(map(quote_value, nsmallest(_MAX_EXAMPLES_SHOWN, classes)))
                for classes in (unknown - {""}, self._spellings)
            )
            reason = f"its values ({predicted or 'none'}) share none with the labels ({labelled})."
            fix = "Write both in one way or, for real-valued scores, use `probabilities`."
            raise InvalidParameterError("predictions", model, f"{reason} {fix}")
        return names

    def get_class(self, spelling: str) -> str:
        """Return the class that the normalized `spelling` names, or else `spelling` itself."""
        if self._is_verbatim or spelling in self._spellings:
            return self._class_by_spelling.get(spelling, spelling)
        if MISSING_VALUE_PATTERN.fullmatch(spelling):
            return ""
        key = _get_match_key(spelling)
        variants = self._variants_by_key.get(key) or ([str(key)] if key in self._spellings else [])
        if len(set(map(self.get_class, variants))) > 1:
            key = _get_merge_key(spelling, is_case_sensitive=True)
            variants = [v for v in variants if _get_merge_key(v, is_case_sensitive=True) == key]
        classes = {self.get_class(label) for label in variants if _may_match(label, spelling)}
        return classes.pop() if len(classes) == 1 else spelling

    def describe_choices(self, rows: Iterable[tuple[str, str, int]]) -> Iterator[str]:
        """Yield a note if `rows` of (label, prediction, count) differ only in their spelling."""
        pair_counts: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
        for raw_label, raw_prediction, count in rows if self._variants_by_key else ():
            label, prediction = (self._normalized.get(v, v) for v in (raw_label, raw_prediction))
            is_variant = label != prediction and _get_match_key(label) == _get_match_key(prediction)
            if is_variant and label in self._spellings and label.casefold() not in BOOLEANS:
                is_correct = self.get_class(label) == self.get_class(prediction)
                if prediction in self._spellings or not is_correct:
                    pair = " and ".join(sorted(map(quote_value, (label, prediction))))
                    pair_counts[is_correct][pair] += count
        for is_correct, pairs in pair_counts.items():
            if pairs:
                relation, outcome = ("one class", "right") if is_correct else ("different", "wrong")
                yield (
                    f"{'; '.join(sorted(pairs)[:_MAX_EXAMPLES_SHOWN])} count as {relation}, which "
                    f"makes {pairs.total():,} of the answers {outcome}."
                )


def rename_values(values: Sequence[str], names: Mapping[str, str]) -> Sequence[str]:
    """Return `values`, with each key of `names` replaced by its name."""
    return list(map(names.get, values, values, strict=True)) if names else values


def check_no_digits_lost(values: Collection[str]) -> None:
    """Raise if one of `values` is a long integer that a float or a spreadsheet has rounded."""
    candidates = map(str.strip, values) if "+" in "".join(values) else ()
    if value := min(filter(_LOST_DIGITS.fullmatch, candidates), default=None):
        raise InvalidDataError(
            f"{quote_value(value)} looks like a long number that has lost its last digits, so "
            "different values may look the same. Store its column as text or, if it is right as "
            "it stands, name that column in `categorical`."
        )


def get_label_key(label: str) -> object:
    """Return a key for `label` that ignores letter case, whitespace and an integer's ".0"."""
    return _get_merge_key(normalize_text(label), is_case_sensitive=False)


def _get_match_key(spelling: str) -> object:
    """Return a key for `spelling` that ignores letter case and the format of a number."""
    text = spelling.casefold()
    if text in BOOLEANS:
        return Decimal(BOOLEANS[text])
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def _get_merge_key(spelling: str, is_case_sensitive: bool) -> object:
    if match := _INTEGER.fullmatch(spelling):
        return match[1]
    return BOOLEANS.get(spelling.casefold(), get_word_key(spelling, is_case_sensitive))


def _may_match(label: str, prediction: str) -> bool:
    """Return whether two variants may be one class. 1 is not yes, and aabb is not AaBb."""
    words = {label.casefold(), prediction.casefold()}
    return words <= BOOLEANS.keys() or not (words & {"yes", "no"} or is_mixed_case(label))


def _choose_class_name(spellings: Sequence[str], *, is_only_class: bool) -> str:
    """Return the shortest of `spellings`, as a typed file format would write it."""
    name = min(spellings, key=lambda text: (len(text), text.swapcase()))
    if is_only_class and (name.casefold() in ("true", "false") or _INTEGER.fullmatch(name)):
        return name.casefold().removesuffix(".0")
    return name


def _check_tokens_are_not_classes(tokens: set[str], classes: set[str]) -> None:
    """Raise if a missing-value token in `tokens` could be a class, because `classes` are words."""
    if tokens and not all(
        _NUMBER.fullmatch(name) or name.casefold() in ("true", "false") for name in classes
    ):
        raise InvalidDataError(
            f"The label {quote_value(min(tokens))} in `target` could be a class or a missing "
            "value. If it is a class, name the column of labels in `categorical`. If those rows "
            f"have no label, give `na_values` {quote_value(','.join(sorted(tokens)))}, or empty "
            "their cells."
        )


def _check_not_probabilities(model: str, values: Iterable[str], unknown: set[str]) -> None:
    are_fractions = all(n is not None and 0 <= n <= 1 for n in map(parse_number, values))
    if are_fractions and any(parse_number(value) not in (0, 1) for value in unknown):
        reason = (
            "these are probabilities. Name the column in `probabilities`, for AUC or a `threshold`."
        )
        raise InvalidParameterError("predictions", model, reason)
