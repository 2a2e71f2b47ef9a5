"""Building the Study of one comparison from matrices given in Python."""

import re
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from ahpkit.matrix.panel import Panel, validate_panel
from ahpkit.study.study import DEFAULT_COMPARISON, Comparison, Study

_NUMERIC_TEXT = re.compile(r"\s*(\d[\d./]*)?\s*")


def is_matrix_input(source: Any) -> bool:
    """Return whether `source` holds matrices, as opposed to files or tables that have to be read."""
    while isinstance(source, list | tuple) and source:
        source = source[0]
        if (
            source is None
            or isinstance(source, Number)
            or (isinstance(source, str) and _NUMERIC_TEXT.fullmatch(source))
        ):
            return True
    return isinstance(source, np.ndarray | Mapping | Panel) or hasattr(type(source), "to_panel")


def build_study_from_judgments(data: Any, items: Sequence[str] | None = None) -> Study:
    """Return the study of one matrix, or of a stack with a matrix for each respondent."""
    panel, names = validate_panel(data, items)
    respondents = tuple(map(str, range(1, panel.respondent_count + 1)))
    return Study((Comparison.from_panel(DEFAULT_COMPARISON, names, panel),), respondents)
