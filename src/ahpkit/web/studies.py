"""Queries and updates of the `studies` table. Each takes a connection with an open transaction."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from sqlite3 import Connection, Row
from typing import Literal

from ahpkit.survey.translation import gettext_noop
from ahpkit.web.errors import RequestError
from ahpkit.web.plan_edits import reset_plans
from ahpkit.web.survey import Survey
from ahpkit.web.survey_edits import carry_over_responses
from ahpkit.web.tokens import derive_token, generate_token

type StudyState = Literal["draft", "open", "closed"]


class EditConflict(RequestError):
    """The study was saved from another form, and now has `version`."""

    def __init__(self, version: str) -> None:
        super().__init__(
            409, "This study was changed in another tab. Saving again replaces those changes with yours."
        )
        self.version = version


@dataclass(frozen=True)
class StoredStudy:
    """A survey with its state. `revision` increases with each write that can change the results."""

    id: int
    survey: Survey
    state: StudyState
    link_token: str
    revision: int

    @classmethod
    def from_row(cls, row: Row) -> StoredStudy:
        return cls(row["id"], Survey.from_json(row["survey"]), row["state"], row["link"], row["revision"])

    @property
    def version(self) -> str:
        """A hash of the survey, by which an edit detects a concurrent one."""
        return hashlib.sha256(self.survey.to_json().encode()).hexdigest()[:16]

    def require_open(self) -> None:
        if self.state == "closed":
            raise RequestError(423, gettext_noop("This survey is closed."))
        if self.state == "draft":
            raise RequestError(423, gettext_noop("This survey is not open yet."))


def get_study(db: Connection, study_id: int) -> StoredStudy:
    row = db.execute("SELECT * FROM studies WHERE id = ?", [study_id]).fetchone()
    if row is None:
        raise RequestError(404, "There is no such study. It may have been deleted.")
    return StoredStudy.from_row(row)


def find_study_by_link(db: Connection, link_token: str) -> StoredStudy | None:
    """Return the study with this open link. A single-respondent study has none."""
    row = db.execute("SELECT * FROM studies WHERE link = ?", [link_token]).fetchone()
    study = StoredStudy.from_row(row) if row else None
    return study if study and not study.survey.is_single_respondent else None


def list_studies(db: Connection) -> list[StoredStudy]:
    return [StoredStudy.from_row(row) for row in db.execute("SELECT * FROM studies ORDER BY id DESC")]


def create_study(db: Connection, survey: Survey, nonce: str = "") -> int:
    """Store a new study, and return its ID. It is idempotent for one survey and a non-empty `nonce`."""
    key = derive_token(nonce, survey.to_json()) if nonce else None
    if row := db.execute("SELECT id FROM studies WHERE creation_key = ?", [key]).fetchone():
        return row[0]
    query = "INSERT INTO studies (survey, state, link, creation_key) VALUES (?, 'draft', ?, ?)"
    db.execute(query, (survey.to_json(), generate_token(), key))
    study_id = db.execute("SELECT last_insert_rowid()").fetchone()[0]
    if survey.is_single_respondent:
        _add_owner_as_respondent(db, study_id)
    return study_id


def update_survey(
    db: Connection,
    study_id: int,
    survey: Survey,
    version: str = "",
    renames: Mapping[str, str] = frozendict(),
) -> None:
    """Replace a study's survey and keep its responses, unless that would invalidate them or its personal links.

    `version` is that of the study which the owner edited, and `renames` answers each `RenameQuestion`.
    """
    study = get_study(db, study_id)
    stored_survey = study.survey
    if survey == replace(stored_survey, retained_fingerprint=""):
        return  # A repeated submission is no conflict.
    if version not in ("", study.version):
        raise EditConflict(study.version)
    changes = " and ".join(stored_survey.list_incompatible_changes(survey))
    if changes and _has_responses(db, study_id):
        raise RequestError(
            409, f"This study has answers, and changing {changes} would change what they mean."
        )
    if changes:
        reset_plans(db, study_id)
    survey = carry_over_responses(db, study_id, stored_survey, survey, renames)
    if survey.is_single_respondent != stored_survey.is_single_respondent:
        if db.execute("SELECT 1 FROM respondents WHERE study = ? AND label NOT NULL", [study_id]).fetchone():
            raise RequestError(
                409, "This study has personal links, which would stop working if only you answered."
            )
        db.execute("DELETE FROM respondents WHERE study = ?", [study_id])
        set_state(db, study_id, "draft")
        if survey.is_single_respondent:
            _add_owner_as_respondent(db, study_id)
    db.execute("UPDATE studies SET survey = ? WHERE id = ?", (survey.to_json(), study_id))
    increment_revision(db, study_id)


def set_state(db: Connection, study_id: int, state: StudyState) -> None:
    db.execute("UPDATE studies SET state = ? WHERE id = ?", (state, study_id))


def renew_link(db: Connection, study_id: int) -> None:
    """Replace the open link. Respondents who have joined keep their tokens."""
    db.execute("UPDATE studies SET link = ? WHERE id = ?", (generate_token(), study_id))


def increment_revision(db: Connection, study_id: int) -> None:
    """Invalidate the study's cached results."""
    db.execute("UPDATE studies SET revision = revision + 1 WHERE id = ?", [study_id])


def delete_study(db: Connection, study_id: int) -> None:
    db.execute("DELETE FROM studies WHERE id = ?", [study_id])  # Cascades to respondents and responses.


def _has_responses(db: Connection, study_id: int) -> bool:
    query = """
        SELECT 1 FROM respondents r WHERE study = ?
        AND (background != '{}' OR EXISTS (SELECT 1 FROM answers WHERE respondent = r.id)
            OR EXISTS (SELECT 1 FROM extremes WHERE respondent = r.id)) LIMIT 1
    """
    return db.execute(query, [study_id]).fetchone() is not None


def _add_owner_as_respondent(db: Connection, study_id: int) -> None:
    query = "INSERT INTO respondents (study, number, token, joined) VALUES (?, 1, ?, 0)"
    db.execute(query, (study_id, generate_token()))
    set_state(db, study_id, "open")
