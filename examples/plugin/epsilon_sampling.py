"""A search strategy from outside the package: epsilon sampling (Hewitt et al. 2022)."""

from dataclasses import dataclass

import numpy as np

from nmtkit.search.base import best_of
from nmtkit.search.frontier import Frontier


@dataclass(frozen=True)
class EpsilonSampling:
    """Samples from the tokens whose probability is at least epsilon."""

    epsilon: float = 0.05

    def search(self, job):
        frontier = Frontier(job)
        generators = [np.random.default_rng(request.seed) for request in job.requests]
        finished = [[] for _ in job.requests]
        while len(frontier):
            ids, log_probs = frontier.candidates(int(1 / self.epsilon))
            allowed = log_probs >= np.minimum(np.log(self.epsilon), log_probs[:, :1])
            noise = np.array([generators[owner].gumbel(size=ids.shape[1]) for owner in frontier.owners])
            rows, chosen = np.arange(len(ids)), np.where(allowed, log_probs + noise, -np.inf).argmax(1)
            ids, log_probs = ids[rows, chosen], log_probs[rows, chosen]
            going = ids != frontier.eos
            for row in rows[~going]:
                finished[frontier.owners[row]].append(frontier.finish(row, log_probs[row], lenpen=1))
            frontier.extend(rows[going], ids[going], log_probs[going])
        return [best_of(hypotheses, 1) for hypotheses in finished]
