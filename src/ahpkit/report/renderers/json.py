"""An Analysis as built-in types for strict JSON. An unknown or inapplicable value is None."""

from collections.abc import Sequence
from itertools import compress
from math import isnan
from typing import Any

import numpy as np
lazy from numpy.typing import ArrayLike

from ahpkit.analysis.options import Settings
from ahpkit.analysis.results import Analysis, ComparisonResult
from ahpkit.errors import require_type
from ahpkit.matrix.random_index import get_random_index
from ahpkit.matrix.scales import Scale
from ahpkit.messages import format_flag, render_text
from ahpkit.report.anonymity import get_comparison_labels
from ahpkit.report.renderers.method_ranks_json import serialize_method_ranks
from ahpkit.study.labels import get_respondent_labels
from ahpkit.version import VERSION
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.group.diagnostics.clusters import RespondentClusters
lazy from ahpkit.group.diagnostics.subgroups import Subgroups
lazy from ahpkit.group.dpm import DpmFit
lazy from ahpkit.matrix.best_worst import BestWorstPriorities
lazy from ahpkit.matrix.fuzzy import FuzzyPriorities
lazy from ahpkit.report.renderers.decision_json import serialize_alternatives, serialize_decision
lazy from ahpkit.study.study import Study

type JsonObject = dict[str, Any]

_MAX_LISTED_TRIADS = 1000


def to_json_data(analysis: Analysis) -> JsonObject:
    """Return everything that ``ahpkit analyze --json`` prints, including the respondents' IDs."""
    require_type("analysis", analysis, Analysis, "ahpkit.analyze")
    study, decision = analysis.study, analysis.decision
    respondent_labels = get_respondent_labels(study.respondents)
    labels = get_comparison_labels(study)
    comparisons = [
        _serialize_comparison(result, study, labels.get(result.name, result.name), respondent_labels)
        for result in analysis.comparisons
    ]
    return {
        "version": VERSION,
        "settings": _serialize_settings(analysis.settings),
        "read": _serialize_source(study),
        "comparisons": comparisons,
        "alternatives": None if decision is None else serialize_alternatives(decision),
        "decision": None if decision is None else serialize_decision(decision, study.respondents),
        "fuzzified": None
        if analysis.fuzzy_decision is None
        else _serialize_fuzzy_decision(analysis.fuzzy_decision),
        "notes": [render_text(note, format_flag) for note in analysis.notes],
    }


def _serialize_settings(settings: Settings) -> JsonObject:
    options = {
        "method": settings.method,
        "aggregate": settings.aggregate,
        "mean": settings.mean,
        "random_index": settings.random_index,
        "rescale": settings.rescale,
        "alpha": settings.alpha,
        "kernel": settings.kernel,
        "scale": settings.scale,
        "spread": settings.spread,
        "fuzzy_method": settings.fuzzy_method,
        "fuzzify": settings.fuzzify,
        "fuzzy_scale": settings.fuzzy_scale,
        "best_worst_model": settings.best_worst_model,
        "by": settings.by,
        "max_cr": settings.max_cr,
        "exclude": settings.exclude,
        "intervals": settings.intervals,
        "synthesis": settings.synthesis,
        "bocr": settings.bocr,
        "seed": settings.seed,
    }
    return {key: _serialize_option(value) for key, value in options.items()}


def _serialize_option(value: Any) -> Any:
    """Convert an option. From Python it can also be a NumPy value, a Scale or a kernel function."""
    if callable(value):
        return "own"
    return np.asarray(value.grades if isinstance(value, Scale) else value).tolist()


def _serialize_source(study: Study) -> JsonObject | None:
    if (source := study.source) is None:
        return None
    notes = [note.prefix_location().render(format_flag) for note in source.notes]
    return {"layout": source.layout, "notes": notes}


def _to_builtin(values: ArrayLike) -> Any:
    """Convert to a float or nested lists, with None for NaN and infinity."""
    numbers = np.asarray(values, dtype=np.float64)
    return np.where(np.isfinite(numbers), numbers.astype(object), np.array(None)).tolist()


def _key_by_item(items: Sequence[str], values: ArrayLike | None) -> JsonObject | None:
    if values is None or np.isnan(values).all():
        return None
    return dict(zip(items, _to_builtin(values), strict=True))


