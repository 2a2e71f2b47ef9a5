"""The JSON from which the survey page displays a questionnaire and one respondent's responses."""

import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ahpkit.matrix.scales import format_ratio
from ahpkit.survey.questionnaire import ComparisonPrompt, Questionnaire
from ahpkit.web.adaptive_pairs import describe_decision, list_sequential_prompts
from ahpkit.web.assignment import Assignment, is_sequential
from ahpkit.web.jobs.stored_study import parse_model
from ahpkit.web.submissions import StoredJudgment, Submission, to_signed_grade
from ahpkit.web.survey import Survey


def build_welcome_payload(survey: Survey) -> dict[str, Any]:
    questionnaire = survey.questionnaire
    return {
        "title": survey.title,
        "introduction": survey.introduction,
        "pairs": questionnaire.pair_count,
        "design": questionnaire.design,
    }


def build_survey_payload(assignment: Assignment, judgments: Sequence[StoredJudgment] = ()) -> dict[str, Any]:
    """Return the questions of `assignment`. An answered or skipped one has its signed grade under "lead"."""
    survey = assignment.survey
    payload = build_welcome_payload(survey)
    if is_sequential(survey):
        prompts = list_sequential_prompts(survey, assignment.seed, judgments)
        payload["decision"] = describe_decision(survey, judgments)
    else:
        prompts = assignment.list_prompts()
    responses = {}
    for index, a, b, ratio in judgments:
        grade = None if ratio is None else to_signed_grade(ratio, survey.questionnaire)
        responses[index, a, b], responses[index, b, a] = {"lead": grade}, {"lead": grade and -grade}
    return payload | {
        "fingerprint": survey.fingerprint,
        "review": survey.has_review,
        "topics": _serialize_comparisons(survey),
        "questions": [
            {"comparison": index, "left": left, "right": right, **responses.get((index, left, right), {})}
            for index, left, right in prompts
        ],
        "extremes": {
            index: {"best": best, "worst": worst} for index, (best, worst, _) in assignment.extremes.items()
        },
        "background": [
            {"text": text, "choices": choices, "answer": ""} for text, choices in survey.background
        ],
        "finished": False,
        "now": int(time.time() * 1000),
        "stamp": 0,
    }


def build_respondent_payload(submission: Submission) -> dict[str, Any]:
    """Return a respondent's questions and responses. "review" is true while they may still get a card."""
    respondent = submission.respondent
    payload = build_survey_payload(submission.assignment, submission.judgments)
    for question in payload["background"]:
        question["answer"] = respondent.background.get(question["text"], "")
    return payload | {
        "finished": respondent.is_finished and submission.is_complete,  # The owner may have added an item.
        "review": submission.is_review_open,
        "stamp": submission.sequence_number,
    }


@lru_cache(maxsize=32)
def _serialize_comparisons(survey: Survey) -> list[dict[str, Any]]:
    parents = {name: parent for name, parent, depth in parse_model(survey).rows if depth > 1}
    return [
        _serialize_comparison(comparison, survey.questionnaire) | {"parent": parents.get(comparison.parent)}
        for comparison in survey.questionnaire.comparisons
    ]


def _serialize_comparison(comparison: ComparisonPrompt, questionnaire: Questionnaire) -> dict[str, Any]:
    grades, phrases = (1, *questionnaire.grades), questionnaire.get_phrases(comparison)
    labels = [phrases.get_grade_label(grade) for grade in grades]
    return {
        "subject": comparison.parent,
        "items": comparison.items,
        "question": phrases.question,
        "how_much": phrases.grade_question,
        "extreme_questions": dict(zip(("best", "worst"), phrases.extreme_questions, strict=True)),
        "grades": [label[0].upper() + label[1:] for label in labels],
        "numbers": [format_ratio(grade) for grade in grades],
        "judgments": [phrases.format_judgment("{a}", "{b}", grade) for grade in grades],
    }
