"""What a respondent submits: judgments, best and worst items, background responses and completion.

Requests may be repeated or reordered, so a response replaces only one with a lower sequence number.
The aliases are the keys of the HTTP API, and of the requests that are queued in respondents' browsers.
"""

import json
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ahpkit._typing import Floats
from ahpkit.survey.questionnaire import Questionnaire
from ahpkit.survey.translation import gettext_noop
from ahpkit.web import limits, studies
from ahpkit.web.assignment import Assignment, Extremes
from ahpkit.web.errors import RequestError
from ahpkit.web.respondents import StoredRespondent, get_respondent

ItemIndex = Annotated[int, Field(ge=0, lt=limits.MAX_PAIRS)]
_SequenceNumber = Annotated[int, Field(gt=0, lt=2**53)]

_SURVEY_CHANGED = gettext_noop("The questions have changed since this page was opened. Reload it to go on.")
_RESPONSES_MISSING = gettext_noop("Some of your answers did not arrive. Reload this page to give them again.")
_NO_JUDGMENTS = gettext_noop("You have not answered any pair yet. Answer at least one to finish.")


class StoredJudgment(NamedTuple):
    """The ratio of item `a` to item `b`, where a < b. It is None if the pair was skipped."""

    comparison_index: int
    a: int
    b: int
    ratio: float | None


class PairResponse(BaseModel):
    """A response to one pair, with the items on the sides where they were displayed.

    `signed_grade` is the number of grades from equality; positive if `left` is preferred, None for a skip
    """

    model_config = ConfigDict(strict=True, extra="forbid")

    comparison_index: ItemIndex = Field(alias="comparison")
    left: ItemIndex = Field(alias="left")
    right: ItemIndex = Field(alias="right")
    signed_grade: int | None = Field(alias="lead")

    def to_judgment(self, questionnaire: Questionnaire) -> StoredJudgment:
        """Convert the response to a ratio that does not depend on the sides."""
        index, (a, b) = self.comparison_index, sorted((self.left, self.right))
        if self.signed_grade is None:
            return StoredJudgment(index, a, b, None)
        if abs(self.signed_grade) > len(questionnaire.grades):
            raise RequestError(422, "That strength is not on this survey's scale.")
        grade = (1.0, *questionnaire.grades)[abs(self.signed_grade)]
        preferred_item = self.left if self.signed_grade > 0 else self.right
        return StoredJudgment(index, a, b, grade if preferred_item == a else 1 / grade)


class _SaveRequest(BaseModel):
    """`fingerprint` is that of the survey which the page displayed. A withdrawal removes a stored response."""

    model_config = ConfigDict(strict=True, extra="forbid")

    fingerprint: str = Field(alias="fingerprint")
    sequence_number: _SequenceNumber = Field(alias="stamp")
    is_withdrawal: bool = Field(default=False, alias="withdraw")


class JudgmentRequest(PairResponse, _SaveRequest):
    """A response to one pair, to store."""


class ExtremesRequest(_SaveRequest):
    """The best and the worst item of one comparison. Each is None if it was skipped or is not yet picked."""

    comparison_index: ItemIndex = Field(alias="comparison")
    best: ItemIndex | None = Field(alias="best")
    worst: ItemIndex | None = Field(alias="worst")


class BackgroundRequest(BaseModel):
    """Responses to background questions, by question text."""

    model_config = ConfigDict(strict=True, extra="forbid")

    responses: dict[str, Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH)]] = Field(alias="answers")
    sequence_number: _SequenceNumber = Field(alias="stamp")


class Submission(NamedTuple):
    """One respondent's judgments, oldest first, and the highest sequence number that they have sent."""

    respondent: StoredRespondent
    assignment: Assignment
    judgments: list[StoredJudgment]
    sequence_number: int
    is_review_open: bool

    @property
    def is_complete(self) -> bool:
        return self.assignment.has_response_to_all({judgment[:3] for judgment in self.judgments})


