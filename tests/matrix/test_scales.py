import json

import numpy as np
import pytest

import ahpkit
from ahpkit.matrix.scales import RESCALINGS, parse_scale, rescale_ratios
from tests.support.panels import load_city200


@pytest.mark.parametrize(
    ("scale", "upper_grades"),
    [
        ("saaty", range(1, 10)),
        ("Saaty9", [1, 3, 5, 7, 9]),
        ("saaty7", [1, 3, 5, 7]),
        ("power(2,3)", [1, 2, 4, 8]),
        ("power:1.5,2", [1, 1.5, 2.25]),
        ("1/4, 0.33, 1, 3", [1, 3, 4]),
        ([3, 1 / 3], [3]),
    ],
)
def test_parse_scale_with_name_or_grades_adds_reciprocals(scale, upper_grades):
    assert parse_scale(scale).grades.tolist() == sorted(
        {*upper_grades, *(1 / grade for grade in upper_grades)}
    )


@pytest.mark.parametrize(
    "scale", ["", "likert", "1", "9", "0,1,2", "1/0", "nan,2", "power(1,3)", "power(9,99)", 9]
)
def test_parse_scale_with_invalid_input_raises_error(scale):
    with pytest.raises(ahpkit.AhpError, match="scale"):
        parse_scale(scale)


def test_scale_round_is_logarithmic_and_symmetric():
    ratios = np.array([1.4, 1.45, 2**0.5, 100, np.nan])
    expected = np.array([1, 2, 1, 9, np.nan])
    np.testing.assert_array_equal(parse_scale("saaty").round(ratios), expected)
    np.testing.assert_array_equal(parse_scale("saaty").round(1 / ratios), 1 / expected)


@pytest.mark.parametrize(("number", "name"), list(enumerate(RESCALINGS)))
def test_rescaling_of_city200_matches_ahp_os(data, number, name):
    pooled = np.exp(np.log(load_city200(data)).mean(axis=0))
    expected = json.loads((data / "ahp-os/expected.json").read_bytes())["city00"][f"scale_{number}"]
    result = ahpkit.priorities(pooled, rescale=name, random_index="alonso-lamata")
    assert result.weights == pytest.approx(list(expected["group"]["City"].values()), abs=2e-4)
    # AHP-OS stops its power iteration early, which shows in the eigenvalue of the steepest scales.
    assert result.cr == pytest.approx(expected["group_cr"]["City"], abs=2e-4, rel=3e-3)


def test_rescale_ratios_outside_domain_raises_error():
    assert rescale_ratios(np.array([5, 1 / 5]), "balanced", 4) == pytest.approx([14 / 6, 6 / 14])
    with pytest.raises(ahpkit.AhpError, match="1/9 to 9"):
        rescale_ratios(np.array([12.0]), "balanced", 4)
