import numpy as np
import pytest

from ahpkit.errors import AhpError
from ahpkit.experiments.kurata_hamada import simulate
from ahpkit.experiments.kurata_hamada_cases import (
    CASES,
    SCALE,
    TRUE_PRIORITIES,
    compute_estimation_error,
    draw_case,
)
from ahpkit.group.aggregators.registry import AGGREGATORS
from ahpkit.matrix.pair_indexing import get_upper_triangle
from ahpkit.matrix.priority_methods import PRIORITY_METHODS

# Kurata and Hamada (2018), Table 3, from 200 runs.
TABLE_3 = {
    "eigenvector": [1.254, 0.404, 0.279, 0.502, 0.757, 0.849, 0.729, 1.297],
    "geometric": [1.253, 0.404, 0.282, 0.505, 0.755, 0.847, 0.738, 1.213],
    "harmonic": [1.654, 0.474, 0.263, 0.548, 0.780, 0.882, 0.836, 1.507],
    "ppm": [1.338, 0.420, 0.253, 0.508, 0.765, 0.857, 0.791, 1.236],
}


def draw_log_ratios(case, runs=200, **options):
    return np.log2(get_upper_triangle(draw_case(case, runs, np.random.default_rng(0), **options)))


def test_simulate_reproduces_classical_rows_of_table_3():
    table = simulate(1000, methods=list(TABLE_3), workers=1)
    sampling_error = table.standard_errors * np.sqrt(1 + 1000 / 200)
    published = np.array(list(TABLE_3.values()))
    assert np.delete(np.abs(table.errors - published) < 3.5 * sampling_error, 6, axis=1).all()
    assert table.errors[:, 6] == pytest.approx(
        published[:, 6], rel=0.2
    )  # Case VII is printed a little higher.


def test_simulate_reproduces_dpm_rows_of_table_3():
    table = simulate(200, cases=["III", "V", "VIII"], methods=["dpm-0", "dpm-0.2"], workers=1)
    published = [[0.184, 0.711, 1.285], [0.211, 0.563, 0.945]]
    assert (np.abs(table.errors - published) < 3.5 * np.sqrt(2) * table.standard_errors).all()


def test_draw_case_has_published_size_and_scale():
    for case, respondent_count in zip(CASES, [1, 10, 50, 10, 10, 10, 10, 10], strict=True):
        panels = draw_case(case, 4, np.random.default_rng(0))
        assert panels.shape == (4, respondent_count, 5, 5)
        assert np.isin(panels, SCALE.grades).all()


def test_draw_case_adds_published_outliers():
    clean = draw_log_ratios("II")
    assert (draw_log_ratios("V") != clean).mean() == pytest.approx(0.2 * 6 / 7, abs=0.01)
    assert set(draw_log_ratios("VI")[:, :2].ravel()) == {-3, 3}
    assert np.array_equal(draw_log_ratios("VI")[:, 2:], clean[:, 2:])
    for case, respondent_count in (("VII", 5), ("VIII", 10)):
        changed = draw_log_ratios(case) != clean
        assert np.array_equal(draw_log_ratios(case)[changed], -clean[changed])
        assert changed.any(axis=(0, 2)).sum() == respondent_count
        assert changed.any(axis=1).sum(axis=1).max() == 1
        assert changed.any(axis=(0, 1)).all()


def test_draw_case_with_respondent_variance_correlates_judgments():
    def compute_correlation(taste):
        log_ratios = draw_log_ratios("II", taste=taste).reshape(-1, 10)
        return np.corrcoef(log_ratios[:, 0], log_ratios[:, 1])[0, 1]

    assert abs(compute_correlation(0)) < 0.06 and compute_correlation(0.8) > 0.25


def test_estimation_error_fixes_first_priority_at_one():
    assert compute_estimation_error(3 * (TRUE_PRIORITIES + np.array([0, 0.5, -0.25, 0, 0]))) == pytest.approx(
        0.75
    )


def test_simulate_run_is_independent_of_workers_cases_and_run_count():
    options = {"methods": ["geometric", "dpm-0.2", "robust"], "taste": 0.3, "seed": 3}
    serial = simulate(30, cases=["V"], workers=1, **options)
    parallel = simulate(40, cases=["II", "V"], workers=2, **options)
    assert np.array_equal(serial.run_errors[:, 0], parallel.run_errors[:, 1, :30])
    assert not np.array_equal(
        serial.run_errors, simulate(30, cases=["V"], workers=1, **options | {"seed": 4}).run_errors
    )
    assert parallel.to_frame().loc["robust", ("error", "V")] == parallel.run_errors[2, 1].mean()


def test_simulate_accepts_every_registered_method():
    table = simulate(2, cases=["II"], methods=[*PRIORITY_METHODS, *AGGREGATORS, "dpm-0.2"], workers=1)
    errors = dict(zip(table.methods, table.errors[:, 0], strict=True))
    assert errors["judgments"] == pytest.approx(errors["eigenvector"])
    assert errors["dpm"] == pytest.approx(errors["dpm-0.2"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 1}, "2 to 100,000 runs"),
        ({"runs": 10**9}, "2 to 100,000 runs"),
        ({"cases": ["IX"]}, "Unknown case"),
        ({"methods": ["robsut"]}, "Did you mean 'robust'"),
        ({"methods": []}, "no method"),
        ({"taste": -1}, "`taste` must be"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
    ],
)
def test_simulate_with_invalid_option_raises_error(options, message):
    with pytest.raises(AhpError, match=message):
        simulate(**options)
