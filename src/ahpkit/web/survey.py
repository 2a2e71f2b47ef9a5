"""A survey: its questionnaire and settings, and the JSON form in which the database stores it."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from ahpkit.survey.questionnaire import ComparisonPrompt, Questionnaire
from ahpkit.survey.wording import Wording


class BackgroundQuestion(NamedTuple):
    """A question about the respondent. With no `choices`, the response is free text."""

    text: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Survey:
    """A study's definition. `model_text` is its model file; a single respondent is the owner.

    `goal`, `outline`, `alternatives` and `known_data` are the form's text, and are empty if the model was
    uploaded. `retained_fingerprint` replaces the hash after an edit: a rename keeps the previous fingerprint.
    """

    title: str
    model_text: str
    questionnaire: Questionnaire
    goal: str = ""
    outline: str = ""
    alternatives: str = ""
    introduction: str = ""
    background: tuple[BackgroundQuestion, ...] = ()
    has_review: bool = False
    is_single_respondent: bool = False
    known_data: str = ""
    retained_fingerprint: str = ""

    def to_json(self) -> str:
        """Serialize the survey. The keys are part of the database schema."""
        wording = self.questionnaire.wording
        data = {
            "title": self.title,
            "model": self.model_text,
            "topics": [
                {"name": name, "items": items, "subject": parent, "quality": comparative}
                for name, items, parent, comparative in self.questionnaire.comparisons
            ],
            "goal": self.goal,
            "outline": self.outline,
            "alternatives": self.alternatives,
            "introduction": self.introduction,
            "scale": self.questionnaire.scale,
            "design": self.questionnaire.design,
            "pair_budget": self.questionnaire.pair_budget,
            "language": wording.language,
            "questions": dict(wording.questions),
            "grade_labels": dict(wording.grades),
            "background": [{"text": text, "choices": choices} for text, choices in self.background],
            "review": self.has_review,
            "alone": self.is_single_respondent,
            "known_data": self.known_data,
            "retained_fingerprint": self.retained_fingerprint,
        }
        return json.dumps(data, ensure_ascii=False)

    @staticmethod
    @lru_cache(maxsize=32)
    def from_json(text: str) -> Survey:
        data = json.loads(text)
        comparisons = tuple(
            ComparisonPrompt(entry["name"], tuple(entry["items"]), entry["subject"], entry["quality"])
            for entry in data["topics"]
        )
        background = [(entry["text"], tuple(entry["choices"])) for entry in data["background"]]
        grade_labels = {int(grade): label for grade, label in data.get("grade_labels", {}).items()}
        questionnaire = Questionnaire(
            comparisons,
            data["scale"],
            data.get("design")
            or ("shortened" if data["shortened"] else "all-pairs"),  # Schema 1 has no "design".
            pair_budget=data.get("pair_budget"),
            wording=Wording(
                data.get("language", "en"), frozendict(data.get("questions", {})), frozendict(grade_labels)
            ),
        )
        return Survey(
            title=data["title"],
            model_text=data["model"],
            questionnaire=questionnaire,
            goal=data["goal"],
            outline=data["outline"],
            alternatives=data["alternatives"],
            introduction=data["introduction"],
            background=tuple(map(BackgroundQuestion._make, background)),
            has_review=data["review"],
            is_single_respondent=data["alone"],
            known_data=data.get("known_data", ""),
            retained_fingerprint=data.get("retained_fingerprint", ""),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that determines the meaning of a response.

        Open pages and queued requests carry it, so the format of the hashed text must never change.
        """
        entries = [
            f"Topic(name={name!r}, items={items!r}, subject={parent!r}, quality={comparative!r})"
            for name, items, parent, comparative in self.questionnaire.comparisons
        ]
        comparisons = f"{entries[0]}," if len(entries) == 1 else ", ".join(entries)
        design = {"all-pairs": False, "shortened": True}.get(
            self.questionnaire.design, self.questionnaire.design
        )
        text = f"(({comparisons}), {self.questionnaire.scale!r}, {design!r})"
        return self.retained_fingerprint or hashlib.sha256(text.encode()).hexdigest()[:16]

    def list_incompatible_changes(self, edited: Survey) -> list[str]:
        """Describe each setting of `edited` that cannot change once there are responses."""
        old, new = self.questionnaire, edited.questionnaire
        changes = {
            "the scale": new.scale != old.scale,
            "which pairs are asked": new.design != old.design,
            "who answers": edited.is_single_respondent != self.is_single_respondent,
        }
        return [description for description, is_changed in changes.items() if is_changed]
