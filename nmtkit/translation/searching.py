"""One call's strategy and options, bound to a model: texts go in, and hypotheses come out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from nmtkit.runtime.options import SearchOptions
from nmtkit.runtime.requests import RequestMaker
from nmtkit.runtime.scheduling import batches_by_length
from nmtkit.search.base import Constraint, Hypothesis, Job, Request, Strategy, is_native
from nmtkit.search.beam import Beam, Greedy
from nmtkit.search.constraints import BannedTokens, MinimumLength, NoRepeatedNgram
from nmtkit.search.scoring import score_targets
from nmtkit.tensors.protocols import Decoder
from nmtkit.text.vocabulary import ListVocabulary, Vocabulary
from nmtkit.translation.segments import Segment, SourceReader

_MOST_ROWS, _MOST_TOKENS = 2048, 1 << 15


class Query(NamedTuple):
    text: str
    identity: tuple[int, ...]
    opens_line: bool
    is_strict: bool
    """Whether to forbid repeats, bytes and an empty result, after a first try that had one."""


@dataclass(frozen=True)
class Searcher:
    reader: SourceReader
    decoder: Decoder
    helper: Decoder | None
    strategy: Strategy
    options: SearchOptions
    maker: RequestMaker

    @property
    def width(self) -> int:
        """Rows for each request."""
        return max(self.options.nbest, getattr(self.strategy, "beam", getattr(self.strategy, "samples", 1)))

    @property
    def only_waits(self) -> bool:
        """Whether the engine does the whole search."""
        is_plain_beam = type(self.strategy) in (Beam, Greedy) and getattr(self.strategy, "temperature", 1) == 1
        return is_plain_beam and is_native(self.decoder) and self.maker.makes_plain_requests

    @property
    def chooses_length(self) -> bool:
        return not self.options.min_len and not self.options.max_len

    def run(self, requests: Sequence[Request], is_urgent: bool = False) -> list[list[Hypothesis]]:
        # Where a model would write <unk>, its next best token is its best spelling.
        is_subword = not isinstance(self._vocabulary, ListVocabulary)
        banned = [self._vocabulary.specials.unk] * (is_subword and not self.options.is_raw)
        job = Job(
            self.decoder,
            requests,
            self._vocabulary,
            self.options.nbest,
            self.reader.frame.prompt,
            helper=self.helper,
            banned=banned,
            is_urgent=is_urgent,
        )
        return self.strategy.search(job)

    def search(self, queries: Sequence[Query], is_urgent: bool) -> list[tuple[Segment, list[Hypothesis]]]:
        segments = [self.reader.segment(query.text) for query in queries]
        found: dict[int, list[Hypothesis]] = {}
        for batch in batches_by_length([len(each.tokens) for each in segments], _MOST_ROWS // self.width, _MOST_TOKENS):
            found |= zip(
                batch, self.run([self._request(queries[i], segments[i]) for i in batch], is_urgent), strict=True
            )
        return [(segment, found[index]) for index, segment in enumerate(segments)]

    def text_of(self, hypothesis: Hypothesis) -> str:
        return self._decode(self._in_order(hypothesis.tokens))

    def token_ends(self, hypothesis: Hypothesis) -> list[int]:
        """Where each token ends in `text_of`."""
        tokens = self._in_order(hypothesis.tokens)
        return [len(self._decode(tokens[: count + 1])) for count in range(len(tokens))]

    def score(self, sources: Sequence[str], hypothesis: Hypothesis) -> list[list[float]]:
        """For each source, the log-probability of each token, in reading order."""
        target = [(*hypothesis.tokens, self._vocabulary.specials.eos)]
        scores = score_targets(
            self.decoder,
            [self.reader.segment(text).tokens for text in sources],
            [target] * len(sources),
            self.reader.frame.prompt,
        )
        return [own[:-1][:: self._step] for (own,) in scores]

    def is_cut_short(self, segment: Segment, hypothesis: Hypothesis) -> bool:
        return not self.options.max_len and len(hypothesis.tokens) == segment.max_length

    def _request(self, query: Query, segment: Segment) -> Request:
        request = self.maker.request(segment.text, segment.tokens, segment.max_length, query.identity, query.opens_line)
        if not query.is_strict or request.required:
            return request
        eos, ngram = self._vocabulary.specials.eos, 2 if len(segment.tokens) < 10 else 3
        rules: list[Constraint] = [BannedTokens(self._bytes), MinimumLength(1, eos)]
        if type(self.strategy) in (Beam, Greedy):  # another may have words of its own to fit in
            rules.append(NoRepeatedNgram(ngram))
        return replace(request, constraints=(*rules, *request.constraints))

    @property
    def _vocabulary(self) -> Vocabulary:
        return self.reader.folder.vocabularies.target

    @property
    def _step(self) -> int:
        return -1 if self.reader.folder.config.writes_backwards else 1

    @cached_property
    def _bytes(self) -> list[int]:
        """Those that are only part of a character."""
        tokens = map(self._vocabulary.token, range(min(len(self._vocabulary), 1024)))
        return [index for index, token in enumerate(tokens) if token.startswith("<0x") and token[3] >= "8"]

    def _in_order(self, tokens: tuple[int, ...]) -> tuple[int, ...]:
        return tokens[:: self._step]

    def _decode(self, tokens: Sequence[int]) -> str:
        """Bytes could otherwise spell a line break, a control character or a mark."""
        text = self.reader.as_written(" ".join(self._vocabulary.decode(tokens).split()))
        return (
            text
            if text.isprintable()
            else "".join(c if c.isprintable() or c in "\u200c\u200d" else "\ufffd" for c in text)
        )
