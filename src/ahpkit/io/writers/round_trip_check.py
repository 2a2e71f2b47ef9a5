"""Reading a sample of a table back before it is written, to report whatever the reader would change."""

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ahpkit._typing import Bools
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list, terminate_sentence
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.native_format import predict_read_text
from ahpkit.io.reader import read
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.io.writers.table_writers import OutputSheet, write_csv
from ahpkit.io.writers.tables import list_attribute_headers
from ahpkit.messages import Message, Option, join_messages
from ahpkit.progress import show_progress
from ahpkit.study.study import Study

_MAX_SAMPLE_RESPONDENTS, _MAX_SAMPLE_CELLS = 200, 20_000
_MAX_QUOTED_NOTES = 3
_LOG_RATIO_DECIMALS = 6


def compute_respondent_mask(study: Study) -> Bools:
    """Return True for each respondent who has at least one judgment."""
    mask = np.zeros(len(study.respondents), bool)
    for comparison in study.comparisons:
        mask[comparison.respondent_indices] = True
    return mask


def sample_study(study: Study) -> Study:
    """Select the first and the last respondents who have judgments, and at least one of each comparison."""
    candidates = np.flatnonzero(compute_respondent_mask(study))
    cells_per_respondent = sum(len(comparison.items) ** 2 for comparison in study.comparisons)
    half_size = max(1, min(_MAX_SAMPLE_RESPONDENTS, _MAX_SAMPLE_CELLS // cells_per_respondent) // 2)
    required = [comparison.respondent_indices[0] for comparison in study.comparisons]
    selected = np.unique([*candidates[:half_size], *candidates[-half_size:], *required])
    comparisons = []
    for comparison in study.comparisons:
        rows = np.flatnonzero(np.isin(comparison.respondent_indices, selected))
        indices = np.searchsorted(selected, comparison.respondent_indices[rows])
        comparisons.append(replace(comparison, panel=comparison.panel.take(rows), respondent_indices=indices))
    return Study(
        tuple(comparisons),
        [study.respondents[index] for index in selected],
        {name: [values[index] for index in selected] for name, values in study.attributes.items()},
        None if study.respondent_weights is None else study.respondent_weights[selected],
    )


def check_round_trip(study: Study, sheet: OutputSheet) -> tuple[bool, list[Message]]:
    """Read back the `sheet` of a small `study`. Return whether its judgments are unchanged, and notes."""
    write_csv(sheet, file := io.BytesIO())
    try:
        with show_progress("Checking that it reads back"):
            reread = read(InMemoryFile("table.csv", file.getvalue()), encoding="utf-8")
    except AhpError as error:
        reason = error.problem if isinstance(error, ReadingQuestion) else error.message
        text = t"The file is complete, but ahpkit will not read it unaided. It would say: {reason}"
        return False, [Message("round_trip_unreadable", text)]
    if note := _compare_judgments(study, reread):
        return False, [note]
    return True, list(_compare_respondents(study, reread))


def _compare_judgments(study: Study, reread: Study) -> Message | None:
    if changed := Counter(_iter_canonical_judgments(study)) - Counter(_iter_canonical_judgments(reread)):
        _, comparison, a, b, _ = next(iter(changed))
        notes = reread.source.notes[:_MAX_QUOTED_NOTES] if reread.source else ()
        reason = join_messages(map(terminate_sentence, notes))
        return Message(
            "round_trip_judgment_changed",
            t"The file is complete, but ahpkit will read {a!r} against {b!r} in {comparison!r} differently. "
            t"{reason or 'Give items names that differ by more than case or spacing.'}",
        )
    if reread.judgment_count > study.judgment_count:
        text = t"ahpkit will read an attribute in this file as judgments. Rename the attribute."
        return Message("round_trip_attribute_misread", text)
    return None


def _compare_respondents(study: Study, reread: Study) -> Iterator[Message]:
    if list(reread.respondents) != list(map(predict_read_text, study.respondents)):
        yield Message(
            "round_trip_ids_replaced",
            t"The IDs look personal, so reading this file will number the respondents. "
            t"{Option('id_column', 'respondent')} keeps them.",
        )
    attributes = zip(list_attribute_headers(study), study.attributes.values(), strict=True)
    headers = [header for header, values in attributes if any(values)]
    omitted = [header for header in headers if predict_read_text(header) not in reread.attributes]
    if names := format_list(omitted, quote=True):
        text = t"Reading this file will leave out {names} unless {Option('keep_columns')} names each."
        yield Message("round_trip_attributes_omitted", text)


def _iter_canonical_judgments(study: Study) -> Iterator[tuple[int, str, str, str, float]]:
    """Yield (respondent index, comparison, a, b, rounded log ratio), oriented so that a sorts before b."""
    for comparison in study.comparisons:
        panel, name = comparison.panel, predict_read_text(comparison.name)
        items = [predict_read_text(item) for item in comparison.items]
        respondents = comparison.respondent_indices[panel.respondent_index]
        log_ratios = np.log(panel.value).round(_LOG_RATIO_DECIMALS)
        columns = (respondents, panel.row_index, panel.column_index, log_ratios)
        for respondent, i, j, log_ratio in zip(*(column.tolist() for column in columns), strict=True):
            a, b = items[i], items[j]
            yield (respondent, name, a, b, log_ratio) if a < b else (respondent, name, b, a, -log_ratio)
