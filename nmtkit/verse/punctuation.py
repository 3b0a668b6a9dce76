"""From a poem as it is printed to its lines, and back."""

import re
import unicodedata
from collections.abc import Sequence

from nmtkit.text.chinese import HAN

PAUSE = "、"

_CLAUSE = re.compile(r"([^\s，。？！；：、,.?!;:｡､/|]+)([\s，。？！；：、,.?!;:｡､/|]*)")
_QUOTES = re.compile("[“”‘’\"'「」『』《》…—]")
_NOTE = re.compile(r"（[^（）]*）|\([^()]*\)|【[^【】]*】|〖[^〖〗]*〗|〔[^〔〕]*〕|〈[^〈〉]*〉|《[^《》]*》")
_FOOTNOTE_OR_UNSEEN = re.compile(r"\[\d+\]|[①-⒛\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]")
_RESTORED = re.compile(f"\\[([{HAN}]+)\\]")  # an editor's reading of the text, which stays


def without_notes(text: str) -> str:
    text = _FOOTNOTE_OR_UNSEEN.sub("", unicodedata.normalize("NFC", text))
    for _ in range(3):  # notes within notes
        text = _NOTE.sub("", text)
    return _RESTORED.sub(r"\1", text)


def clauses(text: str) -> list[tuple[str, str]]:
    """Each run of characters, and the mark after it: a full stop, a comma or a PAUSE."""

    def mark(typed: str) -> str:
        return "。" if set(typed) & set("。.｡？?！!") else PAUSE if typed.strip(" ") in ("、", "､") else "，"

    return [(clause, mark(typed)) for clause, typed in _CLAUSE.findall(_QUOTES.sub("", text))]


def split_lines(text: str) -> list[str]:
    """Verse lines, without punctuation. A PAUSE lies within a line, unless it parts lines of one length."""
    if PAUSE not in text and "､" not in text:
        return [clause for clause, _ in _CLAUSE.findall(_QUOTES.sub("", text))]
    lines: list[str] = []
    for line in "".join(clause + (mark if mark == PAUSE else " ") for clause, mark in clauses(text)).split():
        parts = [part for part in line.split(PAUSE) if part]
        lines += parts if set(map(len, parts)) in ({5}, {7}) else ["".join(parts)]
    return lines


def verse_lines(text: str) -> list[str]:
    """A poem's lines without editors' notes."""
    return split_lines(without_notes(text))


def punctuate(lines: Sequence[str]) -> list[str]:
    return [line + "，。"[number % 2 or number == len(lines) - 1] for number, line in enumerate(lines)]
