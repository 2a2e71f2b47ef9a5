"""Reports hide titles that may be names, and label each respondent as every other output does."""

import csv
import json
import subprocess
import sys
from dataclasses import replace
from zipfile import ZipFile

import pytest

import ahpkit
from ahpkit.messages import Message, join_messages
from ahpkit.report.anonymity import hide_titles
from tests.io.reading import build_text_file, build_workbook
from tests.report.studies import generate_survey

NAMES = [
    ("Expert 1 - Ana Lopez", "Expert 2 - Ben Maier"),
    ("ana lopez", "ben maier"),
    ("zoltan", "yusuf"),
    ("张伟", "王芳"),
]
PAIRS = "Cost vs Time,Cost vs Risk,Time vs Risk"


def build_matrix(corner="", items=("Cost", "Time", "Risk")):
    a, b, c = items
    return f"{corner},{a},{b},{c}\n{a},1,3,5\n{b},1/3,1,2\n{c},1/5,1/2,1\n"


def build_stack(titles):
    matrices = (build_matrix().replace("5", str(grade)) for grade in range(5, 5 + len(titles)))
    return "\n".join(f"{title}\n{matrix}" for title, matrix in zip(titles, matrices, strict=True))


def collect_outputs(analysis, directory, *, show_ids=False, figures=False):
    """Return the text and the name of every file that is written for sharing."""
    for suffix in ("html", "xlsx", "md", "tex", "csv"):
        ahpkit.write_report(analysis, directory / f"report.{suffix}", show_ids=show_ids)
    ahpkit.write_tables(analysis, directory, show_ids=show_ids)
    if figures:
        ahpkit.write_figures(analysis, directory)
    with ZipFile(directory / "report.xlsx") as archive:
        contents = [archive.read(name) for name in archive.namelist()]
    contents += [
        path.name.encode() + path.read_bytes() for path in directory.iterdir() if path.suffix != ".xlsx"
    ]
    return b"\n".join(contents).decode().casefold()


def read_respondent_column(directory):
    with (directory / "respondents.csv").open(encoding="utf-8-sig") as file:
        return [row["Respondent"] for row in csv.DictReader(file)]


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("layout", ["stack", "corners", "single corner", "single title"])
def test_reports_hide_titles_that_may_be_names(layout, names, tmp_path):
    text = {
        "stack": build_stack(names),
        "corners": "\n".join(map(build_matrix, names)),
        "single corner": build_matrix(names[0]),
        "single title": build_stack(names[:1]),
    }[layout]
    analysis = ahpkit.analyze(build_text_file(text, f"{names[0]}.csv"))
    output = collect_outputs(analysis, tmp_path, figures=layout == "stack")
    assert not [name for name in names if name.split()[-1].casefold() in output]


def test_reports_hide_titles_over_lists_of_pairs(tmp_path):
    text = "a,b,value\nzoltan,,\nCost,Time,3\nTime,Risk,2\nyusuf,,\nCost,Time,5\nTime,Risk,1/2"
    assert "zoltan" not in collect_outputs(ahpkit.analyze(build_text_file(text)), tmp_path)


def test_reports_hide_sheet_names_that_distinguish_duplicate_matrices(tmp_path):
    under_cost = build_matrix("Cost", "XYZ")
    source = build_workbook({"goal": build_matrix(), "zoltan": under_cost, "yusuf": under_cost})
    assert "zoltan" not in collect_outputs(ahpkit.analyze(source), tmp_path)


def test_reports_hide_full_name_over_the_goal_but_keep_parents(tmp_path):
    matrices = [
        build_matrix("Ana Lopez"),
        *(build_matrix(parent, "XYZ") for parent in ("Cost", "Time", "Risk")),
    ]
    output = collect_outputs(ahpkit.analyze(build_text_file("\n".join(matrices))), tmp_path)
    assert "lopez" not in output
    assert "weight,cost,x" in output
    assert "score," in output


def test_reports_hide_name_in_every_corner_of_a_hierarchy(tmp_path):
    under_parents = [f"{parent}\n{build_matrix('zoltan', 'XYZ')}" for parent in ("Cost", "Time", "Risk")]
    analysis = ahpkit.analyze(build_text_file("\n".join([build_matrix("zoltan"), *under_parents])))
    assert analysis.decision.alternatives == ("X", "Y", "Z")
    assert "zoltan" not in collect_outputs(analysis, tmp_path)


