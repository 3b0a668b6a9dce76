"""Short hashes of stretches of a text, by which one can be found again without having been stored."""

from collections.abc import Sequence

import numpy as np

DIGITS = 10
_MASK = 16**DIGITS - 1
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_MIXERS = np.array([pow(_BASE, power, 2**64) for power in range(3, 11)], np.uint64)


class Fingerprints:
    """Rabin and Karp's: a polynomial in the characters, of which every stretch's is a difference of two sums."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
        self._inverses = _powers(_INVERSE, len(text) + 1)
        self._sums = np.zeros(len(text) + 1, np.uint64)
        np.cumsum((self._codes + 1) * _powers(_BASE, len(text)), out=self._sums[1:])

    def of(self, start: int, end: int) -> int:
        return (self._sums.item(end) - self._sums.item(start)) * self._inverses.item(start) & _MASK

    def find(self, fingerprint: int, length: int, start: int, end: int) -> list[int]:
        """Each place between `start` and `end` where such a stretch begins."""
        last = max(start, end - length + 1)
        found = (self._sums[start + length : last + length] - self._sums[start:last]) * self._inverses[start:last]
        return (np.flatnonzero(found & _MASK == fingerprint) + start).tolist()

    def sketches(self, spans: Sequence[tuple[int, int]]) -> list[str]:
        """MinHash: the more of their triples of letters two stretches share, the more digits their sketches do."""
        if not spans:
            return []
        codes = np.append(self._codes, np.zeros(3, np.uint64))
        triples = codes[:-2] << 42 | codes[1:-1] << 21 | codes[2:]
        triples = triples * _MIXERS[0] >> 29 ^ triples
        bounds = np.array([at for start, end in spans for at in (start, max(start, end - 2))])
        digits = np.array([np.minimum.reduceat(triples * mixer, bounds) for mixer in _MIXERS])[:, ::2] >> 32 & 15
        return ["".join(f"{digit:x}" for digit in own) for own in digits.T.tolist()]


def fingerprint(text: str) -> int:
    return Fingerprints(text).of(0, len(text))


def likeness(one: str, other: str) -> float:
    """Of two sketches, from 0 to 1."""
    return sum(a == b for a, b in zip(one, other, strict=False)) / len(_MIXERS)


def _powers(base: int, count: int) -> np.ndarray:
    factors = np.full(count, base, np.uint64)
    factors[:1] = 1
    return np.cumprod(factors)
