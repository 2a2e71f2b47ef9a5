"""Feedback on one respondent's judgments, for the review step and for single-respondent studies."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.matrix.best_worst import compute_best_worst_priorities
from ahpkit.matrix.best_worst_judgments import mark_best_worst
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.graph import is_connected
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priorities import priorities
from ahpkit.repairing import repair
from ahpkit.repairing.results import NoRepair
from ahpkit.report.tables.weights import build_weights_table
from ahpkit.study.study import Comparison, Study
from ahpkit.survey.contradictions import Contradiction, find_contradiction
from ahpkit.survey.questionnaire import Questionnaire
from ahpkit.survey.wording import Wording
from ahpkit.web.assignment import Assignment, Extremes
from ahpkit.web.jobs.stored_study import parse_model
from ahpkit.web.jobs.summary import NO_CONSISTENCY_RATIO, WeightChart, build_decision_chart
from ahpkit.web.review import MAX_REVIEW_CARDS, count_cards
from ahpkit.web.submissions import StoredJudgment, build_matrix, to_signed_grade
lazy from ahpkit.api import analyze


class ComparisonFeedback(NamedTuple):
    """One comparison's weights and suggested changes. `chart` is None until the judgments connect all items.

    `conflict` states judgments that contradict each other. A suggestion's keys are sent to the page.
    """

    parent: str
    chart: WeightChart | None = None
    is_inconsistent: bool = False
    conflict: Sequence[str] = ()
    repair_description: str = ""
    suggestions: Sequence[dict[str, Any]] = ()


class _AnsweredComparison(NamedTuple):
    """One respondent's judgments of one comparison. It is hashable, so that its results can be cached."""

    questionnaire: Questionnaire
    comparison_index: int
    judgments: tuple[StoredJudgment, ...]
    extremes: Extremes | None

    @property
    def items(self) -> tuple[str, ...]:
        return self.questionnaire.comparisons[self.comparison_index].items

    def to_matrix(self) -> Floats:
        return build_matrix(len(self.items), self.comparison_index, self.judgments)

    def to_comparison(self) -> Comparison:
        _, a, b, ratios = map(np.array, zip(*self.judgments, strict=True))
        panel = Panel.from_judgments(len(self.items), 1, np.zeros_like(a), a, b, ratios)
        if self.extremes:
            panel = mark_best_worst(panel, np.array([self.extremes.best]), np.array([self.extremes.worst]))
        return Comparison.from_panel(
            self.questionnaire.comparisons[self.comparison_index].name, self.items, panel
        )

    def find_contradiction(self, is_usable: Bools) -> Contradiction | None:
        is_allowed_winner = None
        if self.extremes:
            is_allowed_winner = np.zeros_like(is_usable)
            is_allowed_winner[self.extremes.best] = is_allowed_winner[:, self.extremes.worst] = True
        return find_contradiction(self.to_matrix(), self.questionnaire.grades, is_usable, is_allowed_winner)


def build_review_card(
    assignment: Assignment, judgments: Sequence[StoredJudgment], reviewed_pairs: list[dict[str, int]]
) -> dict[str, Any] | None:
    """Return the clearest contradiction in an inconsistent comparison, among the pairs not yet reviewed."""
    if count_cards(reviewed_pairs) >= MAX_REVIEW_CARDS:
        return None
    contradictions = {}
    for answered in _group_judgments(assignment, judgments):
        if _evaluate_consistency(answered).is_inconsistent:
            is_usable = np.ones((len(answered.items),) * 2, bool)
            for pair in reviewed_pairs:
                if pair["comparison"] == answered.comparison_index and pair["b"] < len(is_usable):
                    is_usable[pair["a"], pair["b"]] = is_usable[pair["b"], pair["a"]] = False
            if contradiction := answered.find_contradiction(is_usable):
                contradictions[answered.comparison_index] = contradiction
    if not contradictions:
        return None
    index = max(contradictions, key=lambda index: contradictions[index].priority)
    cycle, kind, suggested, _ = contradictions[index]
    suggested_grade = to_signed_grade(suggested, assignment.survey.questionnaire)
    return {"comparison": index, "cycle": cycle, "kind": kind, "suggested_lead": suggested_grade}


