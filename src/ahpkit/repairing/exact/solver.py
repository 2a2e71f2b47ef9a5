"""Exact repair of one matrix by iterative deepening, with a heuristic fallback when the budget is exceeded."""

import heapq
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.repairing.constraints import RepairOptions, find_changed_pairs
from ahpkit.repairing.exact import greedy, records
from ahpkit.repairing.exact.jit import RUNNER
from ahpkit.repairing.exact.problem import LAMBDA_TOLERANCE, RepairProblem

_HEURISTIC_SHARE = 0.03  # Of the budget, for finding the fallback and again for improving it.
_FORECAST_SHARE = 0.03  # Of the budget. A search that has used more stops if it cannot expect to complete.
_GROWTH_FACTOR = 4  # Each further change multiplies the steps of a large search by about 4 to 6.
_FEASIBILITY_CHECK_DEPTH = 4  # The number of changes at which the existence of any repair is tested.
_MAX_SEARCHED_JUDGMENTS = 1500
_MAX_STACK_CELLS = 1 << 20
_TIE_CAPACITY, _MAX_TIES = 16, 10_000  # A search that finds more ties than its capacity is repeated.
_CUTOFF_MARGIN = 1e-7
_MAX_NEXT_BEST_SEARCHES = 200


class RepairSolution(NamedTuple):
    """The tied best repairs (ties, n, n), in order of preference. There may be none.

    `is_proved` means that the search completed: the repairs are optimal or, if there are none, none exists.
    """

    matrices: Floats
    cost: tuple[float, float]
    is_proved: bool
    lower_bound: float
    steps: float


