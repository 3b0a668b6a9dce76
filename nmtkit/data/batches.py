"""Token-budget batches streamed from shards, in an order fixed by the seed and the epoch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nmtkit.data.sampling import chances_by_rarity, draw
from nmtkit.data.shards import CERTAIN, Fields, ShardSet, join_fields
from nmtkit.tensors.protocols import Ints

_SHARDS_HELD = 2


@dataclass(frozen=True)
class Batch:
    """A choice of rows. It is padded only by the process that trains on it."""

    fields: Fields
    rows: Ints
    units: int
    """The target tokens, or labels, that its loss sums over."""


@dataclass(frozen=True)
class Batcher:
    shards: ShardSet
    pad: int
    max_tokens: int
    """Rows times the longest field of any row."""
    max_rows: int | None = None
    max_positions: int | None = None
    packed: bool = False
    """For a network that skips padding: rows come in any order, and each counts only its own length."""
    corpus_share: float = 1.0
    """Of the training tokens, which an epoch draws."""

    def epoch(self, split: str, seed: int, number: int) -> Iterator[Batch]:
        random = np.random.default_rng([seed, number])
        order = random.permutation(self.shards.manifest.splits[split].shards)
        for first in range(0, len(order), _SHARDS_HELD):
            held = order[first : first + _SHARDS_HELD]
            fields = join_fields([self.shards.read(split, int(i)) for i in held])
            if chance := fields.pop("chance", None):
                fields = draw(fields, chance.tokens / CERTAIN, random)
            if self.corpus_share < 1 and split == "train":
                fields = draw(fields, chances_by_rarity(fields, self.corpus_share), random)
            yield from self._batches(fields, random)

    def arrays(self, batch: Batch, part: int = 0, parts: int = 1) -> dict[str, Ints]:
        """The padded fields of a batch, or of one of its near-equal parts."""
        rows = batch.rows
        if parts > 1:  # dealt by length, there and back again
            sizes = sum(field.offsets[rows + 1] - field.offsets[rows] for field in batch.fields.values())
            turns = np.arange(len(rows)) % (2 * parts)
            rows = rows[np.argsort(-sizes, kind="stable")][np.minimum(turns, 2 * parts - 1 - turns) == part]
        return {name: field.padded(rows, self.pad, self.max_positions) for name, field in batch.fields.items()}

    def _batches(self, fields: Fields, random: np.random.Generator) -> Iterator[Batch]:
        lengths = {name: field.lengths.clip(1, self.max_positions) for name, field in fields.items()}
        units = lengths.get("target", np.ones_like(next(iter(lengths.values()))))
        if "given" in fields:
            units = (units - fields["given"].tokens).clip(min=0)
        stacked = np.stack(list(lengths.values()))
        longest = stacked.max(axis=0)
        if self.packed:
            order = random.permutation(len(longest))
            groups = np.split(order, self._packed_cuts(longest[order]))
        else:  # like lengths waste the least padding; the noise gives each epoch new companions
            order = np.lexsort((stacked.sum(axis=0) + 4 * random.random(len(longest)), longest))
            groups = np.split(order, self._cuts(longest[order]))
        for index in random.permutation(len(groups)):
            yield Batch(fields, groups[index], int(units[groups[index]].sum()))

    def _packed_cuts(self, lengths: Ints) -> list[int]:
        cuts, before = [0], np.concatenate([[0], lengths.cumsum()])
        while cuts[-1] < len(lengths):
            fitting = int(before.searchsorted(before[cuts[-1]] + self.max_tokens, "right")) - 1 - cuts[-1]
            cuts.append(cuts[-1] + max(1, min(fitting, self.max_rows or fitting)))
        return cuts[1:-1]

    def _cuts(self, rising_lengths: Ints) -> list[int]:
        cuts = [0]
        while cuts[-1] < len(rising_lengths):
            most = min(self.max_rows or self.max_tokens, self.max_tokens // int(rising_lengths[cuts[-1]]))
            window = rising_lengths[cuts[-1] : cuts[-1] + most]
            fitting = int((window * np.arange(1, len(window) + 1) <= self.max_tokens).sum())
            cuts.append(cuts[-1] + max(1, fitting))
        return cuts[1:-1]
