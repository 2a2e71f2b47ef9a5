"""Parsing one cell as a fuzzy number: (2, 3, 4), a fuzzy grade such as 3~, or a word that the mapping explains."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.io.cells.judgment_cells import quote_cell
from ahpkit.io.cells.numbers import is_missing, parse_number, restore_exact_reciprocals
from ahpkit.io.context import ReadContext
from ahpkit.io.mapping import MappingFile, normalize_response
from ahpkit.io.sources.decimals import DecimalTokens
from ahpkit.io.sources.grid import GridColumn
lazy from ahpkit.matrix.fuzzy_scales import DEFAULT_FUZZY_SCALE, FUZZY_SCALES, fuzzify_ratios
lazy from ahpkit.matrix.fuzzy_validation import describe_unsupported_number

type Numbers = tuple[float, ...]

_MAX_SAMPLED_TOKENS = 500
_MAX_CELL_LENGTH = 120
_BRACKETED = re.compile(r"[(\[{<⟨（] ?(.+?) ?[)\]}>⟩）]")
_RECIPROCAL = re.compile(r"1 ?/ ?(.+)|(.+?) ?(?:\^ ?\(?-1\)?|⁻¹)")
# In order of precedence, since a comma may also be a decimal mark.
_SEPARATORS = tuple(map(re.compile, (r" ?[;|；] ?", r" ?, ", r" ?[,，] ?", " ")))
_FUZZY_GRADE = re.compile(r"~ ?([\d./]+)|([\d./]+) ?[~\u0303]")
_RECIPROCAL_GRADE = re.compile(r"(\d) ?\*")
_MAY_BE_FUZZY = re.compile(r"[~\u0303]|[\d¼-¾⅐-⅞] ?[,;|，； ] ?[\d.¼-¾⅐-⅞].*[,;|，； )\]]")


def parse_number_list(text: str) -> Numbers | None:
    """Parse a cell that holds three or four numbers, or two in brackets.

    >>> parse_number_list("(2, 3, 4)"), parse_number_list("1/4;0,5;1"), parse_number_list("2,5")
    ((2.0, 3.0, 4.0), (0.25, 0.5, 1.0), None)
    """
    if len(text) > _MAX_CELL_LENGTH:
        return None
    match = _BRACKETED.fullmatch(text)
    for separator in _SEPARATORS:
        parts = separator.split(match[1] if match else text)
        numbers = [number for part in parts if (number := parse_number(part)) is not None]
        if len(numbers) == len(parts) and (2 if match else 3) <= len(parts) <= 4:
            return tuple(numbers)
    return None


def _invert(numbers: Numbers) -> Numbers:
    return tuple(1 / number if number else np.inf for number in reversed(numbers))


def get_fuzzy_answers(mapping: MappingFile) -> dict[str, Numbers]:
    """Return the triangular number of each answer that the mapping gives one, and of its reciprocal, "1/answer"."""
    answers = {
        key: (lower, mapping.answers[key], upper)
        for key, (lower, upper) in mapping.bounds.items()
        if key in mapping.answers
    }
    reciprocals = {
        normalize_response(f"1/{key.removesuffix('.0')}"): _invert(answers[key]) for key in answers
    }
    return {key: numbers for key, numbers in reciprocals.items() if key not in mapping.answers} | answers


class FuzzyCellParser:
    """Parses the cells of one sheet. `uses_default_scale` records whether a fuzzy grade had no mapping."""

    def __init__(self, context: ReadContext) -> None:
        self._context, self._answers = context, get_fuzzy_answers(context.mapping)
        self.uses_default_scale = False

    def is_fuzzy_column(self, column: GridColumn) -> bool:
        """Tell whether one of the first tokens of `column` is a fuzzy number in itself."""
        tokens = column.tokens.texts if isinstance(column.tokens, DecimalTokens) else column.tokens
        candidates = filter(_MAY_BE_FUZZY.search, tokens[:_MAX_SAMPLED_TOKENS])
        return any(self.parse(token) for token in candidates)

    def parse(self, text: str) -> Numbers | None:
        """Return the numbers of a fuzzy cell, or None for any other."""
        if self._answers and (numbers := self._answers.get(normalize_response(text))):
            return numbers
        if numbers := parse_number_list(text):
            return numbers
        if (match := _FUZZY_GRADE.fullmatch(text)) and 0 < (
            grade := parse_number(match[1] or match[2]) or 0
        ) < np.inf:
            if numbers := self._answers.get(repr(grade)):
                return numbers
            self.uses_default_scale = True
            return tuple(fuzzify_ratios(np.array([grade]), FUZZY_SCALES[DEFAULT_FUZZY_SCALE])[0].tolist())
        if self.uses_default_scale or self._answers:  # Without tildes, a star is a footnote mark.
            text = _RECIPROCAL_GRADE.sub(r"1/\1~", text) if _RECIPROCAL_GRADE.fullmatch(text) else text
        if len(text) <= _MAX_CELL_LENGTH and (match := _RECIPROCAL.fullmatch(text)):
            return (numbers := self.parse(match[1] or match[2])) and _invert(numbers)
        return None

    def read_numbers(self, texts: Sequence[str], locate: Callable[[int], str]) -> Floats:
        """Return a triangular number (texts, 3) for each text; NaN if it is missing. A ratio has zero width."""
        lookup: dict[str, Numbers] = {}
        self.uses_default_scale = False
        for text in sorted(dict.fromkeys(texts), key=lambda text: text.endswith("*")):
            ratio = self._context.mapping.answers.get(normalize_response(text), parse_number(text))
            if is_missing(text) or normalize_response(text) in self._context.mapping.missing:
                lookup[text] = (np.nan,) * 3
            elif len(numbers := self.parse(text) or (() if ratio is None else (ratio,) * 3)) == 3:
                lookup[text] = numbers
            else:
                remedy = describe_unsupported_number(len(numbers)) or (
                    "A fuzzy judgment is three numbers, such as (2, 3, 4). Correct it, or leave the cell empty."
                )
                raise AhpError(f"{locate(texts.index(text))}: found {quote_cell(text)}. {remedy}")
        if self.uses_default_scale:
            note = (
                "A fuzzy grade x~ was read as (x - 1, x, x + 1), with 1~ and 9~ crisp, and x* as its reciprocal. "
                "For another scale, give each grade three numbers under 'answers' in a mapping file."
            )
            self._context.add_note("fuzzy_grades_on_default_scale", note)
        return restore_exact_reciprocals(np.reshape([lookup[text] for text in texts], (-1, 3)))


def join_numbers(texts: Sequence[str]) -> str:
    """Return the text of one cell for the components of a fuzzy number; "" if all are missing."""
    return "" if all(map(is_missing, texts)) else f"({'; '.join(texts)})"
