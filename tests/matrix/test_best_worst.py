"""The best-worst models, against the BWM Solver's results and linear programming."""

import json

import numpy as np
import pandas as pd
import pytest

from ahpkit import AhpError, compute_best_worst_priorities
from tests.support.best_worst import optimize_nonlinear_model, solve_linear_program


def generate_ratings(rng, index):
    """Return arbitrary ratings. They are integers for odd indices, and have two values for every third."""
    n = rng.integers(2, 11)
    b, o = rng.integers(1, 10, (2, n)).astype(float) if index % 2 else rng.uniform(0.7, 9, (2, n))
    best, worst = rng.choice(n, 2, replace=False)
    b[best] = o[worst] = 1
    if index % 3:
        o[best] = b[worst]
    return b, o, best, worst


def test_linear_model_reproduces_bwm_solver(data):
    examples = json.loads((data / "method-examples.json").read_bytes())["examples"]
    examples = [example for example in examples if example["id"].startswith("bwm_linear_solver")]
    assert len(examples) == 4
    for example in examples:
        result, expected = compute_best_worst_priorities(**example["inputs"]), example["expected"]
        assert [*result.weights, result.xi] == pytest.approx([*expected["weights"], expected["xi"]], abs=1e-6)
        assert result.cr == pytest.approx(expected.get("input_cr", 25 / 42), abs=1e-6)


def test_linear_closed_form_equals_linprog():
    rng = np.random.default_rng(0)
    for index in range(150):
        b, o, best, worst = generate_ratings(rng, index)
        result = compute_best_worst_priorities(b, o, best_index=best, worst_index=worst)
        weights, xi = solve_linear_program(b, o, best, worst)
        assert np.abs(np.append(result.weights - weights, result.xi - xi)).max() < 1e-9


def test_nonlinear_closed_form_equals_linprog():
    rng = np.random.default_rng(1)
    for index in range(40):
        b, o, best, worst = ratings = generate_ratings(rng, index)
        result = compute_best_worst_priorities(b, o, "nonlinear", best_index=best, worst_index=worst)
        weights, item = result.weights, rng.integers(len(b))
        deviations = np.abs([weights[best] / weights - b, weights / weights[worst] - o])
        assert deviations.max() == pytest.approx(result.xi, abs=1e-9)
        objective = np.eye(len(b))[item]
        assert result.xi < 1e-9 or optimize_nonlinear_model(*ratings, result.xi - 1e-4, objective) is None
        bounds = [
            sign * optimize_nonlinear_model(*ratings, result.xi + 1e-9, sign * objective) for sign in (1, -1)
        ]
        assert result.weight_ranges[item] == pytest.approx(bounds, abs=1e-6)


def test_input_cr_uses_absolute_deviation_and_names_item_to_revisit():
    result = compute_best_worst_priorities({"A": 1, "B": 2, "C": 3, "D": 9}, {"D": 1, "C": 3, "B": 2, "A": 9})
    assert (result.cr, result.threshold, result.is_inconsistent) == (pytest.approx(5 / 72), 0.2681, False)
    assert result.revisit_advice == "A over B (2) times B over D (2) is 4, but A over D is rated 9."


@pytest.mark.parametrize(("b", "o"), [([1, 2, 2], [2, 2, 1]), ([1, *[3] * 9, 9], [9, *[4] * 9, 1])])
def test_threshold_is_nan_where_none_is_published(b, o):
    result = compute_best_worst_priorities(b, o)
    assert np.isnan(result.threshold)
    assert result.cr > 0
    assert "published only" in result.caption


def test_best_and_worst_among_several_ratings_of_1_are_the_extreme_ones():
    result = compute_best_worst_priorities([1, 1, 5, 6], [5, 6, 1, 1])
    assert (result.best_index, result.worst_index, result.notes) == (1, 3, ())


def test_best_among_several_ratings_of_1_is_that_on_which_both_vectors_agree():
    assert compute_best_worst_priorities([1, 1, 3, 5], [5, 6, 2, 1]).best_index == 0


def test_missing_rating_is_completed_consistently():
    result = compute_best_worst_priorities(
        [[1, 2, np.nan, 8], [1, np.nan, 4, 8]], [[8, 4, 2, 1], [8, np.nan, 2, 1]]
    )
    assert result.weights[0] == pytest.approx(np.array([8, 4, 2, 1]) / 15)
    assert np.isnan(result.weights[1]).all()
    assert [note.code for note in result.notes] == ["best_worst_unsolved"]


def test_two_values_for_best_over_worst_get_note():
    [note] = compute_best_worst_priorities([1, 2, 4], [5, 2, 1]).notes
    assert note.code == "best_worst_two_values"


def test_dataframes_are_aligned_by_column_name():
    b, o = pd.DataFrame({"A": [1], "B": [2], "C": [4]}), pd.DataFrame({"C": [1], "B": [2], "A": [4]})
    assert compute_best_worst_priorities(b, o).to_frame().iloc[0].to_dict() == pytest.approx(
        {"A": 4 / 7, "B": 2 / 7, "C": 1 / 7, "cr": 0}
    )


@pytest.mark.parametrize(
    ("b", "o", "options", "message"),
    [
        ([2, 3, 4], [4, 2, 1], {}, "best_to_others: there is no best item"),
        ([[1, 2, 4], [1, 2, 4]], [[4, 2, 1], [4, 2, 2]], {}, r"others_to_worst\[1\]: there is no worst item"),
        ([1, 2, 4], [4, 2, 1], {"best_index": 1}, "found 2 for the best item"),
        ([1, 1], [1, 1], {"best_index": 0, "worst_index": 0}, "both the best and the worst"),
        ([1, 0, 4], [4, 2, 1], {}, "found 0"),
        ([1, 2], [2, 1, 1], {}, "shapes"),
        ([1, (1, 2, 3)], [2, 1], {}, "Fuzzy best-worst"),
        ([1, 2], [2, 1], {"best_index": 2}, "from 0 to 1"),
    ],
)
def test_invalid_vectors_raise_error(b, o, options, message):
    with pytest.raises(AhpError, match=message):
        compute_best_worst_priorities(b, o, **options)
