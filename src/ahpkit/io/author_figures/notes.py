"""Assigning a sheet's figures to its matrices, and reporting which formula reproduces them, or that none does."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from string.templatelib import Template
from typing import get_args

import numpy as np

from ahpkit._typing import Floats
from ahpkit.io.annotations import add_region
from ahpkit.io.author_figures.formulas import Formula, compute_candidate_weights, compute_consistency_indices
from ahpkit.io.author_figures.search import (
    APPROXIMATE_TOLERANCE,
    EXACT_TOLERANCE,
    FigureSheet,
    Vector,
    get_rounding,
    match_vector,
)
from ahpkit.io.cells.numbers import parse_number_or_nan
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import compile_keyword_pattern
from ahpkit.io.regions import Region
from ahpkit.io.sources.grid import CellBox, Grid
from ahpkit.matrix.consistency import compute_consistency_ratio
from ahpkit.matrix.priority_methods import compute_eigenvector_weights
from ahpkit.matrix.random_index import RandomIndex, get_random_index
from ahpkit.messages import Message, Option
from ahpkit.study.names import normalize_name

_MAX_SEARCHED_CELLS, _MAX_MATRICES, _MAX_ITEMS = 200_000, 300, 30
_ROWS_ABOVE, _ROWS_BELOW = 3, 60  # The extent of the search around a matrix, besides six times its size.
_CR_TOLERANCE = 0.02  # Relative.

_WEIGHT_LABEL = compile_keyword_pattern(
    r"w|weights?|priorit\w+|prioridad\w*|eigen ?ve[ck]t\w+|ve[ck]t[oe]u?r\w*|pesos?|poids?|gewicht\w*|bobot|ag[iı]rl[iı]k\w*|"
    r"вес\w*|вектор\w*|при?[оі]+ритет\w*|权重|權重|重み|가중치"
)
_SCORE_LABEL = compile_keyword_pattern(
    r"scores?|total\w*|final\w*|global\w*|overall|result\w*|hasil|skor|puntuacion|итог\w*|общи\w+|глобальн\w+|得分|总\w*|综合\w*"
)
_CR_NAME = r"(?:c ?r|r ?c|ос|consistency ratio|rasio konsistensi|отношение согласованности|一致性比[率例])"
_CR_LABEL = re.compile(rf"{_CR_NAME}(?: {_CR_NAME}| ci ri)?")


@dataclass(eq=False)
class _Matrix:
    """A matrix as read and, if that differs, as typed; and each formula's weights for those variants."""

    region: Region
    rows: slice
    columns: slice
    variants: list[Floats]
    weights: dict[Formula, list[Floats]]
    author_weights: Floats | None = None
    keys: list[str] = field(default_factory=list)

    def is_near(self, row: int) -> bool:
        return self.rows.start - _ROWS_ABOVE <= row < self.rows.stop + _ROWS_BELOW + 6 * len(self.keys)


