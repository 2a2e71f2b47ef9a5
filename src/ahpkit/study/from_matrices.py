"""Building the Study of a model from judgments given in Python."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import combinations, compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.frozen import freeze_value
from ahpkit.matrix.pair_indexing import count_pairs, get_pair_endpoints, get_upper_triangle
from ahpkit.matrix.panel import Panel, validate_panel
from ahpkit.matrix.scales import MAX_RATIO
from ahpkit.matrix.validation import MatrixLike, get_default_items, is_labelled, validate_matrices
from ahpkit.study.alignment import align_comparison, resolve_comparison_name
from ahpkit.study.names import NameIndex
from ahpkit.study.study import Comparison, Study

if TYPE_CHECKING:
    from ahpkit.study.model import ComparisonSpec, Model


def build_study_from_matrices(
    model: Model,
    judgments: Mapping[str, MatrixLike],
    respondents: Sequence[str] | None,
    respondent_weights: Sequence[float] | Floats | None,
) -> Study:
    if not isinstance(judgments, Mapping):
        raise AhpError(f"Give the judgments by comparison name, as in {{{model.goal!r}: matrix}}.")
    specs = {spec.name: spec for spec in model.comparisons}
    valid_names = NameIndex(specs)
    inputs: dict[str, MatrixLike] = {}
    for name, data in judgments.items():
        if (name := resolve_comparison_name(model, str(name), valid_names)) in inputs:
            raise AhpError(f"{name!r} has two sets of judgments. Keep one.")
        inputs[name] = data
    comparisons = _build_complete_comparisons(inputs, specs)
    matrix_counts = dict.fromkeys(comparisons, 1)
    for name, data in inputs.items():
        if name not in comparisons and not (isinstance(data, Mapping) and not data):
            panel, items = _build_panel(data, specs[name])
            comparison = Comparison.from_panel(name, items, panel)
            comparisons[name] = align_comparison(comparison, specs[name], allow_subset=True)
            matrix_counts[name] = panel.respondent_count
    default_ids = range(1, max(matrix_counts.values(), default=0) + 1)
    ids = tuple(map(str, default_ids if respondents is None else respondents))
    for name, matrix_count in matrix_counts.items():
        if matrix_count != len(ids):
            raise AhpError(
                f"The study has {len(ids)} respondents, but {name!r} has matrices for {matrix_count}. Give every "
                "comparison one matrix for each respondent, filled with NaN where they did not answer."
            )
    if len(set(ids)) < len(ids):
        raise AhpError("Two respondents have the same name. Give each a unique name.")
    ordered = (comparisons[name] for name in specs if name in comparisons)
    non_empty = tuple(comparison for comparison in ordered if len(comparison.respondent_indices))
    return Study(non_empty, ids, {}, _validate_respondent_weights(respondent_weights, len(ids)), model)


def _build_complete_comparisons(
    inputs: Mapping[str, MatrixLike], specs: Mapping[str, ComparisonSpec]
) -> dict[str, Comparison]:
    """Convert the `inputs` that are one complete, valid matrix, in one batch for each matrix size.

    Invalid input is omitted, so that `_build_panel` reports it.
    """
    ratios_by_size: dict[int, dict[str, Any]] = {}
    arrays_by_size: dict[int, dict[str, Any]] = {}
    for name, data in inputs.items():
        n = len(specs[name].items)
        if type(data) is dict and len(data) == count_pairs(n):
            ratios_by_size.setdefault(n, {})[name] = _list_pair_ratios(data, specs[name].items)
        elif type(data) is np.ndarray and data.dtype.kind in "fi" and data.shape == (n, n):
            arrays_by_size.setdefault(n, {})[name] = data
    for n, arrays in arrays_by_size.items():
        with suppress(AhpError):
            triangles = get_upper_triangle(validate_matrices(np.array(list(arrays.values()))).matrices)
            ratios_by_size.setdefault(n, {}).update(zip(arrays, triangles, strict=True))
    # Freeze each shared array once, instead of in every Panel and Comparison.
    comparisons, respondent_indices = {}, freeze_value(np.zeros(1, np.intp))
    for n, ratios_by_name in ratios_by_size.items():
        table = freeze_value(np.array(list(ratios_by_name.values()), np.float64))
        is_valid = ((table >= 1 / MAX_RATIO) & (table <= MAX_RATIO)).all(axis=1)
        respondent_index = freeze_value(np.zeros(count_pairs(n), np.int32))
        row_index, column_index = freeze_value(np.array(get_pair_endpoints(n), np.int16))
        for name, ratios in compress(zip(ratios_by_name, table, strict=True), is_valid):
            panel = Panel(n, 1, respondent_index, row_index, column_index, ratios)
            comparisons[name] = Comparison(name, specs[name].items, panel, respondent_indices)
    return comparisons


def _list_pair_ratios(data: dict[Any, Any], items: tuple[str, ...]) -> list[float]:
    """Return the ratios in pair order, with NaN for one that is missing or not a positive number."""
    ratios = []
    for pair in combinations(items, 2):
        value: Any = data[pair] if pair in data else data.get(pair[::-1])
        if (isinstance(value, float) or type(value) is int) and 0 < value <= MAX_RATIO:
            ratios.append(value if pair in data else 1 / value)
        else:
            ratios.append(np.nan)
    return ratios


def _build_panel(data: MatrixLike, spec: ComparisonSpec) -> tuple[Panel, tuple[str, ...]]:
    if hasattr(type(data), "to_panel"):  # A fuzzy or best-worst result stands for its judgments.
        return validate_panel(data, spec.items if data.items == get_default_items(len(data.items)) else None)
    first_entry = data[0] if isinstance(data, list | tuple) and data else data
    try:
        matrices, items, _ = validate_matrices(data, None if is_labelled(first_entry) else spec.items)
    except AhpError as error:
        raise AhpError(t"In the judgments for {spec.name!r}: {error.message}") from None
    if matrices.ndim > 3:
        raise AhpError(
            f"The judgments for {spec.name!r} have shape {matrices.shape}; give (respondents, n, n)."
        )
    return Panel.from_matrices(matrices), items


def _validate_respondent_weights(values: Sequence[float] | Floats | None, count: int) -> Floats | None:
    if values is None:
        return None
    try:
        weights = np.array(values, dtype=np.float64)
    except TypeError, ValueError:
        message = "Give the respondent weights as a list of numbers, in the respondents' order."
        raise AhpError(message) from None
    if weights.shape != (count,) or not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise AhpError(f"Give {count} respondent weights, each 0 or more, and at least one above 0.")
    return weights
