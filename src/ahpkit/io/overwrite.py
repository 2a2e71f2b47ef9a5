"""Which existing files a writer may replace.

A CSV file has no field for a signature, and its layout does not distinguish a raw survey from a converted one.
So the SHA-256 digest of each report and table is recorded in the user's state directory. Any edit changes
the digest, and a missing record only prevents the replacement.
"""

import filecmp
import hashlib
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
lazy from zipfile import BadZipFile, ZipFile

lazy from platformdirs import user_state_path

from ahpkit.errors import AhpError
from ahpkit.messages import Option
lazy from ahpkit.study.study import InputFile

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".xlsx"})
MODEL_SUFFIXES = frozenset({".yaml", ".yml"})

_MANUSCRIPT_SUFFIXES = frozenset({".docx", ".bib"})
_RECORDED_SUFFIXES = TABLE_SUFFIXES | _MANUSCRIPT_SUFFIXES
_DATA_SUFFIXES = _RECORDED_SUFFIXES | MODEL_SUFFIXES
_STDIN_DESCRIPTOR = 0
_RENAME_HINT = "Choose another name."


@dataclass(frozen=True)
class OverwritePolicy:
    """The overwrite rule for one call of a writer. `inputs` are never replaced.

    `overwrite` allows replacing a file that may hold the user's data. `is_template` marks the output as a
    blank questionnaire, which is not recorded and by default replaces no file.
    """

    inputs: Sequence[InputFile | Path] = ()
    overwrite: bool = False
    is_template: bool = False

    def check_target(self, target: Path, replacement: Path | None = None) -> None:
        """Raise AhpError unless the file `replacement` may replace `target`.

        Without `replacement`, apply the checks that are possible before the output is computed.
        """
        try:
            status = target.stat()
        except FileNotFoundError:
            return
        if not stat.S_ISREG(status.st_mode):
            raise AhpError(f"Cannot write {target}: it is not a regular file. {_RENAME_HINT}")
        if self._is_input(target, status):
            raise AhpError(f"{target} is an input file, and ahpkit never overwrites one. {_RENAME_HINT}")
        # os.access alone is always true for root.
        if not (status.st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            raise AhpError(f"{target} is read-only, so nothing was written. {_RENAME_HINT}")
        if not (self.overwrite or self._is_replaceable(target, replacement)):
            content = "your own writing" if target.suffix.lower() in _MANUSCRIPT_SUFFIXES else "answers"
            raise AhpError(
                t"{target} exists already and may hold {content}, so nothing was written. "
                t"Choose another name, or replace it with {Option('overwrite', True)}."
            )

    def record_output(self, target: Path) -> None:
        """Record the digest of a report or table, so that a later run may replace it."""
        if target.suffix.lower() in _RECORDED_SUFFIXES and not self.is_template:
            with suppress(OSError):
                record = _get_record_path(target)
                record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                record.touch()

    def _is_input(self, target: Path, status: os.stat_result) -> bool:
        files = [file for file in self.inputs if not isinstance(file, Path)]
        paths = [file if isinstance(file, Path) else file.resolved_path or file.path for file in self.inputs]
        stream_digests = {file.sha256 for file in files if file.resolved_path is None}
        # Standard input may be redirected from the target.
        locations: list[int | Path] = [_STDIN_DESCRIPTOR, *paths]
        for location in locations:
            with suppress(OSError):
                if os.path.samestat(status, os.stat(location)):  # noqa: PTH116
                    return True
        return bool(stream_digests) and _compute_digest(target) in stream_digests

    def _is_replaceable(self, target: Path, replacement: Path | None) -> bool:
        if self.is_template:
            return False
        if _DATA_SUFFIXES.isdisjoint({target.suffix.lower(), target.resolve().suffix.lower()}):
            return True
        if _get_record_path(target).exists():
            return True
        return filecmp.cmp(target, replacement, shallow=False) if replacement else _may_match_output(target)


def _compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _get_record_path(path: Path) -> Path:
    return user_state_path("ahpkit", appauthor=False) / "outputs" / _compute_digest(path)


def _may_match_output(target: Path) -> bool:
    """Return False if `target` lacks what every writer's output has: CRLF line ends or a fixed creation date."""
    if target.suffix.lower() in (".xlsx", ".docx"):
        with suppress(BadZipFile, KeyError), ZipFile(target) as archive:
            return b"2000-01-01T00:00:00Z" in archive.read("docProps/core.xml")
        return False
    with target.open("rb") as file:
        file.seek(max(0, target.stat().st_size - 2))
        return target.suffix.lower() not in TABLE_SUFFIXES or file.read() == b"\r\n"
