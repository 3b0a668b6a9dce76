"""The same weights in CTranslate2's format."""

import ctranslate2
import numpy as np
from ctranslate2.specs import TransformerDecoderSpec, TransformerEncoderSpec, TransformerSpec
from ctranslate2.specs.transformer_spec import PositionEncoderSpec

from nmtkit.tensors.positions import sinusoids


def add_sinusoids(stack, settings):
    """CTranslate2 adds sinusoids only if its first layer has no rotary positions, so a tiny idle one goes first."""
    is_decoder, width, inner = hasattr(stack, "projection"), settings.width, 4 * settings.heads
    idle = (TransformerDecoderSpec if is_decoder else TransformerEncoderSpec)(1, settings.heads, head_dim=4).layer[0]
    shapes = [
        (idle.self_attention, idle.self_attention.linear, [3 * inner]),
        (idle.ffn, (idle.ffn.linear_0, idle.ffn.linear_1), [inner]),
    ]
    shapes += [(idle.attention, idle.attention.linear, [inner, 2 * inner])] if is_decoder else []
    for sublayer, linears, outputs in shapes:
        sublayer.layer_norm.gamma, sublayer.layer_norm.beta = np.ones(width, "float32"), np.zeros(width, "float32")
        for linear, shape in zip(linears, [*((size, width) for size in outputs), (width, inner)], strict=True):
            linear.weight = np.zeros(shape, "float32")
    stack.layer.insert(0, idle)
    vars(stack)["position_encodings"] = PositionEncoderSpec()  # a spec refuses new attributes
    stack.position_encodings.encodings = sinusoids(1024, width)


def export(folder, destination):
    if name := folder.config.provenance.get("imported_from"):
        ctranslate2.converters.TransformersConverter(name).convert(str(destination), quantization="int8", force=True)
        return
    settings, weights = folder.config.network_settings, folder.weights()
    if not settings.rotary or (settings.activation, settings.gated, settings.bias) != ("relu", False, False):
        raise SystemExit("only a Transformer with the default parts can be exported")
    rotary = {"rotary_dim": 0, "rotary_interleave": True}
    spec = TransformerSpec(
        TransformerEncoderSpec(settings.encoder_layers, settings.heads, **rotary),
        TransformerDecoderSpec(settings.decoder_layers, settings.heads, **rotary),
    )

    def fill_norm(norm, name):
        norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def fill(sublayer, name, linears, parts=("input", "output")):
        fill_norm(sublayer.layer_norm, f"{name}.norm")
        for linear, part in zip(linears, parts, strict=True):
            linear.weight = weights[f"{name}.{part}.weight"]

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        fill_norm(stack.layer_norm, f"{side}.norm")
        for index, layer in enumerate(stack.layer):
            name = f"{side}.layers.{index}"
            fill(layer.self_attention, f"{name}.attention", layer.self_attention.linear)
            fill(layer.ffn, f"{name}.ffn", (layer.ffn.linear_0, layer.ffn.linear_1))
            if side == "decoder":
                fill(layer.attention, f"{name}.cross", layer.attention.linear, ("input", "memory", "output"))
        if settings.sinusoidal:
            add_sinusoids(stack, settings)
    if "output_bias" in weights:
        spec.decoder.projection.bias = weights["output_bias"]
    for table in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        table.weight = weights["embedding.weight"]
    vocabulary = folder.vocabularies.source
    tokens = [vocabulary.token(index) for index in range(len(vocabulary))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.validate()
    spec.optimize(quantization="int8")
    destination.mkdir(parents=True, exist_ok=True)
    spec.save(str(destination))
