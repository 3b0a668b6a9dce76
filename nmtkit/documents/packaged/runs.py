"""A paragraph of Office's XML as one passage, however its runs cut its words, and back into runs.

The plainest style is the passage's own, and others are pairs of marks. Rendered, a passage is a little script:
text, with a style between _STYLE and _END to enter it, _PLAIN to leave it, and XML between _XML and _END.
XML can hold none of these characters.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Literal, NamedTuple

from nmtkit.documents import xml
from nmtkit.documents.base import Document, Prose, Unit
from nmtkit.documents.languages import tag_of
from nmtkit.documents.xml import Node
from nmtkit.text.passage import Passage
from nmtkit.text.tags import PassageBuilder

_STYLE, _PLAIN, _XML, _END = "\1", "\2", "\3", "\4"
_SCRIPT = re.compile(f"{_STYLE}([^{_END}]*){_END}|({_PLAIN})|{_XML}([^{_END}]*){_END}|([^{_STYLE}-{_END}]+)")
_AROUND_RUNS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "sdt", "sdtContent", "dir", "bdo")
_PROPERTIES = ("pPr", "endParaRPr", "rPr", "sdtPr", "sdtEndPr", "smartTagPr", "customXmlPr")
_CACHES = ("proofErr", "lastRenderedPageBreak", "softHyphen", "#text")  # which say nothing of a translation
_KINDS: dict[str, Literal["break", "word"]] = {
    "br": "break", "cr": "break", "tab": "break", "ptab": "break", "fldChar": "break", "instrText": "break",
    "oMath": "word", "fld": "word", "fldSimple": "word", "sym": "word", "object": "word", "ruby": "word",
}  # fmt: skip
_UNSEEN = re.compile(
    r'<\w+:(?:lang|noProof)\b[^<>]*/>| (?:\w+:hint|lang|altLang|dirty|err|noProof|smtClean)="[^"]*"|<\w+:rFonts/>'
)
_LINKS = re.compile(r"\s*HYPERLINK\b")


class _Piece(NamedTuple):
    kind: Literal["text", "open", "close", "break", "word", "aside"]
    value: str
    """Text, or XML."""
    style: str = ""
    """A text's run properties, or the name that pairs an opening with its closing."""


def paragraphs(document: Document, parent: Node) -> Iterator[Unit]:
    for paragraph in parent.outermost("p"):
        content = [child for child in paragraph.elements if child.name not in _PROPERTIES]
        if content:
            yield _Paragraph(document, paragraph.prefix).unit(content)


