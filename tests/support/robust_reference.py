"""A slow implementation of the robust estimator, written from docs/groups.md with dense matrices and loops.

It takes judgments on Saaty's 17 grades by equally weighted respondents, and runs a fixed number of iterations.
"""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
from scipy.optimize import linprog
from scipy.special import log_ndtr, logsumexp, softmax

LOGS = np.log(np.arange(1, 10))
GRADES = np.append(-LOGS[:0:-1], LOGS)
BOUNDS = np.array([-np.inf, *(GRADES[1:] + GRADES[:-1]) / 2, np.inf])
END, THRESHOLD = GRADES[-1], BOUNDS[-2]
NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(80)


def compute_normal_density(x, mean, variance):
    return np.exp(-((x - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


def compute_reading_moments(y, mean, variance):
    """Return the likelihood of reading `y` from a normal latent value, and that value's first two moments."""
    if abs(y) < THRESHOLD:
        return compute_normal_density(y, mean, variance), y, y**2
    length = max(np.sign(y) * mean - THRESHOLD, 0) + 10 * variance**0.5
    x = np.sign(y) * (THRESHOLD + (NODES + 1) * length / 2)
    mass = compute_normal_density(x, mean, variance) * NODE_WEIGHTS * length / 2
    return mass.sum(), mass @ x / mass.sum(), mass @ x**2 / mass.sum()


def build_matrix(panel, respondent, comparison):
    rows = panel.respondent_index == respondent
    pairs, y = panel.pair_index[rows], panel.log_ratio[rows]
    design, grades = comparison.design[pairs], np.abs(y[:, None] - GRADES).argmin(axis=1)
    hat, is_end, m = design @ np.linalg.pinv(design), np.abs(y) > THRESHOLD, len(y)
    limits = np.append(BOUNDS[grades + 1], -BOUNDS[grades]).clip(max=1e3)
    program = linprog(np.zeros(design.shape[1]), np.vstack([design, -design]), limits, bounds=(None, None))
    uniform = -m * np.log(17) - np.log(np.diff(BOUNDS)[grades][~is_end]).sum()
    one_grade = uniform + (m - 1) * np.log(17) if np.ptp(y) == 0 else -np.inf
    end_grades = -m * np.log(2) if is_end.all() else -np.inf
    x = y.copy()
    for _ in range(8):
        x = np.where(is_end, np.sign(y) * np.maximum(np.sign(y) * (x + 1.8 * (hat @ x - x)), END), y)
    return SimpleNamespace(
        respondent=respondent, comparison=comparison, pairs=pairs, y=y, x=x, hat=hat, design=design,
        is_consistent=program.success, is_redundant=np.diag(hat) < 1 - 1e-6, variances=np.zeros(m), entropy=0.0,
        inattentive=np.array([uniform, one_grade, end_grades]), grade_counts=np.bincount(abs(grades - 8), minlength=9),
    )  # fmt: skip


def compute_class_terms(matrix, parameters):
    """Return the precision matrix and the expected log density for each residual variance and view."""
    comparison, m, hat = matrix.comparison, len(matrix.y), matrix.hat
    views = parameters.conforming_variances + parameters.independent_variances
    is_conforming = np.arange(len(views)) < len(parameters.conforming_variances)
    precisions = np.empty((len(parameters.residual_variances), len(views), m, m))
    log_densities = np.empty(precisions.shape[:2])
    for k, v in np.ndindex(log_densities.shape):
        covariance = parameters.residual_variances[k] * np.eye(m) + views[v] * 2 * m / np.trace(hat) * hat
        precisions[k, v] = np.linalg.inv(covariance)
        deviations = (
            matrix.x - comparison.effects[matrix.pairs] - is_conforming[v] * matrix.design @ comparison.center
        )
        moments = np.outer(deviations, deviations) + np.diag(matrix.variances)
        moments += is_conforming[v] * matrix.design @ comparison.center_covariance @ matrix.design.T
        log_densities[k, v] = (
            -(np.linalg.slogdet(2 * np.pi * covariance)[1] + np.sum(precisions[k, v] * moments)) / 2
        )
    return precisions, log_densities + matrix.entropy, is_conforming


def update_classes(study, parameters):
    evidence = np.log(np.tile(study.shares, (len(study.reliability), 1)))
    grade_counts = np.zeros((len(evidence), 9))
    terms = [compute_class_terms(matrix, parameters) for matrix in study.matrices]
    for matrix, (_, log_densities, _) in zip(study.matrices, terms, strict=True):
        evidence[matrix.respondent] += [*logsumexp(log_densities, 1, study.view_shares), *matrix.inattentive]
        grade_counts[matrix.respondent] += matrix.grade_counts
    conditional = softmax(evidence[:, :-3], axis=1)
    counts = (study.reliability * (1 - conditional[:, -1])) @ grade_counts
    expected = (
        2
        * counts.sum()
        * np.diff(np.exp(log_ndtr(np.append(0, BOUNDS[9:]) / np.sqrt(np.average(LOGS**2, weights=counts)))))
    )
    factors = (expected + parameters.grade_prior_count) / (counts + parameters.grade_prior_count)
    evidence[:, -3] += grade_counts @ np.log(factors.clip(*parameters.grade_factor_bounds))
    evidence[study.is_exempt, -3:] = -np.inf
    probabilities = softmax(evidence, axis=1)
    study.reliability, view_counts = probabilities[:, :-3].sum(axis=1).clip(min=1e-6), study.view_prior.copy()
    for matrix, (precisions, log_densities, is_conforming) in zip(study.matrices, terms, strict=True):
        joint = conditional[matrix.respondent, :, None] * softmax(
            log_densities + np.log(study.view_shares), axis=1
        )
        matrix.precision, matrix.center_precision = (
            np.tensordot(joint, precisions),
            np.tensordot(joint * is_conforming, precisions),
        )
        matrix.weight = study.reliability[matrix.respondent]
        view_counts += matrix.weight * joint
    counts = probabilities.sum(axis=0) + study.class_prior
    study.shares, study.view_shares = (
        counts / counts.sum(),
        view_counts / view_counts.sum(axis=1, keepdims=True),
    )


def compute_judgments(matrix, parameters):
    """Return for each judgment: three probabilities, the latent mean, variance and entropy, and the intended value."""
    comparison, results = matrix.comparison, []
    effects = comparison.effects[matrix.pairs]
    gradient = (
        matrix.precision @ (matrix.x - effects) - matrix.center_precision @ matrix.design @ comparison.center
    )
    for j, y in enumerate(matrix.y):
        variance = 1 / matrix.precision[j, j]
        mean = matrix.x[j] - gradient[j] * variance
        rates = matrix.may_be_outlier[j] * np.array(
            [comparison.inversion_rates[matrix.pairs[j]], comparison.stray_rate]
        )
        stray = compute_reading_moments(y, 0, parameters.stray_variance)[0], mean, mean**2 + variance
        states = [
            compute_reading_moments(y, mean, variance),
            compute_reading_moments(-y, mean, variance),
            stray,
        ]
        likelihoods, firsts, seconds = np.transpose(states)
        joint = likelihoods * [1 - rates.sum(), *rates]
        first, second = np.array([firsts, seconds]) @ (probabilities := joint / joint.sum())
        entropy = np.log(joint.sum() * np.sqrt(2 * np.pi * variance)) + (
            second - 2 * first * mean + mean**2
        ) / (2 * variance)
        readings = np.array([np.copysign(max(abs(firsts[0]), abs(y)), y), -y, mean])
        intended = probabilities @ (readings - effects[j] * matrix.is_exposed[j]).clip(-END, END)
        results.append([*probabilities, first, second - first**2, entropy, intended])
    return np.transpose(results)


def compute_bias_scores(comparison, parameters):
    """Return the generalized least-squares score and information of each pair's effect, and the pair's mean."""
    design, matrices = comparison.design, comparison.matrices
    values = [matrix.x - comparison.effects[matrix.pairs] for matrix in matrices]
    logs = fit_least_squares(matrices, values, [matrix.weight for matrix in matrices])
    deviations = [row - matrix.design @ logs for matrix, row in zip(matrices, values, strict=True)]
    squares = sum(
        matrix.weight * row @ matrix.hat @ row for matrix, row in zip(matrices, deviations, strict=True)
    )
    df = sum(matrix.weight * np.trace(matrix.hat) for matrix in matrices) - (len(logs) - 1)
    variance = max(squares / df, min(parameters.residual_variances))
    precision, (scores, sums, totals) = np.zeros((len(design), len(design))), np.zeros((3, len(design)))
    for matrix, row in zip(matrices, deviations, strict=True):
        selector = np.eye(len(design))[matrix.pairs].T
        block = matrix.weight * (matrix.precision - matrix.precision @ matrix.hat + matrix.hat / variance)
        precision += selector @ block @ selector.T
        scores += selector @ block @ row
        sums += matrix.weight * selector @ matrix.x
        totals += matrix.weight * selector.sum(axis=1)
    cross = precision @ design
    return (
        scores,
        np.diag(precision - cross @ np.linalg.pinv(design.T @ cross, rcond=1e-9) @ cross.T),
        sums / totals,
    )


def estimate_pair_bias(comparison, scores, information, means, parameters):
    """Return each pair's probability of a bias, and its effect."""
    design, root = comparison.design, np.sqrt(comparison.totals)[:, None]
    residual_maker = np.eye(len(design)) - design @ np.linalg.pinv(root * design) * root.T
    shares, cycle_count = np.diag(residual_maker), len(design) - design.shape[1] + 1
    is_testable = (comparison.exposed_counts >= 3) & (cycle_count > 1)
    variances, df = (
        1 / information + parameters.pair_misfit_variance / shares,
        parameters.pair_misfit_df + cycle_count - 1,
    )
    probabilities, effects, continuation = np.zeros(len(design)), np.zeros(len(design)), 1.0
    for _ in range(5):
        misfits, odds = (
            scores / information + residual_maker @ (comparison.effects - effects) / shares,
            np.zeros(len(design)),
        )
        squares = is_testable * misfits**2 / variances
        for p in np.flatnonzero(is_testable):
            scale = variances[p] * (parameters.pair_misfit_df + max(squares @ shares - squares[p], 0)) / df
            residuals = np.array([misfits[p], 2 * (means[p] - effects[p]) - misfits[p]])
            unbiased, inverted = (1 + residuals**2 / (df * scale)) ** (-(df + 1) / 2) / np.sqrt(
                2 * np.pi * scale
            )
            shifted = compute_normal_density(misfits[p], 0, variances[p] + parameters.pair_bias_variance)
            odds[p] = (
                (comparison.totals.mean() / len(comparison.matrices)) ** 2
                * parameters.pair_bias_odds
                / max(len(design), 10)
                * (shifted + inverted)
                / 2
                / unbiased
            )
        posterior = continuation * odds / (1 + odds.sum())
        probabilities, effects = (
            probabilities + posterior * (1 - probabilities),
            effects + posterior * misfits,
        )
        continuation = max(2 * posterior.sum() - continuation, 0)
    return probabilities, effects


def update_comparison(comparison, parameters, *, fit_bias):
    design, pair_count = comparison.design, len(comparison.design)
    center_precision = np.zeros((pair_count, pair_count))
    center_sums = np.zeros(pair_count)
    scores, information, pair_means = compute_bias_scores(comparison, parameters)
    comparison.counts = np.zeros((3, pair_count))
    for matrix in comparison.matrices:
        selector = matrix.weight * np.eye(pair_count)[matrix.pairs].T
        values = matrix.x - comparison.effects[matrix.pairs]
        center_precision += selector @ matrix.center_precision @ selector.T / matrix.weight
        center_sums += selector @ matrix.center_precision @ values
        _, inverted, stray, means, variances, entropies, _ = compute_judgments(matrix, parameters)
        comparison.counts += np.array([inverted, stray, matrix.is_redundant]) @ selector.T
        eigenvalues = np.linalg.eigvalsh(matrix.precision)
        step = 1 - (np.diag(matrix.hat) * matrix.is_redundant).max() * (1 - eigenvalues[0] / eigenvalues[-1])
        matrix.x, matrix.variances = (
            matrix.x + step * (means - matrix.x),
            matrix.variances + step * (variances - matrix.variances),
        )
        matrix.entropy += step * (entropies.sum() - matrix.entropy)
    prior = np.eye(design.shape[1]) / max(parameters.independent_variances)
    covariance = comparison.center_covariance = np.linalg.inv(design.T @ center_precision @ design + prior)
    comparison.center, cross = covariance @ design.T @ center_sums, center_precision @ design
    if fit_bias:
        comparison.faulty, effects = estimate_pair_bias(
            comparison, scores, information, pair_means, parameters
        )
        comparison.center -= covariance @ cross.T @ (effects - comparison.effects)
        comparison.effects = effects


def fit_least_squares(matrices, values, weights):
    roots = np.concatenate(
        [np.full(len(row), weight**0.5) for row, weight in zip(values, weights, strict=True)]
    )
    design = np.vstack([matrix.design for matrix in matrices])
    return np.linalg.lstsq(roots[:, None] * design, roots * np.concatenate(values))[0]


def build_study(panels, parameters):
    count, class_count = panels[0].respondent_count, len(parameters.residual_variances)
    view_count = len(parameters.conforming_variances + parameters.independent_variances)
    study = SimpleNamespace(
        comparisons=[], matrices=[], reliability=np.ones(count), is_exempt=np.ones(count, bool)
    )
    for panel in panels:
        n = panel.item_count
        design = np.array([np.eye(n)[i] - np.eye(n)[j] for i, j in combinations(range(n), 2)])
        comparison = SimpleNamespace(
            design=design,
            totals=np.bincount(panel.pair_index),
            stray_rate=0,
            center_covariance=np.zeros((n, n)),
        )
        comparison.effects, comparison.inversion_rates, comparison.exposed_counts = np.zeros((3, len(design)))
        comparison.matrices = [build_matrix(panel, respondent, comparison) for respondent in range(count)]
        comparison.center = fit_least_squares(
            comparison.matrices, [matrix.x for matrix in comparison.matrices], np.ones(count)
        )
        study.is_exempt &= [matrix.is_consistent for matrix in comparison.matrices]
        study.comparisons.append(comparison)
        study.matrices += comparison.matrices
    for matrix in study.matrices:
        matrix.may_be_outlier = matrix.is_redundant & ~study.is_exempt[matrix.respondent]
        matrix.is_exposed = matrix.may_be_outlier | ~matrix.is_redundant
        np.add.at(matrix.comparison.exposed_counts, matrix.pairs, matrix.is_exposed)
    study.class_prior = np.array(
        [parameters.attentive_prior_count / class_count] * class_count
        + [parameters.inattentive_prior_count / 3] * 3
    )
    study.view_prior = np.full(
        (class_count, view_count), parameters.view_prior_count / class_count / view_count
    )
    study.shares, study.view_shares = (
        study.class_prior / study.class_prior.sum(),
        np.full(study.view_prior.shape, 1 / view_count),
    )
    return study


def fit_reference(panels, parameters):
    """Return the reliability weights, and for each panel its log weights, judgment weights and bias probabilities."""
    study, prior_count, prior_rate = (
        build_study(panels, parameters),
        parameters.outlier_prior_count,
        parameters.outlier_prior_rate,
    )
    update_classes(study, parameters)
    for iteration in range(parameters.max_iterations):
        for comparison in study.comparisons:
            update_comparison(comparison, parameters, fit_bias=iteration > 0)
        counts = sum(comparison.counts.sum(axis=1) for comparison in study.comparisons)
        rates = (
            (counts[:2] + prior_count * prior_rate) / (counts[2] + prior_count)
            if iteration > 1
            else [prior_rate] * 2
        )
        for comparison in study.comparisons if iteration else []:
            inversions, _, trials = comparison.counts
            weight = np.maximum(trials, parameters.pair_rate_prior_count)
            comparison.inversion_rates, comparison.stray_rate = (
                (inversions + weight * rates[0]) / (trials + weight),
                rates[1],
            )
        update_classes(study, parameters)
    results = []
    for comparison in study.comparisons:
        judgments = [compute_judgments(matrix, parameters) for matrix in comparison.matrices]
        log_weights = fit_least_squares(
            comparison.matrices, [rows[-1] for rows in judgments], study.reliability
        )
        unbiased = np.concatenate(
            [1 - comparison.faulty[matrix.pairs] * matrix.is_exposed for matrix in comparison.matrices]
        )
        results.append((log_weights, np.hstack(judgments)[0] * unbiased, comparison.faulty))
    return study.reliability, results
