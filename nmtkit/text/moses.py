"""Moses' tokenising, around the vocabulary of a model that learnt from tokenised text."""

import re
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nmtkit import files
from nmtkit.tensors.protocols import Tokens
from nmtkit.text import chinese
from nmtkit.text.vocabulary_base import FORMAT, Vocabulary

_ALREADY_TOKENISED = re.compile(r"&apos;|&quot;| @-@ |\S@@ |^▁")


@dataclass(frozen=True)
class Moses:
    language: str
    escapes: bool
    """Whether ' is written &apos;, and so on."""
    splits_dashes: bool
    """Whether well-known is written well @-@ known."""

    def tokenize(self, text: str) -> str:
        if _ALREADY_TOKENISED.search(text):
            return text
        if self.language == "zh":  # Moses finds no words in it, so recipes run jieba first
            text = " ".join(chinese.words(text))
        return str(self._tokenizer.tokenize(text, self.splits_dashes, return_str=True, escape=self.escapes))

    def detokenize(self, text: str) -> str:
        text = str(self._detokenizer.detokenize(text.split(), unescape=self.escapes))
        return chinese.join(text.split()) if self.language == "zh" else text

    @cached_property
    def _tokenizer(self) -> Any:
        from sacremoses import MosesTokenizer

        return MosesTokenizer(self.language)

    @cached_property
    def _detokenizer(self) -> Any:
        from sacremoses import MosesDetokenizer

        return MosesDetokenizer(self.language)


class MosesVocabulary(Vocabulary):
    def __init__(self, inner: Vocabulary, moses: Moses) -> None:
        self.inner, self.moses, self.specials = inner, moses, inner.specials

    def __len__(self) -> int:
        return len(self.inner)

    def spell(self, text: str) -> list[str]:
        return self.inner.spell(self.moses.tokenize(text))

    def encode(self, text: str) -> list[int]:
        return self.inner.encode(self.moses.tokenize(text))

    def decode(self, ids: Tokens) -> str:
        return self.moses.detokenize(self.inner.decode(ids))

    def token(self, index: int) -> str:
        return self.inner.token(index)

    def lacks(self, character: str) -> bool:
        return self.inner.lacks(self.moses.tokenize(character))

    def save(self, folder: Path, name: str) -> None:
        self.inner.save(folder, name)
        files.write_json(folder / f"{name}.moses.json", {"format": FORMAT, **asdict(self.moses)})