class _Findings:
    """The checked cells, grouped so that each conclusion gives one note for each file."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._seen: set[tuple[Grid, CellBox]] = set()
        self._addresses: dict[tuple[str, Message], list[str]] = defaultdict(list)

    def add(self, grid: Grid, box: CellBox, code: str, text: Template, evidence: str) -> None:
        if (grid, box) in self._seen:  # Two equal matrices match the same cells.
            return
        self._seen.add((grid, box))
        if add_region(Region(grid, box, "derived", evidence=[evidence]), self._context):
            self._addresses[grid.file, Message(code, text)].append(grid.qualify_address(box.first_address))

    def add_notes(self) -> None:
        """Add the notes, the discrepancies first."""
        for (file, text), addresses in sorted(
            self._addresses.items(), key=lambda entry: "differ" not in entry[0][1].code
        ):
            location = f"{file}, {'cells' if addresses[1:] else 'cell'} {', '.join(addresses)}"
            self._context.add_note(text.code, text.template, location)


def check_author_figures(context: ReadContext) -> None:
    """Add a region and a note for the weights, CRs and scores that lie beside the matrices in `context.regions`."""
    regions_by_grid: dict[Grid, list[Region]] = defaultdict(list)
    for region in context.regions:
        if region.role == "judgments":
            regions_by_grid[region.grid].append(region)
    matrix_regions = [
        region for regions in regions_by_grid.values() for region in regions if region.matrix is not None
    ]
    if not 0 < len(matrix_regions) <= _MAX_MATRICES:
        return
    grids = (grid for grid in context.grids if grid.height * len(grid.columns) <= _MAX_SEARCHED_CELLS)
    sheets = [
        FigureSheet(grid, [region.value_box or region.box for region in regions_by_grid[grid]])
        for grid in grids
    ]
    if not (sheets := [sheet for sheet in sheets if not np.isnan(sheet.numbers).all()]):
        return
    matrices = list(filter(None, map(_prepare_matrix, matrix_regions)))
    findings = _Findings(context)
    for sheet in sheets:
        local = [matrix for matrix in matrices if matrix.region.grid is sheet.grid]
        for matrix in local:
            _check_weights(sheet, matrix, matrices, local, findings)
        _check_ratios(sheet, local, findings)
    if len(matrices) == len(matrix_regions):
        _check_scores(sheets, matrices, findings)
    findings.add_notes()


def _prepare_matrix(region: Region) -> _Matrix | None:
    matrix, grid = region.matrix, region.grid
    if matrix is None or region.value_box is None or not (matrix > 0).all() or len(matrix) > _MAX_ITEMS:
        return None
    rows, columns = grid.get_slices(region.value_box)
    typed = np.array([[parse_number_or_nan(text) for text in cells[columns]] for cells in grid.rows[rows]])
    is_usable = typed.shape == matrix.shape and ((typed > 0.001) & (typed < 1000)).all()
    variants = [matrix, typed] if is_usable and not np.allclose(typed, matrix) else [matrix]
    by_variant = list(map(compute_candidate_weights, variants))
    weights = {formula: [entry[formula] for entry in by_variant] for formula in by_variant[0]}
    return _Matrix(region, rows, columns, variants, weights, keys=list(map(normalize_name, region.items)))


def _find_owner(matrices: Iterable[_Matrix], row: int, column: int) -> _Matrix | None:
    """Return the matrix that a cell most plausibly belongs to: the nearest that starts above and to its left."""
    preceding = [
        matrix
        for matrix in matrices
        if matrix.rows.start - 1 <= row and matrix.columns.start - 2 <= column and matrix.is_near(row)
    ]
    return max(preceding, key=lambda matrix: (matrix.rows.start, matrix.columns.start), default=None)


def _check_weights(
    sheet: FigureSheet,
    matrix: _Matrix,
    matrices: Sequence[_Matrix],
    local: Sequence[_Matrix],
    findings: _Findings,
) -> None:
    vectors = sheet.find_unit_vectors(len(matrix.keys))
    start = bisect_left(vectors, matrix.rows.start - _ROWS_ABOVE, key=lambda vector: vector.row)
    stop = bisect_left(vectors, True, start, key=lambda vector: not matrix.is_near(vector.row))
    normalized_columns = {
        column: [values[:, column] / values[:, column].sum() for values in matrix.variants]
        for column in range(len(matrix.keys))
    }
    ranked = []
    for vector in vectors[start:stop]:
        formula, error = match_vector(vector, matrix.weights)
        is_labelled = bool(_WEIGHT_LABEL.search(sheet.get_heading(vector)))
        is_owned = _find_owner(local, vector.row, vector.column) is matrix
        if error <= EXACT_TOLERANCE and (is_labelled or error <= match_vector(vector, normalized_columns)[1]):
            ranked.append(((0, not is_owned, not is_labelled, error), vector, formula, error))
        elif (
            is_labelled
            and is_owned
            and _is_beside(sheet, vector, matrix)
            and not _matches_other(vector, matrix, matrices)
        ):
            ranked.append(((1, False, False, error), vector, formula, error))
    if ranked:
        _, vector, formula, error = min(ranked, key=lambda entry: entry[0])
        matrix.author_weights = vector.values
        transposed = {
            key: [values] for key, values in compute_candidate_weights(matrix.variants[0].T).items()
        }
        if error > APPROXIMATE_TOLERANCE >= match_vector(vector, transposed)[1]:
            text = (
                t"The weights in your sheet belong to the transposed matrix. Each cell was read as its row over its "
                t"column; if it means its column over its row, transpose the matrix, since the ranking is reversed."
            )
            evidence = "the author's weights, of the transposed matrix"
            findings.add(sheet.grid, sheet.get_box(vector), "author_weights_differ", text, evidence)
        else:
            _report_vector(sheet, vector, "weights", matrix.region.items, matrix.weights, findings)


def _is_beside(sheet: FigureSheet, vector: Vector, matrix: _Matrix) -> bool:
    """Tell whether `vector` has the matrix's items as labels or, without labels, shares its rows or columns."""
    if labels := sheet.get_labels(vector):
        return list(map(normalize_name, labels)) == matrix.keys
    return vector.column == matrix.columns.start if vector.is_horizontal else vector.row == matrix.rows.start


