"""Best-worst ratings for tests and benchmarks, and both models as linear programs."""

import numpy as np
from scipy.optimize import linprog


def simulate_vectors(rng, log_priorities, noise_sd=0.25):
    """Return grades from 1 to 9 (respondents, n) for both vectors, with the best and worst indices."""
    rows = np.arange(len(log_priorities))
    best, worst = log_priorities.argmax(axis=1), log_priorities.argmin(axis=1)
    logs = np.stack(
        [
            log_priorities[rows, best, None] - log_priorities,
            log_priorities - log_priorities[rows, worst, None],
        ]
    )
    b, o = np.exp(logs + rng.normal(0, noise_sd, logs.shape)).round().clip(1, 9)
    b[rows, best] = o[rows, worst] = 1
    o[rows, best] = b[rows, worst]
    return b, o, best, worst


def _list_judgments(b, o, best, worst):
    items = range(len(b))
    return [(best, j, b[j]) for j in items if j != best] + [(j, worst, o[j]) for j in items if j != worst]


def solve_linear_program(b, o, best, worst):
    """Return the weights and xi of the linear model."""
    n = len(b)
    identity = np.eye(n + 1)
    residuals = np.array(
        [identity[i] - ratio * identity[j] for i, j, ratio in _list_judgments(b, o, best, worst)]
    )
    constraints = np.vstack([residuals, -residuals]) - identity[n]
    solution = linprog(identity[n], constraints, np.zeros(len(constraints)), [1 - identity[n]], [1]).x
    return solution[:n], solution[n]


def optimize_nonlinear_model(b, o, best, worst, xi, objective):
    """Minimize ``objective @ weights`` over the weights within `xi` of every rating; None if there are none."""
    identity = np.eye(len(b))
    constraints = [
        sign * (identity[i] - (ratio + sign * xi) * identity[j])
        for i, j, ratio in _list_judgments(b, o, best, worst)
        for sign in (1, -1)
    ]
    return linprog(objective, constraints, np.zeros(len(constraints)), [np.ones(len(b))], [1]).fun
