import asyncio
import random
import sqlite3
import sys
import time
from contextlib import closing, suppress
lazy import resource

import pytest

from ahpkit import AhpError
from ahpkit.survey.questionnaire import ComparisonPrompt, Questionnaire
from ahpkit.web import limits, respondents, studies
from ahpkit.web.database import DATABASE_FILE_NAME, MIGRATIONS, Database
from ahpkit.web.errors import RequestError, StorageError
from ahpkit.web.survey import Survey
from ahpkit.web.tokens import OwnerCredentials
from tests.support.serving import RawConnection, RespondentClient, ServerProcess, build_judgment_body

SURVEY = Survey("A trip", "", Questionnaire((ComparisonPrompt("A trip", ("Cost", "Time"), "A trip"),)))


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


def run_write(database, operation, *arguments):
    return database.submit_write(lambda db: operation(db, *arguments)).result()


def read_files(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


async def send_until_killed(server, link, acknowledged, remaining_saves):
    """Send judgments from eight respondents, and kill the server after `remaining_saves` acknowledgements."""

    async def send_judgments():
        nonlocal remaining_saves
        with suppress(OSError, EOFError), closing(await RawConnection.open(server)) as connection:
            token, payload = await connection.join_study(link)
            for index, question in enumerate(payload["questions"]):
                signed_grade = index % 17 - 8
                status, _ = await connection.request(
                    token, "/api/answer", build_judgment_body(payload, question, signed_grade)
                )
                assert status == 200
                acknowledged.setdefault(token, []).append(signed_grade)
                if (remaining_saves := remaining_saves - 1) == 0:
                    server.process.kill()

    await asyncio.gather(*(send_judgments() for _ in range(8)))
    assert remaining_saves <= 0


def test_server_killed_under_load_loses_no_acknowledged_judgment(tmp_path):
    rng, acknowledged = random.Random(0), {}
    with ServerProcess(tmp_path) as server:
        link = server.create_study(outline="\n".join(f"Item {index}" for index in range(8))).link_token
        for _ in range(4):
            asyncio.run(send_until_killed(server, link, acknowledged, rng.randint(50, 150)))
            server.kill()
            server.start()
        assert sum(map(len, acknowledged.values())) >= 200
        for token, signed_grades in acknowledged.items():
            stored = [
                question["lead"]
                for question in RespondentClient(server, token).questions
                if "lead" in question
            ]
            assert stored[: len(signed_grades)] == signed_grades and len(stored) <= len(signed_grades) + 1
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE_NAME)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_writer_connection_uses_full_synchronous_mode(database):
    """Only a power failure would reveal a missing fsync, so check the setting."""
    assert run_write(database, lambda db: db.execute("PRAGMA synchronous").fetchone()[0]) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process's files")
def test_full_disk_returns_507_and_recovers(tmp_path):
    with ServerProcess(tmp_path) as server:
        respondent = server.create_study().add_respondent()
        first, second = respondent.questions[:2]
        assert respondent.send_judgment(first, 1).status_code == 200
        original_limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        max_size = (tmp_path / f"{DATABASE_FILE_NAME}-wal").stat().st_size + 100
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (max_size, original_limits[1]))

        response = respondent.send_judgment(second, 2)
        assert response.status_code == 507 and "disk may be full" in response.json()["error"]
        assert [question.get("lead") for question in respondent.get_payload()["questions"][:2]] == [1, None]
        assert server.get("/backup").status_code == 200
        assert "Is the disk full?" in server.stderr

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, original_limits)
        assert respondent.send_judgment(second, 2).status_code == 200
        assert respondent.get_payload()["questions"][1]["lead"] == 2


def test_write_that_exceeds_size_limit_is_rolled_back(database):
    study = run_write(database, studies.create_study, SURVEY)
    run_write(database, lambda db: db.execute("PRAGMA max_page_count = 1").fetchall())
    with pytest.raises(StorageError):
        run_write(
            database, respondents.invite_respondents, study, [f"Person {index}" for index in range(2000)]
        )
    with database.read() as db:
        assert respondents.count_respondents(db, study).total == 0


def test_failed_write_does_not_affect_its_batch(database):
    def create_then_raise(db):
        studies.create_study(db, SURVEY)
        raise AhpError("No.")

    futures = [
        database.submit_write(create_then_raise if index % 2 else lambda db: studies.create_study(db, SURVEY))
        for index in range(40)
    ]
    assert [bool(future.exception()) for future in futures] == [False, True] * 20
    with database.read() as db:
        assert len(studies.list_studies(db)) == 20


@pytest.mark.parametrize(
    ("pragma", "message"),
    [("user_version = 99", "schema version 99"), ("application_id = 7", "another program's database")],
)
def test_newer_or_foreign_database_is_rejected_unmodified(tmp_path, cli, pragma, message):
    Database(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE_NAME)) as db:
        db.execute(f"PRAGMA {pragma}")
    original_files = read_files(tmp_path)
    result = cli("serve", "--port", 0, "--data", tmp_path)
    assert result.status == 2 and message in result.err
    assert read_files(tmp_path) == original_files


def test_newer_version_in_write_ahead_log_is_detected(database, tmp_path):
    run_write(database, lambda db: db.execute("PRAGMA user_version = 99"))
    with pytest.raises(AhpError, match="schema version 99"):
        Database(tmp_path)


