"""A report's references as BibTeX."""

import unicodedata
from collections.abc import Iterable, Mapping

from ahpkit.citations import Citation, parse_reference
from ahpkit.formatting import sanitize_names
from ahpkit.report.renderers.latex import escape_latex
from ahpkit.version import VERSION

_MAX_KEY_LENGTH = 60
_SOFTWARE_FIELDS = frozendict(
    author="{The ahpkit authors}",
    title="{ahpkit}: Priorities from pairwise comparisons",
    note=f"Version {VERSION}",
)


def render_bibtex(citations: Iterable[Citation]) -> str:
    """Return an entry for each citation, with a key such as ``saaty1980``, and one for ahpkit."""
    citations = list(citations)
    labels = (citation.label.replace(" and ", "").lower() for citation in citations)
    ascii_labels = (
        unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode() for label in labels
    )
    keys = sanitize_names(ascii_labels, length=_MAX_KEY_LENGTH, joiner="")
    entries = [_format_citation(key, citation) for key, citation in zip(keys, citations, strict=True)]
    return "\n".join([*entries, _format_entry("misc", "ahpkit", _SOFTWARE_FIELDS)])


def _format_citation(key: str, citation: Citation) -> str:
    if (reference := parse_reference(citation.reference)) is None:
        return _format_entry("misc", key, {"note": escape_latex(citation.reference)})
    fields = {
        "author": " and ".join(map(escape_latex, reference.authors)),
        "title": f"{{{escape_latex(reference.title)}}}",  # The inner braces keep the capitals of "AHP".
        "year": reference.year,
        "journal" if reference.volume else "publisher": escape_latex(reference.source),
        "volume": reference.volume,
        "number": escape_latex(reference.issue),
        "pages": escape_latex(reference.pages),
    }
    return _format_entry("article" if reference.volume else "book", key, fields)


def _format_entry(entry_type: str, key: str, fields: Mapping[str, str]) -> str:
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{entry_type}{{{key},\n{lines}}}\n"
