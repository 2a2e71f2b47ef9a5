"""The mean-field E-step for one batch: each attentive class's evidence, and each judgment's latent value."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtr

from ahpkit._typing import Bools, Floats
from ahpkit.group.aggregators.robust.batches import Batch
from ahpkit.group.aggregators.robust.parameters import RobustParameters

_LOG_2PI = float(np.log(2 * np.pi))
_MAX_Z_SCORE = 9  # Beyond this, products of densities would underflow in single precision.
_INITIAL_PROJECTIONS, _OVERRELAXATION = 8, 1.8
_SIDES = np.array([[1.0], [-1.0]])  # As intended, and inverted.


class PairState(NamedTuple):
    """The current estimates for each pair. `center_variances` is the posterior variance of `centers`."""

    centers: Floats
    center_variances: Floats
    effects: Floats
    inversion_rates: Floats
    stray_rates: Floats


class JudgmentPosterior(NamedTuple):
    """For each judgment: the probabilities of its three states, and the moments of its latent log ratio.

    `predictions` and `precisions` are conditional on the other latent log ratios of the matrix. `inlier_shifts` is the mean of an inlier's
    latent value minus its prediction.
    """

    inlier: Floats
    inverted: Floats
    stray: Floats
    predictions: Floats
    precisions: Floats
    inlier_shifts: Floats
    means: Floats
    variances: Floats
    entropies: Floats


def sum_products(left: Floats, right: Floats) -> Floats:
    """Return the sum of products for each matrix."""
    return np.asarray(np.einsum("jr,jr->r", left, right))


class BatchPosterior:
    """The variational posterior of a batch, given that its respondents are attentive.

    Attributes
    ----------
    pair_state : (5, panels * pairs), the `PairState` that the batch shares with its stack
    latent : the mean of each log ratio before censoring, inversion or replacement, with its pair's effect
    values, fitted : `latent` without the effect, and its nearest consistent log ratios
    weights : each matrix's weight times its respondent's reliability
    """

    def __init__(
        self, batch: Batch, is_exempt: Bools, pair_state: Floats, parameters: RobustParameters
    ) -> None:
        self.batch, self.pair_state, logs = batch, pair_state, batch.log_ratios
        self.may_be_outlier = batch.is_redundant & ~is_exempt
        # A respondent without contradiction was not misled, unless no other judgment could have shown it.
        self.is_exposed = self.may_be_outlier | ~batch.is_redundant
        self.latent = np.where(self.may_be_outlier, batch.clip(logs), logs)
        self._signs = (_SIDES * np.sign(logs.take(batch.censored))).astype(logs.dtype)
        # Start with the end grades as far out as the other judgments put them, so that they contradict nothing.
        bounds = np.abs(values := self.latent.take(batch.censored))
        for _ in range(_INITIAL_PROJECTIONS if len(values) else 0):
            values += _OVERRELAXATION * (batch.design.project(self.latent).take(batch.censored) - values)
            self.latent.put(
                batch.censored, values := self._signs[0] * np.maximum(self._signs[0] * values, bounds)
            )
        exponents, stray_sd = (
            batch.clip(logs) ** 2 / parameters.stray_variance,
            parameters.stray_variance**0.5,
        )
        self._stray_densities = np.exp(-(exponents + _LOG_2PI) / 2) / stray_sd
        self._stray_densities.put(batch.censored, ndtr(-batch.threshold / stray_sd))
        # By matrix: the entropy, and the posterior variance outside and inside the consistent subspace.
        self._moments = np.zeros((3, len(batch.matrices)), logs.dtype)
        self._split, lengths = len(parameters.conforming_variances), batch.lengths[: len(batch.rank)]
        residual_variances = np.array(parameters.residual_variances)[:, None, None]
        views = np.array(parameters.conforming_variances + parameters.independent_variances)[:, None]
        # 2 * lengths / rank is the mean eigenvalue of the design's Laplacian: n for a complete matrix.
        variances = residual_variances + views * (2 * lengths / batch.rank)
        log_determinants = (lengths - batch.rank) * np.log(residual_variances) + batch.rank * np.log(
            variances
        )
        constants = 1 / residual_variances[:, 0], 1 / variances, -(lengths * _LOG_2PI + log_determinants) / 2
        self._residual_precisions, self._view_precisions, self._log_normalizers = (
            array.astype(logs.dtype) for array in constants
        )

    def compute_evidence(self, log_view_shares: Floats) -> Floats:
        """Return the lower bound (residual variances, matrices) on the log likelihood of each attentive class."""
        entropy, residual_variance, fitted_variance = self._moments
        state = self.state = PairState(*self.batch.gather(self.pair_state))
        self.values = self.latent - state.effects
        self.fitted = self.batch.design.project(self.values)
        residuals, deviations = self.values - self.fitted, self.fitted - state.centers
        squares = np.empty((self._view_precisions.shape[1], len(entropy)), entropy.dtype)
        squares[: self._split] = sum_products(deviations, deviations) + state.center_variances.sum(axis=0)
        squares[self._split :] = sum_products(self.fitted, self.fitted)
        joint = self._view_precisions * ((squares + fitted_variance) / -2)
        joint += self._log_normalizers + log_view_shares.astype(joint.dtype)
        joint -= (maxima := joint.max(axis=1, keepdims=True))
        self._view_likelihoods = np.exp(np.maximum(joint, -(_MAX_Z_SCORE**2) / 2, out=joint), out=joint)
        self._class_likelihoods = self._view_likelihoods.sum(axis=1)
        rss = sum_products(residuals, residuals) + residual_variance
        return (
            maxima[:, 0] + np.log(self._class_likelihoods) + (entropy - self._residual_precisions * rss / 2)
        )

    def set_classes(self, probabilities: Floats, reliability: Floats) -> Floats:
        """Average the precisions over the attentive classes, and return the weighted count of each view."""
        probabilities = (probabilities + 1e-15).astype(self.latent.dtype, copy=False)
        self.weights = (self.batch.weights * reliability).astype(self.latent.dtype, copy=False)
        self.residual_precision = self._residual_precisions[:, 0] @ probabilities
        joint = self._view_likelihoods * (probabilities / self._class_likelihoods)[:, None]
        by_view = np.einsum("kvr,kvr->vr", joint, self._view_precisions)
        self.center_precision, self.fitted_precision = by_view[: self._split].sum(axis=0), by_view.sum(axis=0)
        return joint @ self.weights

    def compute_judgments(self) -> JudgmentPosterior:
        """Return the optimal factor of each judgment, given the others."""
        batch, logs, state = self.batch, self.batch.log_ratios, self.state
        excess = self.residual_precision - self.fitted_precision
        precisions = self.residual_precision - excess * batch.leverage
        gradients = self.residual_precision * self.values - excess * self.fitted
        predictions = self.latent - (gradients - self.center_precision * state.centers) / precisions

        # Likelihoods are relative to the normal density's maximum, and to the prior of an inlier.
        inlier_rates = 1 - state.stray_rates - state.inversion_rates
        maxima, direct, mirrored = np.sqrt(precisions / (2 * np.pi)), logs - predictions, -logs - predictions
        direct_squares, mirrored_squares = direct * direct * precisions, mirrored * mirrored * precisions
        inlier, inverted = (
            np.exp(np.minimum(squares, _MAX_Z_SCORE**2) / -2)
            for squares in (direct_squares, mirrored_squares)
        )
        # At an end grade, the latent value has a truncated normal distribution on either side.
        index, signs = batch.censored, self._signs
        roots = np.sqrt(precisions.take(index))
        margins = np.maximum((signs * predictions.take(index) - batch.threshold) * roots, -_MAX_Z_SCORE)
        tails = ndtr(margins)
        hazards = np.exp(-(margins * margins + _LOG_2PI) / 2) / tails
        moments = tails / maxima.take(index), signs * hazards / roots, 1 - margins * hazards
        for targets, moment in zip(
            ((inlier, inverted), (direct, mirrored), (direct_squares, mirrored_squares)), moments, strict=True
        ):
            targets[0].ravel()[index], targets[1].ravel()[index] = moment

        inverted *= self.may_be_outlier * (state.inversion_rates / inlier_rates)
        stray = self.may_be_outlier * (state.stray_rates / inlier_rates) * self._stray_densities / maxima
        totals = inlier + inverted + stray
        inlier, inverted, stray = inlier / totals, inverted / totals, stray / totals
        shifts = inlier * direct + inverted * mirrored
        squares = inlier * direct_squares + inverted * mirrored_squares + stray
        entropies = (np.log(totals) + self.may_be_outlier * np.log(inlier_rates) + squares / 2).sum(axis=0)
        moments = predictions + shifts, squares / precisions - shifts * shifts, entropies
        return JudgmentPosterior(inlier, inverted, stray, predictions, precisions, direct, *moments)

    def update(self, judgments: JudgmentPosterior, damping: float) -> None:
        """Move towards `judgments`. All move at once, so the step shrinks with the coupling between them."""
        leverage = self.batch.leverage
        coupling = (leverage * self.batch.is_redundant).max(axis=0)
        steps = damping * (1 - coupling * (1 - self.fitted_precision / self.residual_precision))
        self.latent += steps * (judgments.means - self.latent)
        fitted_variance = sum_products(judgments.variances, leverage)
        moments = judgments.entropies, judgments.variances.sum(axis=0) - fitted_variance, fitted_variance
        self._moments += steps * (np.array(moments) - self._moments)
