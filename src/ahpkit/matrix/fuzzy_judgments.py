"""Conversions between fuzzy matrices, lists of their cells, and the judgments of a `Panel`.

A judgment of item i over item j has the bounds (4, 2) of four cells: (i, j), (j, i), (i, i) and (j, j). The
last three normally follow from the first. They are stored because published matrices are computed as typed,
and some scales, such as one with (1, 1, 3) for equality, are not reciprocal.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import MAX_RATIO, format_ratio
from ahpkit.matrix.validation import are_reciprocal
from ahpkit.messages import Message

# The factor by which a middle value may pass its bounds, as in (4.5, 5, 4.5) on a scale whose bounds are capped.
MAX_MIDDLE_EXCESS = 1.15

_ROUNDING_ERROR = 1e-9


def format_fuzzy_number(number: Floats) -> str:
    """Format a triangular number.

    >>> format_fuzzy_number(np.array([1 / 4, 1 / 3, 1 / 2]))
    '(1/4, 1/3, 1/2)'
    """
    return f"({', '.join(format_ratio(x) if 0 < x < np.inf else f'{x:g}' for x in number.tolist())})"


def build_reciprocal_bounds(bounds: Floats) -> Floats:
    """Expand the bounds (judgments, 2) of each judgment's own cell to `Panel.bounds`."""
    ones = np.ones_like(bounds)
    return np.stack([bounds, 1 / bounds[:, ::-1], ones, ones], axis=1)


def get_bounds(values: Floats, bounds: Floats | None) -> Floats:
    """Return `bounds`, or bounds of zero width for crisp `values`."""
    return build_reciprocal_bounds(np.column_stack([values, values])) if bounds is None else bounds


def get_cell_numbers(panel: Panel) -> Floats:
    """Return the triangular numbers (judgments, 4, 3) of the four cells of each judgment."""
    bounds, ones = get_bounds(panel.value, panel.bounds), np.ones_like(panel.value)
    middles = np.column_stack([panel.value, 1 / panel.value, ones, ones])
    return np.stack([bounds[..., 0], middles, bounds[..., 1]], axis=-1)


def get_cell_indices(panel: Panel) -> tuple[Ints, Ints]:
    """Return the row and the column (judgments, 4) of the four cells of each judgment."""
    i, j = panel.row_index.astype(np.intp), panel.column_index.astype(np.intp)
    return np.column_stack([i, j, i, j]), np.column_stack([j, i, i, j])


def compute_log_spreads(panel: Panel) -> Floats:
    """Return the logarithms (judgments, 4, 3) of the four cells' numbers over their middle values."""
    numbers = get_cell_numbers(panel)
    return np.log(numbers / numbers[..., 1:2])


def build_fuzzy_matrices(panel: Panel, middles: Floats, judgment_weights: Floats | None = None) -> Floats:
    """Add the geometric mean of the relative bounds of each cell's judgments to the matrices `middles`.

    `middles` is (respondents, n, n), or (n, n) to pool all respondents. The result has a last axis of 3.
    """
    n = panel.item_count
    rows, columns = get_cell_indices(panel)
    layers = panel.respondent_index.astype(np.intp)[:, None] if middles.ndim == 3 else 0
    cells = ((layers * n + rows) * n + columns).ravel()
    weights = np.ones(len(cells)) if judgment_weights is None else judgment_weights.repeat(4)
    totals = np.bincount(cells, weights, middles.size)
    spreads = compute_log_spreads(panel).reshape(-1, 3).T
    sums = np.column_stack([np.bincount(cells, weights * spread, middles.size) for spread in spreads])
    means = sums / np.where(totals > 0, totals, 1)[:, None]
    return middles[..., None] * np.exp(means).reshape(*middles.shape, 3)


