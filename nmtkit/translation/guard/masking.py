"""A sentence as the model is shown it, with stand-ins for what must be kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from nmtkit.text.chinese import is_han
from nmtkit.text.passage import MARK, Kind, Passage
from nmtkit.translation.guard.casing import is_shouted
from nmtkit.translation.guard.checks import Check, Languages

if TYPE_CHECKING:
    from nmtkit.translation.guard.figures import Figure

# Names and numbers that models copy, in two styles: where one fails, the other may not.
WORDS = ("Zeb Kip Vox Jex Quin Wex Yun Dax Fyn Gip".split(), "ZK XB QV JX KW VZ YB WX BQ DZ".split())  # noqa: SIM905
NUMBERS = ("37 48 59 26 63 74 85 92 43 56".split(), "317 428 539 246 653 764 875 982 413 526".split())  # noqa: SIM905
MOST_STAND_INS = 10


class Span(NamedTuple):
    """A pair of marks, either of which may be in another sentence, around text[start:end]."""

    opening: str
    closing: str
    start: int
    end: int
    is_aside: bool = False


class StandIn(NamedTuple):
    literal: str
    is_positional: bool
    """Whether it must keep its order among others that are."""
    was_glued: tuple[bool, bool]
    """Whether it was parted from a word on its left, and on its right."""


@dataclass(slots=True)
class Masked:
    text: str = ""
    stand_ins: dict[str, StandIn] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    """Those that are left to the model."""
    figures: list["Figure"] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    """In the order that they open."""


def mask(
    text: str, passage: Passage, checks: Sequence[Check], failures: Sequence[Check], style: int, languages: Languages
) -> Masked | None:
    """None if the sentence needs more stand-ins than a model can keep apart.

    Each failure of a check takes it a step further from the model: a term from its own words to its translation, a
    value from itself to another of its kind, and anything at last to a bare name or number.
    """
    shouted = is_shouted(text)
    if not (checks or shouted or (passage.marks and MARK.search(text))):
        return Masked(text)
    masker = _Masker(text.lower() if shouted and len(text.lower()) == len(text) else text, passage, style, languages)
    marks = [(*found.span(), None) for found in MARK.finditer(text)]
    for start, end, check in sorted([*((own.start, own.end, own) for own in checks), *marks], key=lambda own: own[0]):
        masker.move_to(start, end)
        if not (masker.check(check, failures.count(check), text[start:end]) if check else masker.mark(text[start])):
            return None
    masker.move_to(len(text), len(text))
    return masker.masked


def pattern_of(stand_in: str) -> re.Pattern[str]:
    if stand_in.isdigit():  # and not as part of a longer number, or with a scale that the model made up
        return re.compile(rf"(?<![0-9])(?<![0-9][.,]){stand_in}(?![.,]?[0-9]| ?[万亿]| (?:m|b|tr)illi)")
    return re.compile(f"(?<![A-Za-zÀ-ɏ]){stand_in}(?![A-Za-zÀ-ɏ])", re.IGNORECASE | re.ASCII)


class _Masker:
    """Builds a `Masked` from left to right. Its methods return False once the stand-ins have run out."""

    def __init__(self, text: str, passage: Passage, style: int, languages: Languages) -> None:
        self.masked, self._text, self._passage, self._languages = Masked(), text, passage, languages
        self._pools = {"word": _unused(WORDS[style % 2], text), "number": _unused(NUMBERS[style % 2], text)}
        self._unclosed: dict[str, int] = {}
        self._end = 0

    def move_to(self, start: int, end: int) -> None:
        """Copy the prose up to the next span."""
        self.masked.text += self._text[self._end : start]
        self._end = end

    def check(self, check: Check, failures: int, typed: str) -> bool:
        if check.value and self._figure(check, failures, typed):
            return True
        if check.pattern and failures <= check.is_term:
            self.masked.checks.append(check)
            self.masked.text += check.literal if failures or not check.is_term else self._text[check.start : check.end]
            return True
        return self._stand_in(check.kind, check.literal, is_copy=check.literal == typed)

    def mark(self, character: str) -> bool:
        mark, spans, here = self._passage[character], self.masked.spans, len(self.masked.text)
        if mark.kind in self._pools:
            return self._stand_in(mark.kind, character, is_copy=True, is_positional=mark.is_positional)
        if mark.kind == "open":
            self._unclosed[character] = len(spans)
            spans.append(Span(character, "", here, len(self._text) * 8))
        elif mark.kind == "close" and (index := self._unclosed.pop(mark.partner, None)) is not None:
            spans[index] = spans[index]._replace(closing=character, end=here)
        elif mark.kind == "close":
            spans.insert(0, Span("", character, 0, here))
            self._unclosed = {opening: index + 1 for opening, index in self._unclosed.items()}
        else:
            self._aside(character)
        return True

    def _aside(self, character: str) -> None:
        """It goes after whatever translates the word before it."""
        masked = self.masked
        space, masked.text = " " if masked.text.endswith(" ") else "", masked.text.rstrip()
        word = re.search(r"(?:\w{1,30}|\S)\W{0,3}$", masked.text)
        masked.spans.append(Span("", space + character, word.start() if word else 0, len(masked.text), True))
        if not self._following.isspace():
            masked.text += space

    def _figure(self, check: Check, failures: int, typed: str) -> bool:
        from nmtkit.translation.guard.figures import Figure, is_easy, stand_in_for

        assert check.value
        masked, step = self.masked, failures if is_easy(check.value, self._languages) else failures + 1
        if step == 0:
            shown, text = check.value, self._text[check.start : check.end]
        elif step == 1 and (
            own := stand_in_for(check.value, self._text + masked.text, self._pools["number"], self._languages)
        ):
            shown, text = own
        else:
            return False
        masked.figures.append(Figure(check, shown, is_stand_in=step == 1))
        ends_sentence = typed.endswith(".") and not MARK.sub("", self._text[self._end :])  # as "at 6 p.m." does
        masked.text += text.removesuffix(".") + "." if ends_sentence else text
        return True

    def _stand_in(self, kind: Kind, literal: str, is_copy: bool, is_positional: bool = False) -> bool:
        masked = self.masked
        if not (name := next(self._pools[kind], None)) or len(masked.stand_ins) == MOST_STAND_INS:
            return False
        left, right = masked.text[-1:], self._following
        masked.stand_ins[name] = StandIn(
            literal, is_positional, (is_copy and _is_glued(left), is_copy and _is_glued(right))
        )
        masked.text += f"{' ' if left.isalnum() else ''}{name}{' ' if right.isalnum() else ''}"
        return True

    @property
    def _following(self) -> str:
        return self._text[self._end : self._end + 1]


def _unused(stand_ins: list[str], text: str) -> Iterator[str]:
    return (stand_in for stand_in in stand_ins if stand_in.lower() not in text.lower())


def _is_glued(neighbour: str) -> bool:
    return neighbour.isalnum() and not is_han(neighbour)
