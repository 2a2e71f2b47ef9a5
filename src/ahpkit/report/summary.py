"""The summary of an analysis for non-specialists: what ranks first, how certain that is, and warnings."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.formatting import argsort_descending, format_list, format_percent, format_probability
from ahpkit.group.inference.covariance import MIN_RESPONDENTS_FOR_INTERVALS
from ahpkit.group.inference.intervals import CLEAR_PROBABILITY, find_tied_pairs
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.scales import format_ratio
from ahpkit.messages import Message
from ahpkit.report.anonymity import count_respondents
from ahpkit.report.robust_effects import describe_classical_difference
from ahpkit.report.warnings import CR_TERM, generate_warnings
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.method_ranks import MethodRanks
lazy from ahpkit.analysis.results import Analysis, ComparisonResult

_MAX_WARNINGS, _MAX_LISTED_NAMES = 6, 3
_LIKELY_PROBABILITY = 0.75  # The probability of rank 1 from which a lead is reported as likely.
_MIN_WIDE_LEAD_RATIO = 1.15  # Of the largest weight to the second largest.
_TIE_TOLERANCE = 1e-9
_UNKNOWN_MARGIN = "The margin of error is unknown, so a narrow lead may be chance."


class Summary(NamedTuple):
    """Sentences that name no respondent. `additional_warnings` holds those after the first `_MAX_WARNINGS`."""

    headline: str
    certainty: str
    warnings: tuple[Message, ...]
    additional_warnings: tuple[Message, ...] = ()


def summarise(analysis: Analysis) -> Summary:
    """Summarize an analysis.

    >>> import ahpkit
    >>> study = ahpkit.Model.hierarchy("Trip", ["Cost", "Time"]).study({"Trip": {("Cost", "Time"): 3}})
    >>> summarise(ahpkit.analyze(study)).headline
    'Cost ranks first, with 75.0% of the global weight, ahead of Time (25.0%).'
    """
    headline, certainty = describe_result(analysis)
    warnings = tuple(dict.fromkeys(generate_warnings(analysis)))
    if len(warnings) <= _MAX_WARNINGS + 1:
        return Summary(headline, certainty, warnings)
    overflow, count = warnings[_MAX_WARNINGS:], len(warnings) - _MAX_WARNINGS
    reference = Message("more_warnings", t"{count} more points are in the report, under Data quality.")
    return Summary(headline, certainty, (*warnings[:_MAX_WARNINGS], reference), overflow)


def describe_result(analysis: Analysis) -> tuple[str, str]:
    """Return the summary's headline, and its statement of certainty."""
    decision, results = analysis.decision, analysis.comparisons
    if decision is not None:
        summarize = _summarize_alternatives if decision.alternatives else _summarize_criteria
        headline, certainty = summarize(decision)
        count = count_respondents(analysis.study)
        if (result := get_flat_comparison(analysis)) is not None:
            certainty = describe_certainty(result)
        elif (
            len(decision.alternatives) != 1 and decision.uncertainty and count < MIN_RESPONDENTS_FOR_INTERVALS
        ):
            possessive = "one respondent's" if count == 1 else f"{count} respondents'"
            certainty += f" These are {possessive} judgments, so this does not say what others would answer."
    elif len(results) == 1:
        headline, certainty = describe_ranking(results[0]), describe_certainty(results[0])
    else:
        headline, certainty = _summarize_separate_comparisons(results)
    if difference := describe_classical_difference(results):
        headline = f"{difference} {headline}"
    return headline, certainty


def get_flat_comparison(analysis: Analysis) -> ComparisonResult | None:
    """Return the comparison of a model that has one comparison and no alternatives; otherwise None."""
    decision = analysis.decision
    is_flat = decision is not None and not decision.alternatives and len(decision.model.comparison_specs) == 1
    return analysis.comparisons[0] if is_flat and analysis.comparisons else None


def describe_ranking(result: ComparisonResult) -> str:
    return _format_headline(result.items, result.weights, "weight")


