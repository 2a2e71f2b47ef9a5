"""Repairing every inconsistent matrix of a Study, which yields a new Study and the proposals."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError, require_type
from ahpkit.formatting import format_count
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.graph import require_connected
from ahpkit.matrix.individuals import IndividualPriorities, compute_individual_priorities
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.random_index import RandomIndex
from ahpkit.messages import Message
from ahpkit.repairing.constraints import RepairMethod, validate_max_cr
from ahpkit.repairing.dispatch import repair
from ahpkit.repairing.results import NoRepair, Repair
from ahpkit.result import Result
from ahpkit.study.names import NameIndex
from ahpkit.study.study import Comparison, Source, Study


@dataclass(frozen=True, eq=False)
class ComparisonRepair:
    """The proposals for one comparison.

    Attributes
    ----------
    respondents, before : the IDs of its respondents, and their weights and CR before repair
    failing : the indices in `respondents` of those above `max_cr`
    repairs : a stack with one repair for each index in `failing`, or None if there are none
    description : the method and its options
    """

    name: str
    items: tuple[str, ...]
    respondents: tuple[str, ...]
    before: IndividualPriorities
    failing: Ints
    repairs: Repair | None
    description: str
    summary: str
    notes: tuple[Message, ...]

    def __iter__(self) -> Iterator[tuple[str, Repair]]:
        """Yield each failing respondent's ID and repair, in descending order of CR."""
        if self.repairs is not None:
            for k in np.argsort(-self.repairs.cr_before, kind="stable").tolist():
                yield self.respondents[self.failing[k]], self.repairs[k]


@dataclass(frozen=True, eq=False, repr=False)
class StudyRepair(Result):
    """A repaired copy of a study, in `study`, and the changes in each comparison."""

    study: Study
    comparisons: tuple[ComparisonRepair, ...]

    @property
    def caption(self) -> str:
        lines = (" ".join([f"{result.name}: {result.summary}", *result.notes]) for result in self.comparisons)
        return "\n".join(lines)


def repair_study(
    study: Study,
    method: RepairMethod = "exact",
    max_cr: float = CR_THRESHOLD,
    *,
    locked: Iterable[tuple[str, str]] = (),
    random_index: RandomIndex = "saaty",
    **options: Any,
) -> StudyRepair:
    """Repair each respondent's matrix in each comparison. The options are those of `repair`.

    Repeated judgments of a pair count as one, their geometric mean, as they do for CR. A change sets every
    repeat. A `locked` pair applies to every respondent, in each comparison that has both items.

    Examples
    --------
    >>> panel = Panel.from_matrices(np.array([[1, 2, 1 / 2], [1 / 2, 1, 2], [2, 1 / 2, 1]]))
    >>> study = Study((Comparison.from_panel("criteria", ["Cost", "Time", "Risk"], panel),), ["Ana"])
    >>> repair_study(study, locked=[("Cost", "Time"), ("Time", "Risk")]).study.to_frame().value.tolist()
    [2.0, 2.0, 2.0]
    """
    require_type("study", study, Study, "ahpkit.read")
    validate_max_cr(max_cr)
    if not study.comparisons:
        raise AhpError("The study has no pairwise judgments to repair. Give a file that has some.")
    for comparison in study.comparisons:
        if comparison.panel.kind == "best-worst":
            raise AhpError(
                f"{comparison.name!r} has best-worst judgments, and repair is for pairwise matrices. Analyse the "
                "study instead: that gives each input-based CR, and names the ratings to revisit."
            )
    locks = _resolve_locks(study, locked)
    options |= {"method": method, "max_cr": max_cr, "random_index": random_index}
    results = tuple(
        _repair_comparison(comparison, study.respondents, options | {"locked": locks[comparison.name]})
        for comparison in study.comparisons
    )
    if len(results) == 1 and len(results[0].respondents) == 1:
        # The study's only matrix must have a repair, as in `repair`.
        require_connected(~np.isnan(study.comparisons[0].panel.to_matrices()[0][0]), results[0].items)
        for _, proposal in results[0]:
            if proposal.status != "repaired":
                raise NoRepair(proposal.summary)
    comparisons = tuple(
        replace(comparison, panel=_apply_repairs(comparison.panel, result))
        for comparison, result in zip(study.comparisons, results, strict=True)
    )
    changes = sum(int(result.repairs.change_count.sum()) for result in results if result.repairs is not None)
    note = Message("study_repaired", t"Repair to CR {max_cr:g} changed {format_count(changes, 'answer')}.")
    titles = study.source.titles if study.source else frozenset()
    source = Source("a repaired copy", notes=(note,), titles=titles, derived_from=study.input_files)
    return StudyRepair(replace(study, comparisons=comparisons, source=source), results)


