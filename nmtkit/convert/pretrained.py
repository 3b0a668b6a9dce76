"""Importing a Hugging Face model, by name or folder, into a model folder of our own."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

import filelock

from nmtkit import files, progress, store
from nmtkit.cache import cache_folder
from nmtkit.convert import marian, t5
from nmtkit.convert.checkpoints import WEIGHT_FILES, Checkpoint
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.quantization import quantize_weights
from nmtkit.store import ModelFolder

log = logging.getLogger(__name__)

_CONVERTERS = {"t5": t5.convert, "marian": marian.convert}


def import_model(name: files.PathLike, save_dir: files.PathLike) -> ModelFolder:
    destination = Path(save_dir).resolve()
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise NmtkitError(f"{save_dir} is not an empty folder; choose another --save-dir")
    source = Path(name) if Path(name).is_dir() else _download(str(name))
    checkpoint = _open(source)
    log.info(f"converting {name}")
    try:
        converted = _CONVERTERS[checkpoint.config["model_type"]](checkpoint)
    except (KeyError, TypeError, ValueError, RuntimeError, AttributeError, UsageError) as error:
        raise NmtkitError(f"{name}: its files do not fit together ({type(error).__name__}: {error})") from error
    origin = source.resolve().name if Path(name).is_dir() else str(name)
    config = replace(converted.config, provenance={"imported_from": origin, "licence": "that of the original"})
    with files.atomic_folder(destination) as scratch:
        folder = ModelFolder(scratch, config, converted.vocabularies)
        folder.save_description()
        folder.save_weights(converted.weights)
        folder.save_weights(quantize_weights(converted.weights), store.INT8_WEIGHTS)
        _check(scratch, str(name))
    return ModelFolder.open(destination)


def cached_import(name: str) -> Path:
    """Imports on first use. A folder is imported again once any of its files has changed."""
    key = name.replace("/", "--")
    if (source := Path(name)).is_dir():
        stamps = sorted(
            (str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in source.resolve().iterdir() if p.is_file()
        )
        key = "folder-" + hashlib.sha256(ascii(stamps).encode()).hexdigest()[:20]
    destination = cache_folder() / "models" / key
    if not destination.exists():
        destination.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(destination.with_name(f".{key}.lock")):
            if not destination.exists():
                import_model(name, destination)
    return destination


def _open(folder: Path) -> Checkpoint:
    checkpoint = Checkpoint(folder)
    checkpoint.refuse_unless("model_type", checkpoint.config.get("model_type"), _CONVERTERS)
    return checkpoint


def _check(path: Path, name: str) -> None:
    from nmtkit.models.building import check_weights

    try:
        check_weights(ModelFolder.open(path))
    except NmtkitError as error:
        raise NmtkitError(f"{name}: its weights, config and vocabulary disagree ({error})") from error


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if not progress.wanted():
        disable_progress_bars()
    log.info(f"fetching {name} from Hugging Face")

    def fetch(*patterns: str) -> Path:
        try:
            return Path(snapshot_download(name, allow_patterns=list(patterns)))
        except Exception as error:  # the hub's client raises many kinds, and all mean the same here
            cause = str(error).strip().splitlines()[0]
            raise NmtkitError(f"{name} is not a folder, and Hugging Face did not give it: {cause}") from error

    folder = fetch("config.json")
    _open(folder)  # an unsupported model is refused before its weights are fetched
    for weights in WEIGHT_FILES:
        folder = fetch("config.json", "vocab.json", "*.spm", "spiece.model", weights.replace(".", "*.") + "*")
        if any(folder.glob(f"{weights}*")):
            break
    return folder