def _matches_other(vector: Vector, matrix: _Matrix | None, matrices: Sequence[_Matrix]) -> bool:
    others = (other for other in matrices if other is not matrix and len(other.keys) == len(vector.values))
    return any(match_vector(vector, other.weights)[1] <= EXACT_TOLERANCE for other in others)


def _report_vector(
    sheet: FigureSheet,
    vector: Vector,
    noun: str,
    items: Sequence[str],
    candidates: Mapping[Formula, Sequence[Floats]],
    findings: _Findings,
) -> None:
    formula, error = match_vector(vector, candidates)
    box = sheet.get_box(vector)
    if error > APPROXIMATE_TOLERANCE:
        formula = next(iter(candidates))
        index = int(np.abs(candidates[formula][0] - vector.values).argmax())
        address, expected = sheet.grid.get_address(*vector.get_position(index)), candidates[formula][0][index]
        text = (
            t"No method reproduces the {noun} in your sheet. {address} has {vector.values[index]:.3f} for {items[index]!r}; "
            t"the {formula.description} gives {expected:.3f}. Check the formulas and the mirror cells."
        )
        findings.add(
            sheet.grid, box, f"author_{noun}_differ", text, f"the author's {noun}, which no method reproduces"
        )
        return
    if error > EXACT_TOLERANCE:
        text = t"The {noun} in your sheet are within {APPROXIMATE_TOLERANCE} of the {formula.description}, perhaps through rounding."
    elif formula.method == "eigenvector":
        text = t"The {noun} in your sheet agree with ours by the {formula.description}."
    elif formula.method:
        text = t"The {noun} in your sheet use the {formula.description}; {Option('method', formula.method)} reproduces them."
    else:
        text = t"The {noun} in your sheet use the {formula.description}, an approximation of the principal eigenvector."
    findings.add(
        sheet.grid,
        box,
        f"author_{noun}_reproduced",
        text,
        f"the author's {noun}, by the {formula.description}",
    )


def _check_ratios(sheet: FigureSheet, matrices: Sequence[_Matrix], findings: _Findings) -> None:
    for row, column in sheet.find_labelled_numbers(_CR_LABEL) if matrices else ():
        value, owner = sheet.numbers[row, column], _find_owner(matrices, row, column)
        if owner is None or len(owner.keys) < 3 or value in (0.1, 10):  # That is the threshold.
            continue
        box = sheet.grid.get_box(row, column, row, column)
        others = (
            matrix
            for matrix in matrices
            if matrix is not owner and matrix.is_near(row) and len(matrix.keys) > 2
        )
        if text := next(filter(None, (_explain_ratio(value, matrix) for matrix in (owner, *others))), None):
            findings.add(sheet.grid, box, "author_cr_reproduced", text, "the author's CR")
        else:
            lambda_max = compute_eigenvector_weights(owner.variants[0])[1]
            expected = float(compute_consistency_ratio(lambda_max, len(owner.keys)))
            text = t"No usual formula reproduces the CR of {value:.3f} in your sheet; its matrix has {expected:.3f}. Check λmax, n and the random index."
            findings.add(
                sheet.grid, box, "author_cr_differs", text, "the author's CR, which no formula reproduces"
            )


