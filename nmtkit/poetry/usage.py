"""How poets use each run of a few characters, and what subjects a character goes with.

examples/build_usage.py counts the table. It is keyed by characters, so it serves every model.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nmtkit.poetry.subjects import TABLES
from nmtkit.tasks.poetry.fingerprints import extend_hashes
from nmtkit.tensors.protocols import Floats, Ints
from nmtkit.verse.diction import code_points

TABLE = TABLES / "usage.npz"
LONGEST_RUN = 4
UNIT = 1 / 16
"""Of the stored logarithms."""


def run_keys(last: Ints, before: Ints) -> NDArray[np.uint32]:
    """For code points (rows, k), after before (rows, n) with the nearest first: the runs' keys, (n + 1, rows, k)."""
    hashes = [extend_hashes(np.zeros(last.shape, np.uint64), last)]
    for column in before.T:
        hashes.append(extend_hashes(hashes[-1], column[:, None]))
    return (np.array(hashes) >> np.uint64(36)).astype(np.uint32)


def keys_in(lines: Iterable[str]) -> tuple[NDArray[np.uint32], NDArray[np.bool_]]:
    """Of the runs that end at each character, (runs' lengths, characters), and whether it ends its line."""
    gap = LONGEST_RUN - 1
    points = code_points("".join("\0" * gap + line for line in lines) + "\0")
    at = np.flatnonzero(points)
    return run_keys(points[at, None], points[at[:, None] - 1 - np.arange(gap)])[..., 0], points[at + 1] == 0


def rows_of(keys: NDArray[np.uint32], listed: NDArray[np.uint32]) -> Ints:
    """In a sorted list, whose row 0 stands for whatever it lacks."""
    distinct, inverse = np.unique(keys, return_inverse=True)  # drafts share most of their runs
    found = np.searchsorted(listed, distinct).clip(max=len(listed) - 1)
    return np.where(listed[found] == distinct, found, 0)[inverse].reshape(keys.shape)


@dataclass(frozen=True)
class Usage:
    keys: NDArray[np.uint32]
    logs: NDArray[np.int8]
    """(keys, 3): uses in today's poems, uses in classical ones, and the odds of a draft's run against a real poem's."""
    topic_characters: Ints
    topics: Floats
    """(characters, width): those of one subject lie close, and those of none near zero."""

    def of(self, keys: NDArray[np.uint32]) -> Floats:
        """(3, *keys.shape)"""
        return np.moveaxis(self.logs[rows_of(keys, self.keys)], -1, 0) * np.float32(UNIT)

    def topics_of(self, points: Ints) -> Floats:
        found = np.searchsorted(self.topic_characters, points).clip(max=len(self.topics) - 1)
        return self.topics[found] * (self.topic_characters[found] == points)[:, None]


@cache
def usage() -> Usage:
    with np.load(TABLE) as table:
        keys, topics = table["steps"].cumsum(dtype=np.uint32), table["topics"] / np.float32(127)
        return Usage(keys, table["logs"].T.copy(), table["topic_characters"], topics)
