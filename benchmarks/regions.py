"""Reading workbooks of matrices: the time for ten times the sheets, matrices or rows."""

import io
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import xlsxwriter

from ahpkit.io.reader import read
from ahpkit.io.sources.loading import InMemoryFile
from benchmarks.measure import Row, build_time_ratio_row, measure_min_times

type Rows = list[list[object]]

ITEMS = ["Cost", "Time", "Risk", "Quality", "Safety"]
GRADES = [1 / grade for grade in range(2, 10)] + list(range(1, 10))
MAX_RATIO = 12


def build_section(title: str, items: list[str], rng: np.random.Generator) -> Rows:
    """Return a titled matrix with its weights, sums and normalised copy."""
    logs = np.triu(np.log(rng.choice(GRADES, (len(items), len(items)))), 1)
    matrix = np.exp(logs - logs.T)
    normalised = matrix / matrix.sum(axis=0)
    rows = zip(items, matrix.tolist(), normalised.tolist(), strict=True)
    body = [[item, *values, np.mean(shares), "", item, *shares] for item, values, shares in rows]
    return [[title], ["", *items, "Weight", "", "", *items], *body, ["Sum", *matrix.sum(axis=0)], []]


def build_respondent_sheets(count: int, rng: np.random.Generator) -> dict[str, Rows]:
    return {f"Expert {number}": build_section("Goal", ITEMS, rng) for number in range(count)}


def build_hierarchy_sheet(count: int, rng: np.random.Generator) -> dict[str, Rows]:
    """Return `count` matrices on one sheet, each under an item of an earlier one."""
    names = ["Goal", *(f"Criterion {number}" for number in range(1, len(ITEMS) * count + 1))]
    sections = (
        build_section(names[index], names[1 + index * len(ITEMS) :][: len(ITEMS)], rng)
        for index in range(count)
    )
    return {"AHP": [row for section in sections for row in section]}


def build_data_sheet(count: int, rng: np.random.Generator) -> dict[str, Rows]:
    """Return a matrix above `count` rows of unrelated small integers."""
    data = [[f"Site {number}", *row] for number, row in enumerate(rng.integers(1, 6, (count, 8)).tolist())]
    return {
        "AHP": [*build_section("Goal", ITEMS, rng), ["Site", *(f"Q{number}" for number in range(8))], *data]
    }


def write_workbook(sheets: dict[str, Rows]) -> InMemoryFile:
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return InMemoryFile("workbook.xlsx", stream.getvalue())


def run() -> Iterator[Row]:
    workloads: list[tuple[str, Callable[[int, np.random.Generator], dict[str, Rows]], int]] = [
        ("sheets, each a respondent's matrix with its working", build_respondent_sheets, 20),
        ("linked matrices with their working, on one sheet", build_hierarchy_sheet, 40),
        ("rows of unrelated data under a matrix", build_data_sheet, 2_000),
    ]
    for description, build, count in workloads:
        files = [write_workbook(build(size, np.random.default_rng(0))) for size in (count, 10 * count)]
        small, large = measure_min_times(*(partial(read, file) for file in files), rounds=3)
        yield build_time_ratio_row(
            f"Read {10 * count:,} {description}", large, f"{count:,}", small, MAX_RATIO
        )
