"""One call's documents on their way through a translator."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Protocol

from nmtkit.documents import formats
from nmtkit.documents.batching import Batches, Begin, J, Translated
from nmtkit.documents.draft import Done, Draft
from nmtkit.documents.formats import LANGUAGE, Format
from nmtkit.documents.request import Request
from nmtkit.errors import NmtkitError
from nmtkit.files import PathLike
from nmtkit.text.detection import identify
from nmtkit.text.passage import Passage

if TYPE_CHECKING:
    from nmtkit.documents.memory import Memory

Paths = PathLike | Sequence[PathLike]
Progress = Callable[[Iterable[Done]], Iterable[Done]]


class UnusableMemory(NmtkitError):
    pass


class Router(Protocol):
    def begin(self, lines: Sequence[Passage], first: int, /) -> Iterable[Translated]: ...

    def target_for(self, passages: Sequence[Passage], /) -> str | None: ...


@dataclass(frozen=True)
class TranslatedDocument:
    text: str
    warnings: list[tuple[int, str]]
    """Reasons to doubt the translation, each with the number of a line in the source."""


@dataclass(frozen=True)
class TranslatedFile:
    content: bytes
    name: str
    """With the target language before its suffix, and without folders."""
    media_type: str
    warnings: list[str]
    """Reasons to doubt the translation, each after its place in the source."""


class DocumentTranslator:
    """Without a target, a file that names its own gets that, and the first of the others settles theirs."""

    def __init__(
        self,
        router_for: Callable[[str | None], Router],
        languages: tuple[str | None, str | None],
        window: int,
        memory: Paths = (),
    ) -> None:
        self._router_for, self._window = cache(router_for), window
        self._source_lang, self.target_lang = languages
        self._memory_paths = [os.fspath(path) for path in as_list(memory)]
        self._memories: dict[str, Memory] = {}

    def read(self, content: bytes | str, kind: Format, request: Request) -> Draft:
        draft = kind.read(content, replace(request, target_lang=self.target_lang))
        if not draft.target_lang and (target := self._router_for(None).target_for(draft.passages)):
            draft = kind.read(content, replace(request, target_lang=target))  # plurals and labels depend on it
        if self._memory_paths and draft.passages and draft.target_lang:
            self._open_memory(draft.passages, draft.target_lang)
        return draft

    def is_approved(self, passage: Passage, target: str | None) -> bool:
        return target in self._memories and self._memories[target].knows(passage)

    def translate(self, jobs: Iterable[J]) -> Iterator[tuple[J, Iterator[Done]]]:
        return iter(Batches(jobs, self._begin_for, self._window))

    def document(self, text: str, kind: Format, request: Request, progress: Progress = iter) -> TranslatedDocument:
        draft, done = next(self.translate([self.read(text, kind, request)]))
        (written,), source = draft.texts(progress(done)), draft.parts[0].document
        return TranslatedDocument(written, sorted({(source.line_at(at), warning) for at, warning in source.warnings}))

    def file(self, content: bytes, kind: Format, request: Request, progress: Progress = iter) -> TranslatedFile:
        draft, done = next(self.translate([self.read(content, kind, request)]))
        written, name = draft.pack(draft.texts(progress(done))), formats.output_name(request.name, draft.target_lang)
        return TranslatedFile(written, name, kind.media_type, draft.warnings)

    def _begin_for(self, target: str | None) -> Begin:
        begin = self._router_for(target).begin
        return self._memories[target].before(begin) if target in self._memories else begin

    def _open_memory(self, passages: Sequence[Passage], target: str) -> None:
        from nmtkit.documents.memory import Memory

        if target not in self._memories:
            longest = sorted((passage.text for passage in passages), key=len, reverse=True)
            source = self._source_lang or identify(" ".join(longest[:10]))[0]
            paths = [path.replace(LANGUAGE, self.target_lang or target) for path in self._memory_paths]
            try:
                self._memories[target] = Memory(paths, source, target)
            except NmtkitError as error:  # it is no fault of the file that is being read
                raise UnusableMemory(str(error)) from error


def as_list(paths: Paths) -> list[PathLike]:
    return [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
