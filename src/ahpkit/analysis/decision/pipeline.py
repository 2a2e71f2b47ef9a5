"""Combining the results of single comparisons into a Decision."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from ahpkit.analysis.decision.aligned_results import AlignedResult
from ahpkit.analysis.decision.data_notes import generate_data_notes
from ahpkit.analysis.decision.result import Decision
from ahpkit.analysis.decision.sensitivity import check_size_limits, get_varied_items
from ahpkit.analysis.decision.solvers import HierarchySolver, LocalWeights, NetworkSolver, Solver
from ahpkit.analysis.decision.subnetwork_solver import JudgmentSolver, SubnetworkSolver
from ahpkit.analysis.decision.subnetworks import SubnetworkDecision
from ahpkit.decision.scoring import SCORING_METHODS
from ahpkit.errors import AhpError, require_choice
from ahpkit.formatting import format_list
from ahpkit.matrix.priority_methods import normalize_weights
from ahpkit.messages import Message
from ahpkit.study.alignment import find_item_indices
from ahpkit.study.hierarchy_inference import infer_model
from ahpkit.study.model import Model
from ahpkit.study.study import Study
from ahpkit.study.subnetworks import NestedModel, mentions_cost_or_risk

if TYPE_CHECKING:
    from ahpkit.analysis.results import ComparisonResult

_RELATIVE_TOTAL_TOLERANCE = 0.005
_MIN_PERCENTAGE_TOTAL, _MAX_PERCENTAGE_TOTAL = 50, 150


def compute_decision(
    study: Study,
    results: Mapping[str, ComparisonResult],
    *,
    synthesis: str = "distributive",
    bocr: str | None = None,
    seed: int = 0,
    intervals: bool = True,
) -> tuple[Decision | None, tuple[Message, ...]]:
    """Combine `results`, by comparison name, through the study's model or the hierarchy that they imply.

    If there is no decision, the notes give the reason; a single comparison has neither.
    """
    require_choice("synthesis", synthesis, SCORING_METHODS)
    model = study.model
    if model is None:
        model, notes = infer_model({comparison.name: comparison.items for comparison in study.comparisons})
        if model is None:
            return None, notes
    if unanswered := [spec.name for spec in model.comparisons if spec.name not in results]:
        note = Message(
            "comparisons_unanswered",
            t"There are no judgments yet for {format_list(unanswered, quote=True)}, so there are no global "
            t"weights or scores. Add them to the model file, or give a survey file with it.",
        )
        return None, (note,)
    aligned: dict[str, AlignedResult] = {}
    for spec in model.comparisons:
        result = results[spec.name]
        order = (
            slice(None) if result.items == spec.items else np.argsort(find_item_indices(result.items, spec))
        )
        aligned[spec.name] = AlignedResult(result, order)
    solver = build_solver(model, {name: result.weights for name, result in aligned.items()}, synthesis, bocr)
    create_decision: Callable[..., Decision] = Decision
    notes = tuple(
        _generate_subnetwork_notes(solver)
        if isinstance(solver, SubnetworkSolver)
        else _generate_notes(solver)
    )
    if isinstance(solver, SubnetworkSolver):
        create_decision, solver = partial(SubnetworkDecision, _nested_solver=solver), solver.outline
    criteria, parents, depths = zip(*solver.rows, strict=True) if solver.rows else ((), (), ())
    decision = create_decision(
        solver.model,
        synthesis,
        seed,
        study.model is None,
        criteria,
        parents,
        depths,
        *solver.solve(),
        notes=notes,
        _solver=solver,
        _results=aligned,
        _compute_intervals=intervals,
    )
    return decision, ()


def build_solver(
    model: Model, judged_weights: LocalWeights, synthesis: str = "distributive", bocr: str | None = None
) -> JudgmentSolver:
    """Return the solver of `model`, given the local weights of each of ``model.comparisons``."""
    method = SCORING_METHODS[synthesis]
    if (model.is_network or isinstance(model, NestedModel)) and not method.is_distributive:
        raise AhpError(f"The {synthesis} synthesis is for hierarchies, and this is a network. Leave it out.")
    weights = {spec.name: np.ones(1) for spec in model.comparison_specs if len(spec.items) == 1}
    for name, fixed in model.weights.items():
        weights[name] = normalize_weights(np.fromiter(fixed.values(), np.float64))
    weights.update(judged_weights)
    if isinstance(model, NestedModel):
        return SubnetworkSolver(model, weights, bocr)
    return (NetworkSolver if model.is_network else HierarchySolver)(model, method, weights)


def _generate_subnetwork_notes(solver: SubnetworkSolver) -> Iterator[Message]:
    if not solver.model.negative_merits and (
        merits := list(filter(mentions_cost_or_risk, solver.model.subnetworks))
    ):
        text = (
            t"A high priority under {format_list(merits, quote=True)} counts in favour of an alternative. If it "
            t"should count against, list the costs and risks under 'negative_merits' in the model file."
        )
        yield Message("costs_counted_as_benefits", text)
    unused = []
    for part in solver.parts:
        for note in _generate_notes(part.solver):
            yield Message(note.code, t"In {part.label!r}: {note}") if part.label else note
        if part.owners and not part.solver.alternatives:
            unused += [leaf for leaf in part.solver.model.leaves if leaf not in part.owners]
    if unused:
        names = format_list(unused, quote=True)
        text = (
            t"No subnetwork scores the alternatives under {names}, so the other criteria share that weight."
        )
        yield Message("criteria_without_subnetwork", text)


def _has_unexpected_total(weights: Collection[float]) -> bool:
    """Integers such as 5, 3, 1 are ratios. Shares that sum to neither 1 nor 100 may contain a typo."""
    total = sum(weights)
    could_be_percentages = _MIN_PERCENTAGE_TOTAL < total < _MAX_PERCENTAGE_TOTAL
    if all(weight.is_integer() for weight in weights) and not could_be_percentages:
        return False
    return all(abs(total / expected - 1) > _RELATIVE_TOTAL_TOLERANCE for expected in (1, 100))


def _generate_notes(solver: Solver) -> Iterator[Message]:
    model = solver.model
    if isinstance(solver, HierarchySolver):
        yield from generate_data_notes(solver)
    for name, fixed in model.weights.items():
        if name not in model.scales and _has_unexpected_total(fixed.values()):
            total = sum(fixed.values())
            text = t"The weights of {name!r} sum to {total:.4g}; their ratios were kept."
            yield Message("weights_rescaled", text)
    # Two criteria that only share a name, such as "Other", would wrongly share their judgments.
    repeated = [name for name, count in Counter(name for name, _, _ in model.rows).items() if count > 1]
    if shared := [name for name in repeated if model.alternatives or name in model.children]:
        yield Message(
            "criterion_shared",
            t"A name under several parents is one criterion, judged once: {format_list(shared, quote=True)}. "
            t"If different things are meant, give each its own name.",
        )
    if shared_leaves := [name for name in repeated if name not in shared]:
        yield Message(
            "leaves_shared",
            t"A name under several parents is one criterion, whose global weights are summed: "
            t"{format_list(shared_leaves, quote=True)}. If these are each parent's own classes, list them under "
            t"'classes' in a model file.",
        )
    if isinstance(solver, NetworkSolver):
        nodes = list(solver.node_index)
        if len(solver.start_nodes) > 1 and not solver.chain.has_unique_limit:
            starts = format_list((nodes[index] for index in solver.start_nodes), quote=True)
            text = t"The network has no single goal, so priority starts in equal shares from {starts}."
            yield Message("network_without_goal", text)
        sinks = [node for node in compress(nodes, solver.chain.is_sink) if node not in model.alternatives]
        if sinks and model.alternatives:
            names = format_list(sinks, quote=True)
            text = t"Nothing is compared for {names}, so no priority passes from there to the alternatives."
            yield Message("network_sinks", text)
    if len(get_varied_items(solver)) > 1 and (note := check_size_limits(solver)):
        yield note
