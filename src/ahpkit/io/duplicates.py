"""Finding the files and sheets whose respondents are also in other inputs, and would count twice.

Different respondents can give the same judgments, so equal judgments mark a copy only where a coincidence
is improbable, or where IDs, names or checksums confirm it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ahpkit.io.combine import match_comparisons
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.keywords import normalize_label
from ahpkit.io.sources.grid import Grid
from ahpkit.messages import Message
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Comparison, Study

# The probability that two respondents give the same judgment, and that below which a match is no coincidence.
_MATCH_PROBABILITY = 0.2
_SIGNIFICANCE = 1e-5
_ALL_COMPARISONS = -1


class Origin(NamedTuple):
    """A file and one of its sheets. `sheet` is "" for the whole file."""

    file: str
    sheet: str = ""

    def contains(self, other: Origin | Grid) -> bool:
        """Tell whether `other` is this origin, or one of its sheets."""
        return self.file == other.file and self.sheet in ("", other.sheet)

    def __str__(self) -> str:
        return f"{self.file}, sheet {self.sheet!r}" if self.sheet else self.file


class Checksum(NamedTuple):
    sha256: str
    is_workbook: bool


class _FingerprintRecord(NamedTuple):
    """One respondent's judgments in the comparison `scope`, or in all.

    Attributes
    ----------
    fingerprint : a hash of the judgments that ignores their order and orientation
    run_count : the number of runs of equal judgments, so that straight-lining counts as one judgment
    """

    origin: Origin
    respondent: str
    scope: int
    fingerprint: int
    run_count: int

    @property
    def local_id(self) -> str:
        """The ID without the file name that reading puts before it."""
        return self.respondent.rpartition(": ")[2]


class _FingerprintIndex:
    """The records that an input is tested against."""

    def __init__(self) -> None:
        self.counts: Counter[int] = Counter()
        self.id_counts: Counter[tuple[str, int]] = Counter()
        self.scope_sizes: Counter[int] = Counter()
        self.singleton_counts: Counter[int] = Counter()

    def update(self, records: Sequence[_FingerprintRecord], step: int) -> None:
        """Add `records` (`step` 1) or remove them (`step` -1)."""
        for record in records:
            count = self.counts[record.fingerprint] = self.counts[record.fingerprint] + step
            self.singleton_counts[record.scope] += (count == 1) - (count - step == 1)
            self.id_counts[record.local_id, record.fingerprint] += step
            self.scope_sizes[record.scope] += step

    def is_significant(self, records: Sequence[_FingerprintRecord]) -> bool:
        """Tell whether more of `records` match than coincidence explains, with their IDs or without."""
        same_id_probabilities = [_MATCH_PROBABILITY**record.run_count for record in records]
        any_id_probabilities = []
        for record, probability in zip(records, same_id_probabilities, strict=True):
            size = self.scope_sizes[record.scope]
            coverage = 1 - self.singleton_counts[record.scope] / size if size else 0  # Good-Turing estimate.
            any_id_probabilities.append(min(1, max(coverage, size * probability)))
        if _is_improbable(self.count_id_matches(records), same_id_probabilities):
            return True
        match_count = (Counter(record.fingerprint for record in records) & self.counts).total()
        return _is_improbable(match_count, any_id_probabilities)

    def count_id_matches(self, records: Sequence[_FingerprintRecord]) -> int:
        """Return how many of `records` are indexed with the same ID and judgments."""
        return sum(self.id_counts[record.local_id, record.fingerprint] > 0 for record in records)


def _is_improbable(match_count: int, probabilities: Sequence[float]) -> bool:
    """Tell whether the Chernoff bound on `match_count` or more matches is below the significance level."""
    count, expected = len(probabilities), max(sum(probabilities), 1e-300)
    if match_count <= expected:
        return False
    divergence = match_count * math.log(match_count / expected)
    if miss_count := count - match_count:
        divergence += miss_count * math.log(miss_count / (count - expected))
    return divergence > -math.log(_SIGNIFICANCE)


def find_duplicates(
    studies: Sequence[Study],
    origins: Sequence[Sequence[Origin]],
    checksums: Mapping[str, Checksum],
    *,
    pool: bool,
) -> list[Origin]:
    """Return the files and sheets to skip, because all their respondents are in the remaining ones.

    Parameters
    ----------
    origins : for each study, where each respondent was read from
    checksums : by file name
    pool : whether the user said that inputs with the same pairs hold different respondents; only
        copies that cannot be coincidences are then skipped

    Raises
    ------
    ReadingQuestion
        If an input may repeat respondents of the others, but is no certain copy.
    """
    possible_copies: list[Origin] = []
    for records in _build_records(studies, origins):
        inputs = defaultdict(list)
        by_fingerprint = defaultdict(list)
        for record in records:
            by_fingerprint[record.fingerprint].append(record)
            for origin in dict.fromkeys([Origin(record.origin.file), record.origin]):
                inputs[origin].append(record)
        contents = {origin: Counter(record.fingerprint for record in inputs[origin]) for origin in inputs}
        index = _FingerprintIndex()
        index.update(records, 1)
        duplicates: set[Origin] = set()
        # Test the largest first, so that a converted file is skipped rather than its sources; on a tie, the last.
        for origin in sorted(inputs, key=lambda origin: (len(inputs[origin]), not origin.sheet))[::-1]:
            if Origin(origin.file) in duplicates:
                continue
            subset = inputs[origin]
            index.update(subset, -1)
            matches = [
                record
                for record in by_fingerprint[subset[0].fingerprint]
                if not origin.contains(record.origin)
                and duplicates.isdisjoint([record.origin, Origin(record.origin.file)])
            ]
            status = _classify_input(origin, subset, matches, index, contents, checksums)
            if status == "copy" and (not pool or index.is_significant(subset)):
                duplicates.add(origin)
                continue
            index.update(subset, 1)
            if status == "possible_copy":
                possible_copies.append(origin)
        if duplicates:
            return sorted(duplicates)
    if possible_copies and not pool:
        problem = Message(
            "possible_duplicate",
            t"{str(possible_copies[0])} repeats judgments of another file or sheet exactly, so respondents may count "
            t"twice. If they are the same respondents, leave out the copy, or delete the repeated rows.",
        )
        raise ReadingQuestion(problem, "pool", [Choice(True, "they are different respondents")])
    return []


def _classify_input(
    origin: Origin,
    records: Sequence[_FingerprintRecord],
    matches: Sequence[_FingerprintRecord],
    index: _FingerprintIndex,
    contents: Mapping[Origin, Counter[int]],
    checksums: Mapping[str, Checksum],
) -> Literal["copy", "possible_copy", "distinct"]:
    """Test one input's `records` against `index`, which holds all others. `matches` equal its first record."""
    content, is_significant = contents[origin], index.is_significant(records)
    if any(index.counts[fingerprint] < count for fingerprint, count in content.items()):
        return "possible_copy" if is_significant else "distinct"
    others = {match.origin for match in matches} | {Origin(match.origin.file) for match in matches}
    other_checksums = {
        checksums[other.file] for other in others if other.file != origin.file and other.file in checksums
    }
    has_same_ids = _has_ids(records) and index.count_id_matches(records) == len(records)
    has_same_bytes = checksums.get(origin.file) in other_checksums
    # Two workbooks have the same bytes only if one is a copy. Two small text files may by coincidence.
    if has_same_bytes and checksums[origin.file].is_workbook:
        return "copy"
    if len({record.respondent for record in records}) == 1:
        # An ID such as r1 recurs in unrelated surveys, but not one that was taken from this input's name.
        is_converted = has_same_ids and records[0].respondent in (origin.sheet, PurePath(origin.file).stem)
        is_renamed = any(_is_named_as_copy(origin, match.origin) for match in matches)
        if is_converted or (is_significant and (is_renamed or has_same_ids or has_same_bytes)):
            return "copy"
        return "possible_copy" if is_significant or is_renamed or has_same_bytes else "distinct"
    if _has_ids(records) and _has_ids(matches):
        if has_same_ids:
            return "copy"
        return "possible_copy" if is_significant else "distinct"
    is_equal = len(content) > 1 and content in (index.counts, *(contents[other] for other in others))
    return "copy" if is_significant or is_equal else "distinct"


