"""What survey platforms add to an export: metadata columns, and rows of test responses."""

import re
from enum import StrEnum

import numpy as np

from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import normalize_label
from ahpkit.io.sources.grid import GridColumn
from ahpkit.io.table import InputTable


class Platform(StrEnum):
    """A survey platform. The value is its name."""

    QUALTRICS = "Qualtrics"
    GOOGLE_FORMS = "Google Forms"
    MICROSOFT_FORMS = "Microsoft Forms"
    LIMESURVEY = "LimeSurvey"
    KOBO = "KoBo"
    SOSCI = "SoSci Survey"


# Each platform, the headers that identify it, and a pattern for its other metadata headers.
_SIGNATURES = (
    (
        Platform.QUALTRICS,
        ("start date", "end date", "response id"),
        "status|response type|response set|progress|duration in seconds|finished|recorded date|distribution channel|"
        r"user language|location accuracy|sc\d+|score|q recaptcha score|.* (?:first|last) click|.* page submit|"
        ".* click count|.*display order.*",
    ),
    (Platform.MICROSOFT_FORMS, ("start time", "completion time"), "last modified time|total points|language"),
    (
        Platform.LIMESURVEY,
        ("submitdate", "lastpage"),
        r"startlanguage|seed|token|startdate|datestamp|refurl|interviewtime|group time\w*",
    ),
    (
        Platform.LIMESURVEY,
        ("date submitted", "last page"),
        "start language|seed|token|access code|date started|date last action|referrer url|total time|group time.*",
    ),
    (
        Platform.KOBO,
        ("uuid", "submission time"),
        "start|end|today|index|validation status|status|submitted by|version|tags|meta .*",
    ),
    (
        Platform.SOSCI,
        ("case", "questnnr"),
        r"serial|ref|mode|started|time ?\d+|time sum|time rsi|mailsent|lastdata|finished|q viewer|lastpage|maxpage|"
        "missing|missrel|deg time|status",
    ),
)
_GOOGLE_TIMESTAMP_HEADER = re.compile(
    "timestamp|marca temporal|marca de tiempo|carimbo de data hora|horodateur|zeitstempel|tijdstempel|"
    "informazioni cronologiche|cap waktu|zaman damgası|отметка времени|时间戳记|タイムスタンプ|타임스탬프"
)
_SAMPLE_TOKENS = 20
_TIMESTAMP = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T]\d\d?[:.]\d\d.*")
_TEST_LABELS = {"survey preview", "survey test", "spam", "preview", "test", "offline survey preview"}
_TEST_STATUS_CODES = {"1", "2", "8", "9", "12", "17"}


def detect_platform(table: InputTable) -> tuple[Platform | None, set[int]]:
    """Return the platform that exported `table`, if it is recognised, and the metadata columns."""
    headers = zip(table.header, table.upper_header, strict=True)
    labels = [set(map(normalize_label, texts)) for texts in headers]
    parts = [table.split_header(column) for column in range(table.width)]
    if all(code for code, _ in parts):  # LimeSurvey can export each header as its code and its text.
        labels = [label | set(part) for label, part in zip(labels, parts, strict=True)]
    all_labels = set().union(*labels)
    timestamp_columns = {column for column in range(table.width) if _holds_timestamps(table[column])}
    for platform, signature, other_headers in _SIGNATURES:
        if all_labels.issuperset(signature):
            pattern = re.compile("|".join((*signature, other_headers)))
            matches = {column for column, texts in enumerate(labels) if any(map(pattern.fullmatch, texts))}
            return platform, timestamp_columns | matches
    if _GOOGLE_TIMESTAMP_HEADER.fullmatch(table.labels[0]):
        return Platform.GOOGLE_FORMS, timestamp_columns | {0}
    return None, timestamp_columns


def _holds_timestamps(column: GridColumn) -> bool:
    tokens = [token for token in column.tokens[:_SAMPLE_TOKENS] if token]
    return bool(tokens) and all(map(_TIMESTAMP.fullmatch, tokens))


def drop_test_responses(table: InputTable, context: ReadContext) -> InputTable:
    """Drop the rows that Qualtrics marks as a preview, a test or spam, unless all rows are marked."""
    is_test = np.zeros(table.body.height, bool)
    for column, texts in enumerate(zip(table.header, table.upper_header, strict=True)):
        labels = set(map(normalize_label, texts))
        if labels & {"status", "response type", "distribution channel"}:
            markers = _TEST_LABELS if "distribution channel" in labels else _TEST_LABELS | _TEST_STATUS_CODES
            is_marker = np.array([token.casefold() in markers for token in table[column].tokens], bool)
            is_test |= is_marker[table[column].codes]
    if len(is_test) and is_test.all():
        text = "Every response is marked as a preview or a test."
        context.add_note("only_test_responses", text, table.body.format_location())
        return table
    text = "Skipped: marked as a preview, a test or spam"
    return table.drop_rows(is_test, "test_responses_skipped", text, context)
