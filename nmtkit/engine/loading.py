"""A model folder's weights, checked and laid out as the native code wants them."""

import numpy as np
from numpy.typing import NDArray

from nmtkit import limits, positions
from nmtkit.architectures import SequenceSettings
from nmtkit.protocols import Floats
from nmtkit.quantization import quantize_rows
from nmtkit.store import Weights

_OVERREAD = 8  # attention reads biases eight at a time


class WeightSource:
    """Answers the native loader's calls for tensors, refusing any of the wrong shape."""

    def __init__(self, weights: Weights, settings: SequenceSettings) -> None:
        self._weights, self._settings = weights, settings
        self._unread = set(weights)

    def matrix(self, name: str, outputs: int, inputs: int) -> tuple[NDArray[np.int8], Floats]:
        self._take(name, (outputs, inputs))
        return self._weights.int8(name) or quantize_rows(self._weights[name])

    def floats(self, name: str, count: int) -> Floats:
        if name in ("sinusoids", "rotations"):
            return positions.sinusoids(limits.SEQUENCE_TOKENS, count // limits.SEQUENCE_TOKENS)
        if name.endswith(".relative_bias"):
            return self._relative_bias(name.removesuffix(".relative_bias"))
        self._take(name, (count,))
        return self._weights[name]

    def require_all_read(self) -> None:
        self._weights.refuse_unused(self._unread)

    def _take(self, name: str, shape: tuple[int, ...]) -> None:
        self._weights.require(name, shape)
        self._unread.discard(name)

    def _relative_bias(self, stack: str) -> Floats:
        """(heads, every key-minus-query offset), so that a query's biases are one slice."""
        settings, name = self._settings, f"{stack}.relative.weight"
        self._take(name, (settings.relative_buckets, settings.heads))
        reach = settings.relative_distance
        buckets = positions.relative_buckets(settings.relative_buckets, reach, causal=stack == "decoder")
        offsets = np.arange(-limits.SEQUENCE_TOKENS, limits.SEQUENCE_TOKENS + _OVERREAD)
        return self._weights[name][buckets[offsets.clip(-reach, reach) + reach]].T
