"""ICU's plurals and selects. The parsers on PyPI are abandoned or not open, and lose the message's spelling."""

import re
from typing import NamedTuple

SELECTOR = re.compile(r"\{\s*([^\s{},]+)\s*,\s*(plural|selectordinal|select)\s*,(?:\s*offset\s*:\s*\d+)?")
QUOTED = r"'[{}#](?:[^']|'')*+'"
_ARGUMENT = r"\{\{[^{}]*\}\}|\{[^{}]*\}"  # Angular's, or ICU's own
_TEXT = re.compile(rf"(?:''|{QUOTED}|[^{{}}]|(?!{SELECTOR.pattern})(?:{_ARGUMENT}))*+")
_KEY = re.compile(r"(\s*)([^\s{}]+)(\s*)\{")
_END = re.compile(r"\s*\}")
_DEPTH = 5  # each level may have six forms for one of the source's


class Branch(NamedTuple):
    lead: str
    key: str
    gap: str
    text: str

    def opening(self, key: str) -> str:
        return f"{self.lead}{key}{self.gap}{{"


class Selector(NamedTuple):
    head: str
    argument: str
    kind: str
    branches: list[Branch]
    tail: str


def parse(text: str) -> list[str | Selector]:
    """Text and selectors in turn, starting and ending with text. Raises ValueError."""
    parts, end = _message(text, 0, 0)
    if end < len(text):
        raise ValueError("a brace has no partner")
    return parts


def _message(text: str, at: int, depth: int) -> tuple[list[str | Selector], int]:
    if depth > _DEPTH:
        raise ValueError(f"selectors nested deeper than {_DEPTH}")
    parts: list[str | Selector] = []
    while plain := _TEXT.match(text, at):
        parts.append(plain[0])
        if not (head := SELECTOR.match(text, at := plain.end())):
            break
        branches, at = [], head.end()
        while key := _KEY.match(text, at):
            at = _message(text, key.end(), depth + 1)[1] + 1
            if text[at - 1 : at] != "}":
                raise ValueError("a brace has no partner")
            branches.append(Branch(key[1], key[2], key[3], text[key.end() : at - 1]))
        if not (tail := _END.match(text, at)) or "other" not in (branch.key for branch in branches):
            raise ValueError(f"its {head[2]} is not closed, or has no `other`")
        parts.append(Selector(head[0], head[1], head[2], branches, tail[0]))
        at = tail.end()
    return parts, at
