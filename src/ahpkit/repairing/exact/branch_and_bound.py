"""Branch and bound for exact repair, written as scalar loops that run interpreted or compiled by Numba.

All bounds follow from one inequality. For positive vectors u and v with v.u = 1, let F_ij = v_i a_ij u_j. Then

    lambda(A) >= min over theta of sum_ij F_ij exp(theta_j - theta_i),

because the sum equals lambda when u exp(theta) is the eigenvector of A. The right side is convex in
theta and the log judgments jointly, and is tight when u and v are the right and left eigenvectors. The
iterations below only tighten the bounds: correctness never depends on their convergence.

`search` enumerates the sets of judgments to change, and `_search_grades` assigns grades to one set.
`a` (n, n) is the current matrix, with 0 for missing pairs, and `grades` holds the logs of the scale. Most other
arguments are arrays of the records that `records.py` defines, since Numba compiles a field access much
faster than an array access.

This is one file because Numba invalidates its cache only when the entry point's file changes.
"""

import math
from typing import Any

from ahpkit._typing import Floats

type Record = Any
type Records = Any

_PRUNING_MARGIN = 1e-8  # A node must fail by this much to be pruned. Rounding errors are below 1e-11.
_TIE_TOLERANCE = 1e-9
_STEPS_PER_JUDGMENT = 40  # The cost of a logarithm and an exponential; a multiplication costs 1.
_MAX_INHERITED_BRANCHES = 10  # A node with more branches repays the cost of fitting its own model.
_MIN_UPDATE_VARIANCE = 0.2  # A rank-one update divides by the variance, which amplifies rounding errors.


def _multiply_vectors(a: Floats, items: Records, state: Record) -> float:
    """Store A u and v A, and return v A u."""
    n, value = len(items), 0.0
    for i in range(n):
        item = items[i]
        right, left = item.missing_count * item.u, item.missing_count * item.v
        for j in range(n):
            other = items[j]
            right += a[i, j] * other.u
            left += a[j, i] * other.v
        item.au, item.va, item.imbalance = right, left, item.v * right - item.u * left
        value += item.v * right
    state.steps += 2 * n * n + 50
    return value


def _apply_power_step(items: Records, value: float) -> None:
    """Take one power iteration step, shifted by Harker's diagonal so that a sparse matrix converges quickly."""
    n = 1.0 * len(items)
    norm = inner_product = 0.0
    for item in items:
        factor = 1.0 / (max(value, n) - item.missing_count)
        u = (item.au - item.missing_count * item.u) * factor
        v = (item.va - item.missing_count * item.v) * factor
        if value > 2.0 * n:  # Undamped iteration oscillates on a strongly intransitive cycle.
            u, v = math.sqrt(u * item.u), math.sqrt(v * item.v)
        item.u, item.v = u, v
        norm += u
        inner_product += u * v
    for item in items:  # Every bound requires v.u = 1.
        item.u, item.v = item.u / norm, item.v * (norm / inner_product)


def _is_acceptable(a: Floats, items: Records, state: Record) -> bool:
    """Iterate until the Collatz-Wielandt bounds show whether lambda is at most `max_lambda`."""
    while state.steps < state.budget:
        value = _multiply_vectors(a, items, state)
        low, high = math.inf, 0.0
        for item in items:
            ratio = item.au / item.u
            low, high = min(low, ratio), max(high, ratio)
        if high <= state.max_lambda or low > state.max_lambda or high - low < 1e-13 * value:
            return value <= state.max_lambda
        _apply_power_step(items, value)
    return False


def _minimize_lagrangian(
    a: Floats, items: Records, variables: Records, multiplier: float, state: Record
) -> None:
    """Set each variable within its bounds to minimize v A u + multiplier * total change.

    Stores in `state` the total change, and the derivative of v A u by the squared multiplier.
    """
    total = derivative = 0.0
    for variable in variables:
        first, second = items[variable.i], items[variable.j]
        f_ij, f_ji = first.v * second.u, second.v * first.u
        original, new = variable.original, variable.low
        if new < variable.high:
            center, weight = 0.5 * math.log(f_ji / f_ij), 2.0 * math.sqrt(f_ij * f_ji)
            hypotenuse = math.sqrt(weight * weight + multiplier * multiplier)
            radius = math.log((multiplier + hypotenuse) / weight) if multiplier > 0.0 else 0.0  # asinh
            unconstrained = min(max(original, center - radius), center + radius)
            new = min(max(unconstrained, new), variable.high)
            if new == unconstrained and new != original:
                derivative += 0.5 / hypotenuse
            state.steps += _STEPS_PER_JUDGMENT
        if new != variable.current:
            variable.current, variable.ratio = new, math.exp(new)
            a[variable.i, variable.j], a[variable.j, variable.i] = variable.ratio, 1.0 / variable.ratio
        variable.gradient = f_ij * variable.ratio - f_ji / variable.ratio
        total += abs(new - original)
    state.steps += 2 * len(variables)
    state.total, state.derivative = total, derivative