def test_file_that_is_not_database_raises(tmp_path):
    (tmp_path / DATABASE_FILE_NAME).write_text("Shopping list\n" * 100)
    with pytest.raises(AhpError, match="not a database"):
        Database(tmp_path)


def test_migration_is_atomic_and_keeps_data(tmp_path, monkeypatch):
    with closing(Database(tmp_path)) as first:
        study = run_write(first, studies.create_study, SURVEY)
    released, addition = MIGRATIONS, "ALTER TABLE studies ADD COLUMN colour TEXT"
    monkeypatch.setattr("ahpkit.web.database.MIGRATIONS", (*released, f"{addition}; SELECT * FROM nowhere"))
    with pytest.raises(AhpError, match="nowhere"):
        Database(tmp_path)
    monkeypatch.setattr("ahpkit.web.database.MIGRATIONS", (*released, addition))
    with closing(Database(tmp_path)) as second, second.read() as db:
        assert studies.get_study(db, study).survey == SURVEY
        assert db.execute("PRAGMA user_version").fetchone()[0] == len(released) + 1


def test_owner_token_persists_until_renewed(database):
    first = OwnerCredentials.from_database(database)
    assert OwnerCredentials.from_database(database) == first
    assert OwnerCredentials.from_database(database, renew=True).cookie != first.cookie


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_database_files_are_unreadable_by_other_users(database, tmp_path):
    run_write(database, studies.create_study, SURVEY)
    assert {file.stat().st_mode & 0o077 for file in tmp_path.iterdir()} == {0}


def test_join_study_enforces_rate_and_total_limits(database, monkeypatch):
    study = run_write(database, studies.create_study, SURVEY)
    run_write(database, studies.set_state, study, "open")
    link = run_write(database, studies.get_study, study).link_token

    def join_all(db, nonces):
        return [respondents.join_study(db, link, str(nonce)) for nonce in nonces]

    tokens = run_write(database, join_all, range(limits.MAX_JOINS_PER_MINUTE))
    with pytest.raises(RequestError, match="at once"):
        run_write(database, join_all, ["late"])
    assert run_write(database, join_all, [0]) == tokens[:1]
    run_write(database, lambda db: db.execute("UPDATE respondents SET joined = joined - 61"))
    run_write(database, join_all, ["late"])
    monkeypatch.setattr(limits, "MAX_RESPONDENTS", len(tokens) + 1)
    with pytest.raises(RequestError, match="is full"):
        run_write(database, join_all, ["later"])


def test_deleted_data_is_purged_from_files(server):
    study = server.create_study(goal="Zanzibar", background="Town")
    deleted, retained = (
        RespondentClient(server, link.partition("#")[2]) for link in study.create_links("Xiomara", "Yevgenia")
    )
    for respondent, town in ((deleted, "Quetzaltenango"), (retained, "Ouagadougou")):
        respondent.post("background", answers={"Town": town}, stamp=1)
        respondent.send_judgment(respondent.questions[0], 2)

    def search_files(*texts):
        return [text.encode() in b"".join(read_files(server.data_directory).values()) for text in texts]

    assert all(search_files("Xiomara", "Quetzaltenango"))
    study.post("/people/1/delete")
    assert not any(search_files("Xiomara", "Quetzaltenango", deleted.token)) and all(
        search_files("Ouagadougou")
    )
    assert deleted.send_judgment(deleted.questions[0], 1).status_code == 401
    assert [row["respondent"] for row in study.get_judgments()] == ["r2"]
    study.post("/delete")
    assert not any(search_files("Zanzibar", "Yevgenia", "Ouagadougou"))
    assert study.get("/report").status_code == 404


def test_purge_blocked_by_reader_is_retried(database, tmp_path):
    study = run_write(database, studies.create_study, SURVEY)
    with database.read() as db:
        studies.get_study(db, study)
        database.submit_write(lambda db: studies.delete_study(db, study), purge=True).result()
    for _ in range(300):
        if not (tmp_path / f"{DATABASE_FILE_NAME}-wal").stat().st_size:
            break
        time.sleep(0.05)
    assert not any(b"A trip" in content for content in read_files(tmp_path).values())


def test_backup_of_running_server_can_be_served(server, tmp_path):
    respondent = server.create_study().add_respondent()
    respondent.send_judgment(respondent.questions[0], -4)
    backup = server.get("/backup").content
    assert server.token.encode() not in backup
    (tmp_path / DATABASE_FILE_NAME).write_bytes(backup)
    (tmp_path / DATABASE_FILE_NAME).chmod(0o644)
    with ServerProcess(tmp_path) as restored:
        assert sys.platform == "win32" or {file.stat().st_mode & 0o077 for file in tmp_path.iterdir()} == {0}
        assert RespondentClient(restored, respondent.token).questions[0]["lead"] == -4
        restored.process.terminate()
        restored.process.wait()
    if sys.platform != "win32":  # On Windows, terminate() kills the process.
        assert restored.process.returncode == 0 and list(read_files(tmp_path)) == [DATABASE_FILE_NAME]


def test_serve_with_port_in_use_reports_error(server, cli, tmp_path):
    result = cli("serve", "--port", server.port, "--data", tmp_path / "unused")
    assert result.status == 2 and "Try another --port" in result.err
    assert not (tmp_path / "unused").exists()
