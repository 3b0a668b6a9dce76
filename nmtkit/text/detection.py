"""Which language each line of a text is in, judged with its neighbours' help.

CLD2 is quick and knows 160 languages, but errs on short text in Latin letters. There the frequencies of the words
decide, from the table that examples/build_word_frequencies.py writes.
"""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pycld2

from nmtkit.tensors.protocols import Floats
from nmtkit.text.chinese import is_han, rough_length
from nmtkit.text.languages import Evidence, language_code

TABLE = Path(__file__).with_name("word_frequencies.npz")
# Evidence is in powers of ten, as the table's frequencies are.
_SWITCH = 2.0  # from one line's language to another
_EXPECTED, _UNEXPECTED = 1.2, 2.0  # for a language other than the first that is expected
_TOLL = 1.5  # for each line in an unexpected one, so that a list of stray words does not add up to it
_NAME_WEIGHT = 0.35  # of a capitalised word, or one of the particles among such
_FAMILIAR = 1.3  # the mean evidence for each word, below which a line may be in a language that the table lacks
_FEWEST_WORDS = 4  # for that
_FUNCTION_WORD = 3.35
_READ = 1000  # characters of each line

_LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
_CODE = re.compile(
    r"""(?ax) `[^`']*[`'] | <[^<>]*> | \b\w+\([^()]*\) | \{[^{}]*\}
    | (?<!\S) (?:-|\S*(?:[_/\\=@%$\#]|[A-Za-z]\.[A-Za-z]{2}|[a-z][A-Z])) \S*"""
)
_MAY_HOLD_CODE = re.compile(r"[`<({_/\\=@%$#]|\.\w|(?<!\S)-")
_WORD = re.compile(rf"(?<![\d{_LATIN}])[{_LATIN}]+(?:'[{_LATIN}]+)?(?![\d{_LATIN}])")
_OTHER_SCRIPT = re.compile(rf"[^\W\d_{_LATIN}ªºµ]+")
_CLD2_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "tl": "fil", "no": "nb"}


class Frequencies(NamedTuple):
    languages: list[str]
    hashes: np.ndarray  # (entries,), rising
    owners: np.ndarray  # (entries,): each one's language
    evidence: np.ndarray  # (entries,): in tenths, by how much a word is commoner there than an unlisted one


class Detector:
    """For one text, which may come a few lines at a time. The first of `expected` wins where nothing tells."""

    def __init__(self, expected: Sequence[str] = ("en",)) -> None:
        self._expected, self._previous = expected, expected[0]
        self._languages = _frequencies().languages
        first = next((code for code in expected if code in self._languages), "en")
        self._entry = np.array(
            [0 if code == first else _EXPECTED if code in expected else _UNEXPECTED for code in self._languages]
        )
        self._toll = np.where(self._entry == _UNEXPECTED, _TOLL, 0)
        self._standing = -self._entry  # (languages,): the best path that ends in each

    def restarted(self) -> "Detector":
        return Detector(self._expected)

    def detect(self, lines: Sequence[str]) -> list[str]:
        texts = [_prose(line[:_READ]) for line in lines]
        words = list(map(_WORD.findall, texts))
        found = [self._by_script(text, own) for text, own in zip(texts, words, strict=True)]
        latin = [row for row, language in enumerate(found) if not language and words[row]]
        if latin:
            evidence = _evidence([words[row] for row in latin])  # (lines, languages)
            for row, best, state in zip(latin, evidence.max(1).tolist(), self._likeliest_path(evidence), strict=True):
                language = self._languages[state]
                is_doubtful = best < _FAMILIAR * len(words[row]) or language not in self._expected
                found[row] = (_outside_the_table(texts[row], words[row]) if is_doubtful else None) or language
        self._previous = next((language for language in found if language), self._previous)
        languages = []
        for own in found:  # a line with no words goes with its neighbour
            self._previous = own or self._previous
            languages.append(self._previous)
        return languages

    def _by_script(self, text: str, words: Sequence[str]) -> str | None:
        """For a line that is mostly in another script than the Latin one. Names in Latin letters do not count."""
        other = "" if text.isascii() else " ".join(_OTHER_SCRIPT.findall(text))
        if not other or (len(other) == 1 and not is_han(other)):  # π and Ω are symbols
            return None
        if rough_length(other) < sum(map(str.islower, words)) and not text.rstrip().endswith(("。", "？", "！")):
            return None
        if is_han(other.replace(" ", "")):  # Japanese has kana in almost every line
            self._previous = "ja" if self._previous == "ja" else "zh"
        else:
            neighbour = None if self._previous in self._languages else self._previous  # those are in Latin letters
            self._previous = _cld2(other, self._previous, bestEffort=True) or neighbour or Evidence(other).best
        return self._previous

    def _likeliest_path(self, evidence: Floats) -> list[int]:
        """Viterbi's, where a change of language has a price."""
        standing, sources = self._standing, []
        for own in evidence - self._toll:
            leader = int(standing.argmax())
            changed = standing[leader] - _SWITCH - self._entry
            sources.append((leader, changed > standing))
            standing = np.maximum(standing, changed) + own
        self._standing, path = standing - standing.max(), [int(standing.argmax())]
        for leader, has_changed in sources[:0:-1]:
            path.append(leader if has_changed[path[-1]] else path[-1])
        return path[::-1]


