"""Tables of pairs whose judgments are fuzzy or best-worst. The crisp layouts find and read their middle values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.io.best_worst_labels import ROLE_LABELS, VECTOR_HEADER, has_both_vector_labels
from ahpkit.io.cells.fuzzy_numbers import FuzzyCellParser, get_fuzzy_answers
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import Layout, Parsed, RegionProposal, Score
from ahpkit.io.layouts.column_roles import holds_responses
from ahpkit.io.layouts.fuzzy_columns import LOWER, MIDDLE, UPPER, join_component_columns
from ahpkit.io.layouts.fuzzy_matrices import FUZZY_MATRIX_LAYOUTS
from ahpkit.io.layouts.item_columns import VALUE, PairColumns
from ahpkit.io.layouts.long import PairRows, read_pair_rows
from ahpkit.io.layouts.pair_columns import WideTable
from ahpkit.io.layouts.table_layouts import TABLE_LAYOUTS
from ahpkit.io.native_format import LONG_HEADER
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.io.table import InputTable
from ahpkit.matrix.panel import Panel
from ahpkit.study.study import Study
lazy from ahpkit.io.cells.best_worst_ratings import FUZZY_BEST_WORST_REFUSAL
lazy from ahpkit.matrix.best_worst_judgments import find_role_conflicts
lazy from ahpkit.matrix.fuzzy_judgments import FuzzyCells, build_reciprocal_bounds

_FUZZY_HEADER = re.compile("fuzz|tfn|triang")
_RECIPROCAL_HEADER = re.compile("recip|recíp|invers")
_ROLES_BY_LABEL = frozendict({label: role for role, label in ROLE_LABELS.items()})
_CRISP_LAYOUTS = (
    "mapped table",
    "wide table",
    "long table",
    "pair list",
    "choice table",
    "long table by content",
)


class _FuzzyTable(NamedTuple):
    """A crisp layout with its payload, and the columns of that table that hold fuzzy numbers."""

    layout: Layout[Any]
    table: WideTable | PairColumns
    grid: Grid
    columns: Sequence[int]
    roles_column: int | None = None


def _detect_fuzzy_tables(grid: Grid, context: ReadContext) -> Iterator[RegionProposal[_FuzzyTable]]:
    parser, box = FuzzyCellParser(context), grid.box
    if joined := join_component_columns(grid):
        grid = joined[0]
    roles_column = grid.head[0].index(VECTOR_HEADER) if VECTOR_HEADER in grid.head[0] else None
    if not (
        joined or context.mapping.bounds or roles_column or any(map(parser.is_fuzzy_column, grid.columns))
    ):
        return
    if roles_column is None and has_both_vector_labels(grid.head):
        return
    for layout, proposal in sorted(_detect_crisp_tables(grid, context), key=lambda entry: -entry[1].score):
        table = proposal.payload[0]
        if isinstance(table, PairColumns) and (
            parser.is_fuzzy_column(table.a) or parser.is_fuzzy_column(table.b)
        ):
            continue  # The columns of a malformed fuzzy matrix, not items.
        columns = _find_fuzzy_columns(table, parser, context)
        is_best_worst = roles_column is not None and isinstance(table, PairColumns)
        if columns or is_best_worst or context.mapping.bounds:
            payload = _FuzzyTable(layout, table, proposal.payload[1], columns, roles_column)
            score = min(max(proposal.score + 1, Score.SIGNATURE if columns else 0), Score.MAPPED)
            own_box = proposal.box._replace(top=box.top, right=box.right) if joined else proposal.box
            yield RegionProposal(own_box, score, proposal.evidence, payload)


def _detect_crisp_tables(
    grid: Grid, context: ReadContext
) -> Iterator[tuple[Layout[Any], RegionProposal[Any]]]:
    if grid.head[0][: len(LONG_HEADER)] == LONG_HEADER:
        pairs = PairColumns.from_indices(InputTable.from_header_row(grid, 0), *map(LONG_HEADER.index, "ab"))
        yield (
            TABLE_LAYOUTS["long table"],
            RegionProposal(grid.box, Score.SIGNATURE, "the wording that ahpkit writes", (pairs, grid)),
        )
        return
    is_mapped = bool(context.mapping.pairs) or {"a", "b"} <= context.mapping.columns.keys()
    for name in _CRISP_LAYOUTS[:1] if is_mapped else _CRISP_LAYOUTS[1:]:
        yield from ((TABLE_LAYOUTS[name], proposal) for proposal in TABLE_LAYOUTS[name].detect(grid, context))


def _find_fuzzy_columns(
    table: WideTable | PairColumns, parser: FuzzyCellParser, context: ReadContext
) -> list[int]:
    """Return a wide table's columns of judgments that have fuzzy numbers, or a long table's."""
    body = table.table
    if isinstance(table, WideTable):
        return [column for column in table.used_columns if parser.is_fuzzy_column(body[column])]
    others = [column for column in range(body.width) if column not in table.used]
    columns = [column for column in others if VALUE.fullmatch(body.labels[column])]
    if name := context.mapping.columns.get("value"):
        columns = [body.require_column(name)]
    elif any(holds_responses(body[column]) for column in columns):
        # Beside crisp judgments, a list such as 1,2,3 is a multiple-choice attribute unless its header says otherwise.
        columns += [column for column in others if _FUZZY_HEADER.search(body.labels[column])]
    elif not any(parser.is_fuzzy_column(body[column]) for column in columns):
        # Each of several columns is a respondent's or a comparison's, unless it restates another.
        columns = [
            column
            for column in others
            if column > max(table.used) and not _RECIPROCAL_HEADER.search(body.labels[column])
        ]
        return [column for column in columns if parser.is_fuzzy_column(body[column])]
    return [column for column in columns if parser.is_fuzzy_column(body[column])][:1]


def _read_column(table: InputTable, column: int, context: ReadContext) -> Floats:
    """Return the triangular number of each token of `column`."""
    cells = table[column]
    tokens = ["" if token == table.header[column] else token for token in cells.tokens]
    return FuzzyCellParser(context).read_numbers(
        tokens, lambda code: table.body.locate_cell(cells.first_rows[code], column)
    )


def _replace_columns(table: InputTable, values: dict[int, Floats | None]) -> InputTable:
    """Return `table` with a number for each token of some columns. None empties a column."""
    columns = list(table.body.columns)
    for index, numbers in values.items():
        texts = (
            [""] * len(columns[index].tokens)
            if numbers is None
            else ["" if np.isnan(x) else repr(x) for x in numbers.tolist()]
        )
        columns[index] = GridColumn(texts, columns[index].codes)
    return replace(table, body=replace(table.body, columns=columns))


def _parse_fuzzy_table(payload: _FuzzyTable, context: ReadContext) -> Parsed | None:
    if not isinstance(pairs := payload.table, PairColumns) or (
        len(payload.columns) != 1 and payload.roles_column is None
    ):
        return _read_components(payload, context)
    table, mapped = pairs.table, dict(context.mapping.columns)
    replacements, numbers = dict[int, Floats | None](), None
    for column in payload.columns:
        token_numbers = _read_column(table, column, context)
        numbers, replacements[column] = token_numbers[table[column].codes], token_numbers[:, 1]
        mapped["value"] = table.get_column_reference(column)
        if (
            token_numbers[:, 1] < 1
        ).any():  # They are first over second already, whatever a winner column says.
            mapped.setdefault("a", table.get_column_reference(pairs.used[0]))
    if payload.roles_column is not None:
        replacements[payload.roles_column] = None
    mapping = replace(context.mapping, columns=mapped, answers={}, strengths={})
    crisp_context = replace(context.replace_options(codes="ratios", negative=None), mapping=mapping)
    build_panel = partial(_build_long_panel, payload=payload, numbers=numbers, context=context)
    parsed = read_pair_rows(
        pairs._replace(table=_replace_columns(table, replacements)), crisp_context, build_panel
    )
    return parsed and (
        parsed[0],
        f"one row for each pair, {'fuzzy numbers' if payload.columns else 'best-worst ratings'}",
    )


def _build_long_panel(
    rows: PairRows, payload: _FuzzyTable, numbers: Floats | None, context: ReadContext
) -> Panel:
    """Return one comparison's panel, which is crisp unless one of its rows has a fuzzy number or a vector."""
    table, parser = payload.table.table, FuzzyCellParser(context)
    indices = table.body.row_numbers.searchsorted(rows.row_numbers)
    is_fuzzy = any(
        parser.parse(text) for column in payload.columns for text in table[column].take(indices).tokens
    )
    if (
        payload.roles_column is not None
        and (labels := table[payload.roles_column].take(indices)).filled.any()
    ):
        roles = labels.map_tokens(lambda label: _ROLES_BY_LABEL.get(label.casefold(), 0), np.int8)
        if is_fuzzy:
            raise AhpError(f"{table.body.locate_columns(payload.columns)}: {FUZZY_BEST_WORST_REFUSAL}")
        if (
            is_conflicting := find_role_conflicts(rows.respondent_index, rows.first, rows.second, roles)
        ).any():
            raise AhpError(
                f"{table.body.locate_cell(indices[is_conflicting.argmax()], payload.roles_column)}: each row of a "
                f"best-worst comparison says {format_list(_ROLES_BY_LABEL, quote=True, conjunction='or')} here. A "
                "respondent's one best item is in the column a, and their one worst item in the column b."
            )
        return Panel.from_judgments(*rows[:-1], roles=roles)
    if numbers is None or not is_fuzzy:
        return Panel.from_judgments(*rows[:-1])
    # A winner column may have inverted a row, or made it a tie.
    ratios, numbers = rows.ratios[:, None], numbers[indices]
    is_as_given = np.isclose(ratios, numbers[:, 1:2]) | (rows.first == rows.second)[:, None]
    is_inverted = np.isclose(ratios * numbers[:, 1:2], 1)
    numbers = np.where(
        is_as_given, numbers, np.where(is_inverted, 1 / np.where(is_inverted, numbers[:, ::-1], 1), ratios)
    )
    is_answered = ~np.isnan(numbers[:, 1])
    cells = FuzzyCells(rows.respondent_index, rows.first, rows.second, numbers).take(is_answered)
    context.notes += cells.validate(
        rows.item_count, lambda index: table.body.locate_cell(indices[is_answered][index], payload.columns[0])
    )
    return cells.to_panel(rows.item_count, rows.respondent_count)


