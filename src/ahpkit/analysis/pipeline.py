"""The pipeline from a Study to an Analysis."""

from collections.abc import Sequence

from ahpkit.analysis.comparison import analyze_comparison
from ahpkit.analysis.judgment_kinds import require_applicable_options
from ahpkit.analysis.options import Settings
from ahpkit.analysis.results import Analysis, ComparisonResult
from ahpkit.errors import AhpError, build_choice_error
from ahpkit.formatting import format_count
from ahpkit.group.aggregators.registry import DEFAULT_AGGREGATION
from ahpkit.group.aggregators.robust.study import attach_study_fits
from ahpkit.group.pooling import Pool, compute_pools
from ahpkit.messages import Message, Option, join_messages
from ahpkit.progress import track_progress
from ahpkit.study.exclusion import exclude_respondents, find_respondent_indices
from ahpkit.study.names import NameIndex
from ahpkit.study.study import Comparison, Study
lazy from ahpkit.analysis.decision.pipeline import compute_decision
lazy from ahpkit.analysis.fuzzy_check import add_fuzzy_check, add_fuzzy_decision
lazy from ahpkit.study.subnetworks import NestedModel


def analyze_study(study: Study, settings: Settings) -> Analysis:
    """Analyze each comparison and, if they form a hierarchy or a network, compute the decision."""
    study = exclude_respondents(study, settings.exclude)
    require_applicable_options(study, settings)
    if settings.bocr and not (isinstance(study.model, NestedModel) and study.model.bocr):
        raise AhpError(
            t"{Option('bocr')} needs a model with subnetworks for benefits and for costs or risks. In a model "
            t"file, list them under 'subnetworks', and name the costs and risks under 'negative_merits'."
        )
    by = None if settings.by is None else _find_attribute(study, settings.by)
    pools, results = _pool_comparisons(study.comparisons, study, settings), []
    if len(pools) > 1 and settings.aggregate in (None, DEFAULT_AGGREGATION):
        indices = [comparison.respondent_indices for comparison in study.comparisons]
        pools = attach_study_fits(pools, indices, settings.rescale)
    for index, comparison in enumerate(track_progress(study.comparisons, "Analysing")):
        try:
            results.append(analyze_comparison(comparison, pools[index], study, settings, by))
            if settings.fuzzify and comparison.panel.kind == "crisp":
                results[-1] = add_fuzzy_check(results[-1], settings)
        except AhpError as error:
            raise _build_comparison_error(comparison, error) from None
    analysis = build_analysis(study, settings, results)
    return add_fuzzy_decision(analysis) if settings.fuzzify else analysis


def build_analysis(study: Study, settings: Settings, results: Sequence[ComparisonResult]) -> Analysis:
    """Combine the `results` of the study's comparisons, with a decision where they form a model."""
    exclusion_notes = _describe_exclusions(study, settings)
    if study.model is None and len(results) < 2:
        if not results:
            raise AhpError("The study holds no judgments. Judge at least one pair.")
        return Analysis(study, settings, tuple(results), notes=exclusion_notes)

    results_by_name = {result.name: result for result in results}
    intervals = settings.intervals and not any(
        result.estimate.options.uses_extent_analysis for result in results
    )
    decision, notes = compute_decision(
        study,
        results_by_name,
        synthesis=settings.synthesis,
        bocr=settings.bocr,
        seed=settings.seed,
        intervals=intervals,
    )
    if decision is None and not results:
        raise AhpError(join_messages(notes))
    return Analysis(study, settings, tuple(results), decision, (*notes, *exclusion_notes))


def _describe_exclusions(study: Study, settings: Settings) -> tuple[Message, ...]:
    if not (count := len(find_respondent_indices(study, settings.exclude))):
        return ()
    return (
        Message("respondents_excluded", t"Excluded by the analyst: {format_count(count, 'respondent')}."),
    )


def _pool_comparisons(comparisons: Sequence[Comparison], study: Study, settings: Settings) -> list[Pool]:
    weights = study.respondent_weights
    inputs = [
        (
            comparison.panel,
            comparison.items,
            None if weights is None else weights[comparison.respondent_indices],
        )
        for comparison in comparisons
    ]
    try:
        return compute_pools(inputs, settings.aggregator_options, settings.random_index)
    except AhpError as error:
        if len(comparisons) == 1:
            raise _build_comparison_error(comparisons[0], error) from None
    # The error of a batch does not identify its comparison, so repeat with one at a time.
    return [_pool_comparisons([comparison], study, settings)[0] for comparison in comparisons]


def _build_comparison_error(comparison: Comparison, error: AhpError) -> AhpError:
    return AhpError(t"Comparison {comparison.name!r}: {error.message}")


def _find_attribute(study: Study, name: str) -> str:
    """Return the key of `study.attributes` that matches `name`."""
    column = name if name in study.attributes else NameIndex(study.attributes).find(name)
    if column is not None:
        return column
    by, keep_columns = Option("by"), Option("keep_columns")
    hint = t" Reading keeps a column that identifies respondents only if {by} or {keep_columns} names it."
    if not study.attributes:
        raise AhpError(
            t"{Option('by', name)} needs a column of background answers, and there is none." + hint
        )
    raise AhpError(t"{by}: {build_choice_error('column', name, study.attributes).message}" + hint)
