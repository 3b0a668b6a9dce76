"""Text to ids and back: SentencePiece subwords, words or characters."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import sentencepiece
from numpy.typing import NDArray

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.tensors.protocols import Specials, Tokens
from nmtkit.text import chinese
from nmtkit.text.bpe import Codes
from nmtkit.text.dictionary_vocabulary import DictionaryVocabulary
from nmtkit.text.moses import Moses, MosesVocabulary
from nmtkit.text.options import SPECIAL_TOKENS
from nmtkit.text.vocabulary_base import FORMAT, Stored, Vocabulary

_CACHED_WORDS, _LONGEST_CACHED = 200_000, 24


class ListVocabulary(Vocabulary):
    """Words or characters, listed after the special tokens."""

    def __init__(self, unit: Literal["word", "char"], tokens: Sequence[str]) -> None:
        self.unit = unit
        self.specials = Specials()
        self.tokens = [*SPECIAL_TOKENS, *tokens]
        self.ids = {token: index for index, token in enumerate(tokens, len(SPECIAL_TOKENS))}

    def __len__(self) -> int:
        return len(self.tokens)

    def spell(self, text: str) -> list[str]:
        return split_units(text, self.unit)

    def encode(self, text: str) -> list[int]:
        return [self.ids.get(token, self.specials.unk) for token in self.spell(text)]

    def decode(self, ids: Tokens) -> str:
        return self.join([self.tokens[index] for index in ids])

    def join(self, tokens: list[str]) -> str:
        if self.unit == "char":
            return "".join(tokens)
        return chinese.join(tokens).replace(" \n", "\n").replace("\n ", "\n")

    def token(self, index: int) -> str:
        return self.tokens[index]

    def save(self, folder: Path, name: str) -> None:
        self._write(folder, name, Stored(self.unit, self.specials, tuple(self.tokens[len(SPECIAL_TOKENS) :])))


def split_units(text: str, unit: str) -> list[str]:
    if unit == "char":
        return list(text)
    # A language model's passages hold line breaks, which it must learn as words.
    return [word for line in text.split("\n") for word in ("\n", *chinese.words(line))][1:]


class SubwordVocabulary(Vocabulary):
    """A SentencePiece model. `tokens`, if given, numbers the pieces in the model's place."""

    def __init__(self, model: bytes, specials: Specials, tokens: Sequence[str] = ()) -> None:
        self.specials = specials
        self.model = model
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=model)
        self._tokens = tuple(tokens)
        self._ids = {token: index for index, token in enumerate(tokens)}
        self._piece: Callable[[int], str] = self._tokens.__getitem__ if tokens else cache(self._pieces.id_to_piece)

    def __len__(self) -> int:
        return len(self._tokens) or self._pieces.get_piece_size()

    def encode(self, text: str) -> list[int]:
        if not self._tokens:
            return list(self._pieces.encode(text))
        return [self._ids.get(piece, self.specials.unk) for piece in self.spell(text)]

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return super().encode_all(texts) if self._tokens else self._pieces.encode(list(texts))

    def encode_joined(self, texts: Sequence[str]) -> NDArray[np.int32]:
        """No piece spans a space, so each word is encoded once, which is several times faster on a corpus."""
        joined = " \n ".join(texts) + " \n"
        is_plain = joined.count("\n") == len(texts) and "  " not in joined and not joined.startswith(" ")
        if self._tokens or not (is_plain and self._is_wordwise) or len(joined) > _LONGEST_CACHED * joined.count(" "):
            return super().encode_joined(texts)
        return np.frombuffer(b"".join(map(self._words.__getitem__, joined.split(" "))), np.int32)

    def encode_words(self, text: str) -> list[int]:
        if not self._is_wordwise:
            return self.encode(text)
        return array("i", b"".join(map(self._words.__getitem__, text.split(" ")))).tolist()

    def spell_ids(self, ids: Tokens) -> list[str]:
        return list(map(self._piece, ids))

    @cached_property
    def _is_wordwise(self) -> bool:
        """False for a model that marks no space before a text's first word."""
        return bool(self._pieces.encode("a a") == 2 * self._pieces.encode("a"))

    @cached_property
    def _words(self) -> "_WordCache":
        return _WordCache(self)

    def spell(self, text: str) -> list[str]:
        first, _, rest = text.partition(" ")
        if first.startswith(">>") and first in self._ids:  # Marian's target language: >>fra<<
            return [first, *self._pieces.encode(rest, out_type=str)]
        return list(self._pieces.encode(text, out_type=str))

    def decode(self, ids: Tokens) -> str:
        text = "".join(map(self._piece, ids)).replace("▁", " ")
        if self._tokens:
            return str(self._pieces.decode(self.spell_ids(ids))) if "<0x" in text else text.strip()
        is_plain = "<" not in text and not text.startswith("  ")  # bytes and specials are spelt <like this>
        return text.removeprefix(" ") if is_plain else str(self._pieces.decode(list(ids)))

    def token(self, index: int) -> str:
        return self._piece(index)

    def save(self, folder: Path, name: str) -> None:
        files.write_bytes(folder / f"{name}.spm", self.model)
        self._write(folder, name, Stored("subword", self.specials, self._tokens))


