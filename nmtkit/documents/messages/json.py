"""JSON, also with comments. The standard library judges it and reads its strings; only their places are found here."""

import json
import re
from collections.abc import Iterator
from functools import partial

from nmtkit import files
from nmtkit.documents.base import Document, Member, Unit
from nmtkit.documents.messages import tree
from nmtkit.documents.messages.tree import Entry

_TOKEN = re.compile(r'("(?:[^"\\]+|\\.)*+")(\s*:)?|[\[\]{}]|[^\s,:\[\]{}"]+')
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]+|\\.)*+"?)|//.*|/\*(?s:.*?)(?:\*/|\Z)')
_SURROGATE = re.compile("[\ud800-\udfff]")


def units(document: Document) -> Iterator[Unit]:
    return tree.units(document, parse(document))


def members(document: Document) -> Member:
    return tree.member_of(document.text, parse(document), lambda entry: entry.is_mapping)


def parse(document: Document) -> Entry:
    if not document.text.strip():
        return Entry("", 0, 0)
    plain = _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), document.text)
    files.parse_json(plain, document.name)
    spell = partial(json.dumps, ensure_ascii=document.text.isascii() and "\\u" in document.text)
    unclosed, key = [Entry("", 0, 0)], None
    for found in _TOKEN.finditer(plain):
        if found[2]:
            key = found
        elif found[0] in ("]", "}"):
            unclosed.pop().end = found.end()
        else:
            entry = Entry(json.loads(key[1]) if key else "", (key or found).start(), *found.span(), spell=spell)
            unclosed[-1].children.append(entry)
            if found[0] in ("[", "{"):
                entry.is_mapping, entry.joint = found[0] == "{", ","
                unclosed.append(entry)
            elif found[1] and not _SURROGATE.search(text := json.loads(found[1])):
                entry.text = text
            key = None
    return unclosed[0].children[0]
