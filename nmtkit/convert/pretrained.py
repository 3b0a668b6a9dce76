"""Importing a Hugging Face model, a folder of Firefox's or a fairseq checkpoint into a model folder of our own."""

import logging
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from nmtkit import files
from nmtkit.convert import bart, bert, llama, marian, t5
from nmtkit.convert.checkpoints import Checkpoint, Converted
from nmtkit.convert.fairseq import importing as fairseq
from nmtkit.convert.firefox import importing, layout
from nmtkit.data.options import DictionaryOptions
from nmtkit.engine.calibration import add_preview, stock_sources
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.files import atomic
from nmtkit.host.hardware import usable_cores
from nmtkit.inputs import settings
from nmtkit.store.folder import INT8_WEIGHTS, ModelFolder
from nmtkit.tensors.quantization import quantize_weights

log = logging.getLogger(__name__)

# Each has `read_settings`, which needs only config.json, and `convert`.
_FAMILIES = {
    "t5": t5, "mt5": t5, "marian": marian, "bart": bart, "mbart": bart, "m2m_100": bart,
    "bert": bert, "roberta": bert, "xlm-roberta": bert, "distilbert": bert,
    **dict.fromkeys(llama.FAMILIES, llama),
}  # fmt: skip
_MISFITS = (KeyError, TypeError, ValueError, RuntimeError, AttributeError, IndexError, UsageError)


def import_model(
    name: files.PathLike, save_dir: files.PathLike, data: files.PathLike | None = None, **options: Any
) -> ModelFolder:
    """`data` and `options`, the fields of `DictionaryOptions`, are for a fairseq checkpoint."""
    destination = Path(save_dir).resolve()
    if not atomic.is_vacant(destination):
        raise NmtkitError(f"{save_dir} is not an empty folder; choose another --save-dir")
    if fairseq.names_checkpoint(path := Path(name)):
        converted = fairseq.convert(path, Path(data) if data else None, settings.create(DictionaryOptions, options))
        _save(converted, destination, {"imported_from": path.name})
    elif data or options:
        raise UsageError(f"{name} is not a fairseq checkpoint, which is a file, so only --save-dir applies")
    else:
        source, provenance = fetch(str(name))
        convert(source, destination, provenance)
    return ModelFolder.open(destination)


def fetch(name: str, licence: str = "") -> tuple[Path, dict[str, str]]:
    """The folder of the original, and what is known of where it came from."""
    if Path(name).is_dir():
        return Path(name), {"imported_from": Path(name).resolve().name}
    from nmtkit.convert.hub import download

    source = download(name, lambda folder: _family(Checkpoint(folder, name)), licence)
    return source, {"imported_from": name.partition("@")[0], "revision": source.name}


def convert(source: Path, destination: Path, provenance: dict[str, str]) -> None:
    if layout.holds_model(source):
        with atomic.atomic_folder(destination) as scratch:
            importing.convert(source, scratch, provenance | {"licence": "that of the original"})
        return
    name = provenance["imported_from"]
    checkpoint = Checkpoint(source, name)
    family = _family(checkpoint)
    log.info(f"converting {name}")
    try:
        converted = family.convert(checkpoint, family.read_settings(checkpoint))
    except _MISFITS as error:
        raise NmtkitError(f"{name}: its files do not fit together ({type(error).__name__}: {error})") from error
    _save(converted, destination, provenance)


def _save(converted: Converted, destination: Path, provenance: dict[str, str]) -> None:
    config = replace(converted.config, provenance=provenance | {"licence": "that of the original"})
    with atomic.atomic_folder(destination) as scratch:
        folder, weights = ModelFolder(scratch, config, converted.vocabularies), converted.weights
        folder.save_description()
        if converted.stream:
            converted.stream(ModelFolder.open(scratch))  # opening it checks the vocabulary
            return
        folder.save_weights(weights)
        int8 = {key: t for each in list(weights) for key, t in quantize_weights({each: weights.pop(each)}).items()}
        folder.save_weights(int8, INT8_WEIGHTS)
        del int8
        _check(scratch, provenance["imported_from"])
        add_preview(folder, stock_sources(folder), usable_cores())


def _family(checkpoint: Checkpoint) -> ModuleType:
    kind = checkpoint.config.get("model_type")
    checkpoint.refuse_unless("model_type", kind, _FAMILIES)
    try:
        _FAMILIES[str(kind)].read_settings(checkpoint)
    except _MISFITS as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise NmtkitError(f"{checkpoint.name}: config.json does not describe model_type={kind} ({cause})") from error
    return _FAMILIES[str(kind)]


def _check(path: Path, name: str) -> None:
    from nmtkit.models.building import check_weights

    try:
        check_weights(ModelFolder.open(path))
    except NmtkitError as error:
        raise NmtkitError(f"{name}: its weights, config and vocabulary disagree ({error})") from error
