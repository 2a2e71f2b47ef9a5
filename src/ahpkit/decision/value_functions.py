"""Value functions, which turn measurements into values for which higher is better. NaN stays NaN."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ahpkit._typing import Floats

_RELATIVE_TOLERANCE = 1e-12


def is_constant_range(first: float | Floats, second: float | Floats) -> NDArray[np.bool_]:
    """Tell whether the two ends of a range differ by rounding error at most."""
    return np.asarray(np.abs(first - second) <= _RELATIVE_TOLERANCE * np.abs(first))


def apply_min_max(measurements: Floats, worst: float | Floats, best: float | Floats) -> Floats:
    """Map `worst` to 0 and `best` to 1, linearly. Where the two are equal, every value is 0.

    >>> apply_min_max(np.array([10.0, 20.0, 50.0]), worst=50, best=10).tolist()
    [1.0, 0.75, 0.0]
    """
    return np.abs(measurements - worst) / np.where(
        is_constant_range(worst, best), np.inf, np.abs(best - worst)
    )


def apply_curve(measurements: Floats, curve: Mapping[float, float]) -> Floats:
    """Interpolate linearly between the points of `curve`, which is constant beyond its first and last.

    >>> apply_curve(np.array([0.0, 30.0, 99.0]), {5: 1, 20: 0.6, 40: 0}).tolist()
    [1.0, 0.3, 0.0]
    """
    knots = sorted(curve)
    return np.interp(measurements, knots, [curve[knot] for knot in knots])
