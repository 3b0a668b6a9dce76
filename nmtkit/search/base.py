"""What a search is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from nmtkit.errors import NmtkitError
from nmtkit.protocols import Decoder, Floats, Ints, Tokens
from nmtkit.search.phrases import RequiredPhrases
from nmtkit.text.vocabulary import Vocabulary


class DeadEnd(NmtkitError):
    def __init__(self) -> None:
        super().__init__("no output satisfies the constraints within the length limit")


class Constraint(Protocol):
    """A rule on the next token. It reads only the tokens so far, so reordering beams is free."""

    def restrict(self, written: Ints, bias: Floats) -> None:
        """Given written (rows, steps), lower bias (rows, vocabulary) in place; -inf bans a token."""


@dataclass(frozen=True)
class Request:
    source: Tokens
    max_length: int
    """The most tokens to write before EOS."""
    constraints: tuple[Constraint, ...] = ()
    required: RequiredPhrases | None = None
    seed: Sequence[int] = (1,)


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]
    """Without EOS."""
    log_probs: tuple[float, ...]
    """One for each token, and one for EOS."""
    score: float

    @classmethod
    def scored(cls, tokens: Tokens, log_probs: Sequence[float], lenpen: float) -> "Hypothesis":
        return cls(tuple(tokens), tuple(log_probs), sum(log_probs) / len(log_probs) ** lenpen)


@dataclass(frozen=True)
class Job:
    """A batch of requests for one model."""

    decoder: Decoder
    requests: Sequence[Request]
    vocabulary: Vocabulary
    nbest: int = 1
    prompt: Tokens = ()
    """Tokens that a language model reads before it writes."""
    helper: Decoder | None = None
    """The second model of a bidirectional or hierarchical search."""


class Strategy(Protocol):
    """A frozen dataclass, whose fields are its settings."""

    def search(self, job: Job) -> list[list[Hypothesis]]:
        """For each request, up to `job.nbest` hypotheses, best first."""


def best_of(hypotheses: Sequence[Hypothesis], count: int) -> list[Hypothesis]:
    if not hypotheses:
        raise DeadEnd
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)[:count]
