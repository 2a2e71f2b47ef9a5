"""The questions, grades and judgments that a questionnaire shows, in its language and its owner's words."""

import gettext
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ahpkit.errors import AhpError, require_choice
from ahpkit.labels import normalize_case_and_spacing
from ahpkit.matrix.scales import ScaleLike, parse_scale
from ahpkit.survey.translation import LANGUAGES, SOURCE_LANGUAGE, load_translations

# Under costs and risks the worse alternative is rated higher. Such a comparison has no verbal scale.
type Comparative = Literal["important", "preferable", "costly"]

COMPARATIVES: tuple[Comparative, ...] = ("important", "preferable")  # Those that have a verbal scale.
SAATY_GRADES = range(1, 10)


@dataclass(frozen=True)
class Wording:
    """A questionnaire's language, and the text that replaces the catalogue's.

    Attributes
    ----------
    language : a code such as "es"
    questions : the whole question for criteria ("important") or for alternatives ("preferable")
    grades : labels by grade, from 1 to 9

    Examples
    --------
    >>> Wording().get_grade_label(3), Wording(grades=frozendict({3: "a little"})).get_grade_label(3)
    ('moderately', 'a little')
    """

    language: str = SOURCE_LANGUAGE
    questions: Mapping[str, str] = frozendict()
    grades: Mapping[int, str] = frozendict()

    def __post_init__(self) -> None:
        require_choice("language", self.language, LANGUAGES)
        for name, valid_keys in (("questions", COMPARATIVES), ("grades", SAATY_GRADES)):
            texts = {key: " ".join(text.split()) for key, text in getattr(self, name).items()}
            if invalid_keys := [key for key in texts if key not in valid_keys]:
                raise AhpError(f"`{name}` has the key {invalid_keys[0]!r}. Use one of {list(valid_keys)}.")
            object.__setattr__(self, name, frozendict({key: text for key, text in texts.items() if text}))

    @property
    def translations(self) -> gettext.NullTranslations:
        return load_translations(self.language)

    def get_phrases(self, comparative: Comparative = "important", scale: ScaleLike = "saaty") -> Phrases:
        """Return the text for one comparison."""
        return Phrases(
            self, comparative, comparative in COMPARATIVES and parse_scale(scale).name.startswith("saaty")
        )

    def get_question(self, comparative: Comparative) -> str:
        return self.get_phrases(comparative).question

    def get_grade_label(self, grade: float, comparative: Comparative = "important") -> str:
        return self.get_phrases(comparative).get_grade_label(grade)


@dataclass(frozen=True)
class Phrases:
    """The text for one comparison. `is_verbal` is False for a scale whose grades are plain multiples."""

    wording: Wording
    comparative: Comparative
    is_verbal: bool

    @property
    def has_other_question(self) -> bool:
        """Whether the question is about something other than importance or preference."""
        return self.comparative in self.wording.questions or self.comparative not in COMPARATIVES

    @property
    def is_reworded(self) -> bool:
        """Whether the owner's text may not fit a sentence about importance or preference."""
        return self.has_other_question or bool(self.wording.grades)

    @property
    def question(self) -> str:
        _ = self.wording.translations.gettext
        if self.comparative == "costly":
            return _("Which is costlier or riskier?")
        default = self._select(_("Which is more important?"), _("Which do you prefer?"))
        return self.wording.questions.get(self.comparative, default)

    @property
    def grade_question(self) -> str:
        """The question that follows the choice of {item}."""
        _ = self.wording.translations.gettext
        if self.is_reworded:
            return _("{item}: by how much?")
        return self._select(_("{item}: how much more important?"), _("{item}: how much more preferable?"))

    @property
    def extreme_questions(self) -> tuple[str, str]:
        """The best-worst design's questions for the best and for the worst item."""
        _ = self.wording.translations.gettext
        if self.has_other_question:
            first, last = _("Pick the highest."), _("Pick the lowest.")
            return f"{self.question} {first}", f"{self.question} {last}"
        return self._select(
            (_("Which is the most important?"), _("Which is the least important?")),
            (_("Which do you prefer most?"), _("Which do you prefer least?")),
        )

    def get_grade_label(self, grade: float) -> str:
        """Return the label of a grade of at least 1."""
        translations, number = self.wording.translations, round(grade)
        if number in self.wording.grades:
            return self.wording.grades[number]
        if number == 1 and self.has_other_question:
            return translations.gettext("equal")
        if number == 1 or self.is_verbal:
            return list_grade_labels(translations, self.comparative)[number - 1]
        return translations.ngettext("{count} time", "{count} times", number).format(count=number)

    def format_choice(self, item: str, grade: float) -> str:
        """Format a response that prefers `item` by `grade`, without naming the other item."""
        _ = self.wording.translations.gettext
        if grade == 1:
            template = "{grade}" if self.is_reworded else _("Both are {grade}")
        elif self.is_reworded or not self.is_verbal:
            template = _("{item}: {grade}")
        else:
            template = self._select(
                _("{item} is {grade} more important"), _("{item} is {grade} more preferable")
            )
        return template.format(item=item, grade=self.get_grade_label(grade))

    def format_judgment(self, a: str, b: str, ratio: float) -> str:
        """Format the judgment that `a` is `ratio` times `b`, with the dominant item first.

        >>> Wording().get_phrases().format_judgment("Cost", "Time", 1 / 5)
        'Time is strongly more important than Cost'
        """
        _ = self.wording.translations.gettext
        if ratio < 1:
            a, b, ratio = b, a, 1 / ratio
        if ratio == 1:
            template = _("{a} and {b}: {grade}") if self.is_reworded else _("{a} and {b} are {grade}")
        elif self.is_reworded or not self.is_verbal:
            template = _("{a} over {b}: {grade}")
        else:
            template = self._select(
                _("{a} is {grade} more important than {b}"), _("{a} is {grade} more preferable than {b}")
            )
        return template.format(a=a, b=b, grade=self.get_grade_label(ratio))

    def validate_labels(self, grades: tuple[float, ...]) -> None:
        """Raise AhpError if two of `grades` have the same label."""
        grades_by_label: dict[str, float] = {}
        for grade in grades:
            label = self.get_grade_label(grade)
            if (other := grades_by_label.setdefault(normalize_case_and_spacing(label), grade)) != grade:
                raise AhpError(f"The grades {other:g} and {grade:g} are both labelled {label!r}. Reword one.")

    def _select[T](self, important: T, preferable: T) -> T:
        return important if self.comparative == "important" else preferable


def list_grade_labels(translations: gettext.NullTranslations, comparative: Comparative) -> tuple[str, ...]:
    """Return the labels of Saaty's grades 1 to 9. In many languages they name the `comparative`."""
    pgettext = translations.pgettext
    if comparative == "important":
        return (
            pgettext("important", "equally important"),
            pgettext("important", "slightly"),
            pgettext("important", "moderately"),
            pgettext("important", "moderately to strongly"),
            pgettext("important", "strongly"),
            pgettext("important", "strongly to very strongly"),
            pgettext("important", "very strongly"),
            pgettext("important", "very strongly to extremely"),
            pgettext("important", "extremely"),
        )
    return (
        pgettext("preferable", "equally preferable"),
        pgettext("preferable", "slightly"),
        pgettext("preferable", "moderately"),
        pgettext("preferable", "moderately to strongly"),
        pgettext("preferable", "strongly"),
        pgettext("preferable", "strongly to very strongly"),
        pgettext("preferable", "very strongly"),
        pgettext("preferable", "very strongly to extremely"),
        pgettext("preferable", "extremely"),
    )
