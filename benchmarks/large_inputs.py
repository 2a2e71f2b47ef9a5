"""`analyze` of large networks, model files and surveys, side by side with release 0.1.0."""

import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

import ahpkit
from ahpkit.cli.application import EXIT_BAD_INPUT
from ahpkit.io.models.yaml_nodes import MAX_NODE_COUNT
from ahpkit.matrix.scales import format_ratio
from benchmarks.measure import Row, build_speedup_row, build_time_ratio_row
from benchmarks.release import ROOT, extract_release, measure_process_seconds
from tests.support.panels import generate_matrices


def format_judgments(items: list[str], matrix: np.ndarray, indent: int) -> list[str]:
    pairs = combinations(enumerate(items), 2)
    return [f"{' ' * indent}- [{a}, {b}, {format_ratio(matrix[i, j])}]" for (i, a), (j, b) in pairs]


def write_network(path: Path, node_count: int, seed: int = 0) -> Path:
    """Write a network of ten clusters, in which each node links to five random nodes of another cluster."""
    rng = np.random.default_rng(seed)
    clusters = {f"k{c}": [f"n{c}x{k}" for k in range(node_count // 10)] for c in range(10)}
    links = {
        node: rng.choice(clusters[f"k{(c + rng.integers(1, 10)) % 10}"], 5, replace=False).tolist()
        for c, nodes in enumerate(clusters.values())
        for node in nodes
    }
    lines = ["format: 1", "goal: Goal", "alternatives: k0"]
    for section, groups in [("clusters", clusters), ("links", links)]:
        lines += [f"{section}:", *(f"  {name}: [{', '.join(nodes)}]" for name, nodes in groups.items())]
    lines.append("judgments:")
    for (node, targets), matrix in zip(
        links.items(), generate_matrices(len(links), 5, seed=seed), strict=True
    ):
        lines += [f"  {node}:", *format_judgments(targets, matrix, 4)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_survey_model(path: Path, judgment_count: int) -> Path:
    """Write a model file in which each respondent compares 16 criteria."""
    items = [f"Criterion {k}" for k in range(16)]
    lines = ["format: 1", "goal: Goal", f"criteria: [{', '.join(items)}]", "judgments:", "  Goal:"]
    for index, matrix in enumerate(generate_matrices(-(-judgment_count // 120), len(items))):
        lines += [f"    R{index}:", *format_judgments(items, matrix, 6)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_hierarchy_survey(path: Path, respondent_count: int, seed: int = 0) -> Path:
    """Write a long table of the 1,000 comparisons in a hierarchy with three levels and five alternatives."""
    criteria = {
        f"c{i}": {f"c{i}x{j}": [f"c{i}x{j}x{k}" for k in range(10)] for j in range(10)} for i in range(9)
    }
    model = ahpkit.Model.hierarchy("Goal", criteria, [f"a{k}" for k in range(5)])
    lines = ["respondent,comparison,a,b,value"]
    for offset, (name, items, *_) in enumerate(model.comparisons):
        pairs = list(combinations(enumerate(items), 2))
        for index, matrix in enumerate(generate_matrices(respondent_count, len(items), seed=seed + offset)):
            lines += [f"R{index},{name},{a},{b},{format_ratio(matrix[i, j])}" for (i, a), (j, b) in pairs]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        release_directory = extract_release(directory)

        def measure_analysis(path: Path, status: int = 0) -> float:
            arguments = ["-m", "ahpkit", "analyze", path]
            return min(measure_process_seconds(ROOT / "src", arguments, status) for _ in range(2))

        def compare_analysis(description: str, path: Path, min_speedup: float, status: int = 0) -> Row:
            release_seconds = measure_process_seconds(
                release_directory, ["-m", "ahpkit", "analyze", path], status
            )
            seconds = measure_analysis(path, status)
            return build_speedup_row(description, seconds, "release 0.1.0", release_seconds, min_speedup)

        small, large = (write_network(directory / f"{count}.yaml", count) for count in (1000, 2000))
        yield compare_analysis("analyze a network of 1,000 nodes with 5 links each", small, 10)
        yield build_time_ratio_row(
            "analyze a network of 2,000 nodes", measure_analysis(large), "1,000", measure_analysis(small), 3
        )
        path = write_survey_model(directory / "model.yaml", 80_000)
        yield compare_analysis("analyze a model file with 80,000 judgments", path, 5)
        path = write_survey_model(directory / "too-large.yaml", MAX_NODE_COUNT // 3)
        yield compare_analysis("refuse a model file past its limit", path, 10, EXIT_BAD_INPUT)
        path = write_hierarchy_survey(directory / "survey.csv", 30)
        yield compare_analysis("analyze 1,000 comparisons of 30 people", path, 3)
