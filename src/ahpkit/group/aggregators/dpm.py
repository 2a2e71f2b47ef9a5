"""The discrete probabilistic model as an aggregator."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from ahpkit._typing import Floats
from ahpkit.citations import Citation
from ahpkit.group.aggregators.base import Aggregator, AggregatorOptions, GroupEstimate
from ahpkit.group.inference.covariance import correct_influence
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import ScaleLike
lazy from ahpkit.group.dpm import fit_dpm

if TYPE_CHECKING:
    from ahpkit.group.dpm import Alpha, Bandwidth, DpmFit, Kernel


@dataclass(frozen=True, kw_only=True)
class DpmOptions(AggregatorOptions):
    """The options of `fit_dpm`, which validates them."""

    keywords = ("alpha", "kernel", "scale", "spread")

    alpha: Alpha = 0.2
    kernel: Kernel = "gaussian"
    scale: ScaleLike = "saaty"
    spread: Bandwidth = "fixed"


def resolve_auto_options(options: AggregatorOptions, fit: DpmFit | None) -> AggregatorOptions:
    """Replace "auto" by the values that `fit` selected, so that subgroups differ only in their judgments."""
    if fit is None or not isinstance(options, DpmOptions):
        return options
    alpha = fit.alpha if options.alpha == "auto" else options.alpha
    kernel = cast("Kernel", fit.kernel) if options.kernel == "auto" else options.kernel
    return replace(options, alpha=alpha, kernel=kernel)


def _fit_model(panel: Panel, respondent_weights: Floats, options: DpmOptions) -> GroupEstimate:
    model = options.alpha, options.kernel, options.scale
    fit = fit_dpm(
        panel, *model, spread=options.spread, respondent_weights=respondent_weights, items=options.items
    )
    influence = None
    if options.compute_intervals:
        influence = correct_influence(fit.influence, panel, respondent_weights, fit.weights)
    return GroupEstimate(fit.weights, influence, notes=fit.notes, converged=fit.converged, dpm=fit)


DPM_AGGREGATOR = Aggregator(
    fit=_fit_model,
    options_type=DpmOptions,
    description="the discrete probabilistic model",
    citation=Citation(
        "Kurata and Hamada, 2018",
        "Kurata, S., & Hamada, E. (2018). A discrete probabilistic model for analyzing pairwise comparison "
        "matrices. Communications in Statistics - Theory and Methods, 48(15), 3801–3815.",
    ),
    weight_label="Model's weight",
    supports_rescaling=False,
)
