"""Notes on how a decision treated its alternatives' data: exclusions, blanks, units and VIKOR's compromise set."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ahpkit.analysis.decision.solvers import HierarchySolver
from ahpkit.decision.distance_methods import find_compromise_set
from ahpkit.decision.scoring import VIKOR
from ahpkit.formatting import format_count, format_list
from ahpkit.messages import Message
from ahpkit.study.exclusions import (
    Exclusion,
    find_blanks,
    format_data_value,
    format_failed_value,
    get_constraint_values,
)
from ahpkit.study.model import Model

_MAX_LISTED_ALTERNATIVES = 8
_MIN_UNIT_RATIO = 10


def _describe_exclusions(model: Model, exclusions: list[Exclusion]) -> Message:
    column, requirement = exclusions[0].column, exclusions[0].requirement
    if not requirement:
        names = format_list((exclusion.alternative for exclusion in exclusions), _MAX_LISTED_ALTERNATIVES)
        return Message("blanks_excluded", t"Not scored, for a blank value of {column}: {names}.")
    failures = (
        f"{exclusion.alternative} ({format_failed_value(model, exclusion)})" for exclusion in exclusions
    )
    names = format_list(failures, _MAX_LISTED_ALTERNATIVES)
    return Message("constraint_failed", t"Not scored, because {column} must be {requirement}: {names}.")


def _has_other_magnitude(values: Sequence[float | None], limits: Iterable[float | None]) -> bool:
    """Tell whether every non-zero limit is `_MIN_UNIT_RATIO` times too large for `values`, or every one too small."""
    magnitudes = np.abs(np.array(values, np.float64))
    magnitudes, bounds = magnitudes[magnitudes > 0], [abs(limit) for limit in limits if limit]
    if not (bounds and len(magnitudes)):
        return False
    return bool(max(min(bounds) / magnitudes.max(), magnitudes.min() / max(bounds)) >= _MIN_UNIT_RATIO)


def _generate_unit_notes(model: Model) -> Iterator[Message]:
    """Point out limits that seem to have another unit than their data, such as 2 for a spreadsheet's 1.5%, or 0.015."""
    rules = [
        (f"The curve of {leaf}", measure.values, list[float | None](measure.curve), measure.is_percentage)
        for leaf, measure in model.measures.items()
        if measure.curve
    ]
    rules += [
        (
            f"The constraint on {name}",
            get_constraint_values(model, name),
            [data.min, data.max],
            data.is_percentage,
        )
        for name, data in model.constraints.items()
        if data.equals is None
    ]
    for subject, values, limits, is_percentage in rules:
        if _has_other_magnitude(values, limits):
            numbers = [value for value in values if value is not None]
            lowest, highest = (
                format_data_value(value, is_percentage) for value in (min(numbers), max(numbers))
            )
            text = t"{subject} is far from its data, which range from {lowest} to {highest}. Check that they have the same unit."
            yield Message("units_differ", text)


def generate_data_notes(solver: HierarchySolver) -> Iterator[Message]:
    model, groups = solver.model, dict[tuple[str, str], list[Exclusion]]()
    for exclusion in model.exclusions:
        groups.setdefault((exclusion.column, exclusion.requirement), []).append(exclusion)
    yield from (_describe_exclusions(model, exclusions) for exclusions in groups.values())
    yield from _generate_unit_notes(model)
    excluded = {exclusion.alternative for exclusion in model.exclusions}
    if model.blanks == "worst" and (blanks := find_blanks(model, excluded)):
        cells = format_list((f"{leaf} of {name}" for leaf, name in blanks), _MAX_LISTED_ALTERNATIVES)
        count = format_count(len(blanks), "blank")
        yield Message("blanks_replaced", t"The criterion's worst value was used for {count}: {cells}.")
    for leaf, values in solver.eligible.measurements.items():
        if model.measures[leaf].curve and len(values) > 1 and values.min() == values.max():
            text = (
                t"The curve of {leaf} gives every alternative the value {values[0]:g}, so it changes no rank."
            )
            yield Message("curve_constant", text)
    if solver.method.compute_scores == VIKOR and solver.alternatives:
        indices = find_compromise_set(solver.compute_leaf_weights(), solver.leaf_priorities)
        if len(indices) > 1:
            names = format_list((solver.alternatives[index] for index in indices), _MAX_LISTED_ALTERNATIVES)
            text = (
                t"By VIKOR's conditions of acceptable advantage and stability, the compromise set is {names}."
            )
            yield Message("vikor_compromise_set", text)
