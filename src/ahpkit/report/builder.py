"""Assembling the report of an analysis from its sections."""

from collections.abc import Iterator

from ahpkit.formatting import format_count
from ahpkit.report import anonymity
from ahpkit.report.document import Block, Bullets, Collapsible, Heading, References, Report, Section, Verbatim
from ahpkit.report.methods import describe_methods
from ahpkit.report.reproduction import build_reproduction
from ahpkit.report.sections.agreement import build_agreement_section
from ahpkit.report.sections.context import ReportContext
from ahpkit.report.sections.overview import build_overview
from ahpkit.report.sections.priorities import build_priorities_section
from ahpkit.report.sections.quality import build_quality_section
from ahpkit.report.sections.sensitivity import build_sensitivity_section
from ahpkit.report.summary import Summary, summarise
from ahpkit.study.study import DEFAULT_COMPARISON
lazy from ahpkit.analysis.results import Analysis
lazy from ahpkit.report.sections.suitability import build_suitability_section
lazy from ahpkit.study.subnetworks import NestedModel

_MAX_EXPANDED_CHECKSUMS = 3
_MAX_PRINTED_CHECKSUMS = 50


def build_report(analysis: Analysis, *, show_ids: bool = False, suffix: str | None = ".html") -> Report:
    """Build the content that every format renders. `suffix` is the format in the reproduction command, if any."""
    analysis = analysis if show_ids else anonymity.hide_titles(analysis)
    subgroup_labels = {} if show_ids else anonymity.find_singleton_subgroups(analysis)
    analysis = anonymity.relabel_subgroups(analysis, subgroup_labels)
    context, summary = ReportContext(analysis, show_ids, subgroup_labels), summarise(analysis)
    quality_blocks = list(build_quality_section(context))
    if warnings := summary.additional_warnings:
        quality_blocks.insert(0, Collapsible("More that is worth a second look", [Bullets(warnings)]))
    sections = [
        Section("Priorities", list(build_priorities_section(context))),
        Section("Data quality", quality_blocks),
        Section("Agreement", list(build_agreement_section(context))),
        Section("Sensitivity", list(build_sensitivity_section(analysis))),
        Section("Methods", list(_build_methods_section(context, suffix))),
    ]
    if (overlay := analysis.overlay) is not None:
        sections.insert(0, Section("Suitability", list(build_suitability_section(overlay))))
        warnings = (*overlay.notes, *summary.warnings)
        summary = Summary(overlay.describe_classes(), overlay.describe_uncertainty(), warnings)
    # The map that starts the Suitability section is an overlay's overview.
    overview = list(build_overview(analysis, len(summary.warnings))) if overlay is None else []
    sections = [section for section in sections if section.blocks]
    return Report(_format_title(analysis, show_ids), _format_subtitle(analysis), summary, sections, overview)


def _format_title(analysis: Analysis, show_ids: bool) -> str:
    decision, results = analysis.decision, analysis.comparisons
    kind = "Decision" if decision is not None and decision.alternatives else "Priorities"
    kind = kind if analysis.overlay is None else "Suitability"
    name = anonymity.get_displayed_goal(analysis, show_ids)
    if decision is None and len(results) == 1:
        name = results[0].name
    return f"{kind} from pairwise comparisons" if name in ("", DEFAULT_COMPARISON) else f"{kind}: {name}"


def _format_subtitle(analysis: Analysis) -> str:
    study, decision = analysis.study, analysis.decision
    parts = []
    if decision is not None and decision.alternatives:
        parts.append(format_count(len(decision.alternatives), "alternative"))
    if study.judgment_count:
        parts.append(format_count(anonymity.count_respondents(study), "respondent"))
        parts.append(format_count(study.judgment_count, "pairwise judgment"))
    is_network = decision is not None and (decision.model.is_network or isinstance(study.model, NestedModel))
    structure = "Network" if is_network else "Hierarchy"
    kinds = {result.panel.kind for result in analysis.comparisons}
    method = f"{'Fuzzy ' if 'fuzzy' in kinds else ''}Analytic {structure} Process"
    return " · ".join([*parts, "Best-worst method" if kinds == {"best-worst"} else method])


def _build_methods_section(context: ReportContext, suffix: str | None) -> Iterator[Block]:
    paragraph, citations = describe_methods(context.analysis)
    yield paragraph
    yield Heading("References")
    yield References([citation.reference for citation in citations])
    if suffix and (recipe := build_reproduction(context.analysis, show_ids=context.show_ids, suffix=suffix)):
        yield Heading("To reproduce this report")
        yield Verbatim(recipe.command)
        yield from recipe.remarks
        title = "SHA-256 checksum of the input"
        checksums = [Verbatim(f"{checksum}  {name}") for name, checksum in recipe.checksums]
        if len(checksums) <= _MAX_EXPANDED_CHECKSUMS:
            yield f"{title}:"
            yield from checksums
        else:
            yield Collapsible(title, checksums, is_printed=len(checksums) <= _MAX_PRINTED_CHECKSUMS)
