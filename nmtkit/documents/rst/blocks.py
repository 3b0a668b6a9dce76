"""Paragraphs, titles and tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from docutils.nodes import make_id
from docutils.utils import column_width

from nmtkit.documents.base import Document, Prose, Unit
from nmtkit.documents.rst import inline, outline, tables
from nmtkit.documents.wrapping import wrap
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.text.passage import Passage, has_prose

_BEFORE_A_LETTER = re.compile(r"(?<=[^\s\\«]) (?=[^\W\d_])")
_LABEL = re.compile(r"(?m)^ *\.\. _([^`\n:]+):|(?<!\w)_`([^`]+)`")
_NARROWEST = 60


def units(document: Document) -> Iterator[Unit]:
    if len(document.text) > limits.PARSED_CHARACTERS:
        raise NmtkitError(f"{document.name}: reStructuredText longer than {limits.PARSED_CHARACTERS:,} characters")
    labels = {inline.name_of(bare or quoted) for bare, quoted in _LABEL.findall(document.text)}
    return _Reader(document, inline.references(document.text) - labels).units()


@dataclass(frozen=True)
class _Reader:
    document: Document
    referenced: set[str]
    """The names that links expect of a title, or of another link."""

    def units(self) -> Iterator[Unit]:
        for kind, start, end in outline.stretches(self.document):
            source = self.document.text[start:end]
            if kind == "term" and (found := re.match(r"((?:[^`]|`+[^`]+`+)+?) +: ", source)):  # its type follows
                source, end = found[1], start + found.end(1)
            if kind == "argument" and inline.name_of(source) in self.referenced:
                continue
            if kind != "table":
                passage = inline.read(source, self.referenced)
                yield self._title(start, end, passage) if kind == "title" else self._text(kind, start, end, passage)
            elif prose := tables.table(source, self._cell):
                yield Unit.of_value(start, end, source, prose, str)
            else:
                self.document.warnings.append((start, "left untranslated, as the table is malformed"))

    def _cell(self, text: str) -> Prose:
        cell = replace(self, document=Document(text, self.document.request))
        return Prose.within(text, cell.units() if has_prose(text) else ())

    def _text(self, kind: str, start: int, end: int, passage: Passage) -> Unit:
        first, *others = self.document.text[start:end].split("\n")
        margin = others[0][: len(others[0]) - len(others[0].lstrip())] if others else ""
        width = max(_NARROWEST, column_width(first), *map(column_width, others)) - len(margin) if others else 0
        return Unit.of(start, end, passage, partial(_wrapped, width, margin))._replace(setting=kind)

    def _title(self, start: int, end: int, passage: Passage) -> Unit:
        document, line = self.document, self.document.line_at(start) - 1
        source, rule = document.text[start:end], document.lines[line + 1].rstrip()
        has_overline = (
            line > 0
            and document.lines[line - 1].rstrip() == rule
            and not "".join(document.lines[line - 2 : line - 1]).strip()
        )
        inset = document.text[document.line_starts[line] : start]
        name = re.sub(r":[\w:]+:(?=`)|[`*\\]", "", source)
        label = f".. _`{name}`:\n\n" if {inline.name_of(name), make_id(name)} & self.referenced else ""

        def written(own: Passage) -> str:
            text = inline.rendered(inline.spelt(own))
            new = rule[0] * max(4, column_width(text) + 2 * len(inset))
            return label + (f"{new}\n" if has_overline else "") + f"{inset}{text}\n{new}"

        first = document.line_starts[line - 1 if has_overline else line]
        return Unit.of(first, document.line_starts[line + 1] + len(rule), passage, written)._replace(setting=label)


def _wrapped(width: int, margin: str, passage: Passage) -> str:
    passage = inline.spelt(passage)
    lines = wrap(passage, width, _BEFORE_A_LETTER) if width else [passage.text]
    return f"\n{margin}".join(inline.rendered(passage.with_text(line)) for line in lines)
