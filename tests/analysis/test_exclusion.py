import io
import shlex

import numpy as np
import pytest

import ahpkit
from ahpkit.report.methods import describe_methods
from ahpkit.report.reproduction import build_reproduction

ROWS = ["Ana,2,4,2,x", "Bo,1/9,1/9,1,x", "Cy,3,6,2,y", "Di,9,1/9,9,y", "Ed,1/2,2,2,y"]


def format_survey(rows):
    return "\n".join(["id,Cost vs Time,Cost vs Risk,Time vs Risk,site", *rows])


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "survey.csv").write_text(format_survey(ROWS))
    return path


@pytest.mark.parametrize("exclude", [["Bo", "Di"], ["di", "2", "Bo"], np.array([2, 4])], ids=str)
def test_exclusion_by_id_or_label_equals_deleting_rows(path, exclude):
    [result] = ahpkit.analyze(path, exclude=exclude).comparisons
    [expected] = ahpkit.analyze(io.StringIO(format_survey(ROWS[::2]))).comparisons
    np.testing.assert_allclose(result.weights, expected.weights)
    assert result.respondent_indices.tolist() == [0, 2, 4]


def test_report_states_exclusion_and_reproduces_it_without_ids(path, cli, monkeypatch):
    analysis = ahpkit.analyze(path, exclude="Bo", aggregate="judgments")
    assert "by 4 respondents" in (paragraph := describe_methods(analysis).paragraph)
    assert "excluded 1 further respondent" in paragraph and "No respondent was excluded" not in paragraph
    command = build_reproduction(analysis).command
    assert "Bo" not in command
    monkeypatch.chdir(path.parent)
    [result] = cli(*shlex.split(command)[1:], "--json").json["comparisons"]
    assert list(result["weights"].values()) == pytest.approx(analysis.comparisons[0].weights)


def test_command_takes_several_ids(path, cli):
    result = cli("analyze", path, "--exclude", "Bo", "Di", "--json").json
    assert [entry["id"] for entry in result["comparisons"][0]["respondents"]] == ["Ana", "Cy", "Ed"]
    assert result["settings"]["exclude"] == ["Bo", "Di"]
    assert result["notes"] == ["Excluded by the analyst: 2 respondents."]


@pytest.mark.parametrize(
    ("exclude", "message"),
    [(["Anna"], "no respondent 'Anna'. Did you mean 'Ana'"), (list("12345"), "leave out everybody")],
)
def test_invalid_exclusion_is_rejected(path, exclude, message):
    with pytest.raises(ahpkit.AhpError, match=message):
        ahpkit.analyze(path, exclude=exclude)
