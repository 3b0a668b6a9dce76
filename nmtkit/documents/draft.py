"""A file that has been read: its passages, and the way back to bytes with its BOM and line ends kept."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from nmtkit.documents.base import Change, Document, Request, Unit, splice, worth_writing
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.text.passage import Passage

Reader = Callable[[Document], Iterable[Unit]]


class Done(NamedTuple):
    """A passage's translation, and reasons to doubt it."""

    passage: Passage
    warnings: Sequence[str] = ()


@dataclass
class Part:
    """One text: a whole file, or a member of an archive."""

    original: str
    document: Document
    units: list[Unit]
    member: str = ""
    counts_lines: bool = True
    """False where a line means nothing to the reader of the document, and a paragraph does."""

    @classmethod
    def read(cls, text: str, request: Request, reader: Reader) -> "Part":
        if len(text) > limits.TRANSLATED_CHARACTERS:
            raise NmtkitError(
                f"{request.name}: longer than {limits.TRANSLATED_CHARACTERS:,} characters; translate it in parts"
            )
        document = Document(normalised(text), request)
        return cls(text, document, worth_writing(reader(document)))

    def place(self, offset: int) -> str:
        paragraph = bisect_right(self.units, offset, key=lambda unit: unit.start)
        place = f"line {self.document.line_at(offset)}" if self.counts_lines else f"paragraph {paragraph}"
        return f"{self.member}, {place}" if self.member else place

    def rewritten(self, changes: Iterable[Change]) -> str:
        """`changes` are to the document's text, which has LF alone."""
        body = self.original.removeprefix("\ufeff")
        dropped = [found.start() - count for count, found in enumerate(re.finditer("\r\n", body))]
        newline = found[0] if (found := re.search("\r\n?|\n", body)) else "\n"
        own = (
            (start + bisect_left(dropped, start), end + bisect_left(dropped, end), text.replace("\n", newline))
            for start, end, text in changes
        )
        return self.original[: len(self.original) - len(body)] + splice(body, own)


@dataclass
class Draft:
    name: str
    parts: list[Part]
    pack: Callable[[Sequence[str]], bytes] = field(default=lambda texts: texts[0].encode())
    """Makes the file of each part's text."""

    @property
    def target_lang(self) -> str | None:
        return self.parts[0].document.target_lang

    @cached_property
    def passages(self) -> list[Passage]:
        return [each for _, unit in self._owners for each in unit.passages]

    def place(self, index: int) -> str:
        """Where one of the passages stands."""
        part, unit = next(islice((own for own in self._owners for _ in own[1].passages), index, None))
        return f"{self.name}, {part.place(unit.start)}"

    def changes(self, translations: Iterable[Done]) -> list[list[Change]]:
        """For each part, what each of its units becomes."""
        remaining, changes, is_translated = iter(translations), [], False
        for part in self.parts:
            own = []
            for unit in part.units:
                done = list(islice(remaining, len(unit.passages)))
                part.document.warnings += [(unit.start, warning) for each in done for warning in each.warnings]
                text = unit.write([each.passage for each in done])
                is_translated = is_translated or not (text is None or unit.is_label)
                own.append((unit, text))
            changes.append(own)
        next(remaining, None)  # so that whatever watches them sees their end
        return [
            [(u.start, u.end, text) for u, text in own if text is not None and (is_translated or not u.is_label)]
            for own in changes
        ]

    def texts(self, translations: Iterable[Done]) -> list[str]:
        return [part.rewritten(own) for part, own in zip(self.parts, self.changes(translations), strict=True)]

    @property
    def warnings(self) -> list[str]:
        """Each after its place."""
        found = (f"{part.place(at)}: {text}" for part in self.parts for at, text in sorted(part.document.warnings))
        return list(dict.fromkeys(found))

    @property
    def _owners(self) -> Iterator[tuple[Part, Unit]]:
        return ((part, unit) for part in self.parts for unit in part.units)


def normalised(text: str) -> str:
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
