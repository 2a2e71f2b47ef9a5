"""Detecting the format of a model file, and dispatching to its reader."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ahpkit.errors import AhpError
from ahpkit.io.atomic import StrPath
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.models.study_builder import LineError, ModelFile
from ahpkit.io.sources.csv import decode_text
from ahpkit.io.sources.loading import InMemoryFile, load_file
from ahpkit.progress import show_progress
from ahpkit.study.study import Study
lazy from ahpkit.io.models.ahp_os import get_stored_item_order, is_project_text, read_ahp_os
lazy from ahpkit.io.models.pyahp import read_pyahp
lazy from ahpkit.io.models.r_ahp import read_r_ahp
lazy from ahpkit.io.models.superdecisions import read_superdecisions
lazy from ahpkit.io.models.supermatrix import read_supermatrix
lazy from ahpkit.io.models.yaml_reader import read_yaml

_MAX_SNIFFED_BYTES = 1 << 16
_MAX_FILE_BYTES = 50_000_000
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf")
_BYTE_ORDER_MARK_BYTES = b"\xef\xbb\xbf\xff\xfe"
_AHP_OS_STATEMENT = rb"\s*[^:;\t\n]+:[^:;,]+,[^:;]+;"


class ModelFormat(NamedTuple):
    """A reader, with the regular expression and the file suffixes that select it."""

    read: Callable[[ModelFile], Study]
    signature: bytes
    suffixes: tuple[str, ...] = ()


# Every input file is tested against this table. The lambdas defer each reader's import until it is called.
_FORMATS = frozendict(
    superdecisions=ModelFormat(
        lambda file: read_superdecisions(file), rb"\A\s*set top_net |^set SAVED_WITH_VERSION ", (".sdmod",)
    ),
    ahp_os=ModelFormat(
        lambda file: read_ahp_os(file), rb'\A\s*\{\s*"(?:pj|pwc|alt)"\s*:|"project_hText"\s*:'
    ),
    pyahp=ModelFormat(lambda file: read_pyahp(file), rb'\A\s*\{(?s:.*?)"preferenceMatrices"\s*:'),
    r_ahp=ModelFormat(
        lambda file: read_r_ahp(file), rb"\A(?=(?s:.*?)^Version *: *\d)(?s:.*?)^Goal *:", (".ahp",)
    ),
    supermatrix=ModelFormat(
        lambda file: read_supermatrix(file), rb"\A\t\t[^\t\n].*\n+\t\t.+\n+[^\t\n]+\t[^\t\n]+\t\d[.,]\d{4}"
    ),
    yaml=ModelFormat(
        lambda file: read_yaml(file),
        rb'\A(?=(?s:.*)goal)(?=(?s:.*?)(?:^|[{,] *)"?format"? *:)(?=(?s:.*?)(?:^|[{,] *)"?goal"? *:)',
        (".yaml", ".yml"),
    ),
)


def _detect_format(name: str, data: bytes) -> ModelFormat | None:
    suffix = Path(name).suffix.lower()
    if data.startswith(_WORKBOOK_SIGNATURES):
        return None
    # All signatures are ASCII, so removing the byte order mark and UTF-16's zero bytes replaces decoding.
    head = data[:_MAX_SNIFFED_BYTES].lstrip(_BYTE_ORDER_MARK_BYTES).replace(b"\0", b"").replace(b"\r", b"\n")
    for model_format in _FORMATS.values():
        if re.search(model_format.signature, head, re.MULTILINE):
            return model_format
    for model_format in _FORMATS.values():
        if suffix in model_format.suffixes:
            return model_format
    is_table = suffix in (".csv", ".tsv") or head.count(b";") > head.count(b":") + 1
    return _FORMATS["ahp_os"] if not is_table and re.match(_AHP_OS_STATEMENT, head) else None


def is_model_file(name: str, data: bytes) -> bool:
    """Tell whether a file holds a model, rather than a table of judgments."""
    return _detect_format(name, data) is not None


def find_ahp_os_item_order(name: str, data: bytes, encoding: str | None) -> dict[str, list[str]]:
    """Return each parent's children in the order of AHP-OS's exported matrices; {} unless this is a hierarchy text."""
    if _detect_format(name, data) is not _FORMATS["ahp_os"]:
        return {}
    text = decode_text(name, data, encoding)
    return {} if is_project_text(text) else get_stored_item_order(text)


def read_model_file(
    name: str,
    data: bytes,
    *,
    directory: Path | None = None,
    encoding: str | None = None,
    companions: Sequence[InMemoryFile] = (),
    triangle: str | None = None,
) -> Study:
    """Return the model and judgments in `data`, which is read as YAML if no other format is detected.

    Without `directory`, as for an upload, the model can refer only to a table among `companions`.
    """
    if len(data) > _MAX_FILE_BYTES:
        raise AhpError(f"{name} is larger than {_MAX_FILE_BYTES / 1e6:g} MB, the limit for a model file.")
    text = decode_text(name, data, encoding).replace("\r\n", "\n").replace("\r", "\n")
    model_format = _detect_format(name, data) or _FORMATS["yaml"]
    try:
        with show_progress("Reading the model"):
            return model_format.read(ModelFile(name, text, directory, encoding, companions, triangle))
    except ReadingQuestion:
        raise
    except AhpError as error:
        location = f"{name}, line {error.line}" if isinstance(error, LineError) else name
        raise AhpError(t"{location}: {error.message}") from None


def load_model(
    path: StrPath | InMemoryFile,
    *,
    encoding: str | None = None,
    companions: Sequence[InMemoryFile] = (),
    triangle: str | None = None,
) -> Study:
    """Read a model file. The result's `model` is the structure, and its comparisons are the judgments.

    `triangle` is as in `read`, and applies to pyAHP's matrices.

    Examples
    --------
    >>> import io
    >>> load_model(io.StringIO("{format: 1, goal: Trip, criteria: [Cost, Time]}")).model.leaves
    ('Cost', 'Time')
    """
    file = load_file(path)
    directory = file.path.parent if file.path else None
    study = read_model_file(
        file.name, file.data, directory=directory, encoding=encoding, companions=companions, triangle=triangle
    )
    assert study.source is not None
    return replace(study, source=replace(study.source, files=(file.to_input_file(), *study.source.files)))
