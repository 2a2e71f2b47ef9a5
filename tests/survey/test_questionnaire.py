from pathlib import Path

import pytest

from ahpkit import AhpError, Model, Questionnaire, load_model, write_questionnaire
from ahpkit.messages import format_flag
from ahpkit.survey.design import list_all_pairs

EIGHT_ITEMS = Model.hierarchy("Site", list("ABCDEFGH"))


def test_questionnaire_with_alternatives_asks_for_preference():
    questionnaire = Questionnaire.of(Model.hierarchy("Trip", ["Cost", "Time"], ["Bus", "Train"]))
    assert [
        (comparison.parent, questionnaire.get_phrases(comparison).question)
        for comparison in questionnaire.comparisons
    ] == [
        ("Trip", "Which is more important?"),
        ("Cost", "Which do you prefer?"),
        ("Time", "Which do you prefer?"),
    ]


def test_respondent_prompts_of_short_design_match_release():
    """A running survey depends on these: each stored response belongs to one of its respondent's pairs."""
    questionnaire = Questionnaire.of(Model.hierarchy("Site", list("ABCDE")), short=True)
    assert questionnaire.list_respondent_prompts("seed") == [
        (0, 4, 0),
        (0, 3, 2),
        (0, 4, 1),
        (0, 3, 0),
        (0, 1, 2),
    ]


def test_respondent_pairs_of_short_design_cover_all_pairs_across_respondents():
    questionnaire = Questionnaire.of(EIGHT_ITEMS, short=True)
    selections = [questionnaire.select_respondent_pairs(str(seed), 0) for seed in range(20)]
    assert {len(pairs) for pairs in selections} == {questionnaire.pair_count} == {16}
    assert frozenset().union(*selections) == set(list_all_pairs(8))


def test_questionnaire_above_pair_limit_suggests_short_design():
    model = Model.hierarchy("Site", ["Cost", "Time"], [f"Site {index}" for index in range(200)])
    with pytest.raises(AhpError, match="Add short=True") as error:
        Questionnaire.of(model)
    assert "Add --short," in error.value.message.render(format_flag)


def test_write_questionnaire_without_model_raises(tmp_path):
    questionnaire = Questionnaire(Questionnaire.of(EIGHT_ITEMS).comparisons)
    with pytest.raises(AhpError, match="has no `model`"):
        write_questionnaire(questionnaire, tmp_path / "form.html")


def test_write_questionnaire_with_names_equal_after_reading_raises(tmp_path):
    model = Model.hierarchy("Trip", ["Cost", "Co\u200bst"])
    with pytest.raises(AhpError, match="would be read as one name"):
        write_questionnaire(Questionnaire.of(model), tmp_path / "form.xlsx")


def test_alternatives_under_risks_are_not_asked_by_preference():
    questionnaire = Questionnaire.of(load_model(Path(__file__).parents[2] / "examples/bocr-depot.yaml").model)
    [phrases] = (
        questionnaire.get_phrases(prompt) for prompt in questionnaire.comparisons if prompt.name == "Risks"
    )
    assert phrases.question == "Which is costlier or riskier?"
    assert phrases.format_judgment("A", "B", 3) == "A over B: 3 times"


def test_adaptive_design_below_one_cycle_for_each_comparison_raises():
    assert Questionnaire.of(EIGHT_ITEMS, design="adaptive").pair_count == 14
    with pytest.raises(AhpError, match="Ask at least 8"):
        Questionnaire.of(EIGHT_ITEMS, design="adaptive", pair_budget=7)
