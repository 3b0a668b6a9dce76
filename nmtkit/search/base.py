"""What a search is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeGuard

from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.search.phrases import RequiredPhrases
from nmtkit.tensors.protocols import Decoder, Floats, Ints, Tokens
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
    """Tokens that the decoder reads before it writes."""
    helper: Decoder | None = None
    """The second model of a bidirectional or hierarchical search."""
    banned: Tokens = ()
    """Tokens that no request may write."""
    is_urgent: bool = False
    """Whether it should go before jobs that are waiting, as a second try should."""

    @property
    def room(self) -> int:
        """The most tokens that any request can write."""
        if len(self.prompt) + 1 >= limits.SEQUENCE_TOKENS:
            raise NmtkitError(f"the prompt is past the limit of {limits.SEQUENCE_TOKENS} tokens")
        return limits.SEQUENCE_TOKENS - 1 - len(self.prompt)

    @property
    def unwritable(self) -> list[int]:
        specials = self.decoder.specials  # BART starts from its EOS
        return [token for token in (specials.pad, specials.bos, *self.banned) if token != specials.eos]


class BeamPlan(NamedTuple):
    width: int
    lenpen: float
    margin: float
    preview: bool


class NativeDecoder(Decoder, Protocol):
    """One that takes whole requests. Its states also `advance` by several tokens at once: (rows, steps)."""

    def search_beams(self, job: Job, plan: BeamPlan) -> list[list[Hypothesis]]:
        """What `Beam` finds, for requests whose rules are data. They share batches with other callers'."""

    def score(self, sources: Sequence[Tokens], targets: Sequence[Sequence[Tokens]]) -> list[list[list[float]]]:
        """As `score_targets`, with each target in one pass."""


def is_native(decoder: Decoder) -> TypeGuard[NativeDecoder]:
    return hasattr(type(decoder), "search_beams")


class Strategy(Protocol):
    """A frozen dataclass, whose fields are its settings."""

    def search(self, job: Job) -> list[list[Hypothesis]]:
        """For each request, up to `job.nbest` hypotheses, best first."""


def best_of(hypotheses: Sequence[Hypothesis], count: int) -> list[Hypothesis]:
    if not hypotheses:
        raise DeadEnd
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)[:count]
