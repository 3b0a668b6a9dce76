"""Markdown's inline markup as marks that keep their spelling, and back with no more escapes than are needed."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from nmtkit.inputs import limits
from nmtkit.text import chinese
from nmtkit.text.passage import MARK, Passage
from nmtkit.text.tags import TAG, PassageBuilder

Rule = Callable[[StateInline, bool], bool]

_ASIDES = ("image", "footnote_ref", "html_inline")
_SPELT_RULES = ("backticks", "autolink", "math_inline", "link", *_ASIDES)
_HTML_NAMES = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "del"}
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)])|(?=[-+=#>:*_`~<$\[]))")


@cache
def parser() -> MarkdownIt:
    """GitHub's dialect. Its inline tokens note their source, which markdown-it does not keep."""
    markdown = MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH}).enable(["table", "strikethrough"])
    markdown.use(front_matter_plugin).use(footnote_plugin, inline=False, move_to_end=False)
    markdown.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    ruler = markdown.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), list(ruler.getRules("")), strict=True):
        if name in _SPELT_RULES:
            ruler.at(name, _noting_source(name, rule))
    return markdown


def _noting_source(name: str, rule: Rule) -> Rule:
    def run(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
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


def read(content: str, references: dict[str, Any], line_break: str) -> Passage:
    builder = PassageBuilder()
    tokens = parser().parseInline(content, references)[0].children or []
    for index, token in enumerate(tokens):
        if token.type == "text":
            builder.prose(token.content, _escaped(token.content))
        elif token.type == "softbreak":
            joint = chinese.join([tokens[index - 1].content[-1:] or "x", tokens[index + 1].content[:1] or "x"])
            builder.prose(" " if " " in joint else "")
        elif token.type == "hardbreak":
            builder.add("break", ("\\" if "\\\n" in content else "  ") + line_break)
        elif token.nesting:
            literal = token.meta.get("source") or token.markup or "["
            (builder.open if token.nesting > 0 else builder.close)(f"markdown {token.tag}", literal)
        elif token.type == "html_inline" and (tag := TAG.fullmatch(token.content.replace("\n", line_break))):
            builder.tag(tag)
        else:
            builder.add("aside" if token.type in _ASIDES else "word", token.meta["source"].replace("\n", line_break))
    return builder.passage()


def spelling(passage: Passage, references: dict[str, Any]) -> tuple[Passage, Callable[[str], str]]:
    """The marks and the escapes with which the passage reads back as itself."""
    on_one_line = replace(passage, marks=[m._replace(literal=_without_margins(m.literal)) for m in passage.marks])
    for escape in (str, _escaped):
        if _shape(read(on_one_line.render(escape), references, "\n")) == _shape(on_one_line):
            return passage, escape
    # Emphasis between punctuation and a letter, as is usual in Chinese, can only be said in HTML.
    marks = [
        mark._replace(literal=f"<{'/' if mark.kind == 'close' else ''}{_HTML_NAMES[mark.literal]}>")
        if mark.literal in _HTML_NAMES
        else mark
        for mark in passage.marks
    ]
    return replace(passage, marks=marks), _escaped


def as_paragraph(line: str) -> str:
    """Escapes what would make a line a list, a heading or a quotation."""
    is_plain = [token.type for token in parser().parse(f"{line}\n")[:1]] == ["paragraph_open"]
    return line if is_plain and line.strip(" -=") else _BLOCK_START.sub(r"\g<0>\\", line)


def _without_margins(literal: str) -> str:
    return re.sub(r"\n[> \t]*", "\n", literal)


def _shape(passage: Passage) -> list[str]:
    return MARK.sub(lambda found: f" \0{passage[found[0]].literal}\0 ", passage.text).split()


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<~$]|&(?=#?\w+;)|!$|^\(", r"\\\g<0>", text)
