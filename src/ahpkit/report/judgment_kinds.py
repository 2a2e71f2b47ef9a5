"""Sentences on fuzzy and best-worst results, for the terminal, the warnings and the methods paragraph."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ahpkit.citations import Citation
from ahpkit.formatting import format_count, format_list
from ahpkit.matrix.best_worst_models import INPUT_CR_CITATION
from ahpkit.matrix.fuzzy_methods import FUZZY_METHODS, GOGUS_BOUCHER_CITATION
from ahpkit.messages import Message
lazy from ahpkit.analysis.results import Analysis, ComparisonResult
lazy from ahpkit.matrix.fuzzy import FuzzyPriorities
lazy from ahpkit.matrix.fuzzy_judgments import format_fuzzy_number
lazy from ahpkit.matrix.fuzzy_scales import parse_fuzzy_scale

INPUT_CR_INTRODUCTION = (
    "Best-worst ratings are consistent if best over an item, times that item over worst, equals best over worst. "
    "The input-based consistency ratio (CR) is the largest departure from that, scaled. Its threshold depends on "
    "the number of items and on best over worst."
)

# The codes of the notes, from the analysis or from reading, that a summary repeats as warnings.
_WARNING_CODES = frozenset(
    {
        "extent_zero_weights",
        "best_worst_unsolved",
        "best_worst_two_values",
        "fuzzy_bounds_out_of_order",
        "fuzzy_bounds_not_reciprocal",
    }
)


def split_by_kind(
    results: Sequence[ComparisonResult],
) -> tuple[list[ComparisonResult], list[ComparisonResult]]:
    """Return the results that have Saaty's CR, and the best-worst ones, whose CR is input-based."""
    matrix_results = [result for result in results if result.panel.kind != "best-worst"]
    return matrix_results, [result for result in results if result.panel.kind == "best-worst"]


def describe_gogus_boucher(fuzzy: FuzzyPriorities) -> str:
    """Return a sentence on Gogus and Boucher's two CRs; "" where they are not defined."""
    middle_cr, bounds_cr = fuzzy.gogus_boucher_cr
    if len(fuzzy.items) < 3 or np.isnan(middle_cr):
        return ""
    return (
        f"Gogus and Boucher's CRs, each with a limit of 0.1: {middle_cr:.3f} for the middle values and "
        f"{bounds_cr:.3f} for the geometric means of the bounds."
    )


def describe_input_consistency(result: ComparisonResult) -> Iterator[str]:
    """Yield the sentences on the consistency of a best-worst result."""
    if (best_worst := result.best_worst) is None:
        return
    if result.group is not None:
        individuals = result.individuals
        share = individuals.share_failing
        count = np.count_nonzero(~np.isnan(individuals.cr + individuals.cr_threshold))
        scope = "" if count == len(individuals.cr) else f", of the {count:,} who have one"
        failing = f", with {share:.0%} above their threshold{scope}" if count else ""
        yield f"Median input-based CR {individuals.median_cr:.3f}{failing}."
        return
    yield f"{best_worst.consistency_description} The model's largest deviation, xi, is {best_worst.xi:.4f}."
    if advice := best_worst.revisit_advice:
        yield f"{'Ratings to revisit' if best_worst.is_inconsistent else 'Least consistent ratings'}: {advice}"


def generate_kind_warnings(analysis: Analysis) -> Iterator[Message]:
    """Yield the warnings about zero weights, inconsistent best-worst ratings, and defects that were read as given."""
    results, source = analysis.comparisons, analysis.study.source
    for result in results:
        prefix = f"{result.name}: " if len(results) > 1 else ""
        yield from (
            Message(note.code, t"{prefix}{note}") for note in result.notes if note.code in _WARNING_CODES
        )
        if (best_worst := result.best_worst) is None or not (
            count := result.individuals.is_inconsistent.sum()
        ):
            continue
        if result.group is None:
            text = t"{prefix}{best_worst.consistency_description} {best_worst.revisit_advice}"
        else:
            total = format_count(len(result.respondent_indices), "respondent")
            text = t"{prefix}{count:,} of {total} had an input-based CR above its threshold."
        yield Message("inconsistent_best_worst", text)
    first_notes = {note.code: note for note in reversed(source.notes if source else ())}
    yield from (Message(code, note) for code, note in first_notes.items() if code in _WARNING_CODES)


def describe_kind_methods(analysis: Analysis, cite: Callable[[Citation | None], str]) -> Iterator[str]:
    """Yield the sentences of a methods paragraph on fuzzy judgments, fuzzification and input-based consistency."""
    results, settings = analysis.comparisons, analysis.settings
    method = FUZZY_METHODS[settings.fuzzy_method]
    if fuzzy_results := [result for result in results if result.panel.kind == "fuzzy"]:
        yield "The consistency ratios of fuzzy matrices are those of their middle values"
        if any(result.fuzzy and describe_gogus_boucher(result.fuzzy) for result in fuzzy_results):
            yield f"Those of the middle values and of the geometric means of the bounds{cite(GOGUS_BOUCHER_CITATION)} are also reported"
        if not method.is_geometric:
            text = f"Weights by Buckley's method{cite(FUZZY_METHODS['buckley'].citation)} are reported beside those of extent analysis"
            is_group = any(result.group for result in fuzzy_results)
            yield f"{text}, and were used for screening, consensus and clusters" if is_group else text
    if settings.fuzzify:
        scale = sorted(parse_fuzzy_scale(settings.fuzzy_scale).items())
        grades = [f"{grade:g} by {format_fuzzy_number(np.array(number))}" for grade, number in scale]
        cite(method.citation)
        yield (
            f"As a check, the grades were replaced by triangular fuzzy numbers ({format_list(grades, len(grades))}), "
            f"and weights were {method.methods_text}"
        )
    if best_worst_results := split_by_kind(results)[1]:
        yield f"The consistency of best-worst ratings was measured by the input-based CR{cite(INPUT_CR_CITATION)}"
        samples = [
            (result.cr_filter.unfiltered if result.cr_filter else result).individuals
            for result in best_worst_results
        ]
        cr = np.concatenate([sample.cr[~np.isnan(sample.cr)] for sample in samples])
        count = sum(int(sample.is_inconsistent.sum()) for sample in samples)
        threshold = np.max(samples[0].cr_threshold)
        if len(cr) > 1:
            yield (
                f"Its median over {len(cr):,} pairs of vectors was {np.median(cr):.3f}, and "
                f"{f'{count:,}' if count else 'none'} exceeded a published threshold"
            )
        else:
            yield f"It was {cr[0]:.3f}" + (
                "" if np.isnan(threshold) else f", against a threshold of {threshold:.4f}"
            )
        if any(
            note.code == "best_worst_ratings_completed"
            for result in best_worst_results
            for note in result.notes
        ):
            yield "A missing rating took the value that is consistent with the item's other rating and best over worst"
