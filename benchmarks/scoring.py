"""TOPSIS, VIKOR and PROMETHEE II beside pymcdm, and the cost of the table of ranks under other methods."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pymcdm import methods, normalizations

import ahpkit
from benchmarks.measure import Row, build_speedup_row, build_time_ratio_row, measure_min_times
from tests.support.panels import generate_matrices

DRAW_COUNT, CRITERION_COUNT = 2000, 7
PEERS = {
    "topsis": partial(methods.TOPSIS, normalizations.vector_normalization),
    "vikor": methods.VIKOR,
    "promethee": partial(methods.PROMETHEE_II, "usual"),
}


def compare_with_pymcdm(method: str, alternative_count: int, min_speedup: float) -> Row:
    """pymcdm takes one vector of weights a call. Its time for the larger table is scaled from fewer calls."""
    rng = np.random.default_rng(0)
    values = rng.uniform(1, 9, (alternative_count, CRITERION_COUNT))
    weights, maximize = (
        rng.dirichlet(np.full(CRITERION_COUNT, 20), DRAW_COUNT),
        np.arange(CRITERION_COUNT) % 2 == 0,
    )
    call_count = DRAW_COUNT if alternative_count < 100 else 10 if method == "promethee" else 200
    peer, types = PEERS[method](), np.where(maximize, 1, -1)

    def run_peer() -> list[np.ndarray]:
        return [peer(values, row, types, validation=False) for row in weights[:call_count]]

    run_ahpkit = partial(ahpkit.score_alternatives, values, weights, method, maximize=maximize)
    np.testing.assert_allclose(run_ahpkit().scores[:call_count], run_peer(), atol=1e-12)
    seconds, peer_seconds = np.inf, np.inf
    for _ in range(3):
        seconds = min(seconds, *measure_min_times(run_ahpkit, rounds=3))
        peer_seconds = min(peer_seconds, *measure_min_times(run_peer, rounds=1))
    workload = f"{method}, {DRAW_COUNT:,} weight draws, {alternative_count:,} alternatives"
    label = "pymcdm, unchecked" + ("" if call_count == DRAW_COUNT else f", scaled from {call_count} calls")
    return build_speedup_row(workload, seconds, label, peer_seconds * DRAW_COUNT / call_count, min_speedup)


def measure_method_ranks(workload: str, study: ahpkit.Study) -> Row:
    """Time the table after an analysis, including a decision's intervals."""
    results = []

    def run_analysis() -> None:
        analysis = ahpkit.analyze(study)
        results.append(analysis.decision if study.model.alternatives else analysis.comparisons[0])
        _ = results[-1].intervals

    analysis_seconds, seconds = measure_min_times(run_analysis, lambda: results.pop().method_ranks, rounds=2)
    return build_time_ratio_row(
        f"ranks under other methods, {workload}", seconds, "the analysis", analysis_seconds
    )


def run() -> Iterator[Row]:
    for alternative_count, min_speedup in (10, 100), (1000, 5):
        for method in PEERS:
            yield compare_with_pymcdm(method, alternative_count, min_speedup)
    criteria = [f"c{index}" for index in range(CRITERION_COUNT)]
    survey = ahpkit.Model.hierarchy("goal", criteria).study(
        {"goal": generate_matrices(20_000, CRITERION_COUNT)}
    )
    yield measure_method_ranks("20,000 respondents", survey)
    values = np.random.default_rng(0).uniform(1, 9, (CRITERION_COUNT, 100_000))
    measures = {name: ahpkit.Measure(row) for name, row in zip(criteria, values, strict=True)}
    model = ahpkit.Model.hierarchy("goal", criteria, list(map(str, range(100_000))), measures=measures)
    yield measure_method_ranks(
        "100,000 alternatives", model.study({"goal": generate_matrices(1, CRITERION_COUNT)})
    )
