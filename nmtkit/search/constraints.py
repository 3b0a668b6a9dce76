"""Rules that any strategy can search under."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nmtkit.search.base import Constraint
from nmtkit.tensors.protocols import Floats, Ints, Tokens
from nmtkit.text.chinese import is_han
from nmtkit.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class MinimumLength:
    tokens: int
    eos: int

    def restrict(self, written: Ints, bias: Floats) -> None:
        if written.shape[1] < self.tokens:
            bias[:, self.eos] = -np.inf


@dataclass(frozen=True)
class BannedTokens:
    tokens: Tokens

    def restrict(self, written: Ints, bias: Floats) -> None:
        bias[:, list(self.tokens)] = -np.inf


@dataclass(frozen=True)
class ForcedPrefix:
    """Listed last, it overrules the rules before it for as long as it lasts."""

    tokens: Tokens

    def restrict(self, written: Ints, bias: Floats) -> None:
        if (step := written.shape[1]) < len(self.tokens):
            bias[:] = -np.inf
            bias[:, self.tokens[step]] = 0


@dataclass(frozen=True)
class NoRepeatedNgram:
    size: int

    def restrict(self, written: Ints, bias: Floats) -> None:
        steps = written.shape[1]
        if steps >= self.size:
            ngrams = sliding_window_view(written, self.size, axis=1)  # (rows, count, size)
            same_start = (ngrams[..., :-1] == written[:, None, steps - self.size + 1 :]).all(axis=-1)
            rows, starts = np.nonzero(same_start)
            bias[rows, ngrams[rows, starts, -1]] = -np.inf


@dataclass(frozen=True)
class RepetitionPenalty:
    """Divides the probability of each token that was already written."""

    divisor: float

    def restrict(self, written: Ints, bias: Floats) -> None:
        bias[np.arange(len(written))[:, None], written] -= np.log(self.divisor)


@dataclass(frozen=True)
class Remembering:
    """A rule that also sees what earlier requests wrote."""

    rule: Constraint
    earlier: Tokens

    def restrict(self, written: Ints, bias: Floats) -> None:
        self.rule.restrict(np.hstack([np.tile(np.array(self.earlier, np.int64), (len(written), 1)), written]), bias)


def as_data(constraints: Sequence[Constraint]) -> dict[str, Any] | None:
    """The rules as native/beam.h takes them, or None if one of them needs Python."""
    data: dict[str, Any] = {"banned": [], "prefix": (), "min_length": 0, "ngram": 0, "repetition_cost": 0.0}
    for rule in constraints:
        if data["prefix"]:  # it overrules only the rules before it
            return None
        if type(rule) is BannedTokens:
            data["banned"] += rule.tokens
        elif type(rule) is ForcedPrefix:
            data["prefix"] = rule.tokens
        elif type(rule) is MinimumLength:
            data["min_length"] = max(data["min_length"], rule.tokens)
        elif type(rule) is NoRepeatedNgram:  # a ban on short repeats is one on long ones too
            data["ngram"] = min(data["ngram"] or rule.size, rule.size)
        elif type(rule) is RepetitionPenalty and rule.divisor >= 1:
            data["repetition_cost"] += math.log(rule.divisor)
        else:
            return None
    return data


class BannedText:
    """Bans words and phrases by their text, so that no other tokenisation can spell them.

    The token that would complete one is banned. So a ban on `chat` leaves `achat`, and leaves
    `chaton` wherever the model spells it with other pieces.
    """

    def __init__(self, phrases: Sequence[str], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._reach = 4 * max(map(len, phrases), default=0) + 1  # tokens; a character is up to 4 bytes
        self._pattern = re.compile("|".join(map(whole_words, phrases)) or "(?!)")
        self._closers = [
            index for index in range(len(vocabulary)) if any(_can_end(p, vocabulary.decode([index])) for p in phrases)
        ]

    def restrict(self, written: Ints, bias: Floats) -> None:
        for tokens, row in zip(written[:, -self._reach :].tolist(), bias, strict=True):
            known = len(self._pattern.findall(self._vocabulary.decode(tokens)))
            for index in self._closers:
                if len(self._pattern.findall(self._vocabulary.decode([*tokens, index]))) > known:
                    row[index] = -np.inf


def _can_end(phrase: str, piece: str) -> bool:
    if piece == "\ufffd":  # one byte of a character
        return not phrase[-1].isascii()
    sizes = [size for size in range(1, len(piece) + 1) if phrase.endswith(piece[:size])]
    runs_on = [_has_edge(phrase[-1]) and piece[size : size + 1].isalnum() for size in sizes]
    return phrase in piece or not all(runs_on)


def _has_edge(character: str) -> bool:
    return character.isalnum() and not is_han(character)


def whole_words(phrase: str) -> str:
    """A pattern for `phrase` where it is not part of a longer word; Chinese has no such edges."""
    start, end = r"(?<!\w)" if _has_edge(phrase[:1]) else "", r"(?!\w)" if _has_edge(phrase[-1:]) else ""
    return start + re.escape(phrase) + end
