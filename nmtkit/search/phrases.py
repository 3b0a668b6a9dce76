"""Phrases that the output must hold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from nmtkit.tensors.protocols import Floats, Ints, Tokens


@dataclass(frozen=True)
class RequiredPhrases:
    phrases: Sequence[Tokens]
    eos: int
    max_length: int
    ordered: bool = False
    word_parts: Ints | None = None
    """Tokens that would run on from a phrase's last word, and so make it another word."""

    @property
    def _slack(self) -> int:
        """A phrase left half written must be written again, so one step can cost this many."""
        return max(map(len, self.phrases)) - 1

    def status(self, written: Tokens) -> tuple[int, Collection[int]]:
        """How many required tokens are still to come, and which tokens would lessen that."""
        written, start = list(written), 0
        unmet: list[list[int]] = []
        for phrase in map(list, self.phrases):
            end = None if self.ordered and unmet else _find_end(written, phrase, start)
            if end is None:
                unmet.append(phrase)
            elif self.ordered:
                start = end
        begun = [(_overlap(written[start:], phrase), phrase) for phrase in unmet[: 1 if self.ordered else None]]
        furthest = max((count for count, _ in begun), default=0)
        wanted = {phrase[count] for count, phrase in begun if count == furthest}
        return sum(map(len, unmet)) - furthest, sorted(wanted)

    def restrict(self, written: Ints, bias: Floats) -> None:
        for tokens, row in zip(written.tolist(), bias, strict=True):
            missing, wanted = self.status(tokens)
            saved = row[list(wanted)]
            if missing:
                row[self.eos] = -np.inf
            if missing and missing + self._slack >= self.max_length - len(tokens):  # no step is left to spare
                row[:] = -np.inf
            if self.word_parts is not None and any(tokens[-len(p) :] == list(p) for p in self.phrases):
                row[self.word_parts] = -np.inf
            row[list(wanted)] = saved


def _find_end(written: list[int], phrase: list[int], start: int) -> int | None:
    ends = range(start + len(phrase), len(written) + 1)
    return next((end for end in ends if written[end - len(phrase) : end] == phrase), None)


def _overlap(written: list[int], phrase: list[int]) -> int:
    """The length of the longest start of `phrase` that `written` ends with."""
    return next((n for n in range(len(phrase) - 1, 0, -1) if written[-n:] == phrase[:n]), 0)
