"""Translating and scoring with a loaded model."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from nmtkit import files, limits, settings
from nmtkit.api import streaming
from nmtkit.api.loading import Backend, Runtime, find_model
from nmtkit.api.results import Alternative, Attention, PairScore, Translation
from nmtkit.api.search_options import RequestMaker, SearchOptions
from nmtkit.api.sources import Segment, SourceReader
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.hardware import Device
from nmtkit.protocols import Decoder, Tokens
from nmtkit.search.base import Hypothesis, Job, Strategy
from nmtkit.search.beam import Beam
from nmtkit.search.ensemble import Ensemble
from nmtkit.search.scoring import score_targets
from nmtkit.store import ModelFolder
from nmtkit.text import chinese
from nmtkit.text.vocabulary import ListVocabulary, Vocabularies

if TYPE_CHECKING:
    from nmtkit.models.torch_decoder import TorchDecoder

log = logging.getLogger(__name__)

T = TypeVar("T")

DEFAULT_MODEL = "tatoeba-en-fr"
ENGINE_PRUNE = 2.0
"""The engine's default for a beam's `prune`; docs/benchmarks.md shows what it costs and saves."""
_ROWS = {"engine": 160, "cpu": 320, "mps": 640, "cuda": 2560}  # hypotheses in a batch
_TOKENS_PER_ROW = 8  # caps the batch of long sentences


class Translator:
    """A model loaded once. Its methods may be called from several threads at a time.

    Keyword options of the methods are the fields of `SearchOptions`.
    """

    def __init__(
        self,
        model: files.PathLike | Sequence[files.PathLike] = DEFAULT_MODEL,
        *,
        backend: Backend = "auto",
        device: Device = "auto",
        threads: int | None = None,
        source_lang: str | None = None,
        target_lang: str | None = None,
        source_prefix: str | None = None,
        helper_model: files.PathLike | None = None,
    ) -> None:
        names = [model] if isinstance(model, (str, os.PathLike)) else list(model)
        runtime = Runtime(backend, device, threads)
        folders = [find_model(name, "translation") for name in names]
        helper = find_model(helper_model, "translation") if helper_model else None
        _require_compatible(folders, helper)
        reader = SourceReader(folders[0], source_lang, target_lang, source_prefix)
        members = [runtime.decoder(folder) for folder in folders]
        self._assemble(reader, members, runtime, runtime.decoder(helper) if helper else None)
        self._helper_is_backwards = helper is not None and _writes_backwards(helper)

    @classmethod
    def around(cls, folder: ModelFolder, decoder: Decoder) -> "Translator":
        """For a network that is already in memory, such as one in training."""
        translator, config = cls.__new__(cls), folder.config
        prefix = config.prefix_for(config.source_lang, config.target_lang) or ""
        translator._assemble(SourceReader(folder, source_prefix=prefix), [decoder], Runtime(), None)
        return translator

    def _assemble(
        self, reader: SourceReader, members: list[Decoder], runtime: Runtime, helper: Decoder | None
    ) -> None:
        self.folder = reader.folder
        self._reader, self._runtime, self._helper = reader, runtime, helper
        self._decoder = members[0] if len(members) == 1 else Ensemble(members)
        self._vocabulary = self.folder.vocabularies.target
        self._order = -1 if _writes_backwards(self.folder) else 1
        self._place = getattr(getattr(members[0], "device", None), "type", "engine")
        # The engine is fastest with a batch on each core; torch spreads each product over them itself.
        self._workers = runtime.cores if self._place == "engine" else 1
        self._pool = ThreadPoolExecutor(self._workers)

    def translate(self, lines: str | Iterable[str], **options: Any) -> list[Translation]:
        """One result for each line."""
        begin = self._prepare(options)
        return list(begin([lines] if isinstance(lines, str) else list(lines), 0))

    def stream(self, lines: Iterable[str], **options: Any) -> Iterator[Translation]:
        """Like `translate`, in constant memory, answering each line without waiting for the next."""
        window = 8 * _ROWS[self._place] if self._place != "engine" else 256 * self._workers
        return streaming.stream(lines, self._prepare(options), window)

    def score(self, pairs: Iterable[Sequence[str]], lenpen: float = 1.0) -> Iterator[PairScore]:
        """The log-probability of each target given its source, with each line taken whole."""
        return streaming.stream(pairs, partial(self._begin_scoring, lenpen), 1024)

    def score_options(self, prompts: Sequence[str], options: Sequence[Tokens]) -> list[list[float]]:
        """For each prompt, the log-probability of each of the given starts of an answer."""
        sources = [self._reader.whole(prompt, number) for number, prompt in enumerate(prompts)]
        scores = self._scores(sources, [options] * len(sources))
        return [[sum(log_probs) for log_probs in each] for each in scores]

    def attention(self, translation: Translation) -> list[Attention]:
        """The attention behind each sentence of a translation. It is found through torch."""
        return [
            self._attention(segment, hypothesis) for segment, hypothesis in translation.sentences
        ]

    def _prepare(
        self, given: dict[str, Any]
    ) -> Callable[[Sequence[str], int], Iterator[Translation]]:
        options = settings.create(SearchOptions, given)
        strategy = options.strategy(default="beam")
        if type(strategy) is Beam and strategy.prune is None and self._place == "engine":
            strategy = replace(strategy, prune=ENGINE_PRUNE + math.log(max(1, strategy.beam / 5)))
        if self._helper and self._helper_is_backwards != (options.search == "bidirectional"):
            raise UsageError(
                "--search bidirectional, and no other, takes a right-to-left --helper-model"
            )
        return partial(self._begin, options, strategy, RequestMaker(options, self.folder))

    def _begin(
        self,
        options: SearchOptions,
        strategy: Strategy,
        maker: RequestMaker,
        lines: Sequence[str],
        first: int,
    ) -> Iterator[Translation]:
        whole = options.nbest > 1 or not options.split_sentences or bool(options.require)
        segmented = [
            self._reader.segments(line, number, whole) for number, line in enumerate(lines, first)
        ]
        requests = [
            maker.request(
                segment.text, segment.tokens, segment.max_length, (number, index), index == 0
            )
            for number, segments in enumerate(segmented, first)
            for index, segment in enumerate(segments)
        ]

        def search(batch: list[int]) -> list[list[Hypothesis]]:
            chosen = [requests[index] for index in batch]
            return strategy.search(
                Job(self._decoder, chosen, self._vocabulary, options.nbest, helper=self._helper)
            )

        width = max(options.nbest, getattr(strategy, "beam", getattr(strategy, "samples", 1)))
        found = self._in_batches(
            search, [len(request.source) for request in requests], width, options.batch_size
        )
        return (
            self._conclude(line, number, [(segment, next(found)) for segment in segments], options)
            for number, (line, segments) in enumerate(zip(lines, segmented, strict=True), first)
        )

    def _in_batches(
        self,
        work: Callable[[list[int]], list[T]],
        lengths: list[int],
        width: int,
        batch_size: int | None = None,
    ) -> Iterator[T]:
        """Start `work` on batches of indices at once, and give its results in order as they come."""
        most = _ROWS[self._place]
        rows = batch_size or max(1, min(most // width, -(-len(lengths) // self._workers)))
        places: dict[int, tuple[Future[list[T]], int]] = {}
        for batch in streaming.batches_by_length(
            lengths, rows, _TOKENS_PER_ROW * max(most, rows * width)
        ):
            future = self._pool.submit(work, batch)
            places |= {index: (future, row) for row, index in enumerate(batch)}
        return (future.result()[row] for future, row in map(places.pop, range(len(lengths))))

    def _conclude(
        self,
        line: str,
        number: int,
        searched: list[tuple[Segment, list[Hypothesis]]],
        options: SearchOptions,
    ) -> Translation:
        if not options.max_len and any(
            len(found[0].tokens) == s.max_length for s, found in searched
        ):
            log.warning(
                f"line {number + 1}: the translation reached its length limit; --max-len raises it"
            )
        alternatives = []
        for rank in range(max((len(found) for _, found in searched), default=1)):
            chosen = [(segment, found[min(rank, len(found) - 1)]) for segment, found in searched]
            texts = [
                self._text(segment, hypothesis, options.replace_unk)
                for segment, hypothesis in chosen
            ]
            tokens = [
                self._vocabulary.token(index)
                for _, h in chosen
                for index in h.tokens[:: self._order]
            ]
            log_probs = [value for _, hypothesis in chosen for value in hypothesis.log_probs]
            score = float(sum(hypothesis.score for _, hypothesis in chosen))
            alternatives.append(
                Alternative(
                    chinese.join([text for text in texts if text]), score, tokens, log_probs
                )
            )
        return Translation(line, alternatives, [(segment, found[0]) for segment, found in searched])

    def _text(self, segment: Segment, hypothesis: Hypothesis, replace_unk: bool) -> str:
        vocabulary, ids = self._vocabulary, hypothesis.tokens[:: self._order]
        if (
            replace_unk
            and vocabulary.specials.unk in ids
            and isinstance(vocabulary, ListVocabulary)
        ):
            attention = self._attention(segment, hypothesis)
            copies = [attention.source[index] for index in attention.weights[:, :-1].argmax(axis=1)]
            pairs = zip(ids, copies, strict=False)
            text = vocabulary.join(
                [copy if i == vocabulary.specials.unk else vocabulary.token(i) for i, copy in pairs]
            )
        else:
            text = vocabulary.decode(ids)
        return " ".join(text.split())  # bytes could otherwise spell a line break or a tab

    def _begin_scoring(
        self, lenpen: float, pairs: Sequence[Sequence[str]], first: int
    ) -> Iterator[PairScore]:
        sources, targets = [], []
        for number, (source, target) in enumerate(pairs, first):
            ids = self._vocabulary.encode(self.folder.config.target_normalizer(target))[
                :: self._order
            ]
            if len(ids) >= limits.SEQUENCE_TOKENS:
                raise NmtkitError(
                    f"line {number + 1}: the target is past the limit of {limits.SEQUENCE_TOKENS} tokens"
                )
            sources.append(self._reader.whole(source, number))
            targets.append([[*ids, self._vocabulary.specials.eos]])
        return (
            PairScore(
                source, target, sum(log_probs), sum(log_probs) / len(log_probs) ** lenpen, log_probs
            )
            for (source, target), (log_probs,) in zip(
                pairs, self._scores(sources, targets), strict=True
            )
        )

    def _scores(
        self, sources: Sequence[Tokens], targets: Sequence[Sequence[Tokens]]
    ) -> Iterator[list[list[float]]]:
        def score(batch: list[int]) -> list[list[list[float]]]:
            return score_targets(
                self._decoder, [sources[i] for i in batch], [targets[i] for i in batch]
            )

        return self._in_batches(score, list(map(len, sources)), 1)

    @cached_property
    def _inspector(self) -> "TorchDecoder":
        from nmtkit.models.torch_decoder import TorchDecoder

        return TorchDecoder(self._runtime.network(self.folder), self._vocabulary.specials)

    def _attention(self, segment: Segment, hypothesis: Hypothesis) -> Attention:
        written = [*hypothesis.tokens, self._vocabulary.specials.eos]
        weights = self._inspector.attention(segment.tokens, written)
        if weights is None:
            raise NmtkitError(f"this {self.folder.config.arch} model has no attention")
        rows = [*range(len(written) - 1)[:: self._order], len(written) - 1]
        if getattr(self.folder.config.network_settings, "reverse_source", False):
            weights[:, :-1] = weights[:, -2::-1].copy()
        target = [self._vocabulary.token(written[row]) for row in rows]
        source = self._reader.spell(segment)
        return Attention(source, target, weights[rows, -len(source) :])


def _writes_backwards(folder: ModelFolder) -> bool:
    return bool(getattr(folder.config.network_settings, "right_to_left", False))


def _require_compatible(members: list[ModelFolder], helper: ModelFolder | None) -> None:
    first, *others = members
    for other in [*others, helper] if helper else others:
        if Vocabularies.digest(other.path) != Vocabularies.digest(first.path):
            raise NmtkitError(
                f"{other.path} and {first.path} have different vocabularies; see build-vocab --vocab-from"
            )
    if len({_writes_backwards(member) for member in members}) > 1:
        raise UsageError(
            "an ensemble's models must write in one direction; a right-to-left one is a --helper-model"
        )
