"""Parsing one cell: a missing value, a number, or a fraction that a spreadsheet converted to a date."""

import datetime
import re
import unicodedata

import numpy as np

from ahpkit._typing import Bools, Floats

MAX_MAGNITUDE = 1e100  # Beyond this or its reciprocal, products of judgments could overflow.

_MISSING_TOKENS = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "missing"}
    | {"#n/a", "#div/0!", "#nv", "#null!", "no answer", "not answered", "don't know", "skipped", "n. a."}
)
_ASCII_SIGNS = str.maketrans({"−": "-", "–": "-", "—": "-", "‐": "-", "⁄": "/", "∕": "/", "÷": "/", "٫": "."})
_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,3})?"
# Spreadsheets write a fraction as "0 1/3"; users also write "=1/3", "1:3", "1\3" and "3x".
_NUMBER = re.compile(
    rf"['=]? ?\(?([-+]?) ?(?:(\d+) (?=\d+/))?({_DECIMAL})(?: ?[/:\\] ?({_DECIMAL}))?\)? ?[x×]?"
)
_CLOCK_TIME = re.compile(r"0?([1-9]):0([1-9]):00(?: AM)?")  # A spreadsheet converts 1:3 to a time.
_THOUSANDS_GROUP = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MAX_NUMBER_LENGTH = 64
_MAX_MISSING_LENGTH = max(map(len, _MISSING_TOKENS))
_MAX_ROUNDING_ERROR = 0.0051  # Of a value rounded to two decimals.

_MONTH_PREFIXES = (
    "jan ene gen sty янв",
    "feb fev fév lut фев",
    "mar mär mrz mrt мар",
    "apr abr avr kwi апр",
    "may mai mei mag maj май мая",
    "jun juin giu cze июн",
    "jul juil lug lip июл",
    "aug ago aoû aou sie авг",
    "sep set wrz сен",
    "oct okt out ott paź окт",
    "nov lis ноя",
    "dec dez dic déc gru дек",
)
_TIME = r"(?:[ T]0?0:00(?::00)?)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}[-/.](\d\d?)[-/.](\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](?:\d\d|\d{{4}}){_TIME}")
_NAMED_MONTH = re.compile(
    r"(?:(\d\d?)[-./ ]{0,2})?([^\W\d]{3,9})\.?(?:[-./ ]{0,2}(\d\d?))?(?:[-./, ]{1,2}\d{2,4})?"
)
_EAST_ASIAN_DATE = re.compile(r"(?:\d{4}[年년] ?)?(\d\d?)[月월] ?(\d\d?)[日일]")
_DATE_SERIALS = range(36526, 55000)  # The years 2000 to 2050, as a spreadsheet's day numbers.


def is_missing(text: str) -> bool:
    return len(text) <= _MAX_MISSING_LENGTH and text.casefold() in _MISSING_TOKENS


def parse_number(text: str) -> float | None:
    """Parse a cell that holds one number and nothing else.

    >>> parse_number("1/4"), parse_number("0,25"), parse_number("¼"), parse_number("-3"), parse_number("Cost")
    (0.25, 0.25, 0.25, -3.0, None)
    """
    if len(text) > _MAX_NUMBER_LENGTH:
        return None
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    if not text.isascii():
        text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
        text = unicodedata.normalize("NFKC", text).translate(_ASCII_SIGNS)
    if clock := _CLOCK_TIME.fullmatch(text):
        return int(clock[1]) / int(clock[2])
    if not (match := _NUMBER.fullmatch(text)) or text.count("(") != text.count(")"):
        return None
    sign, integer_part, numerator, denominator = match.groups()
    # Accountants write -3 as (3), and forms use parentheses to mark a side.
    if "(" in text and not denominator:
        return None
    divisor = float(denominator.replace(",", ".")) if denominator else 1.0
    magnitude = float(integer_part or 0) + float(numerator.replace(",", ".")) / divisor if divisor else np.inf
    return -magnitude if sign == "-" else magnitude


def is_number(text: str) -> bool:
    return parse_number(text) is not None


def parse_number_or_nan(text: str) -> float:
    """Parse a cell for array arithmetic: text, and a magnitude whose products would overflow, give NaN."""
    number = parse_number(text)
    return (
        np.nan
        if number is None or abs(number) > MAX_MAGNITUDE or 0 < abs(number) < 1 / MAX_MAGNITUDE
        else number
    )


def is_text(text: str) -> bool:
    """Tell whether a cell is neither a number nor a missing value."""
    return not is_missing(text) and parse_number(text) is None


def may_group_thousands(text: str) -> bool:
    """Tell whether the comma in a number could be either a decimal comma or a thousands separator."""
    return bool(_THOUSANDS_GROUP.fullmatch(text))


def parse_date_parts(text: str) -> tuple[int, int] | None:
    """Return the two numbers of a date, month first unless `text` is all numeric.

    >>> parse_date_parts("3-Jan"), parse_date_parts("2024-03-01"), parse_date_parts("1/3")
    ((1, 3), (3, 1), None)
    """
    month = day = 0
    if match := _YEAR_FIRST.fullmatch(text) or _YEAR_LAST.fullmatch(text) or _EAST_ASIAN_DATE.fullmatch(text):
        month, day = int(match[1]), int(match[2])
    elif match := _NAMED_MONTH.fullmatch(text):
        is_month = [match[2].casefold().startswith(tuple(prefixes.split())) for prefixes in _MONTH_PREFIXES]
        if any(is_month):
            month, day = is_month.index(True) + 1, int(match[1] or match[3] or 0)
    elif len(text) == 5 and text.isdecimal() and int(text) in _DATE_SERIALS:
        date = datetime.date(1899, 12, 30) + datetime.timedelta(int(text))
        if 1 in (date.month, date.day) and date.month + date.day <= 10:
            month, day = date.month, date.day
    return (month, day) if month and day else None


def restore_exact_reciprocals(values: Floats) -> Floats:
    """Replace a grade's reciprocal that was rounded to two or more decimals by its exact value.

    >>> restore_exact_reciprocals(np.array([0.33, 0.13, 0.3, 0.16])).round(4).tolist()
    [0.3333, 0.125, 0.3, 0.16]
    """
    result = np.array(values, float)
    indices = np.flatnonzero((result > 0.1) & (result < 0.51))
    observed = result.take(indices)
    exact = 1 / np.clip(np.rint(1 / observed), 2, 9)
    is_close = np.abs(observed - exact) < _MAX_ROUNDING_ERROR
    indices, observed, exact = indices[is_close], observed[is_close], exact[is_close]
    error = np.abs(observed - exact)
    is_rounded = error < 1e-7
    for decimals in range(2, 7):
        is_rounded |= (error <= 0.5 * 10.0**-decimals + 1e-12) & (np.round(observed, decimals) == observed)
    result.put(indices[is_rounded], exact[is_rounded])
    return result


def is_on_scale(values: Floats) -> Bools:
    """Tell which values are 1 to 9 or a reciprocal of these, perhaps rounded."""
    with np.errstate(all="ignore"):
        exact = restore_exact_reciprocals(values)
        strength = np.maximum(exact, 1 / exact)
        return (values > 0) & (strength < 9.001) & (np.abs(strength - np.rint(strength)) < 1e-3)
