"""The judgments of many respondents on one comparison, in coordinate format: sparse, and with repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.frozen import Frozen
from ahpkit.matrix.pair_indexing import (
    assemble_triangles,
    build_reciprocal_matrices,
    count_pairs,
    get_pair_endpoints,
    get_pair_index,
    get_upper_triangle,
)
from ahpkit.matrix.validation import MatrixLike, resolve_items, validate_matrices

type JudgmentKind = Literal["crisp", "fuzzy", "best-worst"]

_BATCH_CELLS = 1 << 19


@dataclass(frozen=True, eq=False)
class Panel(Frozen):
    """Judgment k is the ratio `value[k]` of item `row_index[k]` to `column_index[k]`, by `respondent_index[k]`.

    Judgments are sorted by respondent and keep their original orientation. A respondent may judge a
    pair more than once, or judge nothing. Values are already validated: positive and finite.

    Attributes
    ----------
    bounds : ndarray (judgments, 4, 2) or None
        The bounds of each triangular fuzzy judgment, whose middle value is `value`; see `matrix.fuzzy_judgments`.
    roles : ndarray (judgments,) or None
        The vectors that each best-worst judgment belongs to; see `matrix.best_worst_judgments`.
    """

    item_count: int
    respondent_count: int
    respondent_index: Ints
    row_index: Ints
    column_index: Ints
    value: Floats
    bounds: Floats | None = None
    roles: Ints | None = None

    @classmethod
    def from_judgments(
        cls,
        n: int,
        respondent_count: int,
        respondents: Ints,
        rows: Ints,
        columns: Ints,
        values: Floats,
        bounds: Floats | None = None,
        roles: Ints | None = None,
    ) -> Panel:
        """Build a panel from judgments in any order. NaN values are dropped."""
        arrays: list[Any] = [
            np.asarray(respondents, np.int32),
            np.asarray(rows, np.int16),
            np.asarray(columns, np.int16),
            np.asarray(values, np.float64),
            None if bounds is None else np.asarray(bounds, np.float64),
            None if roles is None else np.asarray(roles, np.int8),
        ]
        if (is_missing := np.isnan(arrays[3])).any():
            arrays = _take_rows(arrays, ~is_missing)
        if (arrays[0][1:] < arrays[0][:-1]).any():
            arrays = _take_rows(arrays, np.argsort(arrays[0], kind="stable"))
        return cls(n, respondent_count, *arrays)

    @classmethod
    def from_columns(cls, n: int, row_index: Ints, column_index: Ints, ratios: Floats) -> Panel:
        """Build a panel from `ratios` (respondents, k), each of item `row_index[k]` to `column_index[k]`."""
        values = np.asarray(ratios, np.float64)
        respondents = np.arange(len(values), dtype=np.int32)[:, None]
        indices = respondents, np.asarray(row_index, np.int16), np.asarray(column_index, np.int16)
        arrays: list[NDArray[Any]] = [*(np.broadcast_to(index, values.shape) for index in indices), values]
        if values.size and np.isnan(values.max()):
            is_observed = ~np.isnan(values)
            arrays = [array[is_observed] for array in arrays]
        return cls(n, len(values), *(array.ravel() for array in arrays))

    @classmethod
    def from_matrices(cls, matrices: Floats) -> Panel:
        """Build a panel from validated matrices, (n, n) or (respondents, n, n)."""
        n = matrices.shape[-1]
        return cls.from_columns(n, *get_pair_endpoints(n), get_upper_triangle(matrices.reshape(-1, n, n)))

    @property
    def kind(self) -> JudgmentKind:
        """The kind of the judgments. `value` holds a crisp ratio for each kind."""
        if self.roles is not None:
            return "best-worst"
        return "crisp" if self.bounds is None else "fuzzy"

    @cached_property
    def pair_index(self) -> Ints:
        """Each judgment's index in pair order."""
        return get_pair_index(self.row_index, self.column_index, self.item_count)

    @cached_property
    def log_ratio(self) -> Floats:
        """Each judgment's log ratio, oriented as the lower item index over the higher."""
        logs = np.log(self.value)
        is_reversed = self.row_index > self.column_index
        return np.negative(logs, out=logs, where=is_reversed) if is_reversed.any() else logs

    @cached_property
    def offsets(self) -> Ints:
        """Respondent r has the judgments ``offsets[r]:offsets[r + 1]``."""
        respondents = np.arange(self.respondent_count + 1, dtype=self.respondent_index.dtype)
        return self.respondent_index.searchsorted(respondents)

    def take(self, respondent_indices: Ints) -> Panel:
        """Return the panel of `respondent_indices`, in that order. An index may be repeated."""
        lengths = np.diff(self.offsets)[respondent_indices]
        respondents = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        shifts = self.offsets[respondent_indices] - np.cumsum(lengths) + lengths
        return self._select(len(lengths), respondents, np.arange(len(respondents)) + shifts[respondents])

    def iter_batches(self) -> Iterator[tuple[slice, Panel]]:
        """Yield slices of the respondents with their panels, each small enough for dense matrices."""
        batch_size = max(1, _BATCH_CELLS // self.item_count**2)
        if 0 < self.respondent_count <= batch_size:
            yield slice(0, self.respondent_count), self
            return
        for start in range(0, self.respondent_count, batch_size):
            stop = min(start + batch_size, self.respondent_count)
            rows = slice(self.offsets[start], self.offsets[stop])
            yield slice(start, stop), self._select(stop - start, self.respondent_index[rows] - start, rows)

    def _select(self, respondent_count: int, respondents: Ints, rows: Ints | slice) -> Panel:
        arrays = [self.row_index, self.column_index, self.value, self.bounds, self.roles]
        return Panel(self.item_count, respondent_count, respondents, *_take_rows(arrays, rows))

    def to_pair_table(self) -> tuple[Floats, Floats]:
        """Return the mean log ratios (0 if missing) and the judgment counts, both (respondents, pairs)."""
        shape = self.respondent_count, count_pairs(self.item_count)
        cells = self.respondent_index.astype(np.intp) * shape[1] + self.pair_index
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float64)
        sums = np.bincount(cells, self.log_ratio, minlength=counts.size).reshape(shape)
        return sums / np.maximum(counts, 1), counts

    def to_matrices(self) -> tuple[Floats, Floats]:
        """Return the matrices (NaN if missing) and the judgment counts, both (respondents, n, n).

        A pair with one judgment keeps its exact value; a repeated pair has the geometric mean.
        """
        n = self.item_count
        cells = (self.respondent_index.astype(np.intp) * n + self.row_index) * n + self.column_index
        transposed_cells = cells + (self.column_index.astype(np.intp) - self.row_index) * (n - 1)
        matrices = np.full((self.respondent_count, n, n), np.nan)
        matrices.ravel()[cells] = self.value
        matrices.ravel()[transposed_cells] = 1 / self.value
        np.einsum("rii->ri", matrices)[...] = 1
        directed_counts = np.bincount(cells, minlength=matrices.size).reshape(matrices.shape)
        counts = np.add(directed_counts, directed_counts.swapaxes(1, 2), dtype=np.float64)
        if (is_repeated := counts > 1).any():
            matrices[is_repeated] = build_reciprocal_matrices(np.exp(self.to_pair_table()[0]), n)[is_repeated]
        return matrices, counts

    def pool_judgments(self, respondent_weights: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the geometric mean of the judgments of each pair, and their total weight, both (n, n)."""
        weights = np.ones(self.respondent_count) if respondent_weights is None else respondent_weights
        matrices, counts = pool_panels([self], [weights])
        return matrices[0], counts[0]


def _take_rows(arrays: Sequence[NDArray[Any] | None], rows: NDArray[Any] | slice) -> list[Any]:
    return [None if array is None else array[rows] for array in arrays]


def pool_panels(panels: Sequence[Panel], respondent_weights: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Apply `Panel.pool_judgments` to panels of n items each, and return two arrays (panels, n, n)."""
    n, merged = panels[0].item_count, panels[0]
    shape = len(panels), count_pairs(n)
    if len(panels) == 1:
        cells, weights = merged.pair_index, respondent_weights[0][merged.respondent_index]
    else:  # Each panel becomes one respondent of the merged panel.
        columns = [
            (panel.row_index, panel.column_index, panel.value, panel_weights[panel.respondent_index])
            for panel, panel_weights in zip(panels, respondent_weights, strict=True)
        ]
        *judgments, weights = map(np.concatenate, zip(*columns, strict=True))
        panel_index = np.repeat(np.arange(len(panels)), [len(panel.value) for panel in panels])
        merged = Panel(n, len(panels), panel_index, *judgments)
        cells = panel_index * shape[1] + merged.pair_index
    counts = np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(np.float64)
    sums = np.bincount(cells, weights * merged.log_ratio, counts.size).reshape(shape)
    means = np.divide(sums, counts, out=np.full(shape, np.nan), where=counts > 0)
    matrices = build_reciprocal_matrices(np.exp(means), n)
    # exp(log(3)) is not 3, so a pair with one judgment keeps its exact value.
    if (is_judged_once := np.bincount(cells) == 1).any():
        exact = np.flatnonzero(is_judged_once[cells] & (weights > 0))
        layers, i, j = cells[exact] // shape[1], merged.row_index[exact], merged.column_index[exact]
        matrices[layers, i, j], matrices[layers, j, i] = merged.value[exact], 1 / merged.value[exact]
    return matrices, assemble_triangles(counts, counts, 0, n)


def validate_panel(
    data: Panel | MatrixLike, items: Sequence[str] | None = None
) -> tuple[Panel, tuple[str, ...]]:
    """Validate a panel, one matrix or (respondents, n, n), and return a panel with its item names.

    A fuzzy or best-worst result stands for the judgments that it was computed from.
    """
    if not isinstance(data, Panel) and hasattr(type(data), "to_panel"):
        data, items = data.to_panel(), getattr(data, "items", None) if items is None else items
    if isinstance(data, Panel):
        return data, resolve_items(items, data.item_count)
    matrices, names, _ = validate_matrices(data, items)
    if matrices.ndim > 3:
        raise AhpError(f"A panel has shape (respondents, n, n); got {matrices.shape}. Pass one at a time.")
    return Panel.from_matrices(matrices), names
