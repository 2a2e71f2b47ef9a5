"""The entry point that reads input and analyzes it in one call."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from ahpkit.analysis.options import Settings
from ahpkit.analysis.pipeline import analyze_study
from ahpkit.analysis.results import Analysis
from ahpkit.errors import AhpError, require_choice
from ahpkit.io.options import ReadOptions
from ahpkit.study.from_judgments import build_study_from_judgments, is_matrix_input
from ahpkit.study.study import Study
lazy from ahpkit.io.reader import read

_ANALYSIS_KEYWORDS = tuple(field.name for field in fields(Settings))
_READ_KEYWORDS = tuple(field.name for field in fields(ReadOptions))


def analyze(source: Any, *more_sources: Any, items: Sequence[str] | None = None, **options: Any) -> Analysis:
    """Compute priorities and diagnostics and, for a whole model, the decision.

    Parameters
    ----------
    source, *more_sources
        A Study; whatever `read` takes: paths or a DataFrame; or whatever `priorities` takes: a matrix,
        {(a, b): ratio}, or a stack of them, one for each respondent.
    items
        Names for the rows of an unlabelled matrix.
    **options
        The fields of `Settings`, such as ``aggregate`` and ``by``; and, for a file or a DataFrame, the
        options of `read`, such as ``negative``.

    Examples
    --------
    >>> import pandas as pd
    >>> judgments = pd.DataFrame({"a": ["Cost", "Time"], "b": ["Time", "Risk"], "value": [3, 2]})
    >>> analyze(judgments).comparisons[0].weights.round(3).tolist()
    [0.667, 0.222, 0.111]
    """
    if items is not None or is_matrix_input(source):
        if more_sources:
            raise AhpError(
                "Give several respondents' matrices as one list or stack, and the options by keyword."
            )
        source = build_study_from_judgments(source, items)
    is_study = isinstance(source, Study)
    valid_keywords = _ANALYSIS_KEYWORDS if is_study else _ANALYSIS_KEYWORDS + _READ_KEYWORDS
    for keyword in options:
        require_choice("option", keyword, valid_keywords)
    if is_study and more_sources:
        raise AhpError("Give one Study. To join several files, pass them to ahpkit.read together.")
    settings = Settings(**{key: options.pop(key) for key in _ANALYSIS_KEYWORDS if key in options})
    study = source if is_study else read(source, *more_sources, by=settings.by, **options)
    return analyze_study(study, settings)
