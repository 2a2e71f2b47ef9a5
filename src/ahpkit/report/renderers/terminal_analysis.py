"""An Analysis on the terminal."""

import math
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from ahpkit._typing import Floats
from ahpkit.formatting import argsort_descending, format_count, format_list
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.random_index import describe_random_index
from ahpkit.matrix.scales import format_ratio
from ahpkit.messages import Message, Option
from ahpkit.report.anonymity import get_comparison_labels
from ahpkit.report.judgment_kinds import describe_gogus_boucher, describe_input_consistency
from ahpkit.report.renderers.terminal import print_blocks, render_table
from ahpkit.report.renderers.terminal_method_ranks import print_method_ranks
from ahpkit.report.tables.spec import Column, Table, build_matrix_columns
from ahpkit.report.tables.weights import build_weights_table, get_classical_heading
from ahpkit.study.labels import format_respondents
lazy from ahpkit.analysis.results import Analysis, ComparisonResult
lazy from ahpkit.group.diagnostics.subgroups import Subgroups
lazy from ahpkit.group.dpm import DpmFit
lazy from ahpkit.report.renderers.terminal_decision import print_decision
lazy from ahpkit.report.summary import describe_result, find_ties
lazy from ahpkit.report.tables.best_worst import build_vectors_table
lazy from ahpkit.report.tables.fuzzy import build_fuzzy_decision_table, build_fuzzy_weights_table
lazy from ahpkit.report.tables.groups import build_differences_table
lazy from ahpkit.report.tables.respondents import build_respondents_table

_BAR_WIDTH = 24
_LARGEST_WEIGHT_COUNT = 3
_MAX_ALIGNED_RESPONDENTS = 500
_MAX_FUZZIFIED_ROWS = 20
_MAX_ROUNDED_JUDGMENTS = 20
_MAX_SUBGROUP_PAIRS = 3


def print_headline(analysis: Analysis) -> None:
    """Print what ranks first, and how certain that is."""
    headline, certainty = describe_result(analysis)
    print_blocks(headline, style="bold")
    print_blocks(*filter(None, [certainty]), "")


def print_analysis(analysis: Analysis, *, list_respondents: bool = False) -> None:
    """Print the decision, then each comparison."""
    if analysis.decision is not None:
        print_decision(analysis.decision)
        if analysis.fuzzy_decision is not None:
            _print_titled_table(
                build_fuzzy_decision_table(analysis.decision, analysis.fuzzy_decision).truncate(
                    _MAX_FUZZIFIED_ROWS
                )
            )
    respondent_labels = format_respondents(analysis.study.respondents)
    comparison_labels = get_comparison_labels(analysis.study)
    for result in analysis.comparisons:
        print_blocks("")
        print_blocks(_format_title(result), style="bold")
        if label := comparison_labels.get(result.name):
            note = t"Reports call this {label!r}, unless {Option('show_ids')} is given."
            print_blocks(Message("comparison_anonymized", note), style="dim")
        _print_weights(result)
        if result.fuzzy is not None:
            _print_titled_table(build_fuzzy_weights_table(result.fuzzy).sort_by_weight())
        if result.best_worst is not None:
            _print_titled_table(
                build_vectors_table(result.best_worst, is_group=result.group is not None).sort_by_weight()
            )
        print_blocks("", *_describe_consistency(result, list_indices=analysis.decision is None))
        print_blocks(*_describe_group(result), *result.notes)
        if analysis.decision is None:
            print_method_ranks(result.method_ranks)
        if result.dpm:
            print_blocks(*_describe_dpm(result, result.dpm, respondent_labels))
        for partition in (result.factions, result.subgroups):
            if partition and len(partition.groups):
                _print_partition(result, partition.caption, partition.names, partition.weights)
        if result.subgroups and 0 < len(result.subgroups.pairs) <= _MAX_SUBGROUP_PAIRS:
            _print_differences(result, result.subgroups)
        if list_respondents:
            _print_respondents(result, respondent_labels)
    if analysis.notes:
        print_blocks("", *analysis.notes)


def _format_title(result: ComparisonResult) -> str:
    title = f"{result.name}: weights by {result.method_description}"
    if result.group is None:
        return title
    nonzero_count = np.count_nonzero(result.group.respondent_weights)
    total_count = len(result.respondent_indices)
    subset = f"{nonzero_count:,} of " if nonzero_count < total_count else ""
    return f"{title}, from {subset}{format_count(total_count, 'respondent')}"


def _print_weights(result: ComparisonResult) -> None:
    classical = None if result.is_classical else result.pooled.weights
    table = build_weights_table(
        result.items,
        result.weights,
        result.intervals,
        classical,
        classical_heading=get_classical_heading(result),
    )
    bar_character = "█" if (sys.stdout.encoding or "").lower().startswith("utf") else "#"
    bars = [bar_character * round(weight / result.weights.max() * _BAR_WIDTH) for weight in result.weights]
    print_blocks(render_table(table.append(Column("bar", "", bars)).sort_by_weight()))


def _print_titled_table(table: Table) -> None:
    print_blocks("", f"{table.title}. {table.note}".rstrip(), render_table(table))


