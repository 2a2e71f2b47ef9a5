"""The response model of Definition 1: the kernels eta, each grade's probability, and its derivatives."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ahpkit._typing import Floats
from ahpkit.errors import AhpError, build_choice_error
from ahpkit.matrix.scales import Scale, ScaleLike, parse_scale
from ahpkit.messages import Option

type Eta = Callable[[Floats], Floats]
type Kernel = Literal["gaussian", "cauchy", "quartic", "auto"] | Eta

_UNDERFLOW_THRESHOLD = 1e-280
_MAX_VALUE_BEFORE_UNDERFLOW = 1e-100  # A function that drops to 0 from a larger value is truncated.
_FINITE_DIFFERENCE_STEP = 1e-4
_MIN_BANDWIDTH, _MAX_BANDWIDTH = 0.1, 10.0


@dataclass(frozen=True, eq=False)
class LogKernel:
    """``log eta(r**2)`` as a function of the scaled log distance r, with its first two derivatives."""

    name: str
    evaluate: Callable[[Floats], Floats]
    differentiate: Callable[[Floats], tuple[Floats, Floats | float]]


def _evaluate_gaussian(r: Floats) -> Floats:
    return -r * r


def _differentiate_gaussian(r: Floats) -> tuple[Floats, float]:
    return -2 * r, -2.0


def _evaluate_cauchy(r: Floats) -> Floats:
    return -np.log1p(r * r)


def _differentiate_cauchy(r: Floats) -> tuple[Floats, Floats]:
    eta = 1 / (1 + r * r)
    derivative = -2 * r * eta
    return derivative, derivative * derivative - 2 * eta


def _evaluate_quartic(r: Floats) -> Floats:
    return -np.log1p(np.square(r * r))


def _differentiate_quartic(r: Floats) -> tuple[Floats, Floats]:
    z = r * r
    eta = 1 / (1 + z * z)
    derivative = -4 * z * r * eta
    return derivative, derivative * derivative - 12 * z * eta


KERNELS = {
    "gaussian": LogKernel("gaussian", _evaluate_gaussian, _differentiate_gaussian),
    "cauchy": LogKernel("cauchy", _evaluate_cauchy, _differentiate_cauchy),
    "quartic": LogKernel("quartic", _evaluate_quartic, _differentiate_quartic),
}


def resolve_kernel(kernel: Kernel) -> LogKernel:
    if callable(kernel):
        return _build_custom_kernel(kernel)
    if not isinstance(kernel, str) or kernel not in KERNELS:
        raise build_choice_error("kernel", kernel, KERNELS if str(kernel) == "auto" else [*KERNELS, "auto"])
    return KERNELS[kernel]


def _build_custom_kernel(eta: Eta) -> LogKernel:
    max_z, tail_slope = _validate_custom_kernel(eta)

    def evaluate(r: Floats) -> Floats:
        # Extrapolate log eta linearly beyond `max_z`, where eta underflows.
        z = r * r
        return np.log(eta(np.minimum(z, max_z))) + tail_slope * np.maximum(z - max_z, 0)

    def differentiate(r: Floats) -> tuple[Floats, Floats]:
        step = _FINITE_DIFFERENCE_STEP * (1 + np.abs(r))
        below, above = evaluate(r - step), evaluate(r + step)
        return (above - below) / (2 * step), (above - 2 * evaluate(r) + below) / step**2

    return LogKernel("own", evaluate, differentiate)


def _validate_custom_kernel(eta: Eta) -> tuple[float, float]:
    """Return the largest z at which `eta` does not underflow, and the slope of log eta there."""
    requirement = (
        "A kernel eta(z) takes a NumPy array of z >= 0, and is positive, finite and decreasing, "
        "such as lambda z: np.exp(-z)."
    )
    z = np.concatenate([[0], np.geomspace(1e-4, 1e12, 1000)])
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(eta(z), dtype=np.float64).reshape(z.shape)
    except (TypeError, ValueError) as error:
        raise AhpError(f"{requirement} This one failed: {error}") from error
    positive = values[values > _UNDERFLOW_THRESHOLD]
    last = len(positive) - 1
    is_smooth = len(positive) == len(values) or (last > 0 and positive[-1] < _MAX_VALUE_BEFORE_UNDERFLOW)
    is_valid = np.isfinite(values).all() and values.min() >= 0 and values[-1] < values[0]
    if not (is_valid and is_smooth and (values[1:] <= values[:-1] * (1 + 1e-12)).all()):
        raise AhpError(f"{requirement} This one is not.")
    return z[last], np.log(positive[-1] / positive[-2]) / (z[last] - z[last - 1])


class GradeDistribution(NamedTuple):
    """Each grade's probability, its log, and its log distance from the true ratio in bandwidths: (..., grades)."""

    p: Floats
    log_p: Floats
    distance: Floats


