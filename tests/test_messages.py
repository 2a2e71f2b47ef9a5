import pickle

import pytest

from ahpkit.errors import AhpError
from ahpkit.messages import Message, Option, format_flag, join_messages


def build_message(label="North", location=""):
    return Message("small_subgroup", t"{label!r} is small; set {Option('max_cr', 0.2)}.", location)


def test_message_with_option_renders_keyword_or_flag():
    assert build_message() == "'North' is small; set max_cr=0.2."
    assert build_message().render(format_flag) == "'North' is small; set --max-cr 0.2."


def test_message_nested_in_error_or_joined_keeps_its_option():
    error = AhpError(t"Comparison 'A': {join_messages(['First.', '', build_message()])}")
    for copy in (error, pickle.loads(pickle.dumps(error))):
        assert (
            copy.message.render(format_flag) == "Comparison 'A': First. 'North' is small; set --max-cr 0.2."
        )


def test_replace_params_changes_only_the_parameter():
    assert build_message("is").replace_params(label="r1") == "'r1' is small; set max_cr=0.2."


def test_message_location_is_outside_the_text_and_distinguishes_messages():
    message = build_message(location="sheet 'Ana'")
    assert "Ana" not in message
    assert message.prefix_location().startswith("sheet 'Ana': 'North'")
    assert len({message, build_message(location="sheet 'Bo'"), pickle.loads(pickle.dumps(message))}) == 2


def test_message_attribute_assignment_raises():
    with pytest.raises(AttributeError):
        build_message().code = "other"
