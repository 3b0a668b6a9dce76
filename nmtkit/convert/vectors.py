"""Word vectors in the text formats of GloVe and word2vec, and questions about them."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmtkit import files, limits
from nmtkit.errors import NmtkitError, excerpt, unknown_name
from nmtkit.protocols import Floats

log = logging.getLogger(__name__)

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SEPARATOR = re.compile("[ \t]+")  # not all white space: words hold no-break spaces


@dataclass(frozen=True)
class WordVectors:
    words: list[str]
    matrix: Floats  # (words, width)

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _directions(self) -> Floats:
        return self.matrix / np.linalg.norm(self.matrix, axis=1, keepdims=True).clip(min=1e-12)

    def nearest(self, plus: Sequence[str], minus: Sequence[str] = (), count: int = 10) -> list[tuple[str, float]]:
        """The other words closest, by cosine, to the sum of `plus` less `minus`."""
        added, taken = [self._row(word) for word in plus], [self._row(word) for word in minus]
        query = self._directions[added].sum(axis=0) - self._directions[taken].sum(axis=0)
        cosines = self._directions @ (query / max(1e-12, float(np.linalg.norm(query))))
        best = np.argsort(-cosines, kind="stable")[: count + len(added) + len(taken)]
        return [(self.words[row], float(cosines[row])) for row in best if row not in (*added, *taken)][:count]

    def _row(self, word: str) -> int:
        for spelling in (word, word.lower(), f"▁{word}", f"▁{word.lower()}"):
            if spelling in self.index:
                return self.index[spelling]
        hint = unknown_name("word", word, self.words[:50_000])
        raise NmtkitError(str(hint) if "did you mean" in str(hint) else f"no vector for {excerpt(word)}")


def read_vectors(
    path: files.PathLike, encoding: str = "utf-8", keep: Collection[str] | None = None, first: int = 0
) -> WordVectors:
    """All words, or only those in `keep` and the `first` few of the file."""
    rows: dict[str, Floats] = {}
    width, announced, total, repeated = 0, None, 0, 0
    for number, line in enumerate(files.read_lines(path, encoding), 1):
        where = f"{files.display_name(path)}, line {number}"
        line = line.strip(" \t")
        if not line:
            continue
        cells = _SEPARATOR.split(line) if "\t" in line or "  " in line else line.split(" ")
        if not width:
            if len(cells) == 2 and "".join(cells).isdecimal():  # word2vec's header
                announced, width = map(int, cells)
                continue
            width = next((n for n, cell in enumerate(cells[:0:-1]) if not _NUMBER.fullmatch(cell)), len(cells) - 1)
        # A few of GloVe's words hold spaces, so the numbers are counted from the end.
        spare = len(cells) - width
        if not 0 < width <= limits.WIDTH or spare < 1 or (spare > 1 and _NUMBER.fullmatch(cells[spare - 1])):
            raise NmtkitError(f"{where}: expected a word and {width or 'its'} numbers, not {excerpt(line)}")
        word, total = " ".join(cells[:spare]), total + 1
        if word in rows:
            repeated += 1
        elif keep is None or word in keep or total <= first:
            rows[word] = _numbers(cells[spare:], where)
    if announced not in (None, total):
        raise NmtkitError(f"{files.display_name(path)}: its header announces {announced:,} words, but it has {total:,}")
    if not rows:
        raise NmtkitError(f"{files.display_name(path)}: no vectors" + (" for any word of the corpus" if total else ""))
    if repeated:
        log.warning(f"{files.display_name(path)}: {repeated:,} words came again; their first vectors are used")
    return WordVectors(list(rows), np.stack(list(rows.values())))


def _numbers(cells: list[str], where: str) -> Floats:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(cells, dtype=np.float32)
    except ValueError as error:
        raise NmtkitError(f"{where}: {error}") from error
    if not np.isfinite(vector).all():
        raise NmtkitError(f"{where}: a value is not a finite number")
    return vector
