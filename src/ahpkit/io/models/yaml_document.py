"""Typed access to the nodes of a model file. Errors give the line, and each `label` names a node in them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ahpkit.errors import AhpError
from ahpkit.io.cells.numbers import is_missing, parse_number
from ahpkit.io.models.number_parsing import detect_decimal_mark, parse_quantity
from ahpkit.io.models.study_builder import LineError
from ahpkit.io.models.yaml_nodes import YamlMapping, YamlNode, YamlScalar, YamlSequence, is_null
from ahpkit.study.names import NameIndex

FORMAT_VERSION = 2
BLANK_JUDGMENT = "_"
LAYER_KEYS = ("file", "breaks", "scores", "categories", "better", "curve", "normalization", "band", "nodata")

HIERARCHY_SECTIONS = (
    "criteria",
    "measures",
    "scales",
    "ratings",
    "table",
    "constraints",
    "blanks",
    "classes",
    "layers",
    "exclude",
)
NETWORK_SECTIONS = ("clusters", "links", "limit")
SUBNETWORK_SECTIONS = ("subnetworks", "bocr", "negative_merits")
_COMMON_SECTIONS = ("format", "goal", "description", "alternatives", "weights")
_SURVEY_SECTIONS = ("judgments", "respondents", "attributes", "repeats")

type YamlFields = dict[str, Any]


@contextmanager
def locate_errors(node: YamlNode) -> Iterator[None]:
    """Give any AhpError the line of `node`."""
    try:
        yield
    except AhpError as error:
        raise LineError(error.message, node.line) from None


def read_sections(root: YamlNode) -> YamlFields:
    """Return the top-level values. The version is checked first, because a newer format may have new keys."""
    entries = root if isinstance(root, YamlMapping) else {}
    node = next((value for key, value in entries.items() if key.casefold() == "format"), None)
    if node is None:
        raise LineError(f"a model file starts with 'format: {FORMAT_VERSION}'. Add that line.", root.line)
    if (version := parse_number(read_scalar(node, "format")) or 0) not in range(1, FORMAT_VERSION + 1):
        problem = f"the format is {node!r}, and this ahpkit reads formats up to {FORMAT_VERSION}."
        if version > FORMAT_VERSION:
            raise LineError(f"{problem} It comes from a newer ahpkit; upgrade to read it.", node.line)
        raise LineError(f"{problem} Write 'format: {FORMAT_VERSION}'.", node.line)
    keys = (
        *_COMMON_SECTIONS,
        *HIERARCHY_SECTIONS,
        *NETWORK_SECTIONS,
        *SUBNETWORK_SECTIONS,
        *_SURVEY_SECTIONS,
    )
    sections = read_fields(root, keys, "a model file")
    if "goal" not in sections:
        raise LineError("the model has no goal. Add a line such as 'goal: Choose a laptop'.", root.line)
    return sections


def is_value_list(node: YamlNode | None) -> bool:
    """Tell whether `node` is a sequence of values, not of `- name: value` entries."""
    return isinstance(node, YamlSequence) and not any(isinstance(child, YamlMapping) for child in node)


def read_scalar(node: YamlNode, label: str, *, allow_multiline: bool = False) -> YamlScalar:
    if not isinstance(node, YamlScalar):
        raise LineError(
            f"{label} should be plain text. If it holds a colon or brackets, quote it.", node.line
        )
    if node.is_multiline and not allow_multiline:
        remedy = "End a parent's line with a colon, and separate the names in brackets by commas."
        raise LineError(f"several lines were read as one name, {node!r}. {remedy}", node.line)
    return node


def read_mapping(node: YamlNode | None, label: str) -> dict[YamlScalar, Any]:
    """Return the entries of a mapping, or of a sequence of `- name: value` lines."""
    if node is None or is_null(node):
        return {}
    mappings: list[Any] = node if isinstance(node, YamlSequence) else [node]
    if not all(isinstance(mapping, YamlMapping) for mapping in mappings):
        raise LineError(f"{label} should hold 'name: value' lines, with a space after the colon.", node.line)
    merged: dict[YamlScalar, Any] = {}
    for key, value in (entry for mapping in mappings for entry in mapping.items()):
        if key in merged:
            raise LineError(f"{key!r} is listed twice in {label}. Keep one.", key.line)
        merged[key] = value
    return merged


def read_comparison_section(sections: YamlFields, section: str) -> dict[YamlScalar, Any]:
    """Return the entries of a top-level mapping whose keys must be comparison names, not items."""
    node = sections.get(section)
    if not isinstance(node, YamlSequence) or all(isinstance(child, YamlMapping) for child in node):
        entries = read_mapping(node, section)
        is_number = (isinstance(value, YamlScalar) and value[:1].isdecimal() for value in entries.values())
        if not entries or not all(is_number):
            return entries
    remedy = f"put them under a line with their parent's name, such as '{sections['goal']}:'."
    raise LineError(f"say what these {section} are for: {remedy}", sections[section].line)


def read_fields(node: YamlNode, keys: Sequence[str], label: str) -> YamlFields:
    """Return the non-null values of a mapping that may have only `keys`."""
    valid_keys, fields = NameIndex(keys), {}
    for key, value in read_mapping(node, label).items():
        name = valid_keys.find(key.casefold().replace("judgements", "judgments"))
        if name is None:
            raise LineError(f"{key!r} is not a key of {label}. {valid_keys.suggest_name(key)}", key.line)
        if name in fields:
            raise LineError(f"{key!r} is given twice.", key.line)
        fields[name] = value
    return {name: value for name, value in fields.items() if not is_null(value)}


def read_names(node: YamlNode | None, label: str) -> list[YamlScalar]:
    if node is None or is_null(node):
        return []
    if not isinstance(node, YamlSequence):
        hint = " Numbers belong under 'weights'." if isinstance(node, YamlMapping) else ""
        raise LineError(f"{label} should be a list of names, such as [Aero, Brick].{hint}", node.line)
    return [read_scalar(child, f"a name in {label}") for child in node]


def read_numbers(nodes: Iterable[YamlNode]) -> list[float]:
    """Parse scalars that share a decimal mark and a unit."""
    scalars, numbers = [read_scalar(node, "a number") for node in nodes], []
    if not scalars:
        return []
    with locate_errors(scalars[0]):
        decimal_mark = detect_decimal_mark(scalars)
    for scalar in scalars:
        with locate_errors(scalar):
            numbers.append(parse_quantity(scalar, decimal_mark))
    return numbers


def read_values(node: Any, label: str, *, is_numeric: bool = True, allow_blank: bool = False) -> Any:
    """Return numbers or rating levels: a dict by item name, or a list in the items' order. A blank is None."""
    entries = None if is_value_list(node) else read_mapping(node, label)
    for key, value in (entries or {}).items():
        if value == "" and key[:1].isdecimal():
            raise LineError(f"a comma splits a number before {key!r}. Write 1200 or 0.25.", key.line)
    noun = "a number" if is_numeric else "a level"
    scalars = [read_scalar(child, noun) for child in (node if entries is None else entries.values())]

    def is_blank(scalar: YamlScalar) -> bool:
        return allow_blank and (
            scalar.is_null or (is_numeric and (scalar == BLANK_JUDGMENT or is_missing(scalar)))
        )

    filled = [scalar for scalar in scalars if not is_blank(scalar)]
    parsed = iter(read_numbers(filled) if is_numeric else map(str, filled))
    values = [None if is_blank(scalar) else next(parsed) for scalar in scalars]
    return values if entries is None else dict(zip(entries, values, strict=True))