def build_matrix(item_count: int, comparison_index: int, judgments: Sequence[StoredJudgment]) -> Floats:
    """Return one comparison's matrix, with NaN where there is no judgment."""
    matrix = np.where(np.eye(item_count), 1, np.nan)
    for index, a, b, ratio in judgments:
        if index == comparison_index and ratio is not None:
            matrix[a, b], matrix[b, a] = ratio, 1 / ratio
    return matrix


def to_signed_grade(ratio: float, questionnaire: Questionnaire) -> int:
    """Return the signed grade that is nearest to `ratio`: the inverse of `PairResponse.to_judgment`."""
    distances = [abs(grade - max(ratio, 1 / ratio)) for grade in (1.0, *questionnaire.grades)]
    index = distances.index(min(distances))
    return index if ratio > 1 else -index


def load_submission(db: Connection, token: str) -> Submission:
    respondent = get_respondent(db, token)
    assignment = Assignment.load(db, respondent)
    query = "SELECT comparison, a, b, value, stamp FROM answers WHERE respondent = ? ORDER BY stamp"
    rows = db.execute(query, [respondent.id]).fetchall()
    judgments = [StoredJudgment(*row[:4]) for row in rows]
    sequence_numbers = [respondent.background_sequence_number, *(row["stamp"] for row in rows)]
    sequence_numbers += [extremes.sequence_number for extremes in assignment.extremes.values()]
    [is_closed] = db.execute("SELECT review_closed FROM respondents WHERE id = ?", [respondent.id]).fetchone()
    is_review_open = assignment.survey.has_review and not is_closed
    return Submission(respondent, assignment, judgments, max(sequence_numbers), is_review_open)


def save_judgment(db: Connection, token: str, request: JudgmentRequest) -> None:
    """Store a judgment. After the review has begun it is a revision, and `first_value` keeps the original.

    A judgment takes precedence over a skip regardless of sequence numbers: a page sends a skip only for a
    pair that it considers unanswered, and another device may have answered that pair.
    """
    respondent, assignment = _load_assignment(db, token, request)
    index, a, b, ratio = request.to_judgment(assignment.survey.questionnaire)
    if not assignment.allows(index, a, b, ratio):
        if index not in assignment.extremes:
            raise RequestError(422, "That pair is not one of your questions.")
        if request.sequence_number > assignment.extremes[index].sequence_number:
            raise RequestError(409, _SURVEY_CHANGED)  # Another device has picked other items.
        return
    query = """
        INSERT INTO answers (respondent, comparison, a, b, first_value, value, stamp, withdrawn)
        VALUES (:respondent, :comparison, :a, :b, :value, :value, :stamp, :withdrawn)
        ON CONFLICT (respondent, comparison, a, b) DO UPDATE
        SET value = :value, first_value = CASE WHEN :is_revision THEN first_value ELSE :value END,
            stamp = :stamp, withdrawn = :withdrawn
        WHERE :value NOT NULL AND value IS NULL AND NOT withdrawn
            OR (:value NOT NULL OR :withdrawn) AND :stamp > stamp
    """
    key = {"respondent": respondent.id, "comparison": index, "a": a, "b": b}
    flags = {"is_revision": respondent.suggestions is not None, "withdrawn": request.is_withdrawal}
    if db.execute(query, key | flags | {"value": ratio, "stamp": request.sequence_number}).rowcount:
        _record_change(db, respondent)


