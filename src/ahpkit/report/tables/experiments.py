"""Tables of sample-size plans and of the two papers' simulations."""

import numpy as np

from ahpkit.report.tables.spec import Column, Table, build_matrix_columns
lazy from ahpkit.experiments.favret_rodriguez_labat import CorrectorTrial
lazy from ahpkit.experiments.kurata_hamada import Simulation
lazy from ahpkit.group.planning import Plan


def build_sample_size_table(plan: Plan) -> Table:
    columns = [
        Column("respondents", "Respondents", plan.sizes, "integer"),
        Column("width", "Widest interval", plan.widths, "decimal"),
    ]
    return Table("Sample sizes", "Interval width by sample size", columns)


def build_simulation_tables(simulation: Simulation) -> tuple[Table, Table]:
    """Return the mean errors and their standard errors: a row for each method, a column for each case."""
    methods = Column("method", "Method", simulation.methods)
    errors = build_matrix_columns(simulation.cases, simulation.errors, "decimal")
    standard_errors = build_matrix_columns(simulation.cases, simulation.standard_errors, "decimal")
    return (
        Table("Errors", simulation.caption, [methods, *errors]),
        Table("Standard errors", "Standard errors", [methods, *standard_errors]),
    )


def build_trial_table(trial: CorrectorTrial) -> Table:
    """Return a row for each repair method and matrix order."""
    columns = [
        Column("method", "Method", [method for method in trial.methods for _ in trial.orders]),
        Column("order", "Order", trial.orders * len(trial.methods), "integer"),
        Column("iterations", "Iterations", trial.iterations.ravel(), "integer"),
        Column("seconds", "Training (s)", trial.seconds.ravel(), "decimal"),
        Column("success", "Success", trial.success.ravel(), "percent"),
        Column("published_success", "Paper", trial.published_success.ravel(), "percent"),
        Column("cr_before", "CR before", np.tile(trial.cr_before, len(trial.methods)), "decimal"),
        Column("cr_after", "CR after", trial.cr_after.ravel(), "decimal"),
        Column("reduction", "Reduction", trial.reduction.ravel(), "percent"),
        Column("published_reduction", "Paper", trial.published_reduction.ravel(), "percent"),
        Column("changes", "Answers changed", trial.changes.ravel(), "decimal"),
        Column("weight_distance", "Weight moved", trial.weight_distance.ravel(), "percent"),
    ]
    return Table("Correctors", "Correctors", columns)
