"""`fit_dpm`: option validation, selection of the kernel and alpha, and the result with its warnings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.group.dpm.estimate import DpmEstimate, estimate_priorities, fit_expected_judgments
from ahpkit.group.dpm.grade_counts import GradeCounts
from ahpkit.group.dpm.inference import DpmInference
from ahpkit.group.dpm.model import KERNELS, Kernel, compute_log_ratio, resolve_kernel, validate_bandwidth
from ahpkit.group.respondent_weights import normalize_respondent_weights
from ahpkit.matrix.pair_indexing import get_pair_endpoints
from ahpkit.matrix.panel import Panel, validate_panel
from ahpkit.matrix.priority_methods import compute_softmax
from ahpkit.matrix.scales import Scale, ScaleLike, format_ratio, parse_scale
from ahpkit.matrix.validation import MatrixLike
from ahpkit.messages import Message, Option, join_messages
from ahpkit.progress import track_progress
from ahpkit.result import Result

type Alpha = float | Literal["auto"]
type Bandwidth = float | Literal["fixed", "fitted"]

_MAX_ALPHA = 10.0
_CANDIDATE_ALPHAS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
_GRADE_TOLERANCE = 1e-6  # In logs; larger than the rounding error of a 32-bit float.
_MIN_REPORTED_DISTORTION = np.log(1.2)
_FITTED_SPREAD_HINT = t" A fitted spread ({Option('spread', 'fitted')}) takes the answers at face value."


@dataclass(frozen=True, eq=False, repr=False)
class DpmFit(Result):
    """A fit of the discrete probabilistic model.

    Attributes
    ----------
    weights, log_weights : ndarray (n,). The weights sum to 1; their logarithms are centered.
    alpha, kernel, spread : the values used, after any selection from the data. A custom kernel is ``"own"``.
    converged : whether Newton's method met its tolerance
    penalised : whether the minimum was at infinity, so that a penalty keeps the weights finite
    """

    items: tuple[str, ...]
    weights: Floats
    log_weights: Floats
    alpha: float
    kernel: str
    scale: Scale
    spread: float
    converged: bool
    penalised: bool
    _selection_notes: tuple[Message, ...]
    _inference: DpmInference

    @property
    def ratios(self) -> Floats:
        """The weights with the first fixed at 1, as the paper prints them."""
        return np.exp(self.log_weights - self.log_weights[0])

    @property
    def criterion(self) -> float:
        """The AIC at alpha 0, else BHHJ-C on the AIC's scale. At one alpha, lower is better."""
        return self._inference.criterion

    @property
    def covariance(self) -> Floats:
        """Theorem 2's covariance (n - 1, n - 1) of ``ratios[1:]``.

        It assumes that all respondents have the same true priorities, and is too small if they do not.
        """
        return self._inference.compute_covariance()

    @property
    def influence(self) -> Floats:
        """Each respondent's first-order effect (respondents, n) on `log_weights`.

        ``influence.T @ influence`` estimates their covariance, clustered by respondent.
        """
        return self._inference.compute_influence()

    @property
    def counts(self) -> Floats:
        """The frequency (pairs, grades) of each grade, for the upper triangle row by row."""
        data = self._inference.data
        counts = np.zeros((len(data.is_observed), len(self.scale.grades)))
        counts[data.is_observed] = data.counts
        return counts

    @property
    def probabilities(self) -> Floats:
        """The fitted probability (pairs, grades) of each grade, in the order of `counts`."""
        rows, columns = get_pair_endpoints(len(self.items))
        locations = self._inference.estimate.locations
        return self._inference.objective.model.predict(locations[rows] - locations[columns]).p

    def answer_probabilities(self, ratio: ArrayLike) -> Floats:
        """Return this model's probability (..., grades) of each grade, with the kernel centered at `ratio`."""
        return self._inference.objective.model.predict(compute_log_ratio(ratio)).p

    @cached_property
    def moved(self) -> tuple[RoundedJudgment, ...]:
        """Each off-scale judgment, which was rounded to the nearest grade."""
        data = self._inference.data
        indices = np.flatnonzero(_compute_rounding_errors(data) > _GRADE_TOLERANCE)
        return tuple(_build_rounded_judgment(data, self.items, index) for index in indices.tolist())

    @cached_property
    def notes(self) -> tuple[Message, ...]:
        """The settings that were selected from the data, and any warnings."""
        return (*self._selection_notes, *_iter_fit_notes(self._inference.estimate, self.items))

    @property
    def description(self) -> str:
        """The model's settings and criterion, in a sentence."""
        settings = f"alpha {self.alpha:g}, {self.kernel} kernel, scale {self.scale.name}"
        if self._inference.estimate.bandwidth_status != "fixed":
            settings += f", fitted spread {self.spread:.2g}, weights at face value"
        elif self.spread != 1:
            settings += f", spread {self.spread:g}"
        criterion_name = "BHHJ-C" if self.alpha else "AIC"
        return f"Discrete probabilistic model ({settings}); {criterion_name} {self.criterion:.1f}."

    @property
    def caption(self) -> str:
        return join_messages([self.description, *self.notes])