class _WordCache(dict[str, bytes]):
    """Each word's ids. A line break stands for EOS."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def __missing__(self, word: str) -> bytes:
        ids = array("i", [self._vocabulary.specials.eos] if word == "\n" else self._vocabulary.encode(word)).tobytes()
        if len(self) > _CACHED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_CACHED:
            self[word] = ids
        return ids


def _load(folder: Path, name: str) -> Vocabulary:
    vocabulary, rules = _load_tokens(folder, name), folder / f"{name}.moses.json"
    return MosesVocabulary(vocabulary, files.read_record(Moses, rules, FORMAT)) if rules.exists() else vocabulary


def _load_tokens(folder: Path, name: str) -> Vocabulary:
    stored = files.read_record(Stored, folder / f"{name}.vocab.json", FORMAT)
    if stored.type == "dictionary":
        codes = folder / f"{name}.codes"
        return DictionaryVocabulary(stored.tokens, Codes.read(codes) if codes.exists() else None)
    if stored.type == "tokenizer":
        from nmtkit.text.tokenizer_vocabulary import TokenizerVocabulary

        return TokenizerVocabulary(files.read_text(folder / f"{name}.tokenizer.json"), stored.specials)
    if stored.type != "subword":
        return ListVocabulary(stored.type, stored.tokens)
    path = folder / f"{name}.spm"
    with files.open_binary(path) as file:
        try:
            vocabulary = SubwordVocabulary(file.read() or b"empty", stored.specials, stored.tokens)
        except (RuntimeError, ValueError) as error:
            raise NmtkitError(f"{path}: damaged SentencePiece model") from error
    if not all(0 <= index < len(vocabulary) for index in asdict(stored.specials).values()):
        raise NmtkitError(f"{path}: its special ids lie outside the vocabulary")
    return vocabulary


_KINDS = ("vocab.json", "spm", "tokenizer.json", "codes", "moses.json")
VOCABULARY_FILES = [f"{side}.{kind}" for side in ("joined", "source", "target") for kind in _KINDS]


@dataclass(frozen=True)
class Vocabularies:
    """What a model reads and what it writes; one object twice when they are joined."""

    source: Vocabulary
    target: Vocabulary

    @property
    def joined(self) -> bool:
        return self.source is self.target

    def tokens(self) -> list[list[str]]:
        """Of each side, by id."""
        return [side.spell_ids(range(len(side))) for side in (self.source, self.target)]

    def save(self, folder: Path) -> None:
        if self.joined:
            self.source.save(folder, "joined")
        else:
            self.source.save(folder, "source")
            self.target.save(folder, "target")

    @classmethod
    def load(cls, folder: Path) -> "Vocabularies":
        if (folder / "source.vocab.json").exists():
            return cls(_load(folder, "source"), _load(folder, "target"))
        joined = _load(folder, "joined")
        return cls(joined, joined)

    @staticmethod
    def digest(folder: Path) -> str:
        return files.digest(sorted(folder / name for name in VOCABULARY_FILES if (folder / name).exists()))
