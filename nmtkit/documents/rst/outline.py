"""Where the prose is, by docutils. It is shown no directive, so none is run and nothing is included or fetched."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import states

from nmtkit.documents.base import Document
from nmtkit.inputs import limits
from nmtkit.text.passage import has_prose

# Directives that hold prose: from their first line on, under a title, or under an argument that is not prose.
_NOTES = {
    "attention", "caution", "danger", "error", "hint", "important", "note", "tip", "warning", "seealso", "todo",
    "epigraph", "highlights", "pull-quote",
}  # fmt: skip
_TITLED = {
    "admonition", "topic", "sidebar", "rubric", "table", "list-table", "tab", "tab-item", "dropdown", "card",
    "grid-item-card", "contents", "centered",
}  # fmt: skip
_OTHERS = {
    "figure", "container", "compound", "only", "ifconfig", "glossary", "hlist", "tabs", "group-tab", "tab-set", "grid",
    "grid-item", "versionadded", "versionchanged", "versionremoved", "deprecated", "function", "class", "method",
    "attribute", "data", "exception", "module", "decorator", "classmethod", "staticmethod", "property", "option",
    "cmdoption", "envvar", "describe", "object", "confval",
}  # fmt: skip
_DIRECTIVE = re.compile(r"(?<!\S)\.\. +(?:\|[^|\n]+\| +)?([\w.:+-]+?) ?::(?= |$)", re.M)
_OPTION = re.compile(r" +:([\w-]+):(?: +(.*))?")
_BORDER = re.compile(r"( *)(\+-[-+]*\+|=+(?: +=+)+) *")
_CODE_FIELD = re.compile(r"r?type\b|vartype\b|meta\b")
_OPENS_A_BODY = re.compile(r"\s*(?:(?:[-*+]|\(?[\w#]+[.)]|:[^:]+:)\s+)+")  # bullets and fields
_SIGN = "\ue000"  # stands for what was hidden, and comes back unless that was in a literal block
_LINES_APART = (0, -1, 1)  # docutils counts some kinds from their neighbour


class Stretch(NamedTuple):
    kind: str
    """A name of docutils', such as paragraph or title; or table, or argument."""
    start: int
    end: int


def stretches(document: Document) -> Iterator[Stretch]:
    lines = re.sub(f"[\v\f\x1c-\x1e\x85\u2028\u2029{_SIGN}]", " ", document.text).split("\n")
    tables = dict(_hide_tables(lines))
    arguments = dict(_hide_directives(lines))
    for node in _parsed(document, lines).findall(nodes.inline):
        text, line = node.astext(), node["line"] - 1
        if text == _SIGN and line in tables:
            yield Stretch("table", document.line_starts[line], document.line_starts[tables[line] + 1] - 1)
        elif text == _SIGN and line in arguments:
            for row, column in arguments[line]:
                start = document.line_starts[row]
                yield Stretch("argument", start + column, start + len(document.lines[row].rstrip()))
        elif text != _SIGN and _is_prose(node.parent):
            if span := _span(document, text, line):
                yield Stretch(node.parent.tagname, *span)
            elif has_prose(text):
                document.warnings.append((document.line_starts[line], "left untranslated, as its layout is unusual"))


def _parsed(document: Document, lines: list[str]) -> Any:
    def noted(text: str, line: int, *_: Any) -> tuple[list[Any], list[Any]]:
        return [nodes.inline(text, text, line=line)], []

    settings: Any = frontend.get_default_settings(rst.Parser)
    settings.report_level = settings.halt_level = 5
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.line_length_limit = limits.PARSED_CHARACTERS
    inliner: Any = states.Inliner()
    inliner.parse = noted
    tree = utils.new_document(document.name, settings)
    try:
        rst.Parser(inliner=inliner).parse("\n".join(lines), tree)
    except RecursionError:
        raise document.error(0, "its blocks are nested too deeply") from None
    return tree


