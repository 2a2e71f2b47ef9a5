"""Whole decisions: the limit supermatrix, a hierarchy built and solved, and many rated alternatives."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from itertools import combinations
from pathlib import Path

import numpy as np

import ahpkit
from ahpkit.decision.network import limit_supermatrix, normalize_columns
from ahpkit.report.renderers.decision_json import serialize_alternatives, serialize_decision
from benchmarks.measure import (
    Row,
    build_speedup_row,
    build_time_ratio_row,
    format_duration,
    measure_min_times,
    measure_peak_memory,
)
from tests.support.panels import generate_matrices

LEVELS = ["Excellent", "Good", "Fair", "Weak", "Poor"]


def generate_supermatrices(n=500):
    rng = np.random.default_rng(0)
    dense, cluster = rng.random((n, n)), np.arange(n) * 5 // n
    yield "all linked", normalize_columns(dense)
    yield "5 % linked", normalize_columns(dense * (rng.random((n, n)) < 0.05))
    yield "a hierarchy", normalize_columns(dense * (cluster[:, None] == cluster + 1))


def measure_limit() -> Iterator[Row]:
    from pyanp.limitmatrix import calculus
    from pyDecision.algorithm.anp import anp_method
    from saatypy.components.math.limiters import PowerMethodLimiter

    peers = {
        "pyanp": calculus,
        "saatypy": PowerMethodLimiter().limit,
        "pyDecision": lambda matrix: anp_method(matrix, cesaro=False),
    }
    for shape, matrix in generate_supermatrices():
        limit, correct_peers = limit_supermatrix(matrix), {}
        for name, peer in peers.items():
            with suppress(Exception), redirect_stdout(io.StringIO()):  # A peer may reject a zero column.
                if np.allclose(peer(matrix), limit, atol=1e-6):
                    correct_peers[name] = lambda peer=peer, matrix=matrix: peer(matrix)
        seconds, *peer_times = measure_min_times(
            lambda matrix=matrix: limit_supermatrix(matrix), *correct_peers.values(), rounds=3
        )
        fastest_index = int(np.argmin(peer_times))
        peer = f"{list(correct_peers)[fastest_index]} (the fastest of {len(correct_peers)} that agree)"
        yield build_speedup_row(
            f"Limit of a 500-node supermatrix, {shape}", seconds, peer, peer_times[fastest_index], 5
        )


def build_hierarchy_arguments(branches, leaves, alternatives):
    criteria = {f"c{i}": [f"c{i}.{j}" for j in range(leaves)] for i in range(branches)}
    return "goal", criteria, [f"a{k}" for k in range(alternatives)]


def generate_judgments(model, respondent_count=1):
    return {
        comparison.name: generate_matrices(respondent_count, len(comparison.items), seed=k)
        for k, comparison in enumerate(model.comparisons)
    }


def measure_hierarchy() -> Row:
    import ahpy

    arguments = build_hierarchy_arguments(5, 4, 5)
    model = ahpkit.Model.hierarchy(*arguments)
    matrices = generate_judgments(model)
    pairs = {
        comparison.name: {
            (a, b): float(matrices[comparison.name][0, i, j])
            for (i, a), (j, b) in combinations(enumerate(comparison.items), 2)
        }
        for comparison in model.comparisons
    }

    def solve_with_ahpkit():
        return ahpkit.analyze(ahpkit.Model.hierarchy(*arguments).study(pairs)).decision.scores

    def solve_with_ahpy():
        nodes = {
            name: ahpy.Compare(name, judgments, precision=6, random_index="saaty")
            for name, judgments in pairs.items()
        }
        for parent, children in reversed(model.children.items()):
            nodes[parent].add_children([nodes[child] for child in children])
        return nodes["goal"].target_weights

    assert len(pairs) == 26
    assert np.allclose(
        solve_with_ahpkit(), [solve_with_ahpy()[name] for name in model.alternatives], atol=1e-5
    )
    seconds, peer_seconds = measure_min_times(solve_with_ahpkit, solve_with_ahpy, rounds=10, calls=5)
    return build_speedup_row("A hierarchy of 26 matrices, built and solved", seconds, "AHPy", peer_seconds, 3)


def create_rating_study_factory(count):
    """Return a job that builds the study of `count` alternatives, rated on five criteria."""
    rng = np.random.default_rng(count)
    names, criteria = [f"a{k}" for k in range(count)], [f"c{k}" for k in range(5)]
    ratings = {name: ahpkit.Rating("grade", rng.choice(LEVELS, count).tolist()) for name in criteria}

    def build_study():
        model = ahpkit.Model.hierarchy("goal", criteria, names, scales={"grade": LEVELS}, ratings=ratings)
        return model.study(generate_judgments(model))

    return build_study


def compute_full_decision(study):
    decision = ahpkit.analyze(study).decision
    return serialize_alternatives(decision), serialize_decision(decision, study.respondents)


def measure_ratings() -> Iterator[Row]:
    factories = create_rating_study_factory(10_000), create_rating_study_factory(100_000)
    small_seconds, large_seconds = measure_min_times(
        *(lambda b=b: ahpkit.analyze(b()).decision.ranking for b in factories), rounds=3
    )
    yield build_time_ratio_row(
        "100,000 rated alternatives, built and ranked", large_seconds, "10,000", small_seconds, 15
    )
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"{k}.yaml") for k in range(2)]
        for build_study, path in zip(factories, paths, strict=True):
            ahpkit.save_model(build_study(), path, overwrite=True)
        small_seconds, large_seconds = measure_min_times(
            *(lambda p=p: compute_full_decision(ahpkit.load_model(p)) for p in paths), rounds=1
        )
    yield build_time_ratio_row(
        "The same from a file, with intervals, chances and sensitivity",
        large_seconds,
        "10,000",
        small_seconds,
        15,
    )


def build_network(nodes):
    clusters = {f"k{c}": [f"n{c}.{k}" for k in range(nodes // 5)] for c in range(5)}
    return ahpkit.Model.network(
        "goal", clusters, {c: [d for d in clusters if d != c] for c in clusters}, "k0"
    )


def measure_sizes() -> Iterator[Row]:
    cases = {
        "7 matrices, 1 person": (ahpkit.Model.hierarchy(*build_hierarchy_arguments(2, 2, 3)), 1),
        "26 matrices, 30 people": (ahpkit.Model.hierarchy(*build_hierarchy_arguments(5, 4, 5)), 30),
        "273 matrices, 1 person": (ahpkit.Model.hierarchy(*build_hierarchy_arguments(16, 16, 9)), 1),
        "a network of 20 nodes": (build_network(20), 1),
        "a network of 100 nodes": (build_network(100), 1),
    }
    for workload, (model, respondent_count) in cases.items():
        study = model.study(generate_judgments(model, respondent_count))
        (seconds,) = measure_min_times(
            lambda study=study: compute_full_decision(study), rounds=1 if model.is_network else 2
        )
        memory = measure_peak_memory(lambda study=study: compute_full_decision(study))
        yield Row(
            f"A whole decision with intervals and sensitivity: {workload}",
            format_duration(seconds),
            "",
            f"{memory / 1e6:.3g} MB at the peak",
        )


def run() -> Iterator[Row]:
    yield from measure_limit()
    yield measure_hierarchy()
    yield from measure_ratings()
    yield from measure_sizes()
