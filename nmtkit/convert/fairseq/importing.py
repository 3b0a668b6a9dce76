"""A checkpoint with its dictionaries and subwords, as a model of ours."""

import logging
from dataclasses import asdict, replace
from pathlib import Path

from nmtkit.architectures import BUILT_IN, Sizes
from nmtkit.convert.checkpoints import Converted
from nmtkit.convert.fairseq.checkpoint import FairseqCheckpoint
from nmtkit.convert.fairseq.network import read_network
from nmtkit.convert.fairseq.torch_file import open_torch_file
from nmtkit.data.fairseq.data_bin import find_direction, is_data_bin
from nmtkit.data.fairseq.preparation import Preparation, subword_files
from nmtkit.data.options import DictionaryOptions
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.store.config import ModelConfig
from nmtkit.text.bpe import CONTINUES
from nmtkit.text.dictionary_vocabulary import SPECIALS

log = logging.getLogger(__name__)

_MISFITS = (KeyError, TypeError, ValueError, IndexError, UsageError)


def names_checkpoint(path: Path) -> bool:
    """A missing one is not looked for on the hub."""
    return path.is_file() or (path.suffix == ".pt" and not path.exists())


def convert(path: Path, data: Path | None, options: DictionaryOptions) -> Converted:
    with open_torch_file(path) as file:
        checkpoint = FairseqCheckpoint(file)
        _require_plain_translation(checkpoint)
        preparation = _preparation(checkpoint, data or _data_folder(checkpoint), options)
        try:
            settings, weights = read_network(checkpoint)
        except _MISFITS as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise NmtkitError(f"{path}: its settings and tensors do not describe a Transformer ({cause})") from error
    source, target = preparation.source, preparation.target
    rows = [
        len(weights.get(name, weights["embedding.weight"])) for name in ("source_embedding.weight", "embedding.weight")
    ]
    for side, count in zip((source, target), rows, strict=True):
        if len(side.vocabulary) != count:
            raise NmtkitError(
                f"{side.dictionary.path} makes {len(side.vocabulary):,} tokens, and the model has {count:,} for "
                "that side; give the --data, -s and -t that it was trained with"
            )
    preparation.announce()
    arch = str(checkpoint.config.get("arch"))  # a command that fine-tunes it will name this
    config = ModelConfig(
        task="translation",
        arch=arch if arch.startswith("transformer_") and arch in BUILT_IN else "transformer",
        settings=asdict(settings),
        sizes=Sizes(rows[0], rows[1], "source_embedding.weight" not in weights, SPECIALS.pad, SPECIALS.bos),
        source_lang=source.language,
        target_lang=target.language,
        source_normalizer=source.normalizer,
        target_normalizer=target.normalizer,
        longest=max(8, min(256, settings.learned_positions)),
        length_ratio=3.0,
    )
    return Converted(config, preparation.vocabularies, weights)


def _require_plain_translation(checkpoint: FairseqCheckpoint) -> None:
    """Other tasks add tokens of their own to each sentence."""
    checkpoint.require({"task": "translation", "bpe_separator": CONTINUES})
    checkpoint.refuse_unless(
        "bpe", checkpoint.config.get("bpe", "fastbpe"), ["sentencepiece", "subword_nmt", "fastbpe"]
    )
    if code := checkpoint.config.get("user_dir"):
        log.warning(f"it was trained with --user-dir {code}, and is read as if that code changed only sizes")


def _data_folder(checkpoint: FairseqCheckpoint) -> Path:
    """Published models have their dictionaries beside them."""
    recorded = str(checkpoint.config.get("data", ".")).partition(":")[0]
    if not (found := next(filter(is_data_bin, (checkpoint.folder, Path(recorded))), None)):
        raise UsageError(f"{checkpoint.name} needs its dictionaries: give --data, the folder with its dict.*.txt")
    log.info(f"dictionaries from {found}")
    return found


def _preparation(checkpoint: FairseqCheckpoint, data: Path, options: DictionaryOptions) -> Preparation:
    if not any(data.glob("dict.*.txt")):
        raise NmtkitError(f"{data} is not a folder with dict.*.txt files")
    config = {name: value for name, value in checkpoint.config.items() if isinstance(value, str)}
    languages = find_direction(
        data, options.source_lang or config.get("source_lang"), options.target_lang or config.get("target_lang")
    )
    if options.tokenizer is None and "tokenizer" in config:
        checkpoint.refuse_unless("tokenizer", config["tokenizer"], ["moses", "space"])
        options = replace(options, tokenizer="moses" if config["tokenizer"] == "moses" else "space")
    named = [Path(config[name]) for name in ("sentencepiece_model", "bpe_codes") if name in config]
    return Preparation.find(data, languages, options, [*named, *subword_files(checkpoint.folder)])