def identify(text: str, expected: Sequence[str] = ("en",)) -> tuple[str, float]:
    """The language of one text, and a rough confidence from 0 to 1."""
    (language,), languages = Detector(expected).detect([text]), _frequencies().languages
    if language not in languages:
        return language, 0.95 if _cld2(_prose(text[:_READ]), None) == language else 0.6
    words = _WORD.findall(_prose(text[:_READ]))
    evidence = _evidence([words])[0] if words else np.zeros(len(languages))
    odds = 10 ** (evidence - evidence.max())
    return language, float(odds[languages.index(language)] / odds.sum())


def is_detectable(language: str) -> bool:
    """Whether even its short lines can be told from others."""
    return language_code(language) in (*_frequencies().languages, "zh", "ja", "ko", "ru", "ar", "el", "he", "th", "hi")


def is_function_word(word: str) -> bool:
    """Whether it is as common as articles and pronouns are, in some language written in Latin letters."""
    return word.isascii() if len(word) == 1 else bool(_word_evidence(word).max() >= _FUNCTION_WORD)


def _prose(line: str) -> str:
    line = line.replace("’", "'")
    return (
        _CODE.sub(lambda found: " ".join(_OTHER_SCRIPT.findall(found[0])), line)
        if _MAY_HOLD_CODE.search(line)
        else line
    )


def _cld2(text: str, hint: str | None, **options: bool) -> str | None:
    hints = {"hintLanguage": hint} if hint and hint in _cld2_codes() else {}
    code = pycld2.detect("".join(filter(str.isprintable, text)), isPlainText=True, **hints, **options)[2][0][1]
    return None if code == "un" or code.startswith("xx") else _CLD2_CODES.get(code, code)


def _outside_the_table(text: str, words: Sequence[str]) -> str | None:
    """A language that the table lacks, if CLD2 is sure of it."""
    if sum(word.islower() and len(word) > 2 for word in set(words)) < _FEWEST_WORDS:
        return None
    language = _cld2(text, "en")
    return None if language in _frequencies().languages else language


def _evidence(lines: Sequence[Sequence[str]]) -> Floats:
    """(lines, languages), for lines of at least one word."""
    starts = np.cumsum([0, *map(len, lines)])
    words = list(chain.from_iterable(lines))
    is_name = ~np.fromiter(map(str.islower, words), bool, len(words))
    is_name[starts[:-1]] = [own[0].isupper() and len(own[0]) < 4 for own in lines]
    weights = np.where(is_name, _NAME_WEIGHT, 1.0)
    is_particle = np.r_[is_name[1:], False] & np.r_[False, is_name[:-1]]
    weights[is_particle] = _NAME_WEIGHT
    repeats = Counter(words)  # a name that comes on many lines tells no more than once
    weights /= [1 if word.islower() else repeats[word] for word in words]
    return np.add.reduceat(np.array(list(map(_word_evidence, words))) * weights[:, None], starts[:-1])


@lru_cache(maxsize=1 << 15)
def _word_evidence(word: str) -> Floats:
    """(languages,). French elisions, such as j'ai, are listed as their parts."""
    table = _frequencies()
    evidence = np.zeros(len(table.languages), np.float32)
    if len(word) == 1 and word.isascii():  # as often an option or a variable
        return evidence
    key = np.uint32(word_hash(word))
    rows = slice(table.hashes.searchsorted(key), table.hashes.searchsorted(key, "right"))
    evidence[table.owners[rows]] = table.evidence[rows] / 10
    return sum(map(_word_evidence, word.split("'")), evidence) if "'" in word and not evidence.any() else evidence


def word_hash(word: str) -> int:
    return zlib.crc32(word.casefold().encode())


@cache
def _frequencies() -> Frequencies:
    with np.load(TABLE) as table:
        return Frequencies(table["languages"].tolist(), table["hashes"], table["owners"], table["evidence"])


@cache
def _cld2_codes() -> frozenset[str]:
    return frozenset(code for _, code in pycld2.LANGUAGES)
