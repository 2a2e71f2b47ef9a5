"""Detecting an item whose name is probably a misspelling of another's."""

import re
from difflib import get_close_matches

import numpy as np

from ahpkit.io.context import ReadContext
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.mapping import format_mapping
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.messages import Message
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Comparison

# Larger inputs are not typed by hand.
_MAX_JUDGMENTS, _MAX_ITEMS = 200_000, 30
_MIN_SIMILARITY = 0.85
_MIN_NAME_LENGTH = 4
# The part in which "Site A" and "Site B", or "Plan 1" and "Plan 2", differ on purpose.
_ENUMERATOR = re.compile(r"\d+|\b(?:\w|[IVX]+)\b")


def add_misspelling_notes(comparison: Comparison, context: ReadContext) -> None:
    """Note two similar names that are never compared, although most other pairs are.

    Raises
    ------
    ReadingQuestion
        If merging the two would give each respondent each pair at most once, and complete the comparison.
    """
    panel, items = comparison.panel, comparison.items
    if len(panel.value) > _MAX_JUDGMENTS or len(items) > _MAX_ITEMS:
        return
    is_compared = np.eye(len(items), dtype=bool)
    is_compared[panel.row_index, panel.column_index] = is_compared[panel.column_index, panel.row_index] = True
    if is_compared.mean() <= 0.5:
        return
    counts = np.bincount(np.concatenate([panel.row_index, panel.column_index]), minlength=len(items))
    for pair in np.argwhere(np.triu(~is_compared)).tolist():
        rare, common = sorted(pair, key=lambda index: (counts[index], -index))
        misspelt, name = items[rare], items[common]
        if not _are_similar(misspelt, name) or {misspelt, name} & context.mapping.names.keys():
            continue
        if _are_complementary(comparison, rare, common):
            problem = Message(
                "misspelt_item_name",
                t"{misspelt!r} and {name!r} are never compared, and together they complete the pairs, so one is "
                t"probably misspelt. If they are two items, give {misspelt!r} its own name in the draft.",
            )
            raise ReadingQuestion(
                problem, "mapping", template=context.mapping.build_template(names={misspelt: name})
            )
        fix = format_mapping({"names": {misspelt: name}}).rstrip()
        context.add_note(
            "similar_item_names",
            t"{misspelt!r} and {name!r} were read as two items, but are never compared. If they are one, "
            t"correct the spelling, or put this in a mapping file:\n{fix}",
        )


def _are_similar(first: str, second: str) -> bool:
    keys = normalize_name(first), normalize_name(second)
    if len(keys[0]) < _MIN_NAME_LENGTH or _ENUMERATOR.findall(first) != _ENUMERATOR.findall(second):
        return False
    return sorted(keys[0]) == sorted(keys[1]) or bool(
        get_close_matches(keys[0], keys[1:], cutoff=_MIN_SIMILARITY)
    )


def _are_complementary(comparison: Comparison, first: int, second: int) -> bool:
    """Tell whether merging the items `first` and `second` gives every pair, and repeats none for a respondent."""
    panel = comparison.panel
    pairs = np.sort([panel.row_index, panel.column_index], axis=0)
    merged = np.sort(np.where(pairs == first, second, pairs), axis=0)
    counts = [np.unique([panel.respondent_index, *indices], axis=1).shape[1] for indices in (pairs, merged)]
    return counts[0] == counts[1] and np.unique(merged, axis=1).shape[1] == count_pairs(panel.item_count - 1)
