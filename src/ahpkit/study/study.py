"""A Study: comparisons, respondents and judgments, independent of the input format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
lazy import pandas as pd

from ahpkit._typing import Floats, Ints
from ahpkit.errors import build_choice_error
from ahpkit.frozen import Frozen
from ahpkit.matrix.panel import Panel
from ahpkit.messages import Message

if TYPE_CHECKING:
    from ahpkit.study.model import Model

DEFAULT_COMPARISON = "criteria"


@dataclass(frozen=True, eq=False)
class Comparison(Frozen):
    """One set of items compared in pairs.

    Attributes
    ----------
    name : what the items were compared for; in a hierarchy, their parent
    respondent_indices : ascending indices into ``Study.respondents``, one for each respondent of `panel`
    """

    name: str
    items: tuple[str, ...]
    panel: Panel
    respondent_indices: Ints

    @classmethod
    def from_panel(cls, name: str, items: Sequence[str], panel: Panel) -> Comparison:
        """Build a comparison from a panel over all of a study's respondents, keeping those with judgments."""
        indices = np.flatnonzero(np.diff(panel.offsets))
        if len(indices) < panel.respondent_count:
            panel = panel.take(indices)
        return cls(name, tuple(items), panel, indices)


@dataclass(frozen=True)
class InputFile:
    """A file that a study was read from.

    `personal` marks a single respondent's file, whose name may identify them; `indirect` marks a file that
    another file refers to.
    """

    path: Path
    sha256: str
    personal: bool = False
    indirect: bool = False
    resolved_path: Path | None = None  # Absolute, resolved when read; None for a stream.


@dataclass(frozen=True)
class Source:
    """How a study was read.

    Attributes
    ----------
    layout : a description of the layout, such as "one row for each respondent, signed numbers"
    options : the read options that were provided, by keyword, for reproducing the study
    titles : the names of comparisons that are only a title, corner label or sheet name, and so may name a respondent
    derived_from : the input files of the study that this one was computed from
    """

    layout: str
    files: tuple[InputFile, ...] = ()
    notes: tuple[Message, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)
    titles: frozenset[str] = frozenset()
    derived_from: tuple[InputFile, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Study(Frozen):
    """Comparisons, their respondents and, for a whole decision, the model that connects them.

    Attributes
    ----------
    respondents : distinct IDs
    attributes : background responses by column name, one for each respondent; "" where missing
    respondent_weights : ndarray (respondents,), or None for equal weights
    """

    comparisons: tuple[Comparison, ...]
    respondents: Sequence[str]
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    respondent_weights: Floats | None = None
    model: "Model | None" = None  # noqa: UP037  Quoted, because inspect.signature evaluates annotations.
    source: Source | None = None

    def __post_init__(self) -> None:
        if self.model is not None:
            object.__setattr__(self, "model", self.model.with_input_files(self.input_files))
        super().__post_init__()

    @property
    def input_files(self) -> tuple[InputFile, ...]:
        """The files that this study, or one that it derives from, was read from. No writer overwrites them."""
        files = (*self.source.files, *self.source.derived_from) if self.source else ()
        return tuple(dict.fromkeys((*files, *(self.model.input_files if self.model else ()))))

    def __getitem__(self, name: str) -> Comparison:
        for comparison in self.comparisons:
            if comparison.name == name:
                return comparison
        raise build_choice_error("comparison", name, [comparison.name for comparison in self.comparisons])

    @property
    def judgment_count(self) -> int:
        """The number of judgments in all comparisons."""
        return sum(len(comparison.panel.value) for comparison in self.comparisons)

    def to_frame(self) -> pd.DataFrame:
        """Return the long table: respondent, comparison, a, b, value, then the attributes."""

        def take_labels(names: Sequence[str], indices: Ints) -> np.ndarray:
            return np.array(names, dtype=object)[indices]

        tables = []
        for comparison in self.comparisons:
            panel = comparison.panel
            indices = comparison.respondent_indices[panel.respondent_index]
            columns = {
                "respondent": take_labels(self.respondents, indices),
                "comparison": comparison.name,
                "a": take_labels(comparison.items, panel.row_index),
                "b": take_labels(comparison.items, panel.column_index),
                "value": panel.value,
            }
            for name, values in self.attributes.items():
                columns[f"{name} (attribute)" if name in columns else name] = take_labels(values, indices)
            tables.append(pd.DataFrame(columns))
        if not tables:
            return pd.DataFrame(columns=["respondent", "comparison", "a", "b", "value"])
        return pd.concat(tables, ignore_index=True)

    def __repr__(self) -> str:
        lines = [f"Study: respondents {len(self.respondents):,}, judgments {self.judgment_count:,}"]
        lines += [f"  {comparison.name}: {', '.join(comparison.items)}" for comparison in self.comparisons]
        return "\n".join(lines)
