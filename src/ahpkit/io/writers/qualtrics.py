"""The questionnaire in Qualtrics's Advanced Format: a block for each comparison."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ahpkit.io.native_format import (
    QUALTRICS_GRADE_OFFSET,
    QUALTRICS_ITEM_OFFSET,
    build_qualtrics_choices,
    escape_qualtrics_text,
    quote_name,
)
from ahpkit.survey.questionnaire import Questionnaire
from ahpkit.survey.translation import get_text_direction

_QUESTIONS_PER_PAGE = 5
_MAX_BLOCK_NAME_LENGTH = 60
# The reader finds the names by their curly quotation marks, so the rest of a question must have none.
_STRAIGHT_QUOTES = str.maketrans("“”", '""')


class _Question(NamedTuple):
    """A single-choice question. `choices` holds each label by its exported code."""

    tag: str
    text: str
    choices: dict[int, str]


def render_qualtrics_survey(questionnaire: Questionnaire) -> bytes:
    _ = questionnaire.wording.translations.gettext
    if questionnaire.design == "best-worst":
        generate_questions = _generate_best_worst_questions
        introduction = _(
            "You will pick the first and the last of a list, then compare the others with those two. There are no wrong answers."
        )
    else:
        generate_questions = _generate_pair_questions
        introduction = _(
            "Each question shows two items. Choose the answer that best says which of them you put first, and by how much. "
            "The number says how many times as much it counts. Skip a question if you cannot tell."
        )
    is_right_to_left = get_text_direction(questionnaire.wording.language) == "rtl"
    wrap_html = '<div dir="rtl">{}</div>'.format if is_right_to_left else str
    title = escape_qualtrics_text(questionnaire.get_model().goal)
    lines = ["[[AdvancedFormat]]", "", "[[Block:Introduction]]", "", "[[Question:DB]]", "[[ID:introduction]]"]
    lines += [wrap_html(f"<b>{title}</b><br>{escape_qualtrics_text(introduction)}"), ""]
    for index, comparison in enumerate(questionnaire.comparisons):
        block_name = " ".join(re.findall(r"\w+", comparison.name))[:_MAX_BLOCK_NAME_LENGTH]
        lines += [f"[[Block:{f'{index + 1} {block_name}'.strip()}]]", ""]
        subject = _("With respect to {name}:").format(name=quote_name(comparison.name))
        for position, question in enumerate(generate_questions(questionnaire, index)):
            if position and position % _QUESTIONS_PER_PAGE == 0:
                lines += ["[[PageBreak]]", ""]
            lines += ["[[Question:MC:SingleAnswer:Vertical]]", f"[[ID:ahp_{index + 1}_{question.tag}]]"]
            lines += [wrap_html(escape_qualtrics_text(f"{subject} {question.text}")), "[[AdvancedChoices]]"]
            for code, label in question.choices.items():
                lines += [f"[[Choice:{code}]]", escape_qualtrics_text(label)]
            lines.append("")
    return "\n".join(lines).encode(errors="replace")


def _generate_pair_questions(questionnaire: Questionnaire, index: int) -> Iterator[_Question]:
    _ = questionnaire.wording.translations.gettext
    comparison = questionnaire.comparisons[index]
    phrases, grades = questionnaire.get_phrases(comparison), [round(grade) for grade in questionnaire.grades]
    for i, j in questionnaire.pairs[index]:
        first, second = comparison.items[i], comparison.items[j]
        # Translators: keep {a} before {b}. The reader of a Qualtrics export relies on their order.
        pair = _("{a} or {b}").format(a=quote_name(first), b=quote_name(second))
        choices = {
            choice.code: choice.label for choice in build_qualtrics_choices(first, second, grades, phrases)
        }
        yield _Question(f"{i + 1}_{j + 1}", f"{phrases.question.translate(_STRAIGHT_QUOTES)} {pair}", choices)


def _generate_best_worst_questions(questionnaire: Questionnaire, index: int) -> Iterable[_Question]:
    """The format has no display logic, so each item is asked about, with a choice for one that was picked."""
    _ = questionnaire.wording.translations.gettext
    comparison = questionnaire.comparisons[index]
    phrases, items = questionnaire.get_phrases(comparison), dict(enumerate(comparison.items, 1))
    item_choices = {QUALTRICS_ITEM_OFFSET + number: item for number, item in items.items()}
    for tag, question in zip(("best", "worst"), phrases.extreme_questions, strict=True):
        yield _Question(tag, question.translate(_STRAIGHT_QUOTES), item_choices)
    grade_choices = {
        QUALTRICS_GRADE_OFFSET + round(grade): f"{phrases.get_grade_label(grade)} ({grade:g})"
        for grade in (1, *questionnaire.grades)
    }
    for tag, question, exemption in (
        ("best", _("How far is your first pick above {item}?"), _("This is my first pick")),
        ("worst", _("How far is {item} above your last pick?"), _("This is my first or my last pick")),
    ):
        choices = {QUALTRICS_GRADE_OFFSET: f"{exemption} (0)", **grade_choices}
        for number, item in items.items():
            yield _Question(f"{tag}_{number}", question.format(item=quote_name(item)), choices)
