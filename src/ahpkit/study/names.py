"""The key by which names are matched everywhere: items, comparisons, columns, sheets and respondents."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from itertools import islice

from ahpkit.errors import AhpError, find_nearest_name
from ahpkit.formatting import format_list
from ahpkit.labels import normalize_case_and_spacing

_MAX_SUGGESTION_CANDIDATES = 2000
_MAX_DISPLAYED_NAMES = 8


@lru_cache(maxsize=1 << 12)
def normalize_name(name: str, *, for_lookup: bool = False) -> str:
    """Return the key of `name`, which ignores case, spacing and Unicode form.

    The default key merges the spellings in a file. It also ignores a final full stop, but keeps underscores and
    the case of a one-letter code, because "C_1" and "C1", or "a" and "A", can be different items. The key
    `for_lookup` matches a name to declared names, which may end in a full stop, and treats "_" as a space.

    >>> [normalize_name(name) for name in ("Running  Cost.", "C_1", "A")], normalize_name("C_1.", for_lookup=True)
    (['runningcost', 'c_1', 'A'], 'c1.')
    """
    name = name.replace("_", "") if for_lookup else name.rstrip(".") or name
    if len(name) == 1 and not for_lookup:
        return name
    return normalize_case_and_spacing(unicodedata.normalize("NFKC", name)).replace(" ", "")


def normalize_name_set(names: Iterable[str]) -> frozenset[str]:
    """Return a key that is equal for two lists of the same names, in any order and spelling."""
    return frozenset(normalize_name(name, for_lookup=True) for name in names)


def require_distinct_names(names: Iterable[str], preprocess: Callable[[str], str] = str) -> None:
    """Raise AhpError if two spellings in `names` have the same key after `preprocess`."""
    names_by_key: dict[str, str] = {}
    for name in names:
        first_name = names_by_key.setdefault(normalize_name(preprocess(name)), name)
        if first_name != name:
            raise AhpError(
                f"{first_name!r} and {name!r} differ only in case or spacing, or by a final full stop, "
                "so they would be read as one name. Rename one of them."
            )


class NameIndex:
    """A lookup of valid names. An exact spelling takes precedence, so names that share a key stay distinct."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)

    @cached_property
    def _names_by_key(self) -> dict[str, str | None]:
        names_by_key: dict[str, str | None] = {}
        for name in self._names:
            key = normalize_name(name, for_lookup=True)
            names_by_key[key] = None if key in names_by_key else name
        return names_by_key

    def find(self, name: str) -> str | None:
        """Return the valid name that `name` matches, or None if it matches none or several."""
        return name if name in self._names else self._names_by_key.get(normalize_name(name, for_lookup=True))

    def suggest_name(self, name: str) -> str:
        """Return a sentence that suggests the valid name nearest to `name`, or lists the valid names."""
        if nearest := find_nearest_name(name, islice(self._names, _MAX_SUGGESTION_CANDIDATES)):
            return f"Did you mean {nearest!r}?"
        if not self._names:
            return "There is none to choose from."
        return f"Choose from: {format_list(self._names, _MAX_DISPLAYED_NAMES, quote=True)}."