def describe_certainty(result: ComparisonResult) -> str:
    """State how certain the first rank of a comparison is."""
    if len(result.items) == 1:
        return ""
    group = result.group
    sample_size = 1 if group is None else int(np.count_nonzero(group.respondent_weights))
    if group is None or group.outranks is None or group.intervals is None:
        if sample_size > 1:
            return _qualify_by_method(
                f"This is the view of {sample_size:,} respondents. {_UNKNOWN_MARGIN}", result.method_ranks
            )
        return _qualify_by_method(_describe_individual_certainty(result), result.method_ranks)
    leader = int(argsort_descending(result.weights)[0])
    name, interval = result.items[leader], group.intervals[leader]
    lead = _describe_lead(result.items, result.weights, group.outranks[leader], result.method_ranks)
    individual_weights = result.individuals.weights[group.respondent_weights > 0, leader]
    if np.ptp(interval) < _TIE_TOLERANCE and np.ptp(individual_weights) < _TIE_TOLERANCE:
        return f"{lead} All {sample_size:,} respondents give {name} the same weight."
    is_filtered = result.cr_filter is not None and len(result.cr_filter.excluded_indices) > 0
    verb = "count" if is_filtered or sample_size < len(result.respondent_indices) else "answered"
    low, high = map(format_percent, interval)
    return f"{lead} From the {sample_size:,} respondents who {verb}, the 95% confidence interval for the weight of {name} is {low} to {high}."


def find_ties(result: ComparisonResult) -> list[tuple[str, ...]]:
    """Return the group's runs of tied items, and each tied pair that no run contains, by descending weight."""
    if (group := result.group) is None or group.outranks is None:
        return []
    order = argsort_descending(group.weights)
    items, runs = [group.items[index] for index in order], list(map(set, group.ties))
    is_tied = np.triu(find_tied_pairs(group.outranks)[np.ix_(order, order)], 1)
    pairs = [(items[i], items[j]) for i, j in np.argwhere(is_tied)]
    other_pairs = [pair for pair in pairs if not any(run.issuperset(pair) for run in runs)]
    return sorted([*group.ties, *other_pairs], key=lambda tie: items.index(tie[0]))


def _find_leaders(names: Sequence[str], weights: Floats) -> list[str]:
    return list(compress(names, weights >= weights.max() * (1 - _TIE_TOLERANCE)))


def _find_unresolved_items(weights: Floats, probabilities: Floats) -> list[int]:
    """Return the items that the leader does not clearly outweigh, given its `probabilities` of outweighing each."""
    others = argsort_descending(weights)[1:]
    return others[probabilities[others] < CLEAR_PROBABILITY].tolist()


def _quote_if_ambiguous(names: list[str]) -> list[str]:
    """Quote all `names` if one of them could be read as part of the sentence around it."""
    if any(name[:1].islower() or name[:1].isdigit() or "," in name or name.count(" ") > 3 for name in names):
        return [f"“{name}”" for name in names]
    return names


def _format_headline(names: Sequence[str], shares: Floats, quantity: str) -> str:
    if len(names) == 1:
        return f"{names[0]} has nothing to be compared with."
    second = int(argsort_descending(shares)[1])
    *leaders, runner_up = _quote_if_ambiguous([*_find_leaders(names, shares), names[second]])
    first_share, second_share = format_percent(shares.max()), format_percent(shares[second])
    if len(leaders) > 1:
        return f"{format_list(leaders)} share first place, with {first_share} of the {quantity} each."
    relation = "just ahead" if second_share == first_share else "ahead"
    return f"{leaders[0]} ranks first, with {first_share} of the {quantity}, {relation} of {runner_up} ({second_share})."


