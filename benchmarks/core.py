"""Weights and CR, of one matrix and of a stack, and the start of the command line."""

from collections.abc import Iterator
from pathlib import Path

import ahpy
import numpy as np
from pyDecision.algorithm import ahp_method
from pymcdm.weights.subjective import AHP
from saatypy.components.pairwise import PairwiseComparison

import ahpkit
from benchmarks.measure import (
    Row,
    build_speedup_row,
    build_time_ratio_row,
    create_process_job,
    measure_min_times,
    to_ahpy_input,
)
from tests.support.panels import generate_matrices

EXAMPLE = Path(__file__).parents[1] / "examples" / "laptop-criteria.csv"


def solve_with_pydecision(matrix):
    return ahp_method(matrix, wd="max_eigen")


def solve_with_pymcdm(matrix):
    model = AHP(matrix=matrix)
    return model(), model.get_cr()


def solve_with_ahpy(judgments):
    model = ahpy.Compare("goal", judgments)
    return model.local_weights, model.consistency_ratio


def solve_with_saatypy(names, matrix):
    model = PairwiseComparison(names, matrix)
    return model.priorities(), model.consistency_ratio()


def measure_stack() -> Iterator[Row]:
    stack = generate_matrices(10_000, 8)
    mappings = [to_ahpy_input(matrix) for matrix in stack]
    peers = {
        "pyDecision": lambda: [solve_with_pydecision(matrix) for matrix in stack],
        "pymcdm": lambda: [solve_with_pymcdm(matrix) for matrix in stack],
        "AHPy": lambda: [solve_with_ahpy(mapping) for mapping in mappings],
    }
    times = dict(zip(peers, measure_min_times(*peers.values(), rounds=2), strict=True))
    seconds, lapack_seconds = measure_min_times(
        lambda: ahpkit.priorities(stack), lambda: np.linalg.eig(stack), rounds=7
    )
    fastest_peer = min(times, key=times.get)
    workload = "weights and CR of 10,000 8x8 matrices"
    yield build_speedup_row(
        workload, seconds, f"{fastest_peer}, the fastest of {', '.join(peers)}", times[fastest_peer], 45
    )
    yield build_speedup_row(workload, seconds, "stacked numpy.linalg.eig", lapack_seconds, 10)


def measure_single_matrix() -> Iterator[Row]:
    matrix = generate_matrices(1, 8)[0]
    names, mapping = list("abcdefgh"), to_ahpy_input(matrix)
    peers = {
        "saatypy": lambda: solve_with_saatypy(names, matrix),
        "pymcdm": lambda: solve_with_pymcdm(matrix),
        "AHPy": lambda: solve_with_ahpy(mapping),
    }
    jobs = [lambda: ahpkit.priorities(matrix), lambda: solve_with_pydecision(matrix), *peers.values()]
    seconds, pydecision_seconds, *times = measure_min_times(*jobs, rounds=15, calls=100)
    peer_seconds, fastest_peer = min(zip(times, peers, strict=True))
    workload = "weights and CR of one 8x8"
    yield build_speedup_row(
        workload, seconds, f"{fastest_peer}, the fastest of {', '.join(peers)}", peer_seconds, 2
    )
    yield build_speedup_row(workload, seconds, "pyDecision, which checks nothing", pydecision_seconds, 2)


def measure_other_sizes() -> Iterator[Row]:
    for n, noise, label in [(3, 0.5, "3x3"), (8, 5, "wildly inconsistent 8x8"), (200, 0.5, "200x200")]:
        matrix, names = generate_matrices(1, n, noise=noise, seed=n)[0], [f"c{i}" for i in range(n)]
        jobs = (lambda m=matrix: ahpkit.priorities(m)), (lambda m=matrix, k=names: solve_with_saatypy(k, m))
        seconds, peer_seconds = measure_min_times(*jobs, rounds=9, calls=1 if n > 100 else 100)
        yield build_speedup_row(f"weights and CR of one {label}", seconds, "saatypy", peer_seconds, 2)
    incomplete = generate_matrices(1, 8, seed=1)[0]
    incomplete[[0, 3, 1, 5], [3, 0, 5, 1]] = np.nan
    mapping = to_ahpy_input(incomplete)
    seconds, peer_seconds = measure_min_times(
        lambda: ahpkit.priorities(incomplete), lambda: solve_with_ahpy(mapping), calls=3
    )
    yield build_speedup_row("weights and CR of one 8x8 with 2 gaps", seconds, "AHPy", peer_seconds, 2)


def run() -> Iterator[Row]:
    yield from measure_stack()
    yield from measure_single_matrix()
    yield from measure_other_sizes()
    seconds, peer_seconds = measure_min_times(
        create_process_job("-m", "ahpkit", "analyze", EXAMPLE),
        create_process_job("-c", "import pandas"),
        rounds=7,
    )
    yield build_time_ratio_row(
        "`ahpkit analyze` on one matrix, whole process", seconds, "importing pandas", peer_seconds, 2
    )
