"""The sentences of the methods paragraph that describe an overlay."""

from collections.abc import Iterator

from ahpkit.formatting import format_list
from ahpkit.gis.result import EXCLUDED_CODE, Overlay


def describe_overlay_methods(overlay: Overlay) -> Iterator[str]:
    yield (
        f"The suitability of each cell is the sum of {len(overlay.layers)} layers' scores, weighted by the global "
        "weights; a cell with NoData in any layer has no score"
    )
    names_by_rule: dict[str, list[str]] = {}
    for scored in overlay.layers:
        layer = scored.layer
        if layer.better or layer.curve:
            rule = "min-max normalisation" if layer.better else "a piecewise linear value function"
        elif not layer.class_scores:
            rule = "the cell values themselves"
        elif any(isinstance(score, float) for score in layer.class_scores):
            rule = "given class scores"
        else:
            divisor = "sum" if layer.normalization == "sum" else "maximum"
            rule = f"the local weights of the classes, divided by their {divisor}"
        names_by_rule.setdefault(rule, []).append(scored.criterion)
    for rule, names in names_by_rule.items():
        yield f"The scores for {format_list(names, 20)} come from {rule}"
    if count := overlay.cell_counts[EXCLUDED_CODE]:
        yield f"Constraints excluded {count:,} cells"
    classes = "given breaks" if overlay.has_given_breaks else "equal intervals of the observed range"
    yield f"The scores were divided into five classes by {classes}"
    yield overlay.area_method
    if overlay.resampling_description:
        yield (
            f"A score's standard deviation is that over {overlay.resampling_description}. A cell's class is "
            "uncertain if the score ± 1.96 standard deviations includes a class break. This omits errors in the "
            "layers and in the choice of their breaks"
        )
