"""``result[name]``, and the matrix inputs of `analyze`."""

import numpy as np
import pytest

import ahpkit
from ahpkit import AhpError

MATRIX = [[1, 2, 4], [1 / 2, 1, 2], [1 / 4, 1 / 2, 1]]
ITEMS = ["Cost", "Time", "Risk"]
JUDGMENTS = {("Cost", "Time"): 2, ("Risk", "Time"): 1 / 2}


@pytest.mark.parametrize(
    "compute", [ahpkit.priorities, ahpkit.analyze, ahpkit.complete, ahpkit.aggregate, ahpkit.repair]
)
def test_result_gives_weight_by_item_name(compute):
    result = compute(JUDGMENTS)
    assert [result[item] for item in ITEMS] == pytest.approx([4 / 7, 2 / 7, 1 / 7])
    assert type(result["Cost"]) is float
    assert "Cost" in result
    assert "Price" not in result


def test_stack_gives_an_array_of_weights():
    result = ahpkit.priorities([MATRIX, np.transpose(MATRIX)], items=ITEMS)
    assert result["Cost"] == pytest.approx([4 / 7, 1 / 7])


def test_repair_of_a_stack_is_iterable():
    assert [repair.matrix.shape for repair in ahpkit.repair([MATRIX, MATRIX])] == [(3, 3)] * 2


def test_unknown_item_raises_with_a_suggestion():
    with pytest.raises(AhpError, match="Did you mean 'Cost'"):
        ahpkit.priorities(JUDGMENTS)["Cots"]


def test_decision_gives_scores_and_global_weights(examples):
    analysis = ahpkit.analyze(examples / "laptop.yaml", intervals=False)
    decision = analysis.decision
    assert decision["Aero"] == decision.scores.max()
    assert decision["Screen"] == pytest.approx(decision["Quality"] * analysis["Quality"]["Screen"])


@pytest.mark.parametrize(
    "source", [MATRIX, np.array(MATRIX), [MATRIX] * 3, [["1", "2", "4"], ["", "1", "2"], ["", "", "1"]]]
)
def test_analyze_accepts_unlabelled_matrices(source):
    assert ahpkit.analyze(source)["item 1"] == pytest.approx(4 / 7)
    assert ahpkit.analyze(source, items=ITEMS)["Cost"] == pytest.approx(4 / 7)


def test_analyze_treats_a_list_of_matrices_as_respondents():
    analysis = ahpkit.analyze([{("Cost", "Time"): ratio} for ratio in (2, 8)], aggregate="judgments")
    assert (len(analysis.study.respondents), analysis["Cost"]) == (2, pytest.approx(0.8))
