"""The registry of fuzzy AHP methods: unvalidated functions of triangular fuzzy matrices (..., n, n, 3)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ahpkit._typing import Floats
from ahpkit.citations import Citation
from ahpkit.matrix.consistency import compute_consistency_index
from ahpkit.matrix.graph import is_connected
from ahpkit.matrix.least_squares import fit_log_least_squares
from ahpkit.matrix.priority_methods import compute_softmax, normalize_weights

DEFAULT_FUZZY_METHOD = "buckley"
GOGUS_BOUCHER_CITATION = Citation(
    "Gogus and Boucher, 1998",
    "Gogus, O., & Boucher, T. O. (1998). Strong transitivity, rationality and weak monotonicity in fuzzy "
    "pairwise comparisons. Fuzzy Sets and Systems, 94(1), 133–144.",
)

_BUCKLEY_CITATION = Citation(
    "Buckley, 1985",
    "Buckley, J. J. (1985). Fuzzy hierarchical analysis. Fuzzy Sets and Systems, 17(3), 233–247.",
)
_MAX_PRODUCT_LENGTH = 25  # A product of more ratios of up to 1e12 could overflow.
_TIE_TOLERANCE = 1e-12
_CENTROID, _GRADED_MEAN = np.array([1.0, 1.0, 1.0]), np.array([1.0, 4.0, 1.0])
# By item count: the random indices of the middle values, and of the geometric means of the bounds.
_GOGUS_BOUCHER_RANDOM_INDICES = frozendict(
    {
        3: (0.4890, 0.1796),
        4: (0.7937, 0.2627),
        5: (1.0720, 0.3597),
        6: (1.1996, 0.3818),
        7: (1.2874, 0.4090),
        8: (1.3410, 0.4164),
        9: (1.3793, 0.4348),
        10: (1.4095, 0.4455),
    }
)


@dataclass(frozen=True, kw_only=True)
class FuzzyMethod:
    """A method that derives weights from a fuzzy comparison matrix. Register it in `FUZZY_METHODS`.

    Attributes
    ----------
    compute_fuzzy_weights : maps complete matrices (..., n, n, 3) to triangular numbers (..., n, 3)
    defuzzify : maps those to non-negative weights (..., n) that sum to 1
    description : a noun phrase that needs no article
    is_geometric : whether the fuzzy weights are Buckley's, so that the weights estimate ratios and are positive
    """

    compute_fuzzy_weights: Callable[[Floats], Floats]
    defuzzify: Callable[[Floats], Floats]
    description: str
    citation: Citation
    is_geometric: bool = False

    @property
    def methods_text(self) -> str:
        """The clause that completes "Weights were" in a methods paragraph."""
        return f"computed by {self.description} ({self.citation.label})"


def divide_by_fuzzy_sum(numbers: Floats) -> Floats:
    """Divide triangular numbers (..., n, 3) by their sum: each lower bound by the upper sum, and conversely."""
    return numbers / np.add.reduce(numbers, axis=-2, keepdims=True)[..., ::-1]


def _compute_buckley_weights(matrices: Floats) -> Floats:
    n = matrices.shape[-2]
    if n > _MAX_PRODUCT_LENGTH:
        return divide_by_fuzzy_sum(np.exp(np.log(matrices).mean(axis=-2)))
    return divide_by_fuzzy_sum(np.multiply.reduce(matrices, axis=-2) ** (1 / n))


def _defuzzify(fuzzy_weights: Floats, coefficients: Floats) -> Floats:
    return normalize_weights(np.einsum("...k,k", fuzzy_weights, coefficients))


def _compute_extents(matrices: Floats) -> Floats:
    return divide_by_fuzzy_sum(matrices.sum(axis=-2))


def _compute_normalized_extents(matrices: Floats) -> Floats:
    sums = matrices.sum(axis=-2)
    other_sums = sums.sum(axis=-2, keepdims=True) - sums
    return sums / (sums + other_sums[..., ::-1])


def _compute_possibility_weights(extents: Floats) -> Floats:
    """Normalize each extent's least degree of possibility of being at least as large as another."""
    lower, middle, upper = np.moveaxis(extents, -1, 0)
    overlap = np.maximum(upper[..., :, None] - lower[..., None, :], 0)
    shortfall = middle[..., None, :] - middle[..., :, None]
    is_below = shortfall > _TIE_TOLERANCE
    possibility = np.divide(overlap, overlap + shortfall, out=np.ones_like(overlap), where=is_below)
    return normalize_weights(possibility.min(axis=-1))


