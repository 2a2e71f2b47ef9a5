"""Bracketed lists of numbers in delimited text, such as (2,3,4). Each is one cell, even without quotation marks."""

import re

_NUMBER = r" *\d[\d./]* *"
_NUMBER_LIST = re.compile(rf"(?:1/)?[(\[]{_NUMBER}(?:[,;]{_NUMBER}){{1,6}}[)\]]")


def mask_number_lists(text: str) -> str:
    """Replace each list by one number, so that its commas do not count as separators."""
    return _NUMBER_LIST.sub("1", text)


def quote_number_lists(text: str, separator: str) -> str:
    """Quote each unquoted cell that is a list.

    >>> quote_number_lists('A,(2,3,4),"B,(1,2),C"', ",")
    'A,"(2,3,4)","B,(1,2),C"'
    """
    cell_character = rf"[^{re.escape(separator)}\r\n]"
    pattern = rf'(?<!{cell_character}) *(?:(?:"[^"]*")+|({_NUMBER_LIST.pattern}) *(?!{cell_character}))'
    return re.sub(pattern, lambda match: f'"{match[1]}"' if match[1] else match[0], text)
