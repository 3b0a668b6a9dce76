"""Translating and scoring with a loaded model."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nmtkit.documents.formats import Format, TranslatedDocument, translate_document
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.host.hardware import Device
from nmtkit.inputs import settings
from nmtkit.runtime import streaming
from nmtkit.runtime.loading import LoadedModel, Model, load
from nmtkit.runtime.options import Backend, Runtime, SearchOptions
from nmtkit.runtime.scheduling import Scheduler
from nmtkit.search.ensemble import Ensemble
from nmtkit.search.scoring import score_targets
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.protocols import Tokens
from nmtkit.text.passage import Passage
from nmtkit.text.vocabulary import Vocabularies
from nmtkit.translation import routes
from nmtkit.translation.copying import Alphabet
from nmtkit.translation.pipeline import Pipeline
from nmtkit.translation.results import Attention, PairScore, Translation
from nmtkit.translation.segments import SourceReader
from nmtkit.translation.targets import TargetWriter

DEFAULT_MODEL = routes.BUNDLED_TRANSLATORS[0]
_FOR_BOTH_LEGS = ("beam", "raw", "split_sentences", "batch_size")


class Translator:
    """A model loaded once. Its methods may be called from several threads at a time.

    Without `model`, a bundled one serves if it has the languages, and otherwise the catalogue's, which "best" forces.
    Keyword options of the methods are the fields of `SearchOptions`.
    """

    def __init__(
        self,
        model: Model | Sequence[Model] | None = None,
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
        names = [model] if isinstance(model, (str, os.PathLike, LoadedModel)) else list(model or ())
        self._before = self._for_chinese = None
        if not names or (names == [routes.BEST] and not os.path.isdir(routes.BEST)):
            route = routes.choose(source_lang, target_lang, best=bool(names))
            self._before, self._for_chinese = (
                leg and Translator(load(leg.model, runtime), source_lang=leg.source, target_lang=leg.target)
                for leg in route[1:]
            )
            names, source_lang, target_lang = [route.last.model], route.last.source, route.last.target
        members = [load(name, runtime, "translation") for name in names]
        helper = load(helper_model, runtime, "translation") if helper_model else None
        _require_compatible([member.folder for member in members], helper.folder if helper else None)
        self.folder, self._model, self._is_directed = members[0].folder, members[0], bool(source_lang or target_lang)
        reader = SourceReader(self.folder, source_lang, target_lang, source_prefix)
        decoders = [member.decoder() for member in members]
        self._pipeline = Pipeline(
            reader,
            TargetWriter(reader, members[0]),
            Alphabet(self.folder),
            decoders[0] if len(decoders) == 1 else Ensemble(decoders),
            Scheduler(decoders[0].runs_on, members[0].runtime.cores),
            helper.decoder() if helper else None,
            helper is not None and helper.folder.config.writes_backwards,
        )

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """The source and the target."""
        return (self._before or self)._pipeline.reader.source_lang, self._pipeline.reader.written_lang

    @property
    def lenpen(self) -> float:
        """The default, which training fitted."""
        return self._pipeline.reader.lenpen

    def translate(self, lines: str | Iterable[str | Passage], **options: Any) -> list[Translation]:
        """One result for each line."""
        return list(self._prepare(options)([lines] if isinstance(lines, str) else list(lines), 0))

    def stream(self, lines: Iterable[str | Passage], **options: Any) -> Iterator[Translation]:
        """Like `translate`, in constant memory, answering each line without waiting for the next."""
        return streaming.stream(lines, self._prepare(options), self._pipeline.scheduler.window)

    def translate_document(
        self,
        text: str,
        format: Format,
        *,
        columns: Sequence[str] = (),
        name: str = "the document",
        progress: Callable[[Iterable[Translation]], Iterable[Translation]] = iter,
        **options: Any,
    ) -> TranslatedDocument:
        """The prose of a document, with all else kept. `columns` are a table's; `name` is for errors."""
        if settings.create(SearchOptions, options).is_raw:
            raise UsageError("--raw and --replace-unk are for lines, not documents")

        def translate(passages: Iterable[Passage]) -> Iterable[Translation]:
            return progress(self.stream(passages, **options | {"raw": False}))

        return translate_document(text, format, translate, name=name, target_lang=self.languages[1], columns=columns)

    def score(self, pairs: Iterable[Sequence[str]], *, lenpen: float | None = None) -> Iterator[PairScore]:
        """The log-probability of each target given its source, with each line taken whole."""
        reader = self._sole_pipeline("scoring").reader
        reader.warn_if_untold()
        begin = partial(self._begin_scoring, reader.lenpen if lenpen is None else lenpen)
        return streaming.stream(pairs, begin, self._pipeline.scheduler.window)

    def score_options(self, prompts: Sequence[str], options: Sequence[Tokens]) -> list[list[float]]:
        """For each prompt, the log-probability of each of the given starts of an answer."""
        sources = [self._pipeline.reader.whole(prompt, number) for number, prompt in enumerate(prompts)]
        return [[sum(log_probs) for log_probs in each] for each in self._scores(sources, [options] * len(sources))]

    def attention(self, translation: Translation, rank: int = 0) -> list[Attention]:
        """The attention behind each sentence of a translation. It is found through torch."""
        pairs = zip(translation.sentences, translation.nbest[rank].hypotheses, strict=True)
        return [self._sole_pipeline("attention").writer.attention(segment, found) for (segment, _), found in pairs]

    def in_each_direction(self) -> dict[tuple[str, str], "Translator"]:
        """Translators that share this one's weights: for the languages that it was given, or else all that it has."""
        config, (source, target) = self.folder.config, self.languages
        if self._is_directed and source and target:
            others = self._for_chinese.in_each_direction() if self._for_chinese else {}
            return {(source, target): self} | others
        told = [pair.replace("*", source or "en").split("-", 1) for pair in config.prefixes]
        if not (pairs := config.directions or told or ([[source, target]] if source and target else [])):
            raise UsageError(f"{self.folder.path.name} does not name its languages; give -s and -t")
        directions = [(str(one), str(other)) for one, other in pairs]
        directions += [(one, "zh-Hant") for one, other in directions if other == "zh"]
        return {direction: self._facing(*direction) for direction in directions}

    def _facing(self, source: str, target: str) -> "Translator":
        turned, reader = copy.copy(self), SourceReader(self.folder, source, target)
        turned._pipeline = replace(self._pipeline, reader=reader, writer=TargetWriter(reader, self._model))
        return turned

    def _prepare(self, given: dict[str, Any]) -> routes.Begin:
        begin = self._pipeline.prepare(given)
        if self._for_chinese:
            return routes.by_script(self._for_chinese._prepare(given), begin)
        if given.get("glossary"):
            self._sole_pipeline("a glossary")
        shared = {name: given[name] for name in _FOR_BOTH_LEGS if name in given}
        return routes.in_turn(self._before._prepare(shared), begin) if self._before else begin

    def _sole_pipeline(self, purpose: str) -> Pipeline:
        if self._before:
            raise UsageError(f"{purpose} needs one model, and these languages go through English; give --model")
        if self._for_chinese:
            raise UsageError(f"{purpose} needs the source language; give -s")
        return self._pipeline

    def _begin_scoring(self, lenpen: float, pairs: Sequence[Sequence[str]], first: int) -> Iterator[PairScore]:
        sources = [self._pipeline.reader.whole(pair[0], number) for number, pair in enumerate(pairs, first)]
        targets = [[self._pipeline.writer.encode(pair[1], number)] for number, pair in enumerate(pairs, first)]
        return (
            PairScore(source, target, sum(log_probs), sum(log_probs) / len(log_probs) ** lenpen, log_probs)
            for (source, target), (log_probs,) in zip(pairs, self._scores(sources, targets), strict=True)
        )

    def _scores(self, sources: Sequence[Tokens], targets: Sequence[Sequence[Tokens]]) -> Iterator[list[list[float]]]:
        def score(batch: list[int]) -> list[list[list[float]]]:
            return score_targets(
                self._pipeline.decoder,
                [sources[i] for i in batch],
                [targets[i] for i in batch],
                self._pipeline.reader.frame.prompt,
            )

        return self._pipeline.scheduler.run(score, list(map(len, sources)))


def _require_compatible(members: list[ModelFolder], helper: ModelFolder | None) -> None:
    first, *others = members
    for other in [*others, helper] if helper else others:
        if Vocabularies.digest(other.path) != Vocabularies.digest(first.path):
            raise NmtkitError(
                f"{other.path} and {first.path} have different vocabularies; see build-vocab --vocab-from"
            )
    if len({member.config.writes_backwards for member in members}) > 1:
        raise UsageError("an ensemble's models must write in one direction; a right-to-left one is a --helper-model")
