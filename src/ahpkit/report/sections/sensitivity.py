"""The Sensitivity section: how the ranking depends on the method, the weights and the set of alternatives."""

from collections.abc import Iterator

from ahpkit.report.charts.registry import build_charts, get_charts
from ahpkit.report.document import Block, Bullets, Heading, collapse_table
from ahpkit.report.sensitivity_sliders import build_sliders
from ahpkit.report.tables.decisions import build_break_even_table
from ahpkit.report.tables.method_ranks import build_method_ranks_table, collect_method_ranks
from ahpkit.report.warnings import describe_reversal
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.results import Analysis

_MAX_LISTED_REVERSALS = 5
_MAX_LISTED_COMPARISONS = 10
_MAX_EXPANDED_ROWS = 30


def build_sensitivity_section(analysis: Analysis) -> Iterator[Block]:
    if analysis.decision is not None and analysis.decision.has_sensitivity:
        yield from _build_weight_blocks(analysis.decision)
    yield from _build_method_blocks(analysis)


def _build_weight_blocks(decision: Decision) -> Iterator[Block]:
    if decision.smallest_change:
        yield decision.smallest_change
    if sliders := build_sliders(decision):
        yield sliders
    yield from build_charts(get_charts(decision), "sensitivity")
    if decision.break_evens:
        yield collapse_table("All break-even points", build_break_even_table(decision))
    if decision.reversals:
        yield "The order depends on which alternatives take part:"
        yield Bullets(list(map(describe_reversal, decision.reversals[:_MAX_LISTED_REVERSALS])))
    elif len(decision.alternatives) > 2:
        yield "Removing any one alternative leaves the order of the leaders as it is."


def _build_method_blocks(analysis: Analysis) -> Iterator[Block]:
    if not (ranks_by_name := collect_method_ranks(analysis)):
        return
    yield Heading("Does the winner depend on the method?")
    if analysis.decision is not None or len(analysis.comparisons) == 1:
        yield from filter(None, (ranks.caption for ranks in ranks_by_name.values()))
    else:
        names = sorted(ranks_by_name, key=lambda name: not ranks_by_name[name].challengers)
        yield Bullets([f"{name}: {ranks_by_name[name].caption}" for name in names[:_MAX_LISTED_COMPARISONS]])
    has_alternatives = analysis.decision is not None and analysis.decision.alternatives
    table = build_method_ranks_table(ranks_by_name, "Alternative" if has_alternatives else "Item")
    yield table if len(table) <= _MAX_EXPANDED_ROWS else collapse_table("The ranks as a table", table)
