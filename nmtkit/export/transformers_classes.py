"""The classes of transformers that can express a Transformer of ours, with their settings and tensors' names."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nmtkit.architectures import SequenceSettings
from nmtkit.convert import t5
from nmtkit.convert.layers import FAIRSEQ_LAYER, Modules
from nmtkit.export.tables import position_table
from nmtkit.tensors.protocols import Floats

_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "gelu_tanh": "gelu_new", "silu": "swish"}
_BART_OFFSET = 2  # of its first position


@dataclass(frozen=True)
class ModelClass:
    name: str
    model_type: str
    needs: dict[str, tuple[Any, ...]]
    """The values that it allows of each setting."""

    def misfits(self, settings: SequenceSettings) -> list[str]:
        return [
            f"{name}={getattr(settings, name)}, not {allowed[0]}".lower()
            for name, allowed in self.needs.items()
            if getattr(settings, name) not in allowed
        ]


def _bart_like(name: str, model_type: str, pre_norm: bool, embedding_norm: bool, *positions: str) -> ModelClass:
    needs = {"positions": positions, "pre_norm": (pre_norm,), "embedding_norm": (embedding_norm,)}
    return ModelClass(name, model_type, needs | {"norm": ("layer",), "norm_epsilon": (1e-5,), "gated": (False,)})


_ANY_TABLE = ("sinusoidal", "tensor2tensor", "learned")
# Marian's class would load another table of positions, but drops it when it saves.
MARIAN = _bart_like("MarianMTModel", "marian", False, False, "sinusoidal")
_T5_OFF = ("bias", "output_bias", "scale_embedding", "embedding_norm", "zero_start")
T5 = ModelClass(
    "T5ForConditionalGeneration",
    "t5",
    {"positions": ("relative",), "norm": ("rms",), "pre_norm": (True,)} | dict.fromkeys(_T5_OFF, (False,)),
)
CLASSES = (
    MARIAN,
    _bart_like("PegasusForConditionalGeneration", "pegasus", True, False, *_ANY_TABLE),
    _bart_like("BartForConditionalGeneration", "bart", False, True, *_ANY_TABLE),
    T5,
)


def bart_stacks(
    kind: ModelClass, settings: SequenceSettings, weights: dict[str, Floats]
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """Their settings, and their tensors but for the tables of tokens."""
    config: dict[str, Any] = {"d_model": settings.width, "dropout": settings.dropout}
    config |= {"activation_function": _ACTIVATIONS[settings.activation], "scale_embedding": settings.scale_embedding}
    tensors: dict[str, Floats] = {}
    for stack in ("encoder", "decoder"):
        count, positions = getattr(settings, f"{stack}_layers"), position_table(weights, settings, stack)
        assert positions is not None
        config |= {f"{stack}_layers": count, f"{stack}_attention_heads": settings.heads}
        config |= {f"{stack}_ffn_dim": settings.ffn_size, "max_position_embeddings": len(positions)}
        for layer in range(count):
            tensors |= _renamed(weights, FAIRSEQ_LAYER, f"{stack}.layers.{layer}.", f"model.{stack}.layers.{layer}.")
        norms = {"embedding_norm": "layernorm_embedding", "norm": "layer_norm"}
        tensors |= _renamed(weights, norms, f"{stack}.", f"model.{stack}.")
        if kind is not MARIAN:
            offset = _BART_OFFSET if settings.embedding_norm else 0
            tensors[f"model.{stack}.embed_positions.weight"] = np.pad(positions, ((offset, 0), (0, 0)))
    matrices = {name: tensor for name, tensor in tensors.items() if ".layers." in name and tensor.ndim == 2}
    zeros = {f"{name.removesuffix('weight')}bias": np.zeros(len(own), np.float32) for name, own in matrices.items()}
    return config, zeros | tensors


def t5_stacks(
    settings: SequenceSettings, weights: dict[str, Floats], is_tied: bool
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """What `convert.t5` does, undone."""
    activation = _ACTIVATIONS[settings.activation]
    if settings.gated:  # gated-gelu is the approximate one
        activation = "gated-" + {"gelu_new": "gelu", "gelu": "gelu_python"}.get(activation, activation)
    config = {
        "d_model": settings.width, "num_heads": settings.heads, "d_kv": settings.head_size, "d_ff": settings.ffn_size,
        "num_layers": settings.encoder_layers, "num_decoder_layers": settings.decoder_layers,
        "dropout_rate": settings.dropout, "feed_forward_proj": activation, "layer_norm_epsilon": settings.norm_epsilon,
        "relative_attention_num_buckets": settings.relative_buckets,
        "relative_attention_max_distance": settings.relative_distance,
    }  # fmt: skip
    tensors: dict[str, Floats] = {}
    for stack in ("encoder", "decoder"):
        modules = t5.layer_modules(stack, settings.gated)
        for layer in range(getattr(settings, f"{stack}_layers")):
            tensors |= _renamed(weights, modules, f"{stack}.layers.{layer}.", f"{stack}.block.{layer}.layer.")
        ends = {"norm": "final_layer_norm", "relative": "block.0.layer.0.SelfAttention.relative_attention_bias"}
        tensors |= _renamed(weights, ends, f"{stack}.", f"{stack}.")
    scales = {name: settings.head_size**-0.5 for name in tensors if name.endswith(".q.weight")}
    scales["decoder.final_layer_norm.weight"] = settings.width**0.5 if is_tied else 1
    return config, tensors | {name: tensors[name] * np.float32(scale) for name, scale in scales.items()}


def _renamed(weights: dict[str, Floats], modules: Modules, our_start: str, their_start: str) -> dict[str, Floats]:
    """The reverse of `read_modules`, for those that the model has."""
    return {
        f"{their_start}{name}.{kind}": part
        for ours, theirs in modules.items()
        for kind in ("weight", "bias")
        if (stacked := weights.get(f"{our_start}{ours}.{kind}")) is not None
        for name, part in zip(theirs.split(), np.split(stacked, len(theirs.split())), strict=True)
    }
