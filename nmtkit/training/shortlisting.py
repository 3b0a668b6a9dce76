"""Learning a lexical shortlist from a corpus, by IBM Model 1 (Brown et al. 1993) in one pass and bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtkit.architectures import Sizes
from nmtkit.data.shards import Ragged, ShardSet
from nmtkit.tensors.protocols import Ints
from nmtkit.tensors.shortlist import Shortlist

_COMMON, _BEST = 100, 100  # tokens for every source, and for each source token
_LINKS_AT_ONCE = 2_000_000  # a link is a source token and a target token of one sentence pair
_LINKS_PER_MINUTE = 4_000_000  # of the run; they take about a second
_LONGEST = 200
_ROUNDS = 3
_LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True)
class _Lexicon:
    """How often each source token is expected to have given each target token."""

    keys: Ints  # source << 32 | target, rising
    counts: NDArray[Any]

    def updated(self, source: Ragged, target: Ragged) -> "_Lexicon":
        """A few rounds of EM on these pairs, on top of what earlier ones have shown."""
        choices = source.take(np.arange(len(source.lengths)).repeat(target.lengths))  # for each target token
        explained = np.arange(len(target.tokens)).repeat(choices.lengths)  # (links,)
        linked = choices.tokens.astype(np.int64) << 32 | target.tokens[explained]
        keys, places = np.unique(np.concatenate([self.keys, linked]), return_inverse=True)
        earlier, links = np.bincount(places[: len(self.keys)], self.counts, len(keys)), places[len(self.keys) :]
        counts: NDArray[Any] = earlier + 0.1
        for _ in range(_ROUNDS):
            shares = _normalized(_normalized(counts, keys >> 32)[links], explained)
            counts = earlier + np.bincount(links, shares, len(keys))
        kept = _normalized(counts, keys >> 32) >= _LEAST_PROBABILITY
        return _Lexicon(keys[kept], counts[kept])

    def best(self, count: int, without: Ints) -> tuple[Ints, Ints]:
        """Sources, and beside them their likeliest targets."""
        keys = self.keys[np.lexsort((-self.counts, self.keys >> 32))]
        keys = keys[~np.isin(keys & 0xFFFF_FFFF, without)]
        keys = keys[np.arange(len(keys)) - np.searchsorted(keys >> 32, keys >> 32) < count]
        return keys >> 32, keys & 0xFFFF_FFFF


def learn_shortlist(shards: ShardSet, sizes: Sizes, minutes: float | None, inherited: Shortlist | None) -> Shortlist:
    """It reads as much of the corpus as suits a run of that length, and keeps all that `inherited` lists."""
    lexicon = _Lexicon(np.zeros(0, np.int64), np.zeros(0))
    parts = max(1, round((minutes or 30) * _LINKS_PER_MINUTE / _LINKS_AT_ONCE))
    for _, (source, target) in zip(range(parts), _parts(shards), strict=False):
        lexicon = lexicon.updated(source, target)
    counts = shards.target_counts()
    common = np.argsort(-counts, kind="stable")[: min(_COMMON, np.count_nonzero(counts))]
    sources, targets = lexicon.best(_BEST, without=common)
    if inherited:
        common = np.union1d(common, inherited.common)
        sources, targets = np.concatenate([sources, inherited.owners]), np.concatenate([targets, inherited.ids])
    return Shortlist.of_pairs(np.sort(common), sources, targets, sizes.source)


def _parts(shards: ShardSet) -> Iterator[tuple[Ragged, Ragged]]:
    for index in range(shards.manifest.splits["train"].shards):
        fields = shards.read("train", index)
        source, target = fields["source"], fields["target"]
        rows = np.flatnonzero(np.maximum(source.lengths, target.lengths) <= _LONGEST)
        rows = np.random.default_rng(0).permutation(rows)
        part = (source.lengths * target.lengths)[rows].cumsum() // _LINKS_AT_ONCE
        for own in np.split(rows, np.flatnonzero(np.diff(part)) + 1):
            yield source.take(own), target.take(own)


def _normalized(values: NDArray[Any], groups: Ints) -> NDArray[Any]:
    return values / np.bincount(groups, values)[groups]
