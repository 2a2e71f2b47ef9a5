"""Writing reports and figures, with the analysis done beforehand."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ahpkit.analysis.results import Analysis
from ahpkit.api import analyze
from ahpkit.matrix.panel import Panel
from ahpkit.report.writer import write_figures, write_report
from ahpkit.study.model import Measure, Model
from ahpkit.study.study import Comparison, Study
from benchmarks.measure import (
    Row,
    build_time_ratio_row,
    format_duration,
    measure_min_times,
    measure_peak_memory,
)
from tests.support.panels import generate_matrices

MAX_MEGABYTES = 5


def _analyze_survey(respondent_count: int) -> Analysis:
    panel = Panel.from_matrices(generate_matrices(respondent_count, 7))
    comparison = Comparison.from_panel("criteria", [f"Criterion {k}" for k in range(7)], panel)
    return analyze(Study((comparison,), [f"r{k}" for k in range(respondent_count)]))


def _analyze_hierarchy(respondent_count: int) -> Analysis:
    criteria = {f"Area {a}": [f"Criterion {a}.{b}" for b in range(5)] for a in range(6)}
    model = Model.hierarchy("Goal", criteria, [f"Option {k}" for k in range(5)])
    judgments = {
        comparison.name: generate_matrices(respondent_count, len(comparison.items), seed=k)
        for k, comparison in enumerate(model.comparisons)
    }
    return analyze(model.study(judgments))


def _analyze_measures(count: int) -> Analysis:
    rng, criteria = np.random.default_rng(0), [f"Criterion {k}" for k in range(6)]
    measures = {name: Measure(rng.uniform(1, 9, count)) for name in criteria}
    model = Model.hierarchy("Goal", criteria, [f"Site {k}" for k in range(count)], measures=measures)
    return analyze(model.study({"Goal": generate_matrices(1, 6)}))


def _measure_report(workload: str, analysis: Analysis, path: Path) -> Row:
    job = partial(write_report, analysis, path)
    memory = measure_peak_memory(job)
    size = f"{path.stat().st_size / 1e6:.2f} MB file, {memory / 1e6:.0f} MB peak"
    return Row(
        f"{path.suffix[1:]} report, {workload}",
        format_duration(measure_min_times(job, rounds=2)[0]),
        "",
        size,
    )


def _build_size_row(path: Path) -> Row:
    size = path.stat().st_size / 1e6
    return Row("its size", f"{size:.2f} MB", "", "", f"under {MAX_MEGABYTES} MB", size < MAX_MEGABYTES)


def run() -> Iterator[Row]:
    """Measure how reports grow with respondents, comparisons and alternatives."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        small, large, html_path = _analyze_survey(200), _analyze_survey(10_000), directory / "report.html"
        small_seconds, large_seconds = measure_min_times(
            *(partial(write_report, analysis, html_path) for analysis in (small, large)), rounds=15
        )
        yield build_time_ratio_row(
            "html report, 10,000 respondents", large_seconds, "200 respondents", small_seconds, max_ratio=2
        )
        yield _build_size_row(html_path)
        largest = _analyze_survey(100_000)
        yield _measure_report("100,000 respondents", largest, html_path)
        yield _measure_report("37 comparisons by 200 respondents", _analyze_hierarchy(200), html_path)
        sites = _analyze_measures(100_000)
        # A decision computes its intervals and break-even points on first use.
        write_report(sites, html_path)
        yield _measure_report("100,000 alternatives", sites, html_path)
        xlsx_path = directory / "report.xlsx"
        small_seconds, large_seconds = measure_min_times(
            *(partial(write_report, analysis, xlsx_path) for analysis in (small, large)), rounds=5
        )
        yield build_time_ratio_row(
            "xlsx report, 10,000 respondents, a row each", large_seconds, "200 respondents", small_seconds
        )
        yield _build_size_row(xlsx_path)
        yield _measure_report("100,000 respondents, a row each", largest, xlsx_path)
        for format in ("svg", "png", "pdf"):
            job = partial(write_figures, large, directory, format=format)
            yield Row(
                f"{len(job())} figures as {format}, 10,000 respondents",
                format_duration(measure_min_times(job, rounds=1)[0]),
                "",
                "",
            )
