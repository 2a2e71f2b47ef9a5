"""Formatting the sections of a mapping file as YAML."""

import re
import sys
from collections.abc import Mapping
from typing import Any

import yaml

_MAX_SIMPLE_KEY_LENGTH = 500  # YAML allows 1,024 characters, including quotation marks and escapes.
_TAG = "tag:yaml.org,2002:"


class _MappingDumper(yaml.SafeDumper):  # type: ignore[misc]
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indent a list under its key."""
        super().increase_indent(flow, False)

    def check_simple_key(self) -> bool:
        """Write a question of over 128 characters as an ordinary key too, not as `? key`."""
        if super().check_simple_key():
            return True
        analysis = self.analysis
        return bool(analysis and 0 < len(analysis.scalar) < _MAX_SIMPLE_KEY_LENGTH and not analysis.multiline)


def dump_section(key: str, value: Any, inline_depth: int) -> str:
    """Return `key: value`. Lists of scalars, entries of lists and nodes at `inline_depth` take one line each."""
    node = _build_node({key: value}, inline_depth)
    return yaml.serialize(node, Dumper=_MappingDumper, width=sys.maxsize, allow_unicode=True)


def _build_node(value: Any, inline_depth: int = 0) -> yaml.Node:
    inline = inline_depth <= 0
    if isinstance(value, Mapping):
        entries = [(_build_node(key), _build_node(entry, inline_depth - 1)) for key, entry in value.items()]
        return yaml.MappingNode(_TAG + "map", entries, flow_style=inline)
    if isinstance(value, list):
        inline = inline or not any(isinstance(entry, Mapping) for entry in value)
        return yaml.SequenceNode(_TAG + "seq", [_build_node(entry) for entry in value], flow_style=inline)
    # The tag of an integer avoids quotation marks around it; `parse_mapping` ignores types.
    text = str(value)
    tag = "int" if re.fullmatch(r"0|-?[1-9][0-9]*", text) else "str"
    # Double quotes escape a line break, so that the entry stays on one line.
    return yaml.ScalarNode(_TAG + tag, text, style=None if text.isprintable() else '"')