def save_extremes(db: Connection, token: str, request: ExtremesRequest) -> None:
    """Store the best and the worst item, and delete the judgments that do not agree with them."""
    respondent, assignment = _load_assignment(db, token, request)
    questionnaire, index = assignment.survey.questionnaire, request.comparison_index
    picks = [item for item in (request.best, request.worst) if item is not None]
    if (
        questionnaire.design != "best-worst"
        or index >= len(questionnaire.comparisons)
        or max(picks, default=0) >= len(questionnaire.comparisons[index].items)
        or len(set(picks)) < len(picks)
    ):
        raise RequestError(422, "The best and the worst must be two different items of a best-worst survey.")
    extremes = Extremes(request.best, request.worst, request.sequence_number)
    if stored := assignment.extremes.get(index):
        # A page that has seen no worst item, or a skip, must not discard another device's judgments.
        is_less_complete = len(picks) < 2 - stored[:2].count(None) and not request.is_withdrawal
        if is_less_complete or request.sequence_number <= stored.sequence_number:
            return
    db.execute("REPLACE INTO extremes VALUES (?, ?, ?, ?, ?)", (respondent.id, index, *extremes))
    query = "SELECT a, b, value FROM answers WHERE respondent = ? AND comparison = ?"
    rows = db.execute(query, (respondent.id, index)).fetchall()
    query = "DELETE FROM answers WHERE respondent = ? AND comparison = ? AND a = ? AND b = ?"
    db.executemany(query, [(respondent.id, index, *row[:2]) for row in rows if not extremes.allows(*row)])
    _record_change(db, respondent)


def _load_assignment(
    db: Connection, token: str, request: _SaveRequest
) -> tuple[StoredRespondent, Assignment]:
    respondent = get_active_respondent(db, token)
    if request.fingerprint != respondent.study.survey.fingerprint:
        raise RequestError(409, _SURVEY_CHANGED)
    return respondent, Assignment.load(db, respondent)


def _record_change(db: Connection, respondent: StoredRespondent) -> None:
    """Invalidate cached results. A respondent who has withdrawn every judgment is no longer finished."""
    if respondent.is_finished:
        query = """
            UPDATE respondents SET finished = EXISTS (SELECT 1 FROM answers WHERE respondent = :id AND value NOT NULL)
            WHERE id = :id
        """
        db.execute(query, {"id": respondent.id})
    studies.increment_revision(db, respondent.study.id)


def save_background(db: Connection, token: str, request: BackgroundRequest) -> None:
    """Merge `request.responses` into the stored ones. Empty text clears a response."""
    respondent = get_active_respondent(db, token)
    choices = {question.text: question.choices for question in respondent.study.survey.background}
    edits = {}
    for question, text in request.responses.items():
        is_valid = question in choices and (not choices[question] or text in choices[question])
        if text.strip() and not is_valid:
            raise RequestError(409, _SURVEY_CHANGED)
        if text.strip() or question in respondent.background:
            edits[question] = " ".join(text.split())
    # A delayed request overwrites nothing, but may hold the only response to a question.
    is_latest = request.sequence_number > respondent.background_sequence_number
    merged = respondent.background | edits if is_latest else edits | respondent.background
    query = "UPDATE respondents SET background = ?, background_stamp = max(background_stamp, ?) WHERE id = ?"
    db.execute(query, (json.dumps(merged), request.sequence_number, respondent.id))
    if merged != respondent.background:
        studies.increment_revision(db, respondent.study.id)


def mark_finished(db: Connection, token: str) -> None:
    """Mark a respondent as finished. They can still change responses while the study is open."""
    submission = load_submission(db, token)
    respondent = submission.respondent
    respondent.study.require_open()
    # Responses that were queued offline may have been rejected, and the page must not report success.
    if not submission.is_complete:
        raise RequestError(409, _RESPONSES_MISSING)
    if all(judgment.ratio is None for judgment in submission.judgments):
        raise RequestError(409, _NO_JUDGMENTS)
    query = "UPDATE respondents SET finished = 1, review_closed = ? WHERE id = ?"
    db.execute(query, (not submission.is_review_open, respondent.id))
    studies.increment_revision(db, respondent.study.id)


def get_active_respondent(db: Connection, token: str) -> StoredRespondent:
    respondent = get_respondent(db, token)
    respondent.study.require_open()
    return respondent
