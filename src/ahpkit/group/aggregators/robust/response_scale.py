"""The scale that was offered, inferred from the judgments: it sets the censoring and the random density."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.matrix.scales import RECIPROCITY_TOLERANCE, SAATY_MAX, Scale

# Coarsest first: odd grades, powers of 2, and Saaty's whole scale.
_CANDIDATE_GRADES: tuple[Floats, ...] = np.arange(1.0, 10, 2), np.array([1.0, 2, 4, 8]), np.arange(1.0, 10)
_MIN_END_GRADE = 5  # If no larger grade was used, the judgments are mild: the scale did not end there.
_ON_SCALE_SHARE = 0.95  # The rest may be typing errors.
_MAX_SAMPLE_SIZE = 100_003
_LOG_TOLERANCE = float(np.log1p(RECIPROCITY_TOLERANCE))


class GradedJudgments(NamedTuple):
    """Judgments located on a scale. Each array has the shape of the log ratios.

    Attributes
    ----------
    grades : the number of grades between the judgment and 1
    lower, upper : the latent log ratios that round to the judgment; one is infinite at an end grade
    log_density : under uniform choice of a grade; at an end grade, the probability
    """

    grades: Ints
    lower: Floats
    upper: Floats
    is_censored: Bools
    log_density: Floats


def infer_grades(log_ratios: Sequence[Floats]) -> Floats:
    """Return the grades from 1 up of the coarsest scale that fits. Free ratios get Saaty's, stretched."""
    magnitudes = np.abs(np.concatenate([logs[:: 1 + len(logs) // _MAX_SAMPLE_SIZE] for logs in log_ratios]))
    for grades in _CANDIDATE_GRADES:
        matches = np.abs(np.log(grades)[:, None] - magnitudes) < _LOG_TOLERANCE
        if matches.any(axis=0).mean() >= _ON_SCALE_SHARE:
            end_grade = grades[matches.any(axis=1)].max()
            return grades[grades <= end_grade] if end_grade >= _MIN_END_GRADE else grades
    end = max(np.log(SAATY_MAX), np.quantile(magnitudes, _ON_SCALE_SHARE))
    return np.asarray(_CANDIDATE_GRADES[-1] ** (end / np.log(SAATY_MAX)))


def grade_judgments(log_ratios: Floats, scale: Scale) -> GradedJudgments:
    """Locate each log ratio on `scale`. One beyond the end is not censored, since it was not offered."""
    logs, index = scale.logs, scale.find_nearest_index(log_ratios)
    half_steps = (np.diff(logs) / 2).astype(log_ratios.dtype)
    below, above = np.append(half_steps[0], half_steps), np.append(half_steps, half_steps[-1])
    lower, upper = log_ratios - below.take(index), log_ratios + above.take(index)
    log_density = -np.log(len(logs) * (below + above)).take(index)
    is_censored = np.abs(np.abs(log_ratios) - float(logs[-1])) < min(_LOG_TOLERANCE, half_steps[-1])
    lower[is_censored & (log_ratios < 0)], upper[is_censored & (log_ratios > 0)] = -np.inf, np.inf
    log_density[is_censored] = -np.log(len(logs))
    return GradedJudgments(np.abs(index - len(logs) // 2), lower, upper, is_censored, log_density)