def _solve_relaxation(a: Floats, items: Records, variables: Records, state: Record) -> float:
    """Minimize the total change within the variables' bounds on a continuous scale, by Lagrangian relaxation.

    Returns the slack in the bound, in units of lambda. If it is negative, the bounds contain no repair as
    good as the incumbent.
    """
    min_total = max_total = 0.0
    for variable in variables:
        below, above = variable.low - variable.original, variable.high - variable.original
        min_total += max(max(below, -above), 0.0)
        max_total += max(-below, above)
    cutoff = min(max_total, state.best_total + _TIE_TOLERANCE)
    if min_total > cutoff:
        return -1.0
    multiplier, slack = state.multiplier, math.inf
    for iteration in range(20 + 4 * len(items)):
        state.multiplier = multiplier
        _minimize_lagrangian(a, items, variables, multiplier, state)
        value = _multiply_vectors(a, items, state)
        # Bound the first-order decrease of v A u over theta, for any acceptable matrix.
        imbalance, low, high = 0.0, math.inf, 0.0
        for item in items:
            imbalance += abs(item.imbalance)
            low, high = min(low, item.u), max(high, item.u)
        error_bound = 0.5 * imbalance * (state.max_log_span + math.log(high / low))
        margin = state.max_lambda - value
        slack = margin + error_bound + _PRUNING_MARGIN + multiplier * (cutoff - state.total)
        _apply_power_step(items, value)
        violation = 0.0 if margin > 0.0 and state.total <= min_total else abs(margin)
        if slack < 0.0 or (iteration > 0 and error_bound + violation < 0.25 * min(slack, multiplier)):
            break
        squared = multiplier * multiplier + 0.7 * margin / (state.derivative + 1e-9)
        low, high = max(0.5 * multiplier, 1e-9), min(1.5 * multiplier, 1e3)
        multiplier = min(max(math.sqrt(max(squared, 0.0)), low), high)
    state.lower_bound = cutoff - slack / state.multiplier
    return slack


def _find_adjacent_grades(grades: Floats, original: float, value: float) -> tuple[float, float]:
    """Return the nearest permitted values, grades or `original`, below and above `value`."""
    below = original if original < value else -math.inf
    above = original if original > value else math.inf
    for grade in grades:
        if below < grade < value:
            below = grade
        if value < grade < above:
            above = grade
    return below, above


def _compute_reduced_cost(variable: Record, value: float, multiplier: float) -> Any:
    extra_change = abs(value - variable.original) - abs(variable.current - variable.original)
    return variable.gradient * (value - variable.current) + multiplier * extra_change


def _tighten_bounds(variables: Records, grades: Floats, slack: float, state: Record) -> bool:
    """Remove boundary grades whose reduced cost exceeds `slack`. Return False if a variable has none left."""
    for variable in variables:
        if variable.low < variable.high:
            while _compute_reduced_cost(variable, variable.low, state.multiplier) > slack:
                if variable.low == variable.high:
                    return False
                _, variable.low = _find_adjacent_grades(grades, variable.original, variable.low)
                state.steps += len(grades)
            while _compute_reduced_cost(variable, variable.high, state.multiplier) > slack:
                variable.high, _ = _find_adjacent_grades(grades, variable.original, variable.high)
                state.steps += len(grades)
    return True


