"""Aligning columns of text. Rich's Table takes a millisecond for each row, and an analysis can print thousands."""

import sys
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.text import Text

_COLUMN_GAP = "   "


class TextColumn(NamedTuple):
    heading: str
    is_right_aligned: bool
    cells: list[str]


class TextTable(NamedTuple):
    columns: list[TextColumn]

    def format_lines(self, max_width: int) -> tuple[str, str, str]:
        """Return the heading, the rule and the body, whose lines each end in a newline. Long cells are wrapped."""
        columns = [
            [text.expandtabs().split("\n") for text in (heading, *cells)]
            for heading, _, cells in self.columns
        ]
        gap_width = len(_COLUMN_GAP) * (len(columns) - 1)
        widths = [max(cell_len(line) for cell in column for line in cell) for column in columns]
        for _ in range(sum(widths) + gap_width - max_width):
            if max(widths) <= 1:
                break
            widths[widths.index(max(widths))] -= 1
        aligned = [
            [_align_cell(cell, width, spec.is_right_aligned) for cell in column]
            for column, width, spec in zip(columns, widths, self.columns, strict=True)
        ]
        headings, *rows = zip(*aligned, strict=True)
        heading_lines = _join_cells([cell[::-1] for cell in headings], widths)[::-1]  # Aligned at the bottom.
        rule_character = "─" if (sys.stdout.encoding or "utf-8").lower().startswith("utf") else "-"
        body = "".join(f"{line}\n" for row in rows for line in _join_cells(list(row), widths))
        return "\n".join(heading_lines), rule_character * (sum(widths) + gap_width), body


def _align_cell(lines: list[str], width: int, is_right_aligned: bool) -> list[str]:
    """Return the lines of one cell, wrapped and padded to `width`."""
    aligned = []
    for line in lines:
        parts = [line] if cell_len(line) <= width else _wrap_line(line, width)
        for part in parts:
            padding = " " * (width - cell_len(part))
            aligned.append(padding + part if is_right_aligned else part + padding)
    return aligned


@cache
def _get_console() -> Console:
    return Console()


def _wrap_line(line: str, width: int) -> list[str]:
    return [part.plain.rstrip() for part in Text(line).wrap(_get_console(), width, overflow="fold")]


def _join_cells(cells: list[list[str]], widths: list[int]) -> list[str]:
    return [
        _COLUMN_GAP.join(part or " " * width for part, width in zip(parts, widths, strict=True))
        for parts in zip_longest(*cells)
    ]
