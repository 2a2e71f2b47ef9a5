"""Judgments that take two cells each: the preferred item (side), and the strength."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.io.cells.judgment_cells import CellRange, Responses, add_cell_notes
from ahpkit.io.cells.ratios import read_ratios
from ahpkit.io.cells.verbal_judgments import (
    match_misspelt_side,
    parse_side,
    parse_strength,
    replace_item_names,
    suggest_strength,
)
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.mapping import MAX_TEMPLATE_ENTRIES, SIDES, UNFILLED, normalize_response
from ahpkit.io.privacy import contains_address
from ahpkit.matrix.scales import MAX_RATIO
from ahpkit.messages import Message

_DEFAULT_SIDE_CODES = frozendict({"1": "first", "2": "second", "a": "first", "b": "second"})

SHARES_DESCRIPTION = "the ratio of a number for each item"


class SideAndStrengthCells(NamedTuple):
    """The cells that choose a side, and zero, one or (one for each side) two ranges of strengths."""

    side: CellRange
    strengths: Sequence[CellRange]


def read_sides_and_strengths(
    questions: Sequence[SideAndStrengthCells], context: ReadContext, *, is_survey: bool = False
) -> list[Floats]:
    """Return each question's ratios, first item over second.

    If `is_survey` and the sides are numbers, the strengths are codes too, and the mapping must explain both.
    """
    side_responses = Responses([question.side for question in questions], context)
    strength_responses = Responses([cells for question in questions for cells in question.strengths], context)
    sides, side_entries = _parse_sides(side_responses, is_survey)
    strengths, strength_entries = _parse_strengths(strength_responses)
    for responses, values, code, unknown, sections in (
        (side_responses, sides, "unknown_side", "which item wins", {"sides": side_entries}),
        (strength_responses, strengths, "unknown_strength", "by how much", {}),
    ):
        if (is_unparsed := np.isnan(values) & ~responses.is_missing).any():
            cell = responses.describe_token(responses.find_first(is_unparsed))
            problem = Message(code, t"{cell}, which does not tell {unknown}.")
            template = context.mapping.build_template(**sections, strengths=strength_entries)
            raise ReadingQuestion(problem, "mapping", template=template)
    strength_responses.reject(strengths > MAX_RATIO, "Put a number such as 3 there, or leave the cell empty.")
    strength_columns = iter(strength_responses.expand_to_rows(strengths))
    ratios, incomplete, ties = [], [], []
    for question, side in zip(questions, side_responses.expand_to_rows(sides), strict=True):
        by_side = [next(strength_columns) for _ in question.strengths] or [np.full(len(side), np.nan)]
        strength = np.where(side < 0, by_side[-1], by_side[0])
        ratio = np.where(side < 0, 1 / strength, np.where(side > 0, strength, np.nan))
        ratio[(side == 0) | (strength == 1)] = 1
        ratios.append(ratio)
        incomplete.append((question.side, np.isnan(ratio) & ~(np.isnan(side) & np.isnan(strength))))
        ties.append((question.side, (side == 0) & (strength > 1)))
    text = "Left out: a side without a strength, or a strength without a side"
    add_cell_notes(incomplete, "judgments_left_out", text, context)
    add_cell_notes(ties, "tie_with_strength", "Read as equal, although a strength above 1 follows", context)
    return ratios


def _parse_sides(responses: Responses, is_survey: bool) -> tuple[Floats, dict[str, str]]:
    """Return each token's side, and template entries for the tokens that have none."""
    mapped = responses.context.mapping.sides
    indices = np.flatnonzero(~responses.is_missing).tolist()
    texts = {index: responses.tokens[index].removesuffix(".0") for index in indices}
    patterns = {index: replace_item_names(texts[index], *responses.get_pair(index)) for index in indices}
    non_ties = {text.casefold() for text in texts.values() if parse_side(text) != 0}
    # If items are called A and B, or 1 and 2, such a token is a name only if it matches an item in every row.
    has_unmatched_code = any(pattern.casefold() in _DEFAULT_SIDE_CODES for pattern in patterns.values())
    are_codes = has_unmatched_code and non_ties <= _DEFAULT_SIDE_CODES.keys()
    sides = np.full(len(responses.tokens), np.nan)
    is_misspelt = np.zeros(len(sides), bool)
    entries: dict[str, str] = {}
    for index, pattern in patterns.items():
        text = texts[index]
        side = mapped.get(normalize_response(text), mapped.get(normalize_response(pattern)))
        if side is None and are_codes and text.casefold() in _DEFAULT_SIDE_CODES:
            side = None if is_survey and text.isdecimal() else SIDES[_DEFAULT_SIDE_CODES[text.casefold()]]
        elif side is None and (side := parse_side(pattern)) is None:
            side = match_misspelt_side(text, *responses.get_pair(index))
            is_misspelt[index] = side is not None
        if side is not None:
            sides[index] = side
        elif len(entries) < MAX_TEMPLATE_ENTRIES and not contains_address(text):
            entries[pattern] = UNFILLED if "0" in non_ties else _DEFAULT_SIDE_CODES.get(text, UNFILLED)
    responses.add_note(is_misspelt, "misspelt_side", "A misspelt name was read as the item that it resembles")
    return sides, entries


def _parse_strengths(responses: Responses) -> tuple[Floats, dict[str, str]]:
    """Return each token's strength, and template entries for the tokens that the mapping lacks."""
    mapping = responses.context.mapping
    strengths = np.full(len(responses.tokens), np.nan)
    entries: dict[str, str] = {}
    for index in np.flatnonzero(~responses.is_missing).tolist():
        text = responses.tokens[index]
        if (strength := parse_strength(text, mapping)) is not None:
            strengths[index] = strength
        is_mapped = normalize_response(text) in mapping.strengths
        if len(entries) < MAX_TEMPLATE_ENTRIES and not is_mapped and not contains_address(text):
            entries[text] = suggest_strength(text, strength)
    return strengths, dict(sorted(entries.items()))


def read_share_ratios(first: CellRange, second: CellRange, context: ReadContext) -> Floats:
    """Return the ratios of a number for each item. One of the two may be empty, and then counts as 1."""
    if context.options.codes in (None, "proportions"):  # Dividing the two shares already gives p / (1 - p).
        context = context.replace_options(codes="ratios")
    shares = np.array([read_ratios([cells], context).values[0] for cells in (first, second)])
    shares[np.isnan(shares) & ~np.isnan(shares[::-1])] = 1
    return np.divide(*shares)
