"""Loading paths, patterns, streams and uploads into memory."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from ahpkit.errors import AhpError, find_nearest_name
from ahpkit.io.sources.dataframe import convert_to_pandas
from ahpkit.study.study import InputFile

MAX_FILE_BYTES = 2_000_000_000
STANDARD_INPUT = "standard input"

# Lock files of Excel and LibreOffice, and the metadata files of macOS and Windows.
_SYSTEM_FILE = re.compile(r"(?:~\$|\._|\.~lock\.).*|\.DS_Store|Thumbs\.db|desktop\.ini")


@dataclass(frozen=True, repr=False)
class InMemoryFile:
    """A file that is in memory. `path` is set if it was given as a path, `stream_path` if as an open file."""

    name: str
    data: bytes
    path: Path | None = None
    stream_path: Path | None = None

    def __repr__(self) -> str:
        return f"InMemoryFile({self.name!r}, {len(self.data):,} bytes)"

    def to_input_file(self) -> InputFile:
        path = self.path or Path("-" if self.name == STANDARD_INPUT else self.name)
        resolved_path = self.path.resolve() if self.path else self.stream_path
        return InputFile(path, hashlib.sha256(self.data).hexdigest(), resolved_path=resolved_path)


def resolve_model_path(directory: Path, name: str, label: str) -> Path:
    """Return the path of a file that a model refers to, or raise AhpError if it leads out of `directory`."""
    path = directory / name.strip().replace("\\", "/")
    if "\0" in name or "://" in name or not path.resolve().is_relative_to(directory.resolve()):
        raise AhpError(f"{label} is outside the model's directory. Move it there, or below it.")
    return path


def is_system_file(source: object) -> bool:
    """Tell whether `source` is a lock or metadata file, which a pattern such as ``*.xlsx`` also matches."""
    name = source.name if isinstance(source, InMemoryFile) else source
    return isinstance(name, str | PathLike) and bool(_SYSTEM_FILE.fullmatch(PurePath(name).name))


def load_source(source: Any) -> Any:
    """Return a DataFrame of any library as a pandas DataFrame, and any other source as an InMemoryFile."""
    is_file = isinstance(source, str | PathLike | InMemoryFile) or callable(getattr(source, "read", None))
    frame = None if is_file else convert_to_pandas(source)
    return load_file(source) if frame is None else frame


def flatten_sources(sources: Iterable[Any]) -> Iterator[Any]:
    """Yield each source, expanding lists, and patterns such as ``*.csv`` that no shell has expanded."""
    for source in sources:
        if isinstance(source, list | tuple | Iterator) and not hasattr(source, "read"):
            yield from flatten_sources(source)
        elif isinstance(source, str | PathLike) and "*" in Path(source).name and not Path(source).exists():
            pattern = Path(source)
            yield from sorted(pattern.parent.glob(pattern.name.replace("**", "*"))) or [pattern]
        else:
            yield source


def _find_stream_path(stream: object) -> Path | None:
    """Return the absolute path of the regular file that `stream` reads, so that no writer replaces it."""
    name = getattr(stream, "name", None)
    path = Path("/dev/stdin" if name == "<stdin>" else str(name))
    return path.resolve() if name and path.is_file() else None


def load_file(source: object) -> InMemoryFile:
    """Return the bytes of a path, of "-" (standard input), of an open file, or of an upload."""
    if isinstance(source, InMemoryFile):
        return source
    if hasattr(source, "read"):
        content = source.read()
        name = STANDARD_INPUT if source is sys.stdin else Path(str(getattr(source, "name", "input"))).name
        data = content.encode() if isinstance(content, str) else content
        return InMemoryFile(name, data, stream_path=_find_stream_path(source))
    if not isinstance(source, str | PathLike):
        raise AhpError(
            f"Cannot read a value of type {type(source).__name__}. Give a path, an open file or a DataFrame; "
            "for arrays, use ahpkit.priorities or ahpkit.aggregate."
        )
    if str(source) == "-":
        return replace(load_file(getattr(sys.stdin, "buffer", sys.stdin)), name=STANDARD_INPUT)
    path = Path(source).expanduser()
    try:
        if path.is_dir():
            raise AhpError(f"{path} is a directory. Name the files in it, such as {path / '*.csv'}.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise AhpError(f"{path} is larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB. Split it.")
        return InMemoryFile(path.name, path.read_bytes(), path)
    except AhpError:
        raise
    except FileNotFoundError:
        nearest = find_nearest_name(path.name, (other.name for other in path.parent.glob("*")))
        hint = f"Did you mean {path.parent / nearest}?" if nearest else "Check its name and directory."
        raise AhpError(f"There is no file {path}. {hint}") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise AhpError(f"Cannot read {path}: {reason}. Close it in other programs, or copy it.") from None
