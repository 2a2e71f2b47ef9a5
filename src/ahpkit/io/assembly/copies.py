"""Telling a working copy of a matrix from another criterion's equal judgments."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ahpkit._typing import Floats
from ahpkit.io.assembly.derived import align_values, group_indices, skip_block
from ahpkit.io.assembly.titles import find_name
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import JudgmentBlock
from ahpkit.study.names import normalize_name

# From this many judgments on, two equal matrices are no coincidence.
_MIN_CONCLUSIVE_JUDGMENTS = 10
# How many earlier matrices are searched for one that differs only by rounding, and by how much it may.
_MAX_SOURCES = 24
_LOG_TOLERANCE = 0.03


def drop_copies(
    blocks: Sequence[JudgmentBlock], context: ReadContext, *, across_sheets: bool
) -> list[JudgmentBlock]:
    """Leave out one respondent's identical matrices, unless they may belong to criteria with equal judgments."""
    item_sets = {block.item_keys for block in blocks}
    parents = {normalize_name(block.name) for block in blocks if block.name}
    size_counts = Counter(map(len, item_sets))
    copies: dict[int, int] = {}
    scopes = (
        (block.grid.file if across_sheets else block.grid, block.respondent, block.item_keys)
        for block in blocks
    )
    for family in group_indices(scopes):
        members = [blocks[index] for index in family]
        if len(members) > 1:
            # A complete level has a matrix for each item of another matrix, or for each leaf of all others.
            n = len(members[0].items)
            level_sizes = {size for size, count in size_counts.items() if count > (size == n)}
            level_sizes.add(sum(size * count for size, count in size_counts.items()) - n - len(item_sets) + 2)
            has_children = not parents.isdisjoint(members[0].item_keys)
            pairs = _find_copies(
                members, level_sizes, has_children, bool(context.options.pool), across_sheets
            )
            copies |= {
                family[copy]: family[original] for copy, original in pairs if not members[copy].override.role
            }
    for copy, original in sorted(copies.items()):
        reason = "a copy of another matrix"
        skip_block(blocks[copy], "copied_matrix_skipped", reason, context, blocks[original])
    return [block for index, block in enumerate(blocks) if index not in copies]


def _find_copies(
    members: Sequence[JudgmentBlock],
    level_sizes: set[int],
    has_children: bool,
    pool: bool,
    across_sheets: bool,
) -> Iterator[tuple[int, int]]:
    """Yield the indices of each copy and its original among `members`, which have the same items."""
    logs = np.log(align_values(members))
    if (
        has_children and len(members[0].items) > 2
    ):  # Only alternatives can be ranked in reverse by two parents.
        logs = np.where(np.nansum(logs * logs[0], axis=1, keepdims=True) < 0, -logs, logs)
    logs = np.nan_to_num(logs, nan=99)
    fingerprints = _cluster_rows(logs)
    groups = group_indices(fingerprints)
    names = [name for group in groups for name in {members[index].name for index in group} if name]
    if across_sheets and len(set(names)) < len(names):
        return  # The sheets are versions of one level, and each needs all its matrices.
    corners = {find_name(block.titles[:1]) for block in members} - {""}
    may_be_level = not has_children and (
        len(corners) == len(members) or (len(members) in level_sizes and len(groups) > 1)
    )
    # Authors repeat every matrix equally often in their working: twice in "a a b b b b" and in "a b b a b b".
    period = math.gcd(*map(len, groups))
    periods = (
        size for size in range(2, period + 1) if period % size == 0 and len(members) // size in level_sizes
    )
    period = next(periods, period)
    are_adjacent = all(len(list(run)) % period == 0 for _, run in groupby(fingerprints))
    is_working = has_children or len(set(names)) in level_sizes
    if period == 1:
        is_working |= min(map(len, groups)) > 1 or (len(groups) in level_sizes and len(members[0].items) > 2)
    for group in groups:
        is_conclusive = np.count_nonzero(logs[group[0]] % 99) >= _MIN_CONCLUSIVE_JUDGMENTS
        if pool and not members[0].respondent and not is_conclusive:
            continue
        originals: dict[str | None, int] = {}
        for rank, index in enumerate(sorted(group, key=lambda index: not members[index].name)):
            name = members[index].name
            is_repeat = index % period > 0 if are_adjacent else rank >= len(group) // period
            is_copy = (
                name in originals if name else not may_be_level and (is_working or is_conclusive or is_repeat)
            )
            if is_copy and originals:
                yield index, originals[name] if name else next(iter(originals.values()))
            else:
                originals.setdefault(name, index)


def _cluster_rows(logs: Floats) -> list[int]:
    """Return for each row the index of the first that equals it, or of a recent one that does but for rounding."""
    first_indices: dict[bytes, int] = {}
    labels: list[int] = []
    for index, row in enumerate(logs):
        start = max(index - _MAX_SOURCES, 0)
        matches = np.flatnonzero(np.abs(logs[start:index] - row).max(axis=1) < _LOG_TOLERANCE)
        label = labels[start + matches[0]] if len(matches) else index
        labels.append(first_indices.setdefault(np.round(row + 1e-6, 3).tobytes(), label))
    return labels
