"""The geometric mean of the intended judgments, from the fitted model, and each respondent's influence on it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ahpkit._typing import Floats
from ahpkit.frozen import Frozen
from ahpkit.group.aggregators.robust.batches import Stack, StudyPanel, split_stack, stack_panels
from ahpkit.group.aggregators.robust.classes import RespondentClasses
from ahpkit.group.aggregators.robust.em import StackModel, run_em
from ahpkit.group.aggregators.robust.pair_bias import PooledFit
from ahpkit.group.aggregators.robust.parameters import DEFAULT_PARAMETERS, RobustParameters
from ahpkit.group.aggregators.robust.posterior import BatchPosterior, JudgmentPosterior, sum_products
from ahpkit.group.aggregators.robust.response_scale import infer_grades
from ahpkit.matrix.least_squares import build_pair_laplacian
from ahpkit.matrix.scales import SAATY_MAX, Rescaling, Scale, rescale_ratios

_MIN_INFORMATION_SHARE = 0.1  # Of a pair's weight: the estimate of the missing information is noisy.


@dataclass(frozen=True, eq=False)
class RobustFit(Frozen):
    """The robust estimator's result for one comparison. Logs are natural, and log priorities sum to 0.

    Attributes
    ----------
    log_weights : ndarray (n,)
    counted : ndarray (respondents,)
        Reliability weights from 0 to 1, before any respondent weight: the probability of being attentive,
        judged from the whole study. 0 without judgments.
    log_priorities : ndarray (respondents, n)
        The fit to each respondent's intended judgments. It is the group's in whatever those leave open.
    answer_weights : ndarray (judgments,)
        In the panel's order: the probability that an attentive respondent's judgment is as intended. The rest
        of its weight goes to its reciprocal, or to the value predicted from the other judgments.
    residuals : ndarray (judgments,)
        ``panel.log_ratio`` minus what `log_priorities` imply: the earlier item over the later.
    noise : the residual standard deviation of an intended judgment, in logs
    taste : the between-respondent standard deviation of an item's log priority
    faulty : ndarray (pairs,)
        The probability that a pair's question misled every respondent.
    pair_effects : ndarray (pairs,)
        The posterior mean of that bias, which is subtracted from the pair's log ratios.
    influence : ndarray (respondents, n) or None
        Each respondent's first-order influence on `log_weights`, before any small-sample correction.
    converged : whether EM reached ``parameters.tolerance``
    parameters : the constants of the model
    """

    log_weights: Floats
    counted: Floats
    log_priorities: Floats
    answer_weights: Floats
    residuals: Floats
    noise: float
    taste: float
    faulty: Floats
    pair_effects: Floats
    influence: Floats | None
    converged: bool
    parameters: RobustParameters


def fit_robust(
    panels: Sequence[StudyPanel],
    *,
    rescale: Rescaling = "linear",
    compute_influence: bool = True,
    fixed_reliability: Floats | None = None,
    parameters: RobustParameters = DEFAULT_PARAMETERS,
) -> list[RobustFit]:
    """Fit one model to connected panels of two or more items, and return a result for each.

    `fixed_reliability` replaces the estimate of each respondent's probability of being attentive.
    """
    grades, indices_by_size = infer_grades([entry.get_weighted_logs() for entry in panels]), defaultdict(list)
    for index, entry in enumerate(panels):
        indices_by_size[entry.panel.item_count].append(index)
    stacks = [
        _build_stack([panels[index] for index in indices], grades, rescale)
        for indices in indices_by_size.values()
    ]
    batches = [list(split_stack(stack)) for stack in stacks]
    respondent_count = 1 + max(int(stack.respondent_indices.max()) for stack in stacks)
    classes = RespondentClasses(
        [batch for members in batches for batch in members], respondent_count, parameters
    )
    models = [StackModel(members, classes.is_exempt, parameters) for members in batches]
    converged = run_em(models, classes, parameters, fixed_reliability)
    fits: dict[int, RobustFit] = {}
    for indices, stack, model in zip(indices_by_size.values(), stacks, models, strict=True):
        results = _build_fits(stack, model, classes.reliability, parameters, compute_influence, converged)
        fits.update(zip(indices, results, strict=True))
    return [fits[index] for index in range(len(panels))]


def _build_stack(panels: list[StudyPanel], grades: Floats, rescale: Rescaling) -> Stack:
    """Rescale the panels and `grades`, and choose the unit of logs in which the scale ends at 9 at most."""
    n, end = panels[0].panel.item_count, max(grades[-1], SAATY_MAX)
    if rescale != "linear":
        grades, end = (
            rescale_ratios(grades, rescale, n),
            float(rescale_ratios(np.array(SAATY_MAX, float), rescale, n)),
        )
        panels = [
            entry._replace(panel=replace(entry.panel, value=rescale_ratios(entry.panel.value, rescale, n)))
            for entry in panels
        ]
    unit = float(np.log(end) / np.log(SAATY_MAX))
    return stack_panels(panels, Scale("inferred", np.append(1 / grades[:0:-1], grades) ** (1 / unit)), unit)


def _compute_intended_values(
    posterior: BatchPosterior, judgments: JudgmentPosterior, effects: Floats
) -> Floats:
    """Return the posterior mean of each log ratio as it was meant, with an end grade at face value."""
    batch, logs = posterior.batch, posterior.batch.log_ratios
    # An effect is subtracted from the latent value, which at an end grade lies beyond the grade.
    latent = np.copysign(
        np.maximum(np.abs(judgments.predictions + judgments.inlier_shifts), np.abs(logs)), logs
    )
    limits = np.maximum(np.abs(logs), batch.scale_end)
    limits.put(batch.censored, np.abs(logs.take(batch.censored)))
    intended = judgments.inlier * np.maximum(np.minimum(latent - effects, limits), -limits)
    intended += judgments.inverted * batch.clip(-logs - effects)
    return intended + judgments.stray * batch.clip(judgments.predictions - effects)


def _build_fits(
    stack: Stack,
    model: StackModel,
    reliability: Floats,
    parameters: RobustParameters,
    compute_influence: bool,
    converged: bool,
) -> Iterator[RobustFit]:
    n, unit, bias = stack.item_count, stack.unit, model.bias
    counted = reliability[stack.respondent_indices] * (stack.lengths > 0)
    answer_weights, residuals = np.empty((2, len(stack.log_ratios)))
    sums, intended_values = np.zeros((3, *bias.effects.shape)), []
    for posterior in model.posteriors:
        batch, judgments = posterior.batch, posterior.compute_judgments()
        is_exposed = posterior.is_exposed
        intended_values.append(
            _compute_intended_values(posterior, judgments, posterior.state.effects * is_exposed)
        )
        batch.scatter(
            answer_weights, judgments.inlier * (1 - batch.gather(bias.probabilities.ravel()) * is_exposed)
        )
        # The missing information (Louis, 1982): how far an imputed value or a class follows the center.
        variances, deviations = judgments.variances, posterior.fitted - posterior.state.centers
        variances.ravel()[batch.censored] *= 1 - judgments.inlier.take(batch.censored)
        # The imputed values of a matrix also follow each other, which adds a geometric series.
        gain = sum_products(variances, judgments.precisions - posterior.center_precision) / batch.lengths
        variances /= np.maximum(1 - gain, _MIN_INFORMATION_SHARE)
        variances += (1 - counted[batch.matrices]) * sum_products(deviations, deviations) / batch.rank
        terms = np.ones((1, 1)), intended_values[-1], posterior.center_precision * variances
        sums += batch.sum_by_cell(terms, posterior.weights)
    totals, log_sums, missing_information = sums
    pooled = PooledFit(totals, n)
    log_weights, means = pooled.solve(log_sums), (log_sums / np.maximum(totals, 1e-300)).ravel()
    ratios, log_priorities = pooled.fit_ratios(log_sums).ravel(), log_weights[stack.panel_indices]
    covariance = PooledFit(
        np.maximum(totals - missing_information, _MIN_INFORMATION_SHARE * totals), n
    ).inverse
    # A respondent also moves each pair's effect, through that pair's mean and through the pooled fit.
    through_fit = covariance + covariance @ build_pair_laplacian(totals * bias.slopes, n) @ pooled.inverse
    influence, squares = np.zeros(log_priorities.shape), np.zeros((5, len(totals)))
    for posterior, intended in zip(model.posteriors, intended_values, strict=True):
        batch, design = posterior.batch, posterior.batch.design
        deviations = intended - (group_ratios := batch.gather(ratios))
        fitted = design.project(deviations)
        log_priorities[batch.matrices] += design.solve(deviations)
        batch.scatter(residuals, unit * (batch.log_ratios - group_ratios - fitted))
        errors = deviations - fitted
        statistics = (
            sum_products(errors, errors),
            batch.lengths - batch.rank,
            sum_products(fitted, fitted),
            batch.rank,
            2 * batch.lengths,
        )
        squares += [np.bincount(batch.panels, posterior.weights * term, len(totals)) for term in statistics]
        if compute_influence:
            through_mean = (intended - batch.gather(means)) * batch.gather(bias.slopes.ravel())
            direct = batch.transform(through_fit, design.sum_by_item(deviations))
            indirect = batch.transform(covariance, design.sum_by_item(through_mean))
            influence[batch.matrices] = unit * posterior.weights[:, None] * (direct - indirect)

    rss, residual_df, fitted_squares, rank, design_trace = squares
    noise = rss / np.maximum(residual_df, 1e-300)
    own_share = (
        np.bincount(stack.panel_indices, (weights := stack.weights * counted) ** 2)
        / np.bincount(stack.panel_indices, weights) ** 2
    )
    taste = np.maximum(fitted_squares / np.maximum(1 - own_share, 1e-3) - rank * noise, 0) / design_trace
    matrix_bounds = np.append(0, np.bincount(stack.panel_indices).cumsum())
    judgment_bounds = np.append(0, stack.lengths.cumsum())[matrix_bounds]
    for index in range(len(totals)):
        matrices, rows = slice(*matrix_bounds[index : index + 2]), slice(*judgment_bounds[index : index + 2])
        yield RobustFit(
            log_weights=unit * log_weights[index],
            counted=counted[matrices],
            log_priorities=unit * log_priorities[matrices],
            answer_weights=answer_weights[rows],
            residuals=residuals[rows],
            noise=unit * float(noise[index]) ** 0.5,
            taste=unit * float(taste[index]) ** 0.5,
            faulty=bias.probabilities[index],
            pair_effects=unit * model.state.effects[index],
            influence=influence[matrices] if compute_influence else None,
            converged=converged,
            parameters=parameters,
        )
