"""Mozilla's public registry of models, and fetching from it."""

import hashlib
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from nmtkit import files
from nmtkit.convert.firefox import importing
from nmtkit.convert.firefox.layout import Layout
from nmtkit.convert.firefox.reading import Damaged, opened
from nmtkit.errors import NmtkitError
from nmtkit.files import atomic
from nmtkit.files.fetching import fetch
from nmtkit.host.cache import cache_folder
from nmtkit.inputs import limits

log = logging.getLogger(__name__)

URL = "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data/db/models.json"
LICENCE = "MPL-2.0"
_CHUNK = 1 << 20


class Release(NamedTuple):
    urls: list[str]
    """Of the model, the shortlist, and the one or two vocabularies, each gzipped."""
    size: int
    sha256: str
    """Both are the unpacked model's. The other files have neither."""
    scores: Mapping[str, float]
    """On FLORES+."""


def best_release(registry: Any, pair: str) -> Release | None:
    """Of those that Firefox ships, on any platform, the one with the best COMET."""
    try:
        released = [
            each for each in registry["models"].get(pair, ()) if str(each["releaseStatus"]).startswith("Release")
        ]
        releases = [_release(entry, registry["baseUrl"].rstrip("/")) for entry in released]
        return max(releases, key=lambda release: float(release.scores.get("comet22") or 0), default=None)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise NmtkitError(f"Mozilla's registry is not laid out as we know it ({error!r})") from error


def _release(entry: Any, base: str) -> Release:
    listed = entry["files"]
    kinds = "model", "lexicalShortlist", *(("vocab",) if "vocab" in listed else ("srcVocab", "trgVocab"))
    return Release(
        [f"{base}/{listed[kind]['path']}" for kind in kinds],
        int(listed["model"]["uncompressedSize"]),
        listed["model"]["uncompressedHash"].lower(),
        (entry.get("metrics") or {}).get("flores200-plus") or {},
    )


def download(pair: str, destination: Path, mirror: str | None = None) -> None:
    """Fetches and imports a pair, named as the registry names it. A mirror takes the place of the host."""
    import filelock

    mirror, downloads = mirror or os.environ.get("NMTKIT_MIRROR"), cache_folder() / "downloads"
    with atomic.naming_failures(downloads):
        downloads.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(downloads / f".{pair}.lock"), atomic.scratch_folder(downloads) as scratch:
        if destination.exists():  # another process has just done it
            return
        if not (release := best_release(_registry(scratch, mirror), pair)):
            raise NmtkitError(f"Mozilla's registry has no released model for {pair}")
        log.info(f"fetching Firefox's {pair} from Mozilla: about {release.size / 1e6:.0f} MB, licence {LICENCE}")
        # Only whole files move to the scratch folder, so that a later try goes on from a break, but not from damage.
        fetched = [fetch(url, downloads / _name_for(url)) for url in (_mirrored(own, mirror) for own in release.urls)]
        source, target = pair.split("-")
        layout = Layout.named(scratch, source, target, joined=len(fetched) == 3)
        for path, name in zip(fetched, (layout.model, layout.shortlist, *layout.vocabularies), strict=True):
            path.rename(f"{name}.gz" if _is_gzipped(path) else str(name))
        try:
            _verify(Layout.find(scratch).model, release)
            provenance = {"imported_from": release.urls[0], "revision": release.sha256, "licence": LICENCE}
            with atomic.atomic_folder(destination) as draft:
                importing.convert(scratch, draft, provenance)
        except NmtkitError as error:
            cause = str(error).replace(f"{scratch}{os.sep}", "")
            raise NmtkitError(f"{cause}; the download was discarded") from error


def _registry(scratch: Path, mirror: str | None) -> Any:
    """Always afresh, as Mozilla replaces its models."""
    url = _mirrored(URL, mirror)
    return files.parse_json(fetch(url, scratch / "models.json").read_text("utf-8", "replace"), url)


def _mirrored(url: str, mirror: str | None) -> str:
    return mirror.rstrip("/") + urlsplit(url).path if mirror else url


def _name_for(url: str) -> str:
    return f"{hashlib.sha256(url.encode()).hexdigest()[:16]}-{Path(urlsplit(url).path).name[-80:]}"


def _is_gzipped(path: Path) -> bool:
    """A server may unpack a file on its way."""
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _verify(model: Path, release: Release) -> None:
    digest = hashlib.sha256()
    with opened(model, "model") as reader:
        for _ in range(min(release.size, limits.FIREFOX_BYTES) // _CHUNK + 1):
            digest.update(reader.up_to(_CHUNK))
        if digest.hexdigest() != release.sha256:
            raise Damaged("its hash is not the one in Mozilla's registry")
