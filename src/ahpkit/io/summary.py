"""A short description of what was read, in which a misreading is easy to notice."""

import numpy as np

from ahpkit.formatting import format_count
from ahpkit.io.cells.ratios import format_judgment
from ahpkit.study.labels import format_respondents
from ahpkit.study.study import Study

_SAMPLE_JUDGMENTS = 1000


def describe_study(study: Study, *, show_id: bool = True) -> list[str]:
    """Return lines with the layout, the counts and an example judgment. See also ``study.source.notes``."""
    counts = [
        format_count(len(study.respondents), "respondent"),
        format_count(len(study.comparisons), "comparison"),
        format_count(len({item for comparison in study.comparisons for item in comparison.items}), "item"),
        format_count(study.judgment_count, "judgment"),
    ]
    layout = f"Read as {study.source.layout}" if study.source else "Read"
    lines = [f"{layout}: {', '.join(counts)}." if study.comparisons else f"{layout}."]
    if example := _format_example(study, show_id):
        lines.append(f"For example, {example}.")
    if study.attributes:
        lines.append(f"Background: {', '.join(study.attributes)}.")
    return lines


def _format_example(study: Study, show_id: bool) -> str | None:
    """Format the first judgment that is not a tie, since a tie does not show the direction."""
    non_empty = [comparison for comparison in study.comparisons if len(comparison.panel.value)]
    if not non_empty:
        return None
    comparison = max(non_empty, key=lambda candidate: (candidate.panel.value[:_SAMPLE_JUDGMENTS] != 1).any())
    panel, items = comparison.panel, comparison.items
    index = int(np.argmax(panel.value[:_SAMPLE_JUDGMENTS] != 1))
    first, second = items[panel.row_index[index]], items[panel.column_index[index]]
    text = format_judgment(first, second, float(panel.value[index]))
    prefixes = []
    if show_id and len(study.respondents) > 1:
        respondent = comparison.respondent_indices[panel.respondent_index[index]]
        prefixes.append(format_respondents(study.respondents)[respondent])
    if len(study.comparisons) > 1:
        prefixes.append(f"in {comparison.name}")
    return f"{' '.join(prefixes)}: {text}" if prefixes else text
