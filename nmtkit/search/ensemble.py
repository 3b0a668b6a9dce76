"""Several models as one `Decoder`, by the mean of their probabilities."""

from collections.abc import Sequence

import numpy as np

from nmtkit.search.frontier import tempered, top_k
from nmtkit.tensors.protocols import Decoder, Floats, Ints, State, Tokens


class DenseState:
    """The reading half of a `State`, for one that keeps all its log-probabilities in NumPy."""

    current: Floats  # (rows, vocabulary)

    def best(self, k: int, temperature: float, bias: Floats) -> tuple[Ints, Floats]:
        return top_k((self.current if temperature == 1 else tempered(self.current, temperature)) + bias, k)

    def log_probs(self, ids: Ints | None = None) -> Floats:
        return self.current if ids is None else np.take_along_axis(self.current, ids, 1)


class Ensemble:
    def __init__(self, members: Sequence[Decoder]) -> None:
        self.members = members
        self.vocabulary_size = members[0].vocabulary_size
        self.specials, self.runs_on = members[0].specials, members[0].runs_on

    def start(self, sources: Sequence[Tokens], wanted: Sequence[Tokens] = ()) -> "EnsembleState":
        return EnsembleState([member.start(sources, wanted) for member in self.members])


class EnsembleState(DenseState):
    def __init__(self, states: Sequence[State]) -> None:
        self._states = states

    def advance(self, tokens: Ints) -> None:
        for state in self._states:
            state.advance(tokens)
        each = np.stack([state.log_probs() for state in self._states])
        self.current = np.log(np.exp(each).mean(axis=0).clip(min=np.finfo(np.float32).tiny))

    def select(self, parents: Ints) -> None:
        for state in self._states:
            state.select(parents)
