"""Plain text that was wrapped by hand or by a mail program, with its quoting, lists and headers."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from rich.cells import cell_len

from nmtkit.documents.base import Document, Unit
from nmtkit.documents.wrapping import wrap
from nmtkit.text import chinese
from nmtkit.text.passage import Passage, has_prose

_MARGIN = re.compile(r"(?P<quoting>(?:[ \t]*>)*)[ \t]*(?P<item>(?:[-*+•]|\d{1,3}[.)]|\(\w{1,3}\))[ \t]+)?")
_HEADERS = re.compile(r"(?=(?i:from|to|date|subject|received|return-path):)(?:[\w-]+:.*\n(?:[ \t].*\n)*){2,}")
_SUBJECT = re.compile(r"(?im)^subject: *(?:(?:re|fwd?): *)*(?!=\?)(\S.*)")
_NARROWEST = 40  # columns; shorter lines were ended on purpose, unless the next goes on in lower case
_FULL = 0.85  # of a block's width, which a line and the next word must pass


def lines(document: Document) -> Iterator[Unit]:
    """Text whose every line stands alone."""
    for start, line in zip(document.line_starts, document.lines, strict=False):
        yield Unit.of(start, start + len(line), Passage.plain(line), Passage.render)


def units(document: Document) -> Iterator[Unit]:
    headers = found[0] if (found := _HEADERS.match(document.text)) else ""
    if subject := _SUBJECT.search(headers):
        yield Unit.of(*subject.span(1), Passage.plain(subject[1]), Passage.render)
    margins = [_MARGIN.match(line) for line in document.lines]
    numbered = [(index, margin) for index, margin in enumerate(margins) if margin][headers.count("\n") :]
    for (is_prose, _), block in groupby(numbered, lambda each: _kind(each[1])):
        if is_prose:
            yield from _block(document, dict(block))


def _kind(margin: re.Match[str]) -> tuple[bool, int]:
    return has_prose(_body(margin)), margin["quoting"].count(">")


def _body(margin: re.Match[str]) -> str:
    return margin.string[margin.end() :].rstrip()


def _block(document: Document, margins: dict[int, re.Match[str]]) -> Iterator[Unit]:
    width = max(cell_len(margin.string.rstrip()) for margin in margins.values())
    first = min(margins)
    for last, margin in margins.items():
        if last + 1 in margins and _goes_on(margin, margins[last + 1], width):
            continue
        passage = Passage.plain(chinese.join([_body(margins[index]) for index in range(first, last + 1)]))
        start = document.line_starts[first] + margins[first].end()
        end = document.line_starts[last] + margin.end() + len(_body(margin))
        write = partial(_wrapped, max(width, _NARROWEST), margin[0]) if last > first else Passage.render
        yield Unit.of(start, end, passage, write)
        first = last + 1


def _goes_on(line: re.Match[str], following: re.Match[str], width: int) -> bool:
    text, more = _body(line), _body(following)
    if following["item"] or re.search(r"\t|   ", text + more) or more.startswith("--"):  # a list, or columns
        return False
    if more[0].islower() and text[-1] not in ".!?:":
        return True
    word = more[0] if chinese.is_han(more[0]) else more.split()[0]
    return width >= _NARROWEST and cell_len(f"{line.string.rstrip()} {word}") > _FULL * width


def _wrapped(width: int, margin: str, passage: Passage) -> str:
    return passage.with_text(f"\n{margin}".join(wrap(passage, width - len(margin)))).render()
