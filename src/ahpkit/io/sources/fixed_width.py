"""Tables pasted from a screen: columns aligned with spaces, and arrays as programs print them."""

import re
from bisect import bisect_right

from ahpkit.io.cells.numbers import is_number

_CELL = re.compile(r"\S+(?: \S+)*")
_ARRAY = re.compile(r"(?:(\w+) *(?:=|<-) *)?(?:[\w.]*array\()?(\[[][\d\s.,;/eE+-]*\])\)?;?")
_COMMENT_LINE = re.compile(r"^[ \t]*[%#].*", re.MULTILINE)
_ARRAY_END = re.compile(r"(?:(?<=\];)|(?<=\))|(?<=\])(?=\s+\w+ *=))\s+")


def parse_array_rows(text: str) -> list[list[str]]:
    """Return the rows of bracketed arrays of numbers, each under its variable's name; none for any other text.

    >>> parse_array_rows("[[1, 3], [1/3, 1]]"), parse_array_rows("A = [1 3; 1/3 1];")
    ([['1', '3'], ['1/3', '1']], [['A'], [], ['1', '3'], ['1/3', '1']])
    """
    rows: list[list[str]] = []
    for statement in _ARRAY_END.split(_COMMENT_LINE.sub("", text).strip()):
        if not (match := _ARRAY.fullmatch(statement)):
            return []
        lines = re.split(r"\]" if match[2].count("[") > 1 else r"[;\n]", match[2])
        rows += [[]] if rows else []
        rows += [[match[1]], []] if match[1] else []
        rows += [cells for line in lines if (cells := re.findall(r"[^][\s,;]+", line))]
    return rows


def parse_aligned_rows(text: str) -> list[list[str]]:
    """Return the rows of `text` if its columns are aligned, two or more spaces apart; otherwise none.

    Unlike splitting at each space, this preserves empty cells and names of several words.
    """
    lines = [list(_CELL.finditer(line)) for line in text.splitlines()]
    table = [cells for cells in lines if len(cells) > 1]
    starts, max_stop = [], -1
    for start, stop in sorted({cell.span() for cells in table for cell in cells}):
        if start > max_stop:
            starts.append(start)
        max_stop = max(max_stop, stop)
    if len(starts) < 3 or 2 * len(table) <= sum(map(bool, lines)) or len(starts) > 2 * max(map(len, table)):
        return []
    # Rows with equally many cells have no empty ones, so uneven spaces between them mean nothing.
    if len({len(cells) for cells in table[1:]}) == 1 and len(table[-1]) < len(starts) and len(table) > 2:
        if any(_spans_several_cells(cell[0]) for cells in table for cell in cells):
            return []
        return [
            [""] * (len(table[-1]) - len(cells)) * (cells is table[0]) + [cell[0] for cell in cells]
            for cells in lines
        ]
    rows = []
    for cells in lines:
        row = {max(bisect_right(starts, cell.start()) - 1, 0): cell[0] for cell in cells}
        if len(row) < len(cells) or (len(cells) > 1 and any(map(_spans_several_cells, row.values()))):
            return []
        rows.append([row.get(column, "") for column in range(len(starts))])
    return rows


def _spans_several_cells(text: str) -> bool:
    numbers = [word for word in text.split() if is_number(word)]
    # "Site 2" is a name, but "Cost 0.33" is a name and a judgment.
    return '"' in text or len(numbers) > 1 or any(word != text and not word.isdecimal() for word in numbers)
