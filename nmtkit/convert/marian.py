"""Marian (the OPUS-MT models) as settings and weights of our Transformer."""

import re
from dataclasses import asdict, replace

from nmtkit.architectures import SequenceSettings, Sizes
from nmtkit.convert.bart import fairseq_settings, fairseq_weights
from nmtkit.convert.checkpoints import Checkpoint, Converted
from nmtkit.store.config import ModelConfig
from nmtkit.tensors.protocols import Specials
from nmtkit.text.languages import single_language
from nmtkit.text.normalize import PLAIN_MARKS, Normalizer
from nmtkit.text.vocabulary import SubwordVocabulary, Vocabularies, Vocabulary

_NEVER = -100.0  # a logit
_FOLDED = PLAIN_MARKS | {"–": "-", "—": "-", "«": '"', "»": '"', "。": ".", "、": ",", "《": '"', "》": '"'}


def read_settings(checkpoint: Checkpoint) -> SequenceSettings:
    checkpoint.require(
        {
            "normalize_before": False,
            "normalize_embedding": False,
            "add_final_layer_norm": False,
            "static_position_embeddings": True,
        }
    )
    return replace(fairseq_settings(checkpoint), positions="sinusoidal")


def convert(checkpoint: Checkpoint, settings: SequenceSettings) -> Converted:
    config, named = checkpoint.config, checkpoint.extra("tokenizer_config.json")
    pad, weights = config["pad_token_id"], fairseq_weights(checkpoint, settings)
    weights["output_bias"][pad] = _NEVER  # Marian itself has no such token
    if not (is_shared := config.get("share_encoder_decoder_embeddings", True)):
        weights["source_embedding.weight"] = checkpoint["encoder.embed_tokens.weight"]
    rows = len(weights.get("source_embedding.weight", weights["embedding.weight"])), len(weights["embedding.weight"])
    source = _vocabulary(checkpoint, "source.spm", "vocab.json", rows[0])
    written = "target_vocab.json" if named.get("separate_vocabs") else "vocab.json"
    target, tokens = _vocabulary(checkpoint, "target.spm", written, rows[1]), source.spell_ids(range(len(source)))
    converted = ModelConfig(
        task="translation",
        arch="transformer",
        settings=asdict(settings),
        sizes=Sizes(*rows, is_shared, pad, target.specials.bos),
        source_lang=single_language(str(named.get("source_lang"))),
        target_lang=single_language(str(named.get("target_lang"))),
        source_normalizer=_folding(source),
        target_normalizer=_folding(target),
        longest=max(8, min(256, config.get("max_position_embeddings", 512) // 2)),
        length_ratio=3.0,
        prefixes={
            f"*-{tag[1].lower()}": f"{tag[0]} " for token in tokens if (tag := re.fullmatch(r">>(\w+)<<", token))
        },
    )
    return Converted(converted, Vocabularies(source, target), weights)


def _vocabulary(checkpoint: Checkpoint, pieces: str, numbers: str, rows: int) -> Vocabulary:
    """Two vocabularies may share one table of embeddings, which the smaller then does not fill."""
    config, tokens = checkpoint.config, checkpoint.numbered_tokens(numbers)
    tokens += [f"<unused{index}>" for index in range(len(tokens), rows)]
    pad = config["pad_token_id"]  # OPUS-MT's decoders start from it, as its embedding is zero
    specials = Specials(pad, tokens.index("<unk>"), config.get("decoder_start_token_id", pad), tokens.index("</s>"))
    return SubwordVocabulary(checkpoint.read(pieces), specials, tokens)


def _folding(vocabulary: Vocabulary) -> Normalizer:
    """Many OPUS-MT models saw only plain punctuation, and so lack the typographic kind."""
    lacking = [mark for mark in _FOLDED if vocabulary.specials.unk in vocabulary.encode(f"a{mark}a")]
    return Normalizer(replacements=tuple((mark, _FOLDED[mark]) for mark in lacking))
