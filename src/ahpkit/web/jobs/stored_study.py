"""The judgments in the database, as an Analysis and as files for the command line."""

import json
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ahpkit.analysis.options import Settings
from ahpkit.analysis.results import Analysis
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.matrix.best_worst_judgments import mark_best_worst
from ahpkit.matrix.graph import is_connected
from ahpkit.matrix.panel import Panel
from ahpkit.messages import Message
from ahpkit.study.model import Model
from ahpkit.study.study import Comparison, Source, Study
from ahpkit.web.database import open_connection
from ahpkit.web.jobs.source import build_file_stem
from ahpkit.web.respondents import format_respondent_id
from ahpkit.web.result_query import ResultQuery
from ahpkit.web.studies import get_study
from ahpkit.web.survey import Survey
lazy from ahpkit.analysis.pipeline import analyze_study
lazy from ahpkit.io.models import read_model_file
lazy from ahpkit.io.writers.study_writer import serialize_long_table

MODEL_FILE_NAME = "model.yaml"

type _JudgmentRows = NDArray[np.void]
_ROW_DTYPE = np.dtype([*((name, np.intp) for name in ("number", "comparison", "a", "b")), ("ratio", float)])


class _Responses(NamedTuple):
    """A study's stored judgments, with each respondent's background JSON by number."""

    survey: Survey
    rows: _JudgmentRows
    backgrounds: dict[int, str]
    excluded_numbers: list[int]
    extremes: dict[tuple[int, int], tuple[int, int]]  # The best and the worst item, by number and comparison.

    def select_connected(self) -> _Responses:
        """Keep the comparisons whose items are connected by the judgments that are not excluded."""
        included = self.rows[~np.isin(self.rows["number"], self.excluded_numbers)]
        indices = []
        for index in np.unique(included["comparison"]).tolist():
            mask = included["comparison"] == index
            adjacency = np.eye(len(self.survey.questionnaire.comparisons[index].items), dtype=bool)
            adjacency[included["a"][mask], included["b"][mask]] = True
            if is_connected(adjacency | adjacency.T):
                indices.append(index)
        return self._replace(rows=self.rows[np.isin(self.rows["comparison"], indices)])


class _Snapshot(NamedTuple):
    """The connected comparisons at one revision. `pending_names` are the other comparisons."""

    study: Study
    excluded_ids: tuple[str, ...]
    pending_names: tuple[str, ...]


class DatabaseSource(NamedTuple):
    """A stored study as an `AnalysisSource`. Its IDs identify nobody, and match the respondent list."""

    path: Path
    study_id: int
    query: ResultQuery
    settings: Settings = Settings()
    show_ids: bool = True

    def get_study(self) -> Study:
        return self._get_snapshot().study

    def get_excluded_ids(self) -> tuple[str, ...]:
        return self._get_snapshot().excluded_ids

    def get_analysis(self) -> Analysis:
        return _analyze_snapshot(self._get_snapshot(), self.settings)

    def export_judgments(self, *, connected_only: bool = False) -> bytes:
        """Return the long table, with excluded respondents and free-text responses."""
        responses = self.load_responses()
        return serialize_long_table(
            _build_study(responses.select_connected() if connected_only else responses)
        )

    def _get_snapshot(self) -> _Snapshot:
        with closing(open_connection(self.path)) as db:
            revision = get_study(db, self.study_id).revision
        return _load_snapshot(DatabaseSource(self.path, self.study_id, self.query), revision)

    def load_responses(self) -> _Responses:
        column = "first_value" if self.query.answers == "first" else "value"
        judgments_query = f"""
            SELECT number, comparison, a, b, {column} FROM respondents r JOIN answers ON respondent = r.id
            WHERE study = ? AND finished >= ? AND {column} IS NOT NULL ORDER BY number, comparison, a, b
        """
        with closing(open_connection(self.path)) as db:
            db.execute("BEGIN")
            survey = get_study(db, self.study_id).survey
            db.row_factory = None
            rows = db.execute(judgments_query, (self.study_id, self.query.people == "finished"))
            query = "SELECT number, background, excluded FROM respondents WHERE study = ?"
            respondents = db.execute(query, [self.study_id]).fetchall()
            query = """
                SELECT number, comparison, best, worst FROM respondents r JOIN extremes ON respondent = r.id
                WHERE study = ? AND worst NOT NULL
            """
            extremes = {row[:2]: row[2:] for row in db.execute(query, [self.study_id])}
            return _Responses(
                survey,
                np.fromiter(rows, _ROW_DTYPE),
                backgrounds={number: background for number, background, _ in respondents},
                excluded_numbers=[number for number, _, is_excluded in respondents if is_excluded],
                extremes=extremes,
            )


