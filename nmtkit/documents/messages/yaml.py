"""YAML, from its parser's events: no object is built and no alias expanded, and comments are never touched."""

import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import yaml

from nmtkit.documents.base import Document, Member, Unit
from nmtkit.documents.messages import tree
from nmtkit.documents.messages.tree import Entry
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits

_PROPERTIES = re.compile(r"(?:[&!]\S*\s+(?:#.*\s+)*)*")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_STRING = "tag:yaml.org,2002:str"
_WIDTH = 100


def units(document: Document) -> Iterator[Unit]:
    return tree.units(document, parse(document))


def members(document: Document) -> Member:
    root = tree.member_of(document.text, parse(document), lambda entry: entry.is_mapping and not entry.joint)
    return _with_comments(document, root)


def _with_comments(document: Document, member: Member) -> Member:
    """One at the end of an entry's line belongs to that entry."""
    end = document.line_starts[document.line_at(member.end)] - 1
    return member._replace(end=end, members=[_with_comments(document, each) for each in member.members])


def parse(document: Document) -> Entry:
    if len(document.text) > limits.PARSED_CHARACTERS:
        raise NmtkitError(f"{document.name}: YAML longer than {limits.PARSED_CHARACTERS:,} characters")
    events = (each for each in yaml.parse(document.text, yaml.SafeLoader) if not _is_framing(each))
    try:
        roots = [_entry(document, event, events, None, 0) for event in events]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        raise document.error(line, f"not valid YAML ({error.problem})") from error
    except yaml.reader.ReaderError as error:
        raise document.error_at(error.position, f"not valid YAML ({error.reason})") from error
    return roots[0] if len(roots) == 1 else Entry("", 0, 0, len(document.text), children=roots)


def _is_framing(event: Any) -> bool:
    return type(event).__name__.startswith(("Stream", "Document"))


def _entry(document: Document, event: Any, events: Iterator[Any], key: Entry | None, depth: int) -> Entry:
    start, end = event.start_mark.index, event.end_mark.index
    if depth > limits.JSON_DEPTH:
        raise document.error_at(start, f"YAML nested deeper than {limits.JSON_DEPTH} levels")
    entry = Entry(key.key if key else "", key.start if key else start, start, end)
    if isinstance(event, yaml.ScalarEvent):
        entry.key = entry.key if key else event.value
        _read_scalar(document, event, entry)
    elif isinstance(event, yaml.CollectionStartEvent):
        entry.is_mapping, entry.joint = isinstance(event, yaml.MappingStartEvent), "," if event.flow_style else ""
        while not isinstance(following := next(events), yaml.CollectionEndEvent):
            child = _entry(document, following, events, None, depth + 1)
            if entry.is_mapping:
                child = _entry(document, next(events), events, child, depth + 1)
            else:
                child.key = ""
            entry.children.append(child)
        entry.end = following.end_mark.index if event.flow_style and following.end_mark else entry.children[-1].end
    return entry


def _read_scalar(document: Document, event: Any, entry: Entry) -> None:
    source = document.text[entry.value_start : entry.end].rstrip()
    entry.end = entry.value_start + len(source)
    if (event.anchor or event.tag) and (properties := _PROPERTIES.match(source)):
        entry.value_start, source = entry.value_start + properties.end(), source[properties.end() :]
    if event.tag in ("!", _STRING) or (not event.tag and (event.style or _is_a_string(event.value))):
        entry.text = event.value
        is_block = event.style in ("|", ">")
        entry.spell = partial(_as_block, source) if is_block else partial(_as_flow, event.style)


def _is_a_string(plain: str) -> bool:
    return yaml.resolver.Resolver().resolve(yaml.ScalarNode, plain, (True, False)) == _STRING


def _as_flow(style: str | None, text: str) -> str:
    """In the source's style, if that can say it."""
    if not (_UNPRINTABLE.search(text) or "\n" in text or "\t" in text):
        if not style and re.fullmatch(r"\w[^:#,?\[\]{}]*(?<! )", text) and _is_a_string(text):
            return text
        if style == "'":
            return "'{}'".format(text.replace("'", "''"))
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _as_block(source: str, text: str) -> str:
    header, _, body = source.partition("\n")
    margin = found[1] if (found := re.search(r"(?m)^( +)\S", body)) else ""
    lines = text.rstrip("\n").split("\n")
    if header.startswith(">"):  # there, a blank line is a line break
        wrapped = (textwrap.wrap(own, _WIDTH, break_long_words=False, break_on_hyphens=False) for own in lines)
        lines = [line for own in wrapped for line in [*own, ""]][:-1]
    block = "\n".join([header, *(line and margin + line for line in lines)])
    with suppress(yaml.YAMLError):
        values = [
            each.value for each in yaml.parse(f"- {block}\n", yaml.SafeLoader) if isinstance(each, yaml.ScalarEvent)
        ]
        if [value.rstrip("\n") for value in values] == [text.rstrip("\n")]:
            return block
    return _as_flow('"', text)
