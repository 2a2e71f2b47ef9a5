"""The best-worst layout: it proposes tables and forms, and reads the forms."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.io.best_worst_labels import (
    has_both_vector_labels,
    mentions_worst,
    parse_choice_label,
)
from ahpkit.io.cells.judgment_cells import quote_cell
from ahpkit.io.cells.numbers import is_text
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import JudgmentBlock, Layout, Parsed, RegionProposal, Score
from ahpkit.io.layouts.fuzzy_columns import join_component_columns
from ahpkit.io.sources.grid import Grid
from ahpkit.messages import Option
from ahpkit.study.names import normalize_name, normalize_name_set
from ahpkit.study.study import DEFAULT_COMPARISON, Comparison
lazy from ahpkit.io.cells.best_worst_ratings import FUZZY_BEST_WORST_REFUSAL, read_best_worst_panel
lazy from ahpkit.io.layouts.best_worst_form_search import Form, RatingLine, find_forms, get_cell_text
lazy from ahpkit.io.layouts.best_worst_table_search import RatingTable, find_rating_table
lazy from ahpkit.io.layouts.best_worst_tables import build_block, read_rating_table

_SCORE = (
    Score.SIGNATURE - 2
)  # Below ahpkit's own files, and above a matrix, which two rows of ratings can resemble.
_EVIDENCE = "the labels of both best-worst vectors"
_SOLVER_LABEL = "Ksi*"  # The rest of such a sheet is the results and constraints of Excel's Solver.
_MAX_FORM_CELLS = 200_000
_MAX_SAMPLED_TOKENS = 200
_MAX_TITLES = 3


class _Table(NamedTuple):
    """A table of ratings, and the sheet that it is a part of."""

    grid: Grid
    ratings: RatingTable


def _detect_best_worst(grid: Grid, context: ReadContext) -> Iterator[RegionProposal[Any]]:
    heads = ("\n".join(map(str, column.tokens[:_MAX_SAMPLED_TOKENS])) for column in grid.columns)
    if not any(map(mentions_worst, heads)):
        return
    if (joined := join_component_columns(grid)) and has_both_vector_labels(joined[0].head):
        refusal = AhpError(f"{joined[0].locate_columns(joined[1][:1])}: {FUZZY_BEST_WORST_REFUSAL}")
        yield RegionProposal(grid.box, _SCORE, _EVIDENCE, refusal)
    elif table := find_rating_table(grid, context):
        remainder = grid
        while table:
            bottom = int(table.table.body.row_numbers[-1])
            box = remainder.box._replace(bottom=bottom)
            yield RegionProposal(box, _SCORE, f"{_EVIDENCE}, {table.description}", _Table(grid, table))
            remainder = grid.take(np.flatnonzero(grid.row_numbers > bottom))
            table = find_rating_table(remainder, context) if remainder.height > 2 else None
    elif grid.height * len(grid.columns) <= _MAX_FORM_CELLS:
        forms = list(find_forms(grid))
        is_solver_sheet = len(forms) == 1 and any(_SOLVER_LABEL in column.tokens for column in grid.columns)
        for form in forms:
            cells = [cell for vector in form.vectors for cell in (vector.label_cell, *vector.cells)]
            rows, columns = zip(*cells, strict=True)
            box = grid.get_box(min(rows), min(columns), max(rows), max(columns))
            yield RegionProposal(grid.box if is_solver_sheet else box, _SCORE, _EVIDENCE, form)


def _parse_best_worst(content: _Table | Form | AhpError, context: ReadContext) -> Parsed:
    if isinstance(content, AhpError):
        raise content
    if isinstance(content, _Table):
        return read_rating_table(content.ratings, content.grid, context)
    grid = content.grid
    if normalize_name(grid.sheet) == "example" and context.options.sheet is None:
        text = t"Skipped: the example of a best-worst form. {Option('sheet')} reads it."
        context.add_note("example_sheet_skipped", text, grid.format_location())
        return [], "a best-worst form"
    return _read_form(content, context)


def _read_form(form: Form, context: ReadContext) -> Parsed:
    grid, vectors, _ = form
    keys = [list(map(normalize_name, vector.items)) for vector in vectors]
    for vector, own_keys, other_keys in zip(vectors, keys, keys[::-1], strict=True):
        for line in vector.lines:
            for index, (key, cell) in enumerate(zip(own_keys, line.cells, strict=True)):
                if get_cell_text(grid, *cell) and (key not in other_keys or key in own_keys[:index]):
                    raise AhpError(
                        f"{grid.locate_cell(*cell)}: {quote_cell(vector.items[index])} is not rated once in each "
                        "best-worst vector. List the same items in both."
                    )
    line_pairs = _pair_lines(form, keys[0])
    return [
        _read_lines(form, lines, keys, context)._replace(respondent=respondent)
        for respondent, lines in line_pairs.items()
    ], "a best-worst form"


def _pair_lines(form: Form, item_keys: Sequence[str]) -> dict[str | None, tuple[RatingLine, RatingLine]]:
    """Return each respondent's two lines: by ID if both vectors give IDs, and otherwise in order."""
    first, second = form.vectors
    if len(first.lines) == len(second.lines) == 1:
        return {None: (first.lines[0], second.lines[0])}
    id_lists = []
    for vector in form.vectors:
        ids = [
            next((label for label in line.labels if normalize_name(label) not in item_keys), "")
            for line in vector.lines
        ]
        id_lists.append(ids if all(ids) and len(normalize_name_set(ids)) == len(ids) else [])
    has_different_ids = all(id_lists) and len(set(map(normalize_name_set, id_lists))) > 1
    if has_different_ids or len(first.lines) != len(second.lines):
        raise AhpError(
            f"{form.grid.locate_cell(*second.label_cell)}: the two best-worst vectors have different respondents "
            f"({len(first.lines)} and {len(second.lines)}). Give each respondent both, under the same ID."
        )
    ids = id_lists[0] or id_lists[1] or [str(number + 1) for number in range(len(first.lines))]
    second_lines = dict(zip(map(normalize_name, id_lists[1] or ids), second.lines, strict=True))
    return {
        name: (line, second_lines[normalize_name(name)]) for name, line in zip(ids, first.lines, strict=True)
    }


