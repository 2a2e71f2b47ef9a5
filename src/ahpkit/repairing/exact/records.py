"""The record types on which `branch_and_bound` operates, and their initial values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ahpkit._typing import Bools
from ahpkit.repairing.exact.problem import RepairProblem

type Records = NDArray[np.void]


def _define_record(floats: str, integers: str = "") -> np.dtype[Any]:
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()]
    return np.dtype(fields, align=True)


# u and v approximate the right and left eigenvectors, with v.u = 1; au and va are A u and v A; imbalance is
# v au - u va; missing_count is Harker's diagonal. The other fields are temporaries of single functions.
ITEM = _define_record("u v au va imbalance missing_count degree potential diagonal theta shift low high")
# An observed pair (i, j): its ratio and log, and the lowest and highest log grade to which it may change.
JUDGMENT = _define_record("ratio original lowest highest", "i j is_freed")
# The freed judgment `index`: its current log and ratio, its bounds in the current node, and the gradient of v A u.
VARIABLE = _define_record("ratio original current low high gradient", "i j index")
# A fixed judgment's parabola, weight * (residual + theta_j - theta_i)^2. Freeing it gains `offset` less than that.
TERM = _define_record("weight residual offset")
# A judgment that may be freed below a node, and a bound on its share of the gain.
CANDIDATE = _define_record("gain", "index")
# A node of the tree of sets. Its `change_count` further changes must gain `min_gain` in the model whose terms
# were fitted at `model_depth`.
NODE = _define_record("min_gain", "change_count candidate_count branch_count visited_count model_depth")
# max_log_span bounds log(max weight / min weight). multiplier is the Lagrange multiplier of the total change,
# and lower_bound is a bound on that total.
STATE = _define_record(
    "max_lambda max_log_span steps budget best_total best_changes multiplier lower_bound total derivative",
    "tie_count is_stopped",
)


def build_items(problem: RepairProblem) -> Records:
    n = len(problem.matrix)
    items = np.zeros(n, ITEM)
    items["u"], items["v"], items["missing_count"] = 1 / n, 1, np.isnan(problem.matrix).sum(axis=1)
    return items


def build_judgments(problem: RepairProblem) -> Records:
    judgments = np.zeros(len(problem.original), JUDGMENT)
    judgments["i"], judgments["j"] = rows, columns = problem.pairs.T
    judgments["ratio"], judgments["original"] = problem.matrix[rows, columns], problem.original
    judgments["lowest"], judgments["highest"] = problem.lowest, problem.highest
    return judgments


def build_unused_variables(count: int) -> Records:
    """Return variables that are fixed at their current value, so that they affect nothing."""
    variables = np.zeros(count, VARIABLE)
    variables["ratio"] = 1
    return variables


def build_variables(judgments: Records, may_change: Bools) -> Records:
    """Return a variable for each judgment in `may_change`, which may keep its value or take a permitted grade."""
    selected = judgments[may_change]
    variables = np.zeros(len(selected), VARIABLE)
    for name in ("i", "j", "ratio", "original"):
        variables[name] = selected[name]
    variables["index"], variables["current"] = np.flatnonzero(may_change), selected["original"]
    variables["low"] = np.minimum(selected["lowest"], selected["original"])
    variables["high"] = np.maximum(selected["highest"], selected["original"])
    return variables
