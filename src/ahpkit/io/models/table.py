"""The table of a model file: a row for each alternative, and a column for each measure or rating."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from ahpkit.errors import AhpError
from ahpkit.io.cells.numbers import is_missing
from ahpkit.io.keywords import SUMMARY_LABEL, normalize_label
from ahpkit.io.models.number_parsing import detect_decimal_mark, parse_quantity
from ahpkit.io.models.study_builder import ModelFile
from ahpkit.io.sources.csv import read_text_grid
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.io.sources.loading import load_file, resolve_model_path
from ahpkit.io.sources.workbook import is_workbook, read_workbook_grids
from ahpkit.study.names import NameIndex, normalize_name_set
from ahpkit.study.study import InputFile

_ROW_NUMBER_HEADING = re.compile(r"#|№|(?:s[lr]?\W*)?n[or°º]?\.?|s/n|row|number", re.IGNORECASE)


def _load_grids(file: ModelFile, source: str) -> tuple[list[Grid], tuple[InputFile, ...]]:
    """Return the grids of `source`, which is inline CSV or a relative path, and the file that was opened."""
    if "\n" in source.strip():
        return [read_text_grid(f"the table in {file.name}", source.encode(), "utf-8")], ()
    if file.directory is None:
        name = PureWindowsPath(source.strip()).name
        table = next((other for other in file.companions if other.name.casefold() == name.casefold()), None)
        if table is None:
            raise AhpError(
                f"a model that is not a file on disk cannot open {source!r}. Give the table together with the "
                "model, or embed it: `ahpkit convert` does so when it writes a .yaml file."
            )
    else:
        table = load_file(resolve_model_path(file.directory, source, f"the table {source!r}").absolute())
    input_files = (replace(table.to_input_file(), indirect=True),)
    if is_workbook(table.data):
        return read_workbook_grids(table.name, table.data)[0], input_files
    return [read_text_grid(table.name, table.data, file.encoding)], input_files


def _is_row_number_column(heading: str, column: GridColumn, next_column: GridColumn) -> bool:
    """Tell whether `column` numbers the rows. pandas and R give it no heading; under one, names must follow."""
    if not "".join(column.tokens).isdecimal():
        return False
    names = next_column.to_list()
    return not heading or bool(
        _ROW_NUMBER_HEADING.fullmatch(heading) and all(names) and len(set(names)) == len(names)
    )


class AlternativesTable:
    """A table with the columns `headings`. The first other column holds the alternatives' names."""

    def __init__(self, file: ModelFile, source: str, headings: Sequence[str]) -> None:
        grids, self.files = _load_grids(file, source)
        keys = normalize_name_set(headings)
        # The header is the row with the most `headings`, so a title row above it is skipped.
        candidates = [(grid, index, cells) for grid in grids for index, cells in enumerate(grid.head)]
        if not candidates:
            raise AhpError("the table is empty. Give it a header, and a row for each alternative.")
        grid, header_row, header = max(candidates, key=lambda row: len(keys & normalize_name_set(row[2])))
        self._header, self.location = header, grid.format_location()
        first_cells = {cells[0] for cells in grid.head if cells}
        if len(keys & normalize_name_set(first_cells)) > max(len(keys & normalize_name_set(header)), 1):
            raise AhpError(
                f"{self.location} has a row for each criterion. Transpose it, to a row for each alternative."
            )
        if header_row + 1 == grid.height:
            raise AhpError(f"{self.location} has no rows under its header. Give one for each alternative.")
        self._grid = grid = grid.take(slice(header_row + 1, None))
        unused = [
            index
            for index, heading in enumerate(header)
            if keys.isdisjoint(normalize_name_set([heading])) and grid.columns[index].filled.any()
        ]
        if len(unused) > 1 and _is_row_number_column(
            header[unused[0]], *(grid.columns[index] for index in unused[:2])
        ):
            del unused[0]
        if not unused:
            raise AhpError(f"{self.location} has no column of names. Put the alternatives' names first.")
        self._name_column = unused[0]
        self.unused_headings = [header[index] or grid.get_column_letters(index) for index in unused[1:]]
        self.alternatives = grid.columns[self._name_column].to_list()
        if "" in self.alternatives:
            cell = grid.locate_cell(self.alternatives.index(""), self._name_column)
            raise AhpError(f"{cell} is empty. Name the alternative.")
        if self.files and SUMMARY_LABEL.fullmatch(normalize_label(last_name := self.alternatives[-1])):
            raise AhpError(
                f"{self.locate_cell(last_name, None)}: the last row, {last_name!r}, looks like a summary. "
                "Delete it or, if it is an alternative, move it up."
            )

    def _find_column(self, heading: str) -> int:
        headings = NameIndex(filter(None, self._header))
        if (match := headings.find(heading)) is None:
            remedy = "To read a column with another heading, give that as 'column:' in the entry."
            raise AhpError(
                f"{self.location} has no column {heading!r}. {headings.suggest_name(heading)} {remedy}"
            )
        if self._header.count(match) > 1:
            raise AhpError(f"{self.location} has two columns {match!r}. Rename or remove one.")
        return self._header.index(match)

    def get_texts(self, heading: str) -> list[str]:
        return self._grid.columns[self._find_column(heading)].to_list()

    def parse_numbers(self, heading: str) -> list[float]:
        """Return the column's numbers, with NaN for a blank cell."""
        index = self._find_column(heading)
        column = self._grid.columns[index]
        # In a semicolon-separated file, a point may be a thousands separator.
        tokens = [token for token in column.tokens if not is_missing(token)]
        decimal_mark = detect_decimal_mark(tokens, None if self._grid.separator == ";" else ".")

        def parse_cell(text: str) -> float:
            try:
                return math.nan if is_missing(text) else parse_quantity(text, decimal_mark)
            except AhpError as error:
                cell = self._grid.locate_cell(column.to_list().index(text), index)
                raise AhpError(t"{cell}: {error.message}") from None

        return column.map_tokens(parse_cell, float).tolist()

    def has_percentages(self, heading: str) -> bool:
        return any("%" in token for token in self._grid.columns[self._find_column(heading)].tokens)

    def get_address(self, alternative: str, heading: str) -> str:
        return self._grid.get_address(self.alternatives.index(alternative), self._find_column(heading))

    def locate_cell(self, alternative: str, heading: str | None) -> str | None:
        """Return the location of the last cell of `alternative` under `heading`, by default among the names."""
        rows = [row for row, name in enumerate(self.alternatives) if name == alternative]
        column = self._name_column if heading is None else self._find_column(heading)
        return self._grid.locate_cell(rows[-1], column) if rows else None
