"""Reading the alternatives of a model file with their data: `table`, `measures`, `ratings` and `constraints`."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any

from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.io.cells.numbers import is_missing, parse_number
from ahpkit.io.models import yaml_document as document
from ahpkit.io.models.study_builder import LineError, ModelFile
from ahpkit.io.models.table import AlternativesTable
from ahpkit.io.models.yaml_document import YamlFields, read_mapping, read_names, read_numbers, read_scalar
from ahpkit.io.models.yaml_nodes import YamlScalar
from ahpkit.messages import Message
from ahpkit.study.exclusions import BlankValuesError
from ahpkit.study.model import Constraint, Measure, Rating
from ahpkit.study.model_validation import ModelError
from ahpkit.study.names import NameIndex, normalize_name

_MAX_LISTED_COLUMNS = 30
_MAX_LOCATED_CELLS = 10
# For each section: its keys, the keys of which an entry needs one, and an example. `Price: less` is short
# for the first key.
_SECTION_KEYS = frozendict(
    measures=(("better", "normalization", "curve"), ("better", "curve"), "'better: more' or 'better: less'"),
    ratings=(("scale",), ("scale",), "'scale: NAME'"),
    constraints=(("equals", "min", "max"), ("equals", "min", "max"), "'equals: yes', 'min: 5' or 'max: 30'"),
)
_NORMALIZATION_SPELLINGS = frozendict({"minmax": "min-max", "min–max": "min-max"})


class AlternativesReader:
    """Reads the data sections of one hierarchy. `table` is its table of alternatives, if it has one."""

    def __init__(self, file: ModelFile, sections: YamlFields) -> None:
        self._sections = sections
        self._headings: dict[tuple[str, str], str] = {}  # By section and entry.
        self._entries: dict[str, dict[Any, YamlFields]] = {}
        for section in _SECTION_KEYS:
            self._entries[section] = self._read_entries(section)
        self.table: AlternativesTable | None = None
        self.alternatives: Sequence[str] = read_names(sections.get("alternatives"), "alternatives")
        if "table" in sections:
            source = read_scalar(sections["table"], "table")
            with document.locate_errors(source):
                if self.alternatives:
                    raise AhpError("the table's rows are the alternatives. Remove 'alternatives'.")
                self.table = AlternativesTable(file, source, list(self._headings.values()))
            self.alternatives = self.table.alternatives

    def _read_entries(self, section: str) -> dict[YamlScalar, YamlFields]:
        keys, required_keys, example = _SECTION_KEYS[section]
        criteria = NameIndex(name for entries in self._entries.values() for name in entries)
        entries = {}
        for name, node in read_mapping(self._sections.get(section), section).items():
            fields = {keys[0]: node}
            if not isinstance(node, YamlScalar):
                fields = document.read_fields(node, (*keys, "values", "column"), repr(name))
            if not any(map(fields.get, required_keys)):
                raise LineError(f"{name!r} needs {example}.", name.line)
            if "values" in fields and "column" in fields:
                raise LineError(f"{name!r} has both values and a column. Keep one.", name.line)
            uses_criterion_data = section == "constraints" and "column" not in fields and criteria.find(name)
            if "values" not in fields and not uses_criterion_data:
                if "table" not in self._sections:
                    raise LineError(f"{name!r} has no values, and the model no table. Give one.", name.line)
                self._headings[section, name] = read_scalar(fields.get("column", name), "column")
            entries[name] = fields
        return entries

    def _read_data(self, section: str, name: YamlScalar, *, is_numeric: bool) -> Any:
        fields = self._entries[section][name]
        if "values" in fields:
            return document.read_values(fields["values"], repr(name), is_numeric=is_numeric, allow_blank=True)
        if self.table is None or (heading := self._headings.get((section, name))) is None:
            return None
        with document.locate_errors(name):
            return self.table.parse_numbers(heading) if is_numeric else self.table.get_texts(heading)

    def _has_percentages(self, name: YamlScalar) -> bool:
        """Tell whether the data of the measure or constraint `name` have a % sign."""
        heading = self._find_heading(("measures", "constraints"), name)
        has_percentages = bool(heading and self.table and self.table.has_percentages(heading))
        for entries in self._entries.values():
            if node := entries.get(NameIndex(entries).find(name) or "", {}).get("values"):
                has_percentages |= "%" in "".join(
                    map(str, node if document.is_value_list(node) else read_mapping(node, name).values())
                )
        return has_percentages

    def _require_data_unit(self, name: YamlScalar, limits: Collection[YamlScalar]) -> None:
        """Refuse a limit such as 2 for data such as 3%, which are read as fractions and would all lie below it."""
        for limit in limits:
            if "%" not in limit and parse_number(limit) != 0 and self._has_percentages(name):
                raise LineError(
                    f"the values of {name!r} have a % sign, and {limit} has none. Add it.", limit.line
                )

    def _locate_non_positive_cells(self, leaf: YamlScalar, values: Any) -> dict[str, str]:
        """Return the addresses of the first values of `leaf` that ratio normalization may refuse."""
        if self.table is None or (heading := self._headings.get(("measures", leaf))) is None:
            return {}
        names = (name for name, value in zip(self.alternatives, values, strict=True) if value <= 0)
        return {
            name: f"cell {self.table.get_address(name, heading)}"
            for name in islice(names, _MAX_LOCATED_CELLS)
        }

    def _read_measure(self, leaf: YamlScalar, fields: YamlFields) -> Measure:
        options: dict[str, Any] = {}
        for key in fields.keys() & {"better", "normalization"}:
            token = normalize_name(read_scalar(fields[key], key))
            options[key] = _NORMALIZATION_SPELLINGS.get(token, token)
        if "curve" in fields:
            points = read_mapping(fields["curve"], f"the curve of {leaf!r}")
            options["curve"] = dict(zip(read_numbers(points), read_numbers(points.values()), strict=True))
            if len(options["curve"]) < len(points):
                raise LineError(f"the curve of {leaf!r} has two points for one measurement.", leaf.line)
        values = self._read_data("measures", leaf, is_numeric=True)
        self._require_data_unit(leaf, read_mapping(fields.get("curve"), "curve"))
        cell_addresses = self._locate_non_positive_cells(leaf, values)
        return Measure(
            values, **options, is_percentage=self._has_percentages(leaf), cell_addresses=cell_addresses
        )

    def _read_rating(
        self, leaf: YamlScalar, fields: YamlFields, scales: Mapping[str, Sequence[str]]
    ) -> Rating:
        scale, values = (
            read_scalar(fields["scale"], "scale"),
            self._read_data("ratings", leaf, is_numeric=False),
        )
        if "values" not in fields:
            # A cell such as "n/a" is blank, unless the scale has that level.
            levels = NameIndex(scales.get(NameIndex(scales).find(scale) or "", ()))
            blanks = {text for text in set(values) if is_missing(text) and not levels.find(text)}
            values = [None if text in blanks else text for text in values]
        return Rating(scale, values)

    def _read_constraint(self, name: YamlScalar, fields: YamlFields) -> Constraint:
        options: dict[str, Any] = {
            key: read_numbers([fields[key]])[0] for key in fields.keys() & {"min", "max"}
        }
        values = self._read_data("constraints", name, is_numeric=bool(options))
        self._require_data_unit(name, [fields[key] for key in options])
        if (node := fields.get("equals")) is not None:
            options["equals"] = [node] if isinstance(node, YamlScalar) else read_names(node, "equals")
        return Constraint(values, **options, is_percentage=self._has_percentages(name))

    def read_model_fields(self, scales: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """Return the keywords of `Model` that hold data."""
        measures, ratings, constraints = (entries.items() for entries in self._entries.values())
        blanks = self._sections.get("blanks")
        return {
            "measures": {leaf: self._read_measure(leaf, fields) for leaf, fields in measures},
            "ratings": {leaf: self._read_rating(leaf, fields, scales) for leaf, fields in ratings},
            "constraints": {name: self._read_constraint(name, fields) for name, fields in constraints},
            "blanks": None if blanks is None else normalize_name(read_scalar(blanks, "blanks")),
        }

    def _find_heading(self, sections: Sequence[str], name: str) -> str | None:
        headings = {
            entry: heading for (section, entry), heading in self._headings.items() if section in sections
        }
        return headings.get(NameIndex(headings).find(name) or "")

    def locate_error(self, error: ModelError) -> AhpError | None:
        """Return `error` with the addresses of its cells, or None if it is not about the table's cells."""
        if (table := self.table) is None:
            return None
        if isinstance(error, BlankValuesError):

            def locate_blank(criterion: str, alternative: str) -> str | None:
                heading = self._find_heading(("measures", "ratings"), criterion)
                return heading and table.get_address(alternative, heading)

            return AhpError(f"{table.location}: {error.format_message(locate_blank)}")
        path = error.path
        heading = self._find_heading(path[:1], path[1]) if len(path) == 3 else None
        cell = table.locate_cell(path[-1], heading) if heading or path[0] == "alternatives" else None
        return AhpError(t"{cell}: {error.message}") if cell else None

    def build_notes(self) -> list[Message]:
        """Return a note on the table's columns that nothing reads."""
        if not (self.table and (headings := self.table.unused_headings)):
            return []
        names = format_list(headings, _MAX_LISTED_COLUMNS, quote=True)
        text = (
            t"No criterion or constraint uses the table's {'column' if len(headings) == 1 else 'columns'} "
            t"{names}. To require a value there, add it under 'constraints' in the model file."
        )
        return [Message("columns_unused", text)]
