"""What a `Translator` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from nmtkit.search.base import Hypothesis
from nmtkit.tensors.protocols import Floats
from nmtkit.text.bpe import CONTINUES
from nmtkit.text.passage import Passage
from nmtkit.translation.segments import Segment


@dataclass(frozen=True)
class Alternative:
    text: str
    score: float
    """Log-probability in nats over length^lenpen, summed over the line's sentences."""
    tokens: list[str]
    log_probs: list[float]
    """For each token, and for each sentence's EOS."""
    hypotheses: Sequence[Hypothesis] = field(default=(), repr=False, compare=False)
    """One for each sentence."""


@dataclass(frozen=True)
class Translation:
    source: str
    nbest: list[Alternative]
    source_lang: str | None
    target_lang: str | None
    model: str | None
    """Two are joined by a comma. None for text that was in the target language already."""
    passage: Passage = field(repr=False, compare=False)
    """The best text with its markup still told apart, for writing into a document."""
    sentences: Sequence[tuple[Segment, Hypothesis]] = field(default=(), repr=False)
    warnings: list[str] = field(default_factory=list)
    """Reasons to doubt the translation."""
    confidence: float = 1.0
    """From 0 to 1: that of its weakest sentence."""

    @property
    def text(self) -> str:
        return self.nbest[0].text

    @property
    def score(self) -> float:
        return self.nbest[0].score


@dataclass(frozen=True)
class PairScore:
    source: str
    target: str
    log_prob: float
    score: float
    """As a search would give it."""
    log_probs: list[float]


@dataclass(frozen=True)
class Attention:
    """One sentence's tokens, each list ending in EOS, and weights (target, source)."""

    source: list[str]
    target: list[str]
    weights: Floats

    def word_counts(self) -> tuple[int, int]:
        return _words(self.source)[-1] + 1, _words(self.target)[-1] + 1

    def alignment(self) -> list[tuple[int, int]]:
        """For each target word, the source word that it attends to most: (source, target) pairs."""
        if len(self.source) < 2 or len(self.target) < 2:
            return []
        sources, targets = np.array(_words(self.source)), np.array(_words(self.target))
        by_word = np.zeros((targets[-1] + 1, sources[-1] + 1))
        np.add.at(by_word, (targets[:, None], sources), self.weights[:-1, :-1])
        return [(int(source), target) for target, source in enumerate(by_word.argmax(axis=1))]


def _words(tokens: list[str]) -> list[int]:
    """The number of the word that each token before EOS belongs to."""
    has_subwords = tokens[0].startswith("▁")
    pairs = pairwise(["", *tokens[:-1]])
    starts = [token.startswith("▁") if has_subwords else not before.endswith(CONTINUES) for before, token in pairs]
    return [count - 1 for count in accumulate(starts)] or [-1]
