"""One call's strategy and options, bound to a model: texts go in, and hypotheses come out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from nmtkit.errors import UsageError
from nmtkit.runtime.options import SearchOptions
from nmtkit.runtime.requests import RequestMaker
from nmtkit.runtime.scheduling import batches_by_length
from nmtkit.search.base import Constraint, Hypothesis, Job, Request, Strategy, is_native
from nmtkit.search.beam import Beam, BeamSettings, Greedy
from nmtkit.search.constraints import BannedTokens, MinimumLength, NoRepeatedNgram
from nmtkit.search.scoring import score_targets
from nmtkit.text.vocabulary import ListVocabulary, Vocabulary
from nmtkit.translation.lines import Found
from nmtkit.translation.model import TranslationModel
from nmtkit.translation.segments import Segment, SourceReader
from nmtkit.translation.targets import TargetWriter

ENGINE_PRUNE = 2.0
"""The engine's default for a beam's `prune`; docs/benchmarks.md shows what it costs and saves."""
CUT_SHORT = "the translation reached its length limit; --max-len raises it"
_MOST_ROWS, _MOST_TOKENS = 2048, 1 << 15


class Query(NamedTuple):
    text: str
    identity: tuple[int, ...]
    is_strict: bool
    is_led: bool = False


@dataclass(frozen=True)
class Searcher:
    model: TranslationModel
    reader: SourceReader
    writer: TargetWriter
    options: SearchOptions

    def __post_init__(self) -> None:
        _ = self.strategy, self.maker  # a wrong option is refused before any work

    @cached_property
    def strategy(self) -> Strategy:
        options, model = self.options, self.model
        strategy = options.strategy(default="beam")
        if isinstance(strategy, BeamSettings) and options.lenpen is None and "lenpen" not in options.set:
            strategy = replace(strategy, lenpen=self.reader.lenpen)
        if type(strategy) is Beam and strategy.prune is None and model.scheduler.on_engine:
            strategy = replace(strategy, prune=ENGINE_PRUNE + math.log(max(1, strategy.beam / 5)))
        if model.helper and model.helper_is_backwards != (options.search == "bidirectional"):
            raise UsageError("--search bidirectional, and no other, takes a right-to-left --helper-model")
        return strategy

    @cached_property
    def maker(self) -> RequestMaker:
        """Without a guard to see to the glossary, the search must."""
        return RequestMaker(
            self.options if self.options.is_raw else replace(self.options, glossary={}), self.model.folder
        )

    @property
    def width(self) -> int:
        """Rows for each request."""
        return max(self.options.nbest, getattr(self.strategy, "beam", getattr(self.strategy, "samples", 1)))

    @property
    def only_waits(self) -> bool:
        """Whether the engine does the whole search."""
        is_plain_beam = type(self.strategy) in (Beam, Greedy) and getattr(self.strategy, "temperature", 1) == 1
        return is_plain_beam and is_native(self.model.decoder) and self.maker.makes_plain_requests

    @property
    def is_deterministic(self) -> bool:
        return type(self.strategy) in (Beam, Greedy)

    @property
    def chooses_length(self) -> bool:
        return not self.options.min_len and not self.options.max_len

    def search(self, queries: Sequence[Query], is_urgent: bool) -> list[Found]:
        segments = [self.reader.segment(query.text, query.is_led) for query in queries]
        # Where a model would write <unk>, its next best token is its best spelling.
        keeps_unknowns = self.options.is_raw or isinstance(self._vocabulary, ListVocabulary)
        banned = [] if keeps_unknowns else [self._vocabulary.specials.unk]
        job = Job(
            self.model.decoder,
            [],
            self._vocabulary,
            self.options.nbest,
            self.reader.frame.prompt,
            self.model.helper,
            [*banned, *self.reader.banned],
            is_urgent,
        )
        found: dict[int, list[Hypothesis]] = {}
        for batch in batches_by_length([len(each.tokens) for each in segments], _MOST_ROWS // self.width, _MOST_TOKENS):
            requests = [self._request(queries[index], segments[index]) for index in batch]
            found |= zip(batch, self.strategy.search(replace(job, requests=requests)), strict=True)
        return [Found(segment, found[index]) for index, segment in enumerate(segments)]

    def score(self, sources: Sequence[str], hypothesis: Hypothesis) -> list[list[float]]:
        """For each source, the log-probability of each token, in reading order."""
        target = [(*hypothesis.tokens, self._vocabulary.specials.eos)]
        scores = score_targets(
            self.model.decoder,
            [self.reader.segment(text).tokens for text in sources],
            [target] * len(sources),
            self.reader.frame.prompt,
        )
        return [list(self.writer.in_order(own[:-1])) for (own,) in scores]

    def is_cut_short(self, found: Found) -> bool:
        return not self.options.max_len and len(found.hypotheses[0].tokens) == found.segment.max_length

    def _request(self, query: Query, segment: Segment) -> Request:
        opens_line = not any(query.identity[1:])
        request = self.maker.request(segment.text, segment.tokens, segment.max_length, query.identity, opens_line)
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

    @cached_property
    def _bytes(self) -> list[int]:
        """Those that are only part of a character."""
        tokens = map(self._vocabulary.token, range(min(len(self._vocabulary), 1024)))
        return [index for index, token in enumerate(tokens) if token.startswith("<0x") and token[3] >= "8"]
