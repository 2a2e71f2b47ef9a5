"""Tables with a row for each respondent. `labels` is a column with a label for each of the study's respondents."""

import numpy as np

from ahpkit._typing import Ints
from ahpkit.report.tables.spec import Column, LazyCells, Table, build_matrix_columns
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.results import ComparisonResult
lazy from ahpkit.group.diagnostics.cr_filter import CrFilter
lazy from ahpkit.group.diagnostics.screening import Screening
lazy from ahpkit.report.tables.best_worst import build_choice_columns

_MAX_SCORE_COLUMNS = 10


def _select_labels(labels: Column, indices: Ints) -> Column:
    if isinstance(labels.values, np.ndarray):
        return labels._replace(values=labels.values[indices])
    return labels._replace(values=LazyCells(indices, labels.values.__getitem__))


def build_respondents_table(result: ComparisonResult, labels: Column) -> Table:
    individuals = result.individuals
    columns = [
        _select_labels(labels, result.respondent_indices),
        Column("answered", "Pairs", individuals.answered, "integer"),
        Column("cr", "CR", individuals.cr, "decimal"),
    ]
    if individuals.best_worst is not None:
        columns += build_choice_columns(result.items, individuals.best_worst)
    if result.screening is not None:
        columns.append(
            Column("counted", "Reliability weight", result.screening.reliability_weights, "percent")
        )
    if result.factions is not None and result.factions.has_clusters:
        numbers = np.where(result.factions.membership < 0, np.nan, result.factions.membership + 1)
        columns.append(Column("faction", "Cluster", numbers, "integer"))
    if not np.isnan(individuals.weights[:, 0]).all():
        columns += build_matrix_columns(result.items, individuals.weights)
    note = "Pairs: how many have a usable judgment. A reliability weight below 100% reduces the respondent's influence."
    return Table("Respondents", "Each respondent", columns, note)


def build_screening_table(screening: Screening) -> Table:
    columns = [
        Column("counted", "Reliability weight", screening.reliability_weights, "percent"),
        Column("answered", "Pairs", screening.answered, "integer"),
        Column("misfit", "Misfit", screening.residual_factors, "decimal"),
        *(Column(str(flag), str(flag), mask, "boolean") for flag, mask in screening.flags.items()),
    ]
    return Table("Screening", "Screening", columns)


def build_review_table(result: ComparisonResult, screening: Screening, labels: Column) -> Table:
    """Return the respondents whom `screening` marks for review, with the reason."""
    rows = np.flatnonzero(screening.needs_review)
    columns = [
        _select_labels(labels, result.respondent_indices[rows]),
        Column("cr", "CR", result.individuals.cr[rows], "decimal"),
        Column("note", "What stands out", LazyCells(rows, screening.describe)),
    ]
    flagged_first = np.argsort(screening.reliability_weights[rows] - screening.flagged[rows], kind="stable")
    return Table("Screening", "Respondents to look at", columns, excerpt_order=flagged_first)


def build_excluded_table(cr_filter: CrFilter, respondent_indices: Ints, labels: Column) -> Table:
    """Return those of a comparison's `respondent_indices` that `cr_filter` excluded, with their CR."""
    rows = cr_filter.excluded_indices
    cr = Column("cr", "CR", cr_filter.unfiltered.individuals.cr[rows], "decimal")
    return Table("Left out", "Left out", [_select_labels(labels, respondent_indices[rows]), cr])


def build_individual_scores_table(decision: Decision, labels: Column) -> Table | None:
    """Return each respondent's scores of the leading alternatives, or None if there are none."""
    if not decision.alternatives or (individuals := decision.individuals) is None:
        return None
    leaders = decision.ranking[:_MAX_SCORE_COLUMNS]
    columns = [_select_labels(labels, individuals.respondent_indices)]
    names = [decision.alternatives[index] for index in leaders]
    columns += build_matrix_columns(names, individuals.scores[:, leaders])
    notes = []
    if individuals.borrowed.any():
        notes.append("Where a respondent's judgments give no weights, the group's stand in.")
    if len(leaders) < len(decision.scores):
        notes.append("The leading alternatives.")
    return Table("Own scores", "Each respondent's own scores", columns, " ".join(notes))
