"""The fields of a page's front matter that its readers see."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from nmtkit.documents import templates
from nmtkit.documents.base import Document, Prose, Unit
from nmtkit.documents.languages import tag_of
from nmtkit.errors import NmtkitError
from nmtkit.text.passage import Passage

_BLOCK = re.compile(r"(?ms)\A(?:--- *\n(?P<yaml>.*?)^(?:---|\.\.\.)|\+\+\+ *\n(?P<toml>.*?)^\+\+\+) *$")
_READ = {"title", "subtitle", "linktitle", "description", "summary", "excerpt", "tagline", "sidebar_label"}
_TOML_STRING = re.compile(
    r"""(?m)^\[(?s:.*)|^(\w+) *= *("{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
)


def length(text: str) -> int:
    return found.end() if (found := _BLOCK.match(text)) else 0


def units(document: Document) -> Iterator[Unit]:
    if found := _BLOCK.match(document.text):
        kind = found.lastgroup or ""
        try:
            own = list((_yaml if kind == "yaml" else _toml)(Document(found[kind], document.request)))
        except NmtkitError:
            document.warnings.append((0, "the front matter is not valid YAML, and is left as it is"))
        else:
            yield from (unit.moved(found.start(kind)) for unit in own)


def _yaml(document: Document) -> Iterator[Unit]:
    from nmtkit.documents.messages import yaml

    for entry in yaml.parse(document).children:
        if entry.text:
            yield from _field(document, entry.key, entry.text, entry.value_start, entry.end, entry.spell)


def _toml(document: Document) -> Iterator[Unit]:
    for found in _TOML_STRING.finditer(document.text):
        with suppress(tomllib.TOMLDecodeError, KeyError):  # a table, which ends the page's own fields
            value = tomllib.loads(f"value = {found[2]}")["value"]
            yield from _field(document, found[1], value, *found.span(2), partial(json.dumps, ensure_ascii=False))


def _field(
    document: Document, key: str, value: str, start: int, end: int, spell: Callable[[str], str]
) -> Iterator[Unit]:
    if key == "lang" and document.target_lang:
        yield Unit.label(start, end, spell(tag_of(document.target_lang)))
    elif key.lower() in _READ and not templates.TEMPLATE.search(value):
        yield Unit.of_value(start, end, value, Prose([Passage.plain(value)], lambda done: done[0].render()), spell)
