"""Judgments given as phrases: the item that a phrase prefers (side), and the strength."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from ahpkit.io.cells.numbers import is_number, parse_number
from ahpkit.io.cells.translated_grades import find_translated_grade
from ahpkit.io.keywords import FIRST, GRADES, LESS, MORE, SECOND, normalize_label
from ahpkit.io.mapping import UNFILLED, MappingFile, normalize_response

_MAX_PHRASE_LENGTH = 1000
# A misspelt name must be at least this similar to one item, and at most this similar to the other.
_MIN_MATCH_SIMILARITY, _MAX_OTHER_SIMILARITY = 0.85, 0.6
_NUMBER = re.compile(r"(?<![\d.,/])[-−]?\d+(?:[.,]\d+)?(?:/\d+)?")
_PLACEHOLDER = re.compile(r"\{(first|second)\}")
_TIMES = re.compile(r"\d ?(?:times|x\b|×|veces|vezes|fois|mal\b|keer|volte|раз|倍)", re.IGNORECASE)
# The subject of "Cost is 1/3 times as important" is the less important item.
_FRACTION_AS = re.compile(
    r"\} (?:is|are) (?:1/[2-9]\d?|0?[.,]\d+) ?(?:(?:times |x )?as|times more) ", re.IGNORECASE
)
# The words of LESS that reverse a preference, rather than only negate it.
_REVERSING_WORD = re.compile(r"\b(?:less|menos|moins|weniger|minder|meno|kurang)\b")
_LETTER = re.compile(r"(?:[^\W\d]+ )?(?:([al])|([br]))")
_LETTER_AND_GRADE = re.compile(r"(?:[1-9] ?)?(?:([al])|([br]))(?: ?[1-9])?")


class Phrase(NamedTuple):
    """A parsed phrase. `side` or `strength` is None if the phrase does not determine it.

    Attributes
    ----------
    pattern : the text, with {first} and {second} for the pair's names
    side : 1 if the first item is preferred, -1 if the second is, 0 for a tie
    """

    pattern: str
    side: float | None
    strength: float | None

    @property
    def unnamed_text(self) -> str:
        """The text without the names, which is the same whichever item is preferred."""
        return _PLACEHOLDER.sub("…", self.pattern)


@lru_cache(maxsize=1024)
def _compile_name_pattern(name: str) -> re.Pattern[str]:
    body = r"[\s_]?".join(map(re.escape, re.split(r"[\s_]+", name)))
    flags = re.IGNORECASE if len(name) > 1 else re.NOFLAG
    return re.compile(rf"(?<![A-Za-zÀ-ž\d{{]){body}(?![A-Za-zÀ-ž\d}}])", flags)


def replace_item_names(text: str, first: str, second: str) -> str:
    """Replace the items' names in `text` by {first} and {second}, the longer name first.

    >>> replace_item_names("Running cost beats cost", "Cost", "Running cost")
    '{second} beats {first}'
    """
    text = text[:_MAX_PHRASE_LENGTH]
    replacements = [(first, "{first}"), (second, "{second}")]
    for name, placeholder in sorted(replacements, key=lambda replacement: -len(replacement[0])):
        text = _compile_name_pattern(name).sub(placeholder, text)
    return text


def find_numbers(text: str) -> list[float]:
    return [number for match in _NUMBER.findall(text) if (number := parse_number(match)) is not None]


def find_grades(text: str) -> list[int]:
    """Return the grades of Saaty's verbal scale that a phrase names."""
    remainder, grades = normalize_label(text), []
    for grade, pattern in GRADES:
        remainder, count = pattern.subn(" ", remainder)
        if count:
            grades.append(grade)
    return grades


