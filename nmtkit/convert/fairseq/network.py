"""fairseq's Transformer as settings and weights of ours. Its sizes are read from the tensors."""

import numpy as np

from nmtkit.architectures import SequenceSettings
from nmtkit.convert.fairseq.checkpoint import FairseqCheckpoint
from nmtkit.convert.layers import FAIRSEQ_LAYER, read_layers, read_modules
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.tensors.positions import sinusoids
from nmtkit.tensors.protocols import Floats

_STACKS = {"encoder": "max_source_positions", "decoder": "max_target_positions"}
_FIRST_POSITION = 2  # the one after padding's id
_TANH_GELUS = {"gelu_accurate": "gelu_pytorch_tanh", "gelu_fast": "gelu_pytorch_tanh"}


def read_network(checkpoint: FairseqCheckpoint) -> tuple[SequenceSettings, dict[str, Floats]]:
    """The weights have a `source_embedding` only if it differs from the target's."""
    config = checkpoint.config
    if not all(map(checkpoint.count_layers, _STACKS)):
        raise NmtkitError(f"{checkpoint.name}: arch={config.get('arch')} is not a Transformer that translates")
    checkpoint.require({"cross_self_attention": False, "no_cross_attention": False, "adaptive_input": False})
    checkpoint.require({"adaptive_softmax_cutoff": None})
    heads, pre_norm = config["encoder_attention_heads"], config.get("encoder_normalize_before", False)
    checkpoint.require({"decoder_attention_heads": heads, "decoder_normalize_before": pre_norm})
    weights = _embeddings(checkpoint)
    width = weights["embedding.weight"].shape[1]
    for stack in _STACKS:
        weights |= read_layers(
            checkpoint, stack, checkpoint.count_layers(stack), f"{stack}.layers.{{}}.", FAIRSEQ_LAYER
        )
        checkpoint.refuse_unless(f"{stack}_embed_dim", len(weights[f"{stack}.layers.0.ffn.norm.weight"]), [width])
    activation = config.get("activation_fn", "relu")
    chosen = {"activation": checkpoint.activation("activation_fn", _TANH_GELUS.get(activation, activation))}
    settings = SequenceSettings(
        width=width,
        heads=heads,
        ffn=max(len(tensor) for name, tensor in weights.items() if name.endswith("ffn.input.bias")),
        encoder_layers=checkpoint.count_layers("encoder"),
        decoder_layers=checkpoint.count_layers("decoder"),
        dropout=config.get("dropout", 0.1),
        pre_norm=bool(pre_norm),
        bias=True,
        scale_embedding=not config.get("no_scale_embedding"),
        tie_output="output_weight" not in weights,
        positions="learned",
        learned_positions=min(limits.SEQUENCE_TOKENS, max(config.get(name, 1024) for name in _STACKS.values())),
        embedding_norm="encoder.layernorm_embedding.weight" in checkpoint,
        **chosen,  # type: ignore[arg-type]
    )
    norms = {"embedding_norm": "layernorm_embedding"} if settings.embedding_norm else {}
    norms |= {"norm": "layer_norm"} if settings.pre_norm else {}
    for stack in _STACKS:
        weights |= read_modules(checkpoint, norms, f"{stack}.", f"{stack}.")
        weights[f"{stack}.positions.weight"] = _positions(checkpoint, stack, settings)
    checkpoint.refuse_unread()
    return settings, {name: _widened(name, tensor, settings.ffn) for name, tensor in weights.items()}


def _embeddings(checkpoint: FairseqCheckpoint) -> dict[str, Floats]:
    """A table that is shared is saved under each of its names."""
    embedding = checkpoint["decoder.embed_tokens.weight"]
    others = {"source_embedding.weight": checkpoint["encoder.embed_tokens.weight"]}
    if "decoder.output_projection.weight" in checkpoint:
        others["output_weight"] = checkpoint["decoder.output_projection.weight"]
    own = {name: table for name, table in others.items() if not np.array_equal(table, embedding)}
    return {"embedding.weight": embedding, **own}


def _positions(checkpoint: FairseqCheckpoint, stack: str, settings: SequenceSettings) -> Floats:
    """Always a table, which also serves sinusoids that do not start from 0, and a model with no positions."""
    rows, name = _FIRST_POSITION + settings.learned_positions, f"{stack}.embed_positions.weight"
    if checkpoint.config.get("no_token_positional_embeddings"):
        return np.zeros((settings.learned_positions, settings.width), np.float32)
    table = checkpoint[name] if name in checkpoint else sinusoids(rows, settings.width, tensor2tensor=True)
    return table[np.arange(_FIRST_POSITION, rows).clip(max=len(table) - 1)]


def _widened(name: str, tensor: Floats, ffn: int) -> Floats:
    """One half's feed-forward layers may be narrower, as in the WMT19 models. Units of zeros change nothing."""
    if ".ffn.input." in name:
        return np.pad(tensor, [(0, ffn - len(tensor)), (0, 0)][: tensor.ndim])
    return np.pad(tensor, [(0, 0), (0, ffn - tensor.shape[1])]) if name.endswith(".ffn.output.weight") else tensor