def fit_dpm(
    panel: Panel | MatrixLike,
    alpha: Alpha = 0.2,
    kernel: Kernel = "gaussian",
    scale: ScaleLike = "saaty",
    *,
    spread: Bandwidth = "fixed",
    respondent_weights: ArrayLike | None = None,
    items: Sequence[str] | None = None,
) -> DpmFit:
    """Fit Kurata and Hamada's (2018) discrete probabilistic model by minimum BHHJ divergence.

    Parameters
    ----------
    panel : array (respondents, n, n) or one matrix; NaN is missing
    alpha : float or "auto"
        0 is maximum likelihood; larger values are more robust and less efficient. The paper advises 0.2 to
        0.4. ``"auto"`` selects the value from 0 to 0.5 with the lowest estimated mean squared error.
    kernel : {"gaussian", "cauchy", "quartic", "auto"} or a function eta(z)
        With z the squared log distance between a grade and the true ratio, the grade's probability is
        proportional to exp(-z), 1 / (1 + z) or 1 / (1 + z**2). ``"auto"`` selects the lowest criterion.
    scale : a name, or the grades that respondents could choose from
    spread : "fixed", "fitted" or a number
        The kernel's bandwidth. ``"fixed"`` is the paper's 1, which distorts Saaty's unevenly spaced scale.
        ``"fitted"`` estimates it, and derives the weights from the fitted model's expected judgments, so
        that a unanimous 7 gives the ratio 7.
    respondent_weights : array (respondents,), of which only the proportions matter
    items : names for the rows of an unlabeled array

    Examples
    --------
    >>> matrix = [[1, 2, 4], [1 / 2, 1, 2], [1 / 4, 1 / 2, 1]]
    >>> fit_dpm(matrix, scale="power(2,3)").weights.round(2).tolist()
    [0.58, 0.28, 0.14]
    >>> fit_dpm([[[1, 3], [1 / 3, 1]]] * 10, spread="fitted").weights.round(2).tolist()
    [0.75, 0.25]
    """
    alphas = _resolve_alphas(alpha)
    is_auto_kernel = isinstance(kernel, str) and kernel == "auto"
    kernels = list(KERNELS.values()) if is_auto_kernel else [resolve_kernel(kernel)]
    bandwidth = None if spread == "fitted" else validate_bandwidth(1 if spread == "fixed" else spread)
    panel, names = validate_panel(panel, items)
    if panel.item_count < 2:
        raise AhpError("The discrete probabilistic model needs at least two items; got 1.")
    weights = None
    if respondent_weights is not None:
        proportions = normalize_respondent_weights(panel, respondent_weights)
        weights = proportions * np.count_nonzero(proportions)  # The positive weights average 1.
    data = GradeCounts.from_panel(panel, parse_scale(scale), names, weights)
    fits = []
    for value in track_progress(alphas, "Fitting the discrete probabilistic model"):
        candidates = [DpmInference(estimate_priorities(data, eta, value, bandwidth)) for eta in kernels]
        fits.append(min(candidates, key=lambda fit: fit.criterion) if is_auto_kernel else candidates[0])
    selected = _select_alpha(fits) if len(alphas) > 1 else fits[0]
    estimate, objective, model = selected.estimate, selected.objective, selected.objective.model
    notes = []
    if is_auto_kernel:
        text = t"The {model.kernel.name} kernel had the lowest criterion."
        notes.append(Message("dpm_kernel_selected", text))
    if len(alphas) > 1:
        text = t"Alpha {objective.alpha:g} had the least estimated error."
        notes.append(Message("dpm_alpha_selected", text))
    return DpmFit(
        items=names,
        weights=compute_softmax(estimate.log_weights),
        log_weights=estimate.log_weights,
        alpha=objective.alpha,
        kernel=model.kernel.name,
        scale=model.scale,
        spread=model.bandwidth,
        converged=estimate.converged,
        penalised=objective.penalty is not None,
        _selection_notes=tuple(notes),
        _inference=selected,
    )


def _resolve_alphas(alpha: object) -> tuple[float, ...]:
    if isinstance(alpha, Real) and 0 <= float(alpha) <= _MAX_ALPHA:
        return (round(float(alpha), 12),)  # The loss divides by a nonzero alpha, so a tiny one becomes 0.
    if isinstance(alpha, str) and alpha == "auto":
        return _CANDIDATE_ALPHAS
    raise AhpError(
        t"{Option('alpha')} must be a number from 0 to {_MAX_ALPHA:g}, or 'auto'; got {alpha!r}. The default is 0.2."
    )


