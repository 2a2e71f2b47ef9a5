"""The state that one call of `read` accumulates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from string.templatelib import Template
from typing import Any

from ahpkit.io.mapping import MappingFile
from ahpkit.io.options import ReadOptions
from ahpkit.io.regions import Region, Role
from ahpkit.io.sources.grid import Grid
from ahpkit.messages import Message


@dataclass
class ReadContext:
    """The inputs that every layout receives, and what has been recorded so far.

    Attributes
    ----------
    mapping : the parsed `options.mapping`
    by : the column that defines subgroups; unlike `options.keep_columns`, a table need not have it
    parents : the comparison names of a model file that is read with the survey
    ahp_os_items : the children of each parent in the order that AHP-OS stores, if the model came from there
    private_id_files : the files whose IDs are personal data, and are replaced by numbers after joining
    single_respondent_files : the files that each hold one respondent's judgments
    titles : the comparison names that were taken from titles; see `Source.titles`
    row_labels : the data row, counted from 1, of each private ID in a table with one row for each respondent
    original_ids : the respondents' IDs before personal ones are replaced by numbers
    grids, regions : the sheets that were loaded, and the regions found on them so far
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    mapping: MappingFile = field(default_factory=MappingFile)
    by: str | None = None
    parents: tuple[str, ...] = ()
    ahp_os_items: dict[str, list[str]] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    private_id_files: set[str] = field(default_factory=set)
    single_respondent_files: set[str] = field(default_factory=set)
    titles: set[str] = field(default_factory=set)
    row_labels: dict[str, str] = field(default_factory=dict)
    original_ids: Sequence[str] = ()
    grids: list[Grid] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)

    def replace_options(self, **options: Any) -> ReadContext:
        """Return a context with other values for `options`, which shares the records of this one."""
        return replace(self, options=replace(self.options, **options))

    def skip_region(
        self, region: Region | None, role: Role, code: str, reason: str, evidence: str = ""
    ) -> None:
        """Leave `region` out with a note. `evidence` may name sheets, so only the region records it."""
        if region:
            region.exclude(role, evidence or reason)
        self.add_note(code, t"Skipped: {reason}.", region.location if region else "")

    def add_note(self, code: str, text: Template | str, location: str = "") -> None:
        """Record something skipped or reinterpreted. `text` must not name a respondent."""
        self.notes.append(Message(code, text, location))
