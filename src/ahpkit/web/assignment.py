"""The pairs that one respondent is asked, under each design."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

from ahpkit.survey.design import Pair
from ahpkit.survey.questionnaire import shuffle_prompts
from ahpkit.web.respondents import StoredRespondent
from ahpkit.web.survey import Survey

type PairKey = tuple[int, int, int]  # A comparison's index and two item indices.


class Extremes(NamedTuple):
    """A respondent's best and worst item in one comparison. Each is None until it is picked."""

    best: int | None = None
    worst: int | None = None
    sequence_number: int = 0

    def list_pairs(self, item_count: int) -> list[Pair]:
        """List the 2n - 3 pairs as (preferred item, other item), or none if a pick is missing."""
        best, worst = self.best, self.worst
        if best is None or worst is None:
            return []
        others = [item for item in range(item_count) if item not in (best, worst)]
        return [(best, worst), *((best, item) for item in others), *((item, worst) for item in others)]

    def allows(self, a: int, b: int, ratio: float | None) -> bool:
        """Whether `a` over `b` is one of the pairs, and `ratio`, if any, agrees with the picks."""
        if self.best is None or self.worst is None:
            return False
        if a == self.best or b == self.worst:
            return ratio is None or ratio >= 1
        return (b == self.best or a == self.worst) and (ratio is None or ratio <= 1)


@dataclass(frozen=True)
class Assignment:
    """What determines one respondent's pairs: their `seed`, their `plan`, or their `extremes`.

    The adaptive design stores a plan when the respondent starts, and the shortened design after an edit.
    """

    survey: Survey
    seed: str
    plan: tuple[PairKey, ...] = ()
    extremes: Mapping[int, Extremes] = frozendict()

    @classmethod
    def load(cls, db: Connection, respondent: StoredRespondent) -> Assignment:
        survey = respondent.study.survey
        if needs_plan(survey) or survey.questionnaire.short:
            [text] = db.execute("SELECT plan FROM respondents WHERE id = ?", [respondent.id]).fetchone()
            return cls(survey, respondent.token, tuple(map(tuple, json.loads(text or "[]"))))
        if survey.questionnaire.design == "best-worst":
            query = "SELECT comparison, best, worst, stamp FROM extremes WHERE respondent = ?"
            extremes = {row[0]: Extremes(*row[1:]) for row in db.execute(query, [respondent.id])}
            return cls(survey, respondent.token, extremes=extremes)
        return cls(survey, respondent.token)

    def allows(self, index: int, a: int, b: int, ratio: float | None = None) -> bool:
        """Whether the pair a < b of comparison `index` is asked, and may have this `ratio`."""
        questionnaire = self.survey.questionnaire
        if index >= len(questionnaire.comparisons) or not a < b < len(questionnaire.comparisons[index].items):
            return False
        if questionnaire.design == "best-worst":
            return self.extremes.get(index, Extremes()).allows(a, b, ratio)
        if self.plan or needs_plan(self.survey):
            return (index, a, b) in self.plan
        return not questionnaire.short or (a, b) in questionnaire.select_respondent_pairs(self.seed, index)

    def list_prompts(self) -> list[PairKey]:
        """List the (comparison, left item, right item) that must be answered or skipped, in their order."""
        questionnaire = self.survey.questionnaire
        if questionnaire.design == "best-worst":
            return [
                (index, *pair)
                for index, extremes in sorted(self.extremes.items())
                for pair in extremes.list_pairs(len(questionnaire.comparisons[index].items))
            ]
        if self.plan or questionnaire.design == "adaptive":
            return [
                prompt
                for index in range(len(questionnaire.comparisons))
                for prompt in shuffle_prompts(
                    self.seed, index, [key[1:] for key in self.plan if key[0] == index]
                )
            ]
        return questionnaire.list_respondent_prompts(self.seed)

    def has_response_to_all(self, responded_pairs: set[PairKey]) -> bool:
        """Whether each question was answered or skipped. `responded_pairs` have a < b."""
        questionnaire = self.survey.questionnaire
        if questionnaire.design == "best-worst" and len(self.extremes) < len(questionnaire.comparisons):
            return False
        return all((index, min(pair), max(pair)) in responded_pairs for index, *pair in self.list_prompts())


def needs_plan(survey: Survey) -> bool:
    """Whether each respondent's pairs are selected when they start, from the others' judgments."""
    return survey.questionnaire.design == "adaptive" and not survey.is_single_respondent


def is_sequential(survey: Survey) -> bool:
    """Whether the next pairs are selected after each judgment, until the owner stops."""
    return survey.questionnaire.design == "adaptive" and survey.is_single_respondent
