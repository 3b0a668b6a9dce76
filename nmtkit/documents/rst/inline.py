"""Inline markup as marks, and back. It cannot nest, and must stand apart from the words beside it."""

import re
from collections.abc import Container

from docutils.utils import punctuation_chars

from nmtkit.text import chinese
from nmtkit.text.passage import MARK, Passage
from nmtkit.text.tags import PassageBuilder

_BEFORE = rf"[\s{punctuation_chars.openers}{punctuation_chars.delimiters}]"
_AFTER = rf"[\s{punctuation_chars.closing_delimiters}{punctuation_chars.delimiters}{punctuation_chars.closers}]"
_NAME = r"[^\W_]++(?:[-._+:][^\W_]++){0,20}"
_MARKUP = re.compile(
    rf"""(?x) \\(?P<escaped>.) | (?:^|(?<={_BEFORE})) (?:
        ``(?=\S).{{1,2000}}?(?<=\S)``
      | (?P<stars>\*\*?)(?=[^\s*])(?P<stressed>(?:\\.|[^\\]){{1,2000}}?)(?<=\S)(?P=stars)
      | (?P<role>:{_NAME}:|_)?`(?=\S)(?P<quoted>(?:\\.|[^`\\]){{1,2000}}+)`(?P<suffix>__?|:{_NAME}:)?
      | \|(?=\S)[^|]{{1,200}}\|_{{0,2}} | (?P<note>\[[\w#*.-]+\]_) | (?P<name>{_NAME})__?
      | [\w.+:-]{{1,64}}@[\w-]+(?:\.[\w-]+)+ | [a-z]+://[^\s<>`]*[^\s<>`.,;:!?)\]'"]
    ) (?=$|{_AFTER})"""
)
_OPENS_A_BLOCK = re.compile(
    r"\A(?=[-+=/:>.#~^•‣⁃—]|\(?(?:\d+|[A-Za-z]|[ivxlcIVXLC]+|#)[.)](?:\s|\Z)|([!-\[\]-`{-~])\1*\Z)"
)
_EMBEDDED = re.compile(r"(.*\S)\s+(<[^<>]+>)")
_LABELLED_ROLES = (":ref:", ":doc:", ":term:", ":download:", ":numref:", ":any:")


def name_of(text: str) -> str:
    return " ".join(text.lower().split())


def references(text: str) -> set[str]:
    """The names that links give in place of an address."""
    patterns = (r"`([^`<]+)`_", r"<([^<>`]+)_>`_", r"<#([\w-]+)>`_", rf"(?<![\w.+:-])({_NAME})_\b")
    return {name_of(name) for pattern in patterns for name in re.findall(pattern, text)}


def read(source: str, referenced: Container[str]) -> Passage:
    text, builder, end = chinese.join([line.strip() for line in source.split("\n")]), PassageBuilder(), 0
    for found in _MARKUP.finditer(text):
        builder.prose(text[end : found.start()])
        end = found.end()
        if found["escaped"]:
            builder.prose(found["escaped"].strip())
        elif parts := _around_words(found, referenced):
            builder.open("", parts[0])
            builder.prose(re.sub(r"\\(.)", lambda each: each[1].strip(), parts[1]))
            builder.close("", parts[2])
        else:
            builder.add("aside" if found["note"] else "word", found[0])
    builder.prose(text[end:])
    return builder.passage()


def _around_words(found: re.Match[str], referenced: Container[str]) -> tuple[str, str, str] | None:
    """An opening, the words, and a closing that does not depend on them."""
    role, quoted, suffix = found["role"], found["quoted"], found["suffix"]
    if found["stars"]:
        return found["stars"], found["stressed"], found["stars"]
    embedded = _EMBEDDED.fullmatch(quoted or "")
    if embedded and role in _LABELLED_ROLES:
        return f"{role}`", embedded[1], f" {embedded[2]}`"
    if role or suffix not in ("_", "__"):
        return None
    if embedded:  # with one underscore, its words also name its address for other links
        return (
            None if suffix == "_" and name_of(embedded[1]) in referenced else ("`", embedded[1], f" {embedded[2]}`__")
        )
    if re.search(r"[<>\\:@]", quoted):
        return None
    return "`", quoted, "`__" if suffix == "__" else f" <{quoted}_>`__"


def spelt(passage: Passage) -> Passage:
    """With its escapes in the text, so that it can be wrapped and rendered as it is."""
    text = re.sub(r"[\\*`|]|_(?![^\W_])|(?<=:):|<", r"\\\g<0>", _unnested(passage))
    text = _OPENS_A_BLOCK.sub(r"\\", text)

    def apart(found: re.Match[str]) -> str:
        kind, before, after = (
            passage[found[0]].kind,
            text[found.start() - 1 : found.start()],
            text[found.end() : found.end() + 1],
        )
        if MARK.match(passage[found[0]].literal):
            return found[0]
        is_glued = kind != "close" and before and not re.match(_BEFORE, before)
        is_followed = kind != "open" and after and not (re.match(_AFTER, after) or MARK.match(after))
        return ("\\\0" if is_glued else "") + found[0] + ("\\\0" if is_followed else "")

    return passage.with_text(MARK.sub(apart, text))


def rendered(passage: Passage) -> str:
    """An escaped space is kept from being a place to wrap until now."""
    return passage.render().replace("\\\0", "\\ ")


def _unnested(passage: Passage) -> str:
    """A word that came to lie within a pair follows it, and a pair within a pair is lost."""
    text, position, parts = passage.text, 0, []
    for found in MARK.finditer(text):
        if found.start() >= position and (mark := passage[found[0]]).kind == "open":
            inner = text[found.end() : (end := text.index(mark.partner, found.end()))]
            words = (f" {each}" for each in MARK.findall(inner) if passage[each].kind not in ("open", "close"))
            parts += [text[position : found.end()], MARK.sub("", inner).strip() or "…", mark.partner, *words]
            position = end + 1
    return "".join(parts) + text[position:]
