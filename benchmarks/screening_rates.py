"""Measure the error rates in docs/screening.md: ``python -m benchmarks.screening_rates [PART...]``."""

import argparse
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ahpkit._typing import Floats
from ahpkit.group.aggregate import aggregate
from ahpkit.group.diagnostics.subgroups import compare_subgroups
from ahpkit.group.planning import Assumptions, plan
from ahpkit.matrix.pair_indexing import count_pairs
from tests.support import respondents as synthetic

type Rng = np.random.Generator
type Rows = Iterator[list[str]]


def format_rate(events: Iterable[object]) -> str:
    return f"{100 * np.mean(list(events)):.1f}"


def measure_respondent_flags(rng: Rng) -> Rows:
    """Per cent of respondents flagged, among 5,000."""
    counts, size = (3, 4, 5, 7, 12), 5000
    yield ["People", *(f"{n} items" for n in counts)]
    scenarios = {
        "careful: noise 0.5, taste 0.4": {},
        "careful: noise 0.7, taste 0.8": {"residual_sd": 0.7, "respondent_sd": 0.8},
        "careful: weights span 30 to 1": {"span": 30},
    }
    for name, options in scenarios.items():
        screenings = [
            synthetic.screen_ratios(synthetic.generate_attentive(rng, size, n, **options)) for n in counts
        ]
        yield [f"{name}; any flag", *(format_rate(screening.flagged) for screening in screenings)]
    planted: dict[str, Callable[[int], Floats]] = {
        "random-looking": lambda n: synthetic.generate_random(rng, size // 10, n),
        "possibly reversed": lambda n: 1 / synthetic.generate_attentive(rng, size // 10, n),
    }
    for flag, generate in planted.items():
        screenings = [
            synthetic.screen_ratios(
                np.vstack([generate(n), synthetic.generate_attentive(rng, size * 9 // 10, n)])
            )
            for n in counts
        ]
        yield [
            f"a planted tenth; found as {flag}",
            *(format_rate(screening.flags[flag][: size // 10]) for screening in screenings),
        ]


def measure_pair_flags(rng: Rng) -> Rows:
    """Per cent of panels in which an unbiased pair is flagged, or the biased pair and no other."""
    shapes = (4, 20, 200), (5, 20, 200), (5, 100, 200), (7, 100, 200), (7, 5000, 20)
    yield ["Panel", *(f"{n} items, {size:,} people" for n, size, _ in shapes)]
    unbiased = {
        "careful": lambda size, n: synthetic.generate_attentive(rng, size, n),
        "noise 1.0, taste 0.8": lambda size, n: synthetic.generate_attentive(
            rng, size, n, residual_sd=1, respondent_sd=0.8
        ),
        "weights span 200 to 1": lambda size, n: synthetic.generate_attentive(rng, size, n, span=200),
        "20 % random people": lambda size, n: synthetic.SINGLE_CLUSTER_GENERATORS["20 % random"](
            rng, size, n
        ),
    }
    for name, generate in unbiased.items():
        rates = [
            format_rate(bool(synthetic.screen_ratios(generate(size, n)).flagged_pairs) for _ in range(runs))
            for n, size, runs in shapes
        ]
        yield [f"{name}; false alarm", *rates]

    def is_detected(size: int, n: int, share: float, contaminate: Callable[[Floats], Floats]) -> bool:
        ratios, affected_count = synthetic.generate_attentive(rng, size, n), round(share * size)
        ratios[:affected_count, n - 3] = contaminate(
            ratios[:affected_count, n - 3]
        )  # The first item against the second to last.
        pairs = synthetic.screen_ratios(ratios).flagged_pairs
        return [(pair.a, pair.b) for pair in pairs] == [("item 1", f"item {n - 1}")]

    contaminations: dict[str, tuple[float, Callable[[Floats], Floats]]] = {
        "40 % invert one question": (0.4, np.reciprocal),
        "all answer one question at random": (
            1,
            lambda ratios: rng.choice(synthetic.SAATY.grades, len(ratios)),
        ),
    }
    for name, arguments in contaminations.items():
        yield [
            f"{name}; found",
            *(format_rate(is_detected(size, n, *arguments) for _ in range(runs)) for n, size, runs in shapes),
        ]


def measure_cluster_detection(rng: Rng) -> Rows:
    """Per cent of panels in which clusters are reported; equally many of 2, 3, 5 and 9 items."""
    sizes = (10, 50), (20, 50), (40, 50), (200, 25), (10_000, 5)
    yield ["Panel", *(f"{size:,} people" for size, _ in sizes)]
    for name, generate in {
        **synthetic.SINGLE_CLUSTER_GENERATORS,
        "a 70/30 split": synthetic.generate_two_clusters,
    }.items():
        rates = [
            format_rate(
                synthetic.cluster_ratios(generate(rng, size, n)).has_clusters for n in (2, 3, 5, 9) * runs
            )
            for size, runs in sizes
        ]
        yield [name, *rates]


def measure_subgroup_coverage(rng: Rng) -> Rows:
    """Per cent of intervals on a difference that cover the large-sample value; 5 items, 300 runs."""
    sizes = (4, 4), (10, 10), (5, 50), (100, 100)
    yield ["Aggregation", *(f"{a} and {b} people" for a, b in sizes)]
    first_population, second_population = (
        Assumptions.for_items(5, taste=0.3),
        Assumptions((1, 4, 2, 2, 1), taste=0.7),
    )
    for how in ("robust", "judgments", "priorities"):
        large = [
            aggregate(population.draw(30_000, rng), how, intervals=False).weights
            for population in (first_population, second_population)
        ]

        def is_covered(a: int, b: int, how: str = how, truth: Floats = large[1] - large[0]) -> Floats:
            ratios = np.concatenate(
                [second_population.draw(b, rng).value, first_population.draw(a, rng).value]
            ).reshape(-1, count_pairs(5))
            subgroups = compare_subgroups(
                "a" * b + "b" * a,
                synthetic.build_subset_aggregator(synthetic.build_panel(ratios), how),
                "ABCDE",
            )
            low, high = subgroups.difference_intervals[0].T
            return (low <= truth) & (truth <= high)

        yield [how, *(format_rate(is_covered(a, b) for _ in range(300)) for a, b in sizes)]


def measure_plans(rng: Rng) -> Rows:
    """The widest interval in surveys of the planned size, as a multiple of the target width; 100 runs."""
    yield ["Items, width", "Planned", "From assumptions", "From a pilot of 20", "Cautious size is enough, %"]
    for n, width in (3, 0.2), (3, 0.1), (5, 0.1), (7, 0.05):
        assumed = Assumptions.for_items(n)

        def compute_width_ratio(size: int, assumed: Assumptions = assumed, width: float = width) -> float:
            return float(np.diff(aggregate(assumed.draw(size, rng)).intervals).max()) / width

        size = plan(assumed, width=width).respondents
        pilots = [plan(assumed.draw(20, rng), width=width) for _ in range(100)]
        yield [
            f"{n}, {width:g}",
            str(size),
            f"{np.mean([compute_width_ratio(size) for _ in range(100)]):.2f}",
            f"{np.mean([compute_width_ratio(pilot.respondents) for pilot in pilots]):.2f}",
            format_rate(pilot.cautious >= size for pilot in pilots),
        ]


PARTS = {
    "people": measure_respondent_flags,
    "questions": measure_pair_flags,
    "factions": measure_cluster_detection,
    "subgroups": measure_subgroup_coverage,
    "plans": measure_plans,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    for part in map(PARTS.__getitem__, arguments.parts or PARTS):
        print(f"\n{part.__doc__}\n")
        for index, row in enumerate(part(np.random.default_rng(arguments.seed))):
            print(f"| {' | '.join(row)} |", flush=True)
            if index == 0:
                print("|---" * len(row) + "|")
