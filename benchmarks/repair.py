"""Exact repair and completion, against exhaustive enumeration, 3MO-AHP and AHPy."""

import contextlib
import io
import random
import time
import warnings
from collections.abc import Iterator
from unittest import mock

import numba
import numpy as np

from ahpkit import priorities
from ahpkit.matrix.completion import complete
from ahpkit.matrix.graph import is_connected
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_upper_triangle
from ahpkit.repairing import repair, worst_answers
from ahpkit.repairing.exact import branch_and_bound as kernels
from ahpkit.repairing.exact import solver as exact
from benchmarks.measure import (
    Row,
    build_speedup_row,
    build_time_ratio_row,
    format_duration,
    measure_job,
    measure_min_times,
    to_ahpy_input,
)
from tests.support.panels import generate_matrices


def generate_inconsistent_matrices(
    count: int, n: int, min_cr: float = 0.1, max_cr: float = 0.3
) -> np.ndarray:
    """Generate matrices whose CRs are evenly spaced from `min_cr` to `max_cr`."""
    noises = np.linspace(0.5, 1.3, 17)
    candidates = np.concatenate(
        [generate_matrices(count * 5, n, noise=noise, seed=seed) for seed, noise in enumerate(noises)]
    )
    cr = priorities(candidates).cr
    indices = np.flatnonzero((cr > min_cr) & (cr <= max_cr))
    indices = indices[np.argsort(cr[indices])]
    positions = np.searchsorted(cr[indices], min_cr + (max_cr - min_cr) * (np.arange(count) + 0.5) / count)
    return candidates[indices[np.minimum(positions, len(indices) - 1)]]


def drop_pairs(matrix: np.ndarray, missing_count: int, seed: int = 0) -> np.ndarray:
    """Drop `missing_count` random pairs, keeping the graph connected."""
    rng = np.random.default_rng(seed)
    while True:
        pairs = get_upper_triangle(matrix)
        pairs[rng.permutation(len(pairs))[:missing_count]] = np.nan
        if is_connected(~np.isnan(incomplete := build_reciprocal_matrices(pairs, len(matrix)))):
            return incomplete


@numba.njit(error_model="numpy")
def _enumerate_subsets(
    a, items, judgments, variables, grades, stack, solutions, nodes, candidates, terms, systems, states
):
    """Try every set of judgments, each with ahpkit's compiled eigenvalue and grade search."""
    m, subset, original = len(judgments), np.arange(len(variables)), a.copy()
    while True:
        a[:] = original
        for k, index in enumerate(subset):
            variable, judgment = variables[k], judgments[index]
            variable.index, variable.i, variable.j = index, judgment.i, judgment.j
            variable.original = variable.current = judgment.original
            variable.ratio, variable.low, variable.high = judgment.ratio, judgment.lowest, judgment.highest
        kernels._search_grades(a, items, variables, grades, stack, solutions, states[0])
        last = len(subset) - 1
        while last >= 0 and subset[last] == m - len(subset) + last:
            last -= 1
        if last < 0:
            return
        subset[last:] = subset[last] + 1 + np.arange(len(subset) - last)


def _repair_by_enumeration(stack: np.ndarray) -> np.ndarray:
    with mock.patch.object(exact.RUNNER, "search", lambda arrays: _enumerate_subsets(*arrays)):
        return repair(stack, budget=10**15).matrix


def _compare_with_enumeration() -> Iterator[Row]:
    stack = generate_inconsistent_matrices(10, 9)
    _repair_by_enumeration(stack[:1])
    start = time.perf_counter()
    expected = _repair_by_enumeration(stack)
    peer_seconds = time.perf_counter() - start
    assert np.array_equal(expected, repair(stack).matrix)
    (seconds,) = measure_min_times(lambda: repair(stack))
    workload = "exact repair at order 9, CR 0.1 to 0.3, each of 10"
    yield build_speedup_row(
        workload, seconds / 10, "compiled enumeration, same repairs", peer_seconds / 10, 20
    )


def _run_three_mo(matrix: np.ndarray) -> tuple[float, int]:
    """Return 3MO-AHP's seconds and its fewest changes that meet CR 0.1.

    It has no default settings. It minimises CR and changes with 44 individuals, from 50 generations
    up, doubling them until it has an acceptable matrix. Only that last run is timed.
    """
    from method_3mo_ahp.algorithm import load_3moahp

    random.seed(0)  # It also draws from the system's entropy, so its results vary.
    for generations in (50, 100, 200, 400, 800):
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            peer = load_3moahp(matrix.copy(), wdm="max_eigen")
            peer.run_unsga3(10, 0.1, ["f0", "f1"], generations, mu=1, eta=1, k=4)
        seconds = time.perf_counter() - start
        solutions = np.array(
            [peer.convert_solution(row[: len(get_upper_triangle(matrix)) + 1])[1] for row in peer.solution]
        )
        if len(solutions := solutions[priorities(solutions).cr <= 0.1]):
            return seconds, int(
                (~np.isclose(get_upper_triangle(solutions), get_upper_triangle(matrix))).sum(axis=1).min()
            )
    raise RuntimeError("3MO-AHP found no acceptable matrix")


