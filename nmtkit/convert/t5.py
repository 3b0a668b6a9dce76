"""T5, Flan-T5 and mT5 as settings and weights of our Transformer."""

import re
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from nmtkit.architectures import SequenceSettings, Sizes
from nmtkit.convert.checkpoints import Checkpoint, Converted
from nmtkit.convert.layers import Modules, read_layers
from nmtkit.convert.tokenizers import read_tokenizer
from nmtkit.store.config import ModelConfig
from nmtkit.tensors.protocols import Floats, Specials
from nmtkit.text.vocabulary import SubwordVocabulary, Vocabularies

_SPECIALS = Specials(pad=0, eos=1, unk=2, bos=0)


def convert(checkpoint: Checkpoint, settings: SequenceSettings) -> Converted:
    embedding = checkpoint["shared.weight" if "shared.weight" in checkpoint else "encoder.embed_tokens.weight"]
    weights, rows = {"embedding.weight": embedding}, len(embedding)
    # Only the first T5 ties its output layer, and scales what that reads. A head in its file is a stale copy.
    is_tied = checkpoint.config.get("tie_word_embeddings", True) and checkpoint.config["model_type"] == "t5"
    is_scaled = checkpoint.config.get("scale_decoder_outputs", is_tied)
    if "lm_head.weight" in checkpoint and not (is_tied and is_scaled):
        weights["output_weight"], settings = checkpoint["lm_head.weight"], replace(settings, tie_output=False)
    weights |= _stacks(checkpoint, settings, settings.width**-0.5 if is_scaled else 1)
    vocabulary = (
        SubwordVocabulary(checkpoint.read("spiece.model"), _SPECIALS)
        if checkpoint.has("spiece.model")
        else read_tokenizer(checkpoint, _SPECIALS.bos)
    )
    config = ModelConfig(
        task="translation",
        arch="transformer",
        settings=asdict(settings),
        sizes=Sizes(rows, rows, pad=_SPECIALS.pad, bos=_SPECIALS.bos),
        longest=256,
        length_ratio=2.5,
        prefixes=_prefixes(checkpoint.config),
    )
    return Converted(config, Vocabularies(vocabulary, vocabulary), weights)


def read_settings(checkpoint: Checkpoint) -> SequenceSettings:
    checkpoint.require({"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 0, "is_encoder_decoder": True})
    config = checkpoint.config
    projection = config.get("feed_forward_proj", "relu" if config["model_type"] == "t5" else "gated-gelu")
    activation = "gelu_new" if projection == "gated-gelu" else projection.removeprefix("gated-")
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
        **values,
    )


def layer_modules(stack: str, gated: bool) -> Modules:
    last = 1 if stack == "encoder" else 2
    own, cross, ffn = "0.SelfAttention", "1.EncDecAttention", f"{last}.DenseReluDense"
    return {
        "attention.input": f"{own}.q {own}.k {own}.v", "attention.output": f"{own}.o",
        "cross.input": f"{cross}.q", "cross.memory": f"{cross}.k {cross}.v", "cross.output": f"{cross}.o",
        "ffn.input": f"{ffn}.wi_0 {ffn}.wi_1" if gated else f"{ffn}.wi", "ffn.output": f"{ffn}.wo",
        "attention.norm": "0.layer_norm", "cross.norm": "1.layer_norm", "ffn.norm": f"{last}.layer_norm",
    }  # fmt: skip


def _stacks(checkpoint: Checkpoint, settings: SequenceSettings, output_scale: float) -> dict[str, Floats]:
    weights: dict[str, Floats] = {}
    for stack, count in (("encoder", settings.encoder_layers), ("decoder", settings.decoder_layers)):
        modules, own = layer_modules(stack, settings.gated), "0.SelfAttention"
        weights |= read_layers(checkpoint, stack, count, f"{stack}.block.{{}}.layer.", modules, bias=False)
        weights[f"{stack}.norm.weight"] = checkpoint[f"{stack}.final_layer_norm.weight"]
        weights[f"{stack}.relative.weight"] = checkpoint[f"{stack}.block.0.layer.{own}.relative_attention_bias.weight"]
    for name, matrix in weights.items():
        if name.endswith(("attention.input.weight", "cross.input.weight")):  # we divide the scores, and T5 does not
            matrix[: settings.heads * settings.head_size] *= np.float32(settings.head_size**0.5)
    weights["decoder.norm.weight"] = weights["decoder.norm.weight"] * np.float32(output_scale)
    return weights


def _prefixes(config: dict[str, Any]) -> dict[str, str]:
    tasks = config.get("task_specific_params") or {}
    pairs = {task: re.fullmatch(r"translation_(\w+)_to_(\w+)", task) for task in tasks}
    return {
        f"{pair[1]}-{pair[2]}": tasks[task]["prefix"]
        for task, pair in pairs.items()
        if pair and "prefix" in tasks[task]
    }
