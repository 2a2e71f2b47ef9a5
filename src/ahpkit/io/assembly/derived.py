"""Recognising the matrices that were computed from others, by computing them again."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from ahpkit._typing import Floats
from ahpkit.io.cells.numbers import is_on_scale
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import JudgmentBlock
from ahpkit.io.layouts.matrix_region import MatrixRegion, count_block_mirrors, fill_mirrors
from ahpkit.matrix.validation import get_default_items
from ahpkit.study.names import normalize_name

# How many earlier matrices of the same size are tried as the source of a transformed one.
_MAX_SOURCES = 24
_RELATIVE_TOLERANCE = 0.015
_ROUNDING_TOLERANCE = 0.0051


def _are_close(actual: Floats, expected: Floats) -> np.ndarray:
    """Compare cell by cell, allowing for rounding to two decimals."""
    return np.abs(actual - expected) <= _RELATIVE_TOLERANCE * np.abs(expected) + _ROUNDING_TOLERANCE


def drop_transformed_tables(matrices: Sequence[MatrixRegion], context: ReadContext) -> list[MatrixRegion]:
    """Leave out the normalised copies and powers of earlier matrices. These have no reciprocal mirror cells."""
    sources: dict[int, list[tuple[MatrixRegion, Floats]]] = defaultdict(list)
    retained = []
    for matrix in matrices:
        numbers, earlier = matrix.numbers, sources[len(matrix.items)]
        is_intact = not (np.abs(numbers.diagonal() - 1) > 0).any()
        is_candidate = not is_intact or (
            count_block_mirrors(numbers).clashing and not is_on_scale(numbers).all()
        )
        if (
            matrix.panel is None
            and is_candidate
            and (numbers > 0).all()
            and not (matrix.region and matrix.region.override.role)
        ):
            matches = (
                (source, _find_transform(numbers, values))
                for source, values in earlier[: -_MAX_SOURCES - 1 : -1]
            )
            if match := next((entry for entry in matches if entry[1]), None):
                source, transform = match
                evidence = f"{transform} of {source.grid.qualify_address(source.address)}"
                context.skip_region(
                    matrix.region, "derived", "derived_tables_skipped", f"{transform} of a matrix", evidence
                )
                continue
        if is_intact and not matrix.doubt:
            earlier.append((matrix, np.clip(fill_mirrors(numbers), 1e-9, 1e9)))
        retained.append(matrix)
    return retained


def _find_transform(table: Floats, source: Floats) -> str:
    """Return how `table` follows from the matrix `source`, or ""."""
    if _are_close(table, source).all():
        return ""
    for axis in (0, 1):
        if _are_close(table, source * table.sum(axis, keepdims=True) / source.sum(axis, keepdims=True)).all():
            return "a normalised or weighted copy"
    power = source
    for _ in range(3 if len(source) > 2 else 0):
        power = power @ source
        if _are_close(table, power * table.sum() / power.sum()).all():
            return "a power"
    return ""


def align_values(blocks: Sequence[JudgmentBlock]) -> Floats:
    """Return the judgments of `blocks`, which have the same items, as (blocks, pairs) in the first one's order."""
    order = {normalize_name(item): index for index, item in enumerate(blocks[0].items)}
    matrices = np.full((len(blocks), len(order), len(order)), np.nan)
    for matrix, block in zip(matrices, blocks, strict=True):
        indices = np.array([order[normalize_name(item)] for item in block.items])
        matrix[indices[block.second], indices[block.first]] = 1 / block.value
        matrix[indices[block.first], indices[block.second]] = block.value
    return matrices[:, ~np.tri(len(order), dtype=bool)]


def group_indices(keys: Iterable[Hashable]) -> list[list[int]]:
    """Return the indices of equal keys, in the order of first occurrence."""
    groups = defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    return list(groups.values())


def skip_block(
    block: JudgmentBlock, code: str, reason: str, context: ReadContext, source: JudgmentBlock | None = None
) -> None:
    """Record that `block` is derived. A table's region keeps its role, since it has other blocks."""
    if block.region and block.region.value_box:
        suffix = f" ({source.grid.qualify_address(source.address)})" if source else ""
        block.region.exclude("derived", reason + suffix)
    context.add_note(code, t"Skipped: {reason}.", block.location)


