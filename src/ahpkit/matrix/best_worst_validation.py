"""Validation of best-worst vectors, from a caller or from a file."""

from collections.abc import Callable, Sequence

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.matrix.best_worst_judgments import BestWorstVectors
from ahpkit.matrix.scales import MAX_RATIO, format_ratio
from ahpkit.messages import Message

# Names a respondent's vector (0 is best to others, 1 is others to worst), or an item's rating in it.
type Locate = Callable[[int, int, int | None], str]

_REFERENCE_NAMES = ("best", "worst")


def validate_best_worst_vectors(
    vectors: BestWorstVectors, items: Sequence[str], locate: Locate
) -> tuple[BestWorstVectors, list[Message]]:
    """Return `vectors` with each index of -1 inferred, and notes on the defects that are computed through."""
    shape, n = vectors.best_to_others.shape, len(items)
    ratings = np.stack(vectors[:2], axis=-2).reshape(-1, 2, n)
    indices = np.stack(vectors[2:], axis=-1).reshape(-1, 2)
    respondents, is_inferred = np.arange(len(ratings)), indices < 0
    if (is_invalid := (ratings < 1 / MAX_RATIO) | (ratings > MAX_RATIO)).any():
        respondent, vector, item = np.argwhere(is_invalid)[0].tolist()
        raise AhpError(
            f"{locate(respondent, vector, item)}: found {ratings[respondent, vector, item]:g}. A best-worst "
            "rating is a ratio such as 1 to 9. Correct it, or leave it empty."
        )
    for vector, name in enumerate(_REFERENCE_NAMES):
        is_candidate = (ratings[:, vector] == 1) & (np.arange(n) != indices[:, 1 - vector, None])
        scores = np.where(is_candidate, np.fmax(ratings[:, 1 - vector], 0), -1)
        if (is_absent := is_inferred[:, vector] & ~is_candidate.any(axis=1)).any():
            raise AhpError(
                f"{locate(int(is_absent.argmax()), vector, None)}: there is no {name} item. Rate the {name} item "
                "1 against itself; the best and the worst item must differ."
            )
        indices[:, vector] = np.where(is_inferred[:, vector], scores.argmax(axis=1), indices[:, vector])
        own_ratings = ratings[respondents, vector, indices[:, vector]]
        if (is_invalid := np.abs(own_ratings - 1) > 0).any():
            respondent = int(is_invalid.argmax())
            item = int(indices[respondent, vector])
            raise AhpError(
                f"{locate(respondent, vector, item)}: found {own_ratings[respondent]:g} for the {name} item, "
                f"{items[item]!r}, against itself. Put 1 there, or select another item as the {name}."
            )
        ratings[respondents, vector, indices[:, vector]] = 1
    best, worst = indices.T
    is_doubtful = is_inferred.all(axis=1) & (
        np.abs(ratings[respondents, 0, worst] - ratings[respondents, 1, best]) > 0
    )
    for respondent in np.flatnonzero(is_doubtful).tolist():
        indices[respondent] = _find_matching_pair(*ratings[respondent]) or indices[respondent]
    if (is_same := best == worst).any():
        respondent = int(is_same.argmax())
        raise AhpError(
            f"{locate(respondent, 1, None)}: {items[best[respondent]]!r} is both the best and the worst item. "
            "Select two different items."
        )
    direct, reverse = ratings[respondents, 0, worst], ratings[respondents, 1, best]
    notes = []

    def add_note(mask: Bools, code: str, text: str) -> None:
        respondent, vector, item = np.argwhere(mask)[0].tolist()
        count = format_count(int(mask.any(axis=(1, 2)).sum()), "respondent")
        suffix = f" ({count})" if len(ratings) > 1 else ""
        notes.append(Message(code, t"Used as given{suffix}: {text}", locate(respondent, vector, item)))

    if (has_two_values := np.abs(direct - reverse) > 0).any():
        mask, first = np.zeros(ratings.shape, bool), has_two_values.argmax()
        mask[respondents, 1, best] = has_two_values
        text = (
            f"two values for best over worst, {format_ratio(direct[first])} in best to others and "
            f"{format_ratio(reverse[first])} in others to worst. Both rate the same pair, so make them equal."
        )
        add_note(mask, "best_worst_two_values", text)
    if (mask := (ratings > np.fmax(direct, reverse)[:, None, None]) | (ratings < 1)).any():
        text = (
            "a rating below 1 or above that of best over worst. Check it, and the choice of best and worst."
        )
        add_note(mask, "best_worst_rating_out_of_range", text)
    b, o = (ratings[:, vector].reshape(shape).copy() for vector in (0, 1))
    best, worst = (index.reshape(shape[:-1]).copy()[()] for index in (best, worst))
    return BestWorstVectors(b, o, best, worst), notes


def _find_matching_pair(b: Floats, o: Floats) -> tuple[int, int] | None:
    """Among several items rated 1, return the best and worst to which both vectors give the same, highest ratio."""
    is_match = (b == 1)[:, None] & (o == 1) & (o[:, None] == b) & (b > 1)
    return divmod(int(np.where(is_match, b, 0).argmax()), len(b)) if is_match.any() else None
