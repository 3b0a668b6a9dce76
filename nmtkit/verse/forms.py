"""The forms of regulated verse (近体诗) and their tone patterns, after Wang Li."""

import re
from functools import cache

from nmtkit.verse.rhymes import LEVEL, OBLIQUE, tones_of

FORMS = {"wujue": (4, 5), "qijue": (4, 7), "wulv": (8, 5), "qilv": (8, 7)}
"""Lines, and characters in each."""
LONG_FORMS = {5: "wupai", 7: "qipai"}
"""排律 carries the scheme on past eight lines."""
SCHEMES = ("ABCD", "DBCD", "CDAB", "BDAB")
"""The types of the first four lines."""

_PATTERNS = {
    "A": ("仄仄平平仄", "平仄平平仄", "仄仄仄平仄", "平仄仄平仄"),
    "B": ("平平仄仄平", "平平平仄平", "仄平平仄平"),
    "C": ("平平平仄仄", "仄平平仄仄", "平平仄仄仄", "平平仄平仄"),
    "D": ("仄仄仄平平", "平仄仄平平"),
    # The repair (拗救): an A with an oblique fourth character, then a B with a level third.
    "a": ("仄仄平仄仄", "平仄平仄仄", "仄仄仄仄仄", "平仄仄仄仄"),
    "b": ("平平平仄平", "仄平平仄平"),
}
_LINE_BREAK = re.compile(r"[\s，。？！；：、,.?!;:｡､/|]+")
_QUOTES = re.compile("[“”‘’\"'「」『』《》…—]")


def form_name(lines: int, length: int) -> str | None:
    if lines > 8 and lines % 2 == 0:
        return LONG_FORMS.get(length)
    return next((name for name, shape in FORMS.items() if shape == (lines, length)), None)


@cache
def line_type(scheme: str, line: int) -> str:
    """After the first line, the types run round A, B, C, D."""
    return scheme[0] if line == 0 else "ABCD"[("ABCD".index(scheme[1]) + line - 1) % 4]


def rhyming_lines(scheme: str, lines: int) -> list[int]:
    return [line for line in range(lines) if line_type(scheme, line) in "BD"]


def parallel_lines(lines: int) -> range:
    """The second line of each middle couplet."""
    return range(3, lines - 2, 2) if lines >= 8 else range(0)


@cache
def patterns(kind: str, length: int) -> tuple[str, ...]:
    if length != 7:
        return _PATTERNS[kind] if length == 5 else ()
    opposite = {LEVEL: OBLIQUE, OBLIQUE: LEVEL}
    return tuple(first + opposite[rest[1]] + rest for rest in _PATTERNS[kind] for first in (LEVEL, OBLIQUE))


def misfits(text: str, pattern: str) -> list[int]:
    """The places where `text`, perhaps only the start of a line, cannot take the pattern's tone."""
    return [place for place, (c, tone) in enumerate(zip(text, pattern, strict=False)) if tone not in tones_of(c)]


def closest_patterns(text: str, kind: str, length: int) -> list[str]:
    counts = {pattern: len(misfits(text, pattern)) for pattern in patterns(kind, length)}
    fewest = min(counts.values(), default=0)
    return [pattern for pattern, count in counts.items() if count == fewest]


def split_lines(text: str) -> list[str]:
    """Verse lines, without punctuation of any width."""
    return [line for line in _LINE_BREAK.split(_QUOTES.sub("", text)) if line]


def punctuate(lines: list[str]) -> list[str]:
    return [line + "，。"[number % 2 or number == len(lines) - 1] for number, line in enumerate(lines)]
