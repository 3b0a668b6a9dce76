"""HTML: each block's text with its inline tags. No tree is built, so tags come back as they were spelt."""

import html
import re
from collections.abc import Iterator
from functools import partial
from html.parser import HTMLParser
from itertools import dropwhile
from typing import Literal, NamedTuple

from nmtkit.documents.base import Document, Unit
from nmtkit.documents.decoding import declarations
from nmtkit.inputs import limits
from nmtkit.text.passage import Passage
from nmtkit.text.tags import VERBATIM_TAGS, PassageBuilder

_INLINE = {
    "a", "abbr", "b", "bdi", "bdo", "big", "br", "cite", "data", "del", "dfn", "em", "font", "i", "img", "ins", "mark",
    "nobr", "q", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "u", "wbr", "math", "svg",
    *VERBATIM_TAGS,
}  # fmt: skip
_NOT_PROSE = {"script", "style", "pre", "textarea", "svg", "math", "xmp", *VERBATIM_TAGS}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_CLOSED_BY_THE_NEXT = {"p", "li", "td", "th", "tr", "dt", "dd", "option"}


class _Event(NamedTuple):
    start: int
    kind: Literal["text", "open", "close", "copy", "other"]
    """`copy` is a whole element that is not to be translated."""
    value: str
    """The text without its escapes, or the tag's name."""


class _Scanner(HTMLParser):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.events: list[_Event] = []
        self._document, self._open = document, list[str]()
        self._copied_depth: int | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _CLOSED_BY_THE_NEXT and self._open[-1:] == [tag]:
            self._leave(len(self._open) - 1)
        attributes = {name: (value or "").lower() for name, value in attrs}
        opts_out = attributes.get("translate") == "no" or "notranslate" in attributes.get("class", "").split()
        is_copied = (tag in _NOT_PROSE or opts_out) and tag not in _VOID
        self._note("copy" if is_copied else "open", tag)
        if is_copied and self._copied_depth is None:
            self._copied_depth = len(self._open)
        self._open += [] if tag in _VOID else [tag]
        if len(self._open) > limits.MARKUP_DEPTH:
            raise self._document.error(self.getpos()[0] - 1, f"elements nested deeper than {limits.MARKUP_DEPTH}")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("open", tag)

    def handle_endtag(self, tag: str) -> None:
        depth = len(self._open) - 1 - self._open[::-1].index(tag) if tag in self._open else len(self._open)
        is_copied = self._copied_depth is not None and depth >= self._copied_depth
        self._leave(depth)
        if not is_copied:
            self._note("close", tag)

    def handle_data(self, data: str) -> None:
        self._note("text", data)

    def handle_comment(self, data: str) -> None:
        self._note("other", "")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def _leave(self, depth: int) -> None:
        del self._open[depth:]
        if self._copied_depth is not None and depth <= self._copied_depth:
            self._copied_depth = None

    def _note(self, kind: Literal["text", "open", "close", "copy", "other"], value: str) -> None:
        if self._copied_depth is None:
            line, column = self.getpos()
            self.events.append(_Event(self._document.line_starts[line - 1] + column, kind, value))


def units(document: Document) -> Iterator[Unit]:
    yield from declarations(document)
    scanner = _Scanner(document)
    try:
        scanner.feed(document.text)
        scanner.close()
    except AssertionError as error:  # how the parser refuses a malformed declaration
        raise document.error(scanner.getpos()[0] - 1, f"not valid HTML ({error})") from error
    ends = [*(event.start for event in scanner.events[1:]), len(document.text)]
    run: list[tuple[_Event, int]] = []
    for event, end in zip([*scanner.events, _Event(0, "close", "html")], [*ends, 0], strict=False):
        if event.kind in ("text", "other") or event.value in _INLINE:
            run.append((event, end))
        else:
            yield from _run(document.text, run)
            run = []


def _run(text: str, run: list[tuple[_Event, int]]) -> Iterator[Unit]:
    """Text and inline tags between two tags of blocks."""
    if not (run := list(dropwhile(lambda each: each[0].kind == "other" or each[0].value.isspace(), run))):
        return
    builder, source = PassageBuilder(), text[run[0][0].start : run[-1][1]]
    for event, end in run:
        literal = text[event.start : end]
        if event.kind == "text":
            builder.prose(re.sub("[ \t\n\f]+", " ", event.value))
        elif event.kind == "open":
            builder.open(event.value, literal)
        elif event.kind == "close":
            builder.close(event.value, literal)
        else:
            builder.add("word" if event.kind == "copy" else "aside", literal)
    passage = builder.passage()
    start, end = run[-1][1] - len(source.lstrip(" \t\n\f")), run[0][0].start + len(source.rstrip(" \t\n\f"))
    yield Unit.of(start, end, passage.with_text(passage.text.strip(" ")), _written)


def _written(passage: Passage) -> str:
    return passage.render(partial(html.escape, quote=False))
