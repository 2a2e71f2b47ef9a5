"""Measure the robust estimator's accuracy and every method's coverage: the tables of docs/groups.md."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import ahpkit
from ahpkit._typing import Floats
from ahpkit.experiments.kurata_hamada_cases import CASES, SCALE, compute_estimation_error, draw_case
from ahpkit.group.aggregate import aggregate
from ahpkit.progress import track_progress
from tests.support.panels import (
    BEST_PUBLISHED_ERRORS,
    HONEST_POPULATIONS,
    SURVEYS,
    PanelGenerator,
    Population,
    add_random_respondents,
    compute_robust_and_classical_weights,
    create_panel_generator,
    generate_population_panels,
    generate_sparse_clusters,
    generate_study_with_random_respondent,
)

SIZES = 10, 40, 200
LARGE_SAMPLE_SIZE = 100_000
HONEST_SHAPES = (3, 12), (3, 300), (4, 40), (5, 12), (6, 300), (9, 40)  # Items and respondents.
CONTAMINATED_SHAPES = (5, 40), (6, 300)
CONTAMINATED_POPULATIONS: tuple[Population, ...] = "random", "one grade", "inverted", "one side"

type Table = Callable[[int, np.random.Generator], Iterator[str]]


def format_row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def format_header(*cells: object) -> str:
    return "\n" + format_row(*cells) + "\n" + "|---" * len(cells) + "|"


def measure_populations(
    populations: tuple[Population, ...],
    shapes: tuple[tuple[int, int], ...],
    runs: int,
    rng: np.random.Generator,
) -> Iterator[str]:
    """Divide the robust estimator's mean L1 error by the geometric mean's."""
    yield format_header("Panel", *(f"{n} x {respondent_count}" for n, respondent_count in shapes))
    for population in populations:
        cells = []
        for shape in shapes:
            panels = track_progress(
                generate_population_panels(population, *shape, runs, rng), population, runs
            )
            errors = [compute_robust_and_classical_weights(panel) - target for panel, target in panels]
            robust, classical = np.abs(errors).sum(axis=(0, 2))
            cells.append(f"{robust / classical:.2f}")
        yield format_row(population, *cells)


def has_strict_ranking(matrices: Floats) -> bool:
    """Return whether a matrix has only end grades, in a transitive order."""
    wins = (matrices == SCALE.grades[-1]).sum(axis=-1)
    return bool((np.sort(wins) == np.arange(wins.shape[-1])).all(axis=-1).any())


def measure_paper_cases(runs: int, rng: np.random.Generator) -> Iterator[str]:
    yield format_header("Case", "Robust", "Geometric mean", "Ratio", "Best in the paper")
    for case, published_error in BEST_PUBLISHED_ERRORS.items():
        panels = draw_case(case, runs, rng)
        weights = [
            compute_robust_and_classical_weights(panel) for panel in track_progress(panels, f"Case {case}")
        ]
        errors = compute_estimation_error(np.array(weights))
        rows = {f"{case}: {CASES[case]}": (errors, f"{published_error:.3f}")}
        if case == "VI":
            is_ranked = np.array([has_strict_ranking(panel) for panel in panels])
            rows[f"VI, the {np.mean(~is_ranked):.0%} of runs in which both contradict themselves"] = (
                errors[~is_ranked],
                "",
            )
        for name, (sample, published) in rows.items():
            (robust, classical), error = sample.mean(axis=0), sample[:, 0].std() / len(sample) ** 0.5
            yield format_row(
                name,
                f"{robust:.3f} ± {error:.3f}",
                f"{classical:.3f}",
                f"{robust / classical:.2f}",
                published,
            )


def measure_detection(runs: int, rng: np.random.Generator) -> Iterator[str]:
    yield format_header("Event", "Share of runs")
    analyses = (
        ahpkit.analyze(generate_study_with_random_respondent(rng), intervals=False) for _ in range(runs)
    )
    weights = np.array([analysis.comparisons[0].estimate.robust.counted for analysis in analyses])
    yield format_row(
        "one random respondent of four, in seven 3-item comparisons, gets a weight below 0.2",
        f"{np.mean(weights[:, 0] < 0.2):.1%}",
    )
    fits = (aggregate(generate_sparse_clusters(rng), intervals=False).robust for _ in range(runs))
    yield format_row(
        "a sound question is named as biased, in a sparse panel with two clusters",
        f"{np.mean([fit.faulty.max() > 0.5 for fit in fits]):.1%}",
    )


def measure_real_surveys(directory: Path, runs: int, rng: np.random.Generator) -> Iterator[str]:
    yield format_header(
        "Survey", "Items", "People", "Largest gap", "Spread at 20 people", "Move with random people"
    )
    for survey in SURVEYS:
        for comparison in ahpkit.read(directory / survey / "tidy.csv").comparisons:
            panel, sd_ratio, shift_ratio = comparison.panel, "", ""
            baseline = compute_robust_and_classical_weights(panel)
            if panel.item_count >= 4:
                samples = (
                    panel.take(rng.choice(panel.respondent_count, 20, replace=False)) for _ in range(runs)
                )
                weights = [compute_robust_and_classical_weights(sample) for sample in samples]
                sd_ratio = f"{np.divide(*np.std(weights, axis=0).mean(axis=1)):.2f}"
            if panel.item_count == 5:
                samples = (
                    add_random_respondents(panel, round(0.2 * panel.respondent_count), rng)
                    for _ in range(runs)
                )
                shifts = [compute_robust_and_classical_weights(sample) - baseline for sample in samples]
                shift_ratio = f"{np.divide(*np.abs(shifts).mean(axis=(0, 2))):.2f}"
            sizes, gap = (panel.item_count, panel.respondent_count), np.abs(baseline[0] - baseline[1]).max()
            yield format_row(f"{survey}, {comparison.name}", *sizes, f"{gap:.3f}", sd_ratio, shift_ratio)


def measure_coverage(
    settings: list[tuple[str, str, PanelGenerator]], runs: int, rng: np.random.Generator
) -> Iterator[str]:
    """Count how often an interval covers the weight that the same method gives a very large panel."""
    yield format_header("Method", "People", *(f"{size} asked" for size in SIZES))
    for how, name, generate_panel in settings:
        target = aggregate(generate_panel(LARGE_SAMPLE_SIZE, rng), how, intervals=False).weights
        cells = []
        for size in SIZES:
            intervals = np.array(
                [
                    aggregate(generate_panel(size, rng), how).intervals
                    for _ in track_progress(range(runs), name)
                ]
            )
            cells.append(
                f"{100 * np.mean((intervals[..., 0] <= target) & (target <= intervals[..., 1])):.1f} %"
            )
        yield format_row(f"`{how}`", name, *cells)


def build_tables(data_directory: Path | None) -> dict[str, Table]:
    clean = [
        (how, f"between-respondent SD {sd:g}", create_panel_generator(sd))
        for how in ("judgments", "priorities", "dpm")
        for sd in (0, 0.8)
    ]
    robust = [
        ("robust", f"between-respondent SD {sd:g}", create_panel_generator(sd)) for sd in (0, 0.2, 0.4, 0.8)
    ]
    contaminated = [
        ("robust", f"between-respondent SD {sd:g}, {name}", create_panel_generator(sd, contamination))
        for sd, name, contamination in (
            (0.4, "a fifth of people random", "random respondents"),
            (0.4, "a fifth of answers random", "random judgments"),
            (0.4, "everybody inverts one pair", "inverted pair"),
            (0.4, "everybody triples one pair", "tripled pair"),
            (0.4, "each answers a fifth of 12 items' pairs", "sparse"),
            (0, "everybody triples one pair", "tripled pair"),
            (0, "tripling swaps a close pair", "swapped pair"),
        )
    ]
    return {
        "honest": partial(measure_populations, HONEST_POPULATIONS, HONEST_SHAPES),
        "contaminated": partial(measure_populations, CONTAMINATED_POPULATIONS, CONTAMINATED_SHAPES),
        "paper": measure_paper_cases,
        "detection": measure_detection,
        "surveys": partial(measure_real_surveys, data_directory) if data_directory else lambda *_: iter(()),
        "coverage": partial(measure_coverage, robust),
        "contaminated-coverage": partial(measure_coverage, contaminated),
        "other-coverage": partial(measure_coverage, clean),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=build_tables(None), help="by default, all")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=730914)
    parser.add_argument(
        "--data", type=Path, help="a directory with SURVEY/tidy.csv for: " + ", ".join(SURVEYS)
    )
    options = parser.parse_args()
    tables = build_tables(options.data)
    streams = dict(zip(tables, np.random.default_rng(options.seed).spawn(len(tables)), strict=True))
    for table in options.tables or tables:
        for line in tables[table](options.runs, streams[table]):
            print(line, flush=True)
