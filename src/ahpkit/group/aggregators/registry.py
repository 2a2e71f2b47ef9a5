"""The registry of aggregators, and the validation of their options."""

from typing import Any, get_args

from ahpkit.errors import AhpError, require_choice
from ahpkit.formatting import format_list
from ahpkit.group.aggregators.base import Aggregator, AggregatorOptions
from ahpkit.group.aggregators.dpm import DPM_AGGREGATOR
from ahpkit.group.aggregators.judgments import JUDGMENTS_AGGREGATOR
from ahpkit.group.aggregators.priorities import PRIORITIES_AGGREGATOR, Mean
from ahpkit.group.aggregators.robust.aggregator import ROBUST_AGGREGATOR
from ahpkit.matrix.best_worst_models import BEST_WORST_MODELS
from ahpkit.matrix.fuzzy_methods import FUZZY_METHODS
from ahpkit.matrix.panel import JudgmentKind
from ahpkit.matrix.priority_methods import PRIORITY_METHODS
from ahpkit.matrix.scales import RESCALINGS, Rescaling
from ahpkit.messages import Option
lazy from ahpkit.group.aggregators.best_worst import BEST_WORST_AGGREGATORS
lazy from ahpkit.group.aggregators.fuzzy import adapt_to_fuzzy

DEFAULT_AGGREGATION = "robust"
CLASSICAL_AGGREGATION = "judgments"

AGGREGATORS: dict[str, Aggregator[Any]] = {
    DEFAULT_AGGREGATION: ROBUST_AGGREGATOR,
    "dpm": DPM_AGGREGATOR,
    CLASSICAL_AGGREGATION: JUDGMENTS_AGGREGATOR,
    "priorities": PRIORITIES_AGGREGATOR,
}


def get_aggregator(name: str, kind: JudgmentKind) -> Aggregator[Any]:
    """Return the aggregator `name` for this kind of judgments."""
    if kind != "best-worst":
        return AGGREGATORS[name] if kind == "crisp" else adapt_to_fuzzy(AGGREGATORS[name])
    if name not in BEST_WORST_AGGREGATORS:
        names = format_list(BEST_WORST_AGGREGATORS, conjunction="or")
        raise AhpError(f"The aggregation {name!r} does not take best-worst judgments. Use {names}.")
    return BEST_WORST_AGGREGATORS[name]


def build_aggregator_options(
    selector: Option,
    method: str,
    rescale: Rescaling,
    mean: Mean,
    *,
    fuzzy_method: str,
    best_worst_model: str,
    **keywords: Any,
) -> AggregatorOptions:
    """Validate the options of an aggregation, and return them as the aggregator's options type.

    `selector` is the caller's parameter that names the aggregator, with its value. A keyword that is None
    is not set. One that the aggregator would ignore is an error: the result is not the one requested.
    """
    require_choice("aggregation", selector.value, AGGREGATORS)
    require_choice("method", method, PRIORITY_METHODS)
    require_choice("fuzzy method", fuzzy_method, FUZZY_METHODS)
    require_choice("best-worst model", best_worst_model, BEST_WORST_MODELS)
    require_choice("rescaling", rescale, RESCALINGS)
    require_choice("mean", mean, get_args(Mean.__value__))
    aggregator = AGGREGATORS[str(selector.value)]
    keywords["mean"] = None if mean == "arithmetic" else mean
    provided_options = {keyword: value for keyword, value in keywords.items() if value is not None}
    for keyword in provided_options:
        if keyword not in aggregator.options_type.keywords:
            owners = (name for name, entry in AGGREGATORS.items() if keyword in entry.options_type.keywords)
            required = Option(selector.name, next(owners))
            raise AhpError(t"{Option(keyword)} is an option of {required}. Add that, or drop it.")
    if rescale != "linear" and not aggregator.supports_rescaling:
        raise AhpError(
            t"{selector} models the original grades, so it takes no {Option('rescale')}. Drop one."
        )
    return aggregator.options_type(
        method=method,
        rescale=rescale,
        fuzzy_method=fuzzy_method,
        best_worst_model=best_worst_model,
        **provided_options,
    )
