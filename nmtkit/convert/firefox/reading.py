"""Reading a binary file whose own account of its sizes cannot be trusted."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits

_CHUNK = 1 << 20


class Damaged(Exception):
    """Says what is wrong. `opened` adds the file's name."""


class Reader:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def take(self, size: int) -> bytearray:
        content = self.up_to(size)
        if len(content) < size:
            raise Damaged("it is truncated")
        return content

    def up_to(self, size: int) -> bytearray:
        """Memory grows only with what is really there."""
        content = bytearray()
        while len(content) < size and (chunk := self._file.read(min(_CHUNK, size - len(content)))):
            content += chunk
        return content

    def numbers(self, count: int) -> list[int]:
        """Unsigned, of 64 bits."""
        return [int.from_bytes(self.take(8), "little") for _ in range(count)]


def require_size(size: int, most: int = limits.FIREFOX_BYTES) -> None:
    if size > most:
        raise Damaged(f"it is larger than the limit of {most >> 20} MB")


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Reader]:
    """Gzipped or not. The block must read all of it."""
    try:
        with files.open_binary(path) as file:
            yield Reader(file)
            if file.read(1):  # at its end, gzip also checks its sum
                raise Damaged("it goes on past its end")
    except (Damaged, *files.DAMAGED_GZIP) as error:
        raise NmtkitError(f"{path}: not a usable Firefox {kind}: {error}") from error
