"""Rows of delimited text, as editors and spreadsheets save them."""

import csv
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from nmtkit import files
from nmtkit.errors import NmtkitError, excerpt
from nmtkit.inputs import limits

Row = tuple[int, list[str]]
"""A line number and the cells on that line."""

_OPENING_LINES = 200
_TITLE_LINES = 20
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
_TAB_CELL = re.compile(r'("(?:[^"]|"")*+"|[^\t]*)\t')


class Layout(NamedTuple):
    header_line: int
    """0 for a table without a header."""
    delimiter: str
    columns: list[int]
    """Those that are wanted."""
    width: int


class Table:
    """The opening lines of a table, to tell its layout from, and then its rows."""

    def __init__(self, lines: Iterator[str], path: files.PathLike) -> None:
        self.path, self.name = path, files.display_name(path)
        self.opening = list(islice(lines, _OPENING_LINES))
        self.lines = chain(self.opening, lines)

    def find_header(self, columns_of: Callable[[list[str]], list[int] | None]) -> Layout | None:
        """`columns_of` says where the wanted columns are, if a row's cells are their headings."""
        for number, line in enumerate(self.opening[:_TITLE_LINES], 1):
            for delimiter in "\t" if "\t" in line.strip() else ",;|":
                names = [name.strip().strip('"') for name in line.rstrip(f" \t{delimiter}").split(delimiter)]
                if columns := columns_of(names):
                    return Layout(number, delimiter, columns, len(names))
        return None

    def commonest_delimiter(self, choices: str) -> str:
        return max(choices, key=lambda mark: sum(mark in line for line in self.opening))

    def sample(self, delimiter: str, header_line: int) -> list[list[str]]:
        """The opening rows below a header, as far as they can be read."""
        rows = []
        with suppress(NmtkitError):  # the opening may end inside a quoted cell; `rows` reports real faults
            for _, cells in split_rows(self.opening[header_line:], delimiter, self.path):
                while cells and not cells[-1].strip():
                    cells.pop()
                if cells:
                    rows.append(cells)
        return rows

    def rows(self, layout: Layout, skipped: Counter[str]) -> Iterator[Row]:
        """Every cell of the rows below the header. Other lines are counted in `skipped`."""
        for number, line in enumerate(islice(self.lines, layout.header_line), 1):
            above = "title above the header" if line.strip(f" {layout.delimiter}") else "blank line"
            skipped["header" if number == layout.header_line else above] += 1
        for number, cells in split_rows(self.lines, layout.delimiter, self.path, layout.header_line + 1):
            if not "".join(cells).strip():
                skipped["blank line"] += 1
            elif len(cells) == 1 and max(layout.columns):
                separator = "tab" if layout.delimiter == "\t" else "separator"
                advice = "; if a cell has several lines, save the table as CSV" if cells[0].count('"') % 2 else ""
                raise NmtkitError(
                    f"{self.name}, line {number}: no {separator} between columns in {excerpt(cells[0])}{advice}"
                )
            elif len(cells) <= max(layout.columns) or "".join(cells[layout.width :]).strip():
                raise NmtkitError(
                    f"{self.name}, line {number}: {len(cells)} columns, where the table has {layout.width}"
                )
            else:
                yield number, cells


def split_rows(lines: Iterable[str], delimiter: str, path: files.PathLike, first: int = 1) -> Iterator[Row]:
    if delimiter != "\t":
        return _csv_rows(lines, delimiter, path, first)
    lines = iter(lines)
    opening = list(islice(lines, _OPENING_LINES))
    filled = [cell for line in opening for cell in line.split("\t") if cell.strip()]
    all_quoted = len(filled) > 2 and all(map(_QUOTED_CELL.fullmatch, filled))
    width = min(statistics.multimode([line.count("\t") + 1 for line in opening if "\t" in line] or [1]))
    return ((number, _tab_cells(line, all_quoted, width)) for number, line in enumerate(chain(opening, lines), first))


def _tab_cells(line: str, all_quoted: bool, usual_width: int) -> list[str]:
    """Corpora have stray quotation marks, at which a CSV parser would join their lines."""
    cells = line.split("\t")
    if '"' not in line:
        return cells
    if len(cells) > usual_width and len(whole := _TAB_CELL.findall(line + "\t")) == usual_width:
        return list(map(_unquote, whole))  # a spreadsheet quotes a cell that holds a tab
    return [_unquote(cell) if all_quoted or '""' in cell else cell for cell in cells]


def _unquote(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _csv_rows(lines: Iterable[str], delimiter: str, path: files.PathLike, first: int) -> Iterator[Row]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + first
    except csv.Error as error:
        raise NmtkitError(f"{files.display_name(path)}, line {number}: broken quoting ({error})") from error
