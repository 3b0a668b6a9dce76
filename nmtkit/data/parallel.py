"""Sentence pairs, from one file in any format that we read, or from a file for each language."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from nmtkit import files
from nmtkit.data.pairs import records, table
from nmtkit.data.pairs.base import Languages, Pair, PairFile, Pairs
from nmtkit.data.records import json_records
from nmtkit.data.tables import Table
from nmtkit.errors import NmtkitError, excerpt
from nmtkit.inputs import limits
from nmtkit.text.languages import Evidence, language_name

log = logging.getLogger(__name__)

_XML_SUFFIXES = (".tmx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".xml")
_SAMPLE = 200


def read_pairs(path: str, languages: Languages, encoding: str, skipped: Counter[str]) -> Iterator[Pair]:
    return open_pairs(PairFile(path, languages, encoding, skipped)).pairs


def open_pairs(file: PairFile) -> Pairs:
    """`file.path` is a file of pairs, or the prefix of `path.LANGUAGE[.gz]` files."""
    path, suffix = file.path, files.content_suffix(file.path)
    if path != "-" and (not Path(path).exists() or Path(path).is_dir()):
        return Pairs(files.read_aligned([_side(path, language) for language in file.languages], file.encoding), True)
    if suffix in _XML_SUFFIXES or _starts_as_xml(path):
        from nmtkit.data.pairs import xml

        return xml.read(file)
    opened = Table(
        files.read_lines(path, file.encoding, limits.DOCUMENT_BYTES if suffix == ".json" else limits.LINE_CHARACTERS),
        path,
    )
    if suffix in (".po", ".pot") or any(line.startswith('msgstr "') for line in opened.opening):
        from nmtkit.data.pairs import gettext

        return gettext.read(file, opened.lines)
    if (found := json_records(opened)) is not None:
        return records.read(file, ((where, record) for _, where, record in found))
    return table.read(file, opened)


def in_order(file: PairFile, swap: bool) -> Iterator[Pair]:
    """Source first. Columns that plainly hold each other's language are refused."""
    pairs, is_labelled = open_pairs(file)
    if is_labelled:
        return pairs
    pairs = (pair[::-1] for pair in pairs) if swap else pairs
    sample = list(islice(pairs, _SAMPLE))
    first, second = (Evidence(" ".join(pair[side] for pair in sample)) for side in (0, 1))
    source, target = file.languages
    as_read, reversed_ = (first.shortfall(a) + second.shortfall(b) for a, b in (file.languages, file.languages[::-1]))
    if as_read > reversed_ + 3 and as_read > 2 * reversed_:
        remedy = "leave out --swap" if swap else "add --swap, or exchange -s and -t"
        raise NmtkitError(f"{file.name}: the source column is in {target}, and the target column in {source}; {remedy}")
    for evidence, language in ((first, source), (second, target)):
        if evidence.shortfall(language) > 6:
            log.warning(f"{file.name}: the column read as {language} looks like {language_name(evidence.best)}")
    return chain(sample, pairs)


def read_glossary(path: str, languages: Languages, encoding: str) -> dict[str, str]:
    glossary: dict[str, str] = {}
    with files.open_binary(path):  # a missing file is not the prefix of two others
        pass
    for cells in read_pairs(path, languages, encoding, Counter()):
        term, translation = map(str.strip, cells)
        if not term or not translation or glossary.setdefault(term, translation) != translation:
            raise NmtkitError(f"{path}: {excerpt(term or translation)} needs exactly one counterpart")
    return glossary


def _side(prefix: str, language: str) -> str:
    for path in (f"{prefix}.{language}", f"{prefix}.{language}.gz"):
        if Path(path).exists():
            return path
    raise NmtkitError(f"found neither a file {prefix} nor {prefix}.{language}[.gz]")


def _starts_as_xml(path: str) -> bool:
    if not Path(path).is_file() or files.content_suffix(path) == ".tsv":  # a pipe can be read only once
        return False
    with files.open_binary(path) as stream:
        try:
            return bool(re.match(rb"(\xef\xbb\xbf)?\s*<(\?xml|tmx|xliff)", stream.read(64)))
        except files.DAMAGED_GZIP:  # the reader says so
            return False
