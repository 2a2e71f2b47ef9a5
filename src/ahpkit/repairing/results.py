"""The results of `repair`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.matrix.pair_indexing import get_pair_endpoints, get_upper_triangle
from ahpkit.matrix.random_index import describe_random_index
from ahpkit.matrix.scales import format_ratio
from ahpkit.messages import Message
from ahpkit.repairing.constraints import TOLERANCE, RepairMethod, RepairOptions, find_changed_pairs
from ahpkit.repairing.diagnostics import describe_path, find_contradicting_path
from ahpkit.result import Result
lazy from ahpkit.repairing.exact.solver import find_next_best

_NEXT_BEST_COUNT = 3
_LEARNER_TEXTS = frozendict(svr="Repair by support vector regression", mlp="Repair by a neural network")


class NoRepair(AhpError):
    """No permitted changes reach `max_cr`, or none were found within the budget."""


@dataclass(frozen=True)
class Change:
    """One changed judgment: the ratio of item `a` to item `b` was `old` and becomes `new`."""

    a: str
    b: str
    old: float
    new: float
    _proposal: Proposal = field(repr=False, compare=False)

    @cached_property
    def reason(self) -> str:
        """A sentence that states which other judgments contradict `old`."""
        items, original = self._proposal.items, self._proposal.original
        return describe_path(original, items, list(map(items.index, self.chain)))

    @cached_property
    def chain(self) -> tuple[str, ...]:
        """The items from `a` to `b` along the judgments that `reason` cites; empty if it cites none."""
        items, original = self._proposal.items, self._proposal.original
        i, j = items.index(self.a), items.index(self.b)
        path = find_contradicting_path(original, i, j, self.new, original != self._proposal.matrix)
        return tuple(items[k] for k in path)

    def __str__(self) -> str:
        return f"{self.a} against {self.b}: {format_ratio(self.old)} to {format_ratio(self.new)}"


@dataclass(frozen=True, eq=False, repr=False)
class Proposal(Result):
    """A repaired matrix and its original, with the eigenvector weights and CR after repair."""

    items: tuple[str, ...]
    original: Floats
    matrix: Floats
    weights: Floats
    cr: Floats

    @cached_property
    def changed(self) -> Bools:
        """Whether each judgment differs from the original, (..., pairs) in pair order."""
        return find_changed_pairs(self.original, self.matrix)

    @property
    def change_count(self) -> Ints:
        """The number of changed judgments."""
        return self.changed.sum(axis=-1)

    @property
    def total_change(self) -> Floats:
        """The sum over the judgments of ``abs(log(new / old))``."""
        return np.nansum(np.abs(np.log(get_upper_triangle(self.matrix / self.original))), axis=-1)

    @cached_property
    def changes(self) -> tuple[Any, ...]:
        """Each `Change`, in pair order. For a stack, ``changes[k]`` holds those of matrix k."""
        if self.matrix.ndim > 2:
            elements = zip(self.original, self.matrix, self.weights, self.cr, strict=True)
            return tuple(Proposal(self.items, *element).changes for element in elements)
        rows, columns = (indices[self.changed].tolist() for indices in get_pair_endpoints(len(self.items)))
        return tuple(
            Change(self.items[i], self.items[j], float(self.original[i, j]), float(self.matrix[i, j]), self)
            for i, j in zip(rows, columns, strict=True)
        )

    @property
    def caption(self) -> str:
        return f"{format_count(int(self.change_count), 'change')}, giving CR {self.cr:.3f}."


@dataclass(frozen=True, eq=False, repr=False)
class Repair(Proposal):
    """The proposed repair of one matrix or a stack. For a stack, ``result[k]`` is the repair of matrix k.

    Attributes
    ----------
    original, matrix : ndarray (..., n, n); equal if the matrix is acceptable or has no repair
    weights_before, weights : ndarray (..., n)
    cr_before, cr : ndarray (...)
    status : ndarray (...) of str
        "acceptable" or "repaired". In a stack also "impossible" under the constraints, "not found" within
        the budget, or "unconnected" if the judgments do not connect all items.
    optimal : ndarray (...), whether the matrix meets `max_cr` and no better repair exists, by proof
    lower_bound : ndarray (...), on the number of changes or, for "smallest", on the total change
    finished_exactly : ndarray (...), whether the exact method completed a learned corrector's repair
    training : the optimiser and seed of a learned corrector
    """

    weights_before: Floats
    cr_before: Floats
    status: NDArray[np.str_]
    optimal: Bools
    lower_bound: Floats
    finished_exactly: Bools
    method: RepairMethod
    options: RepairOptions
    training: Mapping[str, Any]
    _tied_matrices: Mapping[int, Floats]  # By flat index in the stack.

    def __getitem__(self, index: str | int | tuple[int, ...] | Ints) -> Any:
        """Return an item's weight after repair, by its name, or part of a stack, by its index."""
        if isinstance(index, str):
            return super().__getitem__(index)
        ties, flat_indices = self._tied_matrices, np.ravel(self._flat_indices[index]).tolist()
        selected_ties = {new: ties[old] for new, old in enumerate(flat_indices) if old in ties}
        names = (field.name for field in fields(self) if isinstance(getattr(self, field.name), np.ndarray))
        arrays: dict[str, Any] = {name: getattr(self, name)[index] for name in names}
        return replace(self, **arrays, _tied_matrices=selected_ties)

    @cached_property
    def _flat_indices(self) -> Ints:
        if self.matrix.ndim == 2:
            raise TypeError("This is the repair of one matrix, not of a stack. See its `changes`.")
        return np.arange(self.cr.size).reshape(self.cr.shape)

    @property
    def ranking_moved(self) -> Bools:
        """Whether the ranking of the items, including its ties, changed."""
        before, after = (
            weights[..., None] > weights[..., None, :] * (1 + TOLERANCE)
            for weights in (self.weights_before, self.weights)
        )
        return np.asarray((before != after).any(axis=(-2, -1)))[()]

    @cached_property
    def ties(self) -> tuple[Any, ...]:
        """Each other `Proposal` with the same number of changes and total. For a stack, ``ties[k]``."""
        if self.matrix.ndim > 2:
            return tuple(self[k].ties for k in range(len(self.matrix)))
        return tuple(map(self._build_proposal, self._tied_matrices.get(0, ())))

    @cached_property
    def next_best(self) -> tuple[Proposal, ...]:
        """Up to three alternative repairs of one matrix, best first; none unless this repair is `optimal`.

        Each preserves at least one of the judgments that a better repair changes. Computed on first access.
        """
        return self.search_next_best(self.options.budget)[0]

    def search_next_best(self, budget: int) -> tuple[tuple[Proposal, ...], bool]:
        """Return the `next_best` repairs found within `budget` steps, and whether their order is proved."""
        if self.matrix.ndim > 2:
            raise AhpError("`next_best` needs one matrix, not a stack. Use result[k].next_best.")
        if self.status != "repaired" or not self.optimal:
            return (), True
        best = np.array([self.matrix, *self._tied_matrices.get(0, ())])
        options = replace(self.options, budget=budget)
        matrices, is_proved = find_next_best(self.original, best, options, _NEXT_BEST_COUNT)
        return tuple(map(self._build_proposal, matrices)), is_proved

    def _build_proposal(self, matrix: Floats) -> Proposal:
        weights, cr = self.options.compute_weights_and_cr(matrix)
        return Proposal(self.items, self.original, matrix, weights, cr[()])

    @property
    def summary(self) -> str:
        """The outcome, in a sentence."""
        limit = f"CR {self.options.max_cr:g}"
        if self.matrix.ndim > 2:
            failing = (self.cr_before > self.options.max_cr).sum()
            repaired = (self.status == "repaired").sum()
            matrices = format_count(self.cr.size, "matrix", "matrices")
            if not failing:
                return f"Of {matrices}, none is above {limit}."
            changes = format_count(int(self.change_count.sum()), "change")
            return f"{failing:,} of {matrices} above {limit}; {repaired:,} repaired with {changes}."
        if self.status == "repaired":
            changes = format_count(int(self.change_count), "change brings", "changes bring")
            return f"{changes} CR from {self.cr_before:.3f} to {self.cr:.3f}."
        if self.status == "acceptable":
            return f"CR {self.cr:.3f} is within {self.options.max_cr:g}: nothing needs to change."
        if self.status == "unconnected":
            return "The answers do not link all items, so there is no CR to repair."
        if self.status == "impossible":
            advice = "Unlock an answer" if self.options.locked.any() else "Use a scale that has the grade 1"
            return f"No repair exists: no permitted changes reach {limit} from {self.cr:.3f}. {advice}, or allow a higher CR."
        return f"No repair to {limit} was found within the budget, though one may exist. Raise the budget."

    @property
    def notes(self) -> tuple[Message, ...]:
        """The optimality status, any ties, and the matrices that could not be repaired."""
        notes = list(self._iter_stack_notes() if self.matrix.ndim > 2 else self._iter_matrix_notes())
        if len(self.items) == 3 and np.any(self.status == "repaired"):
            text = "With three items the data can't single out one answer: any of the three may be wrong."
            notes.append(Message("repair_not_identifiable", text))
        return tuple(notes)

    def _iter_matrix_notes(self) -> Iterator[Message]:
        if self.status == "repaired":
            yield self._describe_optimality()
            if self.ties:
                others = format_count(len(self.ties), "other repair is", "other repairs are")
                text = t"{others} just as small; the tie is broken by lower CR, then by item name."
                yield Message("repair_tied", text)
        if self.status != "unconnected" and np.isnan(self.original).any():
            yield Message("repair_cr_optimistic", "Some pairs are unanswered, so CR is optimistic.")

    def _describe_optimality(self) -> Message:
        if self.finished_exactly:
            text = "The learned corrector did not reach the CR, so the exact method finished the repair."
            return Message("repair_finished_exactly", text)
        if self.method != "exact":
            text = "A learned corrector rewrites many answers; the exact method changes the fewest."
            return Message("repair_learned", text)
        if self.optimal:
            claim = "changes fewer answers" if self.options.objective == "fewest" else "changes less in all"
            return Message("repair_optimal", t"Proved: no repair {claim}.")
        if self.options.objective == "smallest":
            return Message(
                "repair_total_unproved",
                t"Not proved best: the total change is {self.total_change:.3f}, and the search ran out of steps "
                t"having shown that at least {self.lower_bound:.3f} is needed.",
            )
        if self.lower_bound == self.change_count:
            text = "No repair changes fewer answers, but the search ran out of steps: smaller changes may do."
            return Message("repair_only_count_proved", text)
        return Message(
            "repair_count_unproved",
            t"Not proved best: the search ran out of steps having shown that at least {self.lower_bound:,.0f} must change.",
        )

    def _iter_stack_notes(self) -> Iterator[Message]:
        is_repaired = self.status == "repaired"
        if is_repaired.any() and self.optimal[is_repaired].all():
            yield Message("repairs_optimal", "Each repair is proved best.")
        if self.method == "exact" and (count := (is_repaired & ~self.optimal).sum()):
            yield Message("repairs_unproved", t"Not proved best within the budget: {count:,}.")
        if count := self.finished_exactly.sum():
            text = (
                t"Finished by the exact method, since the learned corrector did not reach the CR: {count:,}."
            )
            yield Message("repairs_finished_exactly", text)
        if tied_count := len(self._tied_matrices):
            text = t"With another repair just as small, and the tie broken by lower CR, then by item name: {tied_count:,}."
            yield Message("repairs_tied", text)
        for status, code, reason in (
            ("impossible", "repairs_impossible", "no permitted repair exists"),
            ("not found", "repairs_not_found", "no repair was found within the budget"),
            ("unconnected", "repairs_unconnected", "the answers do not link all items"),
        ):
            if count := (self.status == status).sum():
                yield Message(code, t"Left as they are, since {reason}: {count:,}.")

    @property
    def description(self) -> str:
        """The method and its options, in a sentence."""
        options = self.options
        goal = "fewest changes" if options.objective == "fewest" else "smallest total change"
        parts = [_LEARNER_TEXTS.get(self.method, f"Exact repair for the {goal}")]
        parts += [f"{name} {value}" for name, value in self.training.items()]
        parts += [f"CR at most {options.max_cr:g}", f"scale {options.scale.name}"]
        if options.keep_direction:
            parts.append("no winner reversed")
        if options.locked.any():
            parts.append(f"{format_count(int(options.locked.sum()), 'answer')} locked")
        return f"{'; '.join(parts)}; {describe_random_index(len(self.items), options.random_index)}."

    @property
    def caption(self) -> str:
        return f"{self.description}\n{' '.join([self.summary, *self.notes])}"
