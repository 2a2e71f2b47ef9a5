"""The alternatives that are removed before scoring: for a failed constraint, or for a blank value."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ahpkit.formatting import format_count, format_list
from ahpkit.study.model_validation import ModelError
from ahpkit.study.names import normalize_name

if TYPE_CHECKING:
    from ahpkit.study.model import Constraint, Model

_MAX_LISTED_BLANKS = 50
# A spreadsheet saves a ticked box as TRUE, and a form as Yes or 1.
_BOOLEAN_KEYS = frozendict(yes=1.0, y=1.0, true=1.0, no=0.0, n=0.0, false=0.0)


class Exclusion(NamedTuple):
    """One reason why `alternative` is not scored.

    Attributes
    ----------
    column : the constraint that it fails, or the criterion in which it has no value
    value : its value there; None if blank
    requirement : what `column` requires, such as "at most 30"; empty if it is no constraint
    """

    alternative: str
    column: str
    value: float | str | None
    requirement: str


class BlankValuesError(ModelError):
    """Blank values in a model without a rule for them. `blanks` holds each (criterion, alternative)."""

    def __init__(self, blanks: Sequence[tuple[str, str]], section: str) -> None:
        self.blanks = blanks
        super().__init__(self.format_message(lambda _criterion, _alternative: None), section, blanks[0][0])

    def format_message(self, locate_cell: Callable[[str, str], str | None]) -> str:
        """List the blanks, each with the address that `locate_cell(criterion, alternative)` returns."""
        entries = []
        for criterion, alternative in self.blanks[:_MAX_LISTED_BLANKS]:
            cell = locate_cell(criterion, alternative)
            entries.append(f"{criterion!r} of {alternative!r}" + (f" ({cell})" if cell else ""))
        if (omitted_count := len(self.blanks) - len(entries)) > 0:
            entries.append(f"{omitted_count:,} more")
        return (
            f"{format_count(len(self.blanks), 'value is', 'values are')} blank: "
            f"{format_list(entries, len(entries))}. Fill in each, or add 'blanks: exclude' to the model to "
            "leave these alternatives out, or 'blanks: worst' to give each blank its criterion's worst value."
        )


def format_data_value(value: float | str | None, is_percentage: bool = False) -> str:
    """Format a measurement or a level for display.

    >>> [format_data_value(value) for value in (1200.0, 0.1 + 0.2, "Good", None)]
    ['1,200', '0.3', 'Good', 'blank']
    >>> format_data_value(0.015, is_percentage=True)
    '1.5%'
    """
    if value is None or isinstance(value, str):
        return "blank" if value is None else value
    return f"{100 * value:,.12g}%" if is_percentage else f"{value:,.12g}"


def format_failed_value(model: Model, exclusion: Exclusion) -> str:
    """Format the value of `exclusion` in the unit of its constraint."""
    constraint = model.constraints.get(exclusion.column)
    return format_data_value(exclusion.value, constraint is not None and constraint.is_percentage)


def format_requirement(constraint: Constraint) -> str:
    """Describe what `constraint` accepts, such as "at least 5 and at most 30"."""
    if constraint.equals is not None:
        return format_list(constraint.equals, len(constraint.equals), conjunction="or")
    bounds = ("at least", constraint.min), ("at most", constraint.max)
    return " and ".join(
        f"{label} {format_data_value(bound, constraint.is_percentage)}"
        for label, bound in bounds
        if bound is not None
    )


def get_constraint_values(model: Model, name: str) -> Sequence[Any]:
    """Return the values that the constraint `name` tests: its own, or those of the criterion of that name."""
    values = model.constraints[name].values
    return (model.measures.get(name) or model.ratings[name]).values if values is None else values


def _get_comparison_key(value: float | str) -> float | str:
    try:
        return float(value)
    except ValueError:
        key = normalize_name(str(value), for_lookup=True)
        return _BOOLEAN_KEYS.get(key, key)


def _find_rejected_values(constraint: Constraint, values: Sequence[Any]) -> set[Any]:
    """Return the distinct `values` that fail. A blank fails, because it does not show compliance."""
    distinct = set(values) - {None}
    if constraint.equals is not None:
        accepted = set(map(_get_comparison_key, constraint.equals))
        return {None, *(value for value in distinct if _get_comparison_key(value) not in accepted)}
    lower = -float("inf") if constraint.min is None else constraint.min
    upper = float("inf") if constraint.max is None else constraint.max
    return {None, *(value for value in distinct if not lower <= value <= upper)}


def find_blanks(model: Model, excluded: set[str]) -> list[tuple[str, str]]:
    """Return (criterion, alternative) for each blank measure or rating of an alternative not in `excluded`."""
    columns: Mapping[str, Any] = {**model.measures, **model.ratings}
    return [
        (leaf, alternative)
        for leaf, data in columns.items()
        if None in data.values
        for alternative, value in zip(model.alternatives, data.values, strict=True)
        if value is None and alternative not in excluded
    ]


def find_exclusions(model: Model) -> tuple[Exclusion, ...]:
    """Return every reason for leaving an alternative out. Raise ModelError if no alternative remains."""
    exclusions = []
    for name, constraint in model.constraints.items():
        values = get_constraint_values(model, name)
        rejected, requirement = _find_rejected_values(constraint, values), format_requirement(constraint)
        if rejected.issuperset(values):
            texts = (format_data_value(value, constraint.is_percentage) for value in dict.fromkeys(values))
            examples = format_list(texts, separator="; ")
            problem = (
                f"No alternative meets the constraint {name!r} ({requirement}); the values are {examples}."
            )
            raise ModelError(f"{problem} Correct the constraint or the data.", "constraints", name)
        exclusions += [
            Exclusion(alternative, name, value, requirement)
            for alternative, value in zip(model.alternatives, values, strict=True)
            if value in rejected
        ]
    blanks = find_blanks(model, {exclusion.alternative for exclusion in exclusions})
    if blanks and model.blanks is None:
        raise BlankValuesError(blanks, "measures" if blanks[0][0] in model.measures else "ratings")
    if model.blanks == "exclude":
        exclusions += [Exclusion(alternative, leaf, None, "") for leaf, alternative in blanks]
    if exclusions and len({exclusion.alternative for exclusion in exclusions}) == len(model.alternatives):
        columns = format_list(dict.fromkeys(exclusion.column for exclusion in exclusions), quote=True)
        raise ModelError(
            f"Every alternative fails a constraint or has a blank value, in {columns}. "
            "Relax a constraint, or complete the data.",
            "constraints" if model.constraints else "blanks",
        )
    return tuple(exclusions)
