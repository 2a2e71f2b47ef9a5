"""Random studies, written in the layouts of third-party tools, are read back unchanged."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ahpkit
from ahpkit.io.sources.loading import InMemoryFile
from tests.writers.studies import (
    ORDINARY_NAMES,
    count_judgments,
    generate_judgments,
    limit_examples,
    list_judgments,
)

ADVERBS = {3: "moderately", 5: "strongly", 7: "very strongly", 9: "extremely"}
ODD_GRADES = [1, *ADVERBS, *(1 / grade for grade in ADVERBS)]


def get_grade(ratio):
    return round(max(ratio, 1 / ratio))


def get_dominant_item(a, b, ratio):
    return a if ratio > 1 else b if ratio < 1 else "Equal"


def format_phrase(a, b, ratio):
    return (
        f"{get_dominant_item(a, b, ratio)} is {ADVERBS[get_grade(ratio)]} more important"
        if ratio != 1
        else "Equally important"
    )


# Each layout's read options, and a function that encodes a judgment as cells.
WIDE_LAYOUTS = {
    "fractions": (
        {"codes": "ratios"},
        lambda a, b, ratio: [get_grade(ratio) if ratio >= 1 else f"1/{get_grade(ratio)}"],
    ),
    "rounded": ({"codes": "ratios"}, lambda a, b, ratio: [round(ratio, 2)]),
    "negative first": (
        {"negative": "first"},
        lambda a, b, ratio: [get_grade(ratio) * (-1 if ratio > 1 else 1)],
    ),
    "negative second": (
        {"negative": "second"},
        lambda a, b, ratio: [get_grade(ratio) * (-1 if ratio < 1 else 1)],
    ),
    "17 positions": (
        {"codes": "1-17"},
        lambda a, b, ratio: [10 - ratio if ratio >= 1 else 8 + get_grade(ratio)],
    ),
    "9 positions": (
        {"codes": "9-1"},
        lambda a, b, ratio: [5 + get_grade(ratio) // 2 * (1 if ratio > 1 else -1)],
    ),
    "phrases": ({}, lambda a, b, ratio: [format_phrase(a, b, ratio)]),
    "which, then how much": (
        {},
        lambda a, b, ratio: [get_dominant_item(a, b, ratio), get_grade(ratio) if ratio != 1 else ""],
    ),
}
LONG_LAYOUTS = {
    "long": (["a", "b", "value"], lambda a, b, ratio: [a, b, ratio]),
    "winner and multiplier": (
        ["item_1", "item_2", "choice", "multiplier"],
        lambda a, b, ratio: [a, b, 1 if ratio >= 1 else 2, get_grade(ratio)],
    ),
    "winner first": (
        ["winner", "loser", "times"],
        lambda a, b, ratio: [*((a, b) if ratio >= 1 else (b, a)), get_grade(ratio)],
    ),
    "A or B, then strength": (
        ["Criterion A", "Criterion B", "More important", "Intensity"],
        lambda a, b, ratio: [a, b, "A" if ratio >= 1 else "B", get_grade(ratio)],
    ),
    "phrases": (["left", "right", "answer"], lambda a, b, ratio: [a, b, format_phrase(a, b, ratio)]),
}
HEADER_PATTERNS = [
    "{a} vs {b}",
    "{a} vs. {b}",
    "Q{number}. {a} versus {b}",
    "Which matters more, {a} or {b}?",
    "{a}_{b}",
    "{a} / {b}",
]


def generate_study_rows(rng):
    respondent_count, comparison_count = int(rng.choice([1, 3, 12])), int(rng.choice([1, 1, 3]))
    return generate_judgments(
        rng,
        ORDINARY_NAMES,
        respondent_count=respondent_count,
        comparison_count=comparison_count,
        missing_rate=0.2,
        grades=ODD_GRADES,
        min_item_count=3,
    )


def read_rows(rows, rng, **options):
    text = io.StringIO()
    csv.writer(text, delimiter=str(rng.choice(list(",;\t")))).writerows(rows)
    return ahpkit.read(
        InMemoryFile("survey.csv", text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))),
        **options,
    )


def assert_same_judgments(study, judgments):
    """Compare judgments, ignoring the goal's name, which a header may lose. Other names link the hierarchy."""
    parents = {item for row in judgments for item in row[2:4]}
    actual, expected = (
        count_judgments(
            (respondent, name if name in parents else "", *rest) for respondent, name, *rest in rows
        )
        for rows in (list_judgments(study), judgments)
    )
    assert actual == expected


