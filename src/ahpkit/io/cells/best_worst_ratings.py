"""Reading the cells of best-worst vectors as a panel, whatever their layout."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.io.cells.fuzzy_numbers import FuzzyCellParser
from ahpkit.io.cells.judgment_cells import quote_cell
from ahpkit.io.cells.numbers import is_missing, parse_number, restore_exact_reciprocals
from ahpkit.io.cells.verbal_judgments import parse_strength
from ahpkit.io.context import ReadContext
from ahpkit.io.mapping import normalize_response
from ahpkit.matrix.best_worst_judgments import BestWorstVectors
from ahpkit.matrix.best_worst_validation import Locate, validate_best_worst_vectors
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.validation import validate_items
from ahpkit.study.names import NameIndex

FUZZY_BEST_WORST_REFUSAL = (
    "Fuzzy best-worst judgments are not supported. Give each rating as one number, such as its middle value."
)

# The abbreviated grades of the fuzzy best-worst method, from "equally" to "absolutely important".
_FUZZY_TERMS = frozenset({"EI", "WI", "FI", "VI", "AI"})


def read_best_worst_panel(
    texts: NDArray[np.object_],
    items: Sequence[str],
    choices: NDArray[np.object_],
    locate: Locate,
    context: ReadContext,
) -> Panel:
    """Return the panel of `texts` (respondents, 2, n). `choices` (respondents, 2) name the best and worst, or are ""."""
    items = validate_items(items)
    ratings = _parse_ratings(texts, locate, context)
    # The worst item over each other one is the same vector in reciprocals.
    is_inverted = (ratings[:, 1] < 1).any(axis=1) & ~((ratings[:, 1] > 1) | (ratings[:, 1] <= 0)).any(axis=1)
    if is_inverted.any():
        ratings[is_inverted, 1] = 1 / restore_exact_reciprocals(ratings[is_inverted, 1])
        text = "Others-to-worst ratings that are all at most 1 were read as reciprocals: the worst item over each other."
        context.add_note("best_worst_vector_inverted", text, locate(int(is_inverted.argmax()), 1, None))
    indices = np.full(choices.shape, -1)
    valid_names = NameIndex(items)
    for name in set(choices.flat):
        if not is_missing(name) or name in items:
            if (item := valid_names.find(name)) is None:
                respondent, vector = np.argwhere(choices == name)[0].tolist()
                raise AhpError(
                    f"{locate(respondent, vector, None)}: the {('best', 'worst')[vector]} item is given as "
                    f"{quote_cell(name)}, which has no rating. {valid_names.suggest_name(name)}"
                )
            indices[choices == name] = items.index(item)
    has_vector = ~np.isnan(ratings).all(axis=2)
    is_complete = has_vector.all(axis=1)
    rows = np.flatnonzero(is_complete if is_complete.any() else has_vector.any(axis=1))
    if count := np.count_nonzero(is_partial := has_vector.any(axis=1) & ~is_complete & is_complete.any()):
        respondent = int(is_partial.argmax())
        note = t"Left out: respondents who gave only one of the two best-worst vectors ({count:,})."
        context.add_note(
            "best_worst_vector_missing", note, locate(respondent, int(has_vector[respondent].argmax()), None)
        )
    vectors, notes = validate_best_worst_vectors(
        BestWorstVectors(*ratings[rows].swapaxes(0, 1), *indices[rows].T),
        items,
        lambda respondent, vector, item: locate(int(rows[respondent]), vector, item),
    )
    context.notes += notes
    panel = vectors.to_panel()
    judgments = rows[panel.respondent_index], panel.row_index, panel.column_index, panel.value
    return Panel.from_judgments(len(items), len(texts), *judgments, roles=panel.roles)


def _parse_ratings(
    texts: NDArray[np.object_], locate: Callable[[int, int, int], str], context: ReadContext
) -> Floats:
    mapping, parser, lookup = context.mapping, FuzzyCellParser(context), {}
    for text in dict.fromkeys(texts.flat):
        key = normalize_response(text)
        is_fuzzy = bool(parser.parse(text)) or (text in _FUZZY_TERMS and key not in mapping.answers)
        rating = (
            np.nan
            if is_missing(text) or key in mapping.missing
            else mapping.answers.get(key, parse_number(text))
        )
        if is_fuzzy or (rating is None and (rating := parse_strength(text, mapping)) is None):
            remedy = (
                "A best-worst rating is a number from 1 to 9. Correct it, or explain it in a mapping file."
            )
            location = locate(*np.argwhere(texts == text)[0].tolist())
            raise AhpError(
                f"{location}: found {quote_cell(text)}. {FUZZY_BEST_WORST_REFUSAL if is_fuzzy else remedy}"
            )
        lookup[text] = rating
    return np.fromiter(map(lookup.__getitem__, texts.flat), float, texts.size).reshape(texts.shape)
