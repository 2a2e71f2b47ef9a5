"""Detecting columns and titles that could identify a respondent. They become neither IDs nor attributes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import StrEnum

from ahpkit.io.cells.numbers import parse_number
from ahpkit.io.keywords import PERSON, compile_keyword_pattern, normalize_label

_SAMPLE_SIZE = 500
_MIN_CONCLUSIVE_COUNT = 5  # From this many values on, no header can keep a column whose values all differ.
_MIN_LARGE_COUNT = 20
_MIN_DISTINCT_SHARE = 0.8
_MAX_SERIAL_DIGITS = 6
_MAX_CATEGORY_LENGTH, _MAX_CATEGORY_WORDS = 100, 10

_CONTACT = compile_keyword_pattern(
    r"e ?mails?|mail|correo|courriel|ip|ipaddr\w*|phone|tele?(?:phone|fon[eo]?)?|mobile number|whatsapp|address|adresse?|"
    r"direccion|endereco|alamat|contact|post ?code|postal code|zip|lat|lng|lon|latitude?|longitude?|gps|geo ?point|"
    r"geolocation|coordinates?|user ?name|login|signature|device ?id|imei|date of birth|birth ?date|birthday|dob|"
    r"passport|uuid|submitted by|external (?:data )?reference|почта|телефон|адрес|邮箱|电话|地址|メール\w*|電話|住所|이메일|전화"
)
_NAME = compile_keyword_pattern(
    r"(?:first|last|full|sur|nick|fore|given|family|vor|nach)?names?|nombres?|apellidos?|(?:sobre|cog)?nome|"
    r"(?:pre)?nom|(?:voor|achter)?naam|nama|navn|namn|imie|nazwisko|isim|soyad\w*|initials|"
    r"имя|фамилия|фио|姓名|名字|氏名|名前|이름|성명|الاسم"
)
# "Team name" and "Name of team" name a group, but "Name and team" does not.
_RESPONDENT_NAME = re.compile(r"^(?:your |full )*name (?!of\b)|\band (?:your |full )*name\b")
_STAFF = re.compile(r"interviewer|enumerator|author|contact person|supervisor|manager|(?:\w+ed|filled in) by")
_FREE_TEXT = compile_keyword_pattern(
    r"comments?|remarks?|notes?|feedback|suggestions?|explain|explanation|why|reasons?|specify|describe|text|"
    r"anything else|additional information|informacion adicional|comentarios?|observac\w+|commentaires?|kommentare?|anmerkung\w*|bemerkung\w*|opmerking\w*|"
    r"комментари\w+|备注|意见|コメント"
)
# Headers of background questions. They count only where the values are too few to decide.
_LOCATION = compile_keyword_pattern(
    r"region|country|city|state|province|district|town|地区|城市|省份|国家|地域|지역"
)
_BACKGROUND = compile_keyword_pattern(
    r"group|team|sector|role|department|unit|type|category|profession|occupation|education|gender|sex|age|cohort|"
    r"faction|field|discipline|experience|household|level|female|male|woman|student|resident"
)
_INDIVIDUAL = compile_keyword_pattern(
    rf"{PERSON.pattern}|students?|residents?|pupil|patient|employee|lead(?:er)?|head|manager"
)
_ID_WORD = compile_keyword_pattern(r"id|no|nr|code|number(?! of)|matric\w*|学号|工号")
_AMOUNT = compile_keyword_pattern(r"income|salary|wages?|earnings|revenue|turnover|budget|population")
_CLOSED_RESPONSE = re.compile(
    r"yes|no|true|false|never|rarely|sometimes|often|always|daily|weekly|monthly|yearly", re.IGNORECASE
)
# A name beside a code, as in "P3 Ana Lopez", "Ana Lopez (3)" and "analopez92".
_NAME_WITH_CODE = re.compile(
    r"(?:[^\d ]*\d\S* )?([^\d ]+(?: [^\d ]+)+)(?: [^\d ]*\d\S*)?|([^\d ]{6,})\d{1,4}"
)
_NON_NAME = re.compile(r"yes|no|non|not|true|false|none|anonymous|group|team")
_ADDRESS = re.compile(
    r"[^\s@]@[^\s@]{1,80}\.\w|(?<![\d.])\d{1,3}(?:\.[\d*]{1,3}){3}(?![\d.])|(?:\b[\da-f]{1,4}:){4}|\b[\da-f]{1,4}::[\da-f]",
    re.IGNORECASE,
)
_PHONE = re.compile(r"\+\d[\d ().-]{7,18}|\(?\d{2,4}\)?[ -]\d{3,4}[ -]\d{3,4}|0\d{9,10}")
_COORDINATE = re.compile(r"\(?-?\d{1,3}[.,]\d{4,}(?:[ ,;]+-?\d+(?:[.,]\d+)?)*\)?")
_LONG_NUMBER = re.compile(r"[^\W\d]{0,4}(?:[ ()+./-]{0,2}\d){5,}[^\W\d]?")
_QUANTITY = re.compile(r"[\W\d]+(?:\w+\.?)?")  # Such as "34", "18-24" or "5 years".
_EAST_ASIAN_NAME = re.compile(r"[\u3400-\u9fff\uac00-\ud7a3]{2,4}")


class PersonalData(StrEnum):
    """A kind of personal data. The value describes it in a note."""

    CONTACT = "contact details"
    NAMES = "names"
    COORDINATES = "coordinates, or numbers as fine"
    FREE_TEXT = "free text"
    ID_NUMBERS = "identification or telephone numbers"
    UNIQUE_VALUES = "values that single out respondents"


def contains_address(text: str) -> bool:
    """Tell whether `text` contains an e-mail or IP address."""
    return ("." in text or ":" in text) and bool(_ADDRESS.search(text))


def is_personal_name(title: str) -> bool:
    """Tell whether the title of a sheet, a file or a column looks like a person's name or address."""
    return contains_address(title) or _is_full_name(title.replace("_", " "))


