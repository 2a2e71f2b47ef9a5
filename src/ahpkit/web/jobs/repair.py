"""The repair of a study, as proposals for a page and as a repaired copy."""

import json
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ahpkit.analysis.repair_options import RepairSettings
from ahpkit.io.writers.tables import TableLayout
from ahpkit.report.tables.spec import Table
from ahpkit.study.exclusion import exclude_respondents
from ahpkit.study.labels import format_respondents, get_respondent_labels
from ahpkit.study.study import Study
from ahpkit.web.jobs.downloads import serialize_study
from ahpkit.web.jobs.source import AnalysisSource
lazy from ahpkit.analysis.study_repair import StudyRepair, repair_study
lazy from ahpkit.repairing.results import Repair
lazy from ahpkit.report.renderers.repair_json import serialize_comparison_repair
lazy from ahpkit.report.tables.repairs import build_changes_table, build_repaired_weights_table

_MAX_DISPLAYED_RESPONDENTS = 10
_MAX_DISPLAYED_ROWS = 30
_MAX_DISPLAYED_TIES = 5


class RespondentRepair(NamedTuple):
    """One matrix's proposal. `tables` hold its changes and its weights, and are empty if it has no repair."""

    label: str
    texts: tuple[str, ...]
    tables: tuple[Table, ...] = ()
    changed_pairs: tuple[tuple[str, str], ...] = ()


class RepairSection(NamedTuple):
    """The proposals of one comparison, for its highest CRs."""

    name: str
    texts: tuple[str, ...]
    repairs: list[RespondentRepair]
    omitted_count: int


def describe_repair(source: AnalysisSource, settings: RepairSettings) -> list[RepairSection]:
    study = source.get_study()
    labels = dict(zip(study.respondents, format_respondents(study.respondents), strict=True))
    sections = []
    for comparison in _get_repair(source, settings).comparisons:
        repairs = [
            _describe_proposal(labels[respondent] if len(labels) > 1 else "", repair)
            for respondent, repair in islice(comparison, _MAX_DISPLAYED_RESPONDENTS)
        ]
        texts = (comparison.summary, comparison.description, *comparison.notes)
        sections.append(
            RepairSection(comparison.name, texts, repairs, len(comparison.failing) - len(repairs))
        )
    return sections


def export_repair(
    source: AnalysisSource, settings: RepairSettings, suffix: str, layout: TableLayout | None
) -> bytes:
    """Return the repaired copy or, as JSON, every proposal."""
    result, study = _get_repair(source, settings), source.get_study()
    if suffix != "json":
        return serialize_study(result.study, suffix, layout, original=study)
    labels = dict(zip(study.respondents, get_respondent_labels(study.respondents), strict=True))
    comparisons = [serialize_comparison_repair(comparison, labels) for comparison in result.comparisons]
    return json.dumps({"comparisons": comparisons}, allow_nan=False).encode()


def _get_repair(source: AnalysisSource, settings: RepairSettings) -> StudyRepair:
    return _repair_included(source.get_study(), source.get_excluded_ids(), settings)


@lru_cache(maxsize=1)
def _repair_included(study: Study, excluded_ids: tuple[str, ...], settings: RepairSettings) -> StudyRepair:
    return repair_study(exclude_respondents(study, excluded_ids), **settings.to_keywords())


def _describe_proposal(label: str, repair: Repair) -> RespondentRepair:
    if repair.status != "repaired":
        return RespondentRepair(label, (repair.summary,))
    texts = [repair.summary, "The ranking moves." if repair.ranking_moved else "The ranking stays the same."]
    for tie in repair.ties[:_MAX_DISPLAYED_TIES]:
        texts.append(f"Just as small: {'; '.join(map(str, tie.changes))} (CR {tie.cr:.3f}).")
    changes = build_changes_table(repair).select("pair", "old", "new", "reason")
    tables = tuple(
        table.truncate(_MAX_DISPLAYED_ROWS) for table in (changes, build_repaired_weights_table(repair))
    )
    pairs = tuple((change.a, change.b) for change in repair.changes[:_MAX_DISPLAYED_ROWS])
    return RespondentRepair(label, tuple(texts), tables, pairs)
