"""The catalogues against the messages in the source, and the survey page against its catalogue."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.frontend import parse_mapping_cfg

import ahpkit
from ahpkit.io.cells.verbal_judgments import parse_strength
from ahpkit.io.mapping import MappingFile
from ahpkit.survey.translation import CATALOG_DIRECTORY, LANGUAGES, build_page_catalog, load_catalog
from ahpkit.survey.wording import COMPARATIVES, SAATY_GRADES, Wording

PACKAGE = Path(ahpkit.__file__).parent
TRANSLATED_LANGUAGES = [language for language in LANGUAGES if language != "en"]
# These are spelt as in English.
COGNATES = {("pt", "Item"), ("fr", "Question"), ("id", "No.")}


@pytest.fixture(scope="module")
def source_messages():
    with (CATALOG_DIRECTORY / "babel.cfg").open(encoding="utf-8") as file:
        methods, options = parse_mapping_cfg(file)
    entries = extract_from_dir(PACKAGE, methods, options, DEFAULT_KEYWORDS | {"gettext_noop": None})
    return {(context, message) for _, _, message, _, context in entries}


def find_placeholders(text):
    return sorted(re.findall(r"\{[^}]*\}?|\}", text))


def remove_placeholders(text):
    return re.sub(r"\{\w+\}", "", text)


def test_each_catalogue_is_listed():
    assert sorted(path.stem for path in CATALOG_DIRECTORY.glob("*.po")) == sorted(TRANSLATED_LANGUAGES)


@pytest.mark.parametrize("language", TRANSLATED_LANGUAGES)
def test_catalogue_translates_each_message_with_its_placeholders(language, source_messages):
    messages = [message for message in load_catalog(language) if message.id]
    assert {(message.context, message.id) for message in messages} == source_messages
    for message in messages:
        source = message.id[0] if message.pluralizable else message.id
        texts = message.string if message.pluralizable else [message.string]
        assert all(texts) and not message.fuzzy, source
        if re.search(r"\w", remove_placeholders(source)) and (language, source) not in COGNATES:
            assert source not in texts
        for index, text in enumerate(texts):
            spells_out_count = language == "ar" and message.pluralizable and index < 3  # Zero, one and two.
            assert find_placeholders(text) == find_placeholders(source) or spells_out_count, text


class RespondentTextParser(HTMLParser):
    """Collects the text outside the elements that have lang="en"."""

    def __init__(self):
        super().__init__()
        self.texts, self.english_tags = [], []

    def handle_starttag(self, tag, attributes):
        if ("lang", "en") in attributes or self.english_tags[-1:] == [tag]:
            self.english_tags.append(tag)

    def handle_endtag(self, tag):
        if self.english_tags[-1:] == [tag]:
            self.english_tags.pop()

    def handle_data(self, data):
        if not self.english_tags and len(data.strip()) > 1:  # A single letter is a keyboard shortcut.
            self.texts.append(data.strip())


def test_survey_page_has_no_text_outside_catalogue():
    template = (PACKAGE / "web/templates/survey.html").read_text(encoding="utf-8")
    parser = RespondentTextParser()
    parser.feed(re.sub(r'\{\{ _\("(.*?)"\) \}\}|\{[%#].*?[%#]\}', lambda match: match[1] or "", template))
    assert len(parser.texts) > 30
    assert set(parser.texts) <= set(build_page_catalog("es")["messages"])


@pytest.mark.parametrize("language", ["zh", "ar"])
def test_paper_form_has_no_english_text(language, tmp_path):
    model = ahpkit.Model.hierarchy("1", ["2", "3"], ["4", "5"])
    for design in ("all-pairs", "best-worst"):
        questionnaire = ahpkit.Questionnaire.of(model, design=design, wording=Wording(language))
        ahpkit.write_questionnaire(questionnaire, path := tmp_path / f"{design}.html")
        body = path.read_text(encoding="utf-8").partition("<body>")[2]
        assert re.findall("[A-Za-z]+", re.sub("<[^>]*>", "", body)) == []


def test_page_catalogue_has_form_for_each_plural_category():
    assert build_page_catalog("ru")["messages"]["There is {count} pair."] == {
        "one": "Всего {count} пара.",
        "few": "Всего {count} пары.",
        "many": "Всего {count} пар.",
    }
    assert len(build_page_catalog("ar")["messages"]["There is {count} pair."]) == 6


@pytest.mark.parametrize("language", TRANSLATED_LANGUAGES)
def test_reader_parses_each_grade_label_without_its_number(language):
    for comparative in COMPARATIVES:
        labels = [Wording(language).get_grade_label(grade, comparative) for grade in SAATY_GRADES]
        assert [parse_strength(label, MappingFile()) for label in labels] == list(SAATY_GRADES)
