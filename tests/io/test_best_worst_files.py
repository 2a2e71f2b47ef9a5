"""Reading and writing best-worst ratings. The files are invented, except where a test takes `data`."""

import io

import numpy as np
import pytest

import ahpkit
from ahpkit import AhpError
from ahpkit.io.models.yaml_writer import serialize_model

ITEMS = ("Rent", "Light", "Noise", "Space")
RATINGS = np.array([[[1, 3, 4, 7], [7, 3, 2, 1]], [[2, 1, 6, 4], [3, 6, 1, 2]]])
EXPECTED = ahpkit.compute_best_worst_priorities(RATINGS[:, 0], RATINGS[:, 1]).weights
NAMES = ",".join(ITEMS)
FORM = f"Select the Best,Rent\nSelect the Worst,Space\n\nBest to Others,{NAMES}\nRent,1,3,4,7\n\n"
FORM += "Others to the Worst,Space\nRent,7\nNoise,2\nLight,3\nSpace,1\n"
MODEL = f"format: 2\ngoal: Flat\ncriteria: [{NAMES}]\njudgments:\n  Flat:\n"
ITEM_ROWS = ["Rent,1,7\nLight,3,3\nNoise,4,2\nSpace,7,1\n", "Rent,2,3\nLight,1,6\nNoise,6,1\nSpace,4,2\n"]
FILES = {
    "form": FORM,
    "titled rows": f"Best-to-Others vector\n{NAMES}\n1,3,4,7\n\nOthers-to-Worst vector\n{NAMES}\n7,3,2,1\n",
    "two rows": f",{NAMES}\nBest to others,1,3,4,7\nOthers to worst,7,3,2,1\n\nWeights,0.57,0.2,0.15,0.08\n",
    "reciprocals": f",{NAMES}\nBest to others,1,3,4,7\nWorst to others,0.143,0.333,1/2,1\n",
    "two columns": "criterion,best_to_others,others_to_worst\n" + ITEM_ROWS[0] + "Total,15,13\n",
    "further column": "criterion,BO,OW,display_order\n" + ITEM_ROWS[0].replace("\n", ",1\n"),
    "model": MODEL
    + "    best: Rent\n    best_to_others: {Light: 3, Noise: 4, Space: 7}\n    others_to_worst: [7, 3, 2, 1]\n",
}
GROUP_FILES = {
    "two rows each": f"Decisor,site,type,{NAMES}\nd1,north,BO,1,3,4,7\nd1,north,OW,7,3,2,1\nd2,south,OW,3,6,1,2\nd2,south,BO,2,1,6,4\n",
    "merged cells": f"expert,vector,{NAMES}\nd1,BO,1,3,4,7\n,OW,7,3,2,1\nd2,BO,2,1,6,4\n,OW,3,6,1,2\n",
    "a row for each item": "expert,criterion,BO,OW\n"
    + "".join(f"d{k},{row}\n" for k, rows in enumerate(ITEM_ROWS) for row in rows.split()),
    "a row each": "id,best,worst,"
    + ",".join(f"{vector}_{item}" for vector in ("BO", "OW") for item in ITEMS)
    + "\nd1,Rent,Space,,3,4,7,7,3,2,\nd2,Light,Noise,2,1,6,4,3,6,1,2\n",
    "a table for each vector": f"Best to others\nExpert,Best,{NAMES}\nd1,Rent,1,3,4,7\nd2,Light,2,1,6,4\nMean,,1.5,2,5,5.5\n\n"
    f"Others to worst\nExpert,Worst,{NAMES}\nd2,Noise,3,6,1,2\nd1,Space,7,3,2,1\n",
    "rows and columns": f"Best to others,{NAMES}\nRent,1,3,4,7\nLight,2,1,6,4\n\n"
    "Others to worst,d1,d2\nRent,7,3\nLight,3,6\nNoise,2,1\nSpace,1,2\n",
    "side by side": ",Expert 1,,Expert 2,\ncriterion,BO,OW,BO,OW\nRent,1,7,2,3\nLight,3,3,1,6\nNoise,4,2,6,1\nSpace,7,1,4,2\n",
    "stacked rows": f"Expert 1,{NAMES}\nBO,1,3,4,7\nOW,7,3,2,1\n\nExpert 2,{NAMES}\nBO,2,1,6,4\nOW,3,6,1,2\n",
    "stacked columns": "\n".join(
        f"Expert {k}\ncriterion,BO,OW\n{rows}" for k, rows in enumerate(ITEM_ROWS, 1)
    ),
    "numeric attribute": f"vector,{NAMES},years\nBO,1,3,4,7,12\nBO,2,1,6,4,5\nOW,7,3,2,1,12\nOW,3,6,1,2,5\n",
    "sorted by item": "expert,criterion,BO,OW\n"
    + "".join(f"d{k},{ITEM_ROWS[k].split()[j]}\n" for j, k in np.ndindex(4, 2)),
    "a row for each rating": "expert,vector,criterion,value\n"
    + "".join(
        f"d{k},{('BO', 'OW')[v]},{ITEMS[j]},{rating}\n" for (k, v, j), rating in np.ndenumerate(RATINGS)
    ),
    "forms": f"Expert 1\n{FORM}\nExpert 2\nBest to Others,{NAMES}\nLight,2,1,6,4\nOthers to Worst,{NAMES}\nNoise,3,6,1,2\n",
}


