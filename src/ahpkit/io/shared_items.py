"""Deciding whether items that are compared under several criteria are alternatives or each criterion's classes."""

from dataclasses import replace

from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.messages import Message, Option
from ahpkit.study.study import Study
lazy from ahpkit.study import class_inference
lazy from ahpkit.study.alignment import align_comparison
lazy from ahpkit.study.hierarchy_inference import infer_model

_CHOICES = (
    Choice("classes", "each criterion's own classes: the criteria are ranked, and the classes within each"),
    Choice("alternatives", "the options to choose between: they are scored over all criteria, and ranked"),
)


def resolve_shared_items(study: Study, shared_items: str | None) -> Study:
    """Return `study` with a model that has classes, if `shared_items` or the items' names call for one."""
    if (
        study.model is not None
        or shared_items == "alternatives"
        or (shared_items is None and len(study.comparisons) < 3)
    ):
        return study
    comparisons = {comparison.name: comparison.items for comparison in study.comparisons}
    lowest = class_inference.find_lowest_comparisons(comparisons)
    ordinal_names = [name for name, items in lowest.items() if class_inference.are_classes(items)]
    sharing_names = class_inference.find_sharing_comparisons(lowest)
    notes = []
    if shared_items is None:
        if (example := next((name for name in ordinal_names if name in sharing_names), None)) is None:
            return study
        items, parents = format_list(lowest[example], quote=True), format_list(sharing_names, quote=True)
        if (inferred := infer_model(comparisons)[0]) is not None and inferred.alternatives:
            text = t"{items} are compared under each of {parents}. Are they classes or alternatives?"
            raise ReadingQuestion(Message("shared_items_ambiguous", text), "shared_items", _CHOICES)
        text = t"Items such as {items} were read as each criterion's own classes; {Option('shared_items', 'alternatives')} turns that off."
        notes.append(Message("classes_inferred", text))
    model = class_inference.infer_class_model(comparisons, {*ordinal_names, *sharing_names} or set(lowest))
    if model is None and shared_items is None:
        return study
    if model is None:
        raise AhpError(
            t"{Option('shared_items', 'classes')} needs a hierarchy: one comparison of the criteria, and one of "
            t"classes that is named after each criterion. Rename the comparisons, or give a model file."
        )
    specs = {spec.name: spec for spec in model.comparison_specs}
    aligned = tuple(align_comparison(comparison, specs[comparison.name]) for comparison in study.comparisons)
    source = study.source and replace(study.source, notes=(*study.source.notes, *notes))
    return replace(study, comparisons=aligned, model=model, source=source)
