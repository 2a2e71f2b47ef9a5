"""Experimental designs: which pairs of items a questionnaire asks, and in what order."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ahpkit.errors import AhpError

type Pair = tuple[int, int]

MIN_PAIRS_PER_ITEM = 2


def list_all_pairs(n: int) -> tuple[Pair, ...]:
    """Return every pair (i, j) of `n` items with i < j, in row-major order."""
    return tuple((i, j) for i in range(n) for j in range(i + 1, n))


@lru_cache(maxsize=256)
def select_balanced_pairs(n: int, per_item: int | None = None) -> tuple[Pair, ...]:
    """Select pairs that connect all `n` items and contain each item equally often.

    The design is a circulant graph. Each offset is chosen greedily to minimise the mean variance of the
    estimated log ratios. Every pair lies on a cycle, so inconsistency is detectable, and the graph stays
    connected if one judgment is missing.

    Parameters
    ----------
    per_item : the number of pairs that contain each item; must be even if `n` is odd
        By default 2 for up to five items, 3 for six and 4 for more.

    Returns
    -------
    (left, right) item indices. Each item is on the left as often as on the right, to within one.

    Examples
    --------
    >>> select_balanced_pairs(4)
    ((0, 1), (1, 2), (2, 3), (3, 0))
    >>> len(select_balanced_pairs(12)), len(list_all_pairs(12))
    (24, 66)
    """
    if per_item is None:
        per_item = 2 if n <= 5 else 3 if n == 6 else 4
    if n <= 2:
        return list_all_pairs(n)
    per_item = min(per_item, n - 1)
    if per_item < MIN_PAIRS_PER_ITEM or n * per_item % 2:
        raise AhpError(
            f"{n} items cannot each be in {per_item} pairs and stay connected. "
            f"Choose {'a' if n % 2 == 0 else 'an even'} number from {MIN_PAIRS_PER_ITEM} to {n - 1}."
        )
    # The offset n/2 adds one pair for each item; every other offset adds two.
    half_offsets = [n // 2] if per_item % 2 else []
    offsets = [1]
    while len(offsets) < per_item // 2:
        candidates = [offset for offset in range(2, (n + 1) // 2) if offset not in offsets]
        variances = [_compute_total_variance(n, [*offsets, offset, *half_offsets]) for offset in candidates]
        offsets.append(candidates[variances.index(min(variances))])
    pairs = [(i, (i + offset) % n) for offset in offsets for i in range(n)]
    return (*pairs, *((i, i + offset) for offset in half_offsets for i in range(offset)))


def _compute_total_variance(n: int, offsets: list[int]) -> float:
    """Sum the inverse eigenvalues of the graph Laplacian, rounded so that ties break alike on all platforms."""
    angles = 2 * np.pi * np.arange(1, n) / n
    eigenvalues = sum((1 - np.cos(angles * offset)) * (1 if 2 * offset == n else 2) for offset in offsets)
    return round(float(np.sum(1 / eigenvalues)), 9)


@lru_cache(maxsize=2048)
def permute_design(n: int, pairs: tuple[Pair, ...], seed: str) -> frozenset[Pair]:
    """Return `pairs` as (i, j) with i < j, after a permutation of the `n` items that `seed` determines."""
    permutation = shuffle_values(range(n), seed)
    permuted = ((permutation[i], permutation[j]) for i, j in pairs)
    return frozenset((min(pair), max(pair)) for pair in permuted)


def shuffle_values[T](values: Iterable[T], seed: str) -> list[T]:
    """Return `values` in a pseudorandom order that `seed` determines."""
    # `random.shuffle` may change between Python versions, which would change the pairs of a running survey.
    return sorted(values, key=lambda value: _hash_text(f"{seed} {value}"))


def draw_boolean(seed: str) -> bool:
    """Return a pseudorandom boolean that `seed` determines."""
    return bool(_hash_text(seed)[0] % 2)


def _hash_text(text: str) -> bytes:
    return hashlib.blake2s(text.encode(), digest_size=8).digest()
