"""Render the sections of a report as plain text or Markdown."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

lazy from tabulate import tabulate

from pac_size.messages import ParameterFormatter, format_message
from pac_size.reporting.formatters import escape_markdown

type Sections = Mapping[str, Iterable[str]]
"""The message templates of each section, by title. A template with tabs is a table."""

VERDICT = ""
"""The title of the first section, whose only line is never wrapped."""

_LINE_WIDTH = 100
_PREFORMATTED_TITLES = ("Command", "Space", "Formula")
_NUMERIC_CELL_PATTERN = r"(?:[-+\d.,e% ]|pp|to)*|undefined|none"


def create_table(rows: Sequence[Mapping[str, str]]) -> str:
    """Return the template of a table of `rows`, without the columns that are always empty.

    The rows share their keys. User text in them must have its control characters escaped.
    """
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    lines = [columns, *([row[column] for column in columns] for row in rows)]
    return "\n".join(map("\t".join, lines))


def format_list_items(items: Iterable[str]) -> list[str]:
    """Return the distinct `items` as the lines of a bulleted list."""
    return [f"- {item}" for item in dict.fromkeys(items)]


def join_phrases(phrases: Iterable[str]) -> str:
    """Join one or more `phrases` as in "a, b and c"."""
    *leading, last = phrases
    return f"{', '.join(leading)} and {last}" if leading else last


def render_report(
    sections: Sections, parameter_formatter: ParameterFormatter, *, markdown: bool = False
) -> str:
    """Render the non-empty `sections`, formatting parameter names with `parameter_formatter`.

    With `markdown`, commands and formulas are in code blocks.
    """
    render_section = _render_markdown_section if markdown else _render_text_section
    paragraphs = [
        render_section(title, lines)
        for title, templates in sections.items()
        if (lines := [format_message(line, parameter_formatter) for line in templates])
    ]
    return "\n\n".join(paragraphs) + "\n"


def _render_text_section(title: str, lines: Sequence[str]) -> str:
    if title == VERDICT:
        return " ".join(lines)
    blocks = (
        f"\n{textwrap.indent(_render_table(line, 'simple'), '  ')}\n"
        if "\t" in line
        else _wrap_line(line)
        for line in lines
    )
    return title + "\n" + "\n".join(blocks).strip("\n")


def _render_markdown_section(title: str, lines: Sequence[str]) -> str:
    if title == VERDICT:
        return f"**{escape_markdown(' '.join(lines))}**"
    if title.startswith(_PREFORMATTED_TITLES):
        body = textwrap.dedent("\n".join(map(_wrap_line, lines)))
        return f"## {title}\n\n```text\n{body}\n```"
    blocks = (
        _render_table(line, "pipe") if "\t" in line else line
        for line in map(escape_markdown, lines)
    )
    return f"## {title}\n\n" + re.sub(r"(?m)^(- .*\n)\n(?=- )", r"\1", "\n\n".join(blocks))


def _render_table(template: str, style: str) -> str:
    header, *rows = (line.split("\t") for line in template.split("\n"))
    alignments = [
        "right" if all(re.fullmatch(_NUMERIC_CELL_PATTERN, cell) for cell in column) else "left"
        for column in zip(*rows, strict=True)
    ]
    return tabulate(rows, header, style, disable_numparse=True, colalign=alignments)


def _wrap_line(line: str) -> str:
    if line.startswith("pac-size "):  # A command stays on one line so that it can be pasted.
        return f"  {line}"
    return textwrap.fill(
        line,
        _LINE_WIDTH,
        initial_indent="  ",
        subsequent_indent="    " if line.startswith(("-", " ", "Capacity")) else "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
