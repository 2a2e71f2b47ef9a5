"""Variational EM for the robust estimator's model, over all comparisons of a study at once."""

from collections.abc import Sequence

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.group.aggregators.robust.batches import Batch
from ahpkit.group.aggregators.robust.classes import RespondentClasses
from ahpkit.group.aggregators.robust.pair_bias import PairBias, PairBiasModel, PooledFit
from ahpkit.group.aggregators.robust.parameters import RobustParameters
from ahpkit.group.aggregators.robust.posterior import BatchPosterior, PairState
from ahpkit.progress import show_progress

_MIN_JUDGMENTS_FOR_BIAS = 3
_MAX_OUTLIER_RATE = 0.45  # Of each kind. Most judgments of a pair are inverted only by the pair's effect.
# Contradictions are first attributed to censoring, then to a pair's effect, and only then to outliers.
_CENSORING_ITERATIONS = 1
_UNDAMPED_ITERATIONS = 20  # Later steps shrink, which ends any oscillation.
_ONES = np.ones((1, 1))


class StackModel:
    """The estimates for each pair, in all panels of one size. Arrays are (panels, pairs)."""

    def __init__(self, batches: Sequence[Batch], is_exempt: Bools, parameters: RobustParameters) -> None:
        self.item_count, self._parameters, shape = batches[0].design.item_count, parameters, batches[0].shape
        self.state = PairState(*(values := np.zeros((len(PairState._fields), *shape))))
        self.posteriors = [
            BatchPosterior(batch, is_exempt[batch.respondents], values.reshape(len(values), -1), parameters)
            for batch in batches
        ]
        sums, panel_weights = np.zeros((3, *shape)), np.zeros(shape[0])
        for batch, posterior in zip(batches, self.posteriors, strict=True):
            sums[:2] += batch.sum_by_cell((_ONES, posterior.latent), batch.weights)
            sums[2:] += batch.sum_by_cell([posterior.is_exposed], np.sign(batch.weights))
            panel_weights += np.bincount(batch.panels, batch.weights, shape[0])
        coverage = np.minimum(sums[0].sum(axis=1) / (panel_weights * np.count_nonzero(sums[0], axis=1)), 1)
        pooled = PooledFit(sums[0], self.item_count)
        self._bias_model = PairBiasModel(
            pooled, sums[2] >= _MIN_JUDGMENTS_FOR_BIAS, coverage[:, None], parameters
        )
        self.bias, self._means = PairBias(*np.zeros((3, *shape))), np.zeros(shape)
        self.state.centers[:] = pooled.fit_ratios(sums[1])

    def update(self, damping: float, *, fit_bias: bool) -> Floats:
        """Update the judgments, then the centers and pair effects. Return each panel's largest change."""
        sums, state = np.zeros((13, *self._means.shape)), self.state
        for posterior in self.posteriors:
            batch, judgments = posterior.batch, posterior.compute_judgments()
            posterior.update(judgments, damping)
            values, fitted, leverage = posterior.values, posterior.fitted, batch.leverage
            center, residual = posterior.center_precision, posterior.residual_precision
            face_values = batch.clip(judgments.means - posterior.state.effects)
            terms = (
                center,
                center * values,
                face_values,
                judgments.inverted,
                judgments.stray,
                batch.is_redundant,
            )
            moments = (
                _ONES,
                values,
                residual * (values - fitted),
                residual * (1 - leverage),
                fitted,
                fitted**2,
                leverage,
            )
            sums += batch.sum_by_cell((*terms, *moments), posterior.weights)
        (precisions, center_sums, face_sums), self.outlier_counts = sums[:3], sums[3:6]
        means = face_sums / np.maximum(sums[6], 1e-300)
        fit = PooledFit(precisions, self.item_count, 1 / max(self._parameters.independent_variances))
        state.centers[:], state.center_variances[:] = fit.fit_ratios(center_sums), fit.compute_variances()
        if fit_bias and self._bias_model.is_testable.any():
            self.bias = self._bias_model.estimate(sums[6:], state.effects)
            steps = damping * (self.bias.effects - state.effects)
            state.effects[:] += steps
            state.centers[:] -= fit.fit_ratios(precisions * steps)
        previous, self._means = self._means, means
        return np.asarray(np.abs(means - previous).max(axis=1))

    def set_rates(self, inversion_rate: float, stray_rate: float) -> None:
        """Set the study's outlier rates, and shrink each pair's inversion rate towards the study's."""
        inversions, _, trials = self.outlier_counts
        # A pair's own count has at most half the weight, or its rate would feed back on its mean.
        prior_count = np.maximum(trials, self._parameters.pair_rate_prior_count)
        rates = (inversions + prior_count * inversion_rate) / (trials + prior_count)
        self.state.inversion_rates[:] = np.minimum(rates, _MAX_OUTLIER_RATE)
        self.state.stray_rates[:] = np.minimum(stray_rate, _MAX_OUTLIER_RATE)


def run_em(
    stacks: Sequence[StackModel],
    classes: RespondentClasses,
    parameters: RobustParameters,
    fixed_reliability: Floats | None,
) -> bool:
    """Iterate until the tolerance is reached, and return whether it was."""
    posteriors = [posterior for stack in stacks for posterior in stack.posteriors]
    prior_count, prior_rate = parameters.outlier_prior_count, parameters.outlier_prior_rate
    classes.update(posteriors, fixed_reliability)
    with show_progress("Fitting the robust model"):
        for iteration in range(parameters.max_iterations):
            damping, fit_bias = (
                min(1, _UNDAMPED_ITERATIONS / (iteration + 1)),
                iteration >= _CENSORING_ITERATIONS,
            )
            change = max(stack.update(damping, fit_bias=fit_bias).max() for stack in stacks)
            if fit_bias:
                *counts, trials = np.sum([stack.outlier_counts.sum(axis=(1, 2)) for stack in stacks], axis=0)
                rates = (np.array(counts) + prior_count * prior_rate) / (trials + prior_count)
                for stack in stacks:
                    stack.set_rates(*(rates if iteration > _CENSORING_ITERATIONS else [prior_rate] * 2))
            previous = classes.reliability
            classes.update(posteriors, fixed_reliability)
            change = max(change, np.average(np.abs(classes.reliability - previous), weights=classes.weights))
            if iteration > _CENSORING_ITERATIONS and change < damping * parameters.tolerance:
                return True
    return False
