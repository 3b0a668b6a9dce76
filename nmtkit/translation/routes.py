"""Which models lead from one language to another when the user names none."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from nmtkit import files
from nmtkit.convert.cache import imported_names
from nmtkit.runtime import catalogue
from nmtkit.runtime.catalogue import PIVOT
from nmtkit.runtime.loading import BUNDLED
from nmtkit.store.config import CONFIG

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


def local_hops() -> dict[tuple[str, str], Hop]:
    """The best model on this machine for each pair. A fetched one is better than a bundled one."""
    imported = imported_names()
    fetched = [Hop(own.model, own.source, own.target) for own in catalogue.entries().values() if own.model in imported]
    return {(hop.source, hop.target): hop for hop in [*bundled_hops(), *fetched]}


def local_pairs() -> Iterator[tuple[str, str]]:
    """All that can be served offline, directly or through English."""
    hops = local_hops()
    yield from hops
    sources, targets = [s for s, t in hops if t == PIVOT], [t for s, t in hops if s == PIVOT]
    yield from ((s, t) for s in sources for t in targets if s != t and (s, t) not in hops)


def is_read_here(language: str) -> bool:
    return any(source == catalogue.code_of(language) for source, _ in local_hops())


def choose(source: str, target: str, best: bool) -> list[Hop]:
    """One model, or two that meet in English. The catalogue fills the gaps, or with `best` every leg."""
    hops = {} if best else local_hops()
    start, end = catalogue.code_of(source), catalogue.code_of(target)
    for pairs in ([(start, end)], [(start, PIVOT), (PIVOT, end)]):
        if start != end and all(pair in hops for pair in pairs):
            return [hops[pair] for pair in pairs]
    listed = catalogue.route(source, target)
    return [hops.get((own.source, own.target)) or Hop(own.model, own.source, own.target) for own in listed]
