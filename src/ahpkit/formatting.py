"""Formatting numbers, names and lists for messages, tables and charts."""

import math
import re
from collections.abc import Iterable
from unicodedata import category

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.messages import Message

MISSING = "–"

_RTL_LETTER = r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
# A trailing number belongs to a right-to-left name, unless it is a quantity in the enclosing sentence.
RIGHT_TO_LEFT_RUN = re.compile(
    rf"[{_RTL_LETTER}](?:[{_RTL_LETTER}\d \u200c\u200d]*[{_RTL_LETTER}])?(?: \d+(?![\d%]|[.,/]\d| times))?"
)
# XML forbids control characters, and bidirectional overrides would reorder the surrounding text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u2028-\u202e\u2066-\u2069]+")
_SUFFIX_LENGTH = 5  # UTF-16 units reserved for the number that makes a sanitized name unique.


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Format a count with its noun.

    >>> format_count(1, "matrix", "matrices"), format_count(1200, "judgment")
    ('1 matrix', '1,200 judgments')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_list(
    names: Iterable[str],
    max_count: int = 5,
    *,
    separator: str = ", ",
    conjunction: str = "and",
    quote: bool = False,
) -> str:
    """Join names as in a sentence, counting those past the first `max_count`.

    >>> format_list("ABC"), format_list("ABCDE", 2, quote=True)
    ('A, B and C', "'A', 'B' and 3 others")
    """
    names = list(names)
    displayed = names[:max_count] if len(names) > max_count + 1 else names
    parts = [repr(name) if quote else name for name in displayed]
    if len(displayed) < len(names):
        parts.append(f"{len(names) - max_count:,} others")
    last_separator = f" {conjunction} " if conjunction else separator
    return last_separator.join(filter(None, [separator.join(parts[:-1]), *parts[-1:]]))


def format_percent(share: float) -> str:
    """Format a share as a percentage, with enough digits that a small one does not round to 0.

    >>> format_percent(0.3271), format_percent(0.00042)
    ('32.7%', '0.042%')
    """
    if math.isnan(share):
        return MISSING
    if 0 < abs(share) < 1e-7:
        return "~0%"
    digits = 1 if share == 0 or abs(share) >= 0.01 else 1 - math.floor(math.log10(abs(100 * share)))
    if 0 < abs(share) < 1e-4:
        digits += 1
    return f"{100 * share:.{digits}f}%"


def format_probability(probability: float) -> str:
    """Format an estimated probability, never as 0% or 100%.

    >>> format_probability(0.874), format_probability(1.0), format_probability(0.0)
    ('87%', 'over 99%', 'under 1%')
    """
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else f"{probability:.0%}"


def format_ordinal(rank: int) -> str:
    """Format a rank as 1st, 2nd and so on."""
    return f"{rank}{'th' if 10 < rank % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(rank % 10, 'th')}"


def argsort_descending(weights: Floats) -> Ints:
    """Return the indices that list the largest weight first. Ties keep their input order."""
    return np.argsort(-weights.round(14), kind="stable")


def to_single_line(text: str) -> str:
    """Replace line breaks and control characters with a space."""
    return _UNPRINTABLE.sub(" ", text)


def terminate_sentence(text: str) -> str:
    """Append a full stop to `text`, unless it ends with punctuation."""
    if text.endswith((".", "?", "!")):
        return text
    return (
        Message(text.code, text.template + t".", text.location) if isinstance(text, Message) else f"{text}."
    )


def sanitize_names(names: Iterable[str], *, length: int, joiner: str = " ") -> list[str]:
    """Return unique names of at most `length` UTF-16 units that are valid for files and worksheets.

    >>> sanitize_names(["Weights ../a", "weights: A?"], length=31, joiner="-")
    ['Weights-a', 'weights-A-2']
    """
    by_casefold: dict[str, str] = {}
    for name in names:
        words = "".join(character if category(character)[0] in "LMN" else " " for character in name).split()
        encoded = joiner.join(words).encode("utf-16-le")[: 2 * (length - _SUFFIX_LENGTH)]
        stem = unique_name = encoded.decode("utf-16-le", "ignore").rstrip(joiner)
        number = 1
        while unique_name.casefold() in by_casefold:
            number += 1
            unique_name = f"{stem}{joiner}{number}"
        by_casefold[unique_name.casefold()] = unique_name
    return list(by_casefold.values())
