"""Removing respondents' names from the labels, notes and file names that a report displays."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from ahpkit.analysis.pipeline import build_analysis
from ahpkit.io.privacy import is_personal_name
from ahpkit.labels import normalize_case_and_spacing
from ahpkit.messages import Message, Option
from ahpkit.study.labels import get_respondent_labels
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON, InputFile, Study
lazy from ahpkit.analysis.results import Analysis

_GENERIC_FILE_NAME_WORDS = (
    "ahp anp analysis answers book comparisons copy criteria data decision draft example export final for "
    "hierarchy input judgements judgments matrices matrix model my network new of pairs pairwise priorities "
    "project questionnaire responses results sample sheet study survey table test the v weights"
)


def count_respondents(study: Study) -> int:
    """Count the respondents who have at least one judgment."""
    has_judgments = np.zeros(len(study.respondents), bool)
    for comparison in study.comparisons:
        has_judgments[comparison.respondent_indices] = True
    return int(has_judgments.sum())


def classify_input_files(study: Study) -> tuple[InputFile, ...]:
    """Return the study's files, with `personal` set on each that may be named after a respondent.

    No rule distinguishes "ana.csv" from "sites.csv". So in a study of one respondent, a file is personal
    unless its name consists of generic words and of words that the report displays anyway.
    """
    files = study.source.files if study.source else ()
    if count_respondents(study) != 1:
        return files
    displayed_names = [*(comparison.name, *comparison.items) for comparison in study.comparisons]
    # The goal of a model defaults to the name of its file.
    if study.model is not None and all(file.path.stem != study.model.goal for file in files):
        displayed_names.append(study.model.goal)
    allowed_words = _extract_word_stems([_GENERIC_FILE_NAME_WORDS, *displayed_names])
    return tuple(
        file
        if file.indirect or _extract_word_stems([file.path.stem]) <= allowed_words
        else replace(file, personal=True)
        for file in files
    )


def _extract_word_stems(texts: Iterable[str]) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W\d_]+", " ".join(texts).casefold())}


def get_displayed_goal(analysis: Analysis, show_ids: bool) -> str:
    """Return the decision's goal; "" without one, or if it names a personal file and `show_ids` is false."""
    goal, files = analysis.decision.goal if analysis.decision else "", classify_input_files(analysis.study)
    return goal if show_ids or not any(file.personal and file.path.stem == goal for file in files) else ""


def get_comparison_labels(study: Study) -> dict[str, str]:
    """Map each comparison title that may be a respondent's ID to the label that reports display.

    No rule distinguishes "ana" from "cost", so this covers the title of a single matrix and of matrices that
    share items, unless the title is an item of another comparison or the user declared it a comparison.
    """
    source = study.source
    if source is None or not source.titles or study.model is not None or source.options.get("pool") is False:
        return {}
    item_sets = {
        comparison.name: set(map(normalize_name, comparison.items)) for comparison in study.comparisons
    }
    labels = {}
    for number, (name, items) in enumerate(item_sets.items(), 1):
        other_sets = [other_set for other_name, other_set in item_sets.items() if other_name != name]
        if name not in source.titles or any(normalize_name(name) in other_set for other_set in other_sets):
            continue
        shares_items = any(len(items & other_set) > 1 for other_set in other_sets)
        if shares_items or not other_sets or is_personal_name(name):
            labels[name] = f"Matrix {number}"
    if len(labels) == 1 and DEFAULT_COMPARISON not in map(normalize_name, item_sets):
        return dict.fromkeys(labels, DEFAULT_COMPARISON)
    return labels


def rename_comparisons(study: Study, labels: Mapping[str, str]) -> Study:
    """Return `study` with the comparison names in `labels` replaced."""
    comparisons = (replace(entry, name=labels.get(entry.name, entry.name)) for entry in study.comparisons)
    return replace(study, comparisons=tuple(comparisons))


def hide_titles(analysis: Analysis) -> Analysis:
    """Return `analysis` with `get_comparison_labels` applied to every name and note."""
    study = analysis.study
    if study.source is None or not (labels := get_comparison_labels(study)):
        return analysis
    text = t"Titles of matrices are left out, since they may name people. "
    text += t"{Option('show_ids', True)} shows them."
    notes = (*(_replace_names(note, labels) for note in study.source.notes), Message("titles_hidden", text))
    source = replace(study.source, notes=notes, titles=frozenset())
    results = [replace(result, name=labels.get(result.name, result.name)) for result in analysis.comparisons]
    return build_analysis(
        replace(rename_comparisons(study, labels), source=source), analysis.settings, results
    )


def find_singleton_subgroups(analysis: Analysis) -> dict[str, str]:
    """Map the name of each subgroup of one respondent, which would identify them, to that respondent's label."""
    column = next((result.subgroups.column for result in analysis.comparisons if result.subgroups), None)
    if column is None:
        return {}
    values = analysis.study.attributes[column]
    labels = get_respondent_labels(analysis.study.respondents)
    keys = list(map(normalize_case_and_spacing, values))
    sizes, rows = Counter(keys), zip(values, labels, keys, strict=True)
    return {" ".join(value.split()): f"Respondent {label}" for value, label, key in rows if sizes[key] == 1}


def relabel_subgroups(analysis: Analysis, labels: Mapping[str, str]) -> Analysis:
    """Return `analysis` with the subgroup names in `labels` replaced, in each comparison and its notes."""
    results = []
    for result in analysis.comparisons:
        if labels and (subgroups := result.subgroups) is not None:
            names = tuple(labels.get(name, name) for name in subgroups.names)
            notes = tuple(_replace_names(note, labels) for note in subgroups.notes)
            result = replace(result, subgroups=replace(subgroups, names=names, notes=notes))
        results.append(result)
    return replace(analysis, comparisons=tuple(results))


def _replace_names(message: Message, labels: Mapping[str, str]) -> Message:
    """Replace each parameter whose value is a key of `labels`, in `message` and the messages nested in it."""
    replacements: dict[str, str] = {}
    for parameter, value in message.params.items():
        if isinstance(value, Message):
            replacements[parameter] = _replace_names(value, labels)
        elif isinstance(value, str) and value in labels:
            replacements[parameter] = labels[value]
    return message.replace_params(**replacements)
