"""What kind of vocabulary to learn."""

from dataclasses import dataclass
from typing import Literal

from nmtkit.inputs import limits
from nmtkit.inputs.settings import option, require_range

SPECIAL_TOKENS = ("<pad>", "<unk>", "<s>", "</s>")


@dataclass(frozen=True)
class VocabularyOptions:
    type: Literal["bpe", "unigram", "word", "char"] = option("bpe", "Default: bpe for translation.")
    size: int | None = option(None, "The most tokens. Default: fitted to the corpus.")
    min_freq: int = option(1, "Leave out rarer words or characters. Default: 1, or 2 for poems and labels.")
    joined: bool = option(True, "Default: joined.", "--joined-dictionary/--separate-dictionaries")
    seed: int = option(1, "Chooses the sample that subwords are learnt from.")

    def __post_init__(self) -> None:
        require_range(self, "size", len(SPECIAL_TOKENS) + 1, limits.VOCABULARY)
        require_range(self, "min_freq", 1)
        require_range(self, "seed", 0)