def parse_strength(text: str, mapping: MappingFile) -> float | None:
    """Return how many times as important the preferred item is, or None if `text` is ambiguous."""
    if (key := normalize_response(text)) in mapping.strengths:
        return mapping.strengths[key]
    if (number := parse_number(text)) is not None:
        # If the mapping lists some numbers as codes, the other numbers are codes too.
        are_codes = any(is_number(entry) for entry in mapping.strengths)
        return number if number >= 1 and not are_codes else None
    numbers = find_numbers(text)
    matches = [entry for entry in mapping.strengths if _compile_name_pattern(entry).search(key)]
    matches = matches or [repr(abs(number)) for number in numbers if repr(abs(number)) in mapping.strengths]
    if matches:
        return mapping.strengths[max(matches, key=len)]
    grades = find_grades(text)
    if not numbers:
        is_intermediate = len(grades) == 2 and abs(grades[0] - grades[1]) == 2
        return (
            sum(grades) / len(grades) if len(grades) == 1 or is_intermediate else find_translated_grade(text)
        )
    if len(set(numbers)) > 1 or not numbers[0]:
        return 1.0 if grades == [1] and numbers == [0] else None
    strength = max(abs(numbers[0]), 1 / abs(numbers[0]))
    if grades:  # A number that contradicts its label is a code, not a strength.
        return strength if min(grades) <= round(strength, 1) <= max(grades) else None
    return strength if strength <= 9 or _TIMES.search(text) else None


def suggest_strength(text: str, parsed_strength: float | None) -> str:
    """Return the value for `text` in the `strengths` section of a mapping template."""
    if parsed_strength:
        return f"{parsed_strength:g}"
    grades = find_grades(text)
    return str(grades[0]) if len(grades) == 1 else UNFILLED


def parse_side(pattern: str) -> float | None:
    """Return the side that a response to "which item?" chooses, or None if `pattern` is ambiguous."""
    placeholders = _PLACEHOLDER.findall(pattern)
    label = normalize_label(_PLACEHOLDER.sub(" ", pattern))
    if pattern == "=" or (find_grades(label) == [1] and not LESS.search(label.replace("no preference", ""))):
        return 0.0
    is_less = LESS.search(label)
    if len(set(placeholders)) == 2 and not (is_less or MORE.search(label) or _TIMES.search(pattern)):
        return None  # In an unknown language, either item could be the subject.
    ordinals = ((FIRST.search(label), 1.0), (SECOND.search(label), -1.0))
    if placeholders:
        side = 1.0 if placeholders[0] == "first" else -1.0
    elif matches := [(match.start(), side) for match, side in ordinals if match]:
        side = min(matches)[1]
    elif letter := _LETTER.fullmatch(label) or _LETTER_AND_GRADE.fullmatch(label):
        side = 1.0 if letter[1] else -1.0
    else:
        return None
    if is_less:
        return -side if _REVERSING_WORD.search(label) else None
    return side


def match_misspelt_side(text: str, first: str, second: str) -> float | None:
    """Return the side whose name approximately matches the end of `text`, or None."""
    words = normalize_label(text[:_MAX_PHRASE_LENGTH]).split()
    similarities = [
        SequenceMatcher(None, label, " ".join(words[-len(label.split()) :])).ratio()
        for label in map(normalize_label, (first, second))
    ]
    if max(similarities) < _MIN_MATCH_SIMILARITY or min(similarities) > _MAX_OTHER_SIMILARITY:
        return None
    return 1.0 if similarities[0] > similarities[1] else -1.0


def parse_phrase(text: str, first: str, second: str, mapping: MappingFile) -> Phrase:
    """Parse a response that gives both the side and the strength.

    >>> parse_phrase("Time is strongly more important", "Cost", "Time", MappingFile())
    Phrase(pattern='{second} is strongly more important', side=-1.0, strength=5.0)
    """
    pattern = replace_item_names(text, first, second)
    side = parse_side(pattern)
    if side is None and not _PLACEHOLDER.search(pattern):
        label = normalize_label(pattern)
        less, more = LESS.search(label), MORE.search(label)
        if bool(less) != bool(more):  # The implicit subject of "Moderately less important" is the first item.
            side = -1.0 if less else 1.0
    unnamed_text = Phrase(pattern, side, None).unnamed_text
    strength = parse_strength(unnamed_text, mapping)
    if side and _FRACTION_AS.search(pattern):
        side = -side
    if side == 0 and not find_numbers(unnamed_text):
        strength = 1.0
    return Phrase(pattern, 0.0 if strength == 1 else side, strength)
