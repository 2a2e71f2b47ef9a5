"""Joining a separate table of background answers to a study, by respondent ID."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.io.context import ReadContext
from ahpkit.io.options import ReadOptions
from ahpkit.io.respondent_columns import find_id_column, read_respondents
from ahpkit.io.sources.csv import detect_encoding, read_text_grid
from ahpkit.io.sources.dataframe import read_frame_grid
from ahpkit.io.sources.grid import Grid
from ahpkit.io.sources.loading import InMemoryFile, load_source
from ahpkit.io.sources.workbook import is_workbook, read_workbook_grids
from ahpkit.io.table import InputTable, find_header_row
from ahpkit.messages import Option
from ahpkit.study.names import normalize_name
from ahpkit.study.study import InputFile, Source, Study


class AttributeTable(NamedTuple):
    """The table, its file unless it is a DataFrame, and the options that name its columns."""

    table: InputTable
    files: tuple[InputFile, ...]
    options: ReadOptions


def load_attributes(options: ReadOptions) -> tuple[AttributeTable, ReadOptions]:
    """Load `options.attributes`. Also return `options` without those that name a header of that table."""
    source = load_source(options.attributes)
    grid = _load_grid(source, options.encoding)
    table = InputTable.from_header_row(grid, find_header_row(grid))
    headers = set(map(normalize_name, table.header))
    keep_columns = [name for name in options.keep_columns if normalize_name(name) in headers]
    has_weights = bool(options.weight_column) and normalize_name(options.weight_column or "") in headers
    table_options = ReadOptions(
        keep_columns=keep_columns, weight_column=options.weight_column if has_weights else None
    )
    other_options = replace(
        options,
        keep_columns=[name for name in options.keep_columns if name not in keep_columns],
        weight_column=None if has_weights else options.weight_column,
    )
    files = (replace(source.to_input_file(), indirect=True),) if isinstance(source, InMemoryFile) else ()
    return AttributeTable(table, files, table_options), other_options


def _load_grid(source: Any, encoding: str | None) -> Grid:
    if not isinstance(source, InMemoryFile):
        name, grids = "The table of attributes", [read_frame_grid("the table of attributes", source)]
    elif is_workbook(source.data):
        name, grids = source.name, read_workbook_grids(source.name, source.data)[0]
    else:
        name, data = source.name, source.data
        grids = [read_text_grid(name, data, encoding or detect_encoding(name, data))] if data else []
    if len(grids := [grid for grid in grids if grid.height > 1]) != 1:
        raise AhpError(
            f"{name} must hold one table, with a header and a row for each respondent, but has {len(grids)}."
        )
    return grids[0]


def join_attributes(
    study: Study, attributes: AttributeTable, original_ids: Sequence[str], by: str | None
) -> Study:
    """Return `study` with the attributes and weights of the table.

    `original_ids` are the IDs of the first respondents as the files give them, before any were replaced by numbers.
    """
    table, context = attributes.table, ReadContext(attributes.options, by=by)
    id_column, rows = _match_rows(table, [*original_ids, *study.respondents[len(original_ids) :]])
    is_matched = rows >= 0
    matched_rows, positions = np.unique(rows[is_matched], return_inverse=True)
    matched = replace(table, body=table.body.take(matched_rows))
    _, columns, weights = read_respondents(matched, None, np.arange(len(matched_rows)), [id_column], context)
    if missing_count := int(np.count_nonzero(~is_matched)):
        text = t"{format_count(missing_count, 'respondent')} without a row in the table of attributes."
        context.add_note("respondents_without_attributes", t"Found " + text, table.body.format_location())
    if (unused_rows := np.setdiff1d(np.flatnonzero(table[id_column].filled), matched_rows)).size:
        text = t"Skipped: attributes whose ID has no judgments ({format_count(len(unused_rows), 'row')})"
        context.add_note("attribute_rows_skipped", text, table.body.locate_rows(unused_rows))
    if weights is not None and (missing_count or study.respondent_weights is not None):
        problem = "some respondents have no row" if missing_count else "the judgments have weights too"
        raise AhpError(
            f"{table.body.format_location()} weights the respondents, but {problem}. Give each exactly one weight."
        )
    indices = np.full(len(rows), -1)
    indices[is_matched] = positions
    joined = dict(study.attributes)
    for name, values in columns.items():
        texts = np.array([*values, ""], object)[indices].tolist()
        joined[f"{name} (2)" if name in joined and list(joined[name]) != texts else name] = texts
    source = study.source or Source("a model")
    return replace(
        study,
        attributes=joined,
        respondent_weights=study.respondent_weights if weights is None else weights[positions],
        source=replace(
            source, files=(*source.files, *attributes.files), notes=(*source.notes, *context.notes)
        ),
    )


def _match_rows(table: InputTable, ids: Sequence[str]) -> tuple[int, np.ndarray]:
    """Return the ID column, and the row of each of `ids` in it or -1."""
    keys = list(map(normalize_name, ids))
    match_counts = [
        len(set(keys).intersection(map(normalize_name, table[column].tokens)))
        for column in range(table.width)
    ]
    # Numeric IDs can match ages or counts by chance, so they need a header that says so, or the first column.
    labelled = find_id_column(table, (), ReadContext())
    candidates = [labelled or 0] if all(key.isdecimal() for key in keys) else range(table.width)
    column = max(candidates, key=lambda column: (match_counts[column], column == labelled))
    if not match_counts[column]:
        raise AhpError(
            t"{table.body.format_location()}: no column holds the respondents' IDs. Add a column 'id' with them, or "
            t"select other IDs for the judgments with {Option('id_column')}."
        )
    rows_by_key: dict[str, int] = {}
    for row, key in enumerate(map(normalize_name, table[column].to_list())):
        if key and rows_by_key.setdefault(key, row) != row:
            location = table.body.locate_rows(np.array([rows_by_key[key], row]))
            raise AhpError(f"{location} have the same ID. Give each respondent one row.")
    return column, np.array([rows_by_key.get(key, -1) for key in keys])
