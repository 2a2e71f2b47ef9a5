"""The base class of input errors, and the checks that several packages share."""

from collections.abc import Collection, Iterable
from string.templatelib import Template
lazy from difflib import get_close_matches

from ahpkit.messages import Message

_MIN_NAME_SIMILARITY = 0.5


class AhpError(ValueError):
    """Input that ahpkit cannot use. The message says where, what, and how to fix it.

    Attributes
    ----------
    message : the text as a `Message`; pass a template string to refer to an `Option` or another `message`
    """

    def __init__(self, message: str | Template) -> None:
        self.message = message if isinstance(message, Message) else Message("error", message)
        super().__init__(self.message)


def find_nearest_name(name: str, valid_names: Iterable[str]) -> str | None:
    """Return the valid name that `name` is most likely a misspelling of."""
    by_casefold = {valid_name.casefold(): valid_name for valid_name in valid_names}
    matches = get_close_matches(name.casefold(), by_casefold, n=1, cutoff=_MIN_NAME_SIMILARITY)
    return by_casefold[matches[0]] if matches else None


def build_choice_error(parameter: str, value: object, choices: Iterable[str]) -> AhpError:
    """Build the error for a `value` that is not among `choices`."""
    names = list(choices)
    nearest = find_nearest_name(str(value), names)
    hint = f" Did you mean {nearest!r}?" if nearest else ""
    return AhpError(f"Unknown {parameter} {value!r}.{hint} Choose from: {', '.join(names)}.")


def require_choice(parameter: str, value: object, choices: Collection[str]) -> None:
    """Raise AhpError unless `value` is one of `choices`, such as a key of a registry."""
    if not isinstance(value, str) or value not in choices:
        raise build_choice_error(parameter, value, choices)


def require_type(parameter: str, value: object, expected: type, factory: str) -> None:
    """Raise AhpError unless `value` is an instance of `expected`, which the call `factory` returns."""
    if not isinstance(value, expected):
        raise AhpError(
            f"`{parameter}` must be of type {expected.__name__}, as {factory} returns it; "
            f"got {type(value).__name__}."
        )
