"""Fuzzy priorities of one matrix or a stack, and fuzzy scales."""

import json

import numpy as np
import pytest

import ahpkit
from ahpkit import AhpError, compute_fuzzy_priorities
from ahpkit.matrix.fuzzy_scales import FUZZY_SCALES, fuzzify_ratios, parse_fuzzy_scale
from tests.support.fuzzy import simulate_fuzzy_matrices

JUDGMENTS = {("A", "B"): (1, 2, 3), ("A", "C"): (3, 4, 5), ("B", "C"): (1, 2, 3)}


@pytest.fixture(scope="module")
def method_examples(data):
    return {
        entry["id"]: entry for entry in json.loads((data / "method-examples.json").read_bytes())["examples"]
    }


def generate_stack(count=6, n=5):
    rng = np.random.default_rng(n)
    return simulate_fuzzy_matrices(rng, rng.normal(0, 0.7, (count, n)))


def compute_reference_weights(matrix, method):
    """Follow the formulas one cell at a time."""
    n = len(matrix)
    rows = [
        [np.prod(row[:, k]) ** (1 / n) if method == "buckley" else sum(row[:, k]) for k in range(3)]
        for row in matrix
    ]
    totals = [sum(row[k] for row in rows) for k in range(3)]
    numbers = [(low / totals[2], middle / totals[1], high / totals[0]) for low, middle, high in rows]

    def compute_possibility(first, second):
        if first[1] >= second[1]:
            return 1
        overlap = first[2] - second[0]
        return overlap / (first[2] - first[1] + second[1] - second[0]) if overlap > 0 else 0

    scores = [
        sum(x) if method == "buckley" else min(compute_possibility(x, y) for y in numbers) for x in numbers
    ]
    return np.divide(scores, sum(scores)), np.array(numbers)


def test_buckley_reproduces_sun_2010(method_examples):
    example = method_examples["buckley_sun_2010"]
    result = compute_fuzzy_priorities(example["inputs"]["matrix"])
    assert result.fuzzy_weights == pytest.approx(
        np.array(example["expected"]["fuzzy_weights"]), abs=example["tolerance"]
    )
    assert compute_fuzzy_priorities(result.matrix, "extent").zero_weight_items == ("item 5", "item 6")


@pytest.mark.parametrize("method", ["buckley", "extent"])
def test_weights_match_cell_by_cell_calculation(method):
    stack = generate_stack(40)
    result = compute_fuzzy_priorities(stack, method)
    for index, matrix in enumerate(stack):
        weights, numbers = compute_reference_weights(matrix, method)
        assert result.weights[index] == pytest.approx(weights, abs=1e-12)
        assert result.fuzzy_weights[index] == pytest.approx(numbers, abs=1e-12)


def test_wang_elhag_extents_of_two_items_are_their_interval_weights():
    result = compute_fuzzy_priorities(
        {("A", "B"): (0.65 / 0.35, 0.7 / 0.3, 0.75 / 0.25)}, "extent-wang-elhag"
    )
    assert result.fuzzy_weights == pytest.approx(np.array([[0.65, 0.7, 0.75], [0.25, 0.3, 0.35]]))
    assert result.weights.tolist() == [1, 0]
    assert "B (29.8% by Buckley's method)" in result.notes[0]


@pytest.mark.parametrize("n", [2, 5, 30])
@pytest.mark.parametrize("has_gap", [False, True])
def test_zero_width_gives_crisp_geometric_mean(n, has_gap):
    middles = generate_stack(n=n)[..., 1]
    if has_gap and n > 2:
        middles[:, 0, 1] = middles[:, 1, 0] = np.nan
    crisp, fuzzy = (
        ahpkit.priorities(middles, "geometric"),
        compute_fuzzy_priorities(np.stack([middles] * 3, axis=-1)),
    )
    assert fuzzy.weights == pytest.approx(crisp.weights, abs=1e-12)
    assert fuzzy.cr == pytest.approx(crisp.cr, abs=1e-12)


def test_consistent_middle_values_have_cr_0_and_gogus_boucher_follows_its_definition():
    result = compute_fuzzy_priorities(JUDGMENTS)
    means = np.sqrt(result.matrix[..., 0] * result.matrix[..., 2])
    # The principal eigenvector of a 3 x 3 reciprocal matrix is its row geometric mean.
    expected = (np.linalg.eigvals(means).real.max() - 3) / 2 / 0.1796
    assert result.cr == 0
    assert result.gogus_boucher_cr == pytest.approx([0, expected])


