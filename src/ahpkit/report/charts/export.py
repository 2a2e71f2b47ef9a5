"""The options of figure files."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from ahpkit.errors import AhpError, require_choice

type FigureFormat = Literal["svg", "png", "pdf", "tiff"]

DEFAULT_DPI = 300


@dataclass(frozen=True)
class FigureOptions:
    """How figures are written. `width` is in millimeters; None is the default width."""

    format: FigureFormat = "svg"
    width: float | None = None
    dpi: int = DEFAULT_DPI
    title: bool = True

    def __post_init__(self) -> None:
        require_choice("figure format", self.format, get_args(FigureFormat.__value__))
        if self.width is not None:
            _require_range("width", self.width, 75, 500, "mm")
        _require_range("resolution", self.dpi, 50, 1200, "dpi")


def _require_range(name: str, value: object, low: int, high: int, unit: str) -> None:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise AhpError(f"The figure {name} must be from {low} to {high:,} {unit}; got {value!r}.")
