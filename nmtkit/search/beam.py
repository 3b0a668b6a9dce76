"""Batched beam search, and greedy search as its narrowest case."""

from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress
from typing import cast

import numpy as np

from nmtkit.inputs import limits
from nmtkit.inputs.settings import require_range
from nmtkit.search.base import BeamPlan, Hypothesis, Job, NativeDecoder, Request, best_of, is_native
from nmtkit.search.constraints import as_data
from nmtkit.search.frontier import Frontier
from nmtkit.search.phrase_beam import search_with_phrases
from nmtkit.tensors.protocols import Floats, Ints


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
    preview: bool = True
    """On the engine, compute only the logits that the model's preview finds promising."""

    def __post_init__(self) -> None:
        check_common(self)
        require_range(self, "prune", 0)

    def search(self, job: Job) -> list[list[Hypothesis]]:
        margin = self.prune if self.prune and job.nbest == 1 else np.inf
        plan = BeamPlan(max(self.beam, job.nbest), self.lenpen, margin, self.preview)
        # Each request takes the route that its own rules need, so that its result never depends on its neighbours.
        routes = [self._route(job, request) for request in job.requests]
        found = {
            route: iter(
                route(self, replace(job, requests=list(compress(job.requests, (r is route for r in routes)))), plan)
            )
            for route in dict.fromkeys(routes)
        }
        return [best_of(next(found[route]), job.nbest) for route in routes]

    def _route(self, job: Job, request: Request) -> "Callable[[Beam, Job, BeamPlan], list[list[Hypothesis]]]":
        if request.required:
            return Beam._with_phrases
        is_data = not request.constraints or as_data(request.constraints)
        return Beam._natively if is_data and self.temperature == 1 and is_native(job.decoder) else Beam._in_numpy

    def _with_phrases(self, job: Job, plan: BeamPlan) -> list[list[Hypothesis]]:
        return search_with_phrases(job, Frontier(job, self.temperature), plan.width, self.lenpen)

    def _natively(self, job: Job, plan: BeamPlan) -> list[list[Hypothesis]]:
        return cast(NativeDecoder, job.decoder).search_beams(job, plan)

    def _in_numpy(self, job: Job, plan: BeamPlan) -> list[list[Hypothesis]]:
        """The definition of beam search, which the engine's must equal."""
        width, frontier = plan.width, Frontier(job, self.temperature)
        finished = _Finished(len(job.requests), width)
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
            going &= totals >= np.maximum(leader, finished.best[owners] * scale)[:, None] - plan.margin
            frontier.extend(rows[going], ids[going], log_probs[going])
        return finished.hypotheses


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
        kept = self.hypotheses[owner]
        insort(kept, hypothesis, key=lambda each: -each.score)
        del kept[self.width :]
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
