"""Recognizing the BOCR formula of a SuperDecisions model by its shape. The formula is never evaluated."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ahpkit.study.subnetworks import BocrFormulaName

# In a shape, w0 is the weight of merit 0, and a0 its scores.
_ADDITIVE_TERM = re.compile(r"([+-])w(\d+)\*(?:a\2(?!\d)|\((1?-)a\2\))")
_QUOTIENT = re.compile(r"(\((?:a\d+\*)*a\d+\)|(?:a\d+\*)*a\d+)/(\((?:a\d+\*)*a\d+\)|a\d+)")


class SdmodFormula(NamedTuple):
    name: BocrFormulaName
    negative_merits: tuple[str, ...]


def _reduce_to_shape(expression: str, merits: Sequence[str]) -> str:
    for index, merit in enumerate(merits):
        for function, symbol in (("SmartAlt", "a"), ("NormalNet", "w"), ("NormalRat", "w")):
            for prefix in ("$", ""):
                expression = expression.replace(f"{prefix}{function}({merit})", f"{symbol}{index}")
    return "".join(expression.split())


def recognize_formula(expression: str, merits: Sequence[str]) -> SdmodFormula | None:
    """Return the formula if `expression` is one of the three, with each of `merits` once; otherwise None.

    >>> recognize_formula("$SmartAlt(Gain) / $SmartAlt(Loss)", ["Gain", "Loss"])
    SdmodFormula(name='multiplicative', negative_merits=('Loss',))
    """
    shape = _reduce_to_shape(expression, merits)
    name: BocrFormulaName = "multiplicative"
    if quotient := _QUOTIENT.fullmatch(shape):
        indices, negative_indices = re.findall(r"\d+", shape), re.findall(r"\d+", quotient[2])
    else:
        shape = shape if shape.startswith("-") else f"+{shape}"
        terms = _ADDITIVE_TERM.findall(shape)
        negations = {sign + negation for sign, _, negation in terms} - {"+"}
        if _ADDITIVE_TERM.sub("", shape) or not (negations <= {"-", "+-"} or negations == {"+1-"}):
            return None
        name = "probabilistic" if negations == {"+1-"} else "additive"
        indices = [index for _, index, _ in terms]
        negative_indices = [index for sign, index, negation in terms if sign + negation != "+"]
    if sorted(indices) != sorted(map(str, range(len(merits)))):
        return None
    return SdmodFormula(name, tuple(merits[int(index)] for index in negative_indices))
