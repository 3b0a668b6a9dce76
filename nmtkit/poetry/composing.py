"""Writing many drafts a character at a time, and carrying on only with the best."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.poetry.critic import Critic, diction_merit
from nmtkit.runtime import tickets
from nmtkit.search.base import Hypothesis, Job
from nmtkit.search.frontier import Frontier
from nmtkit.search.sampling import Sample, nucleus
from nmtkit.tensors.protocols import Floats, Ints

_BRANCHES = 3


def compose(job: Job, automata: Sequence[VerseAutomaton], critic: Critic, sampler: Sample) -> list[list[Hypothesis]]:
    """A beam of `job.nbest` drafts for each request, in which a draft's continuations are drawn at random."""
    frontier = Frontier(job, sampler.temperature)
    generator = np.random.default_rng(job.requests[0].seed)
    finished: list[list[Hypothesis]] = [[] for _ in automata]
    merits = np.zeros(len(frontier))
    while len(frontier):
        tickets.stop_if_cancelled()
        ids, log_probs = frontier.candidates(sampler.top_k or job.decoder.vocabulary_size)
        drawn = _draw_distinct(log_probs, sampler.top_p, min(_BRANCHES, job.nbest), generator)  # (rows, branches)
        ids, log_probs = np.take_along_axis(ids, drawn, 1), np.take_along_axis(log_probs, drawn, 1)
        gains, kept = diction_merit(ids, log_probs * frontier.temperature), []
        for owner, span in frontier.spans():
            gains[span] += _judged(frontier, span, automata[owner], critic, merits[span])[:, None]
            kept.append(span.start * drawn.shape[1] + np.argsort(-gains[span], axis=None, kind="stable")[: job.nbest])
        children = np.unravel_index(np.concatenate(kept), drawn.shape)
        going = frontier.follow(children[0], ids[children], log_probs[children], finished, lenpen=1.0)
        merits = gains[children][going]
    return finished


def _draw_distinct(log_probs: Floats, top_p: float, count: int, generator: np.random.Generator) -> Ints:
    """Columns of sorted log_probs (rows, k), by Gumbel noise. Those past `top_p` are ruled out in place."""
    _, last = nucleus(log_probs, top_p)
    log_probs[np.arange(log_probs.shape[1]) > last[:, None]] = -np.inf
    return np.argsort(-(log_probs + generator.gumbel(size=log_probs.shape)), axis=1)[:, :count]


def _judged(
    frontier: Frontier, span: slice, automaton: VerseAutomaton, critic: Critic, merits: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The running `merits` are of diction alone, so the critic's replace them as each line ends."""
    for count, line in enumerate(automaton.spans, 1):
        if frontier.steps == line.stop:
            return count * critic.score(
                automaton, frontier.tokens[span], frontier.log_probs[span] * frontier.temperature
            )
    return merits
