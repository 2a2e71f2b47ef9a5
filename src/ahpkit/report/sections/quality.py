"""The Data quality section: consistency, screening, and the reader's notes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ahpkit.formatting import format_count
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.scales import format_ratio
from ahpkit.messages import Message, Option
from ahpkit.report.document import Block, Bullets, Collapsible, collapse_table
from ahpkit.report.judgment_kinds import (
    INPUT_CR_INTRODUCTION,
    describe_gogus_boucher,
    describe_input_consistency,
    split_by_kind,
)
from ahpkit.report.sections.context import MAX_PRINTED_RESPONDENTS, ReportContext
from ahpkit.report.tables.journal import build_repaired_matrix_table
from ahpkit.report.tables.respondents import build_excluded_table, build_respondents_table, build_review_table
from ahpkit.report.tables.spec import Table, format_text
from ahpkit.report.tables.weights import build_consistency_table
lazy from ahpkit.analysis.results import ComparisonResult
lazy from ahpkit.report.tables.best_worst import build_input_cr_table

_MAX_EXPANDED_ROWS = 12
_MAX_LISTED_NOTES = 100
_INTRODUCTION = (
    "Judgments can contradict each other: A over B and B over C, yet C over A. The consistency ratio (CR) measures "
    f"that. It is 0 for judgments that agree perfectly and about 1 for random ones; up to {CR_THRESHOLD:g} is usually accepted."
)
_LABELS_NOTE = "Serial IDs are kept; other respondents are numbered in the order of the input."


def build_quality_section(context: ReportContext) -> Iterator[Block]:
    (results, best_worst_results), decision = (
        split_by_kind(context.analysis.comparisons),
        context.analysis.decision,
    )
    if any(len(result.items) > 2 for result in results):
        yield _INTRODUCTION
    if decision is not None and decision.worst_cr and len(results) > 1:
        name, max_cr = decision.worst_cr
        has_groups = any(len(result.respondent_indices) > 1 for result in results)
        caveat = (
            " from the aggregated matrices, which understate the individual inconsistency"
            if has_groups
            else ""
        )
        yield f"The whole model has CR {decision.cr:.3f}{caveat}. The highest, {max_cr:.3f}, is for {name}."
    if results:
        yield _collapse_if_long(build_consistency_table(results, context.analysis.settings.random_index))
    if best_worst_results:
        yield INPUT_CR_INTRODUCTION
        yield _collapse_if_long(build_input_cr_table(best_worst_results))
    yield from context.build_per_comparison(
        _build_comparison_blocks, is_important=lambda result: result.cr > CR_THRESHOLD
    )
    yield from _build_source_notes(context)


def _collapse_if_long(table: Table) -> Block:
    return (
        table
        if len(table) <= _MAX_EXPANDED_ROWS
        else Collapsible(f"{table.title} of each comparison", [table])
    )


def _build_comparison_blocks(context: ReportContext, result: ComparisonResult) -> Iterator[Block]:
    def collapse_respondents(title: str, table: Table) -> Collapsible:
        table = context.qualify_table(table, result)
        return collapse_table(title, table, max_printed_rows=MAX_PRINTED_RESPONDENTS)

    screening, cr_filter, labels = result.screening, result.cr_filter, context.respondent_labels
    if findings := [*_describe_consistency(result), *(screening.summary if screening else ()), *result.notes]:
        yield Bullets(list(dict.fromkeys(findings)))
    if result.group is None:
        yield from context.build_charts(result, "matrix", "answers")
        if result.repair is not None:
            table = context.qualify_table(build_repaired_matrix_table(result.repair), result)
            yield collapse_table("The repaired matrix, with its weights", table)
        return
    yield from context.build_charts(result, "cr")
    if cr_filter is not None:
        yield cr_filter.caption
        yield from context.build_charts(result, "filter")
        respondent_indices = context.analysis.study[result.name].respondent_indices
        if table := build_excluded_table(cr_filter, respondent_indices, labels):
            yield collapse_respondents("Who was left out", table)
    if screening is not None and (table := build_review_table(result, screening, labels)):
        table = table if context.show_ids else replace(table, note=_LABELS_NOTE)
        yield collapse_respondents(f"{format_count(len(table), 'respondent')} to look at", table)
    table = build_respondents_table(result, labels)
    yield collapse_respondents(f"All {format_count(len(table), 'respondent')}", table)
    if charts := context.build_charts(result, "answers"):
        yield Collapsible("The judgments of each pair", charts)


def _describe_consistency(result: ComparisonResult) -> Iterator[str]:
    if result.best_worst is not None:
        yield from describe_input_consistency(result)
        return
    is_fuzzy = result.panel.kind == "fuzzy"
    if is_fuzzy and result.fuzzy is not None and (sentence := describe_gogus_boucher(result.fuzzy)):
        yield sentence
    if (repair := result.repair) is None:
        yield from map(str, result.suspects)
        return
    scope = " of the middle values" if is_fuzzy else ""
    text = t"A proposed repair{scope}, which the weights above do not use: {repair.summary}"
    yield Message("repair_proposed", text)
    for change in repair.changes:
        old, new = format_ratio(change.old), format_ratio(change.new)
        text = t"Change {change.a} against {change.b} from {old} to {new}. {change.reason}"
        yield Message("repair_change", text)
    yield from repair.notes


def _build_source_notes(context: ReportContext) -> Iterator[Block]:
    source = context.analysis.study.source
    if source is None or not source.notes:
        return
    # A location can identify a respondent.
    notes = (note.prefix_location() if context.show_ids else note for note in source.notes)
    counts = Counter(map(format_text, notes))
    entries = [text if count == 1 else f"{text} ({count:,} times)" for text, count in counts.items()]
    if len(entries) > _MAX_LISTED_NOTES:
        omitted = format_count(len(entries) - _MAX_LISTED_NOTES, "more note")
        reference = Message("notes_omitted", t"{omitted}: see the output of {Option('json')}.")
        entries[_MAX_LISTED_NOTES:] = [reference]
    title = f"Skipped or interpreted in reading: {format_count(len(counts), 'note')}"
    yield Collapsible(title, [Bullets(entries)])
