"""The mapping file, which states what cannot be inferred from a table: parsing, validation and templates."""

import io
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from ahpkit.errors import AhpError, require_choice
from ahpkit.io.cells.numbers import parse_number
from ahpkit.io.sources.csv import decode_text
from ahpkit.io.sources.grid import CellBox, Grid, normalize_cell
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.matrix.scales import MAX_RATIO
from ahpkit.study.names import normalize_name
lazy from ahpkit.io.mapping_yaml import dump_section
lazy from ahpkit.io.models.study_builder import LineError
lazy from ahpkit.io.models.yaml_nodes import parse_yaml

# The sections of a mapping file, as nested dicts and lists of strings.
type MappingContent = dict[str, Any]

FORMAT = 2  # Format 1 is the same without `regions`.
UNFILLED = "TODO"
SIDES = frozendict({"first": 1.0, "second": -1.0, "equal": 0.0})
ROLES = ("respondent", "comparison", "a", "b", "winner", "value", "repeat")
REGION_ROLES = ("judgments", "derived", "legend", "data", "skipped")
MAX_TEMPLATE_ENTRIES = 60

_MAX_BYTES = 2_000_000
_SECTIONS = (
    "format",
    "columns",
    "comparisons",
    "answers",
    "sides",
    "strengths",
    "missing",
    "items",
    "names",
    "regions",
)
_SECTION_COMMENTS = frozendict(
    columns=f"Which column holds what: {', '.join(ROLES)}. Give its header or its letter.",
    comparisons="Each pair's column, by header or letter. Add 'strength: COLUMN' if a second one says how much.",
    answers="What each answer means: how many times as important the first item is as the second.",
    sides="Which item each answer chooses: first, second or equal.",
    strengths="How many times as important the chosen item is. A few telling words are enough.",
    missing="Answers that mean 'no answer'.",
    regions="Each region by its first cell: its role (judgments or skipped), name, parent, respondent and items.",
)


class MappedPair(NamedTuple):
    """A pair, the column of its responses, and zero, one or (one for each side) two columns of strengths."""

    comparison: str
    first: str
    second: str
    column: str
    strength: tuple[str, ...]


class RegionOverride(NamedTuple):
    """What the mapping states about one region. None leaves the decision to the reader."""

    role: str | None = None
    name: str | None = None
    parent: str | None = None
    respondent: str | None = None
    items: tuple[str, ...] = ()


@dataclass(frozen=True)
class MappingFile:
    """A validated mapping file, with a field for each section.

    The keys of `answers`, `sides`, `strengths` and `missing` have passed through `normalize_response`. A fuzzy
    answer [lower, middle, upper] has its middle value in `answers` and the other two in `bounds`.
    """

    columns: dict[str, str] = field(default_factory=dict)
    pairs: tuple[MappedPair, ...] = ()
    answers: dict[str, float] = field(default_factory=dict)
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)
    sides: dict[str, float] = field(default_factory=dict)
    strengths: dict[str, float] = field(default_factory=dict)
    missing: frozenset[str] = frozenset()
    items: tuple[str, ...] = ()
    names: dict[str, str] = field(default_factory=dict)
    regions: dict[str, RegionOverride] = field(default_factory=dict)
    content: MappingContent = field(default_factory=dict)

    @cached_property
    def _keys_by_sheet(self) -> dict[tuple[str, str], dict[str, tuple[str, CellBox]]]:
        """The keys of `regions` with their boxes, by file and sheet, and then by first address."""
        lookup: dict[tuple[str, str], dict[str, tuple[str, CellBox]]] = {}
        for key in self.regions:
            file, sheet, box = _split_region_key(key)
            lookup.setdefault((file, normalize_name(sheet)), {})[box.first_address] = key, box
        return lookup

    def _get_sheet_keys(self, grid: Grid) -> ChainMap[str, tuple[str, CellBox]]:
        scopes = product((grid.file, ""), (normalize_name(grid.sheet), ""))
        return ChainMap(*(self._keys_by_sheet.get(scope, {}) for scope in scopes))

    def find_region_key(self, grid: Grid, box: CellBox) -> str | None:
        """Return the key in `regions` for the region that starts where `box` does. It may omit file and sheet."""
        entry = self._get_sheet_keys(grid).get(box.first_address) if self.regions else None
        return entry[0] if entry else None

    def get_declared_boxes(self, grid: Grid) -> list[CellBox]:
        """Return the boxes on `grid` that have the role "judgments"."""
        return [
            box for key, box in self._get_sheet_keys(grid).values() if self.regions[key].role == "judgments"
        ]

    def build_template(self, **sections: Any) -> MappingContent:
        """Return this mapping's content with the entries of `sections` added, for the user to correct."""
        template: MappingContent = {"format": FORMAT} | self.content | {"format": FORMAT}
        for key, value in sections.items():
            template[key] = {**template.get(key, {}), **value} if isinstance(value, dict) else value
        return {key: _stringify(value) for key, value in template.items()}


