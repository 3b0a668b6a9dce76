"""How well two lines answer each other (对仗), by the characters that poets set opposite one another.

examples/build_parallelism.py learns the table from the middle couplets of octaves.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from nmtkit.tensors.protocols import Floats, Ints
from nmtkit.verse.rhymes import TABLES
from nmtkit.verse.spelling import standard

TABLE = TABLES / "parallelism.npz"
UNIT = 1 / 32

_PAIRS_SHOWN = 3


@dataclass(frozen=True)
class WordClasses:
    """Characters of one class, such as colours or numbers, have like vectors. Row 0 stands for all rare ones."""

    index: dict[str, int]
    vectors: Floats  # (characters, width)
    biases: Floats  # (characters,)

    def rows(self, text: str) -> Ints:
        """For standard characters."""
        return np.array([self.index.get(character, 0) for character in text], np.int64)

    def odds(self, first: Ints, second: Ints) -> Floats:
        """The log odds that two characters face each other by design and not by chance. The rows broadcast."""
        likeness = np.einsum("...w,...w->...", self.vectors[first], self.vectors[second])
        return likeness + self.biases[first] + self.biases[second]


@cache
def word_classes() -> WordClasses:
    with np.load(TABLE) as table:
        index = {character: row for row, character in enumerate(str(table["characters"]), 1)}
        weights = table["weights"] * np.float32(UNIT)
    return WordClasses(index, weights[:, 1:], weights[:, 0])


def odds_by_place(first: str, second: str) -> Floats:
    """For two lines of one length, in either script."""
    classes = word_classes()
    return classes.odds(classes.rows(standard(first)), classes.rows(standard(second)))


def parallelism(first: str, second: str) -> float:
    """The mean of those odds. Above 0, the lines are more likely parallel than not."""
    return float(odds_by_place(first, second).mean())


def is_parallel(first: str, second: str) -> bool:
    """One perfect pair does not make up for a line in which most are astray."""
    odds = odds_by_place(first, second)
    return bool(odds.mean() >= 0 and np.median(odds) >= 0)


def remarks_on(first: str, second: str, subject: str) -> list[str]:
    """For lines that should be parallel. `subject` names them."""
    if len(first) != len(second) or is_parallel(first, second):
        return []
    odds = odds_by_place(first, second)
    worst = sorted(place for place in odds.argsort()[:_PAIRS_SHOWN] if odds[place] < 0)
    pairs = ", ".join(f"{first[place]}/{second[place]}" for place in worst)
    return [f"{subject} do not seem parallel (对仗): {pairs}"]
