"""Messages under nested keys, as JSON and YAML hold them for i18next, ARB, Rails, Chrome and their like."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from nmtkit.documents.base import Document, Member, Unit
from nmtkit.documents.languages import is_tag, tag_of
from nmtkit.documents.messages import counting
from nmtkit.documents.messages.message import plain_message
from nmtkit.text.passage import has_prose
from nmtkit.text.plurals import CATEGORIES, Form

_PLURAL_KEY = re.compile(rf"(|.*_)({'|'.join(CATEGORIES)})")
_NOT_PROSE = re.compile(
    r"true|false|null|(?=[^\s{}]*\Z)(?:.*(?:\w[_.:=@#\\]\w|://).*|[#./~^$@-].*|[a-z]+[A-Z\d/].*|[\d\W].*\d.*)"
    r"|(?:[^%a-zA-Z]|%[-_^]?[a-zA-Z])*|[\W_]*(?:(?:[yY]{2,4}|M{1,4}|[dD]{1,2}|[hH]{1,2}|mm|ss)[\W_]*){2,}+"
)
_WIDEST = 1000  # characters between two entries
_BESIDE_A_MESSAGE = ("description", "placeholders", "id", "meaning", "context")


@dataclass(slots=True)
class Entry:
    key: str
    start: int
    """Of its key, if it has one."""
    value_start: int
    end: int = 0
    text: str | None = None
    """None for a value that is not a string."""
    spell: Callable[[str], str] = str
    children: list["Entry"] = field(default_factory=list)
    is_mapping: bool = False
    joint: str = ""
    """A comma, unless indents part its children."""

    def leaves(self) -> Iterator["Entry"]:
        for child in self.children:
            yield from child.leaves() if child.children else [child]


def is_prose(text: str | None) -> bool:
    """Not an address, a name from code or the pattern of a date."""
    return bool(text and has_prose(text) and not (text.isascii() and _NOT_PROSE.fullmatch(text)))


def units(document: Document, root: Entry) -> Iterator[Unit]:
    if document.target_lang:
        yield from _language(document, root, document.target_lang)
    yield from _units(document, root)


def value_unit(document: Document, entry: Entry, source: str, form: Form | None = None) -> Unit:
    prose = plain_message(document, entry.start, source, form)
    return Unit.of_value(entry.value_start, entry.end, entry.text or "", prose, entry.spell)


def member_of(text: str, entry: Entry, is_group: Callable[[Entry], bool]) -> Member:
    members = [member_of(text, child, is_group) for child in entry.children] if is_group(entry) else []
    is_blank = text[entry.value_start : entry.end] in ("", '""', "''", "{}", "null", "~")
    return Member(entry.key, entry.start, entry.end, members, is_blank, entry.joint)


def _language(document: Document, root: Entry, target: str) -> Iterator[Unit]:
    for entry in root.children:
        if entry.key == "@@locale" and entry.text is not None:
            yield Unit.label(entry.value_start, entry.end, entry.spell(tag_of(target, "_")))
        elif len(root.children) == 1 and entry.is_mapping and is_tag(entry.key) and entry.key != tag_of(target):
            yield from _root_key(document.text, entry, tag_of(target))


def _root_key(text: str, entry: Entry, tag: str) -> Iterator[Unit]:
    """Rails has all of a language's messages under its code."""
    if (at := text.find(entry.key, entry.start, entry.value_start)) >= 0:
        is_bare_no = tag == "no" and at == entry.start  # which YAML would read as false
        yield Unit.label(at, at + len(entry.key), '"no"' if is_bare_no else tag)


def _units(document: Document, parent: Entry) -> Iterator[Unit]:
    if not parent.children and is_prose(parent.text):
        yield value_unit(document, parent, parent.text or "")
    named = {child.key: child for child in parent.children}
    is_one_message = {"message", "defaultMessage"} & named.keys() and len(named.keys() - _BESIDE_A_MESSAGE) == 1
    plurals = _plurals(document, parent)
    for stem, forms in plurals.items():
        yield from _plural(document, parent, stem, forms)
    done = {id(entry) for forms in plurals.values() for entry in forms.values()}
    for child in parent.children:
        is_metadata = child.key.startswith(("@", "$schema")) or (is_one_message and child.key in _BESIDE_A_MESSAGE)
        if not (is_metadata or id(child) in done):
            yield from _units(document, child)


def _plurals(document: Document, parent: Entry) -> dict[str, dict[str, Entry]]:
    """By the stem of their keys: `book_` for i18next's book_one, and none for Rails' one."""
    groups: dict[str, dict[str, Entry]] = defaultdict(dict)
    for child in parent.children:
        found = _PLURAL_KEY.fullmatch(child.key)
        if found and child.text is not None and child.key in document.text[child.start : child.value_start]:
            groups[found[1]][found[2]] = child
    return {
        stem: forms
        for stem, forms in groups.items()
        if "other" in forms
        and (stem or len(forms) == len(parent.children))
        and (len(forms) > 1 or counting.COUNT.search(forms["other"].text or ""))
    }


def _plural(document: Document, parent: Entry, stem: str, entries: dict[str, Entry]) -> Iterator[Unit]:
    text, other = document.text, entries["other"]
    texts = {name: entry.text or "" for name, entry in entries.items()}
    forms = {form.name: form for form in counting.forms_of(document.target_lang, stem.endswith("ordinal_"))}
    for name, form in forms.items():
        source = texts[counting.source_for(form, texts)]
        if name in entries:
            yield value_unit(document, entries[name], source, form)
        else:
            yield _added(document, parent, other, stem + name, source, form)
    for name, entry in entries.items():
        if name == "zero" and name not in forms:  # both libraries use it for 0 in any language
            yield value_unit(document, entry, texts[name])
        elif name not in forms and entry.start < other.start:
            yield Unit.label(entry.start, entry.end + _joint_length(text[entry.end : entry.end + _WIDEST]), "")
        elif name not in forms:
            yield Unit.label(
                entry.start - _joint_length(text[max(0, entry.start - _WIDEST) : entry.start][::-1]), entry.end, ""
            )


def _joint_length(text: str) -> int:
    return len(text) - len(text.lstrip(", \t\n"))


def _added(document: Document, parent: Entry, other: Entry, key: str, source: str, form: Form) -> Unit:
    """A form that the source lacks, before the one that every language has."""
    margin = document.text[document.line_starts[document.line_at(other.start) - 1] : other.start]
    joint = parent.joint + (f"\n{' ' * len(margin)}" if margin.isspace() or not parent.joint else " ")
    head = document.text[other.start : other.value_start].replace(other.key, key, 1)
    prose = plain_message(document, other.start, source, form).then(lambda text: head + other.spell(text) + joint)
    return Unit(other.start, other.start, prose.passages, prose.write, is_label=True)
