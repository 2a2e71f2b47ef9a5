"""Real files, read as they are and checked against their authors' own tables and weights."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

import ahpkit
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from tests.io.reading import get_judgments, orient_pairs


def load_reference_table(path, rename=str):
    """Read a long table without ahpkit: sorted (respondent, a, b, ratio)."""
    with path.open(encoding="utf-8") as lines:
        rows = [row for row in csv.DictReader(lines) if row["value"]]
    return sorted(
        _orient_judgment(row["respondent"], rename(row["a"]), rename(row["b"]), float(row["value"]))
        for row in rows
    )


def _orient_judgment(respondent, a, b, value):
    return (respondent, a, b, value) if a < b else (respondent, b, a, 1 / value)


def assert_matches_reference(study, expected, rename=str, get_id=str):
    rows = study.to_frame().itertuples()
    actual = sorted(
        _orient_judgment(get_id(row.respondent), rename(row.a), rename(row.b), row.value) for row in rows
    )
    assert [row[:3] for row in actual] == [row[:3] for row in expected]
    assert [row[3] for row in actual] == pytest.approx([row[3] for row in expected], rel=0.021)


def compute_priorities(comparison, **options):
    return ahpkit.priorities(comparison.panel.to_matrices()[0], **options)


def test_read_tonsil_survey_matches_published_weights(data):
    names = {"BL": "bleeding", "ST": "sore throat", "GP": "GP", "QL": "quality of life", "BB": "bad breath"}
    study = read(data / "tonsil-patients/responses.xlsx")
    assert_matches_reference(study, load_reference_table(data / "tonsil-patients/tidy.csv"), names.get)
    published = [0.130873, 0.219789, 0.090020, 0.418334, 0.140984]
    for candidate in study, read(data / "tonsil-patients/tidy.csv"):
        assert ahpkit.priorities(candidate.comparisons[0].panel.pool_judgments()[0]).weights == pytest.approx(
            published, abs=1e-4
        )
    first = [0.584217, 0.094357, 0.045262, 0.256830, 0.019333]
    assert compute_priorities(study.comparisons[0]).weights[0] == pytest.approx(first, abs=0.001)


def test_read_esg_survey_matches_reference_table(data):
    study = read(data / "esg-dissertation/responses.xlsx")
    # The sheet has one cell of this pair, which the reference table leaves blank.
    unmirrored_pair = ("ECOLOGICAL STRATEGY", "RESOURCE USE")
    expected = [
        *load_reference_table(data / "esg-dissertation/tidy.csv"),
        ("54", *map(str.lower, unmirrored_pair), get_judgments(study, 1, 53)[unmirrored_pair]),
    ]
    assert_matches_reference(study, sorted(expected), str.lower, lambda sheet: sheet.split()[-1])
    [note] = [note for note in study.source.notes if note.code == "judgments_left_out"]
    assert "14 pairs" in note and note.location.count("cells") == 14
    first = compute_priorities(study.comparisons[0], method="geometric").weights[0]
    assert first == pytest.approx([0.131, 0.208, 0.661], abs=0.001)


@pytest.mark.parametrize(
    ("file", "method", "count", "weights"),
    [
        ("ahp-os-export/ahp.csv", "eigenvector", 1, [0.061861, 0.191652, 0.267520, 0.387894, 0.091074]),
        ("car-stacked-matrices/model.xlsx", "eigenvector", 5, [0.099, 0.425, 0.169, 0.308]),
        ("staffing-side-by-side/matrices.xlsx", "eigenvector", 19, [0.134, 0.0614, 0.310, 0.495]),
        ("staffing-side-by-side/matrices.xlsx", "column", 19, [0.136, 0.0626, 0.309, 0.492]),
        (
            "forest-fire-gis/matrix.xlsx",
            "column",
            2,
            [0.280, 0.170, 0.126, 0.102, 0.101, 0.058, 0.041, 0.053, 0.030, 0.023, 0.017],
        ),
    ],
)
def test_read_workbook_first_matrix_matches_published_weights(data, file, method, count, weights):
    study = read(data / file)
    assert (len(study.comparisons), len(study.respondents)) == (count, 1)
    assert compute_priorities(study.comparisons[0], method=method).weights[0] == pytest.approx(
        weights, abs=0.001
    )


@pytest.mark.parametrize(
    ("file", "cr"),
    [("drinks-ground-truth/matrix.csv", 0.022), ("ahpsurvey/saaty2003_house_matrix.csv", 0.169)],
)
def test_read_single_matrix_matches_published_cr(data, file, cr):
    assert compute_priorities(read(data / file).comparisons[0]).cr[0] == pytest.approx(cr, abs=0.001)


def test_read_hazards_table_gives_all_judgments(data):
    study = read(data / "hazards-long-table/questionnaires.csv")
    assert (len(study.respondents), study.judgment_count) == (3, 18)
    assert get_judgments(study, 0, 2)["floods", "heatwave"] == 5


def test_read_deepfunding_pairs_matches_reference_table(data):
    study = read(data / "deepfunding-jurors/pairs.csv")
    assert_matches_reference(
        study,
        load_reference_table(data / "deepfunding-jurors/tidy.csv"),
        lambda url: url.removeprefix("https://github.com/"),
    )


@pytest.mark.parametrize("file", ["city1.csv", "city200.csv", "city200_one_missing.csv"])
def test_read_ahpsurvey_signed_numbers_matches_raw_values(data, file):
    with pytest.raises(ReadingQuestion, match="negative='first'"):
        read(data / "ahpsurvey" / file)
    signed = pd.read_csv(data / "ahpsurvey" / file).stack().dropna().to_numpy(float)
    panel = read(data / "ahpsurvey" / file, negative="first").comparisons[0].panel
    assert panel.value == pytest.approx(np.where(signed < 0, -signed, 1 / signed))


def test_read_city200_matches_published_weights(data):
    city = read(data / "ahpsurvey/city200.csv", negative="first").comparisons[0]
    mean = compute_priorities(city, method="column").weights.mean(0)
    assert mean == pytest.approx([0.1620, 0.4367, 0.0761, 0.2827, 0.0424], abs=1e-4)


def test_read_medicinal_crops_export_gives_all_judgments(data):
    study = read(data / "medicinal-crops-qualtrics/qualtrics_export.csv", negative="first")
    assert (len(study.respondents), len(study.comparisons[0].items), study.judgment_count) == (6, 7, 126)
    assert get_judgments(study)["Plant height", "Population status"] == 5


def test_read_edible_cities_signed_matches_published_weights(data):
    study = read(data / "edible-cities/criteria_signed.csv", negative="first")
    published = pd.read_csv(data / "edible-cities/published_individual_weights.csv", sep="\t").iloc[:, :3]
    assert compute_priorities(study.comparisons[0]).weights == pytest.approx(published.to_numpy(), abs=0.003)


def test_read_edible_cities_sosci_with_mapping_matches_reference_table(data):
    file = data / "edible-cities/sosci_export.csv"
    with pytest.raises(ReadingQuestion, match="column: AU01"):
        read(file)
    blocks = {
        "criteria": "K Envi Soci Econ",
        "Envi": "U Clim BDiv CiEc",
        "Soci": "S KEdu Comm Part",
        "Econ": "W Qual LVCs Affo",
    }
    comparisons = {}
    for name, block in blocks.items():
        code, x, y, z = block.split()
        comparisons[name] = [
            {
                "pair": pair,
                "column": f"A{code}0{index}",
                "strength": [f"R{code}0{2 * index - 1}_01", f"R{code}0{2 * index}_01"],
            }
            for index, pair in enumerate([(x, y), (x, z), (y, z)], 1)
        ]
    mapping = {
        "comparisons": comparisons,
        "sides": {1: "first", 2: "second", -1: "equal"},
        "strengths": {code: code + 1 for code in range(1, 9)},
        "missing": [-9],
    }
    assert_matches_reference(
        read(file, mapping=mapping), load_reference_table(data / "edible-cities/tidy.csv")
    )


def test_read_weather_stations_with_mapping_matches_published_cr(data):
    file = data / "weather-stations-google-forms/respuestas.csv"
    with pytest.raises(ReadingQuestion, match="Importancia fuerte"):
        read(file)
    study = read(file, mapping={"strengths": {"moderada": 3, "fuerte": 6, "máxima": 9}})
    cr = compute_priorities(study.comparisons[0]).cr * 1.41 / 1.4048
    assert cr == pytest.approx([0.09, 0.07, 0.47, 0.07, 0.23, 0.15, 0.17, 0.60, 0.06], abs=0.005)
    assert not study.attributes


@pytest.mark.parametrize(
    ("file", "items", "pair"), [("one_block.csv", 5, ("A", "B")), ("random_blocks.csv", 30, ("D", "M"))]
)
def test_read_dutch_building_sites_with_mapping_gives_all_items(data, file, items, pair):
    file = data / "dutch-building-sites-qualtrics" / file
    with pytest.raises(ReadingQuestion, match="codes='1-7'"):
        read(file)
    study = read(file, mapping={"answers": {code: 2.5 ** (4 - code) for code in range(1, 8)}})
    assert [len(comparison.items) for comparison in study.comparisons] == [items]
    assert get_judgments(study)[pair] == pytest.approx(1 / 15.625)


def test_read_energy_form_gives_judgments_without_addresses(data):
    study = read(data / "energy-google-forms/form_responses.xlsx")
    assert [len(comparison.panel.value) for comparison in study.comparisons] == [18] * 4
    expected = {("Económico", "Ambiental"): 3, ("Técnico", "Ambiental"): 5, ("Técnico", "Económico"): 3}
    assert get_judgments(study) == pytest.approx(orient_pairs(expected))
    assert "@" not in study.to_frame().to_csv()


def test_read_kobo_export_gives_all_judgments(data):
    study = read(data / "kobo-two-question/export.csv")
    first = get_judgments(study)
    assert (first["age", "gender"], first["age", "need"], first["age", "dependency"]) == (3, 1 / 9, 1)
    assert study.judgment_count == 20


@pytest.mark.parametrize(
    "file",
    [
        "alts00-AHPinputData",
        "city00-AHPinputData",
        "hier00-AHPinputData",
        "hier00-AHPinputData-decimal-comma",
    ],
)
def test_read_ahp_os_input_data_matches_its_project_file(data, file, tmp_path):
    project = data / "ahp-os" / f"{file[:6]}-AHP-project.JSON"
    text = tmp_path / "hierarchy.txt"
    text.write_text(json.loads(project.read_text("utf-8"))["pj"][0]["project_hText"], "utf-8")
    table = data / "ahp-os" / f"{file}.csv"
    study = read(table) if file.startswith("alts") else read(table, text)
    expected = read(project).to_frame().itertuples()
    assert_matches_reference(
        study, sorted(_orient_judgment(row.respondent, row.a, row.b, row.value) for row in expected)
    )
    assert read(table).judgment_count == study.judgment_count
