"""Phrases that the output must hold, and the beam search that makes room for them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from nmtkit.protocols import Floats, Ints, Tokens
from nmtkit.search.base import Hypothesis, Job, best_of
from nmtkit.search.frontier import Frontier, top_k

Candidate = tuple[int, int]
"""A row, and a token to follow it."""


@dataclass(frozen=True)
class RequiredPhrases:
    phrases: Sequence[Tokens]
    eos: int
    max_length: int
    ordered: bool = False
    word_parts: Ints | None = None
    """Tokens that would run on from a phrase's last word, and so make it another word."""

    @property
    def _slack(self) -> int:
        """A phrase left half written must be written again, so one step can cost this many."""
        return max(map(len, self.phrases)) - 1

    def status(self, written: Tokens) -> tuple[int, Collection[int]]:
        """How many required tokens are still to come, and which tokens would lessen that."""
        written, start = list(written), 0
        unmet: list[list[int]] = []
        for phrase in map(list, self.phrases):
            end = None if self.ordered and unmet else _find_end(written, phrase, start)
            if end is None:
                unmet.append(phrase)
            elif self.ordered:
                start = end
        begun = [(_overlap(written[start:], phrase), phrase) for phrase in unmet[: 1 if self.ordered else None]]
        furthest = max((count for count, _ in begun), default=0)
        wanted = {phrase[count] for count, phrase in begun if count == furthest}
        return sum(map(len, unmet)) - furthest, sorted(wanted)

    def restrict(self, written: Ints, bias: Floats) -> None:
        for tokens, row in zip(written.tolist(), bias, strict=True):
            missing, wanted = self.status(tokens)
            saved = row[list(wanted)]
            if missing:
                row[self.eos] = -np.inf
            if missing and missing + self._slack >= self.max_length - len(tokens):  # no step is left to spare
                row[:] = -np.inf
            if self.word_parts is not None and any(tokens[-len(p) :] == list(p) for p in self.phrases):
                row[self.word_parts] = -np.inf
            row[list(wanted)] = saved


def _find_end(written: list[int], phrase: list[int], start: int) -> int | None:
    ends = range(start + len(phrase), len(written) + 1)
    return next((end for end in ends if written[end - len(phrase) : end] == phrase), None)


def _overlap(written: list[int], phrase: list[int]) -> int:
    """The length of the longest start of `phrase` that `written` ends with."""
    return next((n for n in range(len(phrase) - 1, 0, -1) if written[-n:] == phrase[:n]), 0)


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
