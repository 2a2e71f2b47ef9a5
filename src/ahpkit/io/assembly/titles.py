"""What the text of a title says: which item it mentions, which respondent it names, or nothing in particular."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile

from ahpkit.io.keywords import PERSON, normalize_label
from ahpkit.io.privacy import is_signature
from ahpkit.study.names import normalize_name

type Tokens = tuple[str, ...]

_MAX_NAME_LENGTH = 40
_MAX_TITLE_TOKENS = 60
_STEM_LENGTH = 4
_CRITERION = (
    r"crit|criteri\w*|criteres?|krite?er\w*|kryteri\w*|критер\w*|κριτηρ\w*|fa[ck]tors?|facteurs?|fattor[ei]|фактор\w*|"
    r"tieu chi|معيار|معیار|准 则|準 則|基 準|指 标|因 素|기 준"
)
# A title that would fit any matrix.
_GENERIC = re.compile(
    rf"(?:\d* ?(?:sub ?)?(?:{_CRITERION}|items?|alternati\w+|options?|names?|index|rows?|unnamed \d+|[kc]ode|x|vs|"
    r"(?:sheet|feuil|hoja|planilha|foglio|tabelle|arkusz|sayfa|лист) ?\d*))"
    r"|.*\b(?:pair ?wise|matri(?:x|z|ce|ks)|матриц\w*|comparisons?|ahp|table)\b.*|[\d ]*"
)
_ORDINAL = re.compile(rf"(?:(?<!sub )\b(?:{_CRITERION}) (?:no |n |nr )?|\b(?:c|k|cr|f))(\d{{1,2}})\b(?! \d)")
_INTRODUCES_PARENT = re.compile(
    rf"(?:{_CRITERION}|respect to|wrt|w r t|regarding|terms of|based on|under|respecto a|terhadap)$"
)
_RESPONDENT = (
    rf"(?:{PERSON.pattern}|responden|pakar|ahli|narasumber|esperto|especialista|decisor|ekspert|uzman|експерт|"
    r"专 家|專 家|전 문 가)"
)
_NUMBERED_RESPONDENT = re.compile(
    rf"\b{_RESPONDENT} ?(?:no |n )?(?:\d+|[ivx]{{2,4}}\b|[a-z]$|[一二三四五六七八九十]\b)|^\d+(?:st|nd|rd|th)? {_RESPONDENT}$"
)
_UNSPACED_SCRIPT = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af])")
_WORD_AND_NUMBER = re.compile(r"(?<=[^\W\d]{3})(?=\d)|(?<=\d)(?=[^\W\d]{3})")
_CAMEL_CASE = re.compile("(?<=[A-Z][a-z])(?=[A-Z]{2})")
_CODE_TOKEN = re.compile(r"\b([^\W\d]{1,2}) ?(\d+)\b")
_CYRILLIC_HOMOGLYPHS = str.maketrans("авекмнорстх", "abekmhopctx")
_BRACKETED_SUFFIX = re.compile(r"(.+?) ?[(\[（]([^()\[\]]+)[)\]）]")
_CODE_PREFIX = re.compile(r"([^\W\d]{0,3}\d+(?:\.\d+)*|[A-ZА-Я](?= ?[-–.:=)]))[-–.:=)_ ]*([^\W\d].+)")


@lru_cache(maxsize=1 << 14)
def tokenize(text: str) -> Tokens:
    """Split into lower-case words. A code is one token, and so is each character of a script without spaces.

    >>> tokenize("3.1. MatrixK 2"), tokenize("表4-成本")
    (('3', '1', 'matrix', 'k2'), ('表', '4', '成', '本'))
    """
    text = _WORD_AND_NUMBER.sub(" ", normalize_label(_CAMEL_CASE.sub(" ", text)))
    text = _CODE_TOKEN.sub(
        lambda code: code[1].translate(_CYRILLIC_HOMOGLYPHS) + code[2] if len(code[1]) == 1 else code[0], text
    )
    return tuple(_UNSPACED_SCRIPT.sub(r" \1 ", text).split())[:_MAX_TITLE_TOKENS]


def is_generic(title: str) -> bool:
    return bool(_GENERIC.fullmatch(" ".join(tokenize(title))) or _GENERIC.fullmatch(normalize_label(title)))


def find_name(titles: Iterable[str]) -> str:
    """Return the first title that could name a comparison, or ""."""
    for title in titles:
        is_label = title[:1].isalnum() and len(title) <= _MAX_NAME_LENGTH and not title.endswith("=")
        if is_label and not (is_generic(title) or is_signature(title)):
            return title.rstrip(":")
    return ""


def find_ordinal(title: str) -> int | None:
    """Return the 3 of "Criterion 3" or "K3"."""
    ordinals = set(_ORDINAL.findall(" ".join(tokenize(title))))
    return int(ordinals.pop()) if len(ordinals) == 1 else None


def find_respondent(title: str) -> str:
    """Return the respondent that `title` names, such as "expert 3" or "Expert: Ana", or ""."""
    if is_signature(title):
        return title
    text = " ".join(tokenize(title))
    match = _NUMBERED_RESPONDENT.search(text)
    return "" if not match else title if match[0] == text else match[0].capitalize()


def split_name(name: str) -> Iterator[str]:
    """Yield the parts of a name such as "C2 - Cost" or "Cost (C2)", each of which refers to it."""
    if match := _BRACKETED_SUFFIX.fullmatch(name):
        yield from match.groups()
        name = match[1]
    if match := _CODE_PREFIX.fullmatch(name):
        yield from match.groups() if not match[1][0].isdecimal() else [match[2]]


class ItemIndex:
    """The items that titles may refer to, by their names, the parts of their names, and their aliases."""

    def __init__(self, items: Iterable[str], aliases: Iterable[tuple[str, str]] = ()) -> None:
        self.names: dict[str, str] = {}
        for item in items:
            self.names.setdefault(normalize_name(item), item)
        self._keys_by_tokens: dict[Tokens, set[str]] = defaultdict(set)
        self._tokens_by_stem: dict[str, set[Tokens]] = defaultdict(set)
        for alias, item in (*((name, name) for name in self.names.values()), *aliases):
            for tokens in filter(None, map(tokenize, (alias, *split_name(alias)))):
                self._keys_by_tokens[tokens].add(normalize_name(item))
                self._tokens_by_stem[tokens[0][:_STEM_LENGTH]].add(tokens)
        self._lengths = sorted(set(map(len, self._keys_by_tokens)), reverse=True)

    def find_mentions(self, title: str) -> tuple[set[str], bool]:
        """Return the keys of the items in `title`, and whether it says nothing else but numbers."""
        if (key := normalize_name(title)) in self.names:
            return {key}, True
        tokens, keys, is_exact, start = tokenize(title), set[str](), True, 0
        while start < len(tokens):
            spans = (tokens[start : start + length] for length in self._lengths)
            span = next((span for span in spans if span in self._keys_by_tokens), ())
            if span and (len(span) == len(tokens) or _is_distinctive(span, tokens[:start], title)):
                # In "Cost (C2)" both parts refer to one item, which settles a code that several items share.
                keys = keys & self._keys_by_tokens[span] or keys | self._keys_by_tokens[span]
                start += len(span)
            else:
                is_exact &= tokens[start].isdecimal()
                start += 1
        return keys, is_exact and len(keys) == 1

    def find_inflected(self, title: str) -> set[str]:
        """Return the keys of the items that `title` has in another grammatical form, or cut short."""
        tokens, keys = tokenize(title), set[str]()
        for start, token in enumerate(tokens):
            for name in (
                self._tokens_by_stem.get(token[:_STEM_LENGTH], ()) if len(token) >= _STEM_LENGTH else ()
            ):
                words = tokens[start : start + len(name)]
                is_inflected = len(words) == len(name) and all(map(_share_stem, words, name, strict=True))
                is_cut = " ".join(name).startswith(" ".join(tokens[start:])) and not is_generic(token)
                if is_inflected or (is_cut and (not start or is_generic(" ".join(tokens[:start])))):
                    keys |= self._keys_by_tokens[name]
        return keys


def _is_distinctive(span: Tokens, before: Tokens, title: str) -> bool:
    """Tell a mention from a number, an article or a preposition that happens to be an item's name."""
    word = span[0]
    if all(map(str.isdecimal, span)) or (len(span) == len(word) == 1 and word.isascii()):
        return bool(_INTRODUCES_PARENT.search(" ".join(before)))
    return len(span) > 1 or len(word) > 2 or not word.isalpha() or word.upper() in title


def find_common_prefix(*texts: str) -> str:
    columns = takewhile(lambda characters: len(set(characters)) == 1, zip(*texts, strict=False))
    return "".join(characters[0] for characters in columns)


def _share_stem(first: str, second: str) -> bool:
    """Tell whether the title's word `first` and the item's word `second` differ only in their endings."""
    if len(second) >= _STEM_LENGTH and first.startswith(second):
        return True  # The item's name is an abbreviation.
    return first == second or len(find_common_prefix(first, second)) >= max(
        _STEM_LENGTH, len(first) - 3, len(second) - 3
    )