class _Paragraph:
    def __init__(self, document: Document, prefix: str) -> None:
        self._document, self._prefix, self._is_word = document, prefix, prefix != "a:"
        self._inner: dict[str, Prose] = {}
        self._before = self._after = ""

    def unit(self, content: Sequence[Node]) -> Unit:
        pieces = _with_whole_fields(list(self._pieces(content)), self._run)
        sizes = Counter[str]()
        for piece in pieces:
            if piece.kind == "text" and not re.search("hlinkClick|Hyperlink|vertAlign", piece.style):
                sizes[_look(piece.style)] += len(piece.value)
        own = min(sizes, key=lambda look: (look.count("<") + look.count("="), -sizes[look]), default="")
        base = next((piece.style for piece in pieces if piece.kind == "text" and _look(piece.style) == own), "")
        builder = PassageBuilder()
        for look, group in groupby(pieces, lambda piece: _look(piece.style) if piece.kind == "text" else None):
            if look is None:
                _add_marks(builder, list(group))
            else:
                _add_text(builder, list(group), is_plain=look == own)
        return Unit.of(content[0].start, content[-1].end, builder.passage(), partial(self._written, base), self._inner)

    def _source(self, node: Node) -> str:
        return self._document.text[node.start : node.end]

    def _pieces(self, nodes: Sequence[Node]) -> Iterator[_Piece]:
        text = self._document.text
        for node in nodes:
            inner = [child for child in node.elements if child.name not in _PROPERTIES]
            if node.name == "r" and node.prefix == self._prefix:
                yield from self._run_pieces(node, inner)
            elif node.name in _AROUND_RUNS and inner:
                yield _Piece("open", text[node.start : inner[0].start], node.name)
                yield from self._pieces(inner)
                yield _Piece("close", text[inner[-1].end : node.end], node.name)
            elif node.name == "bookmarkStart":  # Word leaves these in the middle of words
                self._before += self._source(node)
            elif node.name == "bookmarkEnd":
                self._after += self._source(node)
            elif node.name in ("commentRangeStart", "commentRangeEnd"):
                name = " ".join(["comment", *node.attributes.values()])
                yield _Piece("open" if node.name.endswith("Start") else "close", self._source(node), name)
            elif node.name not in _CACHES:
                yield self._kept(node, "", "")

    def _run_pieces(self, run: Node, content: Sequence[Node]) -> Iterator[_Piece]:
        style = self._source(properties) if (properties := run.child("rPr")) else ""
        for node in content:
            if node.name in ("t", "noBreakHyphen"):
                yield _Piece("text", node.content if node.name == "t" else "-", style)
            elif node.name not in _CACHES:
                opening = self._document.text[run.start : run.inner_start]
                yield self._kept(node, opening + style, f"</{self._prefix}r>")

    def _kept(self, node: Node, before: str, after: str) -> _Piece:
        """A drawing may hold a text box, with paragraphs of its own."""
        value = before + self._source(node) + after
        if units := [unit.moved(len(_XML + before) - node.start) for unit in paragraphs(self._document, node)]:
            self._inner[_XML + value + _END] = Prose.within(_XML + value + _END, units)
        field = next((own for name, own in node.attributes.items() if name.endswith("fldCharType")), "")
        return _Piece(
            _KINDS.get(node.name, "aside"), value, field or (node.content if node.name == "instrText" else "")
        )

    def _run(self, style: str, text: str) -> str:
        if target := self._document.target_lang:  # or every word would be marked as misspelt
            style = re.sub(r'(<\w+:lang \w+:val="| lang=")[^"]*', rf"\g<1>{tag_of(target)}", style)
        prefix, space = self._prefix, ' xml:space="preserve"' if self._is_word else ""
        return f"<{prefix}r>{style}<{prefix}t{space}>{xml.escaped(text)}</{prefix}t></{prefix}r>"

    def _written(self, base: str, passage: Passage) -> str:
        styles, parts = [base], []
        for found in _SCRIPT.finditer(passage.render(xml.legal)):
            style, leaves, markup, text = found.groups()
            if style is not None:
                styles.append(style)
            elif leaves:
                styles.pop()
            else:
                parts.append(markup if markup is not None else self._run(styles[-1], text))
        return self._before + "".join(parts) + self._after


def _look(style: str) -> str:
    """Run properties, less those that the eye cannot see."""
    return re.sub(r"<(\w+:rPr)\s*(?:/>|></\1>)", "", _UNSEEN.sub("", _UNSEEN.sub("", style)))


def _with_whole_fields(pieces: list[_Piece], run: Callable[[str, str], str]) -> list[_Piece]:
    """Word computes what a field shows, such as a page's number, except for a link."""
    kept: list[_Piece] = []
    begun: list[int] = []
    for piece in pieces:
        if piece.kind == "break" and piece.style == "begin":
            begun.append(len(kept))
        kept.append(piece)
        if piece.kind == "break" and piece.style == "end" and begun:
            first = begun.pop()
            kept[first:] = _field(kept[first:], run)
    return kept


def _field(pieces: list[_Piece], run: Callable[[str, str], str]) -> list[_Piece]:
    def joined(some: list[_Piece]) -> str:
        return "".join(run(piece.style, piece.value) if piece.kind == "text" else piece.value for piece in some)

    shown = next((at + 1 for at, piece in enumerate(pieces) if piece.kind == "break" and piece.style == "separate"), 0)
    if _LINKS.match("".join(piece.style for piece in pieces[1:shown] if piece.kind == "break")):
        return [
            _Piece("open", joined(pieces[:shown]), "field"),
            *pieces[shown:-1],
            _Piece("close", pieces[-1].value, "field"),
        ]
    return [_Piece("word", joined(pieces))]


def _add_marks(builder: PassageBuilder, pieces: Sequence[_Piece]) -> None:
    for kind, value, name in pieces:
        if kind == "open":
            builder.open(name, _XML + value + _END, "break")
        elif kind == "close":
            builder.close(name, _XML + value + _END, "break")
        elif kind != "text":
            builder.add(kind, _XML + value + _END)


def _add_text(builder: PassageBuilder, pieces: Sequence[_Piece], is_plain: bool) -> None:
    text, style = "".join(piece.value for piece in pieces), pieces[0].style
    if is_plain or not text.strip():
        builder.prose(text)
        return
    name = "sup" if re.search(r'val="su(?:b|per)script"|baseline="-?[1-9]', style) else "style"
    builder.prose(text[: len(text) - len(text.lstrip())])
    builder.open(name, _STYLE + style + _END)
    builder.prose(text.strip())
    builder.close(name, _PLAIN)
    builder.prose(text[len(text.rstrip()) :])
