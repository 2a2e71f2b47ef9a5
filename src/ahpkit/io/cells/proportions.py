"""Judgments given as the first item's proportion p, out of 1 or 100, which stands for the ratio p / (1 - p)."""

import re
from collections.abc import Sequence

import numpy as np

from ahpkit._typing import Floats
from ahpkit.io.cells.judgment_cells import Responses
from ahpkit.io.cells.numbers import is_on_scale, parse_number
from ahpkit.io.mapping import normalize_response
from ahpkit.messages import Option

# Larger than any grade or position code, so a value above it is out of 100.
MAX_CODE = 17

_OPTION = Option("codes", "proportions")
_SUM_TOLERANCE = 0.011  # Relative; each of two mirror cells may be rounded to two decimals.
_KEYWORDS = re.compile(
    r"(?<![\d.,])100(?!\d)|%|(?<![a-z])(?:p(?:er ?|or|our|ro)[csz]ent|pro[bp](?:s?(?![a-z])|abil|or[tcz])|wahrscheinlich"
    r"|(?:pct|pts|shares?|points|puntos|pontos|punti|punkte|anteil)(?![a-z]))|概率|百分|確率|확률|процент|вероятност",
    re.IGNORECASE,
)
_NINE_POINT_SCALE = re.compile(r"(?<!\d)(?:9[ -]p|1 ?(?:[-–]|to) ?9(?!\d))|saaty", re.IGNORECASE)
_PERCENT_SIGN = re.compile(r"\s*[%％]$")


def mentions_proportions(*labels: str) -> bool:
    """Tell whether a header or title mentions proportions, percentages or points."""
    return any(_KEYWORDS.search(label) and not _NINE_POINT_SCALE.search(label) for label in labels)


def is_proportion_matrix(texts: Sequence[Sequence[str]]) -> bool:
    """Tell whether the diagonal is constant and mirror cells sum to 1 or 100.

    With one triangle only, the diagonal must be half of that total.
    """
    if len({row[i] for i, row in enumerate(texts)}) > 1:
        return False
    first_sum = (parse_number(texts[0][1]) or 0) + (parse_number(texts[1][0]) or 0)
    if 1.02 < first_sum < 98 and texts[0][1] and texts[1][0]:
        return False  # Avoids parsing every cell of a reciprocal matrix.
    matrix = np.array([[_parse_share(text) for text in row] for row in texts], float)
    matrix[np.isinf(matrix)] = np.nan
    upper = np.triu_indices(len(matrix), 1)
    sums = (matrix + matrix.T)[upper]
    sums = sums[~np.isnan(sums)] if not np.isnan(sums).all() else 2 * matrix[0, :1]
    return not (matrix < 0).any() and any(np.allclose(sums, total, rtol=_SUM_TOLERANCE) for total in (1, 100))


def _parse_share(text: str) -> float | None:
    return parse_number(_PERCENT_SIGN.sub("", text))


def parse_percentages(responses: Responses) -> bool:
    """Set `responses.numbers` for tokens such as "60%", to 0.6. Return whether there were any."""
    percentages = {
        index: number / 100
        for index, token in responses.text_tokens.items()
        if token.endswith(("%", "％"))
        and normalize_response(token) not in responses.context.mapping.answers
        and not responses.is_missing[index]
        and (number := _parse_share(token)) is not None
    }
    responses.numbers[list(percentages)] = list(percentages.values())
    return bool(percentages)


def infer_total(numbers: Floats) -> int:
    """Return 100 if `numbers` are points out of 100, or 1 if they are fractions."""
    max_number, has_fractions = np.nanmax(numbers), ((numbers > 0) & (numbers < 1)).any()
    return 100 if max_number > MAX_CODE or (max_number > 1 and not has_fractions) else 1


def may_be_proportions(responses: Responses, *, is_survey: bool = False) -> bool:
    """Tell whether the numbers are in the range of proportions, and their values or labels suggest these."""
    numbers = responses.numbers[~np.isnan(responses.numbers)]
    is_labelled = any(cells.labelled_as_proportions for cells in responses.ranges)
    if not numbers.size or numbers.min() < 0 or numbers.max() > 100:
        return False
    if numbers.max() > 1:
        # A survey's small integers get the question about position codes, which offers proportions too.
        may_be_positions = is_survey and numbers.max() <= MAX_CODE and (numbers == np.rint(numbers)).all()
        return is_labelled and not may_be_positions and not ((numbers > 0) & (numbers < 1)).any()
    return bool(is_labelled and numbers.max() < 1) or not is_on_scale(numbers[numbers > 0]).all()


def reject_wins_and_losses(responses: Responses) -> None:
    """Raise AhpError if there is a 0, and every number is 0, 1 or, for a draw, 0.5."""
    numbers = responses.numbers
    if (numbers == 0).any() and np.isin(numbers[~np.isnan(numbers)], (0, 0.5, 1)).all():
        responses.reject(
            numbers == 0,
            t"The values are wins and losses (1 and 0), which say which item is preferred but not by how much. "
            t"Give a ratio for each pair, or each pair's proportion of wins with {_OPTION}.",
        )


def convert_proportions(responses: Responses) -> Floats:
    numbers, total = responses.numbers, infer_total(responses.numbers)
    responses.reject(
        (numbers == 0) | (numbers == total),
        f"A proportion of 0 or {total} is an outright loss or win, and has no finite ratio. "
        f"Give a value strictly between 0 and {total}.",
    )
    responses.reject(
        (numbers < (1 if total == 100 else 0)) | (numbers > total),
        t"With {_OPTION}, give every value between 0 and 1, or every value between 1 and 100.",
    )
    ratios = numbers / (total - numbers)
    # 0.9 / (1 - 0.9) exceeds 9, the maximum of the scale, by a rounding error.
    strengths = np.round(np.maximum(ratios, 1 / ratios), 12)
    return np.where(ratios < 1, 1 / strengths, strengths)
