"""Aligning judgments with a model, whose names and item order they may not share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError, find_nearest_name
from ahpkit.formatting import format_list
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.validation import validate_items
from ahpkit.messages import Message
from ahpkit.study.names import NameIndex, normalize_name, normalize_name_set
from ahpkit.study.study import DEFAULT_COMPARISON, Comparison, Source, Study

if TYPE_CHECKING:
    from ahpkit.study.model import ComparisonSpec, Model

DEFAULT_RESPONDENT_ID = "1"
CONSENSUS_RESPONDENT_ID = "together"  # For judgments without a respondent, beside others that have one.


def resolve_comparison_name(model: Model, name: str, comparison_names: NameIndex) -> str:
    """Return the model's spelling of the comparison `name`, or raise AhpError if it takes no judgments."""
    if match := comparison_names.find(name):
        return match
    sections = {"weights": model.weights, "measures": model.measures, "ratings": model.ratings}
    for section, names in sections.items():
        if match := NameIndex(names).find(name):
            raise AhpError(f"{match!r} has both judgments and {section}. Keep one of the two.")
    only_children = {spec.name: spec.items[0] for spec in model.comparison_specs if len(spec.items) == 1}
    if match := NameIndex(only_children).find(name):
        raise AhpError(
            f"{match!r} has only {only_children[match]!r} under it, so there is nothing to compare for it. "
            f"Remove these judgments or, if they are for {only_children[match]!r}, give them that name."
        )
    if NameIndex(model.leaves).find(name):
        raise AhpError(f"{name!r} has nothing under it to compare. List its criteria, or the alternatives.")
    raise AhpError(f"The model has no comparison {name!r}. {comparison_names.suggest_name(name)}")


def find_item_indices(items: Sequence[str], spec: ComparisonSpec, *, allow_subset: bool = False) -> Ints:
    """Return the index in `spec.items` of each of `items`, which must cover them all unless `allow_subset`."""
    valid_names = NameIndex(spec.items)
    # The reader gives "Misc" and "Misc." in different comparisons one spelling, so its key applies too.
    by_reader_key = {normalize_name(item): item for item in spec.items}
    if len(by_reader_key) < len(spec.items):  # An ambiguous key must match nothing.
        by_reader_key = {}
    matches = [valid_names.find(item) or by_reader_key.get(normalize_name(item)) for item in items]
    if None in matches:
        item = items[matches.index(None)]
        raise AhpError(f"{item!r} is not among the items of {spec.name!r}. {valid_names.suggest_name(item)}")
    if not allow_subset and (missing := [item for item in spec.items if item not in matches]):
        raise AhpError(
            f"The judgments for {spec.name!r} never mention {format_list(missing, quote=True)}. "
            "Compare every item at least once, or remove it from the model."
        )
    return np.array([spec.items.index(item) for item in validate_items(matches)], np.int16)


def reindex_items(panel: Panel, new_index: Ints) -> Panel:
    return replace(panel, row_index=new_index[panel.row_index], column_index=new_index[panel.column_index])


def align_comparison(
    comparison: Comparison, spec: ComparisonSpec, *, allow_subset: bool = False
) -> Comparison:
    """Return `comparison` with the name and item order of `spec`."""
    if comparison.items == spec.items:
        return comparison if comparison.name == spec.name else replace(comparison, name=spec.name)
    new_index = find_item_indices(comparison.items, spec, allow_subset=allow_subset)
    panel = replace(reindex_items(comparison.panel, new_index), item_count=len(spec.items))
    return Comparison(spec.name, spec.items, panel, comparison.respondent_indices)


def merge_studies(model_study: Study, survey: Study) -> Study:
    """Return `survey` with the model and the judgments of `model_study`.

    Names are matched by `NameIndex`. A comparison that matches none in the model is an error.
    """
    model = model_study.model
    if model is None:
        raise AhpError("The first study has no model to join the survey to.")
    comparisons, notes = _match_comparisons(model, survey.comparisons)
    respondents = list(survey.respondents)
    if model_study.comparisons:
        model_respondents = _match_respondents(model_study.respondents, respondents)
        respondents = list(dict.fromkeys([*respondents, *model_respondents]))
        index_by_id = {respondent: index for index, respondent in enumerate(respondents)}
        new_index = np.array([index_by_id[respondent] for respondent in model_respondents], np.intp)
        for comparison in model_study.comparisons:
            if comparison.name in comparisons:
                raise AhpError(
                    f"{comparison.name!r} has judgments both in the model file and in the survey. "
                    "Remove them from the model file."
                )
            indices = new_index[comparison.respondent_indices]
            order = np.argsort(indices)
            panel = comparison.panel.take(order)
            comparisons[comparison.name] = replace(comparison, panel=panel, respondent_indices=indices[order])
    padding = [""] * (len(respondents) - len(survey.respondents))
    return Study(
        tuple(comparisons[spec.name] for spec in model.comparisons if spec.name in comparisons),
        respondents,
        {name: [*values, *padding] for name, values in survey.attributes.items()},
        _merge_respondent_weights(model_study, survey, respondents),
        model,
        _merge_sources(model_study, survey, notes),
    )


