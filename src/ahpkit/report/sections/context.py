"""What the section builders share: respondent labels, comparison titles and per-comparison grouping."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ahpkit.analysis.results import Analysis, ComparisonResult
from ahpkit.formatting import format_count
from ahpkit.report.charts.registry import build_charts, get_charts
from ahpkit.report.charts.spec import Chart
from ahpkit.report.document import Block, Collapsible, Heading
from ahpkit.report.tables.spec import Column, Table
from ahpkit.study.labels import get_respondent_labels

MAX_PRINTED_RESPONDENTS = 15

_MAX_TOP_LEVEL_COLLAPSIBLES = 8


@dataclass(frozen=True)
class ReportContext:
    """An analysis, and whether its report may identify respondents.

    `subgroup_labels` maps each subgroup name that would identify a respondent to its replacement.
    """

    analysis: Analysis
    show_ids: bool
    subgroup_labels: Mapping[str, str]

    @cached_property
    def respondent_labels(self) -> Column:
        """A label or, with `show_ids`, the ID of each of the study's respondents."""
        ids = self.analysis.study.respondents
        labels = ids if self.show_ids else get_respondent_labels(ids)
        # A workbook sorts numbers correctly, but the conversion must not change a label such as 007.
        if not self.show_ids and all(label.isdecimal() and str(int(label)) == label for label in labels):
            return Column("respondent", "Respondent", np.array(labels, np.int64), "integer")
        return Column("respondent", "Respondent", labels)

    def _get_title_suffix(self, result: ComparisonResult) -> str:
        return f": {result.name}" if len(self.analysis.comparisons) > 1 else ""

    def qualify_table(self, table: Table, result: ComparisonResult) -> Table:
        """Append the comparison's name to the name and title of `table`, if there are several comparisons."""
        suffix = self._get_title_suffix(result)
        return replace(table, name=table.name + suffix, title=table.title + suffix)

    def build_charts(self, result: ComparisonResult, *kinds: str) -> list[Chart]:
        return build_charts(get_charts(result, self._get_title_suffix(result)), *kinds)

    def build_per_comparison(
        self,
        build_blocks: Callable[[ReportContext, ComparisonResult], Iterable[Block]],
        *,
        max_expanded: int = 1,
        is_important: Callable[[ComparisonResult], bool] = lambda _: False,
    ) -> list[Block]:
        """Concatenate the blocks of every comparison.

        With more than `max_expanded` comparisons, each is collapsible. With many, all except the first
        that satisfy `is_important` are nested in one more Collapsible.
        """
        results = self.analysis.comparisons
        groups = {
            result: Collapsible(result.name, blocks)
            for result in results
            if (blocks := list(build_blocks(self, result)))
        }
        if len(results) <= max_expanded:
            expanded: list[Block] = []
            for group in groups.values():
                expanded += [Heading(group.title), *group.blocks] if len(results) > 1 else group.blocks
            return expanded
        if len(groups) <= _MAX_TOP_LEVEL_COLLAPSIBLES:
            return list(groups.values())
        important_results = list(filter(is_important, groups))[:_MAX_TOP_LEVEL_COLLAPSIBLES]
        top_level = [groups.pop(result) for result in important_results]
        count = len(groups)
        title = format_count(count, "other comparison") if top_level else f"All {count} comparisons"
        return [*top_level, Collapsible(title, list(groups.values()), is_printed=False)]
