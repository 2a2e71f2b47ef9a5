"""The options for reading judgments, shared by `ahpkit.read`, the command line and the web app."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

from ahpkit.errors import AhpError, require_choice

# The value of `id_column` that selects the names of sheets and files as IDs.
SHEET_OR_FILE = "sheet-or-file"

_NAMED_CODES = ("ratios", "proportions", "slider", "zero-equal")
_CODE_RANGE = re.compile(r"(\d{1,2})-(\d{1,2})")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read the files.

    Parameters
    ----------
    negative
        For signed numbers, the item that a negative one favours.
    codes
        What numbers mean: ratios, proportions (the first item's share, out of 1 or 100), or positions given by
        the codes at the first and the second item's end (1-9, 17-1). For signed numbers with a 0: slider or
        zero-equal.
    mapping
        A YAML file that says which column is which pair, and what each code or phrase means.
    encoding
        The encoding of text files, such as cp1251. By default it is detected.
    sheet
        Read only this sheet of a workbook.
    matrix
        Read only the matrix with this address (B4, Sheet1!B4) or title.
    pool
        Whether to read matrices with the same items as respondents, or each as its own comparison.
    triangle
        Which of two mirror cells counts where they disagree: the upper, the lower, or their geometric mean.
    shared_items
        What items that are compared under several criteria are: alternatives, or each criterion's own classes.
    id_column
        The column of the respondents' IDs: its header or its letter, or sheet-or-file for those names.
    weight_column
        The column that says how much each respondent counts.
    keep_columns
        A column to keep as an attribute although it looks personal. Repeat it for more.
    attributes
        A separate table of the respondents' background answers, which is joined by ID.
    """

    negative: Literal["first", "second"] | None = None
    codes: str | None = None
    mapping: Any = None  # A path, an open file, an InMemoryFile or the equivalent dict.
    encoding: str | None = None
    sheet: str | None = None
    matrix: str | None = None
    pool: bool | None = None
    triangle: Literal["upper", "lower", "mean"] | None = None
    shared_items: Literal["alternatives", "classes"] | None = None
    id_column: str | None = None
    weight_column: str | None = None
    keep_columns: Sequence[str] = ()
    attributes: Any = None  # A path, an open file, an InMemoryFile or a DataFrame.

    def __post_init__(self) -> None:
        if self.negative is not None:
            require_choice("side for negative numbers", self.negative, ("first", "second"))
        if self.triangle is not None:
            require_choice("triangle", self.triangle, ("upper", "lower", "mean"))
        if self.shared_items is not None:
            require_choice("meaning of shared items", self.shared_items, ("alternatives", "classes"))
        if self.codes is not None and self.codes not in _NAMED_CODES:
            first, second = parse_code_range(self.codes) or (0, 0)
            if first == second or (first - second) % 2:
                raise AhpError(
                    f"Unknown codes {self.codes!r}. Give {', '.join(_NAMED_CODES)}, or the codes at the first and "
                    "the second item's end of a scale that has a middle, such as 1-9 or 17-1."
                )
        columns = self.keep_columns
        object.__setattr__(self, "keep_columns", (columns,) if isinstance(columns, str) else tuple(columns))

    @property
    def uses_titles_as_ids(self) -> bool:
        """Whether the names of sheets and files are the IDs, even if they look personal."""
        return self.id_column == SHEET_OR_FILE

    @property
    def id_column_name(self) -> str | None:
        """The header or letter of the ID column, if `id_column` names a column."""
        return None if self.uses_titles_as_ids else self.id_column

    def to_keywords(self) -> dict[str, Any]:
        """Return the options that are set, as `Source.options` records them."""
        mapping_path = "mapping.yaml" if self.mapping else None
        if isinstance(self.mapping, str | PathLike):
            mapping_path = str(self.mapping)
        attributes_path = None if self.attributes is None else "attributes.csv"
        if isinstance(self.attributes, str | PathLike):
            attributes_path = str(self.attributes)
        keywords = {
            "negative": self.negative,
            "codes": self.codes,
            "mapping": mapping_path,
            "encoding": self.encoding,
            "sheet": self.sheet,
            "matrix": self.matrix,
            "pool": self.pool,
            "triangle": self.triangle,
            "shared_items": self.shared_items,
            "id_column": self.id_column,
            "weight_column": self.weight_column,
            "keep_columns": self.keep_columns or None,
            "attributes": attributes_path,
        }
        return {name: value for name, value in keywords.items() if value is not None}


def parse_code_range(codes: object) -> tuple[int, int] | None:
    """Return the codes at the first and the second item's end of a position scale such as "17-1"."""
    match = _CODE_RANGE.fullmatch(str(codes))
    return (int(match[1]), int(match[2])) if match else None
