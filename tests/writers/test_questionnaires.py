"""Each questionnaire is filled in from the choices in its file, and read back with the default options."""

import csv
import html
import json
import re
from collections import Counter

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ahpkit
from ahpkit.io.writers.questionnaires import write_questionnaire
from ahpkit.survey.questionnaire import Questionnaire
from tests.writers.studies import (
    EDGE_CASE_NAMES,
    GRADES,
    ORDINARY_NAMES,
    count_judgments,
    limit_examples,
    list_judgments,
)

pytest_plugins = ["tests.browser"]

TRIP = ahpkit.Model.hierarchy("Trip", ["Cost", "Time", "Risk"])
SYSTEM_COLUMNS = {
    "StartDate": ("Start Date", "2026-03-01 09:15:02"),
    "EndDate": ("End Date", "2026-03-01 09:21:40"),
    "Status": ("Response Type", "IP Address", "0"),
    "IPAddress": ("IP Address", "192.0.2.7"),
    "Progress": ("Progress", "100"),
    "Duration (in seconds)": ("Duration (in seconds)", "398"),
    "Finished": ("Finished", "True", "1"),
    "RecordedDate": ("Recorded Date", "2026-03-01 09:21:41"),
    "ResponseId": ("Response ID", None),
    "RecipientLastName": ("Recipient Last Name", "Lopez"),
    "RecipientFirstName": ("Recipient First Name", "Ana"),
    "RecipientEmail": ("Recipient Email", "ana@example.org"),
    "ExternalReference": ("External Data Reference", ""),
    "LocationLatitude": ("Location Latitude", "52.37403"),
    "LocationLongitude": ("Location Longitude", "4.88969"),
    "DistributionChannel": ("Distribution Channel", "anonymous"),
    "UserLanguage": ("User Language", "EN"),
}


def generate_model(rng, names):
    goal, *other_names = (names[index] for index in rng.permutation(len(names)))
    criteria, alternatives = other_names[: rng.integers(2, 5)], other_names[-rng.integers(2, 4) :]
    return ahpkit.Model.hierarchy(goal, criteria, alternatives if rng.random() < 0.7 else [])


def list_grade_labels(cell):
    """Return the entries of the drop-down list of `cell`, by their leading number."""
    [rule] = (rule for rule in cell.parent.data_validations.dataValidation if cell.coordinate in rule.sqref)
    [source_cells] = cell.parent[rule.formula1.replace("$", "")]
    return {int(source.value[0]): source.value for source in source_cells}


def fill_workbook(blank_path, path, get_ratio):
    """Select from each row's drop-down lists. `get_ratio(comparison, a, b)` returns a ratio, or None to skip."""
    workbook = openpyxl.load_workbook(blank_path)
    sheet, judgments = workbook.active, []
    choice_list = sheet.data_validations.dataValidation[0]
    [rows] = choice_list.sqref.ranges
    for row_number in range(rows.min_row, rows.max_row + 1):
        choice = sheet.cell(row_number, rows.min_col)
        [source_cells] = sheet[re.sub(r"\d+", str(choice.row), choice_list.formula1.replace("$", ""))]
        first, second, equal = (cell.value for cell in source_cells)
        pair = [re.sub("^''", "'", text) for text in (sheet.cell(choice.row, 2).value, first, second)]
        if (ratio := get_ratio(*pair)) is not None:
            choice.value = first if ratio > 1 else second if ratio < 1 else equal
            choice.offset(0, 1).value = list_grade_labels(choice.offset(0, 1)).get(
                round(max(ratio, 1 / ratio))
            )
            judgments.append((path.stem, *pair, ratio))
    for row in sheet.rows:
        for cell in row:
            if cell.data_type == "f":  # A spreadsheet stores input to a text-format cell as text.
                assert cell.number_format == "@"
                cell.data_type = "s"
    workbook.save(path)
    return judgments


