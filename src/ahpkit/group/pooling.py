"""The first stage of every aggregation: the geometric-mean matrix of each panel, and its priorities."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.frozen import freeze_value
from ahpkit.group.aggregators.base import AggregatorOptions, StudyFit
from ahpkit.group.respondent_weights import normalize_respondent_weights
from ahpkit.matrix.consistency import compute_consistency_ratio
from ahpkit.matrix.graph import require_connected
from ahpkit.matrix.panel import Panel, pool_panels
from ahpkit.matrix.priorities import MISSING_PAIRS_NOTE, Priorities, compute_weights_and_lambda
from ahpkit.matrix.random_index import RandomIndex
from ahpkit.matrix.scales import require_rescalable, rescale_ratios
from ahpkit.messages import Option
lazy from ahpkit.group.aggregators.best_worst import solve_pooled_vectors
lazy from ahpkit.group.aggregators.fuzzy import compute_pooled_fuzzy_weights

_MAX_BATCHED_JUDGMENTS = 1000  # Copying a larger panel costs more than the call overhead that a batch saves.

type PoolInput = tuple[Panel, tuple[str, ...], ArrayLike | None]  # With its items and respondent weights.


class Pool(NamedTuple):
    """A panel, its normalized respondent weights, and the priorities of its geometric-mean matrix."""

    panel: Panel
    respondent_weights: Floats
    priorities: Priorities
    missing_pair_count: int
    study_fit: StudyFit | None = None


def compute_pools(
    inputs: Sequence[PoolInput], options: AggregatorOptions, random_index: RandomIndex
) -> list[Pool]:
    """Pool and solve each input. Small panels with the same item count are computed as one stack."""
    batches = defaultdict(list)
    pools: dict[int, Pool] = {}
    for index, (panel, _, _) in enumerate(inputs):
        if panel.kind != "crisp":
            pools[index] = _solve_by_kind(inputs[index], options, random_index)
            continue
        batches[panel.item_count, index if len(panel.value) > _MAX_BATCHED_JUDGMENTS else None].append(index)
    for indices in batches.values():
        batch = [inputs[index] for index in indices]
        pools.update(zip(indices, _solve_batch(batch, options, random_index), strict=True))
    return [pools[index] for index in range(len(inputs))]


def _solve_by_kind(entry: PoolInput, options: AggregatorOptions, random_index: RandomIndex) -> Pool:
    """Pool the crisp values of a fuzzy or best-worst panel, and replace the weights by those of its own method."""
    panel, items, _ = entry
    if options.rescale != "linear":
        raise AhpError(
            t"{Option('rescale')} is for crisp pairwise judgments, not {panel.kind} ones. Drop it."
        )
    [pool] = _solve_batch([entry], replace(options, method="geometric"), random_index)
    if panel.kind == "fuzzy":
        weights = compute_pooled_fuzzy_weights(
            panel, pool.respondent_weights, pool.priorities, options.fuzzy_method
        )
        return pool._replace(priorities=replace(pool.priorities, weights=weights))
    result = solve_pooled_vectors(panel, pool.respondent_weights, items, options.best_worst_model)
    return pool._replace(priorities=replace(pool.priorities, weights=result.weights, cr=result.cr, notes=()))


def _solve_batch(
    batch: list[PoolInput], options: AggregatorOptions, random_index: RandomIndex
) -> Iterator[Pool]:
    method, rescale, n = options.method, options.rescale, batch[0][0].item_count
    respondent_weights = [normalize_respondent_weights(panel, weights) for panel, _, weights in batch]
    matrices, counts = pool_panels([panel for panel, _, _ in batch], respondent_weights)
    missing_counts = (np.isnan(matrices).sum(axis=(1, 2)) // 2).tolist()
    for index, (panel, items, _) in enumerate(batch):
        require_rescalable(panel.value, rescale)
        if missing_counts[index]:
            require_connected(counts[index] > 0, items)
    matrices = rescale_ratios(matrices, rescale, n)
    weights, lambda_max = compute_weights_and_lambda(
        matrices, method, counts, complete=not any(missing_counts)
    )
    cr = compute_consistency_ratio(lambda_max, n, random_index)
    weights, matrices = freeze_value((weights, matrices))  # Once, instead of each row.
    for index, (panel, items, _) in enumerate(batch):
        statistics = weights[index], cr[index], lambda_max[index], matrices[index]
        notes = (MISSING_PAIRS_NOTE,) if missing_counts[index] else ()
        priorities = Priorities(items, *statistics, method, random_index, rescale, notes)
        yield Pool(panel, respondent_weights[index], priorities, missing_counts[index])
