"""``ahpkit plan``: how many respondents a survey needs."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from ahpkit.cli.options import JsonFlag, ReadArguments
from ahpkit.errors import AhpError
from ahpkit.group.aggregators.registry import AGGREGATORS, DEFAULT_AGGREGATION
from ahpkit.messages import Message, format_flag
from ahpkit.report.renderers.terminal import print_blocks, print_json, render_table
lazy from ahpkit.cli.study_view import print_study_summary
lazy from ahpkit.group.planning import Assumptions, Plan, plan, validate_width
lazy from ahpkit.io.reader import read_study
lazy from ahpkit.report.tables.experiments import build_sample_size_table
lazy from ahpkit.report.tables.weights import build_weights_table
lazy from ahpkit.study.study import DEFAULT_COMPARISON, Study


def run_plan(
    *pilot: Annotated[Path, Parameter(allow_leading_hyphen=False)],
    width: float = 0.1,
    # Quoted, so that the choices are evaluated on each call.
    aggregate: "Annotated[str, Parameter(choices=AGGREGATORS)]" = DEFAULT_AGGREGATION,  # noqa: UP037
    items: int | None = None,
    weights: Annotated[list[float] | None, Parameter(consume_multiple=True)] = None,
    taste: float | None = None,
    noise: float | None = None,
    careless: float | None = None,
    seed: int = 0,
    json: JsonFlag = False,
    read_options: ReadArguments | None = None,
) -> None:
    """Find how many respondents give intervals of a target width, from a pilot or from assumptions.

    Parameters
    ----------
    pilot
        The judgments of a few respondents, in any layout that analyze reads.
    width
        The widest 95 % interval to accept, end to end: 0.1 is about 5 percentage points to each side.
    aggregate
        How the survey's respondents will be combined.
    items
        Without a pilot: the number of items. Their weights are taken to fall in equal steps.
    weights
        Without a pilot: the weights that you expect, such as 0.5 0.3 0.2.
    taste
        Without a pilot: the between-respondent standard deviation of a log priority (0.6).
    noise
        Without a pilot: the standard deviation of the response error, in logs (0.7).
    careless
        Without a pilot: the share of respondents who answer at random (0.1).
    seed
        The seed of the respondents who are simulated from the assumptions.
    """
    assumptions = {"items": items, "weights": weights, "taste": taste, "noise": noise, "careless": careless}
    provided: dict[str, Any] = {name: value for name, value in assumptions.items() if value is not None}
    notes: list[Message] = []
    if pilot:
        if provided:
            raise AhpError(f"--{next(iter(provided))} is for planning without a pilot. Omit one of the two.")
        study = read_study(pilot, read_options)
        plans, notes = _compute_pilot_plans(study, width, aggregate)
        if not json:
            print_study_summary(study)
    else:
        result = plan(_build_assumptions(**provided), width=width, how=aggregate, seed=seed)
        plans = {DEFAULT_COMPARISON: result}
    respondent_count = max(result.respondents for result in plans.values())
    if json:
        comparisons = [_serialize_plan(name, result) for name, result in plans.items()]
        summary = {"respondents": respondent_count, "width": width, "aggregate": aggregate}
        rendered_notes = [note.render(format_flag) for note in notes]
        print_json({**summary, "comparisons": comparisons, "notes": rendered_notes})
        return
    for name, result in plans.items():
        _print_plan(name, result)
    print_blocks(*notes)
    if len(plans) > 1:
        print_blocks(f"For all comparisons: {respondent_count:,} respondents.", style="bold")


def _build_assumptions(
    items: int | None = None, weights: list[float] | None = None, **parameters: float
) -> Assumptions:
    if weights is None:
        if items is None:
            raise AhpError("Give a pilot file, or say how many items there are, as in: ahpkit plan --items 5")
        return Assumptions.for_items(items, **parameters)
    if items not in (None, len(weights)):
        raise AhpError(f"Got {len(weights)} weights for {items} items. Give one for each, or omit --items.")
    return Assumptions(tuple(weights), **parameters)


def _compute_pilot_plans(study: Study, width: float, how: str) -> tuple[dict[str, Plan], list[Message]]:
    """Return a plan for each comparison that can serve as a pilot, and a note for each of the others."""
    validate_width(width)
    plans, notes = {}, []
    for comparison in study.comparisons:
        weights = study.respondent_weights
        if weights is not None:
            weights = weights[comparison.respondent_indices]
        try:
            plans[comparison.name] = plan(
                comparison.panel, width=width, how=how, items=comparison.items, respondent_weights=weights
            )
        except AhpError as error:
            notes.append(Message("plan_unavailable", t"No plan for {comparison.name!r}. {error.message}"))
    if not plans:
        raise AhpError(notes[0] if notes else "The pilot holds no answers. Give a file that has some.")
    return plans, notes


def _print_plan(name: str, result: Plan) -> None:
    weights = build_weights_table(result.items, result.weights, result.intervals)
    print_blocks(f"{name}: {result.respondents:,} respondents", style="bold")
    print_blocks(result.caption, "", render_table(weights, headings={"interval": "Expected interval"}), "")
    print_blocks(render_table(build_sample_size_table(result)), "")


def _serialize_plan(name: str, result: Plan) -> dict[str, Any]:
    assumptions = None
    if assumed := result.assumptions:
        parameters = {"taste": assumed.taste, "noise": assumed.noise, "careless": assumed.careless}
        assumptions = {"weights": assumed.weights, **parameters, "seed": result.seed}
    widths = zip(result.sizes.tolist(), result.widths.tolist(), strict=True)
    return {
        "name": name,
        "respondents": result.respondents,
        "cautious": result.cautious,
        "pilot": result.pilot_size,
        "assumptions": assumptions,
        "weights": dict(zip(result.items, result.weights.tolist(), strict=True)),
        "intervals": dict(zip(result.items, result.intervals.tolist(), strict=True)),
        "widths": [{"respondents": size, "width": width} for size, width in widths],
    }
