"""Form controls that are generated from an options dataclass: its annotations, defaults and docstring."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter
lazy import docstring_parser

from ahpkit.analysis.options import SETTING_REGISTRIES
from ahpkit.errors import AhpError, require_choice
from ahpkit.group.aggregators.registry import AGGREGATORS
from ahpkit.web.option_labels import format_help, get_option_label, get_value_label

type ControlKind = Literal["select", "text", "lines", "pairs", "file"]

# Control names with their values, in the order of a query string. A name is repeated for several values.
type FormValues = tuple[tuple[str, str], ...]

_DECIMAL_COMMA = re.compile(r"\d*,\d+")


@dataclass(frozen=True)
class OptionField:
    """The control of one option. `name` is `keyword` after the form's prefix."""

    keyword: str
    name: str
    annotation: Any
    default: Any
    help: str

    @property
    def label(self) -> str:
        return get_option_label(self.name)

    @cached_property
    def _types(self) -> list[Any]:
        return [member for member in _flatten_annotation(self.annotation) if member is not NoneType]

    @cached_property
    def kind(self) -> ControlKind:
        """Raise TypeError for an annotation that no control can express."""
        if any(member in (Any, Path) or (get_origin(member) or member) is PathLike for member in self._types):
            return "file"  # A form's text must never be opened as a path on the server.
        if Sequence[str] in self._types:
            return "lines"
        if Sequence[tuple[str, str]] in self._types:
            return "pairs"
        open_types = {
            member for member in self._types if member is not bool and get_origin(member) is not Literal
        }
        if not open_types <= {str, int, float}:
            raise TypeError(f"No control for the option {self.keyword!r} of type {self.annotation}.")
        return "text" if open_types and self.name not in SETTING_REGISTRIES else "select"

    @property
    def choices(self) -> dict[str, str]:
        """The labels by form value: all choices of a select, or the suggestions of a text input."""
        registry: Any = SETTING_REGISTRIES.get(self.name, ())
        values = [*registry, *((True, False) if bool in self._types else ())]
        values += [
            value for member in self._types if get_origin(member) is Literal for value in get_args(member)
        ]
        labels = {format_form_value(value): get_value_label(self.name, value) for value in values}
        return {"": "Automatic"} | labels if self.default is None and self.kind == "select" else labels

    @property
    def default_text(self) -> str:
        return format_form_value(self.default)

    @property
    def aggregations(self) -> list[str]:
        """The aggregations that take this option; empty if it does not depend on the aggregation."""
        return [name for name, entry in AGGREGATORS.items() if self.name in entry.options_type.keywords]

    def get_text(self, values: FormValues) -> str:
        """Return what the control displays, given the form's `values`."""
        return "\n".join(get_form_texts(values, self.name)) or self.default_text

    def parse_texts(self, texts: Sequence[str]) -> Any:
        """Return the option's value for the control's non-empty `texts`."""
        text = texts[-1]
        if self.kind == "lines":
            return tuple(line.strip() for entry in texts for line in entry.splitlines() if line.strip())
        if self.kind == "select":
            require_choice(f"“{self.label}”", text, self.choices)
        if float in self._types and _DECIMAL_COMMA.fullmatch(text):
            text = text.replace(",", ".")
        try:
            if self.kind == "pairs":
                return tuple(TypeAdapter(tuple[str, str]).validate_json(entry) for entry in texts)
            return TypeAdapter(self.annotation).validate_python(text)
        except ValueError:
            expected = (
                "a pair of items"
                if self.kind == "pairs"
                else "a whole number"
                if int in self._types
                else "a number"
            )
            raise AhpError(
                f"“{self.label}” takes {' or '.join([expected, *self.choices])}; got {text!r}."
            ) from None


@cache
def list_option_fields(options_type: type, prefix: str = "") -> frozendict[str, OptionField]:
    """Return a control for each field of the dataclass `options_type`, by keyword."""
    docstring = docstring_parser.parse(options_type.__doc__ or "", docstring_parser.Style.NUMPYDOC)
    help_texts = {entry.arg_name: format_help(entry.description or "") for entry in docstring.params}
    annotations = get_type_hints(options_type)
    return frozendict(
        (
            name := field.name,
            OptionField(name, prefix + name, annotations[name], field.default, help_texts.get(name, "")),
        )
        for field in fields(options_type)
    )


def parse_options(option_fields: Iterable[OptionField], values: FormValues) -> dict[str, Any]:
    """Return the keywords that `values` set. An empty control sets none, and neither does a file input."""
    return {
        field.keyword: field.parse_texts(texts)
        for field in option_fields
        if field.kind != "file" and (texts := get_form_texts(values, field.name))
    }


def get_form_texts(values: FormValues, name: str) -> list[str]:
    return [text.strip() for key, text in values if key == name and text.strip()]


def format_form_value(value: object) -> str:
    """Return the text that a control submits for `value`."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return "" if value is None else str(value)


def _flatten_annotation(annotation: Any) -> list[Any]:
    """Return the members of a union, without aliases and metadata."""
    if isinstance(annotation, TypeAliasType):
        return _flatten_annotation(annotation.__value__)
    if get_origin(annotation) is Annotated:
        return _flatten_annotation(get_args(annotation)[0])
    if get_origin(annotation) is Union:
        return [member for argument in get_args(annotation) for member in _flatten_annotation(argument)]
    return [annotation]
