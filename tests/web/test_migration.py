"""Migrating the database of release 0.1.0, with and without a kill. `test_release_database.py` serves the result."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from ahpkit.web.database import DATABASE_FILE_NAME, MIGRATIONS, Database
from tests.web.test_release_database import restore_database

# The process kills itself as the statement begins. With a tiny cache, uncommitted pages have reached the log.
KILL_SCRIPT = """
import os, pathlib, signal, sys
from ahpkit.web import database

def open_traced_connection(*arguments, open_connection=database.open_connection):
    connection = open_connection(*arguments)
    connection.execute("PRAGMA cache_size = 1")
    connection.set_trace_callback(lambda text: sys.argv[2] in text and os.kill(os.getpid(), signal.SIGKILL))
    return connection

database.open_connection = open_traced_connection
database.Database(pathlib.Path(sys.argv[1])).close()
"""


def read_tables(data_directory):
    with closing(sqlite3.connect(data_directory / DATABASE_FILE_NAME)) as db:
        db.row_factory = sqlite3.Row
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        names = ("owner", "studies", "respondents", "answers")
        tables = {name: list(map(dict, db.execute(f"SELECT * FROM {name}"))) for name in names}
        return db.execute("PRAGMA user_version").fetchone()[0], tables


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
@pytest.mark.parametrize(
    "statement", ["CREATE UNIQUE INDEX", "CREATE TABLE extremes", "COMMIT", "wal_checkpoint"]
)
def test_kill_during_migration_loses_nothing(tmp_path, statement):
    version, expected = read_tables(restore_database(tmp_path))
    assert version == 1 and all(expected.values())
    process = subprocess.run([sys.executable, "-c", KILL_SCRIPT, tmp_path, statement], check=False)
    assert process.returncode == -signal.SIGKILL

    Database(tmp_path).close()
    version, tables = read_tables(tmp_path)
    assert version == len(MIGRATIONS)
    for name, rows in expected.items():
        assert [{column: row[column] for column in rows[0]} for row in tables[name]] == rows
    assert all(
        row["review_closed"] == row["finished"] and not row["excluded"] for row in tables["respondents"]
    )
