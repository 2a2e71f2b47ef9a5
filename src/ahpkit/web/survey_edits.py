"""Editing a survey that has responses: matching the old names to the new, and moving the responses with them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from sqlite3 import Connection
from typing import NamedTuple
from urllib.parse import quote

from ahpkit.errors import find_nearest_name
from ahpkit.survey.questionnaire import ComparisonPrompt
from ahpkit.web.errors import RequestError
from ahpkit.web.plan_edits import move_plans
from ahpkit.web.survey import Survey
from ahpkit.web.tokens import derive_token

_OF_STUDY = "respondent IN (SELECT id FROM respondents WHERE study = :study)"
_USED_ITEMS_QUERY = f"""
    WITH judged AS (SELECT DISTINCT comparison, a, b FROM answers WHERE {_OF_STUDY} AND coalesce(value, first_value) NOT NULL
        UNION SELECT comparison, best, coalesce(worst, best) FROM extremes WHERE {_OF_STUDY} AND best NOT NULL)
    SELECT comparison, a FROM judged UNION SELECT comparison, b FROM judged
"""
# Rows first move to negative comparison indices, so that no primary key collides with a row yet to move.
_MOVE_STATEMENTS = (
    f"DELETE FROM answers WHERE {_OF_STUDY} AND map_item(comparison, a) + map_item(comparison, b) IS NULL",
    f"DELETE FROM extremes WHERE {_OF_STUDY} AND map_comparison(comparison) IS NULL",
    f"""UPDATE answers SET comparison = -1 - map_comparison(comparison),
        a = min(map_item(comparison, a), map_item(comparison, b)),
        b = max(map_item(comparison, a), map_item(comparison, b)),
        first_value = iif(map_item(comparison, a) < map_item(comparison, b), first_value, 1 / first_value),
        value = iif(map_item(comparison, a) < map_item(comparison, b), value, 1 / value) WHERE {_OF_STUDY}""",
    f"""UPDATE extremes SET comparison = -1 - map_comparison(comparison),
        best = map_item(comparison, best), worst = map_item(comparison, worst) WHERE {_OF_STUDY}""",
    f"UPDATE answers SET comparison = -1 - comparison WHERE {_OF_STUDY}",
    f"UPDATE extremes SET comparison = -1 - comparison WHERE {_OF_STUDY}",
    # A review holds old indices. It stays non-null, so that later changes remain revisions.
    "UPDATE respondents SET review = iif(review IS NULL, NULL, '[]') WHERE study = :study",
)


class RenameQuestion(NamedTuple):
    """A name with responses that an edit removes, and the new names that it may have become. `key` names its input."""

    key: str
    old_name: str
    candidates: tuple[str, ...]
    suggestion: str


class UnconfirmedRenames(RequestError):
    """The edit is valid if the owner answers `questions`."""

    def __init__(self, questions: Sequence[RenameQuestion]) -> None:
        super().__init__(
            409, "This study has answers. Confirm that each new name means the same as the old one."
        )
        self.questions = questions


class _RenameResolver:
    """Applies the owner's `answers`, which are by `RenameQuestion.key`, and collects the questions."""

    def __init__(self, answers: Mapping[str, str]) -> None:
        self._answers = answers
        self.questions: list[RenameQuestion] = []
        self.is_confirmed = True

    def match_names(
        self, scope: str, old: Iterable[str], new: Iterable[str], used: set[str]
    ) -> dict[str, str]:
        """Return the new name of each `old` name that remains or is `used`; the suggestion if it is unconfirmed."""
        old_names, new_names = dict.fromkeys(old), dict.fromkeys(new)
        matches = {name: name for name in old_names if name in new_names}
        removed, added = (
            [name for name in old_names if name not in new_names],
            tuple(name for name in new_names if name not in old_names),
        )
        for index, name in enumerate(removed):
            if name not in used:
                continue
            # Browsers alter quotation marks in the names of a multipart form.
            key, available = (
                quote(f"{scope}:{name}"),
                [other for other in added if other not in matches.values()],
            )
            answer = self._answers.get(key)
            if not available or answer == "":
                raise RequestError(
                    409, f"This study has answers about {name!r}, and removing it would lose them."
                )
            same_position = (
                added[index] if len(added) == len(removed) and added[index] in available else available[0]
            )
            matches[name] = (
                answer if answer in available else find_nearest_name(name, available) or same_position
            )
            self.is_confirmed &= answer in available
            self.questions.append(RenameQuestion(key, name, added, matches[name]))
        return matches


