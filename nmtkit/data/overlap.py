"""Repeats within a labelled data set, and overlap with the one that a model was trained on."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nmtkit import files

FILE = "training_examples.npy"
_NOT_WORD = re.compile(r"[\W_]+")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


def loose(text: str) -> str:
    """`text` without case, spaces or punctuation, so that near-copies compare equal."""
    if text.isascii():  # several times faster, which shows on millions of lines
        return text.encode().lower().translate(None, _ASCII_MARKS).decode() or text
    return _NOT_WORD.sub("", text.casefold()) or text


def _fingerprint(texts: Iterable[str]) -> int:
    return int.from_bytes(hashlib.blake2b("\t".join(map(loose, texts)).encode(), digest_size=8).digest())


def repeats(examples: Iterable[Sequence[str]]) -> tuple[int, int]:
    """Of examples that end in a label: how many repeat an earlier one, and how many contradict one."""
    pairs = np.fromiter(((_fingerprint(e[:-1]), _fingerprint(e[-1:])) for e in examples), (np.uint64, 2))
    distinct = np.unique(pairs, axis=0)
    return len(pairs) - len(distinct), len(distinct) - len(np.unique(distinct[:, 0]))


@dataclass(frozen=True)
class SeenExamples:
    fingerprints: NDArray[np.uint64]

    @classmethod
    def of(cls, examples: Iterable[Sequence[str]]) -> "SeenExamples":
        return cls(np.fromiter(map(_fingerprint, examples), np.uint64))

    def count_in(self, examples: Iterable[Sequence[str]]) -> int:
        return int(np.isin(self.of(examples).fingerprints, self.fingerprints).sum())

    def save(self, folder: Path) -> None:
        files.write_array(folder / FILE, np.unique(self.fingerprints))

    @classmethod
    def load(cls, folder: Path) -> "SeenExamples | None":
        return cls(files.read_array(folder / FILE, "uint64")) if (folder / FILE).exists() else None