def are_given_names(ids: Sequence[str]) -> bool:
    """Tell whether most of several `ids` could be names of one word, which reading lets pass as IDs."""
    return len(ids) > 1 and _are_person_names("", ids[:_SAMPLE_SIZE])


def is_signature(title: str) -> bool:
    """Tell whether a title names the respondent, as in "Expert: Ana"."""
    label, colon, name = title.partition(":")
    is_name_label = any(pattern.fullmatch(normalize_label(label)) for pattern in (PERSON, _NAME, _STAFF))
    return contains_address(title) or bool(is_name_label and colon and name)


def is_background_header(header: str) -> bool:
    return bool(_BACKGROUND.search(normalize_label(header)) or _LOCATION.search(normalize_label(header)))


def is_free_text_header(header: str) -> bool:
    return bool(_FREE_TEXT.search(normalize_label(header)))


def classify_personal_data(header: str, values: Sequence[str], *, as_id: bool = False) -> PersonalData | None:
    """Return the kind of personal data in a column, or None. `values` has one text for each respondent.

    >>> print(classify_personal_data("Contact", ["a@example.org"]), classify_personal_data("Sector", ["Public"]))
    contact details None
    """
    label = normalize_label(header)
    head = values[:_SAMPLE_SIZE]
    sample = list(filter(None, head)) or list(filter(None, values))[:_SAMPLE_SIZE]
    counts = Counter(sample)
    is_repetitive = 2 * len(counts) <= len(sample)
    # The header of a closed question may mention e-mail or reasons, so keywords do not apply to it.
    is_closed_question = len(label.split()) > 4 and is_repetitive and 2 * len(sample) > len(head)
    all_text = "\n".join(values)
    has_addresses = contains_address(all_text if "@" in all_text else "\n".join(counts))
    has_closed_responses = bool(counts) and all(map(_CLOSED_RESPONSE.fullmatch, counts))
    has_contact_header = _CONTACT.search(label) and not (is_closed_question or has_closed_responses)
    if has_addresses or has_contact_header or any(map(_PHONE.fullmatch, counts)):
        return PersonalData.CONTACT
    names_individual = _RESPONDENT_NAME.search(label) or _INDIVIDUAL.search(label)
    if _NAME.search(label) and (names_individual or not is_background_header(header)):
        return PersonalData.NAMES
    if (as_id or PERSON.fullmatch(label) or _STAFF.fullmatch(label)) and _are_person_names(header, counts):
        return PersonalData.NAMES
    if _matches_majority(sample, _COORDINATE):
        return PersonalData.COORDINATES
    if (_FREE_TEXT.search(label) or label.rstrip().endswith(" other")) and not is_closed_question:
        return PersonalData.FREE_TEXT
    singletons = [value for value, count in counts.items() if count == 1 and parse_number(value) is None]
    if any(
        len(text) > _MAX_CATEGORY_LENGTH or len(text.split()) > _MAX_CATEGORY_WORDS for text in singletons
    ):
        return PersonalData.FREE_TEXT
    has_long_numbers = 2 * sum(map(_is_long_number, counts)) > len(counts)
    if has_long_numbers and not (_AMOUNT.search(label) or (as_id and _are_serial_numbers(counts))):
        return None if is_repetitive and not _is_person_id_label(label) else PersonalData.ID_NUMBERS
    if is_repetitive:
        return None
    if as_id:
        sentence_count = sum(len(value.split()) > 3 for value in singletons)
        return PersonalData.FREE_TEXT if 2 * sentence_count > len(counts) else None
    return _classify_distinct_values(header, counts)


