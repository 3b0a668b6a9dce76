"""Printing results: lines, JSON and tables."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any


def emit(lines: Iterable[str]) -> None:
    """Print each line as it comes. A reader that leaves, as `head` does, ends the command quietly."""
    try:
        for line in lines:
            sys.stdout.write(line + "\n")
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(0)


def to_json(value: Any) -> str:
    """On one line for any reader, even one that also breaks at Unicode's line separators."""
    breaks = {ord(mark): f"\\u{ord(mark):04x}" for mark in "\x85\u2028\u2029"}
    return json.dumps(value, ensure_ascii=False).translate(breaks)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Aligned columns as plain text. Cells are never read as markup, and never cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, justify="right" if index else "left") for index, name in enumerate(header))
    grid = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        grid.add_row(*row)
    console = Console(markup=False, emoji=False, color_system=None, width=100_000)
    with console.capture() as captured:
        console.print(grid)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
