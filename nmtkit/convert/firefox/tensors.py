"""Where each of our tensors lies among Marian's. Import reads this table one way, and export the other."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from nmtkit.architectures import SequenceSettings, Sizes

_FEED_FORWARD = {"ffn.input": "ffn_W1", "ffn.output": "ffn_W2", "ffn.norm": "ffn_ffn_ln"}
_ENCODER = {"attention.input": "self_Wq self_Wk self_Wv", "attention.output": "self_Wo", "attention.norm": "self_Wo_ln"}
_DECODER = {
    "ssru.input": "rnn_W", "ssru.forget": "rnn_Wf", "ssru.norm": "rnn_ffn_ln",
    "cross.input": "context_Wq", "cross.memory": "context_Wk context_Wv", "cross.output": "context_Wo",
    "cross.norm": "context_Wo_ln",
}  # fmt: skip


class Place(NamedTuple):
    ours: str
    theirs: list[str]
    """The parts that ours stacks."""
    kind: Literal["embedding", "matrix", "vector"]
    shape: tuple[int, int]
    """Of each part, as Marian declares it: a matrix is (inputs, outputs), and a vector (1, n)."""


def places(settings: SequenceSettings, sizes: Sizes) -> Iterator[Place]:
    width = settings.width
    yield Place("embedding.weight", ["Wemb" if sizes.joined else "decoder_Wemb"], "embedding", (sizes.target, width))
    if not sizes.joined:
        yield Place("source_embedding.weight", ["encoder_Wemb"], "embedding", (sizes.source, width))
    yield Place("output_bias", ["decoder_ff_logit_out_b"], "vector", (1, sizes.target))
    stacks = ("encoder", settings.encoder_layers, _ENCODER), ("decoder", settings.decoder_layers, _DECODER)
    for stack, layers, modules in stacks:
        for layer in range(layers):
            for module, parts in (modules | _FEED_FORWARD).items():
                theirs = [f"{stack}_l{layer + 1}_{part}" for part in parts.split()]
                yield from _module(f"{stack}.layers.{layer}.{module}", theirs, settings)


def _module(ours: str, theirs: list[str], settings: SequenceSettings) -> Iterator[Place]:
    if ours.endswith(".norm"):
        yield Place(f"{ours}.weight", [f"{theirs[0]}_scale"], "vector", (1, settings.width))
        yield Place(f"{ours}.bias", [f"{theirs[0]}_bias"], "vector", (1, settings.width))
        return
    inputs = settings.ffn_size if ours.endswith("ffn.output") else settings.width
    outputs = settings.ffn_size if ours.endswith("ffn.input") else settings.width
    yield Place(f"{ours}.weight", theirs, "matrix", (inputs, outputs))
    if not ours.endswith("ssru.input"):
        yield Place(f"{ours}.bias", [name.replace("_W", "_b") for name in theirs], "vector", (1, outputs))