FUZZY_METHODS: dict[str, FuzzyMethod] = {
    DEFAULT_FUZZY_METHOD: FuzzyMethod(
        compute_fuzzy_weights=_compute_buckley_weights,
        defuzzify=lambda fuzzy_weights: _defuzzify(fuzzy_weights, _CENTROID),
        description="Buckley's fuzzy geometric mean with the centroid",
        citation=_BUCKLEY_CITATION,
        is_geometric=True,
    ),
    "buckley-graded-mean": FuzzyMethod(
        compute_fuzzy_weights=_compute_buckley_weights,
        defuzzify=lambda fuzzy_weights: _defuzzify(fuzzy_weights, _GRADED_MEAN),
        description="Buckley's fuzzy geometric mean with the graded mean",
        citation=_BUCKLEY_CITATION,
        is_geometric=True,
    ),
    "extent": FuzzyMethod(
        compute_fuzzy_weights=_compute_extents,
        defuzzify=_compute_possibility_weights,
        description="Chang's extent analysis",
        citation=Citation(
            "Chang, 1996",
            "Chang, D.-Y. (1996). Applications of the extent analysis method on fuzzy AHP. European Journal "
            "of Operational Research, 95(3), 649–655.",
        ),
    ),
    "extent-wang-elhag": FuzzyMethod(
        compute_fuzzy_weights=_compute_normalized_extents,
        defuzzify=_compute_possibility_weights,
        description="extent analysis with Wang and Elhag's normalisation",
        citation=Citation(
            "Wang and Elhag, 2006",
            "Wang, Y.-M., & Elhag, T. M. S. (2006). On the normalization of interval and fuzzy weights. "
            "Fuzzy Sets and Systems, 157(18), 2456–2471.",
        ),
    ),
}


def fill_missing_pairs(matrices: Floats, log_priorities: Floats | None = None) -> Floats:
    """Fill each missing pair of connected matrices, or return `matrices` itself if none is missing.

    Its middle value is the ratio of `log_priorities` (..., n), by default the least-squares fit of the middle
    values. Its width on the log scale is the mean of the observed pairs', so that a gap adds no precision.
    """
    is_missing = np.isnan(matrices[..., 1])
    if not is_missing.any():
        return matrices
    if log_priorities is None:
        log_priorities = fit_log_least_squares(matrices[..., 1])
    is_observed = ~is_missing & ~np.eye(matrices.shape[-2], dtype=bool)
    widths = np.log(matrices[..., 2] / matrices[..., 0]).mean(axis=(-2, -1), where=is_observed, keepdims=True)
    log_ratios = log_priorities[..., :, None] - log_priorities[..., None, :]
    imputed = np.exp(log_ratios[..., None] + widths[..., None] * [-0.5, 0, 0.5])
    return np.where(is_missing[..., None], imputed, matrices)


def compute_fuzzy_weights(matrices: Floats, method: str, *, complete: bool = False) -> tuple[Floats, Floats]:
    """Return the weights (..., n) and the fuzzy weights (..., n, 3); NaN where the graph is disconnected."""
    if not complete and not (connected := is_connected(~np.isnan(matrices[..., 1]))).all():
        weights = np.full(matrices.shape[:-2], np.nan)
        fuzzy_weights = np.full((*weights.shape, 3), np.nan)
        if connected.any():
            weights[connected], fuzzy_weights[connected] = compute_fuzzy_weights(matrices[connected], method)
        return weights, fuzzy_weights
    entry = FUZZY_METHODS[method]
    fuzzy_weights = entry.compute_fuzzy_weights(matrices if complete else fill_missing_pairs(matrices))
    return entry.defuzzify(fuzzy_weights), fuzzy_weights


def compute_gogus_boucher_ratios(matrices: Floats) -> Floats:
    """Return the CRs (..., 2) of the middle values and of the geometric means of the bounds.

    The matrices must be connected. The result is NaN above 10 items, where no random index is tabulated.
    """
    n, matrices = matrices.shape[-2], fill_missing_pairs(matrices)
    crisp = np.stack([matrices[..., 1], np.sqrt(matrices[..., 0] * matrices[..., 2])], axis=-3)
    weights = compute_softmax(np.log(crisp).mean(axis=-1))
    lambda_max = (np.matvec(crisp, weights) / weights).mean(axis=-1)
    random_indices = _GOGUS_BOUCHER_RANDOM_INDICES.get(n, np.inf if n < 3 else np.nan)
    return compute_consistency_index(lambda_max, n) / np.asarray(random_indices)