def _resolve_locks(study: Study, locked: Iterable[tuple[str, str]]) -> dict[str, list[tuple[str, str]]]:
    locks: dict[str, list[tuple[str, str]]] = {comparison.name: [] for comparison in study.comparisons}
    all_items = NameIndex(item for comparison in study.comparisons for item in comparison.items)
    for a, b in locked:
        is_matched = False
        for comparison in study.comparisons:
            first, second = map(NameIndex(comparison.items).find, (a, b))
            if first is not None and second is not None:
                locks[comparison.name].append((first, second))
                is_matched = True
        if not is_matched:
            unknown = [name for name in (a, b) if all_items.find(name) is None]
            advice = all_items.suggest_name(unknown[0]) if unknown else "Name two items of one comparison."
            raise AhpError(f"Cannot lock {a!r} against {b!r}: no comparison has both. {advice}")
    return locks


def _repair_comparison(
    comparison: Comparison, ids: Sequence[str], options: dict[str, Any]
) -> ComparisonRepair:
    panel, items, max_cr = comparison.panel, comparison.items, options["max_cr"]
    before = compute_individual_priorities(panel, random_index=options["random_index"])
    failing = np.flatnonzero(before.cr > max_cr)
    repairs = None
    notes: list[Message] = []
    try:
        # Repairing a consistent matrix validates the options, even if no respondent fails.
        description = repair(np.ones((len(items), len(items))), items=items, **options).description
        if len(failing):
            matrices, counts = panel.take(failing).to_matrices()
            repairs = repair(matrices, items=items, **options)
    except AhpError as error:
        raise AhpError(t"In the comparison {comparison.name!r}: {error.message}") from None
    if repairs is not None:
        notes += repairs.notes
        if (counts > 1).any():
            text = "A pair answered more than once counts as its geometric mean; a change sets every repeat."
            notes.append(Message("repair_repeated_pairs", text))
    if panel.kind == "fuzzy":
        description += " Repair works on the middle values; a changed judgment keeps its relative bounds."
    if 0 < (count := int(np.isnan(before.cr).sum())) < panel.respondent_count:
        template = t"Left as they are, since the answers do not link all items: {count:,}."
        notes.append(Message("repairs_unconnected", template))
    respondents = tuple(ids[index] for index in comparison.respondent_indices.tolist())
    summary = _summarize_repairs(before.cr[~np.isnan(before.cr)], repairs, max_cr)
    return ComparisonRepair(
        comparison.name, items, respondents, before, failing, repairs, description, summary, tuple(notes)
    )


def _summarize_repairs(cr: Floats, repairs: Repair | None, max_cr: float) -> str:
    if not len(cr):
        return "Nobody's answers link all items, so there is no CR to repair."
    if repairs is None:
        subject = "CR" if len(cr) == 1 else f"The highest of {len(cr):,} CRs"
        return f"{subject} is {cr.max():.3f}: nothing needs to change."
    repaired_count, change_count = (repairs.status == "repaired").sum(), int(repairs.change_count.sum())
    failing = f"{repairs.cr.size:,} of {format_count(len(cr), 'matrix', 'matrices')} above CR {max_cr:g}"
    return f"{failing}; {repaired_count:,} repaired with {format_count(change_count, 'change')}."


def _apply_repairs(panel: Panel, result: ComparisonRepair) -> Panel:
    """Return `panel` with each changed judgment replaced, in its original orientation."""
    if result.repairs is None:
        return panel
    stack_indices = np.full(panel.respondent_count, -1)
    stack_indices[result.failing] = np.arange(len(result.failing))
    stack_index = stack_indices[panel.respondent_index]
    rows = np.flatnonzero((stack_index >= 0) & result.repairs.changed[stack_index, panel.pair_index])
    value = panel.value.copy()
    value[rows] = result.repairs.matrix[stack_index[rows], panel.row_index[rows], panel.column_index[rows]]
    if panel.bounds is None:
        return replace(panel, value=value)
    factors = (value / panel.value)[:, None, None] ** np.array([1, -1, 0, 0])[:, None]  # By cell of `bounds`.
    return replace(panel, value=value, bounds=panel.bounds * factors)
