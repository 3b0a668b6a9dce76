"""The constraint under which any search writes a poem that keeps its plan.

It never strands a search. A line's tones are held to whole patterns that the given characters
already fit, the plan has a rhyme group with characters enough, and all else is only discouraged.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nmtkit.poetry.plans import Plan
from nmtkit.protocols import Floats, Ints
from nmtkit.text.chinese import simplified
from nmtkit.text.vocabulary import ListVocabulary
from nmtkit.verse import forms
from nmtkit.verse.fingerprints import LineFingerprints, extend_hashes, hash_rows
from nmtkit.verse.rhymes import LEVEL, OBLIQUE, RhymeGroup, is_listed, tones_of

_ALL_BUT_BANNED = 60.0  # nats
_REPEAT = 8.0
_FILLER = 1.2
# These fit anywhere and show nothing, so likelihood alone fills a poem with them.
_FILLERS = "不无何谁有是一二三十百千万人此之其所以为得相自亦更未应可如须莫便若也者事今来处知多东西南北"
_DOUBLING = 2.5  # 悠悠 is a figure of speech, but one that models overuse


def _is_usable(token: str) -> bool:
    """Whether it may be generated: it is in the table, and in the block that every font has."""
    return is_listed(token) and "\u4e00" <= token <= "\u9fa5"


class Lexicon:
    """A vocabulary's usable characters, by tone and rhyme."""

    def __init__(self, vocabulary: ListVocabulary, corpus: LineFingerprints) -> None:
        self.vocabulary, self.corpus = vocabulary, corpus
        tones = [tones_of(token) if _is_usable(token) else "" for token in vocabulary.tokens]
        self.takes = np.array([[tone in own for own in tones] for tone in (LEVEL, OBLIQUE)])  # (2, vocabulary)
        self.code_points = np.array([ord(token[0]) for token in vocabulary.tokens])
        # By whether level, and whether oblique, is allowed: (2, 2, vocabulary).
        allowed = np.array([[np.zeros_like(self.takes[0]), self.takes[1]], [self.takes[0], self.takes.any(axis=0)]])
        self.tone_bias = np.where(allowed, 0, -np.inf).astype(np.float32)
        self.fillers = [self.id_of(character) for character in _FILLERS]
        self.members = cache(self._members)

    def _members(self, group: RhymeGroup) -> Ints:
        ids = self.vocabulary.ids
        return np.array([ids[c] for c in group.characters if c in ids and _is_usable(c)], dtype=np.int64)

    def id_of(self, token: str) -> int:
        ids = self.vocabulary.ids
        return ids.get(token) or ids.get(simplified(token), self.vocabulary.specials.unk)


@dataclass(frozen=True)
class _Slot:
    """One step of the output."""

    line: int = -1
    place: int = -1
    forced: int | None = None


class VerseAutomaton:
    def __init__(self, lexicon: Lexicon, plan: Plan, prompt: Sequence[str]) -> None:
        self.lexicon, self.plan, self.outline = lexicon, plan, plan.outline
        self._slots = [_Slot(forced=lexicon.id_of(token)) for token in prompt]
        self.spans: list[slice] = []
        """The steps at which each line's characters are written."""
        for line, (opening, length) in enumerate(zip(self.outline.openings, self.outline.lengths, strict=True)):
            self.spans.append(slice(len(self._slots), len(self._slots) + length))
            self._slots += [_Slot(line, place, lexicon.id_of(character)) for place, character in enumerate(opening)]
            self._slots += [_Slot(line, place) for place in range(len(opening), length)]
            self._slots.append(_Slot(forced=lexicon.id_of("，。"[line % 2])))
        self._given = [slot.forced for slot in self._slots if slot.line >= 0 and slot.forced is not None]

    def __len__(self) -> int:
        return len(self._slots)

    def lines(self, tokens: Sequence[int]) -> list[str]:
        """The finished lines, with the user's characters as they were given."""
        return [
            opening + self.lexicon.vocabulary.decode(tokens[span][len(opening) :])
            for opening, span in zip(self.outline.openings, self.spans, strict=True)
            if span.stop <= len(tokens)
        ]

    def restrict(self, written: Ints, bias: Floats) -> None:
        step, eos = written.shape[1], self.lexicon.vocabulary.specials.eos
        slot = self._slots[step] if step < len(self._slots) else _Slot(forced=eos)
        if slot.forced is not None:
            bias[:] = -np.inf
            bias[:, slot.forced] = 0
            return
        self._keep_tones(slot, written, bias)
        self._discourage_repeats(slot, written, bias)
        bias[:, self.lexicon.fillers] -= _FILLER
        if slot.place == self.outline.lengths[slot.line] - 1:
            self._keep_rhyme(slot, written, bias)
            self._avoid_corpus(slot, written, bias)
        if slot.place == 0 and slot.line % 2 == 0 and slot.line >= self.outline.fewest_lines:
            bias[:, eos] = 0

    def _keep_tones(self, slot: _Slot, written: Ints, bias: Floats) -> None:
        patterns = self.plan.patterns(slot.line)
        if not patterns:
            bias += self.lexicon.tone_bias[1, 1]
            return
        oblique = np.array([[tone == OBLIQUE for tone in pattern] for pattern in patterns], dtype=int)
        given = len(self.outline.openings[slot.line])
        chosen = written[:, self.spans[slot.line].start + given :]  # (rows, generated so far)
        alive = self.lexicon.takes[oblique[:, given : slot.place], chosen[:, None]].all(axis=2)  # (rows, patterns)
        next_tones = oblique[:, slot.place]
        may: NDArray[np.int_] = np.array([alive[:, next_tones == tone].any(axis=1) for tone in (0, 1)], dtype=int)
        bias += self.lexicon.tone_bias[may[0], may[1]]

    def _discourage_repeats(self, slot: _Slot, written: Ints, bias: Floats) -> None:
        rows, poem = np.arange(len(written))[:, None], written[:, self.spans[0].start :]
        # A character may be doubled within a foot, but not across the pause after one.
        starts_foot = slot.place % 2 == 0 and slot.place < self.outline.lengths[slot.line] - 1
        earlier = poem if starts_foot else poem[:, :-1]
        bias[rows, earlier] -= _REPEAT
        bias[:, self._given] -= _REPEAT / 2  # heads that are still to come
        bias[rows, poem[:, earlier.shape[1] :]] -= _DOUBLING
        if self.plan.scheme and slot.line in forms.parallel_lines(len(self.spans)):
            above = self.spans[slot.line - 1]
            bias[rows, written[:, above][:, slot.place : slot.place + 1]] -= _ALL_BUT_BANNED

    def _keep_rhyme(self, slot: _Slot, written: Ints, bias: Floats) -> None:
        members, rhyming = self.lexicon.members(self.plan.rhyme), self.plan.rhyming_lines
        if slot.line not in rhyming:
            return
        kept = bias[:, members]
        bias[:] = -np.inf
        bias[:, members] = kept
        used = written[:, [self.spans[line].stop - 1 for line in rhyming if line < slot.line]]
        bias[np.arange(len(written))[:, None], used] -= 3 * _ALL_BUT_BANNED

    def _avoid_corpus(self, slot: _Slot, written: Ints, bias: Floats) -> None:
        points = self.lexicon.code_points
        allowed = np.flatnonzero((bias > -np.inf).any(axis=0))
        starts = hash_rows(points[written[:, self.spans[slot.line].start :]])
        bias[:, allowed] -= _ALL_BUT_BANNED * self.lexicon.corpus.holds(extend_hashes(starts[:, None], points[allowed]))
