"""The sentences of the methods paragraph on the alternatives' data: exclusions, blanks and transformations."""

from collections.abc import Iterator

from ahpkit.formatting import format_count, format_list
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.decision.scaling import RATIO_SCALINGS
lazy from ahpkit.study.exclusions import find_blanks, format_data_value, format_requirement
lazy from ahpkit.study.model import Measure, Model

_MAX_LISTED_CRITERIA = 30
_SCALING_TEXTS = frozendict(
    {
        "sum": "divided by their sum",
        "max": "divided by their maximum",
        "vector": "divided by their Euclidean norm",
        "min-max": "min-max normalised, from 0 for the worst to 1 for the best",
        "none": "used without normalisation",
    }
)


def _describe_exclusions(model: Model) -> Iterator[str]:
    failed = {exclusion.alternative for exclusion in model.exclusions if exclusion.requirement}
    if model.constraints:
        requirements = [f"{name}: {format_requirement(data)}" for name, data in model.constraints.items()]
        yield (
            f"Constraints ({'; '.join(requirements)}) excluded {f'{len(failed):,}' if failed else 'none'} of the "
            f"{len(model.alternatives):,} alternatives before scoring"
        )
    if blanks := find_blanks(model, failed):
        if model.blanks == "exclude":
            count = len({alternative for _, alternative in blanks})
            yield f"{format_count(count, 'alternative was', 'alternatives were')} excluded for blank values"
        else:
            yield f"{format_count(len(blanks), 'blank was', 'blanks were')} replaced by the criterion's worst value"


def _describe_transformation(measure: Measure, scaling: str) -> str:
    if measure.curve:
        points = [f"({format_data_value(x, measure.is_percentage)}; {y:g})" for x, y in measure.curve.items()]
        return f"mapped by a piecewise linear value function through {format_list(points, len(points))}"
    if measure.better == "more":
        return _SCALING_TEXTS[scaling]
    return (
        f"inverted (1/x) and then {_SCALING_TEXTS[scaling]}"
        if scaling in RATIO_SCALINGS
        else _SCALING_TEXTS[scaling]
    )


def describe_data(decision: Decision) -> Iterator[str]:
    """Yield sentences, without their full stops, that name each transformation of the model's data."""
    model, scalings = decision.model, decision.scalings
    yield from _describe_exclusions(model)
    labels_by_text: dict[str, list[str]] = {}
    for leaf, measure in model.measures.items():
        label = leaf if measure.curve else f"{leaf} ({measure.better} is better)"
        labels_by_text.setdefault(_describe_transformation(measure, scalings[leaf]), []).append(label)
    for text, labels in labels_by_text.items():
        yield f"The measured values of {format_list(labels, _MAX_LISTED_CRITERIA)} were {text}"
    if model.ratings:
        yield f"The alternatives were rated on a scale of levels for {format_list(model.ratings)}"
    if model.measures and (others := [leaf for leaf in model.leaves if leaf not in model.measures]):
        yield f"The priorities for {format_list(others)} were {_SCALING_TEXTS[scalings[others[0]]]}"
    if model.classes:
        yield f"The classes of {format_list(model.classes)} were weighted within each criterion"
