"""Gettext PO: each untranslated message gets a translation marked fuzzy, and all other lines stay as they are."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from babel.messages.plurals import get_plural

from nmtkit.data.pairs.gettext import parse_catalogue, unescaped
from nmtkit.documents import paragraphs
from nmtkit.documents.base import Document, Member, Prose, Unit, splice
from nmtkit.documents.decoding import declarations
from nmtkit.documents.languages import chosen_target, locale_of, tag_of
from nmtkit.documents.messages import counting, icu
from nmtkit.documents.messages.message import plain_message
from nmtkit.documents.request import Request
from nmtkit.errors import UsageError
from nmtkit.text.languages import language_code
from nmtkit.text.passage import Passage
from nmtkit.text.plurals import Form, gettext_forms

_STRINGS = r'[ \t]*".*"(?:\s*^[ \t]*".*")*'
_ENTRY = re.compile(
    rf"(?m)(?P<flags>^#,.*\n)?(?P<source>(?:^#(?!,).*\n)*+(?:^[ \t]*(?:msgctxt|msgid|msgid_plural){_STRINGS}\s*)+)"
    rf"(?P<target>msgstr(?:\[\d+\])?{_STRINGS}(?:\s*^[ \t]*msgstr\[\d+\]{_STRINGS})*)"
)
_FIELD = re.compile(rf"(?m)^[ \t]*(msgctxt|msgid|msgid_plural)({_STRINGS})")
_HEADER = re.compile(rf'(?m)^msgid ""\s*^msgstr{_STRINGS}')
_SHORTCUT = re.compile(r"(?<![\w&])_(?=[A-Za-z][^\s_]*(?:\s|$))|&(?=[A-Za-z])(?!\w+;)")
_ESCAPES = {"\\": r"\\", '"': r"\"", "\n": r"\n", "\t": r"\t", "\r": r"\r"}
_LABEL_WORDS = 6
_NOT_MESSAGES = ("translator-credits", "translator_credits", "Your names", "Your emails")


def units(document: Document) -> Iterator[Unit]:
    catalogue = parse_catalogue("\n" + document.text, document.name)
    _settle_target(document, catalogue.metadata)
    wanted = [e for e in catalogue if not (e.obsolete or e.msgstr or any(e.msgstr_plural.values()))]
    wanted = [entry for entry in wanted if entry.msgid and entry.msgid not in _NOT_MESSAGES]
    fields = _header_fields(document.target_lang, catalogue.metadata) if wanted else {}
    yield from _header(document, fields) if fields else declarations(document)
    forms = gettext_forms((catalogue.metadata | fields).get("Plural-Forms", ""))
    starts = [0, 0, 0, *accumulate(map(len, document.text.splitlines(keepends=True)))]  # as polib counts lines
    for entry in wanted:
        if not (found := _ENTRY.search(document.text, starts[entry.linenum])):
            raise document.error(entry.linenum - 2, "a message has no msgstr")
        yield _unit(document, found, entry, forms)


def members(document: Document) -> Member:
    parse_catalogue("\n" + document.text, document.name)
    entries, end = [], 0
    for found in _ENTRY.finditer(document.text):
        start = found.start()
        if comments := re.search(r"(?m)(?:^#(?!~).*\n)+\Z", document.text[end:start].rpartition("\n\n")[2]):
            start -= len(comments[0])
        texts, end = _texts(found), found.end()
        entries.append(
            Member(
                f"{texts.get('msgctxt', '')}\4{texts.get('msgid')}", start, end, source=texts.get("msgid_plural", "")
            )
        )
    return Member("", 0, len(document.text), entries)


def _texts(entry: re.Match[str]) -> dict[str, str]:
    """Read here, as polib knows only a few of C's escapes."""
    return {name: unescaped("".join(re.findall('"(.*)"', own))) for name, own in _FIELD.findall(entry["source"])}


def _settle_target(document: Document, metadata: dict[str, str]) -> None:
    named, asked = metadata.get("Language", "").partition("@")[0].strip(), document.target_lang
    if named and language_code(named):
        if not chosen_target(named, asked):
            raise UsageError(f"{document.name} holds translations into {named}, not {asked}; give -t {named}")
        document.target_lang = tag_of(named if "_" in named or "-" in named else asked or named)


def _header_fields(target: str | None, metadata: dict[str, str]) -> dict[str, str]:
    """Those that a template leaves blank, and without which msgfmt refuses a translation."""
    fields = {"Language": tag_of(target, "_")} if target and not metadata.get("Language", "").strip() else {}
    if "utf-8" not in metadata.get("Content-Type", "").lower():
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    if not gettext_forms(metadata.get("Plural-Forms", "")):
        fields["Plural-Forms"] = _plural_header(target or "en")
    return fields


