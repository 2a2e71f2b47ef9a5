"""The arguments and options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ahpkit.io.options import ReadOptions

OUTPUT_GROUP = Parameter(group="Output")
_OVERWRITE_HELP = (
    "Replace an existing file that may hold answers. An input or a read-only file is never replaced."
)

type InputPaths = Annotated[list[str], Parameter(name="FILE", allow_leading_hyphen=False)]
type JsonFlag = Annotated[bool, Parameter(help="Print everything as JSON, and nothing else.")]
type OverwriteFlag = Annotated[bool, Parameter(help=_OVERWRITE_HELP)]


@Parameter(name="*", group="Reading", negative_bool="no-")
@dataclass(frozen=True, kw_only=True)
class ReadArguments(ReadOptions):
    """`ReadOptions`, with `mapping` and `attributes` restricted to paths."""

    mapping: Path | None = None
    attributes: Path | None = None
