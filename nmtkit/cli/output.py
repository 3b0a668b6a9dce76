"""Printing results: lines, JSON and tables."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from nmtkit.errors import NmtkitError


def emit(lines: Iterable[str], path: str | None = None, end: str = "\n") -> None:
    """Print each line as it comes. A reader that leaves, as `head` does, ends the command quietly."""
    if path not in (None, "-"):
        from nmtkit import files

        files.write_lines(path, lines, end)
        return
    if sys.stdout is None:
        raise NmtkitError("cannot write stdout: it is closed")
    for line in lines:
        try:
            sys.stdout.write(line + end)
            sys.stdout.flush()
        except BrokenPipeError:
            os._exit(0)
        except OSError as error:
            _silence(sys.stdout)
            raise NmtkitError(f"cannot write stdout: {error.strerror}") from error


def notice(message: str) -> None:
    """To stderr, without tearing a progress bar. Work goes on if nobody is reading."""
    try:
        if "tqdm" in sys.modules:
            sys.modules["tqdm"].tqdm.write(message, sys.stderr)
        else:
            print(message, file=sys.stderr)
    except OSError:
        _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    """What is left in its buffer would fail again when Python exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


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
