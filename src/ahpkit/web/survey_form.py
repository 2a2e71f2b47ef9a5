"""The form in which the owner defines a survey, and its validation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, get_args

from pydantic import BaseModel, Field, PlainValidator

from ahpkit.errors import AhpError, require_choice
from ahpkit.io.native_format import LONG_HEADER, predict_read_text
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.matrix.scales import format_ratio
from ahpkit.study.model import Model
from ahpkit.study.names import normalize_name, require_distinct_names
from ahpkit.survey.questionnaire import Design, Questionnaire, VerbalScale, build_comparison_prompts
from ahpkit.survey.wording import COMPARATIVES, SAATY_GRADES, Wording
from ahpkit.web import limits
from ahpkit.web.known_data import KnownData
from ahpkit.web.limits import require_max_length
from ahpkit.web.list_text import parse_flat_list, parse_list
from ahpkit.web.survey import BackgroundQuestion, Survey
lazy from ahpkit.analysis.pair_selection import PairSelector
lazy from ahpkit.io.models import is_model_file, load_model, serialize_model

_VERBAL_SCALES = get_args(VerbalScale.__value__)
_SCALES = (*_VERBAL_SCALES, "power(2,3)")

_Text = Annotated[str, PlainValidator(lambda value: str(value).replace("\r\n", "\n"))]
_Flag = Annotated[bool, PlainValidator(lambda value: value in ("yes", True))]


class SurveyForm(BaseModel, frozen=True, validate_by_name=True):
    """The form's raw input.

    A non-empty `model_text` replaces `goal`, `outline`, `alternatives` and `known_data`. That is the JSON of
    `KnownData`, and replaces `alternatives` unless it is empty.
    """

    goal: _Text = ""
    outline: _Text = ""
    alternatives: _Text = ""
    known_data: _Text = ""
    model_text: _Text = Field(default="", validation_alias="model")
    title: _Text = ""
    introduction: _Text = ""
    background: _Text = ""
    scale: _Text = "saaty"
    design: Design = "all-pairs"
    pair_budget: _Text = ""
    language: _Text = "en"
    questions: dict[str, _Text] = {}
    grade_labels: dict[int, _Text] = {}
    has_review: _Flag = Field(default=False, validation_alias="review")
    is_single_respondent: _Flag = Field(default=False, validation_alias="alone")

    @classmethod
    def from_inputs(cls, inputs: Mapping[str, Any]) -> SurveyForm:
        questions = {comparative: inputs.get(f"question_{comparative}", "") for comparative in COMPARATIVES}
        grade_labels = {grade: inputs.get(f"grade_{grade}", "") for grade in SAATY_GRADES}
        return cls.model_validate({**inputs, "questions": questions, "grade_labels": grade_labels})

    @classmethod
    def from_survey(cls, survey: Survey) -> SurveyForm:
        questionnaire = survey.questionnaire
        return cls(
            goal=survey.goal,
            outline=survey.outline,
            alternatives=survey.alternatives,
            known_data=survey.known_data,
            model_text="" if survey.goal else survey.model_text,
            title="" if survey.title == survey.goal else survey.title,
            introduction=survey.introduction,
            background="\n".join("\n  ".join([text, *choices]) for text, choices in survey.background),
            scale=questionnaire.scale,
            design=questionnaire.design,
            pair_budget=str(questionnaire.pair_budget or ""),
            language=questionnaire.wording.language,
            questions=dict(questionnaire.wording.questions),
            grade_labels=dict(questionnaire.wording.grades),
            has_review=survey.has_review,
            is_single_respondent=survey.is_single_respondent,
        )

    def build_survey(self, stored_survey: Survey | None, files: Sequence[InMemoryFile] = ()) -> Survey:
        """Validate the form and return its survey. `files` are a model file and its table, which replace the text.

        Names that are unchanged from `stored_survey` are accepted, although the rules for new ones are stricter.
        """
        if not files and self.model_text.strip():
            files = [InMemoryFile("model.yaml", self.model_text.encode())]
        model = _read_model(files) if files else self.build_model()
        questionnaire, background = self.build_questionnaire(model), self.parse_background()
        if stored_survey is None or questionnaire.comparisons != stored_survey.questionnaire.comparisons:
            for comparison in questionnaire.comparisons:
                _validate_names([comparison.parent, *comparison.items])
            questionnaire.validate_names(predict_read_text)
        if stored_survey is None or background != stored_survey.background:
            require_distinct_names([*LONG_HEADER, *(question.text for question in background)])
        # Names were validated above, or are accepted because they are stored.
        numbered = (
            prompt._replace(name=str(index), items=tuple(map(str, range(len(prompt.items)))))
            for index, prompt in enumerate(questionnaire.comparisons)
        )
        replace(questionnaire, comparisons=tuple(numbered)).validate()
        if self.design == "adaptive":
            PairSelector(model)  # Raises for a model that is too large.
        model_text, introduction = serialize_model(model.study()), self.introduction.strip()
        return Survey(
            title=_clean_name(self.title, "The title") or model.goal,
            model_text=require_max_length(model_text, limits.MAX_MODEL_LENGTH, "The model"),
            questionnaire=questionnaire,
            goal="" if files else model.goal,
            outline="" if files else self.outline,
            alternatives="" if files else self.alternatives,
            known_data="" if files else self.known_data,
            introduction=require_max_length(introduction, limits.MAX_INTRODUCTION_LENGTH, "The introduction"),
            background=background,
            has_review=self.has_review and not self.is_single_respondent,
            is_single_respondent=self.is_single_respondent,
        )

    def build_model(self) -> Model:
        """Return the model of the typed text."""
        if not (goal := _clean_name(self.goal, "The goal")):
            raise AhpError("Say what the goal is, such as: Choosing a laptop.")
        entries = parse_list(_clean_list(self.outline, "The outline"))
        outline = "\n".join("  " * depth + name for depth, name in entries)
        if not self.known_data:
            return Model.from_outline(
                outline,
                parse_flat_list(_clean_list(self.alternatives, "The list of alternatives")),
                goal=goal,
            )
        data = KnownData.model_validate_json(
            require_max_length(self.known_data, limits.MAX_MODEL_LENGTH, "The known data")
        )
        alternatives = [_clean_name(name, "An alternative") for name in data.list_alternatives()]
        return data.apply_to(Model.from_outline(outline, alternatives, goal=goal))

    def build_questionnaire(self, model: Model) -> Questionnaire:
        require_choice("scale", self.scale, _SCALES)
        if not (comparisons := build_comparison_prompts(model)):
            raise AhpError("There is nothing to compare. Give at least two criteria, or two alternatives.")
        budget_text = (
            self.pair_budget.strip() if self.design == "adaptive" and not self.is_single_respondent else ""
        )
        if budget_text and not (budget_text.isdecimal() and len(budget_text) < 10):
            raise AhpError(f"The number of pairs is a whole number, such as 20; got {budget_text!r}.")
        wording = Wording(
            self.language,
            frozendict({key: _clean_name(text, "A question") for key, text in self.questions.items()}),
            frozendict({key: _clean_name(text, "A grade") for key, text in self.grade_labels.items()}),
        )
        budget = int(budget_text) if budget_text else None
        questionnaire = Questionnaire(
            comparisons, self.scale, self.design, pair_budget=budget, wording=wording
        )
        if (pair_count := questionnaire.pair_count) > limits.MAX_PAIRS:
            hint = (
                "Choose the shortened set, or use fewer items"
                if self.design == "all-pairs"
                else "Use fewer items"
            )
            raise AhpError(
                f"That makes {pair_count:,} pairs for each respondent; the limit is {limits.MAX_PAIRS:,}. {hint}."
            )
        return questionnaire

    def parse_background(self) -> tuple[BackgroundQuestion, ...]:
        """Parse one question on each line, followed by its choices as a nested list."""
        if self.is_single_respondent:
            return ()
        choices_by_question: dict[str, dict[str, None]] = {}  # The inner dicts are ordered sets.
        for depth, text in parse_list(_clean_list(self.background, "The list of background questions")):
            entry = _clean_name(text, "A background question or choice")
            if depth:
                next(reversed(choices_by_question.values()))[entry] = None
            elif entry.casefold() in map(str.casefold, (*LONG_HEADER, *choices_by_question)):
                raise AhpError(f"The export already has a column called {entry!r}. Reword that question.")
            else:
                choices_by_question[entry] = {}
        if (count := len(choices_by_question)) > limits.MAX_BACKGROUND_QUESTIONS:
            raise AhpError(
                f"That is {count} background questions; the limit is {limits.MAX_BACKGROUND_QUESTIONS}. "
                "Indent each choice under its question."
            )
        return tuple(
            BackgroundQuestion(text, tuple(choices)) for text, choices in choices_by_question.items()
        )


def get_scale_labels() -> dict[str, str]:
    """Return the form's label for each scale."""
    labels = {}
    for scale in _SCALES:
        grades = ", ".join(map(format_ratio, (1, *Questionnaire((), scale).grades)))
        labels[scale] = f"Saaty's {grades}, in words" if scale in _VERBAL_SCALES else f"{grades} times"
    return labels


def _read_model(files: Sequence[InMemoryFile]) -> Model:
    file = next((file for file in files if is_model_file(file.name, file.data)), None)
    if file is None or (model := load_model(file, companions=files).model) is None:
        raise AhpError(
            f"{files[0].name} is not a model file. Give ahpkit's YAML model, an AHP-OS project or a SuperDecisions "
            "file. To analyse a table of judgments, drop it on the home page."
        )
    return model


def _validate_names(names: Iterable[str]) -> None:
    for name in names:
        if normalize_name(name) != normalize_name(_clean_name(name, f"The name that begins {name[:30]!r}")):
            raise AhpError(f"The name {name!r} contains an invisible character. Type it again.")


def _clean_list(text: str, description: str) -> str:
    """Remove from each line what reading an export would remove, and keep its indentation."""
    lines = require_max_length(text, limits.MAX_OUTLINE_LENGTH, description).splitlines()
    return "\n".join(line.removesuffix(line.lstrip()) + predict_read_text(line) for line in lines)


def _clean_name(text: str, description: str) -> str:
    return require_max_length(" ".join(predict_read_text(text).split()), limits.MAX_NAME_LENGTH, description)
