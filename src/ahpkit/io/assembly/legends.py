"""Legends, which explain the codes of items: "C2 = Cost" in one cell, or a column of codes beside one of names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import JudgmentBlock
from ahpkit.io.layouts.cell_index import is_label
from ahpkit.io.regions import Region
from ahpkit.io.sources.grid import Grid
from ahpkit.study.names import normalize_name

_CODE_PATTERN = r"[^\W\d]{0,3}[-_.]?\d{1,2}(?:\.\d{1,2})*|[A-ZА-Я]{1,4}|[^\W\d]{4,12} \d{1,2}"
_CODE = re.compile(_CODE_PATTERN)
_DEFINITION = re.compile(rf"(?:^|(?<=[,;:] )|(?<=[,;(]))({_CODE_PATTERN}) ?(?:[=:–—]|- ) ?([^\W\d][^,;=]*)")
_YEAR = re.compile(r"(?:19|20)\d\d")
_MAX_SEARCHED_CELLS = 200_000
_MAX_NAME_OFFSET = 3
_MAX_ROW_GAP = 2


class _Entry(NamedTuple):
    code: str
    name: str
    row: int
    first_column: int
    last_column: int


def apply_legends(blocks: Sequence[JudgmentBlock], context: ReadContext) -> list[JudgmentBlock]:
    """Give the blocks the aliases that legends define. Codes that two sheets define differently are replaced."""
    files = {block.grid.file for block in blocks}
    grids = [
        grid
        for grid in context.grids
        if grid.file in files and grid.height * len(grid.columns) <= _MAX_SEARCHED_CELLS
    ]
    item_sets = {block.item_keys for block in blocks}
    if len(item_sets) < 2 and len({block.grid for block in blocks}) < 2:
        return list(blocks)
    item_sets_by_key = defaultdict(list)
    for keys in item_sets:
        item_sets_by_key[min(keys)].append(keys)
    # By file and items, and then by sheet: each item's alias.
    legends: dict[tuple[str, frozenset[str]], dict[str, dict[str, str]]] = defaultdict(dict)
    for grid in grids:
        for entries in _find_runs(grid):
            names = {normalize_name(entry.code): entry.name for entry in entries}
            # Numbers beside names are as often ranks as codes.
            codes = {
                normalize_name(entry.name): entry.code for entry in entries if not entry.code[0].isdecimal()
            }
            for aliases in (names, codes):
                for keys in (keys for key in aliases for keys in item_sets_by_key.get(key, ())):
                    is_match = keys == aliases.keys() if min(keys).isdecimal() else keys <= aliases.keys()
                    if is_match and legends[grid.file, keys].setdefault(grid.sheet, aliases) is aliases:
                        _record_region(grid, entries, context)
    meanings: dict[tuple[str, str], set[str]] = {}
    result = []
    for block in blocks:
        by_sheet = legends.get((block.grid.file, block.item_keys), {})
        if aliases := by_sheet.get(block.grid.sheet) or next(iter(by_sheet.values()), {}):
            pairs = tuple((aliases[normalize_name(item)], item) for item in block.items)
            names_used = {normalize_name(alias) for alias, _ in pairs}
            earlier = [meanings.setdefault((block.grid.file, key), names_used) for key in block.item_keys]
            is_redefined = any(names_used.isdisjoint(entry) for entry in earlier) and len(names_used) == len(
                pairs
            )
            if is_redefined and all(map(_CODE.fullmatch, block.items)) and not block.override.items:
                block = block._replace(items=tuple(alias for alias, _ in pairs), aliases=())
            else:
                block = block._replace(aliases=(*block.aliases, *pairs))
        result.append(block)
    return result


def _record_region(grid: Grid, entries: Sequence[_Entry], context: ReadContext) -> None:
    box = grid.get_box(entries[0].row, entries[0].first_column, entries[-1].row, entries[0].last_column)
    if not any(region.grid is grid and region.box.overlaps(box) for region in context.regions[-200:]):
        context.regions.append(
            Region(grid, box, "legend", evidence=["defines the codes of a matrix's items"])
        )


def _find_runs(grid: Grid) -> Iterator[list[_Entry]]:
    """Yield the entries that follow one another down the same columns."""
    runs: dict[tuple[int, int], list[_Entry]] = {}
    for entry in _find_entries(grid):
        run = runs.setdefault((entry.first_column, entry.last_column), [])
        if run and (entry.row > run[-1].row + _MAX_ROW_GAP or entry.code == run[0].code):
            yield run.copy()
            run.clear()
        run.append(entry)
    yield from runs.values()


def _find_entries(grid: Grid) -> Iterator[_Entry]:
    tokens = {token for column in grid.columns for token in column.tokens}
    codes = set(filter(_CODE.fullmatch, tokens))
    names = {
        token
        for token in tokens
        if len(token) > 1
        and (is_label(token) or _YEAR.fullmatch(token))
        and (token.isalpha() or token not in codes)
    }
    definitions = {token: matches for token in names if (matches := _DEFINITION.findall(token))}
    for row, cells in enumerate(grid.rows):
        previous_column, previous = -_MAX_NAME_OFFSET - 1, ""
        for column, text in enumerate(cells):
            if not text or text in ("=", ":", "-", "–"):
                continue
            for code, name in definitions.get(text, ()):
                yield _Entry(code, name.strip(" .)"), row, column, column)
            if column - previous_column <= _MAX_NAME_OFFSET:
                if previous in codes and text in names:
                    yield _Entry(previous, text, row, previous_column, column)
                elif previous in names and text in codes and not text.isdecimal() and is_label(text):
                    yield _Entry(text, previous, row, previous_column, column)
            previous_column, previous = column, text
