"""Matplotlib text in any script: font fallback, and the wrapping that constrained layout does not do."""

import textwrap
from functools import cache, lru_cache
from typing import Any, NamedTuple

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from ahpkit.formatting import RIGHT_TO_LEFT_RUN, to_single_line
from ahpkit.report.charts.spec import TEXT_COLOR

_LINE_SPACING = 1.25
_MAX_LINES = 6
_LITERAL_TEXT = frozendict(parse_math=False, usetex=False)
_MIN_MEAN_GLYPH_WIDTH, _MAX_GLYPH_WIDTH = 0.5, 1.2  # In ems.
_BUNDLED_FAMILY = "DejaVu Sans"
_PREFERRED = ("Noto Sans", "Malgun", "Microsoft YaHei", "Yu Gothic", "Apple SD", "PingFang", "Hiragino Sans")


def find_font_families(text: str) -> list[str]:
    """Return Matplotlib's bundled family, then the installed ones that the rest of `text` needs."""
    families = (_find_font_family(character) for character in text if not character.isascii())
    return list(dict.fromkeys([_BUNDLED_FAMILY, *families]))


@lru_cache(maxsize=8192)
def _find_font_family(character: str) -> str:
    families = (_BUNDLED_FAMILY, *_list_installed_families())
    return next((family for family in families if _has_glyph(family, character)), _BUNDLED_FAMILY)


@cache
def _list_installed_families() -> list[str]:
    families = {
        font.name
        for font in fontManager.ttflist
        # Matplotlib's Last Resort font has a placeholder glyph for every character.
        if font.style == "normal" and font.weight in (400, "normal") and "Last Resort" not in font.name
    }
    return sorted(families, key=lambda family: (not family.startswith(_PREFERRED), "Mono" in family, family))


def _has_glyph(family: str, character: str) -> bool:
    try:
        return bool(get_font(findfont(FontProperties(family=[family]))).get_char_index(ord(character)))
    except OSError, RuntimeError:  # The font file is corrupt, or has only bitmap glyphs.
        return False


class TextStyle(NamedTuple):
    """A font size, color and weight. Lengths are in points."""

    size: float
    color: str = TEXT_COLOR
    weight: str = "normal"

    def get_properties(self, text: str) -> dict[str, Any]:
        """Return the properties of a Matplotlib `Text` that shows `text` without parsing it as TeX."""
        # The generic family is for an SVG viewer that has none of the others.
        families = [*find_font_families(text), "sans-serif"]
        font = FontProperties(family=families, size=self.size, weight=self.weight)
        return {"font": font, "color": self.color, "linespacing": _LINE_SPACING, **_LITERAL_TEXT}

    def get_height(self, text: str) -> float:
        return len(text.splitlines()) * self.size * _LINE_SPACING

    def get_width(self, text: str) -> float:
        """Return the width of the widest line of `text`."""
        return max((_measure_line(self, line) for line in text.splitlines()), default=0.0)

    def wrap(self, text: str, max_width: float) -> str:
        """Wrap `text` to `max_width`, and truncate it after `_MAX_LINES` lines."""
        text = to_single_line(text).strip()
        if len(text) * self.size * _MAX_GLYPH_WIDTH <= max_width:
            return text
        # textwrap counts characters, so wide glyphs (capitals, CJK) need another pass with shorter lines.
        line_length = int(max_width / (self.size * _MIN_MEAN_GLYPH_WIDTH))
        while True:
            lines = textwrap.wrap(text, line_length, max_lines=_MAX_LINES, placeholder="…")
            if (width := self.get_width("\n".join(lines))) <= max_width or line_length == 1:
                return "\n".join(lines)
            line_length = max(1, int(min(line_length, max(map(len, lines))) * max_width / width))

    def wrap_sentence(self, text: str, max_width: float) -> str:
        """Wrap English text, with left-to-right marks so that right-to-left names do not reorder it."""
        return self.wrap(RIGHT_TO_LEFT_RUN.sub("\u200e\\g<0>\u200e", text), max_width)


@lru_cache(maxsize=4096)
def _measure_line(style: TextStyle, line: str) -> float:
    return text_to_path.get_text_width_height_descent(line, style.get_properties(line)["font"], False)[0]