def _classify_distinct_values(header: str, counts: Counter[str]) -> PersonalData | None:
    """Classify a column in which most values occur once. Background repeats, or is a quantity such as age."""
    label, value_count = normalize_label(header), counts.total()
    is_large = value_count >= _MIN_LARGE_COUNT and not _LOCATION.search(label)
    is_distinct = is_large or len(counts) >= _MIN_DISTINCT_SHARE * value_count
    if _matches_majority(list(counts), _QUANTITY):
        return PersonalData.ID_NUMBERS if is_distinct and _is_person_id_label(label) else None
    has_background_header = is_background_header(header)
    has_full_names = not _LOCATION.search(label) and 2 * sum(map(_is_full_name, counts)) >= len(counts)
    if has_full_names and (not has_background_header or (is_distinct and value_count > 2)):
        return PersonalData.NAMES
    if not is_distinct:
        return None
    if _INDIVIDUAL.fullmatch(label) and _are_person_names(header, counts):
        return PersonalData.NAMES
    if not has_background_header and 2 * sum(len(value.split()) > 3 for value in counts) >= len(counts):
        return PersonalData.FREE_TEXT
    has_names = not _LOCATION.search(label) and 2 * sum(map(_has_name_form, counts)) > len(counts)
    min_count = 3 if has_names or not has_background_header else _MIN_CONCLUSIVE_COUNT
    return PersonalData.UNIQUE_VALUES if value_count >= min_count else None


def _is_person_id_label(label: str) -> bool:
    """Tell whether numbers under `label` identify persons: "student" and "student id" do, "students" counts."""
    is_singular = _INDIVIDUAL.fullmatch(label) and not label.endswith("s")
    return bool(is_singular or (_ID_WORD.search(label) and _INDIVIDUAL.search(label)))


def _are_serial_numbers(texts: Collection[str]) -> bool:
    """Tell whether `texts` are short integers that fill at least half of their range."""
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) <= _MAX_SERIAL_DIGITS]
    return len(numbers) == len(texts) and max(numbers) - min(numbers) < 2 * len(numbers)


def _is_long_number(text: str) -> bool:
    """Tell whether `text` is a code of five or more digits, rather than a decimal or a round amount."""
    number = parse_number(text)
    if number is not None and number >= 1e9:  # A spreadsheet writes a telephone number as 4.477E+11.
        return True
    is_amount = text.endswith(("000", "500", "999")) or not (number is None or number.is_integer())
    return bool(_LONG_NUMBER.fullmatch(text)) and not is_amount


def _has_name_form(text: str) -> bool:
    """Tell whether `text` could be a full name, in any case or script."""
    parts = normalize_label(text).split()
    return bool(_EAST_ASIAN_NAME.fullmatch(text)) or (len(parts) > 1 and all(map(str.isalpha, parts)))


def _are_person_names(header: str, values: Collection[str]) -> bool:
    """Tell whether a column about persons holds names in any case or script, rather than codes or yes and no."""
    # A set, since the text that codes such as "sample1" and "sample2" share is no name.
    names = {match[1] or match[2] if (match := _NAME_WITH_CODE.fullmatch(text)) else text for text in values}
    parts = [normalize_label(name).split() for name in names]
    # The "respondent" column of the native long format holds deliberate IDs, which may be single words.
    min_word_count = 2 if header.strip() == "respondent" else 1
    name_count = sum(
        (min_word_count <= len(words) <= 5 or bool(_EAST_ASIAN_NAME.fullmatch("".join(words))))
        and all(map(str.isalpha, words))
        and (len(words[0]) > 2 or len(words[-1]) > 2 or not words[0].isascii())
        and not (PERSON.fullmatch(words[0]) or _NON_NAME.fullmatch(words[0]))
        for words in parts
    )
    return 2 * name_count > len(values)


def _matches_majority(values: Sequence[str], pattern: re.Pattern[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(value)) for value in values) > len(values)


def _is_full_name(text: str) -> bool:
    parts = re.sub(r"[.,'’-]", "", text).split()
    if not (2 <= len(parts) <= 5 and all(map(str.isalpha, parts))):
        return False
    is_capitalized = parts[0][0].isupper() and parts[-1][0].isupper()
    return is_capitalized and not PERSON.fullmatch(normalize_label(parts[0]))
