"""Judgments that take one cell each: ratios, signed numbers, positions on a scale, or phrases."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.errors import AhpError
from ahpkit.io.cells import proportions
from ahpkit.io.cells.judgment_cells import CellRange, Responses, quote_cell
from ahpkit.io.cells.numbers import is_on_scale, may_group_thousands, restore_exact_reciprocals
from ahpkit.io.cells.verbal_judgments import Phrase, find_numbers, parse_phrase, suggest_strength
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.mapping import MAX_TEMPLATE_ENTRIES, UNFILLED, normalize_response
from ahpkit.io.options import parse_code_range
from ahpkit.io.privacy import contains_address
from ahpkit.matrix.scales import MAX_RATIO, format_ratio
from ahpkit.messages import Message, Option

MISSING_CODES = (-999, -99, -98, -88, -77, -66, 99, 999)
_SIGNED_CODES_WITH_ZERO = ("slider", "zero-equal")
_POSITION_SCALE_SPANS = (4, 6, 8, 16)
_MAX_UNPARSED_PHRASES = 100 * MAX_TEMPLATE_ENTRIES
_MAX_DISPLAYED_GRADES = 9
_MIN_NOTED_ROUNDING_ERROR = 1e-5
_NUMBER_WITH_LABEL = re.compile(r"[-−]?[\d./]+[ .):=–-]+\(?[^\W\d][^{]*$")
_RATIO_REMEDY = "Put a positive ratio such as 3 or 1/3 there, or leave the cell empty."


class ResponseFormat(StrEnum):
    """How cells encode judgments. The value describes it in `Source.layout`."""

    MAPPED = "answers explained by the mapping"
    PHRASES = "phrases"
    RATIOS = "ratios"
    SIGNED = "signed numbers"
    POSITIONS = "position codes"
    PROPORTIONS = "proportions"
    POINTS = "points out of 100"


class ParsedRatios(NamedTuple):
    """The ratios of each cell range, first item over second, and the formats that they were parsed from."""

    values: list[Floats]
    formats: list[ResponseFormat]

    @property
    def description(self) -> str:
        return " and ".join(self.formats)

    @property
    def is_literal(self) -> bool:
        """Whether all cells held the ratios themselves, so that only a header gives their direction."""
        return self.formats == [ResponseFormat.RATIOS]


def format_judgment(first: str, second: str, ratio: float) -> str:
    """Return a judgment as a sentence whose subject is the preferred item.

    >>> format_judgment("Cost", "Time", 1 / 3)
    'Time is 3 times as important as Cost'
    """
    if ratio == 1:
        return f"{first} and {second} are equally important"
    winner, loser = (first, second) if ratio > 1 else (second, first)
    return f"{winner} is {format_ratio(max(ratio, 1 / ratio))} times as important as {loser}"


def read_ratios(
    ranges: Sequence[CellRange], context: ReadContext, *, is_survey: bool = False
) -> ParsedRatios:
    """Parse `ranges`. `is_survey` marks a table with a column for each pair, where integers are often codes."""
    responses, codes = Responses(ranges, context), context.options.codes
    has_percentages = codes in (None, "proportions") and proportions.parse_percentages(responses)
    ratios = np.full(len(responses.tokens), np.nan)
    formats = []
    if mapped := context.mapping.answers:
        ratios[:] = [mapped.get(normalize_response(token), np.nan) for token in responses.tokens]
        ratios[responses.is_missing] = np.nan
        responses.numbers[~np.isnan(ratios)] = np.nan
        if not np.isnan(ratios).all():
            formats.append(ResponseFormat.MAPPED)
    _recover_dates(responses)
    if (is_phrase := responses.is_text & np.isnan(ratios)).any():
        ratios[is_phrase] = _parse_phrases(responses, is_phrase)
        if not formats and not np.isnan(ratios[is_phrase]).all():
            formats.append(ResponseFormat.PHRASES)
    if (is_number := ~np.isnan(responses.numbers)).any():
        if has_percentages and codes is None:
            raise _build_proportions_question(responses, may_be_ratios=False)
        values, number_format = _convert_numbers(responses, is_survey)
        np.copyto(ratios, values, where=is_number)
        formats.append(number_format)
    responses.reject((ratios > MAX_RATIO) | (ratios < 1 / MAX_RATIO), _RATIO_REMEDY)
    return ParsedRatios(responses.expand_to_rows(ratios), formats or [ResponseFormat.RATIOS])


def _recover_dates(responses: Responses) -> None:
    """Read 3 January as 1/3, if other cells hold integers (so 3 was not typed as 3/1) and all dates agree."""
    if not (dates := responses.find_dates()):
        return
    is_date = np.zeros(len(responses.tokens), bool)
    is_date[list(dates)] = True
    others = responses.numbers[~is_date]
    has_integers = ((others > 1) & (others == np.rint(others))).any()
    have_same_order = any(all(parts[side] == 1 for parts in dates.values()) for side in (0, 1))
    for index, (month, day) in dates.items():
        if month != day and not (has_integers and have_same_order and month + day <= 1 + 9):
            raise AhpError(
                f"{responses.locate_token(index)}: found the date {quote_cell(responses.tokens[index])}, which a "
                f"spreadsheet makes of {month}/{day} or of {day}/{month}. Enter the one that you meant as a "
                f"formula, such as ={min(month, day)}/{max(month, day)}."
            )
        responses.numbers[index] = min(month, day) / max(month, day)
    text = "Dates were read as the fractions that a spreadsheet had made them from"
    responses.add_note(is_date, "dates_read_as_fractions", text)


def _parse_phrases(responses: Responses, mask: Bools) -> list[float]:
    """Return the ratio of each phrase. A labelled number, "3 (moderate)", goes to `responses.numbers` instead."""
    mapping = responses.context.mapping
    ratios: list[float] = []
    phrases: dict[int, Phrase] = {}
    unparsed: list[int] = []
    for index in np.flatnonzero(mask).tolist():
        phrase = parse_phrase(responses.tokens[index], *responses.get_pair(index), mapping)
        ratio = mapping.answers.get(normalize_response(phrase.pattern), np.nan)
        if np.isnan(ratio):
            phrases[index] = phrase
            is_labelled = phrase.strength is not None and _NUMBER_WITH_LABEL.match(phrase.pattern)
            if phrase.side is not None and phrase.strength is not None:
                ratio = phrase.strength**phrase.side
            elif is_labelled and len(numbers := find_numbers(phrase.pattern)) == 1:
                responses.numbers[index] = numbers[0]
            else:
                unparsed.append(index)
                if len(unparsed) > _MAX_UNPARSED_PHRASES:
                    break
        ratios.append(ratio)
    if unparsed:
        raise _build_phrase_question(responses, unparsed, phrases)
    grades = {
        phrase.unnamed_text: phrase.strength
        for phrase in phrases.values()
        if phrase.side and not find_numbers(phrase.unnamed_text)
    }
    if grades:
        entries = [f"{quote_cell(text)} as {grade:g}" for text, grade in grades.items()]
        listing = "; ".join(entries[:_MAX_DISPLAYED_GRADES])
        responses.context.add_note("words_read_as_grades", t"Words were read as grades: {listing}.")
    return ratios


def _build_phrase_question(responses: Responses, unparsed: list[int], phrases: dict[int, Phrase]) -> AhpError:
    cell = responses.describe_token(unparsed[0])
    if len(unparsed) == len(phrases) and np.count_nonzero(~np.isnan(responses.numbers)) > len(unparsed):
        return AhpError(
            t"{cell}. {_RATIO_REMEDY} If it is a code, explain it in a mapping file ({Option('mapping')})."
        )
    strengths: dict[str, str] = {}
    ratios: dict[str, str] = {}
    for phrase in (phrases[index] for index in [*unparsed, *phrases]):
        if len(strengths) + len(ratios) >= MAX_TEMPLATE_ENTRIES:
            break
        if (phrase.side == 0 and phrase.strength == 1) or contains_address(phrase.pattern):
            continue
        if phrase.side is not None:
            strengths[phrase.unnamed_text] = suggest_strength(phrase.unnamed_text, phrase.strength)
        elif phrase.strength is None or "{" in phrase.pattern or not find_numbers(phrase.pattern):
            ratios[phrase.pattern] = UNFILLED
    sections = {key: entries for key, entries in (("answers", ratios), ("strengths", strengths)) if entries}
    unknown = "which item wins" if phrases[unparsed[0]].side is None else "by how much"
    problem = Message("unknown_phrase", t"{cell}, which does not tell {unknown}.")
    return ReadingQuestion(problem, "mapping", template=responses.context.mapping.build_template(**sections))


def _convert_numbers(responses: Responses, is_survey: bool) -> tuple[Floats, ResponseFormat]:
    context, options, numbers = responses.context, responses.context.options, responses.numbers
    is_number = ~np.isnan(numbers)
    responses.reject(np.isinf(numbers), _RATIO_REMEDY)
    _reject_ambiguous_commas(responses)
    if code_range := parse_code_range(options.codes):
        ratios = _convert_positions(numbers, *code_range)
        responses.reject(is_number & np.isnan(ratios), f"The codes {options.codes} have no such position.")
        return ratios, ResponseFormat.POSITIONS
    if options.codes == "proportions":
        proportions.reject_wins_and_losses(responses)
        is_points = proportions.infer_total(numbers) == 100
        number_format = ResponseFormat.POINTS if is_points else ResponseFormat.PROPORTIONS
        return proportions.convert_proportions(responses), number_format
    is_specified = options.codes is not None or options.negative is not None
    if not is_specified and any(re.fullmatch(r"-?[\d.]+", key) for key in context.mapping.answers):
        cell = responses.describe_token(responses.find_first(is_number), quote=False)
        problem = Message("unmapped_code", t"{cell}, which the mapping does not explain.")
        raise _build_codes_question(responses, problem, [])
    has_fractions = ((numbers > 0) & (numbers < 1)).any()
    is_signed = (numbers < 0).any() or bool(options.negative) or options.codes in _SIGNED_CODES_WITH_ZERO
    if not is_signed:
        proportions.reject_wins_and_losses(responses)
    if options.codes is None and proportions.may_be_proportions(responses, is_survey=is_survey):
        raise _build_proportions_question(responses)
    if is_survey and options.codes is None:
        _reject_missing_codes(responses)
    if is_signed and not has_fractions:
        return _convert_signed_numbers(responses, is_survey), ResponseFormat.SIGNED
    are_integers = not has_fractions and (numbers == np.rint(numbers))[is_number].all()
    if is_survey and are_integers and not is_specified and np.nanmax(numbers) > 1:
        raise _build_positions_question(responses)
    responses.reject(
        numbers <= 0,
        f"{_RATIO_REMEDY} If it stands for no answer, list it under 'missing' in a mapping file.",
    )
    if options.negative:
        note = "The answers are ratios, some below 1, so the option for negative numbers was not used."
        context.add_note("negative_option_unused", note)
    ratios = restore_exact_reciprocals(numbers)
    is_rounded = ratios != numbers
    is_rounded[is_rounded] = np.abs(ratios[is_rounded] - numbers[is_rounded]) > _MIN_NOTED_ROUNDING_ERROR
    text = f"Rounded reciprocals were read as exact: {responses.format_tokens(is_rounded)}"
    responses.add_note(is_rounded, "rounded_reciprocals", text)
    _add_off_scale_note(responses, ratios)
    return ratios, ResponseFormat.RATIOS


def _reject_missing_codes(responses: Responses) -> None:
    """Raise AhpError if all numbers beyond the scale are conventional missing-value codes, such as 99."""
    is_large = np.abs(responses.numbers) > proportions.MAX_CODE
    if np.isin(responses.numbers[is_large], MISSING_CODES).all():
        responses.reject(
            is_large,
            t"If that stands for no answer, list it under 'missing' in a mapping file ({Option('mapping')}); "
            t"if it is a ratio, add {Option('codes', 'ratios')}.",
        )


def _reject_ambiguous_commas(responses: Responses) -> None:
    """Raise AhpError for a token such as 1,500, unless other cells or the separator imply decimal commas."""
    with_comma = {token for token in responses.text_tokens.values() if "," in token}
    has_float_columns = len(responses.text_tokens) < len(responses.tokens)
    has_semicolons = any(cells.grid.separator == ";" for cells in responses.ranges)
    if with_comma and all(map(may_group_thousands, with_comma)) and not (has_float_columns or has_semicolons):
        responses.reject(
            np.array([token in with_comma for token in responses.tokens]),
            "Its comma could mark decimals or thousands. Write it with a decimal point, or without the comma.",
        )


def _add_off_scale_note(responses: Responses, ratios: Floats) -> None:
    """Add a note for the values off the 1 to 9 scale, if they are at most a third of all."""
    decimal_count = len(responses.tokens) - len(responses.text_tokens)
    if 3 * decimal_count > sum(len(cells.column) for cells in responses.ranges):
        return
    is_number = ~np.isnan(ratios)
    is_off_scale = is_number & ~is_on_scale(ratios)
    if is_off_scale.any() and 3 * responses.count_cells(is_off_scale) <= responses.count_cells(is_number):
        text = f"Kept as typed, but off the 1 to 9 scale and perhaps typing errors: {responses.format_tokens(is_off_scale)}"
        responses.add_note(is_off_scale, "off_scale_values", text)


def _convert_signed_numbers(responses: Responses, is_survey: bool) -> Floats:
    options, numbers = responses.context.options, responses.numbers
    responses.reject((numbers < 0) & (numbers > -1), _RATIO_REMEDY)
    strengths = np.abs(numbers) + 1 if options.codes == "slider" else np.maximum(np.abs(numbers), 1)
    if options.negative is None:
        index = _find_example(responses, numbers < -1, numbers > 1, numbers < 0, ~np.isnan(numbers))
        ratio = strengths[index] ** -np.sign(numbers[index])
        hint = "" if is_survey else " If that is a typing error, put a positive ratio such as 3 or 1/3 there."
        problem = Message(
            "negative_side_unknown",
            t"{responses.describe_token(index, quote=False)}.{hint} Signed numbers don't tell "
            t"whether a negative one favours the first item or the second.",
        )
        choices = _build_choices(responses, index, {"first": ratio, "second": 1 / ratio})
        raise ReadingQuestion(problem, "negative", choices)
    if options.codes not in _SIGNED_CODES_WITH_ZERO and (numbers == 0).any():
        location = responses.locate_token(responses.find_first(numbers == 0))
        problem = Message("zero_among_signed_numbers", t"{location}: found 0 among signed numbers.")
        choices = [
            Choice("slider", "0 is equal, 1 is twice as important, 8 is 9 times"),
            Choice("zero-equal", "0 and 1 are both equal, 3 is 3 times"),
        ]
        template = responses.context.mapping.build_template(missing=["0"])
        raise ReadingQuestion(problem, "codes", choices, template)
    _add_off_scale_note(responses, strengths)
    return np.where((numbers < 0) == (options.negative == "first"), strengths, 1 / strengths)


def _convert_positions(numbers: Floats, first_code: int, second_code: int) -> Floats:
    """Return the ratio of each position: odd grades (9, 7, ... 1/9) for up to nine positions, else all grades."""
    max_steps = abs(second_code - first_code) // 2
    steps = ((first_code + second_code) / 2 - numbers) * np.sign(second_code - first_code)
    strengths = 1 + np.abs(steps) * (2 if max_steps <= 4 else 1)
    ratios = np.where(steps >= 0, strengths, 1 / strengths)
    return np.where((np.abs(steps) <= max_steps) & (steps == np.rint(steps)), ratios, np.nan)


def _find_example(responses: Responses, *masks: Bools) -> int:
    """Return the first token of the first of `masks` that selects any."""
    return responses.find_first(next(mask for mask in masks if mask.any()))


def _build_choices(responses: Responses, index: int, ratios: dict[str, float]) -> list[Choice]:
    """Build a choice for each option value in `ratios`, which gives the ratio of token `index` under it."""
    prefix, pair = f"{responses.tokens[index]} means: ", responses.get_pair(index)
    return [Choice(value, prefix + format_judgment(*pair, ratio)) for value, ratio in ratios.items()]


def _build_proportions_question(responses: Responses, *, may_be_ratios: bool = True) -> AhpError:
    numbers, total = responses.numbers, proportions.infer_total(responses.numbers)
    is_interior = (numbers > 0) & (numbers < total)
    if not is_interior.any():
        proportions.convert_proportions(responses)  # Raises: no value has a finite ratio.
    index = _find_example(responses, is_interior & (numbers != total / 2), is_interior)
    ratios = {"proportions": numbers[index] / (total - numbers[index])}
    if may_be_ratios:
        ratios["ratios"] = numbers[index]
    problem = Message(
        "possible_proportions",
        t"{responses.describe_token(index, quote=False)}. The values may be proportions, the first item's "
        t"share p out of {total}, which stands for the ratio p / ({total} - p).",
    )
    return ReadingQuestion(problem, "codes", _build_choices(responses, index, ratios))


def _build_positions_question(responses: Responses) -> AhpError:
    numbers = responses.numbers
    min_code, max_number = int(np.nanmin(numbers) > 0), int(np.nanmax(numbers))
    max_codes = [min_code + span for span in _POSITION_SCALE_SPANS if min_code + span >= max_number][:3]
    is_midpoint = np.isin(2 * numbers - min_code, max_codes)
    index = _find_example(responses, (numbers > 1) & ~is_midpoint, numbers > 1)
    ratios = {"ratios": numbers[index]} if min_code else {}
    # Two choices can agree on the example, so each also names its scale.
    scales = {"ratios": "ratios, 1 is equal", "proportions": "points out of 100"}
    for max_code in max_codes:
        for first, second in ((min_code, max_code), (max_code, min_code)):
            ratios[f"{first}-{second}"] = _convert_positions(numbers, first, second)[index]
            scales[f"{first}-{second}"] = (
                f"{max_code - min_code + 1} positions, {(first + second) // 2} is equal"
            )
    is_labelled = any(cells.labelled_as_proportions for cells in responses.ranges)
    if (is_labelled or max_number > proportions.MAX_CODE) and max_number <= 100 and numbers[index] < 100:
        ratios["proportions"] = numbers[index] / (100 - numbers[index])
    problem = Message(
        "possible_position_codes",
        t"{responses.describe_token(index, quote=False)}, and every answer is a whole number that is not "
        t"negative. They may be ratios, or positions on a scale that runs from one item to the other. "
        t"(If they are signed numbers, add {Option('negative', 'first')} or second.)",
    )
    choices = [
        Choice(value, f"{scales[str(value)]}; {text}")
        for value, text in _build_choices(responses, index, ratios)
    ]
    return _build_codes_question(responses, problem, choices)


def _build_codes_question(responses: Responses, problem: Message, choices: list[Choice]) -> AhpError:
    """Build a question whose template lists the codes, with their ratios on the first scale in `choices`."""
    codes = np.unique(responses.numbers[~np.isnan(responses.numbers)])[:MAX_TEMPLATE_ENTRIES]
    code_range = next(filter(None, (parse_code_range(choice.value) for choice in choices)), None)
    ratios = _convert_positions(codes, *code_range) if code_range else np.full(len(codes), np.nan)
    texts = [UNFILLED if np.isnan(ratio) else format_ratio(ratio) for ratio in ratios]
    entries = {f"{code:g}": text for code, text in zip(codes, texts, strict=True)}
    template = responses.context.mapping.build_template(answers=entries)
    return ReadingQuestion(problem, "codes" if choices else "mapping", choices, template)