def _select_alpha(fits: list[DpmInference]) -> DpmInference:
    """Minimize variance plus squared bias, where the bias is measured from the fit with the largest alpha."""
    pilot = fits[-1].estimate.log_weights
    squared_biases = [np.sum((fit.estimate.log_weights - pilot) ** 2) for fit in fits]
    return fits[np.add(squared_biases, [fit.compute_total_variance() for fit in fits]).argmin()]


class RoundedJudgment(NamedTuple):
    """An off-scale judgment of item `a` over item `b`: the respondent's index, the ratio, and its nearest grade."""

    respondent: int
    a: str
    b: str
    value: float
    grade: float


def _compute_rounding_errors(data: GradeCounts) -> Floats:
    return np.abs(data.panel.log_ratio - data.scale.logs.take(data.grade_index))


def _build_rounded_judgment(data: GradeCounts, items: Sequence[str], k: int) -> RoundedJudgment:
    panel = data.panel
    respondent, i, j = int(panel.respondent_index[k]), panel.row_index[k], panel.column_index[k]
    grade = data.scale.grades[data.grade_index[k] if i < j else -1 - data.grade_index[k]]
    return RoundedJudgment(respondent, items[i], items[j], float(panel.value[k]), float(grade))


def _iter_fit_notes(estimate: DpmEstimate, items: Sequence[str]) -> Iterator[Message]:
    objective, data = estimate.objective, estimate.objective.data
    errors = _compute_rounding_errors(data)
    if count := int(np.count_nonzero(errors > _GRADE_TOLERANCE)):
        _, a, b, ratio, grade = _build_rounded_judgment(data, items, int(errors.argmax()))
        yield Message(
            "dpm_judgments_rounded",
            t"Answers off the scale were moved to the nearest grade ({count:,} in all). The largest move: "
            t"{a} against {b}, from {ratio:.4g} to {format_ratio(grade)}.",
        )
    if objective.penalty is not None:  # Only a fixed bandwidth has a penalty.
        pair = (objective.penalty > 0).argmax()
        a, b = items[data.row_index[pair]], items[data.column_index[pair]]
        yield Message(
            "dpm_minimum_at_infinity",
            t"The model's best fit is at infinity: the answers set no limit on {a} against {b}. "
            t"This fit is penalised, so such a ratio says which way, not how far." + _FITTED_SPREAD_HINT,
        )
    elif estimate.bandwidth_status == "fixed" and (note := _describe_distortion(estimate, items)):
        yield note
    if estimate.is_tied:
        text = "Different weights fit the answers equally well; this is one of the best fits."
        yield Message("dpm_tied", text)
    if estimate.bandwidth_status == "limit" and objective.model.bandwidth > data.scale.logs[-1]:
        text = "The answers scatter over the whole scale, so the spread is held at its upper limit."
        yield Message("dpm_bandwidth_at_limit", text)
    if not estimate.converged:
        text = "The fit did not converge. Try the gaussian kernel, or a smaller alpha."
        yield Message("dpm_not_converged", text)


def _describe_distortion(estimate: DpmEstimate, items: Sequence[str]) -> Message | None:
    """Describe the fitted ratio that a fixed bandwidth distorts most, unless the distortion is small.

    Downweighting outliers also moves a ratio from the observed mean, but not from the model's expected mean.
    So distortion is the distance from the interval between those two means.
    """
    data = estimate.objective.data
    expected_logs = fit_expected_judgments(estimate.objective, estimate.locations)
    log_weights = np.array([estimate.log_weights, data.fit_geometric_mean(), expected_logs])
    fitted, observed, expected = data.compute_log_ratios(log_weights)
    distortion = np.abs(fitted - fitted.clip(np.minimum(observed, expected), np.maximum(observed, expected)))
    pair = distortion.argmax()
    if distortion[pair] < _MIN_REPORTED_DISTORTION:
        return None
    sign = 1 if fitted[pair] >= 0 else -1
    higher, lower = (items[data.row_index[pair]], items[data.column_index[pair]])[::sign]
    fitted_ratio, observed_ratio = (format_ratio(np.exp(sign * logs[pair])) for logs in (fitted, observed))
    verb = "stretches" if sign * (fitted - observed)[pair] > 0 else "shrinks"
    return Message(
        "dpm_distortion",
        t"With a fixed spread the model {verb} what people answered: it makes {higher} {fitted_ratio} times "
        t"{lower}, where the geometric mean of the answers gives {observed_ratio}." + _FITTED_SPREAD_HINT,
    )
