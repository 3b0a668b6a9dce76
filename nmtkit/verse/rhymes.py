"""Rhyme books: each character's rhyme groups, and the tones that it takes in a line."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from nmtkit.text.chinese import simplified
from nmtkit.verse.spelling import standard

TABLES = Path(__file__).with_name("tables")
LEVEL, OBLIQUE, EITHER = "平", "仄", "中"

BookName = Literal["pingshui", "cilin", "xinyun"]
"""平水韵, 词林正韵 and 中华新韵."""

_NEIGHBOURS = ("东冬", "江阳", "支微齐", "鱼虞", "佳灰", "真文元", "元寒删先", "萧肴豪", "歌麻", "庚青蒸", "覃盐咸")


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


class RhymeBook:
    def __init__(self, groups: Iterable[RhymeGroup], usual: Mapping[str, str], words: Mapping[str, str]) -> None:
        """`usual` is the tone of a character whose other readings are rare.

        `words` settles such characters in context: for two characters, a tone each, or ？ for no ruling.
        """
        self.groups, self.words, self._usual = tuple(groups), words, usual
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
            before, after = spelt[max(0, place - 1) : place + 1], spelt[place : place + 2]
            rulings = {self.words.get(before, "？？")[1], self.words.get(after, "？？")[0]} - {"？"}
            if rulings:
                tones[place] = rulings.pop() if len(rulings) == 1 else EITHER
        return "".join(tones)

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


def rhyme_book(name: BookName = "pingshui") -> RhymeBook:
    return _load(name)  # one object however it is asked for, since groups compare by identity


@cache
def _load(name: BookName) -> RhymeBook:
    def read(stem: str) -> dict[str, dict[str, str]]:
        return json.loads((TABLES / f"{stem}.json").read_text(encoding="utf-8"))

    table = read(name)
    readings = read("pingshui") if name == "cilin" else table  # 词林正韵 only regroups Pingshui's characters
    usual = {character: tone for tone, characters in readings["usual"].items() for character in characters}
    words = {word: tones for tones, listed in readings["words"].items() for word in listed.split()}
    return RhymeBook((RhymeGroup(*group) for group in table["groups"]), usual, words)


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
