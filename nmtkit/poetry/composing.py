"""Writing many drafts a line at a time, and carrying on only with the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.protocols import Floats, Ints
from nmtkit.search.base import Hypothesis, Job
from nmtkit.search.frontier import Frontier
from nmtkit.search.sampling import Sample, draw
from nmtkit.verse import forms

_SURVIVING_SHARE = 0.2
_RARITY = 0.45  # likelihood alone prefers stock phrases; this refunds part of a rarer word's cost
_COMMONPLACE, _OBSCURE = 150, 2500  # ranks by frequency
_JARRING = 5.0  # nats; one word this unlikely, such as a forced rhyme, spoils a whole line
_PARALLELISM = 5.0
_DRIFT = 2.0


@dataclass(frozen=True)
class Critic:
    """Scores drafts for fluency, fresh wording, parallel middle couplets and a steady theme."""

    meanings: Floats
    """Unit embeddings (vocabulary, width): characters of one word class, or one subject, lie close."""

    @classmethod
    def of(cls, embeddings: Floats) -> "Critic":
        centred = embeddings - embeddings.mean(axis=0)
        return cls(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-9))

    def score(self, automaton: VerseAutomaton, tokens: Ints, log_probs: Floats) -> NDArray[np.float64]:
        """For drafts (rows, steps) that end with a whole line: the merit of an average line, (rows,)."""
        spans = [span for span in automaton.spans if span.stop <= tokens.shape[1]]
        lines = [tokens[:, span] for span in spans]
        # A vocabulary is listed by frequency, so an id is a rank.
        rarity = sum(np.log(line.clip(_COMMONPLACE, _OBSCURE) / _COMMONPLACE).sum(axis=1) for line in lines)
        costs = -log_probs[:, spans[0].start :].astype(np.float64)
        merit = _RARITY * rarity - (costs + (costs - _JARRING).clip(min=0)).sum(axis=1)
        vectors = [self.meanings[line] for line in lines]  # each (rows, length, width)
        for second in forms.parallel_lines(len(automaton.spans)) if automaton.plan.scheme else ():
            if second < len(lines) and lines[second].shape == lines[second - 1].shape:
                merit += _PARALLELISM * (vectors[second] * vectors[second - 1]).sum(axis=2).clip(max=0.4).sum(axis=1)
        subjects = [vector.mean(axis=1) for vector in vectors]
        for later in range(2, len(lines)):
            merit += _DRIFT * _cosine(subjects[later], np.mean(subjects[: later - later % 2], axis=0))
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


def compose(job: Job, automata: Sequence[VerseAutomaton], critic: Critic, sampler: Sample) -> list[list[Hypothesis]]:
    """For each request, `job.nbest` drafts. After each line, copies of the best replace the rest."""
    frontier = Frontier(job, sampler.temperature)
    generator = np.random.default_rng(job.requests[0].seed)
    finished: list[list[Hypothesis]] = [[] for _ in automata]
    while len(frontier):
        ids, log_probs = frontier.candidates(sampler.top_k or job.decoder.vocabulary_size)
        rows = np.concatenate(
            [_drafts(frontier, span, automata[owner], critic, job.nbest) for owner, span in frontier.spans()]
        )
        columns = draw(log_probs[rows], sampler.top_p, generator.random((len(rows), 1)))[:, 0]
        frontier.follow(rows, ids[rows, columns], log_probs[rows, columns], finished, lenpen=1.0)
    return finished


def _drafts(frontier: Frontier, span: slice, automaton: VerseAutomaton, critic: Critic, count: int) -> Ints:
    """The rows that go on, with repeats for those that branch."""
    rows = np.arange(span.start, span.stop)
    if frontier.steps == automaton.spans[0].start:
        return rows.repeat(count)
    if any(frontier.steps == line.stop + 1 for line in automaton.spans[:-1]):  # past the punctuation
        merit = critic.score(automaton, frontier.tokens[span], frontier.log_probs[span] * frontier.temperature)
        best = rows[np.argsort(-merit, kind="stable")[: max(1, round(len(rows) * _SURVIVING_SHARE))]]
        return np.sort(np.resize(best, len(rows)))
    return rows
