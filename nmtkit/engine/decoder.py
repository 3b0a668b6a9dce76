"""The engine as a `Decoder`."""

import os
from collections.abc import Sequence

from nmtkit.engine import _native
from nmtkit.engine.loading import WeightSource
from nmtkit.engine.spec import describe
from nmtkit.errors import NmtkitError, unknown_name
from nmtkit.protocols import State, Tokens
from nmtkit.store import ModelFolder


class EngineDecoder:
    runs_on = "engine"

    def __init__(self, folder: ModelFolder, threads: int, kernel: str | None = None) -> None:
        """`kernel` defaults to the variable NMTKIT_KERNEL, and then to the fastest that the CPU runs."""
        self.kernel = kernel or os.environ.get("NMTKIT_KERNEL") or _native.kernels()[0]
        if self.kernel not in _native.kernels():
            raise unknown_name("kernel for this CPU", self.kernel, _native.kernels())
        self.vocabulary_size = folder.config.sizes.target
        self.specials = folder.vocabularies.target.specials
        weights = folder.weights(prefer_int8=True)
        source = WeightSource(weights, folder.config.network_settings)
        try:
            self._model = _native.Model(describe(folder.config), source, self.kernel, threads)
        except ValueError as error:
            raise NmtkitError(f"{weights.path}: {error}") from error
        source.require_all_read()

    def start(self, sources: Sequence[Tokens]) -> State:
        return self._model.start(sources)
