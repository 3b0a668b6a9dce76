"""From a work folder's text to a vocabulary and shards, neither of which is ever used stale."""

import logging
import math
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from nmtkit import files, limits, progress, settings
from nmtkit.data import shards
from nmtkit.data.shards import Fields, Manifest, Ragged, ShardSet, Split
from nmtkit.data.workfolder import Example, WorkFolder
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.tasks.base import Task
from nmtkit.tasks.lookup import task_for
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import Vocabularies, Vocabulary
from nmtkit.text.vocabulary_learning import learn_vocabulary

log = logging.getLogger(__name__)

FORMAT = 1
SHARD_BYTES = 24 << 20
"""Text in one shard; training holds two."""
_ORIGIN = "origin.json"
_CHUNK = 4096
_NUMBER_FIELDS = ("label", "given")


@dataclass(frozen=True)
class Origin:
    """How a vocabulary came about."""

    text_digest: str
    options: VocabularyOptions | None
    """None for one that was taken from a model, which no change of text makes stale."""
    chosen: bool
    """Whether the user asked for it, rather than `train` for want of one."""


@dataclass(frozen=True)
class Encoding:
    """A vocabulary and its shards, kept under `root`: the work folder, or a variant inside it."""

    work: WorkFolder
    root: Path
    source_prefix: str = ""
    """Put before each source that lacks it, for a model that is told its task that way."""

    @cached_property
    def task(self) -> Task:
        return task_for(self.work.corpus)

    @property
    def vocabulary_folder(self) -> Path:
        return self.root / "vocab"

    def origin(self) -> Origin | None:
        path = self.vocabulary_folder / _ORIGIN
        return settings.create(Origin, files.read_versioned(path, FORMAT)) if path.exists() else None

    def learn(self, options: VocabularyOptions, chosen: bool, known: Collection[str] = ()) -> Vocabularies:
        vocabularies = self.learn_only(options, known)
        self.adopt(vocabularies, chosen, options)
        return vocabularies

    def learn_only(self, options: VocabularyOptions, known: Collection[str] = ()) -> Vocabularies:
        task = self.task
        if task.symbols and options.type != "char":
            raise UsageError(f"the {task.corpus.task} task needs --type char")

        def learn_from(*sides: int) -> Vocabulary:
            texts = (t for e in self.work.examples("train") for side in sides for t in task.texts(e)[side])
            return learn_vocabulary(texts, options, task.symbols, known)

        if options.joined or task.family != "translation":
            joined = learn_from(0, 1)
            return Vocabularies(joined, joined)
        return Vocabularies(learn_from(0), learn_from(1))

    def adopt(self, vocabularies: Vocabularies, chosen: bool, options: VocabularyOptions | None = None) -> None:
        origin = Origin(self.work.digest("train"), options, chosen)
        folder = self.vocabulary_folder
        if folder.exists() and self.origin() is None:
            raise NmtkitError(f"{folder} was not made by nmtkit and is in the way")
        with files.atomic_folder(folder) as scratch:
            vocabularies.save(scratch)
            files.write_json(scratch / _ORIGIN, {"format": FORMAT, **asdict(origin)})

    def vocabularies(self, default: VocabularyOptions | None = None, known: Collection[str] = ()) -> Vocabularies:
        """The vocabulary, learnt first if it is missing or its text has changed."""
        origin = self.origin()
        if origin is None:
            log.info("building a vocabulary")
            return self.learn(default or self.task.default_vocabulary, chosen=False, known=known)
        if origin.options and origin.text_digest != self.work.digest("train"):
            log.warning("the training text has changed since the vocabulary was built; rebuilding it")
            options = origin.options if origin.chosen else default or self.task.default_vocabulary
            return self.learn(options, origin.chosen, known)
        return Vocabularies.load(self.vocabulary_folder)

    def shards(self, vocabularies: Vocabularies) -> ShardSet:
        """The shards, written first if they are missing or stale."""
        if (self.root / "shards" / shards.MANIFEST).exists():
            found = ShardSet.open(self.root / "shards")
            if (found.manifest.text_digest, found.manifest.vocabulary_digest) == self._digests():
                return found
            log.warning("the text or vocabulary has changed since binarizing; binarizing again")
        return self.binarize(vocabularies)

    def binarize(self, vocabularies: Vocabularies, shard_bytes: int = SHARD_BYTES) -> ShardSet:
        folder = self.root / "shards"
        if folder.exists() and not (folder / shards.MANIFEST).exists() and any(folder.iterdir()):
            raise NmtkitError(f"{folder} was not made by nmtkit and is in the way")
        with files.atomic_folder(folder) as scratch:
            splits = {s: self._write_split(s, vocabularies, scratch, shard_bytes) for s in self.work.splits()}
            special = {"target": len(vocabularies.target), "label": len(self.work.corpus.labels)}
            special["given"] = limits.SEQUENCE_TOKENS
            bounds = {name: special.get(name, len(vocabularies.source)) for name in splits["train"].tokens}
            Manifest(*self._digests(), bounds, splits).save(scratch)
        return ShardSet.open(folder)

    def _prefixed(self, example: Example) -> Example:
        return self.source_prefix + example[0].removeprefix(self.source_prefix), *example[1:]

    def _digests(self) -> tuple[str, str]:
        return self.work.digest(), Vocabularies.digest(self.vocabulary_folder)

    def _write_split(self, split: str, vocabularies: Vocabularies, folder: Path, shard_bytes: int) -> Split:
        count = math.ceil(sum(path.stat().st_size for path in self.work.files(split)) / shard_bytes)
        tally, written = _Tally(vocabularies), 0
        with progress.bar(desc=f"binarizing {split}", unit=" examples") as bar:
            for shard in _round_robin(map(self._prefixed, self.work.examples(split)), count, folder):
                parts = []
                while chunk := list(islice(shard, _CHUNK)):
                    parts.append(tally.add(self.task, chunk, split))
                    bar.update(len(chunk))
                if parts and (fields := shards.join_fields(parts)) and all(len(f.tokens) for f in fields.values()):
                    shards.write_shard(shards.shard_path(folder, split, written), fields)
                    written += 1
        if split == "train" and not written:
            raise NmtkitError(f"{self.work.files(split)[0]} has no examples to train on")
        return tally.conclude(split, written)


