"""Gettext PO: each untranslated message gets a translation marked fuzzy, and all other lines stay as they are."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import polib

from nmtkit.data.pairs.gettext import parse_catalogue
from nmtkit.documents import paragraphs
from nmtkit.documents.base import Document, Request, Unit, edits, splice
from nmtkit.documents.plurals import plural_forms
from nmtkit.errors import UsageError
from nmtkit.text.languages import language_code, same_language
from nmtkit.text.passage import Passage

_STRINGS = r'[ \t]*".*"(?:\s*^[ \t]*".*")*'
_ENTRY = re.compile(
    rf"(?m)(?P<flags>^#,.*\n)?(?P<source>(?:^#(?!,).*\n)*+(?:^[ \t]*(?:msgctxt|msgid|msgid_plural){_STRINGS}\s*)+)"
    rf"(?P<target>msgstr(?:\[\d+\])?{_STRINGS}(?:\s*^[ \t]*msgstr\[\d+\]{_STRINGS})*)"
)
_HEADER = re.compile(rf'(?m)^msgid ""\s*^msgstr{_STRINGS}')
_SHORTCUT = re.compile(r"(?<![\w&])_(?=[A-Za-z][^\s_]*(?:\s|$))|&(?=[A-Za-z])(?!\w+;)")
_LABEL_WORDS = 6
_NOT_MESSAGES = ("translator-credits", "translator_credits", "Your names", "Your emails")


def units(document: Document) -> Iterator[Unit]:
    catalogue = parse_catalogue("\n" + document.text, document.name)
    wanted = [e for e in catalogue if not (e.obsolete or e.msgstr or any(e.msgstr_plural.values()))]
    wanted = [entry for entry in wanted if entry.msgid and entry.msgid not in _NOT_MESSAGES]
    fields = _header_fields(document, catalogue.metadata) if wanted else {}
    yield from _header(document, fields)
    forms = re.search(r"nplurals\s*=\s*(\d)", (catalogue.metadata | fields).get("Plural-Forms", ""))
    starts = [0, 0, 0, *accumulate(map(len, document.text.splitlines(keepends=True)))]  # as polib counts lines
    for entry in wanted:
        if not (found := _ENTRY.search(document.text, starts[entry.linenum])):
            raise document.error(entry.linenum - 2, "a message has no msgstr")
        messages = [_Message(text) for text in (entry.msgid, entry.msgid_plural) if text]
        write = partial(_written, document, found, entry, messages, int(forms[1]) if forms else 2)
        yield Unit(*found.span(), [each for own in messages for unit in own.units for each in unit.passages], write)


def _header_fields(document: Document, metadata: dict[str, str]) -> dict[str, str]:
    """Those that a template leaves blank, and without which msgfmt refuses a translation."""
    target, named = document.target_lang, metadata.get("Language", "").partition("@")[0].strip()
    if target and named and language_code(named) and not same_language(named, target):
        raise UsageError(f"{document.name} holds translations into {named}, not {target}; give -t {named}")
    fields = {"Language": target.replace("-", "_")} if target and not named else {}
    if "utf-8" not in metadata.get("Content-Type", "").lower():
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    if not re.search(r"nplurals\s*=\s*\d", metadata.get("Plural-Forms", "")):
        fields["Plural-Forms"] = plural_forms(target or "en")
    return fields


def _header(document: Document, fields: dict[str, str]) -> Iterator[Unit]:
    found = _HEADER.search(document.text)
    text = found[0] if found else 'msgid ""\nmsgstr ""'
    for name, value in fields.items():
        text, count = re.subn(rf'{name}:(?:[^"\\]|"\s*")*', f"{name}: {value}", text, count=1)
        if not count:
            text += f'\n"{name}: {value}\\n"'
    if fields:
        yield Unit.fixed(*found.span(), text) if found else Unit.fixed(0, 0, text + "\n\n")


class _Message:
    """Its paragraphs are translated whole. A menu's shortcut, as in _Open, is taken out and put back."""

    def __init__(self, text: str) -> None:
        marks = list(_SHORTCUT.finditer(text)) if len(text.split()) <= _LABEL_WORDS else []
        self._shortcut = text[marks[0].start() : marks[0].end() + 1] if len(marks) == 1 else ""
        self.source, self._text = text, _SHORTCUT.sub("", text) if self._shortcut else text
        self.units = list(paragraphs.units(Document(self._text, Request(""))))

    def written(self, translations: Iterator[Passage]) -> str:
        text = splice(self._text, edits(self.units, translations))
        if not self._shortcut:
            return text
        mark, letter = self._shortcut[0], self._shortcut[1]
        place = re.search(rf"(?i)(?<![%\w{{]){letter}|(?<=[a-z]){letter}", text) or re.match(r"[A-Za-z]", text)
        if place:
            return text[: place.start()] + mark + text[place.start() :]
        return re.sub(r"(?=[.…:：\s]*\Z)", f"({mark}{letter.upper()})", text, count=1)


def _written(
    document: Document, found: re.Match[str], entry: Any, messages: list[_Message], forms: int, done: Sequence[Passage]
) -> str | None:
    remaining = iter(done)
    texts = [message.written(remaining) for message in messages]
    is_format = any(flag.endswith("-format") and not flag.startswith("no-") for flag in entry.flags)
    if is_format and any(
        _directives(text) != _directives(own.source) for text, own in zip(texts, messages, strict=True)
    ):
        document.warnings.append((found.start(), "left untranslated, as its fields would not have survived"))
        return None
    lines = [f"msgstr {_quoted(texts[0])}"]
    if entry.msgid_plural:  # the singular comes first, except in Arabic, whose six forms start from none
        lines = [f"msgstr[{form}] {_quoted(texts[form != (forms == 6) or forms == 1])}" for form in range(forms)]
    flags, source = found["flags"] or "", found["source"]
    if not (flags or entry.fuzzy):  # flags go below the other comments
        comments = re.match(r"(?:#(?!\|).*\n)*", source)
        source = splice(source, [(comments.end(), comments.end(), "#, fuzzy\n")] if comments else [])
    return (flags if entry.fuzzy else flags.replace("#,", "#, fuzzy,", 1)) + source + "\n".join(lines)


def _directives(text: str) -> Counter[str]:
    return Counter(re.findall("[%{}]", text))


def _quoted(text: str) -> str:
    lines = re.findall(r".*\n|.+", text)
    return "\n".join(f'"{polib.escape(line)}"' for line in (lines if len(lines) == 1 else ["", *lines]))
