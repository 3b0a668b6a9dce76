"""Batched beam search, and greedy search as its narrowest case."""

from dataclasses import dataclass

import numpy as np

from nmtkit import limits
from nmtkit.protocols import Floats, Ints
from nmtkit.search.base import Hypothesis, Job, best_of
from nmtkit.search.frontier import Frontier
from nmtkit.search.phrase_beam import search_with_phrases
from nmtkit.settings import require_range


def check_common(strategy: object) -> None:
    """The ranges of the settings that many strategies have."""
    for name, low, high in (("beam", 1, limits.BEAM), ("lenpen", -10, 10), ("temperature", 0.001, 1000)):
        if hasattr(strategy, name):
            require_range(strategy, name, low, high)


@dataclass(frozen=True)
class BeamSettings:
    """For the strategies that are built on beam search."""

    beam: int = 5
    lenpen: float = 1.0

    def __post_init__(self) -> None:
        check_common(self)


@dataclass(frozen=True)
class Beam(BeamSettings):
    """Keeps the best `beam` hypotheses at each step."""

    temperature: float = 1.0
    prune: float | None = None
    """Drop a hypothesis once it trails the best by this many nats; 0 drops none."""

    def __post_init__(self) -> None:
        check_common(self)
        require_range(self, "prune", 0)

    def search(self, job: Job) -> list[list[Hypothesis]]:
        width = max(self.beam, job.nbest)
        frontier = Frontier(job, self.temperature)
        if any(request.required for request in job.requests):
            return search_with_phrases(job, frontier, width, self.lenpen)
        finished = _Finished(len(job.requests), width)
        margin = self.prune if self.prune and job.nbest == 1 else np.inf
        while len(frontier):
            ids, log_probs = frontier.candidates(width + 1)  # one of a row's may be EOS
            owners, rows, columns, totals = _rank(frontier, log_probs, 2 * width)
            ids, log_probs = ids[rows, columns], log_probs[rows, columns]  # (requests, 2 * width)
            possible, ends = totals > -np.inf, ids == frontier.eos
            for line, rank in zip(*np.nonzero((possible & ends)[:, :width]), strict=True):
                finished.add(owners[line], frontier.finish(rows[line, rank], log_probs[line, rank], self.lenpen))
            going = possible & ~ends
            going &= going.cumsum(axis=1) <= width
            # Finished scores, as the totals that a hypothesis of the current length would need.
            scale = (frontier.steps + 1) ** self.lenpen
            leader = np.where(going, totals, -np.inf).max(axis=1)
            going &= (leader > finished.worst[owners] * scale + 1e-9)[:, None]
            going &= totals >= np.maximum(leader, finished.best[owners] * scale)[:, None] - margin
            frontier.extend(rows[going], ids[going], log_probs[going])
        return [best_of(hypotheses, job.nbest) for hypotheses in finished.hypotheses]


@dataclass(frozen=True)
class Greedy:
    """Takes the likeliest token at each step."""

    lenpen: float = 1.0

    def __post_init__(self) -> None:
        check_common(self)

    def search(self, job: Job) -> list[list[Hypothesis]]:
        return Beam(1, self.lenpen).search(job)


class _Finished:
    """The best `width` finished hypotheses of each request."""

    def __init__(self, requests: int, width: int) -> None:
        self.width = width
        self.hypotheses: list[list[Hypothesis]] = [[] for _ in range(requests)]
        self.best = np.full(requests, -np.inf)
        self.worst = np.full(requests, -np.inf)
        """The score to beat, once a request has `width` of them."""

    def add(self, owner: int, hypothesis: Hypothesis) -> None:
        kept = self.hypotheses[owner] = best_of([*self.hypotheses[owner], hypothesis], self.width)
        self.best[owner] = kept[0].score
        if len(kept) == self.width:
            self.worst[owner] = kept[-1].score


def _rank(frontier: Frontier, log_probs: Floats, count: int) -> tuple[Ints, Ints, Ints, Floats]:
    """The requests, and for each the rows, columns and totals of its `count` best candidates."""
    k = log_probs.shape[1]
    is_first = np.diff(frontier.owners, prepend=-1) > 0
    first, line = np.flatnonzero(is_first), is_first.cumsum() - 1
    slot = np.arange(len(frontier)) - first[line]
    grid = np.full((len(first), slot.max() + 1, k), -np.inf)
    grid[line, slot] = frontier.totals[:, None] + log_probs
    grid = grid.reshape(len(first), -1)
    order = np.argsort(-grid, axis=1, kind="stable")[:, :count]
    rows = np.minimum(first[:, None] + order // k, len(frontier) - 1)  # empty slots total -inf
    return frontier.owners[first], rows, order % k, grid[np.arange(len(first))[:, None], order]
