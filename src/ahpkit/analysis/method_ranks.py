"""The ranks of items under the reported method and under the reasonable alternatives to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision.ranks import compute_ranks
from ahpkit.formatting import format_list, format_ordinal
from ahpkit.messages import Message, join_messages
from ahpkit.result import Result

_MAX_ITEMS = 200
_MAX_LISTED_CHALLENGERS = 3
_MAX_LISTED_METHODS = 3
_MIN_REPORTED_RANGE = 2


class MethodVariant(NamedTuple):
    """One way to compute a result: a stable `key`, a column `heading`, and a phrase that follows "under"."""

    key: str
    heading: str
    description: str


REPORTED = MethodVariant("reported", "Reported", "the reported method")


@dataclass(frozen=True, eq=False, repr=False)
class MethodRanks(Result):
    """Ranks from point estimates, under each of `methods`. The first method is the reported one.

    Attributes
    ----------
    items : in the reported order. Of more than 200: the leading 200, and each method's first two.
    ranks : ndarray (methods, items)
        Among all `item_count` items, from 1. Equal values share the better rank.
    """

    items: tuple[str, ...]
    methods: tuple[MethodVariant, ...]
    ranks: Ints
    item_count: int

    @cached_property
    def challengers(self) -> Mapping[str, tuple[MethodVariant, ...]]:
        """Each item that is not first as reported, with the methods under which it is first or shares first."""
        is_first = (self.ranks == 1) & (self.ranks[0] > 1)
        indices = sorted(np.flatnonzero(is_first.any(axis=0)), key=lambda index: -is_first[:, index].sum())
        return {
            self.items[index]: tuple(self.methods[row] for row in np.flatnonzero(is_first[:, index]))
            for index in indices
        }

    @property
    def lead_survives(self) -> bool:
        """Whether one item alone ranks first under every method."""
        return not self.challengers and int(np.count_nonzero(self.ranks[0] == 1)) == 1

    def describe_lead(self) -> str:
        """Return a sentence on whether first place depends on the method; empty for a tie that nothing joins."""
        if self.lead_survives:
            quantifier = "both" if len(self.methods) == 2 else f"all {len(self.methods)}"
            text = t"{self.items[0]} ranks first under {quantifier} methods compared."
            return Message("lead_survives_methods", text)
        clauses = []
        for name, methods in list(self.challengers.items())[:_MAX_LISTED_CHALLENGERS]:
            rows = [self.methods.index(method) for method in methods]
            verb = "ranks" if (self.ranks[rows] == 1).sum() == len(rows) else "ranks first or ties for"
            descriptions = format_list([method.description for method in methods], _MAX_LISTED_METHODS)
            clauses.append(f"{name} {verb} first under {descriptions}")
        if len(self.challengers) > len(clauses):
            clauses.append(f"{len(self.challengers) - len(clauses)} more can rank first")
        if not clauses:
            return ""
        return Message("lead_depends_on_method", t"First place depends on the method: {'; '.join(clauses)}.")

    @property
    def caption(self) -> str:
        best, worst = self.ranks.min(axis=0), self.ranks.max(axis=0)
        widest = int((worst - best).argmax())
        sentences = [self.describe_lead()]
        if (best == worst).all():
            sentences.append("No rank changes with the method.")
        elif worst[widest] - best[widest] >= _MIN_REPORTED_RANGE:
            bounds = f"{format_ordinal(int(best[widest]))} to {format_ordinal(int(worst[widest]))}"
            sentences.append(f"The rank of {self.items[widest]} varies most, from {bounds}.")
        return join_messages([sentence for sentence in sentences if sentence])


def build_method_ranks(items: Sequence[str], values: Mapping[MethodVariant, Floats]) -> MethodRanks | None:
    """Rank `items` by each of `values`, of which `REPORTED` is the first. None without two of each."""
    if len(items) < 2 or len(values) < 2:
        return None
    ranks = compute_ranks(np.array(list(values.values())))
    indices = np.argsort(ranks[0], kind="stable")
    if len(items) > _MAX_ITEMS:
        is_listed = np.zeros(len(items), bool)
        is_listed[indices[:_MAX_ITEMS]] = is_listed[np.argpartition(ranks, 1, axis=1)[:, :2]] = True
        indices = indices[is_listed[indices]]
    return MethodRanks(tuple(items[index] for index in indices), tuple(values), ranks[:, indices], len(items))
