import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ahpkit
from ahpkit.report.renderers.json import to_json_data

LONG_HEADER = "respondent,comparison,a,b,value\n"


@pytest.fixture
def write_csv(tmp_path):
    def write_file(text):
        path = tmp_path / "answers.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return write_file


def test_analyze_drinks_matches_published_weights(cli, data):
    output = cli("analyze", data / "drinks-ground-truth/matrix.csv", "--json").json
    published = pd.read_csv(data / "drinks-ground-truth/truth.csv", index_col=0)["published_weight"]
    (result,) = output["comparisons"]
    assert result["weights"] == pytest.approx(published.to_dict(), abs=1e-3)
    assert round(result["cr"], 3) == 0.022
    assert result["intervals"] is None
    assert output["alternatives"] is None


def test_analyze_tonsil_matches_published_group_weights(cli, data):
    run = cli("analyze", data / "tonsil-patients/tidy.csv", "--aggregate", "judgments", "--json")
    (result,) = run.json["comparisons"]
    names = ["bleeding", "sore throat", "GP", "quality of life", "bad breath"]
    published = dict(zip(names, [0.130873, 0.219789, 0.090020, 0.418334, 0.140984], strict=True))
    assert result["weights"] == pytest.approx(published, abs=1e-4)
    assert result["cr"] == pytest.approx(0.010285, abs=1e-4)
    complete_crs = [respondent["cr"] for respondent in result["respondents"] if respondent["answered"] == 10]
    assert (len(complete_crs), round(np.mean(np.array(complete_crs) > 0.1), 2)) == (171, 0.85)
    assert round(result["median_cr"], 2) == 0.25


def test_analyze_deepfunding_matches_published_least_squares_weights(cli, data):
    directory = data / "deepfunding-jurors"
    run = cli(
        "analyze", directory / "tidy.csv", "--method", "geometric", "--aggregate", "judgments", "--json"
    )
    published = pd.read_csv(directory / "published_least_squares.csv", index_col=0)["weight"]
    published.index = published.index.str.removeprefix("https://github.com/")
    assert run.json["comparisons"][0]["weights"] == pytest.approx(published.to_dict(), abs=1e-3)


@pytest.mark.parametrize("aggregation", ["robust", "dpm", "judgments", "priorities"])
@pytest.mark.parametrize("name", ["edible-cities", "esg-dissertation"])
def test_analyze_real_hierarchy_with_each_aggregation_returns_weights_within_intervals(
    cli, data, name, aggregation
):
    output = cli("analyze", data / name / "tidy.csv", "--aggregate", aggregation, "--json").json
    assert len(output["comparisons"]) == 4
    for result in output["comparisons"]:
        assert sum(result["weights"].values()) == pytest.approx(1)
        assert all(low < result["weights"][item] < high for item, (low, high) in result["intervals"].items())


def test_analyze_single_matrix_prints_weights_bars_cr_and_method(cli, write_csv):
    out = cli("analyze", write_csv(",Cost,Time\nCost,1,3\nTime,0.33,1\n")).out
    assert "principal eigenvector" in out
    assert "CR 0" in out
    rows = [line.split() for line in out.splitlines() if "█" in line]
    assert rows == [["Cost", "0.750", "█" * 24], ["Time", "0.250", "█" * 8]]


def test_analyze_unconnected_respondent_has_no_weights_but_is_aggregated(cli, write_csv):
    path = write_csv(LONG_HEADER + "r1,c,A,B,2\nr1,c,B,C,2\nr2,c,A,B,8\n")
    (result,) = cli("analyze", path, "--aggregate", "judgments", "--json").json["comparisons"]
    assert result["weights"] == pytest.approx({"A": 8 / 11, "B": 2 / 11, "C": 1 / 11})
    second = result["respondents"][1]
    assert (second["id"], second["weights"], second["cr"]) == ("r2", None, None)
    assert "do not link" in second["note"]
    assert result["consistency"]["optimistic"]
    assert "none of their own" in cli("analyze", path, "--people").out


def test_analyze_single_matrix_with_dpm_lists_regraded_judgments(cli, write_csv):
    path = write_csv("a,b,value\nA,B,3\nB,C,2\nA,C,4\n")
    options = ["--aggregate", "dpm", "--alpha", "0.5", "--kernel", "cauchy", "--scale", "power(2,3)"]
    (result,) = cli("analyze", path, *options, "--json").json["comparisons"]
    fit = ahpkit.fit_dpm({("A", "B"): 4, ("B", "C"): 2, ("A", "C"): 4}, 0.5, "cauchy", [1, 2, 4, 8])
    assert list(result["weights"].values()) == pytest.approx(fit.weights)
    assert [(move["a"], move["given"], move["used"]) for move in result["dpm"]["moved"]] == [("A", 3, 4)]
    assert "A against B: 3 read as 4" in cli("analyze", path, *options).out


def test_analyze_with_rescale_rescales_after_aggregation(cli, write_csv):
    path = write_csv(LONG_HEADER + "r1,c,A,B,2\nr2,c,A,B,8\n")
    (result,) = cli("analyze", path, "--aggregate", "judgments", "--rescale", "geometric", "--json").json[
        "comparisons"
    ]
    assert result["weights"]["A"] == pytest.approx(8 / 9)


