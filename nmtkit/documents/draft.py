"""A file that has been read: its passages, and the way back to bytes with its BOM and line ends kept."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from nmtkit.documents.base import Change, Document, Unit, splice, worth_writing
from nmtkit.documents.request import Request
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
        paragraph = max(1, bisect_right(self.units, offset, key=lambda unit: unit.start))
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

    def written(self, translations: Iterable[Done], is_labelled: bool = False) -> list[list[str | None]]:
        """For each part, what each of its units becomes. `is_labelled` writes labels even if nothing is translated."""
        remaining, written = iter(translations), []
        for part in self.parts:
            own = []
            for unit in part.units:
                done = list(islice(remaining, len(unit.passages)))
                part.document.warnings += [(unit.start, warning) for each in done for warning in each.warnings]
                text = unit.write([each.passage for each in done])
                is_labelled = is_labelled or not (text is None or unit.is_label)
                own.append((unit, text))
            written.append(own)
        next(remaining, None)  # so that whatever watches them sees their end
        return [[text if is_labelled or not unit.is_label else None for unit, text in own] for own in written]

    def texts(self, translations: Iterable[Done], is_labelled: bool = False) -> list[str]:
        return [
            part.rewritten(
                (unit.start, unit.end, text) for unit, text in zip(part.units, own, strict=True) if text is not None
            )
            for part, own in zip(self.parts, self.written(translations, is_labelled), strict=True)
        ]

    @property
    def warnings(self) -> list[str]:
        """Each after its place. A whole file is usually in one script, so a foreign one is named once."""
        found: dict[str, str] = {}
        for part in self.parts:
            for at, text in sorted(part.document.warnings):
                warning = f"{part.place(at)}: {text}"
                found.setdefault(text if " script" in text else warning, warning)
        return list(found.values())

    @property
    def _owners(self) -> Iterator[tuple[Part, Unit]]:
        return ((part, unit) for part in self.parts for unit in part.units)


def normalised(text: str) -> str:
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
