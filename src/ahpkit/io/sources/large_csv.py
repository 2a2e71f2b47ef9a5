"""Large delimited text to grid columns, with pandas."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import Any

import numpy as np
lazy import pandas as pd

from ahpkit._typing import Ints
from ahpkit.io.sources.decimals import SAMPLE_ROWS, DecimalColumn
from ahpkit.io.sources.grid import HEAD_ROWS, GridColumn, get_code_dtype
from ahpkit.matrix.validation import MAX_JUDGMENTS
from ahpkit.progress import track_progress

_MAX_CELLS = 6 * MAX_JUDGMENTS
_MAX_CELLS_PER_BYTE = 4  # One very long row pads all others with empty cells.
_CHUNK_CELLS = 1 << 19  # A chunk's strings are encoded while they are still in the processor's cache.
_MIN_CHUNK_ROWS = 10_000  # pandas has a fixed cost for each column of a chunk.
_MISSING_NUMBERS = ("", "NA", "N/A", "NaN", "nan", "NULL", "#N/A")
# A float loses its spelling, so the ID 1.10 or 007.5 and the ambiguous 1,500 must not match.
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d*)([.,])\d{4,}")


def parse_columns(data: bytes, separator: str) -> list[GridColumn]:
    """Parse UTF-8 `data` whose `separator` is one ASCII character other than a space."""
    rows = list(islice(_open_reader(data, separator)[1], HEAD_ROWS + SAMPLE_ROWS))
    decimal_marks = {
        index: mark
        for index, cells in enumerate(zip_longest(*rows[HEAD_ROWS:], fillvalue=""))
        if (mark := _infer_decimal_mark(cells))
    }
    if len(set(decimal_marks.values())) > 1:
        decimal_marks = {}
    try:
        return _parse_with_width(data, separator, max(map(len, rows)), decimal_marks)
    except ValueError:  # The sample was misleading: a later row is longer, or has text among the decimals.
        return _parse_with_width(data, separator, max(map(len, _open_reader(data, separator)[1])), {})


def _open_reader(data: bytes, separator: str) -> tuple[io.TextIOWrapper, Any]:
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    return stream, csv.reader(stream, delimiter=separator, skipinitialspace=True)


def _parse_with_width(
    data: bytes, separator: str, width: int, decimal_marks: dict[int, str]
) -> list[GridColumn]:
    """Parse `width` columns: those in `decimal_marks` as floats below the head rows, all others as text."""
    height = data.count(b"\n") or data.count(b"\r")
    if height * width > min(_MAX_CELLS, _MAX_CELLS_PER_BYTE * len(data)):
        raise csv.Error(f"it spans {height:,} rows and {width:,} columns")
    stream, reader = _open_reader(data, separator)
    head = list(islice(reader, HEAD_ROWS))
    # Without a leading text column, a row of NA would become empty and be dropped, which shifts the serial IDs.
    missing_values = ("",) if 0 in decimal_marks else _MISSING_NUMBERS
    chunk_rows = max(_CHUNK_CELLS // width, _MIN_CHUNK_ROWS)
    # pandas truncates a row that is too long if it starts a chunk. The extra column detects that row.
    chunks = pd.read_csv(
        stream,
        sep=separator,
        names=range(width + 1),
        dtype={index: np.dtype(float if index in decimal_marks else object) for index in range(width + 1)},
        decimal=next(iter(decimal_marks.values()), "."),
        keep_default_na=False,
        na_values=dict.fromkeys(decimal_marks, missing_values),
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        chunksize=chunk_rows,
    )
    parts: list[list[Any]] = [[] for _ in range(width)]
    for frame in track_progress(chunks, "Reading", height // chunk_rows + 1):
        if not isinstance(frame.index, pd.RangeIndex) or any(frame[width].to_numpy()):
            raise ValueError(f"a row has more than {width:,} cells")
        for index, part in enumerate(parts):
            values = frame[index].to_numpy()
            part.append(values if index in decimal_marks else _encode_texts(values))
    columns: list[GridColumn] = []
    for index, part in enumerate(parts):
        texts = [row[index] if index < len(row) else "" for row in head]
        if index in decimal_marks:
            columns.append(DecimalColumn.from_numbers(texts, np.concatenate(part)))
        else:
            columns.append(_concatenate_texts([_encode_texts(np.array(texts, object)), *part]))
        part.clear()
    return columns


def _encode_texts(texts: np.ndarray) -> tuple[Ints, np.ndarray]:
    """Return each row's index into the distinct `texts`, and those."""
    codes, tokens = pd.factorize(texts)
    return codes.astype(get_code_dtype(len(tokens))), tokens


def _concatenate_texts(chunks: Sequence[tuple[Ints, np.ndarray]]) -> GridColumn:
    new_codes, tokens = _encode_texts(np.concatenate([tokens for _, tokens in chunks]))
    if max(map(len, tokens)) > csv.field_size_limit():
        raise csv.Error(f"a cell is longer than {csv.field_size_limit():,} characters")
    lookups = np.split(new_codes, np.cumsum([len(tokens) for _, tokens in chunks[:-1]], dtype=int))
    codes = [lookup[codes] for lookup, (codes, _) in zip(lookups, chunks, strict=True)]
    return GridColumn(tokens.tolist(), np.concatenate(codes))


def _infer_decimal_mark(cells: Sequence[str]) -> str:
    """Return the decimal point or comma if most `cells` are distinct decimals, else ""."""
    marks = [match[1] for cell in set(cells) if (match := _DECIMAL.fullmatch(cell))]
    return marks[0] if 2 * len(marks) > len(cells) and len(set(marks)) == 1 else ""
