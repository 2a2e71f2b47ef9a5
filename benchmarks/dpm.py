"""The discrete probabilistic model, Table 3's simulation and the learned correctors."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import minimize

from ahpkit._typing import Floats
from ahpkit.experiments.kurata_hamada import simulate
from ahpkit.group.dpm import fit_dpm
from ahpkit.matrix.least_squares import fit_log_least_squares
from ahpkit.matrix.pair_indexing import get_pair_endpoints, get_upper_triangle
from ahpkit.matrix.priority_methods import compute_softmax
from ahpkit.matrix.scales import parse_scale
from ahpkit.repairing.learned import correct_matrices
from ahpkit.repairing.learned.correctors import train_corrector
from benchmarks.measure import Row, build_speedup_row, measure_job, measure_min_times
from tests.support.panels import drop_random_pairs, generate_matrices


def fit_with_scipy(panel: Floats, alpha: float = 0.2) -> Floats:
    """Minimise the paper's H, vectorised over pairs and respondents, from the geometric mean."""
    scale = parse_scale("saaty")
    rows, columns = get_pair_endpoints(panel.shape[-1])
    grades = scale.find_nearest_index(np.log(get_upper_triangle(panel)))
    pairs = np.arange(len(rows))

    def compute_objective(parameters: Floats) -> float:
        logs = np.concatenate([[0], parameters])
        p = np.exp(-((scale.logs - (logs[rows] - logs[columns])[:, None]) ** 2))
        p /= p.sum(axis=1, keepdims=True)
        return np.mean((p ** (1 + alpha)).sum(axis=1) - (1 + 1 / alpha) * p[pairs, grades] ** alpha)

    start = fit_log_least_squares(np.exp(np.log(panel).mean(axis=0)))
    return compute_softmax(np.concatenate([[0], minimize(compute_objective, start[1:] - start[0]).x]))


def run() -> Iterator[Row]:
    panels = [generate_matrices(200, 8, seed=seed) for seed in range(10)]
    for panel in panels:
        np.testing.assert_allclose(fit_dpm(panel).weights, fit_with_scipy(panel), atol=1e-4)
    jobs = [partial(fit, panel) for panel in panels for fit in (fit_dpm, fit_with_scipy)]
    seconds, peer_seconds = np.reshape(measure_min_times(*jobs, calls=5), (-1, 2)).mean(axis=0)
    yield build_speedup_row(
        "a DPM fit, 8 items, 200 respondents",
        seconds,
        "the formula in scipy.optimize.minimize",
        peer_seconds,
        20,
    )

    for workload, panel in {
        "one matrix of 6 items": generate_matrices(1, 6, seed=21),
        "7 items, 10,000 respondents": generate_matrices(10_000, 7, seed=22),
        "7 items, 100,000 respondents": generate_matrices(100_000, 7, seed=23),
        "45 items, 30 respondents, 3 % of pairs each": drop_random_pairs(
            generate_matrices(30, 45, seed=24), 0.97
        ),
        "one matrix of 200 items": generate_matrices(1, 200, seed=25),
    }.items():
        yield measure_job(f"a DPM fit, {workload}", partial(fit_dpm, panel))
    auto_fit = partial(fit_dpm, panels[0], "auto", "auto", spread="fitted")
    yield measure_job("a DPM fit, 8 items, 200 respondents, choosing alpha, kernel and spread", auto_fit)
    yield measure_job(
        "Table 3, 10 runs of every case and method, one core", partial(simulate, 10, workers=1), 1
    )

    for method in ("svr", "mlp"):
        for n in (5, 12):
            yield measure_job(
                f"training the {method} corrector, order {n}",
                partial(train_corrector, n, method, "fast", 0),
                2,
            )
        matrices = generate_matrices(10_000, 5, noise=0.8, seed=26)
        yield measure_job(
            f"the {method} corrector on 10,000 matrices of order 5",
            partial(correct_matrices, matrices, method),
            2,
        )
