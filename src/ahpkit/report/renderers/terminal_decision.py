"""A Decision on the terminal."""

from collections import Counter

import numpy as np

from ahpkit.formatting import format_list, format_probability
from ahpkit.messages import Message, Option
from ahpkit.report.renderers.terminal import NumberFormat, print_blocks, render_table
from ahpkit.report.renderers.terminal_method_ranks import print_method_ranks
from ahpkit.report.tables.decisions import build_break_even_table, build_criteria_table, build_scores_table
from ahpkit.report.tables.groups import build_subgroup_decisions_table
from ahpkit.report.tables.model_data import build_classes_table
from ahpkit.report.tables.spec import Column
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.decision.subnetworks import SubnetworkDecision
lazy from ahpkit.report.subnetworks import build_merits_table

_MAX_ALTERNATIVES = 20
_MAX_ALTERNATIVES_PER_SUBGROUP = 5
_MAX_BREAK_EVENS = 5
_MIN_DISPLAYED_CR = 5e-4  # A smaller CR rounds to 0.000.
_TOLERANCE = 1e-12


def print_decision(decision: Decision) -> None:
    """Print the ranking, the global weights and the sensitivity of the winner."""
    print_blocks("", f"Decision: {decision.goal}", style="bold")
    prefix = "Hierarchy found from the comparisons' names;" if decision.inferred else "By"
    print_blocks(f"{prefix} {decision.method_description}.")
    if decision.alternatives:
        print_blocks(*filter(None, [decision.scoring_method.score_description]))
        _print_scores(decision)
    if isinstance(decision, SubnetworkDecision):
        table = build_merits_table(decision).truncate(_MAX_ALTERNATIVES)
        print_blocks("", render_table(table), table.note)
    if decision.criteria:
        _print_criteria(decision)
    if decision.model.classes:
        print_blocks("", render_table(build_classes_table(decision)))
    if decision.subgroups:
        _print_subgroups(decision)
    if len(decision.break_evens) > 1 and len(decision.winners) <= 1:
        table = build_break_even_table(decision).truncate(_MAX_BREAK_EVENS)
        headings = {"criterion": "Weight of", "weight": "Now", "winner": "Then first"}
        print_blocks("", render_table(table, headings=headings, formats={"weight": ".3f", "at": ".3f"}))
    sentences = [
        decision.smallest_change,
        _describe_reversals(decision),
        _describe_individual_winners(decision),
        _describe_consistency(decision),
        decision.uncertainty,
        *decision.notes,
    ]
    print_blocks("", *filter(None, sentences))
    print_method_ranks(decision.method_ranks)


def _print_scores(decision: Decision) -> None:
    keys = "rank", "alternative", "score", "low", "high", "chance of first"
    table = build_scores_table(decision).select(*keys)
    is_rated = bool(decision.leaves) and len(decision.model.ratings) == len(decision.leaves)
    has_value_functions = not {"none", "min-max"}.isdisjoint(decision.scalings.values())
    if (is_rated or has_value_functions) and decision.scoring_method.scores_are_shares:
        table = table.append(Column("total", "Share of ideal", decision.totals[decision.ranking], "decimal"))
    digits = max(4, len(str(len(table))) + 2)
    formats: dict[str, NumberFormat] = {
        "score": f".{digits}f",
        "interval": f".{digits - 1}f",
        "chance of first": lambda probability: format_probability(probability).replace("%", " %"),
    }
    print_blocks("", render_table(table.truncate(_MAX_ALTERNATIVES), formats=formats))
    if (omitted_count := len(table) - _MAX_ALTERNATIVES) > 0:
        note = t"... and {omitted_count:,} more; {Option('json')} lists them all."
        print_blocks(Message("alternatives_omitted", note))


def _indent_criteria(decision: Decision) -> list[str]:
    return ["  " * (depth - 1) + name for name, depth in zip(decision.criteria, decision.depths, strict=True)]


