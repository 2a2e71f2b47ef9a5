"""One registry entry is enough to add a priority method, an aggregator or a scoring method."""

from html import unescape

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit, softmax

import ahpkit
from ahpkit.citations import Citation
from ahpkit.decision.scoring import SCORING_METHODS, ScoringMethod
from ahpkit.group.aggregators.base import Aggregator, GroupEstimate
from ahpkit.group.aggregators.registry import AGGREGATORS
from ahpkit.matrix.priority_methods import PRIORITY_METHODS, PriorityMethod, normalize_weights
from tests.support.panels import generate_matrices

CITATION = Citation("Doe, 2020", "Doe, J. (2020). A toy method. Journal of Examples, 1(1), 1–2.")
CRITERIA, ALTERNATIVES = list("ABCD"), list("XYZ")
# The alternatives' priorities (criteria, alternatives).
PRIORITIES = np.array([[0.5, 0.3, 0.2], [0.1, 0.6, 0.3], [0.2, 0.2, 0.6], [0.4, 0.4, 0.2]])
MATRICES = generate_matrices(60, 4, noise=0.7)


def compute_row_sum_weights(matrices):
    return normalize_weights(matrices.sum(axis=-1))


def compute_mean_matrix_weights(matrices, respondent_weights=None):
    """Return the row geometric means of the arithmetic-mean matrix."""
    return softmax(np.log(np.average(matrices, axis=0, weights=respondent_weights)).mean(axis=1))


def fit_mean_matrix(panel, respondent_weights, options):
    return GroupEstimate(compute_mean_matrix_weights(panel.to_matrices()[0], respondent_weights))


def compute_quadratic_scores(weights, priorities):
    return np.sqrt(np.vecmat(weights, priorities**2))


def compute_jackknife_intervals(compute_weights):
    """Return the textbook delete-one jackknife intervals (n, 2) on the log odds, for `MATRICES`."""
    count = len(MATRICES)
    replicates = logit([compute_weights(np.delete(MATRICES, index, axis=0)) for index in range(count)])
    margins = stats.t.ppf(0.975, count - 1) * np.sqrt((count - 1) * replicates.var(axis=0))
    return expit(logit(compute_weights(MATRICES))[:, None] + margins[:, None] * [-1, 1])


def build_study(matrices=MATRICES):
    weights = {
        name: dict(zip(ALTERNATIVES, row, strict=True))
        for name, row in zip(CRITERIA, PRIORITIES, strict=True)
    }
    return ahpkit.Model.hierarchy("Goal", CRITERIA, ALTERNATIVES, weights=weights).study({"Goal": matrices})


@pytest.fixture
def analyze_with_all_front_ends(cli, tmp_path):
    """Return a function that checks JSON, the command line and the report against `analyze`."""

    def analyze(description, **options):
        model_path, report_path = tmp_path / "model.yaml", tmp_path / "report.html"
        ahpkit.save_model(build_study(), model_path)
        analysis = ahpkit.analyze(model_path, **options)
        result, decision = analysis["Goal"], analysis.decision
        arguments = ["analyze", model_path, *(f"--{name}={value}" for name, value in options.items())]
        for data in ahpkit.to_json_data(analysis), cli(*arguments, "--json").json:
            assert options.items() <= data["settings"].items()
            assert_allclose([data["comparisons"][0]["weights"][name] for name in CRITERIA], result.weights)
            assert_allclose(
                [data["comparisons"][0]["intervals"][name] for name in CRITERIA], result.intervals
            )
            assert_allclose([data["alternatives"][name]["score"] for name in ALTERNATIVES], decision.scores)
            assert_allclose(
                [data["alternatives"][name]["interval"] for name in ALTERNATIVES], decision.intervals
            )
        assert description in " ".join(cli(*arguments, "--report", report_path).out.split())
        report = unescape(report_path.read_text(encoding="utf-8"))
        assert description in report
        assert CITATION.reference in report
        assert f"{result.weights.max():.1%}" in report
        assert f"{result.intervals.max():.1%}" in report
        return analysis

    return analyze


@pytest.mark.parametrize("how", ["judgments", "priorities"])
@pytest.mark.parametrize("name", list(PRIORITY_METHODS))
def test_priority_method_equal_to_builtin_returns_builtin_intervals(monkeypatch, name, how):
    toy = PriorityMethod(
        compute_weights=lambda matrices: ahpkit.priorities(matrices, name).weights, description="toy"
    )
    monkeypatch.setitem(PRIORITY_METHODS, "toy", toy)
    actual, expected = (ahpkit.aggregate(MATRICES, how, method=method) for method in ("toy", name))
    assert_allclose(actual.weights, expected.weights)
    assert_allclose(actual.intervals, expected.intervals, atol=1e-8)


