import csv
import io
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ahpkit
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.io.writers import table_writers, tables
from ahpkit.io.writers.study_writer import serialize_long_table, write_study
from ahpkit.matrix.panel import Panel
from ahpkit.messages import format_flag
from ahpkit.study.study import Comparison, Study
from tests.writers.studies import (
    EDGE_CASE_NAMES,
    GRADES,
    ORDINARY_NAMES,
    build_study,
    count_judgments,
    generate_judgments,
    limit_examples,
    list_judgments,
)

LAYOUTS = ["long", "wide", "matrices"]
EMAILS = ["a@example.org", "b@example.org"]
TRIP = [
    ("r1", "Trip", "Cost", "Time", 3),
    ("r2", "Trip", "Time", "Cost", 1 / 7),
    ("r2", "Trip", "Cost", "Risk", 0.2),
]


def assert_same_study(reread, study):
    assert count_judgments(list_judgments(reread)) == count_judgments(list_judgments(study))
    assert list(reread.respondents) == list(study.respondents)
    assert {name: list(values) for name, values in reread.attributes.items()} == study.attributes
    if study.respondent_weights is None:
        assert reread.respondent_weights is None
    else:
        assert reread.respondent_weights == pytest.approx(study.respondent_weights, rel=1e-14)


@pytest.mark.parametrize("layout", LAYOUTS)
@limit_examples(40)
@given(
    seed=st.integers(0, 2**32),
    names=st.sampled_from([ORDINARY_NAMES, EDGE_CASE_NAMES]),
    suffix=st.sampled_from(["csv", "tsv", "xlsx"]),
    grades=st.sampled_from([GRADES, [1, 2, 3], [0.33, 0.1429, 0.37, 1e-5, 40, 99, 1234.5]]),
)
def test_write_study_with_random_study_round_trips(tmp_path_factory, layout, seed, names, suffix, grades):
    rng = np.random.default_rng(seed)
    respondent_count = int(rng.choice([1, 1, 2, 7]))
    judgments = generate_judgments(
        rng,
        names,
        respondent_count=respondent_count,
        comparison_count=rng.integers(1, 4),
        missing_rate=0.3,
        grades=grades,
    )
    study = build_study(judgments)
    if rng.random() < 0.5:
        years = [str(value) for value in rng.choice(["3-5", "", "10+", "=1"], respondent_count - 1)]
        study = build_study(
            judgments, {"experience": ["1/2", *years]}, rng.uniform(0, 3, respondent_count).tolist()
        )
    elif respondent_count == 1:
        study = replace(study, respondents=["1"])
    path = tmp_path_factory.getbasetemp() / f"study.{suffix}"
    assert write_study(study, path, layout=layout) == ()
    assert_same_study(ahpkit.read(path), study)


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (
            "long",
            "respondent,comparison,a,b,value r1,Trip,Cost,Time,3 r2,Trip,Time,Cost,0.14285714285714285 r2,Trip,Cost,Risk,0.2",
        ),
        ("wide", "respondent,Trip: Cost vs Time,Trip: Cost vs Risk r1,3, r2,7,0.2"),
    ],
)
def test_write_study_as_csv_matches_documented_layout(tmp_path, layout, expected):
    write_study(build_study(TRIP), tmp_path / "out.csv", layout=layout)
    assert " ".join((tmp_path / "out.csv").read_text().splitlines()) == expected


