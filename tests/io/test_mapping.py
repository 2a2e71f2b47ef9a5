"""The mapping templates that questions carry, and their YAML text."""

import pickle

import pytest

from ahpkit.errors import AhpError
from ahpkit.io.mapping import MappingFile, format_mapping, parse_mapping
from ahpkit.messages import format_flag
from tests.io.reading import catch_question

UNNAMED_COLUMNS = "id,Q1,Q2,Q3\na,6,5,2\nb,3,2,7\nc,2,2,1\nd,4,6,2\ne,7,3,3\n"


def test_template_for_complete_columns_assumes_the_pair_order():
    question = catch_question(UNNAMED_COLUMNS)
    assert question.template["comparisons"]["criteria"][0] == {"pair": ["item 1", "item 2"], "column": "Q1"}
    assert "\n    - {pair: [item 1, item 2], column: Q1}\n" in question.draft


def test_template_for_a_side_column_with_two_branches_leaves_pairs_unfilled():
    rows = ["CASE,QUESTNNR,Q1,Q2,Q3", "1,x,1,4,", "2,x,2,,3", "3,x,1,2,", "4,x,-9,,", "5,x,-1,,"]
    text = catch_question("\n".join(rows)).draft
    assert "item 1" not in text
    assert "[TODO, TODO]" in text
    assert "missing: [-9]" in text


def test_question_after_pickling_keeps_its_template_and_options():
    question = catch_question(UNNAMED_COLUMNS)
    restored = pickle.loads(pickle.dumps(question))
    assert (restored.template, restored.problem.code) == (question.template, "unknown_layout")
    assert "--mapping mapping.yaml" in restored.message.render(format_flag)
    assert "mapping='mapping.yaml'" in str(restored)


@pytest.mark.parametrize(
    "text",
    [
        "3",
        "-3",
        "010",
        "1:3",
        "no",
        "null",
        "=",
        "--",
        "a, b",
        "a: b",
        "{first} wins",
        'it\'s "½"',
        "# 左",
        "x" * 300,
    ],
)
def test_format_mapping_for_special_text_round_trips(text):
    pairs = [{"pair": [text, "B"], "column": text}]
    template = MappingFile().build_template(answers={text: text}, missing=[text], comparisons={text: pairs})
    formatted = format_mapping(template)
    assert parse_mapping(formatted) == template
    assert len([line for line in formatted.splitlines() if not line.startswith("#")]) == 7


@pytest.mark.parametrize("text", ["answers: {1: 3", "", "- a"])
def test_parse_mapping_for_invalid_text_raises(text):
    with pytest.raises(AhpError, match=r"mapping\.yaml"):
        parse_mapping(text)
