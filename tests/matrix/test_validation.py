from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import ahpkit

NAN = np.nan
EXACT = np.array([[1, 3, 9], [1 / 3, 1, 3], [1 / 9, 1 / 3, 1]])
NAMES = ["Cost", "Time", "Risk"]


@pytest.mark.parametrize(
    "matrix",
    [
        EXACT.tolist(),
        EXACT.astype(np.float32),
        np.asfortranarray(EXACT),
        [[1, 3, 9], [0.33, 1, 3], [0.11, 0.34, 1]],
        [[1, 3, 9], [NAN, 1, 3], [NAN, NAN, 1]],
        [[None, None, None], [Fraction(1, 3), None, None], ["1/9", " 1/3 ", ""]],
        np.ma.masked_equal([[1, 3, 9], [5, 1, 3], [5, 5, 1]], 5),
        {("Cost", "Time"): 3, ("Risk", "Time"): 1 / 3, ("Time", "Cost"): 0.33, ("Cost", "Risk"): 9},
        pd.DataFrame(EXACT, NAMES, NAMES)[["Risk", "Cost", "Time"]],
        pd.DataFrame(EXACT, columns=NAMES),
        pd.DataFrame([[1, 3, 9], [None, 1, 3], [None, None, 1]], NAMES, NAMES).convert_dtypes(),
    ],
)
def test_priorities_with_any_input_format_returns_same_weights(matrix):
    assert ahpkit.priorities(matrix).weights == pytest.approx(np.array([9, 3, 1]) / 13, abs=1e-12)


def test_priorities_with_labelled_matrices_aligns_by_name():
    frame = pd.DataFrame(EXACT, NAMES, NAMES)
    result = ahpkit.priorities([frame, frame.iloc[::-1, ::-1]])
    assert result.items == tuple(NAMES)
    assert result.weights[1] == pytest.approx(np.array([9, 3, 1]) / 13)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 0], [1, 1]], r"Row 'item 1', column 'item 2': found 0\. .*NaN"),
        ([[1, -3], [-1 / 3, 1]], "found -3"),
        ([[1, np.inf], [0, 1]], "found inf"),
        ([[1, "much"], [1, 1]], "column 'item 2': found 'much'"),
        ([[1, "1/0"], [1, 1]], "found '1/0'"),
        ([[1, 2j], [1, 1]], "Put a ratio"),
        ([[1, 4], [4, 1]], "mirror cell holds 4 instead of 1/4"),
        ([[1, 9], [0.1, 1]], "mirror cell"),
        ([[2, 1], [1, 1]], "diagonal"),
        ([[[1, 1], [1, 1]], [[1, 2], [2, 1]]], r"Matrix \[1\], row 'item 1'"),
        ([[1, 2, 3], [1, 1, 1]], r"square.*\(2, 3\)"),
        ([[1, 2], [1]], "differ in length"),
        ([], "square"),
        ("survey.csv", "ahpkit.analyze"),
        ([[1, "/3"], [3, 1]], "found '/3'"),
        ([[1, "1/"], [None, 1]], "found '1/'"),
        (None, "square"),
        ({}, "empty"),
        (np.ones((0, 3, 3)), "no matrix"),
        (np.ones((201, 201)), "at most 200"),
        ({"Cost": 3}, "not a pair"),
        (pd.DataFrame(np.ones((2, 2)), ["A", "A"], ["A", "A"]), "'A' is repeated"),
        (pd.DataFrame(np.ones((2, 2)), ["A", "B"], ["A", "C"]), "'B' has no column"),
    ],
)
def test_priorities_with_invalid_matrix_reports_location_and_fix(matrix, message):
    with pytest.raises(ahpkit.AhpError, match=message):
        ahpkit.priorities(matrix)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"method": "geometrik"}, "Did you mean 'geometric'"),
        ({"random_index": "satty"}, "Did you mean 'saaty'"),
        ({"rescale": "root"}, "square-root"),
        ({"items": ["A", "B"]}, "2 names for 3 items"),
    ],
)
def test_priorities_with_invalid_option_raises_error(option, message):
    with pytest.raises(ahpkit.AhpError, match=message):
        ahpkit.priorities(EXACT, **option)
