"""Synthetic studies, and a canonical form in which to compare their judgments."""

from collections import Counter
from itertools import combinations

import numpy as np
from hypothesis import Phase, settings

from ahpkit.matrix.panel import Panel
from ahpkit.study.study import Comparison, Study

GRADES = [*range(1, 10), *(1 / grade for grade in range(2, 10))]
ORDINARY_NAMES = [
    "Cost",
    "Time",
    "Risk",
    "Quality",
    "Running cost",
    "Air quality",
    "Safety",
    "Ease of use",
    "Health and safety",
    "Long-term value",
    "CO2",
    "Access",
    "R&D",
    "Größe",
    "Coût",
    "Цена",
    "环境影响",
    "التكلفة",
    "Weight",
    "Price (net)",
    "Noise",
    "Land use",
    "Water",
    "Jobs",
]
EDGE_CASE_NAMES = [
    "=SUM(A1)",
    "-5",
    "1/3",
    "A vs B",
    "A",
    "B",
    "007",
    "3",
    "2",
    "3-Jan",
    "TRUE",
    "false",
    "@home",
    "+1",
    "Equal",
    "first",
    "Cost, net",
    '12" screen',
    "“so”",
    "a;b",
    "respondent",
    "comparison",
    "value",
    "Total",
    "<r>x</r>",
    "<b>&amp;",
    "[[Block:x]]",
    "${e://x}",
    "'=1",
    "_x0041_",
    "Strong wind",
    "50%",
    "1e5",
    "NA",
    "Sheet/name: with [every] *odd* mark? and over 31 letters",
    "环境",
    "😀 mood",
]


def limit_examples(count):
    """Return Hypothesis settings without shrinking, since a smaller seed is not a simpler case."""
    return settings(max_examples=count, phases=[Phase.generate])


def build_study(judgments, attributes=None, weights=None):
    """Build a study from (respondent, comparison, a, b, value) rows."""
    respondents = list(dict.fromkeys(row[0] for row in judgments))
    comparisons = []
    for name in dict.fromkeys(row[1] for row in judgments):
        rows = [row for row in judgments if row[1] == name]
        items = list(dict.fromkeys(item for row in rows for item in row[2:4]))
        indexed_rows = [
            (respondents.index(respondent), items.index(a), items.index(b), value)
            for respondent, _, a, b, value in rows
        ]
        panel = Panel.from_judgments(
            len(items), len(respondents), *map(np.array, zip(*indexed_rows, strict=True))
        )
        comparisons.append(Comparison.from_panel(name, items, panel))
    return Study(
        tuple(comparisons),
        respondents,
        attributes or {},
        None if weights is None else np.array(weights, float),
    )


def list_judgments(study):
    return [tuple(row[:5]) for row in study.to_frame().itertuples(index=False)]


def count_judgments(judgments):
    """Count judgments regardless of their orientation, with log ratios rounded to nine decimals."""
    return Counter(
        (respondent, name, *sorted((a, b)), round(np.log(value if a < b else 1 / value), 9))
        for respondent, name, a, b, value in judgments
    )


def generate_judgments(
    rng, names, *, respondent_count, comparison_count=1, missing_rate=0.0, grades=GRADES, min_item_count=2
):
    """Generate rows in which r1 judges every pair. Later comparisons are children of the first one's items."""
    names = [names[index] for index in rng.permutation(len(names))]
    goal = names.pop() if comparison_count > 1 else "criteria"
    criteria = [names.pop() for _ in range(rng.integers(max(min_item_count, comparison_count - 1), 7))]
    alternatives = (
        [names.pop() for _ in range(rng.integers(min_item_count, 5))] if rng.random() < 0.5 else None
    )
    items_by_comparison = {goal: criteria} | {
        parent: alternatives or [names.pop() for _ in range(3)] for parent in criteria[: comparison_count - 1]
    }
    all_pairs = []
    for name, items in items_by_comparison.items():
        pairs = [(name, *pair[:: rng.choice([1, 1, -1])]) for pair in combinations(items, 2)]
        all_pairs += [pairs[index] for index in rng.permutation(len(pairs))] if rng.random() < 0.5 else pairs
    return [
        (f"r{number}", *pair, grades[rng.integers(len(grades))])
        for number in range(1, respondent_count + 1)
        for index, pair in enumerate(all_pairs)
        if number == 1 or index == 0 or rng.random() >= missing_rate
    ]
