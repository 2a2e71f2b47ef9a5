"""A DataFrame of pandas, or of any library that Narwhals supports, to a grid."""

from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import pandas as pd

from ahpkit._typing import Floats
from ahpkit.io.sources.decimals import SAMPLE_ROWS, DecimalColumn
from ahpkit.io.sources.grid import Grid, GridColumn, format_cell


def convert_to_pandas(source: Any) -> Any:
    """Return `source` as a pandas DataFrame, or None if it is not a DataFrame."""
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return source  # Narwhals would drop the index, and reject repeated column names.
    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    columns = {  # DataFrame.to_pandas would need PyArrow.
        column.name: column.to_numpy() if column.dtype.is_numeric() else column.to_list()
        for column in frame.iter_columns()
    }
    return pd.DataFrame(columns)


def read_frame_grid(name: str, frame: Any) -> Grid:
    """Return the cells that `frame` would be saved as: with its header, and its index unless that is serial."""
    index, level_count = frame.index, frame.columns.nlevels
    headers = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    series = [frame.iloc[:, column] for column in range(frame.shape[1])]
    is_serial = index.name is None and (isinstance(index, pd.RangeIndex) or index.equals(frame.columns))
    if index.equals(frame.columns) and index.is_monotonic_increasing and 0 not in index:
        is_serial = False  # The items of a matrix may be numbers, such as years.
    if not (is_serial and index.dtype.kind == "i"):
        headers = [("",) * (level_count - 1) + (level or "",) for level in index.names] + headers
        series = [index.get_level_values(level) for level in range(index.nlevels)] + series
    elif frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        headers = [()] * len(headers)
    return Grid.from_columns(name, "", list(map(_build_column, headers, series, strict=True)))


def _build_column(labels: tuple[object, ...], cells: Any) -> GridColumn:
    header = list(map(format_cell, labels))
    if cells.dtype == np.float64 and _has_distinct_decimals(cells.to_numpy()[:SAMPLE_ROWS]):
        return DecimalColumn.from_numbers(header, cells.to_numpy())
    try:
        codes, values = pd.factorize(cells, use_na_sentinel=False)
    except TypeError:  # Unhashable values, such as lists.
        codes, values = pd.factorize(cells.map(str), use_na_sentinel=False)
    texts = ["" if is_na else format_cell(value) for value, is_na in zip(values, values.isna(), strict=True)]
    codes = np.concatenate([np.arange(len(header)), codes + len(header)], dtype=np.int32)
    return GridColumn([*header, *texts], codes)


def _has_distinct_decimals(sample: Floats) -> bool:
    return 2 * len(np.unique(sample[np.isfinite(sample) & (sample != np.rint(sample))])) > SAMPLE_ROWS