def _serialize_comparison(
    result: ComparisonResult, study: Study, label: str, respondent_labels: Sequence[str]
) -> JsonObject:
    items, pooled = result.items, result.pooled
    ids = [study.respondents[index] for index in result.respondent_indices.tolist()]
    return {
        "name": result.name,
        "label": label,
        "kind": result.panel.kind,
        "how": str(result.method_description),
        "weights": _key_by_item(items, result.weights),
        "intervals": _key_by_item(items, result.intervals),
        "classical": _key_by_item(items, pooled.weights),
        "method_ranks": serialize_method_ranks(result.method_ranks),
        "cr": result.cr,
        "median_cr": _to_builtin(result.individuals.median_cr),
        "share_failing": _to_builtin(result.individuals.share_failing),
        "fuzzy": None if result.fuzzy is None else _serialize_fuzzy(result.fuzzy),
        "best_worst": None if result.best_worst is None else _serialize_best_worst(result.best_worst, items),
        "consistency": None
        if result.best_worst is not None
        else {
            "lambda_max": _to_builtin(pooled.lambda_max),
            "ci": _to_builtin(pooled.ci),
            "random_index": get_random_index(len(items), pooled.random_index),
            "table": pooled.random_index,
            "optimistic": bool(pooled.optimistic),
            "gci": _to_builtin(pooled.gci),
            "koczkodaj": _to_builtin(pooled.koczkodaj),
            "circular_triad_count": len(pooled.circular_triads),
            "circular_triads": pooled.circular_triads[:_MAX_LISTED_TRIADS],
        },
        "suspects": [
            {
                "a": judgment.a,
                "b": judgment.b,
                "value": judgment.value,
                "suggested": judgment.suggested,
                "reason": str(judgment.reason),
            }
            for judgment in result.suspects
        ],
        "group": _serialize_group(result, study, ids),
        "dpm": None if result.dpm is None else _serialize_dpm(result.dpm, ids),
        "notes": [render_text(note, format_flag) for note in result.notes],
        "respondents": _serialize_respondents(result, ids, respondent_labels),
    }


def _serialize_fuzzy(fuzzy: FuzzyPriorities) -> JsonObject:
    middle_cr, bounds_cr = _to_builtin(fuzzy.gogus_boucher_cr)
    return {
        "method": fuzzy.method,
        "weights": _key_by_item(fuzzy.items, fuzzy.weights),
        "fuzzy_weights": _key_by_item(fuzzy.items, fuzzy.fuzzy_weights),
        "buckley_weights": _key_by_item(fuzzy.items, fuzzy.buckley_weights),
        "zero_weight_items": fuzzy.zero_weight_items,
        "gogus_boucher_cr": {"middle": middle_cr, "bounds": bounds_cr},
        "matrix": _to_builtin(fuzzy.matrix),
    }


def _serialize_fuzzy_decision(decision: Decision) -> JsonObject:
    return {
        "scores": _key_by_item(decision.alternatives, decision.scores),
        "leaf_weights": _key_by_item(decision.leaves, decision.leaf_weights),
    }


def _serialize_best_worst(
    result: BestWorstPriorities, items: Sequence[str], row: int | tuple[()] = ()
) -> JsonObject:
    """Serialize one solution, or that at `row` of a stack."""
    names = [*items, None]  # The index -1 selects None.
    return {
        "model": result.model,
        "best": names[result.best_index[row]],
        "worst": names[result.worst_index[row]],
        "best_to_others": _key_by_item(items, result.best_to_others[row]),
        "others_to_worst": _key_by_item(items, result.others_to_worst[row]),
        "xi": _to_builtin(result.xi[row]),
        "threshold": _to_builtin(result.threshold[row]),
        "revisit": names[result.revisit_index[row]],
        "weight_ranges": None
        if result.weight_ranges is None
        else _key_by_item(items, result.weight_ranges[row]),
    }