def _has_ids(records: Sequence[_FingerprintRecord]) -> bool:
    """Tell whether the respondents have IDs other than serial numbers, which unrelated inputs share."""
    return not all(record.local_id.isdecimal() for record in records)


def _is_named_as_copy(first: Origin, second: Origin) -> bool:
    """Tell whether one name has all the words of the other, as "r1 - Copy" and "Sheet1 (2)" do."""
    is_same_file = first.file == second.file
    names = (origin.sheet if is_same_file else PurePath(origin.file).stem for origin in (first, second))
    words, other_words = (Counter(normalize_label(name).split()) for name in names)
    return bool(words and other_words) and (words <= other_words or other_words <= words)


def _build_records(
    studies: Sequence[Study], origins: Sequence[Sequence[Origin]]
) -> Iterator[list[_FingerprintRecord]]:
    """Yield a record for each respondent and then, as inputs may split comparisons, for each comparison."""
    rng = np.random.default_rng(0)
    groups = match_comparisons(studies)
    records = []
    for scope, group in enumerate(groups):
        keys = sorted({normalize_name(item) for _, comparison in group for item in comparison.items})
        multipliers = rng.integers(1 << 64, size=len(keys) ** 2, dtype=np.uint64)
        for study_index, comparison in group:
            indices = comparison.respondent_indices.tolist()
            hashes = zip(*_hash_judgments(comparison, keys, multipliers), strict=True)
            for index, (fingerprint, run_count) in zip(indices, hashes, strict=True):
                origin, respondent = origins[study_index][index], studies[study_index].respondents[index]
                records.append(_FingerprintRecord(origin, respondent, scope, fingerprint, run_count))
    if len(groups) > 1:
        totals: dict[tuple[Origin, str], tuple[int, int]] = defaultdict(lambda: (0, 0))
        for origin, respondent, _, fingerprint, run_count in records:
            fingerprint_sum, run_count_sum = totals[origin, respondent]
            totals[origin, respondent] = fingerprint_sum + fingerprint, run_count_sum + run_count
        yield [_FingerprintRecord(*key, _ALL_COMPARISONS, *total) for key, total in totals.items()]
    yield records


