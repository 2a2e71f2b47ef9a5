"""Repair by exhaustive enumeration, with LAPACK's eigenvalues. It shares no code with the search."""

from itertools import combinations, product

import numpy as np

from ahpkit.matrix.random_index import get_random_index

SAATY = np.array([1 / k for k in range(9, 1, -1)] + list(range(1, 10)))


def _build_harker_matrix(matrices):
    is_missing = np.isnan(matrices)
    return np.where(is_missing, 0, matrices) + is_missing.sum(axis=-1)[..., None] * np.eye(matrices.shape[-1])


def compute_cr(matrices):
    n = matrices.shape[-1]
    return (
        (np.linalg.eigvals(_build_harker_matrix(matrices)).real.max(axis=-1) - n)
        / (n - 1)
        / get_random_index(n)
    )


def generate_matrix(rng, n, low=0.1, high=0.3, *, grades=SAATY, missing_count=0, off_scale=0):
    """Draw a connected matrix with CR between `low` and `high`."""
    first, second = np.triu_indices(n, 1)
    while True:
        log_weights = rng.uniform(0, np.log(9), n)
        logs = log_weights[first] - log_weights[second] + rng.normal(0, rng.uniform(0.5, 1.3), len(first))
        ratios = grades[np.abs(logs[:, None] - np.log(grades)).argmin(axis=1)]
        order = rng.permutation(len(first))
        ratios[order[:off_scale]] = np.exp(1.5 * logs[order[:off_scale]])
        ratios[order[len(order) - missing_count :]] = np.nan
        matrix = np.ones((n, n))
        matrix[first, second], matrix[second, first] = ratios, 1 / ratios
        is_connected = np.linalg.matrix_power((~np.isnan(matrix)).astype(float), n).all()
        if is_connected and low < compute_cr(matrix) <= high:
            return matrix


def _list_permitted_grades(matrix, grades, keep_direction, locked):
    choices = {}
    for i, j in combinations(range(len(matrix)), 2):
        old = matrix[i, j]
        if not np.isnan(old) and (i, j) not in locked:
            allowed = [g for g in grades if not (keep_direction and (g - 1) * (old - 1) < -1e-9)]
            choices[i, j] = sorted((abs(np.log(g / old)), g) for g in allowed if abs(g / old - 1) > 1e-9)
    return choices


def _select_acceptable(matrix, edits, max_cr):
    trials = np.repeat(matrix[None], len(edits), axis=0)
    cells = [(k, i, j, grade) for k, edit in enumerate(edits) for (i, j), grade in edit]
    if cells:
        k, i, j, grades = map(np.array, zip(*cells, strict=True))
        trials[k, i, j], trials[k, j, i] = grades, 1 / grades
    # Lambda is below the limit exactly when (limit I - A) x = 1 has a positive solution, which is quicker.
    n = len(matrix)
    limit = n + max_cr * get_random_index(n) * (n - 1)
    return trials[
        (np.linalg.solve(limit * np.eye(n) - _build_harker_matrix(trials), np.ones(n)) > 0).all(axis=1)
    ]


def measure_changes(matrix, trial):
    changes = np.nan_to_num(np.abs(np.log(trial / matrix)))[np.triu_indices(len(matrix), 1)]
    return int((changes > 1e-9).sum()), round(float(changes.sum()), 7)


def _iter_edits(choices, total):
    """Yield every set of edits whose total change is at most `total`."""
    if not choices:
        yield ()
        return
    (pair, options), *rest = choices
    yield from _iter_edits(rest, total)
    for cost, grade in options:
        if cost <= total:
            yield from (((pair, grade), *others) for others in _iter_edits(rest, total - cost))


def find_best_repairs(
    matrix, objective="fewest", *, max_cr=0.1, grades=SAATY, keep_direction=False, locked=()
):
    """Return all the tied best repairs; none if there is no repair."""
    choices = _list_permitted_grades(matrix, grades, keep_direction, locked)
    repairs = []
    if objective == "fewest":
        for count in range(1, len(choices) + 1):
            for pairs in combinations(choices, count):
                edits = list(product(*([(pair, grade) for _, grade in choices[pair]] for pair in pairs)))
                repairs += list(_select_acceptable(matrix, edits, max_cr))
            if repairs:
                break
    else:
        max_total, total = sum(options[-1][0] for options in choices.values() if options), 0
        while not repairs and total <= max_total:
            total += 0.15 if len(choices) > 4 else 1
            repairs = list(
                _select_acceptable(matrix, list(_iter_edits(list(choices.items()), total)), max_cr)
            )
    costs = [measure_changes(matrix, trial)[:: 1 if objective == "fewest" else -1] for trial in repairs]
    min_cost = min(costs, default=None)
    return [trial for trial, cost in zip(repairs, costs, strict=True) if cost == min_cost]
