"""The beam search that makes room for required phrases."""

from collections import defaultdict
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from nmtkit.search.base import Hypothesis, Job, best_of
from nmtkit.search.frontier import Frontier, top_k
from nmtkit.search.phrases import RequiredPhrases
from nmtkit.tensors.protocols import Ints

Candidate = tuple[int, int]
"""A row, and a token to follow it."""


def search_with_phrases(job: Job, frontier: Frontier, width: int, lenpen: float) -> list[list[Hypothesis]]:
    """Beam search with beam slots kept for each degree of progress (Post and Vilar 2018).

    A hypothesis that has paid for a required phrase would otherwise lose to those that have not.
    """
    finished: list[list[Hypothesis]] = [[] for _ in job.requests]
    while len(frontier):
        log_probs = frontier.distribution()
        totals = frontier.totals[:, None] + log_probs
        likeliest, _ = top_k(log_probs, width + 1)
        chosen: list[Candidate] = []
        for owner, rows in frontier.spans():
            banks = _banks(frontier, job.requests[owner].required, rows, likeliest, totals)
            for row, token in banks.get(0, [])[:width]:
                if token == frontier.eos:
                    finished[owner].append(frontier.finish(row, log_probs[row, token], lenpen))
            going = [[c for c in banks[missing] if c[1] != frontier.eos] for missing in sorted(banks)]
            kept = [c for c in chain(*zip_longest(*going)) if c][: max(width, 2 * len(banks))]
            leader = max((totals[c] for c in going[0] if 0 in banks), default=-np.inf) if going else -np.inf
            to_beat = best_of(finished[owner], width)[-1].score if len(finished[owner]) >= width else None
            if to_beat is None or leader / (frontier.steps + 1) ** lenpen > to_beat:
                chosen += kept
        parents, tokens = np.array(chosen, dtype=np.int64).reshape(-1, 2).T
        frontier.extend(parents, tokens, log_probs[parents, tokens])
    return [best_of(hypotheses, job.nbest) for hypotheses in finished]


def _banks(
    frontier: Frontier, required: RequiredPhrases | None, rows: slice, likeliest: Ints, totals: NDArray[np.float64]
) -> dict[int, list[Candidate]]:
    """One request's candidates, best first, by the number of required tokens that they still lack."""
    banks = defaultdict(list)
    for row in range(rows.start, rows.stop):
        written = frontier.tokens[row].tolist()
        wanted = required.status(written)[1] if required else ()
        for token in sorted({*likeliest[row].tolist(), *wanted}):
            if totals[row, token] > -np.inf:
                banks[required.status([*written, token])[0] if required else 0].append((row, token))
    return {missing: sorted(bank, key=lambda candidate: -totals[candidate]) for missing, bank in banks.items()}
