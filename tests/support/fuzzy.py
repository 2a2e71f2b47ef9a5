"""Fuzzy matrices for tests and benchmarks."""

import numpy as np

from ahpkit.matrix.fuzzy_scales import FUZZY_SCALES, fuzzify_ratios
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_pair_endpoints
from ahpkit.matrix.scales import parse_scale


def simulate_fuzzy_matrices(rng, log_priorities, noise_sd=0.4, scale="plus-minus-1"):
    """Return matrices (respondents, n, n, 3) of noisy grades on a fuzzy scale."""
    n = log_priorities.shape[1]
    rows, columns = get_pair_endpoints(n)
    logs = log_priorities[:, rows] - log_priorities[:, columns]
    ratios = parse_scale("saaty").round(np.exp(logs + rng.normal(0, noise_sd, logs.shape)))
    matrices = build_reciprocal_matrices(ratios, n)
    numbers = fuzzify_ratios(matrices.ravel(), FUZZY_SCALES[scale]).reshape(*matrices.shape, 3)
    numbers[:, range(n), range(n)] = 1
    return numbers
