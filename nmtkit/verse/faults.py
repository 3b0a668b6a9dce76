"""What the checker finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from nmtkit.verse.rhymes import RhymeGroup

RuleName = Literal["孤平", "三平尾", "失对", "失粘", "出律", "出韵", "重韵"]


@dataclass(frozen=True)
class Suggestion:
    place: int
    """In the fault's line, from 1."""
    characters: tuple[str, ...]
    """Each would mend that place. The likeliest comes first."""


@dataclass(frozen=True)
class Fault:
    rule: Literal["shape", "tone", "rhyme"]
    line: int | None
    """From 1."""
    message: str
    name: RuleName | None = None
    places: tuple[int, ...] = ()
    """The characters at fault in its line, from 1. None, for a fault of the whole line or poem."""
    suggestions: tuple[Suggestion, ...] = ()

    def __str__(self) -> str:
        return ": ".join(filter(None, [f"line {self.line}" if self.line else "", self.name, self.message]))


@dataclass(frozen=True)
class Verdict:
    lines: list[str]
    tones: list[str]
    """平 or 仄 for each character; 中 where it reads both ways, and ？ where the rhyme book lacks it."""
    form: str | None
    scheme: str | None
    rhyme: RhymeGroup | None
    """The first, in a 词 that changes rhyme."""
    faults: list[Fault]
    remarks: list[str]
    rhyming: Mapping[int, RhymeGroup | None] = field(default_factory=dict)
    """The lines that should end in a rhyme, from 1, each with its group."""

    @property
    def rules(self) -> list[RuleName]:
        return list(dict.fromkeys(fault.name for fault in self.faults if fault.name))
