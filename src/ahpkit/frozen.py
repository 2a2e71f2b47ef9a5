"""Deep immutability for results and studies: read-only arrays and frozen mappings."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

lazy import numpy as np

_SCALAR_TYPES = (str, int, float, type(None))
# Exact types that `freeze_value` returns unchanged, added as they occur. A lookup is faster than isinstance.
_IMMUTABLE_TYPES: set[type] = {*_SCALAR_TYPES, bool}


class Frozen:
    """Base of frozen dataclasses. It applies `freeze_value` to their fields and cached properties."""

    def __init_subclass__(cls) -> None:
        _IMMUTABLE_TYPES.add(cls)
        for attribute in vars(cls).values():
            if isinstance(attribute, cached_property):
                attribute.func = _freeze_return_value(attribute.func)

    def __post_init__(self) -> None:
        _freeze_fields(self)


def freeze_value(value: Any) -> Any:
    """Return `value` with every reachable array read-only and every dict a frozendict.

    An array is replaced by a read-only view, so the caller's own array stays writeable.
    """
    value_type = type(value)
    if value_type in _IMMUTABLE_TYPES:
        return value
    if isinstance(value, np.ndarray):
        if value.flags.writeable:
            value = value.view()
            value.setflags(False)  # `write`; the keyword doubles the time.
    elif value_type in (tuple, list):
        # A sequence with a scalar at both ends is homogeneous, and may hold a million IDs.
        if value and not (isinstance(value[0], _SCALAR_TYPES) and isinstance(value[-1], _SCALAR_TYPES)):
            return value_type(map(freeze_value, value))
    elif isinstance(value, dict):
        return frozendict({key: freeze_value(item) for key, item in value.items()})
    elif isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(freeze_value, value))
    elif hasattr(value_type, "__dataclass_params__") and value_type.__dataclass_params__.frozen:
        _freeze_fields(value)
    else:
        _IMMUTABLE_TYPES.add(value_type)
    return value


def _freeze_fields(instance: object) -> None:
    attributes = vars(instance)
    for name, value in attributes.items():
        if type(value) not in _IMMUTABLE_TYPES and name[0] != "_":
            attributes[name] = freeze_value(value)


def _freeze_return_value(getter: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return wraps(getter)(lambda instance: freeze_value(getter(instance)))
