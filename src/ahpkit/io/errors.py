"""The error raised when a file can be read in more than one way."""

from collections.abc import Sequence
from string.templatelib import Template
from typing import Any, NamedTuple

from ahpkit.errors import AhpError
from ahpkit.io.mapping import MappingContent, format_mapping
from ahpkit.messages import Message, Option, format_flag

_MAX_DISPLAYED_CHOICES = 30


class Choice(NamedTuple):
    """A value for the option that resolves a question, and what it would mean for this file."""

    value: str | bool
    meaning: str


class ReadingQuestion(AhpError):
    """The input is ambiguous. The attributes describe the question, so that a form can ask it.

    Attributes
    ----------
    problem : what is ambiguous, and where; its code identifies the question
    option : the keyword of `ahpkit.read` that resolves it
    choices : the values that the option can take; empty if a mapping file is needed
    template : the content of a mapping file, filled in as far as the data allow, or None
    """

    def __init__(
        self,
        problem: Message,
        option: str,
        choices: Sequence[Choice] = (),
        template: MappingContent | None = None,
    ) -> None:
        self.problem, self.option, self.choices, self.template = problem, option, tuple(choices), template
        text = t"{problem}" + self._format_choices()
        if template:
            instruction = "For anything else, save" if choices else "Save"
            mapping = Option("mapping", "mapping.yaml")
            text += t"\n{instruction} this draft as mapping.yaml, correct it, and add {mapping}:\n\n"
            text += t"{self.draft}"
        super().__init__(Message(problem.code, text))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.option, self.choices, self.template)

    @property
    def draft(self) -> str | None:
        """`template` as YAML text."""
        return format_mapping(self.template) if self.template else None

    def _format_choices(self) -> Template:
        if not self.choices:
            return t""
        options = [Option(self.option, choice.value) for choice in self.choices[:_MAX_DISPLAYED_CHOICES]]
        width = max(len(format_flag(option)) for option in options)
        text = t"\nAdd one of these:"
        for option, choice in zip(options, self.choices, strict=False):
            text += t"\n  {option:{width}}  {choice.meaning}"
        return text