def test_write_study_with_single_respondent_writes_labelled_matrix(tmp_path, examples):
    write_study(ahpkit.read(examples / "laptop-criteria.csv"), tmp_path / "out.xlsx", layout="matrices")
    frame = pd.read_excel(tmp_path / "out.xlsx", index_col=0, engine="openpyxl")
    assert list(frame.index) == list(frame.columns) == ["Price", "Battery", "Weight", "Screen"]
    assert frame.loc["Price", "Screen"] == 5
    assert frame.to_numpy() * frame.to_numpy().T == pytest.approx(1)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_write_study_in_batches_equals_single_batch(tmp_path, monkeypatch, layout):
    study = build_study(
        generate_judgments(
            np.random.default_rng(3),
            ORDINARY_NAMES,
            respondent_count=40,
            comparison_count=3,
            missing_rate=0.8,
        )
    )
    write_study(study, tmp_path / "single.csv", layout=layout)
    monkeypatch.setattr(tables, "CELLS_PER_BATCH", 150)
    monkeypatch.setattr(table_writers, "CELLS_PER_BATCH", 150)
    for name in ("batches.csv", "batches.xlsx"):
        write_study(study, tmp_path / name, layout=layout)
        assert_same_study(ahpkit.read(tmp_path / name), study)
    assert (tmp_path / "batches.csv").read_bytes() == (tmp_path / "single.csv").read_bytes()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_write_study_with_numeric_or_missing_looking_items_round_trips(tmp_path, layout):
    study = build_study([("r1", "3-Jan", a, b, 2) for a, b in pairwise(["1/3", "-5", "2", "NA", "1/3"])])
    assert write_study(study, tmp_path / "out.csv", layout=layout) == ()
    assert_same_study(ahpkit.read(tmp_path / "out.csv"), study)


def test_write_study_with_repeated_pair_keeps_it_in_tables_and_rejects_matrices(tmp_path):
    study = build_study([*TRIP, ("r2", "Trip", "Cost", "Time", 2), ("r2", "Trip", "Cost", "Time", 2)])
    for layout in ("long", "wide"):
        assert write_study(study, tmp_path / "out.csv", layout=layout) == ()
        assert_same_study(ahpkit.read(tmp_path / "out.csv"), study)
    with pytest.raises(ahpkit.AhpError, match=r"'r2' answered 'Cost' against 'Time' more than once"):
        write_study(study, tmp_path / "matrices.csv", layout="matrices")
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_write_study_above_sheet_row_limit_raises_and_keeps_existing_file(tmp_path):
    respondent_count = 1_048_576
    panel = Panel.from_columns(2, [0], [1], np.full((respondent_count, 1), 0.5))
    study = Study(
        (Comparison.from_panel("Trip", ["Cost", "Time"], panel),), np.arange(respondent_count).astype(str)
    )
    (path := tmp_path / "out.xlsx").write_bytes(b"old")
    with pytest.raises(ahpkit.AhpError, match=r"1,048,577 rows.*\.csv"):
        write_study(study, path, overwrite=True)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("study", "code", "expected"),
    [
        (build_study(TRIP, {"Email": EMAILS}), "round_trip_attributes_omitted", "leave out 'Email'"),
        (replace(build_study(TRIP), respondents=EMAILS), "round_trip_ids_replaced", "--id-column respondent"),
        (
            replace(build_study(TRIP), respondents=["r1", "r2", "r3"]),
            "empty_respondents_omitted",
            "no answer (1)",
        ),
        (build_study([*TRIP, ("r1", "Trip", "cost", "Risk", 2)]), "round_trip_judgment_changed", "'cost'"),
    ],
)
def test_write_study_with_lossy_round_trip_returns_note(tmp_path, study, code, expected):
    [note] = write_study(study, tmp_path / "out.csv")
    assert note.code == code
    assert expected in note.render(format_flag)


def test_write_study_with_uncompared_item_returns_note(tmp_path):
    study = build_study(TRIP)
    [comparison] = study.comparisons
    study = replace(
        study,
        comparisons=(
            replace(
                comparison, items=(*comparison.items, "Fun"), panel=replace(comparison.panel, item_count=4)
            ),
        ),
    )
    assert "'Fun'" in write_study(study, tmp_path / "out.csv")[0]
    assert write_study(study, tmp_path / "out.csv", layout="matrices") == ()
    assert ahpkit.read(tmp_path / "out.csv")["Trip"].items == ("Cost", "Time", "Risk", "Fun")


def test_long_table_with_reserved_attribute_names_renames_attributes():
    study = build_study(TRIP, {"value": ["9", "8"], "Respondent  Weight": ["70", "80"]})
    reread = ahpkit.read(InMemoryFile("t.csv", serialize_long_table(study)))
    assert count_judgments(list_judgments(reread)) == count_judgments(TRIP)
    assert reread.respondent_weights is None
    assert sorted(map(list, reread.attributes.values())) == [["70", "80"], ["9", "8"]]


