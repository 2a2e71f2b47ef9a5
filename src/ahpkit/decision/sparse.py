"""Batches of large supermatrices that share their links, and their linear systems."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import csr_array, eye_array
lazy from scipy.sparse.linalg import bicgstab, splu

from ahpkit._typing import Bools, Floats, Ints

_MIN_SPARSE_NODES = 150  # Below it, dense solves of all draws take less time than importing SciPy.
_MAX_SPARSE_DENSITY = 0.1
_BATCH_LINKS = 1 << 16  # Keeps a batch's system in the CPU cache.
_SWEEPS_PER_CHECK = 8
_MAX_CONTRACTION = 0.2  # Of the residual, from one check to the next.
_MAX_ITERATIONS = 100
_TARGET_RESIDUAL, _MAX_RESIDUAL = 4e-15, 1e-13


@dataclass(frozen=True, eq=False)
class SparseMatrices:
    """Matrices (..., row_count, column_count), with `values` (..., links) at the same `rows` and `columns`."""

    rows: Ints
    columns: Ints
    values: Floats
    row_count: int
    column_count: int

    @property
    def shape(self) -> tuple[int, ...]:
        return *self.values.shape[:-1], self.row_count, self.column_count

    @property
    def prefers_sparse(self) -> bool:
        """Whether sparse algebra is faster than dense for this size and density."""
        cell_count = self.row_count * self.column_count
        return cell_count >= _MIN_SPARSE_NODES**2 and len(self.rows) <= _MAX_SPARSE_DENSITY * cell_count

    def to_dense(self) -> Floats:
        matrices = np.zeros(self.shape)
        matrices[..., self.rows, self.columns] = self.values
        return matrices

    def to_link_mask(self) -> Bools:
        mask = np.zeros(self.shape, bool)
        mask[..., self.rows, self.columns] = self.values > 0
        return mask

    def to_fastest_format(self) -> Floats | SparseMatrices:
        return self if self.prefers_sparse else self.to_dense()

    def take_block(self, rows: Ints, columns: Ints) -> SparseMatrices:
        row_map, column_map = np.full(self.row_count, -1), np.full(self.column_count, -1)
        row_map[rows], column_map[columns] = np.arange(len(rows)), np.arange(len(columns))
        new_rows, new_columns = row_map[self.rows], column_map[self.columns]
        links = np.flatnonzero((new_rows >= 0) & (new_columns >= 0))
        values = self.values[..., links]
        return SparseMatrices(new_rows[links], new_columns[links], values, len(rows), len(columns))

    def __matmul__(self, vectors: Floats) -> Floats:
        """Multiply each matrix by its own `vectors` (..., column_count, k)."""
        count = vectors.shape[-1]
        matrix = self._build_block_diagonal(self.values.reshape(np.prod(self.shape[:-2], dtype=int), -1))
        return (matrix @ vectors.reshape(-1, count)).reshape(*self.shape[:-1], count)

    def _build_block_diagonal(self, values: Floats) -> csr_array:
        offsets = np.arange(len(values))[:, None]
        rows, columns = self.rows + offsets * self.row_count, self.columns + offsets * self.column_count
        shape = len(values) * self.row_count, len(values) * self.column_count
        return csr_array((values.ravel(), (rows.ravel(), columns.ravel())), shape)

    def solve_visits(self, inflow: Floats) -> Floats:
        """Solve (I - W) x = `inflow` (..., nodes, 1) for each matrix W."""
        return self._solve(inflow, inflow)

    def solve_stationary(self) -> Floats:
        """Return the stationary distribution (..., nodes, 1) of each irreducible matrix."""
        n = self.row_count
        # Adding the equation sum(x) = 1 to the first row of (I - W) x = 0 makes the system regular.
        rows, columns = np.append(self.rows, np.zeros(n, np.intp)), np.append(self.columns, np.arange(n))
        values = np.concatenate([self.values, np.full(self.shape[:-1], -1.0)], axis=-1)
        right_side = np.zeros((*self.shape[:-1], 1))
        right_side[..., 0, :] = 1
        return SparseMatrices(rows, columns, values, n, n)._solve(right_side, np.full_like(right_side, 1 / n))

    def _solve(self, right_side: Floats, guess: Floats) -> Floats:
        """Iterate where that converges, and otherwise factorize.

        The two are complementary: a well-mixed network fills its LU factors in, and a slowly mixing one, such as
        a ring or a grid, does not.
        """
        right_sides, guesses = right_side.reshape(-1, self.row_count), guess.reshape(-1, self.row_count)
        values, solutions = self.values.reshape(len(guesses), -1), []
        batch_size, has_converged = max(1, _BATCH_LINKS // (len(self.rows) + self.row_count)), True
        for start in range(0, len(values), batch_size):
            batch = slice(start, start + batch_size)
            vector = right_sides[batch].ravel()
            system = eye_array(len(vector), format="csr") - self._build_block_diagonal(values[batch])
            solution = _solve_iteratively(system, vector, guesses[batch].ravel()) if has_converged else None
            has_converged = solution is not None
            # The transpose is in the CSC format that SuperLU takes.
            solutions.append(splu(system.T).solve(vector, "T") if solution is None else solution)
        return np.concatenate(solutions).reshape(right_side.shape)


def _solve_iteratively(system: csr_array, right_side: Floats, solution: Floats) -> Floats | None:
    """Return None if the iteration does not converge. Nodes that the right side does not reach stay exactly 0."""
    scale, residual = np.abs(right_side).max(), np.inf
    # Jacobi sweeps are cheapest while they contract quickly. They also fill the residual in: BiCGSTAB breaks down
    # on one with few non-zero entries.
    while True:
        for _ in range(_SWEEPS_PER_CHECK):
            change = right_side - system @ solution
            solution = solution + change
        previous_residual, residual = residual, np.abs(change).max()
        if residual <= _TARGET_RESIDUAL * scale:
            return solution
        if not residual < _MAX_CONTRACTION * previous_residual:
            break
    with np.errstate(all="ignore"):
        solution, _ = bicgstab(system, right_side, solution, rtol=_TARGET_RESIDUAL, maxiter=_MAX_ITERATIONS)
        residual = np.abs(right_side - system @ solution).max()
    return solution if residual <= _MAX_RESIDUAL * scale else None
