"""Writing studies, compared with pandas writing the same table, and writing questionnaires."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from ahpkit.io.writers.questionnaires import write_questionnaire
from ahpkit.io.writers.study_writer import serialize_long_table, write_study
from ahpkit.matrix.panel import Panel
from ahpkit.study.model import Model
from ahpkit.study.study import Comparison, Study
from ahpkit.survey.questionnaire import Questionnaire
from benchmarks.measure import Row, build_speedup_row, build_time_ratio_row, measure_job, measure_min_times
from tests.support.panels import generate_matrices

_ITEMS = ("Cost", "Time", "Risk", "Quality", "Safety")


def _create_study(respondent_count: int) -> Study:
    comparison = Comparison.from_panel(
        "criteria", _ITEMS, Panel.from_matrices(generate_matrices(respondent_count, len(_ITEMS)))
    )
    sectors = [("public", "private", "other")[k % 3] for k in range(respondent_count)]
    return Study((comparison,), [f"r{k}" for k in range(respondent_count)], {"sector": sectors})


def _measure_tables(directory: Path) -> Iterator[Row]:
    csv, xlsx = directory / "study.csv", directory / "study.xlsx"
    large, medium = _create_study(100_000), _create_study(1_000)
    frame = large.to_frame()
    seconds, peer_seconds = measure_min_times(
        partial(write_study, large, csv, overwrite=True), partial(frame.to_csv, csv, index=False), rounds=2
    )
    yield build_speedup_row(
        "Long table as CSV, 100,000 people, 10 pairs", seconds, "DataFrame.to_csv", peer_seconds, 2
    )
    frame = medium.to_frame()
    seconds, peer_seconds = measure_min_times(
        partial(write_study, medium, xlsx, overwrite=True),
        partial(frame.to_excel, xlsx, index=False, engine="xlsxwriter"),
        rounds=2,
    )
    yield build_speedup_row(
        "Long table as xlsx, 1,000 people, 10 pairs", seconds, "DataFrame.to_excel", peer_seconds
    )
    million = _create_study(1_000_000)
    for layout in ("long", "wide", "matrices"):
        jobs = (partial(write_study, study, csv, layout=layout, overwrite=True) for study in (million, large))
        million_seconds, large_seconds = measure_min_times(*jobs, rounds=1)
        yield build_time_ratio_row(
            f"Layout {layout} as CSV, a million people, 10 pairs",
            million_seconds,
            "100,000 people",
            large_seconds,
            15,
        )
        for study in (_create_study(10), medium, large):
            job = partial(write_study, study, csv, layout=layout, overwrite=True)
            yield measure_job(f"Layout {layout} as CSV, {len(study.respondents):,} people", job)
    yield measure_job("serialize_long_table, 1,000 people", partial(serialize_long_table, medium))


def _measure_questionnaires(directory: Path) -> Iterator[Row]:
    counter = count()

    def write_all_formats(model: Model) -> None:
        stem = directory / str(next(counter))
        write_questionnaire(
            Questionnaire.of(model), [stem.with_suffix(suffix) for suffix in (".xlsx", ".html", ".txt")]
        )

    for n in (3, 9, 28):
        model = Model.hierarchy("Goal", [f"Item {k}" for k in range(n)])
        yield measure_job(
            f"Workbook, form and Qualtrics file, {n * (n - 1) // 2} pairs", partial(write_all_formats, model)
        )


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        yield from _measure_tables(Path(directory))
        yield from _measure_questionnaires(Path(directory))
