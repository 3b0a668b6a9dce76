"""Signs that a model has gone wrong: loops, and output of an absurd length."""

import re
from itertools import pairwise, starmap
from operator import eq

_LOOP = re.compile(r"(\S.{0,60}?\s*?)\1{2,}")
_LONG_WORD = 20  # bytes
_SHORTEST_SHARE = 0.4
_JUDGED_FROM = 40  # bytes


def loops(translation: str, source: str) -> bool:
    """Whether something comes three times running, with no such repeat in the source."""
    return _may_repeat(translation) and _has_repeats(translation) and not _has_repeats(source)


def _may_repeat(text: str) -> bool:
    """Spares most sentences the slow search. A loop doubles a word, repeats a pair of them, or makes a long one."""
    words = text.lower().encode().split()
    pairs = list(pairwise(words))
    return len(set(pairs)) < len(pairs) or any(starmap(eq, pairs)) or max(map(len, words), default=0) >= _LONG_WORD


def _has_repeats(text: str) -> bool:
    found = _LOOP.finditer(text.lower() + " ")
    return any(len(each[0].encode()) > 5 and any(map(str.isalpha, each[1])) for each in found)


def without_loops(text: str) -> str:
    return _LOOP.sub(
        lambda found: found[1] if len(found[0].encode()) > 5 and any(map(str.isalpha, found[1])) else found[0],
        text + " ",
    ).strip()


def is_far_too_short(translation: str, source: str) -> bool:
    """In bytes, which compare well enough across scripts."""
    size = len(source.encode())
    return size >= _JUDGED_FROM and len(translation.encode()) < _SHORTEST_SHARE * size


def is_far_too_long(translation: str, source: str) -> bool:
    return len(translation.encode()) > 3 * len(source.encode()) + 16
