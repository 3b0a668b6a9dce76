"""The inline markup that site generators add, and a way for markdown-it's own rules to keep their source."""

import re
from collections.abc import Callable
from functools import lru_cache

from markdown_it.rules_inline import StateInline

from nmtkit.documents import templates
from nmtkit.documents.markdown import jsx
from nmtkit.text.tags import ENTITY

Rule = Callable[[StateInline, bool], bool]

SHORTCODE = r"(?<![A-Za-z0-9:]):(?:[a-z][a-z0-9_+-]*|[+-]1|100):(?![A-Za-z0-9:])"
ATTRIBUTES = r"\{(?::|(?= *(?:[#.][\w-]|[\w-]+=)))[^{}\n]*\}"
_COPIED = re.compile(
    rf"(?P<template>{templates.PATTERN})|(?P<entity>{ENTITY.pattern})|(?P<attributes>{ATTRIBUTES})"
    rf"|(?P<emoji>{SHORTCODE})|(?P<literal>\+\+\w[\w+\"-]{{0,80}}\+\+|\[\[[^\[\]\n]+\]\](?![(\[])"
    r"|\\\((?=[^()\n]{0,200}[\\=^_]|.\\\)).{1,500}?\\\))"  # keys, a wiki's link, mathematics
)
_MARKED = re.compile(r"(==|\^\^)(?=\w)([^=^\n]{1,500})(?<=\S)\1")
# Links that only the generator can resolve: by a template, or by a name from another page.
_GENERATED_LINK = re.compile(
    r"(!?\[)((?:[^\[\]`]|`[^`]*`){1,500}+)(\]\[[^\[\]\s]*\]|\]\((?=[^()\n]*\{[{%])(?:[^()\n]|\([^()\n]*\)){1,500}+\))"
)


def copied(state: StateInline, silent: bool) -> bool:
    found = _COPIED.match(state.src, state.pos, state.posMax)
    return bool(found and _push(state, silent, found.lastgroup or "", found.end()))


def component(state: StateInline, silent: bool) -> bool:
    end = jsx.end_of(state.src, state.pos) if state.src[state.pos] in "<{" else None
    kind = "html_inline" if state.src[state.pos] == "<" else "literal"
    return bool(end and end <= state.posMax and _push(state, silent, kind, end))


def enclosing(state: StateInline, silent: bool) -> bool:
    """Not when silent, as a link's label is then being measured, which may not hold a link."""
    found = _MARKED.match(state.src, state.pos, state.posMax) or _GENERATED_LINK.match(
        state.src, state.pos, state.posMax
    )
    if silent or not found:
        return False
    opening, closing = state.src[state.pos : found.start(2)], state.src[found.end(2) : found.end()]
    if opening == "![" or closing == "][]":  # there the label is the name
        return _push(state, silent, "image" if opening == "![" else "literal", found.end())
    state.push("enclosing_open", opening, 1).meta["source"] = opening
    outer, (state.pos, state.posMax) = state.posMax, found.span(2)
    state.md.inline.tokenize(state)
    state.push("enclosing_close", opening, -1).meta["source"] = closing
    state.pos, state.posMax = found.end(), outer
    return True


def _push(state: StateInline, silent: bool, kind: str, end: int) -> bool:
    if not silent:
        state.push(kind, "", 0).meta["source"] = state.src[state.pos : end]
    state.pos = end
    return True


def noting_source(name: str, rule: Rule) -> Rule:
    def run(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if name == "html_inline" and not _may_be_closed(state.src, start):
            return False
        matched = rule(state, silent)
        if not matched or silent or len(state.tokens) == count:
            return matched
        source = state.src[start : state.pos]
        if name == "link":  # `[label]` and `[label][]` would lose their target along with their text
            tail = source[state.md.helpers.parseLinkLabel(state, start, True) - start :]
            source = f"]{source.removesuffix('[]')}" if tail in ("]", "][]") else tail
        elif name == "autolink":
            del state.tokens[-2:], state.tokens_meta[-2:]
            state.tokens[-1].type, state.tokens[-1].nesting = name, 0
        state.tokens[-1].meta["source"] = source
        return True

    return run


def _may_be_closed(source: str, start: int) -> bool:
    """markdown-it would search to the end from every opening."""
    closing = "-->" if source.startswith("<!--", start) else "?>" if source.startswith("<?", start) else ">"
    return source[start] == "<" and _last(source, closing) > start


@lru_cache(maxsize=4)
def _last(source: str, closing: str) -> int:
    return source.rfind(closing)
