"""The byte-pair codes of subword-nmt and fastBPE (Sennrich et al. 2016)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from nmtkit import files
from nmtkit.errors import NmtkitError, excerpt

CONTINUES = "@@"
"""Ends each piece of a word but the last."""
_END = "</w>"


@dataclass(frozen=True)
class Codes:
    merges: Sequence[tuple[str, str]]
    ends_apart: bool
    """Whether a word's end starts as a symbol of its own, as in subword-nmt 0.1, and not joined to its last letter."""

    @classmethod
    def read(cls, path: files.PathLike) -> "Codes":
        rows = [(number, line.strip(" \t").split(" ")) for number, line in files.read_entries(path)]
        version = rows.pop(0)[1][-1] if rows and rows[0][1][0] == "#version:" else None
        if not rows:
            raise NmtkitError(f"{path} holds no BPE codes")
        for number, row in rows:
            if len(row) != 2 and not (len(row) == 3 and row[2].isdigit()):
                raise NmtkitError(f"{path}, line {number}: {excerpt(' '.join(row))} is not two symbols to merge")
        is_fastbpe = len(rows[0][1]) == 3  # it has no version, but counts each merge
        return cls([(row[0], row[1]) for _, row in rows], version in (None, "0.1") and not is_fastbpe)

    def save(self, path: Path) -> None:
        files.write_lines(path, [f"#version: {0.1 if self.ends_apart else 0.2}", *map(" ".join, self.merges)])

    def split(self, word: str) -> list[str]:
        """Its pieces, unmarked."""
        symbols = [*word, _END] if self.ends_apart else [*word[:-1], word[-1] + _END]
        while known := [pair for pair in pairwise(symbols) if pair in self._ranks]:
            symbols = _merged(symbols, min(known, key=self._ranks.__getitem__))
        last = symbols.pop().removesuffix(_END)
        return [*symbols, last] if last else symbols

    def pieces(self) -> set[str]:
        """All that the merges can make, marked."""
        made = {first + second for first, second in self.merges}
        marked = {piece.removesuffix(_END) if piece.endswith(_END) else piece + CONTINUES for piece in made}
        return marked | made if self.ends_apart else marked

    @cached_property
    def _ranks(self) -> dict[tuple[str, str], int]:
        """A merge that is listed twice keeps its first place."""
        return {pair: rank for rank, pair in reversed(list(enumerate(self.merges)))}


def _merged(symbols: list[str], pair: tuple[str, str]) -> list[str]:
    merged = symbols[:1]
    for symbol in symbols[1:]:
        if (merged[-1], symbol) == pair:
            merged[-1] += symbol
        else:
            merged.append(symbol)
    return merged
