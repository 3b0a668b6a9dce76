"""One description of a Transformer's layers, by which each family's tensors are found."""

from collections.abc import Mapping

from nmtkit.convert.checkpoints import Checkpoint
from nmtkit.tensors.protocols import Floats

Modules = Mapping[str, str]
"""Each of our modules, with the modules of theirs that it stacks, parted by spaces. `{}` is a layer's number."""

FAIRSEQ_LAYER: Modules = {
    "attention.input": "self_attn.q_proj self_attn.k_proj self_attn.v_proj",
    "attention.output": "self_attn.out_proj",
    "attention.norm": "self_attn_layer_norm",
    "cross.input": "encoder_attn.q_proj",
    "cross.memory": "encoder_attn.k_proj encoder_attn.v_proj",
    "cross.output": "encoder_attn.out_proj",
    "cross.norm": "encoder_attn_layer_norm",
    "ffn.input": "fc1",
    "ffn.output": "fc2",
    "ffn.norm": "final_layer_norm",
}
"""As BART and its descendants name them, Marian among them."""


def read_layers(
    checkpoint: Checkpoint, stack: str, count: int, their_layer: str, modules: Modules, bias: bool = True
) -> dict[str, Floats]:
    """`stack` is encoder or decoder, and `their_layer` the start of a layer's names."""
    weights: dict[str, Floats] = {}
    for layer in range(count):
        own = {ours: theirs for ours, theirs in modules.items() if stack == "decoder" or not ours.startswith("cross.")}
        weights |= read_modules(checkpoint, own, f"{stack}.layers.{layer}.", their_layer.format(layer), bias)
    return weights


def read_modules(
    checkpoint: Checkpoint, modules: Modules, our_start: str = "", their_start: str = "", bias: bool = True
) -> dict[str, Floats]:
    return {
        f"{our_start}{ours}.{kind}": checkpoint.stacked(*(f"{their_start}{each}.{kind}" for each in theirs.split()))
        for ours, theirs in modules.items()
        for kind in ("weight", "bias")[: 1 + bias]
    }
