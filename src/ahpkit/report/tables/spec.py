"""The format-independent table that builders return and renderers consume."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.formatting import MISSING, argsort_descending, to_single_line
from ahpkit.matrix.scales import format_ratio
from ahpkit.messages import format_flag, render_text

type Style = Literal["text", "boolean", "weight", "decimal", "percent", "integer", "ratio", "number"]

_FORMAT_SPECS = frozendict(weight=".4f", decimal=".3f", percent=".0%", integer=".0f", number=",.12g")
_MIN_FIXED_POINT_COLUMN = 0.005  # Four decimals give smaller weights under two significant digits.
_MIN_FIXED_POINT_CELL = 5e-5  # Four decimals round a smaller weight to 0.
_ROUNDING_ERROR = 1e-12


# Words a `Message` in a report. The web app sets it to name its controls.
message_renderer: ContextVar[Callable[[str], str]] = ContextVar(
    "message_renderer", default=lambda text: render_text(text, format_flag)
)


def format_text(text: str) -> str:
    """Return `text` as a report shows it: on one line, and by default with options as command-line flags."""
    return to_single_line(message_renderer.get()(text))


@dataclass(frozen=True)
class LazyCells:
    """Text cells that are computed on access, since most formats show few rows of a long table."""

    indices: Ints
    get_text: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, row: int) -> str:
        return self.get_text(int(self.indices[row]))

    def __iter__(self) -> Iterator[str]:
        return map(self.get_text, self.indices.tolist())


class Column(NamedTuple):
    """A column of text or numbers. NaN is a missing number.

    Attributes
    ----------
    key : the stable identifier and pandas name; empty if the heading is user data, such as an item's name
    is_charted : whether a workbook draws the column as bars against the table's first column
    """

    key: str
    heading: str
    values: Sequence[Any] | np.ndarray | LazyCells
    style: Style = "text"
    is_charted: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.style not in ("text", "boolean")

    @property
    def is_scientific(self) -> bool:
        """Whether all values are weights that need scientific notation, as among thousands of alternatives."""
        values = self.values
        return self.style == "weight" and not (np.abs(np.asarray(values)) >= _MIN_FIXED_POINT_COLUMN).any()

    def take(self, rows: Sequence[int] | Ints | None) -> Column:
        """Return the column with only these `rows`; None keeps all."""
        if rows is None:
            return self
        if isinstance(self.values, np.ndarray):
            return self._replace(values=self.values[np.asarray(rows, np.intp)])
        return self._replace(values=[self.values[row] for row in rows])

    def get_cells(self) -> list[Any]:
        """Return built-in values at full precision, with None for a missing number."""
        if self.style == "boolean":
            return ["yes" if value else "no" for value in self.values]
        if self.style == "text":
            return list(map(format_text, self.values))
        convert = int if self.style == "integer" else float
        numbers = np.asarray(self.values, float).tolist()
        return [convert(number) if math.isfinite(number) else None for number in numbers]

    def format_cells(self, rows: Sequence[int] | None = None) -> list[str]:
        """Return the cells of `rows`, or of all rows, as a report displays them."""
        cells = self.take(rows).get_cells()
        if not self.is_numeric:
            return cells
        is_scientific = self.is_scientific
        return [MISSING if cell is None else self._format_number(cell, is_scientific) for cell in cells]

    def _format_number(self, value: float, is_scientific: bool) -> str:
        if self.style == "ratio":
            return format_ratio(value)
        if is_scientific and abs(value) > _ROUNDING_ERROR:
            return f"{value:.3e}"
        if self.style == "weight" and _ROUNDING_ERROR < abs(value) < _MIN_FIXED_POINT_CELL:
            return f"{value:.1e}"
        return format(value, "z" + _FORMAT_SPECS[self.style])


@dataclass(frozen=True)
class Table:
    """Columns of equal length. ``table[key]`` is a column's values; "low" and "high" bound a 95 % interval.

    Attributes
    ----------
    name : a short name for a sheet or a file
    is_stacked : whether a workbook stacks the bars of the charted columns
    excerpt_order : row indices by priority, for a format that cannot show all rows
    """

    name: str
    title: str
    columns: Sequence[Column]
    note: str = ""
    is_stacked: bool = False
    excerpt_order: Ints | None = None

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def __contains__(self, key: str) -> bool:
        return any(column.key == key for column in self.columns)

    def __getitem__(self, key: str) -> Any:
        return {column.key: column.values for column in self.columns}[key]

    def select(self, *keys: str) -> Table:
        """Return the table with those of `keys` that it has, in that order."""
        return replace(self, columns=[column for key in keys for column in self.columns if column.key == key])

    def drop(self, *keys: str) -> Table:
        return replace(self, columns=[column for column in self.columns if column.key not in keys])

    def append(self, *columns: Column) -> Table:
        return replace(self, columns=[*self.columns, *columns])

    def insert_after(self, key: str, column: Column) -> Table:
        index = [other.key for other in self.columns].index(key) + 1
        return replace(self, columns=[*self.columns[:index], column, *self.columns[index:]])

    def replace_column(self, key: str, **fields: Any) -> Table:
        """Return the table with other `fields` in the column `key`, if it has one."""
        columns = [column._replace(**fields) if column.key == key else column for column in self.columns]
        return replace(self, columns=columns)

    def take(self, rows: Sequence[int] | Ints) -> Table:
        """Return the table with only these `rows`, in that order."""
        return replace(self, columns=[column.take(rows) for column in self.columns], excerpt_order=None)

    def truncate(self, max_rows: int) -> Table:
        return self.take(range(min(len(self), max_rows)))

    def sort_by_weight(self) -> Table:
        """Return the table in descending order of the column "weight". Ties keep their order."""
        return self.take(argsort_descending(np.asarray(self["weight"])))

    def get_excerpt_rows(self, max_rows: int) -> list[int] | None:
        """Return the indices of the `max_rows` rows to display, or None if all fit."""
        if len(self) <= max_rows:
            return None
        return list(range(max_rows)) if self.excerpt_order is None else self.excerpt_order[:max_rows].tolist()

    def format_rows(self, rows: Sequence[int] | None = None) -> list[tuple[str, ...]]:
        """Return `rows`, or all rows, as a report displays them."""
        return list(zip(*(column.format_cells(rows) for column in self.columns), strict=True))


def build_interval_columns(intervals: Floats | None) -> list[Column]:
    """Return the columns "low" and "high" of `intervals` (..., 2), or no column for None."""
    if intervals is None:
        return []
    low, high = intervals.reshape(-1, 2).T
    return [Column("low", "95% low", low, "weight"), Column("high", "95% high", high, "weight")]


def concatenate_estimates(estimates: Sequence[tuple[Floats, Floats | None]], heading: str) -> list[Column]:
    """Return the columns "value", "low" and "high" of (values, intervals) pairs. A missing interval is NaN."""
    bounds = [np.full((len(values), 2), np.nan) if part is None else part for values, part in estimates]
    column = Column("value", heading, np.concatenate([values for values, _ in estimates]), "weight")
    return [column, *build_interval_columns(np.concatenate(bounds))]


def build_matrix_columns(
    headings: Sequence[str], matrix: Floats, style: Style = "weight", *, is_charted: bool = False
) -> list[Column]:
    """Return a column without a key for each column of `matrix` (rows, headings)."""
    columns = zip(headings, matrix.T, strict=True)
    return [Column("", heading, values, style, is_charted) for heading, values in columns]