def carry_over_responses(
    db: Connection, study_id: int, old: Survey, new: Survey, renames: Mapping[str, str]
) -> Survey:
    """Move the responses to `old` to their indices and names in `new`, and return `new` as it is to be stored.

    Raise UnconfirmedRenames or RequestError if that would lose a response or change its meaning.
    """
    resolver = _RenameResolver(renames)
    old_prompts, new_prompts = old.questionnaire.comparisons, new.questionnaire.comparisons
    used_names: list[set[str]] = [set() for _ in old_prompts]
    for index, item in (
        db.execute(_USED_ITEMS_QUERY, {"study": study_id}) if old_prompts != new_prompts else ()
    ):
        used_names[index].add(old_prompts[index].items[item])
    used = {
        name
        for prompt, items in zip(old_prompts, used_names, strict=True)
        if items
        for name in (prompt.parent, *items)
    }
    names = resolver.match_names("item", _list_names(old_prompts), _list_names(new_prompts), used)
    backgrounds = _rename_backgrounds(db, study_id, old, new, resolver)
    if not resolver.is_confirmed:
        raise UnconfirmedRenames(resolver.questions)
    db.executemany("UPDATE respondents SET background = ? WHERE id = ?", backgrounds)
    renamed = [
        (names.get(prompt.parent), tuple(map(names.get, prompt.items)), prompt.comparative)
        for prompt in old_prompts
    ]
    if renamed != [(prompt.parent, prompt.items, prompt.comparative) for prompt in new_prompts]:
        indices = _match_indices(old_prompts, new_prompts, names, used_names)
        move_plans(db, study_id, old.questionnaire, new.questionnaire, *indices)
        _move_judgments(db, study_id, *indices)
        # After renames, the hash of the new names can equal a fingerprint under which indices meant other items.
        return replace(new, retained_fingerprint=derive_token(old.fingerprint, new.fingerprint))
    if not old.list_incompatible_changes(new) and new.fingerprint != old.fingerprint:
        # Every index keeps its meaning, so answers that open pages have queued are still valid.
        return replace(new, retained_fingerprint=old.fingerprint)
    return new


def list_edit_warnings(db: Connection, study_id: int, old: Survey, new: Survey) -> list[str]:
    """Describe each edit that keeps the judgments but removes respondents from the results."""
    if not old.questionnaire.design == new.questionnaire.design == "best-worst":
        return []
    warnings = []
    for index in sorted({index for index, _ in db.execute(_USED_ITEMS_QUERY, {"study": study_id})}):
        prompt = old.questionnaire.comparisons[index]
        # Renames are not yet confirmed, so the parent may have another name.
        successors = [other for other in new.questionnaire.comparisons if other.parent == prompt.parent] or [
            other for other in new.questionnaire.comparisons if set(other.items) & set(prompt.items)
        ]
        if successors and min(len(other.items) for other in successors) > len(prompt.items):
            warnings.append(
                f"Best-worst weights need a rating of every item. Those who have already answered will not count "
                f"under {prompt.parent!r} until they open their link again and rate what you have added."
            )
    return warnings


def _list_names(prompts: Sequence[ComparisonPrompt]) -> list[str]:
    return [name for prompt in prompts for name in (prompt.parent, *prompt.items)]


def _match_indices(
    old_prompts: Sequence[ComparisonPrompt],
    new_prompts: Sequence[ComparisonPrompt],
    names: Mapping[str, str],
    used_names: Sequence[set[str]],
) -> tuple[dict[int, int], dict[tuple[int, int], int]]:
    """Return the new index of each old comparison, and of each (old comparison, old item), that remains."""
    comparison_indices: dict[int, int] = {}
    item_indices: dict[tuple[int, int], int] = {}
    # Comparisons with judgments are matched first.
    for index in sorted(range(len(old_prompts)), key=lambda index: not used_names[index]):
        prompt, items = old_prompts[index], {names[item] for item in used_names[index]}
        # In a network, one parent has a comparison for each cluster.
        matches = [
            new_index
            for new_index, other in enumerate(new_prompts)
            if (other.parent, other.comparative) == (names.get(prompt.parent), prompt.comparative)
            and items <= set(other.items)
        ]
        if len(matches) != 1 or matches[0] in comparison_indices.values():
            if not items:
                continue  # It has skips at most, which are deleted.
            raise RequestError(
                409,
                f"This study has answers that compare items under {prompt.parent!r}, and this change would lose some.",
            )
        comparison_indices[index], new_items = matches[0], new_prompts[matches[0]].items
        for item_index, item in enumerate(prompt.items):
            if names.get(item) in new_items:
                item_indices[index, item_index] = new_items.index(names[item])
    return comparison_indices, item_indices


def _move_judgments(
    db: Connection,
    study_id: int,
    comparison_indices: dict[int, int],
    item_indices: dict[tuple[int, int], int],
) -> None:
    db.create_function("map_comparison", 1, comparison_indices.get)
    db.create_function("map_item", 2, lambda *key: item_indices.get(key))
    for statement in _MOVE_STATEMENTS:
        db.execute(statement, {"study": study_id})


def _rename_backgrounds(
    db: Connection, study_id: int, old: Survey, new: Survey, resolver: _RenameResolver
) -> list[tuple[str, int]]:
    """Return the background JSON with the new wording, and the row ID, of each respondent for whom it differs."""
    if old.background == new.background:
        return []
    rows = db.execute("SELECT id, background FROM respondents WHERE study = ?", [study_id])
    stored = {
        row_id: {text: value for text, value in json.loads(data).items() if value} for row_id, data in rows
    }
    old_choices, new_choices = dict(old.background), dict(new.background)
    questions = resolver.match_names("question", old_choices, new_choices, set().union(*stored.values()))
    choices: dict[str, dict[str, str]] = {}
    for text, new_text in questions.items():
        used = {responses[text] for responses in stored.values() if text in responses}
        if not old_choices[text] and new_choices[new_text] and not used <= set(new_choices[new_text]):
            raise RequestError(
                409, f"This study has typed answers to {text!r} that are not among its new choices."
            )
        if old_choices[text] and new_choices[new_text]:
            choices[text] = resolver.match_names(
                f"choice of {text}", old_choices[text], new_choices[new_text], used
            )
    renamed = {
        row_id: {
            questions[text]: choices.get(text, {}).get(value, value) for text, value in responses.items()
        }
        for row_id, responses in stored.items()
    }
    return [
        (json.dumps(responses), row_id)
        for row_id, responses in renamed.items()
        if responses != stored[row_id]
    ]