def render_markup(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def parse_qualtrics_questions(path):
    """Return each question's tag, text and (code, label) choices, as Qualtrics would display them."""
    text = path.read_text(encoding="utf-8")
    assert text.startswith("[[AdvancedFormat]]\n")
    assert "${" not in text
    tags = r"AdvancedFormat|Block:[\w ]+|Question:(?:DB|MC:SingleAnswer:Vertical)|ID:\w+|AdvancedChoices|Choice:\d+|PageBreak"
    assert all(re.fullmatch(rf"\[\[(?:{tags})\]\]", line) for line in text.splitlines() if "[" in line)
    matches = re.findall(r"\[\[ID:(\w+)\]\]\n(.*)\n\[\[AdvancedChoices\]\]\n((?:.+\n)+)", text)
    return [
        (
            tag,
            render_markup(question),
            [(code, render_markup(label)) for code, label in re.findall(r"Choice:(\d+)\]\]\n(.*)", choices)],
        )
        for tag, question, choices in matches
    ]


def write_export(path, questions, responses, *, numeric, skipped=""):
    """Write a Qualtrics export. Each of `responses` has a choice index, or None, for each question."""
    rows = [
        [*SYSTEM_COLUMNS, "Q9", *(tag for tag, _, _ in questions)],
        [*(column[0] for column in SYSTEM_COLUMNS.values()), "Sector", *(text for _, text, _ in questions)],
    ]
    rows.append([json.dumps({"ImportId": f"QID{index}"}, separators=",:") for index in range(len(rows[0]))])
    for number, response in enumerate(responses):
        system_cells = [column[-1 if numeric else 1] for column in SYSTEM_COLUMNS.values()]
        cells = [
            skipped if index is None else choices[index][0 if numeric else 1]
            for (_, _, choices), index in zip(questions, response, strict=True)
        ]
        rows.append(
            [*(f"R_{number}xYz" if cell is None else cell for cell in system_cells), "Public", *cells]
        )
    encoding, delimiter = ("utf-16", "\t") if path.suffix == ".tsv" else ("utf-8", ",")
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


@limit_examples(25)
@given(
    seed=st.integers(0, 2**32),
    names=st.sampled_from([ORDINARY_NAMES, EDGE_CASE_NAMES]),
    respondent_count=st.integers(1, 3),
)
def test_filled_workbooks_round_trip(tmp_path_factory, seed, names, respondent_count):
    rng, directory = np.random.default_rng(seed), tmp_path_factory.mktemp("books")
    # openpyxl does not decode the workbook format's escapes.
    model = generate_model(rng, [name for name in names if name != "_x0041_"])
    write_questionnaire(Questionnaire.of(model, short=rng.random() < 0.3), [directory / "blank.xlsx"])
    paths, expected = [directory / f"p{index}.xlsx" for index in range(respondent_count)], []
    for path in paths:
        skips = iter([0, *(rng.random(100) < rng.choice([0, 0.7]))])
        expected += fill_workbook(
            directory / "blank.xlsx",
            path,
            lambda *_, skips=skips: None if next(skips) else GRADES[rng.integers(17)],
        )
    study = ahpkit.read(paths)
    assert count_judgments(list_judgments(study)) == count_judgments(
        row if respondent_count > 1 else ("1", *row[1:]) for row in expected
    )
    for comparison in model.comparisons:
        if any(row[1] == comparison.name for row in expected):
            assert set(study[comparison.name].items) == set(comparison.items)


@limit_examples(30)
@given(
    seed=st.integers(0, 2**32),
    names=st.sampled_from([ORDINARY_NAMES, EDGE_CASE_NAMES]),
    numeric=st.booleans(),
    name=st.sampled_from(["export.csv", "export.tsv"]),
    skipped=st.sampled_from(["", "-99"]),
)
def test_qualtrics_export_round_trips(tmp_path_factory, seed, names, numeric, name, skipped):
    rng, directory = np.random.default_rng(seed), tmp_path_factory.mktemp("qualtrics")
    questionnaire = Questionnaire.of(
        generate_model(rng, names), scale=(scale := str(rng.choice(["saaty", "saaty9"])))
    )
    write_questionnaire(questionnaire, [directory / "survey.txt"])
    questions = parse_qualtrics_questions(directory / "survey.txt")
    pairs = [
        (comparison.name, comparison.items[i], comparison.items[j])
        for comparison, index_pairs in zip(questionnaire.comparisons, questionnaire.pairs, strict=True)
        for i, j in index_pairs
    ]
    grades = list(range(9, 1, -1 if scale == "saaty" else -2))
    ratios = [*grades, 1, *(1 / grade for grade in reversed(grades))]
    responses = [
        [None if index and rng.random() < 0.3 else rng.integers(len(ratios)) for index in range(len(pairs))]
        for _ in range(rng.integers(1, 6))
    ]
    study = ahpkit.read(
        write_export(
            directory / name, questions, [*responses, [None] * len(pairs)], numeric=numeric, skipped=skipped
        )
    )
    expected = [
        (f"R_{number}xYz", *pair, ratios[index])
        for number, response in enumerate(responses)
        for pair, index in zip(pairs, response, strict=True)
        if index is not None
    ]
    assert count_judgments(list_judgments(study)) == count_judgments(expected)
    assert list(study.attributes) == ["Sector"]


@pytest.fixture
def trip_questions(tmp_path):
    write_questionnaire(Questionnaire.of(TRIP), [tmp_path / "survey.txt"])
    return parse_qualtrics_questions(tmp_path / "survey.txt")


def test_qualtrics_label_matches_ratio_of_its_code(tmp_path, trip_questions):
    tag, text, choices = trip_questions[0]
    assert (tag, text) == ("ahp_1_1_2", "With respect to “Trip”: Which is more important? “Cost” or “Time”")
    assert choices[12] == ("205", "Time is strongly more important (5)")
    study = ahpkit.read(write_export(tmp_path / "e.csv", trip_questions, [[12, None, None]], numeric=True))
    assert list_judgments(study) == [("R_0xYz", "Trip", "Cost", "Time", 1 / 5)]


def test_qualtrics_export_with_position_codes_requires_codes_option(tmp_path, trip_questions):
    recoded = [(tag, text, [(str(index), "") for index in range(1, 18)]) for tag, text, _ in trip_questions]
    path = write_export(tmp_path / "e.csv", recoded, [[2, 8, 12]], numeric=True)
    with pytest.raises(ahpkit.AhpError, match=r"cell S4: found '3'.*choice labels"):
        ahpkit.read(path)
    assert [row[4] for row in list_judgments(ahpkit.read(path, codes="1-17"))] == [7, 1, 1 / 5]


def test_translated_qualtrics_export_is_read_unless_items_are_reordered(tmp_path, trip_questions):
    translated = [
        (tag, text.replace("Which is more important", "was zählt mehr"), choices)
        for tag, text, choices in trip_questions
    ]
    assert (
        ahpkit.read(write_export(tmp_path / "e.csv", translated, [[2, 8, 12]], numeric=True)).judgment_count
        == 3
    )
    translated[0] = (translated[0][0], "“Trip”: “Time” oder “Cost”?", translated[0][2])
    with pytest.raises(ahpkit.AhpError, match="does not name its items"):
        ahpkit.read(write_export(tmp_path / "e.csv", translated, [[2, 8, 12]], numeric=True))


@pytest.fixture
def blank_path(tmp_path):
    write_questionnaire(Questionnaire.of(TRIP), [tmp_path / "blank.xlsx"])
    return tmp_path / "blank.xlsx"


def copy_with_cells(blank_path, name, **cells):
    workbook = openpyxl.load_workbook(blank_path)
    for address, value in cells.items():
        workbook.active[address] = value
    workbook.save(blank_path.with_name(name))
    return blank_path.with_name(name)


def test_workbook_with_manual_input_is_read_and_incomplete_rows_are_noted(blank_path):
    study = ahpkit.read(copy_with_cells(blank_path, "a.xlsx", G6="time ", H6=3, G7="Cost", H8=1))
    assert [row[2:] for row in list_judgments(study)] == [("Cost", "Time", 1 / 3), ("Time", "Risk", 1)]
    assert [note.location[-7:] for note in study.source.notes] == ["cell G7"]


def test_workbook_without_key_row_as_in_first_release_is_read(blank_path):
    cells = dict.fromkeys([f"{letter}4" for letter in "ABCDEFGHIJKLMNOP"] + ["F5"])
    path = copy_with_cells(blank_path, "a.xlsx", **cells, G6="Time", H6="5 strongly more", G7="Equal")
    assert [row[2:] for row in list_judgments(ahpkit.read(path))] == [
        ("Cost", "Time", 1 / 5),
        ("Cost", "Risk", 1),
    ]


def test_blank_workbook_raises_alone_and_is_noted_among_filled_ones(blank_path):
    with pytest.raises(ahpkit.AhpError, match="no answers"):
        ahpkit.read(blank_path)
    study = ahpkit.read(
        blank_path,
        copy_with_cells(blank_path, "ana.xlsx", G6="Equal"),
        copy_with_cells(blank_path, "ben.xlsx", G8="Risk", H8=9),
    )
    assert [(row[0], row[4]) for row in list_judgments(study)] == [("ana", 1), ("ben", 1 / 9)]
    assert any("blank.xlsx" in note.location for note in study.source.notes)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"G6": "Risk", "H6": 3}, "cell G6"),
        ({"G6": "Cost", "H6": "lots"}, "cell H6"),
        ({"D6": None, "G6": "Time", "H6": 3}, "row 6"),
    ],
)
def test_workbook_with_invalid_response_raises_with_location(blank_path, cells, expected):
    with pytest.raises(ahpkit.AhpError, match=expected):
        ahpkit.read(copy_with_cells(blank_path, "a.xlsx", **cells))


