"""The headers, tags and labels of ahpkit's native files, shared by their writers and their readers."""

import re
from collections.abc import Sequence
from typing import NamedTuple
lazy import html

from ahpkit.io.spreadsheet_escaping import escape_csv_text
lazy from ahpkit.io.sources.grid import normalize_cell
lazy from ahpkit.survey.wording import Phrases

RESPONDENT, COMPARISON = "respondent", "comparison"
LONG_HEADER = (RESPONDENT, COMPARISON, "a", "b", "value")
# A Qualtrics question's tag holds the 1-based indices of its comparison and of its items.
QUALTRICS_TAG = re.compile(r"ahp_(\d+)_(\d+)_(\d+)", re.IGNORECASE)
QUALTRICS_BEST_WORST_TAG = re.compile(r"ahp_(\d+)_(best|worst)(?:_(\d+))?", re.IGNORECASE)
QUALTRICS_SEEN = "-99"  # What Qualtrics exports, on request, for a question that was seen but not answered.
# These codes resemble neither positions nor signed numbers, so a recoded survey is never misread.
QUALTRICS_GRADE_OFFSET, _RECIPROCAL_GRADE_OFFSET, QUALTRICS_ITEM_OFFSET = 100, 200, 300_000
HEADER_MARKER = "ahpkit headers"  # In a hidden column of the questionnaire workbook's displayed header row.

_QUOTED_NAME = r"“((?:[^”]|””)+)”"
_EXACT_HEADER = re.compile(rf"{_QUOTED_NAME} vs {_QUOTED_NAME} \(ratio, for {_QUOTED_NAME}\)")
_QUALTRICS_ENTITIES = frozendict({character: f"&#{ord(character)};" for character in "&<>[]$"})
_QUALTRICS_ENTITY = re.compile("|".join(_QUALTRICS_ENTITIES.values()))


class _PairKeys(NamedTuple):
    """The keys of the questionnaire workbook's columns. Release 0.1.0 wrote none for `tie_label`."""

    comparison: str = "With respect to"
    first: str = "First item"
    second: str = "Second item"
    tie_label: str = "Tie label"
    choice: str = "Your choice"
    grade: str = "By how much?"


class _BestWorstKeys(NamedTuple):
    """The keys of the best-worst workbook's columns."""

    comparison: str = "With respect to"
    item: str = "Item"
    best_label: str = "Best label"
    worst_label: str = "Worst label"
    mark: str = "Best or worst?"
    best_to_item: str = "The best over this item"
    item_to_worst: str = "This item over the worst"


PAIR_KEYS, BEST_WORST_KEYS = _PairKeys(), _BestWorstKeys()


def predict_read_text(text: str) -> str:
    """Return `text` as it is read back from a native CSV file, which removes invisible characters."""
    return normalize_cell(escape_csv_text(text))


def quote_name(name: str) -> str:
    """Quote `name` so that `parse_quoted_names` recovers it, whatever characters it contains."""
    return "“{}”".format(name.replace("”", "””"))


def parse_quoted_names(text: str) -> list[str]:
    """Return the quoted names in `text`.

    >>> parse_quoted_names(f"{quote_name('A vs B')} vs {quote_name('“C”')}")
    ['A vs B', '“C”']
    """
    return [name.replace("””", "”") for name in re.findall(_QUOTED_NAME, text)]


def escape_qualtrics_text(text: str) -> str:
    """Escape the characters that Qualtrics would parse as HTML, as a [[tag]] or as a ${field}."""
    return "".join(_QUALTRICS_ENTITIES.get(character, character) for character in " ".join(text.split()))


def unescape_qualtrics_text(text: str) -> str:
    """Invert `escape_qualtrics_text`, for exports that keep the entities."""
    return _QUALTRICS_ENTITY.sub(lambda match: html.unescape(match[0]), text)


def format_exact_header(comparison: str, first: str, second: str) -> str:
    """Return a wide table's column header in which both the names and the coding are unambiguous."""
    return f"{quote_name(first)} vs {quote_name(second)} (ratio, for {quote_name(comparison)})"


def is_exact_header(text: str) -> bool:
    return bool(_EXACT_HEADER.fullmatch(text))


class QualtricsChoice(NamedTuple):
    """A response option: its displayed label, its exported code, and the ratio of first to second item."""

    label: str
    code: int
    ratio: float


def build_qualtrics_choices(
    first: str, second: str, grades: Sequence[int], phrases: Phrases
) -> list[QualtricsChoice]:
    """Return a pair's response options, from the highest grade for `first` to the highest for `second`.

    The code is 103 if `first` is 3 times `second`, 203 for the reverse, and 101 for a tie.
    """

    def build_choice(item: str, grade: int, code_offset: int, ratio: float) -> QualtricsChoice:
        label = f"{phrases.format_choice(item, grade)} ({grade})"
        return QualtricsChoice(label, code_offset + grade, ratio)

    return [
        *(build_choice(first, grade, QUALTRICS_GRADE_OFFSET, grade) for grade in reversed(grades)),
        build_choice("", 1, QUALTRICS_GRADE_OFFSET, 1),
        *(build_choice(second, grade, _RECIPROCAL_GRADE_OFFSET, 1 / grade) for grade in grades),
    ]
