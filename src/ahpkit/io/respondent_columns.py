"""The respondents' IDs, attributes and weights, from the columns that hold no judgments."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.io.annotations import mark_personal_column
from ahpkit.io.cells.judgment_cells import quote_cell
from ahpkit.io.cells.numbers import is_missing, is_text, parse_number
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import IDENTIFIER, normalize_label
from ahpkit.io.platforms import detect_platform
from ahpkit.io.privacy import PersonalData, classify_personal_data
from ahpkit.io.sources.grid import GridColumn
from ahpkit.io.table import InputTable
from ahpkit.messages import Option
from ahpkit.study.names import normalize_name

WEIGHT_HEADER = "respondent weight"
# A shorter ID header, such as "No.", may be a row number.
MIN_DESCRIPTIVE_ID_LENGTH = 7

_PREFERRED_ID_LABELS = ("respondent", "response id", "id")
_MAX_ATTRIBUTE_NAME_LENGTH = 60
_SAMPLE_TOKENS = 500
_CATEGORY = re.compile(r"(?!nan$|NaN$|null$|NULL$)[A-Za-z' ]+")


def find_id_column(table: InputTable, used_columns: Collection[int], context: ReadContext) -> int | None:
    """Return the ID column that the options or the mapping name, or else that a header identifies."""
    if name := context.options.id_column_name or context.mapping.columns.get("respondent"):
        return table.require_column(name)
    used_columns = set(used_columns)
    # In "id. Response ID" either part marks the IDs, but in "No. of children" the first does not.
    parts = ["id" if code == "id" else text for code, text in map(table.split_header, range(table.width))]
    labels = {
        column: label
        for texts in (parts, table.upper_header, table.header)
        for column, text in enumerate(texts)
        if column not in used_columns and any(table[column].tokens)
        if IDENTIFIER.fullmatch(label := normalize_label(text))
    }

    def rank_column(column: int) -> tuple[bool, bool, int]:
        label = labels[column]
        return label not in _PREFERRED_ID_LABELS, len(label) < MIN_DESCRIPTIVE_ID_LENGTH, column

    return min(labels, key=rank_column, default=None)


def find_attribute_columns(table: InputTable, context: ReadContext) -> set[int]:
    """Return the columns that are known to describe the respondents: weights, `keep_columns` and `by`."""
    names = [*context.options.keep_columns, _find_weight_header(table, context)]
    return {table.require_column(name) for name in names if name} | _find_by_columns(table, context)


def _find_by_columns(table: InputTable, context: ReadContext) -> set[int]:
    key = normalize_name(context.by or "")
    headers = enumerate(zip(table.header, table.upper_header, strict=True))
    return {column for column, texts in headers if key and key in map(normalize_name, texts)}


def _find_weight_header(table: InputTable, context: ReadContext) -> str | None:
    headers = (text for text in table.header if normalize_label(text) == WEIGHT_HEADER)
    return context.options.weight_column or next(headers, None)


def read_respondents(
    table: InputTable,
    ids: tuple[int, Sequence[str]] | None,
    respondent_index: Ints,
    judgment_columns: Collection[int],
    context: ReadContext,
    row_labels: Sequence[str] = (),
) -> tuple[Sequence[str], dict[str, Sequence[str]], Floats | None]:
    """Return the IDs, attributes and weights of a table's respondents.

    Parameters
    ----------
    ids : the ID column and each respondent's text in it, or None to number the respondents
    respondent_index : each row's respondent, numbered from 0 in order of first occurrence
    row_labels : each respondent's data row, counted from 1, if each has one row
    """
    requested = {table.require_column(name) for name in context.options.keep_columns}
    used_columns = set(judgment_columns)
    by_columns = _find_by_columns(table, context)
    private_columns: dict[PersonalData, list[int]] = defaultdict(list)
    if ids:
        id_column, id_texts = ids
        used_columns |= {id_column} - by_columns
        is_requested = context.options.id_column_name or id_column in requested
        kind = None if is_requested else classify_personal_data(table.header[id_column], id_texts, as_id=True)
        if kind:
            if id_column not in by_columns:
                private_columns[kind].append(id_column)
            context.private_id_files.add(table.body.file)
            context.row_labels.update(zip(id_texts, row_labels, strict=False))
    requested |= by_columns
    weights = None
    if weight_header := _find_weight_header(table, context):
        used_columns.add(column := table.require_column(weight_header))
        weights = _read_weights(table, column, respondent_index)
    attributes: dict[str, Sequence[str]] = {}
    skipped_columns: list[int] = []
    _, metadata_columns = detect_platform(table)
    for column, header in enumerate(table.header):
        if column in used_columns or not (column in requested or any(table[column].tokens)):
            continue
        is_candidate = column in requested or (header and column not in metadata_columns)
        values = _collect_values(table[column], respondent_index) if is_candidate else None
        # The upper header holds variable codes only if every column has one.
        code = table.upper_header[column] if all(table.upper_header) else ""
        if values is None:
            if column in requested:
                location = table.body.locate_columns([column])
                raise AhpError(f"{location}: an attribute has one value for each respondent.")
            skipped_columns.append(column)
        elif column not in requested and (kind := classify_personal_data(f"{header} {code}", values)):
            private_columns[kind].append(column)
        else:
            name = code if code and len(header) > _MAX_ATTRIBUTE_NAME_LENGTH else header
            if context.by and column in by_columns and normalize_name(name) != normalize_name(context.by):
                name = context.by
            if name in attributes or not name:
                name = f"{name} ({table.body.get_column_letters(column)})".lstrip()
            attributes[name] = values
    for kind, columns in private_columns.items():
        for column in columns:
            mark_personal_column(table, column, kind, context)
        context.add_note(
            "private_columns_left_out",
            t"Left out for privacy, as {kind}: {table.format_headers(columns)}. "
            t"{Option('keep_columns')} admits a column.",
            table.body.locate_columns(columns),
        )
    if skipped_columns:
        text = t"Skipped, as neither judgments nor background: {table.format_headers(skipped_columns)}."
        context.add_note("columns_skipped", text, table.body.locate_columns(skipped_columns))
    respondents = ids[1] if ids else row_labels or generate_serial_ids(int(respondent_index.max()) + 1)
    return respondents, attributes, weights


def generate_serial_ids(count: int) -> list[str]:
    """Return the IDs "1" to `count`, for respondents whose IDs are absent or personal."""
    return list(map(str, range(1, count + 1)))


def anonymize_ids(ids: Sequence[str], context: ReadContext) -> list[str]:
    """Return numbers for `ids`: their data rows if those are distinct, so that a skipped row shifts no ID."""
    labels = [context.row_labels.get(name, "") for name in ids]
    return labels if all(labels) and len(set(labels)) == len(ids) else generate_serial_ids(len(ids))


def _collect_values(column: GridColumn, respondent_index: Ints) -> list[str] | None:
    """Return each respondent's value, or None if a respondent has two different values."""
    respondent_count = int(respondent_index.max()) + 1
    if respondent_count < len(respondent_index):
        column = column.merge_tokens()
    is_numeric = not any(map(is_text, column.tokens[:_SAMPLE_TOKENS]))

    def is_missing_value(token: str) -> bool:
        # In a text column, "NA" may be North America and "Missing" a category.
        if not is_missing(token) or token.casefold() == "none":
            return False
        return is_numeric or not _CATEGORY.fullmatch(token)

    missing_mask = column.map_tokens(is_missing_value, bool)
    codes = np.full(respondent_count, -1, np.intp)
    codes[respondent_index[~missing_mask]] = column.codes[~missing_mask]
    if not ((codes[respondent_index] == column.codes) | missing_mask).all():
        return None
    return np.array([*column.tokens, ""], object)[codes].tolist()


def _read_weights(table: InputTable, column: int, respondent_index: Ints) -> Floats:
    location = table.body.locate_columns([column])
    if (texts := _collect_values(table[column], respondent_index)) is None:
        raise AhpError(f"{location}: a respondent has two different weights. Give each respondent one.")
    lookup = {text: _parse_weight(text) for text in set(texts)}
    weights = np.array([lookup[text] for text in texts])
    if (is_invalid := ~(np.isfinite(weights) & (weights >= 0))).any():
        row = int(np.argmax(respondent_index == is_invalid.argmax()))
        raise AhpError(
            f"{table.body.locate_cell(row, column)}: found {quote_cell(table[column][row])}. "
            "A respondent's weight is a number of 0 or more."
        )
    if not weights.any():
        raise AhpError(f"{location}: every weight is 0. Give at least one respondent a weight above 0.")
    return weights


def _parse_weight(text: str) -> float:
    number = parse_number(text.removesuffix("%").strip())
    return np.nan if number is None else number / (100 if text.endswith("%") else 1)
