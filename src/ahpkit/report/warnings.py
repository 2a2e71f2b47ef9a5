"""Warnings about results that could mislead. No warning names a respondent."""

from collections.abc import Iterator, Sequence

import numpy as np

from ahpkit.formatting import format_count, format_list
from ahpkit.group.aggregators.robust.aggregator import PAIR_BIAS_THRESHOLD
from ahpkit.group.diagnostics.screening import FLAG_LABELS, REVIEW_WEIGHT_THRESHOLD
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.pair_indexing import count_pairs, get_pair_endpoints
from ahpkit.matrix.scales import format_ratio
from ahpkit.messages import Message
from ahpkit.report.judgment_kinds import generate_kind_warnings, split_by_kind
from ahpkit.report.scale import detect_scale
lazy from ahpkit.analysis.decision.reversals import Reversal
lazy from ahpkit.analysis.results import Analysis, ComparisonResult

CR_TERM = "consistency ratio, CR,"
_MAX_LISTED_COMPARISONS = 3
MODEL_DATA_CODES = frozenset(
    {
        "constraint_failed",
        "blanks_excluded",
        "blanks_replaced",
        "columns_unused",
        "curve_constant",
        "units_differ",
        "vikor_compromise_set",
        "costs_counted_as_benefits",
        "leaves_shared",
        "formula_unrecognized",
        "equal_merit_weights_assumed",
    }
)

type Results = Sequence[ComparisonResult]


def generate_warnings(analysis: Analysis) -> Iterator[Message]:
    """Yield the warnings about an analysis, the most important first."""
    results = analysis.comparisons
    yield from analysis.notes[:1]
    yield from _check_model_data(analysis)
    yield from generate_kind_warnings(analysis)
    matrix_results = split_by_kind(results)[0]
    yield from _check_individual_consistency(matrix_results)
    yield from _check_group_consistency(matrix_results)
    if analysis.decision is not None and analysis.decision.reversals:
        reversal = describe_reversal(analysis.decision.reversals[0])
        yield Message("rank_reversal", t"The order depends on which alternatives take part. {reversal}")
    yield from _check_agreement(results)
    for check in _check_cr_filter, _check_pair_bias, _check_convergence, _check_subgroups:
        for result in results:
            for warning in check(result):
                yield Message(warning.code, t"{result.name}: {warning}") if len(results) > 1 else warning
    yield from _check_screening(results)
    if has_dropped_judgments(analysis):
        text = "Some judgments were ambiguous as recorded, and were left out. The notes on reading list them."
        yield Message("ambiguous_judgments_dropped", text)
    yield from _check_scale(results)
    yield from _check_missing_pairs(matrix_results)
    yield from analysis.notes[1:]


def describe_reversal(reversal: Reversal) -> str:
    return f"Without {reversal.removed}, {reversal.now_ahead} would pass {reversal.was_ahead}."


def has_dropped_judgments(analysis: Analysis) -> bool:
    """Return whether the reader dropped a judgment, such as one that its reciprocal cell contradicts."""
    source = analysis.study.source
    return source is not None and any(note.code == "judgments_left_out" for note in source.notes)


def _format_scope(subset: Results, results: Results) -> str:
    """Return " for " and the names in `subset`, or "" if `results` has only one comparison."""
    names = format_list([result.name for result in subset], _MAX_LISTED_COMPARISONS)
    return f" for {names}" if len(results) > 1 else ""


def _check_model_data(analysis: Analysis) -> Iterator[Message]:
    for owner in analysis.decision, analysis.study.source:
        if owner is not None:
            yield from (note for note in owner.notes if note.code in MODEL_DATA_CODES)


def _check_individual_consistency(results: Results) -> Iterator[Message]:
    inconsistent = [
        result for result in results if len(result.respondent_indices) == 1 and result.cr > CR_THRESHOLD
    ]
    if not inconsistent:
        return
    worst = max(inconsistent, key=lambda result: result.cr)
    verb = "is" if len(inconsistent) == 1 else "reaches"
    text = (
        t"The judgments{_format_scope(inconsistent, results)} contradict each other more than is usually accepted: "
        t"their {CR_TERM} {verb} {worst.cr:.3f}, against a limit of {CR_THRESHOLD:g}."
    )
    if worst.suspects and not (judgment := worst.suspects[0]).tied:
        text += t" Look again at {judgment.a} against {judgment.b}{_format_scope([worst], inconsistent)}."
    yield Message("inconsistent_matrix", text)


def _check_group_consistency(results: Results) -> Iterator[Message]:
    groups = [result for result in results if len(result.respondent_indices) > 1 and len(result.items) > 2]
    cr = np.concatenate([np.empty(0), *(result.individuals.cr for result in groups)])
    matrix_count = int(np.count_nonzero(cr >= 0))
    if inconsistent_count := int(np.count_nonzero(cr > CR_THRESHOLD)):
        subject = "respondents" if len(groups) == 1 else "matrices"
        text = (
            t"{inconsistent_count:,} of {matrix_count:,} {subject} were less consistent than is usually "
            t"accepted ({CR_TERM} above {CR_THRESHOLD:g})."
        )
        if count := sum(map(_count_downweighted, groups)):
            text += t" For {count:,} of them, some or all judgments were given clearly less weight."
        yield Message("inconsistent_respondents", text)
    elif inconsistent := [result for result in groups if result.cr > CR_THRESHOLD]:
        max_cr = max(result.cr for result in inconsistent)
        yield Message(
            "inconsistent_aggregated_matrix",
            t"Taken together, the judgments{_format_scope(inconsistent, results)} contradict each other more than "
            t"is usually accepted ({CR_TERM} {max_cr:.2f}, against a limit of {CR_THRESHOLD:g}).",
        )


