"""The SQLite database: its single writer thread, migration and backups."""

import asyncio
import logging
import queue
import sqlite3
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

from ahpkit.errors import AhpError
from ahpkit.messages import Option
from ahpkit.web.errors import StorageError
from ahpkit.web.schema import MIGRATIONS

DATABASE_FILE_NAME = "ahpkit.sqlite"
APPLICATION_ID = int.from_bytes(b"AHPk")

_WRITER_PRAGMAS = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
    PRAGMA fullfsync = ON;  -- On macOS, fsync does not flush the drive's cache.
"""
_CHECKPOINT_TIMEOUT_MS = 200
_CHECKPOINT_RETRY_SECONDS = 0.5
_DIRECTORY_HINT = t"Choose another directory with {Option('data')}."

logger = logging.getLogger("ahpkit.web")


class _PendingWrite(NamedTuple):
    operation: Callable[[Connection], Any]
    purge: bool
    future: Future[Any]


def open_connection(path: Path, uri_query: str = "mode=ro") -> Connection:
    """Open the database, read-only by default. The caller begins transactions."""
    uri = f"{path.resolve().as_uri()}?{uri_query}"
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    return connection


class Database:
    """Any thread may read. Writes are queued for one thread, which commits them in batches."""

    def __init__(self, data_directory: Path) -> None:
        self.path = data_directory / DATABASE_FILE_NAME
        try:
            data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
            version = _read_schema_version(self.path)
            # A restored backup has a download's permissions, and is about to receive the owner's token.
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):  # The log may not exist, and some file systems have no permissions.
                    Path(f"{self.path}{suffix}").chmod(0o600)
            self._writer = _open_writer(self.path, version)
        except (OSError, sqlite3.Error) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise AhpError(t"Cannot use {self.path}: {reason}. " + _DIRECTORY_HINT) from error
        self._needs_checkpoint = True  # The previous run may have been killed just after a deletion.
        self._idle_readers: list[Connection] = []
        self._write_queue: queue.SimpleQueue[_PendingWrite | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._process_writes, name="ahpkit-writer", daemon=True)
        self._thread.start()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Yield a read-only connection that sees one snapshot of the database."""
        try:
            connection = self._idle_readers.pop()
        except IndexError:
            connection = open_connection(self.path)
        connection.execute("BEGIN")
        try:
            yield connection
        finally:
            connection.rollback()
            self._idle_readers.append(connection)

    def query[*Ts, T](self, operation: Callable[[Connection, *Ts], T], *args: *Ts) -> T:
        """Return ``operation(connection, *args)``, with a connection from `read`."""
        with self.read() as connection:
            return operation(connection, *args)

    def submit_write[T](self, operation: Callable[[Connection], T], *, purge: bool = False) -> Future[T]:
        """Queue an atomic `operation`. The future resolves once its commit is synced to the disk.

        With `purge`, the rows that it deletes are also erased from the file and the write-ahead log.
        """
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()  # A client's disconnection must not cancel the write.
        self._write_queue.put(_PendingWrite(operation, purge, future))
        return future

    async def write[T](self, operation: Callable[[Connection], T], *, purge: bool = False) -> T:
        return await asyncio.wrap_future(self.submit_write(operation, purge=purge))

    def create_backup(self) -> bytes:
        """Return a consistent copy of the file, without the owner's token."""
        with self.read() as source, closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            source.backup(copy)
            copy.executescript("DELETE FROM owner; VACUUM;")
            return copy.serialize()

    def close(self) -> None:
        """Commit the queued writes and close all connections, which checkpoints the write-ahead log."""
        self._write_queue.put(None)
        self._thread.join()
        for connection in (*self._idle_readers, self._writer):
            connection.close()

    def _process_writes(self) -> None:
        while True:
            if self._needs_checkpoint:
                self._checkpoint_log(timeout_ms=0)
            timeout = _CHECKPOINT_RETRY_SECONDS if self._needs_checkpoint else None
            with suppress(queue.Empty):
                batch = [self._write_queue.get(timeout=timeout)]
                batch += [self._write_queue.get() for _ in range(self._write_queue.qsize())]
                self._commit_batch([write for write in batch if write is not None])
                if None in batch:
                    return

    def _commit_batch(self, batch: list[_PendingWrite]) -> None:
        try:
            self._writer.execute("BEGIN IMMEDIATE")
            outcomes = [self._apply_write(write) for write in batch]
            self._writer.execute("COMMIT")
        except sqlite3.Error as error:
            with suppress(sqlite3.Error):
                self._writer.rollback()
            logger.error("Cannot write to %s: %s. Is the disk full?", self.path, error)
            outcomes = [StorageError() for _ in batch]
        if any(write.purge for write in batch):
            # Copies of a deleted row remain in rebalanced pages and in the write-ahead log.
            try:
                self._writer.execute("VACUUM")
            except sqlite3.Error as error:
                logger.error("Cannot purge deleted rows from %s: %s.", self.path, error)
            self._checkpoint_log(timeout_ms=_CHECKPOINT_TIMEOUT_MS)
        for write, outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Exception):
                write.future.set_exception(outcome)
            else:
                write.future.set_result(outcome)

    def _apply_write(self, write: _PendingWrite) -> Any:
        """Return the operation's result, or roll it back and return its exception."""
        self._writer.execute("SAVEPOINT operation")
        try:
            outcome = write.operation(self._writer)
        except sqlite3.OperationalError:
            raise  # SQLite may have rolled back the whole batch.
        except Exception as error:
            self._writer.execute("ROLLBACK TO operation")
            outcome = error
        self._writer.execute("RELEASE operation")
        return outcome

    def _checkpoint_log(self, timeout_ms: int) -> None:
        """Truncate the write-ahead log. If a reader blocks that, retry later, so that no write is delayed."""
        default_timeout_ms = self._writer.execute("PRAGMA busy_timeout").fetchone()[0]
        self._writer.execute(f"PRAGMA busy_timeout = {timeout_ms}")
        self._needs_checkpoint = True
        with suppress(sqlite3.Error):  # The disk is full, which `_commit_batch` reports.
            is_blocked, *_ = self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            self._needs_checkpoint = bool(is_blocked)
        self._writer.execute(f"PRAGMA busy_timeout = {default_timeout_ms}")


