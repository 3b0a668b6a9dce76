"""The exact best hypothesis, by branch and bound."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from nmtkit.inputs.settings import require_range
from nmtkit.search.base import DeadEnd, Hypothesis, Job, best_of
from nmtkit.search.beam import Beam, check_common
from nmtkit.search.frontier import Frontier

log = logging.getLogger(__name__)

_LEVEL_SCORES = 1 << 24  # rows times vocabulary in one step, which bounds memory


@dataclass(frozen=True)
class Exhaustive:
    """Expands every prefix that could still beat the best hypothesis known, up to a node budget."""

    lenpen: float = 1.0
    temperature: float = 1.0
    budget: int = 20_000

    def __post_init__(self) -> None:
        check_common(self)
        require_range(self, "budget", 1)

    def search(self, job: Job) -> list[list[Hypothesis]]:
        return [self._search_one(replace(job, requests=[request])) for request in job.requests]

    def _search_one(self, job: Job) -> list[Hypothesis]:
        found: dict[tuple[int, ...], Hypothesis] = {}
        with suppress(DeadEnd):  # a beam's answer gives the first bound
            found = {h.tokens: h for h in Beam(5, self.lenpen, self.temperature).search(job)[0]}
        frontier, longest = Frontier(job, self.temperature), job.requests[0].max_length
        left, exact = self.budget, True
        while len(frontier):
            log_probs = frontier.distribution()
            totals = frontier.totals[:, None] + log_probs
            ending = totals[:, frontier.eos] / (frontier.steps + 1) ** self.lenpen
            for row in np.flatnonzero(ending > _bound(found, job.nbest)):
                hypothesis = frontier.finish(int(row), log_probs[row, frontier.eos], self.lenpen)
                found[hypothesis.tokens] = hypothesis
            totals[:, frontier.eos] = -np.inf
            # Log-probability only falls, so a prefix's score is bounded by the largest length penalty it can reach.
            largest_penalty = max((longest + 1) ** self.lenpen, (frontier.steps + 2) ** self.lenpen)
            promising = np.flatnonzero(totals > _bound(found, job.nbest) * largest_penalty)
            room = min(_LEVEL_SCORES // totals.shape[1], left)
            if len(promising) > room:  # exactness is lost, so spread what is left over the steps to come
                room, exact = min(room, -(-left // max(1, longest - frontier.steps))), False
                promising = promising[np.argsort(-totals.ravel()[promising], kind="stable")[:room]]
            left -= len(promising)
            rows, tokens = np.divmod(promising, totals.shape[1])
            frontier.extend(rows, tokens, log_probs[rows, tokens])
        if not exact:
            log.warning(
                f"exhaustive search ran out of its budget of {self.budget:,} nodes, "
                "so some results are not proven best; --lenpen 0 prunes far more"
            )
        return best_of(list(found.values()), job.nbest)


def _bound(found: dict[tuple[int, ...], Hypothesis], nbest: int) -> float:
    return best_of(list(found.values()), nbest)[-1].score if len(found) >= nbest else -np.inf
