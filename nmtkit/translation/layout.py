"""Cutting a passage into sentences and what stands between them: indents, tabs, list marks, quotation marks."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from nmtkit.text import chinese
from nmtkit.text.languages import language_code
from nmtkit.text.passage import MARK, MARKS, Passage, has_prose
from nmtkit.text.sentences import split_sentences

_GAP = re.compile(r"(?<![ \t\r\n])([ ]*[\t\r\n][ \t\r\n]*| {3,})")
_LIST_MARKS = re.compile(
    r"\s*(?:(?:[-*+•‣◦▪·>–—]|#{1,6}|>+|\d{1,3}[.)]|\(\d{1,3}\)|\(?[a-z]\)|\[[ xX]\])\s+|\d{1,3}、)*"
)
_CLOSERS = {
    '"': '"',
    "“": "”",
    "«": "»",
    "„": "“",
    "(": ")",
    "[": "]",
    "「": "」",
    "『": "』",
    "（": "）",
    "'": "'",
    "‘": "’",
}
_OPENERS = {closer: opener for opener, closer in _CLOSERS.items() if opener != "„"}
_WRAPPERS = re.compile(r"""["“”«»„()\[\]「」『』（）]|(?<!\w)['‘]|['’](?!\w)""")
_QUOTES = re.compile('["“”«»„]')
# A language's own double quotation marks, and those that it also accepts.
_QUOTING = {"en": ('"', '"', "“”"), "fr": ("« ", " »", ""), "zh": ("“", "”", "「」")}
_OPENING_QUOTE, _CLOSING_QUOTE = re.compile(r'(["“«„「])\s*'), re.compile(r'\s*(["”»“」])')
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_RULE = re.compile(r"[-=*#_~|]{2,}\s*")
_LABEL = re.compile(rf"[{MARKS}]: +")
_VALUE = re.compile(rf"(?<=[:：]) *[{MARKS}]$")


class Sentence(NamedTuple):
    text: str
    warnings: tuple[str, ...] = ()


Part = str | Sentence | None
"""Text to copy, text to translate, or the joint of two sentences, which is a space in most scripts."""


@dataclass(frozen=True)
class Splitter:
    language: str | None
    by_sentence: bool
    pieces: Callable[[str], list[Sentence]]
    """Cuts a sentence that is too long for the model."""
    quoting: str | None = None
    """The language whose quotation marks go around a sentence."""

    def split(self, passage: Passage) -> list[Part]:
        parts: list[Part] = []
        for index, cell in enumerate(_GAP.split(passage.text)):
            for item in [cell] if index % 2 else _at_breaks(cell, passage):
                parts += self._item(item, passage) if has_prose(item) else [item]
        return [part for part in parts if part != ""]

    def _item(self, text: str, passage: Passage) -> Iterator[Part]:
        start, end = len(found[0]) if (found := _LIST_MARKS.match(text)) else 0, len(text.rstrip())
        yield text[:start]
        body = text[start:end]
        cuts = _sentence_starts(body, passage, self.language) if self.by_sentence else []
        for first, last in pairwise([0, *cuts, len(body)]):
            before, sentence, after = peel(body[first:last].strip(), passage)
            if first:
                yield None
            if not has_prose(sentence):
                yield from (before, sentence, after)
                continue
            before, after = _requoted(before, after, self.quoting)
            yield before
            for index, piece in enumerate(self.pieces(sentence)):
                if index:
                    yield None
                yield piece if has_prose(piece.text) else piece.text
            yield after
        yield text[end:]


def _requoted(before: str, after: str, language: str | None) -> tuple[str, str]:
    """The model writes its language's marks within a sentence, so those around it must match."""
    if not (before or after) or not (style := _QUOTING.get((language and language_code(language)) or "")):
        return before, after
    opening, closing, accepted = style
    return (
        _OPENING_QUOTE.sub(lambda found: found[0] if found[1] in accepted + opening else opening, before),
        _CLOSING_QUOTE.sub(lambda found: found[0] if found[1] in accepted[1:] + closing else closing, after),
    )


def join(parts: Sequence[str | None]) -> str:
    """The parts, with each joint filled as the scripts on its two sides want."""
    joined: list[str] = []
    parts = [part for part in parts if part != ""]
    for index, part in enumerate(parts):
        if part is None:
            sides = (
                "".join(filter(None, parts[max(0, index - 2) : index])),
                "".join(filter(None, parts[index + 1 : index + 3])),
            )
            left, right = (_WRAPPERS.sub("", MARK.sub("", side)).strip() for side in sides)
            is_spaced = sides[0][-1:].isspace() or sides[1][:1].isspace()
            part = " " if " " in chinese.join([left[-1:], right[:1]]) and not is_spaced else ""
        joined.append(part)
    return "".join(joined)


