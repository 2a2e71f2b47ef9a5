"""The grid of known data in the study form: a row for each alternative, and a column for each measure or constraint."""

from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from ahpkit.errors import AhpError
from ahpkit.io.models.number_parsing import detect_decimal_mark, parse_quantity
from ahpkit.study.exclusions import BlankValuesError
from ahpkit.study.model import Constraint, Measure, Model
from ahpkit.study.names import NameIndex


class GridColumnSettings(BaseModel, frozen=True, extra="forbid"):
    """One column's inputs. The field names are stored in the database, and used by grid.js.

    Attributes
    ----------
    use : how the values count; "" until the owner chooses, since a wrong direction would reverse the ranking
    curve : points such as "5: 1; 20: 0.6"
    equals : the accepted values, separated by semicolons
    """

    name: str = ""
    use: Literal["", "more", "less", "curve", "constraint"] = ""
    normalization: Literal["ratio", "min-max"] = "ratio"
    curve: str = ""
    min: str = ""
    max: str = ""
    equals: str = ""


class KnownData(BaseModel, frozen=True, extra="forbid"):
    """The grid as it was typed. A row is an alternative's name, then its cell in each of `columns`."""

    columns: list[GridColumnSettings] = []
    rows: list[list[str]] = []
    blanks: Literal["", "exclude", "worst"] = ""

    def list_alternatives(self) -> list[str]:
        for row in self._filled_rows:
            if not row[0].strip():
                raise AhpError(
                    f"The row with {next(filter(str.strip, row))!r} has no name. Name the alternative."
                )
        return [row[0] for row in self._filled_rows]

    @property
    def _filled_rows(self) -> list[list[str]]:
        return [row for row in self.rows if any(map(str.strip, row))]

    def apply_to(self, model: Model) -> Model:
        """Return `model`, whose alternatives are the grid's, with its measures and constraints."""
        leaves, names = NameIndex(model.leaves), set()
        measures: dict[str, Measure] = {}
        constraints: dict[str, Constraint] = {}
        for number, column in enumerate(self.columns, 1):
            texts = [row[number].strip() if number < len(row) else "" for row in self._filled_rows]
            if not (name := " ".join(column.name.split())):
                if any(texts):
                    raise AhpError(
                        f"Column {number} of the known data has no heading. Give the criterion's name."
                    )
                continue
            try:
                if (name := leaves.find(name) or name) in names:
                    raise AhpError("there are two columns of this name. Rename or clear one.")
                names.add(name)
                if column.use != "constraint" and name not in model.leaves:
                    hint = f"{leaves.suggest_name(name)} Or use the column only as a requirement."
                    raise AhpError(f"no criterion at the lowest level has this name. {hint}")
                measure, constraint = _parse_column(column, texts, model.alternatives)
            except AhpError as error:
                raise AhpError(t"Known data, {name!r}: {error.message}") from None
            measures |= {name: measure} if measure else {}
            constraints |= {name: constraint} if constraint else {}
        try:
            return replace(model, measures=measures, constraints=constraints, blanks=self.blanks or None)
        except BlankValuesError as error:
            criterion, alternative = error.blanks[0]
            others = f", like {len(error.blanks) - 1:,} more" if error.blanks[1:] else ""
            raise AhpError(
                f"Known data: {criterion!r} of {alternative!r} is empty{others}. Fill it in, or choose under “Empty cells”."
            ) from None


def _parse_column(
    column: GridColumnSettings, texts: list[str], alternatives: tuple[str, ...]
) -> tuple[Measure | None, Constraint | None]:
    bounds = [column.min.strip(), column.max.strip()]
    accepted = [value.strip() for value in column.equals.split(";") if value.strip()]
    if not column.use:
        raise AhpError("choose whether more or less is better.")
    if accepted and any(bounds):
        raise AhpError("give either the accepted values, or the limits.")
    if column.use == "constraint" and not any(bounds):
        if not accepted:
            raise AhpError("give the requirement: a limit, or the accepted values.")
        return None, Constraint([text or None for text in texts], equals=accepted)
    # Limits are in the column's unit, so they share its decimal mark and any percent sign.
    decimal_mark = detect_decimal_mark([text for text in (*texts, *bounds) if text])

    def parse_number(text: str, label: str) -> float | None:
        try:
            return parse_quantity(text, decimal_mark) if text else None
        except AhpError as error:
            raise AhpError(t"for {label}, {error.message}") from None

    values = [parse_number(text, repr(name)) for text, name in zip(texts, alternatives, strict=True)]
    lower, upper = (parse_number(text, "the limit") for text in bounds)
    constraint = None
    if accepted or any(bounds):
        constraint = Constraint(
            values if column.use == "constraint" else None, accepted or None, lower, upper
        )
    if column.use == "constraint":
        return None, constraint
    if column.use == "curve":
        return Measure(values, curve=_parse_curve(column.curve, decimal_mark)), constraint
    return Measure(values, column.use, column.normalization), constraint


def _parse_curve(text: str, decimal_mark: str | None) -> dict[float, float]:
    points = [point.split(":") for point in text.split(";") if point.strip()]
    if len(points) < 2 or any(len(point) != 2 for point in points):
        raise AhpError("write the curve as measurement: value from 0 to 1, such as 5: 1; 20: 0.6; 40: 0.")
    return {
        parse_quantity(x.strip(), decimal_mark): parse_quantity(y.strip().replace(",", "."), ".")
        for x, y in points
    }
