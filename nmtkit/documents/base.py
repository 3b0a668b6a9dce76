"""What every reader gives: stretches of a text, each with its prose and a way to write it anew."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from nmtkit.documents.request import Request
from nmtkit.errors import NmtkitError
from nmtkit.text.passage import Passage, has_prose

Change = tuple[int, int, str]
"""What to put in place of text[start:end]."""


@dataclass
class Document:
    text: str
    """With LF line ends, and no BOM."""
    request: Request
    target_lang: str | None = field(init=False)
    """The reader of a file that names its own may change it."""
    warnings: list[tuple[int, str]] = field(default_factory=list)
    """Each with its offset in the text."""

    def __post_init__(self) -> None:
        self.target_lang = self.request.target_lang

    @property
    def name(self) -> str:
        return self.request.name

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def line_at(self, offset: int) -> int:
        """From 1."""
        return bisect_right(self.line_starts, offset)

    def error(self, line_index: int, cause: str) -> NmtkitError:
        return NmtkitError(f"{self.name}, line {line_index + 1}: {cause}")

    def error_at(self, offset: int, cause: str) -> NmtkitError:
        return self.error(self.line_at(offset) - 1, cause)


class Prose(NamedTuple):
    """Passages, and how their translations make up one text."""

    passages: Sequence[Passage]
    write: Callable[[Sequence[Passage]], str]

    @classmethod
    def within(cls, text: str, units: Iterable["Unit"]) -> "Prose":
        """A text that is a small document itself."""
        kept = worth_writing(units)
        return cls(passages_of(kept), lambda done: splice(text, edits(kept, done)))

    @classmethod
    def joined(cls, parts: Sequence["Prose | str"], join: Callable[[list[str]], str] = "".join) -> "Prose":
        def write(done: Sequence[Passage]) -> str:
            remaining = iter(done)
            return join([p if isinstance(p, str) else p.write(list(islice(remaining, len(p.passages)))) for p in parts])

        return cls([each for part in parts if not isinstance(part, str) for each in part.passages], write)

    def then(self, finish: Callable[[str], str]) -> "Prose":
        return Prose(self.passages, lambda done: finish(self.write(done)))


class Unit(NamedTuple):
    """text[start:end], which `write` replaces, given the translations of `passages`. None leaves it as it is."""

    start: int
    end: int
    passages: Sequence[Passage]
    write: Callable[[Sequence[Passage]], str | None]
    setting: str = ""
    """What besides its own text decides how it is written, such as the indent of a list."""
    is_label: bool = False
    """It names the document's language, and so is written only if something was translated."""

    @classmethod
    def of(
        cls,
        start: int,
        end: int,
        passage: Passage,
        write: Callable[[Passage], str],
        inner: Mapping[str, Prose] | None = None,
    ) -> "Unit":
        """For one passage. If translating does not change it, it keeps its own wrapping and escapes.

        `inner` has the prose inside its marks, such as an image's description, by each mark's literal.
        """
        if not inner:
            return cls(start, end, [passage], lambda done: None if done[0].text == passage.text else write(done[0]))

        passages = [passage, *(each for own in inner.values() for each in own.passages)]

        def written(done: Sequence[Passage]) -> str | None:
            if are_unchanged(passages, done):
                return None
            remaining = iter(done[1:])
            new = {old: own.write(list(islice(remaining, len(own.passages)))) for old, own in inner.items()}
            marks = [mark._replace(literal=new.get(mark.literal, mark.literal)) for mark in passage.marks]
            return write(Passage(done[0].text, marks))

        return cls(start, end, passages, written)

    @classmethod
    def of_value(cls, start: int, end: int, value: str, prose: Prose, spell: Callable[[str], str]) -> "Unit":
        """For a value that the document spells with quotes or escapes, which stay unless the value changes."""
        return cls(start, end, prose.passages, lambda done: None if (new := prose.write(done)) == value else spell(new))

    @classmethod
    def fixed(cls, start: int, end: int, text: str) -> "Unit":
        return cls(start, end, [], lambda _: text)

    @classmethod
    def label(cls, start: int, end: int, text: str) -> "Unit":
        return cls(start, end, [], lambda _: text, is_label=True)

    def moved(self, offset: int) -> "Unit":
        return self._replace(start=self.start + offset, end=self.end + offset)


class Member(NamedTuple):
    """An entry of a file whose translations are found by key. A group has `members`."""

    key: str
    start: int
    end: int
    members: Sequence["Member"] = ()
    is_blank: bool = False
    joint: str = ""
    """What stands between its members, besides space."""
    source: str | None = None
    """What it translates, in a file that holds that too."""


def are_unchanged(sources: Sequence[Passage], translations: Sequence[Passage]) -> bool:
    return all(source.text == done.text for source, done in zip(sources, translations, strict=True))


def worth_writing(units: Iterable[Unit]) -> list[Unit]:
    """In order, without those whose passages have no words."""
    kept = (unit for unit in units if not unit.passages or any(has_prose(each.text) for each in unit.passages))
    return sorted(kept, key=lambda unit: (unit.start, unit.end))


def passages_of(units: Iterable[Unit]) -> list[Passage]:
    return [each for unit in units for each in unit.passages]


def edits(units: Iterable[Unit], translations: Iterable[Passage]) -> Iterator[Change]:
    remaining = iter(translations)
    for unit in units:
        if (text := unit.write(list(islice(remaining, len(unit.passages))))) is not None:
            yield unit.start, unit.end, text


def splice(text: str, changes: Iterable[Change]) -> str:
    parts, position = [], 0
    for start, end, replacement in sorted(changes, key=lambda change: change[:2]):
        parts += [text[position:start], replacement]
        position = end
    return "".join(parts) + text[position:]
