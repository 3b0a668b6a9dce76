"""A model folder's weights, checked and laid out as the native code wants them."""

import os

import numpy as np
from numpy.typing import NDArray

from nmtkit.architectures import EncoderSettings
from nmtkit.engine import _native
from nmtkit.engine.spec import describe, is_mixed
from nmtkit.errors import NmtkitError, unknown_name
from nmtkit.inputs import limits
from nmtkit.store.folder import INT8_WEIGHTS, ModelFolder
from nmtkit.store.weights import Weights
from nmtkit.tensors import positions
from nmtkit.tensors.protocols import Floats
from nmtkit.tensors.quantization import mix, quantize_rows
from nmtkit.tensors.shortlist import Ids, Shortlist

_OVERREAD = 8  # attention reads biases eight at a time
_LEFT_TO_PYTHON = "head."


def load_model(folder: ModelFolder, threads: int, kernel: str | None) -> tuple[_native.Model, str]:
    kernel = kernel or os.environ.get("NMTKIT_KERNEL") or _native.kernels()[0]
    if kernel not in _native.kernels():
        raise unknown_name("kernel for this CPU", kernel, _native.kernels())
    weights, preview, shortlist = folder.weights(prefer_int8=True), folder.preview(), folder.shortlist()
    source = WeightSource(weights, preview, shortlist, folder.config.network_settings)
    rank = preview.shape("preview.expand")[-1] if preview else 0
    try:
        model = _native.Model(describe(folder.config, rank, shortlist is not None), source, kernel, threads)
    except ValueError as error:
        raise NmtkitError(f"{weights.path}: {error}") from error
    source.require_all_read()
    return model, kernel


class WeightSource:
    """Answers the native loader's calls for tensors, refusing any of the wrong shape."""

    def __init__(
        self, weights: Weights, preview: Weights | None, shortlist: Shortlist | None, settings: EncoderSettings
    ) -> None:
        self._weights, self._preview, self._shortlist, self._settings = weights, preview, shortlist, settings
        self._unread = {name for name in weights if not name.startswith(_LEFT_TO_PYTHON)}

    def matrix(self, name: str, outputs: int, inputs: int) -> tuple[NDArray[np.int8], Floats]:
        weights = self._take(name, (outputs, inputs))
        if is_mixed(self._settings) and weights.path.name != INT8_WEIGHTS:  # only that copy is stored mixed
            return quantize_rows(mix(weights[name]))
        return weights.int8(name) or quantize_rows(weights[name])

    def floats(self, name: str, count: int) -> Floats:
        if name == "rotations":
            return positions.rotations(limits.SEQUENCE_TOKENS, self._settings)
        if name == "sinusoids":
            is_tensor2tensor = self._settings.positions == "tensor2tensor"
            return positions.sinusoids(limits.SEQUENCE_TOKENS, count // limits.SEQUENCE_TOKENS, is_tensor2tensor)
        if name.endswith(".relative_bias"):
            return self._relative_bias(name.removesuffix(".relative_bias"))
        width = self._settings.width
        is_table = name.endswith((".positions.weight", ".segments.weight"))
        return self._take(name, (count // width, width) if is_table else (count,))[name]

    def ids(self, name: str) -> Ids:
        return getattr(self._shortlist, name)

    def require_all_read(self) -> None:
        self._weights.refuse_unused(self._unread)

    def _take(self, name: str, shape: tuple[int, ...]) -> Weights:
        weights = self._preview if self._preview and name.startswith("preview.") else self._weights
        weights.require(name, shape)
        self._unread.discard(name)
        return weights

    def _relative_bias(self, stack: str) -> Floats:
        """(heads, every key-minus-query offset), so that a query's biases are one slice."""
        settings, name = self._settings, f"{stack}.relative.weight"
        self._take(name, (settings.relative_buckets, settings.heads))
        reach = settings.relative_distance
        buckets = positions.relative_buckets(settings.relative_buckets, reach, causal=stack == "decoder")
        offsets = np.arange(-limits.SEQUENCE_TOKENS, limits.SEQUENCE_TOKENS + _OVERREAD)
        return self._weights[name][buckets[offsets.clip(-reach, reach) + reach]].T
