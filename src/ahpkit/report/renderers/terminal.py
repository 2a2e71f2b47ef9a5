"""Printing text, tables and JSON. User data is never interpreted as markup or control sequences."""

import json
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any

lazy from rich.console import Console

from ahpkit.messages import format_flag, render_text
from ahpkit.report.renderers.text_table import TextColumn, TextTable
lazy from ahpkit.matrix.scales import format_ratio
lazy from ahpkit.report.tables.spec import Column, Table

type NumberFormat = str | Callable[[float], str]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_REDIRECTED_WIDTH = 120
_MIN_FIXED_POINT = 0.001


def format_terminal_text(text: str) -> str:
    """Render options as flags, and replace the control characters with which a file could drive the terminal."""
    return _CONTROL_CHARACTERS.sub("?", render_text(text, format_flag))


def print_blocks(*blocks: str | TextTable, style: str | None = None) -> None:
    console = Console(markup=False, emoji=False, highlight=False) if sys.stdout.isatty() else None
    for block in blocks:
        if isinstance(block, TextTable):
            heading, rule, body = block.format_lines(console.width if console else _REDIRECTED_WIDTH)
            if console:
                console.out(heading, style="bold")
                console.out(f"{rule}\n{body}".rstrip("\n"), style=style)
            else:
                print(f"{heading}\n{rule}\n{body}", end="")
        elif console:
            console.print(format_terminal_text(block), style=style)
        else:  # In a file or a pipe, a sentence stays on one line, so that grep finds it.
            print(format_terminal_text(block))


def print_json(data: Any) -> None:
    """Print strict JSON, in ASCII so that any console encoding can carry it."""
    print(json.dumps(data, allow_nan=False))


def render_table(
    table: Table,
    *,
    headings: Mapping[str, str] = frozendict(),
    formats: Mapping[str, NumberFormat] = frozendict(),
    missing: str = "-",
    max_aligned_rows: int = sys.maxsize,
) -> TextTable | str:
    """Lay out `table` for `print_blocks`. The columns "low" and "high" become one, with the key "interval".

    `headings` and `formats` (a format spec or function) override the defaults by column key. A table longer
    than `max_aligned_rows` is printed as delimited lines, which are never wrapped.
    """
    columns = []
    for column in table.drop("high").columns:
        key, heading = (
            ("interval", "95 % confidence interval") if column.key == "low" else (column.key, column.heading)
        )
        cells = _format_cells(column, formats.get(key), missing)
        if key == "interval":
            highs = _format_cells(column._replace(values=table["high"]), formats.get(key), missing)
            bounds = zip(cells, highs, strict=True)
            cells = [low if low == missing else f"{low} to {high}" for low, high in bounds]
        columns.append(TextColumn(format_terminal_text(headings.get(key, heading)), column.is_numeric, cells))
    if len(table) > max_aligned_rows:
        rows = zip(*([heading, *cells] for heading, _, cells in columns), strict=True)
        return "\n".join(map(" | ".join, rows))
    return TextTable(columns)


def _format_cells(column: Column, number_format: NumberFormat | None, missing: str) -> list[str]:
    if not column.is_numeric:
        texts = column.values if column.style == "text" else column.get_cells()
        return list(map(format_terminal_text, texts))
    defaults: dict[str, NumberFormat] = {"integer": ",", "percent": ".1%", "ratio": format_ratio}
    number_format = number_format or defaults.get(column.style, _format_decimal)
    format_number = f"{{:{number_format}}}".format if isinstance(number_format, str) else number_format
    return [missing if cell is None else format_number(cell) for cell in column.get_cells()]


def _format_decimal(value: float) -> str:
    return f"{value:.1e}" if 0 < abs(value) < _MIN_FIXED_POINT else f"{value:.3f}"
