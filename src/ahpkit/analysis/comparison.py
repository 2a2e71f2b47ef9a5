"""The analysis of one comparison, for any number of respondents."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.analysis.judgment_kinds import iter_kind_notes
from ahpkit.analysis.options import Settings
from ahpkit.analysis.results import ComparisonResult
from ahpkit.errors import AhpError
from ahpkit.group.aggregate import GroupPriorities, aggregate_pool
from ahpkit.group.aggregators.base import AggregatorOptions
from ahpkit.group.aggregators.dpm import resolve_auto_options
from ahpkit.group.aggregators.registry import CLASSICAL_AGGREGATION, DEFAULT_AGGREGATION
from ahpkit.group.pooling import Pool, compute_pools
from ahpkit.matrix.fuzzy_methods import DEFAULT_FUZZY_METHOD
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.messages import Message, Option
from ahpkit.study.study import Comparison, Study
lazy from ahpkit.group.diagnostics.clusters import find_respondent_clusters
lazy from ahpkit.group.diagnostics.consensus import compute_consensus
lazy from ahpkit.group.diagnostics.cr_filter import filter_by_cr
lazy from ahpkit.group.diagnostics.screening import screen_respondents
lazy from ahpkit.group.diagnostics.subgroups import compare_subgroups


def analyze_comparison(
    comparison: Comparison, pool: Pool, study: Study, settings: Settings, by: str | None
) -> ComparisonResult:
    """Aggregate `comparison`, and run the diagnostics if it has several respondents. `by` is an attribute."""
    panel, respondents = comparison.panel, comparison.respondent_indices
    is_group = panel.respondent_count > 1
    weights = None if study.respondent_weights is None else study.respondent_weights[respondents]
    items, compute_intervals = comparison.items, settings.intervals and is_group
    options = replace(
        settings.aggregator_options, items=items, compute_intervals=compute_intervals, kind=panel.kind
    )
    # Extent analysis is for reproducing papers, which take the geometric mean of the judgments.
    is_classical = not is_group or options.uses_extent_analysis
    aggregation = settings.aggregate or (CLASSICAL_AGGREGATION if is_classical else DEFAULT_AGGREGATION)
    group = full_sample = aggregate_pool(aggregation, pool, options, settings.seed)
    if not is_group:
        _require_within_max_cr(group.cr, settings.max_cr)
        return _build_result(comparison.name, group, respondents, _iter_individual_notes(group, pool, by))

    def aggregate_rows(rows: Ints, row_options: AggregatorOptions) -> GroupPriorities:
        subset = panel.take(rows), items, None if weights is None else weights[rows]
        [subset_pool] = compute_pools([subset], row_options, settings.random_index)
        if pool.study_fit is not None:
            subset_pool = subset_pool._replace(study_fit=pool.study_fit._replace(rows=rows))
        return aggregate_pool(aggregation, subset_pool, row_options, settings.seed)

    def aggregate_retained(rows: Ints) -> GroupPriorities:
        return full_sample if len(rows) == panel.respondent_count else aggregate_rows(rows, options)

    retained_rows: Ints = np.arange(panel.respondent_count)
    cr_filter = subgroups = None
    if settings.max_cr is not None:
        cr_filter = filter_by_cr(full_sample.individuals.cr, settings.max_cr, aggregate_retained)
        retained_rows, group = cr_filter.retained_indices, cr_filter.group
    respondents = respondents[retained_rows]
    retained_weights = None if weights is None else weights[retained_rows]

    def aggregate_segment(rows: Ints, row_options: AggregatorOptions = options) -> GroupPriorities:
        return aggregate_rows(retained_rows[rows], resolve_auto_options(row_options, group.dpm))

    if by is not None:
        column = study.attributes[by]
        labels = [column[index] for index in respondents.tolist()]
        subgroups = compare_subgroups(labels, aggregate_segment, items, column=by)
    screened, screened_options = group, options
    if options.uses_extent_analysis:  # The diagnostics need log weights, so they use Buckley's.
        screened_options = replace(options, fuzzy_method=DEFAULT_FUZZY_METHOD)
        screened = aggregate_rows(retained_rows, screened_options)
    screening = screen_respondents(group.panel, screened)
    consensus = compute_consensus(
        group.panel,
        screened.individuals.weights,
        rescale=settings.rescale,
        respondent_weights=retained_weights,
    )
    return replace(
        _build_result(comparison.name, group, respondents, _iter_group_notes(group, retained_weights)),
        group=group,
        screening=screening,
        consensus=consensus,
        factions=find_respondent_clusters(
            screened, screening, lambda rows: aggregate_segment(rows, screened_options), seed=settings.seed
        ),
        subgroups=subgroups,
        cr_filter=cr_filter,
    )


def _build_result(
    name: str, group: GroupPriorities, respondents: Ints, notes: Iterator[Message]
) -> ComparisonResult:
    return ComparisonResult(
        name,
        group.items,
        group.weights,
        group.panel,
        respondents,
        group.pooled,
        group.dpm,
        group,
        (*notes, *iter_kind_notes(group)),
        fuzzy=group.fuzzy,
    )


def _require_within_max_cr(cr: float, max_cr: float | None) -> None:
    if max_cr is not None and cr > max_cr:
        raise AhpError(
            t"{Option('max_cr', max_cr)} would leave out the only matrix, whose CR is {cr:.3f}. "
            t"Drop the option, or see which judgments to revise with `ahpkit repair`."
        )


def _iter_individual_notes(group: GroupPriorities, pool: Pool, by: str | None) -> Iterator[Message]:
    yield from group.pooled.notes
    pair_count = count_pairs(len(group.items)) - pool.missing_pair_count
    if len(group.panel.value) > pair_count and group.panel.kind != "best-worst":
        yield Message("repeated_pairs", "Some pairs were answered more than once; each answer counts.")
    yield from group.notes
    if by is not None:
        yield Message("single_respondent_subgroups", "One person answered, so there are no subgroups.")


def _iter_group_notes(group: GroupPriorities, respondent_weights: Floats | None) -> Iterator[Message]:
    yield from group.notes
    if group.panel.kind != "best-worst":
        yield from _iter_missing_pair_notes(group)
    if respondent_weights is not None and (count := np.count_nonzero(respondent_weights == 0)):
        total = group.panel.respondent_count
        text = (
            t"The respondent weight is 0 for {count:,} of {total:,}. That leaves them out of the priorities, "
            t"but not out of the individual CR figures or the screening."
        )
        yield Message("zero_respondent_weights", text)


def _iter_missing_pair_notes(group: GroupPriorities) -> Iterator[Message]:
    individuals, total = group.individuals, group.panel.respondent_count
    is_disconnected = np.isnan(individuals.cr)
    consequence = "no weights of their own."
    if not group.aggregator.requires_individual_weights:
        consequence += " Their answers still count for the group."
    if count := np.count_nonzero(is_disconnected):
        text = t"The answers of {count:,} of {total:,} do not link all items, so they have {consequence}"
        yield Message("disconnected_respondents", text)
    if count := np.count_nonzero(np.isnan(individuals.weights[:, 0]) & ~is_disconnected):
        text = t"The {group.method} method needs every pair, so {count:,} of {total:,} have {consequence}"
        yield Message("method_requires_all_pairs", text)
    if count := np.count_nonzero(~is_disconnected & (individuals.answered < count_pairs(len(group.items)))):
        text = t"Missing pairs make the CR of {count:,} of {total:,} optimistic."
        yield Message("incomplete_respondents", text)
    if group.pooled.optimistic:
        text = t"Some pairs have no usable answer from anybody, so the group's CR is optimistic."
        yield Message("missing_pooled_pairs", text)
