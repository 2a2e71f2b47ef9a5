"""Timing, peak memory and result rows, shared by all benchmarks."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ahpkit._typing import Floats
from ahpkit.matrix.pair_indexing import get_pair_endpoints


@dataclass(frozen=True)
class Row:
    """One row of the benchmark table. `is_met` is None if there is no target."""

    workload: str
    measurement: str
    baseline: str
    result: str
    target: str = ""
    is_met: bool | None = None


def format_duration(seconds: float) -> str:
    """Format a duration with three significant digits."""
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def build_speedup_row(
    workload: str, seconds: float, peer: str, peer_seconds: float, min_speedup: float | None = None
) -> Row:
    """Report the speedup over `peer`."""
    speedup = peer_seconds / seconds
    result = f"{speedup:,.0f}x as fast" if speedup >= 100 else f"{speedup:.3g}x as fast"
    target, is_met = ("", None) if min_speedup is None else (f"{min_speedup:g}x", speedup >= min_speedup)
    return Row(
        workload, format_duration(seconds), f"{peer}: {format_duration(peer_seconds)}", result, target, is_met
    )


def build_time_ratio_row(
    workload: str, seconds: float, baseline: str, baseline_seconds: float, max_ratio: float | None = None
) -> Row:
    """Report `seconds` as a multiple of `baseline_seconds`."""
    ratio = seconds / baseline_seconds
    target, is_met = ("", None) if max_ratio is None else (f"at most {max_ratio:.3g}x", ratio <= max_ratio)
    baseline = f"{baseline}: {format_duration(baseline_seconds)}"
    return Row(workload, format_duration(seconds), baseline, f"{ratio:.3g}x the time", target, is_met)


def measure_min_times(*jobs: Callable[[], object], rounds: int = 5, calls: int = 1) -> list[float]:
    """Return each job's minimum seconds per call. The jobs are interleaved, so that noise affects all equally."""
    min_times = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            for _ in range(calls):
                job()
            min_times[index] = min(min_times[index], (time.perf_counter() - start) / calls)
    return min_times


def measure_peak_memory(job: Callable[[], object]) -> int:
    """Return the peak bytes that Python and NumPy allocated during `job`."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def measure_job(workload: str, job: Callable[[], object], rounds: int = 3) -> Row:
    """Report the time and peak memory of a job that has no peer."""
    (seconds,) = measure_min_times(job, rounds=rounds)
    return Row(workload, format_duration(seconds), "", f"peak {measure_peak_memory(job) / 1e6:.3g} MB")


def create_process_job(*arguments: object) -> Callable[[], object]:
    """Return a job that runs a Python process with `arguments`."""
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def to_ahpy_input(matrix: Floats) -> dict[tuple[str, str], float]:
    """Convert a matrix to the mapping that AHPy takes, without the missing pairs."""
    pairs = zip(*get_pair_endpoints(len(matrix)), strict=True)
    return {(f"c{i}", f"c{j}"): float(matrix[i, j]) for i, j in pairs if not np.isnan(matrix[i, j])}
