"""The weighted sum of the layers' scores in one window, and its standard deviation over draws of the weights."""

from collections.abc import Mapping, Sequence

import numpy as np

from ahpkit._typing import Floats
from ahpkit.study.layers import EXCLUDE, Layer

_MIN_RELATIVE_EIGENVALUE = 1e-12
_MAX_FEATURE_CELLS = 1 << 20
_MAX_LOOKUP_SIZE = 1 << 15


def build_class_scores(layer: Layer, classes: Sequence[str], class_weights: Floats | None) -> Floats:
    """Return the score (..., raster classes) of each class of `layer`, from `class_weights` (..., classes)."""
    if class_weights is None:
        return np.array([0 if score == EXCLUDE else score for score in layer.class_scores], np.float64)
    scaled = class_weights / (
        1 if layer.normalization == "sum" else class_weights.max(axis=-1, keepdims=True)
    )
    return scaled @ np.array([[score == name for score in layer.class_scores] for name in classes])


def _build_lookups(terms: Sequence[Floats]) -> list[tuple[list[int], np.ndarray]]:
    """Return groups of classified layers, each with the sum of its `terms` for every combination of classes.

    A table lookup costs as much as ten arithmetic operations, so several layers share one.
    """
    groups: list[tuple[list[int], Floats]] = []
    for index, values in enumerate(terms):
        if len(values):
            has_capacity = groups and len(groups[-1][1]) * len(values) <= _MAX_LOOKUP_SIZE
            layers, table = groups.pop() if has_capacity else ([], np.zeros(1))
            groups.append(([*layers, index], np.add.outer(table, values).ravel()))
    return [(layers, table.astype(np.float32)) for layers, table in groups]


class WeightedSum:
    """S = Σ w x, which is linear in the weights, so that Var(S) = xᵀ Cov(w) x for any number of draws.

    A layer whose class scores are uncertain too contributes one indicator for each class to x, and the
    products of its weight and those scores to w. The formula then stays exact.

    Parameters
    ----------
    weights, weight_draws : ndarray (layers,), and (draws, layers) or None if the weights are exact
    class_scores : for each layer (classes,); empty for a continuous layer
    class_score_draws : (draws, classes) by the index of each layer whose scores are uncertain
    """

    def __init__(
        self,
        weights: Floats,
        class_scores: Sequence[Floats],
        weight_draws: Floats | None = None,
        class_score_draws: Mapping[int, Floats] = frozendict(),
    ) -> None:
        self._weights = weights.astype(np.float32)
        self._class_scores = [scores.astype(np.float32) for scores in class_scores]
        self._lookups = _build_lookups(
            [weight * scores for weight, scores in zip(weights, class_scores, strict=True)]
        )
        self._uncertain_layers = frozenset(class_score_draws)
        self._root: np.ndarray | None = None
        if weight_draws is not None:
            columns = [
                draws[:, None] * class_score_draws.get(index, 1) for index, draws in enumerate(weight_draws.T)
            ]
            eigenvalues, vectors = np.linalg.eigh(np.atleast_2d(np.cov(np.hstack(columns), rowvar=False)))
            retained = eigenvalues > _MIN_RELATIVE_EIGENVALUE * eigenvalues.max()
            # |Rx| with RᵀR = Cov(w) cannot be negative, and does not cancel as the quadratic form would.
            self._root = (vectors[:, retained] * np.sqrt(eigenvalues[retained])).T.astype(np.float32)

    def compute_scores(self, cells: Sequence[np.ndarray]) -> np.ndarray:
        """Return S from each layer's class indices or scores."""
        total = np.zeros(cells[0].shape, np.float32)
        for layers, table in self._lookups:
            keys, key_count = np.zeros(total.shape, np.uint8), 1
            for index in layers:
                class_count = len(self._class_scores[index])
                key_count *= class_count
                keys = keys.astype(
                    np.min_scalar_type(key_count), copy=False
                )  # Bytes are faster while they suffice.
                keys *= class_count
                keys += cells[index]
            total += table.take(keys, mode="wrap")  # The fastest mode; every key is in range.
        for weight, scores, values in zip(self._weights, self._class_scores, cells, strict=True):
            if not len(scores):
                total += weight * values
        return total

    def compute_deviations(self, cells: Sequence[np.ndarray]) -> np.ndarray:
        deviations = np.zeros(cells[0].size, np.float32)
        if self._root is not None:
            step = max(_MAX_FEATURE_CELLS // self._root.shape[1], 1)
            for start in range(0, len(deviations), step):
                projected = self._root @ self._build_features(
                    [values.ravel()[start : start + step] for values in cells]
                )
                deviations[start : start + step] = np.sqrt(np.einsum("rc,rc->c", projected, projected))
        return deviations.reshape(cells[0].shape)

    def _build_features(self, cells: Sequence[np.ndarray]) -> np.ndarray:
        rows = []
        for index, (scores, values) in enumerate(zip(self._class_scores, cells, strict=True)):
            if index in self._uncertain_layers:
                rows.append(values == np.arange(len(scores), dtype=np.uint8)[:, None])
            else:
                rows.append((scores.take(values, mode="wrap") if len(scores) else values)[None])
        return np.concatenate(rows, dtype=np.float32)