def _read_lines(
    form: Form, lines: Sequence[RatingLine], keys: Sequence[Sequence[str]], context: ReadContext
) -> JudgmentBlock:
    """Read one respondent's two lines, whose items have the normalized names `keys`."""
    grid, (first, second), top = form
    shared_keys = [key for key in dict.fromkeys(keys[0]) if key in keys[1]]
    items = [first.items[keys[0].index(key)] for key in shared_keys]
    cells = [
        [line.cells[own.index(key)] for key in shared_keys] for line, own in zip(lines, keys, strict=True)
    ]
    texts = np.array([[[get_cell_text(grid, *cell) for cell in line] for line in cells]], object)
    above = grid.rows[top : min(first.label_cell[0], second.label_cell[0])]
    choices = np.array([_find_choices(above if len(first.lines) == 1 else [], lines, shared_keys)], object)

    def locate(_respondent: int, vector: int, item: int | None) -> str:
        if item is None and len(first.lines) == 1:
            return grid.locate_cell(*form.vectors[vector].label_cell)
        return grid.locate_cell(*cells[vector][item or 0])

    panel = read_best_worst_panel(texts, items, choices, locate, context)
    lone_texts = [filled[0] for row in above[::-1] if len(filled := list(filter(None, row))) == 1]
    if above and first.label_cell[0] == second.label_cell[0]:  # Forms side by side each have a title.
        lone_texts.insert(0, above[-1][first.label_cell[1]])
    titles = [
        text for text in dict.fromkeys(lone_texts) if is_text(text) and parse_choice_label(text) is None
    ]
    comparison = Comparison(DEFAULT_COMPARISON, tuple(items), panel, np.zeros(1, np.intp))
    return build_block(grid, grid.get_address(*first.label_cell), comparison, ("", *titles[:_MAX_TITLES]))


def _find_choices(
    rows: Sequence[Sequence[str]], lines: Sequence[RatingLine], keys: Sequence[str]
) -> list[str]:
    """Return the best and the worst item as `rows` select them, else as `lines` name them, else ""."""
    choices = [next((label for label in line.labels if normalize_name(label) in keys), "") for line in lines]
    for row in rows:
        texts = list(filter(None, row))
        for label, name in pairwise(texts):
            if (index := parse_choice_label(label)) is not None and parse_choice_label(name) is None:
                choices[index] = name if normalize_name(name) in keys or len(texts) == 2 else choices[index]
    return choices


BEST_WORST_LAYOUTS: dict[str, Layout[Any]] = {
    "best-worst": Layout(_detect_best_worst, _parse_best_worst, _SCORE)
}
