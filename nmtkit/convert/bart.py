"""BART, mBART, M2M100 and NLLB, with the tokens that tell them their languages."""

import re
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from nmtkit.architectures import EncoderSettings, PretrainedClassifierSettings, SequenceSettings, Sizes
from nmtkit.convert import heads
from nmtkit.convert.checkpoints import Checkpoint, Converted
from nmtkit.convert.layers import FAIRSEQ_LAYER, read_layers, read_modules
from nmtkit.convert.tokenizers import read_tokenizer
from nmtkit.store.config import ModelConfig
from nmtkit.tensors.protocols import Floats, Specials
from nmtkit.text.framing import Framing
from nmtkit.text.vocabulary import SubwordVocabulary, Vocabularies, Vocabulary

_LANGUAGE_TOKEN = re.compile(r"__([a-z]{2,3})__|([a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3})")
# M2M100's files do not list these. They follow its vocab.json, in this order.
_M2M100_LANGUAGES = (
    "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr ht hu hy "
    "id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt ro ru "
    "sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu"
)
_FIRST_POSITION = 2


def read_settings(checkpoint: Checkpoint) -> SequenceSettings:
    config, kind = checkpoint.config, checkpoint.config["model_type"]
    checkpoint.require({"normalize_before": kind != "bart", "static_position_embeddings": False})
    return replace(
        fairseq_settings(checkpoint),
        pre_norm=kind != "bart",
        positions="learned",
        learned_positions=config.get("max_position_embeddings", 1024),
        embedding_norm=kind != "m2m_100",
        scale_embedding=config.get("scale_embedding", kind == "m2m_100"),
    )


def fairseq_settings(checkpoint: Checkpoint) -> SequenceSettings:
    """What every descendant of fairseq's Transformer has."""
    config = checkpoint.config
    checkpoint.require({f"decoder_{name}": config[f"encoder_{name}"] for name in ("attention_heads", "ffn_dim")})
    activation = config.get("activation_function", "relu" if config["model_type"] == "m2m_100" else "gelu")
    values: dict[str, Any] = {"activation": checkpoint.activation("activation_function", activation)}
    return SequenceSettings(
        width=config["d_model"],
        heads=config["encoder_attention_heads"],
        ffn=config["encoder_ffn_dim"],
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        dropout=config.get("dropout", 0.1),
        pre_norm=False,
        bias=True,
        scale_embedding=config.get("scale_embedding", False),
        tie_output=config.get("tie_word_embeddings", True),
        output_bias=True,
        **values,
    )


def fairseq_weights(checkpoint: Checkpoint, settings: SequenceSettings) -> dict[str, Floats]:
    tables = ("shared.weight", "decoder.embed_tokens.weight", "encoder.embed_tokens.weight", "lm_head.weight")
    embedding = checkpoint[next((name for name in tables if name in checkpoint), tables[0])]
    bias = checkpoint["final_logits_bias"] if "final_logits_bias" in checkpoint else np.zeros(len(embedding))
    weights = {"embedding.weight": embedding, "output_bias": bias.ravel().astype(np.float32)}
    if not settings.tie_output:
        weights["output_weight"] = checkpoint["lm_head.weight"]
    for stack, count in (("encoder", settings.encoder_layers), ("decoder", settings.decoder_layers)):
        weights |= read_layers(checkpoint, stack, count, f"{stack}.layers.{{}}.", FAIRSEQ_LAYER)
    return weights


