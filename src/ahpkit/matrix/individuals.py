"""Individual weights and consistency ratios of the respondents of a panel."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.frozen import Frozen
from ahpkit.matrix.best_worst_models import DEFAULT_BEST_WORST_MODEL
from ahpkit.matrix.consistency import CR_THRESHOLD, compute_consistency_ratio
from ahpkit.matrix.fuzzy_methods import DEFAULT_FUZZY_METHOD, compute_fuzzy_weights
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priorities import compute_weights_and_lambda
from ahpkit.matrix.priority_methods import PRIORITY_METHODS, compute_weights
from ahpkit.matrix.random_index import RandomIndex
from ahpkit.matrix.scales import Rescaling, rescale_ratios
from ahpkit.matrix.validation import get_default_items
lazy from ahpkit.matrix.best_worst import solve_best_worst
lazy from ahpkit.matrix.best_worst_judgments import BestWorstVectors
lazy from ahpkit.matrix.fuzzy_judgments import build_fuzzy_matrices

if TYPE_CHECKING:
    from ahpkit.matrix.best_worst import BestWorstPriorities


@dataclass(frozen=True, eq=False)
class IndividualPriorities(Frozen):
    """Statistics for each respondent of a panel.

    Attributes
    ----------
    weights : ndarray (respondents, n)
        NaN where the comparison graph is disconnected, or the method does not support its missing pairs.
    cr : ndarray (respondents,)
        NaN where the comparison graph is disconnected. That of the middle values for fuzzy judgments, and
        input-based for best-worst ones.
    answered : ndarray (respondents,), the number of distinct observed pairs
    cr_threshold : the limit on `cr`; for best-worst judgments, one for each respondent, NaN if none is published
    fuzzy_weights : ndarray (respondents, n, 3), for fuzzy judgments
    best_worst : for best-worst judgments, the stack of all respondents' solutions, with default item names
    """

    weights: Floats
    cr: Floats
    answered: Ints
    cr_threshold: Floats | float = CR_THRESHOLD
    fuzzy_weights: Floats | None = None
    best_worst: BestWorstPriorities | None = None

    @property
    def is_inconsistent(self) -> Bools:
        """Whether each CR exceeds its threshold."""
        return self.cr > self.cr_threshold

    @property
    def median_cr(self) -> float:
        """The median CR, ignoring NaN."""
        finite_cr = self.cr[~np.isnan(self.cr)]
        return float(np.median(finite_cr)) if len(finite_cr) else np.nan

    @property
    def share_failing(self) -> float:
        """The proportion of CRs above their threshold, ignoring NaN."""
        is_failing = self.is_inconsistent[~np.isnan(self.cr + self.cr_threshold)]
        return float(is_failing.mean()) if len(is_failing) else np.nan


def compute_individual_priorities(
    panel: Panel,
    method: str = "eigenvector",
    *,
    random_index: RandomIndex = "saaty",
    rescale: Rescaling = "linear",
    fuzzy_method: str = DEFAULT_FUZZY_METHOD,
    best_worst_model: str = DEFAULT_BEST_WORST_MODEL,
) -> IndividualPriorities:
    """Compute each respondent's weights and CR from their judgments alone, by the method for the panel's kind."""
    if panel.kind == "best-worst":
        return _solve_best_worst_individuals(panel, best_worst_model)
    if panel.kind == "fuzzy":
        return _solve_fuzzy_individuals(panel, fuzzy_method, random_index)
    n, respondent_count = panel.item_count, panel.respondent_count
    weights, lambda_max = np.full((respondent_count, n), np.nan), np.full(respondent_count, np.nan)
    pair_counts = np.zeros(respondent_count, np.intp)
    # A connected graph has at least n - 1 edges, so a large sparse panel needs no matrices.
    is_sparse = np.diff(panel.offsets) < n - 1
    dense_indices = np.flatnonzero(~is_sparse)
    if len(dense_indices) < respondent_count:
        pair_counts[is_sparse] = _count_answered_pairs(panel.take(np.flatnonzero(is_sparse)))
        panel = panel.take(dense_indices)
    for rows, batch in panel.iter_batches():
        indices = dense_indices[rows]
        matrices, counts = batch.to_matrices()
        matrices = rescale_ratios(matrices, rescale, n)
        pair_counts[indices] = np.count_nonzero(counts.reshape(len(indices), -1), axis=1) // 2
        is_complete = pair_counts[indices] == count_pairs(n)
        all_complete = bool(is_complete.all())
        if all_complete or PRIORITY_METHODS[method].supports_missing:
            weights[indices], lambda_max[indices] = compute_weights_and_lambda(
                matrices, method, counts if counts.max() > 1 else None, complete=all_complete
            )
        else:
            lambda_max[indices] = compute_weights_and_lambda(matrices, "eigenvector")[1]
            weights[indices[is_complete]] = compute_weights(matrices[is_complete], method)
    return IndividualPriorities(weights, compute_consistency_ratio(lambda_max, n, random_index), pair_counts)


def _solve_fuzzy_individuals(panel: Panel, method: str, random_index: RandomIndex) -> IndividualPriorities:
    crisp = compute_individual_priorities(replace(panel, bounds=None), random_index=random_index)
    weights, fuzzy_weights = np.full(crisp.weights.shape, np.nan), np.full((*crisp.weights.shape, 3), np.nan)
    connected_indices = np.flatnonzero(~np.isnan(crisp.cr))
    for rows, batch in panel.take(connected_indices).iter_batches():
        matrices, indices = build_fuzzy_matrices(batch, batch.to_matrices()[0]), connected_indices[rows]
        weights[indices], fuzzy_weights[indices] = compute_fuzzy_weights(matrices, method)
    return replace(crisp, weights=weights, fuzzy_weights=fuzzy_weights)


def _solve_best_worst_individuals(panel: Panel, model: str) -> IndividualPriorities:
    result = solve_best_worst(BestWorstVectors.from_panel(panel), get_default_items(panel.item_count), model)
    return IndividualPriorities(
        result.weights, result.cr, _count_answered_pairs(panel), result.threshold, best_worst=result
    )


def _count_answered_pairs(panel: Panel) -> Ints:
    pair_count = count_pairs(panel.item_count)
    cells = np.unique(panel.respondent_index.astype(np.int64) * pair_count + panel.pair_index)
    return np.bincount(cells // pair_count, minlength=panel.respondent_count)
