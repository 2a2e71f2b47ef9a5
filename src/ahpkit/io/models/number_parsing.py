"""Parsing formatted weights and measurements: 12.5, 1/3, 40%, $1,250.50 or 1.250,50 €."""

import re
from collections.abc import Sequence

from ahpkit.errors import AhpError
from ahpkit.io.cells.numbers import parse_number

_CURRENCY = re.compile(r"[$€£¥₹₩₽]")
_GROUPED_BY_DECIMAL_MARK = frozendict(
    (mark, re.compile(rf"[-−]?[1-9]\d{{0,2}}(?:[{group_mark}' ]\d{{3}})+(?:[{mark}]\d+)?"))
    for mark, group_mark in (".,", ",.")
)
_AMBIGUOUS = re.compile(r"[-−]?[1-9]\d{0,2}([.,])\d{3}")


def _strip_unit(text: str) -> str:
    return " ".join(_CURRENCY.sub("", text).split()).removesuffix("%").strip()


def detect_decimal_mark(texts: Sequence[str], default: str | None = ".") -> str | None:
    """Return the decimal mark of `texts`: `default` if they have none, and None if it is ambiguous.

    >>> [detect_decimal_mark(texts) for texts in (["1,200", "80.5"], ["1.200", "80,5"], ["1,200", "800"])]
    ['.', ',', None]
    """
    numbers = list(map(_strip_unit, texts))
    non_zero = (text for text in texts if (number := _strip_unit(text)) and parse_number(number) != 0)
    if len({"%" in text for text in non_zero}) > 1:
        raise AhpError(
            "some of the numbers have a % sign and some do not. Put it on all of them, or on none."
        )
    if len(currencies := sorted(set(_CURRENCY.findall("".join(texts))))) > 1:
        raise AhpError(f"the numbers mix {' and '.join(currencies)}. Give them all in one unit.")
    decimal_marks, ambiguous_marks = set(), set()
    for number in numbers:
        if match := _AMBIGUOUS.fullmatch(number):
            ambiguous_marks.add(match[1])
        elif marks := re.findall("[.,]", number):
            # A repeated mark groups thousands, so the other one is the decimal mark.
            decimal_marks.add(marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], ""))
    if decimal_marks:
        return decimal_marks.pop() if len(decimal_marks) == 1 else None
    # Beside 800 or 80, 1.200 is as likely to be twelve hundred.
    has_large_integer = any(re.fullmatch(r"[-−]?\d\d+", number) for number in numbers)
    return None if "," in ambiguous_marks or (ambiguous_marks and has_large_integer) else default


def disambiguate_decimal(number: str) -> str:
    """Append a zero if the decimal point of `number` could be read as a thousands separator.

    >>> disambiguate_decimal("1.125"), disambiguate_decimal("0.125")
    ('1.1250', '0.125')
    """
    return number + "0" if _AMBIGUOUS.fullmatch(number) else number


def parse_quantity(text: str, decimal_mark: str | None) -> float:
    """Parse one number. Without a `decimal_mark`, an ambiguous number is an error."""
    number = _strip_unit(text)
    if decimal_mark is None and _AMBIGUOUS.fullmatch(number):
        integer, decimal = re.sub("[.,]", "", number), disambiguate_decimal(number.replace(",", "."))
        raise AhpError(f"{text!r} could be {integer} or {decimal}. Write one of these.")
    for mark in decimal_mark or ".,":
        if _GROUPED_BY_DECIMAL_MARK[mark].fullmatch(number):
            number = re.sub(rf"[^-−\d{mark}]", "", number)
            break
    if (value := parse_number(number)) is None:
        raise AhpError(f"found {text!r} where a number belongs. Write it as 1200, 0.25 or 1/4, with no unit.")
    return value / 100 if "%" in text else value
