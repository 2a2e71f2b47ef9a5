from itertools import combinations

import numpy as np
import pytest

from ahpkit import AhpError
from ahpkit.repairing import repair, worst_answers
from tests.published import HOUSE, HOUSE_ITEMS
from tests.repairing.brute_force import generate_matrix


def build_judgments(**ratios):
    return {tuple(pair): ratio for pair, ratio in ratios.items()}


def test_change_reason_cites_contradicting_judgments():
    result = repair(build_judgments(AB=3, BC=2, AC=1 / 2), locked=[("A", "B"), ("B", "C")])
    assert (
        result.changes[0].reason
        == "You rated A 3 times as important as B and B 2 times as important as C, which suggests about 6, not 1/2."
    )


def test_change_chain_lists_items_of_path():
    result = repair(build_judgments(AB=3, BC=2, AC=1 / 2), locked=[("A", "B"), ("B", "C")])
    assert result.changes[0].chain == ("A", "B", "C")


def test_change_reason_names_preferred_item_first():
    result = repair(build_judgments(AB=1, BC=1 / 4, AC=5), locked=[("A", "B"), ("B", "C")])
    assert (
        result.changes[0].reason
        == "You rated A as important as B and C 4 times as important as B, which suggests about 1/4, not 5."
    )


def test_reason_without_triangle_uses_longer_path():
    result = repair(build_judgments(AB=2, BC=2, CD=2, AD=1 / 9), locked=[("A", "B"), ("B", "C"), ("C", "D")])
    assert result.changes[0].reason == (
        "You rated A 2 times as important as B, B 2 times as important as C and C 2 times as important as D, which suggests about 8, not 1/9."
    )
    cycle = build_judgments(AB=2, BC=2, CD=2, DE=2, EF=2, AF=1 / 9)
    (reason,) = [
        judgment.reason
        for judgment in worst_answers(cycle, count=6, max_cr=0.01)
        if (judgment.a, judgment.b) == ("A", "F")
    ]
    assert reason == "Your chain of 5 answers from A through B to F suggests about 32, not 1/9."


def test_worst_answers_on_house_matrix_match_repair():
    assert [
        (judgment.a, judgment.b, judgment.value, judgment.tied)
        for judgment in worst_answers(HOUSE, HOUSE_ITEMS)
    ] == [("c", "g", 6, False)]
    assert worst_answers(HOUSE, max_cr=0.2) == ()
    assert len(worst_answers(HOUSE, count=2, max_cr=0)) == 2


def test_worst_answers_match_leave_one_out_refit():
    rng = np.random.default_rng(0)
    for _ in range(10):
        matrix = generate_matrix(rng, 6, missing_count=2, off_scale=13)
        pairs = [pair for pair in combinations(range(6), 2) if not np.isnan(matrix[pair])]
        design = np.array([np.eye(6)[i] - np.eye(6)[j] for i, j in pairs])
        logs = np.log([matrix[pair] for pair in pairs])
        fits = np.array([np.linalg.lstsq(np.delete(design, k, 0), np.delete(logs, k))[0] for k in range(13)])
        squared_residuals = (fits @ design.T - logs) ** 2
        k = (squared_residuals.sum(axis=1) - squared_residuals.diagonal()).argmin()
        worst = worst_answers(matrix, list("012345"))[0]
        assert (int(worst.a), int(worst.b)) == pairs[k]
        assert worst.suggested == pytest.approx(np.exp(design[k] @ fits[k]))


def test_worst_answers_find_only_planted_errors():
    weights = np.random.default_rng(1).uniform(1, 3, 200)
    matrix = weights[:, None] / weights
    for (i, j), error in {(3, 70): 900, (3, 9): 200, (120, 199): 1 / 50}.items():
        matrix[i, j] *= error
        matrix[j, i] /= error
    worst = worst_answers(matrix, list(map(str, range(200))), count=5, max_cr=0)
    assert [(judgment.a, judgment.b) for judgment in worst] == [("3", "70"), ("3", "9"), ("120", "199")]


def test_worst_answers_with_three_items_are_tied():
    assert [judgment.tied for judgment in worst_answers(build_judgments(AB=3, BC=2, AC=1 / 2))] == [True] * 3


def test_worst_answers_with_stack_raises_error():
    with pytest.raises(AhpError, match="one matrix"):
        worst_answers(np.array([HOUSE, HOUSE]))
