"""From a work folder's text to a vocabulary and shards, neither of which is ever used stale."""

import logging
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

from nmtkit import files
from nmtkit.data import shards
from nmtkit.data.shards import Manifest, ShardSet, Split
from nmtkit.data.workfolder import SPLITS, Example, WorkFolder
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.files import atomic, safety
from nmtkit.inputs import limits, settings
from nmtkit.preparation.augmentation import Augmenter
from nmtkit.preparation.binarizing import SplitWriter
from nmtkit.store.config import ModelConfig
from nmtkit.tasks.base import Task
from nmtkit.tasks.framed import FramedTranslation
from nmtkit.tasks.lookup import task_for
from nmtkit.text.normalize import Normalizer
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import VOCABULARY_FILES, Vocabularies, Vocabulary
from nmtkit.text.vocabulary_learning import learn_vocabulary

log = logging.getLogger(__name__)

FORMAT = 1
SHARD_BYTES = 24 << 20
"""Text in one shard; training holds two."""
_ORIGIN = "origin.json"
_SHARD_FILES = [f"{split}.{'[0-9]' * 5}.npz" for split in SPLITS]
_AUGMENTER_BYTES = 5 << 20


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
    prefixes: Mapping[str, str] | None = None
    """For each direction, what goes before a source that lacks it. By default, the corpus's own tags."""
    augment: bool = False
    normalizer: Normalizer | None = None
    """What an architecture does to the text, beyond what `preprocess` did."""
    parent: ModelConfig | None = None
    """A pretrained translator whose framing and punctuation the examples must follow."""

    @cached_property
    def task(self) -> Task:
        return FramedTranslation(self.work.corpus, self.parent) if self.parent else task_for(self.work.corpus)

    @property
    def vocabulary_folder(self) -> Path:
        return self.root / "vocab"

    def origin(self) -> Origin | None:
        atomic.finish_publishing(self.vocabulary_folder)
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

        tags = [] if options.type == "char" else sorted({prefix.strip() for prefix in task.corpus.prefixes.values()})

        def learn_from(*sides: int) -> Vocabulary:
            texts = (t for e, _ in self.examples("train") for side in sides for t in task.texts(e)[side])
            return learn_vocabulary(texts, options, task.symbols or tags, known)

        if options.joined or task.family != "translation":
            joined = learn_from(0, 1)
            return Vocabularies(joined, joined)
        return Vocabularies(learn_from(0), learn_from(1))

    def adopt(self, vocabularies: Vocabularies, chosen: bool, options: VocabularyOptions | None = None) -> None:
        origin = Origin(self.work.digest("train"), options, chosen)
        folder = self.vocabulary_folder
        if self.origin() is None:
            safety.require_ours(folder / name for name in VOCABULARY_FILES)
        with atomic.atomic_folder(folder, VOCABULARY_FILES) as scratch:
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
        if self._has_shards():
            found = ShardSet.open(self.root / "shards")
            if (found.manifest.text_digest, found.manifest.vocabulary_digest) == self._digests():
                return found
            log.warning("the text or vocabulary has changed since binarizing; binarizing again")
        return self.binarize(vocabularies)

    def binarize(self, vocabularies: Vocabularies, shard_bytes: int = SHARD_BYTES) -> ShardSet:
        folder = self.root / "shards"
        if not self._has_shards():
            safety.require_ours(path for pattern in _SHARD_FILES for path in folder.glob(pattern))
        with atomic.atomic_folder(folder, _SHARD_FILES) as scratch:
            splits = {s: self._write_split(s, vocabularies, scratch, shard_bytes) for s in self.work.splits()}
            special = {"target": len(vocabularies.target), "label": len(self.work.corpus.labels)}
            special["given"] = limits.SEQUENCE_TOKENS
            bounds = {name: special.get(name, len(vocabularies.source)) for name in splits["train"].tokens}
            bounds |= {"chance": shards.CERTAIN + 1} if self.work.corpus.weighted else {}
            Manifest(*self._digests(), bounds, splits).save(scratch)
        return ShardSet.open(folder)

    def examples(self, split: str) -> Iterator[tuple[Example, float]]:
        """As the model learns them, with their weights: in each direction, augmented, and after their prefixes."""
        prefixes = self.work.corpus.prefixes if self.prefixes is None else self.prefixes
        augmenter = self._augmenter() if self.augment and split == "train" else None
        for weight, group in groupby(self.work.weighted_examples(split), itemgetter(1)):
            for example in self.task.directed(map(itemgetter(0), group)):
                variant = augmenter and augmenter.variant(example)
                for each in (example, variant) if variant else (example,):
                    each = (*map(self.normalizer, each[:2]), *each[2:]) if self.normalizer else each
                    prefix = prefixes.get(each[2]) if prefixes else None
                    yield (prefix + each[0].removeprefix(prefix), *each[1:]) if prefix else each, weight

    def _has_shards(self) -> bool:
        """Another program's manifest is refused."""
        manifest = self.root / "shards" / shards.MANIFEST
        atomic.finish_publishing(manifest.parent)
        return manifest.exists() and bool(files.read_versioned(manifest, shards.FORMAT))

    def _augmenter(self) -> Augmenter:
        step = math.ceil(self._text_bytes("train") / _AUGMENTER_BYTES)
        return Augmenter(self.task.directed(islice(self.work.examples("train"), 0, None, max(1, step))))

    def _text_bytes(self, split: str) -> int:
        return sum(path.stat().st_size for path in self.work.files(split))

    def _digests(self) -> tuple[str, str]:
        return self.work.digest(), Vocabularies.digest(self.vocabulary_folder)

    def _write_split(self, split: str, vocabularies: Vocabularies, folder: Path, shard_bytes: int) -> Split:
        weights = self.work.weights(split)
        copies = sum(math.ceil(weight) * count for weight, count in weights.items()) / weights.total()
        size = self._text_bytes(split) * copies * (1 + self.work.corpus.both_directions)
        writer = SplitWriter(self.task, vocabularies, split, has_chances=self.work.corpus.weighted)
        written = writer.write(self.examples(split), math.ceil(size / shard_bytes), folder)
        if split == "train" and not written.shards:
            raise NmtkitError(f"{self.work.files(split)[0]} has no examples to train on")
        return written