def _format_score_headline(decision: Decision) -> str:
    names, scores, method = decision.alternatives, decision.scores, decision.scoring_method
    if (method.scores_are_shares and not method.lower_is_better) or len(names) == 1:
        return _format_headline(names, scores, "total score")
    first, second = decision.ranking[:2]
    direction = "; lower is better" if method.lower_is_better else ""
    *leaders, runner_up = _quote_if_ambiguous([*decision.winners, names[second]])
    if len(leaders) > 1:
        return f"{format_list(leaders)} share first place, with a score of {scores[first]:.4g} each."
    return f"{leaders[0]} ranks first, with a score of {scores[first]:.4g}, ahead of {runner_up} ({scores[second]:.4g}){direction}."


def _depends_on_method(ranks: MethodRanks | None) -> bool:
    return ranks is not None and bool(ranks.challengers)


def _qualify_by_method(certainty: str, ranks: MethodRanks | None) -> str:
    """Start `certainty` with the methods under which another item ranks first, if there are any."""
    return f"{ranks.describe_lead()} {certainty}" if ranks is not None and ranks.challengers else certainty


def _describe_lead(
    names: Sequence[str], weights: Floats, probabilities: Floats, ranks: MethodRanks | None
) -> str:
    leader, *others = argsort_descending(weights).tolist()
    if unresolved := _find_unresolved_items(weights, probabilities):
        name_list = format_list([names[index] for index in unresolved], _MAX_LISTED_NAMES, conjunction="or")
        text = f"First place is not settled: {names[leader]} cannot be told apart from {name_list}."
        return _qualify_by_method(text, ranks)
    # The headline names the runner-up, which need not be the item with the lowest probability.
    probability = format_probability(probabilities[others[0]])
    confidence = f"{probability} confidence"
    if (min_probability := format_probability(probabilities[others].min())) != probability:
        confidence += f", and every other item with at least {min_probability}"
    if _depends_on_method(ranks):
        text = f"By the reported method, {names[leader]} outweighs {names[others[0]]} with {confidence}."
        return _qualify_by_method(text, ranks)
    return f"This lead is clear: {names[leader]} outweighs {names[others[0]]} with {confidence}."


def _describe_individual_certainty(result: ComparisonResult) -> str:
    sentences = []
    if len(_find_leaders(result.items, result.weights)) == 1 and not _depends_on_method(result.method_ranks):
        second, first = np.sort(result.weights)[-2:]
        if first >= _MIN_WIDE_LEAD_RATIO * second:
            sentences.append(f"Its weight is {format_ratio(round(first / second, 1))} times the runner-up's.")
        else:
            sentences.append("The lead is narrow.")
    if np.count_nonzero(np.triu(~np.isnan(result.matrix), 1)) < len(result.items):
        sentences.append("No pair can be checked against the others.")
    elif result.best_worst is not None:
        sentences.append(result.best_worst.consistency_description)
    elif result.cr > CR_THRESHOLD:
        sentences.append("The judgments are inconsistent, so treat the order with caution.")
    else:
        limit = f"within the usual limit of {CR_THRESHOLD:g}"
        sentences.append(f"The judgments are consistent: their {CR_TERM} is {result.cr:.3f}, {limit}.")
    sentences.append("This is one set of judgments, so it does not say what other people would answer.")
    return " ".join(sentences)


def _summarize_separate_comparisons(results: Sequence[ComparisonResult]) -> tuple[str, str]:
    leaders, clear_names, unresolved_names, dependent_names = [], list[str](), list[str](), list[str]()
    for result in results:
        names = format_list(_find_leaders(result.items, result.weights), 2)
        leaders.append(f"{names} ({format_percent(result.weights.max())}) for {result.name}")
        if _depends_on_method(result.method_ranks):
            dependent_names.append(result.name)
        elif result.group is not None and result.group.outranks is not None:
            probabilities = result.group.outranks[argsort_descending(result.weights)[0]]
            is_unresolved = bool(_find_unresolved_items(result.weights, probabilities))
            (unresolved_names if is_unresolved else clear_names).append(result.name)
    headline = f"First place goes to {format_list(leaders)}."
    if len(leaders) > _MAX_LISTED_NAMES + 1:
        name_list = format_list(leaders[:_MAX_LISTED_NAMES])
        headline = f"In the first {_MAX_LISTED_NAMES} of {len(leaders)} comparisons, first place goes to {name_list}."
    certainty = f"The {len(results)} comparisons stand apart: the weights within each add up to 100%."
    if clear_names:
        certainty += f" The lead is clear for {format_list(clear_names, _MAX_LISTED_NAMES)}."
    if unresolved_names:
        certainty += f" It is too close to call for {format_list(unresolved_names, _MAX_LISTED_NAMES)}."
    if dependent_names:
        certainty += (
            f" First place depends on the method for {format_list(dependent_names, _MAX_LISTED_NAMES)}."
        )
    has_margins = any(result.intervals is not None for result in results)
    return headline, certainty if has_margins else f"{certainty} {_UNKNOWN_MARGIN}"


