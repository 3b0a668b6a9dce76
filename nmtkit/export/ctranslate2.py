"""A translator for CTranslate2's `Translator`, or a language model for its `Generator`."""

from pathlib import Path
from typing import Any

import numpy as np

from nmtkit import files
from nmtkit.architectures import LlamaSettings
from nmtkit.export import card
from nmtkit.export.ctranslate2_file import write_variables
from nmtkit.export.ctranslate2_layers import Stack
from nmtkit.export.pieces import write_pieces
from nmtkit.export.tables import Tables, plain_transformer_obstacle, tokens_for
from nmtkit.store.config import PROMPTED
from nmtkit.store.folder import ModelFolder
from nmtkit.tasks.poetry import prompts
from nmtkit.text.framing import Framing
from nmtkit.text.vocabulary import SubwordVocabulary

ARCH = "transformer"
QUANTIZATIONS = ("int8",)


def obstacle(folder: ModelFolder) -> str | None:
    settings = folder.config.network_settings
    if folder.config.task == PROMPTED:
        return "it is a pretrained language model, which has a converter of its own there"
    if isinstance(settings, LlamaSettings) and (settings.head_norm == "after" or settings.rotary_stretch):
        return "it has head_norm=after, or a rotary_stretch"
    return plain_transformer_obstacle(folder)


def write(folder: ModelFolder, destination: Path, quantization: str | None) -> None:
    settings, weights, vocabularies = folder.config.network_settings, dict(folder.weights()), folder.vocabularies
    tables, translates = Tables.of(weights, settings), settings.encoder != "none"
    variables = Stack("decoder", settings, weights).variables() | {
        "decoder/embeddings/weight": tables.target,
        "decoder/projection/weight": tables.output,
        "decoder/start_from_zero_embedding": np.int8(settings.zero_start),
    }
    if settings.output_bias:
        variables["decoder/projection/bias"] = weights["output_bias"]
    lists = {"vocabulary": tokens_for(vocabularies.target, tables.target)}
    if translates:
        variables |= Stack("encoder", settings, weights).variables()
        variables |= {"encoder/embeddings_0/weight": tables.source, "encoder/embeddings_merge": np.int8(0)}
        source, target = tokens_for(vocabularies.source, tables.source), lists.pop("vocabulary")
        lists = {"source_vocabulary": source, "target_vocabulary": target}
        lists = {"shared_vocabulary": source} if source == target else lists
    spec = ("TransformerSpec", 7) if translates else ("TransformerDecoderSpec", 8)
    write_variables(destination / "model.bin", *spec, variables, quantization == "int8")
    for name, content in (lists | {"config": _config(folder, translates)}).items():
        files.write_json(destination / f"{name}.json", content)
    _write_tokenizers(folder, destination, ("source", "target") if translates else ("target",))
    program = _translating(folder) if translates else _generating(folder)
    card.write(folder, destination, "ctranslate2", f"import ctranslate2\n{program}")


def _config(folder: ModelFolder, translates: bool) -> dict[str, Any]:
    vocabulary = folder.vocabularies.target
    config: dict[str, Any] = {
        f"{role}_token": vocabulary.token(getattr(vocabulary.specials, role)) for role in ("unk", "bos", "eos")
    }
    if translates:
        config |= {"decoder_start_token": config["bos_token"], "add_source_bos": False}
        config["add_source_eos"] = folder.config.framing == Framing()
    return config | {"layer_norm_epsilon": folder.config.network_settings.norm_epsilon}


def _write_tokenizers(folder: ModelFolder, destination: Path, sides: tuple[str, ...]) -> None:
    for side in sides:
        if isinstance(vocabulary := getattr(folder.vocabularies, side), SubwordVocabulary):
            write_pieces(destination / f"{side}.spm", vocabulary, getattr(folder.config, f"{side}_normalizer"))
        else:  # its words, codes or tokenizer.json
            vocabulary.save(destination, side)


def _translating(folder: ModelFolder) -> str:
    example, source, target = card.Example.of(folder), folder.vocabularies.source, folder.vocabularies.target
    before = [*source.spell_ids(example.frame.opening), *source.spell(example.prefix.strip())]
    after = (
        [] if folder.config.framing == Framing() else source.spell_ids([source.specials.eos, *example.frame.closing])
    )
    options, written = f"beam_size=5, length_penalty={example.lenpen}", "result.hypotheses[0]"
    if (settings := folder.config.network_settings).positions == "learned":
        options += f", max_decoding_length={min(256, settings.learned_positions - 1)}"
    if prompt := target.spell_ids(example.frame.prompt):
        options, written = f"{options}, target_prefix=[{prompt}]", f"{written}[{len(prompt)}:]"
    if isinstance(source, SubwordVocabulary):
        setup = "import sentencepiece\n\n" + "".join(map(_opening_pieces, ("source", "target")))
        read, written = f"source.encode({example.text!r}, out_type=str)", f"target.decode({written})"
    else:
        setup, read = "\n", str(source.spell(folder.config.source_normalizer(example.text)))
    return (
        f"{setup}translator = ctranslate2.Translator('.')\n"
        f"tokens = {' + '.join(str(part) for part in (before, read, after) if part)}\n"
        f"(result,) = translator.translate_batch([tokens], {options})\n"
        f"print({written})\n"
    )


def _generating(folder: ModelFolder) -> str:
    vocabulary, prompt = folder.vocabularies.target, []
    if folder.config.task == "poem":
        known = set(vocabulary.spell_ids(range(len(vocabulary))))
        prompt = prompts.sample_prompt(known)
    setup, written = "\n", "result.sequences[0]"
    if isinstance(vocabulary, SubwordVocabulary):
        setup, written = f"import sentencepiece\n\n{_opening_pieces('target')}", f"target.decode({written})"
    return (
        f"{setup}generator = ctranslate2.Generator('.')\n"
        f"prompt = {[vocabulary.token(vocabulary.specials.bos), *prompt]}\n"
        "options = {'max_length': 50, 'sampling_topk': 20, 'include_prompt_in_result': False}\n"
        "(result,) = generator.generate_batch([prompt], **options)\n"
        f"print({written})\n"
    )


def _opening_pieces(side: str) -> str:
    return f"{side} = sentencepiece.SentencePieceProcessor('{side}.spm')\n"
