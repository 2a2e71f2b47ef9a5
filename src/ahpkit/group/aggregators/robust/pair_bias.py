"""Least squares on judgments pooled by pair, and the posterior of an effect that misleads every respondent."""

from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.group.aggregators.robust.parameters import RobustParameters
from ahpkit.matrix.least_squares import build_pair_laplacian, compute_net_sums
from ahpkit.matrix.pair_indexing import get_pair_endpoints

_MAX_BIASED_PAIRS = 5
_MIN_PAIR_COUNT = 10  # The prior odds are divided among the pairs, but among at least this many.
_MAX_SELECTION_VARIANCE_RATIO = 8


class PooledFit:
    """Weighted least squares for panels of n items. `weights` (panels, pairs) is 0 for a missing pair.

    `prior_precision` is that of a normal prior on each log priority. Without one, they sum to 0.
    """

    def __init__(self, weights: Floats, n: int, prior_precision: float = 0) -> None:
        self.weights, self.item_count = weights, n
        self._rows, self._columns = get_pair_endpoints(n)
        system = build_pair_laplacian(weights, n)
        if prior_precision:
            self.inverse = np.linalg.inv(system + prior_precision * np.eye(n))
            return
        # Scaling by the diagonal keeps an item with a small total weight as exact as the others.
        root = np.sqrt(np.einsum("cii->ci", system))
        scales = root[:, :, None] * root[:, None]
        inverse = np.linalg.inv(system / scales + scales / np.vecdot(root, root)[:, None, None]) / scales
        inverse -= inverse.mean(axis=1, keepdims=True)
        self.inverse = inverse - inverse.mean(axis=2, keepdims=True)

    def solve(self, sums: Floats) -> Floats:
        """Return the log priorities (panels, n) for each pair's weighted sum of log ratios."""
        offsets = np.arange(len(sums))[:, None] * self.item_count
        net_sums = compute_net_sums(
            offsets + self._rows, offsets + self._columns, sums, self.inverse[..., 0].size
        )
        return np.asarray(np.matvec(self.inverse, net_sums.reshape(len(sums), -1)))

    def fit_ratios(self, sums: Floats) -> Floats:
        """Return the log ratios (panels, pairs) of `solve(sums)`."""
        logs = self.solve(sums)
        return logs[:, self._rows] - logs[:, self._columns]

    def compute_variances(self) -> Floats:
        """Return the variance of each fitted log ratio, if `weights` are precisions."""
        diagonal = np.einsum("cii->ci", self.inverse)
        return (
            diagonal[:, self._rows]
            + diagonal[:, self._columns]
            - 2 * self.inverse[:, self._rows, self._columns]
        )


class PairBias(NamedTuple):
    """For each panel and pair: the probability of a bias, its posterior mean, and the derivative of that
    mean by the pair's residual in the pooled fit."""

    probabilities: Floats
    effects: Floats
    slopes: Floats


