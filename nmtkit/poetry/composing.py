"""Writing many drafts a line at a time, and carrying on only with the best."""

from collections.abc import Sequence

import numpy as np

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.poetry.critic import Critic
from nmtkit.protocols import Ints
from nmtkit.search.base import Hypothesis, Job
from nmtkit.search.frontier import Frontier
from nmtkit.search.sampling import Sample, draw

_SURVIVING_SHARE = 0.2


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
    if frontier.steps == automaton.first_choice:
        return rows.repeat(count)
    if len(rows) > 1 and any(frontier.steps == line.stop + 1 for line in automaton.spans[:-1]):  # past the punctuation
        merit = critic.score(automaton, frontier.tokens[span], frontier.log_probs[span] * frontier.temperature)
        best = rows[np.argsort(-merit, kind="stable")[: max(1, round(len(rows) * _SURVIVING_SHARE))]]
        return np.sort(np.resize(best, len(rows)))
    return rows
