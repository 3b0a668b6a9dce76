"""The work folder: cleaned text for each split, and a record of how it was made."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path

from nmtkit import files
from nmtkit.errors import NmtkitError, UsageError, excerpt
from nmtkit.files import atomic
from nmtkit.inputs import limits, settings
from nmtkit.text.normalize import Normalizer

FORMAT = 2
RECORD = "work.json"
DROPPED = "dropped.tsv"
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
    directions: tuple[tuple[str, ...], ...] = ()
    """Each source and target language, if there is more than one pair of them."""
    both_directions: bool = False
    """Whether each stored pair is also learnt the other way round."""
    weighted: bool = False

    @property
    def prefixes(self) -> dict[str, str]:
        """The tag that asks for each direction's language."""
        return {f"{source}-{target}".lower(): f">>{target.lower()}<< " for source, target in self.directions}


@dataclass(frozen=True)
class WorkFolder:
    path: Path
    corpus: Corpus
    written: dict[str, str] | None = None
    """The hash of each file as `preprocess` left it. Early releases recorded none."""

    @classmethod
    def open(cls, path: files.PathLike) -> "WorkFolder":
        atomic.finish_publishing(Path(path))
        record = Path(path) / RECORD
        if not record.is_file():
            raise NmtkitError(f"{path} is not a work folder; make one with `nmtkit preprocess`")
        fields = files.read_versioned(record, FORMAT)
        written = fields.pop("written", None)
        try:
            return cls(Path(path), settings.create(Corpus, fields), written if isinstance(written, dict) else None)
        except UsageError as error:
            raise NmtkitError(f"{record}: {error}") from error

    def save(self) -> None:
        written = {path.name: files.digest([path]) for path in self.text_files()}
        files.write_json(self.path / RECORD, {"format": FORMAT, **asdict(self.corpus), "written": written})

    def text_files(self) -> list[Path]:
        paths = [*(path for split in SPLITS for path in self.all_files(split)), self.path / DROPPED]
        return [path for path in paths if path.is_file()]

    def own_files(self) -> list[Path]:
        """Those that `preprocess` wrote, as opposed to those that the user has added or changed."""
        if self.written is not None:
            return [path for path in self.text_files() if self.written.get(path.name) == files.digest([path])]
        # Only a test set was optional. One that came later has a later status change, even if it was moved here.
        made = (self.path / RECORD).stat().st_ctime_ns
        has_own_test = all(path.is_file() and path.stat().st_ctime_ns <= made for path in self.files("test"))
        return [path for path in self.text_files() if has_own_test or path not in self.files("test")]

    def files(self, split: str) -> list[Path]:
        return [self.path / f"{split}.{column}" for column in self.corpus.columns]

    def all_files(self, split: str) -> list[Path]:
        has_weights = split == "train" and self.corpus.weighted
        return [*self.files(split), self.path / "train.weight"] if has_weights else self.files(split)

    def splits(self) -> list[str]:
        return [split for split in SPLITS if split == "train" or all(map(Path.exists, self.files(split)))]

    def examples(self, split: str) -> Iterator[Example]:
        return files.read_aligned(self.files(split)) if split in self.splits() else iter(())

    def weighted_examples(self, split: str) -> Iterator[tuple[Example, float]]:
        if self.all_files(split) == self.files(split):
            return ((example, 1.0) for example in self.examples(split))
        return ((row[:-1], self._weight(row[-1])) for row in files.read_aligned(self.all_files(split)))

    def weights(self, split: str) -> Counter[float]:
        paths = self.all_files(split)[len(self.corpus.columns) :]
        return Counter(self._weight(line) for path in paths for line in files.read_lines(path)) or Counter([1.0])

    def _weight(self, text: str) -> float:
        with suppress(ValueError):
            if 0 < float(text) <= limits.CORPUS_WEIGHT:
                return float(text)
        raise NmtkitError(
            f"{self.path / 'train.weight'}: {excerpt(text)} is not above 0 and at most {limits.CORPUS_WEIGHT}"
        )

    def digest(self, *splits: str) -> str:
        paths = [path for split in splits or self.splits() for path in self.all_files(split)]
        # The same text makes other examples in both directions.
        return files.digest(paths, self._hash_of) + ("-both" if self.corpus.both_directions else "")

    @cached_property
    def _hash_of(self) -> Callable[[Path], bytes]:
        """Several steps of one command ask, and the text can be gigabytes."""
        return cache(files.file_hash)
