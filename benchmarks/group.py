"""Aggregation with intervals. No peer gives intervals, so the baseline is AHPy's individual weights."""

from collections.abc import Callable, Iterator

import ahpy
import numpy as np

import ahpkit
from ahpkit._typing import Floats
from ahpkit.matrix.panel import Panel, validate_panel
from ahpkit.matrix.validation import get_default_items
from ahpkit.study.study import Comparison, Study
from benchmarks.measure import (
    Row,
    build_speedup_row,
    build_time_ratio_row,
    measure_job,
    measure_min_times,
    measure_peak_memory,
    to_ahpy_input,
)
from tests.support.panels import drop_random_pairs, generate_matrices, generate_sparse_panel


def create_analysis_job(matrices: Floats) -> Callable[[], object]:
    def analyze_matrices() -> object:
        comparison = Comparison.from_panel(
            "criteria", get_default_items(matrices.shape[-1]), validate_panel(matrices)[0]
        )
        return ahpkit.analyze(Study((comparison,), [str(index) for index in range(len(matrices))]))

    return analyze_matrices


def create_aggregation_job(panel: Floats | Panel, how: str = "robust") -> Callable[[], object]:
    return lambda: ahpkit.aggregate(panel, how)


def measure_scaling(name: str, small: Callable[[], object], large: Callable[[], object]) -> Iterator[Row]:
    large_seconds, small_seconds = measure_min_times(large, small, rounds=2)
    yield build_time_ratio_row(f"{name}, 100,000 people", large_seconds, "10,000 people", small_seconds, 12)
    large_megabytes, small_megabytes = measure_peak_memory(large) / 1e6, measure_peak_memory(small) / 1e6
    sizes = (
        f"{large_megabytes:.3g} MB",
        f"10,000 people: {small_megabytes:.3g} MB",
        f"{large_megabytes / small_megabytes:.3g}x the memory",
    )
    yield Row(f"{name}, 100,000 people", *sizes, "at most 12x", large_megabytes <= 12 * small_megabytes)


def measure_million_respondents(ahpy_seconds: float) -> Iterator[Row]:
    matrices = np.concatenate([generate_matrices(100_000, 7, seed=seed) for seed in range(10)])
    workload, peaks = "Robust with intervals, 1,000,000 people, 7 items", []
    (seconds,) = measure_min_times(
        lambda: peaks.append(measure_peak_memory(create_aggregation_job(matrices))), rounds=1
    )
    yield build_speedup_row(workload, seconds, "AHPy loop, extrapolated", ahpy_seconds, 5)
    peak = (peaks[0] + matrices.nbytes) / 1e9
    yield Row(workload, f"{peak:.2g} GB", "", "peak, with the input", "under 4 GB", peak < 4)


def run() -> Iterator[Row]:
    medium, large = generate_matrices(10_000, 7), generate_matrices(100_000, 7, seed=1)
    mappings = [to_ahpy_input(matrix) for matrix in medium]
    (ahpy_seconds,) = measure_min_times(
        lambda: [ahpy.Compare("goal", mapping) for mapping in mappings], rounds=1
    )
    (seconds,) = measure_min_times(create_analysis_job(medium), rounds=3)
    yield build_speedup_row(
        "Whole default analysis, 10,000 people, 7 items", seconds, "AHPy loop", ahpy_seconds, 3
    )
    yield from measure_scaling(
        "Whole default analysis", create_analysis_job(medium), create_analysis_job(large)
    )
    yield from measure_scaling(
        "Robust with intervals", create_aggregation_job(medium), create_aggregation_job(large)
    )

    yield from measure_million_respondents(100 * ahpy_seconds)

    for how in "robust", "judgments", "priorities", "dpm":
        for matrices in generate_matrices(20, 7), generate_matrices(1000, 9), medium:
            respondent_count, n, _ = matrices.shape
            yield measure_job(
                f"aggregate, {how}, {respondent_count:,} people, {n} items",
                create_aggregation_job(matrices, how),
            )
    shapes = {
        "10,000 people, 7 items, a tenth unanswered": drop_random_pairs(medium, 0.1),
        "50 people, 200 items": generate_matrices(50, 200),
        "10,000 people who each answer 20 pairs of 200 items": generate_sparse_panel(10_000, 200, 20),
        "500 people who each answer 400 pairs of 200 items": generate_sparse_panel(500, 200, 400),
    }
    for shape, panel in shapes.items():
        yield measure_job(f"aggregate, robust, {shape}", create_aggregation_job(panel))