class FuzzyCells(NamedTuple):
    """Cells of respondents' fuzzy matrices, from either triangle or the diagonal. `numbers` is (cells, 3)."""

    respondent_index: Ints
    row_index: Ints
    column_index: Ints
    numbers: Floats

    @classmethod
    def from_matrices(cls, matrices: Floats) -> FuzzyCells:
        """List the cells of matrices (..., n, n, 3) that are not missing."""
        stack = matrices.reshape(-1, *matrices.shape[-3:])
        respondents, rows, columns = np.nonzero(~np.isnan(stack).all(axis=-1))
        return cls(respondents, rows, columns, stack[respondents, rows, columns])

    @classmethod
    def from_panel(cls, panel: Panel) -> FuzzyCells:
        """List each judgment, and each mirror or diagonal cell that does not follow from the judgments."""
        bounds, (rows, columns) = get_bounds(panel.value, panel.bounds), get_cell_indices(panel)
        is_listed = ~np.isclose(bounds, build_reciprocal_bounds(bounds[:, 0]), _ROUNDING_ERROR, 0).all(
            axis=-1
        )
        is_listed[:, 0] = True
        respondents = np.broadcast_to(panel.respondent_index[:, None], rows.shape)
        cells = cls(respondents, rows, columns, get_cell_numbers(panel)).take(is_listed)
        is_retained = cells.row_index != cells.column_index
        is_retained[np.unique(cells._encode(panel.item_count), return_index=True)[1]] = True
        return cells.take(is_retained)

    def take(self, mask: Bools) -> FuzzyCells:
        """Return the cells in `mask`."""
        return FuzzyCells(
            self.respondent_index[mask], self.row_index[mask], self.column_index[mask], self.numbers[mask]
        )

    def _encode(self, n: int, rows: Ints | None = None, columns: Ints | None = None) -> Ints:
        rows, columns = (
            (self.row_index, self.column_index) if rows is None or columns is None else (rows, columns)
        )
        return (np.asarray(self.respondent_index, np.int64) * n + rows) * n + columns

    def _find_cells(self, n: int, rows: Ints, columns: Ints) -> Ints:
        """Return for each cell the index of the same respondent's cell at `rows`, `columns`, or -1."""
        keys, first_indices = np.unique(self._encode(n), return_index=True)
        targets = self._encode(n, rows, columns)
        positions = keys.searchsorted(targets).clip(max=len(keys) - 1)
        return np.where(keys[positions] == targets, first_indices[positions], -1)

    def validate(
        self, n: int, locate: Callable[[int], str], max_excess: float = MAX_MIDDLE_EXCESS
    ) -> list[Message]:
        """Raise AhpError for a cell that cannot be used, and return notes on those that are used as given.

        `locate` names the cell at an index. `max_excess` is the factor by which a middle value may pass its bounds.
        """
        numbers, (lower, middle, upper) = self.numbers, self.numbers.T

        def reject(mask: Bools, describe: Callable[[int], str]) -> None:
            if mask.any():
                index = int(mask.argmax())
                raise AhpError(
                    f"{locate(index)}: found {format_fuzzy_number(numbers[index])}{describe(index)}"
                )

        def build_note(mask: Bools, code: str, problem: str, remedy: str) -> list[Message]:
            if not mask.any():
                return []
            index, count = int(mask.argmax()), format_count(int(mask.sum()), "cell")
            text = (
                t"Used as given: {problem} ({count}, such as {format_fuzzy_number(numbers[index])}). {remedy}"
            )
            return [Message(code, text, locate(index))]

        reject(
            ~((numbers >= 1 / MAX_RATIO) & (numbers <= MAX_RATIO)).all(axis=1),
            lambda _: (
                ". A fuzzy judgment is three positive ratios, such as (2, 3, 4). Give all three, or none."
            ),
        )
        excess = np.maximum(lower / middle, middle / upper) - _ROUNDING_ERROR
        order_remedy = "Write it as lower bound, middle value, upper bound."
        reject(
            (lower > upper * (1 + _ROUNDING_ERROR)) | (excess > max_excess),
            lambda index: (
                f", whose bounds are out of order. {order_remedy[:-1]}, "
                f"such as {format_fuzzy_number(np.sort(numbers[index]))}."
            ),
        )
        is_diagonal = self.row_index == self.column_index
        reject(
            is_diagonal & ~are_reciprocal(middle, middle), lambda _: " on the diagonal. Put (1, 1, 1) there."
        )
        mirrors = self._find_cells(n, self.column_index, self.row_index)
        is_conflicting = (mirrors >= 0)[:, None] & ~are_reciprocal(numbers, numbers[mirrors, ::-1])
        reject(
            is_conflicting[:, 1],
            lambda index: (
                f", but its mirror cell ({locate(int(mirrors[index])).rpartition(', cell ')[2]}) holds "
                f"{format_fuzzy_number(numbers[mirrors[index]])} instead of the reciprocal, "
                f"{format_fuzzy_number(1 / numbers[index, ::-1])}. Correct one of the two, or leave one empty."
            ),
        )
        is_irregular = is_conflicting.any(axis=1)
        return [
            *build_note(
                excess > 1, "fuzzy_bounds_out_of_order", "a middle value outside its bounds", order_remedy
            ),
            *build_note(
                is_irregular & ~is_diagonal,
                "fuzzy_bounds_not_reciprocal",
                "bounds that are not the reciprocals of those of the mirror cell",
                "The reciprocal of (l, m, u) is (1/u, 1/m, 1/l).",
            ),
            *build_note(
                is_irregular & is_diagonal,
                "fuzzy_diagonal_not_reciprocal",
                "a diagonal that is not its own reciprocal",
                "The usual diagonal is (1, 1, 1).",
            ),
        ]

    def to_panel(self, n: int, respondent_count: int) -> Panel:
        """Return the judgments of validated cells. Of two mirror cells, the larger is the judgment, as it is less rounded."""
        respondents, rows, columns, numbers = self
        bounds = build_reciprocal_bounds(numbers[:, ::2])
        mirrors = self._find_cells(n, columns, rows)
        is_irregular = (mirrors >= 0) & ~are_reciprocal(numbers, numbers[mirrors, ::-1]).all(axis=1)
        bounds[is_irregular, 1] = numbers[mirrors[is_irregular], ::2]
        for cell, items in ((2, rows), (3, columns)):
            diagonals = self._find_cells(n, items, items)
            bounds[diagonals >= 0, cell] = numbers[diagonals[diagonals >= 0], ::2]
        difference = numbers[:, 1] - numbers[mirrors, 1]
        is_judgment = (mirrors < 0) | (difference > 0) | ((difference == 0) & (rows < columns))
        values = np.where(is_judgment, numbers[:, 1], np.nan)
        return Panel.from_judgments(n, respondent_count, respondents, rows, columns, values, bounds)