def _print_criteria(decision: Decision) -> None:
    table = build_criteria_table(decision).replace_column("criterion", values=_indent_criteria(decision))
    if "low" in table and (table["high"] - table["low"]).max() <= _TOLERANCE:
        table = table.drop("low", "high")
    if decision.model.is_network:
        table = table.select("parent", "criterion", "local", "global", "low", "high")
        headings = {"criterion": "Node", "local": "In cluster", "global": "Limit"}
    else:
        table = table.drop("parent")
        headings = {}
    formats = {"local": ".4f", "global": ".4f", "interval": ".3f"}
    print_blocks("", render_table(table, headings=headings, formats=formats))


def _print_subgroups(decision: Decision) -> None:
    labels = [f"{subgroup.name} ({subgroup.size:,})" for subgroup in decision.subgroups]
    table = build_subgroup_decisions_table(decision, labels).drop("people")
    rows = np.arange(len(table)).reshape(len(labels), -1)
    if decision.alternatives:
        scores = decision.scoring_method.orient_scores(table["value"][rows])
        rankings = np.argsort(-scores, axis=1, kind="stable")
        rows = np.take_along_axis(rows, rankings[:, :_MAX_ALTERNATIVES_PER_SUBGROUP], axis=1)
    else:
        table = table.replace_column("item", values=_indent_criteria(decision) * len(labels))
        table = table.replace_column("value", heading="Global weight")
    if np.isnan(table["low"]).all():
        table = table.drop("low", "high")
    first_row_labels = [label if row == 0 else "" for label in labels for row in range(rows.shape[1])]
    table = table.take(rows.ravel()).replace_column("subgroup", values=first_row_labels)
    print_blocks("", render_table(table, formats={"value": ".4f", "interval": ".3f"}, missing=""))
    for subgroup in decision.subgroups:
        if subgroup.imputed_comparisons:
            comparisons = format_list(subgroup.imputed_comparisons, 4, quote=True)
            print_blocks(f"For {subgroup.name}, the whole group's weights stand in for {comparisons}.")


def _describe_reversals(decision: Decision) -> str:
    if not decision.has_sensitivity or len(decision.alternatives) < 3:
        return ""
    if not decision.reversals:
        return "No rank reversal: the leaders keep their order when any one alternative is removed."
    first, *others = decision.reversals
    sentence = f"Rank reversal: without {first.removed}, {first.now_ahead} would pass {first.was_ahead}."
    return f"{sentence} Removing some others changes the order too." if others else sentence


def _describe_individual_winners(decision: Decision) -> str:
    individuals = decision.individuals if 1 < len(decision.alternatives) <= _MAX_ALTERNATIVES else None
    if individuals is None or len(individuals.respondent_indices) < 2:
        return ""
    scores = decision.scoring_method.orient_scores(individuals.scores)
    is_winner = np.isclose(scores, scores.max(axis=1, keepdims=True), rtol=_TOLERANCE, atol=0)
    wins = Counter(decision.alternatives[row.argmax()] if row.sum() == 1 else "a tie" for row in is_winner)
    counts = ", ".join(f"{name} {count:,}" for name, count in wins.most_common())
    sentence = f"First by each respondent's own judgments: {counts}."
    if imputed_count := np.count_nonzero(individuals.borrowed):
        sentence += f" For {imputed_count:,} of them the group's weights fill in what they left out."
    return sentence


def _describe_consistency(decision: Decision) -> str:
    if decision.worst_cr is None:
        return ""
    name, max_cr = decision.worst_cr
    subject = "Overall CR"
    if decision.has_aggregated_matrices:
        subject += " of the aggregated matrices, which understate the individual inconsistency:"
    detail = f"; the highest is {max_cr:.3f}, for {name}" if max_cr > _MIN_DISPLAYED_CR else ""
    return f"{subject} {decision.cr:.3f}{detail}."
