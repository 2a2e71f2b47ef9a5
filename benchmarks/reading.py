"""Reading: a large survey against pandas, other layouts and sizes, and workbooks that exceed the limits."""

import io
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

from ahpkit.io.reader import read
from ahpkit.matrix.pair_indexing import get_pair_endpoints
from benchmarks.measure import Row, build_time_ratio_row, format_duration, measure_job, measure_min_times

ITEMS = ["Cost", "Time", "Risk", "Quality", "Safety", "Comfort", "Access", "Image"]
PAIRS = [(ITEMS[i], ITEMS[j]) for i, j in zip(*get_pair_endpoints(len(ITEMS)), strict=True)]
GRADES = [1 / k for k in range(9, 1, -1)] + list(range(1, 10))
GRADE_TOKENS = {
    "exact ratios": [str(grade) for grade in GRADES],
    "rounded ratios": [f"{grade:.3g}" for grade in GRADES],
    "signed numbers": [str(k) for k in (*range(9, 0, -1), *range(-2, -10, -1))],
}
MEMORY_CAP = 1 << 30

# Reads one file in a separate process, and prints the outcome and the peak memory in kB.
READ_SCRIPT = """
import resource, sys
if int(sys.argv[2]):
    resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[2]),) * 2)
from ahpkit.errors import AhpError
from ahpkit.io.reader import read
try:
    outcome = f"{read(sys.argv[1]).judgment_count:,} judgments"
except AhpError:
    outcome = "rejected"
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(outcome, peak, sep="|")
"""


def write_survey(path: Path, respondent_count: int, number_format: str, *, long: bool = False) -> Path:
    """Write random judgments to all 28 pairs."""
    rng = np.random.default_rng(0)
    cells = np.array(GRADE_TOKENS[number_format], object)
    with path.open("w", encoding="utf-8") as file:
        columns = ["respondent", "a", "b", "value"] if long else ["id", *(f"{a} vs {b}" for a, b in PAIRS)]
        file.write(",".join(columns) + "\n")
        row_template = "".join(f"r{{0}},{a},{b},{{{k}}}\n" for k, (a, b) in enumerate(PAIRS, 1))
        for start in range(0, respondent_count, 10_000):
            rows = enumerate(
                cells[
                    rng.integers(len(cells), size=(min(10_000, respondent_count - start), len(PAIRS)))
                ].tolist(),
                start,
            )
            file.writelines(
                row_template.format(k, *row) if long else f"r{k},{','.join(row)}\n" for k, row in rows
            )
    return path


def write_decimals(path: Path, respondent_count: int) -> Path:
    """Write continuous judgments for all 28 pairs."""
    ratios = np.exp(np.random.default_rng(0).normal(size=(respondent_count, len(PAIRS)))).round(6)
    frame = pd.DataFrame(
        ratios, [f"r{k}" for k in range(respondent_count)], [f"{a} vs {b}" for a, b in PAIRS]
    )
    frame.to_csv(path, index_label="id")
    return path


def write_many_items(path: Path, n: int) -> Path:
    """Write three respondents' judgments of every pair of `n` items."""
    headers = [f"Item {i} vs Item {j}" for i, j in zip(*get_pair_endpoints(n), strict=True)]
    judgments = np.random.default_rng(0).choice(GRADES, (3, len(headers)))
    pd.DataFrame(judgments, columns=headers).to_csv(path, index=False)
    return path


def write_workbook(path: Path, sheet_count: int) -> Path:
    """Write one labelled 8 x 8 matrix on each sheet."""
    rng = np.random.default_rng(0)
    with xlsxwriter.Workbook(path) as workbook:
        for index in range(sheet_count):
            sheet = workbook.add_worksheet(f"Expert {index + 1}")
            sheet.write_row(0, 1, ITEMS)
            for r, item in enumerate(ITEMS, 1):
                sheet.write(r, 0, item)
                sheet.write_row(r, r, [1, *rng.choice(GRADES, len(ITEMS) - r)])
    return path


