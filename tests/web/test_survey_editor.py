import html
import json
import re

import pytest

from ahpkit.io.models import load_model
from ahpkit.web.list_text import parse_flat_list, parse_list
from tests.support.serving import TRIP_FORM, extract_text, make_ratio_function


def test_edit_of_wording_or_new_question_is_accepted_with_judgments(server):
    study = server.create_study()
    respondent = study.add_respondent()
    respondent.send_judgment(respondent.questions[0], 1)
    edit = {"title": "Our outing", "introduction": "Hello", "review": "yes", "background": "Town"}
    assert study.post("/edit", TRIP_FORM | edit).status_code == 303
    assert respondent.get_payload()["title"] == "Our outing"
    assert respondent.send_judgment(respondent.questions[1], 1).status_code == 200


def test_judgment_with_outdated_fingerprint_returns_409(server):
    study = server.create_study()
    respondent = study.add_respondent()
    study.post("/edit", TRIP_FORM | {"outline": "Risk\nComfort\nTime\nCost"})
    assert respondent.send_judgment(respondent.questions[0], 1).status_code == 409


def test_copy_has_same_questions_and_new_link(server):
    study = server.create_study()
    study.add_respondent().complete_survey(lambda *_: 1)
    copy = server.client.get(
        study.post("/copy").headers["location"], headers={"Authorization": f"Bearer {server.token}"}
    )
    assert "A trip (copy) Draft" in extract_text(copy) and study.link_token not in copy.text


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"goal": " "}, "Say what the goal is"),
        ({"outline": "Cost"}, "nothing to compare"),
        ({"outline": "Cost\n    Fuel\n    Tolls\n  Time"}, "Line 4"),
        ({"outline": "\n".join(f"c{index}" for index in range(70))}, "Choose the shortened set"),
        ({"outline": "Cost\n" + "x" * 201}, "Shorten it to 200"),
        ({"introduction": "x" * 5001}, "Shorten it to 5,000"),
        ({"background": "Value"}, "already has a column"),
        ({"outline": "Cost\nTime\ncost"}, "differ only in case"),
        ({"design": "adaptive", "pair_budget": "3"}, "Ask at least 4"),
        ({"design": "adaptive", "pair_budget": "many"}, "is a whole number"),
        ({"model": "format: 1\ngoal: Trip\ncriteria: [Co\u200bst, Time]"}, "invisible character"),
        ({"scale": "odd"}, "Unknown scale"),
    ],
)
def test_invalid_form_shows_error_and_keeps_input(server, fields, message):
    response = server.post("/new", TRIP_FORM | {"title": "Kept as typed"} | fields)
    assert response.status_code == 422 and message in extract_text(response)
    assert 'value="Kept as typed"' in response.text


@pytest.mark.parametrize("name", ["laptop.yaml", "commute.yaml"])
def test_study_from_model_file_asks_its_comparisons(server, examples, tmp_path, name):
    file = examples / name
    response = server.post("/new", files={"file": (name, file.read_bytes())})
    path = re.search(r"/studies/\d+", response.headers["location"])[0]
    model = load_model(file).model
    comparisons = server.get(f"{path}/preview.json").json()["topics"]
    assert [tuple(comparison["items"]) for comparison in comparisons] == [
        question.items for question in model.comparisons
    ]
    (tmp_path / name).write_bytes(server.get(f"{path}/model.yaml").content)
    exported_study = load_model(tmp_path / name)
    assert exported_study.model == model and exported_study.judgment_count == 0


def test_uploaded_model_cannot_reference_server_file(server, examples):
    model = (examples / "suppliers.yaml").read_text(encoding="utf-8")
    [table_name] = re.findall(r"[\w-]+\.csv", model)[-1:]
    response = server.post(
        "/new", files={"file": ("m.yaml", model.replace(table_name, str(examples / table_name)).encode())}
    )
    assert response.status_code == 422


def test_switch_to_single_respondent_with_personal_links_returns_409(server):
    study = server.create_study()
    study.create_links("Ana")
    assert study.post("/edit", TRIP_FORM | {"alone": "yes"}).status_code == 409


@pytest.mark.parametrize(
    "text",
    [
        "Cost\n  Fuel\n  Tolls\nTime",
        "Cost\n- Fuel\n- Tolls\nTime",
        "Cost\n-Fuel\n-Tolls\nTime",
        "- Cost\n\t* Fuel\n\t* Tolls\n- Time",
        "1. Cost\n1.1 Fuel\n1.2 Tolls\n2. Time",
        "1 Cost\n1.1. Fuel\n1.2. Tolls\n2 Time",
        "1) Cost\na) Fuel\nb) Tolls\n3) Time",
        "Cost\n1.Fuel\n2.Tolls\n\nTime",
        "1. Cost\n   1. Fuel\n   2. Tolls\n2. Time",
        "- Cost\n  Fuel\n  Tolls\nTime",
    ],
)
def test_list_styles_give_same_tree(text):
    assert parse_list(text) == [(0, "Cost"), (1, "Fuel"), (1, "Tolls"), (0, "Time")]


