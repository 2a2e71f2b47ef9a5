"""Size checks that run before the workbook library, which allocates every sheet in full, opens a file."""

import io
import math
import re
import struct
import zipfile
from collections.abc import Iterator
from functools import cache
from html import unescape
from itertools import chain, pairwise
from pathlib import PurePosixPath

from ahpkit.errors import AhpError
from ahpkit.io.sources.grid import MAX_SHEET_CELLS, format_column_letters

MAX_UNPACKED_BYTES = 200_000_000

_MAX_SHORT_TEXT_BYTES = 80
_CHUNK_BYTES = 1 << 22
_XLS_MAX_ROWS, _XLS_MAX_COLUMNS = 65536, 256
_TAG = rb"<(?:\w{1,20}:)?"
# A cell with content. A cell that only has a format is not allocated.
_XLSX_CELL = re.compile(_TAG + rb"""c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,12})["'][^<>]*(?<!/)>(?!</)""")
_XLSX_ROW = re.compile(_TAG + rb"""row\s[^<>]*?\br=["'](\d{1,12})["'][^<>]*>""" + _TAG + rb"c(?![^<>]*\br=)")
# A fraction typed as a formula, which the program that wrote the file did not calculate.
_UNCALCULATED_FRACTION = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>]*><f>([\d. ]{1,20}(?:/[\d. ]{1,20})?)</f>(?:<v ?/>|<v>0?</v>)?</c>'
)
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*""" + _TAG + rb"v>(\d+)<")
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<si/>")
_XLS_EXTENT = re.compile(rb"\x00\x02\x0e\x00(.{12})\x00\x00", re.DOTALL)
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)([\s/][^<>]*)?>")
_ODS_REPEAT = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d{1,30})""")

type Formulas = dict[tuple[int, int], str]


def check_archive(name: str, data: bytes) -> dict[str, Formulas]:
    """Raise AhpError if a workbook is too large. Return, by sheet, the fractions that have no cached value."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_size(name, sum(member.file_size for member in archive.infolist()))
        formulas: dict[str, Formulas] = {}
        extents: list[tuple[int, int]] = []
        for member in archive.infolist():
            chunks = _read_chunks(archive, member)
            if member.filename == "content.xml":
                extents += _measure_ods_extents(chunks)
            else:
                member_formulas = formulas.setdefault(PurePosixPath(member.filename).name, {})
                extents.append(_measure_xlsx_extent(chunks, member_formulas))
        _check_extents(name, extents)
        _check_size(name, _measure_shared_text(archive))
        sheet_members = _find_sheet_members(archive) if any(formulas.values()) else {}
        return {sheet: formulas.get(member_name, {}) for sheet, member_name in sheet_members.items()}


def check_xls(name: str, data: bytes) -> None:
    """Raise AhpError if the dimension records of an xls workbook exceed the limit."""
    records = (struct.unpack("<IIHH", record) for record in _XLS_EXTENT.findall(data))
    extents = [
        (rows, columns)
        for first_row, rows, first_column, columns in records
        if first_row < rows <= _XLS_MAX_ROWS and first_column < columns <= _XLS_MAX_COLUMNS
    ]
    _check_extents(name, extents)


def _check_extents(name: str, extents: list[tuple[int, int]]) -> None:
    rows, columns = max(extents, key=math.prod, default=(0, 0))
    if rows * columns > MAX_SHEET_CELLS or sum(map(math.prod, extents)) > 2 * MAX_SHEET_CELLS:
        raise AhpError(
            f"{name} has content as far as row {rows:,} and column {format_column_letters(columns - 1)}; the limit is "
            f"{MAX_SHEET_CELLS:,} cells for a sheet, and twice that in all. Delete the distant cells "
            "(Ctrl+End finds them), or save the sheet as CSV."
        )


def _check_size(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise AhpError(
            f"{name} unpacks to {size / 1e6:,.0f} MB; the limit for a workbook is {MAX_UNPACKED_BYTES / 1e6:.0f} MB. "
            "Save the sheet with the judgments as CSV."
        )


def _measure_shared_text(archive: zipfile.ZipFile) -> int:
    """Return the total size of the long texts that are stored once, but copied to each cell that uses them."""
    total = 0
    sizes: dict[bytes, int] = {}
    for member in archive.infolist():
        if member.filename.lower().endswith("sharedstrings.xml"):
            matches = _SHARED_TEXT_END.finditer(b"".join(_read_chunks(archive, member)))
            lengths = (stop - start for start, stop in pairwise(chain([0], map(re.Match.end, matches))))
            sizes = {b"%d" % i: length for i, length in enumerate(lengths) if length > _MAX_SHORT_TEXT_BYTES}
        elif member.filename == "content.xml":
            rows = 1
            for text in _read_chunks(archive, member):
                for tag, next_tag in pairwise(_ODS_TAG.finditer(text + b"<table:table>")):
                    size, attributes = next_tag.start() - tag.end(), tag[2] or b""
                    if tag[1] == b"table-row":
                        rows = _parse_repeat_count(attributes)
                    elif tag[1] != b"table" and size > _MAX_SHORT_TEXT_BYTES and b"office:" in attributes:
                        total += size * rows * _parse_repeat_count(attributes)
    if sizes:
        chunks = (text for member in archive.infolist() for text in _read_chunks(archive, member))
        total += sum(sizes.get(index, 0) for text in chunks for index in _SHARED_TEXT.findall(text))
    return total


def _parse_repeat_count(attributes: bytes) -> int:
    return int(match[1]) if (match := _ODS_REPEAT.search(attributes)) else 1


def _read_chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Decompress `member` in chunks that each start at a tag. A false size fails its checksum."""
    with archive.open(member) as stream:
        remainder = b""
        while chunk := stream.read(_CHUNK_BYTES):
            text = remainder + chunk
            split_index = text.rfind(b"</", -4096) if len(chunk) == _CHUNK_BYTES else -1
            text, remainder = (text, b"") if split_index < 0 else (text[:split_index], text[split_index:])
            yield text
        yield remainder


