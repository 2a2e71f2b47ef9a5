"""The labels of the two best-worst vectors, as files have them and as ahpkit writes them."""

import re
from collections.abc import Iterable

from ahpkit.io.keywords import normalize_label
from ahpkit.matrix.best_worst_judgments import BEST_TO_OTHER, BEST_TO_WORST, OTHER_TO_WORST

# The long table's column that marks a judgment as best-worst, and its values by role.
VECTOR_HEADER = "best-worst vector"
ROLE_LABELS = frozendict(
    {BEST_TO_OTHER: "best to others", OTHER_TO_WORST: "others to worst", BEST_TO_WORST: "both"}
)

_BEST = "best|most important|mejor|melhor|meilleur|beste[rs]?|migliore|terbaik"
_WORST = "worst|least important|peor|pior|pire|schlechteste[rs]?|peggiore|terburuk"
_OTHERS = "(?:all )?(?:others?|rest|otros|demas|outros|autres|anderen?|altri|lain(?:nya)?)"
_LINK = r"(?: \w{1,9}){0,3}? ?"
_VECTORS = (
    rf"(?:{_BEST}){_LINK}{_OTHERS}|bt?o|b2o|b o|a ?bj?",
    rf"{_OTHERS}{_LINK}(?:{_WORST})|(?:{_WORST}){_LINK}{_OTHERS}|ot?w|o2w|o w|a ?j?w",
)
_NOISE = r"(?:criteri\w+|vector|ratings?|scores?|values?|comparisons?|pairwise|the|bo|ow|a ?b|a ?w|\d+ \d+)"
# These patterns are compiled on first use, since most files never need them.
_VECTOR_LABELS = tuple(rf"(?:{_NOISE} )*(?:{vector})(?: {_NOISE})*" for vector in _VECTORS)
_AFFIXED_LABELS = tuple(
    rf"(?i)(?:{label})[\W_]+(.+?)[\])]?|(.+?)[\W_]+(?:{label})[\])]?"
    for label in (r"best[\W_]?to[\W_]?others?|bt?o|b2o", r"others?[\W_]?to[\W_]?(?:the[\W_])?worst|ot?w|o2w")
)
_CHOICE_LABELS = tuple(
    rf"(?:(?:select|choose|the) )*(?:criteri\w+ )?(?:{words})(?: (?:criteri\w+|item|factor))?"
    for words in (_BEST, _WORST)
)
# A necessary condition for a label of others to worst, which a whole sheet is searched for.
_MAY_BE_WORST = re.compile(
    rf"{_WORST.replace(' ', '.')}|(?<![^\W_])(?:o[t2_ -]?w|a[_ ]?j?w)(?![^\W_])", re.IGNORECASE
)
_MAX_LABEL_LENGTH = 80


def mentions_worst(text: str) -> bool:
    """Tell cheaply whether `text` may contain a label of the second vector."""
    return bool(_MAY_BE_WORST.search(text))


def _match_label(text: str, patterns: tuple[str, ...]) -> int | None:
    label = normalize_label(text) if len(text) <= _MAX_LABEL_LENGTH else ""
    return next((index for index, pattern in enumerate(patterns) if re.fullmatch(pattern, label)), None)


def parse_vector_label(text: str) -> int | None:
    """Return 0 for a label of best to others, 1 for one of others to worst, and otherwise None.

    >>> parse_vector_label("BO"), parse_vector_label("Others to the Worst:"), parse_vector_label("Best")
    (0, 1, None)
    """
    return _match_label(text, _VECTOR_LABELS)


def has_both_vector_labels(rows: Iterable[Iterable[str]]) -> bool:
    """Tell whether `rows` have a label of each vector."""
    return {0, 1} <= {parse_vector_label(text) for cells in rows for text in cells}


def parse_choice_label(text: str) -> int | None:
    """Return 0 for a label such as "Select the best", 1 for that of the worst item, and otherwise None."""
    return _match_label(text, _CHOICE_LABELS)


def split_vector_header(text: str) -> tuple[int, str] | None:
    """Return the vector and the item of a header such as "BO_Cost" or "Cost (others to worst)"."""
    for vector, pattern in enumerate(_AFFIXED_LABELS if len(text) <= 3 * _MAX_LABEL_LENGTH else ()):
        if match := re.fullmatch(pattern, text):
            return vector, match[1] or match[2]
    return None
