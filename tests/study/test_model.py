import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ahpkit import AhpError, Model, Rating, analyze
from ahpkit.study.hierarchy_inference import infer_model

TRIP = Model.hierarchy("Trip", ["Cost", "Time", "Risk"])


def test_from_outline_accepts_tabs_bullets_and_goal_line():
    model = Model.from_outline(
        "Laptop\r\n\t- Cost\r\n\r\n\t- Quality\r\n\t\t* Screen\r\n\t\t* Battery", ["A", "B"]
    )
    assert model == Model.hierarchy("Laptop", ["Cost", {"Quality": ["Screen", "Battery"]}], ["A", "B"])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Model.from_outline("A\n    B\n  C"), "Line 3: 'C' lines up with nothing"),
        (lambda: Model.from_outline(""), "no criteria and no alternatives"),
        (lambda: Model.hierarchy("g", ["A", "A"]), "listed twice"),
        (lambda: Model.hierarchy("g", {"A": {"B": ["g", "C"]}}), "is its own ancestor"),
        (lambda: Model.hierarchy("g", {"A": {"C": ["x", "y"]}, "B": {"C": ["x", "z"]}}), "appears twice"),
        (lambda: Model("g", {"g": ("Cost", "Time"), "Cots": ("a", "b")}), "Did you mean 'Cost'"),
        (lambda: Model.hierarchy("g", ["A", "B"], "XY"), "list of names"),
        (lambda: Model.hierarchy("g", ["A", "B"], weights={"g": {"A": 1}}), "no value for 'B'"),
        (lambda: Model.hierarchy("g", ["A", "B"], weights={"g": [1, -1]}), "0 or more"),
        (lambda: Model.hierarchy("g", ["A"], ["x", "y"], measures={"A": [1, 2]}), "Measure"),
        (lambda: Model.hierarchy("g", ["A"], ["x"], ratings={"A": ["good"]}), "Rating"),
        (
            lambda: Model.hierarchy(
                "g", ["A"], ["x"], scales={"s": ["good"]}, ratings={"A": Rating("s", ["god"])}
            ),
            "mean 'good'",
        ),
        (lambda: Model.hierarchy("g", ["A"], list(map(str, range(201)))), "limit is 200"),
        (lambda: Model.network("g", {"C": ["Cost", "Time"]}, {"Cost": ["Tiem"]}), "Did you mean 'Time'"),
        (lambda: TRIP.study({"Trap": np.ones((3, 3))}), "Did you mean 'Trip'"),
        (
            lambda: TRIP.study({"Trip": {("Cost", "Time"): 2, ("Cost", "Risk"): -1, ("Time", "Risk"): 1}}),
            "positive",
        ),
        (lambda: TRIP.study({"Trip": np.full((3, 3), 2.0)}), "In the judgments for 'Trip'"),
        (lambda: TRIP.study({"Trip": np.ones((4, 3, 3))}, respondents=["Ana"]), "matrices for 4"),
    ],
)
def test_invalid_model_or_judgments_raise_specific_error(build, message):
    with pytest.raises(AhpError, match=message):
        build()


MATRIX = np.array([[1, 2, 4], [1 / 2, 1, 2], [1 / 4, 1 / 2, 1]])
NAMES = ["Cost", "Time", "Risk"]


@pytest.mark.parametrize(
    "judgments",
    [
        MATRIX,
        MATRIX.tolist(),
        np.where(MATRIX >= 1, MATRIX, np.nan),
        pd.DataFrame(MATRIX, NAMES, NAMES).iloc[::-1],
        {("Risk", "Time"): 0.5, ("Cost", "Risk"): 4, ("Cost", "Time"): 2},
        {("risk", "time"): "1/2", ("cost", "risk"): 4},
    ],
)
def test_study_gives_same_weights_for_every_judgment_format(judgments):
    assert_allclose(analyze(TRIP.study({"trip": judgments})).decision.global_weights, np.array([4, 2, 1]) / 7)


def test_infer_model_does_not_take_subcriteria_for_alternatives():
    model, _ = infer_model({"criteria": ["A", "B"], "A": ["a1", "a2", "Other"], "B": ["b1", "b2", "Other"]})
    assert model.alternatives == () and len(model.rows) == 8


@pytest.mark.parametrize(
    ("comparisons", "note"),
    [
        (
            {"g": ["Social", "Green"], "Green": ["a", "b"], "Soical": ["c", "d"]},
            "'Soical' is named after no item.*Did you mean 'Social'",
        ),
        (
            {"Soical": ["c", "d"], "g": ["Social", "Green"]},
            "'Soical' is named after no item.*Did you mean 'Social'",
        ),
        ({"g": ["A", "B", "C"], "A": ["x", "y"], "B": ["x", "y"]}, "not for 'C'"),
        ({"g": ["A", "B"], "A": ["Bus", "Car", "Tram"], "B": ["Bus", "Car", "Trma"]}, "Did you mean 'Tram'"),
        ({"g": ["A", "B"], "A": ["Bus", "Train"], "B": ["Bus", "Trian"]}, "Did you mean 'Train'"),
        ({"A": ["B", "c"], "B": ["A", "d"]}, "circle"),
        ({"one": ["x", "y"], "two": ["x", "y"]}, "No comparison is named after"),
    ],
)
def test_infer_model_with_mismatched_names_returns_note(comparisons, note):
    model, notes = infer_model(comparisons)
    assert model is None
    assert re.search(note, notes[0])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Model.hierarchy("g", ["c", ["d", "e"]]), "no parent of its own"),
        (lambda: Model.hierarchy("g", {"c", "d"}), "list or a dict"),
        (lambda: Model.hierarchy("g", {"c": 0.5, "d": 0.5}), "belong in weights"),
        (lambda: Model.hierarchy("g", ["c"], {"X", "Y"}), "fixed order"),
        (lambda: Model.hierarchy("g", ["c", "d"], weights={"g": "12"}), "a value for each"),
        (lambda: Model.hierarchy("g", ["c", "d"]).study(np.ones((2, 2))), "by comparison name"),
    ],
)
def test_hierarchy_with_wrong_container_type_is_rejected(build, message):
    with pytest.raises(AhpError, match=message):
        build()
