"""Exporting many charts, in several processes if that is faster."""

from collections.abc import Iterator, Sequence

lazy from joblib import Parallel, cpu_count, delayed

from ahpkit.report.charts.export import FigureOptions
from ahpkit.report.charts.spec import Chart
lazy from ahpkit.report.charts.matplotlib_renderer import export_chart

_MIN_CHARTS_PER_WORKER = 20  # Starting a worker takes as long as about ten charts.


def export_charts(charts: Sequence[Chart], options: FigureOptions, *, in_parallel: bool) -> Iterator[bytes]:
    """Yield the file of each chart, in order. The bytes do not depend on the number of workers."""
    max_workers = len(charts) // _MIN_CHARTS_PER_WORKER if in_parallel else 1
    if max_workers < 2:
        return (export_chart(chart, options) for chart in charts)
    # Unlike multiprocessing, joblib does not need a `__main__` guard in the caller's script.
    parallel = Parallel(min(max_workers, cpu_count()), return_as="generator")
    return parallel(delayed(export_chart)(chart, options) for chart in charts)