def build_feedback(
    assignment: Assignment, judgments: Sequence[StoredJudgment]
) -> tuple[WeightChart | None, list[ComparisonFeedback]]:
    """Return the overall ranking, if it is determined, and each comparison's feedback, the current one first."""
    groups = list(_group_judgments(assignment, judgments))
    ranking = None
    is_complete = len(groups) == len(assignment.survey.questionnaire.comparisons)
    if is_complete and all(_evaluate_consistency(answered).chart for answered in groups):
        comparisons = tuple(answered.to_comparison() for answered in groups)
        study = Study(comparisons, ["1"], model=parse_model(assignment.survey))
        ranking = build_decision_chart(analyze(study, intervals=False))
    groups.sort(key=lambda answered: answered.comparison_index != judgments[-1].comparison_index)
    return ranking, [_build_comparison_feedback(answered) for answered in groups]


def _group_judgments(
    assignment: Assignment, judgments: Sequence[StoredJudgment]
) -> Iterator[_AnsweredComparison]:
    ordered = sorted(judgment for judgment in judgments if judgment.ratio is not None)
    for index, group in groupby(ordered, key=lambda judgment: judgment.comparison_index):
        yield _AnsweredComparison(
            assignment.survey.questionnaire, index, tuple(group), assignment.extremes.get(index)
        )


@lru_cache(maxsize=256)
def _evaluate_consistency(answered: _AnsweredComparison) -> ComparisonFeedback:
    parent = answered.questionnaire.comparisons[answered.comparison_index].parent
    matrix, items = answered.to_matrix(), answered.items
    if not is_connected(~np.isnan(matrix)):
        return ComparisonFeedback(parent)
    if answered.extremes:
        best, worst, _ = answered.extremes
        vectors = compute_best_worst_priorities(
            matrix[best], matrix[:, worst], best_index=best, worst_index=worst
        )
        weights, is_inconsistent = vectors.weights, bool(vectors.is_inconsistent)
        caption = vectors.consistency_description
    else:
        result = priorities(matrix, items=items)
        weights, is_inconsistent = result.weights, bool(result.cr > CR_THRESHOLD)
        relation = "above" if is_inconsistent else "within"
        caption = f"Consistency ratio (CR) {result.cr:.3f}, {relation} the usual limit of {CR_THRESHOLD:g}."
        if result.optimistic:
            caption += " Unanswered pairs make it look better than it may be."
    if len(answered.judgments) < len(items):
        caption = NO_CONSISTENCY_RATIO
    chart = WeightChart.from_table(parent, build_weights_table(items, weights), caption)
    return ComparisonFeedback(parent, chart, is_inconsistent)


@lru_cache(maxsize=256)
def _build_comparison_feedback(answered: _AnsweredComparison) -> ComparisonFeedback:
    feedback = _evaluate_consistency(answered)
    if not feedback.is_inconsistent:
        return feedback
    matrix, items, changes = answered.to_matrix(), answered.items, []
    if contradiction := answered.find_contradiction(np.ones(matrix.shape, bool)):
        cycle = contradiction.cycle
        conflict = [_format_judgment(answered, a, b, matrix[a, b]) for a, b in pairwise((*cycle, cycle[0]))]
        feedback = feedback._replace(conflict=conflict)
        changes = [(cycle[0], cycle[-1], contradiction.suggested)]
    if not answered.extremes:  # Exact repair could contradict the best or the worst item.
        try:
            repaired = repair(matrix, scale=answered.questionnaire.scale, items=items)
        except NoRepair:
            return feedback._replace(repair_description="No repair was found on this scale.")
        changes = [(items.index(change.a), items.index(change.b), change.new) for change in repaired.changes]
        subject = "This change" if len(changes) == 1 else f"These {len(changes)} changes together"
        feedback = feedback._replace(repair_description=f"{subject} would give CR {repaired.cr:.3f}.")
    suggestions = [
        {
            "comparison": answered.comparison_index,
            "left": a,
            "right": b,
            "suggested_lead": to_signed_grade(ratio, answered.questionnaire),
            "said": _format_judgment(answered, a, b, matrix[a, b]),
            "suggested": _format_judgment(answered, a, b, ratio),
        }
        for a, b, ratio in changes
    ]
    return feedback._replace(suggestions=suggestions)


def _format_judgment(answered: _AnsweredComparison, a: int, b: int, ratio: float) -> str:
    """Format a judgment for the owner, whose pages are in English."""
    questionnaire = answered.questionnaire
    wording = Wording(questions=questionnaire.wording.questions, grades=questionnaire.wording.grades)
    comparative = questionnaire.comparisons[answered.comparison_index].comparative
    phrases = wording.get_phrases(comparative, questionnaire.scale)
    return phrases.format_judgment(answered.items[a], answered.items[b], float(ratio))
