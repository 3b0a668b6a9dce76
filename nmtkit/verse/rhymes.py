"""The Pingshui table (平水韵): each character's rhyme groups, and through them its tones."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nmtkit.text.chinese import simplified

TABLE = Path(__file__).with_name("pingshui.json")
LEVEL, OBLIQUE = "平", "仄"

_NEIGHBOURS = ("东冬", "江阳", "支微齐", "鱼虞", "佳灰", "真文元", "元寒删先", "萧肴豪", "歌麻", "庚青蒸", "覃盐咸")


@dataclass(frozen=True, eq=False)
class RhymeGroup:
    name: str
    """The character that it is known by, such as 东."""
    tone: str
    """平, 上, 去 or 入."""
    characters: str

    @property
    def is_level(self) -> bool:
        return self.tone == LEVEL

    def neighbours(self, other: "RhymeGroup") -> bool:
        """Whether a first line may borrow `other` (邻韵)."""
        return other is self or any(self.name in near and other.name in near for near in _NEIGHBOURS)


@cache
def all_groups() -> tuple[RhymeGroup, ...]:
    return tuple(RhymeGroup(*group) for group in json.loads(TABLE.read_text(encoding="utf-8"))["groups"])


@cache
def _index() -> dict[str, tuple[RhymeGroup, ...]]:
    index: dict[str, tuple[RhymeGroup, ...]] = {}
    for group in all_groups():
        for character in group.characters:
            index[character] = (*index.get(character, ()), group)
    return index


def is_listed(character: str) -> bool:
    return character in _index()


@cache
def groups_of(character: str) -> tuple[RhymeGroup, ...]:
    """Empty for a character that the table lacks. A variant form is looked up by its simplified one."""
    return _index().get(character) or _index().get(simplified(character), ())


@cache
def tones_of(character: str) -> str:
    """平, 仄, or both: for a character with several readings, and for one that the table lacks."""
    levels = {group.is_level for group in groups_of(character)} or {True, False}
    return LEVEL * (True in levels) + OBLIQUE * (False in levels)


def rhymes_in(character: str, group: RhymeGroup) -> bool:
    """A character that the table lacks is given the benefit of the doubt."""
    return group in (groups_of(character) or (group,))
