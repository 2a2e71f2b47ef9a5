"""Opening the listening socket, and running the application until Ctrl-C."""

import signal
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
lazy import resource

import uvicorn

from ahpkit.errors import AhpError
from ahpkit.messages import Option
from ahpkit.web.app import create_app
from ahpkit.web.database import Database
from ahpkit.web.errors import StorageError
from ahpkit.web.middleware import format_url_host, normalize_origin
from ahpkit.web.state import AppState
from ahpkit.web.tokens import OwnerCredentials

type Announcer = Callable[[str, str, int], None]

_BACKLOG = 2048
_MIN_OPEN_FILE_LIMIT = 10_000
_LOOPBACK_BY_WILDCARD_HOST = frozendict({"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"})


def run_server(
    data_directory: Path, host: str, port: int, url: str | None, new_token: bool, announce: Announcer
) -> None:
    """Serve `data_directory`. Once listening, call `announce` with the sign-in link, address and port."""
    public_origin = normalize_origin(url) if url else None
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(_create_listener(host, port))
        database = cleanup.enter_context(closing(Database(data_directory)))
        try:
            credentials = OwnerCredentials.from_database(database, renew=new_token)
        except StorageError:
            raise AhpError(f"Cannot write to {database.path}. Free some space on its disk.") from None
        state = AppState(database, credentials, public_origin)
        cleanup.callback(state.stop_workers)
        config = uvicorn.Config(
            create_app(state, host),
            access_log=False,  # It would record IP addresses.
            log_level="error",
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
            backlog=_BACKLOG,
            timeout_keep_alive=30,
            timeout_graceful_shutdown=3,
        )
        _raise_open_file_limit()
        if threading.current_thread() is threading.main_thread():
            # Uvicorn re-raises the signal after stopping, and the database must still be closed.
            previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
            cleanup.callback(signal.signal, signal.SIGTERM, previous_handler)
        address, port = listener.getsockname()[:2]
        local_origin = f"http://{format_url_host(_LOOPBACK_BY_WILDCARD_HOST.get(host, host))}:{port}"
        with suppress(KeyboardInterrupt):
            announce(f"{public_origin or local_origin}/#{credentials.token}", address, port)
            _Server(config, state).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, state: AppState) -> None:
        super().__init__(config)
        self._app_state = state

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app_state.stop_workers()  # First, so that no request keeps waiting for a long job.
        await super().shutdown(sockets)


def _create_listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise AhpError(
            t"Cannot listen on {host}, port {port}: {reason}. Try another {Option('port')} or {Option('host')}."
        ) from None
    # asyncio leaves Nagle's algorithm enabled on this socket, which would delay each response by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _raise_open_file_limit() -> None:
    # Each concurrent respondent needs a socket, and macOS allows 256 by default.
    with suppress(ImportError, OSError, ValueError):
        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft_limit < _MIN_OPEN_FILE_LIMIT:
            new_limit = _MIN_OPEN_FILE_LIMIT if hard_limit < 0 else min(_MIN_OPEN_FILE_LIMIT, hard_limit)
            resource.setrlimit(resource.RLIMIT_NOFILE, (new_limit, hard_limit))
