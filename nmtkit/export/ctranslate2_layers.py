"""Our Transformer's stacks as CTranslate2's variables."""

from dataclasses import dataclass

import numpy as np

from nmtkit.architectures import SequenceSettings
from nmtkit.export.ctranslate2_file import Variables, under
from nmtkit.export.tables import position_table
from nmtkit.tensors.protocols import Floats

_ACTIVATIONS = ("relu", "gelu_tanh", "silu", "gelu")  # in the order of its enumeration
_IDLE_HEAD = 4
_SANDWICH_NORMS = ("input", "post_attention", "pre_feedforward", "post_feedforward")


@dataclass(frozen=True)
class Stack:
    name: str
    settings: SequenceSettings
    weights: dict[str, Floats]

    def variables(self) -> Variables:
        """All but the tables of tokens."""
        settings, count = self.settings, getattr(self.settings, f"{self.name}_layers")
        found: Variables = {
            "num_heads": np.int16(settings.heads),
            "pre_norm": np.int8(settings.pre_norm),
            "activation": np.int8(_ACTIVATIONS.index(settings.activation)),
            "scale_embeddings": np.int8(settings.scale_embedding),
        }
        found |= under("layernorm_embedding", self._norm(f"{self.name}.embedding_norm"))
        found |= under("layer_norm", self._norm(f"{self.name}.norm"))
        layers = [self._layer(f"{self.name}.layers.{index}") for index in range(count)]
        if (positions := position_table(self.weights, settings, self.name)) is not None:
            found["position_encodings/encodings"] = positions
            if settings.rotary:  # it adds positions only if its first layer rotates none
                layers.insert(0, self._idle_layer())
        for index, layer in enumerate(layers):
            found |= under(f"layer_{index}", layer)
        return under(self.name, found)

    @property
    def _crosses(self) -> bool:
        return self.name == "decoder" and self.settings.encoder != "none"

    def _layer(self, layer: str) -> Variables:
        size = self.settings.head_size
        heads = {"head_dim": np.int32(size), "queries_scale": np.float32(size**-0.5)}
        own = self._sublayer(f"{layer}.attention", "input", "output") | heads | self._attended_positions()
        own["num_heads_kv"] = np.int32(self.settings.key_heads)
        for part in ("query", "key"):
            own |= under(f"{part[0]}_norm", self._norm(f"{layer}.attention.{part}_norm"))
        found = under("self_attention", own) | under("ffn", self._feed_forward(f"{layer}.ffn"))
        if self._crosses:
            found |= under("attention", self._sublayer(f"{layer}.cross", "input", "memory", "output") | heads)
        return found

    def _attended_positions(self) -> Variables:
        if self.settings.rotary:  # 0 turns the whole head
            base = np.float32(getattr(self.settings, "rotary_base", 10_000))
            return {"rotary_dim": np.int32(0), "rotary_interleave": np.int8(True), "rotary_base": base}
        if self.settings.positions == "relative":
            table, reach = self.weights[f"{self.name}.relative.weight"], np.int32(self.settings.relative_distance)
            return {"relative_attention_bias": table, "relative_attention_max_distance": reach}
        return {}

    def _feed_forward(self, module: str) -> Variables:
        found = self._sublayer(module, "input", "output")
        for kind in ("weight", "bias"):
            if self.settings.gated and f"linear_0/{kind}" in found:
                found[f"linear_0/{kind}"], found[f"linear_0_noact/{kind}"] = np.split(found[f"linear_0/{kind}"], 2)
        return found

    def _sublayer(self, module: str, *linears: str) -> Variables:
        found = under("layer_norm", self._norm(f"{module}.norm"))
        for index, linear in enumerate(linears):
            found |= under(f"linear_{index}", self._take(f"{module}.{linear}", "weight", "bias"))
        return found

    def _norm(self, module: str) -> Variables:
        return self._take(module, "gamma", "beta")

    def _take(self, module: str, weight: str, bias: str) -> Variables:
        names = {weight: f"{module}.weight", bias: f"{module}.bias"}
        return {theirs: self.weights[ours] for theirs, ours in names.items() if ours in self.weights}

    def _idle_layer(self) -> Variables:
        """A narrow layer of zeros, which passes its input on."""
        width, inner = self.settings.width, _IDLE_HEAD * self.settings.heads
        expanded = {"self_attention": [3 * inner], "ffn": [inner]}
        if self._crosses:
            expanded["attention"] = [inner, 2 * inner]
        found: Variables = {f"{name}/head_dim": np.int32(_IDLE_HEAD) for name in expanded if name != "ffn"}
        for name, sizes in expanded.items():
            for index, shape in enumerate([*((size, width) for size in sizes), (width, inner)]):
                found[f"{name}/linear_{index}/weight"] = np.zeros(shape, np.float32)
        # A post-norm layer would normalise what it passes on, so there the norms stand around each branch instead.
        inside, around = [f"{name}/layer_norm" for name in expanded], [f"{n}_layer_norm" for n in _SANDWICH_NORMS]
        for norm in inside if self.settings.pre_norm else around:
            found |= under(norm, {"gamma": np.ones(width, np.float32), "beta": np.zeros(width, np.float32)})
        return found
