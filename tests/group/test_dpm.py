"""The published model, against the paper's tables and its formulas implemented directly."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import minimize

from ahpkit.errors import AhpError
from ahpkit.experiments.kurata_hamada_cases import SCALE, TRUE_PRIORITIES, draw_case
from ahpkit.group.dpm import answer_probabilities, fit_dpm
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_pair_endpoints, get_upper_triangle
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import parse_scale
from ahpkit.messages import format_flag
from tests.published import HOUSE
from tests.support.panels import generate_matrices

ETA = {
    "cauchy": lambda z: 1 / (1 + z),
    "quartic": lambda z: 1 / (1 + z**2),
    "gaussian": lambda z: np.exp(-z),
}
# Kurata and Hamada (2018), Table 2. The row for (0.2, cauchy) is printed as .297 .569 .066 .152 .193 1.256
# 2.588, which is not quite the minimum.
TABLE_2 = [
    (0.0, "cauchy", [0.294, 0.591, 0.062, 0.150, 0.190, 1.201, 2.593], 133.7),
    (0.0, "quartic", [0.326, 0.753, 0.080, 0.159, 0.189, 1.227, 2.107], 125.3),
    (0.0, "gaussian", [0.328, 0.844, 0.071, 0.172, 0.211, 0.953, 2.417], 124.0),
    (0.2, "cauchy", [0.296, 0.568, 0.063, 0.152, 0.193, 1.254, 2.584], -177.1),
    (0.2, "quartic", [0.335, 0.646, 0.087, 0.174, 0.208, 1.453, 2.124], -182.7),
    (0.2, "gaussian", [0.328, 0.658, 0.073, 0.173, 0.214, 1.212, 2.396], -183.2),
    (0.5, "cauchy", [0.298, 0.545, 0.064, 0.153, 0.196, 1.307, 2.571], -37.6),
    (0.5, "quartic", [0.338, 0.582, 0.095, 0.188, 0.220, 1.601, 2.188], -40.8),
    (0.5, "gaussian", [0.327, 0.550, 0.075, 0.173, 0.215, 1.496, 2.458], -41.3),
]


def compute_probabilities(logs, kernel, scale, spread=1):
    """Definition 1: the probabilities (pairs, grades)."""
    first, second = get_pair_endpoints(len(logs))
    p = ETA[kernel](((scale.logs - (logs[first] - logs[second])[:, None]) / spread) ** 2)
    return p / p.sum(axis=1, keepdims=True)


def compute_published_loss(logs, panel, alpha, kernel, scale, spread=1):
    """Section 2.2: the function to minimise, averaged over the answered pairs."""
    p = compute_probabilities(logs, kernel, scale, spread)
    judgments = np.log(get_upper_triangle(np.reshape(panel, (-1, len(logs), len(logs)))))
    observed = p[np.arange(len(p)), np.abs(judgments[..., None] - scale.logs).argmin(axis=-1)]
    losses = (
        (p ** (1 + alpha)).sum(axis=1) - (1 + 1 / alpha) * observed**alpha if alpha else -np.log(observed)
    )
    return losses[~np.isnan(judgments)].mean()


def remove_pairs(panel, missing_rate, seed=0):
    pairs = get_upper_triangle(panel)
    is_missing = np.random.default_rng(seed).random(pairs.shape) < missing_rate
    return build_reciprocal_matrices(np.where(is_missing, np.nan, pairs), panel.shape[-1])


def build_two_item_panel(*judgments):
    return build_reciprocal_matrices(np.array(judgments, float)[:, None], 2)


@pytest.mark.parametrize(("alpha", "kernel", "ratios", "criterion"), TABLE_2)
def test_fit_dpm_reproduces_kurata_hamada_table_2(alpha, kernel, ratios, criterion):
    fit = fit_dpm(HOUSE, alpha, kernel)
    assert fit.ratios == pytest.approx([1, *ratios], abs=0.002)
    assert fit.criterion == pytest.approx(criterion, abs=0.1)
    assert fit.weights.sum() == pytest.approx(1)
    assert fit.converged and not fit.penalised


def test_fit_dpm_cauchy_loss_is_below_published_row():
    published = np.log([1, 0.297, 0.569, 0.066, 0.152, 0.193, 1.256, 2.588])
    arguments = HOUSE, 0.2, "cauchy", parse_scale("saaty")
    assert compute_published_loss(fit_dpm(*arguments).log_weights, *arguments) < compute_published_loss(
        published, *arguments
    )


@pytest.mark.parametrize("alpha", [0, 0.2, 0.5])
def test_auto_kernel_selects_published_kernel(alpha):
    fit = fit_dpm(HOUSE, alpha, "auto")
    assert fit.kernel == "gaussian"
    assert "lowest criterion" in fit.caption


def test_auto_kernel_selects_generating_kernel():
    rng = np.random.default_rng(0)
    grades = [
        rng.choice(SCALE.grades, 300, p=p)
        for p in compute_probabilities(np.log(TRUE_PRIORITIES), "cauchy", SCALE)
    ]
    assert fit_dpm(build_reciprocal_matrices(np.transpose(grades), 5), 0.2, "auto", SCALE).kernel == "cauchy"


@pytest.mark.parametrize("kernel", ETA)
@pytest.mark.parametrize("alpha", [0, 0.3])
def test_fit_dpm_with_missing_pairs_minimizes_published_objective(alpha, kernel):
    arguments = remove_pairs(generate_matrices(12, 5), 0.3), alpha, kernel, parse_scale("saaty")
    expected = minimize(
        lambda free: compute_published_loss(np.append(0, free), *arguments), np.zeros(4), tol=1e-9
    ).x
    assert np.log(fit_dpm(*arguments).ratios[1:]) == pytest.approx(expected, abs=1e-4)


def test_fit_dpm_with_tiny_alpha_equals_maximum_likelihood():
    assert fit_dpm(HOUSE, 1e-12).weights == pytest.approx(fit_dpm(HOUSE, 0).weights, abs=1e-6)


@pytest.mark.parametrize("kernel", ETA)
def test_custom_kernel_matches_named_kernel(kernel):
    custom, named = fit_dpm(HOUSE, kernel=ETA[kernel]), fit_dpm(HOUSE, kernel=kernel)
    assert custom.kernel == "own"
    assert custom.weights == pytest.approx(named.weights, abs=1e-6)
    assert custom.criterion == pytest.approx(named.criterion, abs=1e-4)


def test_custom_kernel_with_underflow_matches_named_kernel():
    custom = fit_dpm(build_two_item_panel(9, 9), kernel=ETA["gaussian"])
    assert custom.penalised
    assert custom.weights == pytest.approx(fit_dpm(build_two_item_panel(9, 9)).weights, abs=1e-6)


@pytest.mark.parametrize("kernel", ETA)
def test_covariance_matches_theorem_2(kernel):
    panel, alpha = draw_case("II", 1, np.random.default_rng(0))[0], 0.3
    fit = fit_dpm(panel, alpha, kernel, SCALE)
    perturbations = 1e-6 * np.eye(5)[1:]
    differences = [
        compute_probabilities(np.log(fit.ratios + e), kernel, SCALE)
        - compute_probabilities(np.log(fit.ratios - e), kernel, SCALE)
        for e in perturbations
    ]
    a, b = np.zeros((2, 4, 4))
    for p, jacobian in zip(
        compute_probabilities(fit.log_weights, kernel, SCALE),
        np.stack(differences, axis=-1) / 2e-6,
        strict=True,
    ):
        root = np.diag(p ** ((alpha - 1) / 2))
        upsilon = root @ jacobian
        b += upsilon.T @ upsilon
        a += upsilon.T @ root @ (np.diag(p) - np.outer(p, p)) @ root @ upsilon
    assert fit.covariance == pytest.approx(np.linalg.inv(b) @ a @ np.linalg.inv(b) / 10, rel=1e-5)


def test_covariance_predicts_variance_of_weighted_fits():
    weights = np.linspace(0.1, 3, 50)
    fits = [
        fit_dpm(panel, scale=SCALE, respondent_weights=weights)
        for panel in draw_case("III", 400, np.random.default_rng(0))
    ]
    predicted = np.mean([np.diag(fit.covariance) for fit in fits], axis=0)
    assert np.var([fit.ratios[1:] for fit in fits], axis=0) == pytest.approx(predicted, rel=0.2)


@pytest.mark.parametrize(
    "options", [{}, {"kernel": "cauchy"}, {"spread": "fitted"}, {"spread": "fitted", "kernel": "quartic"}]
)
def test_influence_equals_derivative_by_respondent_weight(options):
    panel, weights = remove_pairs(generate_matrices(15, 4), 0.2), np.linspace(1, 2, 15)
    fit = fit_dpm(panel, respondent_weights=weights, **options)
    for respondent in (0, 9):
        perturbation = np.exp(0.05 * (np.arange(15) == respondent))
        up, down = (
            fit_dpm(panel, respondent_weights=w, **options)
            for w in (weights * perturbation, weights / perturbation)
        )
        assert fit.influence[respondent] == pytest.approx((up.log_weights - down.log_weights) / 0.1, abs=2e-4)
    assert fit.influence.sum(axis=0) == pytest.approx(0, abs=1e-5)


def test_answer_probabilities_match_definition_1():
    for kernel, eta in ETA.items():
        odds = eta(np.log(SCALE.grades / 10) ** 2)
        assert answer_probabilities(10, kernel) == pytest.approx(odds / odds.sum())
    fit = fit_dpm(HOUSE, kernel="quartic", spread=0.8)
    assert fit.probabilities == pytest.approx(
        compute_probabilities(fit.log_weights, "quartic", fit.scale, 0.8)
    )
    assert fit.answer_probabilities(1 / fit.ratios[1]) == pytest.approx(fit.probabilities[0])
    assert fit.scale.grades[fit.counts.argmax(axis=1)] == pytest.approx(get_upper_triangle(HOUSE))


def test_fit_dpm_with_local_minima_finds_global_minimum():
    rng, scale, local_minimum_count = np.random.default_rng(0), parse_scale("saaty"), 0
    axis = np.linspace(-4, 4, 21)
    grid = [np.array([0, x, y]) for x in axis for y in axis]
    for _ in range(25):
        arguments = (
            build_reciprocal_matrices(rng.choice(scale.grades[2:-2], (2, 3)), 3),
            1.0,
            "gaussian",
            scale,
        )
        fit = fit_dpm(*arguments)
        if not fit.penalised:
            assert (
                compute_published_loss(fit.log_weights, *arguments)
                <= min(compute_published_loss(point, *arguments) for point in grid) + 1e-9
            )
            start = np.log(arguments[0]).mean(axis=(0, 2))
            local_minimum_count += (
                minimize(compute_published_loss, start, arguments).fun
                > compute_published_loss(fit.log_weights, *arguments) + 1e-4
            )
    assert local_minimum_count, "descent from the geometric mean should fail on some of these"


def test_fit_dpm_with_tied_minima_adds_note():
    fit = fit_dpm(build_two_item_panel(4, 1 / 4), 0.5, scale=SCALE, spread=0.5)
    assert max(fit.weights) == pytest.approx(0.8, abs=0.01)
    assert "equally well" in fit.caption


@pytest.mark.parametrize("alpha", [0, 0.2])
@pytest.mark.parametrize("respondent_count", [1, 500])
def test_fit_dpm_with_minimum_at_infinity_is_penalized(alpha, respondent_count):
    fit = fit_dpm(build_two_item_panel(*[9] * respondent_count), alpha, items=["Cost", "Time"])
    assert fit.penalised and fit.converged
    assert 9 < 1 / fit.ratios[1] < 14
    assert "infinity" in fit.caption and "Cost against Time" in fit.caption


def test_penalty_keeps_dominant_item_above_runner_up():
    matrix = np.full((8, 8), np.nan)
    matrix[2:, 2:], matrix[0, 1:], matrix[1, 2:] = 1, 9, 8
    fit = fit_dpm(matrix)
    assert fit.penalised
    assert fit.weights[0] > 9 * fit.weights[1] > 72 * fit.weights[2]


@pytest.mark.parametrize(
    ("judgment", "message"),
    [
        (
            8,
            "stretches what people answered: it makes A 55.2 times B, where the geometric mean of the answers gives 8.",
        ),
        (1 / 7, "stretches what people answered: it makes B 14.5 times A,"),
        (3, "shrinks what people answered: it makes A 2.2"),
        (9, "infinity"),
    ],
)
def test_fit_dpm_with_distorted_ratio_suggests_fitted_spread(judgment, message):
    (note,) = fit_dpm(build_two_item_panel(*[judgment] * 10), items=["A", "B"]).notes
    assert message in note
    assert "--spread fitted" in note.render(format_flag)


def test_fit_dpm_with_outliers_reports_no_distortion():
    fit = fit_dpm(build_two_item_panel(*[2] * 8, 1 / 64, 1 / 64), 0.5, scale="power(2,6)")
    assert 1 / fit.ratios[1] == pytest.approx(2, rel=0.02)  # The geometric mean is 0.76.
    assert not fit.notes


def test_moved_with_single_precision_grades_is_empty():
    assert not fit_dpm(np.array([[1, 1 / 3], [np.nan, 1]], np.float32)).moved


def test_moved_lists_judgments_in_original_orientation():
    panel = Panel.from_judgments(3, 2, [0, 0, 1, 1], [0, 2, 1, 0], [1, 1, 0, 2], [3, 2.4, 20, 1 / 7])
    fit = fit_dpm(panel, items="abc")
    assert fit.moved == ((0, "c", "b", 2.4, 2), (1, "b", "a", 20, 9))
    assert "2 in all" in fit.caption and "b against a, from 20 to 9" in fit.caption
    assert fit_dpm(HOUSE).moved == ()


def test_respondent_weights_equal_repetition_and_omission():
    panel = remove_pairs(generate_matrices(4, 4), 0.1)
    weighted = fit_dpm(panel, respondent_weights=[20, 10, 10, 0])
    assert weighted.weights == pytest.approx(fit_dpm(panel[[0, 0, 1, 2]]).weights, abs=1e-6)
    assert not weighted.influence[3].any()


@pytest.mark.parametrize("options", [{}, {"kernel": "quartic"}, {"spread": "fitted"}, {"alpha": "auto"}])
def test_fit_dpm_is_permutation_equivariant_and_preserves_input(options):
    panel, order = generate_matrices(3, 6, noise=0.9), [3, 0, 5, 1, 4, 2]
    before = panel.copy()
    reordered = fit_dpm(panel[:, order][:, :, order], **options)
    assert reordered.weights == pytest.approx(fit_dpm(panel, **options).weights[order], abs=1e-5)
    assert np.array_equal(panel, before)


@pytest.mark.parametrize(("respondent_count", "n", "missing_rate"), [(30, 45, 0.97), (1, 200, 0)])
def test_fit_dpm_with_many_items_converges(respondent_count, n, missing_rate):
    panel = remove_pairs(generate_matrices(respondent_count, n), missing_rate)
    fit = fit_dpm(panel)
    expected = np.log(generate_matrices(50, n)).mean(axis=(0, 2))
    assert fit.converged
    assert np.corrcoef(fit.log_weights, expected)[0, 1] > 0.7


def test_fixed_spread_distorts_saaty_scale():
    assert 1 / fit_dpm(build_two_item_panel(3, 3)).ratios[1] == pytest.approx(2.2, abs=0.05)
    assert 1 / fit_dpm(build_two_item_panel(7, 7)).ratios[1] > 14


@pytest.mark.parametrize("kernel", ETA)
@pytest.mark.parametrize("judgment", [1, 2, 3, 7, 8, 9, 1 / 5])
def test_fitted_spread_recovers_unanimous_judgment(judgment, kernel):
    fit = fit_dpm(build_two_item_panel(*[judgment] * 10), kernel=kernel, spread="fitted")
    assert 1 / fit.ratios[1] == pytest.approx(judgment, rel=0.02 if kernel == "cauchy" else 1e-3)
    assert not fit.penalised and not fit.notes


def test_fitted_spread_with_one_dissenter_keeps_majority_grade():
    assert 1 / fit_dpm(build_two_item_panel(*[3] * 99, 4), spread="fitted").ratios[1] == pytest.approx(
        3, abs=0.02
    )


def test_fitted_spread_downweights_outliers():
    panel = build_two_item_panel(*[2, 3, 3, 3, 4] * 4, 1 / 9, 1 / 9)
    assert 1 / fit_dpm(panel, 0.3, spread="fitted").ratios[1] == pytest.approx(2.93, abs=0.05)


def test_fitted_spread_at_alpha_zero_equals_geometric_mean():
    panel = generate_matrices(20, 5)
    assert fit_dpm(panel, 0, spread="fitted").log_weights == pytest.approx(
        np.log(panel).mean(axis=(0, 2)), abs=1e-5
    )


def test_fitted_spread_minimizes_published_objective():
    arguments = generate_matrices(30, 4, noise=0.3, taste=0.2), 0.2, "gaussian", parse_scale("saaty")
    expected = minimize(
        lambda x: compute_published_loss(np.append(0, x[1:]), *arguments, np.exp(x[0])), np.zeros(4), tol=1e-9
    ).x
    assert fit_dpm(*arguments, spread="fitted").spread == pytest.approx(np.exp(expected[0]), rel=1e-3)


def test_fitted_spread_with_polarized_panel_stays_near_mean():
    panel = build_two_item_panel(*[9] * 6, *[1 / 9] * 3, 1)
    fit = fit_dpm(panel, spread="fitted")
    assert 1 / fit.ratios[1] == pytest.approx(9**0.3, rel=0.15)
    assert "upper limit" in fit.caption


def test_auto_alpha_increases_with_contamination():
    def compute_mean_alpha(case):
        panels = draw_case(case, 15, np.random.default_rng(0))
        return np.mean([fit_dpm(panel, "auto", scale=SCALE).alpha for panel in panels])

    assert compute_mean_alpha("II") < 0.2 < 0.25 < compute_mean_alpha("VI")


def test_fit_dpm_result_is_labeled_and_read_only():
    fit = fit_dpm({("Cost", "Time"): 3, ("Time", "Risk"): 2})
    assert list(fit.to_frame().index) == ["Cost", "Time", "Risk"]
    assert "alpha 0.2, gaussian kernel, scale saaty" in repr(fit)
    assert not fit.weights.flags.writeable


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": -0.1}, "`alpha` must be a number"),
        ({"alpha": np.nan}, "`alpha` must be a number"),
        ({"alpha": "best"}, "or 'auto'"),
        ({"kernel": "gausian"}, "Did you mean 'gaussian'"),
        ({"kernel": lambda z: z}, "decreasing"),
        ({"kernel": lambda z: 1 / z}, "finite"),
        ({"kernel": lambda z: np.maximum(1 - z, 0)}, "positive"),
        ({"kernel": lambda z: float(z)}, "NumPy array"),
        ({"spread": 0}, "`spread` must be a number"),
        ({"spread": "fit"}, "'fitted'"),
        ({"scale": "likert"}, "Cannot read the scale"),
        ({"respondent_weights": [1, 2]}, "one for each"),
    ],
)
def test_fit_dpm_with_invalid_option_raises_error(options, message):
    with pytest.raises(AhpError, match=message):
        fit_dpm(HOUSE, **options)


def test_fit_dpm_result_is_picklable():
    assert pickle.loads(pickle.dumps(fit_dpm(HOUSE))).criterion == pytest.approx(-183.2, abs=0.1)


def test_fit_dpm_with_invalid_input_raises_error():
    with pytest.raises(AhpError, match="compare a with c"):
        fit_dpm({("a", "b"): 2, ("c", "d"): 3})
    with pytest.raises(AhpError, match="at least two items"):
        fit_dpm([[1]])
    with pytest.raises(AhpError, match="positive"):
        answer_probabilities(0)


def test_fit_dpm_does_not_import_scipy():
    code = "import sys; from ahpkit.group.dpm import fit_dpm; fit_dpm([[1, 3], [1 / 3, 1]]).caption; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
