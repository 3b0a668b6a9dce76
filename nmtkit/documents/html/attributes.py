"""The attributes that people read, and those that name the language."""

import html
import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from nmtkit.documents import templates, xml
from nmtkit.documents.base import Document, Unit
from nmtkit.documents.languages import locale_of, tag_of
from nmtkit.text.passage import Passage
from nmtkit.text.tags import ENTITY, OPTS_OUT, PassageBuilder, unspaced

if TYPE_CHECKING:
    from nmtkit.documents.html.tokens import Token

_READ = {
    "alt", "title", "placeholder", "label", "abbr", "summary",
    "aria-label", "aria-description", "aria-placeholder", "aria-roledescription", "aria-valuetext",
}  # fmt: skip
_DESCRIPTIONS = re.compile(r"(?i)(?:og:|twitter:)?(?:description|title|image:alt)|keywords")
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
_QUOTED = re.compile(r"""\s([\w-]+)=("[^"]*"|'[^']*')""")
_NOT_PROSE = re.compile(f"(?P<template>{templates.PATTERN})|{ENTITY.pattern}")


def add_text(builder: PassageBuilder, source: str) -> None:
    """Text as HTML spells it, with its entities and templates' tags."""
    end = 0
    for found in [*_NOT_PROSE.finditer(source), None]:
        plain = source[end : found.start() if found else len(source)]
        builder.prose(re.sub("[ \t\n\f]+", " ", html.unescape(plain)), plain)
        if found and found["template"]:
            builder.add(templates.kind_of(found[0]), found[0])
        elif found:
            builder.entity(found[0])
        end = found.end() if found else end


def escaped(text: str) -> str:
    return templates.defused(html.escape(xml.legal(text), quote=False))


def units(document: Document, tag: "Token") -> Iterator[Unit]:
    wanted = _read_in(tag) if tag.has_translated_attributes else set()
    if not wanted and not {"lang", "xml:lang"} & tag.attributes.keys() and tag.name != "html":
        return
    source = document.text[tag.start : tag.end]
    hidden = templates.TEMPLATE.sub(lambda found: "_" * len(found[0]), source)
    spans = {
        found[1].lower(): (tag.start + found.start(2), tag.start + found.end(2))
        for found in reversed(list(_ATTRIBUTE.finditer(hidden, 1 + len(tag.name))))
        if found[2]
    }
    for name in wanted & spans.keys():
        yield value_unit(document.text, *spans[name])
    if document.target_lang and tag.is_translated:
        yield from _language(document, tag, spans, document.target_lang)


def _read_in(tag: "Token") -> set[str]:
    attributes, names = tag.attributes, _READ & tag.attributes.keys()
    if tag.name == "meta" and _DESCRIPTIONS.fullmatch(attributes.get("name") or attributes.get("property") or ""):
        return {"content"}
    kind = attributes.get("type", "").lower()
    if tag.name == "input" and (kind in ("button", "reset") or (kind == "submit" and "name" not in attributes)):
        return {"value", *names}  # that of a named submit button is sent with the form
    return set() if tag.name in ("link", "style") else names


def quoted_units(document: Document, start: int, end: int) -> Iterator[Unit]:
    """For tags that are not parsed as HTML, such as MDX's components."""
    if not OPTS_OUT.search(document.text, start, end):
        found = _QUOTED.finditer(document.text, start, end)
        yield from (value_unit(document.text, *each.span(2)) for each in found if each[1] in {*_READ, "description"})


def value_unit(text: str, start: int, end: int, also_escaped: str = "") -> Unit:
    """The span takes in any quotation marks."""
    quote = text[start] if text[start] in "\"'" else ""
    builder = PassageBuilder()
    add_text(builder, text[start + len(quote) : end - len(quote)])
    return Unit.of(start, end, builder.passage(), partial(_quoted, quote or '"', also_escaped))._replace(
        setting="value"
    )


def _quoted(quote: str, also_escaped: str, passage: Passage) -> str:
    entities = {ord(own): f"&#{ord(own)};" for own in also_escaped} | {ord(quote): html.escape(quote)}
    return quote + unspaced(passage).render(lambda text: escaped(text).translate(entities)) + quote


def _language(document: Document, tag: "Token", spans: dict[str, tuple[int, int]], target: str) -> Iterator[Unit]:
    values: dict[str, str] = {name: tag_of(target) for name in ("lang", "xml:lang") if name in spans}
    if tag.name == "html":
        direction = locale_of(target).text_direction
        values = values or {"lang": tag_of(target)}
        if direction == "rtl" or tag.attributes.get("dir") == "rtl":
            values["dir"] = direction
    after_name = tag.start + 1 + len(tag.name)
    if added := "".join(f' {name}="{value}"' for name, value in values.items() if name not in tag.attributes):
        yield Unit.label(after_name, after_name, added)
    for name in values.keys() & spans.keys():
        old = document.text[slice(*spans[name])]
        if not templates.TEMPLATE.search(old):
            quote = old[0] if old[0] in "\"'" else ""
            yield Unit.label(*spans[name], quote + values[name] + quote)