def test_reports_hide_title_that_a_model_replaces(tmp_path):
    model = build_text_file("format: 1\ngoal: Trip\ncriteria: [Cost, Time, Risk]\n", "model.yaml")
    assert "zoltan" not in collect_outputs(
        ahpkit.analyze(model, build_text_file(build_matrix("zoltan"))), tmp_path
    )


@pytest.mark.parametrize(
    ("options", "show_ids"),
    [({"pool": False}, False), ({"mapping": {"names": {"comfort": "comfort"}}}, False), ({}, True)],
)
def test_reports_show_titles_on_request(options, show_ids, tmp_path):
    analysis = ahpkit.analyze(build_text_file(build_stack(["comfort", "speed"])), **options)
    assert "comfort" in collect_outputs(analysis, tmp_path, show_ids=show_ids)


def test_hide_titles_replaces_titles_in_nested_and_joined_notes():
    study = ahpkit.read(build_text_file(build_stack(["zoltan", "yusuf"])))
    names = join_messages(
        (Message("name", t"{comparison.name!r}") for comparison in study.comparisons), " or "
    )
    study = replace(study, source=replace(study.source, notes=(Message("check", t"Check {names}."),)))
    note = hide_titles(ahpkit.analyze(study)).study.source.notes[0]
    assert (note.code, note) == ("check", "Check 'Matrix 1' or 'Matrix 2'.")


def test_reports_hide_labels_of_single_respondent_subgroups(tmp_path):
    teams = ["North"] * 4 + ["South"] * 2 + ["Zoltan", "Yusuf"]
    analysis = ahpkit.analyze(generate_survey(list("ABC"), 8, teams=teams), by="team")
    output = collect_outputs(analysis, tmp_path)
    assert "zoltan" not in output
    assert "yusuf" not in output
    assert "none for 'south', 'respondent 8', 'respondent 7'." in output


def test_json_gives_title_and_label():
    data = ahpkit.to_json_data(ahpkit.analyze(build_text_file(build_stack(["zoltan", "yusuf"]))))
    assert [(comparison["name"], comparison["label"]) for comparison in data["comparisons"]] == [
        ("zoltan", "Matrix 1"),
        ("yusuf", "Matrix 2"),
    ]


@pytest.mark.parametrize(
    ("header", "ids", "expected"),
    [
        ("id", ["51", "52", "53", "54"], ["51", "53", "54"]),
        ("id", ["r17", "r18", "r19", "r20"], ["r17", "r19", "r20"]),
        ("id", ["ENT01", "ENT02", "ENT03", "ENT04"], ["ENT01", "ENT03", "ENT04"]),
        ("respondent", ["3", "2", "1", "Ana"], ["3", "1", "#3"]),
        ("Expert", ["Ana", "Bea", "Cyd", "Dov"], ["1", "3", "4"]),
        ("Sector", ["Public", "Public", "Private", "Public"], ["1", "3", "4"]),
    ],
)
def test_labels_do_not_shift_after_a_row_without_judgments(header, ids, expected, tmp_path):
    rows = map(",".join, zip(ids, ["3,5,2", ",,", "2,4,2", "1/2,3,5"], strict=True))
    analysis = ahpkit.analyze(build_text_file("\n".join([f"{header},{PAIRS}", *rows])))
    ahpkit.write_tables(analysis, tmp_path)
    assert read_respondent_column(tmp_path) == expected
    assert [
        row["label"] for row in ahpkit.to_json_data(analysis)["comparisons"][0]["respondents"]
    ] == expected


def test_command_gives_label_and_hidden_id_and_accepts_by(tmp_path):
    path = tmp_path / "survey.csv"
    path.write_text(
        f"id,Supervisor,{PAIRS}\nR_8fk,Ana Lopez,3,5,2\nR_2xq,Ana Lopez,2,4,2\nR_7pm,Bo Berg,1/2,3,5"
    )
    command = [sys.executable, "-m", "ahpkit", "analyze", path, "--by", "Supervisor"]
    terminal = subprocess.check_output([*command, "--people", "--tables", tmp_path / "tables"], text=True)
    assert "2 (R_2xq)" in terminal
    assert read_respondent_column(tmp_path / "tables") == ["1", "2", "3"]
    respondent = json.loads(subprocess.check_output([*command, "--json"]))["comparisons"][0]["respondents"][1]
    assert (respondent["id"], respondent["label"]) == ("R_2xq", "2")
