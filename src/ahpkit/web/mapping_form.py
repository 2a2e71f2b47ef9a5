"""A mapping file as tables of inputs, one for each section, so that the owner never edits YAML."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, takewhile
from typing import Any, Literal, NamedTuple

from ahpkit.errors import AhpError
from ahpkit.io.mapping import FORMAT, REGION_ROLES, ROLES, SIDES, UNFILLED, MappingContent, RegionOverride
from ahpkit.study.study import DEFAULT_COMPARISON

type Row = tuple[str, ...]
type MappingRows = frozendict[str, tuple[Row, ...]]  # By section. The first cell of a row identifies it.


_NO_ANSWER = "No answer"


class MappingColumn(NamedTuple):
    """An input of each row: a select if it has `choices`, a checkbox if its label is "No answer", or text."""

    label: str
    choices: tuple[str, ...] = ()
    datalist: Literal["headers", "items"] | None = None

    @property
    def is_checkbox(self) -> bool:
        return self.label == _NO_ANSWER


class MappingSection(NamedTuple):
    title: str
    help: str
    columns: tuple[MappingColumn, ...]


_RESPONSE, _IS_MISSING = MappingColumn("Answer"), MappingColumn(_NO_ANSWER)
MAPPING_SECTIONS = frozendict(
    columns=MappingSection(
        "What each column holds",
        "For a table with a row for each pair: a and b are its two items. Give a column's header or its letter, or leave it empty.",
        (MappingColumn("Content", ROLES), MappingColumn("Column", datalist="headers")),
    ),
    comparisons=MappingSection(
        "Which pair each column compares",
        "Leave the items empty for a column that is no pair. If a column only says which item wins, "
        "add the column that says by how much, or one for each item.",
        (
            MappingColumn("Column", datalist="headers"),
            MappingColumn("First item", datalist="items"),
            MappingColumn("Second item", datalist="items"),
            MappingColumn("Strength column", datalist="headers"),
            MappingColumn("Second item's strength column", datalist="headers"),
            MappingColumn("Comparison"),
        ),
    ),
    answers=MappingSection(
        "What each answer means",
        "How many times as important the first item is as the second, such as 3, 1 or 1/3.",
        (_RESPONSE, MappingColumn("Ratio"), _IS_MISSING),
    ),
    sides=MappingSection(
        "Which item each answer chooses", "", (_RESPONSE, MappingColumn("Item", tuple(SIDES)), _IS_MISSING)
    ),
    strengths=MappingSection(
        "How strong each answer is",
        "How many times as important the chosen item is, such as 1, 3 or 9.",
        (_RESPONSE, MappingColumn("Strength"), _IS_MISSING),
    ),
    missing=MappingSection("Codes for no answer", "Such as 99 or n/a.", (MappingColumn("Code"),)),
    items=MappingSection("Items", "In order, for a file that does not name them.", (MappingColumn("Item"),)),
    names=MappingSection(
        "Names to replace",
        "Two spellings with one new name become one item.",
        (MappingColumn("Name in the file", datalist="items"), MappingColumn("New name")),
    ),
    regions=MappingSection(
        "Regions",
        "An empty input keeps what was detected. The parent is the criterion under which a matrix compares its items. "
        "Separate items by semicolons.",
        (
            MappingColumn("Region"),
            MappingColumn("Role", REGION_ROLES),
            MappingColumn("Name"),
            MappingColumn("Parent", datalist="items"),
            MappingColumn("Respondent"),
            MappingColumn("Items"),
        ),
    ),
)


def parse_mapping_form(form: Mapping[str, Any]) -> MappingRows:
    """Return the sections that `form` has inputs for. An input is named section-row-column."""
    sections: dict[str, list[Row]] = {}
    missing: list[Row] = []
    for name, section in MAPPING_SECTIONS.items():
        for index in takewhile(lambda index: f"{name}-{index}-0" in form, count()):  # noqa: B023
            row = tuple(
                str(form.get(f"{name}-{index}-{column}", "")).strip()
                for column in range(len(section.columns))
            )
            rows = sections.setdefault(name, [])
            if section.columns[-1].is_checkbox and row[-1]:
                missing += [row[:1]] if row[0] else []
            elif any(row):
                rows.append(row)
    if missing:
        sections["missing"] = list(dict.fromkeys([*sections.get("missing", []), *missing]))
    return frozendict({name: tuple(rows) for name, rows in sections.items()})


def build_mapping_content(sections: MappingRows) -> MappingContent:
    """Return the mapping of the complete rows; {} if there are none. Raise AhpError for a half-filled row."""
    content: MappingContent = {}
    for name, rows in sections.items():
        for row in rows:
            if not row[0]:
                section = MAPPING_SECTIONS[name]
                value = next(filter(None, row))
                raise AhpError(f"{section.title}: the row with {value!r} needs “{section.columns[0].label}”.")
            if name == "comparisons":
                _add_pair(content, row)
            elif len(row) == 1:
                content.setdefault(name, []).append(row[0])
            elif name == "regions" and any(row[1:]):
                values = zip(RegionOverride._fields, row[1:], strict=True)
                content.setdefault(name, {})[row[0]] = {
                    key: _split_items(value) if key == "items" else value for key, value in values if value
                }
            elif row[1]:
                content.setdefault(name, {})[row[0]] = row[1]
    return {"format": str(FORMAT), **content} if content else {}


def _add_pair(content: MappingContent, row: Row) -> None:
    column, first, second, *strengths, comparison = row
    if not (first or second or any(strengths)):
        return
    if not (first and second) or first == second:
        problem = "the same item twice" if first and second else f"no {'second' if first else 'first'} item"
        raise AhpError(f"The column {column!r} has {problem}. Name both items, or neither.")
    entry: dict[str, Any] = {"pair": [first, second], "column": column}
    if any(strengths):
        entry["strength"] = list(filter(None, strengths))
    content.setdefault("comparisons", {}).setdefault(comparison or DEFAULT_COMPARISON, []).append(entry)


def build_mapping_rows(content: MappingContent) -> MappingRows:
    """Return the rows of a valid mapping or of a question's template, with each unfilled value empty.

    A template may guess pairs from the order of the columns, with items that its `names` leave unfilled. These
    are empty too, so that a wrong guess cannot go unnoticed.
    """
    guessed_items = {name for name, value in content.get("names", {}).items() if value == UNFILLED}
    is_guessed = any(guessed_items.intersection(row[1:3]) for row in _iter_rows("comparisons", content))
    unfilled = {UNFILLED, *(guessed_items if is_guessed else ())}
    sections = {}
    for name, section in MAPPING_SECTIONS.items():
        padding = [""] * len(section.columns)
        rows = (["" if cell in unfilled else cell for cell in row] for row in _iter_rows(name, content))
        sections[name] = tuple(tuple((row + padding)[: len(padding)]) for row in rows if row[0])
    return frozendict({name: rows for name, rows in sections.items() if rows})


def _iter_rows(name: str, content: MappingContent) -> Iterator[Row]:
    entries = content.get(name) or {}
    if not isinstance(entries, Mapping):
        yield from ((entry,) for entry in _to_list(entries))
        return
    for key, value in entries.items():
        if name == "comparisons":
            for entry in _to_list(value):
                strengths = [*_to_list(entry.get("strength", [])), "", ""][:2]
                yield entry["column"], *entry["pair"], *strengths, "" if key == DEFAULT_COMPARISON else key
        elif name == "regions":
            yield key, *format_region_cells(value)
        else:
            yield key, value


def format_region_cells(entry: Mapping[str, Any]) -> Row:
    """Return the cells after the key, for an entry of the section "regions"."""
    return tuple("; ".join(_to_list(entry.get(field, ""))) for field in RegionOverride._fields)


def _split_items(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


def _to_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def add_column_rows(sections: MappingRows, headers: Sequence[str]) -> MappingRows:
    """Give every header a row of pairs: a template omits a column that has a large code, such as 99."""
    rows = {row[0]: row for row in sections.get("comparisons", ())}
    if not rows.keys() <= set(headers):
        return sections  # The template refers to columns by letter, or to another row's headers.
    padding = ("",) * (len(MAPPING_SECTIONS["comparisons"].columns) - 1)
    return sections | {"comparisons": tuple(rows.get(header, (header, *padding)) for header in headers)}


def merge_mapping_rows(typed: MappingRows, proposed: MappingRows) -> MappingRows:
    """Add the `proposed` rows to the `typed` ones, which stay in order. A proposal fills only an empty row."""
    sections = {}
    for name in MAPPING_SECTIONS:
        proposals, typed_rows = {row[0]: row for row in proposed.get(name, ())}, typed.get(name, ())
        rows = [row if any(row[1:]) else proposals.get(row[0], row) for row in typed_rows]
        typed_keys = {row[0] for row in typed_rows}
        sections[name] = (*rows, *(row for key, row in proposals.items() if key not in typed_keys))
    return frozendict(sections)
