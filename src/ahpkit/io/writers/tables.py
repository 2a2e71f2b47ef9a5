"""The table layouts of a study: a row for each judgment, a row for each respondent, or square matrices."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.io.best_worst_labels import ROLE_LABELS, VECTOR_HEADER
from ahpkit.io.cells.numbers import restore_exact_reciprocals
from ahpkit.io.combine import deduplicate_names
from ahpkit.io.keywords import normalize_label
from ahpkit.io.native_format import COMPARISON, LONG_HEADER, RESPONDENT, format_exact_header
from ahpkit.io.respondent_columns import WEIGHT_HEADER
from ahpkit.io.sources.grid import format_cell
from ahpkit.io.writers.table_writers import CELLS_PER_BATCH, CellEncoder, Cells, OutputSheet
from ahpkit.matrix.fuzzy_judgments import FuzzyCells, get_cell_indices, get_cell_numbers
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.matrix.panel import Panel
from ahpkit.study.alignment import DEFAULT_RESPONDENT_ID
from ahpkit.study.study import DEFAULT_COMPARISON, Comparison, Study

type TableLayout = Literal["long", "wide", "matrices"]
type SheetBuilder = Callable[[Study], OutputSheet]

# The reader takes seconds to find the item names in more unquoted headers than this.
_MAX_UNQUOTED_HEADERS = 1000
_RECIPROCAL_TOLERANCE, _RATIO_PERTURBATION = 1e-7, 1e-15


class _WideColumns(NamedTuple):
    """A comparison's columns in the wide table: each column's two items, and each pair's first column."""

    first_items: Ints
    second_items: Ints
    pair_offsets: Ints


def _require_kinds(study: Study, *kinds: str) -> None:
    for comparison in study.comparisons:
        if (kind := comparison.panel.kind) not in kinds:
            raise AhpError(
                f"{comparison.name!r} has {kind} judgments, and this layout holds {' and '.join(kinds)} ones only. "
                "The long table and the model file hold every kind."
            )


def _list_wide_builders(study: Study) -> list[SheetBuilder]:
    _require_kinds(study, "crisp")
    all_columns = [_assign_wide_columns(comparison.panel) for comparison in study.comparisons]
    exact_builder = partial(_build_wide_sheet, all_columns=all_columns, exact=True)
    column_count = sum(len(columns.first_items) for columns in all_columns)
    pair_count = sum(len(set(zip(first, second, strict=True))) for first, second, _ in all_columns)
    if column_count > min(pair_count, _MAX_UNQUOTED_HEADERS):  # Repeated pairs also need exact headers.
        return [exact_builder]
    return [partial(exact_builder, exact=False), exact_builder]


def _list_matrix_builders(study: Study) -> list[SheetBuilder]:
    _require_kinds(study, "crisp", "fuzzy")
    _reject_repeated_pairs(study)
    exact_builder = partial(_build_matrix_sheet, exact=True)
    if _list_respondent_headers(study) or list(study.respondents[:2]) != [DEFAULT_RESPONDENT_ID]:
        return [exact_builder]
    return [partial(exact_builder, exact=False), exact_builder]


# Each function lists a layout's variants in order of preference. No name can be misread in the last one.
TABLE_LAYOUTS: frozendict[str, Callable[[Study], list[SheetBuilder]]] = frozendict(
    long=lambda _: [build_long_sheet], wide=_list_wide_builders, matrices=_list_matrix_builders
)


def choose_default_layout(study: Study) -> TableLayout:
    """Return "matrices" for one respondent who judged no pair twice, and otherwise "long"."""
    if any(comparison.panel.kind != "crisp" for comparison in study.comparisons):
        return "long"
    pair_counts = (np.bincount(comparison.panel.pair_index) for comparison in study.comparisons)
    fits_matrices = len(study.respondents) == 1 and all((counts <= 1).all() for counts in pair_counts)
    return "matrices" if fits_matrices else "long"


def list_attribute_headers(study: Study) -> list[str]:
    """Return the attributes' names, changed where they collide with a column that the layouts reserve."""
    headers = []
    for name in study.attributes:
        is_reserved = name.casefold() in LONG_HEADER or normalize_label(name) == WEIGHT_HEADER
        headers.append(f"{name} (attribute)" if is_reserved else name)
    return deduplicate_names(headers)