def _split_bounds(variables: Records, sibling: Floats, grades: Floats) -> bool:
    """Branch on the variable furthest from a grade, or return False at a leaf.

    The variable keeps the nearer side, and `sibling` (variables, 2) receives the bounds with the other side.
    """
    selected, best_score, lower, upper = -1, -1.0, 0.0, 0.0
    for k in range(len(variables)):
        variable = variables[k]
        sibling[k, 0], sibling[k, 1] = variable.low, variable.high
        if variable.low < variable.high:
            current = min(max(variable.current, variable.low + 1e-13), variable.high - 1e-13)
            below, above = _find_adjacent_grades(grades, variable.original, current + 1e-14)
            score = (current - below) * (above - current)
            if not score <= best_score:
                selected, best_score, lower, upper = k, score, below, above
    if selected < 0:
        return False
    variable = variables[selected]
    if variable.current - lower < upper - variable.current:
        variable.high, sibling[selected, 0] = lower, upper
    else:
        variable.low, sibling[selected, 1] = upper, lower
    return True


def _record_solution(variables: Records, solutions: Floats, state: Record) -> None:
    """Store the variables' indices and values if they improve on the incumbent or tie with it."""
    changes, total = 0.0, state.total
    for variable in variables:
        if variable.current != variable.original:
            changes += 1.0
    is_smaller = total <= state.best_total - _TIE_TOLERANCE
    if total > state.best_total + _TIE_TOLERANCE or (not is_smaller and changes > state.best_changes):
        return
    if is_smaller or changes < state.best_changes:
        state.best_total, state.best_changes, state.tie_count = total, changes, 0
    if state.tie_count < len(solutions):
        for k in range(len(variables)):
            variable = variables[k]
            solutions[state.tie_count, k, 0], solutions[state.tie_count, k, 1] = (
                variable.index,
                variable.current,
            )
    state.tie_count += 1


def _search_grades(
    a: Floats,
    items: Records,
    variables: Records,
    grades: Floats,
    stack: Floats,
    solutions: Floats,
    state: Record,
) -> None:
    """Record the repairs of minimum total change within the variables' bounds, and restore those bounds."""
    for k in range(len(variables)):
        variable = variables[k]
        stack[0, k, 0], stack[0, k, 1] = variable.low, variable.high
    depth, is_root, multiplier, lower_bound = 1, True, state.multiplier, 0.0
    while depth > 0 and state.steps < state.budget and not state.is_stopped:
        state.multiplier, state.lower_bound = max(state.multiplier, 0.3 * multiplier), 0.0
        slack = _solve_relaxation(a, items, variables, state)
        if is_root:
            is_root, lower_bound = False, state.lower_bound
            multiplier = multiplier if slack < 0.0 else state.multiplier
        if depth == len(stack) or math.isnan(slack):  # Stack or float overflow: end without proof.
            state.steps = max(state.steps, state.budget)
        elif slack >= 0.0 and _tighten_bounds(variables, grades, slack, state):
            if _split_bounds(variables, stack[depth], grades):
                depth += 1
                continue
            _minimize_lagrangian(a, items, variables, state.multiplier, state)
            if _is_acceptable(a, items, state):
                _record_solution(variables, solutions, state)
                state.is_stopped = len(solutions) == 1 and state.tie_count > 0
        depth -= 1
        for k in range(len(variables)):
            variable = variables[k]
            variable.low, variable.high = stack[depth, k, 0], stack[depth, k, 1]
    state.multiplier, state.lower_bound = multiplier, lower_bound


