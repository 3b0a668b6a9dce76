"""Markdown: the text of paragraphs, headings, list items, table cells and blocks of HTML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

from markdown_it.token import Token
from rich.cells import cell_len

from nmtkit.documents import html, markdown_inline
from nmtkit.documents.base import Document, Unit
from nmtkit.documents.wrapping import wrap
from nmtkit.inputs import limits
from nmtkit.text.passage import Passage

_BEFORE_A_LETTER = re.compile(r"(?<=[^\s\\«]) (?=[^\W\d_])")  # anything else could open a block
_NOT_PROSE = re.compile(r"\[!\w+\]\s*|\[[ xX]\] +|:::.*\n?")  # an alert's kind, a task's box, a container's fence
_HEADING_ID = re.compile(r" *\{#[^{}]*\}$")
_NARROWEST = 60


def units(document: Document) -> Iterator[Unit]:
    if "\0" in document.text:  # the parser rewrites it, so its line could not be found again
        raise document.error(document.text.partition("\0")[0].count("\n"), "a NUL character, which is not text")
    reader = _Reader(document)
    tokens = markdown_inline.parser().parse(document.text, reader.references)
    for parent, token in pairwise([Token("", "", 0), *tokens]):
        if token.map and token.level >= limits.MARKDOWN_DEPTH - 1:
            raise document.error(token.map[0], f"blocks nested deeper than {limits.MARKDOWN_DEPTH}")
        if token.map and token.type == "html_block":
            yield from reader.html_block(token.content, *token.map)
        elif token.map and token.type == "inline":
            yield from reader.inline(token.content, token.map[0], parent.tag)


@dataclass
class _Reader:
    document: Document
    references: dict[str, Any] = field(default_factory=dict)
    _cell_end: int = 0

    def html_block(self, content: str, first: int, last: int) -> Iterator[Unit]:
        start = self.document.line_starts[first]
        source = self.document.text[start : self.document.line_starts[last]]
        # The marks of enclosing lists and quotations are blanked, which keeps every offset.
        pairs = zip(source.split("\n"), content.split("\n"), strict=False)
        blanked = "\n".join(own.lstrip().rjust(len(line)) for line, own in pairs)
        for unit in html.units(replace(self.document, text=blanked)):
            yield unit._replace(start=start + unit.start, end=start + unit.end)

    def inline(self, content: str, first: int, tag: str) -> Iterator[Unit]:
        if skipped := _NOT_PROSE.match(content):
            first, content = first + skipped[0].count("\n"), content[skipped.end() :]
        lines = _HEADING_ID.sub("", content.removesuffix("\n:::")).split("\n")
        if not lines[0]:
            return
        last, is_cell = first + len(lines) - 1, tag in ("th", "td")
        start = self._find_cell(lines[0], first) if is_cell else self._find(lines[0], first)
        final = self._find(lines[-1], last) if last > first else start
        end = final + len(lines[-1].strip()) + is_cell * lines[0].count("|")
        self._cell_end = end
        line_break = "\n" + self.document.text[self.document.line_starts[last] : final] * (last > first)
        passage = markdown_inline.read("\n".join(lines), self.references, line_break)
        widths = [cell_len(line) for line in lines]
        is_wrapped = last > first and tag == "p" and "break" not in {mark.kind for mark in passage.marks}
        width = max(_NARROWEST, *widths) if is_wrapped else limits.TRANSLATED_CHARACTERS
        yield Unit.of(start, end, passage, partial(self._written, tag, width, line_break))

    def _find(self, text: str, line: int) -> int:
        return self.document.line_starts[line] + self.document.lines[line].rindex(text.strip())

    def _find_cell(self, text: str, line: int) -> int:
        return self.document.text.index(text.replace("|", r"\|"), max(self._cell_end, self.document.line_starts[line]))

    def _written(self, tag: str, width: int, line_break: str, passage: Passage) -> str:
        passage, escape = markdown_inline.spelling(passage, self.references)
        lines = wrap(passage, width, _BEFORE_A_LETTER)
        text = line_break.join(passage.with_text(line).render(escape) for line in lines)
        if tag in ("th", "td"):
            return text.replace("|", r"\|")
        if tag != "p":
            return re.sub(r"(?<= )#+$", r"\\\g<0>", text)
        margin = line_break if "\n" in text else "\n"
        return margin.join(markdown_inline.as_paragraph(line) for line in text.split(margin))
