"""The options of `preprocess`."""

from dataclasses import dataclass, field
from typing import Literal

from nmtkit.data.options import TableOptions
from nmtkit.errors import UsageError
from nmtkit.inputs import limits
from nmtkit.inputs.settings import option, require_range
from nmtkit.text.normalize import Normalizer

TaskName = Literal["translation", "lm", "poem", "nli", "classify"]


@dataclass(frozen=True)
class PreprocessOptions:
    task: TaskName = option("translation", "What the data is for.")
    source_lang: str | None = option(None, "Source language.", "--source-lang", "-s", metavar="CODE")
    target_lang: str | None = option(None, "Target language.", "--target-lang", "-t", metavar="CODE")
    both_directions: bool = option(False, "Also learn each pair the other way round, in the same model.")
    swap: bool = option(False, "Read the columns the other way round: the target comes first.")
    source_column: str | None = option(None, "The source's column or JSON field: a name, or a number from 1.")
    target_column: str | None = option(None, "The target's.")
    synthetic: tuple[str, ...] = option(
        (), "Machine-made pairs, either way round, which never enter validation. Repeatable.", metavar="PATH"
    )
    clean: bool = option(False, "Drop noisy pairs, and list them with their reasons in dropped.tsv.")
    clean_model: str | None = option(
        None, "With --clean: also drop what this translator finds unrelated.", metavar="MODEL"
    )
    encoding: str = option("utf-8", "The encoding of the input.", metavar="NAME")
    lowercase: bool | None = option(None, "Default: only for nli and classify.", "--lowercase/--keep-case")
    split_punctuation: bool = option(False, "Put spaces around , . ! and ?")
    simplify: bool = option(False, "Turn traditional Chinese into simplified.")
    min_length: int = option(1, "Drop texts of fewer words; a Chinese character counts as one.")
    max_length: int = option(250, "Drop texts of more words.")
    max_ratio: float | None = option(None, "Drop pairs whose lengths differ by more than this factor.")
    max_examples: int | None = option(None, "Keep only the first N training examples.")
    valid_size: int | None = option(None, "Examples to hold out; 0 for none. Default: 5%, at most 1,000.")
    seed: int = option(1, "Chooses the examples to hold out.")
    authors: tuple[str, ...] = option((), "Keep this poet's poems. Repeatable.", "--author")
    dynasty: Literal["tang", "song"] | None = option(None, "Keep this dynasty's poems.")
    line_length: int | None = option(None, "Keep poems with lines of this many characters.")
    table: TableOptions = field(default_factory=TableOptions, metadata={"group": True})

    def __post_init__(self) -> None:
        require_range(self, "max_length", self.min_length, limits.SEQUENCE_TOKENS)
        require_range(self, "min_length max_ratio max_examples line_length", 1)
        require_range(self, "valid_size seed", 0)
        if self.clean_model and not self.clean:
            raise UsageError("--clean-model needs --clean")
        for name in ("both_directions", "swap", "source_column", "target_column", "synthetic", "clean"):
            if getattr(self, name) and self.task != "translation":
                raise UsageError(f"--{name.replace('_', '-')} is for translation, not --task {self.task}")

    def normalizer(self, fold: Literal["none", "apostrophes", "marks"]) -> Normalizer:
        return Normalizer(fold, bool(self.lowercase), self.split_punctuation, self.simplify)
