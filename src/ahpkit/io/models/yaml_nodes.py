"""Parsing YAML into strings, lists and dicts that carry their line numbers.

No scalar is converted to another type, so names such as No, 2024 and 1.0 are preserved. The nodes are built
from a parser's events, not by its composer, so that parsing stops as soon as a size limit is exceeded.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

lazy import yaml
lazy from ruamel.yaml import YAML
lazy from ruamel.yaml import events as ruamel_events
lazy from ruamel.yaml.error import YAMLError

from ahpkit.errors import AhpError
from ahpkit.io.models.study_builder import LineError
from ahpkit.study.model_validation import MAX_DEPTH
from ahpkit.study.names import NameIndex

MAX_NODE_COUNT = 500_000

_MAX_NESTING = 2 * MAX_DEPTH + 10  # A level of a hierarchy can be a mapping inside a sequence.
_INDENTATION = re.compile(r"^[ \t]+(?=[^\s#])", re.MULTILINE)
_SEPARATING_TAB = re.compile(r"(?<=[:,])\t+|(?<=^-)\t|(?<= -)\t|[ \t]+$|^[ \t]+(?=#)|\t+(?=#)", re.MULTILINE)
# The two parsers accept these, but can read them differently: a rare line break, a byte order mark, a directive,
# and an anchor, a tag or a key indicator at the start of a node.
_AMBIGUOUS_SYNTAX = re.compile(r"[\x85\u2028\u2029\ufeff]|[&*!?](?<![^\s,\[{:].)(?:(?<=\?)|\S)|%YAML")


class YamlNode:
    """The base of scalars, sequences and mappings."""

    __slots__ = ()
    line: int


class YamlScalar(YamlNode, str):
    """`is_null` marks YAML's spellings of null, and `is_multiline` an unquoted scalar that spans lines."""

    __slots__ = ("is_multiline", "is_null", "line")
    is_null: bool
    is_multiline: bool


class YamlSequence(YamlNode, list[Any]):
    __slots__ = ("line",)


class YamlMapping(YamlNode, dict[YamlScalar, Any]):
    __slots__ = ("line",)


def is_null(node: YamlNode | None) -> bool:
    return node is None or (isinstance(node, YamlScalar) and node.is_null)


