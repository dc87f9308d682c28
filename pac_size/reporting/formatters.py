"""Format typed rows as CSV, JSON or a table."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple
lazy import json

lazy from tabulate import tabulate

from pac_size.core.problems.problem import Cell, Row
from pac_size.reporting.columns import TEXT_COLUMNS, compute_log10, format_cell

type CellFormatter = Callable[[str, Cell], str]
# JSON parsers overflow or underflow on decimal exponents beyond approximately this magnitude.
MAX_JSON_EXPONENT = 292
_LATEX_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"\\{character}{{}}" for character in "^`"},
    **{character: rf"\ensuremath{{{character}}}" for character in "<>|"},
    # At the start of a row, LaTeX would parse these as an argument of the preceding line break.
    **{character: f"{{{character}}}" for character in "[*"},
    "~": r"\textasciitilde{}",
    "\\": r"\textbackslash{}",
    '"': r"\texttt{\char34}",
}


class StreamingFormat(NamedTuple):
    """An output format that can be written one row at a time."""

    prologue: Callable[[Sequence[str], bool], str]
    get_row_template: Callable[[Sequence[str]], str]
    """Returns the format string of one row, with %s for each cell."""
    format_cell: CellFormatter
    row_separator: str = ""
    epilogue: str = ""

    def format_rows(
        self, rows: Iterable[Row], columns: Sequence[str], header: bool
    ) -> Iterator[str]:
        """Yield the `columns` of `rows` as text, with a header row if `header` is set."""
        template = self.get_row_template(columns)
        texts = (template % tuple(self.format_cell(c, row.get(c)) for c in columns) for row in rows)
        return self.join_rows(texts, columns, header)

    def join_rows(
        self, texts: Iterable[str], columns: Sequence[str], header: bool
    ) -> Iterator[str]:
        """Yield the formatted rows `texts` with the prologue, separators and epilogue.

        `columns` and `header` determine the prologue.
        """
        prefix = self.prologue(columns, header)
        for text in texts:
            yield prefix + text
            prefix = self.row_separator
        yield self.epilogue


def _format_csv_cell(column: str, cell: Cell) -> str:
    text = format_cell(column, cell)
    if not isinstance(cell, str):
        return text
    if text.startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-\d+(\.\d+)?", text):
        text = f"'{text}"  # Prevents a spreadsheet from evaluating it as a formula.
    return '"' + text.replace('"', '""') + '"' if re.search('[,;"]', text) else text


def _format_json_cell(column: str, cell: Cell) -> str:
    if isinstance(cell, str):
        return json.dumps(cell)
    text = format_cell(column, cell) or "null"
    return text if abs(compute_log10(cell or 1)) < MAX_JSON_EXPONENT else f'"{text}"'


def escape_markdown(text: str) -> str:
    """Escape the Markdown metacharacters in `text`."""
    return re.sub(r"[\\`*_|<>\[\]$~&]", r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    return "".join(_LATEX_ESCAPES.get(character, character) for character in text)


def _format_table(
    style: str,
    escape: Callable[[str], str],
    rows: Iterable[Row],
    columns: Sequence[str],
    header: bool,
) -> Iterator[str]:
    def format_escaped_cell(column: str, cell: Cell) -> str:
        formatted = format_cell(column, cell)
        return escape(formatted) if isinstance(cell, str) else formatted

    names = [name if style == "pipe" else escape(name) for name in columns]
    if not header:  # Markdown has no table without a header, but allows an empty one.
        names = ["" for _ in columns] if style == "pipe" else []
    table = tabulate(
        [[format_escaped_cell(column, row.get(column)) for column in columns] for row in rows],
        headers=names,
        tablefmt=style,
        disable_numparse=True,  # Conversion to float would lose digits.
        colalign=["left" if column in TEXT_COLUMNS else "right" for column in columns],
    )
    yield table + "\n"


STREAMING_FORMATS = {
    "csv": StreamingFormat(
        prologue=lambda columns, header: ",".join(columns) + "\n" if header else "",
        get_row_template=lambda columns: ",".join("%s" for _ in columns) + "\n",
        format_cell=_format_csv_cell,
    ),
    "json": StreamingFormat(
        prologue=lambda *_: "[",
        get_row_template=lambda columns: (
            "\n  {" + ", ".join(f'"{name}": %s' for name in columns) + "}"
        ),
        format_cell=_format_json_cell,
        row_separator=",",
        epilogue="\n]\n",
    ),
}
FORMATS: dict[str, Callable[[Iterable[Row], Sequence[str], bool], Iterator[str]]] = {
    "csv": STREAMING_FORMATS["csv"].format_rows,
    "table": partial(_format_table, "simple", str),
    "markdown": partial(_format_table, "pipe", escape_markdown),
    "latex": partial(_format_table, "latex_raw", _escape_latex),
    "json": STREAMING_FORMATS["json"].format_rows,
}
