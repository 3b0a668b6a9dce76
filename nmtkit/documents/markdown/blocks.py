"""The text of paragraphs, headings, list items, table cells, titles and blocks of HTML."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from markdown_it.token import Token
from rich.cells import cell_len

from nmtkit.documents.base import Document, Unit
from nmtkit.documents.html import attributes
from nmtkit.documents.markdown import front_matter
from nmtkit.documents.markdown.anchors import Anchors
from nmtkit.documents.markdown.inline import LIST_MARKER, Inline, outside_blocks
from nmtkit.documents.markdown.inline_rules import ATTRIBUTES
from nmtkit.documents.markdown.parser import parser
from nmtkit.documents.wrapping import wrap
from nmtkit.inputs import limits
from nmtkit.text.passage import Passage
from nmtkit.text.tags import OPTS_OUT

_BEFORE_A_LETTER = re.compile(r"(?<=[^\s\\«]) (?=[^\W\d_])")  # anything else could open a block
_NOT_PROSE = re.compile(r"\[![\w|-]+\][+-]?\s*|\[[ xX]\] +")  # an alert's kind, a task's box
_OWN_ATTRIBUTES = re.compile(rf"(?<! ) +\\?(?:{ATTRIBUTES}|\{{/\* *#[\w-]+ *\*/\}})$| ?\{{#[\w-]+\}}$")
_NARROWEST = 60


def units(document: Document, is_mdx: bool = False) -> Iterator[Unit]:
    if "\0" in document.text:  # the parser rewrites it, so its line could not be found again
        raise document.error_at(document.text.index("\0"), "a NUL character, which is not text")
    yield from front_matter.units(document)
    reader, start = _Reader(document, Inline(is_mdx)), front_matter.length(document.text)
    body = re.sub(".", " ", document.text[:start]) + document.text[start:]
    tokens = parser(is_mdx, only_blocks=True).parse(body, reader.inline.references)
    for (parent, token), is_translated in zip(
        pairwise([Token("", "", 0), *tokens]), reader.scopes(tokens), strict=True
    ):
        if token.map and token.level >= limits.MARKDOWN_DEPTH - 1:
            raise document.error(token.map[0], f"blocks nested deeper than {limits.MARKDOWN_DEPTH}")
        if token.map and token.type == "html_block":
            yield from reader.html_block(token.content, token.map[0], token.map[1], is_translated)
        elif token.map and token.type == "inline" and is_translated:
            yield from reader.text(token.content, token.map[0], parent.tag if parent.nesting > 0 else "")
        elif token.type == "directive" and is_translated:
            yield from reader.directive(token)


mdx_units = partial(units, is_mdx=True)


class _Reader:
    def __init__(self, document: Document, inline: Inline) -> None:
        self.inline, self._document, self._anchors = inline, document, Anchors(document)
        self._cell_end = 0

    def scopes(self, tokens: list[Token]) -> list[bool]:
        """Whether each block is translated, by the HTML around it."""
        if not OPTS_OUT.search(self._document.text):
            return [True for _ in tokens]
        from nmtkit.documents.html.tokens import tokens_of

        tags = (self._document.text[slice(*each.meta.get("tags", (0, 0)))] for each in tokens)
        pieces = [
            f"<wbr>{each.content if each.type == 'html_block' else own}" for each, own in zip(tokens, tags, strict=True)
        ]
        found = {each.start: each.is_translated for each in tokens_of(replace(self._document, text="".join(pieces)))}
        return [found.get(start, True) for start in accumulate(map(len, pieces), initial=0)][:-1]

    def html_block(self, content: str, first: int, last: int, is_translated: bool) -> Iterator[Unit]:
        from nmtkit.documents.html import blocks, tokens

        start = self._document.line_starts[first]
        source = self._document.text[start : self._document.line_starts[last]]
        # The marks of enclosing lists and quotations are blanked, which keeps every offset.
        pairs = zip(source.split("\n"), content.split("\n"), strict=False)
        block = replace(self._document, text="\n".join(own.lstrip().rjust(len(line)) for line, own in pairs))
        return (unit.moved(start) for unit in blocks.units_of(block, tokens.tokens_of(block, False, is_translated)))

    def directive(self, token: Token) -> Iterator[Unit]:
        if "tags" in token.meta:
            yield from attributes.quoted_units(self._document, *token.meta["tags"])
        elif (span := token.meta.get("title", (-1, -1)))[0] >= 0:
            title = self._document.text[slice(*span)].rstrip()
            yield self._unit(span[0], span[0] + len(title), self.inline.read(title), self._title, "title")

    def text(self, content: str, first: int, tag: str) -> Iterator[Unit]:
        if skipped := _NOT_PROSE.match(content) or (tag == "p" and LIST_MARKER.match(content)):
            first, content = first + skipped[0].count("\n"), content[skipped.end() :]
            if skipped[0].startswith("[!") and "\n" not in skipped[0] and "\n" in content:  # the alert has a title
                title, _, content = content.partition("\n")
                yield from self.text(title, first, tag)
                first += 1
        bare = _OWN_ATTRIBUTES.sub("", content) if content.endswith("}") else content
        if not (lines := bare.split("\n"))[0].strip():
            return
        last, is_cell = first + len(lines) - 1, tag in ("th", "td")
        start = self._find_cell(lines[0], first) if is_cell else self._find(content.partition("\n")[0], first)
        final = self._find(content.rpartition("\n")[2], last) if last > first else start
        self._cell_end = end = final + len(lines[-1].strip()) + (lines[0].count("|") if is_cell else 0)
        line_break = "\n" + (self._document.text[self._document.line_starts[last] : final] if last > first else "")
        passage = self.inline.read(bare, line_break)
        if is_cell:
            yield self._unit(start, end, passage, lambda own: self.inline.written(own).replace("|", r"\|"), "cell")
        elif tag.startswith("h"):
            slugs = [] if "#" in content[len(bare) :] else self._anchors.of(passage)
            yield self._unit(
                start, end, passage, partial(self._heading, slugs, bare != content), " ".join(["#", *slugs])
            )
        else:
            is_wrapped = last > first and "break" not in {mark.kind for mark in passage.marks}
            width = max(_NARROWEST, *map(cell_len, lines)) if is_wrapped else 0
            yield self._unit(start, end, passage, partial(self._paragraph, width, line_break), "")

    def _unit(self, start: int, end: int, passage: Passage, write: Callable[[Passage], str], setting: str) -> Unit:
        return Unit.of(start, end, passage, write, self.inline.inner(passage))._replace(setting=setting)

    def _find(self, text: str, line: int) -> int:
        return self._document.line_starts[line] + self._document.lines[line].rindex(text.strip())

    def _find_cell(self, text: str, line: int) -> int:
        document = self._document
        return document.text.index(text.replace("|", r"\|"), max(self._cell_end, document.line_starts[line]))

    def _title(self, passage: Passage) -> str:
        passage, escape = self.inline.spelling(passage)
        return passage.render(lambda text: escape(text).replace('"', "&quot;"))

    def _heading(self, slugs: list[str], has_attributes: bool, passage: Passage) -> str:
        text = re.sub(r"(?<= )#+$", r"\\\g<0>", outside_blocks(*self.inline.spelling(passage)))
        return text + self._anchors.written(slugs, passage, has_attributes)

    def _paragraph(self, width: int, line_break: str, passage: Passage) -> str:
        passage, escape = self.inline.spelling(passage)
        first, *others = wrap(passage, width, _BEFORE_A_LETTER) if width else [passage.text]
        lines = [
            outside_blocks(passage.with_text(first), escape),
            *(passage.with_text(own).render(escape) for own in others),
        ]
        return line_break.join(lines)
