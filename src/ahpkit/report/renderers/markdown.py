"""A report's text and tables as Markdown that GitHub and Pandoc read. Figures are separate files."""

import html
import re

from ahpkit.report.document import Bullets, Heading, Report, Verbatim, flatten_blocks
from ahpkit.report.tables.spec import Table, format_text

_MARKUP = re.compile(r"[\\`*_\[\]|$^~#]|^[-+]|(?<=^\d)[.)](?= )")


def escape_markdown(text: str) -> str:
    r"""Escape the characters that Markdown would interpret.

    >>> print(escape_markdown("$x^2$ | <b>"))
    \$x\^2\$ \| &lt;b&gt;
    """
    return html.escape(_MARKUP.sub(r"\\\g<0>", format_text(text)), quote=False)


def render_markdown_table(table: Table) -> str:
    columns = [
        [escape_markdown(column.heading), "---:", *column.format_cells()]
        if column.is_numeric
        else [escape_markdown(column.heading), ":---", *map(escape_markdown, column.format_cells())]
        for column in table.columns
    ]
    rows = "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
    paragraphs = [f"**{escape_markdown(table.title)}**", rows, escape_markdown(table.note)]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def render_markdown(report: Report) -> str:
    paragraphs: list[str] = []
    for section in (report.summary_section, *report.sections):
        paragraphs.append(f"{'##' if paragraphs else '#'} {escape_markdown(section.title)}")
        for block in flatten_blocks(section.blocks):
            match block:
                case str():
                    paragraphs.append(escape_markdown(block))
                case Heading(text):
                    paragraphs.append(f"### {escape_markdown(text)}")
                case Bullets(entries):
                    paragraphs.append("\n".join(f"- {escape_markdown(entry)}" for entry in entries))
                case Verbatim(text):
                    paragraphs.append(f"    {format_text(text)}")
                case Table():
                    paragraphs.append(render_markdown_table(block).rstrip())
    return "\n\n".join(paragraphs) + "\n"
