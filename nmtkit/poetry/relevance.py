"""The constraint that keeps a poem to its request: it names the subject, and states nothing that was not given."""

from collections.abc import Sequence

import numpy as np

from nmtkit.poetry.automaton import ALL_BUT_BANNED, VerseAutomaton
from nmtkit.poetry.lexicon import Lexicon, Pairs
from nmtkit.poetry.themes import Theme
from nmtkit.tensors.protocols import Floats, Ints

_PULL = 3.0  # nats, in the last line


class Relevance:
    """One theme's words, in a model's ids."""

    def __init__(self, lexicon: Lexicon, theme: Theme) -> None:
        self.wanted = [list(map(lexicon.id_of, word)) for word in theme.wanted]
        ids = lexicon.vocabulary.ids
        self.characters = [ids[word] for word in theme.unasked if word in ids]
        pairs = np.array([[ids.get(c, 0) for c in word] for word in theme.unasked if len(word) == 2], np.int64)
        first, second = pairs.reshape(-1, 2).T
        self.words = Pairs.of(first, second, first)

    def is_met(self, poems: Ints) -> np.ndarray:
        """Whether each row names the subject, if there is one: (rows,)."""
        found = np.full(len(poems), not self.wanted)
        for word in self.wanted:
            found |= _holds(poems, word)
        return found


class KeptRelevant:
    """It goes before its automaton."""

    def __init__(self, relevance: Relevance, automaton: VerseAutomaton) -> None:
        self._relevance, self._automaton = relevance, automaton

    def restrict(self, written: Ints, bias: Floats) -> None:
        relevance, automaton, step = self._relevance, self._automaton, written.shape[1]
        if not (slot := automaton.slot(step)).is_free:
            return
        bias[:, relevance.characters] -= ALL_BUT_BANNED
        rows, found = relevance.words.after(written[:, -1])
        bias[rows, relevance.words.second[found]] -= ALL_BUT_BANNED
        if following := automaton.template[step + 1]:
            bias[:, relevance.words.first[relevance.words.second == following]] -= ALL_BUT_BANNED
        if not (missing := ~relevance.is_met(written[:, automaton.spans[0].start :])).any():
            return
        pull = _PULL * (slot.line + 1) / len(automaton.spans)  # it grows as the lines run out
        bias[:, [word[0] for word in relevance.wanted]] += pull * missing[:, None]
        for word in (word for word in relevance.wanted if len(word) > 1):
            bias[:, word[1]] += pull * (missing & (written[:, -1] == word[0]))


def _holds(poems: Ints, word: Sequence[int]) -> np.ndarray:
    starts = max(0, poems.shape[1] - len(word) + 1)
    return np.all([poems[:, n : n + starts] == own for n, own in enumerate(word)], axis=0).any(axis=1)
