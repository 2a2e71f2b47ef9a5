"""Deciding which tables count in a file that also has matrices, or surer tables."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ahpkit.formatting import format_list
from ahpkit.io.cells.numbers import is_on_scale
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.layouts.base import JudgmentBlock, Score
from ahpkit.io.layouts.engine import Reading
from ahpkit.io.layouts.matrix_region import MatrixRegion, fill_mirrors
from ahpkit.io.regions import Region
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.matrix.validation import get_default_items
from ahpkit.messages import Message, Option
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Study

_MAX_DISPLAYED_ITEMS = 5
_LOG_TOLERANCE = 0.11  # Allows 0.3 for 1/3.


def get_min_score(region: Region, matrices: Sequence[MatrixRegion]) -> int:
    """Return the score from which a table is trusted. The working around `matrices` often resembles a table."""
    boxes = [matrix.region.box for matrix in matrices if matrix.region and matrix.region.grid is region.grid]
    return (
        Score.SIGNATURE
        if any(map(region.box.overlaps, boxes))
        else Score.ARITHMETIC
        if boxes
        else Score.LIKELY
    )


def is_declared(region: Region | None) -> bool:
    return region is not None and region.override.role == "judgments"


def has_values(matrix: MatrixRegion) -> bool:
    return matrix.panel is not None or bool((np.abs(matrix.numbers - 1) > 0).any())


def _list_comparisons(reading: Reading) -> list[tuple[frozenset[str], int]]:
    """Return the item keys and the number of distinct pairs of each comparison in a table."""
    content = reading.parsed[0] if reading.parsed else []
    if isinstance(content, Study):
        parts = [
            (entry.items, entry.panel.row_index, entry.panel.column_index) for entry in content.comparisons
        ]
    else:
        parts = [
            (block.items, block.first[~np.isnan(block.value)], block.second[~np.isnan(block.value)])
            for block in content
        ]
    return [
        (
            frozenset(map(normalize_name, items)),
            len(np.unique(np.minimum(first, second).astype(int) * len(items) + np.maximum(first, second))),
        )
        for items, first, second in parts
    ]


def drop_guessed_tables(
    tables: list[Reading], matrices: list[MatrixRegion], context: ReadContext
) -> list[Reading]:
    """Leave out a guessed table beside surer judgments, unless it has every pair of three or more items."""
    settled_grids = {table.region.grid for table in tables if table.score >= Score.LIKELY}
    matrices = list(filter(has_values, matrices))
    retained = []
    for table in tables:
        is_sure = table.score >= get_min_score(table.region, matrices) or is_declared(table.region)
        if not is_sure and (matrices or table.region.grid in settled_grids):
            sizes = [(len(keys), pair_count) for keys, pair_count in _list_comparisons(table)]
            is_complete = all(pair_count == count_pairs(n) for n, pair_count in sizes) and any(
                n > 2 for n, _ in sizes
            )
            if not (is_complete and (_count_respondents(table) > 1 or _is_mostly_graded(table))):
                reason = "a table that resembles a list of pairs, beside other judgments"
                context.skip_region(table.region, "skipped", "guessed_table_skipped", reason)
                continue
        retained.append(table)
    return retained


def _is_mostly_graded(table: Reading) -> bool:
    content = table.parsed[0] if table.parsed else []
    parts = [entry.panel for entry in content.comparisons] if isinstance(content, Study) else content
    values = np.concatenate([part.value for part in parts])
    return bool(2 * np.count_nonzero(is_on_scale(values)) > np.count_nonzero(~np.isnan(values)))


def _count_respondents(table: Reading) -> int:
    content = table.parsed[0] if table.parsed else []
    return len(content.respondents if isinstance(content, Study) else {block.respondent for block in content})


def resolve_mixed_layouts(
    tables: list[Reading], matrices: list[MatrixRegion], context: ReadContext
) -> tuple[list[Reading], list[MatrixRegion]]:
    """Decide between a file's tables and its matrices, where one was made from the other."""
    item_sets = {matrix: frozenset(map(normalize_name, matrix.items)) for matrix in matrices}
    matrix_counts = Counter(keys for matrix, keys in item_sets.items() if has_values(matrix))
    table_items = {table.region: [keys for keys, _ in _list_comparisons(table)] for table in tables}
    table_counts = Counter(keys for entries in table_items.values() for keys in entries)
    retained_tables, source_keys = [], set[str]()
    for table in tables:
        # One respondent's questionnaire restates the matrices, whose direction is certain.
        is_restated = all(matrix_counts[keys] >= table_counts[keys] for keys in table_items[table.region])
        if not (is_restated and _count_respondents(table) == 1 and not is_declared(table.region)):
            retained_tables.append(table)
            source_keys.update(*table_items[table.region])
        elif _restates_matrices(table, item_sets):
            reason = "a list of the pairs that the matrices hold"
            context.skip_region(table.region, "derived", "restated_pairs_skipped", reason)
        else:
            retained_tables.append(table)
    survey_grids = {table.region.grid for table in retained_tables if _count_respondents(table) > 1}
    retained = []
    for matrix, keys in item_sets.items():
        is_scratch = matrix.grid.sheet in {grid.sheet for grid in survey_grids}
        is_scratch &= source_keys.isdisjoint(
            map(normalize_name, matrix.titles)
        )  # It is under a survey's item.
        is_scratch |= bool(source_keys) and matrix.items == get_default_items(len(keys))
        if (keys <= source_keys or is_scratch) and not is_declared(matrix.region):
            if matrix.region:
                matrix.region.exclude("derived", "working beside a table of judgments")
            text = t"Skipped as working: a matrix beside the table of judgments. {Option('matrix')} reads it instead."
            context.add_note("derived_matrices_skipped", text, matrix.location)
        else:
            retained.append(matrix)
    if survey_grids and not all(is_declared(matrix.region) for matrix in retained):
        raise _build_layout_question(retained_tables, retained, context)
    return retained_tables, retained


