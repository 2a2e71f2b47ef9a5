"""Model files of other programs, and public surveys."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import AhpError, analyze
from ahpkit.io.models import read_model_file
from ahpkit.matrix.scales import RESCALINGS

# Invented: a goal, two criteria and two alternatives. The criteria are stored in reverse order.
SDMOD = """set top_net [getTopNet $net]
c-network readAllCompares -network $net -source {
3
Goal
1
Pick
Criteria
2
Cost
Time
Alternatives
2
X
Y

3 0,0 1,1 2,2
 0.000000  0.000000  0.000000
 1.000000  0.000000  0.000000
 0.000000  1.000000  0.000000
0,0,1
2 1,0 0,1
 0.333333

1,0,2
2 0,0 1,1
 4.000000

1,1,2
2 0,0 1,1
 1.000000

}
"""


def get_scores(result):
    return [alternative["score"] for alternative in result["alternatives"].values()]


def test_sdmod_with_reordered_members_gives_expected_scores():
    study = read_model_file("a.sdmod", SDMOD.replace("\n", "\r\n").encode())
    assert_allclose(analyze(study).decision.scores, [0.725, 0.275])


def test_sdmod_subnetworks_use_the_stored_formula():
    def build_subnetwork(owner, text):
        return f"set name {{{owner}}}\nset subNumb [makeNodeHaveSub $net]\n{text}\nset net [lindex $bkupnet end]\n"

    subnetworks = build_subnetwork("Cost", SDMOD) + build_subnetwork("Time", SDMOD)
    text = "setNetFormula $net {{$SmartAlt(Time) / $SmartAlt(Cost)} {}}\n" + subnetworks + SDMOD
    decision = analyze(read_model_file("a.sdmod", text.encode())).decision
    assert (decision.formula, decision.negative_merits) == ("multiplicative", ("Cost",))
    assert_allclose(decision.merit_scores, [[1, 0.275 / 0.725]] * 2)
    with pytest.raises(AhpError, match="not one that ahpkit can read"):
        read_model_file("a.sdmod", text.replace(" / ", " ** ").encode())


def test_sdmod_truncated_or_corrupt_is_rejected():
    lines = SDMOD.splitlines()
    corrupt_texts = ["\n".join(lines[:count]) for count in range(1, len(lines))]
    corrupt_texts += [
        SDMOD.replace(*swap) for swap in [("4.000000", "-4"), ("4.000000", "[exit]"), ("1,1,2", "1,5,2")]
    ]
    for text in corrupt_texts:
        with pytest.raises(AhpError, match=r"^a\.sdmod"):
            read_model_file("a.sdmod", text.encode())


def test_ahp_os_project_uses_stored_item_order():
    text = "Top: A, B, C; B: b1=0.5, b2=0.5; A: a1=0.25, a2=0.75;"
    records = [{"pwc_part": "Ana", "pwc_node": "Top", "pwc_ab": "000", "pwc_intense": "242"}]
    study = read_model_file("p.JSON", json.dumps({"pj": [{"project_hText": text}], "pwc": records}).encode())
    assert_allclose(analyze(study).decision.leaf_weights * 7, [0.25, 0.75, 1, 1, 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Top: Cost, Time;\nCots: a, b;", "'Cots', on line 2.*Did you mean 'Cost'"),
        ("Top: A=0,5, B=0,5;", "decimal point"),
        ("Top: A=0.9, B;", "Give all or none"),
        ("Top: A, B;\nA: a, b\nB: c, d;", "line 2"),
    ],
)
def test_ahp_os_hierarchy_text_with_error_is_rejected(text, message):
    with pytest.raises(AhpError, match=message):
        read_model_file("h.txt", text.encode())


def test_supermatrix_with_per_node_cluster_weights_is_preserved():
    weighted = np.array([[0, 0.1, 0.5], [0.7, 0, 0.5], [0.3, 0.9, 0]])
    rows = [
        f"{label}\t" + "\t".join(f"{cell:.6f}" for cell in row)
        for label, row in zip(["C\ta", "\tb", "D\tc"], weighted, strict=True)
    ]
    study = read_model_file("w.txt", "\n".join(["\t\tC\t\tD", "\t\ta\tb\tc", *rows]).encode())
    assert_allclose(analyze(study).decision.network.weighted, weighted)


@pytest.mark.parametrize(
    ("name", "expected", "tolerance"),
    [("Hamburger", [0.554876, 0.280166, 0.164958], 1e-6), ("Car_3Lvl", [0.361, 0.215, 0.423], 5e-4)],
)
def test_sdmod_scores_match_published_results(name, expected, tolerance, cli, data):
    result = cli("analyze", data / "superdecisions" / f"{name}.sdmod", "--json").json
    assert_allclose(get_scores(result), expected, atol=tolerance)


@pytest.mark.parametrize(
    "name",
    [
        "superdecisions/Hamburger.sdmod",
        "superdecisions/Car_Ratings.sdmod",
        "bocr-missile-defense/model.sdmod",
        "superdecisions/CompleteHierarchy_Dam.sdmod",
        "superdecisions/2008 US Economy Holarchy.sdmod",
        "superdecisions/SD file with multiple clusters and inverse judgments.sdmod",
        "ahp-os/alts00-AHP-project.JSON",
        "ahp-os/hierarchies/school.txt",
    ],
)
def test_convert_to_yaml_preserves_decision(name, cli, data, tmp_path):
    assert cli("convert", data / name, "--output", tmp_path / "m.yaml").status == 0
    before, after = (
        cli("analyze", path, "--json", "--no-intervals").json for path in (data / name, tmp_path / "m.yaml")
    )
    assert before["decision"]["criteria"]
    assert (before["decision"], before["alternatives"]) == (after["decision"], after["alternatives"])


def test_supermatrix_export_gives_published_limit(cli, data):
    directory = data / "superdecisions-text-exports"
    result = cli("analyze", directory / "mcdm_best_laptop.weighted.txt", "--json").json
    published = np.loadtxt(
        directory / "mcdm_best_laptop.limit.txt", delimiter="\t", skiprows=2, usecols=range(2, 26)
    )
    assert_allclose(result["decision"]["network"]["limit"], published, atol=1.5e-6)
    best = result["alternatives"]["Lenovo ThinkPad P16"]
    assert (best["rank"], round(best["total"], 4), round(best["score"], 4)) == (1, 0.0777, 0.2331)


@pytest.mark.parametrize(("number", "rescale"), list(enumerate(RESCALINGS)))
@pytest.mark.parametrize("project", ["city00", "hier00", "alts00"])
def test_ahp_os_project_matches_ahp_os_results(project, number, rescale, cli, data):
    expected = json.loads((data / "ahp-os" / "expected.json").read_text())[project][f"scale_{number}"]
    options = [
        "--aggregate",
        "judgments",
        "--random-index",
        "alonso-lamata",
        "--rescale",
        rescale,
        "--no-intervals",
    ]
    result = cli("analyze", data / "ahp-os" / f"{project}-AHP-project.JSON", "--json", *options).json
    assert {comparison["name"] for comparison in result["comparisons"]} == set(expected["group"]) - {"pTot"}
    for comparison in result["comparisons"]:
        assert comparison["weights"] == pytest.approx(expected["group"][comparison["name"]], abs=2e-4)
        assert comparison["cr"] == pytest.approx(expected["group_cr"][comparison["name"]], abs=1e-3)
    global_weights = {row["name"]: row["global_weight"] for row in result["decision"]["criteria"]}
    global_weights |= {name: entry["score"] for name, entry in (result["alternatives"] or {}).items()}
    assert {name: global_weights[name] for name in expected["group"]["pTot"]} == pytest.approx(
        expected["group"]["pTot"], abs=2e-4
    )


@pytest.mark.parametrize(("name", "leaves"), [("esg-dissertation", 14), ("edible-cities", 9)])
def test_public_survey_gives_global_weights_with_intervals(name, leaves, cli, data):
    rows = cli("analyze", data / name / "tidy.csv", "--json").json["decision"]["criteria"]
    leaf_rows = [row for row in rows if row["depth"] == 2]
    assert len(leaf_rows) == leaves and sum(row["global_weight"] for row in leaf_rows) == pytest.approx(1)
    assert all(row["global_interval"][0] < row["global_weight"] < row["global_interval"][1] for row in rows)


def test_car_workbook_scores_use_direct_values(cli, data):
    result = cli("analyze", data / "car-stacked-matrices" / "model.xlsx", "--json").json
    local = {
        comparison["name"]: np.array(list(comparison["weights"].values()))
        for comparison in result["comparisons"]
    }
    criteria = local.pop("GoalNode")
    assert_allclose(criteria, [0.099, 0.425, 0.169, 0.308], atol=6e-4)
    assert_allclose(local["2Price"], [0.0633, 0.1942, 0.7429], atol=5e-4)
    assert_allclose(get_scores(result), criteria @ np.array(list(local.values())))


def test_misspelled_parent_in_esg_workbook_gets_note_and_no_decision(cli, data):
    result = cli("analyze", data / "esg-dissertation" / "responses.xlsx", "--json", "--no-intervals").json
    assert result["decision"] is None and len(result["comparisons"]) == 4
    assert any("'GOVERANCE'" in note and '"GOVERANCE": "GOVERNANCE"' in note for note in result["notes"])


def test_reading_csv_imports_no_model_reader(tmp_path):
    (tmp_path / "matrix.csv").write_text(",A,B\nA,1,3\nB,1/3,1\n")
    script = "import sys, ahpkit; ahpkit.read(sys.argv[1]); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "matrix.csv"], text=True)
    assert not re.findall(r"yaml\.cyaml|pydantic|ahpkit\.io\.models\.(?:yaml|sdmod|ahp_os|super)", output)
