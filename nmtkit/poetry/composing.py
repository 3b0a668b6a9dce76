"""The search for poems. Each plan has a small beam of its own, so its drafts never give way to another's."""

from collections.abc import Sequence

import numpy as np

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.poetry.relevance import Relevance
from nmtkit.poetry.taste import Taste
from nmtkit.runtime import tickets
from nmtkit.search.base import Hypothesis, Job
from nmtkit.search.frontier import Frontier
from nmtkit.search.sampling import Sample, nucleus
from nmtkit.tensors.protocols import Floats, Ints

_DRAWN, _BRANCHES = 12, 3  # of a draft's next characters: how many are judged, and how many may go on
_WHIM = 0.15  # noise on the merits, so that one plan can lead to many poems
_UNMET = 5.0  # what a draft that has yet to name its subject loses, by its end


def compose(
    job: Job, automata: Sequence[VerseAutomaton], taste: Taste, relevance: Relevance, sampler: Sample
) -> list[list[Hypothesis]]:
    """`job.nbest` drafts for each automaton, best first. The model proposes characters, and taste chooses."""
    frontier, generator = Frontier(job), np.random.default_rng(job.requests[0].seed)
    finished: list[list[Hypothesis]] = [[] for _ in automata]
    places = np.full((len(automata), max(map(len, automata)) + 1), -1)  # in the poem, of each step's token
    for own, automaton in zip(places, automata, strict=True):
        own[automaton.steps] = np.arange(len(automaton.steps))
    poems = np.array([automaton.template[automaton.steps] for automaton in automata])  # (rows, size)
    merits = np.zeros(len(automata))
    while len(frontier):
        tickets.stop_if_cancelled()
        ids, log_probs = _drawn(*frontier.candidates(sampler.top_k or job.decoder.vocabulary_size), sampler, generator)
        at, is_possible = places[frontier.owners, frontier.steps], log_probs > -np.inf
        gains = np.zeros(ids.shape)
        if (rows := at >= 0).any():
            gains[rows] = taste.gains(poems[rows], at[rows], ids[rows], np.where(is_possible, log_probs, 0)[rows])
        gains = merits[:, None] + gains * (ids != frontier.eos)
        unmet = _UNMET * at.clip(min=0) / poems.shape[1] * ~relevance.is_met(poems)
        scores = gains - unmet[:, None] + _WHIM * sampler.temperature * generator.gumbel(size=ids.shape)
        children = _best(np.where(is_possible, scores, -np.inf), frontier, job.nbest)
        going = frontier.follow(children[0], ids[children], log_probs[children], finished, lenpen=1.0)
        parents, columns = (own[going] for own in children)
        poems, at, merits = poems[parents], at[parents], gains[parents, columns]
        poems[at >= 0, at[at >= 0]] = ids[parents, columns][at >= 0]
    return finished


def _drawn(ids: Ints, log_probs: Floats, sampler: Sample, generator: np.random.Generator) -> tuple[Ints, Floats]:
    """Distinct ones of each row's sorted candidates, by Gumbel noise. Those past `top_p` are ruled out."""
    tempered = log_probs / sampler.temperature
    _, last = nucleus(tempered, sampler.top_p)
    is_kept = np.arange(ids.shape[1]) <= last[:, None]
    drawn = np.argsort(np.where(is_kept, -tempered - generator.gumbel(size=ids.shape), np.inf), axis=1)[:, :_DRAWN]
    return np.take_along_axis(ids, drawn, 1), np.take_along_axis(np.where(is_kept, log_probs, -np.inf), drawn, 1)


def _best(scores: np.ndarray, frontier: Frontier, width: int) -> tuple[Ints, Ints]:
    """The rows and columns of each request's best."""
    columns = np.argsort(-scores, axis=1)[:, :_BRANCHES]
    rows = np.arange(len(scores)).repeat(columns.shape[1])
    owners = frontier.owners[rows]
    order = np.lexsort((-scores[rows, columns.ravel()], owners))
    kept = order[np.arange(len(order)) - np.searchsorted(owners, owners) < width]
    return rows[kept], columns.ravel()[kept]
