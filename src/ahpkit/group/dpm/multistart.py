"""A multistart search for the global minimum. The paper does not describe its optimizer.

Each pair's loss depends on one log ratio, so it can be tabulated on a grid. The tables show where moving one pair
or one item reaches another local minimum, and a trust-region Newton method is restarted from each such point.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.group.dpm.grade_counts import GradeCounts
from ahpkit.group.dpm.model import KERNELS, ResponseModel
from ahpkit.group.dpm.objective import DpmObjective, PairTerms, compute_grade_losses

LOSS_TOLERANCE = 1e-8  # Per judgment: losses that differ by less are tied.
_MAX_ITERATIONS = 200
_STEP_TOLERANCE = 1e-3  # In bandwidths. The error after a Newton step is about the step's square.
_ROUNDING_ERROR = 1e-13  # Of the loss, per judgment.
_MIN_TRUST_RADIUS = 1e-9
_MAX_DECREASE_FACTOR = 10  # The assumed bound on a start's remaining decrease, over the predicted one.

# Grids are in the unit of `_get_grid_unit`. A sinh grid is fine within the scale, and coarse out to 12 units.
_GRID_SIZE, _GRID_ARCSINH_MAX = 65, 3.2
_GRID = np.sinh(np.linspace(-_GRID_ARCSINH_MAX, _GRID_ARCSINH_MAX, _GRID_SIZE))
_GRID_SPACING = np.gradient(_GRID)
_ITEM_SHIFTS = np.sinh(np.linspace(-2.4, 2.4, 33))
_MIN_RESOLVED_BANDWIDTH = 0.3  # A narrower kernel can have local minima between grid points.
_GRID_ERROR = 0.003  # Per judgment: approximately the grid's minimum loss minus the true minimum.
_TANGENT_MARGIN = 0.06  # Per judgment and bandwidth.
_SOFTMIN_SHARPNESS = 30
_MIN_START_VARIANCE = 0.01
_MAX_START_RATIO = 3  # In multiples of the largest log grade.
_MIN_CURVATURE = 1e-3  # Per judgment.
_CURVATURE_DISCOUNT = 0.1  # The losses are bounded, so a quadratic overestimates the cost of a long move.
_SCALING_FACTORS = np.array([0.5, 2.0, 5.0])
_MAX_ROUNDS, _MAX_STARTS_PER_ROUND, _MAX_CELLS_PER_ROUND = 12, 24, 1_000_000


class LocalMinimum(NamedTuple):
    """Log priorities (n,) that sum to 0, their loss, and each pair's terms before the final step."""

    log_weights: Floats
    loss: float
    terms: PairTerms
    converged: bool


def run_newton(objective: DpmObjective, starts: Floats, cutoff: float = np.inf) -> list[LocalMinimum]:
    """Minimize from each of `starts` (starts, n), and return the final points in order of loss.

    A start is terminated early if its predicted decrease shows that its loss will stay above `cutoff`.
    """
    rounding_error = _ROUNDING_ERROR * objective.data.total
    step_tolerance = _STEP_TOLERANCE * min(objective.model.bandwidth, 1)
    points, terms = starts, objective.evaluate(starts)
    radius = np.full(len(points), objective.model.bandwidth)
    minima: list[LocalMinimum] = []
    for remaining in reversed(range(_MAX_ITERATIONS)):
        loss = terms.loss.sum(axis=1)
        step, decrease = _compute_newton_step(objective, terms, rounding_error)
        length = np.abs(step).max(axis=1)
        converged = (length < step_tolerance) | (decrease < rounding_error)
        is_dominated = loss - _MAX_DECREASE_FACTOR * decrease > cutoff
        done = converged | (radius < _MIN_TRUST_RADIUS) | is_dominated | (remaining == 0)
        for k in done.nonzero()[0]:
            point, final_loss = points[k], loss[k]
            if length[k] < step_tolerance:
                point, final_loss = point + step[k], final_loss - decrease[k]
            pair_terms = PairTerms(terms.loss[k], terms.gradient[k], terms.curvature[k])
            minima.append(LocalMinimum(point - point.mean(), final_loss, pair_terms, bool(converged[k])))
        if done.all():
            break
        if done.any():
            points, loss, step = points[~done], loss[~done], step[~done]
            length, radius, terms = length[~done], radius[~done], PairTerms(*(term[~done] for term in terms))
        clipped_length = np.minimum(length, radius)
        trial = points + step * (clipped_length / length)[:, None]
        trial_terms = objective.evaluate(trial)
        is_rejected = ~(trial_terms.loss.sum(axis=1) <= loss + rounding_error)
        if is_rejected.any():
            for new, old in zip((trial, *trial_terms), (points, *terms), strict=True):
                new[is_rejected] = old[is_rejected]
        points, terms = trial, trial_terms
        radius = np.where(is_rejected, clipped_length / 4, np.maximum(radius, 2 * clipped_length))
    return sorted(minima, key=lambda minimum: minimum.loss)


