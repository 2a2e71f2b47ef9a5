"""Validating the data of a model's alternatives: measures, ratings and constraints. A blank value is None."""

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ahpkit.study.model_validation import MAX_MAGNITUDE, ModelError, order_values, resolve_name
from ahpkit.study.names import NameIndex

if TYPE_CHECKING:
    from ahpkit.study.model import Constraint, Measure, Model, Rating

BLANK_RULES = ("exclude", "worst")
NORMALIZATIONS = ("ratio", "min-max")


def _is_blank(value: Any) -> bool:
    """Tell whether `value` is None, an empty string, NaN or pandas.NA."""
    return str(value).strip() in ("", "<NA>") or value is None or value != value


def _convert_number(value: Any, label: str, *path: str) -> float:
    try:
        number = float(value)
    except TypeError, ValueError:
        number = math.nan
    if not (number == 0 or 1 / MAX_MAGNITUDE < abs(number) < MAX_MAGNITUDE):
        raise ModelError(f"{path[1]!r} has {value!r} {label}. Give a finite number.", *path)
    return number


def _convert_numbers(values: Any, model: Model, *path: str) -> tuple[float | None, ...]:
    ordered = order_values(values, model.alternatives, *path, allow_missing=model.blanks is not None)
    return tuple(
        # The first test is a fast path for a table of a million rows.
        value
        if type(value) is float and 1 / MAX_MAGNITUDE < abs(value) < MAX_MAGNITUDE
        else None
        if _is_blank(value)
        else _convert_number(value, f"for {name!r}", *path, name)
        for name, value in zip(model.alternatives, ordered, strict=True)
    )


def validate_blank_rule(blanks: object) -> None:
    if blanks is not None and blanks not in BLANK_RULES:
        raise ModelError(f"blanks is 'exclude' or 'worst'; got {blanks!r}.", "blanks")


def _validate_curve(curve: Any, *path: str) -> dict[float, float]:
    """Return the points of a value function in ascending order of the measurement."""
    if not isinstance(curve, Mapping) or len(curve) < 2:
        example = "{5: 1, 20: 0.6, 40: 0}"
        raise ModelError(f"The curve of {path[1]!r} needs at least two points, such as {example}.", *path)
    points = {
        _convert_number(x, "in its curve", *path): _convert_number(y, "in its curve", *path)
        for x, y in curve.items()
    }
    if len(points) < len(curve):
        raise ModelError(f"The curve of {path[1]!r} has two points for one measurement. Keep one.", *path)
    if min(points.values()) < 0 or not 0 < max(points.values()) <= 1:
        rule = "Write each point as 'measurement: value', with values from 0 (worst) to 1 (best)"
        raise ModelError(f"The curve of {path[1]!r} is out of range. {rule}, not all 0.", *path)
    return dict(sorted(points.items()))


def validate_measures(model: Model, entries: Mapping[str, Measure]) -> dict[str, Measure]:
    measures = {}
    for leaf, measure in entries.items():
        path = ("measures", leaf)
        if measure.better not in ("more", "less"):
            raise ModelError(
                f"Say whether more or less is better for {leaf!r}: better is 'more' or 'less'.", *path
            )
        if measure.normalization not in NORMALIZATIONS:
            problem = f"The normalization of {leaf!r} is 'ratio' or 'min-max'; got {measure.normalization!r}."
            raise ModelError(problem, *path)
        curve = None if measure.curve is None else _validate_curve(measure.curve, *path)
        if curve and (measure.better, measure.normalization) != ("more", "ratio"):
            remedy = "The curve gives each measurement its value, so remove 'better' and 'normalization'."
            raise ModelError(f"{leaf!r} has both a curve and another value function. {remedy}", *path)
        measures[leaf] = replace(measure, values=_convert_numbers(measure.values, model, *path), curve=curve)
    return measures


