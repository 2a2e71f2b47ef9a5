"""Workbooks (xlsx, xls, ods) to grids."""

import io
import zipfile
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
lazy from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ahpkit.errors import AhpError
from ahpkit.io.sources.csv import build_non_table_error
from ahpkit.io.sources.grid import Grid, format_cell
from ahpkit.io.sources.workbook_limits import check_archive, check_xls

_ZIP_SIGNATURE, _OLE_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    """Detect a workbook by its signature, since exports often have the wrong suffix."""
    return data.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE))


def read_workbook_grids(name: str, data: bytes) -> tuple[list[Grid], list[Grid]]:
    """Return the visible and the hidden sheets."""
    visible: list[Grid] = []
    hidden: list[Grid] = []
    try:
        if data.startswith(_OLE_SIGNATURE):
            check_xls(name, data)
        if not _has_sheets(data):
            raise build_non_table_error(name, "an archive or a document, but no worksheet")
        formulas = check_archive(name, data) if data.startswith(_ZIP_SIGNATURE) else {}
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                worksheet = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                cells = worksheet.to_python(skip_empty_area=False)
                grid = _build_sheet_grid(name, sheet.name, cells, formulas.get(sheet.name, {}))
                (visible if sheet.visible == SheetVisibleEnum.Visible else hidden).append(grid)
    except AhpError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in the workbook library is not an Exception.
        # An xls or xlsx file with a password is an OLE container.
        remedy = "Remove its password if it has one" if data.startswith(_OLE_SIGNATURE) else "Copy it again"
        raise AhpError(
            f"Cannot read {name} as a workbook ({error}). {remedy}, or save it again as xlsx or CSV."
        ) from None
    return visible, hidden


def _has_sheets(data: bytes) -> bool:
    """Distinguish a workbook from other formats that use the same containers, such as .docx, .odt and .doc."""
    if data.startswith(_OLE_SIGNATURE):
        streams = ("Workbook", "WORKBOOK", "Book", "BOOK", "EncryptedPackage")
        return any(f"{stream}\0".encode("utf-16-le") in data for stream in streams)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.namelist()
        if "mimetype" in members:
            with archive.open("mimetype") as stream:
                return b"spreadsheet" in stream.read(100)
        return any(member.lower().startswith(("xl/", "xl\\", "content.xml")) for member in members)


def _build_sheet_grid(
    file: str, sheet: str, cells: list[list[Any]], formulas: dict[tuple[int, int], str]
) -> Grid:
    for (row, column), formula in formulas.items():
        cells.extend([] for _ in range(row + 1 - len(cells)))
        cells[row].extend([""] * (column + 1 - len(cells[row])))
        cells[row][column] = formula
    filled_rows = [index for index, row in enumerate(cells) if row.count("") < len(row)]
    format_cached = lru_cache(maxsize=1 << 12, typed=True)(format_cell)
    for index in filled_rows:
        cells[index] = list(map(format_cached, cells[index]))
    grid = Grid.from_rows(file, sheet, [cells[index] for index in filled_rows])
    return replace(grid, row_numbers=np.array(filled_rows, np.int32)[grid.row_numbers])
