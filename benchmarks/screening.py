"""Screening, consensus, clusters, subgroups and planning. No Python peer does these jobs."""

from collections.abc import Callable, Iterator

from ahpkit._typing import Ints
from ahpkit.group.aggregate import GroupPriorities, aggregate
from ahpkit.group.diagnostics.clusters import find_respondent_clusters
from ahpkit.group.diagnostics.consensus import compute_consensus
from ahpkit.group.diagnostics.cr_filter import filter_by_cr
from ahpkit.group.diagnostics.screening import screen_respondents
from ahpkit.group.diagnostics.subgroups import compare_subgroups
from ahpkit.group.planning import Assumptions, plan
from ahpkit.matrix.panel import Panel
from benchmarks.measure import Row, build_time_ratio_row, measure_job, measure_min_times
from tests.support.panels import generate_matrices, generate_sparse_panel


def create_jobs(panel: Panel) -> dict[str, Callable[[], object]]:
    """Subgroups and the filter use the geometric mean here, so that aggregation does not dominate their time."""
    group = aggregate(panel, "judgments")
    screening, labels = (
        screen_respondents(panel, group),
        ["abc"[row % 3] for row in range(panel.respondent_count)],
    )

    def aggregate_subset(rows: Ints) -> GroupPriorities:
        return aggregate(panel.take(rows), "judgments")

    return {
        "screen_respondents": lambda: screen_respondents(panel, group),
        "compute_consensus": lambda: compute_consensus(panel, group.individuals.weights),
        "find_respondent_clusters": lambda: find_respondent_clusters(group, screening, aggregate_subset),
        "compare_subgroups": lambda: compare_subgroups(labels, aggregate_subset, group.items),
        "filter_by_cr": lambda: filter_by_cr(group.individuals.cr, 0.1, aggregate_subset),
    }


def run() -> Iterator[Row]:
    jobs_by_size = {
        respondent_count: create_jobs(Panel.from_matrices(generate_matrices(respondent_count, 7)))
        for respondent_count in (40, 10_000, 100_000)
    }
    for name in jobs_by_size[40]:
        for respondent_count, jobs in jobs_by_size.items():
            yield measure_job(f"{name}, {respondent_count:,} people, 7 items", jobs[name])
    for name in ("screen_respondents", "find_respondent_clusters"):
        large, small = measure_min_times(jobs_by_size[100_000][name], jobs_by_size[10_000][name], rounds=3)
        yield build_time_ratio_row(f"{name}, 100,000 people", large, "10,000 people", small, 12)
    wide_panels = {
        "50 people, 200 items": Panel.from_matrices(generate_matrices(50, 200)),
        "10,000 people who each answer 20 pairs of 200 items": generate_sparse_panel(10_000, 200, 20),
    }
    for shape, panel in wide_panels.items():
        jobs = create_jobs(panel)
        for name in ("screen_respondents", "find_respondent_clusters"):
            yield measure_job(f"{name}, {shape}", jobs[name])
    pilot = generate_matrices(20, 7)
    yield measure_job("plan from a pilot of 20, 7 items", lambda: plan(pilot))
    for n in (5, 50):
        yield measure_job(f"plan from assumptions, {n} items", lambda n=n: plan(Assumptions.for_items(n)))
