"""Detecting the rows of a survey that are statistics of the other rows."""

import re
from collections.abc import Sequence

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.io.cells.numbers import is_on_scale, parse_number_or_nan
from ahpkit.io.keywords import DERIVED_LABEL, is_summary_label, normalize_label
from ahpkit.io.sources.grid import GridColumn
from ahpkit.io.table import InputTable

_FOOTER_ROWS, _MAX_TYPED_ROWS, _MAX_LABEL_LENGTH = 10, 20_000, 39
# These could be a name or initials, so they count only directly under another summary.
_SHORT_LABEL = re.compile(
    r"s ?d|s ?e|sem|gm|cv|var|min|max|n|mode|range|iqr|stabw|anzahl|ecart type|desv\w*(?: \w+)?"
)
_SUM_LABEL = re.compile(r"sums?|tota+l[es]?|s[ou]mm?[ae]|jumlah|toplam")
# Judgments that a group agreed on need not follow from the other rows.
_CONSENSUS_LABEL = re.compile(r"aggregat\w+|consolidated|consensus|combined|overall|summary|results?")


def find_wide_summary_rows(table: InputTable, columns: Sequence[int], id_column: int | None) -> Bools:
    """Mark the rows that are labelled as a statistic, or whose values in `columns` are one of the rows above."""
    height = table.body.height
    is_marked = np.zeros(height, bool)
    label_columns = {*range(min(columns)), *([] if id_column is None else [id_column])}
    footer_start = max(height - _FOOTER_ROWS, 0)
    labels: dict[int, str] = {}
    for column in label_columns:
        cells = table[column]
        for row in range(0 if height <= _MAX_TYPED_ROWS and column == id_column else footer_start, height):
            if len(cells[row]) <= _MAX_LABEL_LENGTH and is_summary_label(cells[row]):
                # "Average" can also answer a background question, but then the row has other background cells.
                is_only_label = not any(table[other][row] for other in label_columns - {column})
                if column == id_column or (
                    is_only_label and np.count_nonzero(cells.codes == cells.codes[row]) == 1
                ):
                    labels[row] = cells[row]
    if start := 0 if labels or height <= _MAX_TYPED_ROWS else footer_start:  # The first row of `numbers`.
        numbers = np.array(
            [[parse_number_or_nan(table[column][row]) for column in columns] for row in range(start, height)]
        )
    else:
        numbers = np.column_stack(
            [table[column].map_tokens(parse_number_or_nan, float) for column in columns]
        )
    others = np.delete(numbers, list(labels), axis=0)
    for row, label in labels.items():
        is_marked[row] = is_summary(label, numbers[row], others)
    for row in range(max(footer_start, 1), height):
        texts = [normalize_label(table[column][row]) for column in label_columns]
        follows_summary = is_marked[row - 1]
        is_suspect = follows_summary or not may_be_judgments(numbers[row - start])
        is_marked[row] |= follows_summary and any(map(_SHORT_LABEL.fullmatch, texts))
        is_marked[row] |= is_suspect and row not in labels and any(map(DERIVED_LABEL.fullmatch, texts))
        if is_suspect and not is_marked[row] and row > 1 and height <= _MAX_TYPED_ROWS:
            is_marked[row] = is_statistic(numbers[row], numbers[:row][~is_marked[:row]], follows_summary)
    return is_marked if not is_marked.all() else ~is_marked


def find_long_summary_rows(respondents: GridColumn, keys: Sequence[GridColumn], values: GridColumn) -> Bools:
    """Mark the rows of a long table whose respondent is a summary. `keys` identify each row's pair."""
    if not (is_labelled := respondents.map_tokens(is_summary_label, bool)).any():
        return is_labelled
    respondents = respondents.fill_down()
    pair_codes = np.unique([key.codes for key in keys], axis=1, return_inverse=True)[1]
    numbers = np.full((len(respondents.tokens), pair_codes.max() + 1), np.nan)
    numbers[respondents.codes, pair_codes] = values.map_tokens(parse_number_or_nan, float)
    labelled = [code for code, text in enumerate(respondents.tokens) if is_summary_label(text)]
    others = np.delete(numbers, labelled, axis=0)
    summaries = [code for code in labelled if is_summary(respondents.tokens[code], numbers[code], others)]
    return np.isin(respondents.codes, summaries)


def is_summary(label: str, row: Floats, others: Floats) -> bool:
    """Tell whether `row`, whose `label` names a statistic, summarises `others` (respondents, pairs).

    A `label` of one word may be a name, such as Suma, so the values must confirm it.
    """
    word = normalize_label(label)
    if " " in word or _CONSENSUS_LABEL.fullmatch(word) or not word.isascii():
        return True
    is_sum = bool(_SUM_LABEL.fullmatch(word))
    if not may_be_judgments(row) and (not is_sum or may_be_judgments(others)):
        return True
    if not (is_answered := ~np.isnan(row) & ~np.isnan(others).all(axis=0)).any():
        return not is_sum
    row, others = row[is_answered], others[:, is_answered]
    if is_sum:
        return bool(np.allclose(row, np.nansum(others, 0), rtol=0.005, atol=0.0051))
    if word == "count":
        return bool((row == np.count_nonzero(~np.isnan(others), axis=0)).all())
    # A mean, even one rounded to a grade, lies within the range of the judgments.
    return bool(((np.nanmin(others, 0) <= row) & (row <= np.nanmax(others, 0))).all()) or word.startswith(
        ("st", "var")
    )


def is_statistic(row: Floats, others: Floats, include_dispersion: bool = False) -> bool:
    """Tell whether `row` is a mean, the median or the sum of `others`, or optionally their deviation or extremes."""
    is_comparable = ~np.isnan(row) & (np.count_nonzero(~np.isnan(others), axis=0) > 1)
    row, others = row[is_comparable], others[:, is_comparable]
    if len(row) < 3 or (np.nanmin(others, 0) == np.nanmax(others, 0)).all():
        return False
    statistics = [np.nanmean(others, 0), np.nansum(others, 0), np.nanmedian(others, 0)]
    if not (others <= 0).any():
        statistics.append(np.exp(np.nanmean(np.log(others), 0)))
    if include_dispersion:
        statistics += [
            np.nanstd(others, 0),
            np.nanstd(others, 0, ddof=1),
            np.nanmin(others, 0),
            np.nanmax(others, 0),
        ]
    tolerance = 0.0051 if (np.round(row, 2) == row).all() else 0.00051
    return any(np.allclose(row, statistic, rtol=0.005, atol=tolerance) for statistic in statistics)


def may_be_judgments(values: Floats) -> bool:
    return bool((is_on_scale(np.abs(values)) | np.isnan(values) | (values == 0)).all())
