"""Tables, which are drawn anew as grids, since their columns' widths are their syntax."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from docutils import DataError
from docutils.parsers.rst import tableparser
from docutils.statemachine import StringList
from docutils.utils import column_width

from nmtkit.documents.base import Prose


class _Cell(NamedTuple):
    row: int
    column: int
    end_row: int
    end_column: int
    text: str


def table(source: str, prose_of: Callable[[str], Prose]) -> Prose | None:
    """None for one that is malformed."""
    margin = source[: len(source) - len(source.lstrip(" "))]
    block: Any = StringList([line.rstrip() for line in textwrap.dedent(source.expandtabs()).split("\n")])
    block.pad_double_width(tableparser.TableParser.double_width_pad_char)
    parser = tableparser.GridTableParser() if block[0][0] == "+" else tableparser.SimpleTableParser()
    try:
        _, head, body = parser.parse(block)
    except (DataError, IndexError, AssertionError):
        return None
    cells = []
    for row, entries in enumerate([*head, *body]):
        column = 0
        for entry in entries:  # a grid has None where another cell reaches, and a simple table has nothing
            if entry:
                text = "\n".join(entry[3]).strip("\n")
                cells.append(_Cell(row, column, row + entry[0] + 1, column + entry[1] + 1, text))
            column += entry[1] + 1 if entry and block[0][0] == "=" else 1

    def drawn(texts: list[str]) -> str:
        if texts == [cell.text for cell in cells]:
            return source
        written = [cell._replace(text=text) for cell, text in zip(cells, texts, strict=True)]
        return textwrap.indent(_grid(written, len(head)), margin)

    return Prose.joined([prose_of(cell.text) for cell in cells], drawn)


def _grid(cells: Sequence[_Cell], head_rows: int) -> str:
    lines = [cell.text.split("\n") for cell in cells]
    xs = _edges(
        [(c.column, c.end_column, max(map(column_width, own)) + 3) for c, own in zip(cells, lines, strict=True)]
    )
    ys = _edges([(c.row, c.end_row, len(own) + 1) for c, own in zip(cells, lines, strict=True)])
    canvas = [[" "] * (xs[-1] + 1) for _ in range(ys[-1] + 1)]
    for cell, own in zip(cells, lines, strict=True):
        left, right, top, bottom = xs[cell.column], xs[cell.end_column], ys[cell.row], ys[cell.end_row]
        for y in (top, bottom):
            canvas[y][left:right] = ("=" if head_rows and y == ys[head_rows] else "-") * (right - left)
        for y in range(top + 1, bottom):
            canvas[y][left] = canvas[y][right] = "|"
        for y, line in enumerate(own, top + 1):
            if width := column_width(line):
                canvas[y][left + 2 : left + 2 + width] = [line, *[""] * (width - 1)]
    for cell in cells:
        for y in (ys[cell.row], ys[cell.end_row]):
            canvas[y][xs[cell.column]] = canvas[y][xs[cell.end_column]] = "+"
    return "\n".join(map("".join, canvas))


def _edges(spans: Sequence[tuple[int, int, int]]) -> list[int]:
    """Where the borders go, given each cell's first and last border and the room that it needs."""
    edges = list(range(0, 2 * max(last for _, last, _ in spans) + 1, 2))
    for first, last, room in sorted(spans, key=lambda span: span[1]):
        edges[last] = max(edges[last], edges[last - 1] + 2, edges[first] + room)
    return edges
