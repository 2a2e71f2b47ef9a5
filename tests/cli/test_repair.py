import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ahpkit
from ahpkit.matrix.scales import format_ratio
from tests.published import HOUSE, HOUSE_ITEMS

SURVEY = """respondent,comparison,a,b,value,team
Ana,criteria,Cost,Time,2.2,north
Ana,criteria,Time,Risk,2,north
Ana,criteria,Cost,Risk,4,north
Ben,criteria,Cost,Time,3.1,south
Ben,criteria,Time,Risk,2,south
Ben,criteria,Risk,Cost,4,south
Ben,criteria,Cost,Risk,1,south
Cy,criteria,Cost,Time,9,south
"""
LOCKS = ("--lock", "Cost", "Time", "--lock", "Time", "Risk")


@pytest.fixture
def house(tmp_path):
    path = tmp_path / "house.csv"
    pd.DataFrame(HOUSE, HOUSE_ITEMS, HOUSE_ITEMS).map(format_ratio).to_csv(path)
    return path


@pytest.fixture
def survey(tmp_path):
    path = tmp_path / "survey.csv"
    path.write_text(SURVEY)
    return path


def test_repair_single_matrix_prints_change_weights_and_ranking(cli, house):
    run = cli("repair", house)
    assert run.status == 0
    text = " ".join(run.out.split())
    assert "1 change brings CR from 0.169 to 0.088. Proved" in text
    assert "c against g 6 1 You rated" in text
    assert "c 0.188 0.114" in text
    assert "The ranking moves." in text
    assert "Also enough:" in text
    assert "--full searches further" in text


def test_repair_with_proved_alternatives_labels_them_next_best(cli, house, examples):
    assert cli("repair", examples / "venue-criteria.csv").out.count("Next best:") == 3
    assert cli("repair", house, "--full").out.count("Next best:") == 3


def test_repair_small_matrix_does_not_import_numba(house):
    code = "import sys; from ahpkit.cli import main; sys.exit(main(sys.argv[1:]) or 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, "repair", house], capture_output=True).returncode == 0


def test_repair_single_matrix_json_lists_changes_and_bounds(cli, house):
    (respondent,) = cli("repair", house, "--json").json["comparisons"][0]["respondents"]
    assert [(change["a"], change["b"], change["old"], change["new"]) for change in respondent["changes"]] == [
        ("c", "g", 6, 1)
    ]
    assert (
        respondent["optimal"],
        respondent["lower_bound"],
        respondent["ranking_moved"],
        len(respondent["next_best"]),
    ) == (
        True,
        1,
        True,
        3,
    )
    assert list(respondent["weights_before"].values()) == pytest.approx(ahpkit.priorities(HOUSE).weights)


def test_repair_options_are_passed_to_search(cli, house):
    options = {"max_cr": 0.12, "objective": "smallest", "scale": "saaty9", "random_index": "wharton"}
    flags = [token for name, value in options.items() for token in (f"--{name.replace('_', '-')}", value)]
    run = cli("repair", house, *flags, "--keep-direction", "--lock", "G", "c", "--json")
    expected = ahpkit.repair(HOUSE, keep_direction=True, locked=[(2, 6)], **options)
    assert run.json["comparisons"][0]["respondents"][0]["cr"] == pytest.approx(expected.cr, abs=1e-12)


def test_repair_json_has_same_keys_for_every_respondent(cli, survey):
    respondents = cli("repair", survey, "--json").json["comparisons"][0]["respondents"]
    assert [respondent["status"] for respondent in respondents] == ["acceptable", "repaired", "unconnected"]
    assert respondents[0].keys() == respondents[1].keys() == respondents[2].keys()
    locked = cli("repair", survey, *LOCKS, "--lock", "Cost", "Risk", "--json").json
    assert locked["comparisons"][0]["respondents"][1]["status"] == "impossible"


@pytest.mark.parametrize("name", ["copy.csv", "copy.xlsx"])
def test_repair_output_differs_only_in_changed_judgments(cli, survey, tmp_path, name):
    assert cli("repair", survey, *LOCKS, "--id-column", "respondent", "--output", tmp_path / name).status == 0
    expected = ahpkit.read(survey).to_frame()
    expected.loc[5:6, "value"] = [1 / 3, 3]
    pd.testing.assert_frame_equal(ahpkit.read(tmp_path / name).to_frame(), expected)
    assert "team" in expected
    assert survey.read_text() == SURVEY


def test_repair_output_of_matrix_is_repaired_matrix(cli, house, tmp_path):
    assert cli("repair", house, "--output", tmp_path / "copy.csv", "--json").json
    (comparison,) = ahpkit.read(tmp_path / "copy.csv").comparisons
    assert comparison.items == HOUSE_ITEMS
    assert np.allclose(comparison.panel.to_matrices()[0], ahpkit.repair(HOUSE).matrix, rtol=1e-14, atol=0)


def test_repair_output_of_model_preserves_model(cli, examples, tmp_path):
    copy = tmp_path / "copy.yaml"
    assert cli("repair", examples / "laptop.yaml", "--max-cr", 0.001, "--output", copy).status == 0
    before, after = ahpkit.read(examples / "laptop.yaml"), ahpkit.read(copy)
    assert after.model == before.model
    max_crs = [
        max(ahpkit.priorities(comparison.panel.to_matrices()[0][0]).cr for comparison in study.comparisons)
        for study in (before, after)
    ]
    assert max_crs[0] > 0.001 >= max_crs[1]


def test_repair_onto_input_file_is_rejected(cli, survey):
    run = cli("repair", survey, "--output", survey.parent / "." / survey.name)
    assert (run.status, run.out) == (2, "")
    assert "never overwrites" in run.err
    assert survey.read_text() == SURVEY


def test_repair_output_is_truncated_without_full(cli, examples):
    truncated, full = (
        cli("repair", examples / "park-survey.csv", "--max-cr", 0.02, *flag).out for flag in ([], ["--full"])
    )
    assert truncated.count("Weights:") == 10 < full.count("Weights:")
    assert "--full prints all" in truncated


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--max-cr", "10"], "give 0.1"),
        (["--lock", "a", "z"], "no comparison has both"),
        (["--output", "copy.yaml"], "End its name in .csv"),
        (["--layout", "wide"], "layout of --output"),
        (["--scale", "ten"], "Cannot read the scale"),
        (["--method", "svr", "--keep-direction"], "Use the exact method"),
        (["--max-cr", "0", "--lock", "a", "b", "--lock", "b", "c", "--lock", "a", "c"], "No repair exists"),
    ],
)
def test_repair_invalid_option_exits_with_message(cli, house, options, message):
    run = cli("repair", house, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
