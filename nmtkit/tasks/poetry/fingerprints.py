"""A Bloom filter of a corpus's lines, by which generation avoids quoting it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nmtkit import files

FILE = "corpus_lines.npy"
_BITS_PER_LINE = 6  # with four probes, 6% of new lines are taken for old; no old one is missed
_PROBES = 4
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Hashes = NDArray[np.uint64]


def extend_hashes(hashes: Hashes, code_points: NDArray[np.integer]) -> Hashes:
    """The hashes of texts one character longer. The empty text's is 0."""
    mixed = (hashes + code_points.astype(np.uint64)) * _MULTIPLIER
    return mixed ^ (mixed >> np.uint64(29))


def hash_rows(code_points: NDArray[np.integer]) -> Hashes:
    """(texts, length) to (texts,)."""
    hashes = np.zeros(len(code_points), np.uint64)
    for column in code_points.T:
        hashes = extend_hashes(hashes, column)
    return hashes


def _hash_lines(lines: Iterator[str]) -> Iterator[Hashes]:
    while chunk := list(islice(lines, 100_000)):
        for length in set(map(len, chunk)):
            text = "".join(line for line in chunk if len(line) == length)
            yield hash_rows(np.frombuffer(text.encode("utf-32-le"), "<u4").reshape(-1, length))


@dataclass(frozen=True)
class LineFingerprints:
    bits: NDArray[np.uint8]

    @classmethod
    def of(cls, lines: Iterable[str], inherited: "LineFingerprints | None" = None) -> "LineFingerprints":
        """Sized for the distinct lines. It also holds whatever `inherited` does."""
        hashes = np.unique(np.concatenate([np.zeros(0, np.uint64), *_hash_lines(iter(lines))]))
        size = max(1 << 14, len(hashes) * _BITS_PER_LINE // 8)
        # A line's place is a share of the length, so repeating each byte keeps the old ones.
        built = cls(inherited.bits.repeat(-(-size // len(inherited.bits))) if inherited else np.zeros(size, np.uint8))
        for probe in range(_PROBES):
            np.bitwise_or.at(built.bits, *built._place(hashes, probe))
        return built

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        flat, found = hashes.ravel(), np.arange(hashes.size)
        for probe in range(_PROBES):
            byte, bit = self._place(flat[found], probe)
            found = found[self.bits[byte] & bit > 0]
        held = np.zeros(hashes.size, bool)
        held[found] = True
        return held.reshape(hashes.shape)

    def _place(self, hashes: Hashes, probe: int) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        mixed = extend_hashes(hashes, np.array([probe]))
        byte = (mixed >> np.uint64(32)) * np.uint64(len(self.bits)) >> np.uint64(32)
        return byte.astype(np.int64), (1 << (mixed & 7)).astype(np.uint8)

    def save(self, folder: Path) -> None:
        files.write_array(folder / FILE, self.bits)

    @classmethod
    def load(cls, folder: Path) -> "LineFingerprints":
        return cls(files.read_array(folder / FILE, "uint8"))
