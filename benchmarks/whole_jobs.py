"""Whole processes, as a user starts them: cold starts, each command, and a million respondents."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import ahpy
import numpy as np
import pandas as pd

from ahpkit.matrix.pair_indexing import get_pair_endpoints, get_upper_triangle
from benchmarks.measure import Row, build_speedup_row, format_duration, measure_min_times, to_ahpy_input
from tests.support.panels import generate_matrices

EXAMPLES = Path(__file__).parents[1] / "examples"
MILLION, ITEM_COUNT = 1_000_000, 7

# A child inherits its parent's peak memory on Linux, so a small intermediate process starts the job.
_LAUNCHER_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def run_process(*arguments: object, **environment: str) -> tuple[float, int]:
    """Return the seconds and peak bytes of one Python process."""
    command = [sys.executable, "-S", "-c", _LAUNCHER_SCRIPT, sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    completed = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | environment)
    return time.perf_counter() - start, int(completed.stdout)


def measure_process(workload: str, *arguments: object, rounds: int = 3, **environment: str) -> Row:
    seconds, peak = min(run_process(*arguments, **environment) for _ in range(rounds))
    return Row(workload, f"{format_duration(seconds)}, {peak / 1e6:,.0f} MB", "", "")


def write_survey(
    path: Path, respondent_count: int, n: int, *, missing_rate: float = 0, noise: float = 0.6
) -> Path:
    """Write a wide table of synthetic judgments, in which every tenth respondent is random."""
    ratios = get_upper_triangle(
        generate_matrices(respondent_count, n, noise=noise, seed=respondent_count + n)
    )
    rng = np.random.default_rng(n)
    ratios[::10] = rng.choice(np.unique(ratios[:1000]), ratios[::10].shape)
    ratios[rng.random(ratios.shape) < missing_rate] = np.nan
    grades, codes = np.unique(ratios, return_inverse=True)
    tokens = np.array(["" if np.isnan(grade) else f"{grade:.6g}" for grade in grades], dtype=object)
    headers = [f"c{i} vs c{j}" for i, j in zip(*get_pair_endpoints(n), strict=True)]
    pd.DataFrame(tokens[codes.reshape(ratios.shape)], columns=headers).to_csv(path, index_label="id")
    return path


def measure_cold_starts(directory: Path) -> Iterator[Row]:
    yield measure_process("`import ahpkit`", "-c", "import ahpkit")
    yield measure_process("`ahpkit --help`", "-m", "ahpkit", "--help")
    yield measure_process(
        "first repair, the example matrix", "-m", "ahpkit", "repair", EXAMPLES / "venue-criteria.csv"
    )
    repair = "-m", "ahpkit", "repair", write_survey(directory / "hard.csv", 200, 7, noise=0.8)
    cache = str(directory / "compiled")
    yield measure_process(
        "first repair of a survey after installing, 200 x 7 items", *repair, rounds=1, NUMBA_CACHE_DIR=cache
    )
    yield measure_process("the same, in any later process", *repair, rounds=2, NUMBA_CACHE_DIR=cache)
    for suffix in ("html", "xlsx"):
        report = "--report", directory / f"report.{suffix}"
        yield measure_process(
            f"first {suffix} report, 40 respondents",
            "-m",
            "ahpkit",
            "analyze",
            EXAMPLES / "park-survey.csv",
            *report,
        )
    yield measure_process(
        "`ahpkit analyze` on the example hierarchy", "-m", "ahpkit", "analyze", EXAMPLES / "laptop.yaml"
    )


def measure_sizes(directory: Path) -> Iterator[Row]:
    for respondent_count, n, missing_rate in [
        (10, 3, 0),
        (1000, 7, 0.1),
        (10_000, 7, 0.1),
        (100_000, 7, 0.1),
        (50, 200, 0.9),
    ]:
        path = write_survey(directory / "survey.csv", respondent_count, n, missing_rate=missing_rate)
        workload = (
            f"`ahpkit analyze --json --report`, {respondent_count:,} x {n} items, {missing_rate:.0%} gaps"
        )
        yield measure_process(
            workload, "-m", "ahpkit", "analyze", path, "--json", "--report", directory / "r.html", rounds=1
        )


def measure_million_respondents(directory: Path) -> Iterator[Row]:
    mappings = [to_ahpy_input(matrix) for matrix in generate_matrices(10_000, ITEM_COUNT)]
    (ahpy_seconds,) = measure_min_times(
        lambda: [ahpy.Compare("goal", mapping).local_weights for mapping in mappings], rounds=2
    )
    seconds, peak = run_process(
        "-m", "ahpkit", "analyze", write_survey(directory / "million.csv", MILLION, ITEM_COUNT)
    )
    workload = "a million respondents x 7 items, from CSV to robust weights with intervals"
    yield build_speedup_row(
        workload, seconds, "AHPy only weighing them, from 10,000", ahpy_seconds * MILLION / len(mappings), 5
    )
    yield Row(workload, f"{peak / 1e9:.2f} GB", "", "peak memory", "under 4 GB", peak < 4e9)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        for measure in (measure_cold_starts, measure_sizes, measure_million_respondents):
            yield from measure(Path(directory))
