"""A page's tokens, each with its place in the source and whether the standard would have it translated."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import turbohtml
from turbohtml import TokenType

from nmtkit.documents.base import Document
from nmtkit.documents.templates import TEMPLATE
from nmtkit.inputs import limits
from nmtkit.text.languages import same_language
from nmtkit.text.tags import VERBATIM_TAGS

Kind = Literal["text", "open", "close", "other"]

VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_CODE = {"script", "style", "xmp", "iframe", "noembed", "noframes", "plaintext"}
_NOT_PROSE = {"pre", "listing", "textarea", "svg", "math", "rt", "rp", *VERBATIM_TAGS}
_END_IS_IMPLIED = {"p", "li", "td", "th", "tr", "dt", "dd", "option", "optgroup", "thead", "tbody", "tfoot", "colgroup"}
_PHRASES = {"a", "i", "em", "q", "cite", "dfn", "span", "option"}
_KINDS: dict[TokenType, Kind] = {TokenType.TEXT: "text", TokenType.START_TAG: "open", TokenType.END_TAG: "close"}
_EMPTY_IN_XML = re.compile(r"(?<=<)(?:script|title|style|textarea|iframe)(?=(?:\s[^<>]*)?/>)")
_NOSCRIPT = re.compile(r"(?i)(?<=<)(/?)noscript")


@dataclass(slots=True)
class Token:
    start: int
    end: int
    kind: Kind
    name: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    is_empty: bool = False
    """For a tag that nothing closes."""
    is_translated: bool = True
    has_translated_attributes: bool = True


def tokens_of(document: Document, is_xml: bool = False, is_translated: bool = True) -> list[Token]:
    """`is_translated` is what the text inherits, if it is only a part of a page."""
    hidden = TEMPLATE.sub(lambda found: re.sub(".", "_", found[0]), document.text)
    hidden = _NOSCRIPT.sub(r"\1fieldset", hidden)  # a block whose content is parsed, as where scripts are off
    if is_xml:
        hidden = _EMPTY_IN_XML.sub(lambda found: "meta".ljust(len(found[0])), hidden)
    tokens = list(_scan(document, hidden))
    _refuse_deep_nesting(document, tokens)
    _mark_quotations(tokens)
    _inherit(hidden, tokens, is_translated)
    return tokens


def _scan(document: Document, text: str) -> Iterator[Token]:
    found = list(turbohtml.tokenize(text, capture_source=True))
    starts = [document.line_starts[each.line - 1] + each.col for each in found]
    for each, (start, end) in zip(found, pairwise([*starts, len(text)]), strict=True):
        kind = "other" if text.startswith("<![CDATA[", start) else _KINDS.get(each.type, "other")
        if kind == "text" and end == len(text) and (unfinished := re.search("</?[A-Za-z]", text[start:])):
            end = start + unfinished.start()  # a browser drops a tag that the file ends in
        elif kind != "text" and each.source:
            end = min(end, start + len(each.source))
        name = each.tag or ""
        yield Token(start, end, kind, name, dict(each.attrs or ()), name in VOID or each.self_closing)


def _refuse_deep_nesting(document: Document, tokens: list[Token]) -> None:
    """Before the tree is built, which takes time in proportion to its depth for every tag."""
    unclosed, depth = Counter[str](), 0
    for token in tokens:
        is_opening = token.kind == "open" and not (token.is_empty or token.name in _END_IS_IMPLIED)
        step = 1 if is_opening else -1 if token.kind == "close" and unclosed[token.name] else 0
        unclosed[token.name] += step
        if (depth := depth + step) > limits.MARKUP_DEPTH:
            raise document.error_at(token.start, f"elements nested deeper than {limits.MARKUP_DEPTH}")


def _mark_quotations(tokens: list[Token]) -> None:
    """A few words in another language than the page's, such as a link to its French version, stay as they are."""
    page = next((token.attributes.get("lang") for token in tokens if token.name == "html"), None)
    for token in tokens:
        if page and token.name in _PHRASES and not same_language(token.attributes.get("lang") or page, page):
            token.attributes.setdefault("translate", "no")


def _inherit(text: str, tokens: list[Token], is_translated: bool) -> None:
    """The tree gives no positions for text, so it is built from a page in which each text is its token's number."""
    pieces, tags, size = ["<!DOCTYPE html>"], {}, len("<!DOCTYPE html>")
    for number, token in enumerate(tokens):
        source = text[token.start : token.end]
        if token.kind == "text":
            source = f"{number} " if source.strip() else ""
        elif token.kind == "other":
            source = ""
        elif token.is_empty and token.name not in VOID and token.name not in _CODE:
            source = f"{source[:-2]} ></{token.name}>"  # as XHTML and components mean it
        tags[size] = token
        pieces.append(source)
        size += len(source)
    waiting: list[tuple[turbohtml.Node, bool]] = [
        (turbohtml.parse("".join(pieces), source_locations=True), is_translated)
    ]
    while waiting:
        node, inherited = waiting.pop()
        if isinstance(node, turbohtml.Text):
            for number in re.findall(r"(?<!\S)\d+(?= )", node.data):
                if int(number) < len(tokens):
                    tokens[int(number)].is_translated = inherited
        elif isinstance(node, turbohtml.Element) and (place := node.source_location):
            own = [tags.get(tag.start_offset) for tag in (place.start_tag, place.end_tag) if tag]
            inherited = _settle(list(filter(None, own)), inherited)
        waiting += [(child, inherited) for child in node.children]


def _settle(tags: list[Token], inherited: bool) -> bool:
    """Whether an element's content is translated, given its opening tag and any closing one."""
    if not tags:
        return inherited
    name, attributes = tags[0].name, tags[0].attributes
    told = {"yes": True, "": True, "no": False}.get(attributes.get("translate", "unset").lower())
    if "notranslate" in attributes.get("class", "").split():
        told = False
    tags[0].has_translated_attributes = inherited if told is None else told
    is_translated = (inherited and name not in _NOT_PROSE if told is None else told) and name not in _CODE
    for tag in tags:
        tag.is_translated = is_translated
    return is_translated
