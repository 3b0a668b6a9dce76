"""What every format gives: stretches of a document, each with its prose and a way to write it anew."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from nmtkit.errors import NmtkitError
from nmtkit.text.passage import Passage


@dataclass(frozen=True)
class Document:
    text: str
    """With LF line ends, and no BOM."""
    name: str
    target_lang: str | None = None
    columns: Sequence[str] = ()
    warnings: list[tuple[int, str]] = field(default_factory=list)
    """Each with its offset in the text."""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def error(self, line_index: int, cause: str) -> NmtkitError:
        return NmtkitError(f"{self.name}, line {line_index + 1}: {cause}")


class Unit(NamedTuple):
    """text[start:end], which `write` replaces, given the translations of `passages`. None leaves it as it is."""

    start: int
    end: int
    passages: Sequence[Passage]
    write: Callable[[Sequence[Passage]], str | None]

    @classmethod
    def of(cls, start: int, end: int, passage: Passage, write: Callable[[Passage], str]) -> "Unit":
        """For one passage. If translating does not change it, it keeps its own wrapping and escapes."""
        return cls(start, end, [passage], lambda done: None if done[0].text == passage.text else write(done[0]))

    @classmethod
    def fixed(cls, start: int, end: int, text: str) -> "Unit":
        return cls(start, end, [], lambda _: text)


def edits(units: Iterable[Unit], translations: Iterable[Passage]) -> Iterator[tuple[int, int, str]]:
    remaining = iter(translations)
    for unit in units:
        if (text := unit.write(list(islice(remaining, len(unit.passages))))) is not None:
            yield unit.start, unit.end, text


def splice(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    parts, position = [], 0
    for start, end, replacement in sorted(changes):
        parts += [text[position:start], replacement]
        position = end
    return "".join(parts) + text[position:]
