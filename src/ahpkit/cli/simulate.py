"""``ahpkit simulate``: repeat the experiments of the two papers."""

from typing import Any, Literal

from ahpkit.cli.options import JsonFlag
from ahpkit.errors import AhpError
from ahpkit.report.renderers.terminal import print_blocks, print_json, render_table
lazy from ahpkit.experiments.favret_rodriguez_labat import CorrectorTrial, evaluate_correctors
lazy from ahpkit.experiments.kurata_hamada import Simulation, simulate
lazy from ahpkit.experiments.kurata_hamada_cases import CASES
lazy from ahpkit.report.tables.experiments import build_simulation_tables, build_trial_table

# The columns of the two tables in Favret, Rodríguez and Labat. These are also the JSON keys.
_TRAINING_COLUMNS = ("iterations", "seconds", "success", "published_success")
_EFFECT_COLUMNS = ("cr_before", "cr_after", "reduction", "published_reduction", "changes", "weight_distance")


def run_simulate(
    *,
    paper: Literal["dpm", "repair"] = "dpm",
    runs: int | None = None,
    cases: str | None = None,
    methods: str | None = None,
    taste: float | None = None,
    workers: int | None = None,
    orders: str | None = None,
    optimiser: Literal["fast", "paper"] | None = None,
    seed: int = 0,
    json: JsonFlag = False,
) -> None:
    """Compare the methods on simulated answers, as in the two papers.

    Parameters
    ----------
    paper
        dpm: Kurata and Hamada's Table 3, the error of each group estimator. repair: Favret, Rodríguez
        and Labat's Tables 1 and 2, on the learned correctors.
    runs
        For dpm: panels drawn for each case. The default is the paper's 200.
    cases
        For dpm: some of I to VIII, such as V,VI.
    methods
        For dpm: some of the table's rows, such as geometric,dpm-0.2,robust.
    taste
        For dpm: the between-respondent standard deviation of a log priority. The paper has 0.
    workers
        For dpm: processes to use, by default one for each core. The result does not depend on it.
    orders
        For repair: sizes of matrix from 3 to 12, such as 4,8. The default is the paper's 4 to 8.
    optimiser
        For repair: train quickly (the default), or with the paper's settings.
    seed
        The seed of the random number generator.
    """
    dpm_options = {
        "runs": runs,
        "cases": None if cases is None else _split_list(cases.upper()),
        "methods": None if methods is None else _split_list(methods),
        "taste": taste,
        "workers": workers,
    }
    repair_options = {"orders": None if orders is None else _parse_orders(orders), "optimiser": optimiser}
    options: dict[str, Any] = {**dpm_options, **repair_options}
    provided = {name: value for name, value in options.items() if value is not None}
    for name in provided:
        if name not in (dpm_options if paper == "dpm" else repair_options):
            raise AhpError(f"--{name} does not apply to --paper {paper}. Change one of the two.")
    if paper == "dpm":
        _print_simulation(simulate(seed=seed, **provided), json)
    else:
        _print_trial(evaluate_correctors(seed=seed, **provided), json)


def _split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _parse_orders(text: str) -> list[int]:
    try:
        return [int(token) for token in _split_list(text)]
    except ValueError:
        raise AhpError(f"Cannot read the orders {text!r}. Give whole numbers, such as 4,6,8.") from None


def _print_simulation(result: Simulation, json: bool) -> None:
    if json:
        data: dict[str, Any] = {"runs": result.runs, "taste": result.taste, "seed": result.seed}
        for key, values in (("errors", result.errors), ("standard_errors", result.standard_errors)):
            rows = zip(result.methods, values.tolist(), strict=True)
            data[key] = {method: dict(zip(result.cases, row, strict=True)) for method, row in rows}
        print_json(data)
        return
    for table in build_simulation_tables(result):
        print_blocks(table.title, style="bold")
        print_blocks(render_table(table), "")
    print_blocks(*(f"{case:>4}  {CASES[case]}" for case in result.cases), style="dim")


def _print_trial(trial: CorrectorTrial, json: bool) -> None:
    table = build_trial_table(trial)
    if json:
        keys = ("method", "order", *_TRAINING_COLUMNS, *_EFFECT_COLUMNS)
        columns = [column.get_cells() for column in table.select(*keys).columns]
        rows = [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
        print_json(
            {"tested": trial.test_count, "optimiser": trial.optimiser, "seed": trial.seed, "rows": rows}
        )
        return
    print_blocks(trial.caption, "")
    sections = {"Table 1: training and success": _TRAINING_COLUMNS, "Table 2: what changed": _EFFECT_COLUMNS}
    for title, column_keys in sections.items():
        section = table.select("method", "order", *column_keys)
        print_blocks(title, style="bold")
        print_blocks(render_table(section, formats={"seconds": ".2f", "changes": ".1f"}, missing=""), "")
    caveat = "A lower CR is no merit in itself: exact repair stops at 0.1, with the fewest changes."
    print_blocks(caveat, style="dim")
