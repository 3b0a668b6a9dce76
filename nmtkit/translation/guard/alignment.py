"""Putting markup back around the words that translate what it enclosed.

Those are the words that the model finds much less likely once the enclosed text is left out of the source.
That takes no attention weights, so it works with any architecture and back end.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from nmtkit.tensors.protocols import Floats
from nmtkit.text import chinese
from nmtkit.text.detection import is_function_word
from nmtkit.translation.guard.masking import Masked, Span, pattern_of

_WORD = re.compile(r"[^\W_]+")
_THRESHOLD = 0.2  # of the largest loss, which a word must pass to belong
_CERTAIN = 1000.0


def without(masked: Masked, span: Span) -> str:
    return (
        " ".join(f"{masked.text[: span.start]} {masked.text[span.end :]}".split()).replace(" .", ".").replace(" ,", ",")
    )


def place_spans(masked: Masked, written: str, token_ends: Sequence[int], losses: Sequence[Floats]) -> str | None:
    """`written` with the marks in it; None if it has too few words for them.

    `losses` has, for each span, the log-probability that each token loses without it.
    """
    words = _words(written)
    if not words:
        return None
    owners = np.searchsorted([word.end() for word in words], token_ends).clip(max=len(words) - 1)
    is_in_word = np.array(
        [
            end > words[owner].start() and end <= words[owner].end()
            for end, owner in zip(token_ends, owners, strict=True)
        ]
    )
    before: dict[int, str] = defaultdict(str)
    after: dict[int, str] = defaultdict(str)
    placed: list[tuple[Span, int, int]] = []
    for span, loss in zip(masked.spans, losses, strict=True):
        gains = _gains(
            masked, span, written, words, np.bincount(owners, loss * is_in_word, len(words)).astype(np.float32)
        )
        allowed = np.ones(len(words), bool)
        for other, first, last in [] if span.is_aside else placed:
            inside = np.isin(np.arange(len(words)), range(first, last))
            allowed &= inside if other.start <= span.start and span.end <= other.end else ~inside
        if not allowed.any():
            return None
        first, last = _best_run(np.where(allowed, gains, -np.inf))
        if not span.is_aside:
            if last - first > 1 and _leaves_out_an_article(masked.text, span) and is_function_word(words[first][0]):
                first += 1
            first, last = first if span.opening else 0, last if span.closing else len(words)
            placed.append((span, first, last))
        start, end = words[first].start(), words[last - 1].end()
        if not span.is_aside:  # punctuation stays on its own side of the marks
            start = 0 if span.start == 0 and first == 0 else start
            ends_sentence = span.end >= len(masked.text) and last == len(words)
            end = len(written) if ends_sentence else end
            start, end = _within_a_word(masked.text, span, written, start, end)
        before[start] += span.opening
        after[end] = after[end] + span.closing if span.is_aside else span.closing + after[end]
    return "".join(after[at] + before[at] + written[at : at + 1] for at in range(len(written) + 1))


def _leaves_out_an_article(source: str, span: Span) -> bool:
    """An article depends on its noun, and so seems to belong with it. Chinese has none to leave out."""
    before, inside = _WORD.findall(source[: span.start])[-1:], _WORD.findall(source[span.start : span.end])[:1]
    if not inside or not span.opening or chinese.is_han(inside[0][0]):
        return bool(inside and span.opening)
    return any(map(is_function_word, before)) and not is_function_word(inside[0])


def _within_a_word(source: str, span: Span, written: str, start: int, end: int) -> tuple[int, int]:
    """Marks on a part of a word stay on the same letters, if the word has come through as it was."""
    if not (span.opening and span.closing):
        return start, end
    touched = [word for word in _WORD.finditer(source) if word.start() < span.end and span.start < word.end()]
    if not touched or (touched[0].start() >= span.start and touched[-1].end() <= span.end):
        return start, end
    first, last = min(span.start, touched[0].start()), max(span.end, touched[-1].end())
    at = written.find(source[first:last], start, end)
    return (start, end) if at < 0 else (at + span.start - first, at + span.end - first)


def _words(text: str) -> list[re.Match[str]]:
    words: list[re.Match[str]] = []
    start = 0
    for word in chinese.words(text):
        start = text.index(word, start)
        words += _WORD.finditer(text, start, start + len(word))
        start += len(word)
    return words


def _gains(masked: Masked, span: Span, written: str, words: list[re.Match[str]], losses: Floats) -> Floats:
    """For each word, how well it belongs inside the span."""
    gains = losses - max(0.1, _THRESHOLD * float(losses.max()))
    enclosed = masked.text[span.start : span.end].strip()
    copies = [(pattern_of(name), bool(pattern_of(name).search(enclosed))) for name in masked.stand_ins]
    if len(enclosed) > 2 and len(re.findall(verbatim := rf"\b{re.escape(enclosed)}\b", written)) == 1:
        gains, copies = -np.ones_like(gains), [(re.compile(verbatim), True)]
    for pattern, is_inside in copies:
        for found in pattern.finditer(written):
            gains[[found.start() < word.end() and word.start() < found.end() for word in words]] = (
                _CERTAIN if is_inside else -_CERTAIN
            )
    return gains


def _best_run(gains: Floats) -> tuple[int, int]:
    """The non-empty run with the largest sum."""
    best, total, first = (-np.inf, 0, 1), 0.0, 0
    for index, gain in enumerate(gains.tolist()):
        total, first = (gain, index) if total <= 0 else (total + gain, first)
        best = max(best, (total, first, index + 1))
    return best[1:]
