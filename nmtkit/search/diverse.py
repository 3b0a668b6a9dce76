"""Diverse beam search (Vijayakumar et al. 2018)."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from nmtkit.errors import UsageError
from nmtkit.inputs import limits
from nmtkit.inputs.settings import require_range
from nmtkit.search.base import Hypothesis, Job, best_of
from nmtkit.search.beam import check_common
from nmtkit.search.frontier import Frontier


@dataclass(frozen=True)
class Diverse:
    """Splits the beam into groups, each penalised for the tokens that earlier groups just chose."""

    beam: int = 5
    groups: int = 0
    """0 gives each place in the beam a group of its own."""
    strength: float = 1.0
    lenpen: float = 1.0
    temperature: float = 1.0

    def __post_init__(self) -> None:
        check_common(self)
        require_range(self, "groups strength", 0, limits.BEAM)
        if self.groups and self.beam % self.groups:
            raise UsageError(f"a beam of {self.beam} does not divide into {self.groups} groups")

    def search(self, job: Job) -> list[list[Hypothesis]]:
        width = max(self.beam, job.nbest)
        count = self.groups or width
        frontier = Frontier(job, self.temperature)
        finished: list[dict[tuple[int, ...], Hypothesis]] = [{} for _ in job.requests]
        beam_slots = np.full((len(job.requests), count), -(-width // count))  # a finished hypothesis uses one up
        groups: list[int] = []  # of each row; at first, all groups share one row
        while len(frontier):
            ids, log_probs = frontier.candidates(width + 1)
            children = []
            for owner, span in frontier.spans():
                taken: Counter[int] = Counter()
                for group in range(count):
                    rows = np.array([r for r in range(span.start, span.stop) if not groups or groups[r] == group], int)
                    penalties = self.strength * sum(n * (ids[rows] == token) for token, n in taken.items())
                    totals = frontier.totals[rows, None] + log_probs[rows] - penalties
                    for flat in np.argsort(-totals, axis=None, kind="stable")[: beam_slots[owner, group]]:
                        row, column = rows[flat // ids.shape[1]], flat % ids.shape[1]
                        if log_probs[row, column] == -np.inf:
                            continue
                        if ids[row, column] == frontier.eos:
                            hypothesis = frontier.finish(row, log_probs[row, column], self.lenpen)
                            finished[owner][hypothesis.tokens] = hypothesis
                            beam_slots[owner, group] -= 1
                        else:
                            taken[int(ids[row, column])] += 1
                            children.append((row, column, group))
            parents, columns, kept_groups = np.array(children, dtype=np.int64).reshape(-1, 3).T
            groups = kept_groups.tolist()
            frontier.extend(parents, ids[parents, columns], log_probs[parents, columns])
        return [best_of(list(hypotheses.values()), job.nbest) for hypotheses in finished]
