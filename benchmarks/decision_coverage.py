"""Coverage of the 95 % intervals of scores and global weights, in synthetic decisions."""

from collections.abc import Iterator

import numpy as np

import ahpkit
from ahpkit.progress import track_progress
from benchmarks.measure import Row
from tests.support.decisions import FLAT_HIERARCHY, run_coverage_trial

MODEL = ahpkit.Model.hierarchy("goal", {"a": ["a1", "a2"], "b": [], "c": [], "d": []}, ["W", "X", "Y", "Z"])

# Label, model, respondent count, between-respondent SD and residual SD (in logs), and analysis options.
CASES = [
    ("one person, mild noise", MODEL, 1, 0.0, 0.25, {}),
    ("one person, CR near 0.1", MODEL, 1, 0.0, 0.6, {}),
    ("one person, 3 x 3 matrices", FLAT_HIERARCHY, 1, 0.0, 0.4, {}),
    ("8 people, judgments", FLAT_HIERARCHY, 8, 0.4, 0.4, {"aggregate": "judgments"}),
    (
        "30 people, judgments, ideal",
        FLAT_HIERARCHY,
        30,
        0.4,
        0.4,
        {"aggregate": "judgments", "synthesis": "ideal"},
    ),
    ("20 people, robust, a fifth of the comparisons skipped", FLAT_HIERARCHY, 20, 0.4, 0.4, {}),
]


def run(runs: int = 600, seed: int = 0) -> Iterator[Row]:
    for workload, *case in CASES:
        rng = np.random.default_rng(seed)
        is_covered = np.array([run_coverage_trial(*case, rng) for _ in track_progress(range(runs), workload)])
        (scores, weights), standard_error = is_covered.mean(axis=0), is_covered[:, 0].std() / np.sqrt(runs)
        result = f"scores {scores:.1%} (s.e. {standard_error:.1%}), global weights {weights:.1%}"
        yield Row(
            f"Interval coverage: {workload}",
            f"{runs} runs",
            "",
            result,
            "93 to 97 %",
            bool(0.93 <= scores <= 0.97),
        )
