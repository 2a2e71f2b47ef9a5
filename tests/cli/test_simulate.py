import pytest

from ahpkit.experiments.kurata_hamada import DEFAULT_METHODS, simulate


def test_simulate_json_has_every_method_of_table_3(cli):
    output = cli("simulate", "--runs", 4, "--cases", "ii,VI", "--taste", 0.4, "--workers", 1, "--json").json
    expected = simulate(4, cases=["II", "VI"], taste=0.4, workers=1)
    assert list(output["errors"]) == list(DEFAULT_METHODS)
    assert output["errors"]["robust"]["VI"] == expected.errors[-1, 1]
    assert output["standard_errors"]["eigenvector"]["II"] == expected.standard_errors[0, 0]


def test_simulate_prints_errors_standard_errors_and_case_descriptions(cli):
    out = cli("simulate", "--runs", 10, "--cases", "V", "--methods", "ppm").out
    expected = simulate(10, cases=["V"], methods=["ppm"])
    assert f"{expected.errors[0, 0]:.3f}" in out and f"{expected.standard_errors[0, 0]:.3f}" in out
    assert "a fifth of the answers random" in out


def test_simulate_repair_paper_prints_both_tables(cli):
    rows = cli("simulate", "--paper", "repair", "--orders", 4, "--json").json["rows"]
    assert [(row["method"], row["published_success"]) for row in rows] == [
        ("svr", 0.98),
        ("mlp", pytest.approx(0.9233)),
        ("exact", None),
    ]
    out = cli("simulate", "--paper", "repair", "--orders", 4).out
    assert "Iterations" in out and "Weight moved" in out and f"{rows[0]['reduction']:.1%}" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--orders", "4"], "does not apply to --paper dpm"),
        (["--paper", "repair", "--runs", "5"], "does not apply to --paper repair"),
        (["--paper", "repair", "--orders", "four"], "whole numbers"),
        (["--paper", "repair", "--orders", "4,20"], "3 to 12"),
        (["--cases", "9"], "Unknown case"),
        (["--runs", "0"], "runs"),
    ],
)
def test_simulate_invalid_option_exits_with_message(cli, arguments, message):
    run = cli("simulate", *arguments)
    assert run.status == 2 and message in run.err and not run.out
