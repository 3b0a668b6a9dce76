"""Forms as data, which drive both writing and checking; and those of regulated verse (近体诗), after Wang Li."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

from nmtkit.verse.punctuation import PAUSE
from nmtkit.verse.rhymes import EITHER, LEVEL, OBLIQUE

FORMS = {"wujue": (4, 5), "qijue": (4, 7), "wulv": (8, 5), "qilv": (8, 7)}
"""Lines, and characters in each."""
LONG_FORMS = {5: "wupai", 7: "qipai"}
"""排律 carries the scheme on past eight lines."""
SCHEMES = ("ABCD", "DBCD", "CDAB", "BDAB")
"""The types of the first four lines."""
OPPOSITE = {LEVEL: OBLIQUE, OBLIQUE: LEVEL, EITHER: EITHER}

_PATTERNS = {
    "A": ("中仄中平仄",),
    "B": ("平平中仄平", "仄平平仄平"),
    "C": ("中平平仄仄", "平平仄仄仄", "平平仄平仄"),
    "D": ("中仄仄平平",),
    # The repair (拗救): an A with an oblique fourth character, then a B with a level third.
    "a": ("中仄中仄仄",),
    "b": ("中平平仄平",),
}


@dataclass(frozen=True)
class Line:
    patterns: tuple[str, ...]
    """It must fit one: 平, 仄 or 中 for each character."""
    rhyme: int | None = None
    """Lines with one number rhyme together."""
    mark: str = "，"
    """What follows it. After a PAUSE, the next counts as the same line when the poem is shown."""

    def __len__(self) -> int:
        return len(self.patterns[0])

    @property
    def ending(self) -> str:
        return self.patterns[0][-1]


@dataclass(frozen=True)
class Form:
    name: str
    lines: tuple[Line, ...]
    scheme: str | None = None
    parallel: Mapping[int, int] = field(default_factory=dict)
    """For a line that must be parallel (对仗) to an earlier one, that one."""
    echoes: Mapping[int, int] = field(default_factory=dict)
    """For a character that must repeat an earlier one, that one. Both count from the start of the poem."""
    stanzas: tuple[int, ...] = ()
    """The lines that follow a break."""
    refrains: tuple[int, ...] = ()
    """The characters that may repeat the rhyme before them (叠韵), counted as echoes are."""

    @property
    def size(self) -> int:
        return sum(map(len, self.lines))

    @cached_property
    def lengths(self) -> list[int]:
        """Of its lines as they are shown."""
        return list(map(len, self.shown(["_" * len(line) for line in self.lines])))

    @cached_property
    def starts(self) -> list[int]:
        """Each line's first character, counted from the start of the poem."""
        return [sum(map(len, self.lines[:number])) for number in range(len(self.lines))]

    def cut(self, text: str) -> list[str]:
        return [text[start : start + len(line)] for start, line in zip(self.starts, self.lines, strict=True)]

    def shown(self, texts: Sequence[str]) -> list[str]:
        """One text for each line, with those that only a pause parts made one."""
        parted = (text if line.mark == PAUSE else text + "\n" for text, line in zip(texts, self.lines, strict=False))
        return "".join(parted).split()


def form_name(lines: int, length: int) -> str | None:
    if lines > 8 and lines % 2 == 0:
        return LONG_FORMS.get(length)
    return next((name for name, shape in FORMS.items() if shape == (lines, length)), None)


def line_type(scheme: str, line: int) -> str:
    """After the first line, the types run round A, B, C, D."""
    return scheme[0] if line == 0 else "ABCD"[("ABCD".index(scheme[1]) + line - 1) % 4]


@cache
def patterns(kind: str, length: int) -> tuple[str, ...]:
    """A line of neither 5 nor 7 characters has no rule."""
    if length == 7:
        return tuple(EITHER + OPPOSITE[rest[1]] + rest for rest in _PATTERNS[kind])
    return _PATTERNS[kind] if length == 5 else (EITHER * length,)


@lru_cache(maxsize=256)
def regulated(scheme: str, lengths: tuple[int, ...]) -> Form:
    kinds = [line_type(scheme, number) for number in range(len(lengths))]
    lines = tuple(
        Line(patterns(kind, length), 0 if kind in "BD" else None, "，。"[number % 2])
        for number, (kind, length) in enumerate(zip(kinds, lengths, strict=True))
    )
    middle = range(3, len(lines) - 2, 2) if len(lines) >= 8 else ()
    name = form_name(len(lines), lengths[-1]) or "free"
    return Form(name, lines, scheme, {second: second - 1 for second in middle})


def unregulated(name: str, lengths: Sequence[int]) -> Form:
    """Even lines rhyme, and tones are free."""
    lines = (Line((EITHER * length,), 0 if n % 2 else None, "，。"[n % 2]) for n, length in enumerate(lengths))
    return Form(name, tuple(lines))


@lru_cache(maxsize=1 << 16)
def misfits(tones: str, pattern: str) -> tuple[int, ...]:
    return tuple(place for place, pair in enumerate(zip(tones, pattern, strict=True)) if {*pair} == {LEVEL, OBLIQUE})


def distance(tones: str, options: Sequence[str]) -> int:
    return min(len(misfits(tones, pattern)) for pattern in options)


def closest_patterns(tones: str, options: Sequence[str]) -> list[str]:
    counts = [len(misfits(tones, pattern)) for pattern in options]
    return [pattern for pattern, count in zip(options, counts, strict=True) if count == min(counts)]
