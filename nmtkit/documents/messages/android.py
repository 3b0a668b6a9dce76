"""Android's string resources: strings, their arrays and their plurals."""

import html
import re
from collections.abc import Iterator
from functools import partial

from nmtkit.documents import xml
from nmtkit.documents.base import Document, Member, Prose, Unit
from nmtkit.documents.decoding import declarations
from nmtkit.documents.messages import counting
from nmtkit.documents.messages.message import message
from nmtkit.documents.xml import Node
from nmtkit.text.passage import Passage
from nmtkit.text.plurals import Form
from nmtkit.text.tags import PassageBuilder

_SYNTAX = re.compile(r'\\u([0-9a-fA-F]{4})|\\(.)|(")|([ \t\n]+)', re.DOTALL)
_DIRECTIVE = r"%(?:\d+\$)?[-#+0,(]*\d*(?:\.\d+)?(?:[tT][a-zA-Z]|[bBhHsScCdoxXeEfgGaAn%])"
_REFERENCE = re.compile(r"\s*[@?]")


def units(document: Document) -> Iterator[Unit]:
    yield from declarations(document)
    for node in _root(document).elements:
        if node.attributes.get("translatable") == "false":
            continue
        if node.name == "plurals":
            yield from _plurals(document, node)
        elif node.name in ("string", "string-array"):
            yield from (_unit(document, item, item) for item in (node.elements if node.name != "string" else [node]))


def members(document: Document) -> Member:
    return xml.member_of(_root(document), ("resources",))


def _root(document: Document) -> Node:
    if (root := xml.parse(document)).name != "resources":
        raise document.error_at(root.start, f"not Android's resources: its root is <{root.name}>")
    return root


def _unit(document: Document, item: Node, source: Node, form: Form | None = None) -> Unit:
    old = document.text[item.inner_start : item.inner_end]
    return Unit.of_value(item.inner_start, item.inner_end, old, _prose(document, source, form), str)


def _plurals(document: Document, parent: Node) -> Iterator[Unit]:
    items = {item.attributes.get("quantity", ""): item for item in parent.elements}
    if not (other := items.get("other")):
        yield from (_unit(document, item, item) for item in parent.elements)
        return
    text, texts = document.text, {name: item.content for name, item in items.items()}
    forms = {form.name: form for form in counting.forms_of(document.target_lang)}
    for name, form in forms.items():
        source = items[counting.source_for(form, texts)]
        if name in items:
            yield _unit(document, items[name], source, form)
        else:
            tag = xml.with_attribute(text[other.start : other.inner_start], "quantity", name)
            margin = text[_margin_start(text, parent, other) : other.start]
            added = Prose.joined([tag.replace("/>", ">"), _prose(document, source, form), f"</item>{margin}"])
            yield Unit(other.start, other.start, added.passages, added.write, is_label=True)
    for name in items.keys() - forms.keys():
        yield Unit.label(_margin_start(text, parent, items[name]), items[name].end, "")


def _margin_start(text: str, parent: Node, item: Node) -> int:
    return parent.start + len(text[parent.start : item.start].rstrip())


def _prose(document: Document, node: Node, form: Form | None) -> Prose:
    """What is written is the element's content, as XML."""
    old = document.text[node.inner_start : node.inner_end]
    if _REFERENCE.match(node.content):
        return Prose.joined([old])
    reader = _Content(document.text)
    reader.read(node)
    source = reader.builder.passage()
    source = source.with_text(source.text if '"' in old or "\\" in old else source.text.strip(" "))
    is_cdata = bool(node.child("#cdata")) and not node.elements
    has_fields = bool(re.search(_DIRECTIVE, node.content)) and node.attributes.get("formatted") != "false"
    spell = partial(_spelt, source, has_fields, is_cdata)
    return message(document, node.start, source, form).then(lambda text: old if text == source.text else spell(text))


class _Content:
    """As aapt reads it: quotation marks keep spaces, and are dropped."""

    def __init__(self, text: str) -> None:
        self.builder, self._text, self._is_quoted = PassageBuilder(), text, False

    def read(self, parent: Node) -> None:
        for node in parent.children:
            if node.name in ("#text", "#cdata"):
                whole = _SYNTAX.sub(self._meaning, node.text)
                joined = whole.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # \u gives halves
                self.builder.prose(joined, self._text[node.start : node.end])
            elif node.name == "g" or not node.children:
                self.builder.add("word" if node.name == "g" else "aside", self._text[node.start : node.end])
            else:
                self.builder.open(node.name, self._text[node.start : node.inner_start])
                self.read(node)
                self.builder.close(node.name, self._text[node.inner_end : node.end])

    def _meaning(self, found: re.Match[str]) -> str:
        code, character, quote, space = found.groups()
        if quote:
            self._is_quoted = not self._is_quoted
            return ""
        if space:
            return space if self._is_quoted else " "
        return chr(int(code, 16)) if code else {"n": "\n", "t": "\t"}.get(character, character)


def _spelt(source: Passage, has_fields: bool, is_cdata: bool, text: str) -> str:
    def escaped(prose: str) -> str:
        prose = re.sub(r"""[\\'"]""", r"\\\g<0>", xml.legal(prose)).replace("\n", r"\n").replace("\t", r"\t")
        if has_fields:
            prose = re.sub(f"({_DIRECTIVE})|%", lambda found: found[1] or "%%", prose)
        return prose.replace("]]>", "]]]]><![CDATA[>") if is_cdata else html.escape(prose, quote=False)

    written = re.sub(r"\A(?=[@?])", r"\\", source.with_text(text).render(escaped))
    written = re.sub(r"\A | \Z", r"\\u0020", written)
    return f"<![CDATA[{written}]]>" if is_cdata else written
