"""A translator as the hub publishes one, for `AutoModelForSeq2SeqLM` and `AutoTokenizer`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from nmtkit import files
from nmtkit.architectures import SequenceSettings
from nmtkit.export import card
from nmtkit.export.pieces import write_pieces
from nmtkit.export.tables import POSITIONS, Tables, plain_transformer_obstacle, tokens_for
from nmtkit.export.transformers_classes import CLASSES, MARIAN, T5, ModelClass, bart_stacks, t5_stacks
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.protocols import Floats, Specials
from nmtkit.text.framing import Framing
from nmtkit.text.vocabulary import SubwordVocabulary

ARCH = "marian"
QUANTIZATIONS = ()
_NEVER = -100.0  # a logit


def obstacle(folder: ModelFolder) -> str | None:
    config, settings = folder.config, folder.config.network_settings
    if config.task != "translation":
        return "it is no translator"
    if found := plain_transformer_obstacle(folder):
        return found
    if misfits := (kind := _nearest_class(settings)).misfits(settings):
        return f"it has {', and '.join(misfits)}"
    if kind is not T5 and settings.heads * settings.head_size != settings.width:
        return "its heads do not add up to its width"
    if kind is not MARIAN and not config.sizes.joined:
        return "it has a table of embeddings for each language"
    if not isinstance(folder.vocabularies.source, SubwordVocabulary):
        return "its vocabulary is not SentencePiece's"
    return None if config.framing == Framing() else "it needs tokens of its own around each sentence"


def _nearest_class(settings: SequenceSettings) -> ModelClass:
    return min(CLASSES, key=lambda kind: len(kind.misfits(settings)))


@dataclass(frozen=True)
class _Ends:
    """All that has a row for each token."""

    tables: Tables
    bias: Floats
    source: list[str]
    target: list[str]
    specials: Specials

    def with_zero_start(self, joined: bool) -> "_Ends":
        """A last token, whose embedding is zero. With one vocabulary it is also the padding, as in OPUS-MT."""
        start, old, tables = len(self.target), self.specials.pad if joined else self.specials.bos, self.tables
        tokens = [*self.target[:old], "<unused>", *self.target[old + 1 :], self.target[old]]
        target, output = (np.pad(table, ((0, 1), (0, 0))) for table in (tables.target, tables.output))
        source = np.pad(tables.source, ((0, int(joined)), (0, 0)))
        return _Ends(
            Tables(
                target if tables.source is tables.target else source,
                target,
                target if tables.output is tables.target else output,
            ),
            np.append(self.bias, np.float32(_NEVER)),
            tokens if joined else self.source,
            tokens,
            replace(self.specials, bos=start, pad=start if joined else self.specials.pad),
        )


def write(folder: ModelFolder, destination: Path, quantization: None) -> None:
    settings, weights, vocabularies = folder.config.network_settings, dict(folder.weights()), folder.vocabularies
    kind, tables, joined = _nearest_class(settings), Tables.of(weights, settings), folder.config.sizes.joined
    bias = weights.get("output_bias", np.zeros(len(tables.output), np.float32))
    tokens = tokens_for(vocabularies.source, tables.source), tokens_for(vocabularies.target, tables.target)
    ends = _Ends(tables, bias, *tokens, vocabularies.target.specials)
    ends = ends.with_zero_start(joined) if settings.zero_start else ends

    is_tied = tables.output is tables.target
    config, tensors = t5_stacks(settings, weights, is_tied) if kind is T5 else bart_stacks(kind, settings, weights)
    tensors = {name: np.ascontiguousarray(own) for name, own in (tensors | _token_tables(kind, ends, joined)).items()}
    files.write_bytes(destination / "model.safetensors", safetensors.numpy.save(tensors, {"format": "pt"}))
    specials, example = ends.specials, card.Example.of(folder)
    ids = {"pad_token_id": specials.pad, "eos_token_id": specials.eos, "forced_eos_token_id": specials.eos}
    ids |= {"bos_token_id": specials.bos, "decoder_start_token_id": specials.bos}
    config |= {"architectures": [kind.name], "model_type": kind.model_type, "is_encoder_decoder": True}
    config |= {"vocab_size": len(ends.source), "tie_word_embeddings": is_tied}
    if kind is MARIAN:
        config |= {"decoder_vocab_size": len(ends.target), "share_encoder_decoder_embeddings": joined}
    files.write_json(destination / "config.json", config | ids)
    longest = min(POSITIONS // 2, config.get("max_position_embeddings", POSITIONS))
    search = {"num_beams": 5, "length_penalty": example.lenpen, "max_length": longest}
    search["bad_words_ids"] = [[index] for index in sorted({specials.pad, specials.bos} - {specials.eos})]
    files.write_json(destination / "generation_config.json", ids | search)
    _write_tokenizer(folder, destination, ends, longest)
    card.write(folder, destination, "transformers", _PROGRAM.format(example.prefix + example.text))


def _token_tables(kind: ModelClass, ends: _Ends, joined: bool) -> dict[str, Floats]:
    tables, start = ends.tables, "" if kind is T5 else "model."
    found = {} if kind is T5 else {"final_logits_bias": ends.bias[None]}
    if joined:
        found[f"{start}shared.weight"] = tables.target
    if tables.output is not tables.target:
        found["lm_head.weight"] = tables.output
    if "lm_head.weight" in found or not joined:  # then transformers shares none of them
        found[f"{start}encoder.embed_tokens.weight"] = tables.source
        found[f"{start}decoder.embed_tokens.weight"] = tables.target
    return found


def _write_tokenizer(folder: ModelFolder, destination: Path, ends: _Ends, longest: int) -> None:
    """Marian's, whatever the network: it alone takes any SentencePiece model, under any numbering."""
    config, specials, is_separate = folder.config, ends.specials, ends.source != ends.target
    for side in ("source", "target"):
        vocabulary, normalizer = getattr(folder.vocabularies, side), getattr(config, f"{side}_normalizer")
        write_pieces(destination / f"{side}.spm", vocabulary, normalizer)
    tags = {f"▁{tag.strip()}": tag.strip() for tag in config.prefixes.values() if tag.startswith(">>")}
    lists = {"vocab": ends.source, "target_vocab": ends.target} if is_separate else {"vocab": ends.source}
    for name, tokens in lists.items():  # it takes a tag off before SentencePiece marks the start of a word
        numbered = {tags.get(token, token): index for index, token in enumerate(tokens)}
        files.write_json(destination / f"{name}.json", numbered)
    described: dict[str, Any] = {
        f"{role}_token": ends.target[getattr(specials, role)] for role in ("unk", "eos", "pad")
    }
    described |= {"tokenizer_class": "MarianTokenizer", "separate_vocabs": is_separate, "model_max_length": longest}
    if len(config.directions) < 2:
        described |= {"source_lang": config.source_lang, "target_lang": config.target_lang}
    files.write_json(destination / "tokenizer_config.json", described)


_PROGRAM = """\
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer, model = AutoTokenizer.from_pretrained('.'), AutoModelForSeq2SeqLM.from_pretrained('.')
(written,) = model.generate(**tokenizer({!r}, return_tensors='pt'))
print(tokenizer.decode(written, skip_special_tokens=True))
"""
