"""What every vocabulary does, and the record that it is stored with."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nmtkit import files
from nmtkit.tensors.protocols import Specials, Tokens

FORMAT = 1


@dataclass(frozen=True)
class Stored:
    type: Literal["subword", "word", "char", "tokenizer", "dictionary"]
    specials: Specials
    tokens: tuple[str, ...] = ()


class Vocabulary(ABC):
    specials: Specials

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def encode(self, text: str) -> list[int]:
        """The ids of `text`, without EOS. Text that looks like a special token stays text."""

    @abstractmethod
    def decode(self, ids: Tokens) -> str: ...

    @abstractmethod
    def token(self, index: int) -> str: ...

    @abstractmethod
    def save(self, folder: Path, name: str) -> None: ...

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return [self.encode(text) for text in texts]

    def encode_examples(self, examples: Sequence[Sequence[str]]) -> list[list[list[int]]]:
        """Each example's one or two texts, as a classifier reads them."""
        ids = iter(self.encode_all([text for texts in examples for text in texts]))
        return [[[*next(ids), self.specials.eos] for _ in texts] for texts in examples]

    def encode_words(self, text: str) -> list[int]:
        """`encode`, for words with single spaces between them."""
        return self.encode(text)

    def spell_ids(self, ids: Tokens) -> list[str]:
        return list(map(self.token, ids))

    def encode_joined(self, texts: Sequence[str]) -> NDArray[np.int32]:
        """The texts end to end, each with its EOS."""
        rows = ([*ids, self.specials.eos] for ids in self.encode_all(texts))
        return np.fromiter(chain.from_iterable(rows), np.int32)

    def spell(self, text: str) -> list[str]:
        """The text behind each id of `encode`, even where the id is `<unk>`."""
        return [self.token(index) for index in self.encode(text)]

    def lacks(self, character: str) -> bool:
        """Whether it is unknown, or can be spelt only as bytes."""
        return any(i == self.specials.unk or self.token(i).startswith("<0x") for i in self.encode(character))

    def _write(self, folder: Path, name: str, stored: Stored) -> None:
        files.write_json(folder / f"{name}.vocab.json", {"format": FORMAT, **asdict(stored)})
