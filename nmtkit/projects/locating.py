"""Which text of a file that people have edited stands for each piece that was written to it.

The pieces alternate: a joint, such as a blank line or a list's bullet, and then a passage or a block of code.
"""

import re
from collections.abc import Sequence
from itertools import accumulate, islice, pairwise
from statistics import median_low
from typing import NamedTuple

from nmtkit.projects.fingerprints import Fingerprints
from nmtkit.projects.record import Entry, State

_TELLING = 16  # characters, from which a piece is unlikely to occur by chance
_WITNESSES = 5  # so that one paragraph that was moved does not mislead


class Held(NamedTuple):
    """A piece as the file now has it."""

    entry: Entry
    text: str
    is_changed: bool

    @property
    def is_by_hand(self) -> bool:
        return self.is_changed or self.entry.state != State.MACHINE


class _Stretch(NamedTuple):
    """Pieces first to last, which lie in text[start:end]."""

    first: int
    last: int
    start: int
    end: int


def locate(entries: Sequence[Entry], text: str) -> list[Held]:
    """All of the text goes to some piece. Whole paragraphs that were added become new pieces, with no source."""
    if not (entries or text):
        return []
    starts, held, end = _Search(entries, text).starts(), list[Held](), 0
    waiting: list[Entry] = []
    for index, entry in enumerate([*entries, Entry(0, 0, 0)]):
        start = starts.get(index) if index < len(entries) else len(text)
        if start is None:
            waiting.append(entry)
            continue
        between, own = text[end:start], Held(entry, text[start : start + entry.length], False)
        if waiting:
            owner = next((at for at, each in enumerate(waiting) if each.note), 0)
            held += [Held(each, between if at == owner else "", True) for at, each in enumerate(waiting)]
        elif between:
            own = _insert(held, between, own)
        held.append(own)
        waiting, end = [], start + entry.length
    return held[:-1]


def _insert(held: list[Held], text: str, following: Held) -> Held:
    """Gives text that lies between two unchanged pieces to one of them, or makes it a piece. Returns the second."""
    added = [Held(Entry(0, 0, 0), "", False), Held(Entry(0, 0, 0, state=State.EDITED), text, True)]
    if not any(each.text for each in held) and text.endswith("\n"):
        held[:0] = added
    elif len(held) % 2 == 0:  # after a passage, and before a joint
        if re.match(r"\n[ \t]*\n", text) or ("\n" in following.text and text.startswith(following.text)):
            held += added
        elif not held:
            return following._replace(text=text + following.text, is_changed=True)
        else:
            held[-1] = held[-1]._replace(text=held[-1].text + text, is_changed=True)
    elif "\n" in (joint := held[-1].text) and text.endswith(joint):
        held[-1:-1] = [added[0], added[1]._replace(text=joint + text.removesuffix(joint))]
    elif following.entry.length:
        return following._replace(text=text + following.text, is_changed=True)
    else:
        held[-1] = held[-1]._replace(text=joint + text, is_changed=True)
    return following


class _Search:
    """Unchanged pieces are taken from both ends, then one is found in the middle, and each half is done likewise."""

    def __init__(self, entries: Sequence[Entry], text: str) -> None:
        self._entries, self._text = entries, Fingerprints(text)
        self._offsets = [0, *accumulate(entry.length for entry in entries)]
        self._starts: dict[int, int] = {}
        self._absent: set[int] = set()

    def starts(self) -> dict[int, int]:
        """Of the pieces that are unchanged."""
        waiting = [_Stretch(0, len(self._entries), 0, len(self._text.text))]
        while waiting:
            first, last, start, end = stretch = self._trimmed(waiting.pop())
            if anchors := self._anchors(stretch):
                for index, at in anchors:
                    self._starts[index] = at
                    waiting.append(_Stretch(first, index, start, at))
                    first, start = index + 1, at + self._entries[index].length
                waiting.append(_Stretch(first, last, start, end))
        return self._starts

    def _is_at(self, index: int, start: int) -> bool:
        entry = self._entries[index]
        return self._text.of(start, start + entry.length) == entry.fingerprint

    def _trimmed(self, stretch: _Stretch) -> _Stretch:
        first, last, start, end = stretch
        while first < last and start + self._entries[first].length <= end and self._is_at(first, start):
            self._starts[first] = start
            first, start = first + 1, start + self._entries[first].length
        while first < last and (at := end - self._entries[last - 1].length) >= start and self._is_at(last - 1, at):
            self._starts[last - 1] = at
            last, end = last - 1, at
        return _Stretch(first, last, start, end)

    def _anchors(self, stretch: _Stretch) -> list[tuple[int, int]]:
        """Pieces and their starts, in order."""
        entries = self._entries
        own = [
            index for index in range(stretch.first, stretch.last) if entries[index].length and index not in self._absent
        ]
        own.sort(key=lambda index: -entries[index].length)
        telling = (self._nearest(index, stretch) for index in own if entries[index].length >= _TELLING)
        if found := list(islice(filter(None, telling), _WITNESSES)):
            usual = median_low(at - self._offsets[index] for index, at in found)
            return [next((index, at) for index, at in found if at - self._offsets[index] == usual)]
        for index in sorted(own, key=lambda index: index % 2):  # joints first: a short passage may be a word of another
            if places := self._places(index, stretch):
                alike = sorted(other for other in own if entries[other][1:3] == entries[index][1:3])
                is_apart = all(b - a >= entries[index].length for a, b in pairwise(places))
                if len(alike) == len(places) and is_apart:
                    return list(zip(alike, places, strict=True))
                return [anchor] if (anchor := self._nearest(index, stretch)) else []
        return []

    def _places(self, index: int, stretch: _Stretch) -> list[int]:
        entry = self._entries[index]
        places = [] if index in self._absent else self._text.find(entry.fingerprint, entry.length, *stretch[2:])
        if not places:
            self._absent.add(index)
        return places

    def _nearest(self, index: int, stretch: _Stretch) -> tuple[int, int] | None:
        """To where it would be, had the whole stretch grown evenly."""
        before, whole = (self._offsets[each] - self._offsets[stretch.first] for each in (index, stretch.last))
        expected = stretch.start + (stretch.end - stretch.start) * before / whole
        places = self._places(index, stretch)
        return (index, min(places, key=lambda at: abs(at - expected))) if places else None
