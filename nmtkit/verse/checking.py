"""Which rules of regulated verse a poem keeps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from nmtkit.verse import forms
from nmtkit.verse.rhymes import RhymeGroup, groups_of, rhymes_in, tones_of


@dataclass(frozen=True)
class Fault:
    rule: Literal["shape", "tone", "rhyme"]
    line: int | None
    """From 1."""
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message


@dataclass(frozen=True)
class Verdict:
    lines: list[str]
    form: str | None
    scheme: str | None
    rhyme: RhymeGroup | None
    faults: list[Fault]

    @property
    def tones(self) -> list[str]:
        """平 or 仄 for each character; 中 where it reads both ways, and ？ where the table lacks it."""
        return ["".join(map(_mark, line)) for line in self.lines]

    @property
    def remarks(self) -> list[str]:
        """Parallelism is a matter of word classes, which a table cannot judge; only repeats are noted."""
        return [
            f"lines {line} and {line + 1} should be parallel, but both have {mine} at place {place}"
            for line in (forms.parallel_lines(len(self.lines)) if self.form else ())
            for place, (mine, theirs) in enumerate(zip(self.lines[line], self.lines[line - 1], strict=False), 1)
            if mine == theirs
        ]


def _mark(character: str) -> str:
    if not groups_of(character):
        return "？"
    return tones_of(character) if len(tones_of(character)) == 1 else "中"


def check(lines: Sequence[str]) -> Verdict:
    """Judge a poem by the scheme that it comes closest to."""
    lines = list(lines)
    length = Counter(map(len, lines)).most_common(1)[0][0] if lines else 0
    form = forms.form_name(len(lines), length)
    faults = [
        Fault("shape", number, f"{len(line)} characters, where the others have {length}")
        for number, line in enumerate(lines, 1)
        if len(line) != length
    ]
    if form is None:
        wanted = "regulated verse has 4, 8 or more lines, in couplets, of 5 or 7"
        faults.insert(0, Fault("shape", None, f"{len(lines)} lines of {length} characters; {wanted}"))
    rhyme = main_rhyme(lines, level_only=form is not None)
    if length not in (5, 7):
        return Verdict(lines, None, None, rhyme, faults)
    tones = [tuple(map(tones_of, line)) for line in lines]
    judged = {s: (_off_tone(tones, s), list(_rhyme_faults(lines, s, rhyme))) for s in forms.SCHEMES}
    scheme = min(judged, key=lambda scheme: len(judged[scheme][0]) + len(judged[scheme][1]))
    off_tone, off_rhyme = judged[scheme]
    faults += [_tone_fault(lines[index], index, scheme) for index in off_tone]
    return Verdict(lines, form, scheme, rhyme, faults + off_rhyme)


def main_rhyme(lines: Sequence[str], level_only: bool = False) -> RhymeGroup | None:
    """The group that most even lines end in; the first line breaks a tie."""
    votes = Counter(group for line in lines[1::2] for group in groups_of(line[-1]))
    opening = groups_of(lines[0][-1]) if lines else ()
    return max(votes, key=lambda g: (g.is_level and level_only, votes[g], g.is_level, g in opening), default=None)


@lru_cache(maxsize=1 << 16)
def _fits(tones: tuple[str, ...], kind: str) -> bool:
    options = forms.patterns(kind, len(tones))
    return not options or any(all(map(str.__contains__, tones, pattern)) for pattern in options)


def _off_tone(tones: list[tuple[str, ...]], scheme: str) -> list[int]:
    """The lines that fit no pattern of their type, and are not repaired by the next."""

    def is_repaired(index: int) -> bool:
        return index + 1 < len(tones) and _fits(tones[index], "a") and _fits(tones[index + 1], "b")

    kinds = (forms.line_type(scheme, index) for index in range(len(tones)))
    return [
        index
        for index, kind in enumerate(kinds)
        if not _fits(tones[index], kind) and not (kind == "A" and is_repaired(index))
    ]


def _tone_fault(line: str, index: int, scheme: str) -> Fault:
    pattern = forms.closest_patterns(line, forms.line_type(scheme, index), len(line))[0]
    wrong = (f"{line[place]} should be {pattern[place]}" for place in forms.misfits(line, pattern))
    return Fault("tone", index + 1, f"the tones break {pattern}: {', '.join(wrong)}")


def _rhyme_faults(lines: list[str], scheme: str, rhyme: RhymeGroup | None) -> Iterator[Fault]:
    used = set()
    for index in forms.rhyming_lines(scheme, len(lines)):
        last = lines[index][-1]
        if last in used:
            yield Fault("rhyme", index + 1, f"the rhyme {last} is used twice")
        used.add(last)
        if rhyme is None or (index == 0 and any(map(rhyme.neighbours, groups_of(last)))):
            continue
        if not rhymes_in(last, rhyme):
            yield Fault("rhyme", index + 1, f"{last} is not in the rhyme group {rhyme.name}")
        elif not rhyme.is_level:
            yield Fault("rhyme", index + 1, f"{last} is not a level-tone rhyme")
