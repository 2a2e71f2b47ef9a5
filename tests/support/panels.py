"""Seeded generators of synthetic panels, shared by the tests and the benchmarks."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

import numpy as np
lazy import pandas as pd

from ahpkit._typing import Floats
from ahpkit.experiments.kurata_hamada_cases import TRUE_PRIORITIES
from ahpkit.group.aggregate import aggregate
from ahpkit.matrix.pair_indexing import (
    build_reciprocal_matrices,
    count_pairs,
    get_pair_endpoints,
    get_upper_triangle,
)
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import parse_scale
from ahpkit.study.study import Comparison, Study

SAATY = parse_scale("saaty")

SURVEYS = "tonsil-patients", "edible-cities", "esg-dissertation"

# The lowest error of each case in Kurata and Hamada (2018), Table 3.
BEST_PUBLISHED_ERRORS = frozendict(II=0.400, III=0.184, IV=0.499, V=0.563, VI=0.612, VII=0.553, VIII=0.791)

type PanelGenerator = Callable[[int, np.random.Generator], Panel]
type Contamination = Literal[
    "random respondents", "random judgments", "inverted pair", "tripled pair", "swapped pair", "sparse"
]


def compute_robust_and_classical_weights(panel: Panel | Floats) -> Floats:
    group = aggregate(panel, method="geometric", intervals=False)
    return np.stack([group.weights, group.classical])


def generate_ratios(log_priorities: Floats, rng: np.random.Generator, noise: Floats | float = 0.5) -> Floats:
    """Return noisy ratios (respondents, pairs) on Saaty's scale for `log_priorities` (respondents, n)."""
    rows, columns = get_pair_endpoints(log_priorities.shape[1])
    return SAATY.round(np.exp(rng.normal(log_priorities[:, rows] - log_priorities[:, columns], noise)))


def build_panel(ratios: Floats, n: int) -> Panel:
    return Panel.from_columns(n, *get_pair_endpoints(n), ratios)


def add_random_respondents(panel: Panel, count: int, rng: np.random.Generator) -> Panel:
    extra = build_panel(rng.choice(SAATY.grades, (count, count_pairs(panel.item_count))), panel.item_count)
    return Panel.from_judgments(
        panel.item_count,
        panel.respondent_count + count,
        np.append(panel.respondent_index, extra.respondent_index + panel.respondent_count),
        np.append(panel.row_index, extra.row_index),
        np.append(panel.column_index, extra.column_index),
        np.append(panel.value, extra.value),
    )


def create_panel_generator(
    between_respondent_sd: float, contamination: Contamination | None = None
) -> PanelGenerator:
    def generate_panel(respondent_count: int, rng: np.random.Generator) -> Panel:
        mean = np.linspace(0, np.log(6), 12) if contamination == "sparse" else np.log(TRUE_PRIORITIES)
        if contamination == "swapped pair":
            mean[1] = mean[0] + 0.2
        ratios = generate_ratios(rng.normal(mean, between_respondent_sd, (respondent_count, len(mean))), rng)
        if contamination in ("random respondents", "random judgments"):
            shape = (respondent_count, 1) if contamination == "random respondents" else ratios.shape
            ratios = np.where(rng.random(shape) < 0.2, rng.choice(SAATY.grades, ratios.shape), ratios)
        elif contamination == "inverted pair":
            ratios[:, 0] = 1 / ratios[:, 0]
        elif contamination in ("tripled pair", "swapped pair"):
            ratios[:, 0] = SAATY.round(3 * ratios[:, 0])
        elif contamination == "sparse":
            ratios[rng.random(ratios.shape) > 0.2] = np.nan
        return build_panel(ratios, len(mean))

    return generate_panel


def generate_matrices(
    respondent_count: int, n: int, *, noise: float = 0.5, taste: float = 0.4, seed: int = 0
) -> Floats:
    """Generate matrices (respondents, n, n) on Saaty's scale.

    As in `ahpkit.Assumptions`, `noise` and `taste` are the residual and between-respondent SD in logs.
    """
    rng = np.random.default_rng(seed)
    rows, columns = get_pair_endpoints(n)
    logs = rng.uniform(0, np.log(6), n) + rng.normal(0, taste, (respondent_count, n))
    log_ratios = logs[:, rows] - logs[:, columns] + rng.normal(0, noise, (respondent_count, len(rows)))
    return build_reciprocal_matrices(SAATY.round(np.exp(log_ratios)), n)


def drop_random_pairs(matrices: Floats, probability: float) -> Floats:
    """Return a copy in which each pair is missing with `probability`."""
    ratios = get_upper_triangle(matrices)
    ratios[np.random.default_rng(0).random(ratios.shape) < probability] = np.nan
    return build_reciprocal_matrices(ratios, matrices.shape[-1])


