"""A fairseq dictionary as a vocabulary: of subwords that codes make, of subwords without their codes, or of words."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from nmtkit.tensors.protocols import Specials, Tokens
from nmtkit.text import chinese
from nmtkit.text.bpe import CONTINUES, Codes
from nmtkit.text.vocabulary_base import Stored, Vocabulary

SPECIAL_TOKENS = ("<s>", "<pad>", "</s>", "<unk>")
SPECIALS = Specials(pad=1, unk=3, bos=2, eos=2)  # fairseq's decoder starts from EOS
STARTS = "▁"
"""Starts each word's first piece, for SentencePiece."""
_LONGEST_WORD = 256  # characters that are split at once, as merging takes quadratic time
_LONGEST_PIECE = 48
_PIECE_COST, _UNKNOWN_COST = 100.0, 1000.0  # so that a piece's rank only breaks ties
_CACHED_WORDS = 200_000


class DictionaryVocabulary(Vocabulary):
    """`tokens` are the special ones, and then the rest with the commonest first."""

    def __init__(self, tokens: Sequence[str], codes: Codes | None = None) -> None:
        self.specials, self.tokens, self.codes = SPECIALS, tuple(tokens), codes
        self._ids = {token: index for index, token in enumerate(tokens) if index >= len(SPECIAL_TOKENS)}
        self._split = lru_cache(_CACHED_WORDS)(self._pieces)

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def mark(self) -> str:
        """What shows where its words part. Empty for a dictionary of whole words."""
        continuing = sum(token.endswith(CONTINUES) and token != CONTINUES for token in self.tokens)
        starting = sum(token.startswith(STARTS) for token in self.tokens)
        if self.codes or continuing > starting:
            return CONTINUES
        return STARTS if starting > len(self) // 100 else ""

    def spell(self, text: str) -> list[str]:
        words = text.split()
        if self._is_split(words):
            return words
        return [piece for word in words for piece in self._split(word)]

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(piece, SPECIALS.unk) for piece in self.spell(text)]

    def decode(self, ids: Tokens) -> str:
        pieces = [self.tokens[index] for index in ids if index >= SPECIALS.unk]
        if self.mark == STARTS:
            return "".join(pieces).replace(STARTS, " ").strip()
        return "".join(p.removesuffix(CONTINUES) if self._continues(p) else f"{p} " for p in pieces).strip()

    def token(self, index: int) -> str:
        return self.tokens[index]

    def lacks(self, character: str) -> bool:
        """A letter that ends no word, as ä ends none in German, is listed only as the start of one."""
        return character + CONTINUES not in self._ids and super().lacks(character)

    def save(self, folder: Path, name: str) -> None:
        if self.codes:
            self.codes.save(folder / f"{name}.codes")
        self._write(folder, name, Stored("dictionary", self.specials, self.tokens))

    def _continues(self, piece: str) -> bool:
        return self.mark == CONTINUES and piece.endswith(CONTINUES)

    def _is_split(self, words: list[str]) -> bool:
        """Whether they are pieces already, as in the files that fairseq-preprocess read."""
        if self.mark == STARTS:
            return bool(words) and words[0].startswith(STARTS)
        return any(self._continues(word) and word in self._ids for word in words[:-1])

    def _pieces(self, word: str) -> list[str]:
        if not self.mark:  # Chinese may have been listed by its characters
            return list(word) if word not in self._ids and chinese.is_han(word) else [word]
        if self.mark == STARTS:
            return self._guess(STARTS + word, "")
        if not self.codes:
            return self._guess(word, CONTINUES)
        parts = (word[start : start + _LONGEST_WORD] for start in range(0, len(word), _LONGEST_WORD))
        *leading, last = (piece for part in parts for piece in self.codes.split(part))
        return [*(piece + CONTINUES for piece in leading), last]

    def _guess(self, word: str, continues: str) -> list[str]:
        """The fewest listed pieces that spell it, and of those the commonest."""

        def piece(start: int, end: int) -> str:
            return word[start:end] + (continues if end < len(word) else "")

        def cost(start: int, end: int) -> float:
            if rank := self._ids.get(piece(start, end)):
                return _PIECE_COST + math.log(rank)
            return _UNKNOWN_COST if end - start == 1 else math.inf

        best = [(0.0, 0)]  # for each end, the least cost so far, and where the last piece starts
        for end in range(1, len(word) + 1):
            best.append(min((best[at][0] + cost(at, end), at) for at in range(max(0, end - _LONGEST_PIECE), end)))
        pieces, end = [], len(word)
        while end:
            pieces.append(piece(best[end][1], end))
            end = best[end][1]
        return pieces[::-1]
