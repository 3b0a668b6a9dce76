"""One call's documents on their way through a translator."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

from nmtkit.documents import formats
from nmtkit.documents.base import Request
from nmtkit.documents.batching import Batches, Begin, J, Translated
from nmtkit.documents.draft import Done, Draft
from nmtkit.documents.formats import Format
from nmtkit.text.passage import Passage

Progress = Callable[[Iterable[Done]], Iterable[Done]]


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

    def __init__(self, router_for: Callable[[str | None], Router], target_lang: str | None, window: int) -> None:
        self._router_for, self.target_lang, self._window = cache(router_for), target_lang, window

    def read(self, content: bytes | str, kind: Format, request: Request) -> Draft:
        draft = kind.read(content, replace(request, target_lang=self.target_lang))
        if draft.target_lang or not (target := self._router_for(None).target_for(draft.passages)):
            return draft
        return kind.read(content, replace(request, target_lang=target))  # plurals and labels depend on it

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
        return self._router_for(target).begin
