"""One matrix and its repair options, as the arrays on which the searches operate."""

from dataclasses import dataclass

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.matrix.pair_indexing import get_pair_endpoints
from ahpkit.repairing.constraints import TOLERANCE, RepairOptions

LAMBDA_TOLERANCE = 5e-13  # Times n: the rounding error between two computations of lambda.


@dataclass(frozen=True, eq=False)
class RepairProblem:
    """The m judgments of a connected matrix. A candidate repair is an array (m,) of log judgments.

    Attributes
    ----------
    pairs : ndarray (m, 2), the two items of each judgment
    original : ndarray (m,), the log judgments; one within `TOLERANCE` of a grade is exactly that grade
    lowest, highest : ndarray (m,), the extreme log grades to which each judgment may change
    is_free : ndarray (m,), whether each judgment may change
    """

    matrix: Floats
    options: RepairOptions
    pairs: Ints
    original: Floats
    lowest: Floats
    highest: Floats
    is_free: Bools

    @classmethod
    def from_matrix(cls, matrix: Floats, options: RepairOptions) -> RepairProblem:
        rows, columns = get_pair_endpoints(len(matrix))
        is_observed = ~np.isnan(matrix[rows, columns])
        pairs = np.column_stack([rows[is_observed], columns[is_observed]]).astype(np.int64)
        grades, original = options.scale.logs, np.log(matrix[*pairs.T])
        nearest = grades[options.scale.find_nearest_index(original)]
        original = np.where(np.abs(original - nearest) < TOLERANCE, nearest, original)
        lowest, highest = np.full(len(original), grades[0]), np.full(len(original), grades[-1])
        if options.keep_direction:
            lowest[original > TOLERANCE] = grades[grades >= 0][0]
            highest[original < -TOLERANCE] = grades[grades <= 0][-1]
        is_free = ~options.locked[is_observed] & ((lowest != original) | (highest != original))
        return cls(matrix, options, pairs, original, lowest, highest, is_free)

    def build_matrices(self, candidates: Floats) -> Floats:
        """Return the matrices (k, n, n) of `candidates` (k, m). Unchanged judgments keep their exact values."""
        matrices = np.repeat(self.matrix[None], len(candidates), axis=0)
        candidate_index, pair_index = np.nonzero(candidates != self.original)
        grade_index = self.options.scale.find_nearest_index(candidates[candidate_index, pair_index])
        rows, columns = self.pairs[pair_index].T
        matrices[candidate_index, rows, columns] = self.options.scale.grades[grade_index]
        matrices[candidate_index, columns, rows] = self.options.scale.grades[-1 - grade_index]
        return matrices

    def compute_cost(self, candidate: Floats) -> tuple[float, float]:
        """Return the objective's value, and the value that breaks ties."""
        changes = np.abs(candidate - self.original)
        count, total = float(np.count_nonzero(changes)), round(float(changes.sum()), 8)
        return (count, total) if self.options.objective == "fewest" else (total, count)

    def build_box(self, may_change: Bools | bool) -> Floats:
        """Return bounds (2, m) that fix each judgment, except that those in `may_change` take any permitted grade."""
        bounds = np.minimum(self.lowest, self.original), np.maximum(self.highest, self.original)
        return np.where(may_change, bounds, self.original)
