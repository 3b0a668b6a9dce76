"""Fetching the catalogue's models. One becomes its pair's default only once it has passed its trial."""

import logging
import shutil
from pathlib import Path

from nmtkit import files
from nmtkit.convert.cache import imported_names
from nmtkit.errors import NmtkitError
from nmtkit.host.cache import cache_folder
from nmtkit.runtime import catalogue
from nmtkit.runtime.catalogue import Entry
from nmtkit.runtime.loading import find_model
from nmtkit.store.folder import ModelFolder

log = logging.getLogger(__name__)


def download_models(source_lang: str, target_lang: str, *, mirror: str | None = None) -> list[Path]:
    """The best model for the pair, or two that meet in English. Returns their folders."""
    folders = []
    for entry in catalogue.route(source_lang, target_lang):
        folders.append(download(entry, mirror))
        log.info(f"{entry.model} is the default from {entry.source} to {entry.target}; its licence is {entry.licence}")
    return folders


def download(entry: Entry, mirror: str | None = None) -> Path:
    """What is here already is neither fetched nor tried again."""
    if entry in accepted():
        return find_model(entry.model).path
    _mark(entry).unlink(missing_ok=True)  # of a model that has since been deleted
    try:
        folder = find_model(entry.model, "translation", mirror=mirror)
        _put_on_trial(entry, folder)
    except NmtkitError as error:
        if others := [own.model for own in catalogue.all_entries() if own.pair == entry.pair and own != entry]:
            raise NmtkitError(f"{error}; another model for this pair is --model {others[-1]}") from error
        raise
    files.write_bytes(_mark(entry), b"")
    return folder.path


def _put_on_trial(entry: Entry, folder: ModelFolder) -> None:
    from nmtkit.translation.trial import objection

    if fault := objection(folder, *entry.pair):
        if catalogue.firefox_folder(entry.model):  # so that the next try gets what Mozilla has then
            shutil.rmtree(folder.path, ignore_errors=True)
        raise NmtkitError(f"{entry.model} is refused, as {fault}; the default for {'-'.join(entry.pair)} is unchanged")


def accepted() -> list[Entry]:
    """Those that passed, and are still here. A pair's better model comes later."""
    marks = {path.name for path in _marks().glob("*")}
    return [entry for entry in catalogue.all_entries() if _mark_name(entry) in marks and _is_here(entry.model)]


def _is_here(model: str) -> bool:
    folder = catalogue.firefox_folder(model)
    return folder.exists() if folder else model in imported_names()


def _marks() -> Path:
    return cache_folder() / "accepted"


def _mark(entry: Entry) -> Path:
    return _marks() / _mark_name(entry)


def _mark_name(entry: Entry) -> str:
    return f"{entry.source}-{entry.target}.{entry.model.replace('/', '--')}"