def _fit_model(
    a: Floats,
    items: Records,
    judgments: Records,
    variables: Records,
    terms: Records,
    system: Floats,
    state: Record,
) -> Any:
    """Bound the sum from below by a least-squares problem in theta, and solve that problem.

    A fixed judgment adds 2 w cosh(r) to the sum, which lies above the even parabola that is tangent at the
    current residual r; a freed judgment lies above its tangent line. Returns the minimum, or minus infinity
    if the problem is ill-conditioned. `system` (n + 1, n) receives the inverse normal matrix and theta.
    """
    n, value = len(items), 0.0
    for iteration in range(3):
        if iteration > 0:
            _apply_power_step(items, value)
        _minimize_lagrangian(a, items, variables, 0.0, state)
        value = _multiply_vectors(a, items, state)
    state.steps += n * n * n + 30 * len(judgments)
    for i in range(n):
        items[i].degree = 0.0
        for j in range(n):
            system[i, j] = 1.0 / (n * n)  # Constrains the sum of theta to 0.
    for e in range(len(judgments)):
        judgment, term = judgments[e], terms[e]
        if not judgment.is_freed:
            first, second = items[judgment.i], items[judgment.j]
            f_ij, f_ji = first.v * judgment.ratio * second.u, second.v * first.u / judgment.ratio
            residual, mean = 0.5 * math.log(f_ij / f_ji), math.sqrt(f_ij * f_ji)
            weight = 0.5 * (f_ij - f_ji) / residual if abs(residual) > 1e-5 else mean
            term.weight, term.residual = weight, residual
            term.offset = weight * residual * residual + 2.0 * mean - f_ij - f_ji
            first.degree += weight
            second.degree += weight
            system[judgment.i, judgment.j] = system[judgment.j, judgment.i] = 1.0 / (n * n) - weight
    min_pivot = 0.0
    for i in range(n):
        system[i, i] = diagonal = 1.0 / (n * n) + items[i].degree
        min_pivot = max(min_pivot, 1e-4 * diagonal)
    for k in range(n):  # Gauss-Jordan inversion in place.
        pivot = system[k, k]
        if not pivot > min_pivot:
            return -math.inf
        system[k, k] = 1.0
        for j in range(n):
            system[k, j] /= pivot
        for i in range(n):
            if i != k:
                factor, system[i, k] = system[i, k], 0.0
                for j in range(n):
                    system[i, j] -= factor * system[k, j]
    for i in range(n):
        theta = 0.0
        for j in range(n):
            theta += 0.5 * system[i, j] * items[j].imbalance
        system[n, i] = theta
        value -= 0.5 * theta * items[i].imbalance
    return value


def _inherit_model(
    items: Records,
    judgment: Record,
    term: Record,
    parent: Floats,
    system: Floats,
    node: Record,
    child: Record,
) -> None:
    """Derive the model of `child` from that of `node` by removing the `term` of `judgment` (Sherman-Morrison)."""
    n, i, j = len(items), judgment.i, judgment.j
    for p in range(n):
        items[p].potential = parent[i, p] - parent[j, p]
    variance = 1.0 - term.weight * (items[i].potential - items[j].potential)
    if variance > _MIN_UPDATE_VARIANCE:
        residual, factor = term.residual + parent[n, j] - parent[n, i], term.weight / variance
        for p in range(n + 1):
            scale = factor * (items[p].potential if p < n else -residual)
            for q in range(n):
                system[p, q] = parent[p, q] + scale * items[q].potential
        child.model_depth = node.model_depth
        child.min_gain = node.min_gain - factor * residual * residual + term.offset


def _bound_gains(
    items: Records, judgments: Records, terms: Records, system: Floats, candidates: Records, node: Record
) -> None:
    """Bound each candidate's share of the sum's decrease, in any set of `node.change_count` candidates.

    Freeing a set gains r' (I - H)^-1 r, with residuals r and hat matrix H on that set. Gershgorin's theorem
    bounds H by a diagonal matrix. Viewed as a resistor network, a unit current from i to j makes i and j the
    extreme potentials, so a covariance with (i, j) is at most the difference from i or j to a third item.
    """
    n = len(items)
    for p in range(n):
        item = items[p]
        item.diagonal = system[p, p]
        item.theta, item.shift = system[n, p], item.diagonal / max(n - 2.0, 1.0)
    for p in range(n):
        # `shift` cancels in a difference of two rows, and makes each row nearly constant off the diagonal.
        low, high = math.inf, -math.inf
        for q in range(n):
            if q != p:
                value = system[p, q] + items[q].shift
                low, high = min(low, value), max(high, value)
        item = items[p]
        item.low, item.high = item.diagonal - low, high
    for k in range(node.candidate_count):
        candidate = candidates[k]
        judgment, term = judgments[candidate.index], terms[candidate.index]
        first, second, cross = items[judgment.i], items[judgment.j], system[judgment.i, judgment.j]
        covariance = max(first.low + second.high, second.low + first.high) - cross
        resistance = first.diagonal + second.diagonal - 2.0 * cross
        variance = 1.0 - 1e-6 - term.weight * (resistance + (node.change_count - 1.0) * covariance)
        residual = term.residual + second.theta - first.theta
        down, up = judgment.original - judgment.lowest, judgment.highest - judgment.original
        gain = term.weight * max(
            down * (2.0 * residual - variance * down), -up * (2.0 * residual + variance * up)
        )
        if variance > 0.0:
            unconstrained = term.weight * residual * residual / variance - term.offset
            is_clipped = (residual > variance * down) | (-residual > variance * up)
            gain = min(unconstrained, gain) if is_clipped else unconstrained
        candidate.gain = gain


