import asyncio
import os
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest
from starlette.requests import ClientDisconnect

from ahpkit import AhpError
from ahpkit.matrix.scales import parse_scale
from ahpkit.messages import Option
from ahpkit.survey.questionnaire import ComparisonPrompt, Questionnaire
from ahpkit.web import limits, respondents, studies
from ahpkit.web.app import create_app
from ahpkit.web.database import Database
from ahpkit.web.errors import RequestError
from ahpkit.web.state import AppState
from ahpkit.web.survey import Survey
from ahpkit.web.tokens import OwnerCredentials
from ahpkit.web.workers import Worker
from tests.support.serving import ServerProcess


def raise_request_error():
    raise RequestError(404, t"Set {Option('sheet')}.")


def test_worker_recovers_from_errors_crashes_and_timeouts(monkeypatch):
    async def is_disconnected():
        return True

    async def run_jobs(worker):
        first_pid = await worker.run_job(os.getpid)
        assert first_pid != os.getpid()
        if hasattr(os, "nice"):
            assert await worker.run_job(os.nice, 0) == min(os.nice(0) + 5, 19)
        with pytest.raises(AhpError, match="Cannot read the scale"):
            await worker.run_job(parse_scale, "odd")
        with pytest.raises(ZeroDivisionError):
            await worker.run_job(divmod, 1, 0)
        with pytest.raises(AhpError, match="Set “Sheet of a workbook”"):
            await worker.run_job(raise_request_error)
        with pytest.raises(ClientDisconnect):
            await worker.run_job(os._exit, 1, request=SimpleNamespace(is_disconnected=is_disconnected))
        assert await worker.run_job(os.getpid) == first_pid
        with pytest.raises(AhpError, match="stopped"):
            await worker.run_job(os._exit, 1)
        assert await worker.run_job(os.getpid) != first_pid
        monkeypatch.setattr(limits, "JOB_TIMEOUT_SECONDS", 0.05)
        with pytest.raises(AhpError, match="took too long"):
            await worker.run_job(time.sleep, 60)
        monkeypatch.undo()
        assert await worker.run_job(abs, -1) == 1
        worker.stop()
        with pytest.raises(AhpError, match="server is stopping"):
            await worker.run_job(abs, -1)

    worker = Worker(niceness=5)
    try:
        asyncio.run(run_jobs(worker))
    finally:
        worker.stop()


def test_busy_worker_exits_when_parent_is_killed():
    job = "print('busy', flush=True); import time; time.sleep(60)"
    program = f"import asyncio, ahpkit.web.workers as w; asyncio.run(w.Worker(0).run_job(exec, {job!r}))"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"busy"
        parent.kill()
        parent.communicate(timeout=30)  # The pipe closes only when the worker, which shares it, has ended.


def test_respondent_requests_succeed_while_owner_workers_are_busy(tmp_path):
    survey = Survey(
        "A trip",
        "",
        Questionnaire((ComparisonPrompt("A trip", ("Cost", "Time"), "A trip"),)),
        has_review=True,
    )

    def add_respondent(db):
        study = studies.create_study(db, survey)
        studies.set_state(db, study, "open")
        return respondents.join_study(db, studies.get_study(db, study).link_token, "nonce")

    async def complete_survey(state):
        long_jobs = asyncio.gather(
            *(worker.run_job(time.sleep, 120) for worker in (state.analysis_worker, state.upload_worker)),
            return_exceptions=True,
        )
        headers = {"Authorization": f"Bearer {await state.database.write(add_respondent)}"}
        client = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(state)), headers=headers)
        body = {
            "comparison": 0,
            "left": 0,
            "right": 1,
            "lead": 2,
            "fingerprint": survey.fingerprint,
            "stamp": 1,
        }
        try:
            for path in ("answer", "finish", "review"):
                response = await client.post(
                    f"http://localhost/api/{path}", json=body if path == "answer" else {}
                )
                assert response.status_code == 200, response.text
            assert not long_jobs.done()
        finally:
            state.stop_workers()
        assert all("stopped" in str(outcome) for outcome in await long_jobs)

    with closing(Database(tmp_path)) as database:
        asyncio.run(complete_survey(AppState(database, OwnerCredentials("token"))))


@pytest.mark.skipif(sys.platform == "win32", reason="On Windows, terminate() kills the process")
def test_server_with_started_worker_exits_cleanly(tmp_path):
    with ServerProcess(tmp_path) as server:
        assert server.create_study().get("/answers.csv").status_code == 200
        server.process.terminate()
        server.process.communicate(timeout=60)
        assert (server.process.returncode, server.stderr) == (0, "")
