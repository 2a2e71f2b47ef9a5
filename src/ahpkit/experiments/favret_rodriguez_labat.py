"""The two tables of Favret, Rodríguez and Labat, with exact repair and the size of the changes added."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
lazy from sklearn.neural_network import MLPRegressor
lazy from sklearn.svm import SVR

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.pair_indexing import get_upper_triangle
from ahpkit.matrix.priority_methods import compute_eigenvector_weights
from ahpkit.progress import track_progress
from ahpkit.repairing.dispatch import repair
from ahpkit.repairing.learned.correctors import LEARNERS, Optimiser, train_corrector, validate_training
from ahpkit.repairing.learned.training_data import MEAN_CR, compute_wharton_cr, draw_split
from ahpkit.result import Result

PAPER_ORDERS = tuple(MEAN_CR)

# The paper's Tables 1 and 2, in per cent, for orders 4 to 8.
_PUBLISHED_SUCCESS = {"svr": (98.00, 94.33, 88.67, 95.00, 91.00), "mlp": (92.33, 93.00, 80.67, 82.67, 79.33)}
_PUBLISHED_REDUCTION = {
    "svr": (71.53, 64.08, 59.80, 63.84, 57.25),
    "mlp": (70.73, 64.64, 61.54, 61.98, 62.48),
}


@dataclass(frozen=True, eq=False, repr=False)
class CorrectorTrial(Result):
    """Each method's results on the same test matrices. Arrays are (methods, orders); shares run from 0 to 1.

    Attributes
    ----------
    success : the share of the test matrices whose raw output has CR below 0.1
    cr_before, cr_after : mean CR by Wharton's random index, as in the paper; `cr_before` is (orders,)
    changes : the mean number of changed judgments
    weight_distance : the mean total variation distance between the weights before and after
    iterations, seconds : the cost of training, in processor time; NaN for the exact method
    """

    methods: tuple[str, ...]
    orders: tuple[int, ...]
    success: Floats
    cr_before: Floats
    cr_after: Floats
    changes: Floats
    weight_distance: Floats
    iterations: Floats
    seconds: Floats
    test_count: int
    optimiser: Optimiser
    seed: int

    @property
    def reduction(self) -> Floats:
        """The relative decrease of the mean CR."""
        return 1 - self.cr_after / self.cr_before

    @property
    def published_success(self) -> Floats:
        """The paper's `success`; NaN where it has none."""
        return self._get_published(_PUBLISHED_SUCCESS)

    @property
    def published_reduction(self) -> Floats:
        """The paper's `reduction`; NaN where it has none."""
        return self._get_published(_PUBLISHED_REDUCTION)

    def _get_published(self, table: Mapping[str, tuple[float, ...]]) -> Floats:
        rows = [dict(zip(PAPER_ORDERS, table.get(method, ()), strict=False)) for method in self.methods]
        return np.array([[row.get(n, np.nan) / 100 for n in self.orders] for row in rows])

    @property
    def caption(self) -> str:
        return (
            f"Correctors on {self.test_count} unseen matrices of each order; {self.optimiser} optimiser, seed "
            f"{self.seed}. Success is a raw CR below 0.1 (wharton random index)."
        )


def evaluate_correctors(
    orders: Sequence[int] = PAPER_ORDERS, *, optimiser: Optimiser = "fast", seed: int = 0
) -> CorrectorTrial:
    """Train both correctors for each order, and test them and exact repair on 300 held-out matrices.

    >>> trial = evaluate_correctors([4])
    >>> trial.methods, bool((trial.success >= 0.99).all())
    (('svr', 'mlp', 'exact'), True)
    """
    if not len(orders):
        raise AhpError("`orders` is empty. Give at least one matrix order, such as 5.")
    for n, learner in product(orders, LEARNERS):
        validate_training(n, learner, optimiser, seed)
    _ = SVR, MLPRegressor  # Resolve the lazy imports now, so that they are not timed as training.
    methods = (*LEARNERS, "exact")
    outcomes = np.empty((4, len(methods), len(orders)))
    costs = np.full((2, len(methods), len(orders)), np.nan)
    cr_before = np.empty(len(orders))
    for column, n in enumerate(track_progress(orders, "Testing the correctors")):
        test = draw_split(n, seed).test.matrices
        cr_before[column] = compute_wharton_cr(test).mean()
        for row, learner in enumerate(LEARNERS):
            start = time.process_time()
            corrector = train_corrector(n, learner, optimiser, seed)
            costs[:, row, column] = corrector.model.iterations, time.process_time() - start
            outcomes[:, row, column] = _evaluate_repairs(test, corrector.correct(test))
        outcomes[:, -1, column] = _evaluate_repairs(test, repair(test, random_index="wharton").matrix)
    success, cr_after, changes, distance = outcomes
    results = success, cr_before, cr_after, changes, distance, costs[0], costs[1]
    return CorrectorTrial(methods, tuple(orders), *results, len(test), optimiser, seed)


def _evaluate_repairs(before: Floats, after: Floats) -> tuple[float, float, float, float]:
    cr = compute_wharton_cr(after)
    changed = ~np.isclose(get_upper_triangle(before), get_upper_triangle(after))
    difference = compute_eigenvector_weights(after)[0] - compute_eigenvector_weights(before)[0]
    distances = np.abs(difference).sum(axis=1) / 2
    return (cr < CR_THRESHOLD).mean(), cr.mean(), changed.sum(axis=1).mean(), distances.mean()
