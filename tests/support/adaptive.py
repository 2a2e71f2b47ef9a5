"""Simulated respondents who answer adaptive questions about a two-level hierarchy."""

from itertools import combinations

import numpy as np

from ahpkit import Model, analyze
from ahpkit.matrix.priority_methods import compute_softmax

WEIGHT_SD, RESIDUAL_SD = 0.7, 0.45


def build_model(criterion_count, alternative_count):
    criteria = [f"c{index}" for index in range(criterion_count)]
    return Model.hierarchy("goal", criteria, [f"a{index}" for index in range(alternative_count)])


def list_pairs(model):
    sizes = enumerate(len(spec.items) for spec in model.comparisons)
    return [(index, i, j) for index, n in sizes for i, j in combinations(range(n), 2)]


def draw_log_weights(model, rng, sd=WEIGHT_SD):
    return [rng.normal(0, sd, len(spec.items)) for spec in model.comparisons]


def draw_ratios(model, log_weights, rng, residual_sd=RESIDUAL_SD):
    """Return the ratio that the respondent would give for every pair."""
    pairs = list_pairs(model)
    errors = rng.normal(0, residual_sd, len(pairs))
    return {
        (index, i, j): float(np.exp(log_weights[index][i] - log_weights[index][j] + error))
        for (index, i, j), error in zip(pairs, errors, strict=True)
    }


def compute_outputs(log_weights):
    """Return the scores or, without alternatives, the weights. Each comparison's array may be a batch."""
    weights, *priorities = map(compute_softmax, log_weights)
    return np.vecmat(weights, np.stack(priorities, axis=-2)) if priorities else weights


def answer_adaptively(selector, ratios, pair_count):
    judgments = []
    for _ in range(pair_count):
        [pair] = selector.select_pairs(judgments)
        judgments.append((*pair, ratios[pair]))
    return judgments


def build_study(model, judgments_by_respondent):
    shapes = [(len(judgments_by_respondent), len(spec.items), len(spec.items)) for spec in model.comparisons]
    stacks = [np.full(shape, np.nan) for shape in shapes]
    for respondent, judgments in enumerate(judgments_by_respondent):
        for index, i, j, ratio in judgments:
            stacks[index][respondent, i, j] = ratio
    return model.study({spec.name: stack for spec, stack in zip(model.comparisons, stacks, strict=True)})


def draw_true_scores(model, judgments, rng, residual_sd=RESIDUAL_SD, draw_count=200):
    """Draw the true scores given `judgments`, from the simulation's own variances.

    A mean over these draws estimates the same as a mean over runs, with about half the standard error.
    """
    draws = []
    for index, spec in enumerate(model.comparisons):
        identity, rows = np.eye(len(spec.items)), [row for row in judgments if row[0] == index]
        design = np.array([identity[i] - identity[j] for _, i, j, _ in rows])
        covariance = np.linalg.inv(design.T @ design / residual_sd**2 + identity / WEIGHT_SD**2)
        mean = covariance @ design.T @ np.log([row[3] for row in rows]) / residual_sd**2
        draws.append(rng.multivariate_normal(mean, covariance, draw_count, method="cholesky"))
    return compute_outputs(draws)


def compute_expected_regret(model, judgments, rng):
    """Return the true score that is lost, on average, by choosing `analyze`'s winner."""
    winner = analyze(build_study(model, [judgments]), intervals=False).decision.scores.argmax()
    scores = draw_true_scores(model, judgments, rng)
    return (scores.max(axis=1) - scores[:, winner]).mean()


def run_adaptive_survey(selector, ratios_by_respondent, pair_count, seed):
    """Return each respondent's judgments, with pairs that are planned from the earlier respondents'."""
    sums, counts, judgments_by_respondent = {}, {}, []
    for respondent, ratios in enumerate(ratios_by_respondent):
        pooled = [(*pair, sums[pair] / count, count) for pair, count in counts.items()]
        pairs = selector.plan_respondent(pooled, pair_count, f"{seed} {respondent}")
        judgments_by_respondent.append([(*pair, ratios[pair]) for pair in pairs])
        for pair in pairs:
            sums[pair], counts[pair] = sums.get(pair, 0) + np.log(ratios[pair]), counts.get(pair, 0) + 1
    return judgments_by_respondent
