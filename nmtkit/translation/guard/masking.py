"""A sentence as the model is shown it, with stand-ins for what must be copied, and the way back."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nmtkit.text.chinese import is_han
from nmtkit.text.passage import MARK, Passage
from nmtkit.translation.guard.casing import is_shouted
from nmtkit.translation.guard.checks import Check

# Names and numbers that models copy, in two styles: where one fails, the other may not.
_WORDS = ("Zeb Kip Vox Jex Quin Wex Yun Dax Fyn Gip".split(), "ZK XB QV JX KW VZ YB WX BQ DZ".split())  # noqa: SIM905
_NUMBERS = ("37 48 59 26 63 74 85 92 43 56".split(), "317 428 539 246 653 764 875 982 413 526".split())  # noqa: SIM905
MOST_STAND_INS = 10


class Span(NamedTuple):
    """A pair of marks, either of which may be in another sentence, around text[start:end]."""

    opening: str
    closing: str
    start: int
    end: int
    is_aside: bool = False


@dataclass(slots=True)
class Masked:
    text: str = ""
    stand_ins: dict[str, str] = field(default_factory=dict)
    """What to write for each."""
    positional: list[str] = field(default_factory=list)
    """Stand-ins that must keep their order."""
    checks: list[Check] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    """In the order that they open."""
    glued: dict[str, tuple[bool, bool]] = field(default_factory=dict)
    """Whether a stand-in was parted from a word on its left, and on its right."""

    def failed_checks(self, written: str) -> list[Check]:
        wanted = Counter(check.pattern for check in self.checks)
        found = {pattern: len(re.findall(pattern, written)) for pattern in wanted}
        # A figure must not be repeated. A word can come again in its own right.
        return [
            check
            for check in self.checks
            if found[check.pattern] < wanted[check.pattern]
            or (
                check.kind == "number"
                and found[check.pattern] > max(wanted[check.pattern], len(re.findall(check.pattern, self.text)))
            )
        ]

    def has_its_stand_ins(self, written: str) -> bool:
        found = {
            stand_in: [each.start() for each in pattern_of(stand_in).finditer(written)] for stand_in in self.stand_ins
        }
        order = [found[stand_in] for stand_in in self.positional]
        return all(len(places) == 1 for places in found.values()) and order == sorted(order)

    def restore(self, written: str) -> str:
        if not self.stand_ins:
            return written
        names = {stand_in.lower(): stand_in for stand_in in self.stand_ins}
        pattern = "|".join(
            " ?" * self.glued[name][0] + pattern_of(name).pattern + " ?" * self.glued[name][1]
            for name in self.stand_ins
        )
        return re.sub(
            pattern, lambda found: self.stand_ins[names[found[0].strip().lower()]], written, flags=re.I | re.A
        )


def pattern_of(stand_in: str) -> re.Pattern[str]:
    edge = r"\d" if stand_in.isdigit() else "[A-Za-zÀ-ɏ]"
    return re.compile(f"(?<!{edge}){stand_in}(?!{edge})", re.IGNORECASE | re.ASCII)


def mask(
    text: str, passage: Passage, checks: Sequence[Check], failures: Mapping[Check, int], style: int
) -> Masked | None:
    """None if the sentence needs more stand-ins than a model can keep apart.

    A check that has failed gets a stand-in, except that a term is first tried in the target language.
    """
    masked, unclosed = Masked(), dict[str, int]()
    shouted = is_shouted(text)
    pools = {"word": _unused(_WORDS[style % 2], text), "number": _unused(_NUMBERS[style % 2], text)}
    position = 0

    def copy_up_to(end: int) -> None:
        masked.text += text[position:end].lower() if shouted else text[position:end]

    for start, end, check in sorted(
        [*((c.start, c.end, c) for c in checks), *((*m.span(), None) for m in MARK.finditer(text))],
        key=lambda each: each[0],
    ):
        copy_up_to(start)
        position, character = end, text[start]
        kind = check.kind if check else passage[character].kind
        if check and failures.get(check, 0) <= check.is_term:
            masked.checks.append(check)
            masked.text += (
                check.literal if check in failures else text[start:end].lower() if shouted else text[start:end]
            )
        elif kind in pools:
            if not (stand_in := next(pools[kind], None)) or len(masked.stand_ins) == MOST_STAND_INS:
                return None
            masked.stand_ins[stand_in] = check.literal if check else character
            masked.positional += [stand_in] * (not check and passage[character].is_positional)
            neighbours = masked.text[-1:], text[end : end + 1]
            is_copy = not check or check.literal == text[start:end]
            masked.glued[stand_in] = is_copy and _is_glued(neighbours[0]), is_copy and _is_glued(neighbours[1])
            masked.text += " " * neighbours[0].isalnum() + stand_in + " " * neighbours[1].isalnum()
        elif kind == "open":
            unclosed[character] = len(masked.spans)
            masked.spans.append(Span(character, "", len(masked.text), len(text) * 8))
        elif kind == "close" and (index := unclosed.pop(passage[character].partner, None)) is not None:
            masked.spans[index] = masked.spans[index]._replace(closing=character, end=len(masked.text))
        elif kind == "close":
            masked.spans.insert(0, Span("", character, 0, len(masked.text)))
            unclosed = {opening: index + 1 for opening, index in unclosed.items()}
        else:  # an aside goes after whatever translates the word before it
            space, masked.text = " " * masked.text.endswith(" "), masked.text.rstrip()
            word = re.search(r"(?:\w{1,30}|\S)\W{0,3}$", masked.text)
            masked.spans.append(Span("", space + character, word.start() if word else 0, len(masked.text), True))
            masked.text += space * (not text[end : end + 1].isspace())
    copy_up_to(len(text))
    return masked


def _unused(stand_ins: list[str], text: str) -> Iterator[str]:
    return (stand_in for stand_in in stand_ins if stand_in.lower() not in text.lower())


def _is_glued(neighbour: str) -> bool:
    return neighbour.isalnum() and not is_han(neighbour)