def test_analyze_with_max_cr_and_by_uses_retained_respondents(cli, examples):
    path = examples / "park-survey.csv"
    unfiltered = cli("analyze", path, "--json").json["comparisons"][0]
    failing = [respondent["id"] for respondent in unfiltered["respondents"] if respondent["cr"] > 0.1]
    (result,) = cli("analyze", path, "--max-cr", "0.1", "--by", "Household", "--json").json["comparisons"]
    assert result["group"]["max_cr"]["left_out"] == failing
    assert result["group"]["max_cr"]["weights_unfiltered"] == unfiltered["weights"]
    retained = pd.read_csv(path).query("respondent not in @failing")
    assert list(result["weights"].values()) == pytest.approx(ahpkit.analyze(retained)["park"].weights)
    for subgroup in result["group"]["subgroups"]["groups"]:
        expected = ahpkit.analyze(retained[retained["household"] == subgroup["name"]])["park"]
        assert list(subgroup["weights"].values()) == pytest.approx(expected.weights)
    safety = {group["name"]: group["weights"]["Safety"] for group in result["group"]["subgroups"]["groups"]}
    (difference,) = result["group"]["subgroups"]["differences"]
    assert difference["weights"]["Safety"] == pytest.approx(
        safety[difference["subgroup"]] - safety[difference["minus"]]
    )


def test_analyze_inconsistent_matrix_reports_suspect_judgment_and_cycle(cli, write_csv):
    path = write_csv("a,b,value\nA,B,3\nB,C,2\nC,A,2\nA,D,6\nB,D,2\nC,D,1\n")
    (result,) = cli("analyze", path, "--json").json["comparisons"]
    assert {result["suspects"][0]["a"], result["suspects"][0]["b"]} == {"A", "C"}
    assert "A > B > C > A" in cli("analyze", path).out
    assert ahpkit.analyze(path).comparisons[0].repair.cr <= 0.1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "empty"),
        (",A,B\nA,1,0\nB,1,1\n", "C2"),
        (",A,B\nA,1,inf\nB,1,1\n", "C2"),
        (",A,B\nA,1,much\nB,1,1\n", "C2"),
        (",A,B\nA,1,4\nB,4,1\n", "mirror"),
        (",A,B,C\nA,1,2,3\nB,0.5,1,2\n", "square"),
        (",A,A\nA,1,2\nA,0.5,1\n", "'A'"),
        ("a,b,value\nA,B,-3\nB,C,0.5\n", "C2"),
        ("a,b,value\nA,B,2\nC,D,0.5\n", "compare A with C"),
    ],
)
def test_analyze_invalid_file_exits_with_message(cli, write_csv, text, expected):
    run = cli("analyze", write_csv(text), "--json")
    assert (run.status, run.out) == (2, "")
    assert expected in run.err


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--alpha", "0.2"], "--aggregate dpm"),
        (["--mean", "geometric"], "--aggregate priorities"),
        (["--method", "best"], "eigenvector"),
        (["--by", "houshold"], "Did you mean 'household'"),
        (["--max-cr", "nan"], "--max-cr"),
        (["--aggregate", "dpm", "--scale", "likert"], "saaty9"),
    ],
)
def test_analyze_invalid_option_exits_with_message(cli, examples, options, expected):
    run = cli("analyze", examples / "park-survey.csv", *options)
    assert (run.status, run.out) == (2, "")
    assert expected in run.err


def test_analyze_misspelt_keyword_raises_with_suggestion(examples):
    with pytest.raises(ahpkit.AhpError, match="Did you mean 'aggregate'"):
        ahpkit.analyze(examples / "park-survey.csv", agregate="dpm")


def test_analyze_names_with_markup_print_literally_in_any_encoding(cli, write_csv, monkeypatch):
    path = write_csv("a,b,value\n[red]비용:smile:,B\x1b[2J,0.5\n")
    out = cli("analyze", path).out
    assert "[red]비용:smile:" in out
    assert "\x1b" not in out
    console = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr(sys, "stdout", console)
    assert cli("analyze", path).status == 0
    assert b"0.667" in console.buffer.getvalue()


def test_analyze_single_matrix_imports_no_heavy_library(examples):
    code = "import sys; from ahpkit.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, "analyze", examples / "venue-criteria.csv"]
    modules = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "numpy" in modules
    assert not modules & {"pandas", "scipy", "numba", "sklearn", "matplotlib", "pydantic", "fastapi"}


def test_analyze_json_equals_python_result(cli, examples):
    analysis = ahpkit.analyze(ahpkit.read(examples / "park-survey.csv"))
    (result,) = cli("analyze", examples / "park-survey.csv", "--json").json["comparisons"]
    table = analysis.to_frame().loc["park"]
    assert table["weight"].to_dict() == result["weights"]
    np.testing.assert_array_equal(table[["low", "high"]], list(result["intervals"].values()))


