"""The command that reproduces a report."""

import hashlib
import shlex
import shutil
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest

import ahpkit
from ahpkit import analyze
from ahpkit.report.reproduction import build_reproduction
from ahpkit.study.study import InputFile, Source
from tests.report.matrix_studies import build_two_item_study


def parse_printed_command(html):
    return shlex.split(unescape(html.partition("<pre>")[2].partition("</pre>")[0]))[1:]


@pytest.mark.parametrize(
    "arguments",
    [
        "park-survey.csv --by household --max-cr 0.2 --random-index wharton --seed 3 --show-ids",
        "park-survey.csv --aggregate dpm --alpha 0 --scale 'power(2,3)' --no-intervals --encoding utf-8",
        "suppliers.yaml --synthesis ideal",
    ],
)
def test_command_reproduces_report_in_the_input_directory(cli, examples, tmp_path, monkeypatch, arguments):
    directory = shutil.copytree(examples, tmp_path / "Ana's data")
    name, *options = shlex.split(arguments)
    assert cli("analyze", directory / name, *options, "--report", tmp_path / "first.html").status == 0
    first = (tmp_path / "first.html").read_text(encoding="utf-8")
    assert "Ana" not in first.replace("Analytic", "")
    assert hashlib.sha256((directory / name).read_bytes()).hexdigest() in first
    monkeypatch.chdir(directory)
    assert cli(*parse_printed_command(first)).status == 0
    assert (directory / "report.html").read_text(encoding="utf-8") == first


def test_command_uses_glob_pattern_for_personal_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, ratio in ("Zoe Park", 3), ("Zora Diaz", 5), ("Zuri Okafor", 2):
        Path(f"{name}.csv").write_text(f",Cost,Time\nCost,1,{ratio}\nTime,1/{ratio},1\n")
    assert cli("analyze", *sorted(tmp_path.iterdir()), "--report", "first.html").status == 0
    first = Path("first.html").read_text(encoding="utf-8")
    assert "Zo" not in first.partition("<body>")[2]
    assert cli(*parse_printed_command(first)).status == 0
    assert Path("report.html").read_text(encoding="utf-8") == first


@pytest.mark.parametrize("name", ["my survey (2).csv", "it's $HOME `x`.csv", "-x.csv", "설문.csv"])
def test_command_quotes_file_name_with_shell_metacharacters(name):
    study = replace(build_two_item_study(3, 5), source=Source("", (InputFile(Path("directory", name), "0"),)))
    assert Path(shlex.split(build_reproduction(analyze(study)).command)[2]) == Path(name)


@pytest.mark.parametrize(
    ("name", "is_displayed"),
    [
        ("ana.csv", False),
        ("AHP_jl_v2.csv", False),
        ("김철수.csv", False),
        ("Ana Lopez (1).csv", False),
        ("matrix.csv", True),
        ("AHP costs_v2.csv", True),
    ],
)
def test_command_shows_single_respondent_file_name_only_if_generic(name, is_displayed):
    analysis = analyze(replace(build_two_item_study(3), source=Source("", (InputFile(Path(name), "0"),))))
    assert (name in str(build_reproduction(analysis))) == is_displayed
    assert name in build_reproduction(analysis, show_ids=True).command


def test_mapping_file_has_checksum_and_is_protected_as_input(examples, tmp_path):
    mapping = tmp_path / "names.md"
    mapping.write_text("format: 1\nnames: {Shade: Trees}\n")
    analysis = analyze(examples / "park-survey.csv", mapping=mapping)
    recipe = build_reproduction(analysis)
    assert recipe.command == "ahpkit analyze park-survey.csv --mapping names.md --report report.html"
    assert recipe.checksums[1] == ("names.md", hashlib.sha256(mapping.read_bytes()).hexdigest())
    with pytest.raises(ahpkit.AhpError, match="is an input file"):
        ahpkit.write_report(analysis, mapping)
    unsaved = analyze(examples / "park-survey.csv", mapping={"format": 1, "names": {"Shade": "Trees"}})
    assert (recipe.remarks, len(build_reproduction(unsaved).remarks)) == ((), 1)
