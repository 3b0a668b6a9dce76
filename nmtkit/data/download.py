"""Fetching public corpora from their publishers."""

import filecmp
import hashlib
import logging
import re
import shutil
import zipfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote, urlsplit

from nmtkit import files
from nmtkit.errors import NmtkitError, unknown_name
from nmtkit.files import atomic
from nmtkit.host import progress
from nmtkit.host.cache import cache_folder

log = logging.getLogger(__name__)

_UNPACKED_BYTES = 8 << 30
_NOTES = ("_about.txt", "readme.txt")  # many archives have one, so the first stays
_MULTI30K = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1"
_POETRY = "https://raw.githubusercontent.com/chinese-poetry/chinese-poetry/99ebbef7e1345c0985c44b9fd96a3f9e776f117b"


@dataclass(frozen=True)
class Source:
    url: str
    name: str = ""
    """Where it goes under the destination. A zip has none: its files land there, without their folders."""


@dataclass(frozen=True)
class Download:
    summary: str
    credit: str
    sources: list[Source] = field(repr=False)


def _tatoeba(language: str) -> Download:
    return Download(
        f"Tatoeba pairs, English and {language}; any ManyThings code works, as in tatoeba-deu",
        "www.manythings.org/anki and tatoeba.org, CC BY 2.0 (FR)",
        [Source(f"https://www.manythings.org/anki/{language}-eng.zip")],
    )


def _multi30k() -> list[Source]:
    sources = []
    for ours, theirs in (("train", "train"), ("val", "val"), ("test2016", "test_2016_flickr")):
        for language in ("en", "de", "fr"):
            sources.append(Source(f"{_MULTI30K}/raw/{theirs}.{language}.gz", f"raw/{ours}.{language}.gz"))
            sources.append(Source(f"{_MULTI30K}/tok/{theirs}.lc.norm.tok.{language}", f"tok/{ours}.{language}"))
    return sources


def _poems(**counts: int) -> list[Source]:
    names = [f"poet.{dynasty}.{1000 * number}.json" for dynasty, count in counts.items() for number in range(count)]
    return [Source(f"{_POETRY}/{quote('全唐诗')}/{name}", name) for name in names]


_POEM_CREDIT = "github.com/chinese-poetry/chinese-poetry, MIT; the poems are in the public domain"
CORPORA = {
    "tatoeba-fra": _tatoeba("fra"),
    "tatoeba-cmn": _tatoeba("cmn"),
    "d2l-fra": Download(
        "The 2019 English-French Tatoeba file that Dive into Deep Learning uses",
        _tatoeba("fra").credit,
        [Source("http://d2l-data.s3-accelerate.amazonaws.com/fra-eng.zip")],
    ),
    "multi30k": Download(
        "Image captions in English, German and French",
        "Elliott et al. (2016, 2017); non-commercial research and education",
        _multi30k(),
    ),
    "poems": Download("The Tang and the Song poems", _POEM_CREDIT, _poems(tang=58, song=255)),
    "tang-poems": Download("The Complete Tang Poems", _POEM_CREDIT, _poems(tang=58)),
    "song-poems": Download("The Complete Song Poems", _POEM_CREDIT, _poems(song=255)),
    "snli": Download(
        "The Stanford NLI corpus",
        "Bowman, Angeli, Potts and Manning (2015), CC BY-SA 4.0",
        [Source("https://nlp.stanford.edu/projects/snli/snli_1.0.zip")],
    ),
    "glove": Download(
        "GloVe 6B word vectors, in four widths",
        "Pennington, Socher and Manning (2014), PDDL 1.0",
        [Source("https://nlp.stanford.edu/data/glove.6B.zip")],
    ),
}


def _checksums() -> dict[str, str]:
    return files.read_json(Path(__file__).with_name("checksums.json"))


def download(name: str, destdir: files.PathLike, mirror: str | None = None) -> list[Path]:
    """Fetch through the cache, and return the files placed. A mirror takes the place of each host."""
    other_language = re.fullmatch("tatoeba-([a-z]{3})", name)
    if name not in CORPORA and not other_language:
        raise unknown_name("corpus", name, CORPORA)
    corpus = _tatoeba(other_language[1]) if other_language else CORPORA[name]
    checksums, placed = _checksums(), []
    for source in progress.bar(corpus.sources, unit=" files", delay=1):
        url = mirror.rstrip("/") + urlsplit(source.url).path if mirror else source.url
        cached = _fetch(url, checksums.get(source.url.rsplit("/", 1)[1] if source.name else name))
        if source.name:
            with cached.open("rb") as file:
                placed.append(_place(file, Path(destdir) / source.name))
        else:
            placed += _unpack(cached, Path(destdir), url)
    log.info(f"credit: {corpus.credit}")
    return placed


def _fetch(url: str, checksum: str | None) -> Path:
    from nmtkit.files.fetching import fetch

    key = hashlib.md5(url.encode(), usedforsecurity=False).hexdigest()
    return fetch(url, cache_folder() / "downloads" / f"{key}-{url.rsplit('/', 1)[1]}", checksum)


def _unpack(archive_path: Path, destination: Path, url: str) -> list[Path]:
    """Only a member's last name is used, so no path in an archive can lead out of the destination."""
    try:
        with zipfile.ZipFile(archive_path) as archive:
            names = {member: PurePosixPath(member.filename.replace("\\", "/")).name for member in archive.infolist()}
            wanted = {m: name for m, name in names.items() if re.fullmatch(r"\w[\w.-]*\.\w+", name) and not m.is_dir()}
            if sum(member.file_size for member in wanted) > _UNPACKED_BYTES or len(set(wanted.values())) < len(wanted):
                raise zipfile.BadZipFile(f"it holds over {_UNPACKED_BYTES >> 30} GB, or two files of one name")
            placed = []
            for member, name in wanted.items():
                if name.lower() in _NOTES and (destination / name).exists():
                    continue
                with archive.open(member) as file:
                    placed.append(_place(file, destination / name))
            return placed
    except zipfile.BadZipFile as error:
        archive_path.unlink()  # so that the next try fetches it again
        raise NmtkitError(f"{url}: not a usable zip archive ({error})") from error


def _place(content: IO[bytes], path: Path) -> Path:
    with atomic.atomic_file(path) as scratch:
        with scratch.open("wb") as file:
            shutil.copyfileobj(content, file)
        if path.exists() and not filecmp.cmp(path, scratch, shallow=False):
            raise NmtkitError(f"{path} exists and differs from the download; move it, or use another --destdir")
    return path