def _is_graded(values: Floats) -> np.ndarray:
    return (is_on_scale(values) | np.isnan(values)).all(axis=-1)


def find_means(blocks: Sequence[JudgmentBlock]) -> dict[int, tuple[str, list[int]]]:
    """Return, by index, the blocks that aggregate others, with the statistic and the indices of those others."""
    means: dict[int, tuple[str, list[int]]] = {}
    graded_means: dict[int, tuple[str, list[int]]] = {}
    turns: Counter[object] = Counter()
    families = group_indices(block.item_keys for block in blocks)
    # A mean may have labels of its own, such as codes for names. Its items are then matched by position.
    orphans = [
        family[0] for family in families if len(family) == 1 and not _is_graded(blocks[family[0]].value)
    ]
    for family in families:
        items = blocks[family[0]].items
        extra = [index for index in orphans[:_MAX_SOURCES] if len(blocks[index].items) == len(items) > 2]
        if len(family) < 2 or len(family) + len(extra) < 3:
            continue
        members = [
            *(blocks[index] for index in family),
            *(blocks[index]._replace(items=items) for index in extra),
        ]
        family += extra
        values = align_values(members)
        is_graded = _is_graded(values)
        for group in _list_peer_groups(members, is_graded, turns):
            for position, statistic, peers in _match_statistics(values, is_graded, group):
                names = {members[peer].name for peer in (position, *peers)} - {None}
                if len(names) < 2 and not members[position].override.role:
                    target = graded_means if is_graded[position] else means
                    target.setdefault(family[position], (statistic, [family[peer] for peer in peers]))
    # Grades equal a mean by chance too. They count only on a sheet whose other matrices are certain means.
    source_grids = {blocks[peer].grid for _, peers in means.values() for peer in peers}
    mean_grids = {blocks[index].grid for index in means} - source_grids
    return means | {index: entry for index, entry in graded_means.items() if blocks[index].grid in mean_grids}


def _list_peer_groups(
    members: Sequence[JudgmentBlock], is_graded: np.ndarray, turns: Counter[object]
) -> Iterator[list[int]]:
    """Yield the sets of `members` among which one may be the mean of the rest."""
    positions = []
    for block in members:
        turns[block.grid, block.item_keys] += 1
        positions.append(turns[block.grid, block.item_keys])
    groups = [list(range(len(members)))]
    for keys in ([block.name for block in members], [block.grid for block in members], positions):
        groups += group_indices(keys)
    runs = [list(run) for _, run in groupby(range(len(members)), is_graded.__getitem__)]
    groups += [[*first, *second] for first, second in pairwise(runs)]
    yield from map(list, dict.fromkeys(tuple(group) for group in groups if len(group) > 2))


def _match_statistics(
    values: Floats, is_graded: np.ndarray, group: list[int]
) -> Iterator[tuple[int, str, list[int]]]:
    """Yield each member of `group` that is a statistic of its graded members, or of all its others."""
    graded = [index for index in group if is_graded[index]]
    trials = [([index], [other for other in group if other != index]) for index in (group[-1], group[0])]
    if 1 < len(graded) < len(group):
        candidates = [index for index in group if not is_graded[index]]
        distinct = {values[index].tobytes(): index for index in graded[::-1]}.values()
        trials = [(candidates, sorted(distinct)), (candidates, graded), *trials]
    for candidates, peers in trials:
        actual, answered = values[candidates], ~np.isnan(values[peers])
        counts = answered.sum(axis=0)
        if len(peers) < 2 or not counts.all():
            continue
        # A matrix of arithmetic means is not reciprocal, so either of two mirror cells may have been read.
        logs = np.where(answered, np.log(values[peers]), 0)
        statistics = {
            "geometric mean": [np.exp(logs.sum(axis=0) / counts)],
            "arithmetic mean": [(np.nanmean(values[peers] ** sign, axis=0)) ** sign for sign in (1, -1)],
            "product": [np.exp(np.clip(logs.sum(axis=0), -99, 99))],
        }
        # Equal to every peer is a copy, not a mean; a graded candidate may be either.
        is_new = is_graded[candidates] | (np.ptp(logs, axis=0).max() > 1e-3)
        for name, variants in statistics.items():
            is_match = np.any(
                [np.abs(np.log(actual / variant)) < _get_log_tolerance(variant) for variant in variants],
                axis=0,
            )
            for position in np.flatnonzero(is_match.all(axis=1) & is_new).tolist():
                yield candidates[position], name, peers


