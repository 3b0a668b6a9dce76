"""Which way round synthetic pairs are: back-translation writes the target first, and distillation the source."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from nmtkit.data.pairs.base import Pair, PairFile
from nmtkit.data.parallel import open_pairs

log = logging.getLogger(__name__)

SAMPLE = 2000


def like_real_pairs(file: PairFile, real: Sequence[Pair]) -> Iterator[Pair]:
    """Turned so that each side resembles that side of the real corpus, whatever the languages."""
    pairs, is_labelled = open_pairs(file)
    sample = list(islice(pairs, SAMPLE))
    pairs = chain(sample, pairs)
    if is_labelled or not sample:
        return pairs
    first, second, source, target = (_profile(p[side] for p in some) for some in (sample, real) for side in (0, 1))
    as_read = _overlap(first, source) + _overlap(second, target)
    turned = _overlap(first, target) + _overlap(second, source)
    if abs(as_read - turned) <= 0.1 * max(as_read, turned):
        log.warning(
            f"{file.name}: cannot tell its sides apart, so the first is the source; add :swap to its name if not"
        )
        return pairs
    log.info(f"{file.name}: its first column is {file.languages[turned > as_read]}")
    return (pair[::-1] for pair in pairs) if turned > as_read else pairs


def _profile(texts: Iterable[str]) -> dict[bytes, float]:
    """The share of each run of three bytes."""
    text = " ".join(texts).lower().encode()
    counts = Counter(text[start : start + 3] for start in range(len(text)))
    return {run: count / len(text) for run, count in counts.items()}


def _overlap(one: dict[bytes, float], other: dict[bytes, float]) -> float:
    return sum(min(share, other.get(run, 0)) for run, share in one.items())
