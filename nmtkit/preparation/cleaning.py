"""`--clean`: telling the pairs that would teach a translator the wrong thing."""

import hashlib
import math
import re
import sqlite3
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from types import TracebackType

from ftfy.badness import is_bad

from nmtkit.data.overlap import loose
from nmtkit.data.pairs.base import Languages, Pair, PairFile
from nmtkit.data.workfolder import DROPPED
from nmtkit.text.chinese import han_share
from nmtkit.text.languages import Evidence, language_code

Scorer = Callable[[Sequence[Pair], Languages], list[float]]
"""A model's mean log-probability for the tokens of each pair's target."""

_CHUNK = 2000
_TAGS = (
    "a|b|i|u|p|s|br|hr|em|strong|span|div|img|font|li|ul|ol|td|tr|th|table|h[1-6]|su[bp]|html|body|script|style|code"
)
# Moses writes &apos; &quot; &amp; &lt; &gt; and three numbered entities into clean, tokenised text.
_MARKUP = re.compile(
    rf"</\s?\w+\s?>|<\s?({_TAGS})\s?/?>|<\w+\s+[\w-]+\s?=\s?[\"']|<!--|&lt;/\w+&gt;|\[/(b|i|u|url|quote)\]"
    r"|&(?!apos;|quot;|amp;|lt;|gt;|#9[13];|#124;)([a-z]{2,8}|#\d+|#x[0-9a-f]+);",
    re.IGNORECASE,
)
_LETTER, _DIGIT = re.compile(r"[^\W\d_]"), re.compile(r"\d")
_RATIO = math.log(2.2)  # from the corpus's usual ratio, as languages differ
_RATIO_SMOOTHING = 12  # bytes; short sentences vary more
_WRONG_LANGUAGE = 2.5
_LEAST_GAIN = 0.5  # nats for each token


class Cleaner:
    """Writes what it drops to `folder`. It keeps hashes on disk, so memory stays flat."""

    def __init__(self, folder: Path, held_out: Iterable[Pair], scorer: Scorer | None) -> None:
        self._held_out = {loose(text) for pair in held_out for text in pair[:2]}
        self._scorer = scorer
        self._seen = sqlite3.connect(folder / "seen.sqlite")
        self._seen.executescript("PRAGMA journal_mode = OFF; CREATE TABLE seen (hash INTEGER PRIMARY KEY)")
        self._report = (folder / DROPPED).open("w", encoding="utf-8", newline="\n")
        self._report.write("source\ttarget\treason\tfile\n")

    def __enter__(self) -> "Cleaner":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._seen.close()
        self._report.close()

    def sift(self, pairs: Iterator[Pair], file: PairFile) -> Iterator[Pair]:
        """The sound pairs of one corpus. The others are counted and reported."""
        opening, languages = list(islice(pairs, _CHUNK)), file.languages
        usual = statistics.median([_log_ratio(pair) for pair in opening if pair[0] != pair[1]] or [0])
        pairs = chain(opening, pairs)
        while chunk := list(islice(pairs, _CHUNK)):
            faults = [self._fault(pair, languages, usual) for pair in chunk]
            sound = [index for index, fault in enumerate(faults) if not fault]
            for position in self._unexplained([chunk[index] for index in sound], languages):
                faults[sound[position]] = "not a translation, by the model"
            for pair, fault in zip(chunk, faults, strict=True):
                if fault:
                    file.skipped[fault] += 1
                    self.report(file, pair, fault)
                else:
                    yield pair

    def report(self, file: PairFile, pair: Pair, reason: str) -> None:
        cells = (" ".join(cell.split()) for cell in (*pair, reason, file.name))
        # The space keeps a spreadsheet from reading a formula or an opening quote. We strip it on reading.
        self._report.write("\t".join(f" {cell}" if cell.startswith(tuple('="+-@')) else cell for cell in cells) + "\n")

    def _fault(self, pair: Pair, languages: Languages, usual_ratio: float) -> str | None:
        keys = list(map(loose, pair))
        if not all(map(str.strip, pair)):
            return "empty text"
        if not self._held_out.isdisjoint(keys):
            return "overlap with the validation or test set"
        if self._is_repeat(pair):
            return "duplicate"
        if any(map(_MARKUP.search, pair)):
            return "markup"
        if any(not text.isascii() and ("\ufffd" in text or is_bad(text)) for text in pair):
            return "mojibake"
        if all(map(_is_numbers, pair)) or not all(map(_LETTER.search, pair)):
            return "numbers or symbols"
        if keys[0] == keys[1] or _shares_most_words(*pair):
            return "untranslated copy"
        if abs(_log_ratio(pair) - usual_ratio) > _RATIO:
            return "absurd length ratio"
        return "wrong language" if any(map(_is_foreign, pair, languages)) else None

    def _is_repeat(self, pair: Pair) -> bool:
        text = "\t".join(" ".join(side.casefold().split()) for side in pair)
        key = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
        return not self._seen.execute("INSERT OR IGNORE INTO seen VALUES (?)", (key,)).rowcount

    def _unexplained(self, pairs: list[Pair], languages: Languages) -> list[int]:
        """Pairs whose source explains the target little better than another pair's, which needs no calibrating."""
        if not self._scorer or len(pairs) < 2:
            return []
        mismatched = [(pairs[index - len(pairs) // 2][0], pair[1]) for index, pair in enumerate(pairs)]
        scores = zip(self._scorer(pairs, languages), self._scorer(mismatched, languages), strict=True)
        return [index for index, (own, other) in enumerate(scores) if own - other < _LEAST_GAIN]


def _log_ratio(pair: Pair) -> float:
    source, target = (len(text.encode()) + _RATIO_SMOOTHING for text in pair)
    return math.log(target / source)


def _is_numbers(text: str) -> bool:
    return len(_DIGIT.findall(text)) > 1.5 * len(_LETTER.findall(text))


def _shares_most_words(source: str, target: str) -> bool:
    """Names are rightly copied, so only words without capitals count."""
    words = [word for word in target.split() if word.islower() and word.isalpha()]
    is_spaced_alike = 2 * len(words) >= len(target.split()) and not han_share(target)
    return len(words) >= 4 and is_spaced_alike and sum(map(set(source.split()).__contains__, words)) >= 0.9 * len(words)


def _is_foreign(text: str, language: str) -> bool:
    evidence = Evidence(text)
    if language_code(language) == "zh" and han_share(text):  # technical Chinese is full of English names
        return evidence.best in ("ja", "ko") and evidence.shortfall(language) > _WRONG_LANGUAGE
    return evidence.shortfall(language) > _WRONG_LANGUAGE
