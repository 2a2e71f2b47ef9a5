"""The base class of results: read-only arrays, a table, a plot, and text and notebook displays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar
lazy from html import escape

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from ahpkit._typing import Floats
from ahpkit.errors import AhpError, build_choice_error
from ahpkit.frozen import Frozen

_MAX_DISPLAYED_ROWS = 60


class Result(Frozen, ABC):
    """Base of results. Declare each with ``@dataclass(frozen=True, eq=False, repr=False)``.

    The `report` package builds tables and figures, and imports the result classes. So that no result
    imports `report` in turn, `ahpkit/__init__.py` assigns the two backends.
    """

    _frame_backend: ClassVar[Callable[[Result, str | None], pd.DataFrame]]
    _plot_backend: ClassVar[Callable[[Result, str | None], Figure]]

    @property
    @abstractmethod
    def caption(self) -> str:
        """A line or two that state what the result is and how it was computed."""

    def to_frame(self, kind: str | None = None) -> pd.DataFrame:
        """Return the result's main table, or the one that `kind` names."""
        return Result._frame_backend(self, kind)

    def plot(self, kind: str | None = None) -> Figure:
        """Draw the result's main figure, or the one that `kind` names."""
        return Result._plot_backend(self, kind)

    def _get_named_values(self) -> tuple[Sequence[str], Floats]:
        """Return the names that `__getitem__` accepts, and their values (..., names)."""
        if not (hasattr(self, "items") and hasattr(self, "weights")):
            raise AhpError(f"A {type(self).__name__} has no weights. Use its attributes, or to_frame().")
        return self.items, self.weights

    def __getitem__(self, name: Any) -> Any:
        """Return the weight or score of the item `name`: a float or, for a stack, an array."""
        names, values = self._get_named_values()
        if name not in names:
            raise build_choice_error("item", name, names)
        selected = values[..., names.index(name)]
        return selected if selected.ndim else float(selected)

    def __contains__(self, name: str) -> bool:
        try:
            self[name]
        except AhpError:
            return False
        return True

    def __repr__(self) -> str:
        frame = self.to_frame()
        if frame.empty:
            return str(self.caption)
        body = frame.to_string(max_rows=_MAX_DISPLAYED_ROWS, float_format="{:.4f}".format)
        return f"{self.caption}\n{body}"

    def _repr_html_(self) -> str:
        frame = self.to_frame()
        body = (
            "" if frame.empty else frame.to_html(max_rows=_MAX_DISPLAYED_ROWS, float_format="{:.4f}".format)
        )
        caption = "".join(f"<p>{escape(line)}</p>" for line in self.caption.splitlines())
        # These classes stop Jupyter from typesetting a name such as $x$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{caption}{body}</div>'
