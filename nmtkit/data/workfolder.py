"""The work folder: cleaned text for each split, and a record of how it was made."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path

from nmtkit import files, settings
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.text.normalize import Normalizer

FORMAT = 1
RECORD = "work.json"
SPLITS = ("train", "valid", "test")

Example = tuple[str, ...]
"""One line from each of a split's files."""


@dataclass(frozen=True)
class Corpus:
    task: str
    columns: tuple[str, ...]
    """The extension of each of a split's files."""
    source_lang: str | None = None
    target_lang: str | None = None
    source_normalizer: Normalizer = field(default_factory=Normalizer)
    target_normalizer: Normalizer = field(default_factory=Normalizer)
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class WorkFolder:
    path: Path
    corpus: Corpus

    @classmethod
    def open(cls, path: files.PathLike) -> "WorkFolder":
        record = Path(path) / RECORD
        if not record.is_file():
            raise NmtkitError(f"{path} is not a work folder; make one with `nmtkit preprocess`")
        try:
            return cls(Path(path), settings.create(Corpus, files.read_versioned(record, FORMAT)))
        except UsageError as error:
            raise NmtkitError(f"{record}: {error}") from error

    def save(self) -> None:
        files.write_json(self.path / RECORD, {"format": FORMAT, **asdict(self.corpus)})

    def files(self, split: str) -> list[Path]:
        return [self.path / f"{split}.{column}" for column in self.corpus.columns]

    def splits(self) -> list[str]:
        return [split for split in SPLITS if split == "train" or self.files(split)[0].exists()]

    def examples(self, split: str) -> Iterator[Example]:
        return files.read_aligned(self.files(split)) if split in self.splits() else iter(())

    def digest(self, *splits: str) -> str:
        return files.digest((path for split in splits or self.splits() for path in self.files(split)), self._hash_of)

    @cached_property
    def _hash_of(self) -> Callable[[Path], bytes]:
        """Several steps of one command ask, and the text can be gigabytes."""
        return cache(files.file_hash)
