"""Queries and updates of the `respondents` table: joining, invitations, progress and deletion."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any, NamedTuple

from ahpkit.survey.translation import gettext_noop
from ahpkit.web import limits, studies
from ahpkit.web.errors import RequestError
from ahpkit.web.tokens import derive_token, generate_token

_INVALID_LINK = gettext_noop(
    "This link does not work. Check that it is complete, or ask whoever sent it for a new one."
)

_PROGRESS_QUERY = """
    SELECT number, label, token,
        (SELECT count(value) FROM answers WHERE respondent = r.id),
        (SELECT count(*) FROM answers WHERE respondent = r.id AND value IS NOT first_value),
        finished, excluded, json_array_length(plan)
    FROM respondents r WHERE study = ?
"""


@dataclass(frozen=True)
class StoredRespondent:
    """One respondent. `background` is by question text; `suggestions` is None until a review displays some."""

    id: int
    token: str
    study: studies.StoredStudy
    background: dict[str, str]
    background_sequence_number: int
    suggestions: list[dict[str, Any]] | None
    is_finished: bool


class RespondentProgress(NamedTuple):
    """A row of the respondent list. `label` is None for a respondent who joined by the open link."""

    number: int
    label: str | None
    token: str
    judgment_count: int
    revised_count: int
    is_finished: bool
    is_excluded: bool
    plan_length: int | None


class RespondentCounts(NamedTuple):
    """How many respondents have a token, have responded to a pair, have finished, and have seen a review."""

    total: int
    started: int
    finished: int
    reviewed: int


def format_respondent_id(number: int) -> str:
    """Return the ID used in results and exports, which never contain a personal link's label."""
    return f"r{number}"


def build_survey_url(origin: str, token: str) -> str:
    # Browsers do not send the fragment, so no log can contain the token.
    return f"{origin}/answer#{token}"


def get_respondent(db: Connection, token: str) -> StoredRespondent:
    row = db.execute("SELECT * FROM respondents WHERE token = ?", [token]).fetchone()
    if row is None:
        raise RequestError(401, _INVALID_LINK)
    study, background = studies.get_study(db, row["study"]), json.loads(row["background"])
    suggestions = json.loads(row["review"]) if row["review"] else None
    sequence_number, is_finished = row["background_stamp"], bool(row["finished"])
    return StoredRespondent(row["id"], token, study, background, sequence_number, suggestions, is_finished)


def get_linked_study(db: Connection, link_token: str) -> studies.StoredStudy:
    if study := studies.find_study_by_link(db, link_token):
        return study
    raise RequestError(401, _INVALID_LINK)


def join_study(db: Connection, link_token: str, nonce: str) -> str:
    """Add a respondent by the open link, and return their token. It is idempotent for one `nonce`."""
    study = get_linked_study(db, link_token)
    study.require_open()
    token = derive_token(link_token, f"respondent {nonce}")
    if db.execute("SELECT 1 FROM respondents WHERE token = ?", [token]).fetchone() is None:
        query = "SELECT count(*) FROM respondents WHERE study = ? AND joined > ?"
        if db.execute(query, (study.id, time.time() - 60)).fetchone()[0] >= limits.MAX_JOINS_PER_MINUTE:
            raise RequestError(429, "Many people are starting at once.")
        _insert_respondents(db, study.id, {token: None}, joined=int(time.time()))
    return token


def invite_respondents(db: Connection, study_id: int, labels: Sequence[str]) -> None:
    """Create a personal link for each label that has none."""
    if studies.get_study(db, study_id).survey.is_single_respondent:
        raise RequestError(409, "Only you answer this study. Make another for other people.")
    existing = {row[0] for row in db.execute("SELECT label FROM respondents WHERE study = ?", [study_id])}
    labels_by_token = {generate_token(): label for label in labels if label not in existing}
    _insert_respondents(db, study_id, labels_by_token, joined=0)


def get_single_respondent_token(db: Connection, study_id: int) -> str:
    """Return the token with which the owner answers a single-respondent study."""
    if not studies.get_study(db, study_id).survey.is_single_respondent:
        raise RequestError(404, "This study is for other people to answer. Preview it to see what they see.")
    return db.execute("SELECT token FROM respondents WHERE study = ?", [study_id]).fetchone()[0]


def _insert_respondents(db: Connection, study_id: int, labels: Mapping[str, str | None], joined: int) -> None:
    """Insert a respondent for each token among the keys of `labels`. `joined` is a Unix time."""
    existing_count = db.execute("SELECT count(*) FROM respondents WHERE study = ?", [study_id]).fetchone()[0]
    if existing_count + len(labels) > limits.MAX_RESPONDENTS:
        raise RequestError(403, f"This survey is full: it takes at most {limits.MAX_RESPONDENTS:,} people.")
    # Numbers are never reused, so r7 is the same respondent in every export.
    last_number = db.execute("SELECT last_number FROM studies WHERE id = ?", [study_id]).fetchone()[0]
    db.execute("UPDATE studies SET last_number = ? WHERE id = ?", (last_number + len(labels), study_id))
    query = "INSERT INTO respondents (study, number, token, label, joined) VALUES (?, ?, ?, ?, ?)"
    for number, (token, label) in enumerate(labels.items(), last_number + 1):
        db.execute(query, (study_id, number, token, label, joined))


def list_progress(db: Connection, study_id: int, offset: int, limit: int) -> list[RespondentProgress]:
    rows = db.execute(f"{_PROGRESS_QUERY} ORDER BY number LIMIT ? OFFSET ?", (study_id, limit, offset))
    return [RespondentProgress(*row) for row in rows]


def get_progress(db: Connection, study_id: int, number: int) -> RespondentProgress:
    row = db.execute(f"{_PROGRESS_QUERY} AND number = ?", (study_id, number)).fetchone()
    if row is None:
        raise RequestError(404, "There is no such respondent. They may have been deleted.")
    return RespondentProgress(*row)


def count_respondents(db: Connection, study_id: int) -> RespondentCounts:
    query = """
        SELECT count(*), total(finished OR EXISTS (SELECT 1 FROM answers WHERE respondent = r.id)),
            total(finished), count(review) FROM respondents r WHERE study = ?
    """
    return RespondentCounts(*map(int, db.execute(query, [study_id]).fetchone()))


def set_excluded(db: Connection, study_id: int, number: int, is_excluded: bool) -> None:
    """Exclude a respondent from the results, or include them again. Their responses and link are kept."""
    query = "UPDATE respondents SET excluded = ? WHERE study = ? AND number = ?"
    db.execute(query, (is_excluded, study_id, number))
    studies.increment_revision(db, study_id)


def delete_respondent(db: Connection, study_id: int, number: int) -> None:
    """Delete a respondent with their responses, which invalidates their link."""
    if studies.get_study(db, study_id).survey.is_single_respondent:
        raise RequestError(409, "Only you answer this study. Delete the study instead.")
    db.execute("DELETE FROM respondents WHERE study = ? AND number = ?", (study_id, number))
    studies.increment_revision(db, study_id)
