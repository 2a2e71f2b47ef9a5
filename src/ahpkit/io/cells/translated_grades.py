"""The labels of Saaty's grades in the questionnaire's catalogues."""

from functools import cache

from ahpkit.io.keywords import normalize_label
lazy from ahpkit.survey.translation import LANGUAGES, SOURCE_LANGUAGE, load_translations
lazy from ahpkit.survey.wording import COMPARATIVES, list_grade_labels


def find_translated_grade(text: str) -> float | None:
    """Return the grade whose whole label is `text`, in any language. The first call loads every catalogue."""
    return _load_grades_by_label().get(label) if (label := normalize_label(text)) else None


@cache
def _load_grades_by_label() -> dict[str, float]:
    return {
        normalize_label(label): float(grade)
        for language in LANGUAGES
        if language != SOURCE_LANGUAGE
        for comparative in COMPARATIVES
        for grade, label in enumerate(list_grade_labels(load_translations(language), comparative), 1)
    }
