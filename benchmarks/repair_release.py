"""Exact repair, side by side with release 0.1.0: compilation, large matrices and the share that is proved."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.measure import Row, build_speedup_row, format_duration
from benchmarks.release import ROOT, extract_release, measure_process_seconds
from benchmarks.repair import generate_inconsistent_matrices
from benchmarks.whole_jobs import write_survey

# Prints the seconds, proof and cost of each matrix in an .npz file, after loading the compiled search.
_SCRIPT = """
import json, sys, time, numpy
from ahpkit import repair
matrices = list(numpy.load(sys.argv[1]).values())
repair(matrices[-1], max_cr=0.01, objective="smallest", budget=10**7)
rows = []
for matrix in matrices:
    start = time.perf_counter()
    result = repair(matrix)
    rows.append([time.perf_counter() - start, *map(float, (result.optimal, result.change_count, result.total_change))])
print(json.dumps(rows))
"""


def _repair_in_process(source_directory: Path, path: Path) -> np.ndarray:
    """Return the rows (4, matrices): seconds, whether proved, the number of changes and their total."""
    environment = os.environ | {"PYTHONPATH": str(source_directory)}
    command = [sys.executable, "-c", _SCRIPT, str(path)]
    return np.array(json.loads(subprocess.check_output(command, env=environment, cwd=path.parent))).T


def _repair_with_each(sources: list[Path], path: Path, matrices: list[np.ndarray]) -> list[np.ndarray]:
    np.savez(path, *matrices)
    current, release = (_repair_in_process(source, path) for source in sources)
    is_proved_by_both = (current[1] * release[1]).astype(bool)
    assert np.allclose(current[2:, is_proved_by_both], release[2:, is_proved_by_both])
    return [current, release]


def _compare_with_release(directory: Path) -> Iterator[Row]:
    sources, path = [ROOT / "src", extract_release(directory)], directory / "matrices.npz"
    arguments = ["-m", "ahpkit", "repair", write_survey(directory / "survey.csv", 200, 7, noise=0.8)]
    seconds, release_seconds = (measure_process_seconds(source, arguments) for source in sources)
    workload = "first repair of a survey after installing, 200 x 7 items"
    yield build_speedup_row(workload, seconds, "release 0.1.0", release_seconds, 2)

    counts = {12: 8, 13: 7, 14: 7, 15: 8}
    matrices = [matrix for n, count in counts.items() for matrix in generate_inconsistent_matrices(count, n)]
    current, release = _repair_with_each(sources, path, matrices)
    workload = "repair of 30 matrices of 12 to 15 items, CR 0.1 to 0.3"
    yield build_speedup_row(workload, current[0].sum(), "release 0.1.0", release[0].sum(), 4)
    measurement, baseline = (
        f"{rows[1].sum():.0f} proved, {rows[2].sum():.0f} changes" for rows in (current, release)
    )
    is_met = bool(current[1].sum() >= release[1].sum())
    yield Row("the same, proofs", measurement, f"release 0.1.0: {baseline}", "", "no fewer proofs", is_met)

    for n, min_share in ((12, 1), (15, 0.8)):
        current, release = _repair_with_each(sources, path, list(generate_inconsistent_matrices(20, n)))
        measurement, baseline = (
            f"{rows[1].mean():.0%} in {format_duration(rows[0].sum())}" for rows in (current, release)
        )
        is_met = bool(current[1].mean() >= min_share and current[0].sum() <= release[0].sum())
        workload, target = (
            f"repairs proved, 20 at order {n}, CR 0.1 to 0.3",
            f"{min_share:.0%} in the same time",
        )
        yield Row(workload, measurement, f"release 0.1.0: {baseline}", "", target, is_met)


def run() -> Iterator[Row]:
    # The Numba cache is empty for the first row, and filled for the others.
    with tempfile.TemporaryDirectory() as directory, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=directory):
        yield from _compare_with_release(Path(directory))
