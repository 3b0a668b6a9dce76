"""What the pipeline needs to know about a task: how to read, clean and encode its examples."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from nmtkit.architectures import Family
from nmtkit.data.overlap import loose
from nmtkit.data.shards import Fields, Ragged
from nmtkit.data.workfolder import Corpus, Example, WorkFolder
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.text.chinese import rough_length
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import Vocabularies, Vocabulary


class Task(ABC):
    family: ClassVar[Family]
    default_arch: ClassVar[str]
    default_vocabulary: ClassVar[VocabularyOptions]
    key_name: ClassVar[str] = "text"
    extra_files: ClassVar[tuple[str, ...]] = ()
    """What `write_extras` writes."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    @classmethod
    @abstractmethod
    def describe(cls, options: PreprocessOptions) -> Corpus: ...

    @classmethod
    def describe_all(cls, each: Sequence[PreprocessOptions]) -> Corpus:
        """For several corpora, each with its own options."""
        return cls.describe(each[0])

    @abstractmethod
    def read(self, path: str, options: PreprocessOptions, dropped: Counter[str]) -> Iterator[Example]:
        """Cleaned examples. Whatever is left out is counted in `dropped`, under its reason."""

    @abstractmethod
    def texts(self, example: Example) -> tuple[Sequence[str], Sequence[str]]:
        """The texts that the source vocabulary must cover, and those for the target one."""

    @abstractmethod
    def encode(self, examples: Sequence[Example], vocabularies: Vocabularies, split: str) -> Fields:
        """The fields of a shard."""

    @property
    def symbols(self) -> Sequence[str]:
        """Tokens that steer the model, which its vocabulary must list."""
        return ()

    def key(self, example: Example) -> str:
        """Examples with one key stay on one side of the validation split."""
        return loose(example[0])

    def every_key(self, example: Example) -> Sequence[str]:
        """No example that could give a held-out one away may share any of these with it."""
        return [self.key(example)]

    def directed(self, examples: Iterable[Example]) -> Iterator[Example]:
        """Stored examples as the model learns them."""
        return iter(examples)

    def length(self, example: Example) -> int:
        return rough_length(example[0])

    def findings(self, examples: Iterable[Example]) -> list[str]:
        """What a user should know about a cleaned split."""
        return []

    def write_extras(self, work: WorkFolder, model_folder: Path, parent: Path | None) -> None:  # noqa: B027
        """Add to a new model folder whatever else its task derives from the corpus. `parent` is a fine-tuned one's."""


def with_eos(vocabulary: Vocabulary, texts: Sequence[str]) -> Ragged:
    tokens = vocabulary.encode_joined(texts)
    return Ragged(tokens, np.concatenate([[0], np.flatnonzero(tokens == vocabulary.specials.eos) + 1]))


def length_fault(texts: Sequence[str], options: PreprocessOptions) -> str | None:
    """Why the length filters drop these texts, if they do."""
    lengths = sorted(map(rough_length, texts))
    if not lengths[0]:
        return "empty text"
    if lengths[0] < options.min_length:
        return "shorter than --min-length"
    if lengths[-1] > options.max_length:
        return "longer than --max-length"
    if options.max_ratio and lengths[-1] > options.max_ratio * lengths[0]:
        return "lengths differ by more than --max-ratio"
    return None
