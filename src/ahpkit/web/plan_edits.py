"""Keeping each respondent's own pairs, in the shortened and adaptive designs, through an edit of the survey."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from sqlite3 import Connection

from ahpkit.survey.design import MIN_PAIRS_PER_ITEM
from ahpkit.survey.questionnaire import Questionnaire


def reset_plans(db: Connection, study_id: int) -> None:
    db.execute("UPDATE respondents SET plan = NULL WHERE study = ?", [study_id])


def move_plans(
    db: Connection,
    study_id: int,
    old: Questionnaire,
    new: Questionnaire,
    comparison_indices: Mapping[int, int],
    item_indices: Mapping[tuple[int, int], int],
) -> None:
    """Give each respondent who has started a plan of their old pairs, and of pairs that connect the new items.

    A new selection would hide their judgments from them and ask other pairs. `comparison_indices` maps old
    indices to new ones, and `item_indices` maps (old comparison, old item) to the new item index.
    """
    query = """
        SELECT id, token, plan FROM respondents r WHERE study = :study AND (plan NOT NULL OR :is_shortened)
        AND EXISTS (SELECT 1 FROM answers WHERE respondent = r.id)
    """
    rows = db.execute(query, {"study": study_id, "is_shortened": old.short}).fetchall()
    reset_plans(db, study_id)
    retained_counts = Counter(index for index, _ in item_indices)
    # Removing an item can disconnect the old pairs, so its comparison is connected again as a whole.
    connected_items = {
        (comparison_indices[index], item)
        for (index, _), item in item_indices.items()
        if retained_counts[index] == len(old.comparisons[index].items)
    }
    balanced = new if new.short else replace(new, design="shortened", per_item=MIN_PAIRS_PER_ITEM)
    for row_id, token, plan in rows:
        pairs = {
            (comparison_indices[index], *sorted((item_indices[index, a], item_indices[index, b])))
            for index, a, b in (json.loads(plan) if plan else _list_pairs(old, token))
            if (index, a) in item_indices and (index, b) in item_indices
        }
        pairs.update(
            (index, a, b)
            for index, a, b in _list_pairs(balanced, token)
            if not {(index, a), (index, b)} <= connected_items
        )
        db.execute("UPDATE respondents SET plan = ? WHERE id = ?", (json.dumps(sorted(pairs)), row_id))


def _list_pairs(questionnaire: Questionnaire, seed: str) -> list[tuple[int, int, int]]:
    indices = range(len(questionnaire.comparisons))
    return [
        (index, *pair) for index in indices for pair in questionnaire.select_respondent_pairs(seed, index)
    ]
