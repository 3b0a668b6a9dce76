"""Between the tokens that a translation model writes and what its user sees."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.runtime.loading import LoadedModel
from nmtkit.search.base import Hypothesis
from nmtkit.text.vocabulary import ListVocabulary
from nmtkit.translation.results import Alternative, Attention
from nmtkit.translation.segments import Segment, SourceReader

if TYPE_CHECKING:
    from nmtkit.models.torch_decoder import TorchDecoder

T = TypeVar("T")


class TargetWriter:
    def __init__(self, reader: SourceReader, model: LoadedModel) -> None:
        self._reader, self._model, self._folder = reader, model, reader.folder
        self._vocabulary = reader.folder.vocabularies.target
        self._order = -1 if reader.folder.config.writes_backwards else 1

    def encode(self, text: str, number: int) -> list[int]:
        """A given translation, as the model would write it."""
        ids = self._vocabulary.encode(self._folder.config.target_normalizer(text))
        if len(ids) >= limits.SEQUENCE_TOKENS:
            raise NmtkitError(f"line {number + 1}: the target is past the limit of {limits.SEQUENCE_TOKENS} tokens")
        return [*ids[:: self._order], self._vocabulary.specials.eos]

    def in_order(self, items: Sequence[T]) -> Sequence[T]:
        """From the order of writing to that of reading."""
        return items[:: self._order]

    def decode(self, tokens: Sequence[int]) -> str:
        """Bytes could otherwise spell a line break or a tab."""
        return self._reader.as_written(" ".join(self._vocabulary.decode(tokens).split()))

    def text_of(self, hypothesis: Hypothesis) -> str:
        return _printable(self.decode(self.in_order(hypothesis.tokens)))

    def token_ends(self, hypothesis: Hypothesis) -> list[int]:
        """Where each token ends in `text_of`."""
        tokens = self.in_order(hypothesis.tokens)
        return [len(self.decode(tokens[: count + 1])) for count in range(len(tokens))]

    def with_unknowns_copied(self, segment: Segment, hypothesis: Hypothesis) -> str:
        vocabulary, ids = self._vocabulary, self.in_order(hypothesis.tokens)
        if vocabulary.specials.unk not in ids or not isinstance(vocabulary, ListVocabulary):
            return self.decode(ids)
        seen = self.attention(segment, hypothesis)
        copies = zip(ids, (seen.source[index] for index in seen.weights[:-1, :-1].argmax(axis=1)), strict=True)
        text = vocabulary.join([copy if i == vocabulary.specials.unk else vocabulary.token(i) for i, copy in copies])
        return self._reader.as_written(" ".join(text.split()))

    def alternative(self, text: str, hypotheses: list[Hypothesis]) -> Alternative:
        score, tokens, log_probs = 0.0, list[str](), list[float]()
        for hypothesis in hypotheses:
            score += hypothesis.score
            tokens += self._vocabulary.spell_ids(self.in_order(hypothesis.tokens))
            log_probs += hypothesis.log_probs
        return Alternative(text, float(score), tokens, log_probs, hypotheses)

    def attention(self, segment: Segment, hypothesis: Hypothesis) -> Attention:
        written = [*hypothesis.tokens, self._vocabulary.specials.eos]
        _, closing, prompt = self._reader.frame
        weights = self._inspector.attention(segment.tokens, [*prompt, *written])
        if weights is None:
            raise NmtkitError(f"this {self._folder.config.arch} model has no attention")
        weights = weights[len(prompt) :, : len(segment.tokens) - len(closing)]
        rows = [*range(len(written) - 1)[:: self._order], len(written) - 1]
        if self._folder.config.settings.get("reverse_source"):
            weights[:, :-1] = weights[:, -2::-1].copy()
        source = self._reader.spell(segment)
        target = [self._vocabulary.token(written[row]) for row in rows]
        return Attention(source, target, weights[rows, -len(source) :])

    @cached_property
    def _inspector(self) -> "TorchDecoder":
        from nmtkit.models.torch_decoder import TorchDecoder

        return TorchDecoder(self._model.network(), self._vocabulary.specials)


def _printable(text: str) -> str:
    """Bytes could otherwise spell a control character or a mark."""
    return (
        text if text.isprintable() else "".join(c if c.isprintable() or c in "\u200c\u200d" else "\ufffd" for c in text)
    )