def _list_respondent_headers(study: Study) -> list[str]:
    headers = list_attribute_headers(study)
    return headers if study.respondent_weights is None else [*headers, WEIGHT_HEADER]


def _is_ascii(study: Study, header: Sequence[str]) -> bool:
    names = ((comparison.name, *comparison.items) for comparison in study.comparisons)
    columns = (header, study.respondents, study.attributes, *study.attributes.values(), *names)
    return all(all(map(str.isascii, texts)) for texts in columns)


def _encode_respondents(study: Study, batch: slice, encoder: CellEncoder) -> list[Cells]:
    """Return the columns of IDs, attributes and weights for the respondents in `batch`."""
    text_columns = (study.respondents, *study.attributes.values())
    columns = [encoder.encode_texts(texts[batch]) for texts in text_columns]
    if study.respondent_weights is not None:
        columns.append(encoder.encode_numbers(study.respondent_weights[batch]))
    return columns


def _protect_ratios(ratios: Floats) -> Floats:
    """Perturb the last digit of an exact 0.33, which would be read as a rounded 1/3."""
    would_be_misread = np.abs(restore_exact_reciprocals(ratios) - ratios) > _RECIPROCAL_TOLERANCE
    return np.where(would_be_misread, ratios + _RATIO_PERTURBATION, ratios)


def _encode_ratios(ratios: Floats, encoder: CellEncoder) -> Cells:
    return encoder.encode_numbers(_protect_ratios(ratios))


def _list_long_rows(panel: Panel, encoder: CellEncoder) -> tuple[Ints, Ints, Ints, Cells]:
    """Return the respondent, both items and the cell of each row. A fuzzy number is one text."""
    if panel.kind != "fuzzy":
        return (
            panel.respondent_index,
            panel.row_index,
            panel.column_index,
            _encode_ratios(panel.value, encoder),
        )
    respondents, rows, columns, numbers = FuzzyCells.from_panel(panel)
    return respondents, rows, columns, _encode_fuzzy_numbers(numbers, encoder)


def _encode_fuzzy_numbers(numbers: Floats, encoder: CellEncoder) -> Cells:
    texts = (f"({', '.join(map(format_cell, number))})" for number in _protect_ratios(numbers).tolist())
    return encoder.encode_texts(texts)


def _encode_matrices(panel: Panel, encoder: CellEncoder) -> Cells:
    """Return the cells (respondents, n, n) of each respondent's matrix."""
    cells = _encode_ratios(panel.to_matrices()[0], encoder)
    if panel.kind == "fuzzy":
        texts = _encode_fuzzy_numbers(get_cell_numbers(panel).reshape(-1, 3), encoder)
        cells = np.array(cells, object)
        cells[panel.respondent_index[:, None], *get_cell_indices(panel)] = texts.reshape(-1, 4)
    return cells


