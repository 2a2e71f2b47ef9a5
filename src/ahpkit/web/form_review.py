"""The study form as it was understood, and the parts of it that are probably typing errors."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.study.model import Model
from ahpkit.study.names import normalize_name
from ahpkit.web.survey import BackgroundQuestion
from ahpkit.web.survey_form import SurveyForm

_SEPARATOR = re.compile(r"[,;](?!\d)|[，；、،]")
_PARENTHESES = re.compile(r"\([^()]*\)")


class FormReview(NamedTuple):
    """What was understood before any `error`. The owner must confirm each of `warnings` to save the form."""

    model: Model | None = None
    background: tuple[BackgroundQuestion, ...] = ()
    pair_count: int = 0
    warnings: tuple[str, ...] = ()
    error: str = ""


def review_form(form: SurveyForm) -> FormReview:
    """Review the typed text. A model file is not parsed."""
    review = FormReview()
    try:
        review = review._replace(background=form.parse_background())
        if not form.model_text.strip():
            # The tree is shown before the goal is typed.
            model = form.model_copy(update={"goal": form.goal.strip() or "Your goal"}).build_model()
            review = review._replace(model=model)
            review = review._replace(pair_count=form.build_questionnaire(model).pair_count)
    except AhpError as error:
        review = review._replace(error=error.message)
    warnings = [*(_check_model(review.model) if review.model else ()), *_check_background(review.background)]
    return review._replace(warnings=tuple(dict.fromkeys(warnings)))


def _check_model(model: Model) -> Iterator[str]:
    parents_by_key, names_by_key = defaultdict(list), dict[str, str]()
    for parent, children in model.children.items():
        if len(children) == 1 and (parent != model.goal or children[0] in model.children):
            yield (
                f"{children[0]!r} is the only item under {parent!r}, so it gets all of that weight, and nobody is asked "
                "about it. If they are at the same level, give them the same indentation."
            )
        yield from _check_separators(children)
        for child in children:
            parents_by_key[key := normalize_name(child)].append(parent)
            names_by_key.setdefault(key, child)
    for key, parents in parents_by_key.items():
        if len(parents) > 1:
            yield (
                f"{names_by_key[key]!r} is under {format_list(parents, quote=True)}. Spelled alike, it is one criterion "
                "that gets weight from each. If these are different things, give them different names."
            )
    yield from _check_separators(model.alternatives)
    for name, measure in model.measures.items():
        has_non_positive = any(value is not None and value <= 0 for value in measure.values)
        if has_non_positive and measure.normalization == "ratio" and measure.curve is None:
            yield f"{name!r} has a value of 0 or less, which a proportional value function may not score. Choose another."


def _check_background(questions: Sequence[BackgroundQuestion]) -> Iterator[str]:
    for text, choices in questions:
        if len(choices) == 1:
            yield f"{choices[0]!r} is the only choice of {text!r}. Put each choice on its own line, and indent no question."
        yield from _check_separators(choices)


def _check_separators(names: Sequence[str]) -> Iterator[str]:
    for name in names:
        part_count = len(_SEPARATOR.split(_PARENTHESES.sub("", name)))
        # Beside other lines, one comma is usually part of a name, as in "Smith, Jane".
        if part_count > (1 if len(names) == 1 else 2):
            yield f"{name!r} is read as one name. If it is {part_count} names, put each on its own line."
