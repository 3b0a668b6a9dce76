"""Sentence pairs, from one tab-separated file or from a file for each language."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from nmtkit import files
from nmtkit.data.tables import Layout, Table
from nmtkit.errors import NmtkitError, excerpt

log = logging.getLogger(__name__)

Languages = tuple[str, str]
_SOURCE_HEADINGS = {"source", "src", "source text", "source_text", "original"}
_TARGET_HEADINGS = {"target", "tgt", "trg", "target text", "target_text", "translation"}
_LANGUAGE_NAMES = {
    "en": ("english", "eng"), "fr": ("french", "fra", "français"), "de": ("german", "deu", "deutsch"),
    "es": ("spanish", "spa"), "it": ("italian", "ita"), "pt": ("portuguese", "por"), "ru": ("russian", "rus"),
    "zh": ("chinese", "cmn", "zho"), "ja": ("japanese", "jpn"), "ko": ("korean", "kor"), "ar": ("arabic", "ara"),
}  # fmt: skip


def read_pairs(path: str, languages: Languages, encoding: str, skipped: Counter[str]) -> Iterator[tuple[str, ...]]:
    """`path` is a file of pairs, or the prefix of `path.LANGUAGE[.gz]` files."""
    if path == "-" or (Path(path).exists() and not Path(path).is_dir()):
        return _read_table(path, languages, encoding, skipped)
    return files.read_aligned([_side(path, language) for language in languages], encoding)


def read_glossary(path: str, languages: Languages, encoding: str) -> dict[str, str]:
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


def _headed_columns(cells: list[str], languages: Languages) -> list[int] | None:
    """Where the source and the target are, if this row is a header."""
    names = [cell.lower() for cell in cells]
    columns = []
    for language, generic in zip(languages, (_SOURCE_HEADINGS, _TARGET_HEADINGS), strict=True):
        known = {language.lower(), *generic, *_LANGUAGE_NAMES.get(language.lower(), ())}
        columns += [index for index, name in enumerate(names) if name in known][:1]
    return columns if len(set(columns)) == 2 else None


def _layout(table: Table, languages: Languages) -> Layout:
    if header := table.find_header(lambda cells: _headed_columns(cells, languages)):
        number, delimiter, *_ = header
        # Below a pair, "English TAB French" is just another pair.
        if not any(delimiter in line.strip(f" {delimiter}") for line in table.opening[: number - 1]):
            return header
    if files.content_suffix(table.path) == ".csv":
        return Layout(0, table.commonest_delimiter(",;\t"), [0, 1], 2)
    return Layout(0, "\t", [0, 1], 3)  # a third column is Tatoeba's credit


def _read_table(path: str, languages: Languages, encoding: str, skipped: Counter[str]) -> Iterator[tuple[str, ...]]:
    table = Table(files.read_lines(path, encoding), path)
    layout = _layout(table, languages)
    expects_third = layout.header_line > 0 or "".join(table.opening[:1]).strip().count("\t") > 1
    is_numbered = all(line.split(layout.delimiter)[0].strip().isdigit() for line in table.opening if line.strip())
    for number, cells in table.rows(layout, skipped):
        if is_numbered and "".join(cells[2:]).strip():
            raise NmtkitError(f"{table.name}, line {number}: the first column holds numbers; add a header")
        if not expects_third and "".join(cells[2:]).strip():
            expects_third = True
            log.warning(f"{table.name}, line {number}: a third column is taken for a credit, and left out")
        yield cells[layout.columns[0]], cells[layout.columns[1]]
