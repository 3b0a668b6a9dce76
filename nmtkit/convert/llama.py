"""Llama, Qwen2, Qwen3 and dense Hunyuan, as settings and weights of our decoder-only Transformer."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from nmtkit.architectures import LlamaSettings, Sizes
from nmtkit.convert.chat import read_chat
from nmtkit.convert.checkpoints import Checkpoint, Converted
from nmtkit.convert.streaming import Part, stream_weights
from nmtkit.inputs import limits
from nmtkit.store.config import PROMPTED, ModelConfig
from nmtkit.text.vocabulary import Vocabularies

FAMILIES: dict[str, dict[str, Any]] = {
    "llama": {},
    "qwen2": {"attention_bias": True},
    "qwen3": {"head_norm": "before"},
    "hunyuan_v1_dense": {"head_norm": "after"},
}
_HEAD_NORMS = {"before": ("q_norm", "k_norm"), "after": ("query_layernorm", "key_layernorm")}


def read_settings(checkpoint: Checkpoint) -> LlamaSettings:
    config = checkpoint.config
    unsupported = dict.fromkeys(["mlp_bias", "use_sliding_window", "use_cla"], False)
    checkpoint.require(unsupported | {"quantization_config": None, "partial_rotary_factor": 1})
    if config["model_type"] != "qwen2":
        checkpoint.require({"attention_bias": False})
    heads = config["num_attention_heads"]
    head_width = config.get("head_dim") or config["hidden_size"] // heads
    values: dict[str, Any] = {"activation": checkpoint.activation("hidden_act", config.get("hidden_act", "silu"))}
    return LlamaSettings(
        encoder="none",
        width=config["hidden_size"],
        heads=heads,
        kv_heads=config.get("num_key_value_heads") or heads,
        head_width=head_width,
        ffn=config["intermediate_size"],
        decoder_layers=config["num_hidden_layers"],
        dropout=0.0,
        gated=True,
        norm="rms",
        norm_epsilon=config["rms_norm_eps"],
        positions="rotary",
        scale_embedding=False,
        tie_output=config.get("tie_word_embeddings", False),
        **FAMILIES[config["model_type"]] | _rotary(checkpoint, head_width) | values,
    )


def _rotary(checkpoint: Checkpoint, size: int) -> dict[str, Any]:
    """Since its version 5, transformers keeps these together."""
    config = checkpoint.config
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    base, kind = rope.get("rope_theta") or config.get("rope_theta", 10_000), rope.get("rope_type") or rope.get("type")
    if kind == "dynamic" and config["model_type"] == "hunyuan_v1_dense" and rope.get("alpha"):
        return {"rotary_base": base * rope["alpha"] ** (size / (size - 2))}
    checkpoint.refuse_unless("rope_type", kind or "default", ["default", "linear", "llama3"])
    if kind not in ("linear", "llama3"):
        return {"rotary_base": base}
    kept = np.zeros(size // 2)  # the share of each pair's speed that is left as it was
    if kind == "llama3":  # it slows only the pairs that made few turns in the context that it first learnt
        turns = rope["original_max_position_embeddings"] / (2 * np.pi * base ** (np.arange(0, size, 2) / size))
        kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return {"rotary_base": base, "rotary_stretch": tuple((1 / (kept + (1 - kept) / rope["factor"])).tolist())}


def convert(checkpoint: Checkpoint, settings: LlamaSettings) -> Converted:
    vocabulary, chat = read_chat(checkpoint)
    rows, specials = checkpoint.config["vocab_size"], vocabulary.specials
    config = ModelConfig(
        task=PROMPTED,
        arch="llama",
        settings=asdict(settings),
        sizes=Sizes(rows, rows, pad=specials.pad, bos=specials.bos),
        longest=limits.PROMPTED_TOKENS,
        length_ratio=4.0,  # an unfamiliar script is written byte by byte
        search_defaults={"beam": 1},
        chat=chat,
    )
    return Converted(
        config, Vocabularies(vocabulary, vocabulary), {}, partial(stream_weights, checkpoint, _layout(settings, rows))
    )


def _layout(settings: LlamaSettings, vocabulary: int) -> dict[str, list[Part]]:
    """Each of our tensors, with those of theirs that it stacks."""
    width, ffn, size = settings.width, settings.ffn_size, settings.head_size
    inner, shared = settings.heads * size, settings.key_heads * size

    def projections(kind: str, *inputs: int) -> list[Part]:
        heads = ("q", inner, size), ("k", shared, size), ("v", shared, 0)
        return [Part(f"self_attn.{name}_proj.{kind}", (rows, *inputs), rotated) for name, rows, rotated in heads]

    layer = {
        "attention.norm.weight": [Part("input_layernorm.weight", (width,))],
        "attention.input.weight": projections("weight", width),
        "attention.output.weight": [Part("self_attn.o_proj.weight", (width, inner))],
        "ffn.norm.weight": [Part("post_attention_layernorm.weight", (width,))],
        "ffn.input.weight": [Part(f"mlp.{name}_proj.weight", (ffn, width)) for name in ("gate", "up")],
        "ffn.output.weight": [Part("mlp.down_proj.weight", (width, ffn))],
    }
    if settings.attention_bias:
        layer["attention.input.bias"] = projections("bias")
    for ours, theirs in zip(("query", "key"), _HEAD_NORMS.get(settings.head_norm, ()), strict=False):
        layer[f"attention.{ours}_norm.weight"] = [Part(f"self_attn.{theirs}.weight", (size,), size)]
    tensors = {
        "embedding.weight": [Part("embed_tokens.weight", (vocabulary, width))],
        "decoder.norm.weight": [Part("norm.weight", (width,))],
    }
    if not settings.tie_output:
        tensors["output_weight"] = [Part("lm_head.weight", (vocabulary, width))]
    for index in range(settings.decoder_layers):
        for name, parts in layer.items():
            tensors[f"decoder.layers.{index}.{name}"] = [p._replace(name=f"layers.{index}.{p.name}") for p in parts]
    return tensors
