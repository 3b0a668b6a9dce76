"""BERT, RoBERTa, XLM-R and DistilBERT, as classifiers or as encoders to fine-tune."""

from dataclasses import replace
from typing import Any

from nmtkit.architectures import PretrainedClassifierSettings
from nmtkit.convert.checkpoints import Checkpoint, Converted
from nmtkit.convert.heads import as_classifier
from nmtkit.convert.layers import read_layers, read_modules
from nmtkit.convert.tokenizers import read_tokenizer

_BERT_LAYER = {
    "attention.input": "attention.self.query attention.self.key attention.self.value",
    "attention.output": "attention.output.dense",
    "attention.norm": "attention.output.LayerNorm",
    "ffn.input": "intermediate.dense",
    "ffn.output": "output.dense",
    "ffn.norm": "output.LayerNorm",
}
_DISTILBERT_LAYER = {
    "attention.input": "attention.q_lin attention.k_lin attention.v_lin",
    "attention.output": "attention.out_lin",
    "attention.norm": "sa_layer_norm",
    "ffn.input": "ffn.lin1",
    "ffn.output": "ffn.lin2",
    "ffn.norm": "output_layer_norm",
}
_HEADS = {"bert": ("pooler.dense", "classifier"), "distilbert": ("pre_classifier", "classifier")}
_ROBERTA_HEAD = ("classifier.dense", "classifier.out_proj")
_DISTILBERT_NAMES = {
    "dim": "hidden_size", "n_heads": "num_attention_heads", "hidden_dim": "intermediate_size",
    "n_layers": "num_hidden_layers", "activation": "hidden_act", "dropout": "hidden_dropout_prob",
}  # fmt: skip


def read_settings(checkpoint: Checkpoint) -> PretrainedClassifierSettings:
    checkpoint.require({"position_embedding_type": "absolute", "is_decoder": False})
    config = {_DISTILBERT_NAMES.get(name, name): value for name, value in checkpoint.config.items()}
    values: dict[str, Any] = {"activation": checkpoint.activation("hidden_act", config.get("hidden_act", "gelu"))}
    return PretrainedClassifierSettings(
        width=config["hidden_size"],
        heads=config["num_attention_heads"],
        ffn=config["intermediate_size"],
        encoder_layers=config["num_hidden_layers"],
        dropout=config.get("hidden_dropout_prob", 0.1),
        norm_epsilon=config.get("layer_norm_eps", 1e-12),
        pre_norm=False,
        bias=True,
        scale_embedding=False,
        positions="learned",
        learned_positions=config["max_position_embeddings"] - _first_position(checkpoint),
        embedding_norm=True,
        head_activation="relu" if config["model_type"] == "distilbert" else "tanh",
        **values,
    )


def _first_position(checkpoint: Checkpoint) -> int:
    """RoBERTa counts on from its padding id."""
    return checkpoint.config.get("pad_token_id", 1) + 1 if "roberta" in checkpoint.config["model_type"] else 0


def convert(checkpoint: Checkpoint, settings: PretrainedClassifierSettings) -> Converted:
    kind = checkpoint.config["model_type"]
    layer = ("transformer.layer.{}.", _DISTILBERT_LAYER) if kind == "distilbert" else ("encoder.layer.{}.", _BERT_LAYER)
    weights = read_layers(checkpoint, "encoder", settings.encoder_layers, *layer)
    weights |= read_modules(checkpoint, {"encoder.embedding_norm": "embeddings.LayerNorm"})
    weights["embedding.weight"] = checkpoint["embeddings.word_embeddings.weight"]
    positions = checkpoint["embeddings.position_embeddings.weight"][_first_position(checkpoint) :]
    if kind != "distilbert":
        segments = checkpoint["embeddings.token_type_embeddings.weight"]
        if len(segments) == 1:
            positions = positions + segments
        else:
            weights["encoder.segments.weight"], settings = segments[:2], replace(settings, segments=True)
    weights["encoder.positions.weight"] = positions
    return as_classifier(checkpoint, settings, read_tokenizer(checkpoint), weights, _HEADS.get(kind, _ROBERTA_HEAD))