def validate_ratings(model: Model) -> dict[str, Rating]:
    """Put each rating's levels in the alternatives' order, spelled as in its scale."""
    ratings = {}
    for leaf, rating in model.ratings.items():
        path = ("ratings", leaf)
        if leaf in model.measures:
            raise ModelError(f"{leaf!r} is both measured and rated. Keep one.", *path)
        scale = resolve_name(rating.scale, NameIndex(model.scales), "a scale", *path)
        levels = NameIndex(model.scales[scale])
        values = order_values(
            rating.values, model.alternatives, *path, allow_missing=model.blanks is not None
        )
        level_by_value = {
            value: None if _is_blank(value) else levels.find(str(value)) for value in dict.fromkeys(values)
        }
        for value, level in level_by_value.items():
            if level is None and not _is_blank(value):
                alternative = model.alternatives[values.index(value)]
                problem = f"{alternative!r} is rated {value!r} for {leaf!r}"
                hint = levels.suggest_name(str(value))
                raise ModelError(f"{problem}, which is not a level of {scale!r}. {hint}", *path, alternative)
        ratings[leaf] = replace(rating, scale=scale, values=tuple(map(level_by_value.__getitem__, values)))
    return ratings


def _validate_constraint(model: Model, name: str, constraint: Constraint) -> Constraint:
    path = ("constraints", name)
    minimum, maximum = (
        None if bound is None else _convert_number(bound, "as a limit", *path)
        for bound in (constraint.min, constraint.max)
    )
    is_numeric = minimum is not None or maximum is not None
    if is_numeric == (constraint.equals is not None):
        raise ModelError(f"The constraint {name!r} needs either 'equals', or 'min', 'max' or both.", *path)
    if minimum is not None and maximum is not None and minimum > maximum:
        raise ModelError(f"The constraint {name!r} has a min above its max. Swap them.", *path)
    equals = constraint.equals
    if equals is not None:
        equals = sorted(equals, key=str) if isinstance(equals, Set) else equals
        equals = tuple(
            map(str, equals if isinstance(equals, Iterable) and not isinstance(equals, str) else [equals])
        )
    values = constraint.values
    if values is None:
        if name not in model.measures and name not in model.ratings:
            remedy = "Give it values, or name a measured or rated criterion."
            raise ModelError(f"The constraint {name!r} has no data. {remedy}", *path)
        if is_numeric and name in model.ratings:
            remedy = "List the accepted levels under 'equals', such as [Excellent, Good]."
            raise ModelError(f"{name!r} is rated, so it has no min or max. {remedy}", *path)
        if name in model.ratings:
            levels = NameIndex(model.scales[model.ratings[name].scale])
            equals = tuple(resolve_name(level, levels, f"a level of {name!r}", *path) for level in equals)
    elif is_numeric:
        values = _convert_numbers(values, model, *path)
    else:
        values = order_values(values, model.alternatives, *path, allow_missing=model.blanks is not None)
        values = tuple(None if _is_blank(value) else str(value) for value in values)
    return replace(constraint, values=values, equals=equals, min=minimum, max=maximum)


def validate_constraints(model: Model, constraint_type: type[Constraint]) -> dict[str, Constraint]:
    """Return the constraints. One that is named after a measured or rated criterion gets its spelling."""
    if not model.constraints:
        return {}
    if not all(isinstance(entry, constraint_type) for entry in model.constraints.values()):
        raise ModelError("Give each entry of constraints as an ahpkit.Constraint.", "constraints")
    if model.is_network or not model.alternatives:
        raise ModelError("Constraints need a hierarchy with alternatives.", "constraints")
    criteria, constraints = NameIndex([*model.measures, *model.ratings]), {}
    for key, constraint in model.constraints.items():
        if (name := criteria.find(str(key)) or str(key)) in constraints:
            raise ModelError(f"{name!r} has two constraints. Merge them.", "constraints", str(key))
        constraints[name] = _validate_constraint(model, name, constraint)
    return constraints
