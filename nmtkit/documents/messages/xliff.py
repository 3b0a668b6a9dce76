"""XLIFF 1.2 and 2: each segment without a translation gets one, marked for review."""

from collections.abc import Iterator

from nmtkit.documents import xml
from nmtkit.documents.base import Document, Member, Prose, Unit
from nmtkit.documents.decoding import declarations
from nmtkit.documents.languages import chosen_target, tag_of
from nmtkit.documents.messages.message import message
from nmtkit.documents.xml import Node
from nmtkit.errors import UsageError
from nmtkit.text.tags import PassageBuilder

_UNFINISHED = ("new", "needs-translation", "initial")
_GROUPS = ("xliff", "file", "body", "group")
_AROUND_WORDS = ("g", "pc", "mrk")
_PAIRED = {"bpt": "ept", "bx": "ex", "sc": "ec", "sm": "em"}


def units(document: Document) -> Iterator[Unit]:
    root = _root(document)
    yield from declarations(document)
    is_second = not root.attributes.get("version", "1").startswith("1")
    name, holders = ("trgLang", [root]) if is_second else ("target-language", list(root.outermost("file")))
    named = [own for holder in holders if (own := holder.attributes.get(name))]
    fitting = [own for own in named if chosen_target(own, document.target_lang)]
    if named and not fitting and len(named) == len(holders):
        raise UsageError(
            f"{document.name} holds translations into {named[0]}, not {document.target_lang}; give -t {named[0]}"
        )
    target = document.target_lang = fitting[0] if fitting else document.target_lang
    for holder in holders:
        own = holder.attributes.get(name)
        if own and own != target:
            document.warnings.append((holder.start, f"left untranslated, as this <file> is for {own}"))
            continue
        if target and not own:
            tag = xml.with_attribute(document.text[holder.start : holder.inner_start], name, tag_of(target))
            yield Unit.label(holder.start, holder.inner_start, tag)
        for segment in _segments(holder, True):
            yield from _segment(document, segment)


def members(document: Document) -> Member:
    return xml.member_of(_root(document), _GROUPS)


def _root(document: Document) -> Node:
    if (root := xml.parse(document)).name != "xliff":
        raise document.error_at(root.start, f"not XLIFF: its root is <{root.name}>")
    return root


def _segments(node: Node, is_translated: bool) -> Iterator[Node]:
    is_translated = {"yes": True, "no": False}.get(node.attributes.get("translate", ""), is_translated)
    if node.name not in ("trans-unit", "segment"):
        yield from (each for child in node.elements for each in _segments(child, is_translated))
    elif is_translated and node.attributes.get("approved") != "yes":
        yield node


def _segment(document: Document, segment: Node) -> Iterator[Unit]:
    text, source, target = (
        document.text,
        segment.child("seg-source") or segment.child("source"),
        segment.child("target"),
    )
    if not source or not _is_wanted(segment, source, target):
        return
    builder = PassageBuilder()
    _read(text, source, builder)
    passage = builder.passage()
    content = message(document, source.start, passage).then(lambda own: passage.with_text(own).render(xml.escaped))
    name = f"{source.prefix}target"
    tag = text[target.start : target.inner_start].replace("/>", ">") if target else f"<{name}>"
    if segment.name == "trans-unit":
        tag = xml.with_attribute(tag, "state", "needs-review-translation")
    elif any(map(str.isalpha, passage.text)):
        opening = xml.with_attribute(text[segment.start : segment.inner_start], "state", "translated")
        yield Unit.fixed(segment.start, segment.inner_start, opening)
    before = text[segment.inner_start : source.start]
    margin = "" if target else before[len(before.rstrip()) :]
    whole = Prose.joined([margin + tag, content, f"</{name}>"])
    place = (target.start, target.end) if target else (source.end, source.end)
    yield Unit(*place, whole.passages, whole.write)


def _is_wanted(segment: Node, source: Node, target: Node | None) -> bool:
    if not target or not (target.content.strip() or target.elements):
        return True
    state = target.attributes.get("state") or segment.attributes.get("state")
    return state in _UNFINISHED and target.content == source.content  # other words are somebody's work


def _read(text: str, parent: Node, builder: PassageBuilder) -> None:
    for node in parent.children:
        whole, attributes = text[node.start : node.end], node.attributes
        is_protected = attributes.get("translate") == "no" or attributes.get("mtype") == "protected"
        pair = attributes.get("rid") or attributes.get("startRef") or attributes.get("id", "")
        if node.name in ("#text", "#cdata"):
            builder.prose(node.text, whole)
        elif node.name in _AROUND_WORDS and node.children and not is_protected:
            builder.open(node.name, text[node.start : node.inner_start])
            _read(text, node, builder)
            builder.close(node.name, text[node.inner_end : node.end])
        elif node.name in _PAIRED or pair.startswith("START_"):  # as Angular names its tags
            builder.open(pair.removeprefix("START_").rstrip("_0123456789") or pair, whole)
        elif node.name in _PAIRED.values() or pair.startswith("CLOSE_"):
            builder.close(pair.removeprefix("CLOSE_").rstrip("_0123456789") or pair, whole)
        else:
            is_break = attributes.get("ctype") == "lb" or attributes.get("subType") == "xlf:lb"
            builder.add("break" if is_break else "aside" if node.name == "#other" else "word", whole)