def _summarize_alternatives(decision: Decision) -> tuple[str, str]:
    if len(decision.alternatives) == 1:
        is_sole_eligible = bool(decision.model.exclusions)
        return _format_score_headline(
            decision
        ), "It is the only eligible alternative." if is_sole_eligible else ""
    certainty = _UNKNOWN_MARGIN
    if decision.rank_probabilities is not None:
        certainty = _describe_winner_certainty(decision, decision.rank_probabilities[:, 0])
    certainty = _qualify_by_method(certainty, decision.method_ranks)
    # For tied winners, `smallest_change` would repeat the headline.
    if len(decision.winners) == 1 and decision.smallest_change:
        certainty += f" {decision.smallest_change}"
    return _format_score_headline(decision), certainty


def _describe_winner_certainty(decision: Decision, win_probabilities: Floats) -> str:
    names, (winner, runner_up) = decision.alternatives, decision.ranking[:2]
    if round(win_probabilities[winner], 2) < _LIKELY_PROBABILITY:
        conclusion = "First place is not settled"
    elif _depends_on_method(decision.method_ranks):
        conclusion = "By the reported method"
    elif win_probabilities[winner] >= CLEAR_PROBABILITY:
        conclusion = "This lead is clear"
    else:
        conclusion = "This lead is likely, but not certain"
    frequency = f"{format_probability(win_probabilities[winner])} of the simulations"
    # The headline names the runner-up, which need not be the most probable other winner.
    challenger = next(index for index in argsort_descending(win_probabilities) if index != winner)
    if win_probabilities[challenger] >= 0.01:
        indices = dict.fromkeys([runner_up, challenger])
        others = (f"{format_probability(win_probabilities[index])} for {names[index]}" for index in indices)
        frequency += f", against {format_list(others)}"
    return (
        f"{conclusion}: allowing for the uncertainty in the judgments, {names[winner]} ranks first "
        f"in {frequency}."
    )


def _summarize_criteria(decision: Decision) -> tuple[str, str]:
    is_network, names, weights = decision.model.is_network, decision.ranked_items, decision.ranked_values
    if len(_find_leaders(names, weights)) > 1:
        certainty = _qualify_by_method("Nothing in the judgments tells them apart.", decision.method_ranks)
    elif decision.lead_probabilities is None or len(names) == 1:
        certainty = _qualify_by_method(_UNKNOWN_MARGIN, decision.method_ranks)
    else:
        certainty = _describe_lead(names, weights, decision.lead_probabilities, decision.method_ranks)
    top_level = [index for index, parent in enumerate(decision.parents) if parent == decision.goal]
    top_weights = decision.global_weights[top_level]
    if not is_network and len(top_level) > 1 and top_weights.max() > weights.max() + _TIE_TOLERANCE:
        top_names = [decision.criteria[index] for index in top_level]
        leaders = _quote_if_ambiguous(_find_leaders(top_names, top_weights))
        verb = "weighs" if len(leaders) == 1 else "weigh"
        certainty += f" Of the main criteria, {format_list(leaders)} {verb} most ({format_percent(top_weights.max())})."
    return _format_headline(names, weights, "global weight"), certainty