def _explain_ratio(value: float, matrix: _Matrix) -> Template | None:
    """Return how a CR of `value`, or of `value` percent, follows from `matrix`, or None."""
    weights = np.array(
        [variants[-1] for variants in matrix.weights.values()]
        if matrix.author_weights is None
        else [matrix.author_weights]
    )
    indices = np.array([compute_consistency_indices(variant, weights) for variant in matrix.variants])
    rounding, scales = get_rounding(np.array([value])), (1, 100) if value > 0.5 else (1,)
    for name, scale in product(get_args(RandomIndex.__value__), scales):
        ratios = indices / get_random_index(len(matrix.keys), name)
        errors = np.maximum(np.abs(ratios - value / scale).min(axis=0) - rounding / scale - 1e-6, 0)
        if errors.min() <= max(_CR_TOLERANCE * abs(value) / scale, 0.001):
            break
    else:
        return None
    table = t"" if name == "saaty" else t", with {Option('random_index', name)}"
    if errors.argmin():
        return (
            t"The CR in your sheet follows from a λmax that is estimated from approximate weights"
            + table
            + t"; ours is exact."
        )
    return t"The CR in your sheet agrees with ours" + table + t"."


def _check_scores(sheets: Sequence[FigureSheet], matrices: Sequence[_Matrix], findings: _Findings) -> None:
    """Check the alternatives' scores, if `matrices` form one respondent's complete hierarchy."""
    by_parent = {normalize_name(matrix.region.parent): matrix for matrix in matrices}
    if len(by_parent) < len(matrices) or len(matrices) < 3 or (root := by_parent.get("")) is None:
        return
    leaves = [matrix for matrix in matrices if by_parent.keys().isdisjoint(matrix.keys)]
    is_complete = all(matrix in leaves or by_parent.keys() >= set(matrix.keys) for matrix in matrices)
    if not is_complete or len({frozenset(matrix.keys) for matrix in leaves}) != 1:
        return
    keys, items = leaves[0].keys, leaves[0].region.items

    def synthesize(matrix: _Matrix, formula: Formula, variant: int) -> Floats:
        weights = matrix.weights[formula][variant]
        if matrix in leaves:
            return weights[list(map(matrix.keys.index, keys))]
        return weights @ np.array([synthesize(by_parent[key], formula, variant) for key in matrix.keys])

    scores = {
        formula: [synthesize(root, formula, variant) for variant in (0, -1)] for formula in root.weights
    }
    ranked = []
    for sheet in sheets:
        for vector in sheet.find_unit_vectors(len(keys)):
            labels = list(map(normalize_name, sheet.get_labels(vector)))
            has_labels = sorted(labels) == sorted(keys)
            order = list(map(keys.index, labels)) if has_labels else list(range(len(keys)))
            candidates = {
                formula: [values[order] for values in variants] for formula, variants in scores.items()
            }
            error = match_vector(vector, candidates)[1]
            is_labelled = has_labels and _SCORE_LABEL.search(sheet.get_heading(vector))
            if error <= EXACT_TOLERANCE or (is_labelled and not _matches_other(vector, None, matrices)):
                ranked.append((error, sheet, vector, [items[index] for index in order], candidates))
    if ranked:
        _, sheet, vector, names, candidates = min(ranked, key=lambda entry: entry[0])
        _report_vector(sheet, vector, "scores", names, candidates, findings)
