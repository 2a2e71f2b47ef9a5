"""Many respondents answer concurrently on a real server on loopback, while the owner reloads the report.

This process generates the load, so it shares the machine with the server. Every save is synced to disk.
"""

import asyncio
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, build_time_ratio_row, format_duration
from tests.support.serving import (
    RawConnection,
    ServerProcess,
    StudyClient,
    build_judgment_body,
    to_saaty_signed_grade,
)

RESPONDENT_COUNT = 300
LOAD_TIMEOUT_SECONDS = 300
MIN_JUDGMENTS_FOR_REPORT = 50


@dataclass
class LoadResult:
    """The measurements of one run. `judgments` holds the rows that the export should contain."""

    save_times: list[float] = field(default_factory=list)
    judgments: set[tuple[str, str, str, float]] = field(default_factory=set)
    error_count: int = 0
    report_count: int = 0
    seconds: float = 0


async def send_judgments(
    connection: RawConnection, number: int, token: str, payload: dict, mean_delay: float, result: LoadResult
) -> None:
    rng = np.random.default_rng(number)
    items = payload["topics"][0]["items"]
    log_weights = np.linspace(0, 1.5, len(items)) + rng.normal(0, 0.4, len(items))
    for question in payload["questions"]:
        await asyncio.sleep(mean_delay * rng.uniform(0, 2))
        left, right = question["left"], question["right"]
        grade = to_saaty_signed_grade(
            float(np.exp(log_weights[left] - log_weights[right] + rng.normal(0, 0.5)))
        )
        start = time.perf_counter()
        status, _ = await connection.request(
            token, "/api/answer", build_judgment_body(payload, question, grade)
        )
        result.save_times.append(time.perf_counter() - start)
        result.error_count += status != 200
        ratio = (abs(grade) + 1.0) ** (1 if (grade > 0) == (left < right) else -1)
        result.judgments.add(
            (f"r{number}", items[min(left, right)], items[max(left, right)], round(ratio, 6))
        )


async def reload_report(study: StudyClient, result: LoadResult, done: asyncio.Event) -> None:
    with closing(await RawConnection.open(study.server)) as connection:
        while not done.is_set():
            if len(result.judgments) < MIN_JUDGMENTS_FOR_REPORT:
                await asyncio.sleep(0.01)
                continue
            status, _ = await connection.request(study.server.token, f"/owner/-{study.path}/report")
            result.error_count += status != 200
            result.report_count += not done.is_set()


async def generate_load(
    study: StudyClient, respondent_count: int, mean_delay: float, *, with_owner: bool
) -> LoadResult:
    result, done, link_token = LoadResult(), asyncio.Event(), study.link_token
    connections = [await RawConnection.open(study.server) for _ in range(respondent_count)]
    sessions = [
        (connection, number, *await connection.join_study(link_token))
        for number, connection in enumerate(connections, 1)
    ]
    owner_task = asyncio.create_task(reload_report(study, result, done) if with_owner else done.wait())
    start = time.perf_counter()
    async with asyncio.timeout(LOAD_TIMEOUT_SECONDS):
        await asyncio.gather(*(send_judgments(*session, mean_delay, result) for session in sessions))
    result.seconds = time.perf_counter() - start
    done.set()
    await owner_task
    for connection in connections:
        connection.close()
    return result


def create_study(server: ServerProcess, item_count: int) -> StudyClient:
    return server.create_study(outline="\n".join(f"Item {index}" for index in range(item_count)))


def count_lost_judgments(study: StudyClient, result: LoadResult) -> int:
    rows = study.get_judgments()
    stored = {(row["respondent"], row["a"], row["b"], round(float(row["value"]), 6)) for row in rows}
    return len(result.judgments ^ stored)


def compute_p95_latency(results: list[LoadResult]) -> float:
    return float(np.percentile([seconds for result in results for seconds in result.save_times], 95))


def format_throughput(results: list[LoadResult]) -> str:
    save_count = sum(len(result.judgments) for result in results)
    return f"{save_count / sum(result.seconds for result in results):,.0f} saves a second"


def measure_save_latency(
    server: ServerProcess, label: str, item_count: int, mean_delay: float
) -> Iterator[Row]:
    baseline, contended, lost_count = [], [], 0
    for results in (
        baseline,
        contended,
        contended,
        baseline,
    ):  # This order cancels drift in the machine's load.
        study = create_study(server, item_count)
        load = generate_load(study, RESPONDENT_COUNT, mean_delay, with_owner=results is contended)
        results.append(asyncio.run(load))
        lost_count += count_lost_judgments(study, results[-1])
    report_count = sum(result.report_count for result in contended)
    title = f"{RESPONDENT_COUNT} people, {label}, while the owner reloads the report ({report_count} times)"
    latency, baseline_latency = compute_p95_latency(contended), compute_p95_latency(baseline)
    yield build_time_ratio_row(f"{title}: 95th-percentile save", latency, "no owner", baseline_latency, 3)
    yield build_loss_row(contended, "no owner", baseline, lost_count)


def build_loss_row(
    results: list[LoadResult], baseline_name: str, baseline: list[LoadResult], lost_count: int
) -> Row:
    error_count = sum(result.error_count for result in baseline + results)
    judgment_count = sum(len(result.judgments) for result in baseline + results)
    return Row(
        "The same: saves",
        format_throughput(results),
        f"{baseline_name}: {format_throughput(baseline)}",
        f"{error_count} errors, {lost_count} of {judgment_count:,} answers lost",
        "none",
        error_count + lost_count == 0,
    )


def measure_report_latency(server: ServerProcess, respondent_count: int) -> Row:
    study = create_study(server, 6)
    asyncio.run(generate_load(study, respondent_count, 0, with_owner=False))
    times = []
    for path in ("/report", "/report", "/answers.csv"):
        start = time.perf_counter()
        study.get(path).raise_for_status()
        times.append(format_duration(time.perf_counter() - start))
    title = f"The report after new answers, {respondent_count} people"
    return Row(title, times[0], "", f"unchanged: {times[1]}; export: {times[2]}")


def format_peak_memory(server: ServerProcess) -> str:
    status_path = Path(f"/proc/{server.process.pid}/status")
    lines = status_path.read_text(encoding="utf-8").splitlines() if status_path.exists() else []
    peaks = [int(line.split()[1]) for line in lines if line.startswith("VmHWM")]
    return f"peak {peaks[0] / 1000:.0f} MB by the end, workers aside" if peaks else ""


def run() -> Iterator[Row]:
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as data_directory, ServerProcess(data_directory) as server:
        startup_seconds = time.perf_counter() - start
        warmup_study = create_study(server, 3)
        asyncio.run(generate_load(warmup_study, 5, 0, with_owner=False))
        warmup_study.get("/report").raise_for_status()
        yield from measure_save_latency(server, "a pair a second each", 5, 1)
        yield from measure_save_latency(server, "with no pause", 6, 0)
        for respondent_count in (5, 50, 500):
            yield measure_report_latency(server, respondent_count)
        yield Row("Starting the server", format_duration(startup_seconds), "", format_peak_memory(server))
