"""Heuristic repairs and a lower bound, for a matrix whose exact search exceeds the budget."""

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.matrix.priority_methods import compute_eigenvector_weights
from ahpkit.repairing.constraints import TOLERANCE
from ahpkit.repairing.exact.problem import LAMBDA_TOLERANCE, RepairProblem

_MAX_REFITS = 2
_BISECTION_STEPS = 14
_MAX_ELIMINATION_ROUNDS = 40
# Each round applies only part of the predicted number of changes, since the model of lambda is local.
_SELECTION_DIVISOR, _ELIMINATION_DIVISOR = 8, 2
_BOUND_MARGIN = 1000 * TOLERANCE


class _LambdaModel:
    """Lambda near `candidate`, with fixed eigenvectors: a sum of ``weight * cosh(log judgment - center)``."""

    def __init__(self, problem: RepairProblem, candidate: Floats) -> None:
        matrix = problem.build_matrices(candidate[None])[0]
        (right, left), eigenvalues = compute_eigenvector_weights(np.stack([matrix, matrix.T]))
        i, j = problem.pairs.T
        f_ij, f_ji = left[i] * right[j], left[j] * right[i]
        self.candidate = candidate
        max_lambda = max(problem.options.max_lambda, len(matrix) * (1 + LAMBDA_TOLERANCE))
        self.excess = float(eigenvalues[0]) - max_lambda
        self.center = 0.5 * np.log(f_ji / f_ij)
        self.weight = 2 * np.sqrt(f_ij * f_ji) / (left @ right)

    def predict_decrease(self, old: Floats, new: Floats) -> Floats:
        return self.weight * np.cosh(old - self.center) - self.weight * np.cosh(new - self.center)

    def compute_gradient(self, logs: Floats) -> Floats:
        return self.weight * np.sinh(logs - self.center)


def _round_to_grades(problem: RepairProblem, logs: Floats) -> Floats:
    scale = problem.options.scale
    return np.clip(scale.logs[scale.find_nearest_index(logs)], problem.lowest, problem.highest)


def _refit_judgments(problem: RepairProblem, model: _LambdaModel, is_selected: Bools) -> _LambdaModel:
    for _ in range(_MAX_REFITS):
        candidate = np.where(is_selected, _round_to_grades(problem, model.center), problem.original)
        if np.array_equal(candidate, model.candidate):
            break
        model = _LambdaModel(problem, candidate)
    return model


def reduce_change_count(problem: RepairProblem) -> Floats | None:
    """Find a repair with few changes by forward selection until `max_cr` is met, then backward elimination."""
    model = _LambdaModel(problem, problem.original)
    is_selected = np.zeros(len(problem.original), bool)
    while model.excess > 0:
        gains = model.predict_decrease(problem.original, _round_to_grades(problem, model.center))
        indices = np.flatnonzero(problem.is_free & ~is_selected & (gains > 0))
        if not len(indices):
            return _shrink_weights(problem, model)
        indices = indices[np.argsort(-gains[indices], kind="stable")]
        required_count = int(np.searchsorted(np.cumsum(gains[indices]), model.excess))
        is_selected[indices[: 1 + required_count // _SELECTION_DIVISOR]] = True
        model = _refit_judgments(problem, model, is_selected)
    return _eliminate_changes(problem, model)


def _shrink_weights(problem: RepairProblem, model: _LambdaModel) -> Floats | None:
    """Shrink the weights towards equality, for a scale that is too short or too coarse to represent them."""
    for factor in (1, 0.75, 0.5, 0.25, 0):
        grades = _round_to_grades(problem, factor * model.center)
        shrunk = _LambdaModel(problem, np.where(problem.is_free, grades, problem.original))
        if shrunk.excess <= 0:
            return _eliminate_changes(problem, shrunk)
    return None


def _eliminate_changes(problem: RepairProblem, model: _LambdaModel) -> Floats:
    for _ in range(_MAX_ELIMINATION_ROUNDS):
        is_selected = model.candidate != problem.original
        gains = np.where(is_selected, model.predict_decrease(problem.original, model.candidate), np.inf)
        indices = np.argsort(gains, kind="stable")
        removable_count = int(np.searchsorted(np.cumsum(np.maximum(gains[indices], 0)), -model.excess))
        is_selected[indices[: 1 + removable_count // _ELIMINATION_DIVISOR]] = False
        reduced = _refit_judgments(problem, model, is_selected)
        if reduced.excess > 0:
            break
        model = reduced
    return model.candidate


def reduce_total_change(problem: RepairProblem, may_change: Bools) -> Floats | None:
    """Minimize lambda + multiplier * total change over `may_change`, and bisect the multiplier to meet `max_cr`."""
    original, best = problem.original, None
    model = _LambdaModel(problem, original)
    low, high = 0.0, float(np.abs(model.compute_gradient(original)).max())
    for step in range(_BISECTION_STEPS):
        multiplier = (low + high) / 2 if step else 0.0
        for _ in range(_MAX_REFITS + 1):
            radius = np.arcsinh(multiplier / model.weight)
            grades = _round_to_grades(problem, original.clip(model.center - radius, model.center + radius))
            is_improvement = model.predict_decrease(original, grades) > multiplier * np.abs(grades - original)
            model = _LambdaModel(problem, np.where(may_change & is_improvement, grades, original))
        if model.excess <= 0:
            low = multiplier
            if best is None or problem.compute_cost(model.candidate) < problem.compute_cost(best):
                best = model.candidate
        elif multiplier > 0:
            high = multiplier
    return best


def compute_lower_bound(problem: RepairProblem) -> float:
    """Bound the objective from below. Lambda is convex in the log judgments, so it lies above its tangent."""
    model = _LambdaModel(problem, problem.original)
    min_decrease, gradient = max(model.excess - _BOUND_MARGIN, 0), model.compute_gradient(problem.original)
    if problem.options.objective == "smallest":
        return float(min_decrease / np.abs(gradient).max())
    gains = (gradient * (problem.original - problem.build_box(problem.is_free))).max(axis=0)
    return 1 + int(np.searchsorted(np.cumsum(np.sort(gains)[::-1]), min_decrease))
