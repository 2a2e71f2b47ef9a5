"""The interface of an aggregator: its registry entry, its options and its estimate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from ahpkit._typing import Floats, Ints
from ahpkit.citations import Citation
from ahpkit.group.inference.covariance import CorrectedInfluence
from ahpkit.matrix.best_worst_models import BEST_WORST_MODELS, DEFAULT_BEST_WORST_MODEL, BestWorstModel
from ahpkit.matrix.fuzzy_methods import DEFAULT_FUZZY_METHOD, FUZZY_METHODS, FuzzyMethod
from ahpkit.matrix.individuals import IndividualPriorities, compute_individual_priorities
from ahpkit.matrix.panel import JudgmentKind, Panel
from ahpkit.matrix.priority_methods import PRIORITY_METHODS, PriorityMethod
from ahpkit.matrix.random_index import RandomIndex
from ahpkit.matrix.scales import Rescaling, append_rescaling
from ahpkit.messages import Message

if TYPE_CHECKING:
    from ahpkit.group.aggregators.robust.fit import RobustFit
    from ahpkit.group.dpm import DpmFit
    from ahpkit.matrix.fuzzy import FuzzyPriorities


class StudyFit(NamedTuple):
    """A comparison's part of the robust fit to a whole study. `rows` selects a subset of its respondents."""

    fit: RobustFit
    rows: Ints | None = None


@dataclass(frozen=True, kw_only=True)
class AggregatorOptions:
    """The options that every aggregator receives. A subclass adds fields and lists them in `keywords`."""

    keywords: ClassVar[tuple[str, ...]] = ()

    method: str = "eigenvector"
    rescale: Rescaling = "linear"
    compute_intervals: bool = True
    items: tuple[str, ...] = ()
    kind: JudgmentKind = "crisp"
    fuzzy_method: str = DEFAULT_FUZZY_METHOD
    best_worst_model: str = DEFAULT_BEST_WORST_MODEL
    study_fit: StudyFit | None = None  # Set only while a `Pool` that has one is fitted.

    @property
    def priority_method(self) -> PriorityMethod | FuzzyMethod | BestWorstModel:
        """The method that gives one respondent's weights, for this `kind` of judgments."""
        if self.kind == "best-worst":
            return BEST_WORST_MODELS[self.best_worst_model]
        return FUZZY_METHODS[self.fuzzy_method] if self.kind == "fuzzy" else PRIORITY_METHODS[self.method]

    @property
    def uses_extent_analysis(self) -> bool:
        """Whether the weights measure overlap instead of ratios, and may be 0."""
        return self.kind == "fuzzy" and not FUZZY_METHODS[self.fuzzy_method].is_geometric

    def compute_individuals(self, panel: Panel, random_index: RandomIndex = "saaty") -> IndividualPriorities:
        """Compute each respondent's weights by `priority_method`, and their CR."""
        methods = {"fuzzy_method": self.fuzzy_method, "best_worst_model": self.best_worst_model}
        return compute_individual_priorities(
            panel, self.method, random_index=random_index, rescale=self.rescale, **methods
        )


class GroupEstimate(NamedTuple):
    """The result of `Aggregator.fit`.

    Attributes
    ----------
    weights : ndarray (n,), positive and summing to 1
    influence : needed only if ``options.compute_intervals``; the default is the jackknife
    respondent_weights : the normalized weights that were used, if the fit excluded respondents
    """

    weights: Floats
    influence: CorrectedInfluence | None = None
    respondent_weights: Floats | None = None
    notes: tuple[Message, ...] = ()
    converged: bool = True
    robust: RobustFit | None = None
    dpm: DpmFit | None = None
    fuzzy: FuzzyPriorities | None = None


@dataclass(frozen=True, kw_only=True)
class Aggregator[Options: AggregatorOptions]:
    """A method that combines respondents' judgments into group weights. Register it in `AGGREGATORS`.

    Attributes
    ----------
    fit : ``fit(panel, respondent_weights, options)``
        The panel is connected, has at least two items and is not rescaled. The weights sum to 1.
    description : a noun phrase with its article
    weight_label : the legend label of its weights
    is_classical : whether the weights are those of the geometric-mean matrix
    requires_individual_weights : whether it excludes respondents who have no individual weights
    describe, describe_for_methods : override `format_description` and `format_methods_text`
    """

    fit: Callable[[Panel, Floats, Options], GroupEstimate]
    description: str
    options_type: type[AggregatorOptions] = AggregatorOptions
    citation: Citation | None = None
    weight_label: str = "Weight"
    is_classical: bool = False
    requires_individual_weights: bool = False
    supports_single_respondent: bool = True
    supports_rescaling: bool = True
    describe: Callable[[Options], str] | None = None
    describe_for_methods: Callable[[Options], str] | None = None

    def format_description(self, options: Options) -> str:
        """Return `description` with the options that affect the weights."""
        description = self.describe(options) if self.describe else self.description
        return append_rescaling(description, options.rescale)

    def format_methods_text(self, options: Options) -> str:
        """Return the clause that completes "Weights were" in a methods paragraph."""
        if self.describe_for_methods:
            return self.describe_for_methods(options)
        text = f"estimated with {self.description}"
        return f"{text} ({self.citation.label})" if self.citation else text
