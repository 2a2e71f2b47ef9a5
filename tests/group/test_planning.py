import numpy as np
import pytest
from scipy import stats

from ahpkit.errors import AhpError
from ahpkit.group.aggregate import aggregate
from ahpkit.group.planning import Assumptions, plan


def test_plan_with_two_items_matches_t_interval_formula():
    logs = np.random.default_rng(0).normal(0.5, 0.9, 25)
    result = plan([{("a", "b"): ratio} for ratio in np.exp(logs)], width=0.05, how="judgments")
    sizes = np.arange(3, 2000)
    margin = stats.t.ppf(0.975, sizes - 1) * logs.std(ddof=1) / np.sqrt(sizes)
    widths = stats.logistic.cdf(logs.mean() + margin) - stats.logistic.cdf(logs.mean() - margin)
    assert result.respondents == sizes[widths <= 0.05][0]
    assert result.cautious / result.respondents == pytest.approx(24 / stats.chi2.ppf(0.1, 24), rel=0.02)


@pytest.mark.parametrize("aggregation", ["robust", "priorities"])
def test_plan_sample_size_achieves_target_width(aggregation):
    assumptions, rng = Assumptions.for_items(4), np.random.default_rng(1)
    size = plan(assumptions, width=0.08, how=aggregation).respondents
    widths = [np.diff(aggregate(assumptions.draw(size, rng), aggregation).intervals).max() for _ in range(30)]
    assert np.mean(widths) == pytest.approx(0.08, rel=0.1)


def test_plan_with_unanimous_pilot_raises_error():
    with pytest.raises(AhpError, match="do not differ"):
        plan([{("a", "b"): 3}] * 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--items 5"),
        (["--items", 1], "2 to 200 items"),
        (["--items", 10**12], "2 to 200 items"),
        (["--items", 4, "--width", 10], "between 0 and 1"),
        (["--items", 2, "--width", 1e-6], "more than 10,000,000"),
        (["--items", 4, "--weights", 2, 1], "2 weights for 4 items"),
        (["--weights", 2, 0], "positive"),
        (["--items", 4, "--taste", "nan"], "standard deviation"),
        (["--items", 4, "--careless", 20], "such as 0.1"),
        (["pilot.csv", "--items", 4], "without a pilot"),
    ],
)
def test_plan_command_with_invalid_arguments_reports_error(cli, arguments, message):
    run = cli("plan", *arguments)
    assert run.status == 2
    assert message in run.err


def test_plan_command_with_assumptions_matches_function(cli):
    result = cli("plan", "--weights", 5, 3, 2, "--taste", 0.3, "--aggregate", "judgments", "--json").json
    assert result["respondents"] == plan(Assumptions((5, 3, 2), taste=0.3), how="judgments").respondents
    assert result["comparisons"][0]["assumptions"]["taste"] == 0.3


def test_plan_command_with_pilot_plans_each_comparison(cli, tmp_path):
    ratios = {"wide": (1, 9, 0.2, 3, 5), "narrow": (2, 3, 3, 2, 4), "few": (2, 3)}
    rows = [f"p{k},{name},{name}1,{name}2,{ratio}" for name in ratios for k, ratio in enumerate(ratios[name])]
    path = tmp_path / "pilot.csv"
    path.write_text("\n".join(["respondent,comparison,a,b,value", *rows]), encoding="utf-8")
    result = cli("plan", path, "--json").json
    wide, narrow = result["comparisons"]
    assert result["respondents"] == wide["respondents"] > narrow["respondents"]
    assert "at least 3 respondents" in result["notes"][0]
    assert f"For all comparisons: {result['respondents']:,}" in cli("plan", path).out