def _round_robin(examples: Iterator[Example], count: int, folder: Path) -> Iterable[Iterator[Example]]:
    """Spread examples over `count` shards in turn, so that each is a fair sample even of a sorted corpus."""
    if count <= 1:
        yield examples
        return
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        paths = [Path(scratch, str(index)) for index in range(count)]
        columns = 0
        while chunk := list(islice(examples, count * 512)):
            columns = len(chunk[0])
            for index, path in enumerate(paths):
                with path.open("a", encoding="utf-8", newline="\n") as file:
                    file.writelines(text + "\n" for example in chunk[index::count] for text in example)
        for path in paths:
            yield zip(*[files.read_lines(path)] * columns, strict=True)


class _Tally:
    """Encodes examples while counting their lengths and unknown tokens."""

    def __init__(self, vocabularies: Vocabularies) -> None:
        self.vocabularies = vocabularies
        self.lengths: dict[str, Counter[int]] = {}
        self.examples = self.unknown = self.overlong = 0

    def add(self, task: Task, examples: list[Example], split: str) -> Fields:
        encoded = task.encode(examples, self.vocabularies, split)
        fits = [max(map(len, row)) <= limits.SEQUENCE_TOKENS for row in zip(*encoded.values(), strict=True)]
        self.examples += sum(fits)
        self.overlong += len(fits) - sum(fits)
        fields = {}
        for name, rows in encoded.items():
            fields[name] = field = Ragged.of([row for row, fit in zip(rows, fits, strict=True) if fit])
            self.lengths.setdefault(name, Counter()).update(field.lengths.tolist())
            if name not in _NUMBER_FIELDS:
                self.unknown += int((field.tokens == self.vocabularies.source.specials.unk).sum())
        return fields

    def conclude(self, split: str, shard_count: int) -> Split:
        tokens, longest = {}, {}
        for name, counts in self.lengths.items():
            tokens[name] = sum(length * count for length, count in counts.items())
            ordered = sorted(counts) or [0]
            covered = np.cumsum([counts[length] for length in ordered])
            longest[name] = ordered[int(np.searchsorted(covered, 0.999 * covered[-1]))]
        if self.unknown:
            share = self.unknown / sum(tokens.values())
            log.warning(f"{split}: {self.unknown:,} tokens ({share:.2%}) are unknown to the vocabulary")
        if self.overlong:
            log.warning(f"{split}: dropped {self.overlong:,} examples of over {limits.SEQUENCE_TOKENS} tokens")
        return Split(shard_count, self.examples, tokens, longest)
