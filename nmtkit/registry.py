"""Names for architectures and search strategies, ours and other packages'."""

import pkgutil
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from nmtkit.architectures import BUILT_IN, Architecture, Family
from nmtkit.errors import UsageError, unknown_name

T = TypeVar("T")


class Registry(Generic[T]):
    """Maps a name to an entry, or to the `module:attribute` from which it is lazily imported."""

    def __init__(self, kind: str, entry_point_group: str, built_in: Mapping[str, T | str]) -> None:
        self._kind = kind
        self._group = entry_point_group
        self._entries = dict(built_in)

    def register(self, name: str, entry: T | str) -> None:
        self._entries[name] = entry

    def names(self) -> list[str]:
        from importlib.metadata import entry_points  # slow, and needless for a built-in name

        for point in entry_points(group=self._group):
            self._entries.setdefault(point.name, point.value)
        return list(self._entries)

    def __getitem__(self, name: str) -> T:
        if name not in self._entries and name not in self.names():
            raise unknown_name(self._kind, name, self._entries)
        entry = self._entries[name]
        return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry


ARCHITECTURES: Registry[Architecture] = Registry("architecture", "nmtkit.architectures", BUILT_IN)

STRATEGIES: Registry[type[Any]] = Registry(
    "search strategy",
    "nmtkit.strategies",
    {
        "greedy": "nmtkit.search.beam:Greedy",
        "beam": "nmtkit.search.beam:Beam",
        "diverse": "nmtkit.search.diverse:Diverse",
        "sample": "nmtkit.search.sampling:Sample",
        "mbr": "nmtkit.search.mbr:MinimumBayesRisk",
        "exhaustive": "nmtkit.search.exhaustive:Exhaustive",
        "bidirectional": "nmtkit.search.bidirectional:Bidirectional",
        "hierarchical": "nmtkit.search.hierarchical:Hierarchical",
    },
)


def architecture_for(name: str, family: Family) -> str:
    """The full name of an architecture: `transformer` is `transformer-lm` for a language model."""
    suffix = {"translation": "", "lm": "-lm", "classification": "-encoder"}[family]
    if name + suffix in BUILT_IN:
        name += suffix
    if ARCHITECTURES[name].family != family:
        suitable = [other for other in ARCHITECTURES.names() if ARCHITECTURES[other].family == family]
        raise UsageError(f"{name} is not a {family} architecture; choose from {', '.join(suitable)}")
    return name