def test_new_priority_method_matches_jackknife_in_all_front_ends(monkeypatch, analyze_with_all_front_ends):
    toy = PriorityMethod(compute_weights=compute_row_sum_weights, description="row sum", citation=CITATION)
    monkeypatch.setitem(PRIORITY_METHODS, "toy", toy)

    def compute_pooled_weights(matrices):
        return compute_row_sum_weights(stats.gmean(matrices))

    result = analyze_with_all_front_ends("row sum", method="toy", aggregate="judgments")["Goal"]
    assert_allclose(result.weights, compute_pooled_weights(MATRICES))
    assert_allclose(result.individuals.weights, compute_row_sum_weights(MATRICES))
    assert_allclose(result.intervals, compute_jackknife_intervals(compute_pooled_weights), atol=1e-4)
    with pytest.raises(ahpkit.AhpError, match="toy method needs every pair"):
        ahpkit.priorities({("A", "B"): 2, ("B", "C"): 3}, "toy")


@pytest.fixture
def toy_aggregator(monkeypatch):
    toy = Aggregator(fit=fit_mean_matrix, description="the mean matrix", citation=CITATION)
    monkeypatch.setitem(AGGREGATORS, "toy", toy)


@pytest.mark.usefixtures("toy_aggregator")
def test_new_aggregator_matches_jackknife_in_all_front_ends(analyze_with_all_front_ends):
    analysis = analyze_with_all_front_ends("the mean matrix", aggregate="toy")
    assert_allclose(analysis["Goal"].weights, compute_mean_matrix_weights(MATRICES))
    assert_allclose(
        analysis["Goal"].intervals, compute_jackknife_intervals(compute_mean_matrix_weights), atol=1e-4
    )
    assert_allclose(analysis.decision.scores, analysis["Goal"].weights @ PRIORITIES)


@pytest.mark.usefixtures("toy_aggregator")
def test_new_aggregator_with_one_respondent_is_applied_and_named():
    result = ahpkit.analyze(build_study(MATRICES[:1]), aggregate="toy")["Goal"]
    assert_allclose(result.weights, compute_mean_matrix_weights(MATRICES[:1]))
    assert not result.is_classical
    assert result.methods_text == "estimated with the mean matrix (Doe, 2020)"
    assert "by the mean matrix" in result.caption


def test_aggregator_equal_to_builtin_with_respondent_weights_returns_builtin_intervals(monkeypatch):
    def fit_geometric_mean(panel, respondent_weights, options):
        return GroupEstimate(softmax(respondent_weights @ np.log(panel.to_matrices()[0]).mean(axis=2)))

    monkeypatch.setitem(AGGREGATORS, "toy", Aggregator(fit=fit_geometric_mean, description="the toy"))
    options = {"method": "geometric", "respondent_weights": np.arange(len(MATRICES)) % 4}
    actual, expected = (ahpkit.aggregate(MATRICES, how, **options) for how in ("toy", "judgments"))
    assert_allclose(actual.intervals, expected.intervals, atol=1e-5)


def test_jackknife_with_item_of_one_respondent_omits_intervals(monkeypatch):
    toy = Aggregator(fit=lambda *_: GroupEstimate(np.full(3, 1 / 3)), description="equal weights")
    monkeypatch.setitem(AGGREGATORS, "toy", toy)
    group = ahpkit.aggregate([{("A", "B"): 2}, {("A", "B"): 3}, {("B", "C"): 2}], "toy")
    assert group.intervals is None
    assert [note.code for note in group.notes] == ["jackknife_failed"]


def test_scoring_method_equal_to_builtin_returns_builtin_intervals(monkeypatch):
    monkeypatch.setitem(SCORING_METHODS, "toy", ScoringMethod(np.vecmat, "toy synthesis"))
    actual, expected = (
        ahpkit.analyze(build_study(), synthesis=name).decision for name in ("toy", "distributive")
    )
    assert_allclose(actual.scores, expected.scores)
    assert_allclose(actual.intervals, expected.intervals)


def test_new_scoring_method_matches_direct_calculation_in_all_front_ends(
    monkeypatch, analyze_with_all_front_ends
):
    monkeypatch.setitem(
        SCORING_METHODS, "toy", ScoringMethod(compute_quadratic_scores, "the quadratic mean", CITATION)
    )
    analysis = analyze_with_all_front_ends("quadratic mean", synthesis="toy")
    assert_allclose(analysis.decision.scores, np.sqrt(analysis["Goal"].weights @ PRIORITIES**2))
    draws = np.sqrt(analysis["Goal"].group.draws(40_000) @ PRIORITIES**2)
    assert_allclose(analysis.decision.intervals, np.quantile(draws, [0.025, 0.975], axis=0).T, atol=0.002)


@pytest.mark.parametrize(
    ("option", "registry"),
    [("method", PRIORITY_METHODS), ("aggregate", AGGREGATORS), ("synthesis", SCORING_METHODS)],
)
def test_analyze_with_unregistered_name_raises_error_listing_registry(cli, examples, option, registry):
    with pytest.raises(ahpkit.AhpError, match=f"Unknown .* 'toy'.*Choose from: {', '.join(registry)}"):
        ahpkit.analyze(examples / "laptop.yaml", **{option: "toy"})
    run = cli("analyze", examples / "laptop.yaml", f"--{option}", "toy")
    assert (run.status, run.out) == (2, "")
    assert all(name in run.err for name in registry)
