"""What the pipeline needs to know about a task: how to read, clean and encode its examples."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal

from nmtkit import limits
from nmtkit.architectures import Family
from nmtkit.data.labelled import TableOptions
from nmtkit.data.overlap import loose
from nmtkit.data.workfolder import Corpus, Example, WorkFolder
from nmtkit.protocols import Tokens
from nmtkit.settings import require_range
from nmtkit.text.chinese import rough_length
from nmtkit.text.normalize import Normalizer
from nmtkit.text.vocabulary import Vocabularies, Vocabulary
from nmtkit.text.vocabulary_learning import VocabularyOptions

TaskName = Literal["translation", "lm", "poem", "nli", "classify"]


@dataclass(frozen=True)
class PreprocessOptions:
    task: TaskName = "translation"
    source_lang: str | None = None
    target_lang: str | None = None
    encoding: str = "utf-8"
    lowercase: bool | None = None
    """By default, on for `nli` and `classify` only."""
    split_punctuation: bool = False
    simplify: bool = False
    min_length: int = 1
    max_length: int = 250
    max_ratio: float | None = None
    max_examples: int | None = None
    valid_size: int | None = None
    seed: int = 1
    authors: tuple[str, ...] = ()
    dynasty: Literal["tang", "song"] | None = None
    line_length: int | None = None
    table: TableOptions = field(default_factory=TableOptions)

    def __post_init__(self) -> None:
        require_range(self, "max_length", self.min_length, limits.SEQUENCE_TOKENS)
        require_range(self, "min_length max_ratio max_examples line_length", 1)
        require_range(self, "valid_size seed", 0)

    def normalizer(self, fold: Literal["none", "apostrophes", "marks"]) -> Normalizer:
        return Normalizer(fold, bool(self.lowercase), self.split_punctuation, self.simplify)


class Task(ABC):
    family: ClassVar[Family]
    default_arch: ClassVar[str]
    default_vocabulary: ClassVar[VocabularyOptions]
    key_name: ClassVar[str] = "text"

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    @classmethod
    @abstractmethod
    def describe(cls, options: PreprocessOptions) -> Corpus: ...

    @abstractmethod
    def read(self, path: str, options: PreprocessOptions, dropped: Counter[str]) -> Iterator[Example]:
        """Cleaned examples. Whatever is left out is counted in `dropped`, under its reason."""

    @abstractmethod
    def texts(self, example: Example) -> tuple[Sequence[str], Sequence[str]]:
        """The texts that the source vocabulary must cover, and those for the target one."""

    @abstractmethod
    def encode(
        self, examples: Sequence[Example], vocabularies: Vocabularies, split: str
    ) -> dict[str, Sequence[Tokens]]:
        """The fields of a shard."""

    @property
    def symbols(self) -> Sequence[str]:
        """Tokens that steer the model, which its vocabulary must list."""
        return ()

    def key(self, example: Example) -> str:
        """Examples with one key stay on one side of the validation split."""
        return loose(example[0])

    def length(self, example: Example) -> int:
        return rough_length(example[0])

    def findings(self, examples: Iterable[Example]) -> list[str]:
        """What a user should know about a cleaned split."""
        return []

    def write_extras(self, work: WorkFolder, model_folder: Path) -> None:  # noqa: B027
        """Add to a new model folder whatever else its task derives from the corpus."""


def with_eos(vocabulary: Vocabulary, texts: Sequence[str]) -> list[Tokens]:
    return [[*ids, vocabulary.specials.eos] for ids in vocabulary.encode_all(texts)]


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
