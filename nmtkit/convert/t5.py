"""T5 and Flan-T5 as settings and weights of our Transformer."""

import re
from dataclasses import asdict
from typing import Any

import numpy as np

from nmtkit.architectures import SequenceSettings, Sizes
from nmtkit.convert.checkpoints import Checkpoint, Converted
from nmtkit.protocols import Floats, Specials
from nmtkit.store import ModelConfig
from nmtkit.text.vocabulary import SubwordVocabulary, Vocabularies

_SPECIALS = Specials(pad=0, eos=1, unk=2, bos=0)


def convert(checkpoint: Checkpoint) -> Converted:
    checkpoint.require({"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 0, "is_encoder_decoder": True})
    settings = _settings(checkpoint)
    vocabulary = SubwordVocabulary(checkpoint.read("spiece.model"), _SPECIALS)
    rows = len(checkpoint["shared.weight"])
    config = ModelConfig(
        task="translation",
        arch="transformer",
        settings=asdict(settings),
        sizes=Sizes(rows, rows, pad=_SPECIALS.pad, bos=_SPECIALS.bos),
        longest=256,
        length_ratio=2.5,
        prefixes=_prefixes(checkpoint.config),
    )
    return Converted(config, Vocabularies(vocabulary, vocabulary), _weights(checkpoint, settings))


def _settings(checkpoint: Checkpoint) -> SequenceSettings:
    config = checkpoint.config
    projection = config.get("feed_forward_proj", "relu")
    activation = "gelu_new" if projection == "gated-gelu" else projection.removeprefix("gated-")
    head = checkpoint.tensors.get("lm_head.weight")
    values: dict[str, Any] = {"activation": checkpoint.activation("feed_forward_proj", activation)}
    return SequenceSettings(
        width=config["d_model"],
        heads=config["num_heads"],
        head_width=config["d_kv"],
        ffn=config["d_ff"],
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
        dropout=config.get("dropout_rate", 0.1),
        gated=projection.startswith("gated-"),
        norm="rms",
        norm_epsilon=config.get("layer_norm_epsilon", 1e-6),
        positions="relative",
        relative_buckets=config.get("relative_attention_num_buckets", 32),
        relative_distance=config.get("relative_attention_max_distance", 128),
        scale_embedding=False,
        tie_output=head is None or np.array_equal(head, checkpoint["shared.weight"]),
        **values,
    )


def _weights(checkpoint: Checkpoint, settings: SequenceSettings) -> dict[str, Floats]:
    weights = {"embedding.weight": checkpoint["shared.weight"]}
    if not settings.tie_output:
        weights["output_weight"] = checkpoint["lm_head.weight"]
    unscale = np.float32(settings.head_size**0.5)  # we divide attention scores by this, and T5 does not
    for stack, layers in (("encoder", settings.encoder_layers), ("decoder", settings.decoder_layers)):
        weights[f"{stack}.norm.weight"] = checkpoint[f"{stack}.final_layer_norm.weight"]
        weights[f"{stack}.relative.weight"] = checkpoint[
            f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        ]
        sublayers = ["attention", "cross", "ffn"] if stack == "decoder" else ["attention", "ffn"]
        for layer in range(layers):
            for index, sublayer in enumerate(sublayers):
                theirs, ours = f"{stack}.block.{layer}.layer.{index}", f"{stack}.layers.{layer}.{sublayer}"
                weights[f"{ours}.norm.weight"] = checkpoint[f"{theirs}.layer_norm.weight"]
                matrices = _matrices(checkpoint, theirs, sublayer, settings.gated, unscale)
                weights |= {f"{ours}.{name}.weight": matrix for name, matrix in matrices.items()}
    config = checkpoint.config
    if config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)):
        weights["decoder.norm.weight"] = weights["decoder.norm.weight"] * np.float32(settings.width**-0.5)
    return weights


def _matrices(
    checkpoint: Checkpoint, theirs: str, sublayer: str, gated: bool, unscale: np.float32
) -> dict[str, Floats]:
    if sublayer == "ffn":
        inputs = (f"{theirs}.DenseReluDense.{name}.weight" for name in (("wi_0", "wi_1") if gated else ("wi",)))
        return {"input": checkpoint.stacked(*inputs), "output": checkpoint[f"{theirs}.DenseReluDense.wo.weight"]}
    module = "SelfAttention" if sublayer == "attention" else "EncDecAttention"
    query, key, value, output = (checkpoint[f"{theirs}.{module}.{name}.weight"] for name in "qkvo")
    if sublayer == "attention":
        return {"input": np.concatenate([query * unscale, key, value]), "output": output}
    return {"input": query * unscale, "memory": np.concatenate([key, value]), "output": output}


def _prefixes(config: dict[str, Any]) -> dict[str, str]:
    tasks = config.get("task_specific_params") or {}
    pairs = {task: re.fullmatch(r"translation_(\w+)_to_(\w+)", task) for task in tasks}
    return {
        f"{pair[1]}-{pair[2]}": tasks[task]["prefix"]
        for task, pair in pairs.items()
        if pair and "prefix" in tasks[task]
    }
