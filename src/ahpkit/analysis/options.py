"""The options of an analysis."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Real
from typing import Literal, get_args

from ahpkit.decision.scoring import SCORING_METHODS
from ahpkit.errors import AhpError, require_choice
from ahpkit.group.aggregators.base import AggregatorOptions
from ahpkit.group.aggregators.priorities import Mean
from ahpkit.group.aggregators.registry import AGGREGATORS, DEFAULT_AGGREGATION, build_aggregator_options
from ahpkit.matrix.best_worst_models import BEST_WORST_MODELS, DEFAULT_BEST_WORST_MODEL
from ahpkit.matrix.fuzzy_methods import DEFAULT_FUZZY_METHOD, FUZZY_METHODS
from ahpkit.matrix.priority_methods import PRIORITY_METHODS
from ahpkit.matrix.random_index import RandomIndex
from ahpkit.matrix.scales import Rescaling
from ahpkit.matrix.validation import require_valid_seed
from ahpkit.messages import Option
lazy from ahpkit.decision.bocr import BOCR_FORMULAS
lazy from ahpkit.matrix.fuzzy_scales import parse_fuzzy_scale

# The fields of Settings whose choices are the keys of a registry.
SETTING_REGISTRIES = frozendict(
    method=PRIORITY_METHODS,
    aggregate=AGGREGATORS,
    synthesis=SCORING_METHODS,
    fuzzy_method=FUZZY_METHODS,
    best_worst_model=BEST_WORST_MODELS,
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Options of an analysis. Each is a keyword of ``ahpkit.analyze`` and an option of the command.

    Parameters
    ----------
    method
        The priority method. All agree on consistent judgments; they average inconsistent ones differently.
    aggregate
        How respondents are combined. The default for several is robust; dpm also fits one matrix.
    mean
        The mean that --aggregate priorities takes.
    random_index
        The table by which CI is divided to give CR.
    rescale
        A transformation of the 1 to 9 scale, applied after aggregating judgments, as in AHP-OS.
    alpha
        For dpm: robustness, from 0 (maximum likelihood) up, or auto. The default is 0.2.
    kernel
        For dpm: the shape of the answer probabilities; auto chooses by AIC or BHHJ-C. The default is gaussian.
    scale
        For dpm: the answer scale: saaty (the default), saaty9, saaty7, "power(2,3)", or grades such as 1,3,5.
    spread
        For dpm: fixed as published (the default), or fitted, which does not distort Saaty's scale.
    fuzzy_method
        The method for fuzzy judgments. Extent analysis often gives weights of 0; use it to reproduce a paper.
    fuzzify
        Whether to analyse crisp judgments as fuzzy ones too, as a check beside the crisp result.
    fuzzy_scale
        For --fuzzify: plus-minus-1, plus-minus-2, open-top, fuzzy-equal, half-steps, or grades with their
        triangular numbers, such as "1=1,1,1; 3=2,3,4; 9=8,9,9".
    best_worst_model
        The model for best-worst judgments. The non-linear one also gives the range of each weight.
    by
        A column of background answers: gives each subgroup's priorities, and their differences.
    max_cr
        Leave out each matrix above this CR, as is customary, and show what that does to the result.
    exclude
        Respondents to leave out, each by ID or by the label that reports show.
    intervals
        Whether to compute 95 % intervals.
    synthesis
        How a hierarchy's local weights become scores.
    bocr
        How a model's benefits, opportunities, costs and risks become scores. The default is the model's formula.
    seed
        The seed of all resampling.
    """

    method: str = "eigenvector"
    aggregate: str | None = None
    mean: Mean = "arithmetic"
    random_index: RandomIndex = "saaty"
    rescale: Rescaling = "linear"
    alpha: float | Literal["auto"] | None = None
    kernel: Literal["gaussian", "cauchy", "quartic", "auto"] | None = None
    scale: str | None = None
    spread: float | Literal["fixed", "fitted"] | None = None
    fuzzy_method: str = DEFAULT_FUZZY_METHOD
    fuzzify: bool = False
    fuzzy_scale: str = "plus-minus-1"
    best_worst_model: str = DEFAULT_BEST_WORST_MODEL
    by: str | None = None
    max_cr: float | None = None
    exclude: Sequence[str] = ()
    intervals: bool = True
    synthesis: str = "distributive"
    bocr: Literal["additive", "multiplicative", "probabilistic"] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        _ = self.aggregator_options  # Building them validates them.
        require_choice("random index", self.random_index, get_args(RandomIndex.__value__))
        require_choice("synthesis", self.synthesis, SCORING_METHODS)
        if self.bocr is not None:
            require_choice("BOCR formula", self.bocr, BOCR_FORMULAS)
        if self.max_cr is not None and not (isinstance(self.max_cr, Real) and 0 <= self.max_cr < math.inf):
            raise AhpError(t"{Option('max_cr')} is a number of at least 0, such as 0.1; got {self.max_cr!r}.")
        if not isinstance(self.by, str | None):
            raise AhpError(t"{Option('by')} is the name of one column; got {self.by!r}.")
        require_valid_seed(self.seed)
        if self.fuzzify:
            parse_fuzzy_scale(self.fuzzy_scale)
        elif self.fuzzy_scale != Settings.fuzzy_scale:
            raise AhpError(
                t"{Option('fuzzy_scale')} is an option of {Option('fuzzify', True)}. Add that, or drop it."
            )
        is_list = isinstance(self.exclude, Iterable) and not isinstance(self.exclude, str)
        names = self.exclude if is_list else [] if self.exclude is None else [self.exclude]
        object.__setattr__(self, "exclude", tuple(map(str, names)))

    @cached_property
    def aggregator_options(self) -> AggregatorOptions:
        """The options that the selected aggregator receives."""
        selector = Option("aggregate", DEFAULT_AGGREGATION if self.aggregate is None else self.aggregate)
        dpm_options = {"alpha": self.alpha, "kernel": self.kernel, "scale": self.scale, "spread": self.spread}
        return build_aggregator_options(
            selector,
            self.method,
            self.rescale,
            self.mean,
            fuzzy_method=self.fuzzy_method,
            best_worst_model=self.best_worst_model,
            **dpm_options,
        )

    def get_non_defaults(self) -> dict[str, object]:
        """Return the options that differ from their defaults."""
        values = {field.name: (getattr(self, field.name), field.default) for field in fields(self)}
        return {name: value for name, (value, default) in values.items() if value != default}
