"""Between the tokens that a translation model writes and what its user sees."""

from functools import cached_property
from typing import TYPE_CHECKING

from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.runtime.loading import LoadedModel
from nmtkit.runtime.options import SearchOptions
from nmtkit.search.base import Hypothesis
from nmtkit.text import chinese
from nmtkit.text.vocabulary import ListVocabulary
from nmtkit.translation.results import Alternative, Attention, Translation
from nmtkit.translation.segments import Segment, SourceReader

if TYPE_CHECKING:
    from nmtkit.models.torch_decoder import TorchDecoder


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

    def translation(
        self, line: str, searched: list[tuple[Segment, list[Hypothesis]]], options: SearchOptions
    ) -> Translation:
        best = [(segment, found[0]) for segment, found in searched]
        warnings = list(dict.fromkeys(warning for segment, _ in best for warning in segment.warnings))
        if not options.max_len and any(len(h.tokens) == segment.max_length for segment, h in best):
            warnings.append("the translation reached its length limit; --max-len raises it")
        ranks = range(max((len(found) for _, found in searched), default=1))
        choices = ([(s, found[min(rank, len(found) - 1)]) for s, found in searched] for rank in ranks)
        return Translation(line, [self._joined(c, options.replace_unk) for c in choices], best, warnings)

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

    def alternative(self, text: str, hypotheses: list[Hypothesis]) -> Alternative:
        score = 0.0
        tokens: list[str] = []
        log_probs: list[float] = []
        for hypothesis in hypotheses:
            score += hypothesis.score
            tokens += self._vocabulary.spell_ids(hypothesis.tokens[:: self._order])
            log_probs += hypothesis.log_probs
        return Alternative(text, float(score), tokens, log_probs, hypotheses)

    def _joined(self, sentences: list[tuple[Segment, Hypothesis]], replace_unk: bool) -> Alternative:
        texts = [self._text(segment, hypothesis, replace_unk) for segment, hypothesis in sentences]
        return self.alternative(chinese.join([text for text in texts if text]), [found for _, found in sentences])

    def _text(self, segment: Segment, hypothesis: Hypothesis, replace_unk: bool) -> str:
        vocabulary, ids = self._vocabulary, hypothesis.tokens[:: self._order]
        text, unk = vocabulary.decode(ids), vocabulary.specials.unk
        if replace_unk and unk in ids and isinstance(vocabulary, ListVocabulary):
            seen = self.attention(segment, hypothesis)
            copies = [seen.source[index] for index in seen.weights[:-1, :-1].argmax(axis=1)]
            pairs = zip(ids, copies, strict=True)
            text = vocabulary.join([copy if i == unk else vocabulary.token(i) for i, copy in pairs])
        return self._reader.as_written(" ".join(text.split()))  # bytes could otherwise spell a line break or a tab

    @cached_property
    def _inspector(self) -> "TorchDecoder":
        from nmtkit.models.torch_decoder import TorchDecoder

        return TorchDecoder(self._model.network(), self._vocabulary.specials)