def normalize_response(text: str) -> str:
    """Return the key that all spellings of one response share, such as "0.5" and "1/2"."""
    number = parse_number(text)
    return text.casefold() if number is None else repr(number)


def load_mapping(source: InMemoryFile | Mapping[str, Any]) -> MappingFile:
    """Parse and validate a mapping file, or the equivalent dict."""
    name = "The mapping"
    if isinstance(source, InMemoryFile):
        name = source.name
        if len(source.data) > _MAX_BYTES:
            raise AhpError(f"{name} is larger than {_MAX_BYTES / 1e6:g} MB, the limit for a mapping file.")
        source = parse_mapping(decode_text(name, source.data), name)
    try:
        return _validate_mapping(source)
    except AhpError as error:
        raise AhpError(t"{name}: {error.message}") from None


def parse_mapping(text: str, name: str = "mapping.yaml") -> MappingContent:
    """Parse YAML text without validating its sections. `name` is for error messages."""
    try:
        # Every value stays the string that the table has: 010, no and 1:3, and non-breaking spaces too.
        content = _stringify(parse_yaml(text, "mapping", replace_whitespace=False))
    except LineError as error:
        raise AhpError(t"{name}, line {error.line}: {error.message}") from None
    return _require_dict(content, f"{name}: the file")


def format_mapping(content: MappingContent) -> str:
    """Return `content` as YAML text, with a comment that explains each section."""
    stream = io.StringIO()
    for key, value in content.items():
        if key in _SECTION_COMMENTS:
            stream.write(f"# {_SECTION_COMMENTS[key]}\n")
        stream.write(dump_section(key, value, inline_depth=2 if key == "regions" else 9))
    return stream.getvalue()


def _stringify(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _stringify(entry) for key, entry in value.items()}
    return [_stringify(entry) for entry in value] if isinstance(value, list | tuple) else str(value)