def test_new_from_outline_writes_workbook_that_yields_scores(cli, tmp_path):
    (outline := tmp_path / "outline.txt").write_text("Laptop\n  Cost\n  Quality\n    Screen\n    Battery\n")
    run = cli("new", outline, "--alternatives", "Aero", "Brick", "--output", tmp_path / "new.xlsx")
    assert "5 pairs in 5 comparisons" in run.out
    ratios = {"Laptop": 3, "Quality": 1, "Cost": 1 / 4, "Screen": 4, "Battery": 1}
    fill_workbook(tmp_path / "new.xlsx", tmp_path / "new.xlsx", lambda name, *_: ratios[name])
    scores = cli("analyze", tmp_path / "new.xlsx", "--json").json["alternatives"]
    assert scores["Aero"]["score"] == pytest.approx(0.75 * 0.2 + 0.125 * 0.8 + 0.125 * 0.5)


def test_new_from_model_with_measures_is_analysed_with_model_file(cli, tmp_path):
    measure = ahpkit.Measure({"Aero": 1, "Brick": 3}, better="more")
    model = ahpkit.Model.hierarchy(
        "Laptop", ["Battery", "Looks"], ["Aero", "Brick"], measures={"Battery": measure}
    )
    ahpkit.save_model(model.study(), source := tmp_path / "laptop.yaml")
    run = cli("new", source, "--output", path := tmp_path / "new.xlsx")
    assert "laptop.yaml" in "".join(run.out.split())
    fill_workbook(path, path, lambda *_: 4)
    scores = cli("analyze", path, source, "--json").json["alternatives"]
    assert scores["Aero"]["score"] == pytest.approx(0.8 * 0.25 + 0.2 * 0.8)


