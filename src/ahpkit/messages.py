"""Notes, warnings and questions as records, which each front end words with its own option names."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from string.templatelib import Interpolation, Template, convert
from typing import Any, Self


@dataclass(frozen=True)
class Option:
    """A reference to an option by its Python keyword, with the value to give it, if any."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return format_keyword(self)


type OptionFormatter = Callable[[Option], str]


def format_keyword(option: Option) -> str:
    """Format an option as a Python keyword argument.

    >>> format_keyword(Option("max_cr", 0.1)), format_keyword(Option("max_cr"))
    ('max_cr=0.1', '`max_cr`')
    """
    return f"`{option.name}`" if option.value is None else f"{option.name}={option.value!r}"


def format_flag(option: Option) -> str:
    """Format an option as a command-line argument.

    >>> format_flag(Option("sheet", "Round 2")), format_flag(Option("pool", False))
    ("--sheet 'Round 2'", '--no-pool')
    """
    name = option.name.replace("_", "-")
    if option.value is False:
        return f"--no-{name}"
    if option.value is None or option.value is True:
        return f"--{name}"
    return f"--{name} {shlex.quote(str(option.value))}"


class Message(str):
    """A note, warning or question. Its string value is the text, with options as Python keywords.

    Attributes
    ----------
    code : identifies the kind of message; code tests this, never the text
    template : the text and its parameters
    location : the file, sheet or cell. It can identify a respondent, so it is not part of the text.

    Examples
    --------
    >>> count = 3
    >>> message = Message("cr_above_limit", t"{count} matrices fail; see {Option('max_cr')}.")
    >>> message.code, message.params["count"], message.render(format_flag)
    ('cr_above_limit', 3, '3 matrices fail; see --max-cr.')
    """

    code: str
    template: Template
    location: str

    def __new__(cls, code: str, template: Template | str, location: str = "") -> Self:
        if not isinstance(template, Template):
            template = template.template if isinstance(template, Message) else Template(template)
        message = super().__new__(cls, _render_template(template, format_keyword))
        vars(message).update(code=code, template=template, location=location)
        return message

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Cannot set {name!r}: a Message is immutable.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.template, self.location)

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and getattr(other, "location", self.location) == self.location

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    @property
    def params(self) -> frozendict[str, Any]:
        """The template's interpolated values, by expression."""
        return frozendict({field.expression: field.value for field in self.template.interpolations})

    def render(self, format_option: OptionFormatter) -> str:
        """Return the text, with each `Option` formatted by `format_option`."""
        return _render_template(self.template, format_option)

    def prefix_location(self) -> Message:
        """Return the message with its location at the start of the text."""
        return Message(self.code, t"{self.location}: " + self.template) if self.location else self

    def replace_params(self, **params: object) -> Message:
        """Return the message with other values for those of `params` that it has."""
        parts = (
            Interpolation(params[part.expression], part.expression, part.conversion, part.format_spec)
            if isinstance(part, Interpolation) and part.expression in params
            else part
            for part in self.template
        )
        return Message(self.code, Template(*parts), self.location)


def render_text(text: str, format_option: OptionFormatter) -> str:
    """Render a `Message` with `format_option`, and return any other string unchanged."""
    return text.render(format_option) if isinstance(text, Message) else text


def join_messages(texts: Iterable[str], separator: str = " ") -> Message:
    """Join non-empty texts like `str.join`, keeping the `Option` references of each `Message` among them."""
    fields = (Interpolation(text, f"text_{index}") for index, text in enumerate(texts) if text)
    parts = [part for field in fields for part in (separator, field)]
    return Message("joined", Template(*parts[1:]))


def _render_template(template: Template, format_option: OptionFormatter) -> str:
    def render_field(field: Interpolation[Any]) -> str:
        value = field.value
        if isinstance(value, Option):
            value = format_option(value)
        elif isinstance(value, Message):
            value = value.render(format_option)
        return format(convert(value, field.conversion), field.format_spec)

    return "".join(part if isinstance(part, str) else render_field(part) for part in template)