def _validate_mapping(content: Any) -> MappingFile:
    content = _require_dict(content, "the file")
    version = _require_text(content.get("format", FORMAT), "format")
    if version not in ("1", str(FORMAT)):
        raise AhpError(
            f"it has format {version}, and this ahpkit reads formats 1 and {FORMAT}. Upgrade ahpkit."
        )
    for key in content:
        require_choice("section", key, _SECTIONS)
    content = {key: value for key, value in content.items() if value not in ("", None)}

    def get_entries(section: str) -> dict[str, str]:
        entries = _require_dict(content.get(section, {}), section)
        return {key: _require_text(value, f"{section}, {key!r}") for key, value in entries.items()}

    def get_ratios(section: str, min_ratio: float) -> dict[str, list[float]]:
        entries = _require_dict(content.get(section, {}), section).items()
        return {
            normalize_response(key): _parse_ratios(section, key, entry, min_ratio) for key, entry in entries
        }

    for role in get_entries("columns"):
        require_choice("kind of column", role, ROLES)
    for side in get_entries("sides").values():
        require_choice("side", side, SIDES)
    pairs = [
        _parse_pair(name, entry)
        for name, entries in _require_dict(content.get("comparisons", {}), "comparisons").items()
        for entry in _to_list(entries)
    ]
    regions = _require_dict(content.get("regions", {}), "regions")
    answers, strengths = get_ratios("answers", 1 / MAX_RATIO), get_ratios("strengths", 1)
    return MappingFile(
        columns=get_entries("columns"),
        pairs=tuple(pairs),
        answers={key: values[len(values) // 2] for key, values in answers.items()},
        bounds={
            key: (values[0], values[2]) for key, values in (answers | strengths).items() if len(values) == 3
        },
        sides={normalize_response(key): SIDES[side] for key, side in get_entries("sides").items()},
        strengths={key: values[len(values) // 2] for key, values in strengths.items()},
        missing=frozenset(map(normalize_response, _require_texts(content.get("missing", []), "missing"))),
        items=_require_texts(content.get("items", []), "items"),
        names=get_entries("names"),
        regions={key: _parse_region(key, entry) for key, entry in regions.items()},
        content=content,
    )


def _parse_ratios(section: str, key: str, entry: Any, min_ratio: float) -> list[float]:
    texts = _require_texts(entry, f"{section}, {key!r}")
    # The lower bound of a fuzzy strength may be below 1.
    values = [
        _parse_ratio(text, key, 1 / MAX_RATIO if index < len(texts) // 2 else min_ratio)
        for index, text in enumerate(texts)
    ]
    if len(values) not in (1, 3) or values != sorted(values):
        raise AhpError(f"{section}, {key!r}: give one ratio, or [lower, middle, upper] in ascending order.")
    return values


def _split_region_key(key: str) -> tuple[str, str, CellBox]:
    """Split a key such as [r1.xlsx]Sheet1!B4. A sheet's name cannot hold a bracket."""
    file, _, rest = key[1:].rpartition("]") if key.startswith("[") else ("", "", key)
    sheet, _, address = rest.rpartition("!")
    if (box := CellBox.parse(address)) is None:
        raise AhpError(f"regions, {key!r}: name a region by its first cell, such as B4 or Sheet1!B4.")
    return file, sheet[1:-1] if sheet[:1] == sheet[-1:] == "'" else sheet, box


def _parse_region(key: str, entry: Any) -> RegionOverride:
    _split_region_key(key)
    location = f"regions, {key!r}"
    entry = _require_dict(entry, location)
    for name in entry:
        require_choice(f"key in {location}", name, RegionOverride._fields)
    items = _require_texts(entry.pop("items", []), f"{location}, items")
    texts = {name: _require_text(value, f"{location}, {name}") for name, value in entry.items()}
    override = RegionOverride(**texts, items=items)
    if override.role is not None:
        require_choice(f"role in {location}", override.role, REGION_ROLES)
    return override


def _parse_pair(comparison: str, entry: Any) -> MappedPair:
    location = f"comparisons, {comparison!r}"
    entry = _require_dict(entry, location)
    for key in entry:
        require_choice(f"key in {location}", key, ("pair", "column", "strength"))
    names = _require_texts(entry.get("pair", []), location)
    strength = _require_texts(entry.get("strength", []), location)
    if len(set(names)) != 2 or len(names) != 2 or "column" not in entry or len(strength) > 2:
        raise AhpError(
            f"{location}: write each pair as {{pair: [Cost, Time], column: Q1}}, with two different items."
        )
    return MappedPair(comparison, names[0], names[1], _require_text(entry["column"], location), strength)


def _parse_ratio(text: str, key: str, min_ratio: float) -> float:
    number = parse_number(text)
    if number is None or not min_ratio <= number <= MAX_RATIO:
        expected = "a number of at least 1" if min_ratio == 1 else "a ratio such as 3 or 1/3"
        raise AhpError(f"{key!r} is given as {text!r}. Put {expected} there, or list it under 'missing'.")
    return number


def _to_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _require_dict(value: Any, location: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise AhpError(f"{location} must hold lines of the form 'key: value'.")
    return {_require_text(key, location): entry for key, entry in value.items()}


def _require_texts(values: Any, location: str) -> tuple[str, ...]:
    return tuple(_require_text(value, location) for value in _to_list(values))


def _require_text(value: Any, location: str) -> str:
    is_scalar = value is not None and not isinstance(value, Mapping | list | tuple)
    text = normalize_cell(str(value)) if is_scalar else ""
    if not text:
        raise AhpError(f"{location} needs one name or number. Put quotation marks around text with [ or {{.")
    if text == UNFILLED:
        raise AhpError(f"{location} still says {UNFILLED}. Fill it in, or delete the line.")
    return text
