"""Rhyme books: each character's rhyme groups, and the tones that it takes in a line."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from nmtkit.text.chinese import simplified
from nmtkit.verse.spelling import standard

TABLES = Path(__file__).with_name("tables")
LEVEL, OBLIQUE, EITHER = "平", "仄", "中"

BookName = Literal["pingshui", "cilin", "xinyun"]
"""平水韵, 词林正韵 and 中华新韵."""

_NEIGHBOURS = ("东冬", "江阳", "支微齐", "鱼虞", "佳灰", "真文元", "元寒删先", "萧肴豪", "歌麻", "庚青蒸", "覃盐咸")
# The 部 of 词林正韵 that Song poets let rhyme together, as their nasal endings and their stops were merging.
_MINGLED = ("六 十一 十三", "七 十四", "十七 十八", "十八 十九")


@dataclass(frozen=True, eq=False)
class RhymeGroup:
    name: str
    """Such as 东 or 第一部. Outside Pingshui, a level and an oblique group share each name."""
    tone: str
    """平, 上, 去, 入, or 仄 where the book does not part the oblique tones."""
    characters: str

    @property
    def is_level(self) -> bool:
        return self.tone == LEVEL

    def neighbours(self, other: "RhymeGroup") -> bool:
        """Whether a first line may borrow `other` (邻韵)."""
        return other is self or any(self.name in near and other.name in near for near in _NEIGHBOURS)

    def mingles_with(self, other: "RhymeGroup") -> bool:
        """Whether a 词 may borrow `other` (通押)."""
        return any({self.name, other.name} <= {f"第{n}部" for n in near.split()} for near in _MINGLED)


@dataclass(frozen=True)
class Doubts:
    """How far a user's poem may stray from the usual tones."""

    loose: str = ""
    """The characters whose rare tone is not confined to its own words."""
    settled: Mapping[str, str] = field(default_factory=dict)
    """The words that leave no doubt, written as `RhymeBook.words` are."""


class RhymeBook:
    def __init__(
        self,
        groups: Iterable[RhymeGroup],
        usual: Mapping[str, str],
        words: Mapping[str, str],
        doubts: Doubts | None = None,
    ) -> None:
        """`usual` is the tone of a character whose other readings are rare.

        `words` settles such characters in context: for two characters, a tone each, or ？ for no ruling.
        """
        self.groups, self.words, self._usual = tuple(groups), words, usual
        self._doubts = doubts or Doubts(settled=words)
        self._index: dict[str, tuple[RhymeGroup, ...]] = {}
        for group in self.groups:
            for character in group.characters:
                self._index[character] = (*self._index.get(character, ()), group)
        self.groups_of = cache(self._groups_of)
        self._listed_tone = cache(self._listed)
        self.tone_of = cache(self._tone_of)

    def _groups_of(self, character: str) -> tuple[RhymeGroup, ...]:
        """Empty for a character that the book lacks. A variant is looked up by its standard form."""
        return self._index.get(character) or self._index.get(standard(character), ())

    def _listed(self, character: str) -> str:
        tones = {LEVEL if group.is_level else OBLIQUE for group in self.groups_of(character)}
        return tones.pop() if len(tones) == 1 else EITHER

    def _tone_of(self, character: str) -> str:
        """Out of context: 平, 仄, or 中 if both are common or the book lacks the character."""
        listed = self._listed_tone(character)
        return self._usual.get(simplified(character), EITHER) if listed == EITHER else listed

    def tones(self, line: str) -> str:
        """For each character, in the context of its neighbours."""
        tones = list(map(self.tone_of, line))
        doubtful = [place for place, character in enumerate(line) if self._listed_tone(character) == EITHER]
        spelt = simplified(line) if doubtful else line
        for place in doubtful:
            tones[place] = _ruling(self.words, spelt, place) or tones[place]
        return "".join(tones)

    def doubtful(self, line: str) -> list[int]:
        """The places that could be read in the other tone: as a rarer reading, or as 沈 is read for 沉."""
        tones, spelt, everyday = self.tones(line), simplified(line), standard(line)
        respelt = self.tones("".join(a if b == c else c for a, b, c in zip(line, spelt, everyday, strict=True)))

        def has_rarer_reading(place: int) -> bool:
            is_open = self.tone_of(line[place]) == EITHER or spelt[place] in self._doubts.loose
            is_listed = self._listed_tone(line[place]) == EITHER
            return is_open and is_listed and not _ruling(self._doubts.settled, spelt, place)

        return [n for n, tone in enumerate(tones) if tone != EITHER and (respelt[n] != tone or has_rarer_reading(n))]

    def rhymes_in(self, character: str, group: RhymeGroup) -> bool:
        """A character that the book lacks is given the benefit of the doubt."""
        return group in (self.groups_of(character) or (group,))

    def nearest(self, other: RhymeGroup) -> RhymeGroup:
        """The group that shares most characters with one from another book."""
        if other in self.groups:
            return other
        members = set(other.characters)
        alike = (group for group in self.groups if group.is_level == other.is_level)
        return max(alike, key=lambda group: len(members.intersection(group.characters)))


def _ruling(words: Mapping[str, str], line: str, place: int) -> str:
    """The tone that its neighbours give a character, if they give it any."""
    before, after = line[max(0, place - 1) : place + 1], line[place : place + 2]
    rulings = {words.get(before, "？？")[1], words.get(after, "？？")[0]} - {"？"}
    return EITHER if len(rulings) > 1 else "".join(rulings)


def rhyme_book(name: BookName = "pingshui") -> RhymeBook:
    return _load(name)  # one object however it is asked for, since groups compare by identity


@cache
def _load(name: BookName) -> RhymeBook:
    def read(stem: str) -> Any:
        return json.loads((TABLES / f"{stem}.json").read_text(encoding="utf-8"))

    def rulings(key: str) -> dict[str, str]:
        return {word: tones for tones, listed in readings[key].items() for word in listed.split()}

    table = read(name)
    readings = read("pingshui") if name == "cilin" else table  # 词林正韵 only regroups Pingshui's characters
    usual = {character: tone for tone, characters in readings["usual"].items() for character in characters}
    doubts = Doubts(readings["loose"], rulings("settled")) if "loose" in readings else None
    return RhymeBook((RhymeGroup(*group) for group in table["groups"]), usual, rulings("words"), doubts)


# Shortcuts to the Pingshui book.


def all_groups() -> tuple[RhymeGroup, ...]:
    return rhyme_book().groups


def groups_of(character: str) -> tuple[RhymeGroup, ...]:
    return rhyme_book().groups_of(character)


def is_listed(character: str) -> bool:
    return bool(groups_of(character))


def tones_of(character: str) -> str:
    """平, 仄, or both."""
    return rhyme_book().tone_of(character).replace(EITHER, LEVEL + OBLIQUE)


def rhymes_in(character: str, group: RhymeGroup) -> bool:
    return rhyme_book().rhymes_in(character, group)
