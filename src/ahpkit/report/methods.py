"""The methods paragraph of a report, and the sources that it cites."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ahpkit.citations import Citation
from ahpkit.formatting import format_count, format_list, terminate_sentence
from ahpkit.group.aggregators.judgments import JUDGMENTS_AGGREGATOR, POOLING_METHODS_TEXT
from ahpkit.group.aggregators.registry import AGGREGATORS
from ahpkit.group.inference.intervals import describe_interval_method
from ahpkit.matrix.best_worst_models import BEST_WORST_CITATION
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.matrix.priority_methods import PRIORITY_METHODS
from ahpkit.matrix.random_index import get_random_index, is_random_index_simulated
from ahpkit.matrix.scales import SAATY_MAX, format_ratio
from ahpkit.report.anonymity import count_respondents
from ahpkit.report.judgment_kinds import describe_kind_methods, split_by_kind
from ahpkit.report.methods_data import describe_data
from ahpkit.report.robust_effects import describe_downweighting
from ahpkit.report.scale import detect_scale
from ahpkit.report.summary import get_flat_comparison
from ahpkit.report.tables.method_ranks import collect_method_ranks
from ahpkit.report.warnings import has_dropped_judgments
from ahpkit.study.exclusion import find_respondent_indices
from ahpkit.version import VERSION
lazy from ahpkit.analysis.decision.subnetworks import SubnetworkDecision
lazy from ahpkit.analysis.options import Settings
lazy from ahpkit.analysis.results import Analysis
lazy from ahpkit.group.dpm import DpmFit
lazy from ahpkit.report.overlay_methods import describe_overlay_methods
lazy from ahpkit.report.subnetworks import describe_subnetwork_methods

_SAATY_1980 = Citation("Saaty, 1980", "Saaty, T. L. (1980). The analytic hierarchy process. McGraw-Hill.")
_SAATY_2005 = Citation(
    "Saaty, 2005",
    "Saaty, T. L. (2005). Theory and applications of the analytic network process. RWS Publications.",
)
_ALONSO_LAMATA = Citation(
    "Alonso and Lamata, 2006",
    "Alonso, J. A., & Lamata, M. T. (2006). Consistency in the analytic hierarchy process: A new approach. "
    "International Journal of Uncertainty, Fuzziness and Knowledge-Based Systems, 14(4), 445–459.",
)
_DONEGAN_DODD = Citation(
    "Donegan and Dodd, 1991",
    "Donegan, H. A., & Dodd, F. J. (1991). A note on Saaty's random indexes. Mathematical and Computer "
    "Modelling, 15(10), 135–137.",
)
_GOEPEL = Citation(
    "Goepel, 2018",
    "Goepel, K. D. (2018). Implementation of an online software tool for the analytic hierarchy process "
    "(AHP-OS). International Journal of the Analytic Hierarchy Process, 10(3), 469–487.",
)
_HARKER = Citation(
    "Harker, 1987",
    "Harker, P. T. (1987). Alternative modes of questioning in the analytic hierarchy process. Mathematical "
    "Modelling, 9(3–5), 353–360.",
)
_RANDOM_INDEX_SOURCES: frozendict[str, tuple[str, Citation | None]] = frozendict(
    {
        "saaty": ("Saaty's table", _SAATY_1980),
        "saaty-full": ("Saaty's table", _SAATY_1980),
        "wharton": ("the Wharton table", _SAATY_2005),
        "alonso-lamata": ("a linear fit", _ALONSO_LAMATA),
        "donegan-dodd": ("a simulated table", _DONEGAN_DODD),
        "ahpsurvey": ("the table of the R package ahpsurvey", None),
        "r-ahp": ("the table of the R package ahp", None),
    }
)
_MAX_LISTED_RANDOM_INDICES = 12

# Adds a citation to the references, and returns its in-text form after a space; "" for None.
type Cite = Callable[[Citation | None], str]


class MethodsSection(NamedTuple):
    """A methods paragraph, and the sources that it cites in bibliography order."""

    paragraph: str
    citations: tuple[Citation, ...]


def describe_methods(analysis: Analysis) -> MethodsSection:
    """Describe the sample, exclusions, scale, estimator, consistency, intervals, synthesis and software."""
    citations, sentences = set[Citation](), list[str]()

    def cite(citation: Citation | None) -> str:
        if citation is None:
            return ""
        citations.add(citation)
        return f" ({citation.label})"

    if analysis.study.judgment_count:
        sentences += _describe_sample(analysis, cite)
        sentences += _describe_exclusions(analysis)
        sentences += _describe_scale(analysis, cite)
        sentences += _describe_estimators(analysis, cite)
        sentences += _describe_consistency(analysis, cite)
        sentences += describe_kind_methods(analysis, cite)
        sentences += _describe_intervals(analysis)
        sentences += _describe_agreement(analysis, cite)
    sentences += _describe_decision(analysis, cite)
    sentences += _describe_method_ranks(analysis)
    if analysis.overlay is not None:
        sentences += describe_overlay_methods(analysis.overlay)
    paragraph = " ".join([*map(terminate_sentence, sentences), f"The analysis used ahpkit {VERSION}."])
    return MethodsSection(paragraph, tuple(sorted(citations, key=lambda citation: citation.reference)))


def _describe_method_ranks(analysis: Analysis) -> Iterator[str]:
    parts = collect_method_ranks(analysis).values()
    if descriptions := dict.fromkeys(method.description for ranks in parts for method in ranks.methods[1:]):
        yield f"As a robustness check, the ranks were recomputed under {format_list(descriptions, len(descriptions))}"


def _format_range(numbers: Sequence[int]) -> str:
    low, high = min(numbers), max(numbers)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _describe_sample(analysis: Analysis, cite: Cite) -> Iterator[str]:
    study, results = analysis.study, analysis.comparisons
    sets = f"{len(results)} sets of " if len(results) > 1 else ""
    kinds, methods = {result.panel.kind for result in results}, []
    if kinds != {"best-worst"}:
        methods.append(f"the analytic hierarchy process{cite(_SAATY_1980)}")
    if "best-worst" in kinds:
        methods.append(f"the best-worst method{cite(BEST_WORST_CITATION)}")
    noun = "triangular fuzzy pairwise judgment" if kinds == {"fuzzy"} else "pairwise judgment"
    yield (
        f"Priorities were derived with {format_list(methods)} from "
        f"{format_count(study.judgment_count, noun)} by "
        f"{format_count(count_respondents(study), 'respondent')}, "
        f"comparing {sets}{_format_range([len(result.items) for result in results])} items"
    )
    if len(set(sample_sizes := [len(result.respondent_indices) for result in results])) > 1:
        yield f"Each set rests on {_format_range(sample_sizes)} respondents"
    if study.respondent_weights is not None:
        yield "Respondents counted in proportion to given weights"


def _describe_exclusions(analysis: Analysis) -> Iterator[str]:
    results = analysis.comparisons
    if count := len(find_respondent_indices(analysis.study, analysis.settings.exclude)):
        yield f"The analyst excluded {format_count(count, 'further respondent')}"
    if has_dropped_judgments(analysis):
        yield "Judgments that were ambiguous as recorded were treated as missing"
    if filters := [result.cr_filter for result in results if result.cr_filter is not None]:
        excluded_count = sum(len(cr_filter.excluded_indices) for cr_filter in filters)
        retained_count = sum(len(cr_filter.retained_indices) for cr_filter in filters)
        yield (
            f"Matrices with a consistency ratio above {filters[0].max_cr:g} were excluded: {excluded_count:,} of "
            f"{excluded_count + retained_count:,}, leaving {retained_count:,}"
        )
    elif any(len(result.respondent_indices) > 1 for result in results):
        yield "No CR limit was applied" if count else "No respondent was excluded for inconsistency"
    groups = [result.group for result in results if result.group is not None]
    if unused_count := sum(int(np.count_nonzero(group.respondent_weights == 0)) for group in groups):
        matrices = format_count(unused_count, "matrix", "matrices")
        yield f"{matrices} had no influence, for a respondent weight of 0 or too few judgments"


def _describe_scale(analysis: Analysis, cite: Cite) -> Iterator[str]:
    scale = detect_scale([comparison.panel for comparison in analysis.study.comparisons])
    maximum, count = f"{format_ratio(scale.max_ratio)} to 1", scale.out_of_range_count
    subject = (
        "Middle values"
        if any(result.panel.kind == "fuzzy" for result in analysis.comparisons)
        else "Judgments"
    )
    if scale.is_extended:
        yield f"{subject} were ratios of up to {maximum}, with {count:,} past the end of Saaty's 1 to 9 scale"
    elif count:
        yield f"{subject} were within Saaty's 1 to 9 scale, except for {count:,} of up to {maximum}"
    else:
        yield f"{subject} were ratios of up to {maximum}, within Saaty's 1 to 9 scale"
    if analysis.settings.rescale != "linear":
        group_results = [result for result in analysis.comparisons if result.group is not None]
        if not group_results:
            target = "each judgment"
        elif all(result.is_classical for result in group_results):
            target = "the geometric means of the judgments and, for individual results, to each judgment"
        else:
            target = "each judgment or, for the classical weights, to their geometric means"
        yield f"The {analysis.settings.rescale} rescaling{cite(_GOEPEL)} was applied to {target}"


def _describe_estimators(analysis: Analysis, cite: Cite) -> Iterator[str]:
    results, settings = analysis.comparisons, analysis.settings
    method = PRIORITY_METHODS[settings.method]
    names_by_text: dict[str, list[str]] = {}
    for result in results:
        cite(
            result.estimate.options.priority_method.citation
        )  # Each `methods_text` has its in-text citation.
        if result.group is not None:
            cite(result.group.aggregator.citation)
        elif not result.is_classical and settings.aggregate is not None:
            cite(AGGREGATORS[settings.aggregate].citation)
        details = "" if result.dpm is None else f", using {_format_dpm_options(result.dpm, settings)}"
        names_by_text.setdefault(result.methods_text + details, []).append(result.name)
    for text, names in names_by_text.items():
        scope = f" for {format_list(names)}" if len(names_by_text) > 1 else ""
        yield f"Weights{scope} were {text}"
    yield from describe_downweighting(results)
    if nonclassical_results := [result for result in results if not result.is_classical]:
        texts = dict.fromkeys(
            result.estimate.options.priority_method.methods_text for result in nonclassical_results
        )
        text = f"The classical weights reported beside them were {' or '.join(texts)}"
        if any(result.group for result in nonclassical_results):
            cite(JUDGMENTS_AGGREGATOR.citation)
            text += f" {POOLING_METHODS_TEXT}"
        yield text
    incomplete_kinds = {
        result.panel.kind
        for result in results
        if (result.individuals.answered < count_pairs(len(result.items))).any()
    }
    if "fuzzy" in incomplete_kinds:
        yield (
            "Missing fuzzy judgments were completed from the middle values by logarithmic least squares, with the "
            f"mean width of the other judgments; their eigenvalues follow Harker's rule{cite(_HARKER)}"
        )
    if "crisp" in incomplete_kinds:
        yield (
            "Missing pairs were not filled in; eigenvalues of incomplete matrices follow Harker's rule"
            f"{cite(_HARKER)}, which makes their consistency look better than it may be"
        )
        if method.is_least_squares:
            yield f"For incomplete matrices, logarithmic least squares took the place of the {method.description}"


def _format_dpm_options(fit: DpmFit, settings: Settings) -> str:
    def format_option(text: str, setting: object) -> str:
        return f"{text} (chosen from the data)" if setting in ("auto", "fitted") else text

    options = [
        format_option(f"alpha {fit.alpha:g}", settings.alpha),
        format_option(f"the {fit.kernel} kernel", settings.kernel),
    ]
    if fit.spread != 1:
        options.append(format_option(f"spread {fit.spread:.3g}", settings.spread))
    options.append(f"the answer scale “{fit.scale.name}”")
    if fit.penalised:
        options.append("a penalty to keep the fit finite")
    return format_list(options)


def _describe_consistency(analysis: Analysis, cite: Cite) -> Iterator[str]:
    results = [result for result in split_by_kind(analysis.comparisons)[0] if len(result.items) > 2]
    if not results:
        return
    table, values = analysis.settings.random_index, []
    for n in sorted({len(result.items) for result in results}):
        origin = " (by simulation, past the end of that table)" if is_random_index_simulated(n, table) else ""
        values.append(f"{get_random_index(n, table):.4g} for {n} items{origin}")
    source, citation = _RANDOM_INDEX_SOURCES[table]
    yield (
        f"Consistency ratios (CR) used the random index of {source}{cite(citation)}: "
        f"{format_list(values, _MAX_LISTED_RANDOM_INDICES)}"
    )
    # Use the full sample: after a CR filter, the retained respondents are consistent by construction.
    samples = (result.cr_filter.unfiltered if result.cr_filter else result for result in results)
    cr = np.concatenate([sample.individuals.cr for sample in samples])
    if len(cr := cr[~np.isnan(cr)]) == 1:
        yield f"CR was {cr[0]:.3f}"
    elif len(cr):
        matrices = f"{len(cr):,} individual matrices"
        if len(results) < len(analysis.comparisons):
            matrices += " of three or more items"
        if any(result.cr_filter and len(result.cr_filter.excluded_indices) for result in results):
            matrices += " before exclusions"
        inconsistent_count = np.count_nonzero(cr > CR_THRESHOLD)
        count_text = f"{inconsistent_count:,}" if inconsistent_count else "none"
        yield f"The median CR of the {matrices} was {np.median(cr):.3f}, and {count_text} exceeded {CR_THRESHOLD:g}"


def _describe_intervals(analysis: Analysis) -> Iterator[str]:
    groups = [result.group for result in analysis.comparisons if result.group is not None]
    if descriptions := {group.interval_method for group in groups if group.interval_method}:
        # The descriptions differ only in their degrees of freedom.
        yield f"The {descriptions.pop() if len(descriptions) == 1 else describe_interval_method()}"


def _describe_agreement(analysis: Analysis, cite: Cite) -> Iterator[str]:
    results, settings = analysis.comparisons, analysis.settings
    if max_ratios := [result.consensus.max_ratio for result in results if result.consensus is not None]:
        text = f"Agreement was measured by the consensus indicator S*{cite(_GOEPEL)}"
        if settings.rescale == "linear" and max(max_ratios) > SAATY_MAX:
            text += f", for a scale that reaches {format_ratio(max(max_ratios))}"
        yield text
    if any(result.factions is not None and result.factions.has_clusters for result in results):
        yield f"Clusters were found by clustering the respondents' own log weights (seed {settings.seed})"
    if partitions := [result.subgroups for result in results if result.subgroups and result.subgroups.names]:
        test = "tested at the 5% level with a Bonferroni correction"
        if all(np.isnan(subgroups.difference_intervals).all() for subgroups in partitions):
            test = "not tested"
        elif len(partitions) > 1:
            test += " within each set"
        yield f"Subgroups by {partitions[0].column} were estimated separately, and their differences were {test}"


def _describe_decision(analysis: Analysis, cite: Cite) -> Iterator[str]:
    if (decision := analysis.decision) is None:
        return
    model = decision.model
    if decision.inferred:
        yield "The hierarchy was inferred from the names of the comparisons"
    if not analysis.study.judgment_count:
        yield "The input held no pairwise judgments: its local weights were taken as given"
    elif fixed_weights := (analysis.study.model or model).weights:
        yield f"The local weights for {format_list(fixed_weights)} were given, and were taken as exact"
    yield from describe_data(decision)
    if get_flat_comparison(analysis):
        return
    if isinstance(decision, SubnetworkDecision):
        yield from describe_subnetwork_methods(decision, cite(_SAATY_2005))
    elif model.is_network:
        yield f"Overall priorities are those of the limit supermatrix of the network{cite(_SAATY_2005)}"
    else:
        citation = cite(_SAATY_1980)
        yield f"Global weights are the products of the local weights along the hierarchy{citation}"
        if (count := len(decision.alternatives)) > 1:
            citation = cite(decision.scoring_method.citation)
            yield f"The {count:,} alternatives were scored by {decision.method_description}{citation}"
    if decision.uses_superdecisions_limit:
        yield "As in SuperDecisions, priority that reached a node without links left the limit supermatrix"
    if draws := decision.resampling_description:
        yield f"For the global weights and scores, 95 % confidence intervals and rank probabilities come from {draws}"