def get_export_name(query: ResultQuery, *, connected_only: bool = False) -> str:
    """Return the name of the CSV export after the study's stem: of all comparisons, or of the connected ones."""
    suffixes = [value for value in (query.answers, query.people) if value in ("first", "finished")]
    return "-".join(["answers", *suffixes]) + ("-linked.csv" if connected_only else ".csv")


def parse_model(survey: Survey) -> Model:
    model = read_model_file(MODEL_FILE_NAME, survey.model_text.encode()).model
    if model is None:
        raise AhpError("The study's stored model cannot be read.")
    return model


def _build_study(stored: _Responses) -> Study:
    survey, rows = stored.survey, stored.rows
    numbers, respondent_indices = np.unique(rows["number"], return_inverse=True)
    comparisons = []
    for index, prompt in enumerate(survey.questionnaire.comparisons):
        if (mask := rows["comparison"] == index).any():
            a, b, ratios = (rows[name][mask] for name in ("a", "b", "ratio"))
            item_count, respondents = len(prompt.items), respondent_indices[mask]
            panel = Panel.from_judgments(item_count, len(numbers), respondents, a, b, ratios)
            if survey.questionnaire.design == "best-worst":
                # The default is for a respondent with no judgment in this comparison.
                extremes = [stored.extremes.get((number, index), (0, 1)) for number in numbers.tolist()]
                panel = mark_best_worst(panel, *np.transpose(extremes))
            comparisons.append(Comparison.from_panel(prompt.name, prompt.items, panel))
    responses = [json.loads(stored.backgrounds[number]) for number in numbers.tolist()]
    attributes = {text: [response.get(text, "") for response in responses] for text, _ in survey.background}
    respondent_ids = [format_respondent_id(number) for number in numbers.tolist()]
    return Study(tuple(comparisons), respondent_ids, attributes, model=parse_model(survey))


@lru_cache(maxsize=2)
def _load_snapshot(source: DatabaseSource, revision: int) -> _Snapshot:
    """Load `source`. `revision` is only part of the cache key."""
    responses = source.load_responses()
    if np.isin(responses.rows["number"], responses.excluded_numbers).all():
        raise AhpError(
            "Every respondent is left out." if len(responses.rows) else "There are no answers yet."
        )
    # During collection, a disconnected comparison must not prevent the analysis of the others.
    survey, study = responses.survey, _build_study(responses.select_connected())
    if not study.comparisons:
        raise AhpError("There are too few answers so far to compute any weights.")
    connected_names = {comparison.name for comparison in study.comparisons}
    names = [comparison.name for comparison in survey.questionnaire.comparisons]
    notes = [
        Message(
            "comparison_disconnected",
            t"{name!r} is left out, since the answers so far do not link all its items.",
        )
        for index in np.unique(responses.rows["comparison"]).tolist()
        if (name := names[index]) not in connected_names
    ]
    exports = {
        get_export_name(source.query, connected_only=bool(notes)): serialize_long_table(study),
        MODEL_FILE_NAME: survey.model_text.encode(),
    }
    stem = build_file_stem(survey.title)
    files = tuple(
        InMemoryFile(f"{stem}-{name}", content).to_input_file() for name, content in exports.items()
    )
    # Free-text responses may identify a respondent, so they are excluded from reports.
    attributes = {text: study.attributes[text] for text, choices in survey.background if choices}
    origin = Source(_describe_layout(survey, source.query), files, tuple(notes))
    excluded_ids = set(map(format_respondent_id, responses.excluded_numbers))
    return _Snapshot(
        replace(study, attributes=attributes, source=origin),
        tuple(name for name in study.respondents if name in excluded_ids),
        tuple(name for name in names if name not in connected_names),
    )


@lru_cache(maxsize=2)
def _analyze_snapshot(snapshot: _Snapshot, settings: Settings) -> Analysis:
    analysis = analyze_study(snapshot.study, replace(settings, exclude=snapshot.excluded_ids))
    if pending := format_list(snapshot.pending_names, quote=True):
        # The default note asks for another file, but here the judgments are still being collected.
        note = Message("comparisons_pending", t"The overall result needs more answers for {pending}.")
        exclusions = (other for other in analysis.notes if other.code == "respondents_excluded")
        return replace(analysis, notes=(note, *exclusions))
    return analysis


def _describe_layout(survey: Survey, query: ResultQuery) -> str:
    parts = ["a web survey, with pairs and sides shuffled for each person"]
    if survey.has_review:
        timing = "before" if query.answers == "first" else "after"
        parts.append(f"answers as they stood {timing} the review step")
    if query.people == "finished":
        parts.append("only those who finished")
    return "; ".join(parts)
