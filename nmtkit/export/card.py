"""The README.md of an export: what the model is, a program that runs it, and whose it is."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from nmtkit import files
from nmtkit.export.pieces import takes_rules
from nmtkit.store.folder import ModelFolder
from nmtkit.text.dictionary_vocabulary import DictionaryVocabulary
from nmtkit.text.framing import Frame
from nmtkit.text.languages import language_code
from nmtkit.text.moses import MosesVocabulary
from nmtkit.text.vocabulary import SubwordVocabulary
from nmtkit.translation import trial
from nmtkit.translation.segments import SourceReader

README = "README.md"
_ORIGINS = {"imported_from": "Imported from", "finetuned_from": "Fine-tuned from", "licence": "Licence"}


@dataclass(frozen=True)
class Example:
    """A sentence in the model's default direction."""

    text: str
    prefix: str
    frame: Frame
    lenpen: float

    @classmethod
    def of(cls, folder: ModelFolder) -> "Example":
        config, known = folder.config, folder.config.framing.languages
        source = config.source_lang or next(iter(known), None)
        target = config.target_lang or next(reversed(known), None)
        prefix = config.prefix_for(source, target) or next(iter(config.prefixes.values()), "")
        reader, sentences = SourceReader(folder, source, target, prefix), trial.sentences()
        text = sentences.get(language_code(source or "en") or "", sentences["en"])[0]
        return cls(text, prefix, reader.frame, reader.lenpen)


def write(folder: ModelFolder, destination: Path, library: str, program: str) -> None:
    config = folder.config
    named = [config.source_lang, config.target_lang, *(code for pair in config.directions for code in pair)]
    metadata = {"library_name": library, "tags": ["translation" if config.task == "translation" else "text-generation"]}
    if languages := list(dict.fromkeys(filter(None, (language_code(code) for code in named if code)))):
        metadata["language"] = languages
    sections = [
        f"---\n{yaml.safe_dump(metadata)}---",
        f"# {_name(folder)}",
        "\n".join(["| | |", "|---|---|", *(f"| {name} | {fact} |" for name, fact in _facts(folder).items())]),
        f"Exported from nmtkit for {library}. Run this in the model's folder:",
        f"```python\n{program}```",
        *_advice(folder),
    ]
    if (own := folder.path / README).exists():  # its credit goes wherever the model does
        sections += ["## The original's card", re.sub(r"\A# .*\n", "", files.read_text(own)).strip()]
    files.write_lines(destination / README, ["\n\n".join(sections)])


def _name(folder: ModelFolder) -> str:
    """An import's folder may have a cache's name."""
    provenance, own = folder.config.provenance, folder.path.resolve().name
    return own if "finetuned_from" in provenance else str(provenance.get("imported_from", own))


def _facts(folder: ModelFolder) -> dict[str, str]:
    config, settings = folder.config, folder.config.network_settings
    layers = f"{settings.encoder_layers} + " if settings.encoder != "none" else ""
    facts = {"Model": f"A Transformer of {layers}{settings.decoder_layers} layers, width {settings.width}"}
    if config.task == "translation" and (config.directions or (config.source_lang and config.target_lang)):
        directions = config.directions or [(str(config.source_lang), str(config.target_lang))]
        facts["Translates"] = ", ".join(map(" to ".join, directions))
    if config.prefixes:
        facts["Each source starts with"] = ", ".join(
            f"`{tag.strip()}` for {way}" for way, tag in config.prefixes.items()
        )
    if config.length_penalties:
        facts["Length penalty"] = ", ".join(f"{value} for {way}" for way, value in config.length_penalties.items())
    return facts | {label: config.provenance[key] for key, label in _ORIGINS.items() if key in config.provenance}


def _advice(folder: ModelFolder) -> list[str]:
    vocabulary, normalizer = folder.vocabularies.source, folder.config.source_normalizer
    is_built_in = isinstance(vocabulary, SubwordVocabulary) and takes_rules(vocabulary)
    expected = {
        "in lower case": normalizer.lowercase and not is_built_in,
        "in simplified characters": normalizer.simplify and not is_built_in,
        "with plain quotation marks": (normalizer.fold == "marks" or normalizer.replacements) and not is_built_in,
        "with its punctuation split off": normalizer.split_punctuation or normalizer.split_clitics,
    }
    if isinstance(vocabulary, MosesVocabulary):
        expected["tokenised by Moses, with the options in `source.moses.json`"] = True
        vocabulary = vocabulary.inner
    if isinstance(vocabulary, DictionaryVocabulary) and vocabulary.codes:
        expected["split by subword-nmt, with `source.codes`"] = True
    advice = [f"Give it text {how}." for how, is_needed in expected.items() if is_needed]
    if folder.config.task == "translation":
        advice.append("It reads a sentence at a time, and nothing guards its output, as with `nmtkit translate --raw`.")
    if folder.config.task == "poem":
        advice.append("Metre, tones and rhyme are kept by the search of `nmtkit poem`, which is not exported.")
    return [" ".join(advice)] if advice else []
