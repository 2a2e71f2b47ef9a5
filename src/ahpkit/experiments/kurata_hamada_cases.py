"""The simulated panels of Kurata and Hamada (2018), section 3.2, and the paper's measure of error."""

from typing import Literal

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import require_choice
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_pair_endpoints
from ahpkit.matrix.scales import build_power_scale

type Case = Literal["I", "II", "III", "IV", "V", "VI", "VII", "VIII"]

CASES: frozendict[Case, str] = frozendict(
    {
        "I": "one person",
        "II": "10 people",
        "III": "50 people",
        "IV": "10 people with log-normal errors",
        "V": "10 people, a fifth of the answers random",
        "VI": "10 people, two of whom use only 1/8 and 8",
        "VII": "10 people, five of whom invert one pair",
        "VIII": "10 people who all invert one pair",
    }
)
SCALE = build_power_scale(2, 3)
TRUE_PRIORITIES = np.array([1, 2, 1 / 2, 1 / 4, 1 / 2])
TRUE_PRIORITIES.setflags(write=False)

_RESPONDENT_COUNTS = frozendict(I=1, III=50)  # Every other case has 10.
_MAX_GRADE_INDEX = len(SCALE.grades) - 1


def draw_case(case: Case, runs: int, rng: np.random.Generator, *, taste: float = 0.0) -> Floats:
    """Draw `runs` panels of one case, as matrices (runs, respondents, 5, 5) on `SCALE`.

    `taste` is the between-respondent standard deviation of the log priorities; the paper has 0.

    >>> draw_case("VI", 3, np.random.default_rng(0)).shape
    (3, 10, 5, 5)
    """
    require_choice("case", case, CASES)
    n = len(TRUE_PRIORITIES)
    rows, columns = get_pair_endpoints(n)
    shape = runs, _RESPONDENT_COUNTS.get(case, 10), n
    log_weights = np.log(TRUE_PRIORITIES) + taste * rng.standard_normal(shape)
    true_ratios = log_weights[..., rows] - log_weights[..., columns]
    if case == "IV":
        grades = SCALE.find_nearest_index(true_ratios + rng.standard_normal(true_ratios.shape))
    else:
        # Sample the discrete probabilistic model with the Gaussian kernel, by the Gumbel-max method.
        logits = -((SCALE.logs - true_ratios[..., None]) ** 2)
        grades = (logits + rng.gumbel(size=logits.shape)).argmax(axis=-1)
    return build_reciprocal_matrices(SCALE.grades[_add_outliers(case, grades, rng)], n)


def _add_outliers(case: Case, grades: Ints, rng: np.random.Generator) -> Ints:
    runs, respondent_count, pair_count = grades.shape
    if case == "V":
        is_random = rng.random(grades.shape) < 0.2
        return np.where(is_random, rng.integers(0, _MAX_GRADE_INDEX + 1, grades.shape), grades)
    if case == "VI":
        grades[:, :2] = _MAX_GRADE_INDEX * rng.integers(0, 2, (runs, 2, pair_count))
    elif case in ("VII", "VIII"):
        # The paper illustrates one pair, but its table reproduces only if each run draws its own.
        respondents = slice(5 if case == "VII" else respondent_count)
        inverted = np.arange(runs), respondents, rng.integers(0, pair_count, runs)
        grades[inverted] = _MAX_GRADE_INDEX - grades[inverted]
    return grades


def compute_estimation_error(weights: Floats) -> Floats:
    """Return the paper's equation (4) for weights (..., 5): the summed absolute error, with the first at 1.

    >>> float(compute_estimation_error(TRUE_PRIORITIES / TRUE_PRIORITIES.sum()).round(12))
    0.0
    """
    return np.abs(weights / weights[..., :1] - TRUE_PRIORITIES).sum(axis=-1)
