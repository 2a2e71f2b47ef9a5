"""Respondent labels, which replace identifying IDs in reports."""

import re
from collections.abc import Sequence

_SERIAL = re.compile(r"([^\W\d_]*)[ _.#-]{0,2}(\d{1,9})(?: \(\d+\))?")
_GENERIC_PREFIX = re.compile(
    r"[a-z]?|id|no|nr|dm|row|case|sheet|resp(?:onse|ond[ea]nte?)?|participante?|expert[eo]?|person|subject|user|"
    r"judge|rater|member|эксперт|респондент|专家|回答者",
    re.IGNORECASE,
)
_MAX_SERIAL = 9999  # Longer numbers may be student or telephone numbers, unless the survey is that large.
_MIN_SHARED_PREFIX_COUNT = 3


def get_respondent_labels(ids: Sequence[str]) -> list[str]:
    """Return the shareable label of each of a study's `ids`: a serial ID itself, otherwise its position from 1.

    Beside serial IDs a position is written "#3", so that it is not mistaken for one of them.

    >>> get_respondent_labels(["r17", "r19"]), get_respondent_labels(["Ana", "Bo"]), get_respondent_labels(["2", "Bo"])
    (['r17', 'r19'], ['1', '2'], ['2', '#2'])
    """
    matches = list(map(_SERIAL.fullmatch, ids))
    prefixes = {match[1] if match else None for match in matches}
    # A prefix common to all IDs identifies no respondent.
    is_shared = len(prefixes) == 1 and len(ids) >= _MIN_SHARED_PREFIX_COUNT
    allowed = {
        prefix
        for prefix in prefixes
        if prefix is not None and (is_shared or _GENERIC_PREFIX.fullmatch(prefix))
    }
    max_serial = max(_MAX_SERIAL, 10 * len(ids))
    is_serial = [bool(match and match[1] in allowed and int(match[2]) <= max_serial) for match in matches]
    marker = "#" if any(is_serial) else ""
    labels = [name if is_serial[index] else f"{marker}{index + 1}" for index, name in enumerate(ids)]
    is_unique = all(is_serial) or len(set(labels)) == len(labels)
    return labels if is_unique else [f"#{index + 1}" for index in range(len(ids))]


def format_respondents(ids: Sequence[str]) -> list[str]:
    """Return each label for display to the analyst, followed by the ID where reports hide it.

    >>> format_respondents(["r17", "r19"]), format_respondents(["Ana", "Bo"])
    (['r17', 'r19'], ['1 (Ana)', '2 (Bo)'])
    """
    labels = get_respondent_labels(ids)
    return [label if label == name else f"{label} ({name})" for label, name in zip(labels, ids, strict=True)]
