"""Which models the engine runs, and the description of their stacks that native/model.h reads by name."""

from nmtkit.architectures import PRETRAINED_CLASSIFIER, SEQUENCE_NETWORK, EncoderSettings, LlamaSettings
from nmtkit.inputs import limits
from nmtkit.registry import ARCHITECTURES
from nmtkit.store.config import ModelConfig

_ACTIVATIONS = ("relu", "gelu", "gelu_tanh", "silu")  # in the order of native/kernel.h
_HEAD_NORMS = ("none", "before", "after")  # and of native/model.h


def is_supported(config: ModelConfig) -> bool:
    settings = config.network_settings
    return (
        ARCHITECTURES[config.arch].network in (SEQUENCE_NETWORK, PRETRAINED_CLASSIFIER)
        and settings.encoder in ("transformer", "none")
        and settings.is_transformer
        and settings.embedding_size == settings.width
        and not getattr(settings, "reverse_source", False)
    )


def is_mixed(settings: EncoderSettings) -> bool:
    """Whether its int8 weights, and the activations that they meet, go through `quantization.mix`."""
    return isinstance(settings, LlamaSettings)


def describe(config: ModelConfig, preview_rank: int, has_shortlist: bool) -> dict[str, dict[str, float]]:
    settings, sizes = config.network_settings, config.sizes
    written = sizes.source if config.labels else sizes.target
    output = {"tie_output": True, "output_bias": False}
    decoder = _stack(settings, settings.decoder_layers, written)
    decoder["zero_start"] = getattr(settings, "zero_start", False)
    if "ssru" in settings.parts:
        decoder |= {"ssru": True, "relative": False}
    return {
        "encoder": _stack(settings, 0 if settings.encoder == "none" else settings.encoder_layers, sizes.source),
        "decoder": decoder,
        "model": {name: getattr(settings, name, usual) for name, usual in output.items()}
        | {"joined": sizes.joined, "preview_rank": preview_rank, "shortlist": has_shortlist},
    }


def _stack(settings: EncoderSettings, layers: int, vocabulary: int) -> dict[str, float]:
    as_set = (
        "width", "heads", "head_size", "gated", "bias", "pre_norm", "norm_epsilon", "sinusoidal", "rotary",
        "embedding_norm",
    )  # fmt: skip
    return {name: getattr(settings, name) for name in as_set} | {
        "layers": layers,
        "vocabulary": vocabulary,
        "ffn": settings.ffn_size,
        "kv_heads": settings.key_heads,
        "head_norm": _HEAD_NORMS.index(getattr(settings, "head_norm", "none")),
        "attention_bias": getattr(settings, "attention_bias", False),
        "mixed": is_mixed(settings),
        "max_length": limits.SEQUENCE_TOKENS,
        "activation": _ACTIVATIONS.index(settings.activation),
        "layer_norm": settings.norm == "layer",
        "relative": settings.positions == "relative",
        "learned_positions": settings.learned_positions * (settings.positions == "learned"),
        "ssru": False,
        "zero_start": False,
        "segments": getattr(settings, "segments", False),
        "embedding_scale": settings.width**0.5 if settings.scale_embedding else 1.0,
    }