def _describe_consistency(result: ComparisonResult, *, list_indices: bool) -> Iterator[str]:
    pooled = result.pooled
    random_index = describe_random_index(len(result.items), pooled.random_index)
    if not result.is_classical:
        method = result.estimate.options.priority_method.description
        article = "the " if result.panel.kind == "crisp" else ""
        aggregation = (
            "aggregation of individual judgments by their geometric mean, then " if result.group else ""
        )
        yield f"{get_classical_heading(result)}: {aggregation}{article}{method}."
    if result.best_worst is not None:
        yield from describe_input_consistency(result)
        return
    if result.panel.kind == "fuzzy" and result.fuzzy is not None and len(result.items) > 2:
        yield f"Saaty's CR is that of the middle values. {describe_gogus_boucher(result.fuzzy)}".rstrip()
    if len(result.items) < 3:
        if not result.group:
            yield f"CR 0: {random_index}."
    elif result.group:
        sentence = f"CR of the aggregated matrix {result.cr:.3f}; {random_index}."
        if not np.isnan((individuals := result.individuals).median_cr):
            failing = f"{individuals.share_failing:.0%} above {CR_THRESHOLD}"
            sentence = f"Median individual CR {individuals.median_cr:.3f}, with {failing}. {sentence}"
        yield sentence
    else:
        relation = "above" if result.cr > CR_THRESHOLD else "within"
        yield f"CR {result.cr:.3f}, {relation} the usual limit of {CR_THRESHOLD}; {random_index}."
        if list_indices:
            yield (
                f"λmax {pooled.lambda_max:.3f}, CI {pooled.ci:.3f}, GCI {pooled.gci:.3f}, "
                f"Koczkodaj's index {pooled.koczkodaj:.3f}."
            )
        if cycles := [" > ".join([*triad, triad[0]]) for triad in pooled.circular_triads]:
            yield f"Circular: {format_list(cycles, separator='; ', conjunction='')}."
        if result.suspects:
            yield "Judgments to look at again (`ahpkit repair` finds the fewest changes that suffice):"
            for judgment in result.suspects:
                yield f"  {judgment.a} against {judgment.b}: {judgment.reason}"


def _describe_group(result: ComparisonResult) -> Iterator[str]:
    if result.cr_filter:
        yield result.cr_filter.caption
    if result.group and (ties := [f"({format_list(items, conjunction='')})" for items in find_ties(result)]):
        yield f"Too close to rank: {format_list(ties, separator='; ', conjunction='')}."
    if result.consensus:
        yield result.consensus.caption
    if result.screening and result.screening.summary:
        yield Message("screening_heading", t"Screening ({Option('people')} gives each respondent):")
        yield from (Message("screening_finding", t"  {finding}") for finding in result.screening.summary)
    if result.subgroups and not result.subgroups.groups:
        yield result.subgroups.caption


def _describe_dpm(result: ComparisonResult, fit: DpmFit, respondent_labels: Sequence[str]) -> Iterator[str]:
    yield fit.description
    for judgment in fit.moved[:_MAX_ROUNDED_JUDGMENTS]:
        label = respondent_labels[result.respondent_indices[judgment.respondent]]
        prefix = f"{label}: " if result.group else ""
        change = f"{format_ratio(judgment.value)} read as {format_ratio(judgment.grade)}"
        yield f"  {prefix}{judgment.a} against {judgment.b}: {change}"
    if len(fit.moved) > _MAX_ROUNDED_JUDGMENTS:
        note = t"  {Option('json')} lists all {len(fit.moved):,} moved judgments."
        yield Message("rounded_judgments_omitted", note)


def _print_partition(result: ComparisonResult, caption: str, names: Sequence[str], weights: Floats) -> None:
    """Print the `weights` (names, items) of clusters or subgroups, with the shorter dimension as columns."""
    order = argsort_descending(result.weights)
    items = [result.items[index] for index in order]
    if len(names) > len(items):
        columns = [Column("group", "", names), *build_matrix_columns(items, weights[:, order])]
    else:
        columns = [Column("item", "Item", items), *build_matrix_columns(names, weights.T[order])]
    print_blocks("", caption, render_table(Table("Weights", caption, columns)))


def _print_differences(result: ComparisonResult, subgroups: Subgroups) -> None:
    table = build_differences_table(subgroups)
    rows = np.arange(len(table)).reshape(len(subgroups.pairs), -1)[:, argsort_descending(result.weights)]
    pairs = list(map("{} minus {}".format, table["subgroup"], table["against"], strict=True))
    table = table.replace_column("subgroup", heading="Subgroups", values=pairs).drop("against", "clear")
    formats = {"difference": "+.3f", "interval": "+.3f"}
    print_blocks("", render_table(table.take(rows.ravel()), formats=formats))


def _print_respondents(result: ComparisonResult, labels: Sequence[str]) -> None:
    weights = result.individuals.weights
    largest_indices = np.argsort(-weights, axis=1, kind="stable")[:, :_LARGEST_WEIGHT_COUNT]
    largest_weights = [
        "none of their own"
        if math.isnan(row[0])
        else ", ".join(f"{result.items[index]} {row[index]:.2f}" for index in indices)
        for indices, row in zip(largest_indices.tolist(), weights.tolist(), strict=True)
    ]
    table = build_respondents_table(result, Column("respondent", "Respondent", labels))
    table = table.select("respondent", "cr", "threshold", "revisit").append(
        Column("largest", "Largest weights", largest_weights)
    )
    if result.screening:
        table = table.append(Column("note", "Screening", result.screening.descriptions))
    print_blocks("", render_table(table, max_aligned_rows=_MAX_ALIGNED_RESPONDENTS))
