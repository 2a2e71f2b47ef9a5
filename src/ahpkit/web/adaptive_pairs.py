"""Adaptive questions: a stored plan for each respondent of a survey, and the next pairs when deciding alone."""

import json
import math
from collections.abc import Sequence
from functools import lru_cache
from sqlite3 import Connection
from typing import Any

import numpy as np

from ahpkit.matrix.graph import is_connected
from ahpkit.survey.questionnaire import shuffle_prompts
from ahpkit.web.assignment import PairKey
from ahpkit.web.database import Database
from ahpkit.web.jobs.stored_study import parse_model
from ahpkit.web.respondents import get_respondent
from ahpkit.web.studies import StoredStudy
from ahpkit.web.submissions import StoredJudgment, build_matrix
from ahpkit.web.survey import Survey
lazy from ahpkit.analysis.pair_selection import PairSelector

type _PooledJudgments = list[tuple[int, int, int, float, int]]

_PREFETCHED_PAIR_COUNT = 10
# Pooling reads every judgment of the study, so it is repeated only after the study has grown by this factor.
_POOLING_GROWTH_FACTOR = 1.1


@lru_cache(maxsize=32)
def _get_selector(survey: Survey) -> PairSelector:
    return PairSelector(parse_model(survey))


def plan_pairs(database: Database, study: StoredStudy, seed: str) -> tuple[PairKey, ...]:
    """Select a new respondent's pairs from the judgments that the study has so far."""
    generation = int(math.log(study.revision + 1, _POOLING_GROWTH_FACTOR))
    pooled = _pool_judgments(database, study.id, study.survey, generation)
    pair_count = study.survey.questionnaire.pair_count
    return tuple(_get_selector(study.survey).plan_respondent(pooled, pair_count, seed))


@lru_cache(maxsize=32)
def _pool_judgments(database: Database, study_id: int, survey: Survey, generation: int) -> _PooledJudgments:
    """Return each pair's mean log ratio and count. `survey` and `generation` are only part of the cache key."""
    query = """
        SELECT comparison, a, b, value, count(*) FROM respondents r JOIN answers ON respondent = r.id
        WHERE study = ? AND NOT excluded AND value NOT NULL GROUP BY comparison, a, b, value
    """
    totals: dict[PairKey, tuple[float, int]] = {}
    with database.read() as db:
        for index, a, b, ratio, count in db.execute(query, [study_id]):
            log_sum, total_count = totals.get((index, a, b), (0.0, 0))
            totals[index, a, b] = log_sum + count * math.log(ratio), total_count + count
    return [(*key, log_sum / count, count) for key, (log_sum, count) in totals.items()]


def save_plan(db: Connection, token: str, survey: Survey, plan: Sequence[PairKey]) -> None:
    """Store `plan`, unless the respondent has one, or the study's survey is no longer `survey`."""
    respondent = get_respondent(db, token)
    if respondent.study.survey.fingerprint == survey.fingerprint:
        query = "UPDATE respondents SET plan = ? WHERE id = ? AND plan IS NULL"
        db.execute(query, (json.dumps(plan), respondent.id))


def list_sequential_prompts(survey: Survey, seed: str, judgments: Sequence[StoredJudgment]) -> list[PairKey]:
    """List the pairs of `judgments` and then the next ones to ask, as (comparison, left item, right item)."""
    skipped = [judgment[:3] for judgment in judgments if judgment.ratio is None]
    next_pairs = _get_selector(survey).select_pairs(_drop_skips(judgments), _PREFETCHED_PAIR_COUNT, skipped)
    keys = [*(judgment[:3] for judgment in judgments), *next_pairs]
    return [prompt for index, a, b in keys for prompt in shuffle_prompts(seed, index, [(a, b)])]


def describe_decision(survey: Survey, judgments: Sequence[StoredJudgment]) -> dict[str, Any]:
    """Return whether `judgments` suffice for a result and, if there is one, the winner so far."""
    comparisons = survey.questionnaire.comparisons
    matrices = (build_matrix(len(prompt.items), index, judgments) for index, prompt in enumerate(comparisons))
    decision: dict[str, Any] = {"connected": all(is_connected(~np.isnan(matrix)) for matrix in matrices)}
    if estimate := _get_selector(survey).estimate_winner(_drop_skips(judgments)):
        decision |= {
            "winner": estimate.winner,
            "probability": estimate.probability,
            "settled": estimate.is_settled,
        }
    return decision


def _drop_skips(judgments: Sequence[StoredJudgment]) -> list[tuple[int, int, int, float]]:
    return [(index, a, b, ratio) for index, a, b, ratio in judgments if ratio is not None]
