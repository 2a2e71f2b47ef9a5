import pytest

from ahpkit.survey.wording import Wording


@pytest.mark.parametrize(
    ("ratio", "scale", "expected"),
    [
        (1, "saaty", "A and B are equally important"),
        (9, "saaty9", "A is extremely more important than B"),
        (1 / 7, "saaty", "B is very strongly more important than A"),
        (1 / 4, "power(2,3)", "B over A: 4 times"),
    ],
)
def test_format_judgment_names_dominant_item_first(ratio, scale, expected):
    assert Wording().get_phrases(scale=scale).format_judgment("A", "B", ratio) == expected
