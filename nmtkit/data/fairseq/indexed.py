"""One side of a split: the `.bin` and `.idx` files of `--dataset-impl mmap`, or of the older `lazy` and `cached`."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from nmtkit import files
from nmtkit.data.shards import Ragged
from nmtkit.errors import NmtkitError
from nmtkit.tensors.protocols import Ints
from nmtkit.text.dictionary_vocabulary import SPECIALS

_MMAP, _TORCHNET = b"MMIDIDX\0\0", b"TNTIDX\0\0"
_TYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 8: "<u2", 9: "<u4", 10: "<u8"}


@dataclass(frozen=True)
class IndexedDataset:
    path: Path
    """Of the `.bin` file."""
    dtype: np.dtype[Any]
    lengths: Ints
    first_id: int
    """The older format counts from 1, as Lua did."""

    @classmethod
    def open(cls, path: Path) -> "IndexedDataset":
        index = path.with_suffix(".idx")
        with files.open_binary(index) as file:
            try:
                dataset = cls(path, *_read_index(file, index.stat().st_size))
            except (struct.error, KeyError, ValueError) as error:
                raise NmtkitError(f"{index}: damaged, or not written with --dataset-impl mmap ({error})") from error
        size = int(dataset.lengths.sum()) * dataset.dtype.itemsize
        if dataset.lengths.min(initial=1) < 1 or size != path.stat().st_size:
            raise NmtkitError(f"{path} is cut short, or is not the file that {index.name} describes")
        return dataset

    def chunks(self, rows: int, vocabulary: int) -> Iterator[Ragged]:
        """Its sentences, each with its EOS, `rows` at a time."""
        with files.open_binary(self.path) as file:
            for first in range(0, len(self.lengths), rows):
                offsets = np.r_[0, self.lengths[first : first + rows].cumsum(dtype=np.int64)]
                stored = np.frombuffer(file.read(offsets[-1] * self.dtype.itemsize), self.dtype)
                tokens = stored.astype(np.int64) - self.first_id
                if tokens.min() < 0 or tokens.max() >= vocabulary or (tokens == SPECIALS.pad).any():
                    raise NmtkitError(f"{self.path} has ids that its dictionary, of {vocabulary:,} tokens, lacks")
                if (tokens[offsets[1:] - 1] != SPECIALS.eos).any():
                    raise NmtkitError(f"{self.path} has sentences that do not end in </s>")
                yield Ragged(tokens, offsets)


def _read_index(file: IO[bytes], size: int) -> tuple[np.dtype[Any], Ints, int]:
    def integers(count: int, dtype: str) -> Ints:
        if count > size:
            raise ValueError("it is cut short")
        return np.frombuffer(file.read(count * np.dtype(dtype).itemsize), dtype, count)

    magic = file.read(len(_TORCHNET))
    if magic == _TORCHNET:
        _, code, _, count, _ = struct.unpack("<5Q", file.read(40))
        starts = integers(2 * (count + 1), "<i8")[count + 1 :]  # after where each sentence's shape is
        return np.dtype(_TYPES[code]), np.diff(starts), 1
    if magic + file.read(1) != _MMAP:
        raise ValueError("it starts with other bytes")
    _, code, count = struct.unpack("<QBQ", file.read(17))
    return np.dtype(_TYPES[code]), integers(count, "<i4"), 0
