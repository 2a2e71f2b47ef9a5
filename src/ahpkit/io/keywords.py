"""Keyword patterns that recognise headers, labels and responses. A mapping file covers all other words."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=1 << 16)
def normalize_label(text: str) -> str:
    """Reduce text to lower-case words without accents or punctuation.

    >>> normalize_label("RecipientEmail"), normalize_label("Média_geométrica:")
    ('recipient email', 'media geometrica')
    """
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", text)
    if not text.isascii():
        without_accents = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", without_accents)
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def compile_keyword_pattern(alternatives: str) -> re.Pattern[str]:
    """Compile a pattern that matches one of the words `alternatives` in `normalize_label` text.

    Words of scripts without spaces match anywhere.
    """
    return re.compile(rf"(?<![a-z0-9а-я])(?:{alternatives})(?![a-z0-9а-я])")


_STATISTIC = (
    r"(?:geo ?|geom |geometric |arithmetic |weighted )?(?:mean|average|avg)s?|median|sum|sums|totals?|"
    r"totale|totaal|summe|somme|suma|soma|somma|jumlah|toplam|media (?:geometrica|aritmetica)|promedio|mediana|"
    r"moyenne(?: geometrique)?|(?:geometrisches )?mittel(?:wert)?|durchschnitt|gemiddelde|rata rata|ortalama|"
    r"aggregated?|aggregation|consolidated|consensus|combined|overall|summary|"
    r"сумма|итого|среднее(?: геометрическое)?|合计|合計|总计|几何平均值?|幾何平均|平均值?|평균|합계"
)
_FILLER = r"(?:group|grand|column|col|row|line|of|the|all|values?|judge?ments?|answers|responses|matrix|\w+ents|experts)"
# A label for a row or a sheet that summarises the others.
SUMMARY_LABEL = re.compile(
    rf"(?:{_FILLER} )*(?:{_STATISTIC}|std|st ?dev|std dev|standard deviation|standardabweichung|variance|minimum|maximum|count|results?)"
    rf"(?: {_FILLER})*(?: n \d+)?"
)
# A label beside a matrix that is not an item.
DERIVED_LABEL = compile_keyword_pattern(
    rf"{_STATISTIC}|weights?|priority|priorities|eigen ?\w*|vector|rank\w*|normali[sz]ed|lambda\w*|cr|ci|ri|"
    r"media|product|root|direct|pesos?|poids|gewicht\w*|bobot|вес|权重"
)
EQUAL = compile_keyword_pattern(
    r"equal\w*|same|tie|both|indifferent|no preference|igual\w*|mism[ao]|mesm[ao]|egal\w*|meme|gleich\w*|gelijk\w*|"
    r"even belangrijk|ugual\w*|sama|esit|равн\w*|одинаков\w*|同等|同样|同じ|同程度|동등|동일"
)
# A question that asks for the less important item. A question that also says "more" or "most" does not match.
ASKS_FOR_LESS = re.compile(
    r"(?!.*\b(?:more|most)\b)(?:.*\b(?:how (?:much|many times)|which(?: \w+){0,6}) (?:less|least)\b.*|loser|less important\b.*)"
)
MORE = compile_keyword_pattern(
    r"more|better|over|preferred|mas|mais|plus|mehr|wichtiger|meer|belangrijker|piu|lebih|важнее"
)
LESS = compile_keyword_pattern(
    r"less|lesser|least|worse|not|lower|unimportant|menos|menor|moins|weniger|unwichtiger|nicht|minder|meno|"
    r"kurang|daha az|mniej|менее|меньше|не|不|ない|덜"
)
# Saaty's verbal scale. "Very strong" comes before "strong", which it contains.
_GRADE_WORDS = (
    (7, r"very strong\w*|muy fuerte\w*|muito forte\w*|tres fort\w*|sehr stark|molto forte|очень сильн\w*"),
    (9, r"extrem\w*|absolut\w*|estrem\w*|абсолютн\w*"),
    (5, r"strong\w*|fuerte\w*|forte?|fortemente?|stark|сильн\w*"),
    (3, r"moderat\w*|moderad\w*|modere\w*|умеренн\w*"),
)
GRADES = (*((grade, compile_keyword_pattern(words)) for grade, words in _GRADE_WORDS), (1, EQUAL))
FIRST = compile_keyword_pattern(
    r"firs\w*|1st|left|former|primer[oa]?|primeir[oa]|premier\w*|gauche|erste\w*|links|izquierd[oa]"
)
SECOND = compile_keyword_pattern(
    r"second\w*|2nd|right|latter|segund[oa]|deuxieme|droite|zweite\w*|rechts|derech[oa]"
)

_PERSON = (
    r"respond[ea]nt?e?|participante?|expert[eo]?|judge|juror|rater|evaluator|assessor|reviewer|voter|person|subject|"
    r"panell?ist|stakeholder|decision ?maker|dm|member|interviewee|encuestado|teilnehmer|befragter?|repondant|"
    r"эксперт|респондент|专家|回答者"
)
PERSON = re.compile(rf"(?:{_PERSON})s?")
NUMBERED_PERSON = re.compile(rf"(?:{_PERSON}) ?(?:\d+|[a-z])|(?:response|resp|id|in|r|p|e|s) ?\d+")
IDENTIFIER = re.compile(
    rf"(?:{_PERSON}|response|resp|case|record|user)s?(?: ?(?:id|no|nr|number|code))?|who|r?id|pid|no|nr|n|number|code|serial"
)
COMPARISON = re.compile(
    r"comparisons?(?: name)?|parent(?: node| criterion)?|node|with respect to|wrt|under|context|matrix|"
    r"criteri(?:on|a|o|um)|critere|kriterium"
)


def is_summary_label(text: str) -> bool:
    return bool(SUMMARY_LABEL.fullmatch(normalize_label(text)))
