"""The engine under a pretrained classifier's head."""

from collections.abc import Sequence

import numpy as np

from nmtkit.engine.loading import load_model
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.protocols import Floats, Tokens


class EngineClassifier:
    def __init__(self, folder: ModelFolder, threads: int, kernel: str | None = None) -> None:
        self._model, _ = load_model(folder, threads, kernel)
        self._settings, self._start = folder.config.network_settings, folder.config.sizes.bos
        weights, width = folder.weights(), self._settings.width
        self._head = []
        for name, outputs in (("head.hidden", width), ("head.output", len(folder.config.labels))):
            weights.require(f"{name}.weight", (outputs, width))
            weights.require(f"{name}.bias", (outputs,))
            self._head.append((weights[f"{name}.weight"], weights[f"{name}.bias"]))

    def logits(self, examples: Sequence[Sequence[Tokens]]) -> Floats:
        """(examples, labels), for each example's one or two texts."""
        joined = [[token for text in texts for token in text] for texts in examples]
        if self._settings.decoder_layers:
            states = self._model.decoder_states(joined, [[self._start, *ids[:-1]] for ids in joined], False)
        else:
            firsts = [len(texts[0]) for texts in examples]
            states = self._model.encoder_states(joined, firsts, self._settings.pooling == "mean")
        # A stack of one-row products, so that an example's batch cannot change its rounding.
        (first, first_bias), (second, second_bias) = self._head
        hidden = states.reshape(len(joined), 1, -1) @ first.T + first_bias
        hidden = np.tanh(hidden) if self._settings.head_activation == "tanh" else np.maximum(hidden, 0)
        return (hidden @ second.T + second_bias)[:, 0]