def _is_prose(node: Any) -> bool:
    if node.tagname == "field_name":
        return False
    if node.parent.tagname != "field_body":
        return True
    field = node.parent.parent
    is_metadata = field.parent.parent.tagname == "document" and not field[0].astext().count(" ")
    return not (is_metadata or _CODE_FIELD.match(field[0].astext()))


def _span(document: Document, text: str, line: int) -> tuple[int, int] | None:
    """A text ends its lines, whatever bullet or field begins the first."""
    wanted, more = text.partition("\n")[0].rstrip(":").split(), text.count("\n")
    for first in (line + apart for apart in _LINES_APART if 0 <= line + apart < len(document.lines) - more):
        words = list(re.finditer(r"\S+", document.lines[first].rstrip().rstrip(":")))[-len(wanted) :]
        if wanted and [word[0] for word in words] == wanted:
            last = re.sub(r"(?<!\s)\s*::\Z", "", document.lines[first + more].rstrip())  # which opens a literal block
            return document.line_starts[first] + words[0].start(), document.line_starts[first + more] + len(last)
    return None


def _hide_tables(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Gives the first and last line of each."""
    reached = 0
    for first, line in enumerate(lines):
        if first < reached or not (top := _BORDER.fullmatch(line)) or (first and lines[first - 1].strip()):
            continue
        last, reached = _last_of_table(lines, first, top)
        if last:
            lines[first : last + 1] = [top[1] + _SIGN, *("" for _ in range(first, last))]
            yield first, last


def _last_of_table(lines: list[str], first: int, top: re.Match[str]) -> tuple[int | None, int]:
    """Also how far the search went."""
    for index in range(first + 1, len(lines)):
        is_border, is_final = _BORDER.fullmatch(lines[index]), not "".join(lines[index + 1 : index + 2]).strip()
        if is_border and is_final:
            return index, index
        if (top[2][0] == "+" and is_final) or (lines[index].strip() and not lines[index].startswith(top[1])):
            return None, index
    return None, len(lines)


def _hide_directives(lines: list[str]) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    """Each becomes a footnote, whose body is parsed. Gives the rows and columns at which its titles start."""
    for index, line in enumerate(lines):
        if not (found := _DIRECTIVE.search(line)):
            continue
        name, margin, rest = found[1].lower(), line[: found.start()], line[found.end() :]
        if margin.strip() and not _OPENS_A_BODY.fullmatch(margin):
            lines[index] = _DIRECTIVE.sub(lambda each: each[0].replace(".", "_"), line)
            continue
        titles = [(index, len(line) - len(rest.lstrip()))] if name in _TITLED and rest.strip()[:1] not in ":" else []
        is_head, holds_prose = True, name in _NOTES | _TITLED | _OTHERS or ":" in name
        for row in _body(lines, index, len(margin.expandtabs())):
            option = _OPTION.fullmatch(lines[row])
            is_head = is_head and bool(option or (lines[row].strip() and name not in _NOTES))
            if is_head and option and option[1] in ("alt", "caption") and option[2]:
                titles.append((row, option.start(2)))
            if is_head or not holds_prose:
                lines[row] = ""
            elif name != "glossary":
                break
        if name == "glossary":  # other pages name its terms
            rows = [row for row in _body(lines, index, len(margin)) if lines[row].strip()]
            for row in [row for row in rows if _indent(lines[row]) == _indent(lines[rows[0]])]:
                lines[row] = ""
        is_titled = name not in _NOTES or _DIRECTIVE.search(rest)
        lines[index] = f"{margin}.. [#] {_SIGN}" if is_titled else f"{margin}.. [#]{rest}"
        yield index, titles


def _body(lines: list[str], first: int, margin: int) -> Iterator[int]:
    return takewhile(lambda row: not 0 <= _indent(lines[row]) <= margin, range(first + 1, len(lines)))


def _indent(line: str) -> int:
    """-1 for a blank line."""
    return len(line.expandtabs()) - len(line.expandtabs().lstrip()) if line.strip() else -1
