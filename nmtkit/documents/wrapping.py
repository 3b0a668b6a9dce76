"""Where text may be broken into lines, or shared among subtitles."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from rich.cells import cell_len

from nmtkit.text.chinese import HAN
from nmtkit.text.passage import Passage

_SPACE = r"(?<=[^\s«]) (?=[^\s»!?;:%])"
ANYWHERE = re.compile(rf"{_SPACE}|(?<=[{HAN}，。、；：！？])(?=[{HAN}])")
_PAUSE_BONUS = 0.12  # of the text's length: how far a cut will go to fall after punctuation


def wrap(passage: Passage, width: int, breaks: re.Pattern[str] = ANYWHERE) -> list[str]:
    """Lines of the passage's text that render no wider than `width`, where `breaks` allows."""
    text, lines, start, used = passage.text, [], 0, 0
    gaps = [(0, 0), *(found.span() for found in breaks.finditer(text)), (len(text), len(text))]
    for (gap_start, word_start), (word_end, _) in pairwise(gaps):
        size = cell_len(passage.with_text(text[word_start:word_end]).render())
        used += word_start - gap_start + size
        if used > width and gap_start > start:
            lines.append(text[start:gap_start])
            start, used = word_start, size
    return [*lines, text[start:]]


def share(text: str, weights: Sequence[int]) -> list[str]:
    """One piece for each weight, about in proportion; fewer if there are too few words."""
    gaps = [found.span() for found in ANYWHERE.finditer(text)]
    pieces, start = [], 0
    for index, reached in enumerate(list(accumulate(weights))[:-1]):
        ideal, spared = len(text) * reached / sum(weights), len(weights) - 2 - index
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