def with_matching_quotes(sentence: str) -> str:
    """A model that has seen several styles may open in one and close in another."""
    marks = list(_QUOTES.finditer(sentence))
    if len(marks) != 2 or marks[0][0] not in '"“«' or marks[1][0] not in '"”»':
        return sentence
    return sentence[: marks[1].start()] + _CLOSERS[marks[0][0]] + sentence[marks[1].end() :]


def _at_breaks(text: str, passage: Passage) -> list[str]:
    """Also parts a row of links or buttons, which has no prose between its items."""
    cuts, depth, end, outside, item_ends = set(), 0, 0, [], []
    for found in MARK.finditer(text):
        kind = passage[found[0]].kind
        if not depth:
            outside.append(text[end : found.start()])
        depth, end = max(0, depth + (kind == "open") - (kind == "close")), found.end()
        if kind == "close" and not depth:
            item_ends.append(end)
        if kind == "break" or (
            kind == "aside" and re.match(r" +[A-Z]", text[end : end + 3]) and text[: found.start()][-1:] == " "
        ):
            cuts |= {found.start(), end}
    if len(item_ends) > 1 and not has_prose("".join(outside) + text[end:]):
        cuts.update(item_ends)
    return [text[first:last] for first, last in pairwise([0, *sorted(cuts), len(text)])]


def _sentence_starts(text: str, passage: Passage, language: str | None) -> list[int]:
    """The splitter keeps a quotation whole, so it is asked again with the quotation marks hidden."""
    visible = MARK.sub(lambda found: "X" if passage[found[0]].kind in ("word", "number") else " ", text)
    gaps = list(_gaps(visible, language))
    if (hidden := _WRAPPERS.sub(" ", visible)) != visible:
        # Where a quotation ends, as in `"Why?" Tom asked.`, the first answer stands.
        gaps += [(end, start) for end, start in _gaps(hidden, language) if not _WRAPPERS.match(visible, end)]
    cuts = set()
    for end, start in gaps:
        while end < start and (passage.kind_of(text[end]) in ("close", "aside") or text[end] in _OPENERS):
            end += 1
        spaces = [found.start() for found in re.finditer(r"(?<![«\s])\s(?!»)", text[end:start])]
        cuts.add(end + spaces[-1] if spaces else end)
    return sorted(cuts)


def _gaps(text: str, language: str | None) -> Iterator[tuple[int, int]]:
    """Where each sentence ends, and the next starts."""
    end = 0
    for sentence in split_sentences(text, language):
        if (start := text.find(sentence, end)) < 0:
            return
        if end:
            yield end, start
        end = start + len(sentence)


def peel(text: str, passage: Passage) -> tuple[str, str, str]:
    """What comes before the sentence proper, the sentence, and what comes after."""
    start, end = 0, len(text)
    for _ in range(64):  # layers
        inner = text[start:end]
        if not inner or (inner[0].isalnum() and inner[-1] in ".!?。！？"):
            break
        front, back = _outer_layer(inner, passage)
        if not front + back:
            break
        start, end = start + front, max(start + front, end - back)
    return text[:start], text[start:end], text[end:]


def _outer_layer(text: str, passage: Passage) -> tuple[int, int]:
    """How many characters to take from the front, and from the back."""
    first, last = text[0], text[-1]
    if first.isspace() or last.isspace():
        return len(text) - len(text.lstrip()), len(text) - len(text.rstrip())
    if passage.kind_of(first) == "open" and passage[first].partner == last:
        return 1, 1
    for character, other_edge, taken in ((first, "close", (1, 0)), (last, "open", (0, 1))):
        kind = passage.kind_of(character)
        if kind in ("aside", other_edge) or (kind in ("open", "close") and passage[character].partner not in text):
            return taken
    if label := _RULE.match(text) or _LABEL.match(text):
        return label.end(), 0
    if value := _RULE.match(text[::-1]) or (_VALUE.search(text[-9:]) if passage.kind_of(last) != "close" else None):
        return 0, len(value[0])
    inside = _APOSTROPHE.sub("", text)
    if first in _CLOSERS and _CLOSERS[first] not in inside[1:-1] and (last == _CLOSERS[first] or first not in "'‘"):
        return 1, int(last == _CLOSERS[first] and len(text) > 1)
    is_unopened = last in _OPENERS and (
        inside.count(last) % 2 if _OPENERS[last] == last else _OPENERS[last] not in text
    )
    return (0, 1) if is_unopened and not (last in "'’" and text[-2:-1].isalpha()) else (0, 0)