def _iter_respondent_batches(study: Study, cell_count: int) -> Iterator[slice]:
    count = len(study.respondents)
    batch_size = max(1, CELLS_PER_BATCH * count // max(cell_count, 1))
    return (slice(start, min(start + batch_size, count)) for start in range(0, count, batch_size))


def _slice_comparison(comparison: Comparison, batch: slice) -> tuple[Ints, Panel]:
    """Return the indices within `batch` of the respondents who have judgments, and their panel."""
    indices = comparison.respondent_indices
    start, stop = np.searchsorted(indices, np.array([batch.start, batch.stop], indices.dtype))
    return indices[start:stop] - batch.start, comparison.panel.take(np.arange(start, stop))


def build_long_sheet(study: Study) -> OutputSheet:
    """Build the exchange table: respondent, comparison, a, b, value, then attributes and weight."""
    panels = [comparison.panel for comparison in study.comparisons]
    has_vectors = any(panel.kind == "best-worst" for panel in panels)
    header = [*LONG_HEADER, *([VECTOR_HEADER] if has_vectors else []), *_list_respondent_headers(study)]
    row_count = sum(
        len(FuzzyCells.from_panel(panel).numbers if panel.kind == "fuzzy" else panel.value)
        for panel in panels
    )

    def iter_batches(encoder: CellEncoder) -> Iterator[Sequence[Cells]]:
        if not study.comparisons:
            return
        names = encoder.encode_texts(comparison.name for comparison in study.comparisons)
        items = [encoder.encode_texts(comparison.items) for comparison in study.comparisons]
        for batch in _iter_respondent_batches(study, study.judgment_count * len(header)):
            blocks = []
            for index, comparison in enumerate(study.comparisons):
                respondents, panel = _slice_comparison(comparison, batch)
                rows, a, b, values = _list_long_rows(panel, encoder)
                name = np.full(len(rows), names[index], object)
                blocks.append([respondents[rows], name, items[index][a], items[index][b], values])
                if has_vectors:
                    vector_labels = encoder.encode_texts(["", *ROLE_LABELS.values()])
                    blocks[-1].append(
                        vector_labels[np.zeros(len(rows), int) if panel.roles is None else panel.roles]
                    )
            columns = [np.concatenate(column) for column in zip(*blocks, strict=True)]
            order = np.argsort(columns[0], kind="stable")
            respondent_index, *judgments = (column[order] for column in columns)
            respondent_columns = _encode_respondents(study, batch, encoder)
            ids, *attributes = (cells[respondent_index] for cells in respondent_columns)
            yield [ids, *judgments, *attributes]

    return OutputSheet(header, row_count, len(header), iter_batches, _is_ascii(study, header))


def _compute_repeat_indices(panel: Panel) -> Ints:
    """Return, for each judgment, the number of earlier ones with the same respondent and pair."""
    keys = panel.respondent_index.astype(np.intp) * count_pairs(panel.item_count) + panel.pair_index
    order = np.argsort(keys, kind="stable")
    positions = np.arange(len(keys))
    group_starts = np.where(np.diff(keys[order], prepend=-1) != 0, positions, 0)
    repeat_indices = np.empty_like(positions)
    repeat_indices[order] = positions - np.maximum.accumulate(group_starts)
    return repeat_indices


def _assign_wide_columns(panel: Panel) -> _WideColumns:
    """Give each pair a column for each repeat by any respondent, oriented as in its first judgment."""
    pair_count = count_pairs(panel.item_count)
    column_counts, pair_items = np.zeros(pair_count, np.intp), np.zeros((2, pair_count), np.int16)
    for _, batch in panel.iter_batches():
        unassigned = np.flatnonzero(column_counts[batch.pair_index] == 0)
        pairs, first_occurrences = np.unique(batch.pair_index[unassigned], return_index=True)
        judgments = unassigned[first_occurrences]
        pair_items[:, pairs] = batch.row_index[judgments], batch.column_index[judgments]
        np.maximum.at(column_counts, batch.pair_index, _compute_repeat_indices(batch) + 1)
    first_items, second_items = np.repeat(pair_items, column_counts, axis=1)
    return _WideColumns(first_items, second_items, np.cumsum(column_counts) - column_counts)


def _build_wide_sheet(study: Study, all_columns: Sequence[_WideColumns], *, exact: bool) -> OutputSheet:
    """Build a table with a row for each respondent. With `exact`, the headers quote each name."""
    pair_headers = []
    for comparison, columns in zip(study.comparisons, all_columns, strict=True):
        prefix = "" if comparison.name == DEFAULT_COMPARISON else f"{comparison.name}: "
        for i, j in zip(columns.first_items.tolist(), columns.second_items.tolist(), strict=True):
            a, b = comparison.items[i], comparison.items[j]
            label = format_exact_header(comparison.name, a, b) if exact else f"{prefix}{a} vs {b}"
            pair_headers.append(label)
    header = [RESPONDENT, *_list_respondent_headers(study), *pair_headers]

    def iter_batches(encoder: CellEncoder) -> Iterator[Sequence[Cells]]:
        for batch in _iter_respondent_batches(study, len(study.respondents) * len(header)):
            ratios, offset = np.full((len(pair_headers), batch.stop - batch.start), np.nan), 0
            for comparison, columns in zip(study.comparisons, all_columns, strict=True):
                respondents, panel = _slice_comparison(comparison, batch)
                column = columns.pair_offsets[panel.pair_index] + _compute_repeat_indices(panel)
                is_reversed = panel.row_index != columns.first_items[column]
                oriented = np.where(is_reversed, 1 / panel.value, panel.value)
                ratios[offset + column, respondents[panel.respondent_index]] = oriented
                offset += len(columns.first_items)
            yield [*_encode_respondents(study, batch, encoder), *_encode_ratios(ratios, encoder)]

    return OutputSheet(header, len(study.respondents), len(header), iter_batches, _is_ascii(study, header))


def _reject_repeated_pairs(study: Study) -> None:
    for comparison in study.comparisons:
        for batch, panel in comparison.panel.iter_batches():
            if (repeat_indices := _compute_repeat_indices(panel)).any():
                index = repeat_indices.argmax()
                respondent_index = comparison.respondent_indices[batch.start + panel.respondent_index[index]]
                a, b = comparison.items[panel.row_index[index]], comparison.items[panel.column_index[index]]
                raise AhpError(
                    f"Respondent {study.respondents[respondent_index]!r} answered {a!r} against {b!r} more than "
                    f"once in {comparison.name!r}, and a matrix holds one judgment for each pair. "
                    "The long and the wide table keep them all."
                )


def _encode_matrix_labels(comparison: Comparison, encoder: CellEncoder, exact: bool) -> Cells:
    """Return a matrix's cells without judgments. Its name is in the corner or, with `exact`, in a title row."""
    n = len(comparison.items)
    title = [COMPARISON, comparison.name] if exact else [comparison.name]
    cells = np.full((n + 2 if exact else n + 1, n + 1), "", object)
    cells[0, : len(title)] = encoder.encode_texts(title)
    cells[-n - 1, 1:] = cells[-n:, 0] = encoder.encode_texts(comparison.items)
    return cells


def _build_matrix_sheet(study: Study, *, exact: bool) -> OutputSheet:
    """Stack matrices vertically. With `exact`, rows with the ID and attributes precede each respondent's."""
    respondent_labels = [RESPONDENT, *_list_respondent_headers(study)] if exact else []
    # A blank row follows the respondent's rows, and each matrix.
    preamble_height = len(respondent_labels) + 1 if exact else 0
    matrix_heights = [len(comparison.items) + (3 if exact else 2) for comparison in study.comparisons]
    matrix_counts = [len(comparison.respondent_indices) for comparison in study.comparisons]
    row_count = preamble_height * len(study.respondents) + int(np.dot(matrix_heights, matrix_counts))
    column_count = 1 + max(len(comparison.items) for comparison in study.comparisons)

    def iter_batches(encoder: CellEncoder) -> Iterator[Sequence[Cells]]:
        templates = [_encode_matrix_labels(comparison, encoder, exact) for comparison in study.comparisons]
        for batch in _iter_respondent_batches(study, row_count * column_count):
            slices = [_slice_comparison(comparison, batch) for comparison in study.comparisons]
            heights = np.full(batch.stop - batch.start, preamble_height)
            for height, (respondents, _) in zip(matrix_heights, slices, strict=True):
                heights[respondents] += height
            cells = np.full((heights.sum(), column_count), "", object)
            next_rows = np.cumsum(heights) - heights
            if exact:
                rows = next_rows + np.arange(len(respondent_labels))[:, None]
                cells[rows, 0] = encoder.encode_texts(respondent_labels)[:, None]
                cells[rows, 1] = _encode_respondents(study, batch, encoder)
            next_rows += preamble_height
            for height, template, (respondents, panel) in zip(matrix_heights, templates, slices, strict=True):
                n, rows = panel.item_count, next_rows[respondents, None] + np.arange(len(template))
                cells[rows, : n + 1] = template
                cells[rows[:, -n:], 1 : n + 1] = _encode_matrices(panel, encoder)
                next_rows[respondents] += height
            yield list(cells.T)

    return OutputSheet((), row_count, column_count, iter_batches, _is_ascii(study, ()))
