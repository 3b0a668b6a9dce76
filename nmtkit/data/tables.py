"""Rows of delimited text, as editors and spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from nmtkit import files, limits
from nmtkit.errors import NmtkitError

Row = tuple[int, list[str]]
"""A line number and the cells on that line."""

_OPENING_LINES = 200
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


class Layout(NamedTuple):
    header_line: int
    """0 for a table without a header."""
    delimiter: str
    columns: list[int]
    """Those that are wanted."""
    width: int


def split_rows(lines: Iterable[str], delimiter: str, path: files.PathLike) -> Iterator[Row]:
    if delimiter != "\t":
        return _csv_rows(lines, delimiter, path)
    lines = iter(lines)
    opening = list(islice(lines, _OPENING_LINES))
    filled = [cell for line in opening for cell in line.split("\t") if cell.strip()]
    all_quoted = len(filled) > 2 and all(map(_QUOTED_CELL.fullmatch, filled))
    numbered = enumerate(chain(opening, lines), 1)
    return ((number, _tab_cells(line, all_quoted)) for number, line in numbered)


def _tab_cells(line: str, all_quoted: bool) -> list[str]:
    """Corpora have stray quotation marks, at which a CSV parser would join their lines."""
    cells = line.split("\t")
    if '"' not in line:
        return cells
    return [_unquote(cell) if all_quoted or '""' in cell else cell for cell in cells]


def _unquote(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _csv_rows(lines: Iterable[str], delimiter: str, path: files.PathLike) -> Iterator[Row]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise NmtkitError(f"{files.display_name(path)}, line {number}: broken quoting ({error})") from error
