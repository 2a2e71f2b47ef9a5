import shutil

import pytest

import ahpkit
from tests.writers.studies import count_judgments, list_judgments


@pytest.mark.parametrize(
    ("name", "to"),
    [("o.csv", None), ("o.xlsx", "wide"), ("o.TSV", "matrices"), ("o.yaml", None), ("o.yml", "model")],
)
def test_convert_survey_preserves_judgments_and_attributes(cli, examples, tmp_path, name, to):
    source = examples / "park-survey.csv"
    run = cli("convert", source, "--output", tmp_path / name, *(["--to", to] if to else []))
    assert run.status == 0, run.err
    study, converted = ahpkit.read(source), ahpkit.read(tmp_path / name)
    assert "40 respondents" in run.out
    assert f"{study.judgment_count} judgments as" in " ".join(run.out.split())
    assert count_judgments(list_judgments(converted)) == count_judgments(list_judgments(study))
    assert list(converted.attributes["household"]) == list(study.attributes["household"])


def test_convert_output_is_read_without_options(cli, tmp_path):
    (source := tmp_path / "signed.csv").write_text(
        "id,w,Cost_Time,Cost_Risk,Time_Risk\nx,2,-3,5,1\ny,1,2,-7,4\n"
    )
    output = tmp_path / "long.csv"
    assert "--negative" in cli("convert", source, "--output", output).err
    assert not output.exists()
    options = ("--negative", "first", "--weight-column", "w")
    assert cli("convert", source, "--output", output, *options).status == 0
    assert output.read_text().splitlines()[1] == "x,criteria,Cost,Time,3,2"
    direct = cli("analyze", source, "--json", *options).json["comparisons"][0]["weights"]
    assert cli("analyze", output, "--json").json["comparisons"][0]["weights"] == pytest.approx(direct)


@pytest.mark.parametrize("target", ["suppliers.yaml", "suppliers.csv", "map.yaml"])
def test_convert_onto_input_file_is_rejected(cli, examples, tmp_path, target):
    for name in ("suppliers.yaml", "suppliers.csv", "park-survey.csv"):
        shutil.copy(examples / name, tmp_path)
    (tmp_path / "map.yaml").write_text("format: 1\nnames: {Cafe: Café}\n", encoding="utf-8")
    original_bytes = (tmp_path / target).read_bytes()
    mapping_arguments = [tmp_path / "park-survey.csv", "--mapping", tmp_path / "map.yaml"]
    run = cli(
        "convert",
        *(mapping_arguments if target == "map.yaml" else [tmp_path / "suppliers.yaml"]),
        "--output",
        tmp_path / target,
    )
    assert (run.status, "is an input file" in run.err) == (2, True)
    assert (tmp_path / target).read_bytes() == original_bytes


def test_convert_model_to_table_reports_omitted_model(cli, examples, tmp_path):
    assert (
        "this model has more" in cli("convert", examples / "laptop.yaml", "--output", tmp_path / "o.csv").out
    )


@pytest.mark.parametrize(("name", "to"), [("o.yaml", "wide"), ("o.csv", "model"), ("o", "long")])
def test_convert_with_suffix_unsuited_to_layout_is_rejected(cli, examples, tmp_path, name, to):
    run = cli("convert", examples / "park-survey.csv", "--output", tmp_path / name, "--to", to)
    assert (run.status, list(tmp_path.iterdir())) == (2, [])
    assert "Cannot write" in run.err


def test_convert_ahp_os_hierarchy_writes_model_file(cli, tmp_path):
    (source := tmp_path / "tree.txt").write_text("Trip: Cost, Comfort; Comfort: Seat, Food;")
    assert cli("convert", source, "--output", tmp_path / "trip.yaml").status == 0
    assert ahpkit.read(tmp_path / "trip.yaml").model.leaves == ("Cost", "Seat", "Food")


def test_convert_superdecisions_model_preserves_scores(cli, data, tmp_path):
    sources = sorted(data.rglob("*.sdmod"))
    assert sources
    for source in sources:
        direct = cli("analyze", source, "--json")
        converted = cli("convert", source, "--output", tmp_path / "model.yaml", "--overwrite")
        assert converted.status == direct.status
        if direct.status == 0:
            scores = cli("analyze", tmp_path / "model.yaml", "--json").json["alternatives"]
            for name, alternative in (direct.json["alternatives"] or {}).items():
                assert scores[name]["score"] == pytest.approx(alternative["score"])


@pytest.mark.parametrize(
    ("command", "name"), [("convert", "o.csv"), ("convert", "o.yaml"), ("repair", "o.csv")]
)
def test_output_omits_matrix_titles_unless_declared_as_comparisons(cli, tmp_path, command, name):
    matrix = ",Cost,Time,Risk\nCost,1,2,5\nTime,1/2,1,2\nRisk,1/5,1/2,1\n"
    (source := tmp_path / "matrix.csv").write_text(f"okafor{matrix}")
    output = tmp_path / name
    assert "--no-pool keeps them" in cli(command, source, "--output", output).out
    assert "okafor" not in output.read_text()
    assert "keeps them" not in cli(command, source, "--output", output, "--no-pool", "--overwrite").out
    assert "okafor" in output.read_text()


def test_convert_numbers_ids_that_may_be_given_names_unless_requested(cli, tmp_path):
    (source := tmp_path / "survey.csv").write_text("respondent,X vs Y\nNora,3\nFelix,1/2")
    assert "--id-column" in cli("convert", source, "--output", tmp_path / "a.csv").out
    assert ahpkit.read(tmp_path / "a.csv").respondents == ["1", "2"]
    cli("convert", source, "--output", tmp_path / "b.csv", "--id-column", "respondent")
    assert ahpkit.read(tmp_path / "b.csv").respondents == ["Nora", "Felix"]
