"""Items under several criteria, read as alternatives or as each criterion's classes. The surveys are invented."""

import io
from itertools import combinations

import pytest
from numpy.testing import assert_allclose

from ahpkit import AhpError, Model, ReadingQuestion, analyze, load_model, read, to_json_data
from ahpkit.formatting import format_percent
from ahpkit.io.models.yaml_writer import serialize_model
from ahpkit.report.builder import build_report
from ahpkit.study.class_inference import get_class_position

LEVELS = {"Medium": 2, "Low": 1, "High": 5}
BANDS = {"500-1000 m": 3, ">1000 m": 1, "<500 m": 6}
CRITERIA = {"Slope": 5, "Roads": 3, "Towns": 2}


def read_survey(item_weights, **options):
    rows = ["comparison,a,b,value"]
    for name, weights in {"Risk": CRITERIA, **dict(zip(CRITERIA, item_weights, strict=True))}.items():
        rows += [f"{name},{a},{b},{weights[a]}/{weights[b]}" for a, b in combinations(weights, 2)]
    return read(io.StringIO("\n".join(rows)), **options)


def test_same_ordinal_items_under_every_criterion_raise_question():
    with pytest.raises(ReadingQuestion) as raised:
        read_survey([LEVELS] * 3)
    assert raised.value.option == "shared_items"
    assert analyze(read_survey([LEVELS] * 3, shared_items="alternatives")).decision.winner == "High"
    analysis = analyze(read_survey([LEVELS] * 3, shared_items="classes"))
    assert build_report(analysis).summary.headline.startswith("Slope ranks first, with 50.0%")
    classes = to_json_data(analysis)["decision"]["classes"]["Roads"]
    assert list(classes) == ["Low", "Medium", "High"]
    assert_allclose(list(classes.values()), [1 / 8, 2 / 8, 5 / 8])


def test_bands_under_some_criteria_are_read_as_ordered_classes():
    study = read_survey([{"Forest": 4, "Town": 1}, BANDS, BANDS])
    assert "classes_inferred" in [note.code for note in study.source.notes]
    assert study.model.classes["Slope"] == ("Forest", "Town")
    assert load_model(io.StringIO(serialize_model(study))).model == study.model
    [table] = [table for table in build_report(analyze(study)).tables if table.name == "Classes"]
    assert table["class"][2:5] == ["<500 m", "500-1000 m", ">1000 m"]
    assert_allclose(table["global"], [0.4, 0.1, 0.18, 0.09, 0.03, 0.12, 0.06, 0.02])


def test_other_shared_names_are_alternatives_unless_declared_classes():
    routes = [{"Bus": 2, "Car": 1}] * 3
    assert analyze(read_survey(routes)).decision.alternatives == ("Bus", "Car")
    assert read_survey(routes, shared_items="classes").model.leaves == tuple(CRITERIA)
    with pytest.raises(AhpError, match="needs a hierarchy"):
        read(io.StringIO("a,b,value\nLow,High,3"), shared_items="classes")


@pytest.mark.parametrize(
    "names",
    [
        ["Very low", "low", "Moderate", "HIGH", "very_high"],
        ["Muy baja", "Baja", "Media", "Alta"],
        ["<0.2", "0.2-0.5", "0,5 – 0,75", "≥ 0.75"],
        ["-10 to 0 °C", "0 - 5°", "5%-15%", "500-1,000 m", "1,000-2,000 m", "2000+"],
    ],
)
def test_class_positions_order_words_and_bands(names):
    positions = list(map(get_class_position, names))
    assert positions == sorted(set(positions))


def test_headline_weight_of_a_shared_leaf_is_in_the_criteria_table():
    weights = {"g": [1, 1], "Roads": [3, 1], "Towns": [3, 2]}
    model = Model.hierarchy("g", {"Roads": ["near", "far"], "Towns": ["near", "far"]}, weights=weights)
    report = build_report(analyze(model.study()))
    [table] = [table for table in report.tables if table.name == "Criteria"]
    assert table["total"][1] == pytest.approx(0.675)
    assert format_percent(table["total"][1]) in report.summary.headline
    assert "'classes'" in report.summary.warnings[0]
