"""Markdown's inline markup as marks that keep their spelling, and back with no more escapes than are needed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from markdown_it.token import Token

from nmtkit.documents import templates
from nmtkit.documents.base import Document, Prose, Unit
from nmtkit.documents.html import attributes
from nmtkit.documents.markdown.inline_rules import SHORTCODE
from nmtkit.documents.markdown.parser import parser
from nmtkit.documents.request import Request
from nmtkit.text import chinese
from nmtkit.text.passage import MARK, MARKS, Passage
from nmtkit.text.tags import PassageBuilder, unspaced

LIST_MARKER = re.compile(r"(?:#|[a-z]|[ivx]{2,4})[.)] +|[A-Z](?:\)|\. ) +")
"""Of Pandoc's and PyMdown's lists, which markdown-it takes for a paragraph's lines."""
_ASIDES = ("image", "footnote_ref", "html_inline", "emoji", "attributes")
_HTML_NAMES = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "del"}
_TAG_NAME = re.compile(r"<(/?)([A-Za-z][\w:.-]*)")
_MAY_BE_MARKUP = re.compile(r"[\\`*_\[\]<~${}&\n]|:\S|\+\+|==|\^\^")
_APART = re.compile(r"(?<![^ ])(?:\x01\w(?:[^\x00-\x03]*\w)?\x02|\x03)(?![^ .,])")
_NEEDS_ESCAPE = re.compile(rf"[\\`*_\[\]<~$]|&(?=#?\w+;)|!$|^\(|\{{|(?={SHORTCODE}):|(?<=\+)\+|(?<==)=|(?<=\^)\^")
_OPENS_A_BLOCK = re.compile(r"\A(?:(\d{1,9})([.)])(?= |\Z)|([-+=#>:*_`~<$\[|]|(?=///|!!!|\?\?\?|(?:im|ex)port ).))")
_EVERY_DIALECTS = "\\`*_[]()#+-.!>"  # what a backslash escapes everywhere; other characters need an entity
_IMAGE = re.compile(r"!\[((?:[^\[\]\\]|\\.|\[[^\[\]]*\])*+)\](\[\]|\Z)?", re.DOTALL)
_TITLE = re.compile(r'\s"([^"\n]*)"\s*\)(?:\{.*\})?\Z')


@dataclass
class Inline:
    """For the paragraphs of one document."""

    is_mdx: bool
    references: dict[str, Any] = field(default_factory=dict)

    def read(self, content: str, line_break: str = "\n") -> Passage:
        if not _MAY_BE_MARKUP.search(content):
            return Passage.plain(content)
        builder = PassageBuilder()
        tokens = _with_attributes(parser(self.is_mdx).parseInline(content, self.references)[0].children or [])
        for index, token in enumerate(tokens):
            source = token.meta.get("source", "").replace("\n", line_break)
            following = (each.content for each in tokens[index + 1 : index + 2] if each.type == "text")
            if token.type == "text":
                builder.prose(token.content, self._escaped(token.content))
            elif token.type == "softbreak" and (marker := LIST_MARKER.match("".join(following))):
                builder.add("break", line_break + marker[0])
                tokens[index + 1].content = tokens[index + 1].content[marker.end() :]
            elif token.type == "softbreak":
                sides = tokens[index - 1].content[-1:], "".join(following)[:1]
                builder.prose(" " if " " in chinese.join([side or "x" for side in sides]) else "")
            elif token.type == "hardbreak":
                builder.add("break", ("\\" if "\\\n" in content else "  ") + line_break)
            elif token.nesting:
                (builder.open if token.nesting > 0 else builder.close)(
                    f"markdown {token.tag}", source or token.markup or "["
                )
            else:
                _add(builder, token.type, source)
        return builder.passage()

    def inner(self, passage: Passage) -> dict[str, Prose]:
        """The descriptions and titles of its images, links and tags."""
        found = {mark.literal: list(self._inner_units(mark.literal)) for mark in passage.marks if len(mark.literal) > 3}
        return {literal: Prose.within(literal, units) for literal, units in found.items() if units}

    def spelling(self, passage: Passage) -> tuple[Passage, Callable[[str], str]]:
        """The marks and the escapes with which the passage reads back as itself."""
        passage = unspaced(passage)
        if _is_plainly_itself(passage):
            return passage, str
        flat = replace(
            passage, marks=[m._replace(literal=re.sub(r"\n[> \t]*", "\n", m.literal)) for m in passage.marks]
        )
        for escape in (str, self._escaped):
            if _shape(self.read(flat.render(escape))) == _shape(flat) and not re.search("[{<]", escape(flat.text)):
                return passage, escape
        # Emphasis between punctuation and a letter, as is usual in Chinese, can only be said in HTML.
        marks = [
            mark._replace(literal=f"<{'/' if mark.kind == 'close' else ''}{_HTML_NAMES[mark.literal]}>")
            if mark.literal in _HTML_NAMES
            else mark
            for mark in passage.marks
        ]
        return replace(passage, marks=marks), self._escaped

    def written(self, passage: Passage) -> str:
        passage, escape = self.spelling(passage)
        return passage.render(escape)

    def _escaped(self, text: str) -> str:
        return _NEEDS_ESCAPE.sub(lambda found: _escape(found[0]), text)

    def _inner_units(self, literal: str) -> Iterator[Unit]:
        if literal[0] == "<" and literal.count("<") == 1 and "=" in literal:
            yield from attributes.quoted_units(Document(literal, Request("")), 0, len(literal))
        if image := _IMAGE.match(literal):
            label = f"][{image[1]}]" if image[2] is not None else "]"  # there the description was also the name
            yield Unit.of(
                image.start(1), image.end(), self.read(image[1]), lambda own: own.render(self._escaped) + label
            )
        if literal.startswith(("](", "![")) and (title := _TITLE.search(literal)) and "{{" not in literal:
            yield attributes.value_unit(literal, title.start(1) - 1, title.end(1) + 1, also_escaped="\\")


