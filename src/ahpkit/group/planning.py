"""Sample size planning: the number of respondents for confidence intervals of a target width."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
lazy from scipy.special import chdtri

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.group.aggregate import GroupPriorities, aggregate
from ahpkit.group.aggregators.registry import DEFAULT_AGGREGATION
from ahpkit.group.inference.covariance import MIN_RESPONDENTS_FOR_INTERVALS
from ahpkit.group.inference.intervals import SamplingDistribution
from ahpkit.matrix.pair_indexing import count_pairs, get_pair_endpoints
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import parse_scale
from ahpkit.matrix.validation import MAX_ITEMS, MatrixLike, require_valid_seed
from ahpkit.messages import Option
from ahpkit.result import Result

_MAX_RESPONDENTS = 10_000_000
_VARIANCE_CONFIDENCE = 0.9
_SIMULATED_JUDGMENTS = 200_000
_SIMULATED_SIZE_BOUNDS = 100, 10_000
_MAX_STANDARD_DEVIATION = 5
_MAX_DISPLAYED_WEIGHTS = 8
_SIZE_FACTORS = np.array([0.25, 0.5, 1, 2, 4])


@dataclass(frozen=True)
class Assumptions:
    """The assumed population, in place of a pilot. Its respondents judge every pair on Saaty's scale.

    Attributes
    ----------
    weights : the expected priorities; only their ratios matter
    taste : the between-respondent standard deviation of a log priority
    noise : the residual standard deviation of an attentive respondent's log judgments
    careless : the share of respondents who select grades at random
    """

    weights: tuple[float, ...]
    taste: float = 0.6
    noise: float = 0.7
    careless: float = 0.1

    def __post_init__(self) -> None:
        _validate_item_count(len(self.weights))
        if not all(0 < weight < np.inf for weight in self.weights):
            raise AhpError(t"{Option('weights')} must be positive numbers, such as 0.5 0.3 0.2.")
        for name, value in ("taste", self.taste), ("noise", self.noise):
            if not 0 <= value <= _MAX_STANDARD_DEVIATION:
                raise AhpError(
                    t"{Option(name)} is a standard deviation in logs, from 0 to {_MAX_STANDARD_DEVIATION}, and "
                    t"typically 0.3 to 0.9; got {value:g}."
                )
        if not 0 <= self.careless < 1:
            raise AhpError(
                t"{Option('careless')} must be at least 0 and below 1, such as 0.1; got {self.careless:g}."
            )

    @classmethod
    def for_items(cls, n: int, **options: float) -> Assumptions:
        """Assume weights in the proportion n : ... : 2 : 1."""
        _validate_item_count(n)
        return cls(tuple(map(float, range(n, 0, -1))), **options)

    def draw(self, respondent_count: int, rng: np.random.Generator) -> Panel:
        """Simulate a panel from this population."""
        n, scale = len(self.weights), parse_scale("saaty")
        rows, columns = get_pair_endpoints(n)
        log_weights = np.log(self.weights) + rng.normal(0, self.taste, (respondent_count, n))
        errors = rng.normal(0, self.noise, (respondent_count, len(rows)))
        grades = scale.find_nearest_index(log_weights[:, rows] - log_weights[:, columns] + errors)
        is_random = rng.random(respondent_count) < self.careless
        grades[is_random] = rng.integers(len(scale.grades), size=grades[is_random].shape)
        return Panel.from_columns(n, rows, columns, scale.grades[grades])


def validate_width(width: float) -> None:
    if not (isinstance(width, Real) and 0 < width < 1):
        raise AhpError(
            t"{Option('width')} must be between 0 and 1, such as 0.1 for 5 percentage points to each side; got {width!r}."
        )


def _validate_item_count(n: int) -> None:
    if not 2 <= n <= MAX_ITEMS:
        raise AhpError(f"A plan is for 2 to {MAX_ITEMS} items; got {n}.")


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Result):
    """The sample size at which no weight's 95 % confidence interval is expected to exceed `width`.

    Attributes
    ----------
    cautious : the sample size for the upper 90 % confidence bound of the pilot's variance, or None
    pilot_size : the pilot's sample size, or None
    weights, intervals : ndarray (n,) and (n, 2), as expected at the sample size `respondents`
    sizes, widths : a range of sample sizes, and the maximum interval width at each
    """

    width: float
    respondents: int
    cautious: int | None
    pilot_size: int | None
    assumptions: Assumptions | None
    aggregation: str
    items: tuple[str, ...]
    weights: Floats
    intervals: Floats
    sizes: Ints
    widths: Floats
    seed: int

    @property
    def caption(self) -> str:
        headline = (
            f"{self.respondents:,} respondents should give 95 % confidence intervals at most {self.width:g} wide "
            f"(about {self.width * 50:g} percentage points to each side), by the aggregation {self.aggregation!r}."
        )
        if assumptions := self.assumptions:
            weights = np.divide(assumptions.weights, sum(assumptions.weights))
            displayed = ", ".join(f"{weight:.2f}" for weight in weights[:_MAX_DISPLAYED_WEIGHTS])
            if len(weights) > _MAX_DISPLAYED_WEIGHTS:
                displayed += " and so on"
            return (
                f"{headline} This assumes true weights of {displayed}, a between-respondent standard deviation of {assumptions.taste:g} and "
                f"noise of {assumptions.noise:g} in logs, and {assumptions.careless:.0%} careless people."
            )
        return (
            f"{headline} The pilot has {self.pilot_size:,} and may understate how much people differ; "
            f"{self.cautious:,} allows for that with {_VARIANCE_CONFIDENCE:.0%} confidence."
        )


def plan(
    basis: Assumptions | Panel | MatrixLike,
    *,
    width: float = 0.1,
    how: str = DEFAULT_AGGREGATION,
    items: Sequence[str] | None = None,
    respondent_weights: Floats | None = None,
    seed: int = 0,
) -> Plan:
    """Find the sample size at which every weight's 95 % confidence interval is at most `width` wide.

    Parameters
    ----------
    basis : a pilot's judgments, as `aggregate` takes them, or Assumptions
    width : upper bound minus lower bound, for weights that sum to 1
    how : the name of the aggregator that the survey will use
    items : names for the rows of an unlabeled array, or for the assumed weights
    respondent_weights : the pilot's, if the survey will be weighted like it
    seed : for the panel that is simulated from `Assumptions`

    Examples
    --------
    >>> pilot = [{("Cost", "Time"): ratio} for ratio in (1, 2, 2, 3, 3, 3, 4, 5, 5, 7)]
    >>> result = plan(pilot, width=0.1, how="judgments")
    >>> result.respondents, result.cautious
    (20, 39)
    """
    validate_width(width)
    require_valid_seed(seed)
    assumptions = basis if isinstance(basis, Assumptions) else None
    if assumptions:
        size = _SIMULATED_JUDGMENTS // count_pairs(len(assumptions.weights))
        basis = assumptions.draw(int(np.clip(size, *_SIMULATED_SIZE_BOUNDS)), np.random.default_rng(seed))
    group = aggregate(basis, how, items=items, respondent_weights=respondent_weights)
    forecast = _IntervalForecast(group)
    required_size = forecast.find_sample_size(width)
    variance_inflation = group.df / chdtri(group.df, _VARIANCE_CONFIDENCE)
    sizes = np.unique(np.maximum(np.ceil(required_size * _SIZE_FACTORS), MIN_RESPONDENTS_FOR_INTERVALS))
    return Plan(
        width=width,
        respondents=required_size,
        cautious=None if assumptions else forecast.find_sample_size(width, variance_inflation),
        pilot_size=None if assumptions else forecast.respondent_count,
        assumptions=assumptions,
        aggregation=how,
        items=group.items,
        weights=group.weights,
        intervals=forecast.compute_intervals(required_size),
        sizes=sizes.astype(int),
        widths=np.array([forecast.compute_max_width(size) for size in sizes]),
        seed=seed,
    )


class _IntervalForecast:
    """Scales a group's covariance and degrees of freedom to other sample sizes."""

    def __init__(self, group: GroupPriorities) -> None:
        _validate_item_count(len(group.items))
        self.respondent_count = int(np.count_nonzero(group.respondent_weights))
        if group.influence is None:
            raise AhpError(
                f"A pilot needs at least {MIN_RESPONDENTS_FOR_INTERVALS} respondents to estimate the variance; "
                f"this one has {self.respondent_count}. Add respondents, or plan from assumptions."
            )
        if np.ptp(group.influence, axis=1).max() < 1e-9:
            raise AhpError(
                t"The respondents do not differ, so the variance cannot be estimated. Add respondents, or plan "
                t"from assumptions with a positive {Option('taste')}."
            )
        self.weights, self.df = group.weights, group.df
        self.covariance_root = np.linalg.qr(group.influence, mode="r")  # At most n rows.

    def compute_intervals(self, size: int, variance_inflation: float = 1) -> Floats:
        size_ratio = size / self.respondent_count
        df = max((self.df + 1) * size_ratio - 1, 1)
        covariance_root = self.covariance_root * np.sqrt(variance_inflation / size_ratio)
        return SamplingDistribution(self.weights, covariance_root, df).intervals()

    def compute_max_width(self, size: int, variance_inflation: float = 1) -> float:
        return float(np.diff(self.compute_intervals(size, variance_inflation)).max())

    def find_sample_size(self, width: float, variance_inflation: float = 1) -> int:
        def is_sufficient(size: int) -> bool:
            return self.compute_max_width(size, variance_inflation) <= width

        if self.compute_max_width(_MAX_RESPONDENTS) > width:
            raise AhpError(
                t"Intervals {width:g} wide would take more than {_MAX_RESPONDENTS:,} respondents. Raise {Option('width')}."
            )
        sizes = range(MIN_RESPONDENTS_FOR_INTERVALS, 1000 * _MAX_RESPONDENTS)
        return sizes[bisect_left(sizes, True, key=is_sufficient)]
