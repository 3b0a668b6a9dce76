"""A large vocabulary at a small price: a softmax over a batch's own tokens and a sample of the rest.

After Jean et al. (2015), with each logit corrected by its token's chance of being included.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtkit.tensors.protocols import Floats, Ints

_FLATTENING = 0.5  # the power of a frequency, so that rare tokens are drawn more than their share
_NEVER = -1e4


@dataclass(frozen=True)
class CandidateSampler:
    counts: NDArray[np.float64]
    """How often each token is a target."""
    size: int
    """Tokens to draw, on average."""
    multiple: int = 1
    """Candidates that count for nothing round the number up to a multiple of this."""

    @cached_property
    def _frequencies(self) -> Floats:
        return ((self.counts + 0.1) / (self.counts + 0.1).sum()).astype(np.float32)

    @cached_property
    def _chances(self) -> Floats:
        """Of being drawn. They add up to `size`, and none passes 1."""
        weights = self._frequencies**_FLATTENING
        chances = weights / weights.sum()
        for _ in range(20):
            chances = np.minimum(1, chances * (self.size / chances.sum()))
        return chances

    def draw(self, targets: Ints, random: np.random.Generator) -> dict[str, NDArray[Any]]:
        """The candidates' ids, rising, and what to add to their logits."""
        included = random.random(len(self.counts), np.float32) < self._chances
        included[targets] = True
        ids = np.flatnonzero(included)
        absent = (1 - self._chances[ids]) * np.exp(-len(targets) * self._frequencies[ids])
        padding = (0, -len(ids) % self.multiple)
        bias = np.pad(-np.log1p(-absent), padding, constant_values=_NEVER)
        return {"candidates": np.pad(ids, padding, "edge"), "candidate_bias": bias}
