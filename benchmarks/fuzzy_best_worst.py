"""Fuzzy AHP and the best-worst method: speed beside the peers, and the coverage of group intervals."""

import contextlib
import io
from collections.abc import Iterator

import numpy as np

import ahpkit
from ahpkit import compute_best_worst_priorities, compute_fuzzy_priorities
from benchmarks.measure import Row, build_speedup_row, measure_min_times
from tests.support.best_worst import optimize_nonlinear_model, simulate_vectors, solve_linear_program
from tests.support.fuzzy import simulate_fuzzy_matrices

STACK_SIZE, PEER_SAMPLE_SIZE = 10_000, 100
MEAN_LOG_PRIORITIES, BETWEEN_RESPONDENT_SD = np.log([0.35, 0.25, 0.18, 0.13, 0.09]), 0.4
POPULATION_SIZE = 10_000
AGGREGATIONS, GROUP_SIZES = ("robust", "judgments", "priorities"), (10, 40)


def measure_fuzzy_speed(rng: np.random.Generator) -> Iterator[Row]:
    from pyDecision.algorithm.fuzzy_ahp import fuzzy_ahp_method
    from pyfdm.weights.subjective.f_ahp import fAHP

    stack, peer = simulate_fuzzy_matrices(rng, np.log(rng.uniform(1, 9, (STACK_SIZE, 7)))), fAHP()
    assert np.allclose(compute_fuzzy_priorities(stack[0]).fuzzy_weights, peer(comparison_matrix=stack[0]))
    seconds, peer_seconds = measure_min_times(
        lambda: compute_fuzzy_priorities(stack),
        lambda: [peer(comparison_matrix=matrix) for matrix in stack],
        rounds=2,
    )
    yield build_speedup_row("10,000 fuzzy 7x7 matrices, weights only", seconds, "pyfdm", peer_seconds, 10)
    tuples = [list(map(tuple, row)) for row in stack[0].tolist()]
    array_seconds, tuple_seconds, peer_array_seconds, peer_tuple_seconds = measure_min_times(
        lambda: compute_fuzzy_priorities(stack[0]).cr,
        lambda: compute_fuzzy_priorities(tuples).cr,
        lambda: fuzzy_ahp_method(stack[0]),
        lambda: fuzzy_ahp_method(tuples),
        rounds=100,
        calls=10,
    )
    workload, tuple_peer = "One fuzzy 7x7 with its CR", "pyDecision on lists of tuples, its fastest input"
    yield build_speedup_row(
        f"{workload}, from an array", array_seconds, "pyDecision on the same array", peer_array_seconds, 1
    )
    yield build_speedup_row(f"{workload}, from an array", array_seconds, tuple_peer, peer_tuple_seconds, 1)
    yield build_speedup_row(
        f"{workload}, from lists of tuples", tuple_seconds, tuple_peer, peer_tuple_seconds, 1
    )


def measure_best_worst_speed(rng: np.random.Generator) -> Iterator[Row]:
    from pyDecision.algorithm.bwm import bw_method

    b, o, *_ = ratings = simulate_vectors(rng, np.log(rng.uniform(1, 9, (STACK_SIZE, 6))))
    sample = list(zip(*ratings, strict=True))[:PEER_SAMPLE_SIZE]
    seconds, peer_seconds = measure_min_times(
        lambda: compute_best_worst_priorities(b, o),
        lambda: [solve_linear_program(*entry) for entry in sample],
        rounds=2,
    )
    peer = f"a loop over linprog, scaled from {PEER_SAMPLE_SIZE}"
    yield build_speedup_row(
        "10,000 best-worst respondents", seconds, peer, peer_seconds * STACK_SIZE / PEER_SAMPLE_SIZE, 100
    )
    (seconds,) = measure_min_times(lambda: compute_best_worst_priorities(b[0], o[0]), rounds=20, calls=20)
    with contextlib.redirect_stdout(io.StringIO()):
        (peer_seconds,) = measure_min_times(lambda: bw_method(b[0].astype(int), o[0].astype(int)), rounds=1)
    yield build_speedup_row(
        "One best-worst respondent, the exact optimum", seconds, "pyDecision", peer_seconds, 1000
    )


def measure_closed_form_errors(rng: np.random.Generator) -> Row:
    """Compare the linear optimum, and one bound of a non-linear weight's range, on arbitrary ratings."""
    linear_error = range_error = 0.0
    for index in range(1000):
        n = rng.integers(3, 10)
        b, o = rng.integers(1, 10, (2, n)).astype(float)
        b[0] = o[-1] = 1
        linear = compute_best_worst_priorities(b, o, best_index=0, worst_index=n - 1)
        linear_error = max(
            linear_error, np.abs(linear.weights - solve_linear_program(b, o, 0, n - 1)[0]).max()
        )
        if index % 4 == 0:
            nonlinear = compute_best_worst_priorities(b, o, "nonlinear", best_index=0, worst_index=n - 1)
            item, side = rng.integers(n), rng.integers(2)
            bound = optimize_nonlinear_model(
                b, o, 0, n - 1, nonlinear.xi + 1e-9, (-1) ** side * np.eye(n)[item]
            )
            range_error = max(range_error, abs(abs(bound) - nonlinear.weight_ranges[item, side]))
    result = f"largest difference {linear_error:.0e} (linear), {range_error:.0e} (non-linear ranges)"
    is_met = max(linear_error, range_error) < 1e-6
    return Row(
        "Best-worst closed forms", "1,000 random inputs; 250 for ranges", "linprog", result, "1e-6", is_met
    )


def simulate_group(kind: str, size: int, rng: np.random.Generator) -> object:
    log_priorities = MEAN_LOG_PRIORITIES + rng.normal(
        0, BETWEEN_RESPONDENT_SD, (size, len(MEAN_LOG_PRIORITIES))
    )
    if kind == "fuzzy":
        return compute_fuzzy_priorities(simulate_fuzzy_matrices(rng, log_priorities))
    b, o, best, worst = simulate_vectors(rng, log_priorities)
    return compute_best_worst_priorities(b, o, best_index=best, worst_index=worst)


def measure_coverage(kind: str, runs: int, rng: np.random.Generator) -> Iterator[Row]:
    """Count the intervals that contain the weight that the same aggregator gives for a large population."""
    population = simulate_group(kind, POPULATION_SIZE, rng)
    samples = [[simulate_group(kind, size, rng) for _ in range(runs)] for size in GROUP_SIZES]
    for how in AGGREGATIONS:
        truth = ahpkit.aggregate(population, how, intervals=False).weights
        bounds = np.array(
            [[ahpkit.aggregate(group, how).intervals for group in groups] for groups in samples]
        )
        rates = ((bounds[..., 0] <= truth) & (truth <= bounds[..., 1])).mean(axis=(1, 2))
        result = f"{rates[0]:.1%} with 10 people, {rates[1]:.1%} with 40"
        is_met = all(0.92 <= rate <= 0.98 for rate in rates)
        yield Row(
            f"Interval coverage: {kind}, {how}", f"{runs} runs of 5 items", "", result, "92 to 98 %", is_met
        )


def run(runs: int = 150, seed: int = 0) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    yield from measure_fuzzy_speed(rng)
    yield from measure_best_worst_speed(rng)
    yield measure_closed_form_errors(rng)
    for kind in ("fuzzy", "best-worst"):
        yield from measure_coverage(kind, runs, rng)