def test_missing_pair_gets_implied_middle_value_and_mean_width():
    incomplete = {("A", "B"): (1, 2, 4), ("B", "C"): (1.5, 3, 6)}
    result = compute_fuzzy_priorities(incomplete)
    expected = compute_fuzzy_priorities(incomplete | {("A", "C"): (3, 6, 12)})
    assert result.fuzzy_weights == pytest.approx(expected.fuzzy_weights)
    assert [note.code for note in result.notes] == ["fuzzy_pairs_completed"]


def test_disconnected_matrix_of_stack_has_nan_weights():
    stack = generate_stack()
    stack[2, 0, 1:] = stack[2, 1:, 0] = np.nan
    result = compute_fuzzy_priorities(stack, "extent")
    for statistic in result.weights[:, 0], result.cr, result.gogus_boucher_cr[:, 1]:
        assert np.flatnonzero(np.isnan(statistic)).tolist() == [2]


@pytest.mark.parametrize(
    ("judgments", "message"),
    [
        ({("A", "B"): (4, 3, 2)}, r"Row 'A', column 'B'.*out of order.*\(2, 3, 4\)"),
        ({("A", "B"): (2, 3, 4), ("B", "A"): (2, 3, 4)}, r"mirror cell.*\(1/4, 1/3, 1/2\)"),
        ({("A", "B"): (0, 1, 2)}, "three positive ratios"),
        ({("A", "B"): (2, np.nan, 4)}, "Give all three"),
        ({("A", "B"): (2, 3, 4), ("A", "A"): (1, 2, 3)}, "on the diagonal"),
        ({("A", "B"): (1, 2, 3, 4)}, "Trapezoidal"),
        ({("A", "B"): (2, 4)}, "Interval"),
        ({("A", "B"): (1, 2, 3), ("C", "D"): (1, 2, 3)}, "no answer links"),
        (np.ones((3, 3)), r"shape \(..., n, n, 3\)"),
        ([[(1, 1, 1), (1, 2)], [(1, 1, 1), (1, 1, 1, 1)]], "three numbers"),
    ],
)
def test_invalid_matrix_raises_error_with_remedy(judgments, message):
    with pytest.raises(AhpError, match=message):
        compute_fuzzy_priorities(judgments)


def test_fuzzify_ratios_takes_grades_reciprocals_and_values_between():
    numbers = fuzzify_ratios(np.array([3, 1 / 3, 1, 9, 18, 6**0.5]), FUZZY_SCALES["plus-minus-1"])
    expected = [
        [2, 3, 4],
        [1 / 4, 1 / 3, 1 / 2],
        [1, 1, 1],
        [9, 9, 9],
        [18, 18, 18],
        [2**0.5, 6**0.5, 12**0.5],
    ]
    assert numbers == pytest.approx(np.array(expected))


@pytest.mark.parametrize("text", ["wide", "3=4,3,2", "3=2,3", "1/2=1,2,3", "3=2,3,4;3=1,3,5", "3=1/0,3,4"])
def test_invalid_fuzzy_scale_raises_error(text):
    with pytest.raises(AhpError, match="fuzzy scale"):
        parse_fuzzy_scale(text)


@pytest.mark.parametrize("n", [1, 2, 3, 7, 20])
def test_fast_path_for_one_matrix_matches_stack(n):
    rng = np.random.default_rng(n)
    stack = simulate_fuzzy_matrices(rng, np.zeros((10, n)), noise_sd=2)
    expected = compute_fuzzy_priorities(stack)
    for index, matrix in enumerate(stack):
        for data in matrix, [list(map(tuple, row)) for row in matrix.tolist()]:
            result = compute_fuzzy_priorities(data)
            assert result.fuzzy_weights == pytest.approx(expected.fuzzy_weights[index], abs=1e-13)
            assert [*result.weights, result.cr] == pytest.approx(
                [*expected.weights[index], expected.cr[index]], abs=1e-11
            )


@pytest.mark.parametrize("cell", [(4, 3, 2), (2, 5, 4), (2, 3, np.inf), (-4, -3, -2)])
def test_fast_path_leaves_invalid_reciprocal_matrix_to_validation(cell):
    matrix = np.ones((2, 2, 3))
    matrix[0, 1], matrix[1, 0] = cell, 1 / np.array(cell[::-1])
    with pytest.raises(AhpError):
        compute_fuzzy_priorities(matrix)