def convert(checkpoint: Checkpoint, settings: SequenceSettings) -> Converted:
    weights = fairseq_weights(checkpoint, settings) | _positions_and_norms(checkpoint, settings)
    if heads.is_classifier(checkpoint):
        checkpoint.require({"model_type": "bart"})
        common = {field.name: getattr(settings, field.name) for field in fields(EncoderSettings)}
        own = PretrainedClassifierSettings(**common, decoder_layers=settings.decoder_layers, pooling="last")
        weights = {name: tensor for name, tensor in weights.items() if not name.startswith("output_")}
        head = ("classification_head.dense", "classification_head.out_proj")
        return heads.as_classifier(checkpoint, own, read_tokenizer(checkpoint), weights, head)
    generation = checkpoint.config | checkpoint.extra("generation_config.json")
    vocabulary = _vocabulary(checkpoint, generation.get("decoder_start_token_id"))
    tokens = (_LANGUAGE_TOKEN.fullmatch(vocabulary.token(index)) for index in range(len(vocabulary)))
    languages = {found[1] or found[2]: index for index, found in enumerate(tokens) if found}
    framing, languages_set = _framing(checkpoint, generation, vocabulary.specials, languages)
    rows, summarises = len(weights["embedding.weight"]), not languages and generation.get("min_length", 0) > 1
    config = ModelConfig(
        task="translation",
        arch="transformer",
        settings=asdict(settings),
        sizes=Sizes(rows, rows, pad=vocabulary.specials.pad, bos=vocabulary.specials.bos),
        longest=max(
            8, min(4000, settings.learned_positions - 2) if summarises else min(256, settings.learned_positions // 2)
        ),
        length_ratio=3.0,
        framing=framing,
        search_defaults=_summarising(generation) if summarises else {},
        **languages_set,
    )
    return Converted(config, Vocabularies(vocabulary, vocabulary), weights)


def _positions_and_norms(checkpoint: Checkpoint, settings: SequenceSettings) -> dict[str, Floats]:
    norms = {"embedding_norm": "layernorm_embedding"} if settings.embedding_norm else {}
    norms |= {"norm": "layer_norm"} if settings.pre_norm else {}
    weights: dict[str, Floats] = {}
    for stack in ("encoder", "decoder"):
        weights |= read_modules(checkpoint, norms, f"{stack}.", f"{stack}.")
        is_learned = checkpoint.config["model_type"] != "m2m_100"
        table = checkpoint[f"{stack}.embed_positions.weight"] if is_learned else _fairseq_sinusoids(settings)
        weights[f"{stack}.positions.weight"] = table[_FIRST_POSITION:]
    return weights


def _fairseq_sinusoids(settings: SequenceSettings) -> Floats:
    """Their frequencies differ a little from ours, so they are stored as a table."""
    rates = 10_000 ** -np.linspace(0, 1, settings.width // 2)
    angles = np.arange(_FIRST_POSITION + settings.learned_positions)[:, None] * rates
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)


def _vocabulary(checkpoint: Checkpoint, start: int | None) -> Vocabulary:
    if checkpoint.has("tokenizer.json") or not checkpoint.has("sentencepiece.bpe.model"):
        return read_tokenizer(checkpoint, start)
    pieces, specials = checkpoint.read("sentencepiece.bpe.model"), Specials(pad=1, unk=3, bos=start or 2, eos=2)
    options = checkpoint.extra("tokenizer_config.json")
    if checkpoint.has("vocab.json"):
        checkpoint.refuse_unless("language_codes", options.get("language_codes", "m2m100"), ["m2m100"])
        tokens = [*checkpoint.numbered_tokens(), *(f"__{code}__" for code in _M2M100_LANGUAGES.split())]
        return SubwordVocabulary(pieces, specials, tokens)
    # mBART has its own four special tokens in place of SentencePiece's three, and its languages at the end.
    plain = SubwordVocabulary(pieces, specials)
    listed = (options | checkpoint.extra("special_tokens_map.json")).get("additional_special_tokens")
    if not listed:
        return read_tokenizer(checkpoint, start)
    return SubwordVocabulary(
        pieces, specials, ["<s>", "<pad>", "</s>", "<unk>", *plain.spell_ids(range(3, len(plain))), *listed]
    )


def _framing(
    checkpoint: Checkpoint, generation: dict[str, Any], specials: Specials, languages: dict[str, int]
) -> tuple[Framing, dict[str, Any]]:
    """And the config's own languages, for a model that is fixed to some."""
    if checkpoint.config["model_type"] == "bart" or not languages:
        forced = generation.get("forced_bos_token_id", 0 if generation.get("force_bos_token_to_be_generated") else None)
        return Framing((checkpoint.config.get("bos_token_id", 0),), prompt=() if forced is None else (forced,)), {}
    options = checkpoint.extra("tokenizer_config.json")
    codes = {index: code for code, index in languages.items()}
    is_fixed = specials.bos in codes  # the first mBART starts from its target language, and ends a source with its own
    target = codes.get(specials.bos if is_fixed else generation.get("forced_bos_token_id", -1))
    is_last = is_fixed or options.get("legacy_behaviour") or options.get("tokenizer_class") == "MBartTokenizer"
    framing = Framing(
        languages=languages, source_language="last" if is_last else "first", prompts_language=not is_fixed
    )
    return framing, {"target_lang": target, "source_lang": (options.get("src_lang") or None) if target else None}


def _summarising(generation: dict[str, Any]) -> dict[str, Any]:
    """A summariser reads a whole text, and leaves most of it out."""
    names = {"no_repeat_ngram_size": "no_repeat_ngram_size", "num_beams": "beam", "length_penalty": "lenpen"}
    defaults = {ours: generation[theirs] for theirs, ours in names.items() if generation.get(theirs) is not None}
    # Theirs count the two opening tokens, and the longest also EOS.
    lengths = {"min_len": max(0, generation["min_length"] - 2), "max_len": generation.get("max_length", 142) - 3}
    return defaults | lengths | {"split_sentences": False, "raw": True}
