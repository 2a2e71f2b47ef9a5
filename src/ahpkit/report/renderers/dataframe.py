"""Tables as pandas DataFrames: the backend of `Result.to_frame`."""

from typing import Any

import numpy as np
import pandas as pd

from ahpkit.analysis.decision.result import Decision
from ahpkit.analysis.method_ranks import MethodRanks
from ahpkit.analysis.results import Analysis, ComparisonResult
from ahpkit.analysis.study_repair import StudyRepair
from ahpkit.decision.score_alternatives import AlternativeScores
from ahpkit.errors import require_choice
from ahpkit.experiments.favret_rodriguez_labat import CorrectorTrial
from ahpkit.experiments.kurata_hamada import Simulation
from ahpkit.gis.result import Overlay
from ahpkit.group.aggregate import GroupPriorities
from ahpkit.group.diagnostics.clusters import RespondentClusters
from ahpkit.group.diagnostics.consensus import Consensus
from ahpkit.group.diagnostics.cr_filter import CrFilter
from ahpkit.group.diagnostics.screening import Screening
from ahpkit.group.diagnostics.subgroups import Subgroups
from ahpkit.group.dpm.fit import DpmFit
from ahpkit.group.planning import Plan
from ahpkit.matrix.best_worst import BestWorstPriorities
from ahpkit.matrix.completion import Completion
from ahpkit.matrix.fuzzy import FuzzyPriorities
from ahpkit.matrix.priorities import Priorities
from ahpkit.repairing.results import Proposal
from ahpkit.report.tables import decisions, experiments, groups, overlays, repairs, respondents, weights
from ahpkit.report.tables.best_worst import build_vectors_table
from ahpkit.report.tables.fuzzy import build_fuzzy_weights_table
from ahpkit.report.tables.method_ranks import build_method_ranks_table
from ahpkit.report.tables.spec import Column, Table
from ahpkit.result import Result

_ADDITIONAL_KINDS = frozendict[type, tuple[str]]({Decision: ("criteria",), Subgroups: ("differences",)})


def render_frame(table: Table, *index_keys: str) -> pd.DataFrame:
    """Return `table` as a DataFrame indexed by the columns `index_keys`. Columns are named by key, else heading."""
    # Columns are inserted by position, since an item's name can equal another column's key.
    frame = pd.DataFrame(dict(enumerate(map(_to_pandas_values, table.columns))))
    frame.columns = pd.Index([column.key or column.heading for column in table.columns])
    return frame.set_index(list(index_keys)) if index_keys else frame


def _to_pandas_values(column: Column) -> Any:
    if isinstance(column.values, np.ndarray):
        return column.values
    if not len(column.values):
        return np.empty(0, object)
    return list(column.values if column.is_numeric else map(str, column.values))


def build_frame(result: Result, kind: str | None = None) -> pd.DataFrame:
    """Return the main table of `result`, or the one that `kind` names."""
    kinds = next((kinds for base, kinds in _ADDITIONAL_KINDS.items() if isinstance(result, base)), ())
    require_choice("kind of table", kind or "main", ("main", *kinds))
    match result:
        case Analysis():
            frames = {comparison.name: comparison.to_frame() for comparison in result.comparisons}
            return pd.concat(frames, names=["comparison"]) if frames else pd.DataFrame()
        case ComparisonResult():
            table = weights.build_comparison_table(result).drop("best_rank", "worst_rank")
        case Priorities() | FuzzyPriorities() | BestWorstPriorities() if result.weights.ndim > 1:
            return render_frame(weights.build_stack_table(result)).rename_axis("matrix")
        case Priorities():
            table = weights.build_weights_table(result.items, result.weights)
        case FuzzyPriorities():
            table = build_fuzzy_weights_table(result)
        case BestWorstPriorities():
            table = build_vectors_table(result)
        case GroupPriorities():
            classical = None if result.aggregator.is_classical else result.classical
            table = weights.build_weights_table(result.items, result.weights, result.intervals, classical)
        case DpmFit():
            ratios = Column("ratio", "Ratio", result.ratios, "decimal")
            table = weights.build_weights_table(result.items, result.weights).append(ratios)
        case Plan():
            table = weights.build_weights_table(result.items, result.weights, result.intervals)
        case CrFilter():
            table = weights.build_cr_filter_table(result)
        case RespondentClusters():
            table = groups.build_clusters_table(result)
        case Subgroups() if kind == "differences":
            return render_frame(groups.build_differences_table(result), "subgroup", "against", "item")
        case Subgroups():
            return render_frame(groups.build_subgroups_table(result).drop("people"), "subgroup", "item")
        case Consensus():
            table = groups.build_consensus_table({"consensus": result})
            return render_frame(table, "comparison").rename_axis(None)
        case Screening():
            return render_frame(respondents.build_screening_table(result)).rename_axis("row")
        case Decision() if result.alternatives and kind != "criteria":
            keys = "alternative", "rank", "score", "low", "high", "chance of first"
            return render_frame(decisions.build_scores_table(result).select(*keys), "alternative")
        case Decision():
            return render_frame(decisions.build_criteria_table(result), "criterion")
        case MethodRanks():
            table = build_method_ranks_table({"": result})
        case AlternativeScores() if result.scores.ndim > 1:
            scores = result.scores.reshape(-1, len(result.alternatives))
            return pd.DataFrame(scores, columns=pd.Index(result.alternatives)).rename_axis("weights")
        case AlternativeScores():
            index = pd.Index(result.alternatives, name="alternative")
            return pd.DataFrame({"score": result.scores, "rank": result.ranks}, index)
        case Overlay():
            return render_frame(overlays.build_suitability_table(result), "class")
        case Completion():
            return render_frame(repairs.build_completion_table(result))
        case Proposal():
            return render_frame(repairs.build_changes_table(result).drop("pair"))
        case StudyRepair():
            return render_frame(repairs.build_study_changes_table(result))
        case CorrectorTrial():
            return render_frame(experiments.build_trial_table(result), "method", "order")
        case Simulation():
            parts = [render_frame(table, "method") for table in experiments.build_simulation_tables(result)]
            return pd.concat(parts, axis=1, keys=["error", "standard error"], names=[None, "case"])
        case _:
            raise TypeError(f"No table is defined for a result of type {type(result)}.")
    return render_frame(table, "item")