def _restates_matrices(table: Reading, item_sets: Mapping[MatrixRegion, frozenset[str]]) -> bool:
    """Tell whether each block of `table` has mostly the strengths of a matrix of its items, in either direction."""

    def is_restated(block: JudgmentBlock, matrix: MatrixRegion) -> bool:
        keys = list(map(normalize_name, matrix.items))
        order = np.array([keys.index(normalize_name(item)) for item in block.items])
        ratios = fill_mirrors(np.abs(matrix.numbers))[order[block.first], order[block.second]]
        errors = np.abs(np.abs(np.log(ratios)) - np.abs(np.log(block.value)))
        return bool(2 * np.count_nonzero(errors > _LOG_TOLERANCE) < np.count_nonzero(~np.isnan(errors)))

    content = table.parsed[0] if table.parsed else []
    return isinstance(content, Study) or all(
        any(
            matrix.panel is not None or is_restated(block, matrix)
            for matrix, keys in item_sets.items()
            if keys == block.item_keys
        )
        for block in content
    )


def _build_layout_question(
    tables: list[Reading], matrices: list[MatrixRegion], context: ReadContext
) -> ReadingQuestion:
    meanings = {
        matrix.grid.sheet: f"matrices: {format_list(matrix.items, _MAX_DISPLAYED_ITEMS)}"
        for matrix in matrices[::-1]
    }
    for table in tables:
        meanings[table.region.sheet] = (
            f"{table.parsed[1] if table.parsed else ''}: {_count_respondents(table):,} respondents"
        )
    regions = {matrix.region.key: {"role": "judgments"} for matrix in matrices if matrix.region}
    problem = Message(
        "several_layouts",
        t"{tables[0].region.file} holds a survey's table, and matrices of other items, which may be its working. "
        t"Choose a sheet. To read both, use the mapping.",
    )
    choices = [Choice(sheet, meaning) for sheet, meaning in meanings.items()][::-1]
    return ReadingQuestion(problem, "sheet", choices, context.mapping.build_template(regions=regions))
