"""Choosing a document's format, and taking it through a translator with its BOM and line ends kept."""

import importlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from nmtkit import files
from nmtkit.documents.base import Document, Unit, edits, splice
from nmtkit.errors import NmtkitError, UsageError, unknown_name
from nmtkit.inputs import limits
from nmtkit.text.passage import Passage, has_prose

Format = Literal["paragraphs", "markdown", "html", "srt", "vtt", "po", "csv", "tsv"]

_MODULES = {
    "paragraphs": "paragraphs", "markdown": "markdown", "html": "html", "srt": "subtitles", "vtt": "subtitles",
    "po": "gettext", "csv": "table", "tsv": "table",
}  # fmt: skip
_SUFFIXES: dict[str, Format] = {
    ".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html", ".xhtml": "html",
    ".srt": "srt", ".vtt": "vtt", ".po": "po", ".pot": "po", ".csv": "csv",
}  # fmt: skip


class Translated(Protocol):
    @property
    def passage(self) -> Passage: ...

    @property
    def warnings(self) -> list[str]: ...


@dataclass(frozen=True)
class TranslatedDocument:
    text: str
    warnings: list[tuple[int, str]]
    """Reasons to doubt the translation, each with the number of a line in the source."""


def format_of(path: files.PathLike, has_columns: bool) -> Format | None:
    """None for a file of independent lines."""
    return _SUFFIXES.get(files.content_suffix(path), "csv" if has_columns else None)


def translate_document(
    original: str,
    kind: str,
    translate: Callable[[Iterable[Passage]], Iterable[Translated]],
    *,
    name: str = "the document",
    target_for: Callable[[Sequence[Passage]], str | None] = lambda _: None,
    columns: Sequence[str] = (),
) -> TranslatedDocument:
    if kind not in _MODULES:
        raise unknown_name("format", kind, _MODULES)
    if columns and _MODULES[kind] != "table":
        raise UsageError(f"--column is for CSV and TSV, not {kind}")
    if len(original) > limits.TRANSLATED_CHARACTERS:
        raise NmtkitError(f"{name}: longer than {limits.TRANSLATED_CHARACTERS:,} characters; translate it in parts")
    body = original.removeprefix("\ufeff")
    read: Callable[[Document], Iterable[Unit]] = importlib.import_module(f"{__package__}.{_MODULES[kind]}").units
    document = Document(re.sub("\r\n?", "\n", body), name, target_for([]), columns)
    found = list(read(document))
    if not document.target_lang and (target := target_for([each for unit in found for each in unit.passages])):
        document = Document(document.text, name, target, columns)
        found = list(read(document))
    units = [unit for unit in found if not unit.passages or any(has_prose(each.text) for each in unit.passages)]

    def translations() -> Iterator[Passage]:
        starts = (unit.start for unit in units for _ in unit.passages)
        for start, result in zip(starts, translate(each for unit in units for each in unit.passages), strict=True):
            document.warnings.extend((start, warning) for warning in result.warnings)
            yield result.passage

    text = splice(body, _with_own_line_ends(body, edits(units, translations())))
    warnings = {(bisect_right(document.line_starts, at), warning) for at, warning in document.warnings}
    return TranslatedDocument(original[: len(original) - len(body)] + text, sorted(warnings))


def _with_own_line_ends(body: str, changes: Iterable[tuple[int, int, str]]) -> Iterator[tuple[int, int, str]]:
    """From offsets in the text with LF alone to those in `body`."""
    dropped = [found.start() - count for count, found in enumerate(re.finditer("\r\n", body))]
    newline = found[0] if (found := re.search("\r\n?|\n", body)) else "\n"
    for start, end, text in changes:
        yield start + bisect_left(dropped, start), end + bisect_left(dropped, end), text.replace("\n", newline)
