"""The eligible alternatives of a hierarchy, and their values under each leaf criterion for one scoring method."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision.scaling import RATIO_SCALINGS, LeafPriorities, Scaling, orient_measurements
from ahpkit.decision.scoring import ScoringMethod
from ahpkit.decision.value_functions import apply_curve
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.study.exclusions import format_data_value
from ahpkit.study.model import Measure, Model


class EligibleAlternatives:
    """The alternatives that the model does not exclude, with their data as arrays and every blank replaced.

    Attributes
    ----------
    indices : into ``model.alternatives``
    measurements : by criterion; for one with a curve, the curve's values
    levels : by rated criterion, each alternative's index in the scale
    """

    def __init__(self, model: Model, weights: Mapping[str, Floats]) -> None:
        self.names = model.alternatives
        self.indices: Ints | slice = slice(None)
        if excluded := {exclusion.alternative for exclusion in model.exclusions}:
            is_eligible = [name not in excluded for name in model.alternatives]
            self.names, self.indices = tuple(compress(self.names, is_eligible)), np.flatnonzero(is_eligible)
        self.measurements = {leaf: self._convert_measure(leaf, data) for leaf, data in model.measures.items()}
        self.levels: dict[str, Ints] = {}
        for leaf, rating in model.ratings.items():
            level_index: dict[str | None, int] = {None: int(weights[rating.scale].argmin())}
            level_index |= {level: index for index, level in enumerate(model.scales[rating.scale])}
            levels = np.fromiter(map(level_index.__getitem__, rating.values), np.intp, len(rating.values))
            self.levels[leaf] = levels[self.indices]

    def _convert_measure(self, leaf: str, measure: Measure) -> Floats:
        values = np.array(measure.values, np.float64)[self.indices]
        is_blank = np.isnan(values)
        if measure.curve:
            return np.where(is_blank, min(measure.curve.values()), apply_curve(values, measure.curve))
        if is_blank.all():
            raise AhpError(f"{leaf!r} is blank for every eligible alternative. Fill it in, or remove it.")
        values[is_blank] = np.nanmin(values) if measure.better == "more" else np.nanmax(values)
        return values


class LeafColumns:
    """Builds each leaf criterion's `LeafPriorities`. `normalization` replaces that of each measure without a curve.

    Attributes
    ----------
    default_scaling : that of the criteria without a value function of their own
    scalings : by leaf criterion
    sources : the names of the local weights on which the columns depend
    """

    def __init__(
        self, model: Model, method: ScoringMethod, eligible: EligibleAlternatives, normalization: str | None
    ) -> None:
        self._model, self._eligible = model, eligible
        explicit: dict[str, Scaling] = {}
        for leaf, measure in model.measures.items():
            if measure.curve or (normalization or measure.normalization) == "min-max":
                explicit[leaf] = "none" if measure.curve else "min-max"
        self.has_value_functions, self.default_scaling = bool(explicit), method.scaling
        # Ratings and value functions measure against a standard of 1, which a division by the sum or the
        # norm would lose. Beside them, the other criteria must reach 1 too, or they would count for little.
        if method.scaling == "sum" and (explicit or len(model.ratings) == len(model.leaves)):
            self.default_scaling = "max"
        elif method.scaling == "vector" and explicit:
            self.default_scaling = "min-max"
        self.scalings = {leaf: explicit.get(leaf, self.default_scaling) for leaf in model.leaves}
        self.sources = {*model.scales, *(model.leaves - model.measures.keys() - model.ratings.keys())}
        self._measured = {
            leaf: orient_measurements(values, model.measures[leaf].better == "more", self.scalings[leaf])
            for leaf, values in eligible.measurements.items()
        }
        self._require_ratios()
        self._level_counts = {
            leaf: np.bincount(levels, minlength=len(model.scales[model.ratings[leaf].scale])).astype(
                np.float64
            )
            for leaf, levels in eligible.levels.items()
        }

    def _require_ratios(self) -> None:
        problems = []
        for leaf in (leaf for leaf, values in self._measured.items() if values is None):
            values = self._eligible.measurements[leaf]
            measure = self._model.measures[leaf]
            for index in np.flatnonzero(values < 0 if measure.better == "more" else values <= 0):
                name = self._eligible.names[index]
                cell = f" ({address})" if (address := measure.cell_addresses.get(name)) else ""
                problems.append(
                    f"{leaf!r} has {format_data_value(values[index], measure.is_percentage)} for {name!r}{cell}"
                )
        if problems:
            raise AhpError(
                f"{format_list(problems, 10)}. Ratio normalisation takes no negative value, and no 0 where less is "
                "better, which would be infinitely better than the rest. Give such a measure "
                "'normalization: min-max' or a 'curve', which accept any number."
            )

    def build_columns(self, weights: Mapping[str, Floats]) -> list[LeafPriorities]:
        columns = []
        for leaf, scaling in self.scalings.items():
            if rating := self._model.ratings.get(leaf):
                levels = self._eligible.levels[leaf], self._level_counts[leaf]
                columns.append(LeafPriorities(weights[rating.scale], scaling, *levels))
            elif (values := self._measured.get(leaf)) is not None:
                columns.append(LeafPriorities(values, scaling))
            else:
                columns.append(LeafPriorities(weights[leaf][..., self._eligible.indices], scaling))
        return columns

    def validate_priorities(self, weights: Mapping[str, Floats], method: ScoringMethod) -> None:
        """Raise AhpError if a column has a 0 that `method` or the column's scaling cannot take."""
        for leaf, column in zip(self.scalings, self.build_columns(weights), strict=True):
            if method.requires_positive_priorities and (
                column.scaling == "min-max" or not column.values.all()
            ):
                cause = (
                    ", as min-max normalisation gives the worst value" if column.scaling == "min-max" else ""
                )
                raise AhpError(
                    f"{leaf!r} has a priority of 0{cause}, and this synthesis needs positive priorities. "
                    "Replace the 0, or use the distributive or the ideal synthesis."
                )
            if column.scaling in RATIO_SCALINGS and not column.broadcast_levels(column.values).any():
                raise AhpError(
                    f"Every alternative is rated 0 for {leaf!r}. Correct the ratings, or remove it."
                )