def _count_branches(candidates: Records, node: Record, state: Record) -> int:
    """Count the candidates that can be the first of a set that gains `node.min_gain`, and sort them to the front."""
    total = 0.0
    for k in range(node.candidate_count):
        candidate, best_index, best_gain = candidates[k], k, -math.inf
        for other_index in range(k, node.candidate_count):
            gain = candidates[other_index].gain
            if gain > best_gain:
                best_index, best_gain = other_index, gain
        state.steps += node.candidate_count - k
        best = candidates[best_index]
        candidate.index, best.index, candidate.gain, best.gain = (
            best.index,
            candidate.index,
            best.gain,
            candidate.gain,
        )
        total += candidate.gain
        first_index = k + 1 - node.change_count
        if first_index >= 0:
            if total < node.min_gain:
                return first_index
            total -= candidates[first_index].gain
    return node.candidate_count + 1 - node.change_count


def _select_candidates(candidates: Records, node: Record, selected: Records, child: Record) -> None:
    """Give `child` the later candidates that can gain enough together with its judgment and the best others."""
    start, count, min_gain = node.visited_count, 0, node.min_gain
    for k in range(start, start + node.change_count - 1):
        min_gain -= candidates[k].gain
    for k in range(start + 1, node.candidate_count):
        candidate = candidates[k]
        selected[count].index = candidate.index
        count += not candidate.gain < min_gain
    child.candidate_count = count


def search(
    a: Floats,
    items: Records,
    judgments: Records,
    variables: Records,
    grades: Floats,
    stack: Floats,
    solutions: Floats,
    nodes: Records,
    candidates: Records,
    terms: Records,
    systems: Floats,
    states: Records,
) -> None:
    """Enumerate the sets of ``len(nodes) - 1`` candidates that may repair `a`, and search their grades.

    `nodes`, `candidates`, `terms` and `systems` have one row for each depth, and the candidate that is freed at
    depth d becomes ``variables[d]``. A node inherits its parent's least-squares model by a rank-one update, and
    fits a new one only if the inherited one leaves many branches.
    """
    state = states[0]
    depth, is_new_node = 0, True
    while depth >= 0 and state.steps < state.budget and not state.is_stopped:
        node = nodes[depth]
        if is_new_node:
            node.change_count, node.visited_count, node.branch_count = len(nodes) - 1 - depth, 0, 0
            if node.change_count == 0:
                _search_grades(a, items, variables, grades, stack, solutions, state)
                depth, is_new_node = depth - 1, False
                continue
        row, system = candidates[depth], systems[depth]
        while is_new_node:
            model = terms[node.model_depth]
            if node.model_depth == depth:
                minimum = _fit_model(a, items, judgments, variables, model, system, state)
                node.min_gain = minimum - state.max_lambda - _PRUNING_MARGIN
            node.branch_count = node.candidate_count + 1 - node.change_count
            if node.min_gain > -math.inf:
                _bound_gains(items, judgments, model, system, row, node)
                node.branch_count = _count_branches(row, node, state)
                state.steps += 3 * len(items) * len(items) + 10 * node.candidate_count
            is_new_node = node.model_depth < depth and node.branch_count > _MAX_INHERITED_BRANCHES
            if is_new_node:
                node.model_depth = depth
        variable = variables[depth]
        if node.visited_count > 0:
            judgment = judgments[variable.index]
            judgment.is_freed = False
            variable.low = variable.high = variable.current = judgment.original
            variable.ratio = judgment.ratio
            a[judgment.i, judgment.j], a[judgment.j, judgment.i] = judgment.ratio, 1.0 / judgment.ratio
        if node.visited_count >= node.branch_count:
            depth -= 1
            continue
        index = row[node.visited_count].index
        judgment, child = judgments[index], nodes[depth + 1]
        judgment.is_freed = True
        variable.index, variable.i, variable.j, variable.ratio = index, judgment.i, judgment.j, judgment.ratio
        variable.original = variable.current = judgment.original
        variable.low, variable.high = judgment.lowest, judgment.highest
        _select_candidates(row, node, candidates[depth + 1], child)
        node.visited_count += 1
        child.model_depth = depth + 1
        if node.change_count > 1 and node.min_gain > -math.inf:
            _inherit_model(
                items, judgment, terms[node.model_depth, index], system, systems[depth + 1], node, child
            )
        depth, is_new_node = depth + 1, True
