"""A model's characters as arrays: their tones and rhymes in one rhyme book, and the words that they make."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from nmtkit.tensors.protocols import Ints
from nmtkit.text.vocabulary import ListVocabulary
from nmtkit.verse.diction import diction
from nmtkit.verse.parallelism import word_classes
from nmtkit.verse.rhymes import EITHER, LEVEL, OBLIQUE, RhymeBook, RhymeGroup
from nmtkit.verse.spelling import is_everyday, standard

TONE_BITS = {LEVEL: 1, OBLIQUE: 2, EITHER: 3, "？": 3}
ANY_TONE = TONE_BITS[EITHER]


def tone_bits(tones: str) -> Ints:
    return np.array([TONE_BITS[tone] for tone in tones], np.int64)


@dataclass(frozen=True)
class Pairs:
    """Two-character words by their ids, in order, each with a value."""

    first: Ints
    second: Ints
    values: Ints

    @classmethod
    def of(cls, first: Ints, second: Ints, values: Ints) -> "Pairs":
        """Those whose ids are both above 0."""
        order = np.argsort(first << 32 | second)
        order = order[(first[order] > 0) & (second[order] > 0)]
        return cls(first[order], second[order], values[order])

    def after(self, previous: Ints) -> tuple[Ints, Ints]:
        """The words that start with each of `previous`: its index there, and the word's here."""
        starts, stops = np.searchsorted(self.first, previous), np.searchsorted(self.first, previous, "right")
        owners = np.arange(len(previous)).repeat(stops - starts)
        return owners, np.arange(len(owners)) + (stops - (stops - starts).cumsum())[owners]


class Lexicon:
    def __init__(self, vocabulary: ListVocabulary, book: RhymeBook) -> None:
        self.vocabulary, self.book, self.size = vocabulary, book, len(vocabulary)
        self.code_points = np.array([ord(token) if len(token) == 1 else 0 for token in vocabulary.tokens])
        self.is_usable = np.array([is_everyday(token) and bool(book.groups_of(token)) for token in vocabulary.tokens])
        """Whether it may be generated."""
        self.tones = np.full(self.size, ANY_TONE)
        self.tones[self.is_usable] = tone_bits("".join(book.tone_of(chr(c)) for c in self.code_points[self.is_usable]))
        self.bans = np.where(self.is_usable & (self.tones & np.arange(ANY_TONE + 1)[:, None] > 0), 0, -np.inf).astype(
            np.float32
        )
        """The bias for each set of tones that a place may have: (tone bits, vocabulary)."""
        self.classes = word_classes().rows("".join(token[:1] for token in vocabulary.tokens))
        """Each one's row in the table of word classes."""
        self.members = cache(self._members)

        by_code_point = np.zeros(0x10000, np.int64)
        by_code_point[self.code_points.clip(max=0xFFFF)] = np.arange(self.size)
        by_code_point[[0, 0xFFFF]] = 0
        codes = diction().codes
        self.words = Pairs.of(by_code_point[codes >> 16], by_code_point[codes & 0xFFFF], np.arange(len(codes)))
        """With their rows in the table of diction."""
        first, second = np.array([vocabulary.ids.get(c, 0) for c in "".join(book.words)], np.int64).reshape(-1, 2).T
        rulings = tone_bits("".join(book.words.values())).reshape(-1, 2)
        self.rulings = Pairs.of(first, second, rulings)
        """With the two tones that the rhyme book leaves them."""
        self._ruling_keys = np.r_[self.rulings.first * self.size + self.rulings.second, self.size**2]

    def _members(self, group: RhymeGroup) -> Ints:
        ids = np.array([self.vocabulary.ids.get(c, 0) for c in group.characters])
        return ids[self.is_usable[ids] & (self.tones[ids] & TONE_BITS[LEVEL if group.is_level else OBLIQUE] > 0)]

    def id_of(self, token: str) -> int:
        ids = self.vocabulary.ids
        return ids.get(standard(token)) or ids.get(token, self.vocabulary.specials.unk)

    def ruled_tones(self, lines: Ints) -> Ints:
        """For ids (rows, length), the tones that each one's neighbours leave it."""
        keys = lines[:, :-1] * self.size + lines[:, 1:]
        found = np.searchsorted(self._ruling_keys, keys)
        rows, places = np.nonzero(self._ruling_keys[found] == keys)
        tones = np.full(lines.shape, ANY_TONE)
        for side in (0, 1):
            tones[rows, places + side] &= self.rulings.values[found[rows, places], side]
        return tones
