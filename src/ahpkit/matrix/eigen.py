"""Principal eigenvectors of batches of non-negative matrices."""

from typing import Any

import numpy as np

from ahpkit._typing import Floats

_CONVERGENCE_TOLERANCE = 2e-13
_INITIAL_SQUARINGS = 4
_MAX_SQUARINGS = 64
_MAX_UNSCALED_ENTRY = 1e50  # The cube of such a power does not overflow.
_BATCH_CELLS = 1 << 17  # Keeps the matrix powers of a batch in the CPU cache.


def compute_principal_eigenpairs(matrices: Floats) -> tuple[Floats, Floats]:
    """Return the principal eigenvectors (..., n), which sum to 1, and their eigenvalues (...).

    The matrices must be non-negative and irreducible, with a positive diagonal. Repeated squaring
    never subtracts, so tiny weights have the same relative accuracy as large ones. It stops when the
    Collatz-Wielandt bounds on the eigenvalue agree.
    """
    if matrices.ndim == 2:
        return _solve_matrix(matrices)
    n = matrices.shape[-1]
    stack = matrices.reshape(-1, n, n)
    vectors, values = np.empty(stack.shape[:-1]), np.empty(len(stack))
    batch_size = max(1, _BATCH_CELLS // (n * n))
    for start in range(0, len(stack), batch_size):
        batch = slice(start, start + batch_size)
        power = stack[batch]
        for _ in range(_INITIAL_SQUARINGS):
            power = power @ power
        guesses = power[..., 0] + 1  # A column of a sparse matrix's power can hold zeros.
        vectors[batch], values[batch] = _solve_batch(stack[batch], power, guesses, _MAX_SQUARINGS)
    return vectors.reshape(matrices.shape[:-1]), values.reshape(matrices.shape[:-2])


def _solve_matrix(matrix: Floats) -> tuple[Floats, Any]:
    """Iterate like `_solve_batch` with fewer NumPy calls, whose overhead dominates for one matrix."""
    power = matrix
    for _ in range(_INITIAL_SQUARINGS):
        power = power.dot(power)
    for _ in range(_MAX_SQUARINGS):
        if not 1 <= (largest := power.item(power.argmax())) <= _MAX_UNSCALED_ENTRY:
            power /= largest
        vector = power.dot(power.dot(power.dot(matrix.diagonal())))
        bounds = sorted((matrix.dot(vector) / vector).tolist())
        lower, upper = bounds[0], bounds[-1]
        if upper - lower <= _CONVERGENCE_TOLERANCE * upper:
            break
        power = power.dot(power)
    return vector / sum(vector.tolist()), np.float64((lower + upper) / 2)


def _solve_batch(stack: Floats, power: Floats, vectors: Floats, max_squarings: int) -> tuple[Floats, Floats]:
    """Multiply `vectors` by `power`, and repeat with its square for the matrices that have not converged."""
    ones = np.ones(stack.shape[-1])  # A product with ones sums short rows much faster than sum() does.
    vectors = np.matvec(power, vectors / vectors[:, :1])
    vectors /= (vectors @ ones)[:, None]
    products = np.matvec(stack, vectors)
    values = products @ ones
    is_inaccurate = np.abs(products / (vectors * values[:, None]) - 1) > _CONVERGENCE_TOLERANCE
    if max_squarings and is_inaccurate.any():
        pending = np.flatnonzero(is_inaccurate @ ones)
        power = power[pending]
        power /= power.max(axis=(1, 2), keepdims=True)
        vectors[pending], values[pending] = _solve_batch(
            stack[pending], power @ power, vectors[pending], max_squarings - 1
        )
    return vectors, values