def _serialize_group(result: ComparisonResult, study: Study, ids: list[str]) -> JsonObject | None:
    group, screening, consensus = result.group, result.screening, result.consensus
    if group is None or screening is None:
        return None
    items, outranks = result.items, None
    if group.outranks is not None:
        outranks = {item: _key_by_item(items, row) for item, row in zip(items, group.outranks, strict=True)}
    return {
        "aggregate": group.how,
        "converged": bool(group.converged),
        "interval_method": group.interval_method or None,
        "outranks": outranks,
        "ties": group.ties,
        "flags": screening.counts,
        "doubtful_questions": [
            {"a": pair.a, "b": pair.b, "people": pair.contradiction_count, "checked": pair.tested_count}
            for pair in screening.flagged_pairs
        ],
        "consensus": None if consensus is None else {"value": consensus.value, "label": consensus.label},
        "factions": None if result.factions is None else _serialize_clusters(result.factions, ids),
        "subgroups": None if result.subgroups is None else _serialize_subgroups(result.subgroups),
        "max_cr": _serialize_cr_filter(result, study),
    }


def _serialize_cr_filter(result: ComparisonResult, study: Study) -> JsonObject | None:
    if (cr_filter := result.cr_filter) is None:
        return None
    excluded_indices = study[result.name].respondent_indices[cr_filter.excluded_indices]
    return {
        "limit": cr_filter.max_cr,
        "left_out": [study.respondents[index] for index in excluded_indices.tolist()],
        "weights_unfiltered": _key_by_item(result.items, cr_filter.weights_unfiltered),
    }


def _serialize_clusters(clusters: RespondentClusters, ids: list[str]) -> list[JsonObject]:
    return [
        {
            "weights": _key_by_item(clusters.items, weights),
            "members": list(compress(ids, clusters.membership == index)),
        }
        for index, weights in enumerate(clusters.weights)
    ]


def _serialize_subgroups(subgroups: Subgroups) -> JsonObject:
    items, names = subgroups.items, subgroups.names
    return {
        "column": subgroups.column,
        "groups": [
            {
                "name": name,
                "size": int(size),
                "weights": _key_by_item(items, group.weights),
                "intervals": _key_by_item(items, group.intervals),
            }
            for name, size, group in zip(names, subgroups.sizes, subgroups.groups, strict=True)
        ],
        "differences": [
            {
                "subgroup": names[first],
                "minus": names[second],
                "weights": _key_by_item(items, subgroups.differences[index]),
                "intervals": _key_by_item(items, subgroups.difference_intervals[index]),
                "clear": list(compress(items, subgroups.is_significant[index])),
            }
            for index, (first, second) in enumerate(subgroups.pairs)
        ],
        "notes": [render_text(note, format_flag) for note in subgroups.notes],
    }


def _serialize_dpm(fit: DpmFit, ids: list[str]) -> JsonObject:
    return {
        "alpha": fit.alpha,
        "kernel": fit.kernel,
        "scale": fit.scale.name,
        "spread": fit.spread,
        "criterion": _to_builtin(fit.criterion),
        "converged": bool(fit.converged),
        "penalised": bool(fit.penalised),
        "moved": [
            {
                "respondent": ids[judgment.respondent],
                "a": judgment.a,
                "b": judgment.b,
                "given": judgment.value,
                "used": judgment.grade,
            }
            for judgment in fit.moved
        ],
    }


def _serialize_respondents(
    result: ComparisonResult, ids: list[str], labels: Sequence[str]
) -> list[JsonObject]:
    individuals, screening = result.individuals, result.screening
    weights, cr = individuals.weights.tolist(), _to_builtin(individuals.cr)
    rows = [
        {
            "id": ids[row],
            "label": labels[index],
            "weights": None if isnan(weights[row][0]) else dict(zip(result.items, weights[row], strict=True)),
            "cr": cr[row],
            "answered": int(individuals.answered[row]),
        }
        for row, index in enumerate(result.respondent_indices.tolist())
    ]
    if individuals.fuzzy_weights is not None:
        for row, numbers in zip(rows, individuals.fuzzy_weights, strict=True):
            row["fuzzy_weights"] = _key_by_item(result.items, numbers)
    if individuals.best_worst is not None:
        for index, row in enumerate(rows):
            row["best_worst"] = _serialize_best_worst(individuals.best_worst, result.items, index)
    if screening is not None:
        columns = screening.reliability_weights.tolist(), screening.individual_flags, screening.descriptions
        for row, reliability_weight, flags, description in zip(rows, *columns, strict=True):
            note = str(description)
            if row["cr"] is None:
                note += (
                    " The judgments do not link all items, so this respondent has no weights of their own."
                )
            row |= {"counted": reliability_weight, "flags": flags, "note": note}
    return rows
