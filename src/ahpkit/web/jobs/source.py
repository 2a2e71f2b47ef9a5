"""What jobs need of a stored study or an upload."""

from typing import Protocol

from ahpkit.analysis.options import Settings
from ahpkit.analysis.results import Analysis
from ahpkit.formatting import sanitize_names
from ahpkit.study.study import Study

_MAX_STEM_LENGTH = 50


class AnalysisSource(Protocol):
    """A picklable reference to judgments, with the owner's controls. A worker computes and caches its results."""

    @property
    def show_ids(self) -> bool: ...

    @property
    def settings(self) -> Settings: ...

    def get_study(self) -> Study:
        """Return the study with every respondent, excluded or not."""

    def get_excluded_ids(self) -> tuple[str, ...]:
        """Return the IDs in the study that the owner has excluded."""

    def get_analysis(self) -> Analysis: ...


def build_file_stem(title: str) -> str:
    """Return the start of each download's name.

    >>> build_file_stem("A better park: 2027?"), build_file_stem("***")
    ('A-better-park-2027', 'study')
    """
    return sanitize_names([title], length=_MAX_STEM_LENGTH, joiner="-")[0] or "study"
