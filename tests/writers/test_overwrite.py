"""No writer replaces an input, a read-only file or, without `overwrite`, the user's data."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from xlsxwriter import Workbook

import ahpkit
from ahpkit import AhpError

SURVEY = b"respondent,comparison,a,b,value\r\n1,Goal,A,B,3\r\n1,Goal,B,C,3\r\n1,Goal,C,A,2\r\n"
MODEL = "format: 1\ngoal: Goal\ncriteria: [A, B, C]\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, links and signals")


@pytest.fixture(autouse=True)
def survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path.with_name(f"{tmp_path.name}-state")))
    path = tmp_path / "survey.csv"
    path.write_bytes(SURVEY)
    Path("other.csv").write_bytes(SURVEY.replace(b",3", b",5"))
    return path


def read_directory():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


def assert_rejected(cli, *arguments, message="--overwrite"):
    before = read_directory()
    run = cli(*arguments)
    assert (run.status, read_directory()) == (2, before)
    assert message in run.err


def write_matrix_workbook(path, ratio):
    with Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate([["", "A", "B"], ["A", 1, ratio], ["B", 1 / ratio, 1]]):
            sheet.write_row(index, 0, row)


@pytest.mark.parametrize(
    "command", [("convert", "--output"), ("analyze", "--report"), ("repair", "--output")]
)
def test_command_with_glob_after_output_option_keeps_first_respondent(cli, command):
    names = [f"r{number}.xlsx" for number in range(1, 5)]
    for ratio, name in enumerate(names, 2):
        write_matrix_workbook(name, ratio)
    assert_rejected(cli, *command, *names)
    assert cli(*command, *names, "--overwrite").status == 0


@pytest.mark.parametrize("name", ["other.csv", "notes.tsv", "model.yaml", "model.YML"])
def test_convert_onto_user_file_is_rejected(cli, name):
    if name != "other.csv":
        Path(name).write_text(MODEL)
    assert_rejected(cli, "convert", "survey.csv", "--output", name)


@pytest.mark.parametrize("command", ["new", "questionnaire"])
def test_blank_workbook_is_replaced_only_with_overwrite(cli, command):
    assert cli(command, "A", "B", "--output", "decision.xlsx").status == 0
    assert_rejected(cli, "analyze", "survey.csv", "--report", "decision.xlsx")
    assert_rejected(cli, "convert", "survey.csv", "--output", "decision.xlsx")
    assert_rejected(cli, command, "A", "C", "--output", "decision.xlsx")
    assert cli(command, "A", "C", "--output", "decision.xlsx", "--overwrite").status == 0


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
@pytest.mark.parametrize("command", [("convert", "--output"), ("analyze", "--report")])
def test_recorded_output_is_replaced_until_it_is_edited(cli, command, name):
    assert cli(*command, name, "survey.csv").status == 0
    first_output = Path(name).read_bytes()
    assert cli(*command, name, "other.csv").status == 0
    assert Path(name).read_bytes() != first_output
    if name.endswith(".csv"):
        Path(name).write_bytes(Path(name).read_bytes().replace(b"A", b"Z"))
    else:
        with ZipFile(name, "a") as archive:
            archive.writestr("xl/comments1.xml", "<comments/>")
    assert_rejected(cli, *command, name, "survey.csv")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.yaml"])
def test_unrecorded_file_is_replaced_only_by_same_bytes(cli, name, monkeypatch, survey):
    monkeypatch.setenv("XDG_STATE_HOME", str(survey))  # Not a directory, so nothing can be recorded.
    for _ in range(2):
        assert cli("convert", "survey.csv", "--output", name).status == 0
    assert_rejected(cli, "convert", "other.csv", "--output", name)


def test_analyze_with_one_rejected_table_writes_no_output(cli):
    table = ahpkit.write_tables(ahpkit.analyze("survey.csv"), "tables")[-1]
    table.write_bytes(SURVEY + b"2,Goal,A,B,4\r\n")
    assert_rejected(
        cli, "analyze", "other.csv", "--report", "new.html", "--figures", "new", "--tables", "tables"
    )


def test_repair_onto_user_file_is_rejected_before_search(cli, monkeypatch):
    monkeypatch.setattr("ahpkit.cli.repair.repair_study", lambda *_, **__: pytest.fail("searched"))
    write_matrix_workbook("raw.xlsx", 3)
    assert_rejected(cli, "repair", "survey.csv", "--output", "raw.xlsx")


@pytest.mark.parametrize(
    "arguments",
    [
        ("convert", "survey.csv", "--output", "out.yaml"),
        ("analyze", "survey.csv", "--report", "out.html"),
        ("repair", "survey.csv", "--output", "out.csv"),
        ("new", "A", "B", "--output", "out.xlsx"),
    ],
)
def test_read_only_target_is_rejected_with_overwrite(cli, arguments):
    Path(arguments[-1]).write_text(MODEL)
    Path(arguments[-1]).chmod(0o444)
    assert_rejected(cli, *arguments, "--overwrite", message="read-only")


@pytest.mark.parametrize("content", [MODEL, "A\nB\n"])
def test_questionnaire_onto_its_input_is_rejected_with_overwrite(cli, content):
    name = "model.yaml" if content == MODEL else "outline.txt"
    Path(name).write_text(content)
    assert_rejected(cli, "questionnaire", name, "--output", name, "--overwrite", message="input file")


@pytest.mark.parametrize("is_pipe", [False, True])
def test_convert_onto_standard_input_is_rejected_with_overwrite(survey, is_pipe):
    command = [sys.executable, "-m", "ahpkit", "convert", "-", "--to=wide", "--output", survey, "--overwrite"]
    with survey.open("rb") as file:
        stream = {"input": SURVEY} if is_pipe else {"stdin": file}
        process = subprocess.run(command, capture_output=True, check=False, **stream)
    assert b"input file" in process.stderr
    assert survey.read_bytes() == SURVEY


@pytest.mark.parametrize("options", [{}, {"overwrite": True}])
def test_repaired_study_after_chdir_never_replaces_its_survey(survey, monkeypatch, options):
    study = ahpkit.read("survey.csv")
    monkeypatch.chdir(survey.parent.parent)
    for _ in range(2):
        study = ahpkit.repair_study(study).study
        with pytest.raises(AhpError, match="input file"):
            ahpkit.write_study(study, survey, **options)
        with pytest.raises(AhpError, match="input file"):
            ahpkit.write_report(ahpkit.analyze(study), survey, **options)
    assert survey.read_bytes() == SURVEY


def test_study_from_open_file_never_replaces_that_file(survey):
    with survey.open() as file:
        study = ahpkit.read(file)
    with pytest.raises(AhpError, match="input file"):
        ahpkit.write_study(study, survey, overwrite=True)


def test_studies_derived_from_model_file_never_replace_it(survey):
    Path("model.yaml").write_text(MODEL)
    loaded, joined = ahpkit.load_model("model.yaml"), ahpkit.read("model.yaml", survey)
    for study in (loaded, joined, loaded.model.study(), ahpkit.repair_study(joined).study.model.study()):
        with pytest.raises(AhpError, match="input file"):
            ahpkit.save_model(study, "model.yaml", overwrite=True)
    with pytest.raises(AhpError, match="input file"):
        ahpkit.write_questionnaire(ahpkit.Questionnaire.of(loaded.model), ["model.yaml"], overwrite=True)


def test_copy_of_input_is_replaced_with_overwrite(survey):
    Path("copy.csv").write_bytes(SURVEY)
    ahpkit.write_study(ahpkit.repair_study(ahpkit.read(survey)).study, "copy.csv", overwrite=True)
    assert Path("copy.csv").read_bytes() != SURVEY


@posix_only
def test_replaced_file_keeps_mode_and_symbolic_link(survey):
    ahpkit.write_study(ahpkit.read("other.csv"), "real.csv")
    Path("real.csv").chmod(0o600)
    Path("link.csv").symlink_to("real.csv")
    ahpkit.write_study(ahpkit.read(survey), "link.csv")
    assert Path("link.csv").is_symlink()
    assert Path("real.csv").read_bytes() == SURVEY
    assert stat.S_IMODE(Path("real.csv").stat().st_mode) == 0o600


@posix_only
def test_report_through_link_to_user_table_is_rejected(cli):
    Path("report.html").symlink_to("other.csv")
    assert_rejected(cli, "analyze", "survey.csv", "--report", "report.html")


@posix_only
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_sigterm_during_write_leaves_no_temporary_file(tmp_path, name):
    script = f"""
import glob, signal, ahpkit
from ahpkit.io.writers import table_writers
def terminate_while_writing(*arguments, original=table_writers._iter_row_batches):
    if glob.glob(".ahpkit-*"):
        signal.raise_signal(signal.SIGTERM)
    yield from original(*arguments)
table_writers._iter_row_batches, table_writers.CELLS_PER_BATCH = terminate_while_writing, 1
ahpkit.write_study(ahpkit.read("survey.csv"), {name!r})
"""
    before = read_directory()
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    process = subprocess.run([sys.executable, "-c", script], env=environment, check=False)
    assert (process.returncode, read_directory()) == (-signal.SIGTERM, before)
