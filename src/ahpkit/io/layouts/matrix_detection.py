"""The matrix layout: it turns the cells that the searches locate into scored proposals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ahpkit.io.cells.judgment_cells import quote_cell
from ahpkit.io.cells.numbers import is_text
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import DERIVED_LABEL, IDENTIFIER, normalize_label
from ahpkit.io.layouts.base import Layout, RegionProposal, Score
from ahpkit.io.layouts.cell_index import CellIndex, is_label
from ahpkit.io.layouts.matrix_frames import (
    MatrixFrame,
    claim_captions,
    claim_frame,
    continues_header,
    find_neighbours,
    stands_alone,
)
from ahpkit.io.layouts.matrix_region import (
    ABSENT,
    MIN_CONCLUSIVE_PAIRS,
    MatrixRegion,
    count_block_mirrors,
)
from ahpkit.io.layouts.matrix_search import (
    MatrixCells,
    search_by_diagonal,
    search_by_labels,
    search_spaced_cells,
)
from ahpkit.io.sources.grid import MAX_SHEET_CELLS, Grid
from ahpkit.matrix.validation import MAX_ITEMS, get_default_items
from ahpkit.messages import Message
from ahpkit.study.names import normalize_name

_MAX_SMALL_CELLS = 10_000
_HEAD_ROWS = 60
# Above the score of any header: no survey has such a matrix among its responses by chance.
_CERTAIN = Score.SIGNATURE - 4


def is_matrix_header(rows: Sequence[Sequence[str]], row: int) -> bool:
    """Tell whether the names in `row` recur down a column beside numbers, as a matrix's header does."""
    if row + 2 >= len(rows):
        return False
    header = set(map(normalize_name, rows[row])) - {""}
    for column, labels in enumerate(zip(rows[row + 1][:-1], rows[row + 2], strict=False)):
        keys = set(map(normalize_name, labels))
        if len(keys) == 2 and keys <= header and normalize_name(rows[row][column]) not in keys:
            return not is_text(rows[row + 1][column + 1])
    return False


def detect_matrices(grid: Grid, context: ReadContext) -> Iterator[RegionProposal[MatrixRegion]]:
    """Yield a proposal for each block of cells that is, or resembles, a comparison matrix."""
    if grid.height * len(grid.columns) > MAX_SHEET_CELLS // 2 or min(grid.height, len(grid.columns)) < 2:
        return
    index = CellIndex(grid)
    frames = [claim_frame(index, cells) for cells in _find_mapped_cells(index, context)]
    frames += [claim_frame(index, cells) for cells in search_spaced_cells(index)]
    frames += [claim_frame(index, cells) for cells in search_by_labels(index)]
    candidates = search_by_diagonal(index)
    is_matrix = index.is_claimed.copy()
    for rows, columns, *_ in candidates:
        is_matrix[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] = True
    frames += [claim_frame(index, cells) for cells in candidates if stands_alone(index, cells, is_matrix)]
    frames.sort(key=lambda frame: frame.bounds)
    captions = claim_captions(index, frames)
    matrices: list[MatrixRegion] = []
    for position, (frame, caption) in enumerate(zip(frames, captions, strict=True)):
        if position and continues_header(index, frames[position - 1], frame):
            frame = frames[position] = frame._replace(across=frames[position - 1].across)
        matrices.append(_build_matrix(index, frame, caption, is_matrix, context))
    scores = list(map(_score_matrix, matrices))
    # Beside a real matrix, similar tables are its working, which no weaker layout should read as judgments.
    best_score = max((score for score, _ in scores if score >= Score.LIKELY), default=0)
    for frame, matrix, (score, evidence) in zip(frames, matrices, scores, strict=True):
        min_score = (
            best_score if matrix.has_same_labels or score >= Score.LIKELY else min(best_score, Score.LIKELY)
        )
        yield RegionProposal(grid.get_box(*frame.bounds), max(score, min_score), evidence, matrix)


def _is_large(grid: Grid) -> bool:
    return grid.height > _HEAD_ROWS and grid.height * len(grid.columns) > _MAX_SMALL_CELLS


def _detect_before_tables(grid: Grid, context: ReadContext) -> Iterator[RegionProposal[MatrixRegion]]:
    """Search a large sheet only if its first rows hold a matrix, so that a large survey costs no more time."""
    head_proposals = detect_matrices(grid.take(slice(_HEAD_ROWS)), context) if _is_large(grid) else None
    if head_proposals is None or any(proposal.score >= Score.LIKELY for proposal in head_proposals):
        yield from detect_matrices(grid, context)


def _detect_after_tables(grid: Grid, context: ReadContext) -> Iterator[RegionProposal[MatrixRegion]]:
    for proposal in detect_matrices(grid, context) if _is_large(grid) else ():
        yield proposal._replace(score=min(proposal.score, Score.LIKELY))


MATRIX_LAYOUTS: dict[str, Layout[MatrixRegion]] = {
    "matrix": Layout(_detect_before_tables, lambda matrix, _: ([matrix], ""), _CERTAIN),
    "matrix on a large sheet": Layout(_detect_after_tables, lambda matrix, _: ([matrix], ""), Score.LIKELY),
}


def _find_mapped_cells(index: CellIndex, context: ReadContext) -> Iterator[MatrixCells]:
    """Yield the square ranges that the mapping declares to be judgments."""
    for box in context.mapping.get_declared_boxes(index.grid):
        row_slice, column_slice = index.grid.get_slices(box)
        rows, columns = range(index.height)[row_slice], range(index.width)[column_slice]
        if len(rows) > 1 and len(columns) > 1:
            has_header, has_labels = index.is_word[rows[0], columns[-1]], index.is_word[rows[-1], columns[0]]
            rows, columns = rows[int(has_header) :], columns[int(has_labels) :]
            if len(rows) == len(columns) > 1 and not index.is_claimed[row_slice, column_slice].any():
                yield MatrixCells(rows, columns, is_declared=True)