@pytest.mark.parametrize(("options", "pair_count"), [((), 190), (("--short",), 40), (("--per-item", 3), 30)])
def test_new_model_file_has_blank_for_each_pair(cli, tmp_path, options, pair_count):
    run = cli(
        "new", *(f"Item {index}" for index in range(20)), "--output", path := tmp_path / "new.yaml", *options
    )
    assert ("With --short it is 40" in run.out) == (not options)
    path.write_text(path.read_text().replace(", _]", ", 1]"))
    study = ahpkit.read(path)
    assert Counter(Counter(item for row in list_judgments(study) for item in row[2:4]).values()) == {
        pair_count // 10: 20
    }
    assert list(cli("analyze", path, "--json").json["comparisons"][0]["weights"].values()) == pytest.approx(
        [0.05] * 20
    )


def test_questionnaire_command_writes_all_files_or_none(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("questionnaire", "Cost, Time, Risk", "--output", "survey-v1.2").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        f"survey-v1.2.{suffix}" for suffix in ("html", "txt", "xlsx")
    ]
    (tmp_path / "questionnaire.txt").write_text("answers")
    run = cli("questionnaire", "Cost", "Time")
    assert (run.status, "may hold answers" in run.err) == (2, True)
    assert [path.read_text() for path in tmp_path.glob("questionnaire*")] == ["answers"]
    assert cli("new", "Cost", "Time", "--output", "questionnaire.xlsx").status == 0
    assert cli("new", "Cost", "Time", "--output", "questionnaire.xlsx").status == 2


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), "Name the items"),
        (("Cost",), "at least two"),
        (("missing.txt",), "There is no file"),
        (("Cost", "Cost"), "Cost"),
        (("Cost", "cost"), "cost"),
        (("Cost,", "Time"), "ends in a comma"),
        (("Cost", "Time", "--per-item", 1), "at least 2"),
        (("Cost", "Time", "--output", "x.csv"), ".xlsx"),
        (("Cost", "Time", "--output", "no/x.xlsx"), "Cannot write"),
        ((*map(str, range(201)),), "200"),
    ],
)
@pytest.mark.parametrize("command", ["new", "questionnaire"])
def test_questionnaire_commands_with_invalid_input_write_nothing(
    cli, tmp_path, monkeypatch, command, arguments, expected
):
    monkeypatch.chdir(tmp_path)
    run = cli(command, *arguments)
    assert (run.status, list(tmp_path.iterdir())) == (2, [])
    assert expected in run.err


def test_form_escapes_names_and_fits_printed_page(tmp_path, new_tab):
    names = ["<img src=x>", "{{ 7 * 7 }}", "التكلفة", "W" * 80]
    write_questionnaire(
        Questionnaire.of(ahpkit.Model.hierarchy("</title><i>", names)), [tmp_path / "form.html"]
    )
    tab = new_tab(viewport={"width": 688, "height": 1000})  # A4 without its margins.
    tab.page.emulate_media(media="print")
    tab.page.goto((tmp_path / "form.html").as_uri())
    rows = tab.page.locator("section:not(.example) tbody tr")
    assert tab.page.title() == "</title><i>"
    assert rows.locator(".number").all_inner_texts() == list("123456")
    assert rows.first.locator("th").all_inner_texts() == names[:2]
    assert rows.first.get_by_role("radio").count() == 17
    assert rows.first.get_by_role("radio").nth(16).get_attribute("aria-label") == f"{names[1]}, 9"
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 688
    assert not tab.errors
    assert all(request.startswith("file:") for request in tab.requests)