def _match_respondents(model_ids: Sequence[str], survey_ids: Sequence[str]) -> Sequence[str]:
    """Return `model_ids` in the survey's spelling."""
    if len(model_ids) == len(survey_ids) == 1:
        return survey_ids
    if list(model_ids) == [DEFAULT_RESPONDENT_ID]:
        return [CONSENSUS_RESPONDENT_ID]  # The default ID does not denote the survey's respondent 1.
    valid_ids = NameIndex(survey_ids)
    matches = [valid_ids.find(respondent) or respondent for respondent in model_ids]
    return matches if len(set(matches)) == len(matches) else model_ids


def _match_comparisons(
    model: Model, comparisons: Sequence[Comparison]
) -> tuple[dict[str, Comparison], list[Message]]:
    """Align each comparison with the spec of its name or, failing that, the only spec with its items."""
    specs = {spec.name: spec for spec in model.comparisons}
    valid_names = NameIndex(specs)
    matched_names = {valid_names.find(comparison.name) for comparison in comparisons}
    specs_by_items: dict[frozenset[str], list[ComparisonSpec]] = {}
    for spec in specs.values():
        specs_by_items.setdefault(normalize_name_set(spec.items), []).append(spec)
    matches: dict[str, list[Comparison]] = {}
    notes = []
    for comparison in comparisons:
        candidates = specs_by_items.get(normalize_name_set(comparison.items), [])
        is_unnamed = normalize_name(comparison.name, for_lookup=True) == DEFAULT_COMPARISON
        if (
            valid_names.find(comparison.name) is None
            and len(candidates) == 1
            and (spec := candidates[0]).name not in matched_names
            # Criteria identify their parent, but alternatives could have been compared under any criterion.
            and (spec.kind == "criteria" or is_unnamed or find_nearest_name(comparison.name, [spec.name]))
        ):
            if not is_unnamed:
                text = t"A comparison was taken as {spec.name!r}, which has the same items."
                notes.append(Message("comparison_matched", text, repr(comparison.name)))
        else:
            spec = specs[resolve_comparison_name(model, comparison.name, valid_names)]
        matches.setdefault(spec.name, []).append(comparison)
    for name, matched in matches.items():
        if len(matched) > 1:
            names = format_list((comparison.name for comparison in matched), quote=True)
            raise AhpError(f"The comparisons {names} all match {name!r}. Spell them alike, or keep one.")
    return {name: align_comparison(comparison, specs[name]) for name, [comparison] in matches.items()}, notes


def _merge_respondent_weights(model_study: Study, survey: Study, respondents: list[str]) -> Floats | None:
    if model_study.respondent_weights is None:
        padding = np.ones(len(respondents) - len(survey.respondents))
        return None if survey.respondent_weights is None else np.append(survey.respondent_weights, padding)
    if survey.respondent_weights is not None:
        raise AhpError("Both the model file and the survey weight the respondents. Keep one of the two.")
    valid_ids = NameIndex(respondents)
    weights: dict[str, float] = {}
    for respondent, weight in zip(model_study.respondents, model_study.respondent_weights, strict=True):
        if (match := valid_ids.find(respondent)) is None:
            hint = valid_ids.suggest_name(respondent)
            raise AhpError(f"The model file weights {respondent!r}, who is not in the survey. {hint}")
        weights[match] = weight
    if missing := [respondent for respondent in respondents if respondent not in weights]:
        names = format_list(missing, quote=True)
        raise AhpError(f"The model file gives no weight to {names}. Weight all respondents, or none.")
    return np.array([weights[respondent] for respondent in respondents])


def _merge_sources(model_study: Study, survey: Study, notes: list[Message]) -> Source:
    model_source = model_study.source or Source("a model")
    survey_source = survey.source or Source("judgments")
    return Source(
        f"{survey_source.layout}, with {model_source.layout}",
        (*model_source.files, *survey_source.files),
        (*model_source.notes, *survey_source.notes, *notes),
        {**model_source.options, **survey_source.options},
        derived_from=(*model_study.input_files, *survey.input_files),
    )