@dataclass(frozen=True)
class ResponseModel:
    """A kernel on a scale. `bandwidth` is the public option `spread`; the published model has 1."""

    kernel: LogKernel
    scale: Scale
    bandwidth: float = 1.0

    def predict(self, log_ratios: Floats) -> GradeDistribution:
        """Return the distribution of the grade for true `log_ratios` (...)."""
        distance = (self.scale.logs - log_ratios[..., None]) / self.bandwidth
        logits = self.kernel.evaluate(distance)
        logits -= logits.max(axis=-1, keepdims=True)
        odds = np.exp(logits)
        total = odds.sum(axis=-1, keepdims=True)
        return GradeDistribution(odds / total, logits - np.log(total), distance)

    def differentiate_by_ratio(self, distribution: GradeDistribution) -> tuple[Floats, Floats | float]:
        """Return the score (d log p) and the logits' second derivative with respect to the log ratio."""
        first, second = self.kernel.differentiate(distribution.distance)
        return subtract_mean(first / -self.bandwidth, distribution.p), second / self.bandwidth**2

    def differentiate_by_bandwidth(self, distribution: GradeDistribution) -> tuple[Floats, Floats, Floats]:
        """Return the score of the log bandwidth, and the logits' mixed (with the log ratio) and second derivatives."""
        p, _, distance = distribution
        first, second = self.kernel.differentiate(distance)
        mixed = first + distance * second
        return subtract_mean(-distance * first, p), mixed / self.bandwidth, distance * mixed


def subtract_mean(values: Floats, p: Floats) -> Floats:
    """Subtract from `values` (..., grades) their expectation under `p`."""
    return values - np.vecdot(p, values)[..., None]


def validate_bandwidth(spread: object) -> float:
    if not (isinstance(spread, Real) and _MIN_BANDWIDTH <= float(spread) <= _MAX_BANDWIDTH):
        raise AhpError(
            t"{Option('spread')} must be a number from {_MIN_BANDWIDTH:g} to {_MAX_BANDWIDTH:g}; got {spread!r}. "
            t"A fit also takes 'fixed', which is the paper's 1, or 'fitted'."
        )
    return float(spread)


def answer_probabilities(
    ratio: ArrayLike, kernel: Kernel = "gaussian", scale: ScaleLike = "power(2,3)", *, spread: float = 1.0
) -> Floats:
    """Return the probability (..., grades) of each grade when the true ratio is `ratio` (...).

    The grades are in ascending order. The default scale is that of the paper's Figures 1 to 3.

    Examples
    --------
    >>> answer_probabilities(1 / 3).round(2).tolist()
    [0.15, 0.37, 0.34, 0.12, 0.02, 0.0, 0.0]
    """
    model = ResponseModel(resolve_kernel(kernel), parse_scale(scale), validate_bandwidth(spread))
    return model.predict(compute_log_ratio(ratio)).p


def compute_log_ratio(ratio: ArrayLike) -> Floats:
    ratios = np.asarray(ratio)
    if ratios.dtype.kind not in "fiu" or not (np.isfinite(ratios) & (ratios > 0)).all():
        raise AhpError(f"`ratio` must be a positive, finite number; got {ratio!r}.")
    return np.log(ratios.astype(np.float64))