def check_wide(layout, seed):
    rng = np.random.default_rng(seed)
    judgments, (options, encode) = generate_study_rows(rng), WIDE_LAYOUTS[layout]
    pairs, pattern = list(dict.fromkeys(row[1:4] for row in judgments)), str(rng.choice(HEADER_PATTERNS))
    suffixes = ["", " - strength"][: len(encode("a", "b", 1))]
    header = [
        (f"{name}: " if name != "criteria" else "") + pattern.format(number=number, a=a, b=b) + suffix
        for number, (name, a, b) in enumerate(pairs, 1)
        for suffix in suffixes
    ]
    rows = {row[0]: {} for row in judgments}
    for respondent, name, a, b, ratio in judgments:
        rows[respondent][name, a, b] = encode(a, b, ratio)
    body = [
        [respondent, *(cell for pair in pairs for cell in cells_by_pair.get(pair, [""] * len(suffixes)))]
        for respondent, cells_by_pair in rows.items()
    ]
    assert_same_judgments(read_rows([["id", *header], *body], rng, **options), judgments)


def check_long(layout, seed):
    rng = np.random.default_rng(seed)
    judgments, (header, encode) = generate_study_rows(rng), LONG_LAYOUTS[layout]
    body = [[respondent, name, *encode(a, b, ratio)] for respondent, name, a, b, ratio in judgments]
    body = [body[index] for index in rng.permutation(len(body))]
    assert_same_judgments(read_rows([["judge", "parent", *header], *body], rng), judgments)


def check_matrices(triangle, seed):
    rng = np.random.default_rng(seed)
    judgments, rows = [("1", *row[1:]) for row in generate_study_rows(rng) if row[0] == "r1"], []
    for name in dict.fromkeys(row[1] for row in judgments):
        ratios = {(a, b): ratio for _, comparison, a, b, ratio in judgments if comparison == name}
        ratios |= {(b, a): 1 / ratio for (a, b), ratio in ratios.items()}
        items = list(dict.fromkeys(a for a, _ in ratios))
        rows += [[name, *items]]
        for i, a in enumerate(items):
            is_filled = [
                triangle == "both" or i == j or (i < j) == (triangle == "upper") for j in range(len(items))
            ]
            cells = [round(ratios.get((a, b), 1), 3) if is_filled[j] else "" for j, b in enumerate(items)]
            rows.append([a, *cells])
        rows += [[]]
    assert_same_judgments(read_rows(rows, rng), judgments)


CASES = [
    *((check_wide, layout) for layout in WIDE_LAYOUTS),
    *((check_long, layout) for layout in LONG_LAYOUTS),
    *((check_matrices, triangle) for triangle in ("both", "upper", "lower")),
]


@pytest.mark.parametrize(("check", "layout"), CASES)
@limit_examples(20)
@given(seed=st.integers(0, 2**32))
def test_read_random_study_preserves_judgments(check, layout, seed):
    check(layout, seed)


@pytest.mark.parametrize(
    ("check", "layout", "seed"),
    [
        pytest.param(check_wide, "phrases", 42, id="a column of ties is not a choice of side"),
        pytest.param(check_wide, "phrases", 604, id="the only shared name has brackets"),
        pytest.param(check_wide, "negative first", 8388607, id="a question number follows the title"),
        pytest.param(check_wide, "fractions", 41, id="of within a name"),
        pytest.param(check_wide, "fractions", 23, id="brackets that end a name"),
        pytest.param(check_matrices, "both", 97, id="an item within the goal's name"),
        pytest.param(check_matrices, "both", 184, id="short UTF-8"),
    ],
)
def test_read_regression_seed_preserves_judgments(check, layout, seed):
    check(layout, seed)