def outside_blocks(passage: Passage, escape: Callable[[str], str]) -> str:
    """Rendered, with an escape for whatever would make a line a list, a heading or a quotation."""
    parts, starts_line = [], True
    for index, part in enumerate(re.split(f"([{MARKS}])", passage.text)):
        text = passage[part].literal if index % 2 else escape(part)
        if starts_line and not index % 2 and not re.match(r"\\|&#?\w+;", text):
            text = _OPENS_A_BLOCK.sub(lambda found: (found[1] or "") + _escape(found[2] or found[3]), text.lstrip(" "))
        starts_line = bool(index % 2 and passage[part].kind == "break" and "\n" in text)
        parts.append(text)
    return "".join(parts)


def _is_plainly_itself(passage: Passage) -> bool:
    """Spares parsing the usual case: no sign of markup, and marks only around whole words between spaces."""
    kinds = {
        ord(own): {"open": "\1", "close": "\2", "word": "\3"}.get(passage[own].kind, "\0")
        for own in MARK.findall(passage.text)
    }
    rest = _APART.sub("", passage.text.translate(kinds))
    return not _MAY_BE_MARKUP.search(passage.text) and not re.search("[\0-\3]", rest)


def _escape(character: str) -> str:
    names = {"<": "&lt;", "&": "&amp;"}
    return f"\\{character}" if character in _EVERY_DIALECTS else names.get(character, f"&#{ord(character)};")


def _add(builder: PassageBuilder, kind: str, source: str) -> None:
    tag = _TAG_NAME.match(source)
    if kind == "entity":
        builder.entity(source)
    elif kind == "template":
        builder.add(templates.kind_of(source), source)
    elif kind == "html_inline" and tag and tag[1]:
        builder.close(tag[2].lower(), source)
    elif kind == "html_inline" and tag:  # one that is never closed, such as <file>, is copied as a word
        builder.open(tag[2].lower(), source, "aside" if "=" in source else "word")
    else:
        builder.add("aside" if kind in _ASIDES else "word", source)


def _with_attributes(tokens: list[Token]) -> list[Token]:
    """A list such as { .button } must stay right after the element that it is for."""
    kept: list[Token] = []
    for token in tokens:
        if token.type == "attributes" and kept and (kept[-1].nesting < 0 or "source" in kept[-1].meta):
            kept[-1].meta["source"] = kept[-1].meta.get("source", kept[-1].markup) + token.meta["source"]
        elif token.content or token.type != "text":
            kept.append(token)
    return kept


def _shape(passage: Passage) -> list[str]:
    return MARK.sub(lambda found: f" \0{passage[found[0]].literal}\0 ", passage.text).split()
