"""XML as a tree whose every node knows its place in the text. Entities are neither declared nor fetched."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from nmtkit.documents.base import Document, Member
from nmtkit.inputs import limits

_TAG = re.compile(r"""<(?:"[^"]*"|'[^']*'|[^>"']+)*+>""")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(slots=True)
class Node:
    name: str
    """Without its prefix; or #text, #cdata or #other."""
    start: int
    end: int = 0
    inner_start: int = 0
    inner_end: int = 0
    text: str = ""
    prefix: str = ""
    """With its colon."""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Node"] = field(default_factory=list)

    @property
    def elements(self) -> list["Node"]:
        return [child for child in self.children if not child.name.startswith("#")]

    @property
    def content(self) -> str:
        return self.text + "".join(child.content for child in self.children)

    def child(self, name: str) -> "Node | None":
        return next((child for child in self.children if child.name == name), None)

    def outermost(self, *names: str) -> Iterator["Node"]:
        for child in self.children:
            yield from [child] if child.name in names else child.outermost(*names)


def parse(document: Document) -> Node:
    """The root element."""
    return _Builder(document).root()


class _Builder:
    def __init__(self, document: Document) -> None:
        self._document, self._bytes = document, document.text.encode()
        self._open, self._reached = [Node("", 0)], (0, 0)
        self._texts: list[str] = []
        self._is_cdata = False
        parser = self._parser = expat.ParserCreate("utf-8")
        parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.StartCdataSectionHandler = self._text, self._start_cdata
        parser.EndCdataSectionHandler = self._end_cdata
        parser.CommentHandler = parser.ProcessingInstructionHandler = self._other
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    def root(self) -> Node:
        try:
            self._parser.Parse(self._bytes, True)
        except expat.ExpatError as error:
            raise self._document.error(error.lineno - 1, f"not valid XML ({expat.ErrorString(error.code)})") from error
        return self._open[0].elements[0]

    def _here(self) -> int:
        """Expat counts bytes."""
        (byte, offset), now = self._reached, self._parser.CurrentByteIndex
        self._reached = now, offset + len(self._bytes[byte:now].decode())
        return self._reached[1]

    def _add(self, name: str) -> Node:
        node = Node(name, self._finish_leaf())
        self._open[-1].children.append(node)
        return node

    def _finish_leaf(self) -> int:
        here, siblings = self._here(), self._open[-1].children
        if siblings and not siblings[-1].end:
            siblings[-1].end, siblings[-1].text, self._texts = here, "".join(self._texts), []
        return here

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        prefix, colon, local = name.rpartition(":")
        node = self._add(local)
        node.prefix, node.attributes, node.inner_start = prefix + colon, attributes, self._tag_end(node.start)
        self._open.append(node)
        if len(self._open) > limits.XML_DEPTH:
            raise self._document.error_at(node.start, f"elements nested deeper than {limits.XML_DEPTH}")

    def _end(self, _: str) -> None:
        node = self._open[-1]
        if self._document.text[node.inner_start - 2] == "/":
            node.end = node.inner_end = node.inner_start
        else:
            node.inner_end = self._finish_leaf()
            node.end = self._tag_end(node.inner_end)
        self._open.pop()

    def _tag_end(self, start: int) -> int:
        return found.end() if (found := _TAG.match(self._document.text, start)) else start

    def _text(self, text: str) -> None:
        if not self._is_cdata and not (self._texts and self._open[-1].children[-1].name == "#text"):
            self._add("#text")
        self._texts.append(text)

    def _other(self, *_: str) -> None:
        self._add("#other")

    def _start_cdata(self) -> None:
        self._add("#cdata")
        self._is_cdata = True

    def _end_cdata(self) -> None:
        self._is_cdata = False

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise self._document.error(self._parser.CurrentLineNumber - 1, f"the entity {name} is not one of XML's own")


def escaped(text: str) -> str:
    return legal(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def legal(text: str) -> str:
    """Without the control characters that XML has no way to write."""
    return _FORBIDDEN.sub("", text)


def with_attribute(tag: str, name: str, value: str) -> str:
    """An opening tag, with a value that needs no escapes."""
    for found in re.finditer(r"""([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""", tag):
        if found[1] == name:
            return f"{tag[: found.start(2) + 1]}{value}{tag[found.end(2) - 1 :]}"
    return re.sub(r"\s*/?>\Z", lambda found: f' {name}="{value}"{found[0]}', tag)


def member_of(node: Node, groups: tuple[str, ...]) -> Member:
    """Elements are known by their names and ids. `groups` are those that hold entries."""
    key = " ".join([node.name, *(node.attributes.get(name, "") for name in ("id", "name", "product", "original"))])
    members = [member_of(child, groups) for child in node.elements] if node.name in groups else []
    is_blank = not (node.elements or node.content.strip())
    sources = [each.content for each in node.outermost("source")] if not members else []
    return Member(key, node.start, node.end, members, is_blank, source="".join(sources) if sources else None)
