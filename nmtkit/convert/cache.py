"""Imported models, kept by name, revision and converter, so that they work offline and fixes still reach them."""

import hashlib
import logging
from pathlib import Path

from nmtkit.files import safety
from nmtkit.host.cache import cache_folder

log = logging.getLogger(__name__)

CONVERTER = 3
"""Raise it with any change to what an import writes."""
_MODEL_SUFFIXES = (".json", ".safetensors", ".bin", ".spm", ".model", ".gz", ".jinja")


def cached_import(name: str, licence: str = "") -> Path:
    """Imports on first use. A folder is imported again once it changes, and NAME@main once the hub's has."""
    key, models = name.partition("@")[0].replace("/", "--"), cache_folder() / "models"
    if (source := Path(name)).is_dir():
        for part in source.iterdir():
            if part.suffix in _MODEL_SUFFIXES or part.name == "vocab.txt":
                safety.require_not_output(part)  # it is the model, even if its import is what is read
        stamps = [(str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in source.resolve().iterdir() if p.is_file()]
        key = "folder-" + hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()[:20]
    revision = "" if source.is_dir() else name.partition("@")[2]
    current = sorted(models.glob(f"{key}@{revision[:12]}*.v{CONVERTER}"), key=lambda path: path.stat().st_mtime)
    return current[-1] if current else _import(name, models / key, licence)


def imported_names() -> set[str]:
    """The hub's models that need no fetching."""
    folders = (cache_folder() / "models").glob(f"*@*.v{CONVERTER}")
    return {folder.name.partition("@")[0].replace("--", "/") for folder in folders}


def _import(name: str, stem: Path, licence: str) -> Path:
    import filelock

    from nmtkit.convert.hub import Unreachable
    from nmtkit.convert.pretrained import convert, fetch

    stem.parent.mkdir(parents=True, exist_ok=True)
    outdated = [path for path in (stem, *stem.parent.glob(f"{stem.name}@*.v*")) if path.is_dir()]
    outdated = [path for path in outdated if path.suffix != f".v{CONVERTER}"]
    with filelock.FileLock(stem.with_name(f".{stem.name}.lock")):
        try:
            source, provenance = fetch(name, licence)
        except Unreachable:
            if not outdated:
                raise
            log.warning(f"{name} cannot be fetched, so an import by an older nmtkit is used")
            return outdated[-1]
        destination = stem.with_name(f"{stem.name}@{provenance.get('revision', '')[:12]}.v{CONVERTER}")
        if not destination.exists():
            convert(source, destination, provenance)
    return destination