def _build_matrix(
    index: CellIndex, frame: MatrixFrame, caption: list[str], is_matrix: np.ndarray, context: ReadContext
) -> MatrixRegion:
    (rows, columns, header_row, label_column, is_declared), down, across, (top, left, bottom, right) = frame
    grid, n = index.grid, len(rows)
    items = [first or second for first, second in zip(down or across, across or down, strict=True)]
    if not items:
        items = list(context.mapping.items if len(context.mapping.items) == n else get_default_items(n))
    corner, respondent = "", None
    if header_row == top and label_column in (left, right):
        corner = index.rows[top][label_column]
    titles = [corner, *index.find_titles(top, left, bottom, right, header_row == top), *caption]
    if header_row is not None and label_column == left and rows[0] != ABSENT:
        heading, owner = index.get_text(header_row, left - 1), index.get_text(rows[0], left - 1)
        next_owner = index.get_text(rows[1], left - 1)
        if owner and next_owner in ("", owner) and owner not in items:
            respondent = owner if IDENTIFIER.fullmatch(normalize_label(heading)) else None
            titles.insert(1, owner)
    aliases = [
        pair
        for pair in zip(across, down, strict=False)
        if all(pair) and len({normalize_name(label.replace("_", " ")) for label in pair}) > 1
    ]
    matrix = MatrixRegion(grid, rows[0], columns, tuple(items), grid.get_address(top, left), tuple(titles))
    has_same_labels = bool(down and across) and 2 * len(aliases) <= n
    matrix = replace(
        matrix,
        respondent=respondent,
        row_indices=rows,
        aliases=tuple(aliases),
        has_same_labels=has_same_labels,
    )
    if ABSENT in rows or is_declared:
        return matrix
    notes = []
    problem = _check_labels(down, across, n)
    if aliases:
        text = "Rows and columns have different labels; those of the rows were used."
        notes.append(Message("labels_differ", text, matrix.location))
    for axis, line, is_graded in find_neighbours(index, frame.cells, is_matrix):
        noun, other_noun = ("column", "row") if axis else ("row", "column")
        label = ""
        if (label_line := header_row if axis else label_column) is not None:
            label = index.get_text(label_line, line) if axis else index.get_text(line, label_line)
            if not is_label(label) or DERIVED_LABEL.search(normalize_label(label)):
                continue
        if (down or across) and line < min(columns if axis else rows):
            continue
        if is_graded and label:
            problem = problem or (
                f"the matrix is not square. The {noun} {quote_cell(label)} holds judgments, but no {other_noun} "
                "has that name. Give each item one row and one column."
            )
        elif is_graded:
            problem = problem or (
                f"the matrix is not square; it has {n + 1 - axis} rows and {n + axis} columns of judgments. "
                "Give each item one row and one column."
            )
        elif label:
            note = t"Skipped as working: the {noun} {quote_cell(label)} next to a matrix."
            notes.append(Message("derived_line_skipped", note, matrix.location))
    return replace(matrix, problem=problem, notes=tuple(notes))


def _check_labels(down: Sequence[str], across: Sequence[str], n: int) -> str:
    """Return what is wrong with the labels of the `n` items, or ""."""
    if n > MAX_ITEMS:
        return f"a matrix has at most {MAX_ITEMS} items. Split them into groups."
    labels = down or across
    row_keys, column_keys = list(map(normalize_name, labels)), list(map(normalize_name, across))
    if repeated := [labels[k] for k, key in enumerate(row_keys) if key in row_keys[:k]]:
        return f"the name {quote_cell(repeated[0])} is repeated. Give each item its own."
    if moved := [labels[k] for k, key in enumerate(row_keys) if key in column_keys and key != column_keys[k]]:
        return (
            f"{quote_cell(moved[0])} has different positions among the rows and the columns, and the 1s on the "
            "diagonal contradict that. Use the same names for rows and columns, in the same order."
        )
    return ""


def _score_matrix(matrix: MatrixRegion) -> tuple[int, str]:
    if matrix.doubt:
        return Score.GUESS - 1, matrix.doubt
    if not matrix.has_same_labels and (matrix.numbers == 1).all():
        return Score.GUESS - 1, "a square of 1s"
    mirrors, has_unit_diagonal = count_block_mirrors(matrix.numbers), (matrix.numbers.diagonal() == 1).all()
    pair_count = mirrors.reciprocal + mirrors.clashing
    evidence = ["unit diagonal"] if has_unit_diagonal else []
    evidence.append(
        f"{mirrors.reciprocal} of {pair_count} mirror pairs reciprocal" if pair_count else "one triangle"
    )
    is_conclusive = mirrors.informative >= MIN_CONCLUSIVE_PAIRS
    if matrix.has_same_labels:
        evidence.append("same labels on rows and columns")
        is_conclusive |= bool(has_unit_diagonal or mirrors.informative)
    if is_conclusive and (matrix.has_same_labels or mirrors.informative > MIN_CONCLUSIVE_PAIRS):
        return _CERTAIN, ", ".join(evidence)
    is_conclusive |= (
        bool(has_unit_diagonal)
        and len(matrix.items) > 2
        and not (mirrors.clashing or matrix.problem or (matrix.numbers == 0).any())
    )
    return Score.ARITHMETIC if is_conclusive else Score.LIKELY, ", ".join(evidence)