def _get_log_tolerance(ratios: Floats) -> Floats:
    return _RELATIVE_TOLERANCE + _ROUNDING_TOLERANCE * np.minimum(np.maximum(ratios, 1 / ratios), 9)


def is_within_range(row: Floats, others: Floats) -> bool:
    """Tell whether each judgment in `row` lies within those of `others`, as any mean does."""
    is_compared = ~np.isnan(row) & ~np.isnan(others).all(axis=0)
    row, others = row[is_compared], others[:, is_compared]
    return bool(
        len(row) and ((0.97 * np.nanmin(others, 0) <= row) & (row <= 1.03 * np.nanmax(others, 0))).all()
    )


def drop_recomputed_matrices(blocks: Sequence[JudgmentBlock], context: ReadContext) -> list[JudgmentBlock]:
    """Leave out the reciprocal matrices that follow from one earlier matrix, such as the ratios of its weights."""
    sources: dict[tuple[str, int], list[JudgmentBlock]] = defaultdict(list)
    retained = []
    for block in blocks:
        n = len(block.items)
        if (
            n > 2
            and block.bounds is None
            and block.region
            and block.region.value_box
            and not np.isnan(block.value).any()
        ):
            earlier, is_unlabelled = sources[block.grid.file, n], block.items == get_default_items(n)
            is_graded = bool(_is_graded(block.value))
            candidates = (
                []
                if (is_graded and not is_unlabelled) or block.override.role
                else earlier[: -_MAX_SOURCES - 1 : -1]
            )
            matches = (
                (source, _find_recomputation(block, source, is_graded))
                for source in candidates
                if block.name in (None, source.name) and (is_unlabelled or block.items == source.items)
            )
            if match := next((entry for entry in matches if entry[1]), None):
                skip_block(
                    block, "derived_tables_skipped", f"{match[1]} of another matrix", context, match[0]
                )
                continue
            earlier.append(block)
        retained.append(block)
    return retained


def _find_recomputation(block: JudgmentBlock, source: JudgmentBlock, is_graded: bool) -> str:
    logs, source_logs, n = np.log(block.value), np.log(source.value), len(block.items)

    def is_close(expected: Floats) -> bool:
        return bool((np.abs(logs - expected) < _get_log_tolerance(block.value)).all())

    if not logs.any() or not source_logs.any():
        return ""
    if is_close(source_logs):
        return "an unlabelled copy" if block.items != source.items else ""
    if is_graded:
        return ""
    matrix = np.ones((n, n))
    matrix[source.first, source.second], matrix[source.second, source.first] = source.value, 1 / source.value
    eigenvector = np.linalg.matrix_power(matrix / matrix.sum(axis=0).mean(), 32).sum(axis=1)
    for weights in (
        eigenvector,
        np.exp(np.log(matrix).mean(axis=1)),
        (matrix / matrix.sum(axis=0)).sum(axis=1),
    ):
        fitted = np.log(weights[source.first] / weights[source.second])
        if is_close(fitted):
            return "the ratios of the weights"
        if is_close(source_logs - fitted) and np.abs(logs).max() > 0.1:
            return "the residuals"
    exponent = logs @ source_logs / (source_logs @ source_logs)
    is_simple = abs(max(abs(exponent), 1 / max(abs(exponent), 1e-9)) % 1 - 0.5) > 0.48
    return (
        "a cell-wise power"
        if is_simple and block.grid is source.grid and is_close(exponent * source_logs)
        else ""
    )
