"""Sentence pairs, from one tab-separated file or from a file for each language."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from nmtkit import files
from nmtkit.data.tables import Layout, split_rows
from nmtkit.errors import NmtkitError, excerpt

log = logging.getLogger(__name__)

_TITLE_LINES = 20
_SOURCE_HEADINGS = {"source", "src", "source text", "source_text", "original"}
_TARGET_HEADINGS = {"target", "tgt", "trg", "target text", "target_text", "translation"}
_LANGUAGE_NAMES = {
    "en": ("english", "eng"), "fr": ("french", "fra", "français"), "de": ("german", "deu", "deutsch"),
    "es": ("spanish", "spa"), "it": ("italian", "ita"), "pt": ("portuguese", "por"), "ru": ("russian", "rus"),
    "zh": ("chinese", "cmn", "zho"), "ja": ("japanese", "jpn"), "ko": ("korean", "kor"), "ar": ("arabic", "ara"),
}  # fmt: skip


def read_pairs(
    path: str, languages: tuple[str, str], encoding: str, skipped: Counter[str]
) -> Iterator[tuple[str, ...]]:
    """`path` is a file of pairs, or the prefix of `path.LANGUAGE[.gz]` files."""
    if path == "-" or (Path(path).exists() and not Path(path).is_dir()):
        return _read_table(path, languages, encoding, skipped)
    return files.read_aligned([_side(path, language) for language in languages], encoding)


def read_glossary(path: str, languages: tuple[str, str], encoding: str) -> dict[str, str]:
    glossary: dict[str, str] = {}
    for cells in _read_table(path, languages, encoding, Counter()):
        term, translation = map(str.strip, cells)
        if not term or not translation or glossary.setdefault(term, translation) != translation:
            raise NmtkitError(f"{path}: {excerpt(term or translation)} needs exactly one counterpart")
    return glossary


def _side(prefix: str, language: str) -> str:
    for path in (f"{prefix}.{language}", f"{prefix}.{language}.gz"):
        if Path(path).exists():
            return path
    raise NmtkitError(f"found neither a file {prefix} nor {prefix}.{language}[.gz]")


def _headed_columns(cells: list[str], languages: tuple[str, str]) -> list[int] | None:
    """Where the source and the target are, if this row is a header."""
    names = [cell.strip().strip('"').lower() for cell in cells]
    columns = []
    for language, generic in zip(languages, (_SOURCE_HEADINGS, _TARGET_HEADINGS), strict=True):
        known = {language.lower(), *generic, *_LANGUAGE_NAMES.get(language.lower(), ())}
        columns += [index for index, name in enumerate(names) if name in known][:1]
    return columns if len(set(columns)) == 2 else None


def _find_header(opening: list[str], languages: tuple[str, str]) -> Layout | None:
    for number, line in enumerate(opening[:_TITLE_LINES], 1):
        for delimiter in "\t" if "\t" in line else ",;":
            cells = line.split(delimiter)
            if columns := _headed_columns(cells, languages):
                return Layout(number, delimiter, columns, len(cells))
    return None


def _layout(opening: list[str], languages: tuple[str, str], path: str) -> Layout:
    if header := _find_header(opening, languages):
        number, delimiter, *_ = header
        # Below a pair, "English TAB French" is just another pair.
        if not any(delimiter in line.strip(f" {delimiter}") for line in opening[: number - 1]):
            return header
    if files.content_suffix(path) == ".csv":
        return Layout(0, max(",;\t", key=lambda mark: sum(mark in line for line in opening)), [0, 1], 2)
    return Layout(0, "\t", [0, 1], 3)  # a third column is Tatoeba's credit


def _read_table(
    path: str, languages: tuple[str, str], encoding: str, skipped: Counter[str]
) -> Iterator[tuple[str, ...]]:
    name, lines = files.display_name(path), files.read_lines(path, encoding)
    opening = list(islice(lines, 50))
    header_line, delimiter, columns, width = _layout(opening, languages, path)
    expects_third = header_line > 0 or "".join(opening[:1]).strip().count("\t") > 1
    for number, cells in split_rows(chain(opening, lines), delimiter, path):
        where = f"{name}, line {number}"
        if not "".join(cells).strip():
            skipped["blank line"] += 1
            continue
        if number <= header_line:
            skipped["header" if number == header_line else "title above the header"] += 1
            continue
        if len(cells) <= max(columns):
            separator = "tab" if delimiter == "\t" else "separator"
            raise NmtkitError(f"{where}: no {separator} between source and target in {excerpt(cells[0])}")
        if "".join(cells[width:]).strip():
            raise NmtkitError(f"{where}: {len(cells)} columns, where at most {width} were expected")
        if len(cells) > 2 and columns == [0, 1] and cells[0].strip().isdigit() and cells[2].strip():
            _refuse_numbered_rows(opening, delimiter, where)
        if not expects_third and "".join(cells[2:]).strip():
            expects_third = True
            log.warning(f"{where}: a third column is taken for a credit, and left out")
        yield cells[columns[0]], cells[columns[1]]


def _refuse_numbered_rows(opening: list[str], delimiter: str, where: str) -> None:
    if all(line.split(delimiter)[0].strip().isdigit() for line in opening if line.strip()):
        raise NmtkitError(f"{where}: the first column holds numbers; remove it, or add a header line")