def _read_schema_version(path: Path) -> int:
    """Return the version without modifying the file. Raise AhpError for a newer or foreign database."""
    # Even a read-only connection creates log files, so it is used only if a log exists.
    has_log = path.with_name(f"{path.name}-wal").exists()
    with closing(open_connection(path, "mode=ro" if has_log else "immutable=1")) as connection:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        application_id = connection.execute("PRAGMA application_id").fetchone()[0]
        table_count = connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
    if table_count and application_id != APPLICATION_ID:
        raise AhpError(t"{path} is another program's database. " + _DIRECTORY_HINT)
    if version > len(MIGRATIONS):
        raise AhpError(
            f"{path} has schema version {version}, and this ahpkit reads up to {len(MIGRATIONS)}. "
            "The file was not modified. Upgrade ahpkit."
        )
    return version


def _open_writer(path: Path, version: int) -> Connection:
    """Open the database for writing, and migrate it from schema `version`."""
    connection = open_connection(path, "mode=rw")
    try:
        connection.executescript(_WRITER_PRAGMAS)
        for new_version, script in enumerate(MIGRATIONS[version:], start=version + 1):
            connection.executescript(
                f"BEGIN IMMEDIATE; {script}; PRAGMA application_id = {APPLICATION_ID}; "
                f"PRAGMA user_version = {new_version}; COMMIT;"
            )
    except sqlite3.Error:
        connection.close()
        raise
    return connection
