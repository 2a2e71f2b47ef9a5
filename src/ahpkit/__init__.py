"""Priorities that people can defend, from pairwise comparisons (the Analytic Hierarchy Process)."""

from ahpkit.errors import AhpError
from ahpkit.result import Result
from ahpkit.version import VERSION as __version__
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.options import Settings
lazy from ahpkit.analysis.pair_selection import select_next_pairs
lazy from ahpkit.analysis.results import Analysis, ComparisonResult
lazy from ahpkit.analysis.study_repair import repair_study
lazy from ahpkit.api import analyze
lazy from ahpkit.decision.network import limit_supermatrix
lazy from ahpkit.decision.score_alternatives import AlternativeScores, score_alternatives
lazy from ahpkit.experiments.kurata_hamada import Simulation, simulate
lazy from ahpkit.group.aggregate import GroupPriorities, aggregate
lazy from ahpkit.group.dpm import DpmFit, fit_dpm
lazy from ahpkit.group.planning import Assumptions, Plan, plan
lazy from ahpkit.io.errors import ReadingQuestion
lazy from ahpkit.io.models import load_model, save_model
lazy from ahpkit.io.reader import read
lazy from ahpkit.io.writers.questionnaires import write_questionnaire
lazy from ahpkit.io.writers.study_writer import write_study
lazy from ahpkit.matrix.best_worst import BestWorstPriorities, compute_best_worst_priorities
lazy from ahpkit.matrix.completion import Completion, complete
lazy from ahpkit.matrix.fuzzy import FuzzyPriorities, compute_fuzzy_priorities
lazy from ahpkit.matrix.priorities import Priorities, priorities
lazy from ahpkit.repairing import NoRepair, Repair, repair, worst_answers
lazy from ahpkit.report.figures import plot_result
lazy from ahpkit.report.overlay_writer import write_overlay
lazy from ahpkit.report.renderers.dataframe import build_frame
lazy from ahpkit.report.renderers.json import to_json_data
lazy from ahpkit.report.writer import write_figures, write_report, write_tables
lazy from ahpkit.study.layers import Layer
lazy from ahpkit.study.model import Constraint, Measure, Model, Rating
lazy from ahpkit.study.study import Study
lazy from ahpkit.study.subnetworks import attach_subnetworks
lazy from ahpkit.survey.questionnaire import Questionnaire
lazy from ahpkit.survey.wording import Wording

__all__ = [
    "AhpError",
    "AlternativeScores",
    "Analysis",
    "Assumptions",
    "BestWorstPriorities",
    "ComparisonResult",
    "Completion",
    "Constraint",
    "Decision",
    "DpmFit",
    "FuzzyPriorities",
    "GroupPriorities",
    "Layer",
    "Measure",
    "Model",
    "NoRepair",
    "Plan",
    "Priorities",
    "Questionnaire",
    "Rating",
    "ReadingQuestion",
    "Repair",
    "Settings",
    "Simulation",
    "Study",
    "Wording",
    "__version__",
    "aggregate",
    "analyze",
    "attach_subnetworks",
    "complete",
    "compute_best_worst_priorities",
    "compute_fuzzy_priorities",
    "fit_dpm",
    "limit_supermatrix",
    "load_model",
    "plan",
    "priorities",
    "read",
    "repair",
    "repair_study",
    "save_model",
    "score_alternatives",
    "select_next_pairs",
    "simulate",
    "to_json_data",
    "worst_answers",
    "write_figures",
    "write_overlay",
    "write_questionnaire",
    "write_report",
    "write_study",
    "write_tables",
]

# The lambdas defer the lazy imports until a table or a figure is requested.
Result._frame_backend = lambda result, kind: build_frame(result, kind)
Result._plot_backend = lambda result, kind: plot_result(result, kind)


def __dir__() -> list[str]:
    return __all__
