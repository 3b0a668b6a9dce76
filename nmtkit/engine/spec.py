"""Which models the engine runs, and the description of their stacks that native/model.h reads by name."""

from nmtkit import limits
from nmtkit.architectures import SEQUENCE_NETWORK, SequenceSettings
from nmtkit.registry import ARCHITECTURES
from nmtkit.store import ModelConfig

_ACTIVATIONS = ("relu", "gelu", "gelu_tanh", "silu")  # in the order of native/kernel.h


def is_supported(config: ModelConfig) -> bool:
    settings = config.network_settings
    return (
        ARCHITECTURES[config.arch].network == SEQUENCE_NETWORK
        and settings.encoder in ("transformer", "none")
        and settings.decoder == "transformer"
        and settings.embedding_size == settings.width
        and not settings.reverse_source
    )


def describe(config: ModelConfig) -> dict[str, dict[str, float]]:
    settings, sizes = config.network_settings, config.sizes
    return {
        "encoder": _stack(settings, 0 if settings.encoder == "none" else settings.encoder_layers, sizes.source),
        "decoder": _stack(settings, settings.decoder_layers, sizes.target),
        "model": {"joined": sizes.joined, "tie_output": settings.tie_output, "output_bias": settings.output_bias},
    }


def _stack(settings: SequenceSettings, layers: int, vocabulary: int) -> dict[str, float]:
    as_set = ("width", "heads", "head_size", "gated", "bias", "pre_norm", "norm_epsilon", "sinusoidal", "rotary")
    return {name: getattr(settings, name) for name in as_set} | {
        "layers": layers,
        "vocabulary": vocabulary,
        "ffn": settings.ffn_size,
        "max_length": limits.SEQUENCE_TOKENS,
        "activation": _ACTIVATIONS.index(settings.activation),
        "layer_norm": settings.norm == "layer",
        "relative": settings.positions == "relative",
        "embedding_scale": settings.width**0.5 if settings.scale_embedding else 1.0,
    }
