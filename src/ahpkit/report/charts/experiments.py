"""Charts of methods: response kernels, simulation errors, learned correctors and sample sizes."""

from collections.abc import Iterable, Sequence
from typing import Final

import numpy as np

from ahpkit._typing import Floats
from ahpkit.formatting import format_count, format_list, format_percent
from ahpkit.matrix.scales import ScaleLike, format_ratio, parse_scale
from ahpkit.report.charts import spec
from ahpkit.report.charts.axis import Axis, build_axis, build_percent_axis
from ahpkit.report.charts.spec import (
    BLUE,
    ORANGE,
    LegendEntry,
    Mark,
    Point,
    Subplot,
    SubplotChart,
)
lazy from ahpkit.experiments.favret_rodriguez_labat import CorrectorTrial
lazy from ahpkit.experiments.kurata_hamada import Simulation
lazy from ahpkit.group.dpm import answer_probabilities
lazy from ahpkit.group.planning import Plan

# The kernels and true ratios of Figures 1 to 3 in Kurata and Hamada (2018).
_KERNELS: Final = "gaussian", "cauchy", "quartic"
_TRUE_RATIOS = 1, 1 / 3, 10
_CORRECTOR_LABELS = frozendict(svr="Support vector regression", mlp="Neural network", exact="Exact repair")


def _build_series(x_values: Sequence[float], y_values: Floats, series_index: int) -> list[Mark]:
    color, marker, dash = spec.get_series_style(series_index)
    points = (Point(x, y, color, marker, 3.5) for x, y in zip(x_values, y_values, strict=True))
    return [spec.Line(x_values, y_values.tolist(), color, dash, 1.5), *points]


def _build_series_legend(labels: Iterable[str]) -> list[LegendEntry]:
    return [LegendEntry(label, *spec.get_series_style(index)[:2]) for index, label in enumerate(labels)]


def build_kernels_chart(scale: ScaleLike, spread: float = 1.0) -> SubplotChart:
    """Build line charts of each grade's probability under each kernel, one for each true ratio."""
    scale = parse_scale(scale)
    log_grades = scale.logs.tolist()
    by_kernel = [answer_probabilities(_TRUE_RATIOS, kernel, scale, spread=spread) for kernel in _KERNELS]
    probabilities = np.stack(by_kernel, axis=1)  # (ratios, kernels, grades)
    min_tick_spacing = log_grades[-1] / 3.5
    tick_values: list[float] = []
    for log_grade in log_grades:
        if log_grade >= 0 and (not tick_values or log_grade - tick_values[-1] > min_tick_spacing):
            tick_values.append(log_grade)
    tick_values = [-value for value in tick_values if value > 0] + tick_values
    ticks = [(value, format_ratio(np.exp(value))) for value in tick_values]
    x_axis = Axis(1.05 * log_grades[0], 1.05 * log_grades[-1], ticks, "answer")
    y_axis = build_percent_axis(probabilities.max(), "probability")
    subplots, modes = [], []
    for ratio, curves in zip(map(format_ratio, _TRUE_RATIOS), probabilities, strict=True):
        marks = [*_build_series(log_grades, curve, index) for index, curve in enumerate(curves)]
        subplots.append(Subplot(f"True ratio {ratio}", x_axis, y_axis, marks))
        modes.append(f"{format_ratio(scale.grades[curves[0].argmax()])} for a true ratio of {ratio}")
    return SubplotChart(
        title="The probability of each answer, by kernel",
        alt_text=f"Line charts. The likeliest answer is {format_list(modes)}.",
        legend=_build_series_legend(map(str.capitalize, _KERNELS)),
        subplots=subplots,
    )


def build_errors_chart(simulation: Simulation) -> spec.RowChart:
    """Build a dot plot of each method's mean error in each simulated case."""
    errors, cases, methods = simulation.errors, simulation.cases, simulation.methods

    def build_point(case_index: int, error: float) -> Point:
        return Point(error, (case_index + 2) / (len(cases) + 3), *spec.get_series_style(case_index)[:2], 3.5)

    rows = [
        spec.ChartRow(method, [build_point(index, error) for index, error in enumerate(method_errors)])
        for method, method_errors in zip(methods, errors.tolist(), strict=True)
    ]
    best_methods = [
        f"{methods[errors[:, index].argmin()]} in case {case}" for index, case in enumerate(cases)
    ]
    note = f"Means over {format_count(simulation.runs, 'run')}."
    if (max_standard_error := simulation.standard_errors.max()) > 0:
        note += f" The largest standard error is {max_standard_error:.2g}."
    return spec.RowChart(
        title="Mean error of each method, by case",
        alt_text=f"Dot chart. The least error is that of {format_list(best_methods, 9)}.",
        note=note,
        legend=_build_series_legend(f"Case {case}" for case in cases),
        axis=build_axis(float(errors.max()), "sum of absolute errors; lower is better"),
        rows=rows,
        row_height=30,
        has_separators=True,
    )


def build_success_chart(trial: CorrectorTrial) -> SubplotChart:
    """Build a line chart of each corrector's success rate by matrix order, with the published rates."""
    orders, labels = trial.orders, [_CORRECTOR_LABELS.get(method, method) for method in trial.methods]
    marks: list[Mark] = []
    min_rates = []
    for index, rates in enumerate(trial.success):
        color = spec.get_series_style(index).color
        published = zip(orders, trial.published_success[index], strict=True)
        marks += _build_series(orders, rates, index)
        marks += [Point(order, rate, color, "ring") for order, rate in published if not np.isnan(rate)]
        min_rates.append(f"{labels[index]} {format_percent(rates.min())}")
    ticks = [(order, f"{order:g}") for order in orders]
    x_axis = Axis(min(orders) - 0.3, max(orders) + 0.3, ticks, "order of the matrix")
    y_min = min(float(np.fmin(trial.success, trial.published_success).min()), 0.95)
    published_entry = LegendEntry("As published by Favret, Rodríguez and Labat", spec.TEXT_COLOR, "ring")
    return SubplotChart(
        title="Matrices brought below CR 0.1, by order",
        alt_text=f"Line chart. The lowest success at any order: {format_list(min_rates)}.",
        legend=[*_build_series_legend(labels), published_entry],
        subplots=[Subplot("", x_axis, build_percent_axis(1, "success", low=y_min), marks)],
    )


def build_plan_chart(plan: Plan) -> SubplotChart:
    """Build a line chart of the widest confidence interval against the number of respondents."""
    max_size = max(float(plan.sizes.max()), plan.respondents)
    x_axis = build_axis(max_size, "respondents", format_tick="{:,.0f}".format)
    y_axis = build_axis(
        float(max(plan.widths.max(), plan.width)), "width of the widest 95% confidence interval"
    )
    marks: list[Mark] = [
        spec.Line((0, x_axis.high), (plan.width, plan.width), spec.TEXT_COLOR, (3, 3), 1),
        *_build_series(plan.sizes.tolist(), plan.widths, 0),
        Point(plan.respondents, plan.width, ORANGE, "diamond", 5),
    ]
    sample_size = f"{plan.respondents:,} respondents"
    legend = [LegendEntry("Expected width", BLUE, "line"), LegendEntry(sample_size, ORANGE, "diamond")]
    return SubplotChart(
        title="How many respondents are needed",
        alt_text=f"Line chart. {sample_size} give a width of {plan.width:g}.",
        legend=legend,
        subplots=[Subplot("", x_axis, y_axis, marks)],
    )