class PairBiasModel:
    """Locates biased pairs one at a time. The weights of `pooled` are those of each pair's judgments.

    `coverage` (panels, 1) is the share of the panel's pairs that its average respondent judged.
    """

    def __init__(
        self, pooled: PooledFit, is_eligible: Bools, coverage: Floats, parameters: RobustParameters
    ) -> None:
        self._pooled, self._parameters = pooled, parameters
        residual_share = 1 - pooled.weights * pooled.compute_variances()
        pair_count = np.count_nonzero(pooled.weights, axis=1, keepdims=True)
        self._cycle_count = pair_count - (pooled.item_count - 1)
        # On a single cycle, every pair is as probably biased as the next.
        self.is_testable = is_eligible & (residual_share > 1e-6) & (self._cycle_count > 1)
        # In a sparse design a false effect can fit a pair's few judgments, so it takes more evidence.
        self._prior_odds = (
            self.is_testable
            * coverage**2
            * parameters.pair_bias_odds
            / np.maximum(pair_count, _MIN_PAIR_COUNT)
        )
        self._residual_share = np.where(self.is_testable, residual_share, 1)

    def _compute_scores(self, moments: Floats) -> tuple[Floats, Floats]:
        """Return the score and information of each effect, with all priorities integrated out.

        Individual priorities get one variance here, the panel's. With each respondent's own view, an effect
        could make one cluster conform to another on the few pairs that it judged.
        """
        totals, sums, residual_scores, residual_information, fitted, fitted_squares, leverage = moments
        pooled = PooledFit(totals, self._pooled.item_count)
        ratios = pooled.fit_ratios(sums)
        df = np.maximum(leverage.sum(axis=1) - (pooled.item_count - 1), 1)
        variance = (fitted_squares - totals * ratios**2).sum(axis=1) / df
        variance = np.maximum(variance, min(self._parameters.residual_variances))[:, None]
        information = residual_information + (leverage - totals**2 * pooled.compute_variances()) / variance
        return residual_scores + (fitted - totals * ratios) / variance, np.maximum(information, 1e-9)

    def estimate(self, moments: Floats, effects: Floats) -> PairBias:
        """Return the posterior, from weighted sums by pair of the latent values net of `effects`.

        `moments` sums: 1, the value, its individual residual and 1 - leverage (both times the residual
        precision), its individual fit, that squared, and its leverage.
        """
        parameters, pooled = self._parameters, self._pooled
        scores, information = self._compute_scores(moments)
        means = moments[1] / np.maximum(moments[0], 1e-300) + effects
        variances = 1 / information + parameters.pair_misfit_variance / self._residual_share
        shift_variances = variances + parameters.pair_bias_variance
        df = parameters.pair_misfit_df + self._cycle_count - 1
        bias, continuation = PairBias(*np.zeros((3, *scores.shape))), np.ones((len(scores), 1))
        for _ in range(_MAX_BIASED_PAIRS):
            # A misfit is a pair's mean minus what the other pairs imply, without the effects already found.
            pending = effects - bias.effects
            misfits = (
                scores / information
                + (pending - pooled.fit_ratios(pooled.weights * pending)) / self._residual_share
            )
            squares = self.is_testable * misfits**2 / variances
            elsewhere = np.maximum(np.vecdot(squares, self._residual_share)[:, None] - squares, 0)
            scales = (parameters.pair_misfit_df + elsewhere) * variances
            mirrored = 2 * (means - bias.effects) - misfits  # The misfit if every judgment is inverted.
            residuals = np.array([misfits, mirrored])
            log_unbiased, log_inverted = np.log1p(residuals**2 / scales) * (df + 1) / -2
            log_shifted = (np.log(scales / (df * shift_variances)) - misfits**2 / shift_variances) / 2
            factors = np.exp(np.minimum(np.array([log_shifted, log_inverted]) - log_unbiased, 600))
            shifted, inverted = factors * self._prior_odds / 2
            totals = 1 + (odds := shifted + inverted).sum(axis=1, keepdims=True)
            probabilities = continuation * odds / totals
            bias.probabilities[...] += probabilities * (1 - bias.probabilities)
            bias.effects[...] += probabilities * misfits

            unbiased_score, inverted_score = (df + 1) * residuals / (scales + residuals**2)
            gradient = (
                odds * unbiased_score - shifted * misfits / shift_variances - inverted * inverted_score
            ) / totals
            remainder = 1 - probabilities - continuation * (1 - odds / totals) * gradient * misfits
            # The posterior variance of whether the pair is biased is added, up to a multiple of the sampling variance.
            selection = probabilities * np.minimum(
                (1 - probabilities) * misfits**2 * information, _MAX_SELECTION_VARIANCE_RATIO
            )
            bias.slopes[...] += (
                1 - np.copysign(np.sqrt(remainder**2 + selection), remainder)
            ) / self._residual_share
            # Search for another only to the extent that this round surely found one.
            continuation = np.maximum(2 * probabilities.sum(axis=1, keepdims=True) - continuation, 0)
            if not continuation.any():
                break
        return bias
