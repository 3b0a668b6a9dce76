"""What the corpus says of each character and two-character word: how common, how cheerful, and of what kind.

examples/build_diction.py learns the table. It is keyed by characters, so it serves every model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nmtkit.tensors.protocols import Floats, Ints
from nmtkit.verse.rhymes import TABLES

TABLE = TABLES / "diction.npz"
CHEER_UNIT = 1 / 16
NAME, MODERN, COURTLY = 1, 2, 4
"""Flags: a person or an office; a word that is still in use; one that belongs to verse for the court."""

_FAMILIAR = 30  # uses in the corpus


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)


def word_codes(first: Ints, second: Ints | int = 0) -> Ints:
    """From code points. Those past the basic plane make codes that no word has."""
    return np.minimum(first, 0xFFFF) << 16 | np.minimum(second, 0xFFFF)


@cache
def feet(length: int) -> tuple[int, ...]:
    """Where a line's two-character words may start. Of an odd line's last two, only one is a word."""
    return tuple(sorted({*range(0, length - 1, 2), length - 2} - {-1}))


def words_of(lines: Sequence[str]) -> list[str]:
    return [line[start : start + 2] for line in lines for start in feet(len(line))]


@dataclass(frozen=True)
class Diction:
    """Row 0 stands for whatever the table lacks."""

    codes: Ints
    counts: NDArray[np.uint16]
    cheer: Floats
    """The log odds that a poem with this word is glad and not sad."""
    flags: NDArray[np.uint8]

    def rows(self, first: Ints, second: Ints | int = 0) -> Ints:
        codes = word_codes(first, second)
        found = np.searchsorted(self.codes, codes).clip(max=len(self.codes) - 1)
        return np.where(self.codes[found] == codes, found, 0)

    def rows_of(self, words: Sequence[str]) -> Ints:
        points = code_points("".join(word.ljust(2, "\0") for word in words))
        return self.rows(points[::2], points[1::2])

    def mood(self, lines: Sequence[str]) -> float:
        """The mean cheer of a poem's characters and words."""
        return float(self.cheer[self.rows_of([*"".join(lines), *words_of(lines)])].mean())

    def plainness(self, lines: Sequence[str]) -> float:
        """The share of its words that a reader knows, less what names, pomp and rare characters cost."""
        words, characters = self.rows_of(words_of(lines)), self.rows_of(list("".join(lines)))
        known = (self.counts[words] >= _FAMILIAR) | (self.flags[words] & MODERN > 0)
        names = (self.flags[words] & (NAME | COURTLY) > 0).sum()
        rare = (self.flags[characters] & MODERN == 0).sum()
        return float((known.sum() - 2 * names - rare) / max(1, len(words)))


@cache
def diction() -> Diction:
    with np.load(TABLE) as table:
        cheer = table["cheer"] * np.float32(CHEER_UNIT)
        return Diction(table["steps"].cumsum(dtype=np.int64), table["counts"], cheer, table["flags"])