def test_analyze_excludes_zero_weights_from_respondent_counts(cli, write_csv):
    rows = [f"r{index},c,A,B,{index + 2},{2.5 * (index > 1)},{'xy'[index % 2]}\n" for index in range(8)]
    path = write_csv(LONG_HEADER.strip() + ",w,team\n" + "".join(rows))
    out = cli("analyze", path, "--weight-column", "w", "--by", "team").out
    for expected in (
        "from 6 of 8 respondents",
        "x (3), y (3)",
        "among 6 respondents",
        "weight is 0 for 2 of 8",
    ):
        assert expected in out


def test_analyze_subgroups_share_dpm_parameters_and_keep_warnings():
    values = [9] * 6 + [2, 3, 2, 1, 2, 3, 2, 2, 1, 1 / 9] * 2
    judgments = pd.DataFrame({"a": "A", "b": "B", "value": values, "team": ["x"] * 6 + ["y"] * 20})
    options = {"aggregate": "dpm", "alpha": "auto", "kernel": "auto", "by": "team"}
    (result,) = ahpkit.analyze(judgments.rename_axis("respondent").reset_index(), **options).comparisons
    fits = [group.dpm for group in result.subgroups.groups]
    assert {(fit.alpha, fit.kernel) for fit in fits} == {(result.dpm.alpha, result.dpm.kernel)}
    (result,) = ahpkit.analyze(
        judgments.rename_axis("respondent").reset_index(), aggregate="dpm", by="team"
    ).comparisons
    assert not result.dpm.penalised
    assert "at infinity for 'x'," in result.subgroups.caption


@pytest.mark.parametrize("respondent_count", [5, 600])
def test_analyze_with_people_flag_lists_every_respondent(cli, write_csv, respondent_count):
    path = write_csv(
        LONG_HEADER + "".join(f"r{index},c,A,B,{index % 4 + 1}\n" for index in range(respondent_count))
    )
    lines = [
        line
        for line in cli("analyze", path, "--people").out.splitlines()
        if "reliability weight" in line.lower()
    ]
    assert [line.split()[0] for line in lines] == [f"r{index}" for index in range(respondent_count)]
    assert "A 0.75, B 0.25" in lines[2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"aggregate": "priorities", "mean": "geometric"}])
def test_analyze_with_underflowing_weights_emits_no_warning(options):
    chain = [
        (respondent, f"i{index}", f"i{index + 1}", 999) for respondent in range(3) for index in range(120)
    ]
    (result,) = ahpkit.analyze(
        pd.DataFrame(chain, columns=["respondent", "a", "b", "value"]), **options
    ).comparisons
    assert result.weights[0] == pytest.approx(1 - 1 / 999)
    assert np.isfinite(result.intervals).all()


def test_json_with_numpy_options_has_builtin_types(examples):
    options = {"seed": np.int64(1), "scale": np.arange(1, 10), "kernel": lambda z: np.exp(-z)}
    analysis = ahpkit.analyze(examples / "park-survey.csv", aggregate="dpm", **options)
    settings = json.loads(json.dumps(to_json_data(analysis)))["settings"]
    assert (settings["seed"], settings["scale"], settings["kernel"]) == (1, list(range(1, 10)), "own")


def test_analyze_with_skipped_comparison_aligns_respondent_weights(cli, write_csv):
    path = write_csv(LONG_HEADER.strip() + ",w\nr1,c,A,B,5,10\nr2,d,X,Y,16,3\nr3,d,X,Y,1,1\n")
    output = cli("analyze", path, "--weight-column", "w", "--aggregate", "judgments", "--json").json
    assert output["comparisons"][1]["weights"]["X"] == pytest.approx(8 / 9)  # 16 to the power 3/4.


@pytest.mark.parametrize("respondent_count", [1, 2])
def test_analyze_with_random_index_applies_it_to_every_cr(cli, write_csv, respondent_count):
    path = write_csv(
        LONG_HEADER
        + "".join(
            f"r{index},c,A,B,2\nr{index},c,B,C,4\nr{index},c,A,C,1\n" for index in range(respondent_count)
        )
    )
    (result,) = cli("analyze", path, "--random-index", "wharton", "--json").json["comparisons"]
    ci = (1 + 2 + 1 / 2 - 3) / 2  # For three items, lambda is 1 + t + 1 / t, where t cubed is 2 * 4 / 1.
    assert [result["cr"], result["respondents"][0]["cr"]] == pytest.approx([ci / 0.52] * 2)


def test_analyze_single_respondent_with_repeated_pair_counts_each_repeat(cli, write_csv):
    path = write_csv(LONG_HEADER + "r1,c,A,B,2\nr1,c,B,A,0.125\nr1,c,B,C,2\nr1,c,A,C,2\n")
    (result,) = cli("analyze", path, "--method", "geometric", "--json").json["comparisons"]
    logs = np.linalg.lstsq([[1, -1, 0], [1, -1, 0], [0, 1, -1], [1, 0, -1]], np.log([2, 8, 2, 2]))[0]
    assert list(result["weights"].values()) == pytest.approx(np.exp(logs) / np.exp(logs).sum())
