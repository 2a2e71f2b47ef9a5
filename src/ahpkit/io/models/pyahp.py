"""pyAHP's JSON model: criteria, subcriteria, alternatives, and a matrix for each parent."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.formatting import format_count, format_list
from ahpkit.io.assembly.mirrors import TRIANGLE_DESCRIPTIONS, select_mirror_ratio
from ahpkit.io.cells.numbers import parse_number_or_nan, restore_exact_reciprocals
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.models.study_builder import ModelFile
from ahpkit.matrix.validation import are_reciprocal
from ahpkit.messages import Message, Option
from ahpkit.study.model import Model
from ahpkit.study.study import Source, Study

# pyAHP's "approximate" method averages the normalised columns.
_METHODS = frozendict(approximate="column", geometric="geometric")
_MAX_LISTED_CLASHES = 50


def read_pyahp(file: ModelFile) -> Study:
    try:
        content = json.loads(file.text, strict=False)
    except (ValueError, RecursionError) as error:
        raise AhpError(f"this is not valid JSON ({error}). Correct it, or save the model again.") from None
    content = _require_type(content, dict, "the file")
    subcriteria = _require_type(content.get("subCriteria") or {}, dict, "'subCriteria'")
    matrices = _require_type(content.get("preferenceMatrices"), dict, "'preferenceMatrices'")
    children = {
        parent: _read_names(names, f"'subCriteria' of {parent!r}")
        for parent, names in subcriteria.items()
        if names
    }
    criteria = _read_names(content.get("criteria"), "'criteria'")
    goal = str(content.get("name") or "Goal")
    if goal in {*criteria, *(name for names in children.values() for name in names)}:
        goal += " (goal)"
    model = Model(
        goal, {**children, goal: criteria}, _read_names(content.get("alternatives") or [], "'alternatives'")
    )
    judgments = {}
    for key, rows in matrices.items():
        name = goal if key == "criteria" else key.partition(":")[2].strip() or key
        if name not in (spec.name for spec in model.comparison_specs if len(spec.items) == 1):
            judgments[name] = _read_matrix(rows, key)
    notes = _settle_mirrors(judgments, file)
    if method := _METHODS.get(str(content.get("method"))):
        text = t"The file asks for the method {content['method']!r}; {Option('method', method)} gives pyAHP's weights."
        notes.append(Message("method_in_file", text))
    return replace(model.study(judgments), source=Source("a pyAHP model", notes=tuple(notes)))


def _settle_mirrors(matrices: Mapping[str, Floats], file: ModelFile) -> list[Message]:
    """Apply `file.triangle` in place to the mirror cells that disagree, or ask for it. Return the note, if any."""
    clashes = [
        (name, matrix, i, j)
        for name, matrix in matrices.items()
        for i, j in np.argwhere(
            np.triu(~are_reciprocal(matrix, matrix.T) & (np.minimum(matrix, matrix.T) > 0), 1)
        ).tolist()
    ]
    if not clashes:
        return []
    cells = format_list(
        [f"{name!r}, row {i + 1}, column {j + 1}" for name, _, i, j in clashes], _MAX_LISTED_CLASHES
    )
    if file.triangle is None:
        text = t"{file.name}: these cells disagree with their mirror cells: {cells}. Correct them, or say which triangle counts."
        choices = [Choice(*entry) for entry in TRIANGLE_DESCRIPTIONS.items()]
        raise ReadingQuestion(Message("mirror_cells_disagree", text), "triangle", choices)
    for _, matrix, i, j in clashes:
        matrix[i, j] = select_mirror_ratio(file.triangle, matrix[i, j], matrix[j, i])
        matrix[j, i] = 1 / matrix[i, j]
    text = t"The mirror cells of {format_count(len(clashes), 'pair')} disagree; {TRIANGLE_DESCRIPTIONS[file.triangle]} was used."
    return [Message("mirror_cells_settled", text, cells)]


def _require_type(value: Any, expected: type, location: str) -> Any:
    if not isinstance(value, expected):
        raise AhpError(
            f"{location} must be a JSON {'object' if expected is dict else 'array'}, as pyAHP defines it."
        )
    return value


def _read_names(value: Any, location: str) -> tuple[str, ...]:
    return tuple(map(str, _require_type(value, list, location)))


def _read_matrix(value: Any, key: str) -> Floats:
    rows = [_require_type(row, list, f"each row of {key!r}") for row in _require_type(value, list, repr(key))]
    if any(len(row) != len(rows) for row in rows):
        raise AhpError(f"the matrix {key!r} is not square. Give each item one row and one column.")
    matrix = np.array([[parse_number_or_nan(str(cell)) for cell in row] for row in rows], ndmin=2)
    for row, column in np.argwhere(np.isnan(matrix)).tolist():
        if (cell := rows[row][column]) is not None:
            raise AhpError(
                f"{key!r}, row {row + 1}, column {column + 1}: found {str(cell)[:60]!r}. Put a positive ratio there."
            )
    return restore_exact_reciprocals(matrix)
