"""Ranking drafts, whole or in part."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.poetry.style import Taste, mentions
from nmtkit.search.base import Hypothesis
from nmtkit.tensors.protocols import Floats, Ints

_RARITY = 0.3  # likelihood alone prefers stock phrases; this refunds part of a rarer word's cost
_COMMONPLACE, _OBSCURE = 150, 2500  # ranks by frequency
_JARRING = 5.0  # nats; one word this unlikely, such as a forced rhyme, spoils a whole line
_PARALLELISM = 5.0
_DRIFT = 2.0
_MENTION = 12.0


def meanings_of(embeddings: Floats) -> Floats:
    """Unit vectors (vocabulary, width): characters of one word class, or one subject, lie close."""
    centred = embeddings - embeddings.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-9)


def diction_merit(tokens: Ints, log_probs: Floats) -> NDArray[np.float64]:
    """Of each character: likely, but not commonplace."""
    # A vocabulary is listed by frequency, so an id is a rank.
    rarity = np.log(tokens.clip(_COMMONPLACE, _OBSCURE) / _COMMONPLACE)
    costs = -log_probs.clip(max=0)
    return _RARITY * rarity - costs - (costs - _JARRING).clip(min=0)


@dataclass(frozen=True)
class Critic:
    """Scores fluency and diction, fresh wording, parallel couplets, a steady theme and mention of the subject."""

    meanings: Floats
    taste: Taste

    def score(self, automaton: VerseAutomaton, tokens: Ints, log_probs: Floats) -> NDArray[np.float64]:
        """For drafts (rows, steps) that end with a whole line: the merit of an average line, (rows,)."""
        spans = [span for span in automaton.spans if span.stop <= tokens.shape[1]]
        lines = [tokens[:, span] for span in spans]
        merit = np.sum([diction_merit(tokens[:, span], log_probs[:, span]).sum(axis=1) for span in spans], axis=0)
        vectors = [self.meanings[line] for line in lines]  # each (rows, length, width)
        for second, first in automaton.plan.form.parallel.items():
            if second < len(lines) and lines[second].shape == lines[first].shape:
                merit += _PARALLELISM * (vectors[second] * vectors[first]).sum(axis=2).clip(max=0.4).sum(axis=1)
        subjects = [vector.mean(axis=1) for vector in vectors]
        for later in range(2, len(lines)):
            merit += _DRIFT * _cosine(subjects[later], np.mean(subjects[: later - later % 2], axis=0))
        for words in self.taste.wanted:
            merit += _MENTION * len(lines) / len(automaton.spans) * mentions(tokens[:, spans[0].start :], words)
        return merit / len(lines)

    def rank(
        self, automata: Sequence[VerseAutomaton], found: Sequence[Sequence[Hypothesis]], temperature: float
    ) -> list[tuple[VerseAutomaton, Hypothesis]]:
        """Every automaton's finished drafts together, best first."""
        pairs, merits = [], []
        for automaton, own in zip(automata, found, strict=True):
            for length in sorted({len(draft.tokens) for draft in own}):  # free verse has several
                drafts = [draft for draft in own if len(draft.tokens) == length]
                log_probs = np.array([draft.log_probs for draft in drafts], dtype=np.float32) * temperature
                merits += self.score(automaton, np.array([draft.tokens for draft in drafts]), log_probs).tolist()
                pairs += [(automaton, draft) for draft in drafts]
        return [pairs[index] for index in np.argsort(-np.array(merits), kind="stable")]


def _cosine(a: Floats, b: Floats) -> Floats:
    return (a * b).sum(axis=1) / (np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)).clip(min=1e-9)
