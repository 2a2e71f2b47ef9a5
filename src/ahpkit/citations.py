"""The record with which a registered method names its source."""

import re
from typing import NamedTuple

_APA_REFERENCE = r"(.+?) \((\d{4})\)\. (.+)\. ([^.]+?)(?:, (\d+)(?:\(([^)]+)\))?, ([\d–]+))?\."


class Citation(NamedTuple):
    """A published source: `label` for the text, such as "Saaty, 1980", and `reference` for the bibliography."""

    label: str
    reference: str


class Reference(NamedTuple):
    """The parts of a reference. `source` is a journal or, if `volume` is empty, a book's publisher."""

    authors: list[str]
    year: str
    title: str
    source: str
    volume: str
    issue: str
    pages: str


def parse_reference(text: str) -> Reference | None:
    """Split the reference to an article or a book in APA style; None for any other text.

    >>> parse_reference("Hwang, C.-L., & Yoon, K. (1981). Multiple attribute decision making. Springer.").authors
    ['Hwang, C.-L.', 'Yoon, K.']
    """
    if (match := re.fullmatch(_APA_REFERENCE, text)) is None:
        return None
    authors, *fields = match.groups("")
    return Reference(re.split(r"(?<=\.), (?:& )?", authors), *fields)
