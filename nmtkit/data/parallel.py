"""Sentence pairs, from one tab-separated file or from a file for each language."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from nmtkit import files
from nmtkit.data.tables import split_rows
from nmtkit.errors import NmtkitError, excerpt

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
            raise NmtkitError(
                f"{path}: {excerpt(term or translation)} needs exactly one counterpart"
            )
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


def _read_table(
    path: str, languages: tuple[str, str], encoding: str, skipped: Counter[str]
) -> Iterator[tuple[str, ...]]:
    name, lines = files.display_name(path), files.read_lines(path, encoding)
    opening = list(islice(lines, 50))
    is_csv = files.content_suffix(path) == ".csv"
    delimiter = (
        max(",;\t", key=lambda mark: sum(mark in line for line in opening)) if is_csv else "\t"
    )
    columns, width = None, 2 if is_csv else 3  # a third tab-separated column is Tatoeba's credit
    for number, cells in split_rows(chain(opening, lines), delimiter, path):
        where = f"{name}, line {number}"
        if not "".join(cells).strip():
            skipped["blank line"] += 1
            continue
        if columns is None and (columns := _headed_columns(cells, languages)):
            skipped["header"] += 1
            width = len(cells)
            continue
        columns = columns or [0, 1]
        if len(cells) <= max(columns):
            separator = "separator" if is_csv else "tab"
            raise NmtkitError(
                f"{where}: no {separator} between source and target in {excerpt(cells[0])}"
            )
        if "".join(cells[width:]).strip():
            raise NmtkitError(f"{where}: {len(cells)} columns, where at most {width} were expected")
        if len(cells) > 2 and columns == [0, 1] and cells[0].strip().isdigit() and cells[2].strip():
            _refuse_numbered_rows(opening, delimiter, where)
        yield cells[columns[0]], cells[columns[1]]


def _refuse_numbered_rows(opening: list[str], delimiter: str, where: str) -> None:
    if all(line.split(delimiter)[0].strip().isdigit() for line in opening if line.strip()):
        raise NmtkitError(
            f"{where}: the first column holds numbers; remove it, or add a header line"
        )