def analyze_text(text, **options):
    return ahpkit.analyze(io.StringIO(text), **options)


@pytest.mark.parametrize("layout", FILES | GROUP_FILES)
def test_layout_gives_same_weights(layout):
    [result] = analyze_text((FILES | GROUP_FILES)[layout]).comparisons
    assert result.items == ITEMS
    assert result.individuals.weights == pytest.approx(EXPECTED if layout in GROUP_FILES else EXPECTED[:1])


def test_comparison_column_gives_hierarchy():
    text = "parent,item,BO,OW\nFlat,Rent,1,3\nFlat,Comfort,3,1\nComfort,Light,1,4\nComfort,Noise,4,1\n"
    assert analyze_text(text).decision.leaf_weights == pytest.approx([0.75, 0.2, 0.05])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FILES["two rows"].replace("others,1,", "others,2,"), "cell B2: there is no best item"),
        (FILES["two columns"].replace("Space,7,1", "Space,7,2"), "cell C2: there is no worst item"),
        (FORM.replace("Best,Rent", "Best,Light"), "cell C5: found 3 for the best item"),
        (FORM.replace("Best,Rent", "Best,Rnet"), "Did you mean 'Rent'"),
        (FORM.replace("Noise,2", "Nose,2"), "not rated once in each"),
        (FORM.replace("Noise,2", "Noise,much"), "cell B9: found 'much'"),
        (GROUP_FILES["merged cells"].replace("d2", "d1"), "gives this rating again"),
        (GROUP_FILES["a table for each vector"].replace("d2,Noise", "d3,Noise"), "different respondents"),
        (FORM.replace("1,3,4,7", '"(1,1,1)","(2,3,4)","(3,4,5)","(6,7,8)"'), "Fuzzy best-worst"),
        (f",{NAMES}\nBO,EI,WI,FI,AI\nOW,AI,FI,WI,EI\n", "Fuzzy best-worst"),
        (",A,,,B,,\n,l,m,u,l,m,u\nBO,1,1,1,2,3,4\nOW,2,3,4,1,1,1\n", "Fuzzy best-worst"),
        (",A,,,B,,\nBO,1,1,1,2,3,4\nOW,2,3,4,1,1,1\n", "Fuzzy best-worst"),
        ("item,BO_l,BO_m,BO_u,OW_l,OW_m,OW_u\nA,1,1,1,2,3,4\nB,2,3,4,1,1,1\n", "Fuzzy best-worst"),
        (FILES["model"].replace("Light: 3", "Light: [2, 3, 4]"), "line 7: Fuzzy best-worst"),
        (FILES["model"].replace("2, 1]", "2, 2]"), "line 8: there is no worst item"),
        (
            "respondent,comparison,a,b,value,best-worst vector\n1,G,A,B,2,both\n1,G,C,B,2,best to others\n",
            "cell F3",
        ),
    ],
)
def test_invalid_or_unsupported_rating_raises_error_with_cell(text, message):
    with pytest.raises(AhpError, match=message):
        analyze_text(text)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "yaml"])
def test_convert_keeps_two_values_gaps_ties_and_attributes(suffix, cli, tmp_path):
    source, target = tmp_path / "source.csv", tmp_path / f"target.{suffix}"
    source.write_text(GROUP_FILES["two rows each"].replace("OW,7,3,2", "OW,6,,2").replace("BO,2,1", "BO,1,1"))
    assert cli("convert", source, "--output", target).status == 0
    original, converted = (cli("analyze", path, "--json", "--by", "site").json for path in (source, target))
    assert any("cell D3: Used as given" in note for note in original["read"]["notes"])
    assert converted["comparisons"][0]["respondents"] == original["comparisons"][0]["respondents"]


def test_blank_model_block_can_be_filled_in():
    text = serialize_model(ahpkit.Model.hierarchy("Trip", ["Cost", "Time"]).study(), is_best_worst=True)
    assert not ahpkit.read(io.StringIO(text)).comparisons
    filled = (
        text.replace("best: _", "best: Cost")
        .replace("worst: _", "worst: Time")
        .replace("Time: _", "Time: 3", 1)
    )
    assert analyze_text(filled)["Trip"].weights == pytest.approx([0.75, 0.25])


def test_public_solver_workbook_and_csv_give_their_weights(data):
    analysis = ahpkit.analyze(data / "bwm-solver" / "BWM-Solver-5.xlsx")
    assert [float(result.best_worst.xi) for result in analysis.comparisons] == pytest.approx(
        [0.325, 0.057034, 0.100498], abs=1e-6
    )
    assert {"example_sheet_skipped", "best_worst_two_values"} <= {
        note.code for note in analysis.study.source.notes
    }
    [result] = ahpkit.analyze(data / "bwm-csv" / "bwm_example.csv").comparisons
    assert (result.weights[0], result.cr, result.best_worst.threshold) == pytest.approx(
        (0.314637, 2 / 9, 0.3662), abs=1e-6
    )
