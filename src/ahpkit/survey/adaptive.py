"""Greedy selection of the pairs whose judgments most reduce the variance of chosen outputs."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ahpkit._typing import Floats

type PairIndex = tuple[int, int, int]  # (comparison, i, j)

# A rival's weight is the density of a tie at this share of the variance. The full variance spreads the
# questions over too many rivals: with half the pairs it gave 3 % more regret.
_TIE_VARIANCE_SHARE = 0.25
_MIN_VARIANCE = 1e-18


def _compute_pair_forms(matrices: Floats) -> Floats:
    """Return (e_i - e_j)' M (e_i - e_j) for every i and j of each symmetric matrix M."""
    diagonal = np.einsum("...ii->...i", matrices)
    return diagonal[..., None] + diagonal[..., None, :] - 2 * matrices


def compute_output_variances(gradients: Floats, covariance: Floats) -> Floats:
    """Return the variance (outputs,) of each linearised output, from `gradients` (comparisons, n, outputs)."""
    return np.maximum((gradients * (covariance @ gradients)).sum(axis=(0, 1)), _MIN_VARIANCE)


def weight_rivals(scores: Floats, gradients: Floats, covariance: Floats) -> Floats:
    """Return the gradients of the leader's margin over each rival, weighted by how likely a tie is."""
    leader = scores.argmax()
    margins = np.delete(scores[leader] - scores, leader)
    margin_gradients = np.delete(gradients[..., leader, None] - gradients, leader, axis=-1)
    variances = compute_output_variances(margin_gradients, covariance)
    log_densities = -(margins**2) / (2 * _TIE_VARIANCE_SHARE * variances) - np.log(variances) / 2
    # A rival whose margin no judgment can change, such as an exact tie, must not attract the questions.
    log_densities[variances <= _MIN_VARIANCE] = np.finfo(float).min
    return margin_gradients * np.exp((log_densities - log_densities.max()) / 2)


class GreedyDesign:
    """The pairs asked so far, and the covariance (comparisons, n, n) of the log weights that they leave.

    The update of a normal covariance does not depend on the response, so pairs can be chosen ahead.
    """

    def __init__(self, item_counts: Sequence[int], covariance: Floats, error_variance: float) -> None:
        self.covariance, self._error_variance = covariance, error_variance
        indices = np.arange(covariance.shape[-1])
        is_item = indices < np.array(item_counts)[:, None]
        self.is_available = is_item[:, None] & (indices[:, None] < indices)

    def exclude_pairs(self, pairs: Iterable[PairIndex]) -> None:
        for comparison, i, j in pairs:
            self.is_available[comparison, min(i, j), max(i, j)] = False

    def add_pair(self, pair: PairIndex) -> None:
        """Condition on a judgment of `pair`."""
        comparison, i, j = pair
        covariance = self.covariance[comparison]
        column = covariance[i] - covariance[j]
        covariance -= np.outer(column, column) / (column[i] - column[j] + self._error_variance)
        self.exclude_pairs([pair])

    def _compute_gains(self, gradients: Floats, comparisons: int | slice) -> Floats:
        """Return how much each pair would reduce the outputs' total variance; -1 if it is not available."""
        covariance = self.covariance[comparisons]
        products = covariance @ gradients[comparisons]
        gains = _compute_pair_forms(products @ products.mT)
        gains /= _compute_pair_forms(covariance) + self._error_variance
        return np.where(self.is_available[comparisons], gains, -1)

    def generate_links(self, gradients: Floats, components: np.ndarray) -> Iterator[PairIndex]:
        """Yield pairs that connect the items of each comparison in turn. `components` labels them in place."""
        for comparison, labels in enumerate(components):
            while (is_link := self.is_available[comparison] & (labels[:, None] != labels)).any():
                gains = np.where(is_link, self._compute_gains(gradients, comparison), -1)
                i, j = divmod(int(gains.argmax()), len(labels))
                labels[labels == labels[j]] = labels[i]
                self.add_pair((comparison, i, j))
                yield comparison, i, j

    def generate_pairs(self, gradients: Floats) -> Iterator[PairIndex]:
        """Yield every available pair, always the one with the largest gain next."""
        gains = self._compute_gains(gradients, slice(None))
        for _ in range(self.is_available.sum()):
            comparison, i, j = map(int, np.unravel_index(gains.argmax(), gains.shape))
            yield comparison, i, j
            self.add_pair((comparison, i, j))
            gains[comparison] = self._compute_gains(gradients, comparison)
