"""The table of ranks under the reported method and its alternatives."""

from collections.abc import Mapping

import numpy as np

from ahpkit.formatting import format_list
from ahpkit.report.tables.spec import Column, Table
lazy from ahpkit.analysis.method_ranks import MethodRanks
lazy from ahpkit.analysis.results import Analysis


def collect_method_ranks(analysis: Analysis) -> dict[str, MethodRanks]:
    """Return the decision's ranks or, without a decision, each comparison's, by name."""
    if (decision := analysis.decision) is not None:
        candidates = {decision.goal: decision.method_ranks}
    else:
        candidates = {result.name: result.method_ranks for result in analysis.comparisons}
    return {name: ranks for name, ranks in candidates.items() if ranks is not None}


def build_method_ranks_table(ranks_by_name: Mapping[str, MethodRanks], item_heading: str = "Item") -> Table:
    """Return a row for each item and a column for each method. Several sets of items get a column of names."""
    parts = list(ranks_by_name.values())
    columns = [Column("item", item_heading, [item for part in parts for item in part.items])]
    if len(parts) > 1:
        names = [name for name, part in ranks_by_name.items() for _ in part.items]
        columns.insert(0, Column("comparison", "Comparison", names))
    methods = dict.fromkeys(method for part in parts for method in part.methods)
    for method in methods:
        ranks = [
            part.ranks[part.methods.index(method)]
            if method in part.methods
            else np.full(len(part.items), np.nan)
            for part in parts
        ]
        columns.append(Column(method.key, method.heading, np.concatenate(ranks), "integer"))
    descriptions = [method.description for method in methods][1:]
    note = f"Each column changes one choice. In order: {format_list(descriptions, len(descriptions))}."
    if any(method.key in ("robust", "judgments", "priorities") for method in methods):
        note += " Priority methods and the CR filter are applied with AIJ."
    if len(parts) == 1 and len(parts[0].items) < parts[0].item_count:
        note += f" Of {parts[0].item_count:,}, only the leaders are listed."
    return Table("Ranks by method", "Ranks under other methods", columns, note)