class _RepairSearch:
    """Allocates the kernel's arrays for one problem, and tracks its step budget across calls."""

    def __init__(self, problem: RepairProblem, lambda_tolerance: float) -> None:
        self.problem = problem
        n = len(problem.matrix)
        self._states = np.zeros(1, records.STATE)
        self.state = self._states[0]
        self.state["max_lambda"] = max_lambda = problem.options.max_lambda + lambda_tolerance * n
        # A w = lambda w bounds the weight ratio across an observed pair by lambda times the largest judgment.
        diameter = 1 if len(problem.original) == count_pairs(n) else n - 1
        max_log_ratio = max(np.abs(problem.original).max(), problem.options.scale.logs[-1])
        self.state["max_log_span"] = diameter * (math.log(max_lambda) + max_log_ratio)
        self._items, self._judgments = records.build_items(problem), records.build_judgments(problem)

    @property
    def steps(self) -> float:
        return float(self.state["steps"])

    @property
    def is_complete(self) -> bool:
        """Whether the last call of `run` ended within its budget."""
        return bool(self.steps < self.state["budget"])

    def allocate_steps(self, step_count: float) -> None:
        """Limit the following calls of `run` to `step_count` steps in all."""
        self.state["budget"] = self.steps + step_count

    def run(self, changes: int | Bools, cutoff: float = math.inf, capacity: int = _TIE_CAPACITY) -> Floats:
        """Return the candidates of minimum total change, up to `cutoff`.

        `changes` is the number of judgments that may change, or a mask of them. With a `capacity` of 1,
        the search stops at the first candidate.
        """
        problem, state, grades = self.problem, self.state, self.problem.options.scale.logs
        n, m = len(problem.matrix), len(problem.original)
        if isinstance(changes, int):
            depth_count, variables = changes + 1, records.build_unused_variables(changes)
        else:
            depth_count, variables = 1, records.build_variables(self._judgments, changes)
        size = len(variables)
        stack = np.empty((3 + min(size * len(grades), _MAX_STACK_CELLS // max(size, 1)), size, 2))
        nodes, candidates = np.zeros(depth_count, records.NODE), np.zeros((depth_count, m), records.CANDIDATE)
        free_indices = np.flatnonzero(problem.is_free)
        nodes["candidate_count"], candidates["index"][0, : len(free_indices)] = (
            len(free_indices),
            free_indices,
        )
        solutions, initial_steps = np.empty((capacity, size, 2)), self.steps
        state["best_total"], state["best_changes"] = cutoff, math.inf
        state["tie_count"], state["is_stopped"], state["multiplier"] = 0, False, 1 / n
        matrix = np.where(np.isnan(problem.matrix), 0.0, problem.matrix)
        inputs = matrix, self._items.copy(), self._judgments.copy(), variables, grades
        models = np.zeros((depth_count, m), records.TERM), np.empty((depth_count, n + 1, n))
        RUNNER.search((*inputs, stack, solutions, nodes, candidates, *models, self._states))
        tie_count = min(int(state["tie_count"]), _MAX_TIES)
        if 1 < capacity < tie_count and self.is_complete:
            state["steps"] = initial_steps
            return self.run(changes, cutoff, tie_count)
        indices, values = solutions[:tie_count].transpose(2, 0, 1)
        repairs = problem.original[None].repeat(len(values), axis=0)
        repairs[np.arange(len(values))[:, None], indices.astype(int)] = values
        return repairs


def prepare_searches(matrix_count: int, n: int) -> None:
    """Skip the interpreter if `matrix_count` searches at order `n` would probably exceed its step limit."""
    RUNNER.expect_steps(matrix_count * 3 * n**5)


def solve_repair(matrix: Floats, options: RepairOptions) -> RepairSolution:
    """Repair one connected matrix whose CR exceeds `max_cr`."""
    problem = RepairProblem.from_matrix(matrix, options)
    minimize = _minimize_change_count if options.objective == "fewest" else _minimize_total_change
    # The kernel's lambda may differ from the reported one by rounding error. Search with a lenient limit,
    # and again with a strict one if every candidate then fails the reported CR.
    for lambda_tolerance in (LAMBDA_TOLERANCE, -LAMBDA_TOLERANCE):
        search = _RepairSearch(problem, lambda_tolerance)
        candidates, is_proved, bound = minimize(search)
        matrices = _rank_candidates(problem, candidates)
        if len(matrices) or not len(candidates):
            break
    cost = problem.compute_cost(candidates[0]) if len(matrices) else (math.inf, math.inf)
    lower_bound = cost[0] if is_proved else min(bound, cost[0])
    return RepairSolution(matrices, cost, is_proved, lower_bound, search.steps)


def _minimize_change_count(search: _RepairSearch) -> tuple[Floats, bool, float]:
    """Return the best candidates, whether they are proved optimal, and a lower bound."""
    problem, budget = search.problem, search.problem.options.budget
    candidates = feasible = fallback = problem.original[None][:0]
    # Without locks, setting every judgment to 1 is a repair.
    may_be_infeasible = problem.options.locked.any() or 1 not in problem.options.scale.grades
    change_count, level_steps, proof_steps = 1, 0.0, (1 - 2 * _HEURISTIC_SHARE) * budget
    while len(problem.original) <= _MAX_SEARCHED_JUDGMENTS and change_count <= problem.is_free.sum():
        if change_count == _FEASIBILITY_CHECK_DEPTH and may_be_infeasible:
            search.allocate_steps(proof_steps - search.steps)
            if not len(feasible := _find_feasible_candidates(search)):
                return candidates, search.is_complete, max(change_count, greedy.compute_lower_bound(problem))
        if not len(fallback) and search.steps > _FORECAST_SHARE * budget:
            fallback = _find_fallback(search, feasible, change_count)
        if len(fallback):
            level_count = problem.compute_cost(fallback[0])[0] + 1 - change_count
            if level_steps > (proof_steps - search.steps) * _GROWTH_FACTOR**-level_count:
                break
        initial_steps = search.steps
        search.allocate_steps(proof_steps - initial_steps)
        candidates = search.run(change_count)
        if len(candidates):
            return candidates, search.is_complete, change_count
        if not search.is_complete:
            break
        change_count, level_steps = change_count + 1, search.steps - initial_steps
    if change_count > problem.is_free.sum():
        return candidates, True, math.inf
    bound = max(change_count, greedy.compute_lower_bound(problem))
    if not len(fallback):
        fallback = _find_fallback(search, feasible, bound)
        if not len(fallback):
            return candidates, search.is_complete, bound
    return _reduce_total_change(search, fallback[0]), False, bound


def _find_feasible_candidates(search: _RepairSearch) -> Floats:
    problem = search.problem
    candidate = greedy.reduce_change_count(problem)
    return search.run(problem.is_free) if candidate is None else candidate[None]


def _find_fallback(search: _RepairSearch, feasible: Floats, bound: float) -> Floats:
    """Return candidates with few changes, if any are found, starting from `feasible` if it has any."""
    problem = search.problem
    search.allocate_steps(_HEURISTIC_SHARE * problem.options.budget)
    candidates = feasible if len(feasible) else _find_feasible_candidates(search)
    while len(candidates) and len(problem.original) <= _MAX_SEARCHED_JUDGMENTS:
        change_count = int(problem.compute_cost(candidates[0])[0])
        if change_count <= bound or not len(improved := search.run(change_count - 1, capacity=1)):
            break
        candidates = improved
    return candidates


def _reduce_total_change(search: _RepairSearch, candidate: Floats) -> Floats:
    """Return the best candidates found that change only judgments that `candidate` changes."""
    problem = search.problem
    if (smaller := greedy.reduce_total_change(problem, candidate != problem.original)) is not None:
        candidate = min(candidate, smaller, key=problem.compute_cost)
    search.allocate_steps(_HEURISTIC_SHARE * problem.options.budget)
    cutoff = problem.compute_cost(candidate)[1] + _CUTOFF_MARGIN
    improved = search.run(candidate != problem.original, cutoff)
    return improved if len(improved) else candidate[None]


def _minimize_total_change(search: _RepairSearch) -> tuple[Floats, bool, float]:
    """Return the best candidates, whether they are proved optimal, and a lower bound."""
    problem = search.problem
    search.allocate_steps(problem.options.budget)
    best = search.run(problem.is_free)
    if search.is_complete:
        return best, True, math.inf
    bound = float(np.fmax(greedy.compute_lower_bound(problem), search.state["lower_bound"]))
    sparse = greedy.reduce_change_count(problem)
    refined = None if sparse is None else greedy.reduce_total_change(problem, sparse != problem.original)
    for candidate in (greedy.reduce_total_change(problem, problem.is_free), sparse, refined):
        best_cost = problem.compute_cost(best[0]) if len(best) else (math.inf, math.inf)
        if candidate is not None and problem.compute_cost(candidate) < best_cost:
            best = candidate[None]
    return best, False, bound


def _rank_candidates(problem: RepairProblem, candidates: Floats) -> Floats:
    """Return the matrices of the `candidates` that meet `max_cr`, sorted by CR and then by item name."""
    matrices, items = problem.build_matrices(candidates), problem.options.items
    if not len(matrices):
        return matrices
    _, cr = problem.options.compute_weights_and_cr(matrices)
    indices = np.flatnonzero(cr <= problem.options.max_cr).tolist()

    def build_sort_key(k: int) -> tuple[float, list[tuple[str, str, float]]]:
        changed_pairs = problem.pairs[candidates[k] != problem.original]
        pairs = (sorted(pair, key=items.__getitem__) for pair in changed_pairs)
        return round(cr[k], 9), sorted((items[i], items[j], matrices[k, i, j]) for i, j in pairs)

    return matrices[sorted(indices, key=build_sort_key) if len(indices) > 1 else indices]


def find_next_best(
    original: Floats, best: Floats, options: RepairOptions, count: int
) -> tuple[list[Floats], bool]:
    """Return up to `count` repairs after the tied `best` (ties, n, n), and whether their order is proved.

    A repair whose changed pairs include all those of a better repair is skipped. The subproblems lock each
    changed judgment in turn (Lawler, 1972), and share one budget.
    """
    changed_sets = [set(np.flatnonzero(find_changed_pairs(original, matrix)).tolist()) for matrix in best]
    queue: list[tuple[tuple[float, float], int, frozenset[int], Floats]] = [((0, 0), 0, frozenset(), best[0])]
    visited: set[frozenset[int]] = set()
    repairs: list[Floats] = []
    steps, unexplored_bound = 0.0, math.inf  # A lower bound on the cost of any repair that was missed.
    while queue:
        cost, _, locks, matrix = heapq.heappop(queue)
        changed = set(np.flatnonzero(find_changed_pairs(original, matrix)).tolist())
        if not any(earlier <= changed for earlier in changed_sets):
            changed_sets.append(changed)
            repairs.append(matrix)
        if len(repairs) >= count:
            return repairs, cost[0] < unexplored_bound
        for child_locks in (locks | {pair} for pair in sorted(changed)):
            if child_locks in visited:
                continue
            if steps >= options.budget or len(visited) >= _MAX_NEXT_BEST_SEARCHES:
                unexplored_bound = min(unexplored_bound, cost[0])
                break
            visited.add(child_locks)
            locked = options.locked.copy()
            locked[list(child_locks)] = True
            child_options = replace(options, locked=locked, budget=max(1, options.budget // 4))
            solution = solve_repair(original, child_options)
            steps += solution.steps if solution.is_proved else options.budget / 4
            if not solution.is_proved:
                unexplored_bound = min(unexplored_bound, solution.lower_bound)
            if len(solution.matrices):
                heapq.heappush(queue, (solution.cost, len(visited), child_locks, solution.matrices[0]))
    return repairs, unexplored_bound == math.inf
