"""The interface between search and the back ends that run a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Tokens = Sequence[int]


@dataclass(frozen=True)
class Specials:
    """The ids that stand for no text."""

    pad: int = 0
    unk: int = 1
    bos: int = 2
    eos: int = 3


class State(Protocol):
    """Hypotheses being decoded, one per row. It starts with one row for each source."""

    def advance(self, tokens: Ints) -> None:
        """Feed each row its next token: (rows,)."""

    def best(self, k: int, temperature: float, bias: Floats) -> tuple[Ints, Floats]:
        """The k best next ids and their values, best first: both (rows, k).

        A value is log_softmax(logits / temperature) + bias, where bias is (1 or rows, vocabulary).
        Bias comes after the softmax so that a ban leaves the other scores as `score` finds them.
        """

    def log_probs(self, ids: Ints | None = None) -> Floats:
        """Next-token log-probabilities: (rows, vocabulary), or (rows, m) for ids (rows, m)."""

    def select(self, parents: Ints) -> None:
        """Keep, copy or drop rows. The rows of one source stay together, and in source order."""


class Decoder(Protocol):
    """A model that writes tokens, on any back end."""

    @property
    def vocabulary_size(self) -> int: ...

    @property
    def specials(self) -> Specials: ...

    @property
    def runs_on(self) -> str:
        """`engine`, or the type of a torch device. It decides how work is best batched."""

    def start(self, sources: Sequence[Tokens], wanted: Sequence[Tokens] = ()) -> State:
        """Read the sources. Without an encoder, a Transformer takes one that is not empty in place of its BOS.

        Under a shortlist, a source's candidates share the softmax, and other tokens score -inf.
        `wanted`, if given, has further candidates for each source.
        """
