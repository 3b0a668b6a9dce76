"""The project's own poems whose requests are most like a new one. Their wording shows what belongs to its subject."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from nmtkit.poetry.subjects import TABLES
from nmtkit.poetry.usage import keys_in, rows_of
from nmtkit.tensors.protocols import Floats, Ints
from nmtkit.verse.diction import code_points, word_codes

TABLE = TABLES / "precedents.npz"

_NEAREST = 80


class Precedents:
    def __init__(self, request: str) -> None:
        terms, owners, poems = _table()
        shared = np.isin(terms, _terms(code_points(request)))
        _, which, counts = np.unique(terms[shared], return_inverse=True, return_counts=True)
        rarity = np.log(len(poems) / counts).clip(min=0)[which]
        likeness = np.bincount(owners[shared], rarity**2, len(poems)) / np.bincount(owners) ** 0.25
        nearest = np.argsort(-likeness, kind="stable")[:_NEAREST]
        weights = likeness[nearest] / max(likeness[nearest].sum(), 1e-9)
        keys = [keys_in(poems[index].split())[0] for index in nearest]  # each (runs' lengths, characters)
        self._keys, which = np.unique(
            np.concatenate([[0], *map(np.ravel, keys)]).astype(np.uint32), return_inverse=True
        )
        self._uses = np.bincount(which, np.r_[0, weights.repeat([own.size for own in keys])]).astype(np.float32)
        self.size = len(poems)

    def uses(self, keys: NDArray[np.uint32]) -> Floats:
        """Of each run, in a poem on such a request."""
        return self._uses[rows_of(keys, self._keys)]


def _terms(points: Ints) -> Ints:
    """Characters, and then pairs."""
    return np.r_[word_codes(points), word_codes(points[:-1], points[1:])]


@cache
def _table() -> tuple[Ints, Ints, list[str]]:
    """The terms of all requests, the poem that each belongs to, and the poems."""
    with np.load(TABLE) as table:
        requests, poems = (table[name].tobytes().decode("utf-16-le") for name in ("requests", "poems"))
    points = code_points(requests)
    owners = np.r_[0, (points == ord("\n")).cumsum()[:-1]]
    return _terms(points), np.r_[owners, owners[:-1]], poems.splitlines()
