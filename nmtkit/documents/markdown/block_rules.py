"""The blocks that site generators add. Each is a `directive` token, with the span of any title in its `meta`."""

import re

from markdown_it.rules_block import StateBlock

from nmtkit.documents import templates
from nmtkit.documents.markdown import jsx

_INDENTING = re.compile(
    r'(?:(?:!!!|\?\?\?\+?) ?[\w-]+(?: +[\w-]+)*|===[+!]{0,2}(?= +"))(?: +"(?P<title>.*)")? *$', re.M
)
_OPTIONS = r"(?:\n[ \t]+[\w-]+:(?:[ \t].*)?(?=\n|\Z)(?:\n[ \t]+\S.*)*)?"
_DIRECTIVES = [
    re.compile(pattern, re.M)
    for pattern in (
        r":{3,} *[\w-]+\[(?P<title>.*)\].*",
        r":{3,} *[\w-]+ +(?P<title>[^\s{].*)",
        rf"/{{3,}} *(?!html)[\w-]+ *\| *(?P<title>.*){_OPTIONS}",
        rf"(?::{{3,}}.*|/{{3,}} *(?:[\w-]+ *(?:\|.*)?)?$){_OPTIONS}",
        r"\*\[[^\]\n]+\]: *(?P<title>.*)",  # an abbreviation
        r"(?:\[TOC\]|\[\[_?(?i:TOC)_?\]\]|\{:.*\}) *$",
        r"-+8<-+ *\n(?:\S+\n){1,100}?-+8<-+|-+8<-+ .*",  # snippets
        r"\\\[ *\n(?:.+\n){1,100}? *\\\]",  # mathematics
        r"""import\b.*\bfrom +(["']).*\1;? *$""",
    )
]
_MODULE = re.compile(r"(?:import|export) ")
_HOLDS_MARKDOWN = re.compile(r"<\w+\s(?:[^<>\n]*\s)?markdown\b[^<>\n]*> *$", re.M)
_LINE_END = re.compile(r"[ \t]*$", re.M)
_BODY_INDENT = 4


def indented_container(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """MkDocs' admonitions and tabs."""
    if state.is_code_block(line) or not (found := _INDENTING.match(state.src, _start(state, line))):
        return False
    if not silent:
        state.push("directive", "", 1).meta = {"title": found.span("title")}
        state.tokens[-1].map = [line, line + 1]
        outer, state.blkIndent, state.line = state.blkIndent, state.sCount[line] + _BODY_INDENT, line + 1
        state.md.block.tokenize(state, line + 1, end_line)
        state.blkIndent = outer
        state.push("directive_close", "", -1)
    return True


def directive(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    start = _start(state, line)
    if state.is_code_block(line) or state.src[start : start + 1] not in ":/*[{-\\i<":
        return False
    if found := next(filter(None, (pattern.match(state.src, start) for pattern in _DIRECTIVES)), None):
        title = found.span("title") if "title" in found.re.groupindex else (-1, -1)
        return silent or _push(state, line, end_line, found.end(), title=title)
    if found := _HOLDS_MARKDOWN.match(state.src, start):
        return silent or _push(state, line, end_line, found.end(), tags=found.span())
    if (found := templates.TEMPLATE.match(state.src, start)) and _LINE_END.match(state.src, found.end()):
        is_a_word = templates.kind_of(found[0]) == "word" and not found[0].startswith("{{<")
        return not is_a_word and (silent or _push(state, line, end_line, found.end()))
    return False


def module(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """MDX's import or export, which runs to a blank line outside its braces."""
    at = _start(state, line)
    if state.level or state.sCount[line] or not _MODULE.match(state.src, at):
        return False
    while (found := re.compile(r"\{|\n[ \t]*\n|\Z").search(state.src, at)) and found[0] == "{":
        at = jsx.end_of(state.src, found.start()) or found.end()
    return silent or _push(state, line, end_line, found.start() if found else at)


def jsx_lines(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Tags and expressions with no text beside them, or a whole element on one line."""
    start = at = _start(state, line)
    while end := jsx.end_of(state.src, at):
        if _LINE_END.match(state.src, end):
            return silent or _push(state, line, end_line, end, tags=(start, end))
        at = end + (state.src[end] == " ")
    text = state.src[start : state.eMarks[line]].rstrip()
    if at == start or not re.fullmatch(r"<([A-Z][\w.]*|li|p|div|td|th|summary|h\d)\b.*</\1>", text):
        return False
    if not silent:
        token = state.push("inline", "", 0)
        token.content, token.map, token.children, state.line = text, [line, line + 1], [], line + 1
    return True


def _start(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def _push(state: StateBlock, line: int, end_line: int, end: int, **spans: tuple[int, int]) -> bool:
    last = line
    while last + 1 < end_line and state.eMarks[last] < end:
        last += 1
    token = state.push("directive", "", 0)
    token.map, token.meta, state.line = [line, last + 1], dict(spans), last + 1
    return True
