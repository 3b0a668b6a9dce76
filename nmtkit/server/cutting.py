"""A text as its lines or its sentences, and the same text again with others in their places."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nmtkit.text.sentences import split_sentences
from nmtkit.translation import layout

_LINE = re.compile(r"(\S(?:[^\r\n]*\S)?)")


class Cut(NamedTuple):
    pieces: list[str]
    gaps: list[str | None]
    """Before each piece, and after the last. None is the joint of two sentences, which depends on their script."""

    @classmethod
    def into_lines(cls, text: str) -> "Cut":
        parts = _LINE.split(text)
        return cls(parts[1::2], [*parts[::2]])

    def into_sentences(self, languages: Iterable[str]) -> "tuple[Cut, list[str]]":
        """Given the language of each line; with that of each sentence."""
        cut, owners = Cut([], self.gaps[:1]), list[str]()
        for line, language, gap in zip(self.pieces, languages, self.gaps[1:], strict=True):
            sentences = split_sentences(line, language) or [line]
            cut.pieces.extend(sentences)
            cut.gaps.extend([*(None for _ in sentences[1:]), gap])
            owners += [language] * len(sentences)
        return cut, owners

    def gaps_around(self, pieces: list[str]) -> Iterator[str]:
        for index, gap in enumerate(self.gaps):
            if gap is None:
                left, right = pieces[index - 1 : index + 1]
                gap = " " if layout.join([left, None, right]) != left + right else ""
            yield gap

    def joined(self, pieces: list[str]) -> str:
        return "".join(gap + piece for gap, piece in zip(self.gaps_around(pieces), [*pieces, ""], strict=True))
