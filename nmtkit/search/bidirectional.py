"""Search from both ends, join the halves, and let both directions judge."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nmtkit.errors import UsageError
from nmtkit.search.base import Hypothesis, Job, best_of
from nmtkit.search.beam import Beam, BeamSettings
from nmtkit.search.scoring import score_targets

Words = tuple[int, ...]

_JOINS_TRIED = 3  # meeting points for each pair of hypotheses, nearest the middle first


def joins(left: Words, right: Words) -> Iterator[Words]:
    """The start of `left` with the end of `right`, where they share a token near their middles."""
    meetings = [
        (abs(i - len(left) / 2) + abs(j - len(right) / 2), i, j)
        for i, token in enumerate(left)
        for j in range(max(0, i - 4), min(len(right), i + 5))
        if right[j] == token
    ]
    return (left[:i] + right[j:] for _, i, j in sorted(meetings)[:_JOINS_TRIED])


@dataclass(frozen=True)
class Bidirectional(BeamSettings):
    """Needs --helper-model: one trained with --set right_to_left=true on the same vocabulary."""

    def search(self, job: Job) -> list[list[Hypothesis]]:
        if job.helper is None:
            raise UsageError("bidirectional search needs --helper-model, trained with --set right_to_left=true")
        beam, wide = Beam(self.beam, self.lenpen), replace(job, nbest=max(self.beam, job.nbest))
        free = [replace(request, constraints=(), required=None) for request in job.requests]
        backward = beam.search(replace(wide, decoder=job.helper, requests=free))
        candidates = []
        for index, (lefts, rights) in enumerate(zip(beam.search(wide), backward, strict=True)):
            starts, ends = [h.tokens for h in lefts], [h.tokens[::-1] for h in rights]
            new = {*ends, *(joined for start in starts for end in ends for joined in joins(start, end))}
            candidates.append(sorted({*starts, *(tokens for tokens in new if _is_allowed(job, index, tokens))}))
        sources, eos = [request.source for request in job.requests], job.decoder.specials.eos
        there = score_targets(job.decoder, sources, [[(*c, eos) for c in group] for group in candidates])
        back = score_targets(job.helper, sources, [[(*c[::-1], eos) for c in group] for group in candidates])
        return [
            best_of([self._judged(*scored) for scored in zip(*group, strict=True)], job.nbest)
            for group in zip(candidates, there, back, strict=True)
        ]

    def _judged(self, tokens: Words, there: list[float], back: list[float]) -> Hypothesis:
        mean = np.mean([there, [*back[-2::-1], back[-1]]], axis=0)
        return Hypothesis.scored(tokens, mean.tolist(), self.lenpen)


def _is_allowed(job: Job, index: int, tokens: Words) -> bool:
    """Whether a search under the request's rules could have written `tokens`."""
    request = job.requests[index]
    if len(tokens) > request.max_length or (request.required and request.required.status(tokens)[0]):
        return False
    for step, token in enumerate([*tokens, job.decoder.specials.eos] if request.constraints else []):
        bias = np.zeros((1, job.decoder.vocabulary_size), np.float32)
        for constraint in request.constraints:
            constraint.restrict(np.array([tokens[:step]], dtype=np.int64), bias)
        if bias[0, token] == -np.inf:
            return False
    return True
