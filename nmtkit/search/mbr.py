"""Minimum Bayes risk: of many samples, the one that agrees best with the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nmtkit.inputs import limits
from nmtkit.inputs.settings import require_range
from nmtkit.search.base import Hypothesis, Job
from nmtkit.search.sampling import Sample

_ORDERS = 6
_BETA = 2


def pairwise_chrf(texts: Sequence[str]) -> NDArray[np.float64]:
    """chrF, 0 to 1, of each text (row) against each (column), counting every text's n-grams once."""
    texts = ["".join(text.split()) for text in texts]
    precision, recall, orders = np.zeros((3, len(texts), len(texts)))
    for order in range(1, _ORDERS + 1):
        # Numbering an n-gram's occurrences turns clipped matches into a product of 0/1 rows.
        columns: dict[tuple[str, int], int] = {}
        cells = [
            (row, columns.setdefault((gram, occurrence), len(columns)))
            for row, text in enumerate(texts)
            for gram, count in Counter(text[i : i + order] for i in range(len(text) - order + 1)).items()
            for occurrence in range(count)
        ]
        present = np.zeros((len(texts), len(columns)), np.float32)
        present[tuple(np.array(cells, dtype=int).reshape(-1, 2).T)] = 1
        matches, sizes = present @ present.T, present.sum(axis=1)
        precision += matches / sizes.clip(min=1)[:, None]
        recall += matches / sizes.clip(min=1)
        orders += np.outer(sizes > 0, sizes > 0)
    harmonic = (1 + _BETA**2) * precision * recall / (_BETA**2 * precision + recall).clip(min=1e-16)
    return harmonic / orders.clip(min=1)


@dataclass(frozen=True)
class MinimumBayesRisk:
    """Samples candidates, and ranks them by their expected chrF against each other."""

    samples: int = 32
    temperature: float = 0.7
    top_k: int = 20
    top_p: float = 1.0
    lenpen: float = 1.0

    def __post_init__(self) -> None:
        require_range(self, "samples", 1, limits.BEAM)
        self._sampler()

    def _sampler(self) -> Sample:
        return Sample(self.temperature, self.top_k, self.top_p, self.lenpen)

    def search(self, job: Job) -> list[list[Hypothesis]]:
        results = []
        for drawn in self._sampler().search(replace(job, nbest=max(self.samples, job.nbest))):
            counts = Counter(hypothesis.tokens for hypothesis in drawn)
            distinct = list({hypothesis.tokens: hypothesis for hypothesis in drawn}.values())
            agreement = pairwise_chrf([job.vocabulary.decode(hypothesis.tokens) for hypothesis in distinct])
            expected = agreement @ [counts[hypothesis.tokens] for hypothesis in distinct]
            results.append([distinct[index] for index in np.argsort(-expected, kind="stable")[: job.nbest]])
        return results
