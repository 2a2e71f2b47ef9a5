"""Sentences on what the robust estimator changed, for the summary and the methods paragraph."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ahpkit.formatting import format_count, format_list, format_percent
from ahpkit.group.aggregators.robust.aggregator import PAIR_BIAS_THRESHOLD
lazy from ahpkit.analysis.results import ComparisonResult
lazy from ahpkit.group.aggregate import GroupPriorities

MAX_UNREPORTED_DIFFERENCE = 0.03
_HALF_WEIGHT = 0.5
_TIE_TOLERANCE = 1e-9


class _DownweightedCounts(NamedTuple):
    """What has less than half weight. `outliers` are judgments by the other respondents, on the other pairs."""

    respondents: int
    pairs: int
    outliers: int
    judgments: int


def _count_downweighted(group: GroupPriorities) -> _DownweightedCounts:
    fit, panel = group.robust, group.panel
    assert fit is not None
    is_included, is_biased = fit.counted > 0, fit.faulty > PAIR_BIAS_THRESHOLD
    if group.panel.kind != "best-worst":
        is_included = group.respondent_weights > 0
    is_inattentive, respondents = is_included & (fit.counted < _HALF_WEIGHT), panel.respondent_index
    is_downweighted = is_included[respondents] & (
        fit.counted[respondents] * fit.answer_weights < _HALF_WEIGHT
    )
    is_outlier = is_downweighted & ~is_inattentive[respondents] & ~is_biased[panel.pair_index]
    return _DownweightedCounts(
        *(int(mask.sum()) for mask in (is_inattentive, is_biased, is_outlier, is_downweighted))
    )


def _get_robust_groups(results: Sequence[ComparisonResult]) -> dict[str, GroupPriorities]:
    return {result.name: result.group for result in results if result.group and result.group.robust}


def _has_other_leader(group: GroupPriorities) -> bool:
    robust, classical = (
        weights >= weights.max() - _TIE_TOLERANCE for weights in (group.weights, group.classical)
    )
    return not (robust & classical).any()


def _describe_reason(group: GroupPriorities) -> str:
    counts, parts = _count_downweighted(group), []
    if counts.respondents:
        parts.append(format_count(counts.respondents, "inattentive respondent"))
    if counts.pairs:
        parts.append(format_count(counts.pairs, "biased question"))
    if counts.outliers:
        parts.append(format_count(counts.outliers, "contradictory judgment"))
    if parts:
        return f"it downweights {format_list(parts)}"
    return "it averages the judgments differently, though none has less than half weight"


def describe_classical_difference(results: Sequence[ComparisonResult]) -> str:
    """Say where the robust and the classical weights differ in their leader or by over 0.03, and why; else ""."""
    groups = _get_robust_groups(results)
    changes = {
        name: (_has_other_leader(group), float(np.abs(group.weights - group.classical).max()))
        for name, group in groups.items()
    }
    names = [
        name
        for name, (is_reordered, gap) in changes.items()
        if is_reordered or gap > MAX_UNREPORTED_DIFFERENCE
    ]
    if not names:
        return ""
    group = groups[name := max(names, key=changes.__getitem__)]
    if _has_other_leader(group):
        classical, robust = (group.items[weights.argmax()] for weights in (group.classical, group.weights))
        difference = f"ranks {classical} first instead of {robust}"
    else:
        index = np.abs(group.weights - group.classical).argmax()
        classical, robust = (format_percent(weights[index]) for weights in (group.classical, group.weights))
        difference = f"gives {group.items[index]} {classical} instead of {robust}"
    scope = f"For {name}, the" if len(results) > 1 else "The"
    others = (
        f" They also differ in {format_count(len(names) - 1, 'other comparison')}." if len(names) > 1 else ""
    )
    return (
        f"{scope} classical aggregation (AIJ) {difference}; the robust estimator differs because "
        f"{_describe_reason(group)}.{others}"
    )


def describe_downweighting(results: Sequence[ComparisonResult]) -> Iterator[str]:
    """Yield the count of downweighted judgments, if the robust estimator was used."""
    if groups := _get_robust_groups(results).values():
        count = sum(_count_downweighted(group).judgments for group in groups)
        total = format_count(sum(len(group.panel.value) for group in groups), "judgment")
        yield f"The robust estimator gave less than half weight to {f'{count:,}' if count else 'none'} of the {total}"
