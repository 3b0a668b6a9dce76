"""What a reader of pairs is asked, and what it answers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.text.languages import same_language

Languages = tuple[str, str]
Pair = tuple[str, ...]


@dataclass(frozen=True)
class PairFile:
    path: str
    languages: Languages
    encoding: str = "utf-8"
    skipped: Counter[str] = field(default_factory=Counter)
    """What the reader left out, by reason."""
    columns: tuple[str | None, str | None] = (None, None)
    """The user's choice of the source's and the target's."""

    @property
    def name(self) -> str:
        return files.display_name(self.path)

    def is_reversed(self, source: str | None, target: str | None) -> bool:
        """Whether the languages that the file declares are ours the other way round. Others are refused."""
        for reversed_, ours in enumerate((self.languages, self.languages[::-1])):
            if all(
                not theirs or same_language(theirs, own) for theirs, own in zip((source, target), ours, strict=True)
            ):
                return bool(reversed_)
        declared = " and ".join(filter(None, (source, target)))
        raise NmtkitError(f"{self.name} holds {declared}, not {' and '.join(self.languages)}; check -s and -t")


class Pairs(NamedTuple):
    pairs: Iterator[Pair]
    is_labelled: bool
    """Whether the file or the user said which side is which language. If not, it is only the order of columns."""