@cache
def _parse_column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def _measure_xlsx_extent(chunks: Iterator[bytes], formulas: Formulas) -> tuple[int, int]:
    rows, columns = 0, 1
    for text in chunks:
        cells = _XLSX_CELL.findall(text)
        rows = max(rows, *map(int, {row for _, row in cells}), *map(int, _XLSX_ROW.findall(text)), 0)
        columns = max(columns, *map(_parse_column_number, {letters for letters, _ in cells}), 0)
        if b"<f>" in text:
            for letters, row, formula in _UNCALCULATED_FRACTION.findall(text):
                formulas[int(row) - 1, _parse_column_number(letters) - 1] = f"={formula.decode()}"
    return rows, columns


def _measure_ods_extents(chunks: Iterator[bytes]) -> list[tuple[int, int]]:
    extents = [(0, 0)]
    row = column = 0
    for text in chunks:
        for tag, attributes in _ODS_TAG.findall(text):
            repeat_count = _parse_repeat_count(attributes)
            if tag == b"table":
                extents.append((0, 0))
                row = 0
            elif tag == b"table-row":
                row, column = row + repeat_count, 0
            else:
                column += repeat_count
                if b"office:" in attributes or b"formula" in attributes:
                    extents[-1] = row, max(column, extents[-1][1])
    return extents


def _find_sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:

    def parse_tags(member_name: str, tag: str) -> list[dict[str, str]]:
        elements = re.findall(rf"<{tag}\s[^<>]*>", archive.read(member_name).decode())
        return [dict(re.findall(r'\b(\w+)="([^"]*)"', element)) for element in elements]

    relationships = parse_tags("xl/_rels/workbook.xml.rels", "Relationship")
    targets = {relationship["Id"]: relationship["Target"] for relationship in relationships}
    sheets = parse_tags("xl/workbook.xml", "sheet")
    return {unescape(sheet["name"]): PurePosixPath(targets[sheet["id"]]).name for sheet in sheets}
