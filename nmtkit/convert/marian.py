"""Marian (the OPUS-MT models) as settings and weights of our Transformer."""

import re
from dataclasses import asdict
from typing import Any

import numpy as np

from nmtkit import files
from nmtkit.architectures import SequenceSettings, Sizes
from nmtkit.convert.checkpoints import Checkpoint, Converted
from nmtkit.errors import NmtkitError
from nmtkit.protocols import Floats, Specials
from nmtkit.store import ModelConfig
from nmtkit.text.vocabulary import SubwordVocabulary, Vocabularies


def convert(checkpoint: Checkpoint) -> Converted:
    config = checkpoint.config
    checkpoint.require(
        {
            "normalize_before": False,
            "normalize_embedding": False,
            "add_final_layer_norm": False,
            "static_position_embeddings": True,
            "share_encoder_decoder_embeddings": True,
            "decoder_attention_heads": config["encoder_attention_heads"],
            "decoder_ffn_dim": config["encoder_ffn_dim"],
            "decoder_start_token_id": config["pad_token_id"],
        }
    )
    settings = _settings(checkpoint)
    ids = files.read_json(checkpoint.folder / "vocab.json")
    tokens = sorted(ids, key=ids.get)
    if [ids[token] for token in tokens] != list(range(len(tokens))):
        raise NmtkitError(f"{checkpoint.folder / 'vocab.json'}: its ids do not count up from 0")
    # Decoding starts from <pad>, whose embedding is zero, and search never writes that id.
    pad = config["pad_token_id"]
    specials = Specials(pad=pad, unk=ids["<unk>"], bos=pad, eos=config.get("eos_token_id", 0))
    source, target = (
        SubwordVocabulary(checkpoint.read(f"{side}.spm"), specials, tokens) for side in ("source", "target")
    )
    weights = _weights(checkpoint, settings)
    rows = len(weights["embedding.weight"])
    converted = ModelConfig(
        task="translation",
        arch="transformer",
        settings=asdict(settings),
        sizes=Sizes(rows, rows, pad=pad, bos=pad),
        longest=max(8, min(256, config.get("max_position_embeddings", 512) // 2)),
        length_ratio=3.0,
        prefixes={
            f"*-{tag[1].lower()}": f"{tag[0]} " for token in tokens if (tag := re.fullmatch(r">>(\w+)<<", token))
        },
    )
    return Converted(converted, Vocabularies(source, target), weights)


def _embedding(checkpoint: Checkpoint) -> Floats:
    names = ("model.shared.weight", "model.decoder.embed_tokens.weight", "model.encoder.embed_tokens.weight")
    return checkpoint[next((name for name in names if name in checkpoint.tensors), names[0])]


def _settings(checkpoint: Checkpoint) -> SequenceSettings:
    config = checkpoint.config
    head = checkpoint.tensors.get("lm_head.weight")
    activation = checkpoint.activation("activation_function", config.get("activation_function", "gelu"))
    values: dict[str, Any] = {"activation": activation}
    return SequenceSettings(
        width=config["d_model"],
        heads=config["encoder_attention_heads"],
        ffn=config["encoder_ffn_dim"],
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        dropout=config.get("dropout", 0.1),
        pre_norm=False,
        bias=True,
        positions="sinusoidal",
        scale_embedding=config.get("scale_embedding", False),
        tie_output=head is None or np.array_equal(head, _embedding(checkpoint)),
        output_bias=True,
        **values,
    )


def _weights(checkpoint: Checkpoint, settings: SequenceSettings) -> dict[str, Floats]:
    embedding = _embedding(checkpoint)
    bias = checkpoint.tensors.get("final_logits_bias", np.zeros(len(embedding), np.float32))
    weights = {"embedding.weight": embedding, "output_bias": bias.ravel()}
    if not settings.tie_output:
        weights["output_weight"] = checkpoint["lm_head.weight"]
    for stack, layers in (("encoder", settings.encoder_layers), ("decoder", settings.decoder_layers)):
        for layer in range(layers):
            for ours, theirs in _modules(crosses=stack == "decoder").items():
                for kind in ("weight", "bias"):
                    names = (f"model.{stack}.layers.{layer}.{module}.{kind}" for module in theirs)
                    weights[f"{stack}.layers.{layer}.{ours}.{kind}"] = checkpoint.stacked(*names)
    return weights


def _modules(crosses: bool) -> dict[str, list[str]]:
    """Each module of our layer, with the modules of theirs that it stacks."""
    modules = {
        "attention.input": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
        "attention.output": ["self_attn.out_proj"],
        "attention.norm": ["self_attn_layer_norm"],
        "ffn.input": ["fc1"],
        "ffn.output": ["fc2"],
        "ffn.norm": ["final_layer_norm"],
    }
    cross = {
        "cross.input": ["encoder_attn.q_proj"],
        "cross.memory": ["encoder_attn.k_proj", "encoder_attn.v_proj"],
        "cross.output": ["encoder_attn.out_proj"],
        "cross.norm": ["encoder_attn_layer_norm"],
    }
    return modules | cross if crosses else modules