def test_write_study_with_formula_like_names_writes_text_cells(tmp_path):
    study = build_study([("=1+1", "@x", "=SUM(A1)", "-5", 3)], {"+a": ["=2"]})
    write_study(study, tmp_path / "out.xlsx")
    cells = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows)[1]
    assert [(cell.value, cell.data_type) for cell in cells[2:5]] == [("=SUM(A1)", "s"), ("-5", "s"), (3, "n")]
    rows = list(csv.reader(io.StringIO(serialize_long_table(study).decode())))
    assert (rows[0][5], rows[1]) == ("'+a", ["'=1+1", "'@x", "'=SUM(A1)", "'-5", "3", "'=2"])


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_write_study_csv_saved_by_spreadsheet_round_trips(tmp_path):
    ids = ["007", "1/2", "12", "1.10", "123456789012345678", "Mar-1", "10:30", "$5"]
    pairs = list(pairwise(EDGE_CASE_NAMES))
    judgments = [
        (respondent, "3-5", a, b, GRADES[(pair_index + respondent_index) % 17])
        for respondent_index, respondent in enumerate(ids)
        for pair_index, (a, b) in enumerate(pairs)
    ]
    study = build_study(judgments, {"experience": ["3-5", "25-34"] * 4})
    for layout in LAYOUTS:
        write_study(study, tmp_path / f"{layout}.csv", layout=layout)
    # Import filter: comma, double quote, UTF-8, English (US), and Excel's detection of dates and formulas.
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += [
        "--infilter=CSV:44,34,76,1,,1033,false,true",
        "--convert-to",
        "csv:Text - txt - csv (StarCalc):44,34,76",
    ]
    (tmp_path / "control.csv").write_text("1/3,007\n")
    files = sorted(tmp_path.glob("*.csv"))
    subprocess.run(
        [*command, "--outdir", tmp_path / "saved", *files], check=True, capture_output=True, timeout=120
    )
    assert (tmp_path / "saved" / "control.csv").read_text().startswith("01/03/")
    for layout in LAYOUTS:
        assert_same_study(ahpkit.read(tmp_path / "saved" / f"{layout}.csv", id_column="respondent"), study)


def test_write_study_onto_input_file_raises(tmp_path, examples):
    path = shutil.copy(examples / "park-survey.csv", tmp_path)
    with pytest.raises(ahpkit.AhpError, match="is an input file"):
        write_study(ahpkit.read(path), tmp_path / "." / "park-survey.csv", layout="wide")
    assert (tmp_path / "park-survey.csv").read_bytes() == (examples / "park-survey.csv").read_bytes()


@pytest.mark.parametrize(
    ("name", "layout", "expected"),
    [
        ("out.pdf", "long", r"\.csv, \.tsv or \.xlsx"),
        ("out.csv", "matrix", "'matrices'"),
        ("no/out.xlsx", "long", "Cannot write"),
    ],
)
def test_write_study_with_invalid_argument_raises(tmp_path, name, layout, expected):
    with pytest.raises(ahpkit.AhpError, match=expected):
        write_study(build_study(TRIP), tmp_path / name, layout=layout)


def write_edited_matrices(tmp_path, old, new):
    write_study(build_study(TRIP), path := tmp_path / "out.csv", layout="matrices")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return path


def test_read_matrices_with_edited_reciprocal_cell_returns_note(tmp_path):
    study = ahpkit.read(write_edited_matrices(tmp_path, "Cost,1,7,", "Cost,1,2,"))
    assert count_judgments(list_judgments(study)) == count_judgments([TRIP[0], TRIP[2]])
    assert "mirror cell" in study.source.notes[0]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("\nTime,", "\nTimes,", "names down this matrix"), ("respondent,r2,,", "x,1,2,3", "neither a part")],
)
def test_read_matrices_with_broken_structure_raises(tmp_path, old, new, expected):
    with pytest.raises(ahpkit.AhpError, match=expected):
        ahpkit.read(write_edited_matrices(tmp_path, old, new))
