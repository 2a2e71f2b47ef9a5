"""PNG figures side by side with release 0.1.0, and the Word report."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import ahpkit
from benchmarks.measure import Row, build_speedup_row, measure_job
from benchmarks.release import EXAMPLES, ROOT, extract_release, measure_process_seconds
from tests.support.panels import generate_matrices

COMPARISON_COUNT = 100


def write_hierarchy(path: Path) -> Path:
    """Write one respondent's hierarchy of `COMPARISON_COUNT` comparisons as a table of pairs."""
    children = {"Goal": [f"Area {area}" for area in range(9)]}
    for area in children["Goal"]:
        children[area] = [f"{area} criterion {index}" for index in range(10)]
        children |= {name: [f"Option {index}" for index in range(5)] for name in children[area]}
    lines = ["comparison,a,b,value"]
    for seed, (name, items) in enumerate(children.items()):
        (matrix,) = generate_matrices(1, len(items), seed=seed)
        lines += [
            f"{name},{a},{b},{matrix[i, j]:.6g}" for j, b in enumerate(items) for i, a in enumerate(items[:j])
        ]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        source = write_hierarchy(directory / "hierarchy.csv")
        command = ["-m", "ahpkit", "analyze", source, "--figures", "out", "--figure-format", "png"]
        seconds, release_seconds = (
            measure_process_seconds(path, command) for path in (ROOT / "src", extract_release(directory))
        )
        workload = f"PNG figures for {COMPARISON_COUNT} comparisons"
        yield build_speedup_row(workload, seconds, "release 0.1.0", release_seconds, min_speedup=3)
        job = partial(ahpkit.write_report, ahpkit.analyze(EXAMPLES / "laptop.yaml"), directory / "paper.docx")
        yield measure_job("docx report of a hierarchy", job, rounds=1)
