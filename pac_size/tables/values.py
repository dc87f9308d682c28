"""Type inference, normalization and parsing of cell values."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal, InvalidOperation
from functools import cache, lru_cache
from typing import Literal

ValueType = Literal["missing", "integer", "zero-padded", "decimal", "date", "text"]

BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
SCORE_BY_KEYWORD = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "correct", "right", "successful"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect", "wrong", "unsuccessful"), 0.0),
    "y": 1.0,  # The n of Y/N is in `SCORE_BY_GRADE`, with the same score.
    "t": 1.0,
    "f": 0.0,
}
SCORE_BY_GRADE = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0}
"""Scores of the letter grades for correct, partial, incorrect and no answer."""
MAX_EXACT_FLOAT_INTEGER = 2**53
MISSING_VALUE_PATTERN = re.compile(
    r"|\?|na|n/a|nan|(?-i:NaT)|null|<na>|err:\d{3}|#(n/a|name\?|getting_data|[a-z/01_]{3,12}!)",
    re.I,
)
_WORD_PATTERN = re.compile(r"[^\W\d_]{2,}")
_UNIT_SYMBOLS = "$€£¥%"
_DAY, _MONTH = r"[0-3]?\d", "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    rf"[0-2]\d{{3}}([-/.][01]?\d[-/.]{_DAY}|-[01]\d)|{_DAY}/{_DAY}/\d\d(\d\d)?"
    rf"|{_DAY}[-.]{_DAY}[-.][0-2]\d{{3}}|[0-3]\d\.[01]\d\.\d\d"
    rf"|({_DAY}[- ])?{_MONTH}[- ]({_DAY},? )?\d\d(\d\d)?|-?\d+ days?,?"
)
_TIME = r"\d+:[0-5]\d(:[0-6]\d([.,]\d+)?)?( ?[ap]m)?( ?(z|utc|[-+]\d\d(:?\d\d)?))?"
_DATE_OR_TIME = rf"({_DATE})([t ]{_TIME})?|{_TIME}"
# Excludes superscripts, subscripts and fractions, which NFKC would merge with adjacent digits.
_NFKC_SAFE_PATTERN = "[^\u00b2\u00b3\u00b9\u00bc-\u00be\u2070-\u209f\u2150-\u215f]+"
_ASCII_PUNCTUATION_TABLE = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)
_DIGIT_PATTERN_TABLES = {
    False: bytes.maketrans(b"023456789", b"1" * 9),
    True: bytes.maketrans(b"23456789", b"1" * 8),
}
"""Translation tables that replace digits with 1, keyed by whether zeros are preserved."""


def _compile_number_pattern(decimal_separator: str, group_separators: str) -> re.Pattern[str]:
    integer_part = (
        rf"(?:\d{{1,3}}(?:[{group_separators}]\d{{2,3}})*[{group_separators}]\d{{3}}|\d+)"
    )
    point = re.escape(decimal_separator)
    unsigned = rf"(?:{integer_part}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf(?:inity)?"
    return re.compile(
        rf"[-+(]?[{_UNIT_SYMBOLS}]? ?-?(?P<digits>{unsigned}) ?[{_UNIT_SYMBOLS}]?[-)]?", re.ASCII
    )


@cache
def _get_number_patterns() -> dict[str, re.Pattern[str]]:
    """Return the number patterns, keyed by decimal separator."""
    return {".": _compile_number_pattern(".", ", '"), ",": _compile_number_pattern(",", ". '")}


def format_value(value: object) -> str:
    """Return `value` as the text of a CSV cell. None and NaN become the empty string."""
    if isinstance(value, float) and abs(value) >= MAX_EXACT_FLOAT_INTEGER:
        return f"{value:.16e}"  # Precision may be lost, so it must not parse as an integer.
    if isinstance(value, float):
        return str(value).removesuffix(".0") if value == value else ""
    text = "" if value is None else str(value)
    return "" if text == "nan" and not isinstance(value, str) else text  # NumPy float32 NaN.


def normalize_text(cell: str) -> str:
    """Return `cell` in Unicode NFKC form, with whitespace stripped and collapsed."""
    if not cell.isascii():
        cell = re.sub(
            _NFKC_SAFE_PATTERN, lambda match: unicodedata.normalize("NFKC", match[0]), cell
        )
        cell = cell.replace("\ufeff", "").translate(_ASCII_PUNCTUATION_TABLE)
    return " ".join(cell.split())


def normalize_and_casefold(cell: str) -> str:
    """Return `cell` normalized by `normalize_text`, and case-folded."""
    return normalize_text(cell).casefold()


@lru_cache(maxsize=256)
def compile_matcher(pattern: str) -> Callable[[str], re.Match[str] | None]:
    """Return a case-insensitive `fullmatch` function for `pattern`."""
    return re.compile(pattern, re.I).fullmatch


def find_unnormalized_values(cells: Collection[str]) -> dict[str, str]:
    """Map each of `cells` that `normalize_text` changes to its normalized form."""
    # Fast path: one check of the joined text usually shows that no cell changes.
    text = f" {' '.join(filter(None, cells))} "
    if text.isascii() and text.isprintable() and "  " not in text:
        return {}
    return {cell: value for cell in cells if (value := normalize_text(cell)) != cell}


def get_digit_patterns(cells: Collection[str], *, keep_zeros: bool) -> set[str]:
    """Return the distinct digit patterns of `cells`: their text with each digit replaced by 1.

    With `keep_zeros`, the digit 0 is preserved. Even a million numbers have few distinct patterns.
    """
    joined = "\0".join(cells).encode(errors="replace").translate(_DIGIT_PATTERN_TABLES[keep_zeros])
    return set(joined.decode().split("\0")) if cells else set()


@lru_cache(maxsize=4096)
def infer_value_type(cell: str) -> ValueType:
    """Return the value type of `cell`, which may also be a digit pattern."""
    value = normalize_and_casefold(cell)
    if MISSING_VALUE_PATTERN.fullmatch(normalize_text(cell)):
        return "missing"
    if re.fullmatch(r"-?\d+(\.0+)?", value):
        return "zero-padded" if re.fullmatch(r"0\d+", value) else "integer"
    if any(pattern.fullmatch(value) for pattern in _get_number_patterns().values()):
        return "decimal"
    return "date" if re.fullmatch(_DATE_OR_TIME, value) else "text"


def get_canonical_values(
    cells: Collection[str], *, verbatim: bool, labels: bool
) -> dict[str, object]:
    """Map each of `cells` to a key that equivalent cells have in common, or to None if missing.

    With `verbatim`, only an empty cell is missing and no values are merged. With `labels`, 1.1 and
    1.10 remain distinct, because they may be class codes.
    """
    normalized_by_cell = {cell: normalize_text(cell) for cell in cells}
    if verbatim:
        return {cell: value or None for cell, value in normalized_by_cell.items()}
    non_missing_values = {
        value for value in normalized_by_cell.values() if not MISSING_VALUE_PATTERN.fullmatch(value)
    }
    if any(map(is_code, non_missing_values)):
        non_missing_values |= {"NA", "Na"}  # Among codes such as EU or K: North America, or sodium.
    case_matters = any(map(is_mixed_case, non_missing_values))
    key_by_value = _get_numeric_keys(non_missing_values, labels) or {
        value: get_word_key(value, case_matters) for value in non_missing_values
    }
    return {cell: key_by_value.get(value) for cell, value in normalized_by_cell.items()}


def parse_number(cell: str) -> Decimal | None:
    """Parse `cell` as a finite number with a decimal point or comma, or return None.

    A percentage is divided by 100.
    """
    text = normalize_text(cell).replace(",", ".")
    try:
        number = Decimal(text.removesuffix("%"))
    except InvalidOperation:
        return None
    if not number.is_finite() or "_" in text or abs(number.adjusted()) > 999:
        return None
    sign, digits, exponent = number.as_tuple()
    return Decimal((sign, digits, int(exponent) - 2)) if text.endswith("%") else number


def find_declared_missing_values[T](values: Iterable[T], tokens: Iterable[object]) -> set[T]:
    """Return the `values` that equal one of `tokens`, as text or as a number."""

    def get_key(value: object) -> object:
        text = normalize_text(format_value(value))
        return number if (number := parse_number(text)) is not None and "," not in text else text

    keys = set(map(get_key, tokens))
    return {value for value in values if get_key(value) in keys} if keys else set()


def is_valid_score(cell: str) -> bool:
    """Return whether `cell` is a score keyword, a letter grade or a number in [0, 1]."""
    number = parse_number(cell)
    return (
        normalize_and_casefold(cell) in SCORE_BY_KEYWORD
        or normalize_and_casefold(cell) in SCORE_BY_GRADE
        or (number is not None and 0 <= number <= 1)
    )


def is_code(value: str) -> bool:
    """Return whether `value` is an upper-case code of up to five letters, such as EU."""
    is_short = value.isupper() and value.isalpha() and len(value) <= 5
    return is_short and value.casefold() not in (*SCORE_BY_KEYWORD, "n")


def is_mixed_case(value: str) -> bool:
    """Return whether `value` has a word, such as AaBb, that is not lower, UPPER or Title case."""
    if value[1:].islower() or value.isupper():
        return False
    return not all(word[1:].islower() or word.isupper() for word in _WORD_PATTERN.findall(value))


def get_word_key(value: str, case_matters: bool) -> str:
    """Return the comparison key of the text `value`.

    Booleans are always case-folded. Unless `case_matters`, so are words of three or more letters;
    shorter codes such as Aa and aa remain distinct.
    """
    if value.casefold() in BOOLEANS:
        return value.casefold()
    if case_matters:
        return value
    return _WORD_PATTERN.sub(
        lambda word: word[0].casefold() if len(word[0]) > 2 else word[0], value
    )


def _get_numeric_keys(values: Collection[str], labels: bool) -> dict[str, object]:
    """Map `values` to numeric keys, or return {} unless all are numbers.

    If the decimal separator is ambiguous, as in 1,500, the conservative choice is the one that
    gives more distinct values.
    """
    if not all(infer_value_type(value) in ("integer", "decimal") for value in values):
        return {}
    interpretations: list[dict[str, object]] = [{}]
    for decimal_separator, pattern in _get_number_patterns().items():
        matches = {value: pattern.fullmatch(value.casefold()) for value in values}
        if all(matches.values()):
            interpretations.append(
                {
                    value: _get_numeric_key(match, decimal_separator, labels)
                    for value, match in matches.items()
                    if match
                }
            )
    return max(interpretations, key=lambda keys: len(set(keys.values())))


def _get_numeric_key(match: re.Match[str], decimal_separator: str, labels: bool) -> object:
    digits = re.sub(rf"[^\d{decimal_separator}e+-]", "", match["digits"]).replace(
        decimal_separator, "."
    )
    affixes = match.string[: match.start("digits")] + match.string[match.end("digits") :]
    try:
        number = Decimal(f"-{digits}" if "-" in affixes or "(" in affixes else digits)
    except InvalidOperation:  # Infinity, or an exponent of twenty digits.
        return match.string
    if labels and number != number.to_integral_value():
        return match.string
    return number, "".join(symbol for symbol in affixes if symbol in _UNIT_SYMBOLS)
