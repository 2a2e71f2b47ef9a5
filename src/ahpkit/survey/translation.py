"""The gettext catalogues of the text that respondents read.

A catalogue is compiled from its .po file on first use, in a few milliseconds, so a correction needs no build.
"""

import gettext
import io
import re
from functools import cache
from pathlib import Path
from typing import Any

lazy from babel import Locale
lazy from babel.messages.catalog import Catalog
lazy from babel.messages.mofile import write_mo
lazy from babel.messages.pofile import read_po

from ahpkit.errors import require_choice

CATALOG_DIRECTORY = Path(__file__).with_name("locale")
SOURCE_LANGUAGE = "en"
LANGUAGES = frozendict(
    en="English",
    es="Spanish",
    pt="Portuguese",
    fr="French",
    de="German",
    tr="Turkish",
    id="Indonesian",
    ru="Russian",
    zh="Chinese",
    ja="Japanese",
    ko="Korean",
    ar="Arabic",
    fa="Persian",
)
_PLURAL_SAMPLES = range(112)  # These counts cover each plural category of the languages above.


def gettext_noop(message: str) -> str:
    """Mark `message` for extraction. It is translated where it is displayed."""
    return message


@cache
def load_catalog(language: str) -> Catalog:
    with (CATALOG_DIRECTORY / f"{language}.po").open("rb") as file:
        return read_po(file)


@cache
def load_translations(language: str) -> gettext.NullTranslations:
    """Return the translations for a code in `LANGUAGES`. A missing or fuzzy entry falls back to English."""
    require_choice("language", language, LANGUAGES)
    if language == SOURCE_LANGUAGE:
        return gettext.NullTranslations()
    write_mo(compiled := io.BytesIO(), load_catalog(language))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


def get_text_direction(language: str) -> str:
    """Return "ltr" or "rtl"."""
    return "ltr" if language == SOURCE_LANGUAGE else Locale.parse(language).text_direction


def negotiate_language(accept_language: str) -> str:
    """Return the first of `LANGUAGES` in an Accept-Language header, or English.

    >>> negotiate_language("nl-BE,pt-BR;q=0.8,en;q=0.5")
    'pt'
    """
    preferred = re.findall(r"(?:^|,)\s*([a-z]+)", accept_language.lower())
    return next((language for language in preferred if language in LANGUAGES), SOURCE_LANGUAGE)


@cache
def build_page_catalog(language: str) -> dict[str, Any]:
    """Return the catalogue as JSON data. A plural message has a text for each `Intl.PluralRules` category."""
    messages: dict[str, str | dict[str, str]] = {}
    if language != SOURCE_LANGUAGE:
        translations, get_category = load_translations(language), Locale.parse(language).plural_form
        for message in load_catalog(language):
            if not isinstance(message.id, str):
                singular, plural = message.id
                messages[singular] = {
                    get_category(count): translations.ngettext(singular, plural, count)
                    for count in _PLURAL_SAMPLES
                }
            elif message.id and not message.context:
                messages[message.id] = translations.gettext(message.id)
    return {"language": language, "direction": get_text_direction(language), "messages": messages}
