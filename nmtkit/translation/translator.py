"""Translating and scoring with a loaded model."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nmtkit import settings
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.hardware import Device
from nmtkit.protocols import Tokens
from nmtkit.runtime import streaming
from nmtkit.runtime.loading import LoadedModel, Model, load
from nmtkit.runtime.options import Backend, Runtime, SearchOptions
from nmtkit.runtime.requests import RequestMaker
from nmtkit.runtime.scheduling import Scheduler
from nmtkit.search.base import Hypothesis, Job, Strategy
from nmtkit.search.beam import Beam, BeamSettings
from nmtkit.search.ensemble import Ensemble
from nmtkit.search.scoring import score_targets
from nmtkit.store import ModelFolder
from nmtkit.text.vocabulary import Vocabularies
from nmtkit.translation.results import Attention, PairScore, Translation
from nmtkit.translation.segments import SourceReader
from nmtkit.translation.targets import TargetWriter

DEFAULT_MODEL = "tatoeba-en-fr"
ENGINE_PRUNE = 2.0
"""The engine's default for a beam's `prune`; docs/benchmarks.md shows what it costs and saves."""


class Translator:
    """A model loaded once. Its methods may be called from several threads at a time.

    Keyword options of the methods are the fields of `SearchOptions`.
    """

    def __init__(
        self,
        model: Model | Sequence[Model] = DEFAULT_MODEL,
        *,
        backend: Backend = "auto",
        device: Device = "auto",
        threads: int | None = None,
        source_lang: str | None = None,
        target_lang: str | None = None,
        source_prefix: str | None = None,
        helper_model: Model | None = None,
    ) -> None:
        runtime = Runtime(backend, device, threads)
        names = [model] if isinstance(model, (str, os.PathLike, LoadedModel)) else model
        members = [load(name, runtime, "translation") for name in names]
        helper = load(helper_model, runtime, "translation") if helper_model else None
        _require_compatible([member.folder for member in members], helper.folder if helper else None)
        self.folder = members[0].folder
        self._reader = SourceReader(self.folder, source_lang, target_lang, source_prefix)
        self._lenpen = self.folder.config.length_penalties.get(self._reader.direction, 1.0)
        self._writer = TargetWriter(self._reader, members[0])
        decoders = [member.decoder() for member in members]
        self._decoder = decoders[0] if len(decoders) == 1 else Ensemble(decoders)
        self._helper = helper.decoder() if helper else None
        self._helper_is_backwards = helper is not None and helper.folder.config.writes_backwards
        self._scheduler = Scheduler(decoders[0].runs_on, members[0].runtime.cores)

    def translate(self, lines: str | Iterable[str], **options: Any) -> list[Translation]:
        """One result for each line."""
        begin = self._prepare(options)
        return list(begin([lines] if isinstance(lines, str) else list(lines), 0))

    def stream(self, lines: Iterable[str], **options: Any) -> Iterator[Translation]:
        """Like `translate`, in constant memory, answering each line without waiting for the next."""
        return streaming.stream(lines, self._prepare(options), self._scheduler.window)

    def score(self, pairs: Iterable[Sequence[str]], *, lenpen: float | None = None) -> Iterator[PairScore]:
        """The log-probability of each target given its source, with each line taken whole."""
        return streaming.stream(
            pairs, partial(self._begin_scoring, self._lenpen if lenpen is None else lenpen), self._scheduler.window
        )

    def score_options(self, prompts: Sequence[str], options: Sequence[Tokens]) -> list[list[float]]:
        """For each prompt, the log-probability of each of the given starts of an answer."""
        sources = [self._reader.whole(prompt, number) for number, prompt in enumerate(prompts)]
        scores = self._scores(sources, [options] * len(sources))
        return [[sum(log_probs) for log_probs in each] for each in scores]

    def attention(self, translation: Translation) -> list[Attention]:
        """The attention behind each sentence of a translation. It is found through torch."""
        return [self._writer.attention(*sentence) for sentence in translation.sentences]

    def _prepare(self, given: dict[str, Any]) -> Callable[[Sequence[str], int], Iterator[Translation]]:
        options = settings.create(SearchOptions, given)
        strategy = options.strategy(default="beam")
        if isinstance(strategy, BeamSettings) and options.lenpen is None and "lenpen" not in options.set:
            strategy = replace(strategy, lenpen=self._lenpen)
        if type(strategy) is Beam and strategy.prune is None and self._scheduler.on_engine:
            strategy = replace(strategy, prune=ENGINE_PRUNE + math.log(max(1, strategy.beam / 5)))
        if self._helper and self._helper_is_backwards != (options.search == "bidirectional"):
            raise UsageError("--search bidirectional, and no other, takes a right-to-left --helper-model")
        return partial(self._begin, options, strategy, RequestMaker(options, self.folder))

    def _begin(
        self, options: SearchOptions, strategy: Strategy, maker: RequestMaker, lines: Sequence[str], first: int
    ) -> Iterator[Translation]:
        whole = options.nbest > 1 or not options.split_sentences or bool(options.require)
        segmented = [self._reader.segments(line, whole) for line in lines]
        requests = [
            maker.request(segment.text, segment.tokens, segment.max_length, (number, index), index == 0)
            for number, segments in enumerate(segmented, first)
            for index, segment in enumerate(segments)
        ]

        def search(batch: list[int]) -> list[list[Hypothesis]]:
            chosen = [requests[index] for index in batch]
            return strategy.search(
                Job(self._decoder, chosen, self.folder.vocabularies.target, options.nbest, helper=self._helper)
            )

        width = max(options.nbest, getattr(strategy, "beam", getattr(strategy, "samples", 1)))
        found = self._scheduler.run(search, [len(request.source) for request in requests], width, options.batch_size)
        return (
            self._writer.translation(line, [(segment, next(found)) for segment in segments], options)
            for line, segments in zip(lines, segmented, strict=True)
        )

    def _begin_scoring(self, lenpen: float, pairs: Sequence[Sequence[str]], first: int) -> Iterator[PairScore]:
        sources = [self._reader.whole(pair[0], number) for number, pair in enumerate(pairs, first)]
        targets = [[self._writer.encode(pair[1], number)] for number, pair in enumerate(pairs, first)]
        return (
            PairScore(source, target, sum(log_probs), sum(log_probs) / len(log_probs) ** lenpen, log_probs)
            for (source, target), (log_probs,) in zip(pairs, self._scores(sources, targets), strict=True)
        )

    def _scores(self, sources: Sequence[Tokens], targets: Sequence[Sequence[Tokens]]) -> Iterator[list[list[float]]]:
        def score(batch: list[int]) -> list[list[list[float]]]:
            return score_targets(self._decoder, [sources[i] for i in batch], [targets[i] for i in batch])

        return self._scheduler.run(score, list(map(len, sources)))


def _require_compatible(members: list[ModelFolder], helper: ModelFolder | None) -> None:
    first, *others = members
    for other in [*others, helper] if helper else others:
        if Vocabularies.digest(other.path) != Vocabularies.digest(first.path):
            raise NmtkitError(
                f"{other.path} and {first.path} have different vocabularies; see build-vocab --vocab-from"
            )
    if len({member.config.writes_backwards for member in members}) > 1:
        raise UsageError("an ensemble's models must write in one direction; a right-to-left one is a --helper-model")