def write_padded_workbook(path: Path, padding: bytes, repeat_count: int) -> Path:
    """Write a workbook whose one sheet ends in `repeat_count` copies of some XML."""
    original = io.BytesIO(write_workbook(path, 1).read_bytes())
    with (
        zipfile.ZipFile(original) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            before, end, after = source.read(name).partition(b"</sheetData>")
            with target.open(name, "w", force_zip64=True) as member:
                member.writelines([before, *[padding] * repeat_count, end, after] if end else [before])
    return path


def measure_read_process(
    workload: str, path: Path, memory_cap: int, max_bytes: float, max_seconds: float, target: str
) -> Row:
    """Measure a whole process. It needs Linux."""
    start = time.perf_counter()
    process = subprocess.run(
        [sys.executable, "-c", READ_SCRIPT, path, str(memory_cap)],
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - start
    outcome, peak = process.stdout.split("|") if process.returncode == 0 else ("crashed", "0")
    is_met = process.returncode == 0 and int(peak) * 1024 < max_bytes and seconds < max_seconds
    return Row(
        workload, format_duration(seconds), "", f"{outcome}, peak {int(peak) / 1024:,.0f} MB", target, is_met
    )


def compare_with_pandas(path: Path, number_format: str) -> Row:
    options = {"negative": "first"} if number_format == "signed numbers" else {}
    seconds, peer_seconds = measure_min_times(
        lambda: read(path, **options), lambda: pd.read_csv(path), rounds=7
    )
    return build_time_ratio_row(
        f"read a wide CSV, 100,000 x 28, {number_format}", seconds, "pandas.read_csv", peer_seconds
    )


def measure_read(workload: str, path: Path) -> Row:
    return measure_job(workload, lambda: read(path))


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        csv_path, workbook = Path(directory, "answers.csv"), Path(directory, "answers.xlsx")
        for number_format in GRADE_TOKENS:
            yield compare_with_pandas(write_survey(csv_path, 100_000, number_format), number_format)
        yield compare_with_pandas(write_decimals(csv_path, 100_000), "decimals that all differ")
        for n in (90, 200):
            yield measure_read(f"read a wide CSV, 3 respondents, {n} items", write_many_items(csv_path, n))
        for respondent_count in (10, 1_000, 10_000):
            yield measure_read(
                f"read a wide CSV, {respondent_count:,} x 28",
                write_survey(csv_path, respondent_count, "exact ratios"),
            )
            yield measure_read(
                f"read a long CSV, {respondent_count:,} x 28",
                write_survey(csv_path, respondent_count, "exact ratios", long=True),
            )
        for sheet_count in (1, 30, 300):
            yield measure_read(
                f"read a workbook, sheets with an 8 x 8 matrix: {sheet_count}",
                write_workbook(workbook, sheet_count),
            )
        if sys.platform != "linux":
            return
        for long in (False, True):
            write_survey(csv_path, 1_000_000, "rounded ratios", long=long)
            workload = f"read a {'long' if long else 'wide'} CSV, 1,000,000 x 28, whole process"
            yield measure_read_process(workload, csv_path, 0, 4e9, np.inf, "under 4 GB")
        empty_rows = b"".join(b'<row r="%d"><c r="A%d" s="0"/></row>' % (r, r) for r in range(20, 1_048_577))
        for workload, padding, repeat_count in (
            ("unpacks to 2 GB", b" " * 2_000_000, 1_000),
            ("has a million formatted, empty rows", empty_rows, 1),
            ("has a cell at XFD1048576", b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>', 1),
            ("has a cell at I1048576", b'<row r="1048576"><c r="I1048576"><v>1</v></c></row>', 1),
        ):
            write_padded_workbook(workbook, padding, repeat_count)
            yield measure_read_process(
                f"read a workbook that {workload}, 1 GB cap", workbook, MEMORY_CAP, MEMORY_CAP, 10, "seconds"
            )
