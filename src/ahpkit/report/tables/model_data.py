"""Tables of what a model states: the alternatives' data, the exclusions, and each criterion's classes."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ahpkit._typing import Ints
from ahpkit.report.tables.spec import Column, LazyCells, Table
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.study.exclusions import format_failed_value
lazy from ahpkit.study.model import Measure, Model


def _format_cell(values: Sequence[str | None], index: int) -> str:
    return values[index] or ""


def _build_data_column(
    heading: str, values: Sequence[float | str | None], rows: Ints, is_percentage: bool = False
) -> Column:
    if isinstance(next((value for value in values if value is not None), None), float):
        numbers = np.array(values, np.float64)[rows]
        if is_percentage:
            heading, numbers = f"{heading}, %", (100 * numbers).round(12)
        return Column("", heading, numbers, "number")
    return Column("", heading, LazyCells(rows, partial(_format_cell, values)))  # type: ignore[arg-type]


def _describe_direction(measure: Measure) -> str:
    return "curve" if measure.curve else f"{measure.better} is better"


def build_data_table(decision: Decision) -> Table:
    """Return the measurements and ratings as given: the best alternative first, and the excluded ones last."""
    model, rows = decision.model, decision.ranking
    excluded = {exclusion.alternative for exclusion in model.exclusions}
    if excluded:
        is_excluded = np.array([name in excluded for name in model.alternatives])
        rows = np.concatenate([np.flatnonzero(~is_excluded)[rows], np.flatnonzero(is_excluded)])
    ranks = np.append(decision.ranks[decision.ranking], np.full(len(excluded), np.nan))
    columns = [
        Column("alternative", "Alternative", LazyCells(rows, model.alternatives.__getitem__)),
        Column("rank", "Rank", ranks, "integer"),
    ]
    for leaf in model.leaves:
        if measure := model.measures.get(leaf):
            heading = f"{leaf} ({_describe_direction(measure)})"
            columns.append(_build_data_column(heading, measure.values, rows, measure.is_percentage))
        elif rating := model.ratings.get(leaf):
            columns.append(_build_data_column(leaf, rating.values, rows))
    for name, constraint in model.constraints.items():
        if constraint.values is not None:
            columns.append(
                _build_data_column(f"{name} (constraint)", constraint.values, rows, constraint.is_percentage)
            )
    note = "The values are as given, before any transformation."
    if excluded:
        note += " An alternative without a rank was not scored."
    return Table("Data", "The alternatives' data", columns, note)


def build_exclusions_table(model: Model) -> Table:
    """Return a row for each reason why an alternative is not scored."""
    exclusions = model.exclusions
    columns = [
        Column("alternative", "Alternative", [exclusion.alternative for exclusion in exclusions]),
        Column("column", "Fails on", [exclusion.column for exclusion in exclusions]),
        Column("value", "Value", [format_failed_value(model, exclusion) for exclusion in exclusions]),
        Column("requirement", "Required", [exclusion.requirement or "a value" for exclusion in exclusions]),
    ]
    return Table("Excluded", "Alternatives that were not scored", columns)


def build_classes_table(decision: Decision) -> Table:
    """Return a row for each class of each criterion, in the model's order."""
    classes, weights = decision.model.classes, decision.class_weights
    leaf_weights = dict(zip(decision.leaves, decision.leaf_weights, strict=True))
    columns = [
        Column("criterion", "Criterion", [leaf for leaf, names in classes.items() for _ in names]),
        Column("class", "Class", [name for names in classes.values() for name in names]),
        Column("local", "Local weight", np.concatenate(list(weights.values())), "weight"),
        Column(
            "ideal",
            "Ratio to best",
            np.concatenate([local / local.max() for local in weights.values()]),
            "weight",
        ),
        Column(
            "global",
            "Global weight",
            np.concatenate([leaf_weights[leaf] * local for leaf, local in weights.items()]),
            "weight",
        ),
    ]
    note = (
        "A class belongs to its criterion alone. Its global weight is its local weight times the criterion's."
    )
    return Table("Classes", "Weights of each criterion's classes", columns, note)
