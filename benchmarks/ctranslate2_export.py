"""The same weights in CTranslate2's format."""

import ctranslate2
from ctranslate2.specs import TransformerDecoderSpec, TransformerEncoderSpec, TransformerSpec


def export(folder, destination):
    if name := folder.config.provenance.get("imported_from"):
        ctranslate2.converters.TransformersConverter(name).convert(str(destination), quantization="int8", force=True)
        return
    settings, weights = folder.config.network_settings, folder.weights()
    if (settings.positions, settings.activation, settings.gated, settings.bias) != ("rotary", "relu", False, False):
        raise SystemExit("only a plain model trained with --set positions=rotary can be exported")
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
