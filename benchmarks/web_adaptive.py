"""Adaptive questions on a real server: the cost of choosing a pair, and saves while other respondents join."""

import asyncio
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from ahpkit import Model
from ahpkit.analysis.pair_selection import PairSelector
from benchmarks.measure import Row, build_time_ratio_row, format_duration, measure_min_times
from benchmarks.web import (
    RESPONDENT_COUNT,
    LoadResult,
    build_loss_row,
    compute_p95_latency,
    count_lost_judgments,
    reload_report,
    send_judgments,
)
from tests.support.serving import RawConnection, ServerProcess, StudyClient

# 28 pairs of criteria, and 28 pairs of alternatives under each of them: 252 pairs.
CRITERIA, ALTERNATIVES = ([f"{kind} {index}" for index in range(8)] for kind in ("Criterion", "Option"))
PAIR_BUDGET = 126
ANSWERED_PAIR_COUNT = 12  # Each respondent stops here, among the criteria, so that a run is short.
MEAN_DELAY_SECONDS = 0.3


def create_study(server: ServerProcess, **fields: str) -> StudyClient:
    return server.create_study(outline="\n".join(CRITERIA), alternatives="\n".join(ALTERNATIVES), **fields)


async def generate_load(study: StudyClient, respondent_count: int) -> LoadResult:
    """Respondents join one after another and answer at once, while the owner reloads the report."""
    result, done, link_token = LoadResult(), asyncio.Event(), study.link_token
    owner_task = asyncio.create_task(reload_report(study, result, done))

    async def answer_pairs(connection: RawConnection, number: int, token: str, payload: dict) -> None:
        questions = [question for question in payload["questions"] if question["comparison"] == 0]
        payload["questions"] = questions[:ANSWERED_PAIR_COUNT]
        with closing(connection):
            await send_judgments(connection, number, token, payload, MEAN_DELAY_SECONDS, result)

    start = time.perf_counter()
    async with asyncio.TaskGroup() as tasks:
        for number in range(1, respondent_count + 1):
            connection = await RawConnection.open(study.server)
            tasks.create_task(answer_pairs(connection, number, *await connection.join_study(link_token)))
    result.seconds = time.perf_counter() - start
    done.set()
    await owner_task
    return result


async def measure_save_time(study: StudyClient) -> float:
    """Return the minimum seconds of one respondent's saves, as `measure_min_times` does for the other side."""
    with closing(await RawConnection.open(study.server)) as connection:
        result = LoadResult()
        await send_judgments(connection, 1, *await connection.join_study(study.link_token), 0, result)
    return min(result.save_times)


def measure_selection(save_seconds: float) -> Iterator[Row]:
    selector, rng = PairSelector(Model.hierarchy("Goal", CRITERIA, ALTERNATIVES)), np.random.default_rng(0)
    log_weights = rng.normal(0, 0.7, (1 + len(CRITERIA), 8))
    pooled = [
        (index, i, j, log_weights[index, i] - log_weights[index, j] + rng.normal(0, 0.45), 1)
        for index, i, j in selector.plan_respondent([], PAIR_BUDGET, "first")
    ]
    judgments = [(*pair, float(np.exp(log_ratio))) for *pair, log_ratio, _ in pooled]
    plan_seconds, pair_seconds, update_seconds = measure_min_times(
        lambda: selector.plan_respondent(pooled, PAIR_BUDGET, "second"),
        lambda: selector.select_pairs(judgments, 1),
        lambda: (selector.select_pairs(judgments, 10), selector.estimate_winner(judgments)),
        rounds=30,
    )
    baseline = "saving an answer", save_seconds
    title = f"Choosing a survey's pair among 252 ({format_duration(plan_seconds)} for {PAIR_BUDGET})"
    yield build_time_ratio_row(title, plan_seconds / PAIR_BUDGET, *baseline, 2)
    yield build_time_ratio_row("Choosing the next pair among 252, deciding alone", pair_seconds, *baseline, 2)
    yield build_time_ratio_row(
        "The same: ten pairs ahead, and the winner's probability", update_seconds, *baseline
    )


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as data_directory, ServerProcess(data_directory) as server:
        adaptive_fields = {"design": "adaptive", "pair_budget": str(PAIR_BUDGET)}
        warmup_study = create_study(server, **adaptive_fields)
        yield from measure_selection(asyncio.run(measure_save_time(warmup_study)))
        warmup_study.get("/report").raise_for_status()
        studies = create_study(server, design="shortened"), create_study(server, **adaptive_fields)
        baseline, adaptive = (asyncio.run(generate_load(study, RESPONDENT_COUNT)) for study in studies)
        title = f"{RESPONDENT_COUNT} people join and answer an adaptive survey, while the owner reloads the report"
        latencies = compute_p95_latency([adaptive]), compute_p95_latency([baseline])
        yield build_time_ratio_row(
            f"{title}: 95th-percentile save", latencies[0], "shortened design", latencies[1], 3
        )
        lost_count = sum(map(count_lost_judgments, studies, (baseline, adaptive), strict=True))
        yield build_loss_row([adaptive], "shortened design", [baseline], lost_count)
