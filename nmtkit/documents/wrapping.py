"""Where text may be broken into lines, or shared among subtitles."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from rich.cells import cell_len

from nmtkit.text import chinese
from nmtkit.text.chinese import HAN
from nmtkit.text.passage import Passage

Gap = tuple[int, int]

_SPACE = r"(?<=[^\s«]) (?=[^\s»!?;:%])"
_ANYWHERE = rf"{_SPACE}|(?<=[{HAN}，。、；：！？])(?=[{HAN}])"
_PARTICLES = "的了着过吗呢吧们"  # words of their own to jieba, which never start a line
_PAUSE_BONUS = 0.12  # of the text's length: how far a cut will go to fall after punctuation


def gaps_between_words(text: str) -> list[Gap]:
    gaps = [found.span() for found in re.finditer(_SPACE if text.isascii() else _ANYWHERE, text)]
    if all(start < end for start, end in gaps):
        return gaps
    starts, end = set(), 0
    for word in chinese.words(text):
        start = text.index(word, end)
        end = start + len(word)
        if word not in _PARTICLES:
            starts.add(start)
    return [(start, end) for start, end in gaps if start < end or start in starts]


def wrap(passage: Passage, width: int, breaks: re.Pattern[str] | None = None) -> list[str]:
    """Lines of the passage's text that render no wider than `width`, broken between words or where `breaks` allows."""
    text, lines, start, used = passage.text, [], 0, 0
    inner = [found.span() for found in breaks.finditer(text)] if breaks else gaps_between_words(text)
    for (gap_start, word_start), (word_end, _) in pairwise([(0, 0), *inner, (len(text), len(text))]):
        word = text[word_start:word_end]
        size = len(word) if word.isascii() else cell_len(passage.with_text(word).render())
        used += word_start - gap_start + size
        if used > width and gap_start > start:
            lines.append(text[start:gap_start])
            start, used = word_start, size
    return [*lines, text[start:]]


def share(text: str, weights: Sequence[int]) -> list[str]:
    """One piece for each weight, about in proportion; fewer if there are too few words."""
    gaps = gaps_between_words(text) if len(weights) > 1 else []
    pieces, start, total = [], 0, sum(weights)
    for index, reached in enumerate(list(accumulate(weights))[:-1]):
        ideal, spared = len(text) * reached / total, len(weights) - 2 - index
        later = gaps[bisect_left(gaps, (start + 1, 0)) :]
        if not later:
            break
        cut = min(
            later[: max(1, len(later) - spared)],
            key=lambda gap: abs(gap[0] - ideal) - _PAUSE_BONUS * len(text) * (text[gap[0] - 1] in ",.;:!?，。；：！？"),
        )
        pieces.append(text[start : cut[0]])
        start = cut[1]
    return [*pieces, text[start:]]
