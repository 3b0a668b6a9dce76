"""Text in which whatever is not prose, such as a tag or a URL, stands as one private-use character."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from nmtkit.errors import NmtkitError

MARKS = "\U000f0000-\U0010fffd"
MARK = re.compile(f"[{MARKS}]")
_FIRST, _COUNT = 0xF0000, 0x1FFFE

Kind = Literal["word", "number", "aside", "break", "open", "close"]
"""A `word` or `number` has a place in the grammar. An `aside`, such as an emoji, only follows a word.
A `break` ends a sentence. `open` and `close` go around words."""


class Mark(NamedTuple):
    kind: Kind
    literal: str
    partner: str = ""
    """The other of an `open` and its `close`."""
    is_positional: bool = False
    """True for fields such as %s, whose order is their meaning."""


@dataclass(frozen=True)
class Passage:
    text: str
    marks: list[Mark] = field(default_factory=list)

    @classmethod
    def plain(cls, text: str) -> "Passage":
        if text.isascii():
            return cls(text, [])
        passage = cls("")
        return passage.with_text(passage.prose(text))

    def with_text(self, text: str) -> "Passage":
        """Other text over the same marks."""
        return Passage(text, self.marks)

    def __getitem__(self, character: str) -> Mark:
        return self.marks[ord(character) - _FIRST]

    def kind_of(self, character: str) -> Kind | None:
        return self[character].kind if MARK.match(character) else None

    def add(self, kind: Kind, literal: str, partner: str = "", is_positional: bool = False) -> str:
        if len(self.marks) == _COUNT:
            raise NmtkitError(f"one passage has more than {_COUNT:,} tags, fields and symbols")
        self.marks.append(Mark(kind, literal, partner, is_positional))
        return chr(_FIRST + len(self.marks) - 1)

    def add_pair(self, opening: str, closing: str) -> tuple[str, str]:
        first = self.add("open", opening, chr(_FIRST + len(self.marks) + 1))
        return first, self.add("close", closing, first)

    def prose(self, text: str) -> str:
        """`text`, with any private-use characters of its own marked so that they cannot pass for marks."""
        return text if text.isascii() else MARK.sub(lambda found: self.add("aside", found[0]), text)

    def render(self, escape: Callable[[str], str] = str) -> str:
        if not self.marks:
            return escape(self.text)
        parts = re.split(f"([{MARKS}])", self.text)
        return "".join(self[part].literal if index % 2 else escape(part) for index, part in enumerate(parts))

    def has_the_marks_of(self, source: "Passage") -> bool:
        """Each as often, and with no pair crossed or turned round."""
        if not source.marks:
            return not MARK.search(self.text)
        found, unclosed = MARK.findall(self.text), list[str]()
        if (own := Counter(found)) != Counter(MARK.findall(source.text)):
            return False
        for character in found:
            mark = source[character]
            if mark.kind == "open" and mark.partner in own:
                unclosed.append(character)
            elif mark.kind == "close" and mark.partner in own and not (unclosed and unclosed.pop() == mark.partner):
                return False
        return True

    def expanded_from(self, first: int) -> "Passage":
        """With the marks from number `first` on turned back into text. Their literals may hold earlier marks."""
        if len(self.marks) <= first:
            return self

        def expand(found: re.Match[str]) -> str:
            return found[0] if ord(found[0]) - _FIRST < first else MARK.sub(expand, self[found[0]].literal)

        return Passage(MARK.sub(expand, self.text), self.marks[:first])


def has_prose(text: str) -> bool:
    return any(map(str.isalpha, text))
