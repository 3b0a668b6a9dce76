"""Columns of a CSV or TSV file, translated in place."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from nmtkit.data.tables import Layout, Table
from nmtkit.documents.base import Document, Unit
from nmtkit.errors import UsageError
from nmtkit.text.passage import Passage

_FORMULA = ("=", "+", "-", "@")


def units(document: Document) -> Iterator[Unit]:
    if not document.text.strip():
        return
    table = Table(iter(document.lines), document.name)
    layout = _layout(table, [column.strip().lower() for column in document.request.columns])
    # Tab-separated text has stray quotation marks, so there only the reader's own cells tell which are quoted.
    cell = re.compile(r"[^\t\n]*" if layout.delimiter == "\t" else rf' *"(?:[^"]|"")*"|[^{layout.delimiter}\n]*')
    for number, cells in table.rows(layout, Counter()):
        start = document.line_starts[number - 1]
        for index, text in enumerate(cells[: max(layout.columns) + 1]):
            source = found[0] if (found := cell.match(document.text, start)) else ""
            if index in layout.columns and not text.startswith("="):
                write = partial(_written, layout.delimiter, text, source.lstrip(" ") != text.lstrip(" "))
                yield Unit.of(start, start + len(source), Passage.plain(text), write)
            start += len(source) + 1


def _layout(table: Table, wanted: list[str]) -> Layout:
    def columns_of(names: list[str]) -> list[int] | None:
        folded = [name.lower() for name in names]
        return [folded.index(name) for name in wanted] if set(wanted) <= set(folded) else None

    delimiter = table.commonest_delimiter(",\t;")
    rows = table.sample(delimiter, 0)
    width = max(map(len, rows), default=1)
    if wanted and all(name.isdecimal() and 0 < int(name) <= width for name in wanted):
        return Layout(0, delimiter, [int(name) - 1 for name in wanted], width)
    if not wanted and width == 1:
        return Layout(0, delimiter, [0], 1)
    if layout := table.find_header(columns_of):
        return layout
    names = ", ".join(name[:30] for name in next((row for row in rows if len(row) == width), [])[:20])
    problem = f"has no column {' and '.join(wanted)}" if wanted else "has several columns"
    raise UsageError(f"{table.name} {problem}; give --column with a number, or one of: {names}")


def _written(delimiter: str, source: str, was_quoted: bool, passage: Passage) -> str:
    text = passage.render()
    if text.lstrip().startswith(_FORMULA) and text.lstrip()[0] != source.lstrip()[:1]:  # a spreadsheet would run it
        text = "'" + text
    needs_quotes = was_quoted or (delimiter != "\t" and re.search(f'["\n{delimiter}]', text))
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
