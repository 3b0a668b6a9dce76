"""Which models lead from one language to another when the user names none."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from nmtkit import files
from nmtkit.runtime import catalogue
from nmtkit.runtime.catalogue import PIVOT, Pair
from nmtkit.runtime.loading import BUNDLED
from nmtkit.store.config import CONFIG
from nmtkit.translation import downloads

BUNDLED_TRANSLATORS = ("general-en-fr", "general-en-zh")
"""Those that serve their directions by default."""
BEST = "best"


class Hop(NamedTuple):
    model: str
    source: str
    target: str


@cache
def bundled_hops() -> list[Hop]:
    configs = {name: files.read_json(BUNDLED / name / CONFIG) for name in BUNDLED_TRANSLATORS}
    return [Hop(name, *pair) for name, config in configs.items() for pair in config["directions"]]


def local_hops() -> dict[Pair, Hop]:
    """The best model on this machine for each pair. A fetched one is better than a bundled one."""
    fetched = [Hop(entry.model, *entry.pair) for entry in downloads.accepted()]
    return {(hop.source, hop.target): hop for hop in [*bundled_hops(), *fetched]}


def local_pairs() -> Iterator[Pair]:
    """All that can be served offline, directly or through English. Chinese stands for both its scripts."""
    pairs = [pair for pair in local_hops() if catalogue.TRADITIONAL not in pair]
    yield from pairs
    sources, targets = [s for s, t in pairs if t == PIVOT], [t for s, t in pairs if s == PIVOT]
    yield from ((s, t) for s in sources for t in targets if s != t and (s, t) not in pairs)


def is_read_here(language: str) -> bool:
    return any(source == catalogue.code_of(language) for source, _ in local_hops())


def choose(source: str, target: str, best: bool) -> list[Hop]:
    """One model, or two that meet in English. The catalogue's are fetched for the gaps, or with `best` every leg."""
    hops = {} if best else local_hops()
    if pairs := catalogue.legs(source, target, hops):
        return [hops[pair] for pair in pairs]
    chosen = []
    for entry in catalogue.route(source, target):
        if pair := catalogue.direct(*entry.pair, hops):
            chosen.append(hops[pair])
        else:
            downloads.download(entry)
            chosen.append(Hop(entry.model, *entry.pair))
    return chosen


def advice(hops: Sequence[Hop]) -> str | None:
    """How to do better than the bundled models among them."""
    better = [catalogue.route(hop.source, hop.target)[0] for hop in hops if hop.model in BUNDLED_TRANSLATORS]
    pairs, size = " ".join("-".join(entry.pair) for entry in better), sum(entry.megabytes or 0 for entry in better)
    return f"for a better translation, run `nmtkit download {pairs}` ({size} MB)" if better else None
