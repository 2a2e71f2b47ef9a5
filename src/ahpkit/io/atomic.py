"""Atomic file output: each file is written to a temporary path, checked, and renamed."""

import os
import secrets
import signal
import stat
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import NoReturn

from ahpkit.errors import AhpError
from ahpkit.io.overwrite import OverwritePolicy

type StrPath = str | PathLike[str]

# Windows has no SIGHUP.
_TERMINATION_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


def to_path(path: StrPath) -> Path:
    """Return an output path as a Path, or raise AhpError if it is not one."""
    if not isinstance(path, str | PathLike) or "\0" in str(path):
        raise AhpError(
            f"An output path must be a str or a Path that names a file; got {type(path).__name__}."
        )
    return Path(path)


def check_output_path(target: Path, policy: OverwritePolicy) -> None:
    """Raise AhpError, before the output is computed, if `target` cannot be written."""
    with _translate_os_error(target):
        policy.check_target(target)
        if not target.parent.is_dir():
            raise AhpError(
                f"Cannot write {target}: there is no directory {target.parent}. Create it, or choose another."
            )


def write_files(
    contents: Mapping[Path, bytes | Callable[[Path], None]],
    policy: OverwritePolicy,
    directories: Collection[Path] = (),
) -> None:
    """Write every file or none. A replaced file keeps its mode, and a symbolic link is followed.

    `contents` has each path's bytes, or a function that writes them. Missing `directories` are created.
    """
    temporary_paths: dict[Path, Path] = {}
    with _unwind_on_termination():
        try:
            # Existing targets come first, so that rejecting one leaves no new directory.
            for target in sorted(contents, key=os.path.exists, reverse=True):
                if target.parent in directories:
                    _create_directory(target.parent)
                with _translate_os_error(target):
                    name = f".ahpkit-{secrets.token_hex(6)}{target.suffix}"
                    temporary_paths[target] = temporary_path = target.resolve().parent / name
                    _create_temporary_file(temporary_path, target)
                    if isinstance(content := contents[target], bytes):
                        temporary_path.write_bytes(content)
                    else:
                        content(temporary_path)
                    policy.check_target(target, temporary_path)
            for target, temporary_path in temporary_paths.items():
                with _translate_os_error(target):
                    temporary_path.replace(target.resolve())
                policy.record_output(target)
        finally:
            for temporary_path in temporary_paths.values():
                with suppress(OSError):
                    temporary_path.unlink()


def _create_directory(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        problem = f"Cannot create the directory {directory}: {error.strerror}."
        raise AhpError(f"{problem} Choose another name.") from error


def _create_temporary_file(path: Path, target: Path) -> None:
    """Create `path` with the permissions of `target`, before it holds any data."""
    if not target.is_file():
        path.touch(exist_ok=False)
        return
    status = target.stat()
    path.touch(0o600, exist_ok=False)
    if hasattr(os, "chown"):
        with suppress(OSError):  # Any member may set the group; only root may set the owner.
            os.chown(path, -1, status.st_gid)
            os.chown(path, status.st_uid, -1)
    with suppress(OSError):  # FAT file systems have no modes.
        path.chmod(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)


@contextmanager
def _translate_os_error(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AhpError(
            f"Cannot write {target}: {error.strerror}. "
            "Check that its directory exists and has free space, and that no other program has the file open."
        ) from error


@contextmanager
def _unwind_on_termination() -> Iterator[None]:
    """On SIGTERM or SIGHUP, run the block's cleanup and then the signal's default action."""
    received_signals = []

    def raise_exit(number: int, _frame: object) -> NoReturn:
        received_signals.append(number)
        raise SystemExit(128 + number)  # The shell's exit status for a signal.

    is_main_thread = threading.current_thread() is threading.main_thread()
    candidates = _TERMINATION_SIGNALS if is_main_thread else []
    handled_signals = [number for number in candidates if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in handled_signals:
            signal.signal(number, raise_exit)
        yield
    finally:
        for number in handled_signals:
            signal.signal(number, signal.SIG_DFL)
        if received_signals:
            signal.raise_signal(received_signals[0])
