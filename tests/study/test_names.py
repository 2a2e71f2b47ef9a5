import pytest

from ahpkit import AhpError, Model, analyze, read
from ahpkit.io.models import read_model_file, serialize_model
from ahpkit.study.hierarchy_inference import infer_model
from ahpkit.study.names import NameIndex, normalize_name, require_distinct_names


@pytest.mark.parametrize("name", ["running cost", "Running  Cost.", "RUNNINGCOST", "Ｒunning\xa0cost"])
def test_normalize_name_ignores_case_spacing_and_final_full_stop(name):
    assert normalize_name(name) == "runningcost"


@pytest.mark.parametrize(("first", "second"), [("a", "A"), ("a_b", "ab"), ("C_1", "C1"), ("C1_1", "C11")])
def test_normalize_name_distinguishes_codes_but_name_index_matches_them(first, second):
    assert normalize_name(first) != normalize_name(second)
    assert NameIndex([first]).find(second) == first


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Misc", "Misc"), ("misc", "Misc"), ("MISC.", "Misc."), ("cost", "cost"), ("COST", None)],
)
def test_name_index_with_equal_keys_prefers_closest_spelling(name, expected):
    assert NameIndex(["Misc", "Misc.", "Cost", "cost"]).find(name) == expected


def test_require_distinct_names_rejects_equal_keys_after_preprocessing():
    require_distinct_names(["a", "A", "Cost", "'cost"])
    with pytest.raises(AhpError, match="'Cost' and \"'cost\" differ only"):
        require_distinct_names(["Cost", "'cost"], lambda name: name.lstrip("'"))


def test_model_file_keeps_names_that_differ_by_final_full_stop():
    text = "format: 1\ngoal: g\ncriteria: [Misc, Misc.]\njudgments: {g: {J: [[misc, misc., 3]], J.: [[Misc, Misc., 3]]}}"
    study = read_model_file("model.yaml", text.encode())
    assert study.respondents == ("J", "J.")
    assert analyze(study).decision.global_weights == pytest.approx([0.75, 0.25])


def test_infer_model_keeps_siblings_with_equal_keys():
    model, _ = infer_model({"g": ["Misc", "Misc."], "Misc": ["x", "y"]})
    assert model == Model.hierarchy("g", {"Misc": ["x", "y"], "Misc.": None})


def test_name_index_with_extra_full_stop_finds_no_match():
    assert NameIndex(["No"]).find("No.") is None
    assert NameIndex(["No."]).find("No") is None


@pytest.mark.parametrize(("first", "second"), [("a_b", "ab"), ("C_1", "C1"), ("ann_a", "anna")])
def test_read_long_table_keeps_names_that_differ_by_underscore(tmp_path, first, second):
    rows = [f"{id_},{item},Cost,3" for id_ in (first, second) for item in (first, second)]
    path = tmp_path / "judgments.csv"
    path.write_text("\n".join(["respondent,a,b,value", *rows]))
    study = read(path)
    assert list(study.respondents) == [first, second]
    assert set(study.comparisons[0].items) == {first, second, "Cost"}


@pytest.mark.parametrize(("first", "second"), [("a_b", "ab"), ("C_1", "C1"), ("No.", "No")])
def test_model_file_round_trip_keeps_similar_names(first, second):
    model = Model.hierarchy("g", [first, second], [first, second])
    judgments = {name: [{(first, second): 3}] * 2 for name in ("g", first, second)}
    text = serialize_model(model.study(judgments, respondents=[first, second]))
    study = read_model_file("model.yaml", text.encode())
    assert (study.model, study.respondents) == (model, (first, second))
    assert analyze(study).decision.scores == pytest.approx([0.75, 0.25])
