"""``ahpkit repair``: the judgments to reconsider, and a repaired copy of the study."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ahpkit.analysis.repair_options import RepairSettings
from ahpkit.cli.options import OUTPUT_GROUP, InputPaths, JsonFlag, OverwriteFlag, ReadArguments
from ahpkit.errors import AhpError
from ahpkit.io.atomic import check_output_path
from ahpkit.io.overwrite import MODEL_SUFFIXES, TABLE_SUFFIXES, OverwritePolicy
from ahpkit.messages import format_flag, join_messages
from ahpkit.report.renderers.terminal import print_blocks, print_json, render_table
lazy from ahpkit.analysis.study_repair import ComparisonRepair, repair_study
lazy from ahpkit.cli.convert import save_study
lazy from ahpkit.cli.study_view import print_study_summary
lazy from ahpkit.io.reader import read_study
lazy from ahpkit.repairing.results import Proposal, Repair
lazy from ahpkit.report.renderers.repair_json import serialize_comparison_repair
lazy from ahpkit.report.tables.repairs import build_changes_table, build_repaired_weights_table
lazy from ahpkit.study.labels import format_respondents, get_respondent_labels

_MAX_DISPLAYED_RESPONDENTS = 10
_MAX_DISPLAYED_CHANGES = 30
_MAX_DISPLAYED_PROPOSALS = 5
_NEXT_BEST_BUDGET = 1_500_000  # Search steps; few enough to run without JIT compilation.


@Parameter(name="*", group="Repair")
@dataclass(frozen=True, kw_only=True)
class RepairArguments(RepairSettings):
    """`RepairSettings`, as a group of options."""


def run_repair(
    files: InputPaths,
    /,
    *,
    settings: RepairArguments | None = None,
    read_options: ReadArguments | None = None,
    output: Annotated[Path | None, OUTPUT_GROUP] = None,
    layout: Annotated[Literal["long", "wide", "matrices"] | None, OUTPUT_GROUP] = None,
    overwrite: Annotated[OverwriteFlag, OUTPUT_GROUP] = False,
    json: Annotated[JsonFlag, OUTPUT_GROUP] = False,
    full: Annotated[bool, OUTPUT_GROUP] = False,
) -> None:
    """Name the fewest answers whose change makes each matrix consistent enough.

    Parameters
    ----------
    files
        One matrix or a whole survey, in any layout that analyze reads.
    output
        Write a repaired copy to this .csv, .tsv or .xlsx file, or .yaml for a model. Never an input file.
    layout
        The layout of the copy. By default, matrices for one respondent, and long for several.
    full
        Print every respondent, change and tie, however many there are.
    """
    study = read_study(files, read_options)
    if output:
        check_output_path(output, OverwritePolicy(study.input_files, overwrite))
        suffix = output.suffix.lower()
        if suffix not in TABLE_SUFFIXES and (suffix not in MODEL_SUFFIXES or study.model is None or layout):
            raise AhpError(
                f"Cannot write the copy as {output.name}. End its name in .csv, .tsv or .xlsx, "
                "or, for a model and without --layout, in .yaml."
            )
    elif layout:
        raise AhpError("--layout is the layout of --output. Add that, or drop it.")
    settings = settings or RepairArguments()
    result = repair_study(study, **settings.to_keywords())
    output_notes = save_study(result.study, output, layout, overwrite, study) if output else []
    if json:
        labels = dict(zip(study.respondents, get_respondent_labels(study.respondents), strict=True))
        comparisons = [serialize_comparison_repair(comparison, labels) for comparison in result.comparisons]
        input_notes = study.source.notes if study.source else ()
        notes = [note.prefix_location().render(format_flag) for note in (*input_notes, *output_notes)]
        options = {"method": settings.method, "max_cr": settings.max_cr, "objective": settings.objective}
        print_json({**options, "comparisons": comparisons, "notes": notes})
        return
    print_study_summary(study)
    labels = dict(zip(study.respondents, format_respondents(study.respondents), strict=True))
    for comparison in result.comparisons:
        _print_comparison_repair(comparison, labels, full=full)
    if output:
        print_blocks("", f"Wrote {output}", *output_notes)


def _print_comparison_repair(comparison: ComparisonRepair, labels: Mapping[str, str], *, full: bool) -> None:
    """Print each respondent's repair. `labels` maps IDs to display labels, and `full` lifts every limit."""
    print_blocks("", comparison.name, style="bold")
    print_blocks(comparison.description)
    failing_count = len(comparison.failing)
    if len(comparison.respondents) == failing_count == 1:
        [(_, repair)] = comparison
        _print_single_repair(repair, full)
        return
    print_blocks(comparison.summary, *comparison.notes)
    for respondent, repair in islice(comparison, None if full else _MAX_DISPLAYED_RESPONDENTS):
        print_blocks("", join_messages([f"{labels[respondent]}:", repair.summary]), style="bold")
        if repair.status == "repaired":
            _print_changes(repair, full)
            weights = zip(repair.items, repair.weights_before, repair.weights, strict=True)
            weight_changes = "; ".join(f"{item} {old:.3f} to {new:.3f}" for item, old, new in weights)
            print_blocks(f"Weights: {weight_changes}.", _describe_ranking(repair))
            _print_proposals("Just as small", repair.ties, full)
            if not repair.optimal:
                print_blocks(repair.notes[0])
    if not full and failing_count > (limit := _MAX_DISPLAYED_RESPONDENTS):
        print_blocks("", f"These are the {limit} highest CRs of {failing_count:,}; --full prints all.")


def _print_single_repair(repair: Repair, full: bool) -> None:
    print_blocks(repair.summary, *repair.notes, "")
    if repair.status != "repaired":
        return
    _print_changes(repair, full)
    print_blocks("", render_table(build_repaired_weights_table(repair)), _describe_ranking(repair))
    budget = repair.options.budget if full else min(repair.options.budget, _NEXT_BEST_BUDGET)
    next_best, is_proved = repair.search_next_best(budget)
    next_best_title = "Next best" if is_proved else "Also enough"
    for title, proposals in (("Just as small", repair.ties), (next_best_title, next_best)):
        if proposals:
            print_blocks("")
            _print_proposals(title, proposals, full)
    if not is_proved:
        hint = "" if full else "; --full searches further"
        print_blocks(f"The search for next-best repairs was cut short{hint}.")


def _print_changes(repair: Repair, full: bool) -> None:
    table = build_changes_table(repair).select("pair", "old", "new", "reason")
    row_count = len(table) if full else min(len(table), _MAX_DISPLAYED_CHANGES)
    print_blocks(render_table(table.take(range(row_count))))
    _print_hidden_count(len(table) - row_count)


def _print_proposals(title: str, proposals: tuple[Proposal, ...], full: bool) -> None:
    displayed = proposals if full else proposals[:_MAX_DISPLAYED_PROPOSALS]
    for proposal in displayed:
        leader = f"{proposal.items[proposal.weights.argmax()]} leads with {proposal.weights.max():.3f}"
        print_blocks(f"{title}: {'; '.join(map(str, proposal.changes))} (CR {proposal.cr:.3f}; {leader}).")
    _print_hidden_count(len(proposals) - len(displayed))


def _print_hidden_count(count: int) -> None:
    if count:
        print_blocks(f"And {count:,} more; --full prints all.")


def _describe_ranking(repair: Repair) -> str:
    return "The ranking moves." if repair.ranking_moved else "The ranking stays the same."
