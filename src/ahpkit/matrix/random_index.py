"""Random indexes: the mean consistency index of random matrices, by which CI is divided to give CR."""

from typing import Literal

from ahpkit.errors import require_choice

type RandomIndex = Literal[
    "saaty", "saaty-full", "wharton", "alonso-lamata", "donegan-dodd", "ahpsurvey", "r-ahp"
]

# Each table starts at three items.
# fmt: off
_SAATY_1980 = (0.58, 0.90, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49)
_TABLES: frozendict[str, tuple[float, ...]] = frozendict({
    "saaty": _SAATY_1980,
    "saaty-full": (*_SAATY_1980, 1.51, 1.48, 1.56, 1.57, 1.59),
    "wharton": (0.52, 0.89, 1.11, 1.25, 1.35, 1.40, 1.45, 1.49, 1.52, 1.54, 1.56, 1.58, 1.59),
    "alonso-lamata": (),
    "donegan-dodd": (
        0.4914, 0.8286, 1.0591, 1.1797, 1.2519, 1.3171, 1.3733, 1.4055, 1.4213,
        1.4497, 1.4643, 1.4822, 1.4969, 1.5078, 1.5153, 1.5262, 1.5313, 1.5371,
    ),
    "ahpsurvey": (
        0.5251686, 0.8836651, 1.1081014, 1.2492774, 1.3415514, 1.4048466, 1.4507197, 1.4857266,
        1.5141022, 1.5356638, 1.5545925, 1.5703498, 1.5839958, 1.5955704, 1.6053208, 1.6140648,
        1.6218900, 1.6288505, 1.6355145, 1.6410749, 1.6462439, 1.6509834, 1.6554325, 1.6592237,
        1.6631050, 1.6662368, 1.6696396, 1.6723214, 1.6751007, 1.6778474, 1.6801459, 1.6824754,
        1.6844494, 1.6865981, 1.6884438, 1.6901943, 1.6918461, 1.6935071, 1.6950605, 1.6965334,
        1.6979425, 1.6992006, 1.7004654, 1.7016392, 1.7027780, 1.7038778, 1.7050314, 1.7060381,
    ),
    "r-ahp": (
        0.5247, 0.8816, 1.1086, 1.2479, 1.3417, 1.4057, 1.4499, 1.4854, 1.5140, 1.5365, 1.5551, 1.5713, 1.5838,
    ),
})
# fmt: on
_LINEARLY_EXTRAPOLATED = ("alonso-lamata", "r-ahp")


def get_random_index(n: int, table: RandomIndex = "saaty") -> float:
    """Return the random index for `n` items. Simulated values continue a table past its end.

    >>> get_random_index(5)
    1.12
    """
    require_choice("random index", table, _TABLES)
    if n < 3:
        return 0.0
    if n - 3 < len(_TABLES[table]):
        return _TABLES[table][n - 3]
    if table in _LINEARLY_EXTRAPOLATED:
        return (1.7699 * n - 4.3513) / (n - 1)
    # Within 0.001 of the simulated means for 11 to 200 items; it tends to the mean grade minus 1.
    # tests/matrix/test_consistency.py repeats the simulation.
    return round(1.75465 - 2.34897 / n - 3.27463 / n**2, 4)


def is_random_index_simulated(n: int, table: RandomIndex) -> bool:
    """Return whether `table` ends before `n` items, so that a simulated value is used."""
    return n - 3 >= len(_TABLES[table]) and table not in _LINEARLY_EXTRAPOLATED


def describe_random_index(n: int, table: RandomIndex = "saaty") -> str:
    """Describe which random index applies to `n` items.

    >>> describe_random_index(5)
    'random index 1.12 (saaty)'
    """
    if n < 3:
        return "fewer than three items cannot be inconsistent"
    source = f"simulated, past the end of the {table} table" if is_random_index_simulated(n, table) else table
    return f"random index {get_random_index(n, table):.4g} ({source})"
