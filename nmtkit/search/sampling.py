"""Seeded sampling. Each request has its own generator, so its batch does not change it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nmtkit.inputs.settings import require_range
from nmtkit.search.base import Hypothesis, Job, best_of
from nmtkit.search.beam import check_common
from nmtkit.search.frontier import Frontier
from nmtkit.tensors.protocols import Floats, Ints


def nucleus(log_probs: Floats, top_p: float) -> tuple[NDArray[np.float64], Ints]:
    """The running weights of log_probs (rows, k), and the column at which each row reaches `top_p` of its mass."""
    weights = np.exp(log_probs - log_probs.max(axis=1, keepdims=True).clip(min=-1e30))
    cumulative = weights.cumsum(axis=1, dtype=np.float64)
    return cumulative, (cumulative >= top_p * cumulative[:, -1:]).argmax(axis=1)


def draw(log_probs: Floats, top_p: float, uniforms: NDArray[np.float64]) -> Ints:
    """Columns of log_probs (rows, k), one for each of uniforms (rows, draws). top_p needs them sorted."""
    cumulative, last = nucleus(log_probs, top_p)
    mass = cumulative[np.arange(len(last)), last]
    return (cumulative[:, None] < (uniforms * mass[:, None])[..., None]).sum(axis=2)


@dataclass(frozen=True)
class Sample:
    """Draws each token at random, from the `top_k` likeliest that make up `top_p` of the mass."""

    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    lenpen: float = 1.0

    def __post_init__(self) -> None:
        check_common(self)
        require_range(self, "top_k", 0)
        require_range(self, "top_p", 0, 1)

    def search(self, job: Job) -> list[list[Hypothesis]]:
        frontier = Frontier(job, self.temperature)
        generators = [np.random.default_rng(request.seed) for request in job.requests]
        finished: list[list[Hypothesis]] = [[] for _ in job.requests]
        while len(frontier):
            ids, log_probs = self._candidates(frontier)
            draws = 1 if frontier.steps else job.nbest
            uniforms = np.stack([generators[owner].random(draws) for owner in frontier.owners])
            columns = draw(log_probs, self.top_p, uniforms).ravel()
            rows = np.arange(len(frontier)).repeat(draws)
            frontier.follow(rows, ids[rows, columns], log_probs[rows, columns], finished, self.lenpen)
        return [best_of(hypotheses, job.nbest) for hypotheses in finished]

    def _candidates(self, frontier: Frontier) -> tuple[Ints, Floats]:
        if self.top_k:
            return frontier.candidates(self.top_k)
        log_probs = frontier.distribution()
        if self.top_p == 1:
            return np.broadcast_to(np.arange(log_probs.shape[1]), log_probs.shape), log_probs
        ids = np.argsort(-log_probs, axis=1)
        return ids, np.take_along_axis(log_probs, ids, 1)