def generate_sparse_panel(respondent_count: int, n: int, judgments_per_respondent: int) -> Panel:
    """Generate a panel in which each respondent judges random pairs."""
    rng = np.random.default_rng(0)
    rows = rng.integers(n, size=respondent_count * judgments_per_respondent)
    columns = (rows + rng.integers(1, n, len(rows))) % n
    ratios = np.exp((columns - rows) / n + rng.normal(0, 0.5, len(rows)))
    respondents = np.repeat(np.arange(respondent_count), judgments_per_respondent)
    return Panel.from_judgments(n, respondent_count, respondents, rows, columns, ratios)


def load_city200(data_directory: Path) -> Floats:
    """Load the matrices (200, 5, 5) of the R package ahpsurvey's example."""
    signed_grades = pd.read_csv(data_directory / "ahpsurvey/city200.csv").to_numpy(float)
    return build_reciprocal_matrices(np.where(signed_grades < 0, -signed_grades, 1 / signed_grades), 5)


type Population = Literal[
    "unequal noise",
    "noisy",
    "noisy minority",
    "strong minority",
    "random",
    "one grade",
    "inverted",
    "one side",
]
HONEST_POPULATIONS: tuple[Population, ...] = "unequal noise", "noisy", "noisy minority", "strong minority"


def generate_population_ratios(
    population: Population, mean: Floats, respondent_count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the intended and the observed ratios (respondents, pairs), for mean log priorities `mean`."""
    shape = respondent_count, 1
    is_minority = rng.permutation(respondent_count)[:, None] < round(0.3 * respondent_count)
    factor = {"noisy minority": -1, "strong minority": -4}.get(population, 1)
    noise = {
        "unequal noise": 0.6 * np.exp(rng.normal(0, 0.45, shape)),
        "noisy": 0.95,
        "noisy minority": np.where(is_minority, 1, 0.5),
    }.get(population, 0.5)
    intended = generate_ratios(rng.normal(np.where(is_minority, factor, 1) * mean, 0.45), rng, noise)
    if population in HONEST_POPULATIONS:
        return intended, intended
    if population == "inverted":
        return intended, np.where(rng.random(intended.shape) < 0.1, 1 / intended, intended)
    replacements = {
        "random": rng.choice(SAATY.grades, intended.shape),
        "one grade": rng.choice([3.0, 5, 7], shape),
        "one side": rng.integers(2, 10, intended.shape),
    }
    is_replaced = np.arange(respondent_count)[:, None] < round(0.2 * respondent_count)
    return intended, np.where(is_replaced, replacements[population], intended)


def generate_population_panels(
    population: Population, n: int, respondent_count: int, runs: int, rng: np.random.Generator
) -> Iterator[tuple[Panel, Floats]]:
    """Yield panels with their target: the geometric-mean weights of a large sample's intended judgments.

    The mean log priorities are spread evenly over 1.7, in an order that is random in each run.
    """
    mean = np.linspace(-0.85, 0.85, n)
    large_sample = build_panel(generate_population_ratios(population, mean, 100_000, rng)[0], n)
    target = aggregate(large_sample, "judgments", method="geometric", intervals=False).weights
    for _ in range(runs):
        order = rng.permutation(n)
        ratios = generate_population_ratios(population, mean[order], respondent_count, rng)[1]
        yield build_panel(ratios, n), target[order]


def generate_study_with_random_respondent(rng: np.random.Generator) -> Study:
    """Generate seven 3-item comparisons by four respondents, of whom the first chooses grades at random."""
    comparisons = []
    for index in range(7):
        ratios = generate_ratios(rng.normal(rng.permutation([-0.85, 0, 0.85]), 0.45, (4, 3)), rng)
        ratios[0] = rng.choice(SAATY.grades, 3)
        items = tuple(f"{letter}{index}" for letter in "abc")
        comparisons.append(Comparison.from_panel(f"set {index}", items, build_panel(ratios, 3)))
    return Study(tuple(comparisons), ["r1", "r2", "r3", "r4"])


def generate_sparse_clusters(rng: np.random.Generator) -> Panel:
    """Generate two opposed clusters of 15 respondents, who each judge about a quarter of 8 items' pairs."""
    signs = np.repeat([1, -1], 15)[:, None]
    ratios = generate_ratios(rng.normal(signs * rng.permutation(np.linspace(-0.85, 0.85, 8)), 0.2), rng)
    return build_panel(np.where(rng.random(ratios.shape) < 0.25, ratios, np.nan), 8)