def _plural_header(language: str) -> str:
    """CLDR gives French and Spanish a third form, for millions, which gettext's users do not."""
    header = get_plural(locale_of(language)).plural_forms
    first, *others = forms = gettext_forms(header)
    if len(forms) == 3 and first.is_only_singular and not all(form.numbers for form in others):
        return f"nplurals=2; plural=(n {'>' if 0 in first.numbers else '!='} 1);"
    return header


def _header(document: Document, fields: dict[str, str]) -> Iterator[Unit]:
    found = _HEADER.search(document.text)
    text = found[0] if found else 'msgid ""\nmsgstr ""'
    for name, value in fields.items():
        text, count = re.subn(rf'(?:(?<=")|(?<=\\n)){name}:(?:[^"\\]|"\s*")*', f"{name}: {value}", text, count=1)
        if not count:
            text += f'\n"{name}: {value}\\n"'
    yield Unit.fixed(*found.span(), text) if found else Unit.fixed(0, 0, text + "\n\n")


def _unit(document: Document, found: re.Match[str], entry: Any, forms: Sequence[Form]) -> Unit:
    texts = _texts(found)
    prose_of = partial(_message, document, found.start(), "java-format" in entry.flags)
    sources = [texts.get("msgid", "")]
    if "msgid_plural" in texts:
        named = {"one": sources[0], "other": texts["msgid_plural"]}
        sources = [named[counting.source_for(form, named)] for form in forms]
        messages = [counting.counted(text, form, prose_of) for text, form in zip(sources, forms, strict=True)]
    else:
        messages = [prose_of(sources[0])]

    def write(done: Sequence[Passage]) -> str | None:
        remaining = iter(done)
        written = [each.write([next(remaining) for _ in each.passages]) for each in messages]
        is_format = any(flag.endswith("-format") and not flag.startswith(("no-", "icu")) for flag in entry.flags)
        if is_format and list(map(_directives, written)) != list(map(_directives, sources)):
            document.warnings.append((found.start(), "left untranslated, as its fields would not have survived"))
            return None
        return _written(found, entry.fuzzy, written, "msgid_plural" in texts)

    return Unit(*found.span(), [each for own in messages for each in own.passages], write)


def _message(document: Document, at: int, is_java: bool, text: str) -> Prose:
    """Its paragraphs are translated whole. A menu's shortcut, as in _Open, is taken out and put back."""
    if icu.SELECTOR.search(text):
        return plain_message(document, at, text)
    marks = list(_SHORTCUT.finditer(text)) if len(text.split()) <= _LABEL_WORDS else []
    shortcut = text[marks[0].start() : marks[0].end() + 1] if len(marks) == 1 else ""
    text = _SHORTCUT.sub("", text) if shortcut else text
    text = text.replace("''", "'") if is_java else text
    prose = Prose.within(text, paragraphs.units(Document(text, Request(""))))
    prose = prose.then(partial(_with_shortcut, *shortcut)) if shortcut else prose
    return prose.then(_quoted_for_java) if is_java else prose


def _quoted_for_java(text: str) -> str:
    """To MessageFormat, a single apostrophe opens a quotation."""
    return re.sub("('[{}]+')|'", lambda found: found[1] or "''", text)


def _with_shortcut(mark: str, letter: str, text: str) -> str:
    place = re.search(rf"(?i)(?<![%\w{{]){letter}|(?<=[a-z]){letter}", text) or re.match(r"[A-Za-z]", text)
    if place:
        return text[: place.start()] + mark + text[place.start() :]
    return re.sub(r"(?=[.…:：\s]*\Z)", f"({mark}{letter.upper()})", text, count=1)


def _written(found: re.Match[str], is_fuzzy: bool, texts: list[str], is_plural: bool) -> str:
    lines = [f"msgstr{f'[{form}]' if is_plural else ''} {_quoted(text)}" for form, text in enumerate(texts)]
    flags, source = found["flags"] or "", found["source"]
    if not (flags or is_fuzzy):  # flags go below the other comments
        comments = re.match(r"(?:#(?!\|).*\n)*", source)
        source = splice(source, [(comments.end(), comments.end(), "#, fuzzy\n")] if comments else [])
    return (flags if is_fuzzy else flags.replace("#,", "#, fuzzy,", 1)) + source + "\n".join(lines)


def _directives(text: str) -> Counter[str]:
    return Counter(re.findall("[%{}]", text))


def _quoted(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        return _ESCAPES.get(found[0]) or f"\\{ord(found[0]):03o}"

    lines = [re.sub(r'[\\"\0-\x1f\x7f]', escaped, line) for line in re.findall(r".*\n|.+", text)]
    return "\n".join(f'"{line}"' for line in (lines if len(lines) == 1 else ["", *lines]))
