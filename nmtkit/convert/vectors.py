"""Word vectors in the formats of GloVe and word2vec, and questions about them."""

import logging
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, takewhile

import numpy as np

from nmtkit import files
from nmtkit.errors import NmtkitError, excerpt, unknown_name
from nmtkit.inputs import limits
from nmtkit.tensors.protocols import Floats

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

    def flattened(self, words: Sequence[str]) -> tuple[list[str], Floats]:
        """The distinct words, and their directions' first two principal components: (words, 2)."""
        rows = list(dict.fromkeys(map(self._row, words)))
        left, strengths, _ = np.linalg.svd(self._directions[rows] - self._directions[rows].mean(axis=0), False)
        return [self.words[row] for row in rows], np.pad(left * strengths, ((0, 0), (0, 1)))[:, :2]

    def _row(self, word: str) -> int:
        for spelling in (word, word.lower(), f"▁{word}", f"▁{word.lower()}"):
            if spelling in self.index:
                return self.index[spelling]
        hint = unknown_name("word", word, self.words[:50_000])
        raise NmtkitError(str(hint) if "did you mean" in str(hint) else f"no vector for {excerpt(word)}")


Entry = tuple[str, Callable[[], Floats]]
"""A word, and a way to its vector: most of a large file's are never wanted."""


def read_vectors(
    path: files.PathLike, encoding: str = "utf-8", keep: Collection[str] | None = None, first: int = 0
) -> WordVectors:
    """All words, or only those in `keep` and the `first` few of the file."""
    rows: dict[str, Floats] = {}
    total, repeated = 0, 0
    for total, (word, vector) in enumerate(_binary(path, encoding) if _is_binary(path) else _text(path, encoding), 1):
        if word in rows:
            repeated += 1
        elif keep is None or word in keep or total <= first:
            rows[word] = vector()
    if not rows:
        raise NmtkitError(f"{files.display_name(path)}: no vectors" + (" for any word of the corpus" if total else ""))
    if repeated:
        log.warning(f"{files.display_name(path)}: {repeated:,} words came again; their first vectors are used")
    return WordVectors(list(rows), np.stack(list(rows.values())))


def _text(path: files.PathLike, encoding: str) -> Iterator[Entry]:
    width, announced, total = 0, None, 0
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
        total += 1
        yield " ".join(cells[:spare]), partial(_numbers, cells[spare:], where)
    if announced not in (None, total):
        raise NmtkitError(f"{files.display_name(path)}: its header announces {announced:,} words, but it has {total:,}")


def _is_binary(path: files.PathLike) -> bool:
    """After word2vec's header and a word, text has only numbers."""
    if not os.path.isfile(path):
        return False
    with files.open_binary(path) as file, suppress(*files.DAMAGED_GZIP):
        found = re.match(rb"\d+ (\d+)\n[^ \t\n]+ (.*)", file.read(2000), re.DOTALL)
        return bool(found and not re.match(rb"[-+\d.eE \t]{%d,}\r?(\n|\Z)" % min(int(found[1]), 500), found[2]))
    return False


def _binary(path: files.PathLike, encoding: str) -> Iterator[Entry]:
    with files.open_binary(path) as file:
        count, width = map(int, file.readline().split())
        if not 0 < width <= limits.WIDTH:
            raise NmtkitError(f"{path}: its header announces vectors of {width:,} numbers")
        for number in range(1, count + 1):
            try:
                spelling = b"".join(islice(takewhile(b" ".__ne__, iter(partial(file.read, 1), b"")), 10_000))
                content = file.read(4 * width)
            except files.DAMAGED_GZIP:
                content = b""
            if len(content) < 4 * width:
                raise NmtkitError(f"{path}: its header announces {count:,} words, but it ends in word {number:,}")
            # word2vec cuts long words in the middle of a character.
            word = spelling.lstrip(b"\n").decode(files.codec_name(encoding), "replace")
            yield word, partial(_numbers, np.frombuffer(content, "<f4"), f"{path}, word {number}")


def _numbers(cells: list[str] | Floats, where: str) -> Floats:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(cells, dtype=np.float32)
    except ValueError as error:
        raise NmtkitError(f"{where}: {error}") from error
    if not np.isfinite(vector).all():
        raise NmtkitError(f"{where}: a value is not a finite number")
    return vector