def _compare_with_three_mo() -> Iterator[Row]:
    stack = generate_inconsistent_matrices(3, 7)
    peer_seconds, changes = np.mean([_run_three_mo(matrix) for matrix in stack], axis=0)
    (seconds,) = measure_min_times(lambda: [repair(matrix).changes for matrix in stack])
    yield build_speedup_row("repairing a 7x7, each of 3", seconds / 3, "3MO-AHP", peer_seconds, 100)
    change_count = repair(stack).change_count.mean()
    ratio = change_count / changes
    summary = f"{ratio:.2f}x the changes"
    yield Row(
        "answers changed in a 7x7",
        f"{change_count:.1f}",
        f"3MO-AHP: {changes:.1f}",
        summary,
        "at most 0.5x",
        ratio <= 0.5,
    )


def _compare_completion_with_ahpy(n: int, missing_count: int) -> Iterator[Row]:
    import ahpy

    matrices = [
        drop_pairs(matrix, missing_count, seed) for seed, matrix in enumerate(generate_matrices(5, n))
    ]
    mappings = list(map(to_ahpy_input, matrices))
    filled = []

    def complete_with_ahpy() -> None:
        with warnings.catch_warnings(action="ignore"):
            filled[:] = [np.real(ahpy.Compare("c", mapping)._matrix) for mapping in mappings]

    (peer_seconds,) = measure_min_times(complete_with_ahpy, rounds=2)
    (seconds,) = measure_min_times(lambda: list(map(complete, matrices)), rounds=20)
    yield build_speedup_row(
        f"optimal completion, {n} items with {missing_count} gaps, each of 5",
        seconds / 5,
        "AHPy",
        peer_seconds / 5,
        50,
    )
    lambda_max, peer_lambda_max = complete(matrices).lambda_max, np.linalg.eigvals(filled).real.max(axis=1)
    difference = np.abs(lambda_max - peer_lambda_max).max()
    yield Row(
        f"mean lambda reached, {n} items with {missing_count} gaps",
        f"{lambda_max.mean():.10f}",
        f"AHPy: {peer_lambda_max.mean():.10f}",
        f"at most {difference:.1e} apart",
        "within 1e-8",
        bool(difference <= 1e-8),
    )


def _compare_survey_with_ahpy() -> Iterator[Row]:
    import ahpy

    candidates = generate_matrices(40_000, 5, noise=0.65)
    is_inconsistent = priorities(candidates).cr > 0.1
    stack = np.concatenate([candidates[is_inconsistent][:3_334], candidates[~is_inconsistent][:6_666]])
    mappings = [to_ahpy_input(matrix) for matrix in stack]
    seconds, peer_seconds = measure_min_times(
        lambda: repair(stack).changes, lambda: [ahpy.Compare("c", mapping) for mapping in mappings], rounds=2
    )
    yield build_time_ratio_row(
        f"repairing {len(stack):,} of order 5, a third failing",
        seconds,
        "AHPy, weighing only",
        peer_seconds,
        1,
    )


def _measure_proofs() -> Iterator[Row]:
    for n, count in ((9, 200), (15, 20)):
        durations, results = [], []
        for matrix in generate_inconsistent_matrices(count, n):
            start = time.perf_counter()
            results.append(repair(matrix))
            durations.append(time.perf_counter() - start)
        proved_count = sum(bool(result.optimal) for result in results)
        worst_result = max(results, key=lambda result: result.change_count - result.lower_bound)
        summary = f"{proved_count} proved"
        if worst_result.change_count > worst_result.lower_bound:
            summary += f"; at worst {worst_result.change_count} changes against a bound of {worst_result.lower_bound:.0f}"
        target, is_met = {
            9: ("all proved", proved_count == count),
            15: ("about 1 s", max(durations) < 1.5),
        }.get(n, ("", None))
        times = f"median {format_duration(float(np.median(durations)))}, longest {format_duration(max(durations))}"
        yield Row(f"exact repair of {count} at order {n}, CR 0.1 to 0.3", times, "", summary, target, is_met)


def _measure_sizes() -> Iterator[Row]:
    for n in (4, 20, 200):
        matrix = generate_inconsistent_matrices(1, n, 0.18, 0.22)[0]
        incomplete = drop_pairs(matrix, n * (n - 1) // 4)
        jobs = {
            "repair": lambda matrix=matrix: repair(matrix),
            "repair for the smallest change": lambda matrix=matrix: repair(matrix, objective="smallest"),
            "worst_answers": lambda matrix=matrix: worst_answers(matrix),
            "complete, half unanswered": lambda incomplete=incomplete: complete(incomplete),
        }
        for name, job in jobs.items():
            yield measure_job(f"{name}, {n} items", job, rounds=2)


def run() -> Iterator[Row]:
    repair(generate_inconsistent_matrices(50, 9))  # Loads the compiled search.
    yield from _compare_with_enumeration()
    yield from _compare_with_three_mo()
    yield from _compare_completion_with_ahpy(8, 5)
    yield from _compare_completion_with_ahpy(15, 40)
    yield from _compare_survey_with_ahpy()
    yield from _measure_proofs()
    yield from _measure_sizes()