@pytest.mark.parametrize(
    "names",
    [
        ["1 room", "2 rooms"],
        ["1.5 km", "2.5 km"],
        ["J. Smith", "K. Lee"],
        ["1. FC Köln", "Ajax"],
        ["-5 °C", "-10 °C"],
        ["A lake", "B road"],
        ["1.", "2."],
    ],
    ids=str,
)
def test_names_that_resemble_markers_are_kept(names):
    assert parse_flat_list("\n".join(names)) == names


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"outline": "Cost\n Size\nTime"}, "'Size' is the only item under 'Cost'"),
        ({"outline": "Cost\nTime, Size, Risk"}, "If it is 3 names"),
        ({"alternatives": "Bus, Train"}, "If it is 2 names"),
        ({"outline": "Cost\n- Fuel\n- Other\nTime\n- Wait\n- Other"}, "'Other' is under 'Cost' and 'Time'"),
        ({"background": "Role\n- Nurse, Cook"}, "only choice"),
    ],
)
def test_probable_typing_error_needs_one_confirmation(server, fields, warning):
    assert warning in extract_text(server.post("/outline", TRIP_FORM | fields))
    response = server.post("/new", TRIP_FORM | fields)
    assert response.status_code == 422 and warning in extract_text(response)
    confirmed = list(map(html.unescape, re.findall(r'name="confirmed" value="(.*?)"', response.text)))
    study = server.create_study(**fields, confirmed=confirmed)
    assert study.post("/edit", TRIP_FORM | fields | {"title": "Another"}).status_code == 303


def test_repeated_submission_creates_one_study(server):
    first, repeated, changed = (server.create_study(nonce="n", title=title).path for title in "AAB")
    assert first == repeated != changed


def test_edit_from_outdated_form_needs_second_submission(server):
    study = server.create_study()

    def get_version(response):
        return {"version": re.search(r'name="version" value="(\w+)"', response.text)[1]}

    form = TRIP_FORM | get_version(study.get("/edit"))
    for _ in range(2):
        assert study.post("/edit", form | {"title": "First tab"}).status_code == 303
    response = study.post("/edit", form | {"title": "Second tab"})
    assert response.status_code == 409 and 'value="Second tab"' in response.text
    assert "First tab" in study.get().text
    assert study.post("/edit", form | {"title": "Second tab"} | get_version(response)).status_code == 303


def test_wording_reaches_respondents_and_returns_to_form(server):
    study = server.create_study(language="es", question_important="¿Qué urge más?", grade_3="un poco")
    payload = json.dumps(study.add_respondent().payload, ensure_ascii=False)
    assert "¿Qué urge más?" in payload and "un poco" in payload
    form = study.get("/edit").text
    assert 'value="es" selected' in form and 'name="grade_3" value="un poco"' in form


def build_grid_form(price=None, rows=None, **settings):
    columns = [
        {"name": "price", "use": "less"} | (price or {}),
        {"name": "Range", "use": "curve", "curve": "100: 0; 500: 1"},
        {"name": "Certified", "use": "constraint", "equals": "yes"},
    ]
    rows = rows or [
        ["Aero", "1.000,00 €", "200", "Yes"],
        ["Brick", "3.000,00 €", "400", "yes"],
        ["Cheap", "10 €", "500", "no"],
        [],
    ]
    return {
        "goal": "A van",
        "outline": "Price\nRange",
        "known_data": json.dumps({"columns": columns, "rows": rows} | settings),
    }


def test_known_data_scores_alternatives(server):
    study = server.create_study(**build_grid_form())
    study.add_respondent().complete_survey(make_ratio_function(Price=3, Range=1))
    # Price gives 1 and 1/3, and the curve 1/4 and 3/4. The weights 3/4 and 1/4 give totals of 13/16 and 7/16.
    assert "Aero ranks first, with 65.0%" in extract_text(study.get("/results"))
    assert "1.000,00" in study.get("/edit").text
    assert study.post("/edit", build_grid_form({"normalization": "min-max"})).status_code == 303
    assert study.get("/report.json").json()["alternatives"]["Aero"]["score"] == pytest.approx(13 / 16)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (build_grid_form({"use": ""}), "'Price': choose whether more or less is better"),
        (build_grid_form({"name": "Prize"}), "Did you mean 'Price'"),
        (build_grid_form({"name": ""}), "Column 1 of the known data has no heading"),
        (build_grid_form({"max": "5 €"}), "No alternative meets"),
        (build_grid_form({"use": "curve", "curve": "1 2"}), "write the curve as"),
        (
            build_grid_form(rows=[["A", "1,200", "1", "yes"], ["B", "800", "1", "yes"]]),
            "for 'A', '1,200' could be",
        ),
        (
            build_grid_form(rows=[["A", "", "200", "yes"], ["B", "8", "200", "yes"]]),
            "'Price' of 'A' is empty",
        ),
        (build_grid_form(rows=[["", "7"]]), "The row with '7' has no name"),
    ],
)
def test_invalid_known_data_is_named(server, fields, message):
    response = server.post("/new", fields)
    assert response.status_code == 422 and message in extract_text(response)