def _hash_judgments(
    comparison: Comparison, keys: Sequence[str], multipliers: NDArray[Any]
) -> tuple[list[int], list[int]]:
    """Return each respondent's fingerprint and run count. `multipliers` has a random integer for each pair."""
    panel, item_count = comparison.panel, len(keys)
    if not panel.respondent_count:
        return [], []
    item_index = np.array([keys.index(normalize_name(item)) for item in comparison.items])
    first, second = item_index[panel.row_index], item_index[panel.column_index]
    pair = np.minimum(first, second) * item_count + np.maximum(first, second)
    # Repeated pairs are averaged, as some layouts have only one cell for each pair.
    cell_index = panel.respondent_index.astype(np.int64) * item_count**2 + pair
    cells, inverse = np.unique(cell_index, return_inverse=True)
    log_values = np.log(panel.value) * np.sign(second - first)
    if panel.bounds is not None:  # The width of a fuzzy judgment distinguishes it too.
        log_values += np.log(panel.bounds[:, 0, 1] / panel.bounds[:, 0, 0]) * np.pi
    log_ratios = np.bincount(inverse, log_values) / np.bincount(inverse)
    codes = (2 * np.rint(1000 * log_ratios).astype(np.int64) + 1).view(np.uint64)
    starts = np.searchsorted(cells, np.arange(panel.respondent_count) * item_count**2)
    starts_run = np.concatenate([[True], codes[1:] != codes[:-1]])
    starts_run[starts] = True
    fingerprints = np.add.reduceat(codes * multipliers[cells % item_count**2], starts)
    return fingerprints.tolist(), np.add.reduceat(starts_run, starts, dtype=int).tolist()
