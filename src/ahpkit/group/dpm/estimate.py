"""The fit for one kernel and alpha, with two additions to the paper: a penalty and a fitted bandwidth."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ahpkit._typing import Floats
from ahpkit.group.dpm.grade_counts import GradeCounts
from ahpkit.group.dpm.model import LogKernel, ResponseModel
from ahpkit.group.dpm.multistart import LOSS_TOLERANCE, LocalMinimum, minimize_objective, run_newton
from ahpkit.group.dpm.objective import DpmObjective
from ahpkit.matrix.graph import label_components

# "limit": fitted, but at a bound or where the loss no longer depends on it.
type BandwidthStatus = Literal["fixed", "fitted", "limit"]

_FLAT_CURVATURE = 1e-7  # Per judgment. A pair with less curvature does not determine its ratio.
_DIVERGENCE_DISTANCE = 20  # In bandwidths beyond the largest grade; exp(20) is about 5e8.
_PENALTY_CURVATURE = 2.0  # That of the Gaussian kernel, so the penalty counts each judgment once more.
_DISTANCE_TOLERANCE = 1e-3
_MIN_DISTINCT_DIFFERENCE = 0.02  # In a log priority, between two minima with the same loss.
_MAX_HALVINGS, _MAX_DOUBLINGS = 6, 2
_MAX_ROOT_ITERATIONS, _ROOT_TOLERANCE = 30, 1e-7


@dataclass(frozen=True, eq=False)
class DpmEstimate:
    """A minimum of `objective`, which has a penalty if the unpenalized minimum is at infinity.

    Attributes
    ----------
    locations : the model's parameters (n,), whose differences are the centers of the pairs' kernels
    log_weights : `locations`, or with a fitted bandwidth the result of `fit_expected_judgments`
    is_tied : whether other priorities have the same loss
    """

    objective: DpmObjective
    locations: Floats
    log_weights: Floats
    converged: bool
    is_tied: bool
    bandwidth_status: BandwidthStatus


def estimate_priorities(
    data: GradeCounts, eta: LogKernel, alpha: float, bandwidth: float | None
) -> DpmEstimate:
    """Fit the priorities, and the bandwidth too if it is None."""
    status: BandwidthStatus = "fixed"
    model = ResponseModel(eta, data.scale, data.scale.logs[-1] / 2 if bandwidth is None else bandwidth)
    if bandwidth is None:
        objective, minima, status = _fit_bandwidth(DpmObjective(data, model, alpha))
        log_weights, *others = (fit_expected_judgments(objective, minimum.log_weights) for minimum in minima)
    else:
        objective, minima = _minimize_with_penalty(DpmObjective(data, model, alpha))
        log_weights, *others = (minimum.log_weights for minimum in minima)
    is_tied = any(np.abs(other - log_weights).max() > _MIN_DISTINCT_DIFFERENCE for other in others)
    return DpmEstimate(objective, minima[0].log_weights, log_weights, minima[0].converged, is_tied, status)


def fit_expected_judgments(objective: DpmObjective, locations: Floats) -> Floats:
    """Return the least-squares log priorities of the model's expected log judgments.

    A kernel's center is not its mean, because the grades are unevenly spaced and bounded. The center of a
    wide kernel can lie far outside the observed judgments.
    """
    data = objective.data
    return data.fit_least_squares(objective.predict(locations).p @ data.scale.logs, data.totals)


def _minimize_with_penalty(objective: DpmObjective) -> tuple[DpmObjective, list[LocalMinimum]]:
    """Minimize, adding a penalty to each pair whose ratio diverges."""
    penalty = np.zeros(len(objective.data.totals))
    while True:
        minima = minimize_objective(objective)
        required_penalty = _compute_penalty(objective, minima[0])
        if not required_penalty[penalty == 0].any():
            return objective, minima
        penalty = np.maximum(penalty, required_penalty)
        objective = replace(objective, penalty=penalty)


def _compute_penalty(objective: DpmObjective, minimum: LocalMinimum) -> Floats:
    """Return the penalty (pairs,) that joins the components that only pairs with a flat loss connect.

    Only the closest pairs between two components are penalized. Penalizing all could rank an item that
    wins every pair below another item.
    """
    data = objective.data
    distance = np.abs(data.compute_log_ratios(minimum.log_weights))
    max_distance = data.scale.logs[-1] + _DIVERGENCE_DISTANCE * objective.model.bandwidth
    is_flat = (np.abs(minimum.terms.curvature) < _FLAT_CURVATURE * data.totals) | (distance > max_distance)
    if not is_flat.any():
        return np.zeros(len(is_flat))
    components = label_components(data.row_index[~is_flat], data.column_index[~is_flat], data.n)
    low, high = np.sort([components[data.row_index], components[data.column_index]], axis=0)
    cut_index = np.unique(low * data.n + high, return_inverse=True)[1]
    min_distance = np.full(cut_index.max() + 1, np.inf)
    np.minimum.at(min_distance, cut_index, distance)
    is_closest = distance < min_distance[cut_index] + _DISTANCE_TOLERANCE
    multiplier = np.bincount(cut_index, data.totals) / np.bincount(cut_index, data.totals * is_closest)
    return np.where(is_closest & (low != high), _PENALTY_CURVATURE * multiplier[cut_index], 0)


def _replace_bandwidth(objective: DpmObjective, log_bandwidth: float) -> DpmObjective:
    return replace(objective, model=replace(objective.model, bandwidth=float(np.exp(log_bandwidth))))


def _compute_bandwidth_gradient(objective: DpmObjective, minimum: LocalMinimum) -> float:
    """Return the derivative of the profile loss, per judgment, by the log bandwidth."""
    distribution = objective.predict(minimum.log_weights)
    score = objective.model.differentiate_by_bandwidth(distribution)[0]
    gradients = objective.compute_grade_gradients(distribution, score)
    return float(np.vdot(objective.data.counts, gradients) / objective.data.total)


def _fit_bandwidth(objective: DpmObjective) -> tuple[DpmObjective, list[LocalMinimum], BandwidthStatus]:
    """Halve or double the bandwidth until its gradient changes sign, then find the root."""
    minima = minimize_objective(objective)
    x, gradient = np.log(objective.model.bandwidth), _compute_bandwidth_gradient(objective, minima[0])
    # At a perfect fit the gradient is rounding error, so halving is the default.
    is_doubling = gradient < -LOSS_TOLERANCE
    step, max_steps = (np.log(2), _MAX_DOUBLINGS) if is_doubling else (-np.log(2), _MAX_HALVINGS)
    for _ in range(max_steps):
        objective = _replace_bandwidth(objective, x + step)
        minima = minimize_objective(objective, minima[0].log_weights)
        next_gradient = _compute_bandwidth_gradient(objective, minima[0])
        if abs(next_gradient) < LOSS_TOLERANCE:
            break
        if next_gradient * step > 0:
            bracket = (x, gradient), (x + step, next_gradient)
            objective, best = _find_gradient_root(objective, minima[0], *bracket)
            return objective, minimize_objective(objective, best.log_weights), "fitted"
        x, gradient = x + step, next_gradient
    return objective, minima, "limit"


def _find_gradient_root(
    objective: DpmObjective, minimum: LocalMinimum, previous: tuple[float, float], latest: tuple[float, float]
) -> tuple[DpmObjective, LocalMinimum]:
    """Apply the Illinois method to two (log bandwidth, gradient) points that bracket a root."""
    for _ in range(_MAX_ROOT_ITERATIONS):
        x = latest[0] - latest[1] * (latest[0] - previous[0]) / (latest[1] - previous[1])
        objective = _replace_bandwidth(objective, x)
        minimum = run_newton(objective, minimum.log_weights[None])[0]
        gradient = _compute_bandwidth_gradient(objective, minimum)
        if abs(gradient) < _ROOT_TOLERANCE:
            break
        previous = latest if gradient * latest[1] < 0 else (previous[0], previous[1] / 2)
        latest = x, gradient
    return objective, minimum