def _compute_newton_step(objective: DpmObjective, terms: PairTerms, floor: float) -> tuple[Floats, Floats]:
    """Return descent steps and their predicted decreases. Eigenvalues are made positive, and at least `floor`."""
    hessian = objective.data.build_constrained_hessian(terms.curvature)
    gradient = objective.data.sum_by_item(terms.gradient)
    if terms.curvature.min() > floor:
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
    else:
        eigenvalues, eigenvectors = np.linalg.eigh(hessian)
        coefficients = (gradient[:, None] @ eigenvectors)[:, 0] / np.maximum(np.abs(eigenvalues), floor)
        step = (eigenvectors @ coefficients[..., None])[..., 0]
    return -np.asarray(step, np.float64), np.vecdot(gradient, step) / 2


def minimize_objective(objective: DpmObjective, start: Floats | None = None) -> list[LocalMinimum]:
    """Minimize from `start`, and restart until no run improves. Return the lowest minimum, then its ties."""
    data, unit = objective.data, _get_grid_unit(objective.model)
    grid, table = _tabulate_pair_losses(objective)
    if start is None:
        start = _compute_initial_estimate(data, grid, table)
    best = run_newton(objective, start[None])[0]
    if objective.alpha == 0 and objective.model.kernel is KERNELS["gaussian"]:
        return [best]  # An exponential family: the loss is convex.
    max_starts = min(_MAX_STARTS_PER_ROUND, max(2, _MAX_CELLS_PER_ROUND // data.counts.size))
    tolerance = LOSS_TOLERANCE * data.total
    for _ in range(_MAX_ROUNDS):
        if _is_global_minimum(objective, best, grid, table):
            break
        pair_moves = _find_pair_moves(data, best, unit, table, max_starts // 2)
        item_moves = _find_item_moves(data, best, unit, table, max_starts // 2)
        moved = best.log_weights + np.vstack([pair_moves, item_moves])
        scaled = best.log_weights * _SCALING_FACTORS[: max_starts // 4, None]
        cutoff = best.loss + tolerance
        candidates = run_newton(objective, np.vstack([moved, data.fit_geometric_mean(), scaled]), cutoff)
        if candidates[0].loss > best.loss - tolerance:
            return [best, *(candidate for candidate in candidates if candidate.loss < cutoff)]
        best = candidates[0]
    return [best]


def _compute_initial_estimate(data: GradeCounts, grid: Floats, table: Floats) -> Floats:
    """Fit log priorities to the log ratios that minimize each pair's loss separately."""
    # A soft minimum interpolates between grid points, and is symmetric in two equal minima.
    softmin = np.exp((table.min(axis=1, keepdims=True) - table) * (_SOFTMIN_SHARPNESS / data.totals[:, None]))
    moments = np.array([_GRID_SPACING, _GRID_SPACING * grid, _GRID_SPACING * grid**2]) @ softmin.T
    means, bound = moments[1] / moments[0], _MAX_START_RATIO * data.scale.logs[-1]
    variances = moments[2] / moments[0] - means**2 + _MIN_START_VARIANCE
    return data.fit_least_squares(means.clip(-bound, bound), data.totals / variances)


def _is_global_minimum(objective: DpmObjective, best: LocalMinimum, grid: Floats, table: Floats) -> bool:
    """Test a sufficient condition, up to the grid's resolution, for `best` to be the only global minimum.

    At any lower point, no pair's loss exceeds its own minimum by more than the sum of those excesses at
    `best`. If each pair's loss lies above its tangent on that sublevel set, the total lies above its
    tangent, which is horizontal.
    """
    bandwidth = objective.model.bandwidth
    if bandwidth < _MIN_RESOLVED_BANDWIDTH * _get_grid_unit(objective.model):
        return False
    data, (loss, gradient, _) = objective.data, best.terms
    min_loss = np.minimum(table.min(axis=1), loss)
    is_in_sublevel_set = table < (min_loss + (loss - min_loss).sum() + _GRID_ERROR * data.total)[:, None]
    shift = grid - data.compute_log_ratios(best.log_weights)[:, None]
    tangent = loss[:, None] + gradient[:, None] * shift
    # The margin is negative nearby, to allow for the final Newton step, and positive far away, to detect ties.
    margin = _TANGENT_MARGIN * data.totals[:, None] * np.minimum(np.abs(shift) / bandwidth - 0.5, 0.5)
    return not (is_in_sublevel_set & (table < tangent + margin)).any()


def _get_grid_unit(model: ResponseModel) -> float:
    return max(float(model.scale.logs[-1]), model.bandwidth)


@lru_cache(maxsize=64)
def _tabulate_grade_losses(model: ResponseModel, alpha: float) -> tuple[Floats, Floats]:
    grid = _get_grid_unit(model) * _GRID
    return grid, np.ascontiguousarray(compute_grade_losses(model.predict(grid), alpha).T)


def _tabulate_pair_losses(objective: DpmObjective) -> tuple[Floats, Floats]:
    """Return a grid of log ratios, and each pair's loss (pairs, grid) on it."""
    grid, losses = _tabulate_grade_losses(objective.model, objective.alpha)
    data = objective.data
    table = data.counts @ losses
    if objective.penalty is not None:
        table += (data.counts * objective.penalty[:, None]) @ (data.scale.logs[:, None] - grid) ** 2 / 2
    return grid, table


def _find_pair_moves(data: GradeCounts, best: LocalMinimum, unit: float, table: Floats, limit: int) -> Floats:
    """Return moves (moves, n) to another minimum of one pair, under a quadratic model of the other pairs."""
    curvature = np.maximum(best.terms.curvature, _MIN_CURVATURE * data.totals)
    inverse = np.linalg.inv(data.build_constrained_hessian(curvature))
    i, j = data.row_index, data.column_index
    resistance = inverse[i, i] + inverse[j, j] - 2 * inverse[i, j]
    shift = unit * _GRID - data.compute_log_ratios(best.log_weights)[:, None]
    other_curvature = _CURVATURE_DISCOUNT / 2 * (1 / resistance - curvature)
    other_losses = (other_curvature[:, None] * shift - best.terms.gradient[:, None]) * shift
    pairs, points = _find_local_minima(table - best.terms.loss[:, None] + other_losses, shift, limit)
    return (inverse[i[pairs]] - inverse[j[pairs]]) * (shift[pairs, points] / resistance[pairs])[:, None]


def _find_item_moves(data: GradeCounts, best: LocalMinimum, unit: float, table: Floats, limit: int) -> Floats:
    """Return moves (moves, n) to another minimum along one item's coordinate, by interpolating `table`."""
    position = np.arcsinh(data.compute_log_ratios(best.log_weights)[:, None] / unit + _ITEM_SHIFTS)
    position = (position + _GRID_ARCSINH_MAX) * ((_GRID_SIZE - 1) / (2 * _GRID_ARCSINH_MAX))
    position = position.clip(0, _GRID_SIZE - 1 - 1e-9)
    index = position.astype(np.intp)
    fraction = position - index
    index += np.arange(0, table.size, _GRID_SIZE)[:, None]
    interpolated = table.take(index) * (1 - fraction) + table.take(index + 1) * fraction
    by_pair = np.zeros((data.n, data.n, len(_ITEM_SHIFTS)))
    by_pair[data.row_index, data.column_index] = interpolated
    by_pair[data.column_index, data.row_index] = interpolated[:, ::-1]
    losses = by_pair.sum(axis=1)
    losses -= losses[:, len(_ITEM_SHIFTS) // 2, None]
    items, points = _find_local_minima(losses, _ITEM_SHIFTS, limit)
    moves = np.zeros((len(items), data.n))
    moves[np.arange(len(items)), items] = unit * _ITEM_SHIFTS[points]
    if len(items) and (losses.min(axis=1) < 0).sum() > 1:
        return np.vstack([moves, unit * _ITEM_SHIFTS[losses.argmin(axis=1)]])
    return moves


def _find_local_minima(losses: Floats, shifts: Floats, limit: int) -> tuple[Ints, Ints]:
    """Return the rows and columns of the `limit` lowest local minima that are not next to a shift of 0."""
    is_decreasing = losses[:, 1:] < losses[:, :-1]
    is_minimum = np.ones(losses.shape, bool)
    is_minimum[:, 1:] = is_decreasing
    is_minimum[:, :-1] &= ~is_decreasing
    is_minimum[:, 1:-1] &= shifts[..., 2:] * shifts[..., :-2] > 0
    rows, columns = np.nonzero(is_minimum)
    lowest = np.argsort(losses[rows, columns], kind="stable")[:limit]
    return rows[lowest], columns[lowest]
