"""The options of repairing a study, shared by the command line and the web app."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.random_index import RandomIndex
from ahpkit.repairing.constraints import DEFAULT_BUDGET, Objective, RepairMethod


@dataclass(frozen=True, kw_only=True)
class RepairSettings:
    """Options of a repair. `repair_study` validates them.

    Parameters
    ----------
    method
        An exact search, or a learned corrector, which changes many more answers.
    max_cr
        The largest acceptable consistency ratio.
    objective
        Change the fewest answers, or make the smallest total change.
    keep_direction
        Never reverse who wins a pair.
    lock
        Two items whose answer must stay, as in --lock Cost Time. May be repeated.
    scale
        The grades that a changed answer may take: saaty, saaty9, saaty7, "power(2,3)", or such as 1,3,5.
    random_index
        The table by which CI is divided to give CR.
    budget
        The steps that the search may take for each matrix before it returns an unproved repair.
    optimiser
        How svr and mlp are trained; paper takes the published settings.
    seed
        The seed with which svr and mlp are trained.
    """

    method: RepairMethod = "exact"
    max_cr: float = CR_THRESHOLD
    objective: Objective = "fewest"
    keep_direction: bool = False
    lock: Sequence[tuple[str, str]] = ()
    scale: str = "saaty"
    random_index: RandomIndex = "saaty"
    budget: int = DEFAULT_BUDGET
    optimiser: Literal["fast", "paper"] = "fast"
    seed: int = 0

    def to_keywords(self) -> dict[str, Any]:
        """Return the keywords of `repair_study`."""
        keywords = {field.name: getattr(self, field.name) for field in fields(self)}
        return {"locked": keywords.pop("lock"), **keywords}
