"""The state of a respondent's review: which cards they have resolved, and whether it has ended."""

import json
from sqlite3 import Connection
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ahpkit.web import limits
from ahpkit.web.submissions import ItemIndex, get_active_respondent

MAX_REVIEW_CARDS = 2  # More would pressure the respondent.


class ReviewedCycle(BaseModel, frozen=True):
    """The items of a card's judgments."""

    model_config = ConfigDict(extra="forbid")

    comparison_index: ItemIndex = Field(alias="comparison")
    cycle: Annotated[tuple[ItemIndex, ...], Field(min_length=3, max_length=limits.MAX_PAIRS)]


class ReviewRequest(BaseModel):
    """A request for the next card. `resolved` is the card that the page displayed last."""

    model_config = ConfigDict(extra="forbid")

    resolved: ReviewedCycle | None = None


def list_card_pairs(card: ReviewedCycle, card_index: int) -> list[dict[str, int]]:
    """Return the stored form of `card`: its pairs, which an edit of the study can renumber."""
    return [
        {"card": card_index, "comparison": card.comparison_index, "a": min(pair), "b": max(pair)}
        for pair in zip(card.cycle, (*card.cycle[1:], card.cycle[0]), strict=True)
    ]


def add_card(reviewed_pairs: list[dict[str, int]], card: ReviewedCycle | None) -> list[dict[str, int]]:
    """Return `reviewed_pairs` with those of `card`, unless the request is a repeated one."""
    if card is None or count_cards(reviewed_pairs) >= MAX_REVIEW_CARDS:
        return reviewed_pairs
    if list_card_pairs(card, count_cards(reviewed_pairs) - 1)[0] in reviewed_pairs:
        return reviewed_pairs
    return reviewed_pairs + list_card_pairs(card, count_cards(reviewed_pairs))


def count_cards(reviewed_pairs: list[dict[str, int]]) -> int:
    return len({pair.get("card") for pair in reviewed_pairs})


def save_review(db: Connection, token: str, reviewed_pairs: list[dict[str, int]]) -> None:
    """Store the pairs of the resolved cards. From the first call on, a changed judgment is a revision."""
    respondent = get_active_respondent(db, token)
    db.execute("UPDATE respondents SET review = ? WHERE id = ?", (json.dumps(reviewed_pairs), respondent.id))


def close_review(db: Connection, token: str) -> None:
    respondent = get_active_respondent(db, token)
    db.execute("UPDATE respondents SET review_closed = finished WHERE id = ?", [respondent.id])
