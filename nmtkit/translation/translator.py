"""The front door to translating and scoring."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from nmtkit.documents import formats
from nmtkit.documents.request import Request
from nmtkit.errors import UsageError
from nmtkit.host.hardware import Device
from nmtkit.runtime import streaming
from nmtkit.runtime.loading import LoadedModel, Model
from nmtkit.runtime.options import Backend, Runtime
from nmtkit.runtime.scheduling import lines_ahead
from nmtkit.store.folder import ModelFolder
from nmtkit.text.languages import same_language
from nmtkit.text.passage import Passage
from nmtkit.translation.fleet import Fleet
from nmtkit.translation.leg import Leg
from nmtkit.translation.results import Attention, PairScore, Translation
from nmtkit.translation.router import Router, search_options
from nmtkit.translation.scoring import score_pairs

if TYPE_CHECKING:  # translating a line should not wait for these
    from nmtkit.documents.translating import DocumentTranslator, Paths, Progress, TranslatedDocument, TranslatedFile


class Translator:
    """Loads each model once. Its methods may be called from several threads at a time.

    Without `model`, each pair gets the best on this machine, or with "best" the catalogue's. Without `source_lang`,
    it is detected. Keyword options of the methods are the fields of `SearchOptions`.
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
        prompt: str | None = None,
    ) -> None:
        names = [model] if isinstance(model, (str, os.PathLike, LoadedModel)) else list(model or ())
        self._fleet = Fleet(names, Runtime(backend, device, threads), source_prefix, helper_model, prompt)
        self._face(source_lang, target_lang)

    def between(self, source_lang: str | None, target_lang: str | None) -> "Translator":
        """A translator for other languages, which shares this one's models."""
        turned = copy.copy(self)
        turned._face(source_lang, target_lang)
        return turned

    def pairs(self) -> list[tuple[str, str]]:
        """Each source and target that `between` can serve without fetching anything."""
        return self._fleet.pairs()

    def translate(self, lines: str | Iterable[str | Passage], **options: Any) -> list[Translation]:
        """One result for each line."""
        return list(self._router(options).begin([lines] if isinstance(lines, str) else list(lines), 0))

    def stream(self, lines: Iterable[str | Passage], **options: Any) -> Iterator[Translation]:
        """Like `translate`, in constant memory, answering each line without waiting for the next."""
        return streaming.stream(lines, self._router(options).begin, self._window)

    def translate_document(
        self,
        text: str,
        format: str,
        *,
        columns: Sequence[str] = (),
        name: str = "the document",
        progress: "Progress" = iter,
        **options: Any,
    ) -> "TranslatedDocument":
        """The prose of a document, with all else kept. `columns` are a table's; `name` is for errors."""
        return self.documents(**options).document(text, formats.named(format), Request(name, columns=columns), progress)

    def translate_file(
        self,
        content: bytes,
        name: str,
        *,
        input_format: str | None = None,
        encoding: str = "utf-8",
        columns: Sequence[str] = (),
        progress: "Progress" = iter,
        **options: Any,
    ) -> "TranslatedFile":
        """A file in any format, which its name tells. Nothing is read from disk, or written to it.

        `progress` is given the passages as they are done, to pass on; an exception from it stops the work.
        """
        opening = content[: formats.OPENING_BYTES]
        kind = formats.named(input_format) if input_format else formats.format_of(name, opening, bool(columns))
        return self.documents(**options).file(content, kind, Request(name, None, columns, encoding), progress)

    def documents(self, *, memory: "Paths" = (), **options: Any) -> "DocumentTranslator":
        """For work on many files, which then share batches. `memory` are corpora of approved translations."""
        from nmtkit.documents.translating import DocumentTranslator

        if search_options(options).is_raw:
            raise UsageError("--raw and --replace-unk are for lines, not documents")
        source, asked = self.languages

        def router_for(target: str | None) -> Router:
            return (self if target == asked else self.between(source, target))._router(options | {"raw": False})

        return DocumentTranslator(router_for, self.languages, self._window, memory)

    def score(self, pairs: Iterable[Sequence[str]], *, lenpen: float | None = None) -> Iterator[PairScore]:
        """The log-probability of each target given its source, with each line taken whole."""
        leg = self.leg()
        leg.reader.warn_if_untold()
        return streaming.stream(
            pairs, partial(score_pairs, leg, leg.reader.lenpen if lenpen is None else lenpen), self._window
        )

    def attention(self, translation: Translation, rank: int = 0) -> list[Attention]:
        """The attention behind each sentence of a translation. It is found through torch."""
        pairs = zip(translation.sentences, translation.nbest[rank].hypotheses, strict=True)
        return [self.leg(translation).writer.attention(segment, found) for (segment, _), found in pairs]

    def leg(self, translation: Translation | None = None) -> Leg:
        """The one model, in its direction, that made a translation, or that serves this translator's languages."""
        source, target = self.languages
        if translation and not source and self._fleet.prefix is None:
            source, target = translation.source_lang, translation.target_lang
        if not (source or self._fleet.named) and same_language(target or "", "en"):
            raise UsageError("this needs the source language; give -s")
        leg, *others = self._fleet.legs(source, target)
        if others:
            raise UsageError("this needs one model, and these languages go through English; give --model")
        return leg

    @property
    def folder(self) -> ModelFolder:
        return self.leg().model.folder

    def _face(self, source: str | None, target: str | None) -> None:
        self.languages = None if source and source.lower() == "auto" else source, target
        """The source and the target, as far as they were given."""
        if self.languages[0] or self._fleet.named:  # otherwise the text decides which models are loaded
            self._fleet.legs(*self.languages)

    def _router(self, options: dict[str, Any]) -> Router:
        return Router(self._fleet, *self.languages, options)

    @property
    def _window(self) -> int:
        fleet = self._fleet
        return fleet.named.scheduler.window if fleet.named else lines_ahead("engine", fleet.runtime.cores)
