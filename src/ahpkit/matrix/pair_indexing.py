"""Conversion between square matrices and vectors in pair order.

Pair order is the upper triangle, row by row: (0, 1), (0, 2) ... (n - 2, n - 1).
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ahpkit._typing import Floats, Ints


@lru_cache(maxsize=64)
def get_pair_endpoints(n: int) -> tuple[Ints, Ints]:
    """Return the row index and the column index of each pair."""
    rows, columns = np.triu_indices(n, 1)
    rows.setflags(write=False)
    columns.setflags(write=False)
    return rows, columns


def count_pairs(n: int) -> int:
    """Return the number of pairs among `n` items."""
    return n * (n - 1) // 2


def get_upper_triangle(matrices: NDArray[Any]) -> NDArray[Any]:
    """Return the upper triangles (..., pairs) of matrices (..., n, n)."""
    return matrices[..., *get_pair_endpoints(matrices.shape[-1])]


def assemble_triangles(upper: NDArray[Any], lower: NDArray[Any], diagonal: float, n: int) -> NDArray[Any]:
    """Assemble matrices (..., n, n) from the two triangles, each (..., pairs)."""
    cells = np.concatenate([upper, lower, np.full((*upper.shape[:-1], 1), diagonal, upper.dtype)], axis=-1)
    return cells.take(_get_cell_indices(n), axis=-1)


def build_reciprocal_matrices(ratios: Floats, n: int) -> Floats:
    """Build reciprocal matrices (..., n, n) from their upper triangles (..., pairs)."""
    return assemble_triangles(ratios, 1 / ratios, 1, n)


@lru_cache(maxsize=64)
def _get_cell_indices(n: int) -> Ints:
    """Return each cell's index (n, n) into the concatenation of upper triangle, lower triangle and diagonal."""
    rows, columns = get_pair_endpoints(n)
    indices = np.full((n, n), 2 * len(rows))
    indices[rows, columns] = np.arange(len(rows))
    indices[columns, rows] = np.arange(len(rows)) + len(rows)
    return indices


def get_pair_index(row_index: Ints, column_index: Ints, n: int) -> Ints:
    """Return the index in pair order of each cell, in either triangle."""
    indices = _get_cell_indices(n)
    cells = np.multiply(row_index, n, dtype=np.intp)
    cells += column_index
    return np.minimum(indices, indices.T, dtype=np.int32).take(cells)
