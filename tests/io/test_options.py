from dataclasses import fields
from inspect import signature

import pytest

from ahpkit.errors import AhpError
from ahpkit.io.options import ReadOptions
from ahpkit.io.reader import read


@pytest.mark.parametrize(
    "options", [{"negative": "left"}, {"codes": "ratio"}, {"codes": "1-8"}, {"codes": "3-3"}, {"codes": 9}]
)
def test_read_options_with_an_invalid_value_raises(options):
    with pytest.raises(AhpError, match="Unknown"):
        ReadOptions(**options)


def test_read_options_to_keywords_returns_only_set_options():
    options = ReadOptions(pool=False, keep_columns="Name", mapping={"missing": [0]})
    assert options.to_keywords() == {"mapping": "mapping.yaml", "pool": False, "keep_columns": ("Name",)}


def test_read_options_fields_match_read_keywords_and_recorded_keywords():
    names = [field.name for field in fields(ReadOptions)]
    assert list(signature(read).parameters) == ["source", "more", *names, "by"]
    options = dict.fromkeys(names, "x") | {
        "negative": "first",
        "codes": "1-9",
        "shared_items": "classes",
        "triangle": "mean",
    }
    assert list(ReadOptions(**options).to_keywords()) == names
