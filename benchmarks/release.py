"""Whole commands, side by side with release 0.1.0, which is extracted from the git history."""

import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from benchmarks.measure import Row, build_time_ratio_row
from benchmarks.whole_jobs import write_survey

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
RELEASE_COMMIT = "07e52f4"
MAX_SLOWDOWN = 1.5


def extract_release(directory: Path) -> Path:
    """Write the release's `src` into `directory`, and return its path."""
    command = ["git", "archive", RELEASE_COMMIT, "src"]
    archive = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    with tarfile.open(fileobj=BytesIO(archive)) as file:
        file.extractall(directory)
    return directory / "src"


def measure_process_seconds(source_directory: Path, arguments: list[object], status: int = 0) -> float:
    """Return the seconds that Python takes with `arguments`, in an empty working directory, to exit with `status`."""
    environment = os.environ | {"PYTHONPATH": str(source_directory)}
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.executable, *map(str, arguments)]
        start = time.perf_counter()
        process = subprocess.run(command, cwd=directory, env=environment, stdout=subprocess.DEVNULL)
        assert process.returncode == status, command
        return time.perf_counter() - start


def list_commands(directory: Path) -> Iterator[tuple[str, list[object], int]]:
    """Yield each command's description, its arguments and the number of rounds."""
    survey, hierarchy = EXAMPLES / "park-survey.csv", EXAMPLES / "laptop.yaml"
    yield "analyze one matrix", ["analyze", EXAMPLES / "laptop-criteria.csv"], 5
    yield "analyze a hierarchy", ["analyze", hierarchy], 5
    yield "analyze 40 respondents, html report", ["analyze", survey, "--report", "out.html"], 3
    yield "analyze 40 respondents, xlsx report", ["analyze", survey, "--report", "out.xlsx"], 3
    yield "analyze a hierarchy, figures", ["analyze", hierarchy, "--figures", "out"], 2
    yield "repair one matrix", ["repair", EXAMPLES / "venue-criteria.csv"], 5
    yield "repair 200 x 7 items", ["repair", write_survey(directory / "hard.csv", 200, 7, noise=0.8)], 3
    for respondent_count, item_count, rounds in [(1000, 7, 3), (100_000, 7, 2), (50, 200, 2)]:
        path = write_survey(
            directory / f"{respondent_count}.csv", respondent_count, item_count, missing_rate=0.1
        )
        size = f"{respondent_count:,} x {item_count} items"
        yield f"analyze {size}, JSON and report", ["analyze", path, "--json", "--report", "out.html"], rounds
        yield f"convert {size}", ["convert", path, "--output", "out.csv"], rounds
    yield "analyze 1,000,000 x 7 items", ["analyze", write_survey(directory / "million.csv", 10**6, 7)], 1


def compare_with_release(
    description: str, release_directory: Path, arguments: list[object], rounds: int, max_ratio: float
) -> Row:
    seconds = [
        [measure_process_seconds(path, arguments) for path in (ROOT / "src", release_directory)]
        for _ in range(rounds)
    ]
    current_seconds, release_seconds = map(min, zip(*seconds, strict=True))
    return build_time_ratio_row(description, current_seconds, "release 0.1.0", release_seconds, max_ratio)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        release_directory = extract_release(Path(directory))
        yield compare_with_release("`import ahpkit`", release_directory, ["-c", "import ahpkit"], 15, 1)
        yield compare_with_release("`ahpkit --help`", release_directory, ["-m", "ahpkit", "--help"], 15, 1)
        for description, arguments, rounds in list_commands(Path(directory)):
            command = ["-m", "ahpkit", *arguments]
            yield compare_with_release(description, release_directory, command, rounds, MAX_SLOWDOWN)
