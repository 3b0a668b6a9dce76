"""Building a passage from prose and tags, pairing those that close in order."""

import re
from collections import Counter

from nmtkit.text.passage import Kind, Passage

TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]*)(?:\s[^<>]{0,2000})?/?>")
VERBATIM_TAGS = ("code", "kbd", "samp", "tt", "var")
_BREAKS = ("br", "hr", "p", "li")


class PassageBuilder:
    def __init__(self, passage: Passage | None = None) -> None:
        """The marks are added to those of `passage`."""
        self._passage = Passage("") if passage is None else passage
        self._parts: list[str] = []
        self._sources: list[str] = []
        self._unclosed: list[tuple[str, int]] = []  # a name, and its tag's index among the parts
        self._open_names: Counter[str] = Counter()

    def prose(self, text: str, source: str | None = None) -> None:
        """`source` is how the document spells it, with its escapes."""
        self.marked(self._passage.prose(text), source or text)

    def marked(self, text: str, source: str) -> None:
        self._parts.append(text)
        self._sources.append(source)

    def add(self, kind: Kind, literal: str) -> None:
        self.marked(self._passage.add(kind, literal), literal)

    def open(self, name: str, literal: str, unclosed_kind: Kind = "aside") -> None:
        self._unclosed.append((name, len(self._parts)))
        self._open_names[name] += 1
        self.add("break" if name in _BREAKS else unclosed_kind, literal)

    def close(self, name: str, literal: str) -> None:
        if not self._open_names[name]:
            self.add("break" if name in _BREAKS else "aside", literal)
            return
        while (opened := self._unclosed.pop())[0] != name:
            self._open_names[opened[0]] -= 1
        self._open_names[name] -= 1
        index = opened[1]
        if name in VERBATIM_TAGS:
            whole = "".join(self._sources[index:]) + literal
            del self._parts[index:], self._sources[index:]
            self.add("word", whole)
        else:
            self._parts[index], closing = self._passage.add_pair(self._sources[index], literal)
            self.marked(closing, literal)

    def tag(self, found: re.Match[str]) -> None:
        """A match of `TAG`. One that is never closed, such as <file>, is copied as a word."""
        if found[1]:
            self.close(found[2].lower(), found[0])
        else:
            self.open(found[2].lower(), found[0], "aside" if "=" in found[0] else "word")

    def passage(self) -> Passage:
        return self._passage.with_text("".join(self._parts))


def mark_tags(passage: Passage) -> Passage:
    builder, end = PassageBuilder(passage), 0
    for found in TAG.finditer(passage.text):
        builder.marked(between := passage.text[end : found.start()], between)
        builder.tag(found)
        end = found.end()
    builder.marked(rest := passage.text[end:], rest)
    return builder.passage()