def parse_yaml(text: str, file_kind: str = "model", *, replace_whitespace: bool = True) -> YamlNode | None:
    """Return the only document, or None if there is none. A model takes no tags; any other `file_kind` ignores them."""
    if replace_whitespace:
        text = _replace_tabs(text)
    # libyaml is ten times as fast, but follows YAML 1.1. What it rejects may be valid YAML 1.2: `[:a, b:]`, or JSON.
    if yaml.__with_libyaml__ and not _AMBIGUOUS_SYNTAX.search(text):
        with suppress(yaml.YAMLError, UnicodeError):
            event_stream = iter(yaml.CBaseLoader(text).get_event, None)
            return _NodeComposer(event_stream, yaml.events, file_kind).compose_document()
    try:
        event_stream = YAML(typ="base", pure=True).parse(text)
        return _NodeComposer(event_stream, ruamel_events, file_kind).compose_document()
    except YAMLError as error:
        # An unclosed bracket or quotation mark is detected late; `context_mark` is where it was opened.
        context = str(getattr(error, "context", ""))
        is_unclosed = "flow" in context or "quoted" in context or "simple key" in context
        mark = getattr(error, "context_mark" if is_unclosed else "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        problem = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
        raise LineError(
            f"this is not valid YAML ({problem}). Check the indentation and the brackets, and put quotation "
            "marks round a name that holds any of : , # [ ] { } or starts with a symbol.",
            line,
        ) from None
    except AhpError:
        raise
    except (AssertionError, ValueError, OverflowError) as error:  # An unknown %YAML version or escape.
        raise LineError(f"this is not valid YAML ({error}).", 1) from None


def _replace_tabs(text: str) -> str:
    """YAML forbids tabs in indentation, but indentation by tabs alone is unambiguous."""
    text = text.replace("\xa0", " ")  # Text pasted from a web page has non-breaking spaces.
    if "\t" not in text:
        return text
    indentations = list(_INDENTATION.finditer(text))
    if first_tab := next((match for match in indentations if "\t" in match[0]), None):
        if any(" " in match[0] for match in indentations):
            line = text.count("\n", 0, first_tab.start()) + 1
            raise LineError(
                "this line is indented with a tab, and others with spaces. Use spaces only.", line
            )
        text = _INDENTATION.sub(lambda match: match[0].expandtabs(4), text)
    return _SEPARATING_TAB.sub(" ", text)


class _NodeComposer:
    """Builds nodes from parser events. An alias counts as all the nodes that it refers to."""

    def __init__(self, event_stream: Iterator[Any], event_types: ModuleType, file_kind: str) -> None:
        self._types = event_types  # Both libraries use the same class names.
        self._events, self._file_kind, self._node_count = event_stream, file_kind, 0
        self._anchors: dict[str, tuple[YamlNode, int]] = {}

    def compose_document(self) -> YamlNode | None:
        starts = (event for event in self._events if isinstance(event, self._types.DocumentStartEvent))
        documents = [root for _ in starts if not is_null(root := self._compose_node(next(self._events), 0))]
        if len(documents) > 1:
            raise LineError(
                f"a second document starts here. Keep one {self._file_kind} in a file.", documents[1].line
            )
        return documents[0] if documents else None

    def _compose_node(self, event: Any, depth: int) -> YamlNode:
        line, initial_count = event.start_mark.line + 1, self._node_count
        if isinstance(event, self._types.AliasEvent):
            if event.anchor not in self._anchors:
                raise LineError(f"*{event.anchor} refers to nothing. If it is a name, quote it.", line)
            node, size = self._anchors[event.anchor]
            self._count_nodes(size, line)
            return node
        self._count_nodes(1, line)
        if depth > _MAX_NESTING:
            raise LineError(f"this is nested too deeply; a hierarchy has at most {MAX_DEPTH} levels.", line)
        if event.tag not in (None, "tag:yaml.org,2002:str") and self._file_kind == "model":
            raise LineError("a model file takes no YAML tags. If this is a name, quote it.", line)
        if isinstance(event, self._types.ScalarEvent):
            if not (value := event.value).isascii():  # Join escaped surrogate pairs, as JSON writes them.
                value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            node = YamlScalar(value)
            is_plain = not event.style
            node.is_null = is_plain and node in ("", "~", "null")
            node.is_multiline = is_plain and bool(node) and event.end_mark.line > event.start_mark.line
        elif isinstance(event, self._types.SequenceStartEvent):
            node = YamlSequence(self._compose_children(depth + 1))
        else:
            node = self._compose_mapping(depth + 1)
        node.line = line
        if event.anchor:
            self._anchors[event.anchor] = node, self._node_count - initial_count
        return node

    def _count_nodes(self, count: int, line: int) -> None:
        self._node_count += count
        if self._node_count > MAX_NODE_COUNT:
            raise LineError(
                f"the file holds more than {MAX_NODE_COUNT:,} entries, counting what aliases repeat. "
                "Keep many judgments in a survey file, and many alternatives in a table.",
                line,
            )

    def _compose_children(self, depth: int) -> Iterator[YamlNode]:
        while not isinstance(event := next(self._events), self._types.CollectionEndEvent):
            yield self._compose_node(event, depth)

    def _compose_mapping(self, depth: int) -> YamlMapping:
        mapping, children = YamlMapping(), self._compose_children(depth)
        for key in children:
            if not isinstance(key, YamlScalar):
                raise LineError("only a name can precede a colon. Quote a name with brackets.", key.line)
            if key in mapping:
                first_line = next(other.line for other in mapping if other == key)
                raise LineError(
                    f"{key!r} is already on line {first_line}. Merge the two, or rename one.", key.line
                )
            value: Any = next(children)
            mapping[key] = value
            if is_null(value):
                value.line = key.line  # The parser locates a missing value at the start of the next entry.
        return mapping


def find_line(node: YamlNode, path: tuple[str, ...]) -> int:
    """Return the line of the last name in `path` that occurs, searching for each under the previous one."""
    line = node.line
    for name in path:
        target = NameIndex([name])
        matches = [(scalar, value) for scalar, value in _iterate_scalars(node) if target.find(scalar)]
        # Prefer a direct key of `node`, then an exact spelling, then the last occurrence.
        entries = node if isinstance(node, YamlMapping) else {}
        direct = [(key, value) for key, value in matches if entries.get(key) is value]
        if matches := direct or matches:
            scalar, node = ([match for match in matches if match[0] == name] or matches)[-1]
            line = scalar.line
    return line


def _iterate_scalars(node: YamlNode) -> Iterator[tuple[YamlScalar, YamlNode]]:
    """Yield each scalar in document order, paired with its value if it is a key and otherwise with itself."""
    if isinstance(node, YamlScalar):
        yield node, node
    elif isinstance(node, YamlSequence):
        for child in node:
            yield from _iterate_scalars(child)
    elif isinstance(node, YamlMapping):
        for key, value in node.items():
            yield key, value
            yield from _iterate_scalars(value)