def _read_components(payload: _FuzzyTable, context: ReadContext) -> Parsed | None:
    """Read the table once for each component, with the crisp layout, which finds the same judgments each time."""
    table, mapping = payload.table.table, context.mapping
    columns = payload.columns
    if columns and isinstance(payload.table, WideTable):
        columns = payload.table.used_columns
    numbers = {column: _read_column(table, column, context) for column in columns}
    for column, token_numbers in numbers.items():
        _validate_tokens(table, column, token_numbers, context)
    answers, readings = get_fuzzy_answers(mapping), []
    for component in (MIDDLE, LOWER, UPPER):
        component_mapping = replace(
            mapping,
            answers={}
            if numbers
            else mapping.answers | {key: number[component] for key, number in answers.items()},
            strengths={
                key: (mapping.bounds[key][0], value, mapping.bounds[key][1])[component]
                if key in mapping.bounds
                else value
                for key, value in mapping.strengths.items()
            },
        )
        component_context = context.replace_options(codes="ratios", negative=None) if numbers else context
        notes = context.notes if component == MIDDLE else []
        component_table = _replace_columns(
            table, {column: values[:, component] for column, values in numbers.items()}
        )
        readings.append(
            payload.layout.parse(
                (payload.table._replace(table=component_table), payload.grid),
                replace(component_context, mapping=component_mapping, notes=notes),
            )
        )
    middle, lower, upper = readings
    if not (middle and lower and upper):
        return None
    description = f"{middle[1].removesuffix(', ratios')}, fuzzy numbers"
    if isinstance(study := middle[0], Study):
        assert isinstance(lower[0], Study) and isinstance(upper[0], Study)
        comparisons = []
        for parts in zip(study.comparisons, lower[0].comparisons, upper[0].comparisons, strict=True):
            panel = replace(parts[0].panel, bounds=_build_bounds(parts[1].panel.value, parts[2].panel.value))
            comparisons.append(replace(parts[0], panel=panel))
        return replace(study, comparisons=tuple(comparisons)), description
    assert isinstance(lower[0], list) and isinstance(upper[0], list)
    blocks = zip(study, lower[0], upper[0], strict=True)
    return [
        block._replace(bounds=_build_bounds(low.value, high.value)) for block, low, high in blocks
    ], description


def _build_bounds(first: Floats, second: Floats) -> Floats:
    """Return `Panel.bounds` for the readings of both bounds, which an inverted judgment has in reverse order."""
    return build_reciprocal_bounds(np.sort(np.column_stack([first, second])))


def _validate_tokens(table: InputTable, column: int, numbers: Floats, context: ReadContext) -> None:
    codes = np.flatnonzero(~np.isnan(numbers[:, 1]))
    cells = FuzzyCells(codes, np.zeros_like(codes), np.ones_like(codes), numbers[codes])
    context.notes += cells.validate(
        2, lambda index: table.body.locate_cell(table[column].first_rows[codes[index]], column)
    )


FUZZY_LAYOUTS: dict[str, Layout[Any]] = {
    "fuzzy table": Layout(_detect_fuzzy_tables, _parse_fuzzy_table, Score.MAPPED),
    **FUZZY_MATRIX_LAYOUTS,
}
