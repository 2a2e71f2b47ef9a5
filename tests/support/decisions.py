"""Random decision models, reference implementations, and a seeded coverage trial."""

from itertools import combinations

import numpy as np

from ahpkit import Model, analyze
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, count_pairs, get_pair_endpoints
from ahpkit.matrix.priority_methods import compute_softmax
from ahpkit.matrix.scales import parse_scale

FLAT_HIERARCHY = Model.hierarchy("goal", ["a", "b", "c"], ["X", "Y", "Z"])
SYNTHESES = ("distributive", "ideal", "multiplicative")


def solve_model(model, judgments=None, **options):
    return analyze(model.study(judgments), **options).decision


def generate_hierarchy(seed, alternatives="WXYZ"):
    rng, names = np.random.default_rng(seed), (f"c{index}" for index in range(1000))

    def generate_children(depth):
        count = rng.integers(2, 5)
        return {
            next(names): generate_children(depth + 1) if rng.random() < 0.6 / depth else None
            for _ in range(count)
        }

    return Model.hierarchy("goal", generate_children(1), list(alternatives))


def generate_network(seed):
    """Return two clusters of criteria and the alternatives, which link back to the criteria for an odd `seed`."""
    rng = np.random.default_rng(seed)
    clusters = {"A": ["a1", "a2", "a3"], "B": ["b1", "b2"], "Options": ["X", "Y", "Z"]}
    links = {"A": ["B", "Options"], "B": ["A", "Options"], str(rng.choice(clusters["A"])): ["A"]}
    return Model.network("goal", clusters, links | ({"Options": ["A"]} if seed % 2 else {}), "Options")


def generate_judgments(model, seed, batch_shape=()):
    rng, grades = np.random.default_rng(seed), parse_scale("saaty").grades[3:-3]
    return {
        spec.name: build_reciprocal_matrices(
            rng.choice(grades, (*batch_shape, count_pairs(len(spec.items)))), len(spec.items)
        )
        for spec in model.comparisons
    }


def convert_to_pairs(model, matrices):
    return {
        spec.name: {
            (a, b): matrices[spec.name][i, j] for (i, a), (j, b) in combinations(enumerate(spec.items), 2)
        }
        for spec in model.comparisons
    }


def compute_eigenvector(matrix):
    values, vectors = np.linalg.eig(matrix)
    vector = vectors[:, values.real.argmax()].real
    return vector / vector.sum()


def compute_reference_scores(model, weights, synthesis="distributive"):
    def compute_sums(name):
        priorities = weights[name]
        if name in model.children:
            return priorities @ np.array([compute_sums(child) for child in model.children[name]])
        if synthesis == "multiplicative":
            return np.log(priorities)
        return priorities / priorities.max() if synthesis == "ideal" else priorities

    sums = compute_sums(model.goal)
    totals = np.exp(sums) if synthesis == "multiplicative" else sums
    return totals / totals.sum()


def run_coverage_trial(model, respondent_count, between_respondent_sd, residual_sd, options, rng):
    """Return the share of the scores' intervals, and of the global weights', that contain the true value."""
    true_weights, judgments = {}, {}
    # A respondent's bias towards an alternative is the same under every criterion.
    alternative_effects = rng.normal(0, between_respondent_sd, (respondent_count, len(model.alternatives)))
    for spec in model.comparisons:
        n = len(spec.items)
        rows, columns = get_pair_endpoints(n)
        log_weights = rng.uniform(0, np.log(4), n)
        individual = log_weights + rng.normal(0, between_respondent_sd, (respondent_count, n))
        if spec.kind == "alternatives":
            individual += alternative_effects
        errors = rng.normal(0, residual_sd, (respondent_count, len(rows)))
        ratios = np.exp(individual[:, rows] - individual[:, columns] + errors)
        # Rounding is part of a single respondent's error; in a group it would bias the estimand.
        if respondent_count == 1:
            ratios = parse_scale("saaty").round(ratios)
        elif "aggregate" not in options:
            ratios[rng.random(respondent_count) < 0.2] = np.nan
        true_weights[spec.name] = compute_softmax(log_weights)
        judgments[spec.name] = build_reciprocal_matrices(ratios, n)
    true_model = Model(model.goal, model.children, model.alternatives, true_weights)
    truth = solve_model(true_model, synthesis=options.get("synthesis", "distributive"))
    estimate = solve_model(model, judgments, seed=int(rng.integers(1 << 30)), **options)
    return [
        ((lower <= value) & (value <= upper)).mean()
        for value, (lower, upper) in (
            (truth.scores, estimate.intervals.T),
            (truth.global_weights, estimate.global_intervals.T),
        )
    ]
