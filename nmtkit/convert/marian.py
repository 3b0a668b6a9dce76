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
            "share_encoder_decoder_embeddings": True,
            "decoder_start_token_id": checkpoint.config["pad_token_id"],
        }
    )
    return replace(fairseq_settings(checkpoint), positions="sinusoidal")


def convert(checkpoint: Checkpoint, settings: SequenceSettings) -> Converted:
    config, tokens = checkpoint.config, checkpoint.numbered_tokens()
    # Decoding starts from <pad>, whose embedding is zero. Marian itself has no such token, so it gets no probability.
    pad, weights = config["pad_token_id"], fairseq_weights(checkpoint, settings)
    weights["output_bias"][pad] = _NEVER
    specials = Specials(pad=pad, unk=tokens.index("<unk>"), bos=pad, eos=config.get("eos_token_id", 0))
    source, target = (
        SubwordVocabulary(checkpoint.read(f"{side}.spm"), specials, tokens) for side in ("source", "target")
    )
    rows, named = len(weights["embedding.weight"]), checkpoint.extra("tokenizer_config.json")
    converted = ModelConfig(
        task="translation",
        arch="transformer",
        settings=asdict(settings),
        sizes=Sizes(rows, rows, pad=pad, bos=pad),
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


def _folding(vocabulary: Vocabulary) -> Normalizer:
    """Many OPUS-MT models saw only plain punctuation, and so lack the typographic kind."""
    lacking = [mark for mark in _FOLDED if vocabulary.specials.unk in vocabulary.encode(f"a{mark}a")]
    return Normalizer(replacements=tuple((mark, _FOLDED[mark]) for mark in lacking))
