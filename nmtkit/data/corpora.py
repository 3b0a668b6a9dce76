"""A corpus as the user names it: a path, perhaps with its own weight, languages or columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from nmtkit import files
from nmtkit.errors import UsageError
from nmtkit.inputs import limits, settings
from nmtkit.inputs.settings import option

_QUALIFIER = re.compile(r":([a-z_-]+)(?:=([^:]*))?$")


@dataclass(frozen=True)
class CorpusFile:
    path: str
    weight: float = 1.0
    """How often each example is seen in an epoch, on average."""
    source_lang: str | None = option(None, "", "--s")
    target_lang: str | None = option(None, "", "--t")
    swap: bool | None = None
    source_column: str | None = None
    target_column: str | None = None

    def __post_init__(self) -> None:
        settings.require_range(self, "weight", 0.001, limits.CORPUS_WEIGHT)

    @classmethod
    def parse(cls, name: files.PathLike) -> "CorpusFile":
        """`cmn.txt:t=zh:weight=3`. A file that really has such a name is taken as it is."""
        path, values = str(name), {}
        while not Path(path).exists() and (found := _QUALIFIER.search(path)):
            path, values[found[1]] = path[: found.start()], "true" if found[2] is None else found[2]
        if not path:
            raise UsageError("the path of a corpus is empty")
        try:
            return settings.create(cls, values | {"path": path})
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from error

    @property
    def overrides(self) -> dict[str, object]:
        """The options of `preprocess` that this corpus sets for itself."""
        return {
            name: value for name, value in vars(self).items() if name not in ("path", "weight") and value is not None
        }

    def files_within(self) -> Iterator["CorpusFile"]:
        """Itself, or each file of a folder."""
        inside = sorted(Path(self.path).glob("[!.]*")) if Path(self.path).is_dir() else []
        yield from [replace(self, path=str(path)) for path in inside if path.is_file()] or [self]
