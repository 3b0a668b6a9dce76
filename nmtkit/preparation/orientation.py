"""Which way round synthetic pairs are: back-translation writes the target first, and distillation the source."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from nmtkit.data.pairs.base import Languages, Pair, PairFile
from nmtkit.data.parallel import in_order, open_pairs

log = logging.getLogger(__name__)

_SAMPLE = 2000


class Orienter:
    """Remembers some real pairs, by which it turns synthetic ones."""

    def __init__(self) -> None:
        self._real: dict[Languages, list[Pair]] = defaultdict(list)

    def real(self, file: PairFile, swap: bool) -> Iterator[Pair]:
        sample = self._real[file.languages]
        for pair in in_order(file, swap):
            if len(sample) < _SAMPLE:
                sample.append(pair)
            yield pair

    def synthetic(self, file: PairFile, swap: bool) -> Iterator[Pair]:
        real = self._real[file.languages] or [pair[::-1] for pair in self._real[file.languages[::-1]]]
        return in_order(file, swap) if swap or not real else _like_real_pairs(file, real)


def _like_real_pairs(file: PairFile, real: Sequence[Pair]) -> Iterator[Pair]:
    """Turned so that each side resembles that side of the real corpus, whatever the languages."""
    pairs, is_labelled = open_pairs(file)
    sample = list(islice(pairs, _SAMPLE))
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
