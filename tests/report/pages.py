"""Parsing an HTML report for assertions."""

from collections import Counter
from html.parser import HTMLParser

_CAPTURED_TAGS = ("td", "th", "h2")


class ParsedPage(HTMLParser):
    """A page's text, tag counts, attribute names, section headings, figure kinds, and tables by name."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.headings, self.figures, self.tables = "", Counter(), [], [], {}
        self.attributes, self._rows, self._capture_list = set(), None, None
        self.feed(html)

    def handle_starttag(self, tag, attribute_pairs):
        attributes = dict(attribute_pairs)
        self.tags[tag] += 1
        self.attributes |= attributes.keys()
        if tag == "figure":
            self.figures.append(attributes["data-kind"])
        elif tag == "table":
            self._rows = self.tables.setdefault(attributes.get("data-name"), [])
        elif tag == "tr":
            self._rows.append([])
        elif tag in _CAPTURED_TAGS:
            self._capture_list = self.headings if tag == "h2" else self._rows[-1]
            self._capture_list.append("")

    def handle_endtag(self, tag):
        if tag in _CAPTURED_TAGS:
            self._capture_list = None

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self.text += data
        if self._capture_list is not None:
            self._capture_list[-1] += data

    def get_column(self, table_name, heading):
        """Return a column of a table, keyed by the table's first column."""
        headings, *rows = self.tables[table_name]
        return {row[0]: row[headings.index(heading)] for row in rows}