def _count_downweighted(result: ComparisonResult) -> int:
    """Count the respondents above `CR_THRESHOLD` whom the robust fit downweighted, wholly or in one judgment."""
    if (screening := result.screening) is None or result.group is None or result.group.robust is None:
        return 0
    is_downweighted = screening.reliability_weights < REVIEW_WEIGHT_THRESHOLD
    is_downweighted |= screening.downweighted_count > 0
    return int(np.count_nonzero(is_downweighted & (result.individuals.cr > CR_THRESHOLD)))


def _check_agreement(results: Results) -> Iterator[Message]:
    clustered = {
        result: result.factions for result in results if result.factions and result.factions.has_clusters
    }
    if clusterings := list(clustered.values()):
        text = t"Respondents fall into clusters"
        if len(clusterings) == 1:
            text += t" of {format_list(map('{:,}'.format, clusterings[0].sizes))}"
        scope = _format_scope(list(clustered), results)
        text += t" with different priorities{scope}, which the average hides."
        if any(clusters.is_mirrored for clusters in clusterings):
            text += t" Two clusters mirror each other, so check that one did not read the scale backwards."
        yield Message("respondent_clusters", text)
    unclustered = (result for result in results if result not in clustered)
    if divided := [result for result in unclustered if result.consensus and result.consensus.is_low]:
        scope = _format_scope(divided, results)
        text = t"Respondents disagree widely{scope}, so the average describes few of them."
        yield Message("low_consensus", text)


def _check_cr_filter(result: ComparisonResult) -> Iterator[Message]:
    if result.cr_filter and len(result.cr_filter.excluded_indices):
        yield Message("respondents_excluded_by_cr", result.cr_filter.caption)


def _check_pair_bias(result: ComparisonResult) -> Iterator[Message]:
    if result.group and (fit := result.group.robust) and (fit.faulty > PAIR_BIAS_THRESHOLD).any():
        pair = fit.faulty.argmax()
        a, b = (result.items[indices[pair]] for indices in get_pair_endpoints(len(result.items)))
        text = t"The judgments on {a} against {b} contradict the rest, and were downweighted. Check that question."
        yield Message("most_biased_pair", text)
    elif result.screening and result.screening.flagged_pairs:
        yield result.screening.flagged_pairs[0].message


def _check_convergence(result: ComparisonResult) -> Iterator[Message]:
    if any(fit is not None and not fit.converged for fit in (result.group, result.dpm)):
        text = "The fit did not converge, so the weights are less firm than they look."
        yield Message("fit_not_converged", text)
    elif result.dpm is not None and result.dpm.penalised:
        text = "Some judgments lie at the end of the scale, so the model cannot say how large the gaps are."
        yield Message("fit_penalized", text)


def _check_subgroups(result: ComparisonResult) -> Iterator[Message]:
    if result.subgroups and result.subgroups.is_significant.any():
        yield result.subgroups.findings[0]


def _check_screening(results: Results) -> Iterator[Message]:
    flagged, reviewed, labels = set[int](), set[int](), list[str]()
    for result in results:
        if (screening := result.screening) is not None:
            flagged.update(result.respondent_indices[screening.flagged].tolist())
            reviewed.update(result.respondent_indices[screening.needs_review].tolist())
            labels += [FLAG_LABELS[flag] for flag, count in screening.counts.items() if count]
    flag_reason = f"as {format_list(dict.fromkeys(labels), len(FLAG_LABELS), conjunction='or')}"
    weight_reason, downweighted_count = "for being given less weight", len(reviewed - flagged)
    text = t"The judgments of {format_count(len(reviewed), 'respondent')} stand out"
    if flagged and downweighted_count:
        text += t": {len(flagged):,} {flag_reason}, and {downweighted_count:,} {weight_reason}."
    else:
        text += t" {flag_reason if flagged else weight_reason}."
    if flagged or downweighted_count:
        yield Message("respondents_flagged", text)


def _check_scale(results: Results) -> Iterator[Message]:
    scale = detect_scale([result.panel for result in results])
    if scale.out_of_range_count:
        advice = "Check for a typing error."
        if scale.is_extended:
            advice = "The usual limit on CR was set for that scale."
        yield Message(
            "judgments_out_of_range",
            t"{format_count(scale.out_of_range_count, 'judgment is', 'judgments are')} past the end of the 1 to 9 scale, "
            t"the furthest at {format_ratio(scale.max_ratio)} to 1. {advice}",
        )


def _check_missing_pairs(results: Results) -> Iterator[Message]:
    incomplete = [result for result in results if np.isnan(result.matrix).any()]
    if incomplete and len(results) > 1:
        scope = _format_scope(incomplete, results)
        yield Message("incomplete_comparisons", t"Some pairs have no usable judgment{scope}.")
    elif incomplete:
        missing_count = int(np.isnan(results[0].matrix).sum()) // 2
        pair_count = count_pairs(len(results[0].items))
        yield Message(
            "incomplete_matrix",
            t"{missing_count:,} of the {pair_count:,} pairs {'has' if missing_count == 1 else 'have'} no usable "
            t"judgment, so the weights rest on the others.",
        )
